//! A query's timeline in text: a line for each lane, and a character for each sixtieth of the time.

use fanin::model::format::{counted, duration, percent};
use fanin::model::{Lane, LaneKind, Record, State, Totals, Trace};
use unicode_width::UnicodeWidthStr;

const CELLS: usize = 60;

const KEY: [(State, char, &str); 8] = [
    (State::Starting, '/', "starting"),
    (State::Working, '#', "working"),
    (State::InFlight, '=', "FETCH in flight"),
    (State::Waiting, '.', "waiting"),
    (State::Receiving, '~', "receiving data"),
    (State::Blocked, '!', "blocked"),
    (State::Closing, '\\', "closing"),
    (State::Failed, 'X', "failed"),
];

pub fn draw(trace: &Trace, record: &Record) -> String {
    let name_of = |lane: &Lane| lane.name.replace(char::is_control, " ");
    let margin = trace.lanes.iter().map(|lane| name_of(lane).width()).max().unwrap_or(0);
    let rows: Vec<String> = trace.lanes.iter().map(|lane| cells(lane, trace.total_ms)).collect();

    let mut lines = vec![heading(trace, record)];
    for (lane, row) in trace.lanes.iter().zip(&rows) {
        let name = name_of(lane);
        lines.push(format!("{name}{} |{row}| {}", " ".repeat(margin - name.width()), busy(lane, trace.total_ms)));
    }
    lines.push(format!("{:margin$} 0{:>width$}", "", duration(trace.total_ms), width = CELLS + 1));
    let used = KEY.iter().filter(|(_, mark, _)| rows.iter().any(|row| row.contains(*mark)));
    lines.push(used.map(|(_, mark, meaning)| format!("{mark} {meaning}")).collect::<Vec<_>>().join("   "));
    lines.join("\n").replace('\u{a0}', " ") + "\n\n"
}

fn heading(trace: &Trace, record: &Record) -> String {
    let facts = [
        Some(format!("Timeline ({}): {}{}", record.clock.label(), duration(trace.total_ms), record.for_whom())),
        trace.first_row_ms.map(|ms| format!("first row at {}", duration(ms))),
        (trace.round_trips > 0).then(|| counted(trace.round_trips, "round trip")),
        (trace.worker_messages > 0).then(|| counted(trace.worker_messages, "worker message")),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Each cell shows the state that took most of its time, or a failure however short.
fn cells(lane: &Lane, total_ms: f64) -> String {
    let cell = |index: usize| {
        let [start, end] = [index, index + 1].map(|edge| total_ms * edge as f64 / CELLS as f64);
        let later = &lane.spans[lane.spans.partition_point(|span| span.end_ms <= start)..];
        let mut spent = Totals::default();
        for span in later.iter().take_while(|span| span.start_ms < end) {
            let overlap = span.end_ms.min(end) - span.start_ms.max(start);
            *spent.of(span.state) += if span.state == State::Failed { f64::INFINITY } else { overlap };
        }
        let marks = KEY.iter().map(|&(state, mark, _)| (*spent.of(state), mark)).filter(|(ms, _)| *ms > 0.0);
        marks.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(' ', |(_, mark)| mark)
    };
    (0..CELLS).map(cell).collect()
}

fn busy(lane: &Lane, total_ms: f64) -> String {
    match lane.kind {
        LaneKind::Connection => format!("in use {}", percent(lane.totals.sum(), total_ms)),
        LaneKind::Coordinator | LaneKind::Worker => format!("works {}", percent(lane.totals.working, total_ms)),
    }
}
