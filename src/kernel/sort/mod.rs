//! A stable sort that runs in short steps.
//!
//! A row's keys are read as one long string of bits that orders as they do (see `field`). Each row is sorted as a
//! single word: as many of those bits as fit, above its row number. Rows that tie go round again with the next bits.

mod field;
mod threshold;

use std::ops::Range;

use field::{Cursor, Field};
pub use threshold::Threshold;

use super::Order;
use crate::batch::Column;

/// Longer ranges are split by their leading bits, into parts that fit in the cache.
const SPLIT_ABOVE: usize = 1 << 13;
const RADIX_BITS: u32 = 11;
/// A step ends once it has dealt with so many rows.
const STEP_ROWS: usize = 1 << 16;

/// The row numbers in sorted order, in one go.
pub fn sort_rows(keys: &[Column], orders: &[Order], rows: usize) -> Vec<u32> {
    let mut sorter = Sorter::new(rows);
    keys.iter().zip(orders).for_each(|(key, order)| sorter.add_key(key, *order));
    while sorter.step().is_some() {}
    sorter.finish()
}

pub struct Sorter {
    fields: Vec<Field>,
    row_bits: u32,
    entries: Vec<u64>,
    scratch: Vec<u64>,
    tasks: Vec<Task>,
}

/// A range of entries that is in its right place, but not yet in order within itself.
struct Task {
    range: Range<usize>,
    /// The first key bit that the entries do not hold.
    cursor: Cursor,
    /// Whether the entries hold bits by which they have yet to be sorted.
    loaded: bool,
}

impl Sorter {
    /// The memory that sorting needs, besides the keys themselves.
    pub fn bytes(rows: usize, keys: usize) -> u64 {
        rows as u64 * (20 + 8 * keys as u64)
    }

    pub fn new(rows: usize) -> Sorter {
        Sorter {
            fields: Vec::new(),
            row_bits: bits_in(rows as u64),
            entries: (0..rows as u64).collect(),
            scratch: Vec::new(),
            tasks: (rows > 1)
                .then(|| Task { range: 0..rows, cursor: Cursor::default(), loaded: false })
                .into_iter()
                .collect(),
        }
    }

    /// Adds the next most significant key, before the first step.
    pub fn add_key(&mut self, key: &Column, order: Order) {
        field::describe(key, order, &mut self.fields);
    }

    /// Does some of the work, and tells how many entries it went over; `None` when there is none left.
    pub fn step(&mut self) -> Option<usize> {
        let mut done = 0;
        while done < STEP_ROWS {
            let Some(Task { range, cursor, loaded }) = self.tasks.pop() else { break };
            done += range.len();
            if !loaded {
                let cursor = field::load(&self.fields, cursor, &mut self.entries[range.clone()], self.row_bits);
                self.tasks.push(Task { range, cursor, loaded: true });
            } else if range.len() > SPLIT_ABOVE && !self.entries[range.clone()].is_sorted() {
                self.split(range, cursor);
            } else {
                sort_in_cache(&mut self.entries[range.clone()], &mut self.scratch);
                self.queue_ties(range, cursor);
            }
        }
        (done > 0).then_some(done)
    }

    pub fn finish(self) -> Vec<u32> {
        let mask = (1 << self.row_bits) - 1;
        self.entries.iter().map(|entry| (entry & mask) as u32).collect()
    }

    /// One pass of a radix sort, on the highest key bits in which the entries differ.
    ///
    /// It keeps tied entries in row order, so a range that differs in none is sorted and never comes here.
    fn split(&mut self, range: Range<usize>, cursor: Cursor) {
        let entries = &mut self.entries[range.clone()];
        let differing = entries.iter().fold(0, |bits, entry| bits | (entry ^ entries[0]));
        let shift = bits_in(differing).saturating_sub(RADIX_BITS).max(self.row_bits);
        let digit = |entry: u64| (entry >> shift) as usize & ((1 << RADIX_BITS) - 1);

        let mut next = vec![0; 1 << RADIX_BITS];
        entries.iter().for_each(|&entry| next[digit(entry)] += 1);
        let mut start = 0;
        for slot in &mut next {
            let count = std::mem::replace(slot, start);
            if count > 1 {
                let first = range.start + start;
                self.tasks.push(Task { range: first..first + count, cursor, loaded: true });
            }
            start += count;
        }
        self.scratch.clear();
        self.scratch.extend_from_slice(entries);
        for &entry in &self.scratch {
            let slot = &mut next[digit(entry)];
            entries[*slot] = entry;
            *slot += 1;
        }
    }

