//! What a Gather's leader and its workers say to each other.

use std::time::Duration;

use fanin_model::{Actual, Lane};
use serde::{Deserialize, Serialize};

use crate::expr::Environment;
use crate::plan::{NodeId, Plan};
use crate::types::Error;

#[derive(Debug, Serialize, Deserialize)]
pub enum ToWorker {
    /// Replaces any job that is still running.
    Run(Box<Job>),
    /// Carries some columns of a row group, for the worker to keep.
    Cache {
        group: u64,
        positions: Vec<usize>,
    },
    Evict {
        groups: Vec<u64>,
    },
    /// Answers `Want` with cached groups to read. None means that the scan is over.
    Deal {
        scan: NodeId,
        groups: Vec<u64>,
    },
    /// The leader has read this many bytes of rows, so as many more may be sent.
    Credit {
        bytes: u64,
    },
    Stop,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    /// Marks the worker's messages, so that those of an abandoned job can be told apart.
    pub id: u64,
    /// The worker's place among those of its Gather.
    pub number: u32,
    pub plan: Plan,
    pub environment: Environment,
    /// Rows in a message; zero is automatic.
    pub batch_rows: u32,
    /// How long rows may wait for their message to fill; zero is for ever.
    pub flush: Duration,
    /// Bytes of rows that may be sent and not yet read.
    pub credit: u64,
    /// Whether the worker answers through a ring.
    pub ring: bool,
    pub memory_limit: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromWorker {
    /// Carries a batch of rows.
    Rows { job: u64 },
    /// Asks for row groups to scan. `sent_ms` is the time since the job arrived, by which the leader aligns clocks.
    Want { job: u64, scan: NodeId, sent_ms: f64 },
    /// The job's last message.
    Done { job: u64, summary: Box<Summary> },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    pub error: Option<Error>,
    /// By node id.
    pub actuals: Vec<Actual>,
    /// Its times count from the job's arrival.
    pub lane: Lane,
    pub sent_ms: f64,
}
