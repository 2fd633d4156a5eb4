//! Incremental Sort: the input is already sorted by the first keys, so each group that shares those is sorted apart.
//!
//! The first rows are ready as soon as their group has ended, and under a Limit the later groups are never read.

use async_trait::async_trait;

use super::expressions::Attachments;
use super::rows::{Held, RowBuffer, Runs, sort};
use super::work::charge_sort;
use super::{Node, NodeContext, Operator};
use crate::batch::{BATCH_ROWS, Batch, set_rows};
use crate::expr::SortKey;
use crate::kernel::Order;
use crate::plan::Plan;
use crate::runtime::Work;
use crate::types::{Result, Type};

/// As in PostgreSQL, small groups are sorted together until they have so many rows.
const FEWEST_ROWS: usize = 32;

pub(super) struct IncrementalSort {
    ctx: NodeContext,
    children: Vec<Node>,
    attachments: Attachments,
    key_positions: Vec<usize>,
    presorted: usize,
    orders: Vec<Order>,
    key_types: Vec<Type>,
    runs: Runs,
    /// A batch from the child, the rows of it that start groups, and how many of its rows have been taken.
    input: Option<(Batch, Vec<u32>, usize)>,
    /// The group that is being handed up, and the rows of it that are left, in order.
    sorted: Option<(Held, std::vec::IntoIter<u32>)>,
}

impl IncrementalSort {
    pub fn new(plan: &Plan, keys: &[SortKey], presorted: usize, children: Vec<Node>, ctx: NodeContext) -> Result<Self> {
        let mut attachments = Attachments::new(plan.children[0].output_ids())?;
        Ok(IncrementalSort {
            ctx,
            children,
            key_positions: keys.iter().map(|key| attachments.add(&key.expr)).collect::<Result<_>>()?,
            attachments,
            presorted,
            orders: keys.iter().map(Order::of).collect(),
            key_types: keys.iter().map(|key| key.expr.ty()).collect(),
            runs: Runs::new(&keys[..presorted].iter().map(|key| key.expr.ty()).collect::<Vec<_>>()),
            input: None,
            sorted: None,
        })
    }

    async fn read_groups(&mut self) -> Result<Option<Held>> {
        let mut buffer = RowBuffer::new(&self.ctx);
        loop {
            let (batch, starts, taken) = match self.input.take() {
                Some(input) => input,
                None => {
                    let Some(batch) = self.children[0].next().await? else { break };
                    let batch = self.attachments.attach(batch, &self.ctx)?;
                    let keys = batch.project(&self.key_positions[..self.presorted]);
                    let starts = set_rows(&self.runs.starts(&keys.columns, keys.rows, &self.ctx));
                    (batch, starts, 0)
                }
            };
            let enough = taken + FEWEST_ROWS.saturating_sub(buffer.rows());
            let end = starts.get(starts.partition_point(|row| (*row as usize) < enough)).map(|row| *row as usize);
            buffer.push(batch.slice(taken, end.unwrap_or(batch.rows) - taken))?;
            if let Some(end) = end {
                self.input = Some((batch, starts, end));
                break;
            }
        }
        buffer.take().await
    }
}

#[async_trait(?Send)]
impl Operator for IncrementalSort {
    async fn next(&mut self) -> Result<Option<Batch>> {
        if self.sorted.as_ref().is_none_or(|(_, order)| order.len() == 0) {
            let Some(rows) = self.read_groups().await? else { return Ok(None) };
            let keys = rows.batch.project(&self.key_positions);
            let order = sort(&keys.columns, &self.orders, keys.rows, &self.ctx).await?;
            charge_sort(&rows.batch, &keys, &self.key_types, &order, keys.rows, usize::MAX, &self.ctx).await;
            self.sorted = Some((rows, order.into_iter()));
        }
        let Some((rows, order)) = &mut self.sorted else { return Ok(None) };
        let batch = self.attachments.detach(&rows.batch).take(&order.take(BATCH_ROWS).collect::<Vec<_>>());
        self.ctx.charge(Work::Copy, (batch.rows * batch.columns.len()) as u64);
        Ok(Some(batch))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.runs.reset();
        (self.input, self.sorted) = (None, None);
    }
}
