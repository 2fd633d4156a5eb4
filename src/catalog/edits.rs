//! A transaction's changes to a table's rows, kept so that they can be made again to a later version of it.
//!
//! Row groups are merged and rewritten, so a row has no lasting place. It is found again by its values. The
//! transaction's locks see to it that nobody else has changed it meanwhile.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Table;
use crate::batch::Batch;
use crate::expr::Comparison;
use crate::kernel::index::{Restriction, order_of, search};
use crate::kernel::{Order, compare_rows};
use crate::storage::{GroupIds, Heap, RowGroup};
use crate::types::Result;

#[derive(Clone, Debug)]
pub enum Edit {
    Removed(Batch),
    Added(Rc<RowGroup>),
}

impl Edit {
    pub fn rows(&self) -> &Batch {
        match self {
            Edit::Removed(rows) => rows,
            Edit::Added(group) => &group.batch,
        }
    }
}

impl Table {
    /// The columns that tell its rows apart: those of a unique key without NULLs, or else all.
    pub fn identity(&self) -> Vec<usize> {
        let mut keys = self.indexes.iter().filter(|index| index.unique).filter_map(|index| index.columns());
        let key = keys.find(|key| key.iter().all(|position| self.columns[*position].not_null));
        key.unwrap_or_else(|| (0..self.columns.len()).collect())
    }

    /// This version with edits that were made to another. `None` if they do not fit it.
    pub(super) fn replay<'a>(
        &self,
        other: &Table,
        edits: impl Iterator<Item = &'a Edit>,
        ids: &GroupIds,
    ) -> Result<Option<Table>> {
        let shape = |table: &Table| {
            (table.indexes.len(), table.checks.len(), Vec::from_iter(table.columns.iter().map(|it| it.ty)))
        };
        if shape(self) != shape(other) {
            return Ok(None);
        }
        let mut table = self.clone();
        for edit in edits {
            match edit {
                Edit::Added(group) => table.heap.push(group.clone(), ids)?,
                Edit::Removed(rows) => {
                    let Some(places) = table.places_of(rows) else { return Ok(None) };
                    let mut heap = Heap::default();
                    for (group, rows) in table.heap.groups.iter().zip(places) {
                        heap.push_without(group, &rows, ids)?;
                    }
                    table.heap = heap;
                }
            }
        }
        Ok(Some(table))
    }

    /// For each group, the numbers of those of these rows that it has. `None` if one is nowhere.
    fn places_of(&self, rows: &Batch) -> Option<Vec<Vec<u32>>> {
        let (key, orders): (_, Vec<_>) =
            (self.identity(), self.columns.iter().map(|it| Order::ascending(it.ty)).collect());
        let key_orders: Vec<_> = key.iter().map(|position| orders[*position]).collect();
        let mut places = vec![BTreeSet::new(); self.heap.groups.len()];
        for row in 0..rows.rows {
            let equals = |(part, at): (usize, &usize)| {
                Restriction::new(
                    part,
                    self.columns[*at].ty,
                    Comparison::NotDistinctFrom,
                    rows.columns[*at].slice(row, 1),
                )
            };
            let restrictions: Vec<_> = key.iter().enumerate().map(equals).collect();
            // A row that has changed once is likely to change again, and such rows are at the end.
            self.heap.groups.iter().zip(&mut places).rev().find_map(|(group, taken)| {
                let (order, _) = order_of(group, &key, &key_orders);
                let mut found = search(group, &key, &order, &restrictions).into_iter().flat_map(|range| &order[range]);
                let is_same =
                    |own: u32| compare_rows(&orders, &rows.columns, row, &group.batch.columns, own as usize).is_eq();
                found.find(|own| group.is_live(**own) && is_same(**own) && taken.insert(**own)).map(drop)
            })?;
        }
        Some(places.into_iter().map(Vec::from_iter).collect())
    }
}
