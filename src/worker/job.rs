//! One job on a worker: making rows, sending them under credit, and listening to the leader meanwhile.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::{self, Poll};
use std::time::Duration;

use fanin_model::{LaneKind, State};
use futures::future::{Either, select};

use super::cache::Cache;
use super::exchange::{Channels, Exchanges};
use super::outbox::Outbox;
use super::supply::Supply;
use crate::batch::Batch;
use crate::exec::{Context, Meters, Node, Profile, Role, build, charge_queue};
use crate::runtime::{Link, Memory, Pacer, Prices, Work, until};
use crate::types::{Error, Result};
use crate::wire::{self, FromWorker, Job, Summary, ToWorker};

/// The way to the leader.
pub(super) struct Uplink {
    pub job: u64,
    pub profile: Rc<Profile>,
    link: Rc<dyn Link>,
    ring: bool,
    pub pacer: Pacer,
    /// How many rows each row stands for.
    scale: f64,
    /// Bytes of rows that may still be sent. The message that uses it up may overdraw it.
    credit: Cell<i64>,
}

impl Uplink {
    /// Gives the size of the frame.
    pub fn send(&self, message: &FromWorker, rows: Option<&Batch>) -> Result<usize> {
        let frame = wire::encode(message, rows)?;
        let bytes = frame.len();
        self.pacer.charge_transfer(self.ring, bytes);
        self.link.send(frame);
        Ok(bytes)
    }

    async fn send_rows(&self, outbox: &mut Outbox) -> Result<()> {
        if self.credit.get() <= 0 {
            self.profile.wait(State::Blocked, None, until(|| (self.credit.get() > 0).then_some(()))).await;
        }
        self.send_now(outbox)
    }

    fn send_now(&self, outbox: &mut Outbox) -> Result<()> {
        let rows = outbox.take()?;
        charge_queue(&rows, self.scale, &self.pacer);
        let bytes = self.send(&FromWorker::Rows { job: self.job }, Some(&rows))?;
        self.credit.set(self.credit.get() - bytes as i64);
        Ok(())
    }
}

/// Why a job ended early.
enum Interruption {
    Stopped,
    Replaced(Box<Job>),
}

/// Gives the job that replaced this one, if any did. An error is a failure of the link.
pub(super) async fn run(
    job: Job,
    link: &Rc<dyn Link>,
    pacer: &Pacer,
    cache: &mut Cache,
    channels: &mut Channels,
) -> Result<Option<Box<Job>>> {
    pacer.set_prices(Prices::from_list(&job.prices));
    let (profile, meters) = (Rc::new(Profile::new(pacer.clone(), &job.plan)), Meters::new(&job.tariffs));
    if pacer.prices().are_postgres() {
        // PostgreSQL forks its workers afresh for each Gather.
        profile.wait(State::Starting, None, async { pacer.charge(Work::WorkerStart, 1) }).await;
    }
    let credit = Cell::new(job.credit as i64);
    let uplink = Rc::new(Uplink {
        job: job.id,
        profile: profile.clone(),
        link: link.clone(),
        ring: job.ring,
        pacer: pacer.clone(),
        credit,
        scale: meters.scale_of(job.plan.id),
    });
    let supply = Rc::new(Supply::new(uplink.clone()));
    for deal in &job.assigned {
        supply.assigned(deal, cache.get(&deal.groups)?);
    }
    let exchanges = Rc::new(Exchanges::new(&job, uplink.clone(), channels)?);
    let context = Rc::new(Context {
        environment: Rc::new(job.environment.clone()),
        pacer: pacer.clone(),
        memory: Memory::share(job.memory_share, Some(job.memory_limit)),
        profile: profile.clone(),
        progress: Rc::default(),
        tables: supply.clone(),
        peers: exchanges.clone(),
        meters,
        row_log: Default::default(),
    });
    let ending = {
        let mut work = pin!(produce(&job, &context, &uplink));
        poll_fn(|cx| match listen(cx, &uplink, &supply, &exchanges, cache, channels)? {
            Some(interruption) => Poll::Ready(Ok::<_, Error>(Either::Right(interruption))),
            None => work.as_mut().poll(cx).map(|outcome| Ok(Either::Left(outcome))),
        })
        .await?
    };
    let error = match ending {
        Either::Right(Interruption::Replaced(next)) => return Ok(Some(next)),
        Either::Right(Interruption::Stopped) => None,
        Either::Left(outcome) => outcome.err(),
    };
    let (actuals, lane, sent_ms) = profile.finish();
    let summary = Summary { error, actuals, lane: lane.finish(LaneKind::Worker, String::new()), sent_ms };
    uplink.send(&FromWorker::Done { job: job.id, summary: Box::new(summary) }, None)?;
    Ok(None)
}

