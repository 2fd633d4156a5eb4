//! Which parameters a plan reads: what a rescan must watch, and what a worker must be sent.

use std::collections::BTreeSet;

use super::Pruning;
use super::physical::*;
use crate::expr::{AggregateCall, ColumnId, Expr, FrameBound, SortKey, WindowFunction};

/// Stands for a work table, which its Recursive Union changes in each round.
pub fn work_table_parameter(cte: u32) -> ColumnId {
    ColumnId(u32::MAX - cte)
}

/// Stands for a CTE's rows, which change when a parameter of its definition does.
pub fn cte_parameter(cte: u32) -> ColumnId {
    ColumnId(u32::MAX / 2 - cte)
}

impl InitResult {
    pub fn parameter(self) -> ColumnId {
        match self {
            InitResult::Scalar(id) | InitResult::Exists(id) => id,
            InitResult::Cte(cte) => cte_parameter(cte),
            InitResult::Exchange(number) => ColumnId(u32::MAX / 4 - number),
        }
    }

    pub fn is_value(self) -> bool {
        matches!(self, InitResult::Scalar(_) | InitResult::Exists(_))
    }
}

impl SubPlanCall {
    /// What is evaluated for a row of the calling node.
    pub fn inputs(&self) -> impl Iterator<Item = &Expr> {
        self.arguments.iter().map(|(_, value)| value).chain(&self.hash_keys).chain(&self.guard)
    }
}

impl InitPlan {
    /// The parameters that it reads, apart from its own arguments.
    pub fn parameters(&self) -> BTreeSet<ColumnId> {
        let mut read = self.plan.parameters();
        if let Some(call) = &self.call {
            read.extend(call.test.iter().filter(|_| call.hash_keys.is_empty()).flat_map(Expr::columns));
            call.arguments.iter().chain(&self.plan.output).for_each(|(id, _)| _ = read.remove(id));
        }
        read
    }
}

impl Plan {
    /// The parameters that this subtree reads and does not itself set.
    pub fn parameters(&self) -> BTreeSet<ColumnId> {
        let mut read = BTreeSet::new();
        let own = self.filter.iter().chain(self.output.iter().map(|(_, expr)| expr));
        for expr in self.operation.expressions().into_iter().chain(own) {
            read.extend(expr.columns());
        }
        for init in &self.init_plans {
            init.call.iter().flat_map(|call| call.inputs()).for_each(|expr| read.extend(expr.columns()));
        }
        let inputs = self.children.iter().flat_map(|child| child.output.iter().map(|(id, _)| id));
        for id in self.columns.iter().map(|(id, _)| id).chain(inputs) {
            read.remove(id);
        }
        read.extend(self.operation.pruning().into_iter().flat_map(Pruning::parameters));
        for (position, child) in self.children.iter().enumerate() {
            let mut below = child.parameters();
            if let (Operation::NestedLoop { parameters, .. }, 1) = (&self.operation, position) {
                below.retain(|id| !parameters.contains(id));
            }
            read.append(&mut below);
        }
        match self.operation {
            Operation::WorkTableScan { cte, .. } => _ = read.insert(work_table_parameter(cte)),
            Operation::RecursiveUnion { cte, .. } => _ = read.remove(&work_table_parameter(cte)),
            Operation::CteScan { cte, .. } => _ = read.insert(cte_parameter(cte)),
            Operation::Memoize { ref keys } => read.extend(keys),
            _ => {}
        }
        // An init plan may read the results of those before it.
        for init in self.init_plans.iter().rev() {
            read.remove(&init.result.parameter());
            read.extend(init.parameters());
        }
        read
    }
}

impl Operation {
    pub fn pruning(&self) -> Option<&Pruning> {
        match self {
            Operation::Append { pruning, .. } | Operation::MergeAppend { pruning, .. } => pruning.as_ref(),
            _ => None,
        }
    }

