//! Puts what workers recorded, each by its own clock, on the leader's timeline.

use fanin_model::{Lane, LaneKind, Span, State, Trace};
use litemap::LiteMap;

use crate::runtime::LaneRecorder;

#[derive(Default)]
pub struct WorkerLanes {
    /// By the worker's number in the pool, with the end of its last span.
    lanes: LiteMap<u32, (LaneRecorder, f64)>,
    messages: u64,
    rows: u64,
    bytes: u64,
}

impl WorkerLanes {
    /// With a pretend size each row stands for `scale` of them, and the message for as many as those would fill.
    pub(super) fn count_message(&mut self, rows: usize, bytes: usize, scale: f64, rows_per_message: usize) {
        let scaled = |amount: usize| (amount as f64 * scale).round() as u64;
        self.messages += if scale > 1.0 { scaled(rows).div_ceil(rows_per_message.max(rows) as u64) } else { 1 };
        self.rows += scaled(rows);
        self.bytes += scaled(bytes);
    }

    /// Adds one job, which was sent at `launched_ms` and reached the worker at `began_ms`.
    pub(super) fn add(&mut self, worker: u32, launched_ms: f64, began_ms: f64, job: Lane) {
        let (lane, end_ms) = self.lanes.entry(worker).or_default();
        let (launched_ms, began_ms) = (launched_ms.max(*end_ms), began_ms.max(*end_ms));
        if began_ms > launched_ms {
            lane.push(Span::new(State::Starting, launched_ms, began_ms));
        }
        *end_ms = began_ms + job.spans.last().map_or(0.0, |span| span.end_ms);
        lane.append(job, began_ms);
    }

    pub fn write_to(self, trace: &mut Trace) {
        let lanes = self.lanes.into_iter();
        trace.lanes.extend(lanes.map(|(number, (lane, _))| lane.finish(LaneKind::Worker, lane_name(number))));
        trace.worker_messages = self.messages;
        trace.rows_shipped += self.rows;
        trace.bytes_shipped += self.bytes;
    }
}

pub(super) fn lane_name(worker: u32) -> String {
    format!("worker {worker}")
}
