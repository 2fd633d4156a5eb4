//! The figures of one run: what follows `before.` or `after.` in a formula.

use super::formula::{Unit, Value};
use fanin_model::critical::CriticalPath;
use fanin_model::rows::{RowStep, SmallTable};
use fanin_model::workload::{WaitKind, Workload};
use fanin_model::{Actual, LaneKind, PlanNode, Record, Span, State, Totals, Trace};
use fanin_syntax::lexer::tokens;

pub fn total_ms(record: &Record) -> f64 {
    record.trace.as_ref().map_or(record.elapsed_ms, |trace| trace.total_ms)
}

/// `None` if no run has such a figure.
pub fn of_run(record: Option<&Record>, figure: &str) -> Option<Value> {
    let Some(record) = record else { return of_run(Some(&Record::default()), figure).map(|_| Value::Missing) };
    let untraced = Trace::default();
    let trace = record.trace.as_ref().unwrap_or(&untraced);
    let lanes = |kind| trace.lanes.iter().filter(move |lane| lane.kind == kind);
    let coordinator = lanes(LaneKind::Coordinator).next().map_or(Totals::default(), |lane| lane.totals);
    let ms = |ms: f64| Value::Number(ms, Unit::Milliseconds);
    let count = |count: u64| Value::Number(count as f64, Unit::None);
    let text = |text: Option<&String>| text.map_or(Value::Missing, |text| Value::Text(text.clone()));
    let spans = || lanes(LaneKind::Connection).flat_map(|lane| &lane.spans);
    let sent = |commands: &[&str]| {
        let is_one = |span: &&Span| span.label.as_deref().is_some_and(|label| commands.contains(&label));
        count(spans().filter(is_one).map(|span| u64::from(span.count)).sum())
    };
    let in_flight = || spans().filter(|span| span.state == State::InFlight);
    let titles = || record.nodes().into_iter().map(|node| node.title.as_str());
    Some(match figure {
        "total" => ms(total_ms(record)),
        "first_row" => trace.first_row_ms.map_or(Value::Missing, ms),
        "starting" => ms(coordinator.starting),
        "waiting" => ms(coordinator.waiting),
        "working" => ms(coordinator.working),
        "closing" => ms(coordinator.closing),
        "blocked" => ms(lanes(LaneKind::Worker).map(|lane| lane.totals.blocked).sum()),
        "append_waiting" => ms(waited(record, "Append")),
        "scan_waiting" => ms(waited(record, "Foreign Scan")),
        "trips" => count(trace.round_trips),
        "trips_in_a_row" => count(record.trace.as_ref().map_or(0, |trace| CriticalPath::of(trace).trips_in_a_row())),
        "at_once" => count(most_at_once(in_flight())),
        "longest_trip" => ms(spans().filter(|span| span.count == 1).map(Span::length_ms).fold(0.0, f64::max)),
        "left_open" => count(in_flight().filter(|span| span.end_ms > trace.total_ms).count() as u64),
        "cursors" => sent(&["DECLARE"]),
        "stopped" => sent(&["ABORT", "CANCEL"]),
        "failures" => count(spans().filter(|span| span.state == State::Failed).count() as u64),
        "async_scans" => count(titles().filter(|title| title.starts_with("Async")).count() as u64),
        "plan" => Value::Text(titles().collect::<Vec<_>>().join(", ")),
        "protocol" => text(record.trace.as_ref().map(|trace| &trace.protocol)),
        "buffered" => count(trace.peak_buffered_rows),
        "buffered_bytes" => Value::Number(trace.peak_buffered_bytes as f64, Unit::Bytes),
        "messages" => count(trace.worker_messages),
        "shipped" => count(trace.rows_shipped),
        "shipped_bytes" => Value::Number(trace.bytes_shipped as f64, Unit::Bytes),
        "connections" => count(lanes(LaneKind::Connection).count() as u64),
        "workers" => count(lanes(LaneKind::Worker).count() as u64),
        "rows" => count(record.row_count),
        "value" => text(record.rows.first().and_then(|row| row.first()?.as_ref())),
        "failed" => Value::Truth(record.error.is_some()),
        "succeeded" => Value::Truth(record.error.is_none()),
        "error" => text(record.error.as_ref().map(|error| &error.message)),
        "sqlstate" => text(record.error.as_ref().map(|error| &error.sqlstate)),
        "sent" => count(trace.rows_sent),
        "moved" => count(trace.transfers.iter().map(|transfer| transfer.rows).sum()),
        "scans" => count(scans(record).count() as u64),
        "read" => count(scans(record).map(|actual| actual.rows + actual.rows_removed).sum()),
        "fullest" => count(scans(record).map(|actual| actual.rows).max().unwrap_or(0)),
        "read_for_first" => read_for_first(record).map_or(Value::Missing, count),
        "memory" => Value::Number(trace.peak_memory_bytes as f64, Unit::Bytes),
        _ => {
            let value = of_workload(record.workload.as_deref().unwrap_or(&Workload::default()), figure)?;
            if record.workload.is_some() { value } else { Value::Missing }
        }
    })
}

