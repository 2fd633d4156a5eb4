//! The rows of one run's timeline, and their heights.

use fanin_model::{Lane, LaneKind, Span, State, Totals};

use super::{STATES, state_word};
use crate::format::{counted, percent};
use crate::run::{Run, node_name};

/// The lowest track that still has room for words.
pub const LEGIBLE_PX: f64 = 15.0;
const LEAD_PX: f64 = 30.0;
const FULL_PX: f64 = 30.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    pub name: String,
    /// `None` for a plan node's share of the coordinator's lane.
    pub kind: Option<LaneKind>,
    pub spans: Vec<Span>,
    /// What the track mostly did.
    pub summary: String,
}

/// A track for each lane. A coordinator that works alone is also split by plan node.
pub fn tracks(run: &Run) -> Vec<Track> {
    let lanes = run.trace().map_or(&[][..], |trace| &trace.lanes);
    let mut tracks: Vec<_> = lanes.iter().map(|lane| lane_track(lane, run.total_ms())).collect();
    if let ([alone], true) = (lanes, is_split_by_node(run)) {
        tracks.extend(run.nodes().into_iter().filter_map(|node| {
            let spans: Vec<_> = alone.spans.iter().filter(|span| span.node == Some(node.id)).cloned().collect();
            let summary = format!("{} of the time", percent(node.actual.as_ref()?.work_ms, run.total_ms()));
            (!spans.is_empty()).then(|| Track { name: node_name(node), kind: None, spans, summary })
        }));
    }
    tracks
}

pub fn is_split_by_node(run: &Run) -> bool {
    run.trace()
        .is_some_and(|trace| matches!(&trace.lanes[..], [alone] if alone.spans.iter().any(|span| span.node.is_some())))
}

fn lane_track(lane: &Lane, total_ms: f64) -> Track {
    let summary = if lane.kind == LaneKind::Connection {
        counted(lane.spans.iter().map(|span| u64::from(span.count)).sum(), "message")
    } else {
        let (state, ms) = main_state(lane.totals);
        format!("{} {}", percent(ms, total_ms), state_word(state))
    };
    Track { name: lane.name.clone(), kind: Some(lane.kind), spans: lane.spans.clone(), summary }
}

fn main_state(mut totals: Totals) -> (State, f64) {
    let times = STATES.map(|state| (state, *totals.of(state)));
    times.into_iter().fold(times[0], |most, time| if time.1 > most.1 { time } else { most })
}

/// The span under way at a time.
pub fn span_at(spans: &[Span], ms: f64) -> Option<&Span> {
    spans.get(spans.partition_point(|span| span.end_ms <= ms)).filter(|span| span.start_ms <= ms)
}

/// The vertical layout. The first track keeps its height; the others get thinner to share the room.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rows {
    pub count: usize,
    pub pitch: f64,
}

impl Rows {
    pub fn new(count: usize, room: f64, expanded: bool) -> Rows {
        let least = if expanded { LEGIBLE_PX + 3.0 } else { 1.0 };
        Rows { count, pitch: (room / count.saturating_sub(1).max(1) as f64).clamp(least, FULL_PX) }
    }

    pub fn is_legible(&self) -> bool {
        self.pitch >= LEGIBLE_PX
    }

    pub fn top(&self, track: usize) -> f64 {
        if track == 0 { 0.0 } else { LEAD_PX + (track - 1) as f64 * self.pitch }
    }

    pub fn bar_height(&self, track: usize) -> f64 {
        if track == 0 { LEAD_PX - 6.0 } else { self.pitch * 0.84 }
    }

    pub fn height(&self) -> f64 {
        self.top(self.count)
    }

    pub fn track_at(&self, y: f64) -> usize {
        let track = if y < LEAD_PX { 0 } else { 1 + ((y - LEAD_PX) / self.pitch) as usize };
        track.min(self.count.saturating_sub(1))
    }
}
