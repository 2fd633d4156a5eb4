//! A bitmap of the integers in a set, small enough to stay in the cache. It may pass others too, but never drops one.

use std::ops::RangeInclusive;

use arrow_buffer::BooleanBuffer;

use super::RankTable;
use crate::batch::{Column, set_rows};
use crate::kernel::compare::{expect_ranks, ranks};

const MOST_BITS: u64 = 1 << 23;

pub struct KeyFilter {
    /// A value's bit is at its low bits, so members that lie within one length of the bitmap never collide.
    words: Vec<u32>,
    low: i64,
    high: i64,
}

impl KeyFilter {
    /// `None` if there are no members, or too many for the bitmap to tell much.
    pub(in crate::kernel) fn new(members: impl Iterator<Item = i64> + Clone) -> Option<KeyFilter> {
        let survey = |(low, high, count), member: i64| (member.min(low), member.max(high), count + 1);
        let (low, high, count): (i64, i64, u64) = members.clone().fold((i64::MAX, i64::MIN, 0), survey);
        let mut filter = KeyFilter::empty(low, high, count)?;
        members.for_each(|member| filter.add(member >> 5, 1 << (member & 31)));
        Some(filter)
    }

    /// The same from another bitmap, a word at a time.
    pub(in crate::kernel) fn of_ranked(table: &RankTable) -> Option<KeyFilter> {
        let (first, last) = (table.words().next()?, table.words().next_back()?);
        let (low, high) = (first.0 + i64::from(first.1.trailing_zeros()), last.0 + i64::from(last.1.ilog2()));
        let mut filter = KeyFilter::empty(low, high, table.count() as u64)?;
        for (start, members) in table.words() {
            let shifted = u64::from(members) << (start & 31);
            filter.add(start >> 5, shifted as u32);
            filter.add((start >> 5) + 1, (shifted >> 32) as u32);
        }
        Some(filter)
    }

    fn empty(low: i64, high: i64, count: u64) -> Option<KeyFilter> {
        let extent = high.abs_diff(low).saturating_add(1);
        let bits = extent.min((count * 64).clamp(MOST_BITS / 8, MOST_BITS)).max(64).next_power_of_two();
        (count > 0 && bits >= extent.min(count * 4)).then(|| KeyFilter {
            words: vec![0; (bits / 32) as usize],
            low,
            high,
        })
    }

    #[inline(always)]
    fn add(&mut self, word: i64, members: u32) {
        let last = self.words.len() - 1;
        self.words[word as usize & last] |= members;
    }

    /// For the values of these columns of integers, which have no NULLs.
    pub fn of(columns: &[Column]) -> Option<KeyFilter> {
        let values: Vec<i64> = columns.iter().flat_map(|column| ranks(column).unwrap_or_default().to_vec()).collect();
        KeyFilter::new(values.iter().copied())
    }

    pub fn bytes(&self) -> u64 {
        self.words.len() as u64 * 4
    }

    /// Whether a member may lie in the range.
    pub fn may_meet(&self, range: RangeInclusive<i64>) -> bool {
        let (low, high) = (self.low.max(*range.start()), self.high.min(*range.end()));
        let has_members = |word: i64| self.words[word as usize & (self.words.len() - 1)] != 0;
        low <= high && (low >> 5..=high >> 5).take(self.words.len()).any(has_members)
    }

    /// The rows, of all or `among` these, that may hold a member. A NULL may pass or not.
    pub fn select(&self, column: &Column, among: Option<Vec<u32>>) -> Vec<u32> {
        match column {
            Column::Int32(array) => self.select_values(array.values(), among),
            _ => self.select_values(&expect_ranks(column), among),
        }
    }

    #[inline(never)]
    fn select_values<T: Copy + Into<i64>>(&self, values: &[T], among: Option<Vec<u32>>) -> Vec<u32> {
        let words = self.words.as_slice();
        let Some(mask) = words.len().checked_sub(1) else { return Vec::new() };
        let bit = move |value: T| {
            let low_bits = value.into() as u32;
            words[(low_bits >> 5) as usize & mask] >> (low_bits & 31) & 1
        };
        let mut rows = match among {
            Some(mut rows) => {
                // Every row is written down, and overwritten by the next unless it passed: no branch to mispredict.
                let mut kept = 0;
                for at in 0..rows.len() {
                    rows[kept] = rows[at];
                    kept += bit(values[rows[at] as usize]) as usize;
                }
                rows.truncate(kept);
                rows
            }
            None => {
                let (blocks, rest) = values.as_chunks::<16>();
                let mut bits: Vec<u16> = Vec::with_capacity(blocks.len() + 1);
                bits.extend(blocks.iter().map(|block| (0..16).fold(0, |bits, at| bits | bit(block[at]) << at) as u16));
                bits.push(rest.iter().rev().fold(0, |bits, &value| bits << 1 | bit(value)) as u16);
                set_rows(&BooleanBuffer::new(bits.into(), 0, values.len()))
            }
        };
        rows.retain(|&row| (self.low..=self.high).contains(&values[row as usize].into()));
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    #[test]
    fn passes_every_member_and_few_others() {
        let mut random = Random(1);
        for spread in [50, 100_000, 1 << 40] {
            let values: Vec<i64> = (0..1000).map(|_| random.below(spread) as i64 - 20).collect();
            let members = &values[..10];
            let filter = KeyFilter::new(members.iter().copied()).unwrap();
            let column = Column::Int64(values.clone().into());
            let expected: Vec<u32> = (0..1000).filter(|&row| members.contains(&values[row as usize])).collect();
            assert_eq!(filter.select(&column, None), expected);
            if filter.high.abs_diff(filter.low) <= RankTable::WIDEST {
                let mut table = RankTable::new(filter.low, filter.high.abs_diff(filter.low));
                table.add(members);
                table.seal();
                assert_eq!(KeyFilter::of_ranked(&table).unwrap().select(&column, None), expected);
            }
            assert_eq!(filter.select(&column, Some((5..1000).collect())), expected[5..]);
        }
    }
}
