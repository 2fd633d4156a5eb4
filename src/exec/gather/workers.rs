//! The workers of one Gather, as their leader sees them: their queues of rows, and their credit.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use fanin_model::{LaneKind, Queue, State};

use super::lanes::lane_name;
use super::pool::Worker;
use super::relay::Relay;
use super::scans::Scans;
use crate::batch::Batch;
use crate::catalog::GatherTransport;
use crate::exec::statement::Coordinator;
use crate::exec::{NodeContext, charge_queue};
use crate::plan::{Operation, Plan};
use crate::runtime::{Frame, Gauge, Reservation};
use crate::types::{Error, Result};
use crate::wire::{self, FromWorker, Job, ToWorker};

/// A worker's credit is `fanin.gather_queue`, and goes back to it in this many parts.
const CREDIT_PARTS: u64 = 4;

pub(super) struct Workers {
    ctx: NodeContext,
    coordinator: Rc<Coordinator>,
    job: u64,
    launched_ms: f64,
    members: Vec<Member>,
    scans: Scans,
    relay: Rc<Relay>,
    /// Rows received and not yet handed up.
    queued: Reservation,
    stopping: bool,
    single_copy: bool,
}

struct Member {
    worker: Worker,
    /// Each batch with the credit that it took.
    queue: VecDeque<(Batch, u64)>,
    gauge: Gauge,
    credit_due: u64,
    /// The latest moment, on the leader's clock, at which the worker can have received the job.
    began_ms: f64,
    finished: bool,
    alive: bool,
}

