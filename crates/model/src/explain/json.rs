//! EXPLAIN's JSON format, with PostgreSQL's order of keys, indentation and decimal places.

use super::{Options, PerLoop};
use crate::plan::{Detail, Plan, PlanNode, Property};

/// The single value that `EXPLAIN (FORMAT JSON)` returns.
pub fn json(plan: &Plan, options: &Options) -> String {
    let mut out = Writer { text: String::from("["), depth: 1, first: true };
    out.open(None, '{');
    write_node(&mut out, Some("Plan"), &plan.root, options);
    if let Some(ms) = plan.planning_ms.filter(|_| options.summary) {
        out.number("Planning Time", ms, 3);
    }
    if plan.root.actual.is_some() {
        out.open(Some("Triggers"), '[');
        out.close(']');
    }
    if let Some(ms) = plan.execution_ms.filter(|_| options.summary) {
        out.number("Execution Time", ms, 3);
    }
    out.close('}');
    out.close(']');
    out.text
}

fn write_node(out: &mut Writer, key: Option<&str>, node: &PlanNode, options: &Options) {
    out.open(key, '{');
    out.entry(Some("Node Type"), &quote(&node.node_type));
    options.shown(&node.identity).for_each(|property| out.property(property));
    if options.costs {
        out.number("Startup Cost", node.estimate.startup_cost, 2);
        out.number("Total Cost", node.estimate.total_cost, 2);
        out.number("Plan Rows", node.estimate.rows, 0);
        out.number("Plan Width", node.estimate.width.into(), 0);
    }
    if let Some(actual) = &node.actual {
        write_measured(out, PerLoop::of_node(actual), options);
    }
    options.shown(&node.properties).for_each(|property| out.property(property));
    if let Some((ms, trips)) = options.waiting(node) {
        out.number("Waiting Time", ms, 3);
        trips.into_iter().for_each(|trips| out.number("Round Trips", trips as f64, 0));
    }
    if options.why && !node.why.is_empty() {
        out.property(&Property { name: "Why".into(), value: Detail::List(node.why.clone()), verbose: false });
    }
    if options.workers(node.actual.as_ref()).next().is_some() {
        out.open(Some("Workers"), '[');
        for share in options.workers(node.actual.as_ref()) {
            out.open(None, '{');
            out.number("Worker Number", share.worker.into(), 0);
            write_measured(out, PerLoop::of_worker(share), options);
            out.close('}');
        }
        out.close(']');
    }
    if !node.children.is_empty() {
        out.open(Some("Plans"), '[');
        node.children.iter().for_each(|child| write_node(out, None, child, options));
        out.close(']');
    }
    out.close('}');
}

fn write_measured(out: &mut Writer, measured: PerLoop, options: &Options) {
    if options.timing {
        out.number("Actual Startup Time", measured.startup_ms, 3);
        out.number("Actual Total Time", measured.total_ms, 3);
    }
    out.number("Actual Rows", measured.rows, if measured.loops == 0 { 0 } else { 2 });
    out.number("Actual Loops", measured.loops as f64, 0);
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

struct Writer {
    text: String,
    depth: usize,
    /// Whether the innermost object or array is still empty.
    first: bool,
}

impl Writer {
    fn new_line(&mut self) {
        self.text.push('\n');
        self.text += &"  ".repeat(self.depth);
    }

    fn entry(&mut self, key: Option<&str>, value: &str) {
        if !std::mem::take(&mut self.first) {
            self.text.push(',');
        }
        self.new_line();
        if let Some(key) = key {
            self.text += &(quote(key) + ": ");
        }
        self.text += value;
    }

    fn open(&mut self, key: Option<&str>, bracket: char) {
        self.entry(key, &bracket.to_string());
        self.depth += 1;
        self.first = true;
    }

    fn close(&mut self, bracket: char) {
        self.depth -= 1;
        self.first = false;
        self.new_line();
        self.text.push(bracket);
    }

    fn number(&mut self, key: &str, value: f64, decimals: usize) {
        self.entry(Some(key), &format!("{value:.decimals$}"));
    }

    fn property(&mut self, property: &Property) {
        let value = match &property.value {
            Detail::Flag(flag) => flag.to_string(),
            Detail::Number(number) => number.to_string(),
            Detail::Text(text) => quote(text),
            Detail::List(items) => format!("[{}]", items.iter().map(|item| quote(item)).collect::<Vec<_>>().join(", ")),
        };
        self.entry(Some(&property.name), &value);
    }
}
