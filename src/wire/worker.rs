//! What a Gather's leader and its workers say to each other.

use std::time::Duration;

use fanin_model::{Actual, Lane};
use serde::{Deserialize, Serialize};

use crate::expr::Environment;
use crate::plan::{Flow, NodeId, Plan, Scale};
use crate::types::Error;

#[derive(Debug, Serialize, Deserialize)]
pub enum ToWorker {
    /// Replaces any job that is still running.
    Run(Box<Job>),
    /// Carries some columns of a row group, for the worker to keep.
    Cache {
        group: u64,
        positions: Vec<usize>,
        deleted: Vec<u32>,
    },
    /// The same for a whole group that the link has lent.
    Borrow,
    Evict {
        groups: Vec<u64>,
    },
    /// Answers `Want`.
    Deal(Deal),
    /// The leader has read this many bytes of rows, so as many more may be sent.
    Credit {
        bytes: u64,
    },
    Stop,
    /// The link has handed over a channel to the worker that has this number in the pool.
    Meet {
        worker: u32,
    },
    /// From another participant, directly or by way of the leader.
    Letter(Letter),
    /// Answers `Matches`. The last to send them gets everyone's with it.
    AllMatches {
        node: NodeId,
    },
}

/// Cached groups for a scan to read.
#[derive(Debug, Serialize, Deserialize)]
pub struct Deal {
    pub scan: NodeId,
    pub groups: Vec<u64>,
    /// Whether there will be no more, which spares the worker the wait to be told so.
    pub is_last: bool,
}

/// What the participants of a Gather say to each other in an exchange.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Letter {
    pub job: u64,
    /// The workers are numbered from 0, and the leader comes after them.
    pub from: u32,
    pub node: NodeId,
    pub subject: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    /// Carries rows.
    Part,
    /// A `Part` has arrived, so another may be sent.
    Credit,
    /// Ends the sender's share, with rows if it has any left.
    LastPart,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    /// Marks the worker's messages, so that those of an abandoned job can be told apart.
    pub id: u64,
    /// The worker's place among those of its Gather.
    pub number: u32,
    /// The number in the pool of each of those workers.
    pub colleagues: Vec<u32>,
    pub leader_participates: bool,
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
    /// What this worker may use of it.
    pub memory_share: u64,
    /// First assignments of groups that the worker has cached, which spare it the wait for an answer to `Want`.
    pub assigned: Vec<Deal>,
    pub prices: Vec<f64>,
    /// By node id.
    pub tariffs: Vec<Tariff>,
}

/// What one node's rows cost, in nanoseconds, and what else is needed to count its work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tariff {
    /// For each row that its operator yields, that passes its filter, and that its parent reads.
    pub yielded: f64,
    pub passed: f64,
    pub handed_up: f64,
    /// For each row that arrives from a shard.
    pub received: f64,
    /// For moving to another page of a table.
    pub other_page: f64,
    /// For a search of an index that leads far from the last.
    pub far_search: f64,
    /// For the first touch of each of its pages.
    pub mapping: f64,
    pub pages: f64,
    pub rows_per_page: f64,
    /// The bytes that it may hold before it spills.
    pub memory: f64,
    /// How many processes build its hash table together, each adding its own `memory`.
    pub builders: f64,
    pub scale: Scale,
    pub parent: Option<NodeId>,
    pub flow: Flow,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromWorker {
    /// Carries a batch of rows.
    Rows { job: u64 },
    /// Asks for row groups to scan. `sent_ms` is the time since the job arrived, by which the leader aligns clocks.
    Want { job: u64, scan: NodeId, sent_ms: f64 },
    /// The job's last message.
    Done { job: u64, summary: Box<Summary> },
    /// For the leader, or for a worker to which the sender has no channel.
    Letter { to: u32, letter: Letter },
    /// Carries which of a join's inner rows this worker has matched.
    Matches { job: u64, node: NodeId },
    /// The only message of a worker that could not start.
    Failed(Error),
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
