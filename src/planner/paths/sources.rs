//! Rows that come from no table: VALUES, `generate_series`, CTEs and set operations.

use std::rc::Rc;

use super::path::best;
use super::project::want_before;
use super::{Path, Planner, Relation, Want};
use crate::expr::{ColumnId, Expr, SortKey};
use crate::plan::logical::{Combination, CteScan, Node};
use crate::plan::{InitPlan, InitResult, Operation, Plan, SetOperation};
use crate::planner::cost::Cost;
use crate::planner::estimate::{Facts, clamp_rows};
use crate::planner::exprs::ascending;
use crate::types::{Array, Error, Result, Value};

/// How many rounds PostgreSQL expects of a recursive query, and by how much it expects the work table to grow.
const RECURSION_FACTOR: f64 = 10.0;

/// What the scans of a CTE, or of a work table, can expect.
pub struct CteShape {
    rows: f64,
    columns: Vec<Option<Facts>>,
}

impl Planner<'_> {
    fn only_path(&mut self, path: Path, ceiling: f64, want: &Want) -> Relation {
        let mut relation = Relation::new(path.rows, ceiling, want);
        relation.add(path);
        relation
    }

    fn describe_unknown(&mut self, columns: &[ColumnId], rows: f64) {
        self.estimator.describe_derived(&columns.iter().map(|id| (*id, None)).collect::<Vec<_>>(), rows);
    }

    pub(super) fn values(&mut self, columns: &[ColumnId], rows: &[Vec<Expr>], want: &Want) -> Relation {
        let count = rows.len() as f64;
        self.describe_unknown(columns, count);
        let (operation, per_row) = match (columns, rows) {
            ([], [_]) => (Operation::Result { one_time_filter: Vec::new() }, 0.0),
            _ => (Operation::Values { rows: rows.to_vec() }, self.settings.cpu_operator_cost),
        };
        let cost = Cost::new(0.0, (self.settings.cpu_tuple_cost + per_row) * count);
        self.only_path(self.path(operation, Vec::new(), columns.to_vec(), cost, count), count, want)
    }

    pub(super) fn series(&mut self, alias: &str, column: ColumnId, arguments: &[Expr], want: &Want) -> Relation {
        let length = series_length(arguments);
        let rows = length.unwrap_or(1000.0);
        self.describe_unknown(&[column], rows);
        let cost = Cost::new(
            self.settings.cpu_operator_cost + self.costs.per_row(arguments),
            self.settings.cpu_tuple_cost * rows,
        );
        let operation = Operation::Series { alias: alias.into(), arguments: arguments.to_vec() };
        let path = self.path(operation, Vec::new(), vec![column], cost, rows);
        self.only_path(path, length.unwrap_or(f64::INFINITY), want)
    }

    pub(super) fn project_set(
        &mut self,
        node: &Node,
        series: &[(ColumnId, Vec<Expr>)],
        want: &Want,
    ) -> Result<Relation> {
        let input = self.plan(&node.inputs[0], &Want::columns(&want.columns | &node.op.reads()))?;
        let child = input.cheapest();
        let each = series.iter().map(|(_, arguments)| series_length(arguments).unwrap_or(1000.0)).fold(1.0, f64::max);
        let rows = clamp_rows(child.rows * each);
        let cost = child.cost.plus(0.0, self.settings.cpu_tuple_cost * (child.rows + rows) / 2.0);
        self.describe_unknown(&node.op.defines(), rows);
        let operation =
            Operation::ProjectSet { series: series.iter().map(|(_, arguments)| arguments.clone()).collect() };
        let path =
            self.path(operation, vec![child.clone()], [child.output_ids(), node.op.defines()].concat(), cost, rows);
        Ok(self.only_path(Path { order: child.order.clone(), ..path }, f64::INFINITY, want))
    }

    pub(super) fn describe_cte(&mut self, cte: u32, plan: &Plan) {
        let facts = |(id, expr): &(ColumnId, Expr)| {
            self.estimator.facts(&self.columns.reference(*id)).or(self.estimator.facts(expr))
        };
        let columns = plan.output.iter().map(|column| facts(column).cloned()).collect();
        self.ctes.insert((cte, false), CteShape { rows: plan.estimate.rows, columns });
    }

    pub(super) fn cte_scan(&mut self, scan: &CteScan, want: &Want) -> Result<Relation> {
        let CteScan { cte, name, alias, columns, work_table } = scan.clone();
        let shape =
            self.ctes.get(&(cte, work_table)).ok_or_else(|| Error::internal("a CTE is read out of its scope"))?;
        let rows = clamp_rows(shape.rows);
        self.estimator.restore(
            columns.iter().zip(&shape.columns).filter_map(|(id, facts)| Some((*id, facts.clone()?))).collect(),
        );
        let described: Vec<_> =
            columns.iter().map(|id| (*id, self.estimator.known_distinct(&self.columns.reference(*id)))).collect();
        self.estimator.describe_derived(&described, rows);
        let (positions, read): (Vec<usize>, Vec<ColumnId>) =
            columns.into_iter().enumerate().filter(|(_, id)| want.columns.contains(id)).unzip();
        let operation = match work_table {
            true => Operation::WorkTableScan { cte, name, alias, positions },
            false => Operation::CteScan { cte, name, alias, positions },
        };
        let path =
            self.path(operation, Vec::new(), read, Cost::new(0.0, 2.0 * self.settings.cpu_tuple_cost * rows), rows);
        Ok(self.only_path(Path { parallel_safe: false, ..path }, f64::INFINITY, want))
    }

    pub(super) fn with(&mut self, node: &Node, cte: u32, output: &[(ColumnId, Expr)], want: &Want) -> Result<Relation> {
        let plan = self.best_plan(&node.inputs[0], output, false)?;
        self.describe_cte(cte, &plan);
        let price = plan.estimate.total_cost;
        let init_plan = Rc::new(InitPlan { plan, result: InitResult::Cte(cte), call: None });
        let body = self.plan(&node.inputs[1], &want.through(&Default::default()))?;
        let mut relation = body.like(want);
        for path in &body.paths {
            let mut path = Path { cost: path.cost.plus(price, 0.0), parallel_safe: false, ..Path::clone(path) };
            path.init_plans.insert(0, init_plan.clone());
            relation.add(path);
        }
        Ok(relation)
    }

    /// INTERSECT, EXCEPT and the union of WITH RECURSIVE.
    pub(super) fn combine(
        &mut self,
        how: Combination,
        inputs: &[Node],
        columns: &[ColumnId],
        branches: &[Vec<Expr>],
        want: &Want,
    ) -> Result<Relation> {
        let sorts = self.settings.is_postgres() && matches!(how, Combination::SetOp { .. });
        let order: Vec<SortKey> =
            columns.iter().filter(|_| sorts).map(|id| ascending(&self.columns.reference(*id))).collect();
        let firsts = self.branch(&inputs[0], columns, &branches[0], &order)?;
        let first = firsts.cheapest().clone();
        if let Combination::Recursive { cte, .. } = how {
            let shape = CteShape { rows: first.rows * RECURSION_FACTOR, columns: Vec::new() };
            self.ctes.insert((cte, true), shape);
        }
        let seconds = self.branch(&inputs[1], columns, &branches[1], &order)?;
        let second = seconds.cheapest().clone();
        let (operation, cost, rows) = match how {
            Combination::SetOp { operation, all } => {
                let count =
                    |side: &Path, values| if all { side.rows } else { self.estimator.groups(values, side.rows) };
                let (kept, others) = (count(&first, &branches[0]), count(&second, &branches[1]));
                let rows = if operation == SetOperation::Except { kept } else { kept.min(others) };
                let hashing = self.settings.cpu_operator_cost * (first.rows + second.rows) * columns.len() as f64;
                let cost = first.cost.and(second.cost).consumed().plus(hashing, self.settings.cpu_operator_cost * rows);
                if sorts {
                    self.describe_unknown(columns, rows);
                    // An intersection hashes the side with fewer groups.
                    let swaps = operation == SetOperation::Intersect && others < kept;
                    let (sides, groups) =
                        if swaps { ([&seconds, &firsts], others) } else { ([&firsts, &seconds], kept) };
                    let mut relation = Relation::new(rows, f64::INFINITY, want);
                    self.add_set_operations(&mut relation, (operation, all), sides, groups, &order);
                    return Ok(relation);
                }
                (Operation::SetOp { operation, all, sorted: false }, cost, rows)
            }
            Combination::Recursive { cte, all } => {
                let rows = first.rows + RECURSION_FACTOR * second.rows;
                let rounds = Cost { startup: 0.0, total: RECURSION_FACTOR * second.cost.total, ..second.cost };
                let cost = first.cost.and(rounds).plus(0.0, self.settings.cpu_tuple_cost * rows);
                (Operation::RecursiveUnion { cte, all }, cost, rows)
            }
            Combination::UnionAll => return Err(Error::internal("UNION ALL is an Append")),
        };
        self.describe_unknown(columns, rows);
        let path = self.path(operation, vec![first, second], columns.to_vec(), cost, rows);
        Ok(self.only_path(path, f64::INFINITY, want))
    }

    /// Hashed and sorted. `order` has a key for each column, and the first side has so many `groups`.
    fn add_set_operations(
        &self,
        relation: &mut Relation,
        (operation, all): (SetOperation, bool),
        sides: [&Relation; 2],
        groups: f64,
        order: &[SortKey],
    ) {
        let (columns, rows) = (sides[0].output_ids(), relation.rows);
        let comparing = self.settings.cpu_operator_cost * (sides[0].rows + sides[1].rows) * columns.len() as f64;
        let yielding = self.settings.cpu_operator_cost * rows;
        let path = |sorted, children: Vec<Rc<Path>>, cost| {
            self.path(Operation::SetOp { operation, all, sorted }, children, columns.clone(), cost, rows)
        };

        let children = sides.map(|side| side.cheapest().clone());
        let can_hash = self.settings.enable_hashagg
            && self.costs.bytes(groups, children[0].width) <= self.costs.hash_memory()
            && order.iter().all(|key| key.expr.ty().declaration().is_none());
        let cost = children[0].cost.and(children[1].cost).consumed().plus(comparing, yielding).enabled_if(can_hash);
        relation.add(path(false, children.to_vec(), cost));

        let sorted = |side| best(self.in_order(side, order, None).iter(), 1.0).cloned();
        let children: Vec<_> = sides.into_iter().filter_map(sorted).collect();
        let cost = children[0].cost.and(children[1].cost).plus(0.0, comparing + yielding);
        relation.add(Path { order: order.to_vec(), ..path(true, children, cost) });
    }

    fn branch(&mut self, input: &Node, columns: &[ColumnId], values: &[Expr], order: &[SortKey]) -> Result<Relation> {
        let output: Vec<_> = columns.iter().copied().zip(values.iter().cloned()).collect();
        let want = Want { orders: Vec::from_iter((!order.is_empty()).then(|| order.to_vec())), ..Want::default() };
        let relation = self.plan(input, &want_before(&output, &want))?;
        let mut relation = self.project(relation, &output, &want);
        self.add_gathers(&mut relation, &want);
        Ok(relation)
    }
}

/// The rows of a `generate_series` of constant numbers, or of an `unnest`. PostgreSQL takes an unknown array to hold 10.
fn series_length(arguments: &[Expr]) -> Option<f64> {
    if let [array] = arguments {
        let known =
            array.as_literal().filter(|value| !value.is_null()).and_then(|value| Array::load(value, array.ty()).ok());
        return Some(known.map_or(10.0, |array| clamp_rows(array.elements.len() as f64)));
    }
    let number = |expr: &Expr| match expr.as_literal()? {
        Value::Int(value) => Some(*value as f64),
        Value::Numeric(value) => Some(value.to_f64()),
        Value::Interval(value) => Some(value.key() as f64),
        _ => None,
    };
    let step = arguments.get(2).map_or(Some(1.0), number).filter(|step| *step != 0.0)?;
    Some(clamp_rows(((number(arguments.get(1)?)? - number(&arguments[0])?) / step).floor() + 1.0))
}