/// Handles every message that has arrived.
fn listen(
    cx: &mut task::Context<'_>,
    uplink: &Uplink,
    supply: &Supply,
    exchanges: &Exchanges,
    cache: &mut Cache,
    channels: &mut Channels,
) -> Result<Option<Interruption>> {
    while let Poll::Ready(frame) = uplink.link.poll_receive(cx) {
        let _stint = uplink.profile.enter(State::Receiving, None);
        let frame = frame?.bytes;
        uplink.pacer.charge_message(frame.len());
        match wire::decode(frame)? {
            (ToWorker::Run(next), _) => return Ok(Some(Interruption::Replaced(next))),
            (ToWorker::Stop, _) => return Ok(Some(Interruption::Stopped)),
            (ToWorker::Credit { bytes }, _) => uplink.credit.set(uplink.credit.get() + bytes as i64),
            (ToWorker::Deal(deal), _) => supply.assigned(&deal, cache.get(&deal.groups)?),
            (ToWorker::Meet { worker }, _) => channels.meet(worker, &*uplink.link)?,
            (ToWorker::Letter(letter), rows) => exchanges.deliver(letter, rows, channels)?,
            (ToWorker::AllMatches { node }, matches) => exchanges.note_pooled(node, matches),
            (other, rows) => cache.apply(other, rows, &*uplink.link)?,
        }
    }
    exchanges.listen(cx, channels).map(|()| None)
}

async fn produce(job: &Job, context: &Rc<Context>, uplink: &Uplink) -> Result<()> {
    let mut root = build(&job.plan, context, &Role::Worker { number: job.number })?;
    let mut outbox = Outbox::new(job.batch_rows);
    let mut queued = context.memory.reservation();
    root.start().await?;
    while let Some(batch) = next_batch(&mut root, &mut outbox, job.flush, uplink).await? {
        queued.grow(batch.bytes())?;
        outbox.push(batch, uplink.pacer.now());
        if outbox.is_full() {
            while outbox.is_full() {
                uplink.send_rows(&mut outbox).await?;
                uplink.pacer.pause().await;
            }
            queued.resize(outbox.bytes())?;
        }
    }
    while outbox.oldest().is_some() {
        uplink.send_rows(&mut outbox).await?;
    }
    root.close().await
}

/// The plan's next batch. If that is long in coming, rows that have waited for `flush` are sent meanwhile.
async fn next_batch(root: &mut Node, outbox: &mut Outbox, flush: Duration, uplink: &Uplink) -> Result<Option<Batch>> {
    let mut next = pin!(root.next());
    if let Some(oldest) = outbox.oldest().filter(|_| !flush.is_zero()) {
        let due = pin!(async {
            // Most batches come without a pause, and then no timer is set at all.
            if uplink.pacer.now() < oldest + flush {
                uplink.pacer.clock().sleep_until(oldest + flush).await;
            }
            until(|| (uplink.credit.get() > 0).then_some(())).await;
        });
        match select(next.as_mut(), due).await {
            Either::Left((batch, _)) => return batch,
            Either::Right(_) => uplink.send_now(outbox)?,
        }
    }
    next.await
}
