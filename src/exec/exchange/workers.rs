//! A broadcast among the participants of a Gather. Each sends its share in parts, which the leader relays.

use async_trait::async_trait;

use super::Outlet;
use crate::batch::Batch;
use crate::exec::NodeContext;
use crate::runtime::{Reservation, Work};
use crate::types::Result;
use crate::wire::Audience;

const PART_BYTES: u64 = 1 << 20;

pub struct ToWorkers {
    ctx: NodeContext,
    unsent: Vec<Batch>,
    unsent_bytes: u64,
    /// For the whole share, since this participant reads it too.
    held: Reservation,
}

impl ToWorkers {
    pub fn new(ctx: &NodeContext) -> ToWorkers {
        ToWorkers { unsent: Vec::new(), unsent_bytes: 0, held: ctx.reservation(), ctx: ctx.clone() }
    }

    fn take_part(&mut self) -> Result<Option<Batch>> {
        let (batches, _) = (std::mem::take(&mut self.unsent), std::mem::take(&mut self.unsent_bytes));
        let rows = batches.iter().map(|batch| batch.rows * batch.columns.len());
        self.ctx.charge(Work::Copy, rows.sum::<usize>() as u64);
        (!batches.is_empty()).then(|| Batch::concat(&batches)).transpose()
    }
}

#[async_trait(?Send)]
impl Outlet for ToWorkers {
    async fn send(&mut self, rows: Batch) -> Result<()> {
        self.held.grow(rows.bytes())?;
        self.unsent_bytes += rows.bytes();
        self.unsent.push(rows);
        match if self.unsent_bytes < PART_BYTES { None } else { self.take_part()? } {
            Some(part) => self.ctx.context().peers.offer(&self.ctx, part).await,
            None => Ok(()),
        }
    }

    async fn finish(&mut self) -> Result<Vec<Batch>> {
        let last = self.take_part()?;
        let all = self.ctx.context().peers.exchange(&self.ctx, last, Audience::Everyone).await?;
        self.held.free();
        Ok(all.unwrap_or_default())
    }
}
