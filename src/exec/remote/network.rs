//! The network and the shard's pace that a server's options describe.
//!
//! A request really leaves at once. Its reply is then held back until the moment worked out here, so every transport
//! and both clocks get the same delays from the same code. The transport's own time counts towards `rtt`.

use std::rc::Rc;
use std::time::Duration;

use crate::catalog::{Fault, FaultKind, FaultMoment, Server};

pub(super) struct Network {
    server: Rc<Server>,
    random: u64,
    /// When the statement began, from which a fault's time counts.
    began: Duration,
    rows_delivered: u64,
    fault: Option<Fault>,
}

/// One request and its reply, as they really went.
pub(super) struct Exchange {
    pub sent: Duration,
    pub arrived: Duration,
    pub shard_busy: Duration,
    pub rows: u64,
    pub bytes: u64,
}

pub(super) struct Delivery {
    pub due: Duration,
    pub shard_work: Duration,
    pub fault: Option<FaultKind>,
}

impl Network {
    pub fn new(server: Rc<Server>, seed: u64, began: Duration) -> Network {
        let random = server.name.bytes().fold(seed, |state, byte| scramble(state ^ u64::from(byte)));
        Network { fault: server.fail, server, random, began, rows_delivered: 0 }
    }

    /// Lets ABORT through, whatever the `fail` option says.
    pub fn spend_fault(&mut self) {
        self.fault = None;
    }

    pub fn deliver(&mut self, exchange: &Exchange) -> Delivery {
        let shard_work = exchange.shard_busy + self.server.row_time.saturating_mul(exchange.rows as u32);
        let on_the_wire = self.server.bits_per_second.map_or(0, |rate| {
            (u128::from(exchange.bytes) * 8_000_000_000 / u128::from(rate.max(1))).min(u128::from(u64::MAX)) as u64
        });
        let due = exchange.sent + self.round_trip() + shard_work + Duration::from_nanos(on_the_wire);
        self.rows_delivered += exchange.rows;
        let due = due.max(exchange.arrived);
        Delivery { due, shard_work, fault: self.fault.filter(|fault| self.strikes(fault, due)).map(|it| it.kind) }
    }

    /// `rtt`, give or take up to `jitter`, evenly spread.
    fn round_trip(&mut self) -> Duration {
        self.random = scramble(self.random);
        let spread = 2 * self.server.jitter.as_nanos() as u64 + 1;
        (self.server.rtt + Duration::from_nanos(self.random % spread)).saturating_sub(self.server.jitter)
    }

    fn strikes(&self, fault: &Fault, due: Duration) -> bool {
        match fault.after {
            FaultMoment::Rows(rows) => self.rows_delivered > rows,
            FaultMoment::Time(time) => due >= self.began + time,
        }
    }
}

/// One step of SplitMix64.
fn scramble(state: u64) -> u64 {
    let mut mixed = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ (mixed >> 31)
}
