//! A pasted plan in the form in which fanin draws its own.

use fanin_model::{Actual, Detail, Estimate, Plan, PlanNode, Property, WorkerShare};

use super::Timed;
use crate::explain::tree::is_statement;
use crate::explain::{Object, Value, details, heading};

pub fn plan(timed: &Timed) -> Plan {
    let tree = &timed.tree;
    // Each node comes after its parent, so from the last on, a node's children are the latest that were made.
    let mut made: Vec<PlanNode> = Vec::new();
    for id in tree.ids().rev() {
        let children = made.drain(made.len() - tree[id].children.len()..).rev().collect();
        made.push(PlanNode { children, ..node(timed, id) });
    }
    Plan {
        root: made.pop().unwrap_or_default(),
        planning_ms: tree.top.number("Planning Time"),
        execution_ms: tree.top.number("Execution Time"),
        ..Plan::default()
    }
}

fn node(timed: &Timed, id: usize) -> PlanNode {
    let node = &timed.tree[id];
    let number = |key: &str| node.number(key).unwrap_or(0.0);
    let property =
        |name: &str, text: &str| Property { name: name.into(), value: Detail::Text(text.into()), verbose: false };
    let names = node.fields.iter().filter(|(key, _)| heading::holds(key) && key != "Node Type");
    let identity =
        names.filter_map(|(key, value)| if let Value::Text(text) = value { Some(property(key, text)) } else { None });
    let lines = details::write(node);
    let line = |line: &String| {
        line.split_once(':').map_or_else(|| property("Target", line), |(key, text)| property(key, text.trim()))
    };
    PlanNode {
        id: id as u32,
        node_type: node.kind().to_owned(),
        title: heading::title(node),
        target: heading::target(node),
        identity: identity.collect(),
        properties: lines.iter().map(line).collect(),
        estimate: Estimate {
            startup_cost: number("Startup Cost"),
            total_cost: number("Total Cost"),
            rows: number("Plan Rows"),
            width: number("Plan Width") as u32,
        },
        actual: (node.has("Actual Loops") || node.effort_ms() > 0.0).then(|| actual(timed, id)),
        ..PlanNode::default()
    }
}

fn actual(timed: &Timed, id: usize) -> Actual {
    let (node, time) = (&timed.tree[id], timed.times[id]);
    let number = |key: &str| node.number(key).unwrap_or(0.0);
    // JavaScript reads these, and its whole numbers end here.
    let whole = |number: f64| number.round().min(9e15) as u64;
    // A task or a subplan has no figures but its time.
    let result = timed.tree.inputs(id).next().filter(|_| is_statement(node)).unwrap_or(id);
    Actual {
        loops: whole(node.loops()),
        rows: whole(timed.tree[result].rows()),
        bytes: whole(node.rows() * number("Plan Width")),
        rows_removed: whole(node.rows_removed()),
        rows_removed_by_join_filter: whole(node.summed("Rows Removed by Join Filter")),
        startup_ms: node.summed("Actual Startup Time"),
        total_ms: node.effort_ms(),
        work_ms: if time.is_waiting { 0.0 } else { time.effort_ms },
        wait_ms: if time.is_waiting { time.effort_ms } else { 0.0 },
        workers_launched: number("Workers Launched") as u32,
        subplans_removed: number("Subplans Removed") as u32,
        workers: node.objects("Workers").filter_map(|worker| share(worker, whole)).collect(),
        ..Actual::default()
    }
}

fn share(worker: &Object, whole: impl Fn(f64) -> u64) -> Option<WorkerShare> {
    let loops = worker.number("Actual Loops")?;
    let summed = |key: &str| worker.number(key).unwrap_or(0.0) * loops;
    Some(WorkerShare {
        worker: worker.number("Worker Number")? as u32,
        loops: whole(loops),
        rows: whole(summed("Actual Rows")),
        startup_ms: summed("Actual Startup Time"),
        total_ms: summed("Actual Total Time"),
    })
}
