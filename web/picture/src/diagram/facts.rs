//! Everything that is known about one node, and the planner's reasons for the whole plan.

use fanin_model::{Estimate, PlanNode};

use super::words::detail_text;
use crate::cluster::size;
use crate::format::{bytes, count, counted, duration, number};
use crate::run::{Run, node_name};

/// Those among eight shards.
const MOST_TRANSFERS: usize = 56;

/// The word that must stand beside a plan's times. `None` if it has none.
pub fn basis(run: &Run) -> Option<&'static str> {
    let actual = run.record.plan.as_ref()?.root.actual.as_ref()?;
    if run.trace().is_some() { Some(run.record.clock.label()) } else { (actual.total_ms > 0.0).then_some("inferred") }
}

/// Names and values. Totals stand beside their averages, which are what EXPLAIN prints.
pub fn facts(run: &Run, node: &PlanNode) -> Vec<(String, String)> {
    let mut facts = Vec::new();
    let mut add = |name: &str, value: String| facts.push((name.to_owned(), value));
    if let Some(actual) = node.actual.as_ref().filter(|actual| actual.loops > 0) {
        let with_average = |total: f64, text: fn(f64) -> String| match actual.loops {
            1 => text(total),
            loops => format!("{} in all, {} a loop", text(total), text(total / loops as f64)),
        };
        add("Rows", with_average(actual.rows as f64, number));
        let times = [
            ("Working", actual.work_ms),
            ("Waiting for input", actual.wait_ms),
            (
                if actual.workers_launched > 0 { "Workers blocked on output" } else { "Blocked on output" },
                actual.blocked_ms,
            ),
            ("With its children", with_children_ms(run, node)),
        ];
        for (name, ms) in times.into_iter().filter(|time| time.1 > 0.0) {
            add(name, with_average(ms, duration));
        }
        let counts = [
            ("Loops", if actual.loops > 1 { actual.loops } else { 0 }, count as fn(u64) -> String),
            ("Size", actual.bytes, bytes),
            (if node.node_type == "Foreign Scan" { "Round trips" } else { "Messages" }, actual.messages, count),
            ("Rows removed", actual.rows_removed + actual.rows_removed_by_join_filter, count),
            ("Removed by hash join keys", actual.rows_removed_by_join_keys, count),
            ("Peak memory", actual.peak_bytes, bytes),
        ];
        for (name, value, text) in counts.into_iter().filter(|count| count.1 > 0) {
            add(name, text(value));
        }
    }
    if node.estimate != Estimate::default() {
        let Estimate { rows, startup_cost, total_cost, .. } = node.estimate;
        add("Estimate", format!("{}, cost {startup_cost:.2}..{total_cost:.2}", counted(rows.round() as u64, "row")));
    }
    node.server.iter().for_each(|server| add("Connection", server.clone()));
    for transfer in
        run.trace().into_iter().flat_map(|trace| &trace.transfers).filter(|it| it.node == node.id).take(MOST_TRANSFERS)
    {
        add(&format!("{} to {}", transfer.from, transfer.to), size(Some(transfer.rows), transfer.bytes));
    }
    node.why.iter().for_each(|reason| add("Why not faster", reason.clone()));
    node.properties.iter().for_each(|property| add(&property.name, detail_text(&property.value)));
    facts
}

/// EXPLAIN's total counts only the calls for rows. A node's own time also has its set-up, its closing and the waits
/// that an async Append does for it, so a recorded run adds those up instead. The processes below a Gather work at
/// the same time as it waits, and are not added to it.
fn with_children_ms(run: &Run, top: &PlanNode) -> f64 {
    let total_ms = |node: &PlanNode| node.actual.as_ref().map_or(0.0, |actual| actual.total_ms);
    let (mut sum, mut pending) = (0.0, vec![top]);
    while let Some(node) = pending.pop() {
        let own_ms = node.actual.as_ref().map_or(0.0, |actual| actual.work_ms + actual.wait_ms);
        if run.trace().is_none() || node.node_type.starts_with("Gather") {
            sum += own_ms.max(total_ms(node));
        } else {
            sum += own_ms;
            pending.extend(&node.children);
        }
    }
    total_ms(top).max(sum)
}

/// Why async, a pushdown or workers are not used, and the nodes that it is true of.
pub struct Reason {
    pub text: String,
    pub first_node: String,
    pub ids: Vec<u32>,
}

pub fn reasons(run: &Run) -> Vec<Reason> {
    let mut reasons: Vec<Reason> = Vec::new();
    for node in run.nodes() {
        for text in &node.why {
            match reasons.iter_mut().find(|reason| reason.text == *text) {
                Some(reason) => reason.ids.push(node.id),
                None => reasons.push(Reason { text: text.clone(), first_node: node_name(node), ids: vec![node.id] }),
            }
        }
    }
    reasons
}

#[cfg(test)]
mod tests {
    use fanin_model::{Actual, Record, Trace};

    use super::*;

    fn node(node_type: &str, wait_ms: f64, total_ms: f64, children: Vec<PlanNode>) -> PlanNode {
        let actual = Some(Actual { loops: 1, work_ms: 1.0, wait_ms, total_ms, ..Actual::default() });
        PlanNode { node_type: node_type.into(), actual, children, ..PlanNode::default() }
    }

    #[test]
    fn a_node_with_its_children_takes_no_less_than_they_do() {
        let run = Run::new("", Record { trace: Some(Trace::default()), ..Record::default() });
        let scan = node("Foreign Scan", 30.0, 21.0, vec![]);
        assert_eq!(with_children_ms(&run, &scan), 31.0);
        assert_eq!(with_children_ms(&run, &node("Append", 5.0, 48.0, vec![scan.clone(), scan])), 68.0);
        let gather = node("Gather", 9.0, 8.0, vec![node("Seq Scan", 35.0, 36.0, vec![])]);
        assert_eq!(with_children_ms(&run, &node("Limit", 0.0, 9.0, vec![gather])), 11.0);
    }
}
