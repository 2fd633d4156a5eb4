//! The simulator's scheduler: an ordered queue of events, and processes that take turns on a number of cores.
//!
//! A process runs in slices. A slice starts at the world's time and ends as much later as the work charged in it,
//! and the process keeps its core until the world has caught up.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use futures::task::AtomicWaker;

use crate::runtime::Clock;

pub(super) type ProcessId = usize;

/// Where a waiting future leaves its waker for an event to find.
pub(super) type WakerSlot = Rc<RefCell<Option<Waker>>>;

/// Events at the same time happen in the order in which they were scheduled.
type EventKey = (Duration, u64);

const TIME_SLICE: Duration = Duration::from_micros(250);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Machine {
    /// One whose processes take turns on its cores, by its number.
    Shared(usize),
    /// A machine that has no other process.
    Own,
}

impl Machine {
    pub const COORDINATORS: Machine = Machine::Shared(0);
}

#[derive(Default)]
struct Cores {
    count: u32,
    busy: u32,
    worked: Duration,
    /// The processes that wait for one.
    queue: VecDeque<ProcessId>,
}

#[derive(Default)]
pub(super) struct World {
    state: RefCell<State>,
    woken: Arc<Woken>,
}

#[derive(Default)]
struct State {
    now: Duration,
    events: BTreeMap<EventKey, Event>,
    scheduled: u64,
    processes: Vec<Entry>,
    machines: Vec<Cores>,
    /// Processes that can run, and have a machine of their own.
    own_queue: VecDeque<ProcessId>,
    /// The places of processes that have ended, which new ones take.
    vacant: Vec<ProcessId>,
    /// Told when no event is left.
    standstill: Option<oneshot::Sender<()>>,
}

enum Event {
    Wake(WakerSlot),
    SliceEnd(ProcessId),
}

struct Entry {
    time: Duration,
    machine: Machine,
    status: Status,
    waker: Waker,
    timers: usize,
    queued_since: Duration,
    queued: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Asleep,
    Queued,
    Running { woken: bool },
    Ended,
}

/// A waker must be `Send`, so wake-ups collect here until the scheduler looks.
#[derive(Default)]
struct Woken {
    processes: Mutex<Vec<ProcessId>>,
    scheduler: AtomicWaker,
}

struct ProcessWaker(ProcessId, Arc<Woken>);

impl Wake for ProcessWaker {
    fn wake(self: Arc<Self>) {
        self.1.processes.lock().unwrap_or_else(PoisonError::into_inner).push(self.0);
        self.1.scheduler.wake();
    }
}

impl World {
    pub fn cores(&self) -> u32 {
        self.state.borrow().machines[0].count
    }

    /// Whether the coordinator's machine has one that no process has or is waiting for.
    pub fn has_idle_core(&self) -> bool {
        let cores = &self.state.borrow().machines[0];
        cores.busy + (cores.queue.len() as u32) < cores.count
    }

    /// Adds the machine, if it is the next by number.
    pub fn set_cores(&self, machine: usize, cores: u32) {
        let machines = &mut self.state.borrow_mut().machines;
        machines.resize_with(machines.len().max(machine + 1), Cores::default);
        machines[machine].count = cores.max(1);
    }

    /// How many timers a process has set and not dropped.
    pub fn timers(&self, id: ProcessId) -> usize {
        self.state.borrow().processes[id].timers
    }

    pub fn wake(&self, id: ProcessId) {
        self.state.borrow_mut().wake(id);
    }

    pub fn wake_at(&self, time: Duration, slot: WakerSlot) -> EventKey {
        self.state.borrow_mut().schedule(time, Event::Wake(slot))
    }

    /// How long each shared machine's cores have worked, since this was last asked.
    pub fn take_work(&self) -> Vec<Duration> {
        self.state.borrow_mut().machines.iter_mut().map(|cores| std::mem::take(&mut cores.worked)).collect()
    }

    pub fn standstill(&self) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.state.borrow_mut().standstill = Some(sender);
        receiver
    }

    /// Moves time on until some process can run, and starts its slice.
    pub fn poll_next_slice(&self, cx: &mut Context<'_>) -> Poll<(ProcessId, Waker)> {
        if let Some(slice) = self.next_slice() {
            return Poll::Ready(slice);
        }
        self.woken.scheduler.register(cx.waker());
        self.next_slice().map_or(Poll::Pending, Poll::Ready)
    }

    pub fn end_slice(&self, id: ProcessId, is_last: bool) {
        let state = &mut *self.state.borrow_mut();
        let process = &mut state.processes[id];
        let end = process.time;
        if let Machine::Shared(number) = process.machine {
            state.machines[number].worked += end.saturating_sub(state.now);
        }
        if is_last {
            process.status = Status::Ended;
        }
        state.schedule(end, Event::SliceEnd(id));
    }

    fn next_slice(&self) -> Option<(ProcessId, Waker)> {
        let mut state = self.state.borrow_mut();
        loop {
            for id in self.woken.processes.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
                state.wake(id);
            }
            if let Some(slice) = state.start_slice() {
                return Some(slice);
            }
            let Some(((time, _), event)) = state.events.pop_first() else {
                state.standstill.take()?.send(()).ok()?;
                continue;
            };
            state.now = time;
            match event {
                Event::Wake(slot) => slot.take().into_iter().for_each(Waker::wake),
                Event::SliceEnd(id) => state.release(id),
            }
        }
    }
}

