//! The latest reading of the browser's clock, and whether it is still good enough for timing plan nodes.
//!
//! A reading costs up to a microsecond, yet the clock moves in steps of 100. So one is used again until the work charged
//! since passes an allowance. Charges are only estimates, so the allowance grows slowly, and goes when they prove low.

use std::cell::Cell;
use std::time::Duration;

// Work is counted in nanoseconds, since this runs several times for each batch and sums of durations are slow.
const MOST_ALLOWANCE: u32 = 100_000;
/// Each use counts as this much work, or a loop that charges none would never see the clock move.
const USE: u32 = 250;
/// More time than this between two readings is too much to have been missed.
const TOLERANCE: Duration = Duration::from_micros(350);

pub(super) struct Reading {
    time: Cell<Duration>,
    work_since: Cell<u32>,
    allowance: Cell<u32>,
}

impl Reading {
    pub const fn new() -> Reading {
        Reading { time: Cell::new(Duration::ZERO), work_since: Cell::new(0), allowance: Cell::new(0) }
    }

    pub fn latest(&self) -> Duration {
        self.time.get()
    }

    #[inline(always)]
    pub fn if_fresh(&self) -> Option<Duration> {
        self.work_since.set(self.work_since.get().saturating_add(USE));
        (self.work_since.get() <= self.allowance.get()).then_some(self.time.get())
    }

    #[inline(always)]
    pub fn age(&self, work: Duration) {
        let nanoseconds = if work.as_secs() > 0 { u32::MAX } else { work.subsec_nanos() };
        self.work_since.set(self.work_since.get().saturating_add(nanoseconds));
    }

    pub fn renew(&self, now: Duration) {
        let (elapsed, work) = (now.saturating_sub(self.time.replace(now)), self.work_since.take());
        let grown = (self.allowance.get() + work / 8).min(MOST_ALLOWANCE);
        self.allowance.set(if elapsed > TOLERANCE { 0 } else { grown });
    }
}
