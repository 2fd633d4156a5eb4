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

use futures::future::LocalBoxFuture;
use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, StreamExt};
use world::{Machine, Process, ProcessId, World};

use crate::runtime::{self, ChannelEnd, Client, Clock, Host, Link, Pacer, Sharing, Usage};
use crate::types::{Error, Result};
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

/// The simulation as one process on the coordinator's machine sees it.
pub struct Simulation {
    all: Rc<Processes>,
    coordinator: Rc<Process>,
    /// Set for a client of a workload. The others are part of the first, and end with it.
    sharing: Option<Rc<Sharing>>,
}

struct Processes {
    real: Rc<dyn Host>,
    world: Rc<World>,
    /// By id, every process but the first, whose future `run` is given.
    tasks: RefCell<Vec<Option<LocalBoxFuture<'static, ()>>>>,
    /// The machines that shards have named. They are numbered after the coordinator's.
    hosts: RefCell<Vec<(String, u32)>>,
    /// What waits for the real world, and is done before time goes on.
    outside_time: RefCell<Vec<LocalBoxFuture<'static, ()>>>,
}

impl Simulation {
    /// The real host supplies files, and an event loop to yield to.
    pub fn new(real: Rc<dyn Host>) -> Simulation {
        let world = Rc::new(World::default());
        world.set_cores(0, 1);
        let (coordinator, (tasks, hosts, outside_time)) =
            (Process::new(&world, Machine::COORDINATORS), Default::default());
        Simulation { all: Rc::new(Processes { real, world, tasks, hosts, outside_time }), coordinator, sharing: None }
    }

    /// Runs `work` as the coordinator, and the other processes beside it, until it is done.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let (mut work, world) = (pin!(work), &self.all.world);
        let real = Pacer::new(self.all.real.clock());
        world.wake(self.coordinator.id());
        loop {
            for work in self.all.outside_time.take() {
                work.await;
            }
            // With no event left, only the real world can help: a file, a reader of rows, or a cancel.
            let (id, waker) = poll_fn(|cx| world.poll_next_slice(cx)).await;
            let mut cx = Context::from_waker(&waker);
            if id != self.coordinator.id() {
                world.end_slice(id, self.poll_task(id, &mut cx).is_ready());
            } else {
                let outcome = work.as_mut().poll(&mut cx);
                world.end_slice(id, false);
                if let Poll::Ready(outcome) = outcome {
                    return outcome;
                }
            }
            real.pause().await;
        }
    }

    pub fn census(&self) -> Census {
        let tasks = self.all.tasks.borrow();
        let alive = (0..tasks.len()).filter(|id| tasks[*id].is_some());
        Census {
            coordinator_timers: self.all.world.timers(self.coordinator.id()),
            processes: alive.clone().count(),
            their_timers: alive.map(|id| self.all.world.timers(id)).sum(),
        }
    }

    /// Starts a worker that takes `start` to come up, and whose messages take `latency`.
    pub fn start_worker_with(&self, start: Duration, latency: Duration) -> Rc<dyn Link> {
        let program = runtime::outside_time(self, worker::load());
        self.spawn(Machine::COORDINATORS, (start, latency), |link, clock| {
            program.then(|program| worker::serve(program, link, clock))
        })
    }

    fn poll_task(&self, id: ProcessId, cx: &mut Context<'_>) -> Poll<()> {
        let Some(mut task) = self.all.tasks.borrow_mut()[id].take() else { return Poll::Ready(()) };
        let outcome = task.poll_unpin(cx);
        if outcome.is_pending() {
            self.all.tasks.borrow_mut()[id] = Some(task);
        }
        outcome
    }

    /// It begins `start` after the present moment of this process.
    fn launch(&self, process: &Process, start: Duration, task: LocalBoxFuture<'static, ()>) {
        let (started, mut tasks) = (process.sleep_until(self.coordinator.now() + start), self.all.tasks.borrow_mut());
        let count = tasks.len().max(process.id() + 1);
        tasks.resize_with(count, || None);
        tasks[process.id()] = Some(started.then(|()| task).boxed_local());
        self.all.world.wake(process.id());
    }

    /// A client that waited for a file would look as if it were stuck.
    fn with_files(&self) -> Result<&dyn Host> {
        self.sharing
            .is_none()
            .then_some(&*self.all.real)
            .ok_or_else(|| Error::unsupported("reading a file in a workload"))
    }

    /// Starts a process at the far end of a new link.
    fn spawn<F: Future<Output = ()> + 'static>(
        &self,
        machine: Machine,
        (start, latency): (Duration, Duration),
        serve: impl FnOnce(Rc<dyn Link>, Rc<dyn Clock>) -> F,
    ) -> Rc<dyn Link> {
        let process = Process::new(&self.all.world, machine);
        let (near, far) = link::pair(&self.coordinator, &process, latency);
        self.launch(&process, start, serve(far, process.clone()).boxed_local());
        near
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if self.sharing.is_none() {
            self.all.tasks.take();
        }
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
                let mut hosts = self.all.hosts.borrow_mut();
                let number = 1 + hosts.iter().position(|(known, _)| known == host).unwrap_or(hosts.len());
                match hosts.get_mut(number - 1) {
                    Some((_, known)) => *known = *cores,
                    None => hosts.push((host.clone(), *cores)),
                }
                self.all.world.set_cores(number, *cores);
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

    fn channel(&self) -> Option<[ChannelEnd; 2]> {
        Some(link::channel())
    }

    fn read_file(&self, name: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        self.with_files().map_or_else(|error| stream::iter([Err(error)]).boxed_local(), |real| real.read_file(name))
    }

    fn read_script(&self, name: &str) -> LocalBoxFuture<'static, Result<String>> {
        self.all.real.read_script(name)
    }

    fn import_file(&self, name: &str, request: Vec<u8>) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        self.with_files().map_or_else(|_| self.read_file(name), |real| real.import_file(name, request))
    }

    fn cores(&self) -> u32 {
        self.all.world.cores()
    }

    fn simulate_cores(&self, cores: u32) {
        self.all.world.set_cores(0, cores);
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn run_outside_time(&self, work: LocalBoxFuture<'static, ()>) -> LocalBoxFuture<'static, ()> {
        self.all.outside_time.borrow_mut().push(work);
        std::future::ready(()).boxed_local()
    }

    fn start_client(&self, sharing: Rc<Sharing>, client: Client) {
        let process = Process::new(&self.all.world, Machine::COORDINATORS);
        let host = Simulation { all: self.all.clone(), coordinator: process.clone(), sharing: Some(sharing) };
        self.launch(&process, Duration::ZERO, client(Rc::new(host)));
    }

    fn sharing(&self) -> Option<&Rc<Sharing>> {
        self.sharing.as_ref()
    }

    fn standstill(&self) -> LocalBoxFuture<'static, ()> {
        self.all.world.standstill().map(drop).boxed_local()
    }

    fn has_idle_core(&self) -> bool {
        self.all.world.has_idle_core()
    }

    fn take_usage(&self) -> Vec<Usage> {
        let hosts = self.all.hosts.borrow();
        let named = hosts.iter().cloned().map(|(host, cores)| runtime::Machine::Named { host, cores });
        let machines = [runtime::Machine::Coordinators].into_iter().chain(named);
        machines.zip(self.all.world.take_work()).map(|(machine, busy)| Usage { machine, busy }).collect()
    }

    fn wall_time(&self) -> i64 {
        VIRTUAL_DATE
    }
}
