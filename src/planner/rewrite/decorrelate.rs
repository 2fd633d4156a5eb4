//! Lifts a subquery's conditions on the outer row to its top, where they can become a join's conditions.

use crate::expr::Expr;
use crate::plan::JoinKind;
use crate::plan::logical::Columns;
use crate::plan::logical::{ColumnSet, Grouping, Join, Node, Op};
use crate::planner::exprs::{as_column, as_equality_between, equal, reads_any, split};

/// The subquery without any mention of `outer`, and the conditions that make up for that.
pub fn lift_correlation(subquery: &Node, outer: &ColumnSet, columns: &mut Columns) -> Option<(Node, Vec<Expr>)> {
    if subquery.any_expression(&Expr::is_volatile) {
        return None;
    }
    let mut copy = subquery.clone();
    let lifted = lift(&mut copy, outer, columns)?;
    Some((copy, lifted))
}

fn lift(node: &mut Node, outer: &ColumnSet, columns: &mut Columns) -> Option<Vec<Expr>> {
    if node.free_columns().is_disjoint(outer) {
        return Some(Vec::new());
    }
    let mut lifted = Vec::new();
    match &mut node.op {
        Op::Filter(conditions) | Op::Join(Join { kind: JoinKind::Inner, conditions, .. }) => {
            for input in &mut node.inputs {
                lifted.extend(lift(input, outer, columns)?);
            }
            let (correlated, local) = split(std::mem::take(conditions), &|condition| reads_any(condition, outer));
            lifted.extend(correlated);
            *conditions = local;
        }
        // More left rows could make a single join fail, and would change what a full join leaves unmatched.
        Op::Join(Join { kind: JoinKind::Single | JoinKind::Full, .. }) => return None,
        Op::Join(_) | Op::Compute(_) | Op::Sort(_) => lifted = lift(&mut node.inputs[0], outer, columns)?,
        Op::Aggregate(grouping) if !grouping.keys.is_empty() => {
            let conditions = lift(&mut node.inputs[0], outer, columns)?;
            lifted = group_by_correlation(grouping, conditions, outer, &node.inputs[0].yields(), columns)?;
        }
        _ => return None,
    }
    node.free_columns().is_disjoint(outer).then_some(lifted)
}

/// Carries conditions over an aggregate, by grouping by the inner side of each equality as well.
pub fn group_by_correlation(
    grouping: &mut Grouping,
    conditions: Vec<Expr>,
    outer: &ColumnSet,
    inner: &ColumnSet,
    columns: &mut Columns,
) -> Option<Vec<Expr>> {
    grouping.decorrelated = true;
    let carry = |condition: Expr| {
        if !reads_any(&condition, inner) {
            return Some(condition);
        }
        let (outer_side, inner_side) = as_equality_between(&condition, outer, inner)?;
        let known = grouping.keys.iter().find(|(_, key)| key == inner_side).map(|(id, _)| *id);
        let id = known.or(as_column(inner_side)).unwrap_or_else(|| columns.add("?column?", inner_side.ty()));
        if known.is_none() {
            grouping.keys.push((id, inner_side.clone()));
        }
        Some(equal(outer_side.clone(), Expr::Column(id, inner_side.ty())))
    };
    conditions.into_iter().map(carry).collect()
}
