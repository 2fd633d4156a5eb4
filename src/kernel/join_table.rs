//! The inner side of a hash join: its rows laid out so that those of one key lie together, and a table of the keys.

use super::KeyTable;
use super::compare::fill_nulls;
use crate::batch::{Column, NO_ROW};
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
    keys: KeyTable,
    /// The number of each row's key.
    ids: Vec<u32>,
}

impl JoinTableBuilder {
    pub fn new(types: &[Type]) -> JoinTableBuilder {
        JoinTableBuilder { keys: KeyTable::new(types), ids: Vec::new() }
    }

    pub fn push(&mut self, keys: &[Column], rows: usize) {
        self.ids.extend(self.keys.insert(keys, rows).ids);
    }

    /// The memory needed now and by `finish`.
    pub fn bytes(&self) -> u64 {
        self.keys.bytes() + self.ids.len() as u64 * 16
    }

    /// Also gives the order into which the rows must be put, unless they are in it already.
    pub fn finish(self, nulls_equal: Vec<bool>) -> (JoinTable, Option<Vec<u32>>) {
        let JoinTableBuilder { keys, ids } = self;
        if keys.len() == ids.len() {
            return (JoinTable { keys, nulls_equal, starts: None }, None);
        }
        let mut starts = vec![0; keys.len() + 1];
        ids.iter().for_each(|&id| starts[id as usize + 1] += 1);
        (1..starts.len()).for_each(|id| starts[id] += starts[id - 1]);
        let order = (!ids.is_sorted()).then(|| {
            let (mut next, mut order) = (starts.clone(), vec![0; ids.len()]);
            for (row, &id) in ids.iter().enumerate() {
                order[next[id as usize] as usize] = row as u32;
                next[id as usize] += 1;
            }
            order
        });
        (JoinTable { keys, nulls_equal, starts: Some(starts) }, order)
    }
}

pub struct JoinTable {
    keys: KeyTable,
    /// For each key column, whether NULL matches NULL.
    nulls_equal: Vec<bool>,
    /// Where each key's rows start. Without it the keys are unique, and a key's number is that of its row.
    starts: Option<Vec<u32>>,
}

impl JoinTable {
    pub fn keys(&self) -> &KeyTable {
        &self.keys
    }

    pub fn probe(&mut self, keys: &[Column], rows: usize) -> Matches {
        let mut ids = self.keys.find(keys, rows);
        for (key, _) in keys.iter().zip(&self.nulls_equal).filter(|(_, nulls_equal)| !**nulls_equal) {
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
    use crate::kernel::testing::{Random, alike, columns};
    use crate::types::Value;

    #[test]
    fn finds_the_pairs_that_a_nested_loop_finds() {
        for seed in 0..200 {
            let mut random = Random(seed);
            let types = random.types(1..3);
            let nulls_equal = seed % 2 == 0;
            let (inner, outer) = (random.rows(&types, 40), random.rows(&types, 40));
            let mut builder = JoinTableBuilder::new(&types);
            inner.chunks(16).for_each(|rows| builder.push(&columns(rows, &types), rows.len()));
            let (mut table, order) = builder.finish(vec![nulls_equal; types.len()]);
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
