//! A common table expression that is computed once, as far as its scans read it.

use std::rc::Rc;

use async_trait::async_trait;
use futures::lock::Mutex;

use super::{Changed, Node, Operator, Site};
use crate::batch::Batch;
use crate::runtime::Reservation;
use crate::types::Result;

/// The lock is never contended. It only lets several scans hold one node across an await.
pub(super) struct Cte(Mutex<Kept>);

struct Kept {
    node: Node,
    batches: Vec<Batch>,
    reservation: Reservation,
}

impl Cte {
    pub fn new(node: Node, site: &Site) -> Cte {
        Cte(Mutex::new(Kept { node, batches: Vec::new(), reservation: site.reservation() }))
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
            kept.node.rescan(changed).await?;
        }
        Ok(stale)
    }

    pub async fn close(&self) -> Result<()> {
        self.0.lock().await.node.close().await
    }

    async fn batch(&self, index: usize) -> Result<Option<Batch>> {
        let mut kept = self.0.lock().await;
        if index == kept.batches.len()
            && let Some(batch) = kept.node.next().await?
        {
            kept.reservation.grow(batch.bytes())?;
            kept.batches.push(batch);
        }
        Ok(kept.batches.get(index).cloned())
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
