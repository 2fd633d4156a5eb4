//! The network and the shard's pace that a server's options describe.
//!
//! A request really leaves at once. Its reply is then held back until the moment worked out here, so every transport
//! and both clocks get the same delays from the same code. The transport's own time counts towards `rtt`.

use std::rc::Rc;
use std::time::Duration;

use fanin_model::workload::WaitKind;
use fanin_pgbench::unit;
use litemap::LiteMap;

use super::tail::Delay;
use crate::catalog::{Fault, FaultKind, FaultMoment, Server};
use crate::model::Random;
use crate::runtime::{Interface, Sharing};

pub(super) struct Network {
    server: Rc<Server>,
    conditions: Conditions,
    random: u64,
    /// Decides when the server pauses.
    server_seed: u64,
    /// Requests that are sent together travel together.
    delay: Delay,
    fault: Option<Fault>,
    rows_delivered: u64,
    /// When the server and each cursor will have finished with earlier requests.
    server_free: Duration,
    cursor_free: LiteMap<u32, Duration>,
    last_arrived: Duration,
    last_due: Duration,
}

/// What a connection's statement brings to it.
pub(super) struct Conditions {
    /// The shard's machine's, and the coordinator's.
    pub interfaces: [Rc<Interface>; 2],
    pub seed: u64,
    pub began: Duration,
    /// Whether a replica could answer in the server's place.
    pub may_hedge: bool,
    /// In a workload, with the time that a commit takes to reach the disk.
    pub sharing: Option<(Rc<Sharing>, Duration)>,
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
    pub fn new(server: Rc<Server>, conditions: Conditions) -> Network {
        let for_server = |seed| server.name.bytes().fold(seed, |state, byte| Random(state ^ u64::from(byte)).draw());
        let (began, mut random) = (conditions.began, for_server(conditions.seed));
        let (mut server_seed, mut fault) = (random, server.fail);
        if let Some((sharing, _)) = &conditions.sharing {
            (server_seed, random) =
                (for_server(sharing.resources.seed), Random(random ^ began.as_nanos() as u64).draw());
            fault.take_if(|_| unit(&mut Random(!random)) >= server.fail_rate);
        }
        Network {
            random,
            server_seed,
            delay: Delay::default(),
            fault,
            server,
            conditions,
            rows_delivered: 0,
            server_free: began,
            cursor_free: LiteMap::new(),
            last_arrived: Duration::ZERO,
            last_due: Duration::ZERO,
        }
    }

    pub fn spend_fault(&mut self) {
        self.fault = None;
    }

    /// Follows a request to the shard and its reply back. Call it in the order in which the requests were sent.
    pub fn deliver(&mut self, exchange: &Exchange) -> Delivery {
        let late = self.lateness(exchange);
        let one_way = self.round_trips(exchange.trips) / 2;
        let left = self.cross(exchange, false, exchange.sent, exchange.cargo.bytes as f64);
        let queued = self.core_wait(exchange);
        self.server_free = self.server_free.max(left + one_way) + queued + exchange.shard_busy;
        // Shards that share a connection each make their own rows, side by side if they have been asked to. In a
        // workload that takes a core, so it is in `shard_busy`.
        let row_time = if self.conditions.sharing.is_some() { Duration::ZERO } else { self.server.row_time };
        let making_rows = times(row_time.saturating_mul(exchange.rows), exchange.growth);
        let mut ready = self.server_free;
        if let Some(cursor) = exchange.cursor {
            let cursor_free = self.cursor_free.entry(cursor).or_default();
            ready = ready.max(*cursor_free) + making_rows;
            *cursor_free = ready;
        }
        let copies = exchange.growth * exchange.cargo.relayed.unwrap_or(1.0);
        // Sessions must meet in the order in which they really come, however far away their servers are.
        let ahead = if self.conditions.sharing.is_some() { one_way } else { Duration::ZERO };
        ready = ready.saturating_sub(ahead);
        if let Some((sharing, flush)) = self.conditions.sharing.as_ref().filter(|_| exchange.cargo.step.is_some()) {
            ready = sharing.flush(&self.server.name, ready, *flush);
        }
        let left = self.cross(exchange, true, ready, exchange.bytes as f64 * copies) + ahead + late;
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
                let moment = self.conditions.began + time;
                (due >= moment).then(|| (fault.kind, earliest.max(moment)))
            }
        });
        self.last_due = failure.map_or(due, |(_, moment)| moment);
        Delivery {
            due: self.last_due,
            shard_work: exchange.shard_busy + making_rows,
            fault: failure.map(|(kind, _)| kind),
        }
    }

    /// Draws the delay for a request, unless it travels with an earlier one. Gives what it adds beside its round trip.
    fn lateness(&mut self, exchange: &Exchange) -> Duration {
        if exchange.sent >= self.last_due {
            let may_hedge = self.conditions.may_hedge && exchange.cargo.step.is_none();
            self.delay =
                Delay::draw(&self.server, exchange.sent, may_hedge, self.server_seed, &mut Random(self.random));
            if let Some((sharing, _)) = &self.conditions.sharing {
                sharing.resources.hedged_requests.update(|count| count + u64::from(self.delay.hedges));
                let pause = if self.delay.hedges == 0 { self.delay.pause } else { Duration::ZERO };
                sharing.note(WaitKind::Pause, &self.server.name, exchange.sent, pause);
            }
        }
        self.delay.pause
    }

    /// A simulated link takes no time, so whatever the shard's work does not explain was spent waiting for a core.
    fn core_wait(&mut self, exchange: &Exchange) -> Duration {
        let Some((sharing, _)) = &self.conditions.sharing else { return Duration::ZERO };
        let start = exchange.sent.max(std::mem::replace(&mut self.last_arrived, exchange.arrived));
        let queued = exchange.arrived.saturating_sub(start + exchange.shard_busy);
        sharing.note(WaitKind::Core, &self.conditions.interfaces[0].machine, start, queued);
        queued
    }

    /// Each takes `rtt`, give or take up to `jitter`, evenly spread. Over many trips, much of that cancels out.
    fn round_trips(&mut self, trips: f64) -> Duration {
        self.random = Random(self.random).draw();
        let Server { rtt, jitter, .. } = *self.server;
        let (drawn, root) = (Duration::from_nanos(self.random % (2 * jitter.as_nanos() as u64 + 1)), libm::sqrt(trips));
        (times(rtt, trips - 1.0 + self.delay.factor) + times(drawn, root)).saturating_sub(times(jitter, root))
    }

    /// Bytes pass through both machines' interfaces at once, so the slower decides.
    fn cross(&self, exchange: &Exchange, is_reply: bool, ready: Duration, bytes: f64) -> Duration {
        let ends = if exchange.cargo.relayed.is_some() { 1 } else { 2 };
        let passages =
            self.conditions.interfaces[..ends].iter().map(|it| (it.pass(is_reply, ready, bytes), &it.machine));
        let Some((passed, slower)) = passages.max() else { return ready };
        self.conditions.sharing.iter().for_each(|(it, _)| it.note(WaitKind::Bandwidth, slower, ready, passed - ready));
        passed
    }
}

fn times(time: Duration, factor: f64) -> Duration {
    if factor == 1.0 { time } else { Duration::from_nanos((time.as_nanos() as f64 * factor).min(3e16) as u64) }
}
