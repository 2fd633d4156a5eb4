//! Sort, and the nodes that need sorted rows or only the first few: WindowAgg, Unique and Limit.

use std::rc::Rc;

use super::{Path, Planner, Relation, Want};
use crate::expr::{
    AggregateFunction, ColumnId, Comparison, Expr, FrameBound, FrameUnit, SortKey, Window, WindowCall, WindowFunction,
};
use crate::plan::Operation;
use crate::plan::logical::{Node, calls_sub_plan};
use crate::planner::cost::{Cost, limited};
use crate::planner::exprs::{as_column, as_integer, ascending};
use crate::types::{Result, Type, Value};

impl Planner<'_> {
    pub(super) fn sort(&self, input: &Rc<Path>, keys: &[SortKey], limit: Option<&Expr>) -> Path {
        self.sort_after(input, keys, 0, limit)
    }

    /// Sorts rows that are already in the order of the first `presorted` keys.
    pub(super) fn sort_after(
        &self,
        input: &Rc<Path>,
        keys: &[SortKey],
        presorted: usize,
        limit: Option<&Expr>,
    ) -> Path {
        let cost = self.sort_cost(input, &keys[..presorted], limit);
        let operation = Operation::Sort { keys: keys.to_vec(), limit: limit.cloned(), presorted };
        Path { order: keys.to_vec(), ..self.above(operation, input, cost) }
    }

    pub(super) fn sort_cost(&self, input: &Path, presorted: &[SortKey], limit: Option<&Expr>) -> Cost {
        let kept = limit.and_then(as_integer).map(|rows| rows as f64);
        if presorted.is_empty() {
            return self.costs.sort(input.cost, input.rows, input.width, kept).enabled_if(self.settings.enable_sort);
        }
        let keys: Vec<Expr> = presorted.iter().map(|key| key.expr.clone()).collect();
        let groups = self.estimator.groups(&keys, input.rows.max(2.0));
        self.costs.incremental_sort(input.cost, input.rows, input.width, groups, kept)
    }

    /// How many of these essential keys an Incremental Sort of the path would find in order.
    pub(super) fn presorted(&self, input: &Relation, path: &Path, keys: &[SortKey]) -> usize {
        let shared = input.equalities.shared(&input.equalities.essential(&path.order), keys);
        if shared == keys.len() || self.settings.enable_incremental_sort { shared } else { 0 }
    }

    /// The path in this order, unless it would need a whole sort and is not the cheapest.
    pub(super) fn ordered(
        &self,
        input: &Relation,
        path: &Rc<Path>,
        order: &[SortKey],
        limit: Option<&Expr>,
    ) -> Option<Rc<Path>> {
        let keys = input.equalities.essential(order);
        match self.presorted(input, path, &keys) {
            all if all == keys.len() => Some(path.clone()),
            0 if !Rc::ptr_eq(path, input.cheapest()) => None,
            presorted => Some(Rc::new(self.sort_after(path, &keys, presorted, limit))),
        }
    }

    /// The paths that have the order, then the cheapest one sorted, and any that an Incremental Sort can finish.
    pub(super) fn in_order(&self, input: &Relation, order: &[SortKey], limit: Option<&Expr>) -> Vec<Rc<Path>> {
        let mut paths: Vec<Rc<Path>> =
            input.paths.iter().filter(|path| input.is_sorted(path, order)).cloned().collect();
        if self.settings.is_postgres() {
            let unsorted = input.paths.iter().filter(|path| !input.is_sorted(path, order));
            paths.extend(unsorted.filter_map(|path| self.ordered(input, path, order, limit)));
        } else if !input.is_sorted(input.cheapest(), order) {
            paths.push(Rc::new(self.sort(input.cheapest(), &input.equalities.essential(order), limit)));
        }
        paths
    }

    /// Plans the input of a node that needs it in this order.
    fn sorted_input(
        &mut self,
        node: &Node,
        order: &[SortKey],
        bound: Option<&Expr>,
        want: &Want,
    ) -> Result<(Relation, Vec<Rc<Path>>)> {
        let below = Want {
            orders: vec![order.to_vec()],
            keys: Vec::new(),
            sorted_bound: bound.cloned(),
            ..want.through(&node.op.reads())
        };
        let input = self.plan(&node.inputs[0], &below)?;
        let paths = self.in_order(&input, order, bound);
        Ok((input, paths))
    }

    pub(super) fn order_by(&mut self, node: &Node, keys: &[SortKey], want: &Want) -> Result<Relation> {
        let columns = node.yields();
        if self.settings.is_postgres()
            && keys.iter().all(|key| as_column(&key.expr).is_some_and(|id| !columns.contains(&id)))
        {
            // An outer query's values are the same for all the rows.
            return self.plan(&node.inputs[0], want);
        }
        let (input, paths) = self.sorted_input(node, keys, want.bound.as_ref(), want)?;
        let mut relation = input.like(want);
        let enclosed = input.remote.as_ref().filter(|it| it.is_limited()).and_then(|it| self.derived(it, None));
        let remote = enclosed.as_ref().or(input.remote.as_deref());
        relation.remote = remote.and_then(|remote| self.remote_order(remote, keys, &input)).map(Rc::new);
        self.add_sorted_grouping(&mut relation);
        for mut path in paths {
            if matches!(*path.operation, Operation::Sort { .. }) && path.reads_a_shard() {
                let why = self.why_not_sorted_remotely(&input, keys);
                Rc::make_mut(&mut path).note.why.push(why);
            }
            relation.add(path);
        }
        Ok(relation)
    }

    pub(super) fn distinct_on(&mut self, node: &Node, on: &[Expr], order: &[SortKey], want: &Want) -> Result<Relation> {
        let (input, paths) = self.sorted_input(node, order, None, want)?;
        let mut relation = Relation { rows: self.estimator.groups(on, input.rows), ..input.like(want) };
        let is_constant =
            self.settings.is_postgres() && input.equalities.essential(&order[..on.len().min(order.len())]).is_empty();
        for path in &paths {
            relation.add(if is_constant { self.first_row(path) } else { self.unique(path, on, relation.rows) });
        }
        Ok(relation)
    }

    /// Stands for a Unique whose keys are all constant.
    pub(super) fn first_row(&self, input: &Rc<Path>) -> Path {
        let one = Expr::Literal(Value::Int(1), Type::Int8);
        let (cost, rows) = limited(input.cost, input.rows, Some(&one), None);
        Path { rows, ..self.above(Operation::Limit { limit: Some(one), offset: None }, input, cost) }
    }

    pub(super) fn unique(&self, input: &Rc<Path>, keys: &[Expr], rows: f64) -> Path {
        let cost = input.cost.plus(0.0, self.settings.cpu_operator_cost * input.rows * keys.len() as f64);
        Path { rows, ..self.above(Operation::Unique { keys: keys.to_vec() }, input, cost) }
    }

    pub(super) fn window(
        &mut self,
        node: &Node,
        window: &Window,
        calls: &[(ColumnId, WindowCall)],
        want: &Want,
    ) -> Result<Relation> {
        let (ids, calls): (Vec<ColumnId>, Vec<WindowCall>) =
            calls.iter().filter(|(id, _)| want.columns.contains(id)).cloned().unzip();
        if calls.is_empty() {
            return self.plan(&node.inputs[0], want);
        }
        let order: Vec<SortKey> = window.partition.iter().map(ascending).chain(window.order.iter().cloned()).collect();
        let (input, paths) = self.sorted_input(node, &order, None, want)?;
        let mut relation = input.like(want);
        let per_row =
            self.settings.cpu_operator_cost * (calls.len() + order.len()) as f64 + self.settings.cpu_tuple_cost;
        // Without an order, a whole partition is read before its first row is known.
        let first =
            if window.order.is_empty() { 1.0 / self.estimator.groups(&window.partition, input.rows) } else { 0.0 };
        let streams = want.fast_start && calls.iter().all(|call| call.lookahead(window).is_some());
        for path in paths {
            let mut cost = path.cost.plus(0.0, per_row * path.rows);
            cost.startup += cost.run() * first.max(1.0 / path.rows.max(1.0));
            let operation = Operation::WindowAgg {
                window: Box::new(window.clone()),
                calls: calls.clone(),
                streams,
                run_condition: None,
            };
            let (columns, order, rows) = ([path.output_ids(), ids.clone()].concat(), path.order.clone(), path.rows);
            relation.add(Path { order, parallel_safe: false, ..self.path(operation, vec![path], columns, cost, rows) });
        }
        self.add_remote_window(&mut relation, &input, (window.clone(), ids.into_iter().zip(calls).collect()), want);
        Ok(relation)
    }

    pub(super) fn limit(
        &mut self,
        input: &Node,
        limit: Option<&Expr>,
        offset: Option<&Expr>,
        want: &Want,
    ) -> Result<Relation> {
        let limit = limit.filter(|limit| limit.as_literal() != Some(&Value::Null));
        let offset = offset.filter(|offset| !matches!(offset.as_literal(), Some(Value::Null | Value::Int(0))));
        let fast_start = want.fast_start || limit.is_some();
        let input =
            self.plan(input, &Want { fast_start, bound: bound(limit, offset), ..Want::columns(want.columns.clone()) })?;
        let mut relation = input.like(want);
        if limit.is_none() && offset.is_none() {
            relation.paths = input.paths;
            if !self.settings.is_postgres() {
                relation.paths.iter_mut().for_each(|path| Rc::make_mut(path).note.is_fenced = true);
            }
            return Ok(relation);
        }
        relation.rows = limited(Default::default(), input.rows, limit, offset).1;
        relation.ceiling = limit.and_then(as_integer).map_or(input.ceiling, |rows| input.ceiling.min(rows as f64));
        let remote = input.remote.as_ref().filter(|_| !self.is_finding_extreme);
        let pushed = remote.and_then(|remote| self.remote_limit(remote, limit, offset));
        for path in &input.paths {
            let (cost, rows) = limited(path.cost, path.rows, limit, offset);
            let operation = Operation::Limit { limit: limit.cloned(), offset: offset.cloned() };
            // Each worker could keep different rows.
            let mut limited = Path { rows, parallel_safe: false, ..self.above(operation, path, cost) };
            let why = self.why_not_limited_remotely(&input, path, pushed.is_some());
            limited.note.why.extend(why.filter(|_| !self.is_finding_extreme));
            relation.add(limited);
        }
        // A LIMIT that is not expected to cut any row off gains nothing by postgres_fdw's estimates.
        let is_idle = offset.is_none() && limit.and_then(as_integer).is_some_and(|count| count as f64 >= input.rows);
        if let Some(remote) = pushed.filter(|remote| !is_idle || remote.is_bold || remote.server.use_remote_estimate) {
            relation.add(self.foreign_path(&remote));
            relation.remote = self.is_pipelined().then(|| Rc::new(remote));
        }
        Ok(relation)
    }
}

