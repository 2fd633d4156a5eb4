//! Who worked and who waited during one statement. Times are milliseconds since the statement was sent.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    /// The coordinator first, then connections in order of first use, then workers.
    pub lanes: Vec<Lane>,
    /// The value of `fanin.protocol`.
    pub protocol: String,
    /// Simulated cores on the virtual clock, the machine's on the real one.
    pub cores: u32,
    pub first_row_ms: Option<f64>,
    pub last_row_ms: Option<f64>,
    /// When the executor ended, before COMMIT.
    pub executed_ms: f64,
    /// When the client had control back.
    pub total_ms: f64,
    pub round_trips: u64,
    /// Rows and bytes that came from shards and workers.
    pub rows_shipped: u64,
    pub bytes_shipped: u64,
    /// Messages with rows that came from workers.
    pub worker_messages: u64,
    pub peak_memory_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub kind: LaneKind,
    /// `coordinator`, a foreign server's name, or `worker 0`.
    pub name: String,
    /// How a connection is carried: `in-page`, `fetch`, `websocket` or `simulated`.
    #[serde(default)]
    pub transport: Option<String>,
    /// In order of time, and never overlapping. The lane is idle in the gaps.
    pub spans: Vec<Span>,
    /// Exact, even where dense spans were merged.
    pub totals: Totals,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LaneKind {
    Coordinator,
    Connection,
    Worker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// START or DECLARE on a connection, or a worker coming up; the coordinator waiting for one of those.
    Starting,
    Working,
    /// A FETCH that has been sent and not answered.
    InFlight,
    /// Waiting for input from a shard, a worker or the leader.
    Waiting,
    /// A worker taking in table data.
    Receiving,
    /// A worker that has rows to send and no credit.
    Blocked,
    /// CLOSE or COMMIT on a connection; the coordinator waiting for one of those, or for workers to stop.
    Closing,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub start_ms: f64,
    pub end_ms: f64,
    /// For a merged span, the state that took most of its time.
    pub state: State,
    /// The plan node concerned: on a connection, the foreign scan that sent the command.
    pub node: Option<u32>,
    /// The command on a connection: `START`, `DECLARE`, `FETCH`, `CLOSE`, `COMMIT` or `ABORT`.
    pub label: Option<String>,
    /// How many spans were merged into this one; 1 if none.
    pub count: u32,
    pub rows: u64,
    pub bytes: u64,
    /// How much of the span was computing: the shard's part of a round trip, or a merged span's work.
    pub work_ms: f64,
}

impl Span {
    pub fn new(state: State, start_ms: f64, end_ms: f64) -> Span {
        let work_ms = if state == State::Working { end_ms - start_ms } else { 0.0 };
        Span { start_ms, end_ms, state, node: None, label: None, count: 1, rows: 0, bytes: 0, work_ms }
    }
}

/// Milliseconds in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub starting: f64,
    pub working: f64,
    pub in_flight: f64,
    pub waiting: f64,
    pub receiving: f64,
    pub blocked: f64,
    pub closing: f64,
    pub failed: f64,
}

impl Totals {
    pub fn add(&mut self, other: &Totals) {
        self.starting += other.starting;
        self.working += other.working;
        self.in_flight += other.in_flight;
        self.waiting += other.waiting;
        self.receiving += other.receiving;
        self.blocked += other.blocked;
        self.closing += other.closing;
        self.failed += other.failed;
    }

    pub fn of(&mut self, state: State) -> &mut f64 {
        match state {
            State::Starting => &mut self.starting,
            State::Working => &mut self.working,
            State::InFlight => &mut self.in_flight,
            State::Waiting => &mut self.waiting,
            State::Receiving => &mut self.receiving,
            State::Blocked => &mut self.blocked,
            State::Closing => &mut self.closing,
            State::Failed => &mut self.failed,
        }
    }
}
