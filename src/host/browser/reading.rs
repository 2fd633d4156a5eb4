//! The latest reading of the browser's clock, and whether it is still good enough for timing plan nodes.
//!
//! A reading costs up to a microsecond, yet the clock moves in steps of 100. So one is used again until the work charged
//! since passes an allowance. Charges are only estimates, so the allowance grows slowly, and goes when they prove low.

use std::cell::Cell;
use std::time::Duration;

const MOST_ALLOWANCE: Duration = Duration::from_micros(100);
/// More time than this between two readings is too much to have been missed.
const TOLERANCE: Duration = Duration::from_micros(350);
/// Each use counts as this much work, or a loop that charges none would never see the clock move.
const USE: Duration = Duration::from_nanos(250);

pub(super) struct Reading {
    time: Cell<Duration>,
    work_since: Cell<Duration>,
    allowance: Cell<Duration>,
}

impl Reading {
    pub const fn new() -> Reading {
        let zero = Duration::ZERO;
        Reading { time: Cell::new(zero), work_since: Cell::new(zero), allowance: Cell::new(zero) }
    }

    pub fn latest(&self) -> Duration {
        self.time.get()
    }

    pub fn if_fresh(&self) -> Option<Duration> {
        self.age(USE);
        (self.work_since.get() <= self.allowance.get()).then(|| self.time.get())
    }

    pub fn age(&self, work: Duration) {
        self.work_since.update(|since| since.saturating_add(work));
    }

    pub fn renew(&self, now: Duration) {
        let (elapsed, work) = (now.saturating_sub(self.time.replace(now)), self.work_since.take());
        let grown = self.allowance.get().saturating_add(work / 8).min(MOST_ALLOWANCE);
        self.allowance.set(if elapsed > TOLERANCE { Duration::ZERO } else { grown });
    }
}
