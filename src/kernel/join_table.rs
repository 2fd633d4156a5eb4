//! The inner side of a hash join: its rows laid out so that those of one key lie together, and a table of the keys.

use std::collections::VecDeque;
use std::ops::Range;

use super::compare::{expect_ranks, fill_nulls};
use super::keys::RankTable;
use super::{KeyFilter, KeyTable};
use crate::batch::{Batch, Column, NO_ROW};
use crate::types::Type;

/// The rows `start..end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// For each outer row, the inner rows that it may match.
#[derive(Debug)]
pub enum Matches {
    /// One row, or `NO_ROW`.
    Single(Vec<u32>),
    Spans(Vec<Span>),
}

impl Matches {
    /// Whether each outer row has any.
    pub fn any(&self) -> Vec<bool> {
        match self {
            Matches::Single(rows) => rows.iter().map(|&row| row != NO_ROW).collect(),
            Matches::Spans(spans) => spans.iter().map(|span| span.start < span.end).collect(),
        }
    }

    #[inline]
    pub fn span(&self, outer_row: usize) -> Span {
        match self {
            Matches::Single(rows) if rows[outer_row] == NO_ROW => Span::default(),
            Matches::Single(rows) => Span { start: rows[outer_row], end: rows[outer_row] + 1 },
            Matches::Spans(spans) => spans[outer_row],
        }
    }
}

pub struct JoinTableBuilder {
    /// The keys of the rows that have no number yet.
    waiting: VecDeque<Batch>,
    rows: usize,
    /// Present while the keys might still be ranked, which takes one column of integers without NULLs. All rows then wait.
    bounds: Option<Bounds>,
    keys: KeyTable,
    /// The number of each row's key.
    ids: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Bounds {
    low: i64,
    high: i64,
}

impl Bounds {
    fn extent(self) -> u64 {
        self.high.abs_diff(self.low)
    }

    fn including(self, key: &Column) -> Bounds {
        let widen = |Bounds { low, high }, &value: &i64| Bounds { low: low.min(value), high: high.max(value) };
        expect_ranks(key).iter().fold(self, widen)
    }
}

impl JoinTableBuilder {
    pub fn new(types: &[Type], expected_rows: usize) -> JoinTableBuilder {
        let is_one_integer = matches!(types, [ty] if ty.is_integer() || ty.is_datetime());
        let bounds = is_one_integer.then_some(Bounds { low: i64::MAX, high: i64::MIN });
        let mut keys = KeyTable::new(types);
        keys.expect(expected_rows);
        JoinTableBuilder { waiting: VecDeque::new(), rows: 0, bounds, keys, ids: Vec::new() }
    }

    pub fn push(&mut self, keys: &[Column], rows: usize) {
        let bounds = self.bounds.filter(|_| keys[0].nulls().is_none()).map(|bounds| bounds.including(&keys[0]));
        self.bounds = bounds.filter(|bounds| bounds.extent() <= RankTable::WIDEST);
        self.rows += rows;
        self.waiting.push_back(Batch::new(keys.to_vec(), rows));
    }

    /// Takes one short step towards hashing the rows that wait, and tells whether there was one. A single NULL can end
    /// the ranking after millions of rows, and the operator must be able to yield while those are hashed.
    pub fn step(&mut self) -> bool {
        let Some(next) = self.waiting.front().filter(|_| self.bounds.is_none()) else { return false };
        if !self.keys.grow(next.rows) {
            self.ids.extend(self.keys.insert(&next.columns, next.rows).ids);
            self.waiting.pop_front();
        }
        true
    }

    /// The memory needed now and by `finish`.
    pub fn bytes(&self) -> u64 {
        let ranking = |bounds: Bounds| self.rows as u64 * 16 + bounds.extent().min(RankTable::widest(self.rows)) / 4;
        self.bounds.map_or(0, ranking) + self.keys.bytes() + self.rows as u64 * 16
    }

