//! What one process, connection, shard or plan node did, from start to end.

use fanin_model::{Lane, Span, State};

use super::{Phase, Times};
use crate::cluster::traffic::trips;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Coordinator,
    Connection,
    /// One foreign scan's share of a connection.
    Shard,
    Worker,
    /// A plan node's share of the coordinator.
    Node,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Kind::Coordinator => "coordinator",
            Kind::Connection => "connection",
            Kind::Shard => "shard",
            Kind::Worker => "worker",
            Kind::Node => "plan node",
        }
    }
}

/// A span, and the phase that it is shown in.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub phase: Phase,
    pub span: Span,
}

impl Piece {
    pub fn recorded(span: &Span) -> Piece {
        Piece { phase: span.state.into(), span: span.clone() }
    }

    /// A stretch in which nothing was recorded.
    pub fn idle(phase: Phase, start_ms: f64, end_ms: f64, node: Option<u32>) -> Piece {
        Piece { phase, span: Span { node, ..Span::new(State::Waiting, start_ms, end_ms) } }
    }
}

#[derive(Debug, PartialEq)]
pub struct Strand {
    pub name: String,
    pub kind: Kind,
    /// The trace's lane that it comes from, and the queues that it fills.
    pub lane: usize,
    pub queues: Vec<usize>,
    /// In order of time, and never overlapping.
    pub pieces: Vec<Piece>,
    pub times: Times,
}

impl Strand {
    pub fn new(name: String, kind: Kind, lane: usize, mut pieces: Vec<Piece>) -> Strand {
        pieces.sort_by(|a, b| a.span.start_ms.total_cmp(&b.span.start_ms));
        let (mut times, mut reached) = (Times::default(), 0.0);
        for Piece { phase, span } in &mut pieces {
            // A merged span may reach into what was recorded elsewhere.
            span.start_ms = span.start_ms.max(reached);
            span.end_ms = span.end_ms.max(span.start_ms);
            reached = span.end_ms;
            times[*phase as usize] += span.length_ms();
        }
        Strand { name, kind, lane, queues: Vec::new(), pieces, times }
    }

    /// A whole lane with some pieces added. Its times are the lane's own, which merging leaves exact.
    pub fn of_lane(lane: &Lane, kind: Kind, index: usize, added: Vec<Piece>) -> Strand {
        use State::*;
        let (mut times, mut totals) = (Times::default(), lane.totals);
        for state in [Working, InFlight, Waiting, Receiving, Blocked, Starting, Closing, Failed] {
            times[Phase::from(state) as usize] = *totals.of(state);
        }
        added.iter().for_each(|piece| times[piece.phase as usize] += piece.span.length_ms());
        let pieces = lane.spans.iter().map(Piece::recorded).chain(added).collect();
        Strand { times, ..Strand::new(lane.name.clone(), kind, index, pieces) }
    }

    pub fn at(&self, ms: f64) -> Option<&Piece> {
        let next = self.pieces.get(self.pieces.partition_point(|piece| piece.span.end_ms <= ms));
        next.filter(|piece| piece.span.start_ms <= ms)
    }

    pub fn phase_at(&self, ms: f64) -> Option<Phase> {
        self.at(ms).map(|piece| piece.phase)
    }

    /// Whether it is idle, and the last thing that it did was to close.
    pub fn is_closed_at(&self, ms: f64) -> bool {
        let begun = &self.pieces[..self.pieces.partition_point(|piece| piece.span.start_ms <= ms)];
        begun.last().is_some_and(|piece| piece.phase == Phase::Closing && piece.span.end_ms <= ms)
    }

    /// The pieces that touch an interval.
    pub fn between(&self, start_ms: f64, end_ms: f64) -> &[Piece] {
        let pieces = &self.pieces[self.pieces.partition_point(|piece| piece.span.end_ms < start_ms)..];
        &pieces[..pieces.partition_point(|piece| piece.span.start_ms <= end_ms)]
    }

    pub fn ms(&self, phase: Phase) -> f64 {
        self.times[phase as usize]
    }

    /// The time that it was neither waiting its turn nor done.
    pub fn busy_ms(&self) -> f64 {
        self.times.iter().sum::<f64>() - self.ms(Phase::Done) - self.ms(Phase::Queued) - self.ms(Phase::Waiting)
    }

    /// A shard's own part of its round trips.
    pub fn work_ms(&self) -> f64 {
        self.pieces.iter().map(|piece| piece.span.work_ms).sum()
    }

    pub fn messages(&self) -> u64 {
        self.pieces.iter().map(|piece| trips(&piece.span)).sum()
    }
}

#[cfg(test)]
pub fn piece(start_ms: f64, end_ms: f64, state: State, label: Option<&str>) -> Piece {
    Piece::recorded(&Span { label: label.map(str::to_owned), ..Span::new(state, start_ms, end_ms) })
}
