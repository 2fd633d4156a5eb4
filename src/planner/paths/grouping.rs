//! PostgreSQL's choices for GROUP BY and DISTINCT: which keys matter, in what order, and what may be hashed.

use std::rc::Rc;

use super::aggregate::{Step, Task};
use super::{Path, Planner, Relation};
use crate::expr::{AggregateCall, AggregateFunction, Expr, SortKey};
use crate::plan::call_expressions;
use crate::plan::logical::{Grouping, Node, Op};
use crate::planner::cost::Cost;
use crate::planner::exprs::{as_column, ascending};
use crate::types::Type;

/// Whether PostgreSQL sorts the call's input, and so cannot keep it in a hash table.
pub fn sorts_input(call: &AggregateCall) -> bool {
    call.distinct || !call.order.is_empty()
}

/// Whether the call's state is a structure in memory, which has to be packed to leave a worker.
fn has_large_state(call: &AggregateCall) -> bool {
    !matches!(call.function, AggregateFunction::Min | AggregateFunction::Max)
        && matches!(call.ty, Type::Numeric(_))
        && call.arguments.iter().any(|it| matches!(it.ty(), Type::Numeric(_) | Type::Int8))
}

/// The calls that have states of their own. A `sum` and an `avg` of the same numerics share one.
fn states(grouping: &Grouping) -> Vec<&AggregateCall> {
    let mut states: Vec<&AggregateCall> = Vec::new();
    for (_, call) in &grouping.calls {
        let shares =
            |other: &&AggregateCall| has_large_state(other) && call_expressions(other).eq(call_expressions(call));
        if !(has_large_state(call) && states.iter().any(shares)) {
            states.push(call);
        }
    }
    states
}

/// Rows that agree in a table's primary key agree in its other columns too.
pub fn drop_determined_keys(order: &mut Vec<SortKey>, input: &Node) {
    for node in input.descendants() {
        let Op::Scan(scan) = &node.op else { continue };
        let position = |key: &SortKey| scan.columns.iter().position(|id| as_column(&key.expr) == Some(*id));
        let is_grouped =
            |at: &usize| scan.table.columns[*at].not_null && order.iter().any(|key| position(key) == Some(*at));
        let unique = scan.table.indexes.iter().filter(|index| index.unique).filter_map(|index| index.columns());
        if let Some(kept) = unique.filter(|columns| columns.iter().all(is_grouped)).min_by_key(Vec::len) {
            order.retain(|key| position(key).is_none_or(|at| kept.contains(&at)));
        }
    }
}

