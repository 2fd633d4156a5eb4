//! The names that a lesson's formulas may use, and their values in a run.

use super::formula::{self, Unit, Value};
use crate::script::Outline;
use fanin_model::critical::CriticalPath;
use fanin_model::{LaneKind, Record, Span, State, Totals, Trace};

/// Times that differ by less than this share count as equal, even without noise.
pub const SIMULATED_TIE: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Figures<'a> {
    /// Of the script as it ran, for its knobs and variables.
    pub outline: &'a Outline,
    pub before: Option<&'a Record>,
    pub after: &'a Record,
    /// The query below `@afterwards`.
    pub next: Option<&'a Record>,
    /// The largest difference between the totals that chance could explain.
    pub noise_ms: f64,
}

impl<'a> Figures<'a> {
    pub fn new(outline: &'a Outline, before: Option<&'a Record>, after: &'a Record) -> Figures<'a> {
        Figures { outline, before, after, next: None, noise_ms: 0.0 }
    }

    pub fn evaluate(&self, formula: &str) -> Result<Value, String> {
        formula::evaluate(formula, &|name| match (self.look_up(name), self.definition(name)) {
            (Some(value), _) => Ok(value),
            (None, Some(formula)) => self.evaluate_definition(formula),
            (None, None) => Err(no_figure(name)),
        })
    }

    /// Definitions cannot use each other, so that a stranger's lesson can neither loop nor double its work at each line.
    pub(super) fn evaluate_definition(&self, formula: &str) -> Result<Value, String> {
        formula::evaluate(formula, &|name| {
            self.look_up(name).ok_or_else(|| match self.definition(name) {
                Some(_) => format!("one @let cannot use another, such as {name}"),
                None => no_figure(name),
            })
        })
    }

    fn definition(&self, name: &str) -> Option<&str> {
        let mut definitions = self.outline.lesson.definitions.iter();
        definitions.rfind(|definition| definition.name == name).map(|definition| definition.formula.as_str())
    }

    fn look_up(&self, name: &str) -> Option<Value> {
        match name.split_once('.') {
            Some(("before", figure)) => of_run(self.before, figure),
            Some(("after", figure)) => of_run(Some(self.after), figure),
            Some(("next", figure)) => of_run(self.next, figure),
            _ => self.assigned(name).or_else(|| self.verdict(name)),
        }
    }

    fn assigned(&self, name: &str) -> Option<Value> {
        let knob = self.outline.knobs.iter().find(|knob| knob.assignment.name == name);
        let value = match knob {
            Some(knob) if knob.unit == "ms" && knob.assignment.value.parse::<f64>().is_ok() => {
                &format!("{}ms", knob.assignment.value)
            }
            Some(knob) => &knob.assignment.value,
            None => &self.outline.variables.iter().rfind(|variable| variable.name == name)?.value,
        };
        Some(Value::of(value))
    }

    fn verdict(&self, name: &str) -> Option<Value> {
        let totals = self.before.map(|before| (total_ms(before), total_ms(self.after)));
        let (saved, margin) =
            totals.map_or((0.0, 0.0), |(old, new)| (old - new, self.noise_ms.max(old.max(new) * SIMULATED_TIE)));
        let truth = match name {
            "always" => return Some(Value::Truth(true)),
            "faster" => saved > margin,
            "slower" => saved < -margin,
            "tie" => saved.abs() <= margin,
            _ => return None,
        };
        Some(totals.map_or(Value::Missing, |_| Value::Truth(truth)))
    }
}

fn no_figure(name: &str) -> String {
    format!("there is no figure called {name}")
}

fn total_ms(record: &Record) -> f64 {
    record.trace.as_ref().map_or(record.elapsed_ms, |trace| trace.total_ms)
}

/// `None` if no run has such a figure.
fn of_run(record: Option<&Record>, figure: &str) -> Option<Value> {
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
        _ => return None,
    })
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
