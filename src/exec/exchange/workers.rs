//! A broadcast or a repartition among the participants of a Gather. Each sends its rows straight to the others, in parts.

use std::rc::Rc;

use async_trait::async_trait;

use super::Outlet;
use crate::batch::Batch;
use crate::exec::NodeContext;
use crate::exec::expressions::Expressions;
use crate::exec::peers::Mailbox;
use crate::expr::Expr;
use crate::kernel::route;
use crate::plan::Plan;
use crate::runtime::{Reservation, Work};
use crate::types::Result;
use crate::wire::Subject;

/// Larger parts would be out of the cache by the time that they are copied to a message.
const PART_BYTES: u64 = 256 << 10;

pub struct ToWorkers {
    ctx: NodeContext,
    /// A broadcast has none.
    keys: Expressions,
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

impl ToWorkers {
    pub fn new(plan: &Plan, keys: Vec<&Expr>, ctx: &NodeContext) -> Result<ToWorkers> {
        let keys = Expressions::new(keys, &plan.children[0].output_ids())?;
        Ok(ToWorkers { keys, unsent: Vec::new(), held: ctx.reservation(), ctx: ctx.clone() })
    }

    fn is_broadcast(&self) -> bool {
        self.keys.types().is_empty()
    }

    fn open(&mut self) -> Result<Rc<Mailbox>> {
        let mailbox = self.ctx.context().peers.mailbox(self.ctx.node())?;
        self.unsent.resize(if self.is_broadcast() { 1 } else { mailbox.participants() }, Unsent::default());
        Ok(mailbox)
    }

    async fn flush(&mut self, mailbox: &Mailbox, queue: usize, subject: Subject) -> Result<()> {
        let batches = std::mem::take(&mut self.unsent[queue]).batches;
        let copied = batches.iter().filter(|_| batches.len() > 1).map(Batch::bytes).sum();
        self.ctx.charge(Work::Byte, copied);
        let rows = (!batches.is_empty()).then(|| Batch::concat(&batches)).transpose()?;
        for to in if self.is_broadcast() { 0..mailbox.participants() } else { queue..queue + 1 } {
            mailbox.send(&self.ctx, to, subject, rows.clone()).await?;
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl Outlet for ToWorkers {
    async fn send(&mut self, rows: Batch) -> Result<()> {
        let mailbox = self.open()?;
        self.held.grow(rows.bytes())?;
        let mut parts = vec![rows];
        if let Some(rows) = parts.pop_if(|_| self.unsent.len() > 1) {
            let routes = route(&self.keys.evaluate(&rows, &self.ctx)?, self.keys.types(), rows.rows, self.unsent.len());
            self.ctx.charge(Work::HashProbe, rows.rows as u64);
            self.ctx.charge(Work::Copy, (rows.rows * rows.columns.len()) as u64);
            parts.extend(routes.iter().map(|route| rows.take(route)));
        }
        for (queue, part) in parts.into_iter().enumerate().filter(|(_, part)| part.rows > 0) {
            self.unsent[queue].bytes += part.bytes();
            self.unsent[queue].batches.push(part);
            // Rows that stay here need not be gathered into a message.
            if self.unsent[queue].bytes >= PART_BYTES
                || !self.is_broadcast() && queue == mailbox.own && self.unsent[queue].bytes >= PART_BYTES / 16
            {
                self.flush(&mailbox, queue, Subject::Part).await?;
            }
        }
        Ok(())
    }

    async fn finish(&mut self) -> Result<Vec<Batch>> {
        let mailbox = self.open()?;
        for queue in 0..self.unsent.len() {
            self.flush(&mailbox, queue, Subject::LastPart).await?;
        }
        let all = mailbox.collect(&self.ctx).await;
        self.held.free();
        Ok(all)
    }
}
