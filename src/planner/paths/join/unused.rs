//! Removes a join that neither adds nor drops rows, if nobody reads what it brings.

use crate::expr::Expr;
use crate::plan::JoinKind;
use crate::plan::logical::{ColumnSet, Join, Node, Op};
use crate::planner::exprs::{as_equality_between, columns_of};
use crate::planner::paths::Planner;
use crate::planner::paths::scan::equalities_of;

impl Planner<'_> {
    /// `read` are the columns that anything above the node reads. Says whether a join was removed.
    pub(super) fn remove_unused_joins(&self, node: &mut Node, read: &ColumnSet) -> bool {
        let join = match &node.op {
            Op::Filter(conditions) => {
                return self.remove_unused_joins(&mut node.inputs[0], &(read | &columns_of(conditions)));
            }
            Op::Join(join) => join,
            _ => return false,
        };
        let brought: ColumnSet = node.inputs[1].yields().into_iter().chain(node.op.defines()).collect();
        if brought.is_disjoint(read) && self.keeps_each_row_once(join, &node.inputs[0], &node.inputs[1]) {
            *node = node.inputs.remove(0);
            self.remove_unused_joins(node, read);
            return true;
        }
        let read = read | &node.op.reads();
        let on_the_right = self.remove_unused_joins(&mut node.inputs[1], &read);
        let read = &read | &node.inputs[1].free_columns();
        self.remove_unused_joins(&mut node.inputs[0], &read) || on_the_right
    }

    fn keeps_each_row_once(&self, join: &Join, left: &Node, right: &Node) -> bool {
        if join.kind != JoinKind::Left {
            return matches!(join.kind, JoinKind::Single | JoinKind::Mark { .. } | JoinKind::MarkIn { .. });
        }
        self.matches_at_most_once(join, left, right)
    }

    /// A semi join needs no more than an inner join if no row can have two matches, and that can go in any order.
    pub(super) fn reduce_semi_joins(&self, node: &mut Node) {
        if matches!(node.op, Op::Join(_) | Op::Filter(_)) {
            node.inputs.iter_mut().for_each(|input| self.reduce_semi_joins(input));
        }
        if let (Op::Join(join), [left, right]) = (&mut node.op, &node.inputs[..])
            && join.kind == JoinKind::Semi
            && right.free_columns().is_disjoint(&left.yields())
            && self.matches_at_most_once(join, left, right)
        {
            join.kind = JoinKind::Inner;
        }
    }

    fn matches_at_most_once(&self, join: &Join, left: &Node, mut right: &Node) -> bool {
        let (outer, inner) = (left.yields(), right.yields());
        while self.settings.is_postgres()
            && matches!(right.op, Op::Compute(_) | Op::Filter(_) | Op::Sort(_) | Op::Limit { .. })
        {
            right = &right.inputs[0];
        }
        let keys = join.conditions.iter().filter_map(|condition| as_equality_between(condition, &outer, &inner));
        let given: Vec<Expr> = keys.map(|(_, inner)| inner.clone()).collect();
        match &right.op {
            Op::Scan(scan) => self.is_unique_on(scan, &[given, equalities_of(scan).constants].concat()),
            Op::Aggregate(grouping) => grouping.keys.iter().all(|(id, _)| given.contains(&self.columns.reference(*id))),
            Op::DistinctOn { on, .. } => self.settings.is_postgres() && on.iter().all(|key| given.contains(key)),
            _ => false,
        }
    }
}
