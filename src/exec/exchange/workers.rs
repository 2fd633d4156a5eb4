//! A broadcast among the participants of a Gather. Each sends its share in one message, which the leader relays.

use async_trait::async_trait;

use super::Outlet;
use crate::batch::Batch;
use crate::exec::NodeContext;
use crate::exec::rows::RowBuffer;
use crate::types::Result;
use crate::wire::Audience;

pub struct ToWorkers {
    ctx: NodeContext,
    share: RowBuffer,
}

impl ToWorkers {
    pub fn new(ctx: &NodeContext) -> ToWorkers {
        ToWorkers { share: RowBuffer::new(ctx), ctx: ctx.clone() }
    }
}

#[async_trait(?Send)]
impl Outlet for ToWorkers {
    async fn send(&mut self, rows: Batch) -> Result<()> {
        self.share.push(rows)
    }

    async fn finish(&mut self) -> Result<Vec<Batch>> {
        let own = self.share.take().await?;
        let rows = own.as_ref().map(|own| own.batch.clone());
        Ok(self.ctx.context().peers.exchange(&self.ctx, rows, Audience::Everyone).await?.unwrap_or_default())
    }
}
