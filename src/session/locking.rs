//! FOR UPDATE and FOR SHARE, as PostgreSQL plans them. fanin locks no rows, so only the plan shows them.

use fanin_syntax::ast::Lock;

use super::explain::node_above;
use crate::catalog::{RowMark, Settings};
use crate::model::PlanNode;
use crate::plan::logical::{Node, Op};

/// Marks the scans of the tables in FROM, as the clauses say. Tells whether there are any.
pub fn mark_scans(node: &mut Node, locks: &[Lock]) -> bool {
    let in_from = match &mut node.op {
        _ if locks.is_empty() => return false,
        Op::Scan(scan) => {
            let applies = |lock: &&Lock| lock.tables.is_empty() || lock.tables.iter().any(|it| it.text == scan.alias);
            let strongest = locks.iter().filter(applies).map(|lock| lock.is_exclusive).max();
            let mark = strongest.map(|is_exclusive| if is_exclusive { RowMark::Update } else { RowMark::Share });
            scan.table = scan.table.marked(mark.or(Some(RowMark::Reference)));
            return true;
        }
        Op::Aggregate(_) => return false,
        Op::Subquery(_) => &mut node.inputs[..1],
        Op::With { .. } => &mut node.inputs[1..],
        _ => &mut node.inputs[..],
    };
    in_from.iter_mut().map(|input| usize::from(mark_scans(input, locks))).sum::<usize>() > 0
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
