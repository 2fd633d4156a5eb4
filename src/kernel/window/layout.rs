//! Where each row stands: its partition, its peers and its frame. Frames only ever move forwards.

use std::ops::Range;

use arrow_buffer::BooleanBuffer;

use crate::batch::{Column, set_rows};
use crate::expr::Exclusion;
use crate::kernel::{Order, compare_cells};

/// Where a frame starts or ends.
pub enum Edge {
    PartitionStart,
    PartitionEnd,
    /// So many rows, or groups of peers, after the current one.
    Rows(i64),
    Groups(i64),
    /// Where the key passes the current row's bound.
    Value {
        key: Box<Column>,
        bound: Box<Column>,
        order: Order,
    },
}

/// Row numbers are within the block.
pub struct Place {
    pub row: usize,
    pub partition: Range<usize>,
    pub peers: Range<usize>,
    /// How many groups of peers come before this row's in its partition.
    pub peer_group: usize,
    pub frame: Range<usize>,
}

impl Place {
    /// The frame's rows before those that are excluded, the current row if only its ties are, and the rows after them.
    /// Without an exclusion, all are in the first piece.
    #[inline]
    pub fn pieces(&self, exclusion: Exclusion) -> [Range<usize>; 3] {
        let own = self.row..self.row + 1;
        let (gap, kept) = match exclusion {
            Exclusion::NoOthers => return [self.frame.clone(), 0..0, 0..0],
            Exclusion::CurrentRow => (own, 0..0),
            Exclusion::Group => (self.peers.clone(), 0..0),
            Exclusion::Ties => (self.peers.clone(), own),
        };
        [0..gap.start, kept, gap.end..usize::MAX].map(|piece| {
            let start = piece.start.max(self.frame.start);
            start..piece.end.min(self.frame.end).max(start)
        })
    }
}

/// The partitions and groups of peers in a block, and how far they have been walked.
pub struct Layout {
    /// The first row of each group of peers, and then the number of rows.
    groups: Vec<u32>,
    /// The first group of each partition, and then the number of groups.
    partitions: Vec<u32>,
    /// The frame's start and end, and where they were for the last row.
    edges: [(Edge, usize); 2],
    group: usize,
    partition: usize,
}

impl Layout {
    pub fn bytes(rows: usize) -> u64 {
        rows as u64 * 12
    }

    /// The bits mark the rows whose partition keys, and whose sort keys, differ from those of the row before.
    #[inline(never)]
    pub fn new(new_partition: &BooleanBuffer, new_peers: &BooleanBuffer, edges: [Edge; 2]) -> Layout {
        let mut groups = [vec![0], set_rows(&(new_partition | new_peers))].concat();
        let starts_partition = |group: &u32| *group == 0 || new_partition.value(groups[*group as usize] as usize);
        let partitions = (0..groups.len() as u32).filter(starts_partition).chain([groups.len() as u32]).collect();
        groups.push(new_peers.len() as u32);
        Layout { groups, partitions, edges: edges.map(|edge| (edge, 0)), group: 0, partition: 0 }
    }

    /// Where the last group of peers begins.
    pub fn last_peers(&self) -> usize {
        self.first_row(self.groups.len() - 2)
    }

    /// Whether each row's frame is its whole partition.
    pub fn frames_are_partitions(&self) -> bool {
        match self.edges {
            [(Edge::PartitionStart, _), (Edge::PartitionEnd, _)] => true,
            [(Edge::PartitionStart, _), (Edge::Groups(0), _)] => self.groups.len() == self.partitions.len(),
            _ => false,
        }
    }

    /// The partitions in which some rows lie, and for each row which of those is its own.
    #[inline(never)]
    pub fn partitions_of(&self, rows: Range<usize>) -> (Range<usize>, Vec<u32>) {
        let first = self.partitions.partition_point(|&group| self.first_row(group as usize) <= rows.start) - 1;
        let (mut choices, mut end) = (Vec::with_capacity(rows.len()), first);
        while choices.len() < rows.len() {
            end += 1;
            choices.resize(
                self.first_row(self.partitions[end] as usize).min(rows.end) - rows.start,
                (end - first) as u32 - 1,
            );
        }
        (first..end, choices)
    }

    /// The places of the next rows.
    #[inline(never)]
    pub fn places(&mut self, rows: Range<usize>) -> Vec<Place> {
        let mut places = Vec::with_capacity(rows.len());
        for row in rows {
            self.group += usize::from(row == self.first_row(self.group + 1));
            self.partition += usize::from(self.group == self.partitions[self.partition + 1] as usize);
            let groups = self.partitions[self.partition] as usize..self.partitions[self.partition + 1] as usize;
            let partition = self.first_row(groups.start)..self.first_row(groups.end);
            let (start, end) = (self.edge(0, row, &partition, &groups), self.edge(1, row, &partition, &groups));
            places.push(Place {
                row,
                partition,
                peers: self.first_row(self.group)..self.first_row(self.group + 1),
                peer_group: self.group - groups.start,
                frame: start..end.max(start),
            });
        }
        places
    }

    #[inline(always)]
    fn first_row(&self, group: usize) -> usize {
        self.groups[group] as usize
    }

    /// The first row of the frame if `side` is 0, and the first after it if 1. The ranges are the partition's.
    #[inline(always)]
    fn edge(&mut self, side: usize, row: usize, rows: &Range<usize>, groups: &Range<usize>) -> usize {
        let step = |from: usize, steps: i64, within: &Range<usize>| {
            ((from + side) as i64 + steps).max(within.start as i64).min(within.end as i64) as usize
        };
        match &mut self.edges[side] {
            (Edge::PartitionStart, _) => rows.start,
            (Edge::PartitionEnd, _) => rows.end,
            &mut (Edge::Rows(steps), _) => step(row, steps, rows),
            &mut (Edge::Groups(steps), _) => self.first_row(step(self.group, steps, groups)),
            // A NULL key has a NULL bound, so its frame's edge is that of the other NULLs.
            (Edge::Value { key, bound, order }, last) => {
                let is_past = |other: &usize| compare_cells(*order, key, *other, bound, row) as i8 >= side as i8;
                *last = (rows.start.max(*last)..rows.end).find(is_past).unwrap_or(rows.end);
                *last
            }
        }
    }
}