fn of_workload(workload: &Workload, figure: &str) -> Option<Value> {
    let (all, latency) = (&workload.all, workload.all.latency_ms);
    let ms = |ms: f64| Value::Number(ms, Unit::Milliseconds);
    let number = |number: f64| Value::Number(number, Unit::None);
    let locks = workload.waits.iter().filter(|wait| wait.kind == WaitKind::Lock);
    Some(match figure {
        "tps" => number(all.tps),
        "mean" => ms(latency.mean),
        "p50" => ms(latency.p50),
        "p99" => ms(latency.p99),
        "done" => number(all.transactions as f64),
        "lost" => number(all.failed as f64),
        "stuck" => number(workload.stuck.into()),
        "errors" => Value::Text(workload.errors.iter().map(|it| it.message.as_str()).collect::<Vec<_>>().join(", ")),
        "busiest" => number(100.0 * workload.machines.iter().map(|machine| machine.busy).fold(0.0, f64::max)),
        "locked" => number(100.0 * locks.fold(0.0, |share, wait| share + wait.share)),
        _ => return None,
    })
}

/// Row for row if the first query asks for an order, and otherwise in any order.
pub fn is_same_answer(first: &Record, second: &Record) -> bool {
    let mut depth = 0;
    let is_ordered = tokens(&first.sql).any(|(_, text)| {
        depth += i32::from(text == "(") - i32::from(text == ")");
        depth == 0 && text.eq_ignore_ascii_case("order")
    });
    let rows = |record: &Record| {
        let mut rows = record.rows.clone();
        if !is_ordered {
            rows.sort();
        }
        (record.error.is_some(), record.row_count, rows)
    };
    rows(first) == rows(second)
}

/// How many rows of the small tables are on another machine than they were.
pub fn relocated(before: &Record, after: &Record) -> Option<Value> {
    let (old, new) = (before.row_trace.as_ref()?, after.row_trace.as_ref()?);
    let moved = |table: &SmallTable| {
        table.parts.iter().flat_map(|part| &part.rows).filter(|row| new.has_moved(old, &table.name, row)).count()
    };
    Some(Value::Number(new.tables.iter().map(moved).sum::<usize>() as f64, Unit::None))
}

fn is_scan(node: &PlanNode) -> bool {
    node.children.is_empty() && node.node_type.ends_with("Scan")
}

/// Those that ran.
fn scans(record: &Record) -> impl Iterator<Item = &Actual> {
    let actuals = record.nodes().into_iter().filter(|node| is_scan(node)).flat_map(|node| &node.actual);
    actuals.filter(|actual| actual.loops > 0)
}

/// The rows that the scans had read when the first row of the result left.
fn read_for_first(record: &Record) -> Option<u64> {
    let (steps, nodes) = (&record.row_trace.as_ref()?.steps, record.nodes());
    let first =
        steps.iter().position(|step| nodes.first().is_some_and(|root| root.id == step.node) && !step.is_dropped)?;
    let is_read = |step: &&RowStep| nodes.iter().any(|node| node.id == step.node && is_scan(node));
    Some(steps[..=first].iter().filter(is_read).count() as u64)
}

fn most_at_once<'a>(spans: impl Iterator<Item = &'a Span>) -> u64 {
    let mut edges: Vec<(f64, i64)> = spans.flat_map(|span| [(span.start_ms, 1), (span.end_ms, -1)]).collect();
    edges.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let open = edges.iter().scan(0, |open, edge| {
        *open += edge.1;
        Some(*open)
    });
    open.max().unwrap_or(0).max(0) as u64
}

/// How long the nodes of one type waited, all told.
fn waited(record: &Record, node_type: &str) -> f64 {
    let actuals = record.nodes().into_iter().filter(|node| node.node_type == node_type).flat_map(|node| &node.actual);
    actuals.fold(0.0, |total, actual| total + actual.wait_ms)
}
