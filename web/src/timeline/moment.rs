//! One sentence on what is happening at a time.

use fanin_model::{Lane, LaneKind, Span, State};

use super::tracks::span_at;
use super::{STATES, state_word};
use crate::format::{bytes, counted, duration};
use crate::run::{Run, node_name};

pub fn describe(run: &Run, ms: f64) -> String {
    let Some((coordinator, others)) = run.trace().and_then(|trace| trace.lanes.split_first()) else {
        return String::new();
    };
    if ms > run.total_ms() {
        return format!("The client has had control back for {}.", duration(ms - run.total_ms()));
    }
    let planning_ms = run.record.plan.as_ref().and_then(|plan| plan.planning_ms).unwrap_or(0.0);
    let own = match span_at(&coordinator.spans, ms) {
        Some(span) => own_clause(run, span),
        None if ms <= planning_ms => "The coordinator is planning".to_owned(),
        None => "The coordinator is between steps".to_owned(),
    };
    let clauses: Vec<_> = [connections(others, ms), workers(others, ms)].into_iter().flatten().collect();
    let is_working = span_at(&coordinator.spans, ms).is_none_or(|span| span.state == State::Working);
    let link = if is_working { ", while" } else { ":" };
    if clauses.is_empty() { format!("{own}.") } else { format!("{own}{link} {}.", clauses.join("; ")) }
}

fn own_clause(run: &Run, span: &Span) -> String {
    let node = span.node.and_then(|id| run.node(id)).map_or("The coordinator".to_owned(), node_name);
    match span.state {
        State::Starting => "The coordinator is waiting for set-up".to_owned(),
        State::Closing => "The coordinator is closing down".to_owned(),
        State::Failed => format!("{node} has failed"),
        state if span.count > 1 => format!("{node} is mostly {}", state_word(state)),
        state => format!("{node} is {}", state_word(state)),
    }
}

fn connections(lanes: &[Lane], ms: f64) -> Option<String> {
    let all: Vec<_> = lanes.iter().filter(|lane| lane.kind == LaneKind::Connection).collect();
    let busy: Vec<_> = all.iter().filter_map(|lane| Some((&lane.name, span_at(&lane.spans, ms)?))).collect();
    let command = |span: &Span| span.label.clone().unwrap_or("request".to_owned());
    let Some((name, first)) = busy.first() else {
        return (!all.is_empty()).then(|| "no request is in flight".to_owned());
    };
    let what = if busy.iter().all(|(_, span)| span.label == first.label) { command(first) } else { "request".into() };
    let active = match busy.len() {
        1 => format!("{name} has a {what} in flight"),
        count if count == all.len() => format!("all {count} connections have a {what} in flight"),
        count => format!("{count} connections have a {what} in flight"),
    };
    Some(match all.len() - busy.len() {
        0 => active,
        1 => format!("{active}, and 1 connection is idle"),
        idle => format!("{active}, and {idle} connections are idle"),
    })
}

fn workers(lanes: &[Lane], ms: f64) -> Option<String> {
    let workers = lanes.iter().filter(|lane| lane.kind == LaneKind::Worker);
    let states: Vec<_> = workers.filter_map(|lane| Some(span_at(&lane.spans, ms)?.state)).collect();
    let groups = STATES.into_iter().filter_map(|state| {
        let count = states.iter().filter(|other| **other == state).count() as u64;
        let doing = match state {
            State::Blocked => "blocked by a full queue",
            State::Receiving => "receiving table data",
            state => state_word(state),
        };
        (count > 0).then(|| format!("{} {} {doing}", counted(count, "worker"), if count == 1 { "is" } else { "are" }))
    });
    Some(groups.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

/// The facts of one span, for the line under the timeline.
pub fn span_facts(run: &Run, span: &Span) -> String {
    let what = match (&span.label, span.count) {
        (Some(label), 1) => label.clone(),
        (Some(label), count) => counted(count.into(), label),
        (None, 1) => state_word(span.state).to_owned(),
        (None, count) => format!("{}, mostly {}", counted(count.into(), "span"), state_word(span.state)),
    };
    let facts = [
        Some(what),
        Some(duration(span.end_ms - span.start_ms)),
        (span.label.is_some() && span.work_ms > 0.0).then(|| format!("{} on the shard", duration(span.work_ms))),
        (span.rows > 0).then(|| counted(span.rows, "row")),
        (span.bytes > 0).then(|| bytes(span.bytes)),
        span.node.and_then(|id| run.node(id)).map(node_name),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
