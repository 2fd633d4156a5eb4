//! Where one process's time goes during one statement.
//!
//! A process does one thing at a time, so its time is a sequence of activities. Each stretch is booked twice: to a
//! plan node, for EXPLAIN ANALYZE, and to the process's lane of the timeline.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use fanin_model::{Actual, Span, State, WorkerShare};

use crate::plan::{NodeId, Operation, Plan};
use crate::runtime::{LaneRecorder, Pacer, milliseconds};

/// Work passes from node to node with every batch, which is too fine to record. It is sampled instead: a span ends
/// with the first node's turn that makes it this fraction of the time so far, and is booked to that node.
const WORK_SAMPLES: u32 = 40;

#[derive(Clone, Copy, PartialEq)]
struct Activity {
    state: State,
    node: Option<NodeId>,
}

pub struct Profile {
    pacer: Pacer,
    origin: Cell<Duration>,
    activity: Cell<Activity>,
    /// When the activity began, and when the lane's open span did.
    activity_since: Cell<Duration>,
    span_since: Cell<Duration>,
    lane: RefCell<LaneRecorder>,
    /// Whether spans of work name their node. They do in a whole plan that waits for nobody.
    samples_work: bool,
    /// Off if nobody will see the plan.
    times_nodes: Cell<bool>,
    actuals: RefCell<Vec<Actual>>,
    peaks: Vec<Rc<Cell<u64>>>,
}

impl Profile {
    pub fn new(pacer: Pacer, plan: &Plan) -> Profile {
        let is_local = |node: &&Plan| !matches!(node.operation, Operation::Gather { .. } | Operation::ForeignScan(_));
        let samples_work = plan.id == 0 && plan.nodes().iter().all(is_local);
        Profile { samples_work, ..Profile::of_nodes(pacer, plan.id as usize + plan.nodes().len()) }
    }

    pub fn without_plan(pacer: Pacer) -> Profile {
        Profile::of_nodes(pacer, 0)
    }

    fn of_nodes(pacer: Pacer, nodes: usize) -> Profile {
        let now = pacer.now();
        Profile {
            pacer,
            origin: now.into(),
            activity: Activity { state: State::Working, node: None }.into(),
            activity_since: now.into(),
            span_since: now.into(),
            lane: RefCell::default(),
            samples_work: false,
            times_nodes: true.into(),
            actuals: vec![Actual::default(); nodes].into(),
            peaks: (0..nodes).map(|_| Rc::default()).collect(),
        }
    }

    /// Starts the trace's time afresh, as if the process had been working for `elapsed`.
    pub fn restart(&self, elapsed: Duration) {
        let now = self.pacer.now();
        self.origin.set(now.saturating_sub(elapsed));
        self.span_since.set(self.origin.get());
        self.activity_since.set(now);
    }

    pub fn stop_timing_nodes(&self) {
        self.times_nodes.set(false);
    }

    pub fn origin(&self) -> Duration {
        self.origin.get()
    }

    /// A reading of the clock, as a time in the trace.
    pub fn ms(&self, time: Duration) -> f64 {
        milliseconds(time.saturating_sub(self.origin.get()))
    }

    pub fn now_ms(&self) -> f64 {
        self.ms(self.pacer.now())
    }

    pub fn count(&self, node: NodeId, update: impl FnOnce(&mut Actual)) {
        update(&mut self.actuals.borrow_mut()[node as usize]);
    }

    pub fn peak(&self, node: NodeId) -> Rc<Cell<u64>> {
        self.peaks[node as usize].clone()
    }