impl State {
    fn schedule(&mut self, time: Duration, event: Event) -> EventKey {
        self.scheduled += 1;
        let key = (time.max(self.now), self.scheduled);
        self.events.insert(key, event);
        key
    }

    fn wake(&mut self, id: ProcessId) {
        let process = &mut self.processes[id];
        match process.status {
            Status::Asleep => {
                (process.status, process.queued_since) = (Status::Queued, self.now);
                match process.machine {
                    Machine::Own => self.own_queue.push_back(id),
                    Machine::Shared(number) => self.machines[number].queue.push_back(id),
                }
            }
            Status::Running { .. } => process.status = Status::Running { woken: true },
            Status::Queued | Status::Ended => {}
        }
    }

    fn start_slice(&mut self) -> Option<(ProcessId, Waker)> {
        let id = match self.own_queue.pop_front() {
            Some(id) => id,
            None => {
                let cores =
                    self.machines.iter_mut().find(|cores| cores.busy < cores.count && !cores.queue.is_empty())?;
                cores.busy += 1;
                cores.queue.pop_front()?
            }
        };
        let process = &mut self.processes[id];
        process.status = Status::Running { woken: false };
        process.time = process.time.max(self.now);
        process.queued += self.now - process.queued_since;
        Some((id, process.waker.clone()))
    }

    fn release(&mut self, id: ProcessId) {
        let process = &mut self.processes[id];
        if let Machine::Shared(number) = process.machine {
            self.machines[number].busy -= 1;
        }
        if process.status == Status::Ended {
            self.vacant.push(id);
        } else if std::mem::replace(&mut process.status, Status::Asleep) == (Status::Running { woken: true }) {
            self.wake(id);
        }
    }
}

/// A simulated process's clock.
pub(super) struct Process {
    pub world: Rc<World>,
    id: ProcessId,
}

impl Process {
    pub fn new(world: &Rc<World>, machine: Machine) -> Rc<Process> {
        let mut state = world.state.borrow_mut();
        let (id, time) = (state.vacant.pop().unwrap_or(state.processes.len()), state.now);
        let waker = Waker::from(Arc::new(ProcessWaker(id, world.woken.clone())));
        let entry = Entry {
            time,
            machine,
            status: Status::Asleep,
            waker,
            timers: 0,
            queued_since: time,
            queued: Duration::ZERO,
        };
        match state.processes.get_mut(id) {
            Some(vacant) => *vacant = entry,
            None => state.processes.push(entry),
        }
        Rc::new(Process { world: world.clone(), id })
    }

    pub fn id(&self) -> ProcessId {
        self.id
    }
}

impl Clock for Process {
    fn now(&self) -> Duration {
        self.world.state.borrow().processes[self.id].time
    }

    fn sleep_until(&self, deadline: Duration) -> LocalBoxFuture<'static, ()> {
        let process = Process { world: self.world.clone(), id: self.id };
        Sleep { process, deadline, slot: WakerSlot::default(), event: None }.boxed_local()
    }

    fn yield_now(&self) -> LocalBoxFuture<'static, ()> {
        let mut yielded = false;
        std::future::poll_fn(move |cx| {
            if std::mem::replace(&mut yielded, true) {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        })
        .boxed_local()
    }

    fn time_slice(&self) -> Duration {
        TIME_SLICE
    }

    fn charge(&self, cost: Duration) {
        self.world.state.borrow_mut().processes[self.id].time += cost;
    }

    fn take_queued(&self) -> Duration {
        std::mem::take(&mut self.world.state.borrow_mut().processes[self.id].queued)
    }
}

struct Sleep {
    process: Process,
    deadline: Duration,
    slot: WakerSlot,
    event: Option<EventKey>,
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        if self.process.now() >= self.deadline {
            return Poll::Ready(());
        }
        self.slot.replace(Some(cx.waker().clone()));
        if self.event.is_none() {
            self.event = Some(self.process.world.wake_at(self.deadline, self.slot.clone()));
            self.process.world.state.borrow_mut().processes[self.process.id].timers += 1;
        }
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        if let Some(event) = self.event {
            let mut state = self.process.world.state.borrow_mut();
            state.events.remove(&event);
            state.processes[self.process.id].timers -= 1;
        }
    }
}
