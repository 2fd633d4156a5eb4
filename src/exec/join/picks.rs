//! The columns that a join copies for each pair of rows.

use super::{INNER, OUTER};
use crate::batch::Batch;
use crate::expr::ColumnId;
use crate::kernel::{Pairs, gather};
use crate::types::Result;

/// Some columns of the two sides: those of the outer, and then those of the inner.
pub struct Picks {
    outer: Vec<usize>,
    inner: Vec<usize>,
    pub ids: Vec<ColumnId>,
}

impl Picks {
    pub fn new(wanted: impl Fn(&ColumnId) -> bool, outer: &[ColumnId], inner: &[ColumnId]) -> Picks {
        let positions = |layout: &[ColumnId]| (0..layout.len()).filter(|&at| wanted(&layout[at])).collect();
        let ids = outer.iter().chain(inner).copied().filter(&wanted).collect();
        Picks { outer: positions(outer), inner: positions(inner), ids }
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
        batch.columns.extend(gather(&inner.project(&self.inner), &pairs.inner)?.columns);
        Ok(Batch::new(batch.columns, pairs.len()))
    }
}
