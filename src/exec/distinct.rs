//! A table of keys whose memory is reserved and whose work is booked.

use super::NodeContext;
use crate::batch::Column;
use crate::kernel::{Inserted, KeyTable};
use crate::runtime::{Reservation, Work};
use crate::types::{Result, Type};

pub(super) struct DistinctKeys {
    ctx: NodeContext,
    table: KeyTable,
    reservation: Reservation,
}

impl DistinctKeys {
    pub fn new(types: &[Type], ctx: &NodeContext) -> DistinctKeys {
        DistinctKeys { ctx: ctx.clone(), table: KeyTable::new(types), reservation: ctx.reservation() }
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Yields now and then as a large table grows for so many more rows, which `insert` would do in one go.
    pub async fn make_room(&mut self, rows: usize) {
        while self.table.grow(rows) {
            self.ctx.pause().await;
        }
    }

    /// What is reserved after one batch covers the growth that the next can cause.
    pub fn insert(&mut self, keys: &[Column], rows: usize) -> Result<Inserted> {
        let inserted = self.table.insert(keys, rows);
        self.ctx.charge(Work::HashProbe, (rows - inserted.new_rows.len()) as u64);
        self.ctx.charge(Work::HashInsert, inserted.new_rows.len() as u64);
        self.reservation.resize(self.table.bytes())?;
        Ok(inserted)
    }

    pub fn find(&mut self, keys: &[Column], rows: usize) -> Vec<u32> {
        self.ctx.charge(Work::HashProbe, rows as u64);
        self.table.find(keys, rows)
    }
}