    /// Books time to `state` and `node` until the guard is dropped.
    pub fn enter(&self, state: State, node: Option<NodeId>) -> ActivityGuard<'_> {
        self.enter_at(self.pacer.now(), Activity { state, node }, None)
    }

    /// A call of a node, whose whole length EXPLAIN ANALYZE counts, children and waits included.
    pub fn visit(&self, node: NodeId, before_first_row: bool) -> Option<ActivityGuard<'_>> {
        if !self.times_nodes.get() {
            return None;
        }
        // A root is called from outside the plan, after work or waits that were not charged.
        let now = if self.activity.get().node.is_none() { self.pacer.now() } else { self.pacer.recent() };
        Some(self.enter_at(now, Activity { state: State::Working, node: Some(node) }, Some((node, before_first_row))))
    }

    fn enter_at(&self, entered: Duration, activity: Activity, visit: Option<(NodeId, bool)>) -> ActivityGuard<'_> {
        ActivityGuard { profile: self, entered, previous: self.switch(activity, entered), visit }
    }

    /// Awaits something that another process has to do.
    pub async fn wait<T>(&self, state: State, node: Option<NodeId>, event: impl Future<Output = T>) -> T {
        let _stint = self.enter(state, node);
        event.await
    }

    /// Adds what a worker measured to the same nodes' figures here.
    pub fn add_worker(&self, worker: u32, measured: &[Actual]) {
        for (actual, share) in self.actuals.borrow_mut().iter_mut().zip(measured).filter(|(_, share)| share.loops > 0) {
            actual.loops += share.loops;
            actual.rows += share.rows;
            actual.bytes += share.bytes;
            actual.rows_removed += share.rows_removed;
            actual.rows_removed_by_join_filter += share.rows_removed_by_join_filter;
            actual.rows_removed_by_join_keys += share.rows_removed_by_join_keys;
            actual.startup_ms += share.startup_ms;
            actual.total_ms += share.total_ms;
            actual.work_ms += share.work_ms;
            actual.wait_ms += share.wait_ms;
            actual.peak_bytes = actual.peak_bytes.max(share.peak_bytes);
            let at = actual.workers.partition_point(|known| known.worker < worker);
            if actual.workers.get(at).is_none_or(|known| known.worker != worker) {
                actual.workers.insert(at, WorkerShare { worker, ..WorkerShare::default() });
            }
            let known = &mut actual.workers[at];
            known.loops += share.loops;
            known.rows += share.rows;
            known.startup_ms += share.startup_ms;
            known.total_ms += share.total_ms;
        }
    }

    /// Each node's figures, the lane, and the time at which it ends.
    pub fn finish(&self) -> (Vec<Actual>, LaneRecorder, f64) {
        let now = self.pacer.now();
        self.close_span(self.activity.get(), now);
        let mut actuals = self.actuals.borrow().clone();
        for (actual, peak) in actuals.iter_mut().zip(&self.peaks) {
            actual.peak_bytes = actual.peak_bytes.max(peak.get());
        }
        (actuals, self.lane.take(), self.ms(now))
    }

    fn switch(&self, next: Activity, now: Duration) -> Activity {
        let ended = self.activity.replace(next);
        if now == self.activity_since.get() && ended.state == State::Working && next.state == State::Working {
            return ended;
        }
        let spent = milliseconds(now.saturating_sub(self.activity_since.replace(now)));
        if let Some(node) = ended.node {
            self.count(node, |actual| match ended.state {
                State::Working => actual.work_ms += spent,
                _ => actual.wait_ms += spent,
            });
        }
        let since = |time: &Cell<Duration>| now.saturating_sub(time.get());
        let sample_is_due = self.samples_work && since(&self.span_since) * WORK_SAMPLES >= since(&self.origin);
        if ended.state != State::Working || next.state != State::Working || sample_is_due {
            self.close_span(ended, now);
        }
        ended
    }

    fn close_span(&self, activity: Activity, now: Duration) {
        let since = self.span_since.replace(now);
        if now > since {
            let node = activity.node.filter(|_| activity.state != State::Working || self.samples_work);
            self.lane.borrow_mut().push(Span { node, ..Span::new(activity.state, self.ms(since), self.ms(now)) });
        }
    }
}

pub struct ActivityGuard<'a> {
    profile: &'a Profile,
    entered: Duration,
    previous: Activity,
    visit: Option<(NodeId, bool)>,
}

impl Drop for ActivityGuard<'_> {
    fn drop(&mut self) {
        let (pacer, is_nested) = (&self.profile.pacer, self.visit.is_some() && self.previous.node.is_some());
        let now = if is_nested { pacer.recent() } else { pacer.now() };
        self.profile.switch(self.previous, now);
        if let Some((node, before_first_row)) = self.visit.filter(|_| now > self.entered) {
            let spent = milliseconds(now.saturating_sub(self.entered));
            self.profile.count(node, |actual| {
                actual.total_ms += spent;
                if before_first_row {
                    actual.startup_ms += spent;
                }
            });
        }
    }
}
