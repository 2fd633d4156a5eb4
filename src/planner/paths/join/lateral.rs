//! Inner sides that PostgreSQL runs again for each outer row, with the join's conditions moved into them.

use std::rc::Rc;

use super::lookup::Lookups;
use super::methods::Pair;
use crate::expr::{ColumnId, Expr};
use crate::plan::logical::{ColumnSet, Node, Op, columns_of};
use crate::plan::{JoinKind, Operation};
use crate::planner::paths::{Path, Planner, Want};
use crate::planner::rewrite::push_down;
use crate::types::Result;

/// A subquery or a function that reads one table's row anyway also checks the conditions that tie it to that table.
pub fn move_conditions_in(node: &mut Node) {
    if matches!(node.op, Op::Join(_) | Op::Filter(_)) {
        node.inputs.iter_mut().for_each(move_conditions_in);
    }
    if let (Op::Join(join), [left, right]) = (&mut node.op, &mut node.inputs[..])
        && matches!(join.kind, JoinKind::Inner | JoinKind::Left)
        && matches!(left.op, Op::Scan(_))
        && (right.level.is_some() || matches!(right.op, Op::Series { .. }))
        && !right.free_columns().is_disjoint(&left.yields())
    {
        let conditions = join.conditions.extract_if(.., |condition| !condition.is_volatile()).collect();
        right.update(|right| right.filter(conditions));
    }
}

impl Planner<'_> {
    /// An inner side that is itself a join, if some index within it can use the outer row's values.
    pub(super) fn parameterised_join(
        &mut self,
        pair: &Pair,
        parameters: &ColumnSet,
        lookups: &mut Lookups,
    ) -> Result<Option<Rc<Path>>> {
        // Within one such join no other is tried, since each would double the work of planning.
        let is_worth_trying =
            self.correlated.is_empty() && !parameters.is_empty() && !pair.conditions.iter().any(Expr::is_volatile);
        let Some(tree) =
            pair.inner.tree.as_deref().filter(|_| is_worth_trying && !pair.inner.cheapest().reads_a_shard())
        else {
            return Ok(None);
        };
        let indexed = |node: &&Node| match &node.op {
            Op::Scan(scan) if !scan.table.indexes.is_empty() => Some(scan.source),
            _ => None,
        };
        let Some(source) =
            tree.descendants().iter().find_map(indexed).filter(|_| !tree.any_expression(&Expr::is_volatile))
        else {
            return Ok(None);
        };
        if let Some((.., path)) =
            lookups.iter().find(|(known, conditions, _)| *known == source && *conditions == pair.conditions)
        {
            return Ok(path.clone());
        }
        let mut tree = tree.clone();
        let saved = self.estimator.saved(&Vec::from_iter(tree.yields()));
        push_down(&mut tree, pair.conditions.clone(), self.columns);
        let ids: Vec<ColumnId> = parameters.iter().copied().collect();
        let relation = self.plan_correlated(&tree, &ids, &Want::columns(pair.inner.yields()));
        self.estimator.restore(saved);
        let finds_rows =
            |it: &Operation| matches!(it, Operation::Scan(_)) && !columns_of(it.expressions()).is_disjoint(parameters);
        let path = Some(relation?.cheapest().clone()).filter(|path| path.contains(&finds_rows));
        lookups.push((source, pair.conditions.clone(), path.clone()));
        Ok(path)
    }
}
