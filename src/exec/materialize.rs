//! Materialize: keeps what has been read of its child, so that a rescan need not compute it again.

use async_trait::async_trait;

use super::rows::footprint;
use super::{Changed, Node, NodeContext, Operator};
use crate::batch::Batch;
use crate::runtime::Reservation;
use crate::types::Result;

pub(super) struct Materialize {
    children: Vec<Node>,
    batches: Vec<Batch>,
    batches_read: usize,
    reservation: Reservation,
}

impl Materialize {
    pub fn new(children: Vec<Node>, ctx: &NodeContext) -> Materialize {
        Materialize { children, batches: Vec::new(), batches_read: 0, reservation: ctx.reservation() }
    }
}

#[async_trait(?Send)]
impl Operator for Materialize {
    async fn next(&mut self) -> Result<Option<Batch>> {
        if self.batches_read == self.batches.len() {
            let Some(batch) = self.children[0].next().await? else { return Ok(None) };
            self.reservation.grow(footprint(&batch))?;
            self.batches.push(batch);
        }
        self.batches_read += 1;
        Ok(Some(self.batches[self.batches_read - 1].clone()))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        self.batches_read = 0;
        if self.children[0].depends_on(changed) {
            self.batches.clear();
            self.reservation.free();
            self.children[0].rescan(changed).await?;
        }
        Ok(())
    }
}