/// A WindowAgg that stops once one of these conditions, such as `rank <= 5`, can no longer hold.
pub(super) fn with_run_condition(path: &Rc<Path>, conditions: &[Expr]) -> Option<Rc<Path>> {
    let Operation::WindowAgg { window, calls, .. } = &*path.operation else { return None };
    let results = path.columns[path.columns.len() - calls.len()..].iter().zip(calls);
    let rising = results.filter(|(_, call)| {
        matches!(call.function, WindowFunction::RowNumber | WindowFunction::Rank | WindowFunction::DenseRank)
    });
    let rising: Vec<ColumnId> = rising.map(|(id, _)| *id).collect();
    let is_bound = |condition: &&Expr| {
        let Expr::Compare(Comparison::Lt | Comparison::LtEq, subject, bound) = condition else { return false };
        as_column(subject).is_some_and(|id| rising.contains(&id)) && bound.as_literal().is_some()
    };
    let run_condition = Some(conditions.iter().find(is_bound).filter(|_| window.partition.is_empty())?.clone());
    let streams = calls.iter().all(|call| call.lookahead(window).is_some());
    let operation = Operation::WindowAgg { window: window.clone(), calls: calls.clone(), streams, run_condition };
    Some(Rc::new(Path { operation: Rc::new(operation), ..Path::clone(path) }))
}

