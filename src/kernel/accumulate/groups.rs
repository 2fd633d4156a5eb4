//! The group to which each row of a batch belongs.

use std::cell::OnceCell;

use arrow_buffer::BooleanBuffer;

pub struct Groups {
    rows: usize,
    /// `None` if every row is in group 0.
    ids: Option<Vec<u32>>,
    tally: OnceCell<Vec<u32>>,
}

impl Groups {
    pub fn one(rows: usize) -> Groups {
        Groups { rows, ids: None, tally: OnceCell::from(vec![rows as u32]) }
    }

    pub fn each(ids: Vec<u32>) -> Groups {
        Groups { rows: ids.len(), ids: Some(ids), tally: OnceCell::new() }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn ids(&self) -> Option<&[u32]> {
        self.ids.as_deref()
    }

    pub fn select(&self, keep: &BooleanBuffer) -> Groups {
        match &self.ids {
            Some(ids) => Groups::each(keep.set_indices().map(|row| ids[row]).collect()),
            None => Groups::one(keep.count_set_bits()),
        }
    }

    pub fn take(&self, rows: &[u32]) -> Groups {
        match &self.ids {
            Some(ids) => Groups::each(rows.iter().map(|&row| ids[row as usize]).collect()),
            None => Groups::one(rows.len()),
        }
    }

    #[inline]
    pub(super) fn get(&self, row: usize) -> usize {
        self.ids.as_ref().map_or(0, |ids| ids[row] as usize)
    }

    /// Visits each row with its group.
    #[inline]
    pub(super) fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        match &self.ids {
            Some(ids) => ids.iter().enumerate().for_each(|(row, &group)| visit(row, group as usize)),
            None => (0..self.rows).for_each(|row| visit(row, 0)),
        }
    }

    /// The rows in each group, if the groups are few. They are counted once for all of a query's aggregates.
    pub(super) fn tally(&self, groups: usize) -> Option<&[u32]> {
        let count = || {
            let mut tally = vec![0; groups];
            self.for_each(|_, group| tally[group] += 1);
            tally
        };
        (self.ids.is_none() || groups <= self.rows / 4).then(|| self.tally.get_or_init(count).as_slice())
    }
}
