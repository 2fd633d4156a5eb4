//! What the sessions of a workload contend for, apart from cores and rows, and each one's record of its waits.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};
use std::time::Duration;

use fanin_model::Trace;
use fanin_model::workload::{Wait, WaitKind};
use litemap::LiteMap;

use super::{Clock, Interface, milliseconds};

pub const COORDINATOR: &str = "coordinator";

/// A transaction keeps so many traces, and so many waits for locks one by one.
const MOST_KEPT: usize = 100;

#[derive(Default)]
pub struct Resources {
    /// Decides when each machine pauses.
    pub seed: u64,
    /// Whether a connection to a shard takes no time to make.
    pub begins_connected: bool,
    pub interfaces: RefCell<LiteMap<String, Rc<Interface>>>,
    pub busy_workers: Cell<u32>,
    pub hedged_requests: Cell<u64>,
    /// For each server, the clients that have a connection to it, and then those that wait for one.
    connections: RefCell<LiteMap<String, Vec<Place>>>,
    /// When each machine's latest flush of its log ends.
    flushes: RefCell<LiteMap<String, Duration>>,
}

struct Place {
    client: u32,
    granted: Option<Duration>,
    waker: Option<Waker>,
}

impl Resources {
    pub fn new(seed: u64, begins_connected: bool) -> Resources {
        Resources { seed, begins_connected, ..Resources::default() }
    }
}

/// One client's part in the resources.
pub struct Sharing {
    pub client: u32,
    pub resources: Rc<Resources>,
    /// The servers whose pools it is in, with their sizes.
    pools: RefCell<Vec<(String, usize)>>,
    /// Those of its running transaction. Their times are the clock's own.
    pub waits: RefCell<Vec<Wait>>,
    pub traces: RefCell<Vec<(Duration, Trace)>>,
}

impl Sharing {
    pub fn new(client: u32, resources: Rc<Resources>) -> Sharing {
        let (pools, waits, traces) = Default::default();
        Sharing { client, resources, pools, waits, traces }
    }

    pub fn note(&self, kind: WaitKind, place: &str, start: Duration, length: Duration) {
        if !length.is_zero() {
            let (start_ms, ms) = (milliseconds(start), milliseconds(length));
            self.note_wait(Wait { kind, place: place.into(), start_ms, ms, row: None, holder: None });
        }
    }

    pub fn note_wait(&self, wait: Wait) {
        let mut waits = self.waits.borrow_mut();
        let stands_alone = wait.stops_the_coordinator() && waits.len() < MOST_KEPT;
        match waits.iter_mut().rfind(|known| !stands_alone && (known.kind, &known.place) == (wait.kind, &wait.place)) {
            Some(known) => known.ms += wait.ms,
            None => waits.push(wait),
        }
    }

    /// Keeps a trace that has just ended.
    pub fn note_trace(&self, now: Duration, trace: Trace) {
        let mut traces = self.traces.borrow_mut();
        if traces.len() < MOST_KEPT {
            traces.push((now, trace));
        }
    }

    /// When a commit that is ready now is on disk. It joins a flush that has yet to begin, as in group commit.
    pub fn flush(&self, machine: &str, ready: Duration, length: Duration) -> Duration {
        let mut flushes = self.resources.flushes.borrow_mut();
        let end = flushes.entry(machine.into()).or_default();
        if *end < ready + length {
            *end = ready.max(*end) + length;
        }
        self.note(WaitKind::Commit, machine, ready, *end - ready);
        *end
    }

    /// Joins those who want one of a server's `size` connections, unless it has already. Tells if it has one.
    pub fn connect(&self, server: &str, size: usize) -> bool {
        let mut connections = self.resources.connections.borrow_mut();
        let places = connections.entry(server.into()).or_default();
        let known = places.iter().position(|place| place.client == self.client);
        if known.is_none() {
            places.push(Place { client: self.client, granted: None, waker: None });
        }
        known.unwrap_or(places.len() - 1) < size
    }

    /// Waits for one of a pool's connections, and keeps it until [`Sharing::leave_pools`].
    pub async fn join_pool(&self, server: &str, size: usize, clock: &dyn Clock) {
        if !self.pools.borrow().iter().any(|(known, _)| known == server) {
            self.pools.borrow_mut().push((server.into(), size));
        }
        if self.connect(server, size) {
            return;
        }
        let began = clock.now();
        let granted = poll_fn(|cx| {
            let mut connections = self.resources.connections.borrow_mut();
            let place = connections.get_mut(server).into_iter().flatten().find(|place| place.client == self.client);
            place.map_or(Poll::Pending, |place| {
                place.waker = Some(cx.waker().clone());
                place.granted.map_or(Poll::Pending, Poll::Ready)
            })
        });
        clock.sleep_until(granted.await).await;
        self.note(WaitKind::Connection, server, began, clock.now() - began);
    }

    /// The server in whose pool it is waiting, if any.
    pub fn awaited_pool(&self) -> Option<String> {
        self.pools.borrow().iter().find(|(server, size)| !self.connect(server, *size)).map(|(server, _)| server.clone())
    }

    pub fn leave_pools(&self, now: Duration) {
        for (server, size) in self.pools.take() {
            let mut connections = self.resources.connections.borrow_mut();
            let places = connections.entry(server).or_default();
            places.retain(|place| place.client != self.client);
            if let Some(next) = places.get_mut(size - 1).filter(|next| next.granted.is_none()) {
                next.granted = Some(now);
                next.waker.take().into_iter().for_each(Waker::wake);
            }
        }
    }
}