impl Workers {
    pub fn launch(
        plan: &Plan,
        planned: u32,
        single_copy: bool,
        coordinator: &Rc<Coordinator>,
        ctx: &NodeContext,
    ) -> Result<Workers> {
        let settings = &coordinator.settings;
        let mut workers = Workers {
            ctx: ctx.clone(),
            coordinator: coordinator.clone(),
            job: coordinator.pool.new_job_id(),
            launched_ms: ctx.context().profile.now_ms(),
            members: Vec::new(),
            scans: Scans::new(coordinator.clone(), ctx.clone()),
            relay: Rc::new(Relay::new(0, Vec::new(), true, ctx.pacer().clone())),
            queued: ctx.reservation(),
            stopping: false,
            single_copy,
        };
        while workers.len() < planned as usize
            && let Some(worker) = coordinator.pool.hire(settings, ctx.pacer())?
        {
            let queue = Queue::new(ctx.node(), LaneKind::Worker, lane_name(worker.number));
            let gauge = coordinator.gauge(Queue { limit_bytes: Some(settings.gather_queue), ..queue }, ctx);
            workers.members.push(Member::new(worker, gauge));
        }
        let links = workers.members.iter().map(|member| member.worker.link.clone()).collect();
        workers.relay = Rc::new(Relay::new(workers.job, links, workers.leader_participates(), ctx.pacer().clone()));
        if plan.nodes().iter().any(|node| matches!(node.operation, Operation::Exchange(_) | Operation::ParallelHash)) {
            coordinator.pool.introduce(workers.members.iter_mut().map(|member| &mut member.worker).collect())?;
        }
        let memory_share = ctx.context().memory.available() / workers.len().max(1) as u64;
        let launched: Vec<_> = workers.members.iter().map(|member| &member.worker).collect();
        workers.scans.find(plan, &launched, workers.leader_participates())?;
        ctx.count(|actual| actual.workers_launched = workers.members.len() as u32);
        coordinator.relays.borrow_mut().extend(plan.nodes().iter().map(|node| (node.id, workers.relay.clone())));
        let is_postgres = ctx.pacer().prices().are_postgres();
        for number in 0..workers.len() {
            let job = Job {
                id: workers.job,
                number: number as u32,
                colleagues: workers.members.iter().map(|member| member.worker.number).collect(),
                leader_participates: workers.leader_participates(),
                plan: plan.clone(),
                environment: ctx.environment().clone(),
                batch_rows: settings.gather_batch_rows,
                flush: settings.gather_flush,
                credit: settings.gather_queue,
                ring: settings.gather_transport == GatherTransport::Ring,
                memory_limit: settings.memory_limit,
                memory_share,
                prices: ctx.pacer().prices().to_list(),
                tariffs: ctx.context().meters.tariffs(),
                assigned: match is_postgres {
                    true => Vec::new(),
                    false => workers.scans.first_assignments(plan, number, &workers.members[number].worker),
                },
            };
            workers.members[number].worker.send(&ToWorker::Run(Box::new(job)), None)?;
            if is_postgres {
                let mut all: Vec<_> = workers.members.iter_mut().map(|member| &mut member.worker).collect();
                workers.scans.deal_first(plan, number, &mut all)?;
            }
        }
        Ok(workers)
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// With no workers the leader has to, whatever the setting.
    pub fn leader_participates(&self) -> bool {
        self.coordinator.settings.parallel_leader_participation && !self.single_copy || self.members.is_empty()
    }

    pub fn all_finished(&self) -> bool {
        self.members.iter().all(|member| member.finished)
    }

    /// A batch from the first worker that has one, going round from `turn`. It does not wait.
    pub async fn take_any(&mut self, turn: usize) -> Result<Option<(usize, Batch)>> {
        poll_fn(|cx| Poll::Ready(self.read_links(cx))).await?;
        let count = self.members.len();
        let found = (turn..turn + count).map(|at| at % count).find(|&at| !self.members[at].queue.is_empty());
        let Some(member) = found else { return Ok(None) };
        Ok(self.hand_up(member).await?.map(|batch| (member, batch)))
    }

    /// That worker's next batch, waiting for it if need be.
    pub async fn take_from(&mut self, member: usize) -> Result<Option<Batch>> {
        while self.members[member].queue.is_empty() && !self.members[member].finished {
            self.wait().await?;
        }
        self.hand_up(member).await
    }

    /// Sleeps until some worker has sent something.
    pub async fn wait(&mut self) -> Result<()> {
        let (ctx, state) = (self.ctx.clone(), if self.stopping { State::Closing } else { State::Waiting });
        let news = poll_fn(|cx| match self.read_links(cx) {
            Ok(false) => Poll::Pending,
            other => Poll::Ready(other.map(drop)),
        });
        ctx.wait(state, news).await
    }

    /// Runs the leader's own share of the plan, and answers the workers whenever that yields.
    pub async fn attend_during<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut work = pin!(work);
        poll_fn(|cx| {
            self.read_links(cx)?;
            work.as_mut().poll(cx)
        })
        .await
    }

    /// Stops the workers that are still running, and waits for what they have measured.
    pub async fn dismiss(mut self) -> Result<()> {
        self.stop();
        while !self.all_finished() {
            self.wait().await?;
        }
        Ok(())
    }

    fn stop(&mut self) {
        if !std::mem::replace(&mut self.stopping, true) {
            for member in self.members.iter_mut().filter(|member| !member.finished) {
                member.alive &= member.worker.send(&ToWorker::Stop, None).is_ok();
            }
        }
    }

    async fn hand_up(&mut self, member: usize) -> Result<Option<Batch>> {
        let member = &mut self.members[member];
        let Some((batch, credit)) = member.queue.pop_front() else { return Ok(None) };
        self.queued.resize(self.queued.bytes() - credit)?;
        member.gauge.taken(self.ctx.pacer().last_reading(), batch.rows as u64, credit);
        member.credit_due += credit;
        if member.credit_due >= self.coordinator.settings.gather_queue / CREDIT_PARTS && !member.finished {
            member.worker.send(&ToWorker::Credit { bytes: std::mem::take(&mut member.credit_due) }, None)?;
        }
        charge_queue(&batch, self.ctx.context().meters.scale_of(self.ctx.node()), self.ctx.pacer());
        self.coordinator.digest(Some(&batch), &self.ctx).await;
        Ok(Some(batch))
    }