impl Planner<'_> {
    /// The order that serves the most calls.
    pub(super) fn call_order(&self, grouping: &Grouping) -> Vec<SortKey> {
        let order_of = |call: &AggregateCall| {
            let mut order = call.order.clone();
            let varies = |it: &&Expr| call.distinct && call.order.iter().all(|key| key.expr != **it);
            order.extend(call.arguments.iter().filter(varies).map(ascending));
            order.retain(|key| key.expr.as_literal().is_none() && grouping.keys.iter().all(|(_, it)| *it != key.expr));
            // A sort would evaluate an argument for the rows that FILTER is there to keep from it.
            let is_plain = |it: &Expr| as_column(it.without_relabel()).is_some() || it.as_literal().is_some();
            let is_safe = call.filter.is_none() || call.arguments.iter().all(is_plain);
            (is_safe && !call.function.is_ordered_set() && !call_expressions(call).any(Expr::is_volatile))
                .then_some(order)
        };
        let calls = grouping.calls.iter().filter(|_| self.settings.enable_presorted_aggregate);
        let orders: Vec<_> = calls.filter_map(|(_, call)| order_of(call)).filter(|order| !order.is_empty()).collect();
        let served = |order: &&Vec<SortKey>| orders.iter().filter(|other| order.starts_with(other)).count();
        orders.iter().rev().max_by_key(served).cloned().unwrap_or_default()
    }

    pub(super) fn add_postgres_steps(
        &self,
        relation: &mut Relation,
        input: &Relation,
        task: &Task,
        step: Step,
        groups: f64,
    ) {
        let grouping = &task.grouping;
        if task.order.is_empty() {
            for path in self.in_order(input, &task.call_order, None) {
                relation.add(self.aggregate_path(&path, task, step, false, 1.0));
            }
            return;
        }
        let order = if step == Step::Finalize { task.output_order(&task.order) } else { task.order.clone() };
        let is_constant = input.equalities.essential(&order).is_empty();
        // A sort would evaluate a volatile key once, and the aggregate again.
        let can_sort = !order.iter().any(|key| key.expr.is_volatile());
        let may_reorder = if grouping.is_distinct {
            self.settings.enable_distinct_reordering
        } else {
            self.settings.enable_group_by_reordering
        };
        for path in input.paths.iter().filter(|_| can_sort) {
            let other = Some(starting_with(&path.order, &order, input)).filter(|other| may_reorder && *other != order);
            for order in std::iter::once(order.clone()).chain(other) {
                let Some(sorted) = self.ordered(input, path, &[&order[..], &task.call_order].concat(), None) else {
                    continue;
                };
                let mut grouped = match grouping.calls.is_empty() && grouping.having.is_empty() {
                    true => self.first_of_each_group(&sorted, task, step, is_constant, groups),
                    false => self.aggregate_path(&sorted, task, step, true, groups),
                };
                grouped.note.title = (grouping.calls.is_empty() && !grouping.is_distinct).then_some("Group");
                grouped.note.group_keys = order.iter().map(|key| key.expr.clone()).collect();
                grouped.order = relation.equalities.essential(&if step == Step::Finalize {
                    order
                } else {
                    task.output_order(&order)
                });
                relation.add(grouped);
            }
        }
        let is_hashable = !is_constant && !task.compares_records;
        if !can_sort || is_hashable && !grouping.calls.iter().any(|(_, call)| sorts_input(call)) {
            let mut hashed = self.aggregate_path(input.cheapest(), task, step, false, groups);
            hashed.note.title = grouping.is_distinct.then_some("HashAggregate");
            hashed.note.group_keys = order.into_iter().map(|key| key.expr).collect();
            relation.add(hashed);
        }
    }

    /// Unique or Group, which need no states and so are the same at every step.
    fn first_of_each_group(&self, input: &Rc<Path>, task: &Task, step: Step, is_constant: bool, groups: f64) -> Path {
        let mut output = task.grouping.keys.clone();
        if step == Step::Finalize {
            output.iter_mut().for_each(|(id, key)| *key = self.columns.reference(*id));
        }
        let keys: Vec<Expr> = output.iter().map(|(_, key)| key.clone()).collect();
        let path = if is_constant && task.grouping.is_distinct {
            self.first_row(input)
        } else {
            self.unique(input, &keys, groups)
        };
        output.retain(|(id, _)| step == Step::Partial || task.output.contains(id));
        Path {
            cost: path.cost.plus(0.0, self.costs.per_row(&keys) * input.rows),
            width: self.width(&output),
            output,
            ..path
        }
    }

    /// By how much PostgreSQL's costs for each row and for each group differ from `aggregate_work`.
    pub(super) fn postgres_adjustments(&self, task: &Task, step: Step) -> (f64, f64) {
        let (grouping, states) = (&task.grouping, states(&task.grouping));
        let spared =
            (grouping.keys.len().saturating_sub(task.order.len()) + grouping.calls.len() - states.len()) as f64;
        let packed = states.into_iter().filter(|call| has_large_state(call)).count() as f64;
        let (row, group) = match step {
            Step::Whole => (-spared, 0.0),
            Step::Partial => (-spared, packed),
            Step::Finalize => (packed - spared, 0.0),
        };
        (row * self.settings.cpu_operator_cost, group * self.settings.cpu_operator_cost)
    }

    /// The size of PostgreSQL's hash table for so many groups.
    pub(super) fn table_bytes(&self, input: &Path, grouping: &Grouping, groups: f64) -> f64 {
        let state = |call: &AggregateCall| match call.function {
            AggregateFunction::ArrayAgg | AggregateFunction::StringAgg => 8208,
            _ if has_large_state(call) => 160,
            _ => 16,
        };
        groups * f64::from(32 + input.width.next_multiple_of(8) + states(grouping).into_iter().map(state).sum::<u32>())
    }

    pub(super) fn with_spills(&self, cost: Cost, input: &Path, grouping: &Grouping, groups: f64) -> Cost {
        let bytes = if self.settings.is_postgres() { self.table_bytes(input, grouping, groups) } else { 0.0 };
        self.costs.with_spills(cost, input.rows, input.width, bytes)
    }
}

/// The keys, with those first by which the input is already sorted.
fn starting_with(sorted: &[SortKey], keys: &[SortKey], input: &Relation) -> Vec<SortKey> {
    let own = |key: &SortKey| {
        let found = keys.iter().find(|it| input.equalities.classes.same(&it.expr, &key.expr))?;
        Some(SortKey { expr: found.expr.clone(), ..*key })
    };
    let mut order: Vec<SortKey> = sorted.iter().map_while(own).collect();
    let rest: Vec<SortKey> = keys.iter().filter(|key| order.iter().all(|it| it.expr != key.expr)).cloned().collect();
    order.extend(rest);
    order
}
