//! Numbers integers by their rank in a bitmap. It needs them all in advance, as a join's table has them, but then takes
//! two bits for each value in their range, and no hashing.

use std::hint::select_unpredictable;

use crate::batch::{Column, NO_ROW};
use crate::kernel::compare::expect_ranks;

pub struct RankTable {
    low: i64,
    /// The last is empty, and stands for everything out of range.
    blocks: Vec<Block>,
}

/// 32 consecutive values.
#[derive(Clone, Copy, Default)]
struct Block {
    members: u32,
    members_before: u32,
}

impl RankTable {
    pub const WIDEST: u64 = 1 << 26;

    /// The widest range that is worth a table, for so many members.
    pub fn widest(members: usize) -> u64 {
        (members as u64 * 256).clamp(1 << 12, RankTable::WIDEST)
    }

    /// For members that will lie in `low..=low + extent`.
    pub fn new(low: i64, extent: u64) -> RankTable {
        RankTable { low, blocks: vec![Block::default(); extent as usize / 32 + 2] }
    }

    /// Members may repeat.
    pub fn add(&mut self, members: &[i64]) {
        for member in members {
            let offset = member.wrapping_sub(self.low) as usize;
            self.blocks[offset / 32].members |= 1 << (offset % 32);
        }
    }

    /// Works out the ranks, once all members have been added.
    pub fn seal(&mut self) {
        let mut count = 0;
        for block in &mut self.blocks {
            block.members_before = count;
            count += block.members.count_ones();
        }
    }

    /// How many distinct members there are.
    pub fn count(&self) -> usize {
        self.blocks[self.blocks.len() - 1].members_before as usize
    }

    /// The members, 32 consecutive values at a time: the first value, and a bit for each.
    pub(super) fn words(&self) -> impl DoubleEndedIterator<Item = (i64, u32)> + Clone {
        let word = |(number, block): (usize, &Block)| (self.low.wrapping_add(32 * number as i64), block.members);
        self.blocks.iter().enumerate().map(word).filter(|(_, members)| *members != 0)
    }

    /// Each row's rank among the members, or `NO_ROW`. A NULL may get either.
    pub fn find(&self, column: &Column) -> Vec<u32> {
        match column {
            Column::Int32(array) => self.find_values(array.values()),
            _ => self.find_values(&expect_ranks(column)),
        }
    }

    fn find_values<T: Copy + Into<i64>>(&self, values: &[T]) -> Vec<u32> {
        let (low, blocks) = (self.low, self.blocks.as_slice());
        let last = blocks.len() as u64 - 1;
        let rank = move |&value: &T| {
            let offset = value.into().wrapping_sub(low) as u64;
            let block = blocks[(offset / 32).min(last) as usize];
            // The value's own bit goes to the top, and those of greater values are lost.
            let up_to_it = block.members << (31 - offset % 32);
            let rank = (block.members_before + up_to_it.count_ones()).wrapping_sub(1);
            select_unpredictable(up_to_it >> 31 == 1, rank, NO_ROW)
        };
        values.iter().map(rank).collect()
    }
}
