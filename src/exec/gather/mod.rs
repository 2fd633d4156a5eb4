//! Gather: runs copies of its child on workers, and hands up their rows as one stream.
//!
//! The leader stays on one worker's queue until it is empty. When all are, it makes a batch from its own copy of the
//! plan, or sleeps if it has none.
//!
//! Read this file, then `crew` for the queues and their credit, and `src/worker` for the other end. The rest serves
//! those: `pool` keeps workers between queries, `scans` and `dealer` feed them, and `relay` carries their broadcasts.

mod crew;
mod dealer;
mod lanes;
mod merge;
mod pool;
mod relay;
mod scans;

use std::rc::Rc;

use async_trait::async_trait;
use crew::Crew;
pub(super) use dealer::Dealer;
pub(super) use lanes::WorkerLanes;
pub(super) use merge::GatherMerge;
pub(super) use pool::Pool;
pub(super) use relay::Relay;

use super::statement::Coordinator;
use super::{Changed, Node, Operator, Site};
use crate::batch::Batch;
use crate::plan::Plan;
use crate::types::Result;

pub(super) struct Gather {
    site: Site,
    coordinator: Rc<Coordinator>,
    plan: Plan,
    workers_planned: u32,
    /// The leader's own copy of the plan.
    own: Vec<Node>,
    own_finished: bool,
    /// Launched at the first pull.
    crew: Option<Crew>,
    /// The worker whose queue is being read.
    turn: usize,
}

impl Gather {
    pub fn new(plan: &Plan, workers_planned: u32, own: Vec<Node>, coordinator: Rc<Coordinator>, site: Site) -> Gather {
        Gather { site, coordinator, plan: plan.clone(), workers_planned, own, own_finished: false, crew: None, turn: 0 }
    }

    /// The workers, launched if they are not yet, and the leader's copy if it has more to give.
    fn participants(&mut self) -> Result<(&mut Crew, Option<&mut Node>)> {
        let crew = match self.crew.take() {
            Some(crew) => crew,
            None => {
                let crew = Crew::launch(&self.plan, self.workers_planned, &self.coordinator, &self.site)?;
                self.own_finished = !crew.leader_participates();
                crew
            }
        };
        Ok((self.crew.insert(crew), self.own.first_mut().filter(|_| !self.own_finished)))
    }

    async fn dismiss(&mut self) -> Result<()> {
        match self.crew.take() {
            Some(crew) => crew.dismiss().await,
            None => Ok(()),
        }
    }
}

#[async_trait(?Send)]
impl Operator for Gather {
    async fn next(&mut self) -> Result<Option<Batch>> {
        loop {
            let turn = self.turn;
            let (crew, own) = self.participants()?;
            if let Some((worker, batch)) = crew.take_any(turn).await? {
                self.turn = worker;
                return Ok(Some(batch));
            }
            match own {
                Some(own) => match crew.attend_during(own.next()).await? {
                    Some(batch) => return Ok(Some(batch)),
                    None => self.own_finished = true,
                },
                None if crew.all_finished() => return Ok(None),
                None => crew.wait().await?,
            }
        }
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.own
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        self.dismiss().await?;
        self.own[0].rescan(changed).await
    }

    async fn close(&mut self) -> Result<()> {
        self.dismiss().await?;
        self.own[0].close().await
    }
}
