//! Merge Append: the rows of sorted children, in order.

use async_trait::async_trait;

use super::expressions::Expressions;
use super::partitions::Partitions;
use super::{Changed, NodeContext, Operator};
use crate::batch::Batch;
use crate::expr::SortKey;
use crate::kernel::{Merger, Order};
use crate::plan::Plan;
use crate::runtime::Work;
use crate::types::Result;

pub(super) struct MergeAppend {
    ctx: NodeContext,
    partitions: Partitions,
    keys: Expressions,
    orders: Vec<Order>,
    /// The merge under way, and the child behind each of its sources.
    merge: Option<(Merger, Vec<usize>)>,
}

impl MergeAppend {
    pub fn new(plan: &Plan, keys: &[SortKey], partitions: Partitions, ctx: NodeContext) -> Result<MergeAppend> {
        let orders = keys.iter().map(Order::of).collect();
        let keys = Expressions::new(keys.iter().map(|key| &key.expr), &plan.column_ids())?;
        Ok(MergeAppend { ctx, partitions, keys, orders, merge: None })
    }
}

/// Books the work of merging rows from so many sources.
pub(super) fn charge_merge(ctx: &NodeContext, merged: &Batch, sources: usize) {
    ctx.charge(Work::Compare, merged.rows as u64 * u64::from(sources.next_power_of_two().ilog2()));
    ctx.charge(Work::Copy, (merged.rows * merged.columns.len()) as u64);
}

#[async_trait(?Send)]
impl Operator for MergeAppend {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let (merger, children) = match &mut self.merge {
            Some(merge) => merge,
            None => {
                let children = self.partitions.survivors()?;
                // Asynchronous children all send for their first rows before any is waited for.
                for &child in &children {
                    self.partitions.nodes[child].ask().await?;
                }
                self.merge.insert((Merger::new(self.orders.clone(), children.len()), children))
            }
        };
        while let Some(source) = merger.needs() {
            match self.partitions.nodes[children[source]].next().await? {
                Some(batch) => {
                    let keys = self.keys.evaluate(&batch, &self.ctx)?;
                    merger.push(source, batch, keys);
                }
                None => merger.end(source),
            }
        }
        Ok(merger.pop()?.inspect(|merged| charge_merge(&self.ctx, merged, children.len())))
    }

    async fn start(&mut self) -> Result<()> {
        self.partitions.start().await
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        self.merge = None;
        self.partitions.rescan(changed).await
    }

    async fn close(&mut self) -> Result<()> {
        self.partitions.close().await
    }
}
