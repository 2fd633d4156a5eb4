//! Merges sorted streams of batches into one. The caller does the reading, so it decides how to wait.

use super::{Order, compare_rows};
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::types::Result;

pub struct Merger {
    orders: Vec<Order>,
    sources: Vec<Source>,
    /// The sources that have rows, as a binary heap with the least row on top.
    heap: Vec<usize>,
    /// The sources that have neither rows nor ended, in descending order.
    starved: Vec<usize>,
}

#[derive(Clone)]
struct Source {
    batch: Batch,
    keys: Vec<Column>,
    next: usize,
}

impl Merger {
    pub fn new(orders: Vec<Order>, sources: usize) -> Merger {
        let empty = Source { batch: Batch::new(Vec::new(), 0), keys: Vec::new(), next: 0 };
        Merger { orders, sources: vec![empty; sources], heap: Vec::new(), starved: (0..sources).rev().collect() }
    }

    /// A source that must be given a batch, or ended, before `pop` is called.
    pub fn needs(&self) -> Option<usize> {
        self.starved.last().copied()
    }

    /// Gives a source that has run out its next batch, with the batch's sort keys.
    pub fn push(&mut self, source: usize, batch: Batch, keys: Vec<Column>) {
        if batch.rows == 0 {
            return;
        }
        self.starved.retain(|other| *other != source);
        self.sources[source] = Source { batch, keys, next: 0 };
        let mut at = self.heap.len();
        self.heap.push(source);
        while at > 0 && self.precedes(at, (at - 1) / 2) {
            self.heap.swap(at, (at - 1) / 2);
            at = (at - 1) / 2;
        }
    }

    pub fn end(&mut self, source: usize) {
        self.starved.retain(|other| *other != source);
    }

    /// The next rows, up to the point where a source runs out; `None` when all have ended.
    pub fn pop(&mut self) -> Result<Option<Batch>> {
        let Some(&first) = self.heap.first() else { return Ok(None) };
        if self.first_wins_outright() {
            let source = &self.sources[first];
            let rest = source.batch.slice(source.next, source.batch.rows - source.next);
            self.starve_first();
            return Ok(Some(rest));
        }
        let starts: Vec<usize> = self.sources.iter().map(|source| source.next).collect();
        let mut winners = Vec::new();
        while winners.len() < BATCH_ROWS && self.starved.is_empty() {
            winners.push(self.heap[0]);
            let source = &mut self.sources[self.heap[0]];
            source.next += 1;
            if source.next == source.batch.rows { self.starve_first() } else { self.sift_down() }
        }
        self.interleave(&starts, &winners).map(Some)
    }

    /// Whether all that is left of the top source's batch comes before every other row.
    pub fn first_wins_outright(&self) -> bool {
        let Some(&first) = self.heap.first() else { return false };
        let last_row = self.sources[first].batch.rows - 1;
        self.heap.iter().skip(1).take(2).all(|&other| self.row_precedes(first, last_row, other))
    }

    fn interleave(&self, starts: &[usize], winners: &[usize]) -> Result<Batch> {
        let (mut parts, mut positions, mut total) = (Vec::new(), Vec::new(), 0);
        for (source, &start) in self.sources.iter().zip(starts) {
            positions.push(total as u32);
            if source.next > start {
                parts.push(source.batch.slice(start, source.next - start));
                total += source.next - start;
            }
        }
        let position = |&source: &usize| {
            positions[source] += 1;
            positions[source] - 1
        };
        Ok(Batch::concat(&parts)?.take(&winners.iter().map(position).collect::<Vec<_>>()))
    }

    fn starve_first(&mut self) {
        self.starved.push(self.heap.swap_remove(0));
        self.sift_down();
    }

    fn sift_down(&mut self) {
        let mut at = 0;
        while 2 * at + 1 < self.heap.len() {
            let left = 2 * at + 1;
            let child = if left + 1 < self.heap.len() && self.precedes(left + 1, left) { left + 1 } else { left };
            if self.precedes(at, child) {
                break;
            }
            self.heap.swap(at, child);
            at = child;
        }
    }

    /// Compares two places in the heap.
    fn precedes(&self, a: usize, b: usize) -> bool {
        self.row_precedes(self.heap[a], self.sources[self.heap[a]].next, self.heap[b])
    }

    /// Whether a row of one source comes before the next row of another. A tie goes to the earlier source.
    fn row_precedes(&self, source: usize, row: usize, other: usize) -> bool {
        let (left, right) = (&self.sources[source], &self.sources[other]);
        compare_rows(&self.orders, &left.keys, row, &right.keys, right.next).then(source.cmp(&other)).is_lt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::testing::{Sampler, alike, columns, ordering};

    #[test]
    fn merging_sorted_sources_sorts_them_all() {
        for seed in 0..100 {
            let mut random = Sampler::new(seed);
            let types = random.types(1..3);
            let orders = random.orders(&types);
            let mut inputs: Vec<_> = (0..seed % 6).map(|_| random.rows(&types, 30)).collect();
            inputs.iter_mut().for_each(|rows| rows.sort_by(|a, b| ordering(a, b, &types, &orders)));
            let mut expected = inputs.concat();
            expected.sort_by(|a, b| ordering(a, b, &types, &orders));

            let mut sources: Vec<_> = inputs.iter().map(|rows| rows.chunks(7)).collect();
            let mut merger = Merger::new(orders, sources.len());
            let mut merged: Vec<Vec<_>> = Vec::new();
            loop {
                while let Some(source) = merger.needs() {
                    match sources[source].next().map(|rows| Batch::new(columns(rows, &types), rows.len())) {
                        Some(batch) => merger.push(source, batch.clone(), batch.columns),
                        None => merger.end(source),
                    }
                }
                let Some(batch) = merger.pop().unwrap() else { break };
                merged.extend((0..batch.rows).map(|row| batch.columns.iter().map(|c| c.value(row)).collect()));
            }
            assert_eq!(merged.len(), expected.len(), "seed {seed}");
            assert!(merged.iter().zip(&expected).all(|(a, b)| alike(a, b, &types)), "seed {seed}");
        }
    }
}
