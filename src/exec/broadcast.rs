//! Broadcast: each participant of a Gather makes a share of the rows, and every participant gets them all.
//!
//! It stands below a join's Hash. Finding the inner rows is then divided among the participants, as under PostgreSQL's
//! Parallel Hash, but each still builds a table of its own.

use std::collections::VecDeque;
use std::rc::Rc;

use async_trait::async_trait;

use super::rows::RowBuffer;
use super::runtime_filter::RuntimeFilter;
use super::{Node, NodeContext, Operator};
use crate::batch::{BATCH_ROWS, Batch};
use crate::runtime::Reservation;
use crate::types::Result;
use crate::wire::Audience;

pub(super) struct Broadcast {
    ctx: NodeContext,
    children: Vec<Node>,
    /// The shares that are yet to be handed up, once all have arrived.
    shares: Option<VecDeque<Batch>>,
    reservation: Reservation,
}

impl Broadcast {
    pub fn new(children: Vec<Node>, ctx: NodeContext) -> Broadcast {
        Broadcast { reservation: ctx.reservation(), ctx, children, shares: None }
    }

    async fn exchange(&mut self) -> Result<VecDeque<Batch>> {
        let mut buffer = RowBuffer::new(&self.ctx);
        while let Some(batch) = self.children[0].next().await? {
            buffer.push(batch)?;
        }
        let own = buffer.take().await?;
        let rows = own.as_ref().map(|own| own.batch.clone());
        let shares = self.ctx.context().peers.exchange(&self.ctx, rows, Audience::Everyone).await?;
        drop(own);
        self.reservation.resize(shares.iter().flatten().map(Batch::bytes).sum())?;
        Ok(shares.unwrap_or_default().into())
    }
}

#[async_trait(?Send)]
impl Operator for Broadcast {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let shares = match &mut self.shares {
            Some(shares) => shares,
            None => {
                let shares = self.exchange().await?;
                self.shares.insert(shares)
            }
        };
        let Some(share) = shares.pop_front() else { return self.reservation.resize(0).map(|()| None) };
        if share.rows > BATCH_ROWS {
            shares.push_front(share.slice(BATCH_ROWS, share.rows - BATCH_ROWS));
        }
        Ok(Some(share.slice(0, share.rows.min(BATCH_ROWS))))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.shares = None;
    }

    fn pass_on(&mut self, column: usize, filter: &Rc<RuntimeFilter>) -> bool {
        self.children[0].push_filter(column, filter);
        true
    }
}
