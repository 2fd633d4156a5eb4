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
    /// Rows and bytes that went from the coordinator to shards.
    pub rows_sent: u64,
    pub bytes_sent: u64,
    /// What went from one shard to another.
    pub transfers: Vec<Transfer>,
    /// Messages with rows that came from workers.
    pub worker_messages: u64,
    pub peak_memory_bytes: u64,
    /// The most that waited in all the `queues` at once.
    pub peak_buffered_rows: u64,
    pub peak_buffered_bytes: u64,
    pub queues: Vec<Queue>,
    /// When foreign scans had a request to send while another scan held their connection. Each scan's are in order.
    pub queued: Vec<Span>,
}

/// All that one exchange has passed from one server to another, and from when to when.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transfer {
    pub node: u32,
    pub from: String,
    pub to: String,
    pub start_ms: f64,
    pub end_ms: f64,
    pub rows: u64,
    pub bytes: u64,
}

impl Trace {
    /// Adds what happened straight afterwards, such as the commit of a write.
    pub fn append(&mut self, later: Trace) {
        for mut lane in later.lanes {
            for span in &mut lane.spans {
                (span.start_ms, span.end_ms) = (span.start_ms + self.total_ms, span.end_ms + self.total_ms);
            }
            match self.lanes.iter_mut().find(|known| (known.kind, &known.name) == (lane.kind, &lane.name)) {
                Some(known) => {
                    known.spans.append(&mut lane.spans);
                    known.totals.add(&lane.totals);
                }
                None => self.lanes.insert(self.lanes.partition_point(|known| known.kind <= lane.kind), lane),
            }
        }
        self.total_ms += later.total_ms;
        self.round_trips += later.round_trips;
        self.rows_sent += later.rows_sent;
        self.bytes_sent += later.bytes_sent;
        self.rows_shipped += later.rows_shipped;
        self.bytes_shipped += later.bytes_shipped;
    }

    /// Puts before it what another plan has done, such as a write in the statement's WITH clause.
    pub fn prepend(&mut self, mut earlier: Trace) {
        earlier.lanes.iter_mut().flat_map(|lane| &mut lane.spans).for_each(|span| span.node = None);
        let depths = self.queues.iter_mut().flat_map(|queue| &mut queue.depths).map(|depth| &mut depth.ms);
        let queued = self.queued.iter_mut().flat_map(|span| [&mut span.start_ms, &mut span.end_ms]);
        let moments = self.first_row_ms.iter_mut().chain(&mut self.last_row_ms).chain([&mut self.executed_ms]);
        let transfers = self.transfers.iter_mut().flat_map(|it| [&mut it.start_ms, &mut it.end_ms]);
        depths.chain(queued).chain(transfers).chain(moments).for_each(|ms| *ms += earlier.total_ms);
        let Trace { lanes, total_ms, round_trips, rows_sent, bytes_sent, rows_shipped, bytes_shipped, .. } = earlier;
        let earlier =
            Trace { lanes, total_ms, round_trips, rows_sent, bytes_sent, rows_shipped, bytes_shipped, ..self.clone() };
        let later = std::mem::replace(self, earlier);
        self.append(later);
    }
}

/// Rows that have reached the coordinator from one cursor or worker, and that the plan has yet to take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queue {
    /// The foreign scan or Gather that reads it.
    pub node: u32,
    /// The kind and name of the lane that fills it.
    pub kind: LaneKind,
    pub source: String,
    /// The rows that a scan may ask for ahead of its reader, or a worker's credit, which one message may overdraw.
    pub limit_rows: Option<u64>,
    pub limit_bytes: Option<u64>,
    /// Each holds until the next. Where they are dense, only the deepest and the last of each stretch are kept.
    pub depths: Vec<Depth>,
}

impl Queue {
    pub fn new(node: u32, kind: LaneKind, source: String) -> Queue {
        Queue { node, kind, source, limit_rows: None, limit_bytes: None, depths: Vec::new() }
    }

    pub fn at(&self, ms: f64) -> Depth {
        self.depths[..self.depths.partition_point(|depth| depth.ms <= ms)].last().copied().unwrap_or_default()
    }

    pub fn peak(&self) -> Depth {
        self.depths.iter().copied().max_by_key(|depth| depth.rows).unwrap_or_default()
    }

    /// The share of its limit that a depth takes, from 0 to 1.
    pub fn fullness(&self, depth: Depth) -> f64 {
        let share = |held: u64, limit: Option<u64>| limit.map_or(0.0, |limit| held as f64 / limit.max(1) as f64);
        share(depth.rows, self.limit_rows).max(share(depth.bytes, self.limit_bytes)).min(1.0)
    }
}

/// What a queue holds from some time on. In JSON it is `[ms, rows, bytes]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "(f64, u64, u64)", into = "(f64, u64, u64)")]
pub struct Depth {
    pub ms: f64,
    pub rows: u64,
    pub bytes: u64,
}

impl From<(f64, u64, u64)> for Depth {
    fn from((ms, rows, bytes): (f64, u64, u64)) -> Depth {
        Depth { ms, rows, bytes }
    }
}

impl From<Depth> for (f64, u64, u64) {
    fn from(depth: Depth) -> Self {
        (depth.ms, depth.rows, depth.bytes)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub kind: LaneKind,
    /// `coordinator`, a foreign server's name, or `worker 0`.
    pub name: String,
    /// How a connection is carried: `in-page`, `fetch`, `websocket` or `simulated`.
    #[serde(default)]
    pub transport: Option<String>,
    /// A connection's `rtt` option.
    #[serde(default)]
    pub rtt_ms: Option<f64>,
    /// In order of time, and never overlapping. The lane is idle in the gaps.
    pub spans: Vec<Span>,
    /// Exact, even where dense spans were merged.
    pub totals: Totals,
}

impl Lane {
    /// The span under way at a time.
    pub fn span_at(&self, ms: f64) -> Option<&Span> {
        self.spans.get(self.spans.partition_point(|span| span.end_ms <= ms)).filter(|span| span.start_ms <= ms)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    /// The command on a connection: `START`, `FETCH`, `COMMIT`… A run of a write's commands is `INSERT ×250`.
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

    /// Its command, and how many round trips of it the span stands for.
    pub fn command(&self) -> Option<(&str, u32)> {
        let label = self.label.as_deref()?;
        Some(
            label
                .split_once(" ×")
                .and_then(|(command, trips)| Some((command, trips.parse().ok()?)))
                .unwrap_or((label, 1)),
        )
    }

    pub fn length_ms(&self) -> f64 {
        self.end_ms - self.start_ms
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
    pub fn sum(&self) -> f64 {
        let Totals { starting, working, in_flight, waiting, receiving, blocked, closing, failed } = self;
        starting + working + in_flight + waiting + receiving + blocked + closing + failed
    }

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
