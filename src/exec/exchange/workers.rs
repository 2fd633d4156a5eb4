//! A broadcast or a repartition among the participants of a Gather. Each sends its rows straight to the others, in parts.

use std::rc::Rc;

use async_trait::async_trait;

use super::Outlet;
use crate::batch::Batch;
use crate::exec::NodeContext;
use crate::exec::expressions::Expressions;
use crate::exec::peers::Mailbox;
use crate::kernel::{Order, Ranges, route};
use crate::plan::{Among, Operation, Plan};
use crate::runtime::{Reservation, Work};
use crate::types::Result;
use crate::wire::Subject;

/// Larger parts would be out of the cache by the time that they are copied to a message.
const PART_BYTES: u64 = 256 << 10;

/// A prime, so that it does not keep step with a pattern in the rows.
const ROWS_PER_SAMPLE: usize = 251;

pub struct ToWorkers {
    ctx: NodeContext,
    /// A broadcast has none.
    keys: Expressions,
    /// Only a repartition by range has any.
    orders: Vec<Order>,
    /// Its rows wait here with their keys until the ranges are known.
    unrouted: Vec<(Batch, Batch)>,
    /// The child's, so that the letters with its sample are not taken for parts.
    sampling: NodeContext,
    /// For each participant, or in a broadcast one for all.
    unsent: Vec<Unsent>,
    /// For all that this participant sends, since it will be sent about as much.
    held: Reservation,
}

#[derive(Clone, Default)]
struct Unsent {
    batches: Vec<Batch>,
    bytes: u64,
}

fn joined(batches: &[Batch]) -> Result<Option<Batch>> {
    (!batches.is_empty()).then(|| Batch::concat(batches)).transpose()
}

impl ToWorkers {
    pub fn new(plan: &Plan, ctx: &NodeContext) -> Result<ToWorkers> {
        Ok(ToWorkers {
            ctx: ctx.clone(),
            sampling: ctx.of(plan.children[0].id),
            keys: Expressions::new(plan.operation.expressions(), &plan.children[0].output_ids())?,
            orders: match &plan.operation {
                Operation::Exchange(Among::Ranges(keys)) => keys.iter().map(Order::of).collect(),
                _ => Vec::new(),
            },
            unrouted: Vec::new(),
            unsent: Vec::new(),
            held: ctx.reservation(),
        })
    }

    fn is_broadcast(&self) -> bool {
        self.keys.types().is_empty()
    }

    fn open(&mut self) -> Result<Rc<Mailbox>> {
        let mailbox = self.ctx.context().peers.mailbox(self.ctx.node())?;
        self.unsent.resize(if self.is_broadcast() { 1 } else { mailbox.participants() }, Unsent::default());
        Ok(mailbox)
    }

    /// All participants first pool a sample of their keys, from which each works out the same ranges.
    async fn deal_by_range(&mut self, mailbox: &Mailbox) -> Result<()> {
        let sample =
            |(_, keys): &(Batch, Batch)| keys.take(&(0..keys.rows as u32).step_by(ROWS_PER_SAMPLE).collect::<Vec<_>>());
        let own = joined(&self.unrouted.iter().map(sample).collect::<Vec<_>>())?;
        mailbox.send_to_all(&self.sampling, Subject::LastPart, own).await?;
        let Some(sample) = joined(&mailbox.collect(&self.sampling).await)? else { return Ok(()) };
        let ranges = Ranges::new(&sample, &self.orders, self.unsent.len());
        for (rows, keys) in std::mem::take(&mut self.unrouted) {
            self.ctx.charge(Work::Expression, 2 * rows.rows as u64 * u64::from(self.unsent.len().ilog2()));
            self.deal(mailbox, &rows, ranges.route(&keys)).await?;
            self.ctx.pause().await;
        }
        Ok(())
    }

    async fn deal(&mut self, mailbox: &Mailbox, rows: &Batch, routes: Vec<Vec<u32>>) -> Result<()> {
        self.ctx.charge(Work::Copy, (rows.rows * rows.columns.len()) as u64);
        for (queue, route) in routes.iter().enumerate().filter(|(_, route)| !route.is_empty()) {
            self.queue(mailbox, queue, rows.take(route)).await?;
        }
        Ok(())
    }

    async fn queue(&mut self, mailbox: &Mailbox, queue: usize, rows: Batch) -> Result<()> {
        // Rows that stay here need not fill a message.
        let most = if !self.is_broadcast() && queue == mailbox.own { PART_BYTES / 16 } else { PART_BYTES };
        self.unsent[queue].bytes += rows.bytes();
        self.unsent[queue].batches.push(rows);
        if self.unsent[queue].bytes < most { Ok(()) } else { self.flush(mailbox, queue, Subject::Part).await }
    }

    async fn flush(&mut self, mailbox: &Mailbox, queue: usize, subject: Subject) -> Result<()> {
        let batches = std::mem::take(&mut self.unsent[queue]).batches;
        let copied = batches.iter().filter(|_| batches.len() > 1).map(Batch::bytes).sum();
        self.ctx.charge(Work::Byte, copied);
        let rows = joined(&batches)?;
        match self.is_broadcast() {
            true => mailbox.send_to_all(&self.ctx, subject, rows).await,
            false => mailbox.send(&self.ctx, queue, subject, rows).await,
        }
    }
}

#[async_trait(?Send)]
impl Outlet for ToWorkers {
    async fn send(&mut self, rows: Batch) -> Result<()> {
        let mailbox = self.open()?;
        self.held.grow(rows.bytes())?;
        if self.unsent.len() == 1 {
            return self.queue(&mailbox, 0, rows).await;
        }
        let keys = Batch::new(self.keys.evaluate(&rows, &self.ctx)?, rows.rows);
        if !self.orders.is_empty() {
            self.unrouted.push((rows, keys));
            return Ok(());
        }
        let routes = route(&keys.columns, self.keys.types(), rows.rows, self.unsent.len());
        self.ctx.charge(Work::HashProbe, rows.rows as u64);
        self.deal(&mailbox, &rows, routes).await
    }

    async fn finish(&mut self) -> Result<Vec<Batch>> {
        let mailbox = self.open()?;
        if !self.orders.is_empty() && self.unsent.len() > 1 {
            self.deal_by_range(&mailbox).await?;
        }
        for queue in 0..self.unsent.len() {
            self.flush(&mailbox, queue, Subject::LastPart).await?;
        }
        let all = mailbox.collect(&self.ctx).await;
        self.held.free();
        Ok(all)
    }
}
