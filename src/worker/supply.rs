//! How a worker's scans get row groups: by asking the leader, one request ahead of their need.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use async_trait::async_trait;
use fanin_model::State;
use litemap::LiteMap;

use super::job::Uplink;
use crate::catalog::ObjectId;
use crate::exec::{NodeContext, Tables};
use crate::plan::NodeId;
use crate::runtime::until;
use crate::storage::RowGroup;
use crate::types::Result;
use crate::wire::{Deal, FromWorker};

pub(super) struct Supply {
    uplink: Rc<Uplink>,
    scans: RefCell<LiteMap<NodeId, Assignment>>,
}

/// What one scan has been assigned.
#[derive(Default)]
struct Assignment {
    groups: VecDeque<Rc<RowGroup>>,
    /// The answer to the latest request, not yet begun.
    next: Option<Vec<Rc<RowGroup>>>,
    asked: bool,
    has_last: bool,
}

impl Supply {
    pub fn new(uplink: Rc<Uplink>) -> Supply {
        Supply { uplink, scans: RefCell::default() }
    }

    pub fn assigned(&self, deal: &Deal, groups: Vec<Rc<RowGroup>>) {
        self.assignment(deal.scan, |it| (it.next, it.asked, it.has_last) = (Some(groups), true, deal.is_last));
    }

    fn assignment<T>(&self, scan: NodeId, with: impl FnOnce(&mut Assignment) -> T) -> T {
        with(self.scans.borrow_mut().entry(scan).or_default())
    }

    fn ask(&self, scan: NodeId) -> Result<()> {
        if !self.assignment(scan, |assignment| std::mem::replace(&mut assignment.asked, true)) {
            let want = FromWorker::Want { job: self.uplink.job, scan, sent_ms: self.uplink.profile.now_ms() };
            self.uplink.send(&want, None)?;
        }
        Ok(())
    }

    async fn next_deal(&self, ctx: &NodeContext) -> Result<Vec<Rc<RowGroup>>> {
        if let Some(rest) = self.assignment(ctx.node(), |it| it.has_last.then(|| it.next.take().unwrap_or_default())) {
            return Ok(rest);
        }
        self.ask(ctx.node())?;
        let answer = until(|| self.assignment(ctx.node(), |assignment| assignment.next.take()));
        let groups = ctx.wait(State::Waiting, answer).await;
        self.assignment(ctx.node(), |assignment| assignment.asked = assignment.has_last);
        Ok(groups)
    }
}

#[async_trait(?Send)]
impl Tables for Supply {
    async fn whole(&self, ctx: &NodeContext, _: ObjectId) -> Result<Vec<Rc<RowGroup>>> {
        self.next_deal(ctx).await
    }

    async fn share(&self, ctx: &NodeContext) -> Result<Option<Rc<RowGroup>>> {
        if self.assignment(ctx.node(), |assignment| assignment.groups.is_empty()) {
            let groups = self.next_deal(ctx).await?;
            if !groups.is_empty() {
                self.ask(ctx.node())?;
            }
            self.assignment(ctx.node(), |assignment| assignment.groups = groups.into());
        }
        Ok(self.assignment(ctx.node(), |assignment| assignment.groups.pop_front()))
    }
}
