//! Records how many rows wait at the coordinator, in each queue and in all, in bounded memory.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use fanin_model::{Depth, Queue, Trace};
use litemap::LiteMap;

use super::milliseconds;
use crate::types::sort_by;

/// A queue with more depths than this has them thinned.
const MAX_DEPTHS: usize = 400;

/// An arrival is learnt of only when its message is read, so this many changes are kept to be put in order of time.
const MAX_UNSETTLED: usize = 8192;

#[derive(Default)]
pub struct QueueRecorder {
    queues: Vec<Queue>,
    /// By node and source, so that a rescan carries on with the same queue.
    places: LiteMap<(u32, String), usize>,
    unsettled: Vec<Change>,
    settled_ms: f64,
    total: Depth,
    peak: Depth,
}

struct Change {
    ms: f64,
    queue: usize,
    rows: i64,
    bytes: i64,
}

/// One queue's way to the recorder. Dropping it empties the queue.
pub struct Gauge {
    recorder: Rc<RefCell<QueueRecorder>>,
    queue: usize,
    origin: Duration,
    /// What the queue holds, and the time of its latest change.
    held: Cell<Depth>,
}

impl Gauge {
    /// `origin` is the reading of the clock at which the trace begins.
    pub fn new(recorder: &Rc<RefCell<QueueRecorder>>, queue: Queue, origin: Duration) -> Gauge {
        let QueueRecorder { queues, places, .. } = &mut *recorder.borrow_mut();
        let queue = *places.entry((queue.node, queue.source.clone())).or_insert_with(|| {
            queues.push(queue);
            queues.len() - 1
        });
        Gauge { recorder: recorder.clone(), queue, origin, held: Cell::default() }
    }

    pub fn arrived(&self, at: Duration, rows: u64, bytes: u64) {
        self.change(milliseconds(at.saturating_sub(self.origin)), rows as i64, bytes as i64);
    }

    pub fn taken(&self, at: Duration, rows: u64, bytes: u64) {
        let ms = milliseconds(at.saturating_sub(self.origin)).max(self.held.get().ms);
        self.change(ms, -(rows as i64), -(bytes as i64));
    }

    fn change(&self, ms: f64, rows: i64, bytes: i64) {
        if rows != 0 {
            let change = Change { ms, queue: self.queue, rows, bytes };
            self.held.set(change.applied_to(self.held.get()));
            self.recorder.borrow_mut().note(change);
        }
    }
}

impl Drop for Gauge {
    fn drop(&mut self) {
        let Depth { ms, rows, bytes } = self.held.get();
        self.change(ms, -(rows as i64), -(bytes as i64));
    }
}

impl Change {
    fn applied_to(&self, depth: Depth) -> Depth {
        Depth {
            ms: depth.ms.max(self.ms),
            rows: depth.rows.saturating_add_signed(self.rows),
            bytes: depth.bytes.saturating_add_signed(self.bytes),
        }
    }
}

impl QueueRecorder {
    pub fn write_to(mut self, trace: &mut Trace) {
        self.settle(self.unsettled.len());
        (trace.peak_buffered_rows, trace.peak_buffered_bytes) = (self.peak.rows, self.peak.bytes);
        trace.queues = self.queues;
    }

    fn note(&mut self, change: Change) {
        self.unsettled.push(change);
        if self.unsettled.len() >= MAX_UNSETTLED {
            self.settle(MAX_UNSETTLED / 2);
        }
    }

    /// Books the earliest changes. One that is learnt of too late for its place counts from the last that was booked.
    fn settle(&mut self, count: usize) {
        sort_by(&mut self.unsettled, |a, b| a.ms.total_cmp(&b.ms));
        for change in self.unsettled.drain(..count) {
            self.settled_ms = self.settled_ms.max(change.ms);
            self.total = change.applied_to(self.total);
            self.peak.rows = self.peak.rows.max(self.total.rows);
            self.peak.bytes = self.peak.bytes.max(self.total.bytes);
            let depths = &mut self.queues[change.queue].depths;
            depths.push(Depth { ms: self.settled_ms, ..change.applied_to(depths.last().copied().unwrap_or_default()) });
            if depths.len() > MAX_DEPTHS {
                *depths = thinned(depths);
            }
        }
    }
}

/// Of each short stretch of time, the deepest moment and the last.
fn thinned(depths: &[Depth]) -> Vec<Depth> {
    let start = depths[0].ms;
    let stretch = (4.0 * (depths[depths.len() - 1].ms - start) / MAX_DEPTHS as f64).max(1e-6);
    let number = |depth: &Depth| ((depth.ms - start) / stretch) as u64;
    let mut kept = Vec::with_capacity(MAX_DEPTHS + 1);
    for stretch in depths.chunk_by(|a, b| number(a) == number(b)) {
        let last = stretch[stretch.len() - 1];
        kept.extend(stretch.iter().max_by_key(|depth| depth.rows).filter(|deepest| deepest.rows > last.rows));
        kept.push(last);
    }
    kept
}

#[cfg(test)]
mod tests {
    use fanin_model::LaneKind;

    use super::*;

    fn gauge(recorder: &Rc<RefCell<QueueRecorder>>, node: u32) -> Gauge {
        Gauge::new(recorder, Queue::new(node, LaneKind::Connection, "s".into()), Duration::ZERO)
    }

    #[test]
    fn arrivals_learnt_of_late_count_from_when_they_happened() {
        let (recorder, at) = (Rc::default(), Duration::from_millis);
        let gauges = [gauge(&recorder, 1), gauge(&recorder, 2)];
        // Each batch waits for 25 ms, and one comes to each queue every 10.
        for step in 0..20_000 {
            for gauge in &gauges {
                gauge.arrived(at(step * 10), 100, 400);
                gauge.taken(at(step * 10 + 25), 100, 400);
            }
        }
        let mut trace = Trace::default();
        recorder.take().write_to(&mut trace);
        assert_eq!((trace.peak_buffered_rows, trace.peak_buffered_bytes), (600, 2400));
        for queue in &trace.queues {
            assert!(queue.depths.len() <= MAX_DEPTHS && queue.depths.is_sorted_by(|a, b| a.ms <= b.ms));
            assert_eq!((queue.peak().rows, queue.at(f64::MAX).rows), (300, 0));
        }
    }
}