    /// Handles every frame that has arrived, and says whether there was any.
    fn read_links(&mut self, cx: &mut Context<'_>) -> Result<bool> {
        let mut any = false;
        for member in 0..self.members.len() {
            while !self.members[member].finished
                && let Poll::Ready(frame) = self.members[member].worker.link.poll_receive(cx)
            {
                any = true;
                let frame = frame.map_err(|error| self.members[member].died(member, error))?;
                let ctx = self.ctx.clone();
                let _stint = ctx.context().profile.enter(State::Working, Some(ctx.node()));
                self.handle(member, frame)?;
            }
        }
        Ok(any)
    }

    fn handle(&mut self, number: usize, frame: Frame) -> Result<()> {
        let (bytes, arrived_ms) = (frame.bytes.len(), self.ctx.context().profile.ms(frame.arrived));
        self.ctx.pacer().charge_transfer(self.coordinator.settings.gather_transport == GatherTransport::Ring, bytes);
        let member = &mut self.members[number];
        match wire::decode(frame.bytes).map_err(|error| member.died(number, error))? {
            (FromWorker::Rows { job }, Some(batch)) if job == self.job && !self.stopping => {
                self.queued.grow(bytes as u64)?;
                self.ctx.count(|actual| actual.messages += 1);
                let scale = self.ctx.context().meters.scale_of(self.ctx.node());
                let rows_per_message = self.coordinator.settings.gather_batch_rows.max(1) as usize;
                self.coordinator.workers.borrow_mut().count_message(batch.rows, bytes, scale, rows_per_message);
                member.gauge.arrived(frame.arrived, batch.rows as u64, bytes as u64);
                member.queue.push_back((batch, bytes as u64));
            }
            (FromWorker::Want { job, scan, sent_ms }, _) if job == self.job && !self.stopping => {
                member.began_ms = member.began_ms.min(arrived_ms - sent_ms);
                let mut workers: Vec<_> = self.members.iter_mut().map(|member| &mut member.worker).collect();
                self.scans.assign(scan, number, &mut workers)?;
            }
            (FromWorker::Letter { to, letter }, rows) if letter.job == self.job && !self.stopping => {
                self.relay.pass_on(to as usize, letter, rows)?;
            }
            (FromWorker::Matches { job, node }, Some(matches)) if job == self.job && !self.stopping => {
                self.relay.answer_matches(number, node, &matches)?;
            }
            (FromWorker::Failed(error), _) => return Err(member.died(number, error)),
            (FromWorker::Done { job, summary }, _) if job == self.job => {
                member.finished = true;
                let began_ms = member.began_ms.min(arrived_ms - summary.sent_ms).max(self.launched_ms);
                self.ctx.context().profile.add_worker(number as u32, &summary.actuals);
                self.ctx.count(|actual| actual.blocked_ms += summary.lane.totals.blocked);
                self.coordinator.workers.borrow_mut().add(
                    member.worker.number,
                    self.launched_ms,
                    began_ms,
                    summary.lane,
                );
                if let Some(error) = summary.error.filter(|_| !self.stopping) {
                    return Err(error);
                }
            }
            (FromWorker::Rows { .. }, None) => return Err(member.died(number, wire::corrupt())),
            // Left over from a job that was stopped or abandoned.
            _ => {}
        }
        Ok(())
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.stop();
        // A relay would keep the links of lost workers open.
        self.coordinator.relays.borrow_mut().retain(|_, relay| !Rc::ptr_eq(relay, &self.relay));
        for member in self.members.drain(..) {
            self.coordinator.pool.take_back(member.worker, member.alive);
        }
    }
}

impl Member {
    fn new(worker: Worker, gauge: Gauge) -> Member {
        let queue = VecDeque::new();
        Member { worker, queue, gauge, credit_due: 0, began_ms: f64::INFINITY, finished: false, alive: true }
    }

    fn died(&mut self, number: usize, mut error: Error) -> Error {
        (self.finished, self.alive) = (true, false);
        error.message = format!("lost parallel worker {number}: {}", error.message);
        error
    }
}