    /// Also gives the order into which the rows must be put, unless they are in it already. It awaits `pause` between steps.
    pub async fn finish(mut self, nulls_equal: Vec<bool>, pause: impl AsyncFn()) -> (JoinTable, Option<Vec<u32>>) {
        let (count, keys) = match self.bounds.take().filter(|bounds| bounds.extent() <= RankTable::widest(self.rows)) {
            Some(bounds) => {
                let mut table = RankTable::new(bounds.low, bounds.extent());
                for keys in &self.waiting {
                    table.add(&expect_ranks(&keys.columns[0]));
                    pause().await;
                }
                table.seal();
                self.ids.reserve_exact(self.rows);
                while let Some(keys) = self.waiting.pop_front() {
                    self.ids.extend(table.find(&keys.columns[0]));
                    pause().await;
                }
                (table.count(), Keys::Ranked(table))
            }
            None => {
                while self.step() {
                    pause().await;
                }
                (self.keys.len(), Keys::Hashed(self.keys))
            }
        };
        let (ids, mut starts, mut order) = (self.ids, Vec::new(), None);
        if count < ids.len() {
            starts = vec![0; count + 1];
            in_steps(ids.len(), &mut |rows| count_rows(&ids[rows], &mut starts), &pause).await;
            add_up(&mut starts);
        }
        if !is_in_order(&ids) {
            let (mut next, order) = (starts.clone(), order.insert(vec![0; ids.len()]));
            in_steps(ids.len(), &mut |rows| place_rows(&ids, rows, &mut next, order), &pause).await;
        }
        (JoinTable { keys, nulls_equal, starts: (count < ids.len()).then_some(starts) }, order)
    }
}

async fn in_steps(rows: usize, step: &mut dyn FnMut(Range<usize>), pause: &impl AsyncFn()) {
    const STEP_ROWS: usize = 1 << 16;
    for start in (0..rows).step_by(STEP_ROWS) {
        step(start..rows.min(start + STEP_ROWS));
        pause().await;
    }
}

// The steps of a counting sort. They are apart from `finish`, which is compiled with its caller, for size.

#[inline(never)]
fn count_rows(ids: &[u32], starts: &mut [u32]) {
    ids.iter().for_each(|&id| starts[id as usize + 1] += 1);
}

fn add_up(starts: &mut [u32]) {
    (1..starts.len()).for_each(|id| starts[id] += starts[id - 1]);
}

fn is_in_order(ids: &[u32]) -> bool {
    ids.is_sorted()
}

/// `next` is the next free place of each key. It is empty if the keys are unique, and so are their own places.
fn place_rows(ids: &[u32], rows: Range<usize>, next: &mut [u32], order: &mut [u32]) {
    let mut places = ids[rows.clone()].to_vec();
    for place in places.iter_mut().take(if next.is_empty() { 0 } else { rows.len() }) {
        let free = &mut next[*place as usize];
        (*place, *free) = (*free, *free + 1);
    }
    places.iter().zip(rows).for_each(|(&place, row)| order[place as usize] = row as u32);
}

pub struct JoinTable {
    keys: Keys,
    /// For each key column, whether NULL matches NULL.
    nulls_equal: Vec<bool>,
    /// Where each key's rows start. Without it the keys are unique, and a key's number is that of its row.
    starts: Option<Vec<u32>>,
}

enum Keys {
    Ranked(RankTable),
    Hashed(KeyTable),
}

impl JoinTable {
    /// A filter for the values of one key column, which must hold integers.
    pub fn filter(&self, column: usize) -> Option<KeyFilter> {
        match &self.keys {
            Keys::Ranked(table) => KeyFilter::of_ranked(table),
            Keys::Hashed(table) => table.filter(column),
        }
    }

    pub fn probe(&mut self, keys: &[Column], rows: usize) -> Matches {
        let (mut ids, may_hold_null) = match &mut self.keys {
            Keys::Ranked(table) => (table.find(&keys[0]), false),
            Keys::Hashed(table) => (table.find(keys, rows), true),
        };
        for (key, _) in keys.iter().zip(&self.nulls_equal).filter(|(_, nulls_equal)| !(may_hold_null && **nulls_equal))
        {
            fill_nulls(&mut ids, key, NO_ROW);
        }
        let Some(starts) = &self.starts else { return Matches::Single(ids) };
        let span = |&id: &u32| match id {
            NO_ROW => Span::default(),
            _ => Span { start: starts[id as usize], end: starts[id as usize + 1] },
        };
        Matches::Spans(ids.iter().map(span).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::testing::{Sampler, alike, columns};
    use crate::types::Value;

    #[test]
    fn a_late_null_has_the_earlier_rows_hashed_a_batch_at_a_time() {
        let mut builder = JoinTableBuilder::new(&[Type::Int8], 0);
        for first in [0, 10, 20] {
            builder.push(&[Column::Int64((first..first + 10).collect())], 10);
            assert!(!builder.step());
        }
        builder.push(&[Column::nulls_of(Type::Int8, 1)], 1);
        let hashed: Vec<_> = std::iter::from_fn(|| builder.step().then_some(builder.ids.len())).collect();
        assert_eq!(hashed, [10, 20, 30, 31]);
    }

    #[test]
    fn finds_the_pairs_that_a_nested_loop_finds() {
        for seed in 0..600 {
            let mut random = Sampler::new(seed);
            let types = random.types(1..3);
            let nulls_equal = seed % 2 == 0;
            let (inner, outer) = (random.rows(&types, 40), random.rows(&types, 40));
            let mut builder = JoinTableBuilder::new(&types, inner.len());
            inner.chunks(16).for_each(|rows| builder.push(&columns(rows, &types), rows.len()));
            let (mut table, order) =
                futures::executor::block_on(builder.finish(vec![nulls_equal; types.len()], async || {}));
            let matches = table.probe(&columns(&outer, &types), outer.len());
            for (number, row) in outer.iter().enumerate() {
                let Span { start, end } = matches.span(number);
                let found = (start..end).map(|at| order.as_ref().map_or(at, |order| order[at as usize]) as usize);
                let may_match = nulls_equal || !row.contains(&Value::Null);
                let expected = (0..inner.len()).filter(|&other| may_match && alike(row, &inner[other], &types));
                assert!(found.eq(expected), "seed {seed}");
            }
        }
    }
}