    fn queue_ties(&mut self, range: Range<usize>, cursor: Cursor) {
        if cursor.field == self.fields.len() {
            return;
        }
        let (mut start, first_task) = (range.start, self.tasks.len());
        for run in self.entries[range.clone()].chunk_by(|a, b| (a ^ b) >> self.row_bits == 0) {
            if run.len() > 1 {
                let cursor = cursor.after(&self.fields, run[0] >> self.row_bits);
                if cursor.field < self.fields.len() {
                    self.tasks.push(Task { range: start..start + run.len(), cursor, loaded: false });
                }
            }
            start += run.len();
        }
        // Loading misses the cache at every row, and the misses overlap only in a long loop.
        let ties = &mut self.tasks[first_task..];
        let are_alike = ties.iter().all(|tie| tie.cursor.field == cursor.field);
        if are_alike && ties.iter().map(|tie| tie.range.len()).sum::<usize>() > range.len() / 2 {
            let next = field::load(&self.fields, cursor, &mut self.entries[range], self.row_bits);
            ties.iter_mut().for_each(|tie| (tie.cursor, tie.loaded) = (next, true));
        }
    }
}

/// Deals the entries into about as many buckets, which leaves each so near its place that insertion finishes the job.
fn sort_in_cache(entries: &mut [u64], scratch: &mut Vec<u64>) {
    const CROWDED: u32 = 16;
    if !(64..=SPLIT_ABOVE).contains(&entries.len()) || entries.is_sorted() {
        return entries.sort_unstable();
    }
    let (low, high) = entries.iter().fold((u64::MAX, 0), |(low, high), &entry| (low.min(entry), high.max(entry)));
    let shift = bits_in(high - low).saturating_sub(bits_in(entries.len() as u64));
    let bucket = |entry: u64| ((entry - low) >> shift) as usize;
    let mut next = vec![0u32; bucket(high) + 1];
    entries.iter().for_each(|&entry| next[bucket(entry)] += 1);
    let (mut start, mut crowded) = (0, Vec::new());
    for slot in &mut next {
        let count = std::mem::replace(slot, start);
        if count > CROWDED {
            crowded.push(start as usize..(start + count) as usize);
        }
        start += count;
    }
    scratch.clear();
    scratch.extend_from_slice(entries);
    for &entry in scratch.iter() {
        let slot = &mut next[bucket(entry)];
        entries[*slot as usize] = entry;
        *slot += 1;
    }
    crowded.into_iter().for_each(|range| entries[range].sort_unstable());
    for end in 1..entries.len() {
        let (entry, mut at) = (entries[end], end);
        while at > 0 && entries[at - 1] > entry {
            entries[at] = entries[at - 1];
            at -= 1;
        }
        entries[at] = entry;
    }
}

fn bits_in(value: u64) -> u32 {
    64 - value.leading_zeros()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::testing::{Sampler, columns, ordering};
    use crate::kernel::{compare_rows, mark_changes};

    fn check(seed: u64, most_rows: usize) {
        let mut random = Sampler::new(seed);
        let types = random.types(0..4);
        let orders = random.orders(&types);
        let rows = random.rows(&types, most_rows);
        let keys = columns(&rows, &types);
        let model = |a: u32, b: u32| ordering(&rows[a as usize], &rows[b as usize], &types, &orders);
        let mut expected: Vec<u32> = (0..rows.len() as u32).collect();
        expected.sort_by(|a, b| model(*a, *b));
        assert_eq!(sort_rows(&keys, &orders, rows.len()), expected, "seed {seed}");

        let changes = mark_changes(&orders, &keys, rows.len());
        for row in 1..rows.len() {
            let expected = model(row as u32 - 1, row as u32);
            assert_eq!(compare_rows(&orders, &keys, row - 1, &keys, row), expected, "seed {seed}");
            assert_eq!(changes.value(row), expected.is_ne(), "seed {seed}");
        }
        if !types.is_empty() && !rows.is_empty() {
            let threshold = Threshold::new(&orders, &keys, 0);
            let leaders = threshold.select(&keys, 3);
            assert!(expected.iter().take(3).all(|row| leaders.contains(row) == model(*row, 0).is_lt()), "seed {seed}");
            let passing = threshold.select(&keys, usize::MAX);
            assert!(passing.into_iter().eq((0..rows.len() as u32).filter(|row| model(*row, 0).is_lt())), "seed {seed}");
        }
    }

    #[test]
    fn agrees_with_a_stable_sort_of_values() {
        (0..400).for_each(|seed| check(seed, 80));
    }

    #[test]
    fn agrees_on_inputs_long_enough_to_split() {
        (0..8).for_each(|seed| check(seed, 4 * SPLIT_ABOVE));
    }
}
