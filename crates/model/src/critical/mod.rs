//! The chain of work and messages that set a statement's finish time, and what its time went on.

mod formula;
mod walk;

pub use formula::{Formula, Term};

use crate::Trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// START and DECLARE, or a worker coming up.
    SetUp,
    /// A FETCH outside its shard, or a message between the leader and a worker.
    Network,
    Shard,
    Workers,
    Coordinator,
    /// CLOSE, COMMIT and ABORT, or workers stopping.
    Closing,
}

impl Part {
    pub const ALL: [Part; 6] =
        [Part::SetUp, Part::Network, Part::Shard, Part::Workers, Part::Coordinator, Part::Closing];
}

/// A stretch of the chain that stays in one lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// An index into the trace's lanes.
    pub lane: usize,
    pub start_ms: f64,
    pub end_ms: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CriticalPath {
    /// From 0 to the trace's total, each starting where the last ends.
    pub steps: Vec<Step>,
    /// Whether it crosses merged spans, whose time is shared out by their totals.
    pub is_approximate: bool,
    parts: [f64; Part::ALL.len()],
    /// The lane and span of each request on the chain, in order of time.
    trips: Vec<(usize, usize)>,
    trips_in_a_row: u64,
}

impl CriticalPath {
    pub fn of(trace: &Trace) -> CriticalPath {
        walk::backwards(trace)
    }

    /// The parts add up to the trace's total.
    pub fn ms(&self, part: Part) -> f64 {
        self.parts[part as usize]
    }

    /// The requests on the chain: those that nothing else overlapped away.
    pub fn trips_in_a_row(&self) -> u64 {
        self.trips_in_a_row
    }
}
