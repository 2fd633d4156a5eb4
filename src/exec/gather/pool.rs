//! A session's workers, which outlive its queries, and the leader's ledger of the row groups that each has cached.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, Waker};

use litemap::LiteMap;

use crate::batch::Batch;
use crate::catalog::{GatherTransport, Settings};
use crate::exec::Executor;
use crate::runtime::{ChannelEnd, Host, Link, Pacer};
use crate::storage::RowGroup;
use crate::types::{Result, SqlState, sort_by};
use crate::wire::{self, ToWorker};

pub struct Pool {
    host: Rc<dyn Host>,
    /// By number. The lowest are used first, so that a repeated query finds its groups where it left them.
    idle: RefCell<LiteMap<u32, Worker>>,
    busy: RefCell<BTreeSet<u32>>,
    jobs: Cell<u64>,
}

pub(super) struct Worker {
    pub number: u32,
    pub link: Rc<dyn Link>,
    kind: Kind,
    pacer: Pacer,
    /// The job for which it was started, which tells it from an earlier worker with its number.
    first_job: u64,
    /// That of each worker to which it has a channel, by number.
    met: LiteMap<u32, u64>,
    cached: LiteMap<u64, Cached>,
    cached_bytes: u64,
    /// Counts shipments and uses, to tell which group was used longest ago.
    uses: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    WebWorker(GatherTransport),
    /// One of PostgreSQL's, on the virtual clock.
    Process,
}

#[derive(Default)]
struct Cached {
    group: Weak<RowGroup>,
    positions: BTreeSet<usize>,
    bytes: u64,
    last_use: u64,
}

impl Executor {
    /// Ends the idle workers, so that the next parallel query starts its own and sends them its rows.
    pub fn dismiss_workers(&self) {
        self.pool.idle.take();
        self.pool.jobs.take();
    }
}

impl Pool {
    pub fn new(host: Rc<dyn Host>) -> Pool {
        Pool { host, idle: RefCell::default(), busy: RefCell::default(), jobs: Cell::default() }
    }

    pub(super) fn new_job_id(&self) -> u64 {
        self.jobs.set(self.jobs.get() + 1);
        self.jobs.get()
    }

    /// A worker, unless all are busy or the host can start no more. One that is dead or of another kind is replaced.
    pub(super) fn hire(&self, settings: &Settings, pacer: &Pacer) -> Result<Option<Worker>> {
        let kind =
            if pacer.prices().are_postgres() { Kind::Process } else { Kind::WebWorker(settings.gather_transport) };
        let mut busy = self.busy.borrow_mut();
        let Some(number) = (0..settings.max_parallel_workers).find(|number| !busy.contains(number)) else {
            return Ok(None);
        };
        let all_busy = self.host.sharing().map(|sharing| &sharing.resources.busy_workers);
        if all_busy.is_some_and(|count| count.get() >= settings.max_parallel_workers) {
            return Ok(None);
        }
        let idle = self.idle.borrow_mut().remove(&number);
        let worker = match idle.filter(|worker| worker.kind == kind && worker.is_alive()) {
            Some(worker) => worker,
            None => match self.start(kind) {
                Ok(link) => Worker::new(number, link, kind, self.jobs.get(), pacer.clone()),
                Err(error) if error.state == SqlState::INSUFFICIENT_RESOURCES => return Ok(None),
                Err(error) => return Err(error),
            },
        };
        busy.insert(number);
        all_busy.inspect(|count| count.update(|count| count + 1));
        // When the leader yields decides when it serves its workers, which earlier statements must not shift.
        pacer.renew(pacer.now());
        Ok(Some(worker))
    }

    fn start(&self, kind: Kind) -> Result<Rc<dyn Link>> {
        match kind {
            Kind::WebWorker(GatherTransport::Message) => self.host.start_worker(),
            Kind::WebWorker(GatherTransport::Ring) => self.host.start_ring_worker(),
            Kind::Process => self.host.start_process(),
        }
    }

