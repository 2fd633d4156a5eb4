//! Gather: runs copies of its child on workers, and hands up their rows as one stream.
//!
//! The leader stays on one worker's queue until it is empty. When all are, it makes a batch from its own copy of the
//! plan, or sleeps if it has none.
//!
//! Read this file, then `workers` for the queues and their credit, and `src/worker` for the other end. The rest serves
//! those: `pool` keeps workers between queries, `scans` and `scheduler` feed them, and `relay` is the leader's part in their exchanges.

mod lanes;
mod merge;
mod pool;
mod relay;
mod scans;
mod scheduler;
mod workers;

use std::rc::Rc;

use async_trait::async_trait;
pub(super) use lanes::WorkerLanes;
pub(super) use merge::GatherMerge;
pub(super) use pool::Pool;
pub(super) use relay::Relay;
pub(super) use scheduler::ScanScheduler;
use workers::Workers;

use super::statement::Coordinator;
use super::{Changed, Node, NodeContext, Operator};
use crate::batch::Batch;
use crate::plan::Plan;
use crate::types::Result;

pub(super) struct Gather {
    ctx: NodeContext,
    coordinator: Rc<Coordinator>,
    plan: Plan,
    workers_planned: u32,
    single_copy: bool,
    /// The leader's own copy of the plan.
    own: Vec<Node>,
    own_finished: bool,
    /// Launched at the first pull.
    workers: Option<Workers>,
    /// The worker whose queue is being read.
    turn: usize,
}

impl Gather {
    pub fn new(
        plan: &Plan,
        workers_planned: u32,
        single_copy: bool,
        own: Vec<Node>,
        coordinator: Rc<Coordinator>,
        ctx: NodeContext,
    ) -> Gather {
        Gather {
            ctx,
            coordinator,
            plan: plan.clone(),
            workers_planned,
            single_copy,
            own,
            own_finished: false,
            workers: None,
            turn: 0,
        }
    }

    /// The workers, launched if they are not yet, and the leader's copy if it has more to give.
    fn participants(&mut self) -> Result<(&mut Workers, Option<&mut Node>)> {
        let workers = match self.workers.take() {
            Some(workers) => workers,
            None => {
                let workers =
                    Workers::launch(&self.plan, self.workers_planned, self.single_copy, &self.coordinator, &self.ctx)?;
                self.own_finished = !workers.leader_participates();
                workers
            }
        };
        Ok((self.workers.insert(workers), self.own.first_mut().filter(|_| !self.own_finished)))
    }

    async fn dismiss(&mut self) -> Result<()> {
        match self.workers.take() {
            Some(workers) => workers.dismiss().await,
            None => Ok(()),
        }
    }
}

#[async_trait(?Send)]
impl Operator for Gather {
    async fn next(&mut self) -> Result<Option<Batch>> {
        loop {
            let turn = self.turn;
            let (workers, own) = self.participants()?;
            if let Some((worker, batch)) = workers.take_any(turn).await? {
                self.turn = worker;
                return Ok(Some(batch));
            }
            match own {
                Some(own) => match workers.attend_during(own.next()).await? {
                    Some(batch) => return Ok(Some(batch)),
                    None => self.own_finished = true,
                },
                None if workers.all_finished() => return Ok(None),
                None => workers.wait().await?,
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
