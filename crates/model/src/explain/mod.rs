//! EXPLAIN's output, as PostgreSQL 18 writes it.

mod json;
mod text;

pub use json::json;
pub use text::text;

use crate::plan::{Actual, PlanNode, Property, WorkerShare};

/// EXPLAIN's options. There is no `analyze`: a plan that was run shows what it did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub verbose: bool,
    pub costs: bool,
    pub timing: bool,
    /// Whether to print the planning and execution times that the plan has.
    pub summary: bool,
    /// fanin's own: why async, a pushdown or workers are not used.
    pub why: bool,
    /// fanin's own: each node's waiting time and round trips.
    pub waits: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options { verbose: false, costs: true, timing: true, summary: true, why: false, waits: false }
    }
}

impl Options {
    fn shown<'a>(&self, properties: &'a [Property]) -> impl Iterator<Item = &'a Property> {
        let verbose = self.verbose;
        properties.iter().filter(move |property| verbose || !property.verbose)
    }

    /// The time that the node waited, and if it is a foreign scan its round trips, unless there is nothing to tell.
    fn waiting(&self, node: &PlanNode) -> Option<(f64, Option<u64>)> {
        let actual = node.actual.as_ref().filter(|_| self.waits)?;
        let trips = node.server.is_some().then_some(actual.messages);
        (actual.wait_ms > 0.0 || trips.is_some()).then_some((actual.wait_ms, trips))
    }

    fn workers<'a>(&self, actual: Option<&'a Actual>) -> impl Iterator<Item = &'a WorkerShare> {
        let shares = actual.filter(|_| self.verbose).map_or(&[][..], |actual| &actual.workers);
        shares.iter().filter(|share| share.loops > 0)
    }
}

/// Measurements as EXPLAIN gives them: averaged over the loops.
struct PerLoop {
    startup_ms: f64,
    total_ms: f64,
    rows: f64,
    loops: u64,
}

impl PerLoop {
    fn new(startup_ms: f64, total_ms: f64, rows: u64, loops: u64) -> Self {
        let divisor = loops.max(1) as f64;
        PerLoop { startup_ms: startup_ms / divisor, total_ms: total_ms / divisor, rows: rows as f64 / divisor, loops }
    }

    fn of_node(actual: &Actual) -> Self {
        PerLoop::new(actual.startup_ms, actual.total_ms, actual.rows, actual.loops)
    }

    fn of_worker(share: &WorkerShare) -> Self {
        PerLoop::new(share.startup_ms, share.total_ms, share.rows, share.loops)
    }
}
