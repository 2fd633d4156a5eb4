//! The network and the shard's pace that a server's options describe.
//!
//! A request really leaves at once. Its reply is then held back until the moment worked out here, so every transport
//! and both clocks get the same delays from the same code. The transport's own time counts towards `rtt`.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use litemap::LiteMap;

use crate::catalog::{Fault, FaultKind, FaultMoment, Server};
use crate::model::Random;

pub(super) struct Network {
    server: Rc<Server>,
    random: u64,
    /// When the statement began, from which a fault's time counts.
    began: Duration,
    fault: Option<Fault>,
    rows_delivered: u64,
    /// When the server and each cursor will have finished with earlier requests.
    server_free: Duration,
    cursor_free: LiteMap<u32, Duration>,
    /// The shard's machine's, and the coordinator's.
    interfaces: [Rc<Interface>; 2],
    last_due: Duration,
}

/// A machine's way to the network, which all its links share.
#[derive(Default)]
pub(super) struct Interface {
    bits_per_second: Option<u64>,
    /// When it will have finished with earlier requests, and with earlier replies.
    free: [Cell<Duration>; 2],
}

impl Interface {
    pub fn new(bits_per_second: Option<u64>) -> Rc<Interface> {
        Rc::new(Interface { bits_per_second, ..Interface::default() })
    }

    /// When bytes that are ready now will have passed.
    fn pass(&self, is_reply: bool, ready: Duration, bytes: f64) -> Duration {
        let Some(rate) = self.bits_per_second.filter(|_| bytes > 0.0) else { return ready };
        let free = &self.free[usize::from(is_reply)];
        free.set(free.get().max(ready) + Duration::from_nanos((8e9 * bytes / rate as f64).min(3e16) as u64));
        free.get()
    }
}

/// What a request of a write or of an exchange carries.
#[derive(Clone, Copy, Default)]
pub struct Cargo {
    /// How many round trips it stands for, if more than one.
    pub trips: u64,
    pub rows: u64,
    pub bytes: u64,
    /// Whether the rows of its reply are only for the coordinator's copy, so that postgres_fdw would be sent none.
    pub returns_nothing: bool,
    /// Set if it commits a write: the fault that strikes at that step.
    pub step: Option<FaultMoment>,
    /// Set for rows that go from shard to shard: how many times each leaves its machine, on average.
    pub relayed: Option<f64>,
}

/// One request and its reply, as they really went.
pub(super) struct Exchange {
    pub cursor: Option<u32>,
    pub cargo: Cargo,
    pub sent: Duration,
    pub arrived: Duration,
    pub shard_busy: Duration,
    pub rows: u32,
    pub bytes: u64,
    /// How many round trips it stands for, and how many rows each of its rows does.
    pub trips: f64,
    pub growth: f64,
}

pub(super) struct Delivery {
    pub due: Duration,
    pub shard_work: Duration,
    pub fault: Option<FaultKind>,
}

impl Network {
    pub fn new(server: Rc<Server>, interfaces: [Rc<Interface>; 2], seed: u64, began: Duration) -> Network {
        Network {
            random: server.name.bytes().fold(seed, |state, byte| Random(state ^ u64::from(byte)).draw()),
            fault: server.fail,
            server,
            began,
            rows_delivered: 0,
            server_free: began,
            cursor_free: LiteMap::new(),
            interfaces,
            last_due: began,
        }
    }

    pub fn spend_fault(&mut self) {
        self.fault = None;
    }

    /// Follows a request to the shard and its reply back. Call it in the order in which the requests were sent.
    pub fn deliver(&mut self, exchange: &Exchange) -> Delivery {
        let one_way = self.round_trips(exchange.trips) / 2;
        let left = self.cross(exchange, false, exchange.sent, exchange.cargo.bytes as f64);
        self.server_free = self.server_free.max(left + one_way) + exchange.shard_busy;
        // Shards that share a connection each make their own rows, side by side if they have been asked to.
        let making_rows = times(self.server.row_time.saturating_mul(exchange.rows), exchange.growth);
        let mut ready = self.server_free;
        if let Some(cursor) = exchange.cursor {
            let cursor_free = self.cursor_free.entry(cursor).or_default();
            ready = ready.max(*cursor_free) + making_rows;
            *cursor_free = ready;
        }
        let copies = exchange.growth * exchange.cargo.relayed.unwrap_or(1.0);
        let left = self.cross(exchange, true, ready, exchange.bytes as f64 * copies);
        self.rows_delivered += u64::from(exchange.rows);

        let earliest = exchange.sent.max(self.last_due);
        let due = (left + one_way).max(exchange.arrived).max(earliest);
        let failure = self.fault.and_then(|fault| match fault.after {
            moment if exchange.cargo.step.is_some() => {
                (exchange.cargo.step == Some(moment)).then_some((fault.kind, due))
            }
            FaultMoment::Commit | FaultMoment::Prepared => None,
            FaultMoment::Rows(rows) => (self.rows_delivered > rows).then_some((fault.kind, due)),
            FaultMoment::Time(time) => {
                (due >= self.began + time).then(|| (fault.kind, earliest.max(self.began + time)))
            }
        });
        self.last_due = failure.map_or(due, |(_, moment)| moment);
        Delivery {
            due: self.last_due,
            shard_work: exchange.shard_busy + making_rows,
            fault: failure.map(|(kind, _)| kind),
        }
    }

    /// Each takes `rtt`, give or take up to `jitter`, evenly spread. Over many trips, much of that cancels out.
    fn round_trips(&mut self, trips: f64) -> Duration {
        self.random = Random(self.random).draw();
        let Server { rtt, jitter, .. } = *self.server;
        let (drawn, root) = (Duration::from_nanos(self.random % (2 * jitter.as_nanos() as u64 + 1)), libm::sqrt(trips));
        (times(rtt, trips) + times(drawn, root)).saturating_sub(times(jitter, root))
    }

    /// Bytes pass through both machines' interfaces at once, so the slower decides.
    fn cross(&self, exchange: &Exchange, is_reply: bool, ready: Duration, bytes: f64) -> Duration {
        let ends = if exchange.cargo.relayed.is_some() { 1 } else { 2 };
        self.interfaces[..ends].iter().map(|it| it.pass(is_reply, ready, bytes)).fold(ready, Duration::max)
    }
}

fn times(time: Duration, factor: f64) -> Duration {
    if factor == 1.0 { time } else { Duration::from_nanos((time.as_nanos() as f64 * factor).min(3e16) as u64) }
}
