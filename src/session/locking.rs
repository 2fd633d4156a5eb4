//! FOR UPDATE and FOR SHARE, as PostgreSQL plans them. Outside a workload there is nobody to lock rows against.

use fanin_syntax::ast::{Lock, LockStrength};

use super::explain::node_above;
use crate::catalog::{RowMark, Settings};
use crate::model::PlanNode;
use crate::plan::logical::{Node, Op, TableScan};

/// Visits the scans of the tables in FROM, each with the strongest of the clauses that apply to it.
pub fn visit_scans<'a>(node: &mut Node, locks: &'a [Lock], visit: &mut dyn FnMut(&mut TableScan, Option<&'a Lock>)) {
    let in_from = match &mut node.op {
        _ if locks.is_empty() => return,
        Op::Scan(scan) => {
            let applies = |lock: &&Lock| lock.tables.is_empty() || lock.tables.iter().any(|it| it.text == scan.alias);
            let strongest = locks.iter().filter(applies).max_by_key(|lock| lock.strength);
            return visit(scan, strongest);
        }
        Op::Aggregate(_) => return,
        Op::Subquery(_) => &mut node.inputs[..1],
        Op::With { .. } => &mut node.inputs[1..],
        _ => &mut node.inputs[..],
    };
    in_from.iter_mut().for_each(|input| visit_scans(input, locks, visit));
}

/// Marks those scans as the clauses say. Tells whether there are any.
pub fn mark_scans(node: &mut Node, locks: &[Lock]) -> bool {
    let mut has_any = false;
    visit_scans(node, locks, &mut |scan, lock| {
        let mark = lock.map(|lock| if lock.strength > LockStrength::Share { RowMark::Update } else { RowMark::Share });
        (scan.table, has_any) = (scan.table.marked(mark.or(Some(RowMark::Reference))), true);
    });
    has_any
}

/// LockRows goes below a Limit. A shard that runs the whole query does the locking too.
pub fn show_lock_rows(root: &mut PlanNode, settings: &Settings) {
    let mut lock_rows = node_above(root, "LockRows");
    let input = match root.node_type.as_str() {
        "Foreign Scan" => {
            root.children.retain(|child| child.detail("Subplan Name").is_some());
            None
        }
        "Limit" => root.children.last_mut(),
        _ => Some(root),
    };
    let Some(input) = input else { return };
    (lock_rows.estimate, lock_rows.actual) = (input.estimate, input.actual.clone());
    lock_rows.estimate.total_cost += settings.cpu_tuple_cost * input.estimate.rows;
    lock_rows.properties.extend(input.properties.iter().filter(|property| property.name == "Output").cloned());
    lock_rows.children.push(std::mem::take(input));
    *input = lock_rows;
}
