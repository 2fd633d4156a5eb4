//! A common table expression that is computed once, as far as its scans read it.

use std::rc::Rc;

use async_trait::async_trait;
use futures::lock::Mutex;

use super::rows::footprint;
use super::{Changed, Node, NodeContext, Operator};
use crate::batch::Batch;
use crate::runtime::Reservation;
use crate::types::{Error, Result};

/// The lock is never contended. It only lets several scans hold one node across an await.
pub(super) struct Cte(Mutex<Kept>);

struct Kept {
    node: Node,
    batches: Vec<Batch>,
    reservation: Reservation,
    /// An InitPlan may put an error off, so the next scan must meet it too, and not take it for the end of the rows.
    failure: Option<Error>,
}

impl Kept {
    async fn read_more(&mut self) -> Result<()> {
        if let Some(batch) = self.node.next().await? {
            self.reservation.grow(footprint(&batch))?;
            self.batches.push(batch);
        }
        Ok(())
    }
}

impl Cte {
    pub fn new(node: Node, ctx: &NodeContext) -> Cte {
        Cte(Mutex::new(Kept { node, batches: Vec::new(), reservation: ctx.reservation(), failure: None }))
    }

    pub async fn start(&self) -> Result<()> {
        self.0.lock().await.node.start().await
    }

    /// Says whether the rows will have to be computed again.
    pub async fn rescan(&self, changed: &Changed) -> Result<bool> {
        let mut kept = self.0.lock().await;
        let stale = kept.node.depends_on(changed);
        if stale {
            kept.batches.clear();
            kept.reservation.free();
            kept.failure = None;
            kept.node.rescan(changed).await?;
        }
        Ok(stale)
    }

    pub async fn close(&self) -> Result<()> {
        self.0.lock().await.node.close().await
    }

    async fn batch(&self, index: usize) -> Result<Option<Batch>> {
        let mut kept = self.0.lock().await;
        if index == kept.batches.len() && kept.failure.is_none() {
            kept.failure = kept.read_more().await.err();
        }
        match (kept.batches.get(index), &kept.failure) {
            (None, Some(failure)) => Err(failure.clone()),
            (batch, _) => Ok(batch.cloned()),
        }
    }
}

pub(super) struct CteScan {
    cte: Rc<Cte>,
    positions: Vec<usize>,
    batches_read: usize,
}

impl CteScan {
    pub fn new(cte: Rc<Cte>, positions: &[usize]) -> CteScan {
        CteScan { cte, positions: positions.to_vec(), batches_read: 0 }
    }
}

#[async_trait(?Send)]
impl Operator for CteScan {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let batch = self.cte.batch(self.batches_read).await?;
        self.batches_read += 1;
        Ok(batch.map(|batch| batch.project(&self.positions)))
    }

    fn reset(&mut self) {
        self.batches_read = 0;
    }
}
