//! Traces in Chrome's trace event format, which Perfetto and `chrome://tracing` open.

use serde_json::{Value, json};

use crate::{Depth, Queue, Record, Span};

/// Each statement with a trace becomes a process, each lane a thread and each queue a counter. Statements follow one
/// another in time.
pub fn chrome_trace<'a>(records: impl IntoIterator<Item = &'a Record>) -> String {
    let mut events = Vec::new();
    let mut origin_ms = 0.0;
    for (process, record) in (1u32..).zip(records) {
        let Some(trace) = &record.trace else { continue };
        let statement: String = record.sql.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(80).collect();
        let title = format!("line {} ({}): {statement}", record.line, record.label());
        events.push(json!({"ph": "M", "name": "process_name", "pid": process, "args": {"name": title}}));
        for (thread, lane) in (1u32..).zip(&trace.lanes) {
            events.push(
                json!({"ph": "M", "name": "thread_name", "pid": process, "tid": thread, "args": {"name": lane.name}}),
            );
            events.extend(lane.spans.iter().map(|span| event(span, process, thread, origin_ms)));
        }
        for queue in &trace.queues {
            events.extend(queue.depths.iter().map(|depth| counter(queue, depth, process, origin_ms)));
        }
        origin_ms += trace.total_ms;
    }
    json!({"displayTimeUnit": "ms", "traceEvents": events}).to_string()
}

fn event(span: &Span, process: u32, thread: u32, origin_ms: f64) -> Value {
    json!({
        "ph": "X",
        "name": span.label.as_ref().map_or_else(|| json!(span.state), |label| json!(label)),
        "cat": span.state,
        "pid": process,
        "tid": thread,
        "ts": microseconds(origin_ms + span.start_ms),
        "dur": microseconds(span.end_ms - span.start_ms),
        "args": {"node": span.node, "count": span.count, "rows": span.rows, "bytes": span.bytes},
    })
}

fn counter(queue: &Queue, depth: &Depth, process: u32, origin_ms: f64) -> Value {
    let name = format!("queue from {} to node {}", queue.source, queue.node);
    json!({"ph": "C", "name": name, "pid": process, "ts": microseconds(origin_ms + depth.ms), "args": {"rows": depth.rows}})
}

fn microseconds(ms: f64) -> f64 {
    (ms * 1e6).round() / 1e3
}
