//! `min` and `max` read off the ends of an index, or of a shard's sorted rows, each by an InitPlan.

use std::rc::Rc;

use super::aggregate::Task;
use super::{Path, Planner};
use crate::expr::{AggregateCall, AggregateFunction, Expr, SortKey};
use crate::plan::logical::{Node, Op, TableScan};
use crate::plan::{InitPlan, InitResult, Operation};
use crate::planner::cost::Cost;
use crate::planner::exprs::{as_column, substituted};
use crate::types::{Result, Type, Value};

impl Planner<'_> {
    /// `None` unless every call is such a one.
    pub(super) fn extremes(&mut self, input: &Node, task: &Task) -> Result<Option<Path>> {
        let Op::Scan(scan) = &input.op else { return Ok(None) };
        let grouping = &task.grouping;
        let is_sharded = !self.is_bold() && self.catalog.reads_a_shard(&scan.table);
        let queries: Option<Vec<Node>> =
            grouping.calls.iter().map(|(_, call)| first_row(scan, call, is_sharded)).collect();
        let Some(queries) = queries.filter(|all| !all.is_empty() && grouping.keys.is_empty()) else { return Ok(None) };
        let (mut init_plans, mut results, mut price) = (Vec::new(), Vec::new(), 0.0);
        for ((id, call), query) in grouping.calls.iter().zip(queries) {
            let parameter = self.columns.add("", call.ty);
            self.is_finding_extreme = true;
            let plan = self.best_plan(&query, &[(parameter, call.arguments[0].clone())], false);
            self.is_finding_extreme = false;
            let plan = plan?;
            if plan.nodes().iter().any(|node| matches!(node.operation, Operation::Sort { .. })) {
                return Ok(None);
            }
            price += plan.estimate.total_cost;
            init_plans.push(Rc::new(InitPlan { plan, result: InitResult::Scalar(parameter), call: None }));
            results.push((*id, self.columns.reference(parameter)));
        }
        let one_time_filter = grouping.having.iter().map(|condition| substituted(condition, &results)).collect();
        let cost = Cost::new(price, self.settings.cpu_tuple_cost);
        let path = self.path(Operation::Result { one_time_filter }, Vec::new(), Vec::new(), cost, 1.0);
        results.retain(|(id, _)| task.output.contains(id));
        Ok(Some(Path { width: self.width(&results), output: results, init_plans, parallel_safe: false, ..path }))
    }
}

/// The call as a query with ORDER BY and LIMIT 1, if an index or a shard could give its argument in order.
fn first_row(scan: &TableScan, call: &AggregateCall, is_sharded: bool) -> Option<Node> {
    let descending = match call.function {
        AggregateFunction::Min => false,
        AggregateFunction::Max => true,
        _ => return None,
    };
    let argument = call.arguments.first()?;
    let position = scan.columns.iter().position(|id| as_column(argument) == Some(*id));
    let is_indexed = position.is_some_and(|at| {
        scan.table
            .indexes
            .iter()
            .any(|index| index.is_btree && index.columns().is_some_and(|columns| columns.contains(&at)))
    });
    let is_varying = argument.is_volatile() || scan.conditions.iter().any(Expr::is_volatile);
    if !(is_indexed || is_sharded && !argument.columns().is_empty()) || call.filter.is_some() || is_varying {
        return None;
    }
    let mut scan = scan.clone();
    if !position.is_some_and(|at| scan.table.columns[at].not_null) {
        scan.conditions.push(Expr::Not(Box::new(Expr::IsNull(Box::new(argument.clone())))));
    }
    let order = vec![SortKey { expr: argument.clone(), descending, nulls_first: descending }];
    let limit = Op::Limit { limit: Some(Expr::Literal(Value::Int(1), Type::Int8)), offset: None };
    Some(Node::leaf(Op::Scan(scan)).under(Op::Sort(order)).under(limit))
}