    /// Gives each pair of these workers a channel, unless they have one or the host makes none.
    pub(super) fn introduce(&self, mut workers: Vec<&mut Worker>) -> Result<()> {
        while let Some(one) = workers.pop() {
            for other in &mut workers {
                let have_met = one.met.get(&other.number) == Some(&other.first_job);
                if let Some([near, far]) = (!have_met).then(|| self.host.channel()).flatten() {
                    one.meet(other, near)?;
                    other.meet(one, far)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn take_back(&self, worker: Worker, healthy: bool) {
        self.busy.borrow_mut().remove(&worker.number);
        self.host.sharing().inspect(|sharing| sharing.resources.busy_workers.update(|count| count - 1));
        if healthy {
            self.idle.borrow_mut().insert(worker.number, worker);
        }
    }

    /// Frees the idle workers' copies of groups that no table has any longer.
    pub fn forget_dropped_rows(&self) -> Result<()> {
        for (_, worker) in self.idle.borrow_mut().iter_mut() {
            worker.evict(
                worker
                    .cached
                    .iter()
                    .filter(|(_, cached)| cached.group.strong_count() == 0)
                    .map(|(id, _)| *id)
                    .collect(),
            )?;
        }
        Ok(())
    }
}

impl Worker {
    fn new(number: u32, link: Rc<dyn Link>, kind: Kind, first_job: u64, pacer: Pacer) -> Worker {
        Worker {
            number,
            link,
            kind,
            pacer,
            first_job,
            met: LiteMap::new(),
            cached: LiteMap::new(),
            cached_bytes: 0,
            uses: 0,
        }
    }

    /// Throws away what an abandoned job left in the link, and sees whether the link is still open.
    fn is_alive(&self) -> bool {
        loop {
            match self.link.poll_receive(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(Ok(_)) => {}
                Poll::Ready(Err(_)) => return false,
                Poll::Pending => return true,
            }
        }
    }

    pub fn send(&self, message: &ToWorker, rows: Option<&Batch>) -> Result<()> {
        wire::encode(message, rows).map(|frame| self.pacer.send(&*self.link, frame))
    }

    fn meet(&mut self, other: &Worker, end: ChannelEnd) -> Result<()> {
        self.met.insert(other.number, other.first_job);
        self.link.hand_over(end);
        self.send(&ToWorker::Meet { worker: other.number }, None)
    }

    pub fn holds(&self, group: &RowGroup, positions: &[usize]) -> bool {
        self.cached.get(&group.id).is_some_and(|cached| positions.iter().all(|it| cached.positions.contains(it)))
    }

    /// Sends whichever of these columns the worker lacks.
    pub fn ship(&mut self, group: &Rc<RowGroup>, positions: &[usize]) -> Result<()> {
        let held = self.holds(group, positions);
        self.uses += 1;
        let cached = self.cached.entry(group.id).or_default();
        (cached.group, cached.last_use) = (Rc::downgrade(group), self.uses);
        if held {
            return Ok(());
        }
        let positions: Vec<usize> = positions.iter().copied().filter(|&it| cached.positions.insert(it)).collect();
        if self.kind == Kind::Process && self.link.shares_memory() {
            // PostgreSQL's workers read the shared buffers, and have no copy either.
            self.link.lend(group);
            return self.send(&ToWorker::Borrow, None);
        }
        let columns = group.batch.project(&positions);
        cached.bytes += columns.bytes();
        self.cached_bytes += columns.bytes();
        self.send(&ToWorker::Cache { group: group.id, positions, deleted: group.deleted.clone() }, Some(&columns))
    }

    /// Evicts the groups used longest ago, until the cache is within its budget.
    pub fn trim(&mut self, budget: u64) -> Result<()> {
        let mut excess = self.cached_bytes.saturating_sub(budget);
        if excess == 0 {
            return Ok(());
        }
        let mut by_age: Vec<_> = self.cached.iter().map(|(&id, it)| (it.last_use, id, it.bytes)).collect();
        sort_by(&mut by_age, Ord::cmp);
        let oldest = by_age.into_iter().take_while(|&(_, _, bytes)| {
            let needed = excess > 0;
            excess = excess.saturating_sub(bytes);
            needed
        });
        self.evict(oldest.map(|(_, id, _)| id).collect())
    }

    pub fn evict(&mut self, mut groups: Vec<u64>) -> Result<()> {
        groups.retain(|group| self.cached.contains_key(group));
        if groups.is_empty() {
            return Ok(());
        }
        self.cached_bytes -= groups.iter().filter_map(|id| self.cached.remove(id)).map(|it| it.bytes).sum::<u64>();
        self.send(&ToWorker::Evict { groups }, None)
    }
}
