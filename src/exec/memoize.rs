//! Memoize: keeps its child's rows for each value of some parameters, so that a rescan with the same values is spared.

use std::collections::{BTreeMap, VecDeque};

use async_trait::async_trait;

use super::rows::footprint;
use super::work::charge_memoize;
use super::{Changed, Node, NodeContext, Operator};
use crate::batch::Batch;
use crate::expr::ColumnId;
use crate::runtime::{Reservation, Work};
use crate::types::Result;
use crate::wire;

/// Beyond this it keeps no more entries. A batch of one row takes far more room here than a row does in PostgreSQL.
const MOST_BYTES: u64 = 32 << 20;

/// The parameters' values, encoded, so that 1.0 and 1.00 differ.
type Key = Vec<u8>;

pub(super) struct Memoize {
    ctx: NodeContext,
    children: Vec<Node>,
    keys: Changed,
    entries: BTreeMap<Key, Vec<Batch>>,
    reservation: Reservation,
    scan: Option<Scan>,
}

enum Scan {
    Hit(VecDeque<Batch>),
    /// The rows so far. They become an entry only if they are read to the end.
    Miss(Key, Vec<Batch>),
}

impl Memoize {
    pub fn new(keys: &[ColumnId], children: Vec<Node>, ctx: NodeContext) -> Memoize {
        let (keys, reservation) = (keys.iter().copied().collect(), ctx.reservation());
        Memoize { ctx, children, keys, entries: BTreeMap::new(), reservation, scan: None }
    }

    async fn look_up(&mut self) -> Result<Scan> {
        let values = self.keys.iter().map(|id| self.ctx.environment().get(*id)).collect::<Result<Vec<_>>>()?;
        let key = wire::encode(&values, None)?;
        self.ctx.charge(Work::HashProbe, 1);
        charge_memoize(self.entries.len(), &self.ctx);
        if let Some(batches) = self.entries.get(&key) {
            return Ok(Scan::Hit(batches.clone().into()));
        }
        self.children[0].rescan(&self.keys).await?;
        Ok(Scan::Miss(key, Vec::new()))
    }
}

#[async_trait(?Send)]
impl Operator for Memoize {
    async fn next(&mut self) -> Result<Option<Batch>> {
        if self.scan.is_none() {
            self.scan = Some(self.look_up().await?);
        }
        let (key, batches) = match &mut self.scan {
            Some(Scan::Miss(key, batches)) => (key, batches),
            Some(Scan::Hit(batches)) => return Ok(batches.pop_front()),
            None => return Ok(None),
        };
        let batch = self.children[0].next().await?;
        batches.extend(batch.clone());
        if batch.is_none() {
            let bytes = 64 + key.len() as u64 + batches.iter().map(footprint).sum::<u64>();
            if self.reservation.bytes() + bytes <= MOST_BYTES && self.reservation.grow(bytes).is_ok() {
                self.ctx.charge(Work::HashInsert, 1);
                self.ctx.charge(Work::GroupInsert, 1);
                self.entries.insert(std::mem::take(key), std::mem::take(batches));
            }
        }
        Ok(batch)
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        self.scan = None;
        if self.children[0].depends_on(&(changed - &self.keys)) {
            self.entries.clear();
            self.reservation.free();
            self.children[0].rescan(changed).await?;
        }
        Ok(())
    }
}
