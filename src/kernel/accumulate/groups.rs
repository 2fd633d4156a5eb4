//! The group to which each row of a batch belongs.

use std::cell::OnceCell;
use std::ops::Range;

use arrow_buffer::BooleanBuffer;

use crate::batch::set_rows;

pub(super) const FEW_GROUPS: usize = 64;

/// Each group's wrapping sum of the rows' values, for at most `FEW_GROUPS` groups.
///
/// With few groups, each addition would wait for the one before. So neighbouring rows add to separate totals.
#[inline]
pub(super) fn total_among_few<T: Copy>(ids: &[u32], values: &[T], mut read: impl FnMut(T) -> i64) -> [i64; FEW_GROUPS] {
    let mut lanes = [[0i64; FEW_GROUPS]; 4];
    let mut add = |ids: &[u32], values: &[T]| {
        for ((lane, &id), &value) in lanes.iter_mut().zip(ids).zip(values) {
            let total = &mut lane[id as usize % FEW_GROUPS];
            *total = total.wrapping_add(read(value));
        }
    };
    let ((ids, last_ids), (values, last_values)) = (ids.as_chunks::<4>(), values.as_chunks::<4>());
    ids.iter().zip(values).for_each(|(ids, values)| add(ids, values));
    add(last_ids, last_values);
    std::array::from_fn(|group| lanes.iter().fold(0, |total, lane| lane[group].wrapping_add(total)))
}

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

    /// Each row in a group of its own.
    pub fn apart(groups: Range<usize>) -> Groups {
        Groups::each((groups.start as u32..groups.end as u32).collect())
    }

    /// The rows' groups, counted from `first`.
    pub fn after(first: usize, mut ids: Vec<u32>) -> Groups {
        ids.iter_mut().for_each(|id| *id += first as u32);
        Groups::each(ids)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn ids(&self) -> Option<&[u32]> {
        self.ids.as_deref()
    }

    pub fn select(&self, keep: &BooleanBuffer) -> Groups {
        if self.ids.is_some() { self.take(&set_rows(keep)) } else { Groups::one(keep.count_set_bits()) }
    }

    pub fn take(&self, rows: &[u32]) -> Groups {
        match &self.ids {
            Some(ids) => Groups::each(rows.iter().map(|&row| ids[row as usize]).collect()),
            None => Groups::one(rows.len()),
        }
    }

    #[inline(always)]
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
            if let Some(ids) = self.ids().filter(|_| groups <= FEW_GROUPS) {
                return total_among_few(ids, ids, |_| 1)[..groups].iter().map(|&rows| rows as u32).collect();
            }
            let mut tally = vec![0; groups];
            self.for_each(|_, group| tally[group] += 1);
            tally
        };
        (self.ids.is_none() || groups <= self.rows / 4).then(|| self.tally.get_or_init(count).as_slice())
    }
}