/// Whether the path is a WindowAgg in whose partitions a condition, once false, stays false. PostgreSQL checks those there.
pub(super) fn is_run_condition(path: &Path, condition: &Expr) -> bool {
    let (Operation::WindowAgg { window, calls, .. }, Expr::Compare(op, a, b)) = (&*path.operation, condition) else {
        return false;
    };
    let (op, subject, bound) = if a.as_literal().is_some() { (op.commuted(), b, a) } else { (*op, a, b) };
    let mut results = path.columns[path.columns.len() - calls.len()..].iter().zip(calls);
    let found = results.find(|(id, _)| as_column(subject) == Some(**id) && bound.as_literal().is_some());
    let (rises, falls) = match found.map(|(_, call)| (call.name(), &call.function)) {
        Some(("row_number" | "rank" | "dense_rank" | "percent_rank" | "cume_dist" | "ntile", _)) => (true, false),
        Some((_, WindowFunction::Aggregate(call))) if call.function == AggregateFunction::Count => {
            let is_whole = window.order.is_empty() && window.unit != FrameUnit::Rows;
            (
                is_whole || window.start == FrameBound::UnboundedPreceding,
                is_whole || window.end == FrameBound::UnboundedFollowing,
            )
        }
        _ => return false,
    };
    match op {
        Comparison::Lt | Comparison::LtEq => rises,
        Comparison::Gt | Comparison::GtEq => falls,
        _ => op == Comparison::Eq && rises && falls,
    }
}

/// The rows that LIMIT and OFFSET read together.
fn bound(limit: Option<&Expr>, offset: Option<&Expr>) -> Option<Expr> {
    let limit = limit.filter(|limit| {
        !limit.is_volatile() && !calls_sub_plan(limit) && as_integer(limit).is_none_or(|rows| rows >= 0)
    })?;
    let Some(offset) = offset else { return Some(limit.clone()) };
    let rows = as_integer(limit)?.checked_add(as_integer(offset).filter(|rows| *rows >= 0)?)?;
    Some(Expr::Literal(Value::Int(rows), Type::Int8))
}
