//! Walks a trace from its end to its start. At each wait it crosses to the lane that ended the wait, and stays there
//! until that lane was itself waiting for the coordinator.

use super::{CriticalPath, Part, Step};
use crate::{Lane, LaneKind, Span, State, Trace};

const COORDINATOR: usize = 0;

#[derive(Clone, Copy)]
struct Trip<'a> {
    lane: usize,
    index: usize,
    span: &'a Span,
}

struct Walk<'a> {
    trace: &'a Trace,
    /// Every request, and those that were merged or given up. Both are in order of their ends.
    trips: Vec<Trip<'a>>,
    open_ended: Vec<Trip<'a>>,
    /// For each lane, the share of its merged spans that lay between requests.
    idle_shares: Vec<f64>,
    /// Everything after this time has been booked.
    now: f64,
    trips_in_a_row: f64,
    path: CriticalPath,
}

pub fn backwards(trace: &Trace) -> CriticalPath {
    let mut trips: Vec<Trip> = lanes_of(trace, LaneKind::Connection)
        .flat_map(|(lane, it)| it.spans.iter().enumerate().map(move |(index, span)| Trip { lane, index, span }))
        .filter(|trip| trip.span.length_ms() > 0.0)
        .collect();
    trips.sort_by(|a, b| a.span.end_ms.total_cmp(&b.span.end_ms));
    let mut walk = Walk {
        trace,
        open_ended: trips.iter().copied().filter(|trip| trip.span.count > 1 || was_given_up(trace, trip)).collect(),
        trips,
        idle_shares: trace.lanes.iter().map(idle_share).collect(),
        now: trace.total_ms,
        trips_in_a_row: 0.0,
        path: CriticalPath::default(),
    };
    while walk.now > 0.0 {
        walk.follow_coordinator();
    }
    walk.path.steps.reverse();
    walk.path.trips.reverse();
    CriticalPath { trips_in_a_row: walk.trips_in_a_row.round() as u64, ..walk.path }
}

impl<'a> Walk<'a> {
    fn follow_coordinator(&mut self) {
        let span = match self.trace.lanes.first().and_then(|lane| begun_before(lane, self.now).last()) {
            Some(span) if span.end_ms >= self.now => span,
            earlier => return self.book(COORDINATOR, earlier.map_or(0.0, |span| span.end_ms), Part::Coordinator, &[]),
        };
        self.path.is_approximate |= span.count > 1;
        let awaited = self.awaited_part(span);
        if work_share(span) >= 0.5 {
            return self.book(COORDINATOR, span.start_ms, awaited, &[(Part::Coordinator, work_share(span))]);
        }
        if !self.is_gather(span)
            && let Some(trip) = self.awaited_trip(span)
        {
            // What follows the reply is a timer's lateness or, in a merged span, the handling of the reply.
            self.book(COORDINATOR, trip.span.end_ms, if span.count > 1 { Part::Coordinator } else { awaited }, &[]);
            return self.follow_connection(trip);
        }
        match self.awaited_worker(span).filter(|_| span.state != State::Closing) {
            Some((lane, active_ms)) => {
                self.book(lane, active_ms, Part::Network, &[]);
                self.follow_worker(lane);
            }
            None => self.book(COORDINATOR, span.start_ms, awaited, &[(Part::Coordinator, work_share(span))]),
        }
    }

    fn follow_connection(&mut self, trip: Trip) {
        let Trip { lane, mut index, .. } = trip;
        let (trace, pipelines) = (self.trace, self.trace.protocol == "pipelined");
        let spans = &trace.lanes[lane].spans;
        loop {
            let span = &spans[index];
            let on_chain = (self.now - span.start_ms) / span.length_ms().max(f64::MIN_POSITIVE);
            let idle = (Part::Coordinator, if span.count > 1 { self.idle_shares[lane] } else { 0.0 });
            match span.state {
                State::Starting => self.book(lane, span.start_ms, Part::SetUp, &[idle]),
                State::Closing => self.book(lane, span.start_ms, Part::Closing, &[idle]),
                _ => self.book(lane, span.start_ms, Part::Network, &[(Part::Shard, work_share(span)), idle]),
            }
            self.path.is_approximate |= span.count > 1;
            self.path.trips.push((lane, index));
            // In a pipeline, a request that was already on its way is drawn from the end of the one before it.
            if !(pipelines && index > 0 && spans[index - 1].end_ms == span.start_ms) {
                self.trips_in_a_row += if span.count > 1 {
                    on_chain * f64::from(span.count)
                } else {
                    span.command().map_or(1.0, |(_, trips)| trips.into())
                };
                return;
            }
            index -= 1;
        }
    }

    fn follow_worker(&mut self, lane: usize) {
        let lanes = &self.trace.lanes;
        for span in begun_before(&lanes[lane], self.now).iter().rev() {
            // Moving a worker's times to the leader's clock may leave a rounding error between its spans.
            if self.now - span.end_ms > 1e-6 || self.now <= 0.0 {
                return;
            }
            self.path.is_approximate |= span.count > 1;
            if !is_active(span)
                && let Some(leader_ms) = last_active(&lanes[COORDINATOR], span.start_ms, self.now)
            {
                return self.book(lane, leader_ms, Part::Network, &[]);
            }
            let rest = if span.state == State::Starting { Part::SetUp } else { Part::Network };
            self.book(lane, span.start_ms, rest, &[(Part::Workers, work_share(span))]);
        }
    }

