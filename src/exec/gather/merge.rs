//! Gather Merge: a Gather whose participants each give sorted rows, and which keeps that order.
//!
//! It needs a batch, or the end, from every participant before its first row, and then waits for whichever ran dry.

use async_trait::async_trait;

use super::Gather;
use crate::batch::Batch;
use crate::exec::expressions::Expressions;
use crate::exec::merge_append::charge_merge;
use crate::exec::{Changed, Node, Operator};
use crate::expr::SortKey;
use crate::kernel::{Merger, Order};
use crate::types::Result;

pub(in crate::exec) struct GatherMerge {
    gather: Gather,
    orders: Vec<Order>,
    keys: Expressions,
    /// Its sources are the leader, then the workers.
    merger: Option<Merger>,
}

impl GatherMerge {
    pub fn new(gather: Gather, keys: &[SortKey]) -> Result<GatherMerge> {
        let layout = gather.plan.output_ids();
        Ok(GatherMerge {
            gather,
            orders: keys.iter().map(Order::of).collect(),
            keys: Expressions::new(keys.iter().map(|key| &key.expr), &layout)?,
            merger: None,
        })
    }
}

#[async_trait(?Send)]
impl Operator for GatherMerge {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let ctx = self.gather.ctx.clone();
        let (workers, mut own) = self.gather.participants()?;
        let sources = workers.len() + 1;
        let merger = self.merger.get_or_insert_with(|| Merger::new(self.orders.clone(), sources));
        // The leader is source 0, so that it does its share of the work before it waits for anyone.
        while let Some(source) = merger.needs() {
            let batch = match (source.checked_sub(1), &mut own) {
                (Some(worker), _) => workers.take_from(worker).await?,
                (None, Some(own)) => workers.attend_during(own.next()).await?,
                (None, None) => None,
            };
            match batch {
                Some(batch) => {
                    let keys = self.keys.evaluate(&batch, &ctx)?;
                    merger.push(source, batch, keys);
                }
                None => merger.end(source),
            }
        }
        let interleaves = !merger.first_wins_outright();
        Ok(merger.pop()?.inspect(|merged| {
            if interleaves {
                charge_merge(&ctx, merged, sources)
            }
        }))
    }

    fn children(&mut self) -> &mut [Node] {
        self.gather.children()
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        self.merger = None;
        self.gather.rescan(changed).await
    }

    async fn close(&mut self) -> Result<()> {
        self.gather.close().await
    }
}
