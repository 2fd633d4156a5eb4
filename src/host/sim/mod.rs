//! The virtual clock: a coordinator, its workers and its shards as simulated processes on one real thread.
//!
//! Time jumps from event to event, and a process's own time moves on by the work that it charges. Nothing here reads
//! the wall clock or depends on the order in which real things happen, so a run is a pure function of its script.

mod link;
mod world;

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;
use litemap::LiteMap;
use world::{Machine, Process, ProcessId, World};

use crate::runtime::{self, Clock, Host, Link, Pacer};
use crate::types::Result;
use crate::{shard, worker};

/// What starting a web worker takes, and passing a message to one.
const WORKER_START: Duration = Duration::from_millis(15);
const WORKER_LATENCY: Duration = Duration::from_micros(30);

/// 2025-01-01, where every virtual run takes place.
const VIRTUAL_DATE: i64 = 1_735_689_600_000_000;

/// What is alive in a simulation.
pub struct Census {
    pub coordinator_timers: usize,
    /// The workers and shards, and their timers.
    pub processes: usize,
    pub their_timers: usize,
}

pub struct Simulation {
    real: Rc<dyn Host>,
    world: Rc<World>,
    coordinator: Rc<Process>,
    /// Every process but the coordinator, whose future `run` is given.
    tasks: RefCell<LiteMap<ProcessId, LocalBoxFuture<'static, ()>>>,
    /// The machines that shards have named. They are numbered after the coordinator's.
    hosts: RefCell<Vec<String>>,
}

impl Simulation {
    /// The real host supplies files, and an event loop to yield to.
    pub fn new(real: Rc<dyn Host>) -> Simulation {
        let world = Rc::new(World::default());
        world.set_cores(0, 1);
        let (tasks, hosts) = Default::default();
        Simulation { real, coordinator: Process::new(&world, Machine::COORDINATORS), world, tasks, hosts }
    }

    /// Runs `work` as the coordinator, and the other processes beside it, until it is done.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        let real = Pacer::new(self.real.clock());
        self.world.wake(self.coordinator.id());
        loop {
            // With no event left, only the real world can help: a file, a reader of rows, or a cancel.
            let (id, waker) = poll_fn(|cx| self.world.poll_next_slice(cx)).await;
            let mut cx = Context::from_waker(&waker);
            let outcome = if id == self.coordinator.id() {
                work.as_mut().poll(&mut cx)
            } else {
                self.poll_task(id, &mut cx);
                Poll::Pending
            };
            self.world.end_slice(id);
            if let Poll::Ready(outcome) = outcome {
                return outcome;
            }
            real.pause().await;
        }
    }

    pub fn census(&self) -> Census {
        let tasks = self.tasks.borrow();
        Census {
            coordinator_timers: self.world.timers(self.coordinator.id()),
            processes: tasks.len(),
            their_timers: tasks.keys().map(|&id| self.world.timers(id)).sum(),
        }
    }

    /// Starts a worker that takes `start` to come up, and whose messages take `latency`.
    pub fn start_worker_with(&self, start: Duration, latency: Duration) -> Rc<dyn Link> {
        self.spawn(Machine::COORDINATORS, (start, latency), worker::serve)
    }

    fn poll_task(&self, id: ProcessId, cx: &mut Context<'_>) {
        let task = self.tasks.borrow_mut().remove(&id);
        if let Some(mut task) = task
            && task.poll_unpin(cx).is_pending()
        {
            self.tasks.borrow_mut().insert(id, task);
        }
    }

    /// Starts a process at the far end of a new link.
    fn spawn<F: Future<Output = ()> + 'static>(
        &self,
        machine: Machine,
        (start, latency): (Duration, Duration),
        serve: impl FnOnce(Rc<dyn Link>, Rc<dyn Clock>) -> F,
    ) -> Rc<dyn Link> {
        let process = Process::new(&self.world, machine);
        let (near, far) = link::pair(&self.coordinator, &process, latency);
        let started = process.sleep_until(self.coordinator.now() + start);
        let served = serve(far, process.clone());
        self.tasks.borrow_mut().insert(process.id(), started.then(|()| served).boxed_local());
        self.world.wake(process.id());
        near
    }
}

impl Host for Simulation {
    fn clock(&self) -> Rc<dyn Clock> {
        self.coordinator.clone()
    }

    /// Every shard is simulated, whatever its `url`. The server's options supply the delays.
    fn connect(&self, url: Option<&str>) -> Result<Rc<dyn Link>> {
        self.connect_on(url, &runtime::Machine::Own)
    }

    fn connect_on(&self, _: Option<&str>, machine: &runtime::Machine) -> Result<Rc<dyn Link>> {
        let machine = match machine {
            runtime::Machine::Own => Machine::Own,
            runtime::Machine::Coordinators => Machine::COORDINATORS,
            runtime::Machine::Named { host, cores } => {
                let mut hosts = self.hosts.borrow_mut();
                let number = 1 + hosts.iter().position(|known| known == host).unwrap_or(hosts.len());
                if number > hosts.len() {
                    hosts.push(host.clone());
                }
                self.world.set_cores(number, *cores);
                Machine::Shared(number)
            }
        };
        Ok(self.spawn(machine, (Duration::ZERO, Duration::ZERO), |link, clock| shard::serve(link, clock, None)))
    }

    fn start_process(&self) -> Result<Rc<dyn Link>> {
        Ok(self.start_worker_with(Duration::ZERO, Duration::ZERO))
    }

    fn start_worker(&self) -> Result<Rc<dyn Link>> {
        Ok(self.start_worker_with(WORKER_START, WORKER_LATENCY))
    }

    fn read_file(&self, name: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        self.real.read_file(name)
    }

    fn read_script(&self, name: &str) -> LocalBoxFuture<'static, Result<String>> {
        self.real.read_script(name)
    }

    fn import_file(&self, name: &str, request: Vec<u8>) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        self.real.import_file(name, request)
    }

    fn cores(&self) -> u32 {
        self.world.cores()
    }

    fn simulate_cores(&self, cores: u32) {
        self.world.set_cores(0, cores);
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn wall_time(&self) -> i64 {
        VIRTUAL_DATE
    }
}
