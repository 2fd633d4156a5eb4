//! Removes one of two scans of a table that are joined on a unique key, since they can only find the same row.

use crate::expr::{ColumnId, Expr};
use crate::plan::JoinKind;
use crate::plan::logical::{ColumnSet, Join, Node, Op, TableScan};
use crate::planner::exprs::{Classes, as_column, as_equality, substituted};
use crate::planner::paths::Planner;
use crate::planner::rewrite::push_down;

impl Planner<'_> {
    /// The tree with one such scan fewer, if it has any.
    pub(super) fn without_self_join(&self, node: &Node, wanted: &ColumnSet) -> Option<Node> {
        let (kept, removed) = find_twins(node).filter(|_| self.settings.enable_self_join_elimination)?;
        let same = removed.columns.iter().zip(&kept.columns).map(|(old, new)| (*old, self.columns.reference(*new)));
        let mut same: Vec<(ColumnId, Expr)> = same.collect();
        let mut simpler = node.clone();
        simpler.walk_mut(&mut |node| {
            if let Op::Join(join) = &mut node.op
                && let Some(at) =
                    node.inputs.iter().position(|it| matches!(&it.op, Op::Scan(scan) if scan.source == removed.source))
            {
                let conditions = [&join.conditions[..], &removed.conditions].concat();
                *node = node.inputs.remove(1 - at).filter(conditions);
            }
            node.op.expressions_mut().into_iter().for_each(|expr| *expr = substituted(expr, &same));
        });
        push_down(&mut simpler, Vec::new(), self.columns);
        simpler.walk_mut(&mut |node| match &mut node.op {
            Op::Scan(scan) if scan.source == kept.source => tidy(scan),
            _ => {}
        });
        same.retain(|(id, _)| wanted.contains(id));
        Some(simpler.compute(same))
    }
}

/// Looks in each group of inputs that only inner joins tie together.
fn find_twins(node: &Node) -> Option<(&TableScan, &TableScan)> {
    let (mut scans, mut others, mut classes, mut stack) = (Vec::new(), Vec::new(), Classes::default(), vec![node]);
    while let Some(node) = stack.pop() {
        let conditions = match &node.op {
            Op::Join(Join { kind: JoinKind::Inner, conditions, .. }) | Op::Filter(conditions) => {
                stack.extend(node.inputs.iter().rev());
                conditions
            }
            Op::Scan(scan) if scan.row_id.is_none() && !scan.conditions.iter().any(Expr::is_volatile) => {
                scans.push(scan);
                &scan.conditions
            }
            Op::Join(_) => {
                others.extend(&node.inputs);
                continue;
            }
            _ => continue,
        };
        conditions
            .iter()
            .filter_map(as_equality)
            .for_each(|(a, b)| classes.unite(a.without_relabel(), b.without_relabel()));
    }
    let are_twins = |(a, b): &(&TableScan, &TableScan)| {
        let column = |scan: &TableScan, at: usize| Expr::Column(scan.columns[at], scan.table.columns[at].ty);
        let mut keys = a.table.indexes.iter().filter(|index| index.unique).filter_map(|index| index.columns());
        a.table.id == b.table.id && keys.any(|key| key.iter().all(|at| classes.same(&column(a, *at), &column(b, *at))))
    };
    let mut pairs = scans.iter().enumerate().flat_map(|(at, a)| scans[at + 1..].iter().map(move |b| (*a, *b)));
    pairs.find(are_twins).or_else(|| others.into_iter().find_map(find_twins))
}

/// `a = a` says only that `a` is not NULL, and what both scans asked need be checked only once.
fn tidy(scan: &mut TableScan) {
    for mut condition in std::mem::take(&mut scan.conditions) {
        if let Some((a, _)) = as_equality(&condition).filter(|(a, b)| a == b) {
            let position = scan.columns.iter().position(|id| as_column(a) == Some(*id));
            if position.is_some_and(|at| scan.table.columns[at].not_null) {
                continue;
            }
            condition = Expr::Not(Box::new(Expr::IsNull(Box::new(a.clone()))));
        }
        if !scan.conditions.contains(&condition) {
            scan.conditions.push(condition);
        }
    }
}
