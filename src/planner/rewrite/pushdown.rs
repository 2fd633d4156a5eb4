//! Moves each condition as far down the tree as it can go without changing the result.

use super::implied::{conjuncts, constant_for, spread_constants};
use super::outer_joins;
use crate::expr::{ColumnId, Expr};
use crate::plan::JoinKind;
use crate::plan::logical::Columns;
use crate::plan::logical::{ColumnSet, Combination, Join, Node, Op};
use crate::planner::exprs::*;

/// Applies `conditions`, which are not volatile, to the node's rows, and pushes down those that it has itself.
pub fn push_down(node: &mut Node, conditions: Vec<Expr>, columns: &Columns) {
    let mut conditions = conjuncts(conditions);
    match &mut node.op {
        Op::Filter(own) => {
            let (volatile, mut movable) = split(std::mem::take(own), &Expr::is_volatile);
            movable.extend(conditions);
            *node = node.inputs.remove(0);
            push_down(node, movable, columns);
            match &mut node.op {
                Op::Scan(scan) => scan.conditions.extend(volatile),
                Op::Aggregate(grouping) => grouping.having.extend(volatile),
                _ => node.update(|node| node.filter(volatile)),
            }
        }
        Op::Join(_) => {
            outer_joins::reduce(node, &conditions.iter().collect::<Vec<_>>());
            let mut all = Vec::new();
            gather(node, &mut all);
            all.append(&mut conditions);
            let mut all = conjuncts(all);
            spread_constants(&mut all, &node.yields());
            distribute(node, all, columns);
        }
        _ => {
            let (below, above) = through(node, conditions);
            for (input, conditions) in node.inputs.iter_mut().zip(below) {
                push_down(input, conditions, columns);
            }
            node.update(|node| node.filter(above));
        }
    }
}

/// Sorts conditions into those for each input and those that stay above; a scan or an aggregate keeps some itself.
fn through(node: &mut Node, conditions: Vec<Expr>) -> (Vec<Vec<Expr>>, Vec<Expr>) {
    let mut below = vec![Vec::new(); node.inputs.len()];
    if conditions.is_empty() {
        return (below, conditions);
    }
    let yielded = node.yields();
    // A condition that reads no column here is checked once, before any row is made.
    let (conditions, mut above) = split(conditions, &|condition| reads_any(condition, &yielded));
    let reads_only = |condition: &Expr, allowed: &[ColumnId]| {
        condition.columns().iter().all(|id| allowed.contains(id) || !yielded.contains(id))
    };
    let defined: ColumnSet = node.op.defines().into_iter().collect();
    for condition in conditions {
        let among = |keys: &[Expr]| reads_only(&condition, &keys.iter().filter_map(as_column).collect::<Vec<_>>());
        match &mut node.op {
            Op::Scan(scan) => scan.conditions.push(condition),
            Op::Sort(_) => below[0].push(condition),
            Op::Barrier if is_leakproof(&condition, &yielded) => below[0].push(condition),
            Op::With { .. } => below[1].push(condition),
            Op::ProjectSet(_) if !reads_any(&condition, &defined) => below[0].push(condition),
            Op::Window { window, .. } if among(&window.partition) => below[0].push(condition),
            Op::DistinctOn { on, .. } if among(on) => below[0].push(condition),
            Op::Compute(definitions) => match in_terms_of(&condition, definitions) {
                Some(translated) => below[0].push(translated),
                None => above.push(condition),
            },
            Op::Aggregate(grouping) => {
                let keys: Vec<ColumnId> = grouping.keys.iter().map(|(id, _)| *id).collect();
                match in_terms_of(&condition, &grouping.keys).filter(|_| reads_only(&condition, &keys)) {
                    Some(translated) => below[0].push(translated),
                    None => grouping.having.push(condition),
                }
            }
            Op::GroupingSets { grouping, sets, .. } => {
                let always = grouping.keys.iter().enumerate().filter(|(at, _)| sets.iter().all(|set| set.contains(at)));
                let keys: Vec<ColumnId> = always.map(|(_, (id, _))| *id).collect();
                match in_terms_of(&condition, &grouping.keys).filter(|_| reads_only(&condition, &keys)) {
                    Some(translated) => below[0].push(translated),
                    None => above.push(condition),
                }
            }
            Op::Combine { how: Combination::UnionAll | Combination::SetOp { .. }, columns, branches } => {
                for (branch, below) in branches.iter().zip(&mut below) {
                    let definitions: Vec<_> = columns.iter().copied().zip(branch.iter().cloned()).collect();
                    below.push(substituted(&condition, &definitions));
                }
            }
            _ => above.push(condition),
        }
    }
    (below, above)
}

