//! What a workload leaves behind: its throughput and latencies, where the time went, and its slowest transactions.

mod bottleneck;
mod histogram;
mod report;

pub use histogram::Histogram;
use serde::{Deserialize, Serialize};

use crate::Trace;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workload {
    #[serde(flatten)]
    pub all: Outcomes,
    pub scripts: Vec<ScriptOutcomes>,
    pub clients: u32,
    /// Until the last transaction ended.
    pub duration_s: f64,
    /// The transactions a second that `-R` asked for.
    pub rate: Option<f64>,
    /// How long after it was due a transaction began, on average.
    pub lag_ms: f64,
    /// Clients that would have waited for ever, and the words for one of those waits.
    pub stuck: u32,
    pub stuck_on: Option<String>,
    /// Requests that were also sent to a replica.
    pub hedged: u64,
    pub errors: Vec<Failures>,
    /// How many transactions succeeded within each bound, in milliseconds, and not within the one before.
    pub distribution: Vec<(f64, u64)>,
    pub machines: Vec<MachineLoad>,
    /// Largest first.
    pub waits: Vec<TimeShare>,
    pub bottleneck: String,
    /// Slowest first.
    pub slowest: Vec<SlowTransaction>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcomes {
    pub tps: f64,
    /// Those that succeeded.
    pub transactions: u64,
    pub failed: u64,
    /// Those that were tried more than once, and all their further tries.
    pub retried: u64,
    pub retries: u64,
    /// Under `--latency-limit`: those that were too late to begin, and those that succeeded too late.
    pub skipped: u64,
    pub late: u64,
    /// Of those that succeeded.
    pub latency_ms: Latency,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScriptOutcomes {
    pub name: String,
    pub weight: u32,
    #[serde(flatten)]
    pub outcomes: Outcomes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Latency {
    pub mean: f64,
    pub stddev: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

/// The transactions that failed with one SQLSTATE, and the first one's message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failures {
    pub sqlstate: String,
    pub message: String,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MachineLoad {
    pub name: String,
    pub cores: u32,
    /// The shares of its cores' time and of its bandwidth that were used, from 0 to 1.
    pub busy: f64,
    pub link_busy: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitKind {
    /// For a free client, once it was due.
    Client,
    Core,
    Connection,
    Bandwidth,
    Lock,
    /// For the write-ahead log to reach the disk.
    Commit,
    /// For a machine that has stalled.
    Pause,
    Sleep,
}

/// How much of all the transactions' time went on one kind of wait at one place, from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeShare {
    pub kind: WaitKind,
    /// A machine, a server or a table.
    pub place: String,
    pub share: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SlowTransaction {
    pub client: u32,
    pub script: String,
    /// Since the workload began.
    pub due_ms: f64,
    pub latency_ms: f64,
    pub error: Option<String>,
    /// Each with its start and its end. These and the times below count from when it was due.
    pub statements: Vec<(String, f64, f64)>,
    pub waits: Vec<Wait>,
    pub trace: Trace,
}

/// One wait, or for those that come in many small pieces, their sum and the start of the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub kind: WaitKind,
    pub place: String,
    pub start_ms: f64,
    pub ms: f64,
    /// For a lock: the row's key, as in `(id)=(7)`, and who held it.
    pub row: Option<String>,
    pub holder: Option<String>,
}

/// A machine's name in a sentence.
fn spoken(machine: &str) -> &str {
    if machine == "coordinator" { "the coordinator" } else { machine }
}

impl WaitKind {
    /// What is waited for, as in `a core of s1`.
    pub fn object(self, place: &str) -> String {
        let place = if self == WaitKind::Lock { place } else { spoken(place) };
        match self {
            WaitKind::Client => "a free client".into(),
            WaitKind::Core => format!("a core of {place}"),
            WaitKind::Connection => format!("a connection to {place}"),
            WaitKind::Bandwidth => format!("the bandwidth of {place}"),
            WaitKind::Lock => format!("a row lock in {place}"),
            WaitKind::Commit => format!("the log of {place} to be flushed"),
            WaitKind::Pause => format!("a pause of {place} to end"),
            WaitKind::Sleep => "a \\sleep to end".into(),
        }
    }
}

impl Wait {
    /// Whether it is one stretch in which the session does nothing else.
    pub fn stops_the_coordinator(&self) -> bool {
        matches!(self.kind, WaitKind::Client | WaitKind::Connection | WaitKind::Lock | WaitKind::Sleep)
    }

    pub fn object(&self) -> String {
        match (&self.row, &self.holder) {
            (Some(row), Some(holder)) => format!("the lock on row {row} of {}, which {holder} held", self.place),
            _ => self.kind.object(&self.place),
        }
    }
}
