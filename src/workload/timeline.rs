//! Joins a transaction's traces and waits into one timeline.

use fanin_model::format::excerpt;
use fanin_model::workload::SlowTransaction;
use fanin_model::{Lane, LaneKind, Span, State, Trace};

use super::tally::Transaction;
use crate::runtime::{COORDINATOR, milliseconds};
use crate::types::sort_by;

pub(super) fn draw(
    Transaction { client, due, ended, error, statements, mut waits, traces, .. }: Transaction,
) -> SlowTransaction {
    let (due_ms, latency_ms) = (milliseconds(due), milliseconds(ended - due));
    waits.iter_mut().for_each(|wait| wait.start_ms -= due_ms);
    let (mut trace, mut idle) = (Trace::default(), Vec::new());
    for (end, mut part) in traces {
        part.lanes.iter_mut().flat_map(|lane| &mut lane.spans).for_each(|span| span.node = None);
        (trace.protocol, trace.cores) = (part.protocol.clone(), part.cores);
        trace.total_ms = milliseconds(end) - due_ms - part.total_ms;
        trace.append(part);
    }
    if trace.lanes.first().is_some_and(|lane| lane.kind == LaneKind::Coordinator) {
        idle = trace.lanes.remove(0).spans;
        idle.retain(|span| !matches!(span.state, State::Working | State::Blocked));
    }
    idle.extend(waits.iter().filter(|wait| wait.stops_the_coordinator()).map(|wait| Span {
        label: Some(wait.object()),
        ..Span::new(State::Blocked, wait.start_ms, wait.start_ms + wait.ms)
    }));
    // Rounding may put the last reply a hair after the end.
    let total_ms = idle.iter().map(|span| span.end_ms).fold(latency_ms, f64::max);
    trace.lanes.insert(0, coordinator_lane(idle, total_ms));
    (trace.executed_ms, trace.total_ms) = (total_ms, total_ms);
    let since_due = |time| milliseconds(time - due);
    SlowTransaction {
        client,
        latency_ms,
        error: error.map(|error| error.message.clone()),
        statements: statements
            .into_iter()
            .map(|(sql, began, ended)| (excerpt(&sql, 300), since_due(began), since_due(ended)))
            .collect(),
        waits,
        trace,
        ..SlowTransaction::default()
    }
}

/// Whenever the session waits for nothing else, it is working or waiting for a core.
fn coordinator_lane(mut idle: Vec<Span>, total_ms: f64) -> Lane {
    sort_by(&mut idle, |a, b| a.start_ms.total_cmp(&b.start_ms));
    let (spans, totals, transport, rtt_ms) = Default::default();
    let mut lane = Lane { kind: LaneKind::Coordinator, name: COORDINATOR.into(), transport, rtt_ms, spans, totals };
    let mut reached = 0.0;
    for span in idle.into_iter().chain([Span::new(State::Working, total_ms, total_ms)]) {
        let start_ms = span.start_ms.clamp(reached, total_ms);
        let end_ms = span.end_ms.clamp(start_ms, total_ms);
        for span in [Span::new(State::Working, reached, start_ms), Span { start_ms, end_ms, ..span }] {
            *lane.totals.of(span.state) += span.length_ms();
            lane.spans.extend((span.length_ms() > 1e-6).then_some(span));
        }
        reached = end_ms;
    }
    lane
}