fn in_terms_of(condition: &Expr, definitions: &[(ColumnId, Expr)]) -> Option<Expr> {
    let translated = substituted(condition, definitions);
    (!translated.is_volatile() && size(&translated) <= size(condition) + MAX_INLINED_SIZE).then_some(translated)
}

/// Takes out of a tree of joins every condition that all of its rows meet, so that they can be seen together.
fn gather(node: &mut Node, all: &mut Vec<Expr>) {
    let (inputs, own) = match &mut node.op {
        Op::Filter(own) => (1, Some(own)),
        Op::Join(Join { kind: JoinKind::Inner, conditions, .. }) => (2, Some(conditions)),
        Op::Join(join) if join.kind != JoinKind::Full => (1, None),
        _ => return,
    };
    node.inputs[..inputs].iter_mut().for_each(|input| gather(input, all));
    if let Some(own) = own {
        all.extend(own.extract_if(.., |condition| !condition.is_volatile()));
    }
    if matches!(&node.op, Op::Filter(own) if own.is_empty()) {
        *node = node.inputs.remove(0);
    }
}

/// Hands gathered conditions to the lowest join or input that has their columns.
fn distribute(node: &mut Node, conditions: Vec<Expr>, columns: &Columns) {
    if !matches!(node.op, Op::Join(_)) {
        return push_down(node, conditions, columns);
    }
    let Sides { left, right, above, nulls } = divide(node, conditions, columns);
    let keeps = |kind: &[JoinKind]| matches!(&node.op, Op::Join(join) if kind.contains(&join.kind));
    let (left_is_gathered, right_is_gathered) = (!keeps(&[JoinKind::Full]), keeps(&[JoinKind::Inner]));
    for (input, (conditions, is_gathered)) in
        node.inputs.iter_mut().zip([(left, left_is_gathered), (right, right_is_gathered)])
    {
        if is_gathered { distribute(input, conditions, columns) } else { push_down(input, conditions, columns) }
    }
    node.update(|node| node.compute(nulls).filter(above));
}

#[derive(Default)]
struct Sides {
    left: Vec<Expr>,
    right: Vec<Expr>,
    above: Vec<Expr>,
    /// The columns that a left join lost by becoming an anti join.
    nulls: Vec<(ColumnId, Expr)>,
}

fn divide(node: &mut Node, mut conditions: Vec<Expr>, columns: &Columns) -> Sides {
    let mut sides = Sides::default();
    let (left, right) = (node.inputs[0].yields(), node.inputs[1].yields());
    let beyond_left: ColumnSet = right.iter().copied().chain(node.op.defines()).collect();
    let Op::Join(join) = &mut node.op else { return sides };
    sides.nulls = outer_joins::find_anti_join(join, &right, &mut conditions, columns);
    for condition in conditions {
        let place = match (reads_any(&condition, &left), reads_any(&condition, &beyond_left), &join.kind) {
            (_, _, JoinKind::Full) => &mut sides.above,
            (true, false, _) => &mut sides.left,
            (false, true, JoinKind::Inner) => &mut sides.right,
            (true, true, JoinKind::Inner) => &mut join.conditions,
            _ => &mut sides.above,
        };
        place.push(condition);
    }
    if matches!(join.kind, JoinKind::Inner | JoinKind::Full | JoinKind::MarkIn { .. }) {
        return sides;
    }
    for condition in conjuncts(std::mem::take(&mut join.conditions)) {
        if let Some((outer, inner)) = as_equality_between(&condition, &left, &right)
            && let Some(constant) = constant_for(outer, &sides.left, &left)
        {
            sides.right.push(equal(inner.clone(), constant.clone()));
        }
        if is_fixed(&condition, &left) {
            sides.right.push(condition);
        } else if join.kind == JoinKind::Semi && is_fixed(&condition, &right) {
            sides.left.push(condition);
        } else {
            join.conditions.push(condition);
        }
    }
    sides
}
