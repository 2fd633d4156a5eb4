//! What one connection did, for the trace: its lane and its totals.

use std::rc::Rc;
use std::time::Duration;

use fanin_model::{Lane, LaneKind, Span, State, Trace};
use litemap::LiteMap;

use super::network::Cargo;
use super::trip::{Arrival, Trip};
use crate::catalog::{Protocol, Server};
use crate::exec::profile::Profile;
use crate::plan::NodeId;
use crate::runtime::{LaneRecorder, milliseconds};

pub(super) struct Log {
    profile: Rc<Profile>,
    protocol: Protocol,
    lane: LaneRecorder,
    /// Where the lane's last span ends. Pipelined requests overlap, and each is drawn from there.
    drawn_until: Duration,
    /// When the last reply came, on the whole connection and for each scan. A request sent before then overlapped
    /// another, and cost no round trip of its own.
    answered: Duration,
    answered_for: LiteMap<NodeId, Duration>,
    /// Since when each scan has been queued for the connection, and the times that it was before.
    queued_since: LiteMap<NodeId, Duration>,
    queued: LiteMap<NodeId, LaneRecorder>,
    round_trips: u64,
    rows: u64,
    bytes: u64,
    /// The rows and the bytes that went the other way.
    sent: [u64; 2],
}

impl Log {
    pub fn new(profile: Rc<Profile>, protocol: Protocol) -> Log {
        let (lane, drawn_until, answered, answered_for, queued_since, queued) = Default::default();
        let (round_trips, rows, bytes) = (0, 0, 0);
        Log {
            profile,
            protocol,
            lane,
            drawn_until,
            answered,
            answered_for,
            queued_since,
            queued,
            round_trips,
            rows,
            bytes,
            sent: [0; 2],
        }
    }

    pub fn queued(&mut self, node: NodeId, now: Duration) {
        self.queued_since.entry(node).or_insert(now);
    }

    pub fn sent(&mut self, trip: &Trip) {
        if let Some((node, since)) = trip.node.and_then(|node| Some((node, self.queued_since.remove(&node)?))) {
            self.end_queueing(node, since, self.profile.ms(trip.sent));
        }
    }

    fn end_queueing(&mut self, node: NodeId, since: Duration, end_ms: f64) {
        let span = Span::new(State::Waiting, self.profile.ms(since).min(end_ms), end_ms);
        self.queued.entry(node).or_default().push(Span { node: Some(node), ..span });
    }

    pub fn answered(&mut self, trip: &Trip, arrival: &Arrival) {
        self.count_trips(trip, arrival.at, arrival.trips.round() as u64);
        let scaled = |amount: usize| (amount as f64 * arrival.growth).round() as u64;
        let fetched =
            arrival.outcome.iter().flatten().filter(|_| trip.state == State::InFlight && !trip.cargo.returns_nothing);
        let rows: u64 = fetched.map(|batch| scaled(batch.rows)).sum();
        let bytes = if rows > 0 { scaled(arrival.bytes) } else { 0 };
        if trip.cargo.relayed.is_none() {
            (self.rows, self.bytes) = (self.rows + rows, self.bytes + bytes);
            self.sent = [self.sent[0] + trip.cargo.rows, self.sent[1] + trip.cargo.bytes];
        }
        let (rows, bytes) = (rows + trip.cargo.rows, bytes + trip.cargo.bytes);
        let state = if arrival.outcome.is_ok() { trip.state } else { State::Failed };
        // Nobody waits for a pipeline's other commands, so they are drawn as part of its stream.
        if !self.protocol.pipelines() || trip.cargo.step.is_some() || matches!(state, State::InFlight | State::Failed) {
            let span = self.span(trip, state, arrival.at);
            let work_ms = milliseconds(arrival.shard_work).min(span.end_ms - span.start_ms);
            self.lane.push(Span { rows, bytes, work_ms, ..span });
        }
    }

    /// Notes that the oldest request in flight was given up.
    pub fn cancelled(&mut self, trip: &Trip, now: Duration) {
        self.count_trips(trip, now, 1);
        let state = if self.protocol.pipelines() { State::InFlight } else { trip.state };
        let span = self.span(trip, state, now);
        let cancel =
            Span { state: State::Closing, start_ms: span.end_ms, label: Some("CANCEL".into()), ..span.clone() };
        self.lane.push(span);
        self.lane.push(cancel);
    }

    pub fn write_to(&mut self, trace: &mut Trace, server: &Server, transport: &str) {
        for (node, since) in std::mem::take(&mut self.queued_since) {
            self.end_queueing(node, since, trace.executed_ms);
        }
        trace.queued.extend(std::mem::take(&mut self.queued).into_iter().flat_map(|(_, lane)| lane.into_spans()));
        trace.round_trips += self.round_trips;
        trace.rows_shipped += self.rows;
        trace.bytes_shipped += self.bytes;
        trace.rows_sent += self.sent[0];
        trace.bytes_sent += self.sent[1];
        let lane = std::mem::take(&mut self.lane).finish(LaneKind::Connection, server.name.clone());
        trace.lanes.push(Lane {
            transport: Some(transport.to_owned()),
            rtt_ms: Some(milliseconds(server.rtt)),
            ..lane
        });
    }

    fn count_trips(&mut self, trip: &Trip, ended: Duration, count: u64) {
        let pipelines = self.protocol.pipelines();
        let stands_alone = |answered: &mut Duration| std::mem::replace(answered, ended) <= trip.sent || !pipelines;
        self.round_trips += count * u64::from(stands_alone(&mut self.answered));
        if let Some(node) = trip.node
            && stands_alone(self.answered_for.entry(node).or_default())
        {
            self.profile.count(node, |actual| actual.messages += count);
        }
    }

    fn span(&mut self, trip: &Trip, state: State, ended: Duration) -> Span {
        let began = trip.sent.max(self.drawn_until);
        self.drawn_until = ended.max(began);
        let label = match trip.cargo {
            Cargo { trips: trips @ 2.., .. } => format!("{} ×{trips}", trip.command),
            Cargo { rows: 0, step: None, .. } if self.protocol.pipelines() => "STREAM".into(),
            _ => trip.command.into(),
        };
        let span = Span::new(state, self.profile.ms(began), self.profile.ms(self.drawn_until));
        Span { node: trip.node, label: Some(label), ..span }
    }
}