    /// The expressions that the operation evaluates, apart from those of pruning.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Operation::Result { one_time_filter: list }
            | Operation::Series { arguments: list, .. }
            | Operation::Exchange(Among::Partitions(list))
            | Operation::Unique { keys: list } => list.iter().collect(),
            Operation::Values { rows: lists } | Operation::ProjectSet { series: lists } => {
                lists.iter().flatten().collect()
            }
            Operation::Scan(scan) => match &scan.access {
                Access::Sequential | Access::Bitmaps => Vec::new(),
                Access::Index { lookup, .. } | Access::Bitmap(lookup) => {
                    lookup.conditions.iter().flatten().flat_map(KeyCondition::operands).collect()
                }
            },
            Operation::BitmapIndexScan(lookup) => {
                lookup.conditions.iter().flatten().flat_map(KeyCondition::operands).collect()
            }
            Operation::ForeignScan(scan) => scan.parameters.iter().collect(),
            Operation::MergeAppend { keys, .. }
            | Operation::Gather { merge_keys: keys, .. }
            | Operation::Exchange(Among::Ranges(keys)) => sorted_by(keys).collect(),
            Operation::Sort { keys, limit, .. } => sorted_by(keys).chain(limit).collect(),
            Operation::Limit { limit, offset } => limit.iter().chain(offset).collect(),
            Operation::Aggregate(aggregate) if matches!(aggregate.mode, AggregateMode::Finalize(_)) => {
                aggregate.keys.iter().collect()
            }
            Operation::Aggregate(aggregate) => {
                aggregate.keys.iter().chain(aggregate.calls.iter().flat_map(call_expressions)).collect()
            }
            Operation::HashJoin(join) | Operation::MergeJoin(join) | Operation::NestedLoop { join, .. } => {
                join_expressions(join)
            }
            Operation::WindowAgg { window, calls, .. } => {
                let mut all: Vec<&Expr> = window.partition.iter().chain(sorted_by(&window.order)).collect();
                for bound in [&window.start, &window.end] {
                    if let FrameBound::Preceding(offset) | FrameBound::Following(offset) = bound {
                        all.push(offset);
                    }
                }
                for call in calls {
                    all.extend(&call.arguments);
                    if let WindowFunction::Aggregate(aggregate) = &call.function {
                        all.extend(call_expressions(aggregate));
                    }
                }
                all
            }
            Operation::BitmapAnd
            | Operation::BitmapOr
            | Operation::Memoize { .. }
            | Operation::ParallelHash
            | Operation::Append { .. }
            | Operation::Exchange(_)
            | Operation::Materialize
            | Operation::Hash
            | Operation::SetOp { .. }
            | Operation::CteScan { .. }
            | Operation::RecursiveUnion { .. }
            | Operation::WorkTableScan { .. } => Vec::new(),
        }
    }
}

impl KeyCondition {
    pub fn operands(&self) -> &[Expr] {
        match self {
            KeyCondition::Compare(_, value) | KeyCondition::AnyOf(value) => std::slice::from_ref(value),
            KeyCondition::In(values) => values,
            KeyCondition::IsNull => &[],
        }
    }
}

fn sorted_by(keys: &[SortKey]) -> impl Iterator<Item = &Expr> {
    keys.iter().map(|key| &key.expr)
}

/// Everything that an aggregate call evaluates for an input row.
pub(crate) fn call_expressions(call: &AggregateCall) -> impl Iterator<Item = &Expr> {
    call.arguments.iter().chain(&call.filter).chain(sorted_by(&call.order))
}

fn join_expressions(join: &Join) -> Vec<&Expr> {
    let keys = join.keys.iter().flat_map(|key| [&key.outer, &key.inner]);
    let mut all: Vec<&Expr> = keys.chain(&join.condition).chain(&join.guard).collect();
    if let JoinKind::Mark { test: Some(test), .. } = &join.kind {
        all.push(test);
    }
    all
}
