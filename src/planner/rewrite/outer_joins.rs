//! Weakens an outer join whose NULL-extended rows a later condition would throw away.

use crate::expr::Expr;
use crate::plan::JoinKind;
use crate::plan::logical::Columns;
use crate::plan::logical::{ColumnSet, Join, Node, Op};
use crate::planner::exprs::{as_column, rejects_nulls};
use crate::types::Value;

/// `above` are conditions that every row of the node must go on to meet.
pub fn reduce(node: &mut Node, above: &[&Expr]) {
    let join = match &mut node.op {
        Op::Filter(conditions) => {
            return reduce(&mut node.inputs[0], &above.iter().copied().chain(&*conditions).collect::<Vec<_>>());
        }
        Op::Join(join) => join,
        _ => return,
    };
    let is_required = |side: &Node| {
        let columns = side.yields();
        above.iter().any(|condition| rejects_nulls(condition, &columns))
    };
    if join.kind == JoinKind::Full && is_required(&node.inputs[1]) {
        node.inputs.swap(0, 1);
    }
    if join.kind == JoinKind::Full && is_required(&node.inputs[0]) {
        join.kind = JoinKind::Left;
    }
    if join.kind == JoinKind::Left && is_required(&node.inputs[1]) {
        join.kind = JoinKind::Inner;
    }
    let own: Vec<&Expr> = join.conditions.iter().collect();
    let both = [above, &own].concat();
    let (left, right): (&[&Expr], &[&Expr]) = match join.kind {
        JoinKind::Inner | JoinKind::Semi => (&both, &both),
        JoinKind::Full => (&[], &[]),
        JoinKind::MarkIn { .. } => (above, &[]),
        _ => (above, &own),
    };
    reduce(&mut node.inputs[0], left);
    reduce(&mut node.inputs[1], right);
}

/// Makes an anti join of a left join whose `conditions` ask for a NULL that no matching row can have.
/// Returns the right side's columns, as the NULLs that they now are.
pub fn find_anti_join(
    join: &mut Join,
    right: &ColumnSet,
    conditions: &mut Vec<Expr>,
    columns: &Columns,
) -> Vec<(crate::expr::ColumnId, Expr)> {
    let means_unmatched = |condition: &Expr| {
        let Expr::IsNull(tested) = condition else { return false };
        as_column(tested)
            .filter(|id| right.contains(id))
            .is_some_and(|id| join.conditions.iter().any(|matching| rejects_nulls(matching, &ColumnSet::from([id]))))
    };
    let Some(found) = conditions.iter().position(means_unmatched).filter(|_| join.kind == JoinKind::Left) else {
        return Vec::new();
    };
    conditions.remove(found);
    join.kind = JoinKind::Anti;
    right.iter().map(|id| (*id, Expr::Literal(Value::Null, columns.get(*id).ty))).collect()
}
