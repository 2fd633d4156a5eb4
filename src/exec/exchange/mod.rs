//! Exchange: passes its child's rows to other processes, and yields those that it is passed.
//!
//! A broadcast gives every process all the rows of a join's inner side. A repartition brings rows to the worker or the
//! shard that has their partners, their groups or their windows.

mod shards;
mod workers;

use std::collections::VecDeque;
use std::rc::Rc;

use async_trait::async_trait;
pub(super) use shards::ToShards;
pub(super) use workers::ToWorkers;

use super::runtime_filter::RuntimeFilter;
use super::{Node, NodeContext, Operator};
use crate::batch::{BATCH_ROWS, Batch};
use crate::runtime::Reservation;
use crate::types::Result;

/// Where the rows go.
#[async_trait(?Send)]
pub(super) trait Outlet {
    /// It waits if the receivers have given no credit for more.
    async fn send(&mut self, rows: Batch) -> Result<()>;

    /// Gives the rows that have come to this process.
    async fn finish(&mut self) -> Result<Vec<Batch>>;
}

pub(super) struct Exchange {
    children: Vec<Node>,
    outlet: Box<dyn Outlet>,
    /// The rows that are yet to be handed up, once all have arrived.
    arrived: Option<VecDeque<Batch>>,
    reservation: Reservation,
}

impl Exchange {
    pub fn new(children: Vec<Node>, outlet: Box<dyn Outlet>, ctx: NodeContext) -> Exchange {
        Exchange { children, outlet, arrived: None, reservation: ctx.reservation() }
    }

    async fn exchange(&mut self) -> Result<VecDeque<Batch>> {
        while let Some(batch) = self.children[0].next().await? {
            self.outlet.send(batch).await?;
        }
        let arrived = self.outlet.finish().await?;
        self.reservation.resize(arrived.iter().map(Batch::bytes).sum())?;
        Ok(arrived.into())
    }
}

#[async_trait(?Send)]
impl Operator for Exchange {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let arrived = match &mut self.arrived {
            Some(arrived) => arrived,
            None => {
                let arrived = self.exchange().await?;
                self.arrived.insert(arrived)
            }
        };
        let Some(share) = arrived.pop_front() else { return self.reservation.resize(0).map(|()| None) };
        if share.rows > BATCH_ROWS {
            arrived.push_front(share.slice(BATCH_ROWS, share.rows - BATCH_ROWS));
        }
        Ok(Some(share.slice(0, share.rows.min(BATCH_ROWS))))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.arrived = None;
    }

    fn pass_on(&mut self, column: usize, filter: &Rc<RuntimeFilter>) -> bool {
        self.children[0].push_filter(column, filter);
        true
    }
}