    /// What a wait counts as when the chain stays with the coordinator.
    fn awaited_part(&self, wait: &Span) -> Part {
        match wait.state {
            State::Starting => Part::SetUp,
            State::Closing => Part::Closing,
            _ if self.is_gather(wait) || self.trips.is_empty() => Part::Workers,
            _ => Part::Network,
        }
    }

    fn is_gather(&self, wait: &Span) -> bool {
        let has_workers = self.trace.lanes.last().is_some_and(|lane| lane.kind == LaneKind::Worker);
        let mut queues = self.trace.queues.iter();
        has_workers && queues.any(|queue| queue.kind == LaneKind::Worker && Some(queue.node) == wait.node)
    }

    fn awaited_trip(&self, wait: &Span) -> Option<Trip<'a>> {
        let later = &self.open_ended[self.open_ended.partition_point(|trip| trip.span.end_ms < self.now)..];
        let under_way = || later.iter().take(self.trace.lanes.len()).filter(|trip| trip.span.start_ms < self.now);
        let merged = under_way().find(|trip| trip.span.count > 1).copied();
        let answered = self.answered_during(wait);
        if wait.count > 1 { merged.or(answered) } else { answered.or(merged) }.or(under_way().next().copied())
    }

    /// The request whose reply ended a wait. Others may be answered at nearly the same time, unread.
    fn answered_during(&self, wait: &Span) -> Option<Trip<'a>> {
        let ended = &self.trips[..self.trips.partition_point(|trip| trip.span.end_ms <= self.now)];
        let mut replies = ended.iter().rev().take_while(|trip| trip.span.end_ms > wait.start_ms).copied();
        let latest = replies.clone().next()?;
        let stops_executor = |span: &Span| matches!(span.state, State::Starting | State::Closing);
        let fitting = if wait.count > 1 {
            let earliest = latest.span.start_ms.max(latest.span.end_ms - wait.work_ms);
            replies.take_while(|trip| trip.span.end_ms >= earliest).find(|trip| stops_executor(trip.span))
        } else {
            replies.find(|trip| trip.span.state == State::Failed || stops_executor(trip.span) == stops_executor(wait))
        };
        fitting.or(Some(latest))
    }

    /// The worker that was last active during a wait, and until when. A trace does not say whose message ended the
    /// wait, so of several the one that finishes last is taken.
    fn awaited_worker(&self, wait: &Span) -> Option<(usize, f64)> {
        let workers = lanes_of(self.trace, LaneKind::Worker).filter_map(|(index, lane)| {
            Some((index, last_active(lane, wait.start_ms, self.now)?, lane.spans.last()?.end_ms))
        });
        let chosen = workers.max_by(|a, b| a.1.total_cmp(&b.1).then(a.2.total_cmp(&b.2)));
        chosen.map(|(lane, active_ms, _)| (lane, active_ms))
    }

    /// Books the time from `start_ms` until now: these shares of it to their parts, and what is left to `rest`.
    fn book(&mut self, lane: usize, start_ms: f64, rest: Part, shares: &[(Part, f64)]) {
        let (start_ms, end_ms) = (start_ms.max(0.0), self.now);
        if start_ms >= end_ms {
            return;
        }
        let mut left = end_ms - start_ms;
        for &(part, share) in shares {
            let ms = left.min(share * (end_ms - start_ms));
            self.path.parts[part as usize] += ms;
            left -= ms;
        }
        self.path.parts[rest as usize] += left;
        match self.path.steps.last_mut() {
            Some(later) if later.lane == lane => later.start_ms = start_ms,
            _ => self.path.steps.push(Step { lane, start_ms, end_ms }),
        }
        self.now = start_ms;
    }
}

fn lanes_of(trace: &Trace, kind: LaneKind) -> impl Iterator<Item = (usize, &Lane)> {
    trace.lanes.iter().enumerate().filter(move |(_, lane)| lane.kind == kind)
}

fn begun_before(lane: &Lane, ms: f64) -> &[Span] {
    &lane.spans[..lane.spans.partition_point(|span| span.start_ms < ms)]
}

fn was_given_up(trace: &Trace, trip: &Trip) -> bool {
    trace.lanes[trip.lane].spans.get(trip.index + 1).is_some_and(|next| next.label.as_deref() == Some("CANCEL"))
}

fn is_active(span: &Span) -> bool {
    matches!(span.state, State::Working | State::Receiving | State::Starting)
}

/// The last moment of an interval at which a process was not waiting for another.
fn last_active(lane: &Lane, start_ms: f64, end_ms: f64) -> Option<f64> {
    let mut spans = begun_before(lane, end_ms).iter().rev().take_while(|span| span.end_ms > start_ms);
    spans.find(|span| is_active(span)).map(|span| span.end_ms.min(end_ms))
}

fn work_share(span: &Span) -> f64 {
    if span.state == State::Working && span.count == 1 {
        return 1.0;
    }
    (span.work_ms / span.length_ms().max(f64::MIN_POSITIVE)).min(1.0)
}

fn idle_share(lane: &Lane) -> f64 {
    let drawn: f64 = lane.spans.iter().map(Span::length_ms).sum();
    let merged: f64 = lane.spans.iter().filter(|span| span.count > 1).map(Span::length_ms).sum();
    if merged > 0.0 { ((drawn - lane.totals.sum()) / merged).clamp(0.0, 1.0) } else { 0.0 }
}
