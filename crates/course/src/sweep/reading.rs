//! What a sweep keeps of a run, and the ways of plotting it.

use super::recorded;
use crate::script::{Marker, Outline};
use fanin_model::Record;
use fanin_model::format::{bytes, count, duration, number};
use fanin_model::workload::{Latency, Workload};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    pub before: Option<Figures>,
    /// "After", or the only query.
    pub after: Figures,
    /// Whether the plan under `-- @watch` had the node that it names.
    pub watched: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    pub total_ms: f64,
    pub first_row_ms: Option<f64>,
    pub round_trips: u64,
    pub rows_shipped: u64,
    pub peak_memory_bytes: u64,
    /// What real PostgreSQL took for the same work, where that is on record.
    pub postgres_ms: Option<f64>,
    /// Whether the query ended in an error that the script is about.
    pub failed: bool,
    /// Whose time it is.
    pub whose: &'static str,
    /// For a workload.
    pub load: Option<Load>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub tps: f64,
    pub latency_ms: Latency,
    /// From 0 to 1.
    pub failed: f64,
}

impl Reading {
    /// From the records of a whole script: its comparison if it marks one, and otherwise its last query.
    pub fn of(outline: &Outline, records: &[Record]) -> Result<Reading, String> {
        let query_after = |marker: &Option<Marker>| {
            let line = marker.as_ref()?.line;
            records.iter().position(|record| record.line > line && crate::script::is_drawn(record))
        };
        let end = outline.afterwards.as_ref().map_or(u32::MAX, |marker| marker.line);
        let is_query = |record: &Record| {
            record.line < end && (!record.columns.is_empty() && record.plain_sql.is_none() || record.error.is_some())
        };
        // A query after a workload only looks at what that has left.
        let last = records.iter().rposition(|record| record.workload.is_some());
        let last = last.or(records.iter().rposition(is_query)).or(records.len().checked_sub(1));
        let last = last.ok_or("the script ran no statement")?;
        let (before, after) = match (query_after(&outline.before), query_after(&outline.after)) {
            (Some(before), Some(after)) if before != after && last <= after.max(before) => (Some(before), after),
            _ => (None, last),
        };
        Ok(Reading::of_queries(outline, records, before, after))
    }

    /// The same for the records at these places.
    pub fn of_queries(outline: &Outline, records: &[Record], before: Option<usize>, after: usize) -> Reading {
        let watched = outline.watch.as_ref().is_some_and(|watch| {
            let node_type = watch.label.split(':').next().unwrap_or_default().trim();
            watch.query(records).is_some_and(|query| query.nodes().iter().any(|node| node.node_type == node_type))
        });
        let figures = |at: usize| Figures::of(&records[at], &records[..at]);
        Reading { before: before.map(figures), after: figures(after), watched }
    }
}

impl Figures {
    fn of(record: &Record, earlier: &[Record]) -> Figures {
        let Some(trace) = &record.trace else {
            let load =
                |it: &Workload| Load { tps: it.all.tps, latency_ms: it.all.latency_ms, failed: it.failed_share() };
            let load = record.workload.as_deref().map(load);
            return Figures { total_ms: record.elapsed_ms, whose: record.whose(), load, ..Figures::default() };
        };
        Figures {
            total_ms: trace.total_ms,
            first_row_ms: trace.first_row_ms,
            round_trips: trace.round_trips,
            rows_shipped: trace.rows_shipped,
            peak_memory_bytes: trace.peak_memory_bytes,
            postgres_ms: recorded::postgres_ms(record, earlier),
            failed: record.error.is_some(),
            whose: record.whose(),
            load: None,
        }
    }
}

/// What the vertical axis shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Time,
    /// How much less time "after" takes than "before", in percent.
    Gain,
    FirstRow,
    RoundTrips,
    RowsShipped,
    Memory,
    /// These are a workload's.
    Throughput,
    /// The next three together.
    Percentiles,
    P50,
    P95,
    P99,
    Failed,
}

impl Measure {
    pub const ALL: [Measure; 12] = {
        use Measure::*;
        [Time, Gain, FirstRow, RoundTrips, RowsShipped, Memory, Throughput, Percentiles, P50, P95, P99, Failed]
    };

    /// Its name in links and on the command line, its label, and the unit of [`Measure::value`].
    fn words(self) -> [&'static str; 3] {
        match self {
            Measure::Time => ["time", "Time", "ms"],
            Measure::Gain => ["gain", "Time saved", "%"],
            Measure::FirstRow => ["first-row", "Time to the first row", "ms"],
            Measure::RoundTrips => ["round-trips", "Round trips", ""],
            Measure::RowsShipped => ["rows-shipped", "Rows shipped", ""],
            Measure::Memory => ["memory", "Peak memory", "kB"],
            Measure::Throughput => ["tps", "Throughput", "transactions a second"],
            Measure::Percentiles => ["latency", "Latency", "ms"],
            Measure::P50 => ["p50", "p50", "ms"],
            Measure::P95 => ["p95", "p95", "ms"],
            Measure::P99 => ["p99", "p99", "ms"],
            Measure::Failed => ["failed", "Failed transactions", "%"],
        }
    }

    pub fn id(self) -> &'static str {
        self.words()[0]
    }

    pub fn is_of_a_workload(self) -> bool {
        self as usize >= Measure::Throughput as usize
    }

    pub(super) fn is_better_when_higher(self) -> bool {
        matches!(self, Measure::Gain | Measure::Throughput)
    }

    pub fn from_id(id: &str) -> Option<Measure> {
        Measure::ALL.into_iter().find(|measure| measure.id() == id)
    }

    pub fn label(self) -> &'static str {
        self.words()[1]
    }

    pub(super) fn is_time(self) -> bool {
        self.unit() == "ms"
    }

    pub(super) fn unit(self) -> &'static str {
        self.words()[2]
    }

    /// For one of a reading's two runs. "Before" saves nothing against itself.
    pub(super) fn value(self, run: &Figures, reading: &Reading) -> Option<f64> {
        match self {
            Measure::Time => Some(run.total_ms),
            Measure::Gain => {
                let before_ms = reading.before.map(|before| before.total_ms).filter(|ms| *ms > 0.0)?;
                Some((before_ms - run.total_ms) / before_ms * 100.0)
            }
            Measure::FirstRow => run.first_row_ms,
            Measure::RoundTrips => Some(run.round_trips as f64),
            Measure::RowsShipped => Some(run.rows_shipped as f64),
            Measure::Memory => Some(run.peak_memory_bytes as f64 / 1000.0),
            Measure::Throughput => Some(run.load?.tps),
            Measure::Failed => Some(100.0 * run.load?.failed),
            // Only transactions that succeed have a latency.
            _ if run.load?.tps == 0.0 => None,
            Measure::P50 => Some(run.load?.latency_ms.p50),
            Measure::P95 => Some(run.load?.latency_ms.p95),
            Measure::P99 | Measure::Percentiles => Some(run.load?.latency_ms.p99),
        }
    }

    pub fn text(self, value: f64) -> String {
        match self {
            Measure::Gain | Measure::Failed => format!("{}{:.1}%", if value <= -0.05 { "−" } else { "" }, value.abs()),
            Measure::RoundTrips | Measure::RowsShipped => count(value as u64),
            Measure::Memory => bytes((value * 1000.0).round() as u64),
            Measure::Throughput => format!("{}\u{a0}tps", number(value)),
            _ => duration(value),
        }
    }
}
