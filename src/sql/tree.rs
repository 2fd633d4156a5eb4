//! Building and walking logical plans.

use std::collections::BTreeSet;

use super::too_complex;
use crate::expr::{AggregateCall, ColumnId, Expr, FrameBound, Window, WindowCall, WindowFunction};
use crate::plan::logical::{JoinKind, Logical, SubqueryKind};
use crate::types::Result;

/// The planner and the executor recurse over a plan.
const MAX_HEIGHT: usize = 400;

/// What a SELECT without FROM reads.
pub fn one_row() -> Logical {
    Logical::Values { columns: Vec::new(), rows: vec![Vec::new()] }
}

pub fn compute(input: Logical, columns: Vec<(ColumnId, Expr)>) -> Logical {
    if columns.is_empty() { input } else { Logical::Compute { input: Box::new(input), columns } }
}

pub fn filter(input: Logical, conjuncts: Vec<Expr>) -> Logical {
    match Expr::all(conjuncts) {
        Some(condition) => Logical::Filter { input: Box::new(input), condition },
        None => input,
    }
}

pub fn join(kind: JoinKind, left: Logical, right: Logical, condition: Option<Expr>) -> Logical {
    Logical::Join { kind, left: Box::new(left), right: Box::new(right), condition }
}

pub fn check_height(plan: &mut Logical) -> Result<()> {
    fn fits(plan: &mut Logical, room: usize) -> bool {
        let own = usize::from(!matches!(plan, Logical::Written { .. }));
        room > 0 && children(plan).into_iter().all(|child| fits(child, room - own))
    }
    if fits(plan, MAX_HEIGHT) {
        Ok(())
    } else {
        Err(too_complex("stacks too many joins, subqueries and set operations"))
    }
}

/// Visits a plan's nodes, children first.
pub fn walk(plan: &mut Logical, visit: &mut dyn FnMut(&mut Logical)) {
    children(plan).into_iter().for_each(|child| walk(child, visit));
    visit(plan);
}

pub fn walk_expressions(plan: &mut Logical, visit: &mut dyn FnMut(&mut Expr)) {
    walk(plan, &mut |node| expressions(node).into_iter().for_each(&mut *visit));
}

/// Every column that an expression of the plan reads.
pub fn columns_read(plan: &mut Logical) -> BTreeSet<ColumnId> {
    let mut read = BTreeSet::new();
    walk_expressions(plan, &mut |expr| read.extend(expr.columns()));
    read
}

fn children(plan: &mut Logical) -> Vec<&mut Logical> {
    match plan {
        Logical::Scan { .. }
        | Logical::Values { .. }
        | Logical::Series { .. }
        | Logical::CteScan { .. }
        | Logical::WorkTableScan { .. } => Vec::new(),
        Logical::Written { node: input, .. }
        | Logical::ProjectSet { input, .. }
        | Logical::Filter { input, .. }
        | Logical::Compute { input, .. }
        | Logical::Aggregate { input, .. }
        | Logical::Window { input, .. }
        | Logical::DistinctOn { input, .. }
        | Logical::Sort { input, .. }
        | Logical::Limit { input, .. } => vec![input],
        Logical::Join { left, right, .. } | Logical::Subquery { input: left, subquery: right, .. } => vec![left, right],
        Logical::Union { branches, .. } => branches.iter_mut().map(|branch| &mut branch.plan).collect(),
        Logical::SetOp { left, right, .. } | Logical::RecursiveUnion { seed: left, step: right, .. } => {
            vec![&mut left.plan, &mut right.plan]
        }
        Logical::With { definition, body, .. } => vec![&mut definition.plan, body],
    }
}

pub fn expressions(plan: &mut Logical) -> Vec<&mut Expr> {
    match plan {
        Logical::Values { rows, .. } => rows.iter_mut().flatten().collect(),
        Logical::Series { arguments, .. } => arguments.iter_mut().collect(),
        Logical::ProjectSet { series, .. } => series.iter_mut().flat_map(|(_, arguments)| arguments).collect(),
        Logical::Filter { condition, .. } => vec![condition],
        Logical::Compute { columns, .. } => columns.iter_mut().map(|(_, expr)| expr).collect(),
        Logical::Join { condition, .. } => condition.iter_mut().collect(),
        Logical::Subquery { kind: SubqueryKind::Any(test), guard, .. } => guard.iter_mut().chain([test]).collect(),
        Logical::Subquery { guard, .. } => guard.iter_mut().collect(),
        Logical::Aggregate { keys, aggregates, .. } => {
            let calls = aggregates.iter_mut().flat_map(|(_, call)| aggregate_expressions(call));
            keys.iter_mut().map(|(_, key)| key).chain(calls).collect()
        }
        Logical::Window { window, calls, .. } => window_expressions(window, calls),
        Logical::DistinctOn { on, order, .. } => {
            on.iter_mut().chain(order.iter_mut().map(|key| &mut key.expr)).collect()
        }
        Logical::Sort { keys, .. } => keys.iter_mut().map(|key| &mut key.expr).collect(),
        Logical::Limit { limit, offset, .. } => limit.iter_mut().chain(offset).collect(),
        Logical::Written { .. }
        | Logical::Scan { .. }
        | Logical::Union { .. }
        | Logical::SetOp { .. }
        | Logical::With { .. }
        | Logical::CteScan { .. }
        | Logical::RecursiveUnion { .. }
        | Logical::WorkTableScan { .. } => Vec::new(),
    }
}

pub fn aggregate_expressions(call: &mut AggregateCall) -> impl Iterator<Item = &mut Expr> {
    call.arguments.iter_mut().chain(&mut call.filter).chain(call.order.iter_mut().map(|key| &mut key.expr))
}

pub fn window_expressions<'e>(window: &'e mut Window, calls: &'e mut [(ColumnId, WindowCall)]) -> Vec<&'e mut Expr> {
    let mut all: Vec<_> = window.partition.iter_mut().chain(window.order.iter_mut().map(|key| &mut key.expr)).collect();
    for bound in [&mut window.start, &mut window.end] {
        if let FrameBound::Preceding(offset) | FrameBound::Following(offset) = bound {
            all.push(offset);
        }
    }
    for (_, call) in calls {
        all.extend(&mut call.arguments);
        if let WindowFunction::Aggregate(aggregate) = &mut call.function {
            all.extend(aggregate_expressions(aggregate));
        }
    }
    all
}
