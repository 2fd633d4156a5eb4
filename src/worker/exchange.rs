//! A worker's part in an exchange of rows with the other participants of its Gather.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use async_trait::async_trait;
use fanin_model::State;
use litemap::LiteMap;

use super::job::Uplink;
use crate::batch::Batch;
use crate::exec::{NodeContext, Peers};
use crate::plan::NodeId;
use crate::runtime::until;
use crate::types::Result;
use crate::wire::{Audience, FromWorker};

/// How many parts may be on their way to the leader.
const PART_CREDIT: u32 = 4;

pub(super) struct Exchanges {
    uplink: Rc<Uplink>,
    number: u32,
    credit: Cell<u32>,
    nodes: RefCell<LiteMap<NodeId, Exchange>>,
}

#[derive(Default)]
struct Exchange {
    /// By participant.
    shares: LiteMap<u32, Vec<Batch>>,
    /// Set by the leader's last word on it.
    is_complete: Option<bool>,
}

impl Exchanges {
    pub fn new(uplink: Rc<Uplink>, number: u32) -> Exchanges {
        Exchanges { uplink, number, credit: Cell::new(PART_CREDIT), nodes: RefCell::default() }
    }

    pub fn add(&self, node: NodeId, from: u32, rows: Option<Batch>) {
        self.at(node, |exchange| exchange.shares.entry(from).or_default().extend(rows));
    }

    pub fn add_credit(&self) {
        self.credit.set(self.credit.get() + 1);
    }

    pub fn conclude(&self, node: NodeId, is_complete: bool) {
        self.at(node, |exchange| exchange.is_complete = Some(is_complete));
    }

    fn at<T>(&self, node: NodeId, with: impl FnOnce(&mut Exchange) -> T) -> T {
        with(self.nodes.borrow_mut().entry(node).or_default())
    }
}

#[async_trait(?Send)]
impl Peers for Exchanges {
    async fn offer(&self, ctx: &NodeContext, rows: Batch) -> Result<()> {
        if self.credit.get() == 0 {
            ctx.wait(State::Blocked, until(|| (self.credit.get() > 0).then_some(()))).await;
        }
        self.credit.set(self.credit.get() - 1);
        self.uplink.send(&FromWorker::Part { job: self.uplink.job, node: ctx.node() }, Some(&rows))?;
        self.add(ctx.node(), self.number, Some(rows));
        Ok(())
    }

    async fn exchange(&self, ctx: &NodeContext, rows: Option<Batch>, audience: Audience) -> Result<Option<Vec<Batch>>> {
        let node = ctx.node();
        self.uplink.send(&FromWorker::Share { job: self.uplink.job, node, audience }, rows.as_ref())?;
        self.add(node, self.number, rows);
        let is_complete = ctx.wait(State::Waiting, until(|| self.at(node, |exchange| exchange.is_complete))).await;
        let shares = self.at(node, std::mem::take).shares;
        Ok(is_complete.then(|| shares.into_iter().flat_map(|(_, share)| share).collect()))
    }
}
