//! The columns that a join copies for each pair of rows.

use arrow_array::Int32Array;
use arrow_buffer::Buffer;

use super::{INNER, OUTER};
use crate::batch::{Batch, Column};
use crate::expr::ColumnId;
use crate::kernel::{Pairs, gather};
use crate::types::Result;

/// Some columns of the two sides: those of the outer, and then those of the inner.
pub struct Picks {
    outer: Vec<usize>,
    inner: Vec<usize>,
    pub ids: Vec<ColumnId>,
    /// The inner columns that are given as row numbers.
    pub late: Vec<usize>,
}

impl Picks {
    pub fn new(wanted: impl Fn(&ColumnId) -> bool, outer: &[ColumnId], inner: &[ColumnId]) -> Picks {
        let positions = |layout: &[ColumnId]| (0..layout.len()).filter(|&at| wanted(&layout[at])).collect();
        let ids = outer.iter().chain(inner).copied().filter(&wanted).collect();
        Picks { outer: positions(outer), inner: positions(inner), ids, late: Vec::new() }
    }

    /// Which side a picked column is from, and its position there.
    pub fn source(&self, picked: usize) -> Option<(usize, usize)> {
        match picked.checked_sub(self.outer.len()) {
            None => Some((OUTER, self.outer[picked])),
            Some(picked) => Some((INNER, *self.inner.get(picked)?)),
        }
    }

    pub fn gather(&self, outer: &Batch, inner: &Batch, pairs: &Pairs) -> Result<Batch> {
        let mut batch = gather(&outer.project(&self.outer), &pairs.outer)?;
        let copied: Vec<usize> = self.inner.iter().copied().filter(|position| !self.late.contains(position)).collect();
        let mut copies = gather(&inner.project(&copied), &pairs.inner)?.columns.into_iter();
        let numbers = (!self.late.is_empty())
            .then(|| Column::Int32(Int32Array::new(Buffer::from_slice_ref(&pairs.inner).into(), None)));
        let pick = |position| if self.late.contains(position) { numbers.clone() } else { copies.next() };
        batch.columns.extend(self.inner.iter().filter_map(pick));
        Ok(Batch::new(batch.columns, pairs.len()))
    }
}
