//! The row groups that a worker has been sent. The leader keeps the ledger, and says what to evict.

use std::rc::Rc;

use litemap::LiteMap;

use crate::batch::{Batch, Column};
use crate::runtime::Link;
use crate::storage::RowGroup;
use crate::types::{Result, Type};
use crate::wire::{ToWorker, corrupt};

#[derive(Default)]
pub(super) struct Cache(LiteMap<u64, Rc<RowGroup>>);

impl Cache {
    /// Follows `Cache`, `Borrow` and `Evict`. Any other message belongs to a job that is over.
    pub fn apply(&mut self, message: ToWorker, rows: Option<Batch>, link: &dyn Link) -> Result<()> {
        match message {
            ToWorker::Borrow => {
                link.borrow_group().map(|group| self.0.insert(group.id, group)).map(drop).ok_or_else(corrupt)?
            }
            ToWorker::Cache { group, positions, deleted } => {
                self.add(group, &positions, deleted, rows.ok_or_else(corrupt)?)
            }
            ToWorker::Evict { groups } => groups.iter().for_each(|group| drop(self.0.remove(group))),
            _ => {}
        }
        Ok(())
    }

    pub fn get(&self, groups: &[u64]) -> Result<Vec<Rc<RowGroup>>> {
        groups.iter().map(|group| self.0.get(group).cloned().ok_or_else(corrupt)).collect()
    }

    fn add(&mut self, id: u64, positions: &[usize], deleted: Vec<u32>, sent: Batch) {
        let mut columns = self.0.get(&id).map_or(Vec::new(), |group| group.batch.columns.clone());
        for (&position, column) in positions.iter().zip(sent.columns) {
            if position >= columns.len() {
                columns.resize(position + 1, Column::from_values(&[], Type::Bool));
            }
            columns[position] = column;
        }
        self.0.insert(id, Rc::new(RowGroup::new(id, Batch { columns, rows: sent.rows }).marked(id, deleted)));
    }
}
