//! Writes computed columns into the expressions that read them, which dissolves the borders of simple subqueries.
//!
//! A definition travels up the tree until it meets a node that it may not pass, and is computed just below that.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::expr::{ColumnId, Expr};
use crate::plan::JoinKind;
use crate::plan::logical::Columns;
use crate::plan::logical::{Block, ColumnSet, Grouping, Node, Op, calls_sub_plan};
use crate::planner::exprs::{MAX_INLINED_SIZE, as_column, size, substitute};

pub fn inline(block: &mut Block, columns: &mut Columns) {
    let mut inliner = Inliner { definitions: BTreeMap::new(), columns };
    inliner.visit(&mut block.root);
    block.output.iter_mut().for_each(|(_, expr)| inliner.apply(expr));
    block.root.walk_mut(&mut |node| {
        for id in node.level.iter_mut().flat_map(|level| &mut Rc::make_mut(level).columns) {
            *id = inliner.definitions.get(id).and_then(|it| it.columns().pop_first()).unwrap_or(*id);
        }
    });
}

struct Inliner<'a> {
    definitions: BTreeMap<ColumnId, Expr>,
    columns: &'a mut Columns,
}

impl Inliner<'_> {
    fn apply(&self, expr: &mut Expr) {
        substitute(expr, &|id| self.definitions.get(&id));
    }

    /// Returns the columns that the node used to yield and that are now only definitions.
    fn visit(&mut self, node: &mut Node) -> Vec<ColumnId> {
        let mut pending = Vec::new();
        for position in 0..node.inputs.len() {
            let below = self.visit(&mut node.inputs[position]);
            pending.extend(self.pass_up(below, &node.op, position, &mut node.inputs[position]));
        }
        self.absorb(node, &mut pending);
        pending
    }

    /// Computes, above `input`, the definitions that may not pass `op`, and returns those that its parent still sees.
    fn pass_up(&mut self, below: Vec<ColumnId>, op: &Op, position: usize, input: &mut Node) -> Vec<ColumnId> {
        let is_nullable = matches!(op, Op::Join(join) if match join.kind {
            JoinKind::Full => true,
            JoinKind::Left | JoinKind::Single => position == 1,
            _ => false,
        });
        let is_barrier =
            matches!(op, Op::Sort(_) | Op::DistinctOn { .. } | Op::Limit { .. } | Op::ProjectSet(_) | Op::Barrier);
        // Only filters, joins and output lists can wait for a SubPlan, and none outside the scope of a CTE.
        let stops_calls =
            matches!(op, Op::Aggregate(_) | Op::GroupingSets { .. } | Op::Window { .. } | Op::With { .. });
        let is_stopped = |id: &ColumnId| stops_calls && self.definitions.get(id).is_some_and(calls_sub_plan);
        if below.is_empty() || !(is_nullable || is_barrier || below.iter().any(is_stopped)) {
            return below;
        }
        let yielded = input.yields();
        let (mut passing, mut computed) = (Vec::new(), Vec::new());
        for id in below {
            let passes = match &self.definitions[&id] {
                definition if stops_calls => !calls_sub_plan(definition),
                definition if is_nullable => definition.is_null_when_null(&yielded),
                Expr::Column(..) | Expr::Literal(..) => true,
                _ => false,
            };
            if passes {
                passing.push(id);
            } else {
                computed.extend(self.definitions.remove_entry(&id));
            }
        }
        input.update(|input| input.compute(computed));
        passing
    }

    fn absorb(&mut self, node: &mut Node, pending: &mut Vec<ColumnId>) {
        if let Op::Compute(columns) = &mut node.op {
            columns.retain_mut(|(id, expr)| {
                self.apply(expr);
                let stays = expr.is_volatile() || size(expr) > MAX_INLINED_SIZE;
                if !stays {
                    self.definitions.insert(*id, expr.clone());
                    pending.push(*id);
                }
                stays
            });
            if columns.is_empty() {
                *node = node.inputs.remove(0);
            }
            return;
        }
        if let Op::Aggregate(grouping) = &mut node.op {
            // HAVING reads the aggregate's own columns, of which a key may share its id with a definition below.
            let having = std::mem::take(&mut grouping.having);
            node.op.expressions_mut().into_iter().for_each(|expr| self.apply(expr));
            if let Op::Aggregate(grouping) = &mut node.op {
                grouping.having = having;
                *pending = self.share_key_ids(grouping, &node.inputs[0].yields());
            }
            return;
        }
        if !self.definitions.is_empty() {
            node.op.expressions_mut().into_iter().for_each(|expr| self.apply(expr));
        }
        match &mut node.op {
            Op::Combine { .. } | Op::GroupingSets { .. } => pending.clear(),
            Op::Subquery(_) | Op::With { .. } | Op::Join(_) => self.absorb_binary(node, pending),
            Op::Sort(_) | Op::DistinctOn { .. } => self.compute_sort_keys(node),
            _ => {}
        }
    }

    fn absorb_binary(&mut self, node: &mut Node, pending: &mut Vec<ColumnId>) {
        // Definitions over columns that go no further are of no use to the parent.
        let (yielded, below) = (node.yields(), node.inputs.iter().flat_map(Node::yields));
        let hidden: ColumnSet = below.filter(|id| !yielded.contains(id)).collect();
        pending.retain(|id| self.definitions[id].columns().is_disjoint(&hidden));
        if let Op::Join(join) = &mut node.op
            && join.kind == JoinKind::Inner
            && let Some(trivial) = node.inputs.iter().position(Node::is_one_row)
        {
            *node = node.inputs.remove(1 - trivial).filter(std::mem::take(&mut join.conditions));
        }
    }

    /// Lets a key that is a plain column keep that column's id, and drops a key that repeats another.
    fn share_key_ids(&mut self, grouping: &mut Grouping, input: &ColumnSet) -> Vec<ColumnId> {
        let (mut keys, mut renamed): (Vec<(ColumnId, Expr)>, _) = (Vec::new(), Vec::new());
        for (id, expr) in std::mem::take(&mut grouping.keys) {
            let earlier = keys.iter().find(|(_, key)| *key == expr && !expr.is_volatile()).map(|(id, _)| *id);
            let shared = earlier.or(as_column(&expr).filter(|column| input.contains(column))).unwrap_or(id);
            self.definitions.remove(&id);
            if shared != id {
                self.definitions.insert(id, Expr::Column(shared, expr.ty()));
                renamed.push(id);
            }
            if earlier.is_none() {
                keys.push((shared, expr));
            }
        }
        grouping.keys = keys;
        grouping.having.iter_mut().for_each(|condition| self.apply(condition));
        renamed
    }

    /// Makes each sort key a column, so that it is computed once even if sorted streams are then merged.
    fn compute_sort_keys(&mut self, node: &mut Node) {
        let mut computed: Vec<(ColumnId, Expr)> = Vec::new();
        for key in node.op.expressions_mut() {
            if matches!(key, Expr::Column(..) | Expr::Literal(..)) {
                continue;
            }
            let earlier = computed.iter().find(|(_, expr)| expr == key).map(|(id, _)| *id);
            let id = earlier.unwrap_or_else(|| self.columns.add("?column?", key.ty()));
            let expr = std::mem::replace(key, self.columns.reference(id));
            if earlier.is_none() {
                computed.push((id, expr));
            }
        }
        node.inputs[0].update(|input| input.compute(computed));
    }
}
