//! The search for the cheapest plan.
//!
//! Each node of the rewritten tree is told what its parent [`Want`]s, and answers with a [`Relation`]: the paths that
//! are the best in cost, in order or in parallelism. The parent builds its own paths on those.

mod aggregate;
mod append;
mod bitmaps;
mod direct;
mod distributed;
mod exchange;
mod exclusion;
mod extremes;
mod foreign;
mod foreign_join;
mod gather;
mod grouping;
mod grouping_sets;
mod index;
mod join;
mod levels;
mod order;
mod partitions;
mod path;
mod project;
mod remote;
mod remote_estimate;
mod scan;
mod shippable;
mod sources;
mod sub_plans;
mod why;
mod workers;

use std::cell::Cell;
use std::rc::Rc;

use fanin_model::{Estimate, Pruned};
use litemap::LiteMap;
use path::{Path, Relation, Want};
pub use remote::{Remote, Source};

use super::Note;
use super::cost::{Cost, Costs};
use super::estimate::Estimator;
use super::exprs::columns_of;
use crate::catalog::{Catalog, Settings, Table};
use crate::expr::{ColumnId, Expr};
use crate::plan::Among;
use crate::plan::logical::Columns;
use crate::plan::logical::{Block, ColumnSet, Combination, Node, Op, Places, SubQueries};
use crate::plan::{InitPlan, InitResult, Operation, Plan};
use crate::types::Result;

pub struct Planner<'a> {
    catalog: &'a Catalog,
    settings: &'a Settings,
    costs: Costs<'a>,
    columns: &'a mut Columns,
    estimator: Estimator<'a>,
    /// `$1`, `$2`…
    parameters: ColumnSet,
    ctes: LiteMap<(u32, bool), sources::CteShape>,
    /// The outer columns that enclosing nested loops set for each row. Nothing below a Gather may read one.
    correlated: Vec<ColumnId>,
    sub_plans: LiteMap<ColumnId, sub_plans::Ways>,
    /// How many InitPlans and SubPlans have been given numbers.
    numbered: u32,
    partitions_read: u32,
    /// How many subqueries and exchanges have been named in the SQL for shards.
    remote_names: Cell<u32>,
    /// The exchanges that the paths adopted so far read.
    feeds: Vec<Rc<Path>>,
    /// Those of the node that is being planned, which each new path takes.
    places: Option<Places>,
    /// Whether the LIMIT being planned is one that stands for `min` or `max`, which postgres_fdw does not send.
    is_finding_extreme: bool,
    /// Whether to send a shard all that it can do, whatever that costs, since the work cannot be done here.
    pub insists: bool,
    /// Whether the statement finds rows to change.
    pub changes_rows: bool,
    /// The results of InitPlans that no worker could run.
    serial_values: ColumnSet,
    /// The real tables whose text matters, and is yet to be described.
    pub undescribed: Vec<Rc<Table>>,
    /// Whether a parallel plan was among the candidates.
    pub considered_workers: bool,
    /// Until a plan is numbered, each node's id is the position of its note.
    pub notes: Vec<Note>,
    pub pruned: Vec<Pruned>,
}

impl<'a> Planner<'a> {
    pub fn new(
        catalog: &'a Catalog,
        settings: &'a Settings,
        columns: &'a mut Columns,
        parameters: &[ColumnId],
        sub_queries: &'a SubQueries,
        estimator: Estimator<'a>,
    ) -> Self {
        Planner {
            catalog,
            settings,
            costs: Costs(settings, sub_queries),
            columns,
            estimator,
            parameters: parameters.iter().copied().collect(),
            ctes: LiteMap::new(),
            correlated: Vec::new(),
            sub_plans: LiteMap::new(),
            numbered: 0,
            partitions_read: 0,
            remote_names: Cell::new(0),
            feeds: Vec::new(),
            places: None,
            is_finding_extreme: false,
            insists: false,
            changes_rows: false,
            serial_values: ColumnSet::new(),
            undescribed: Vec::new(),
            considered_workers: false,
            notes: Vec::new(),
            pruned: Vec::new(),
        }
    }

    /// With `first_row_only`, as for EXISTS, the plan is the one that is quickest to start.
    pub fn block(&mut self, block: &Block, first_row_only: bool) -> Result<Plan> {
        let mut init_plans = Vec::new();
        for (result, init_block) in &block.init_blocks {
            let plan = self.block(init_block, matches!(result, InitResult::Exists(_)))?;
            if let InitResult::Cte(cte) = result {
                self.describe_cte(*cte, &plan);
            }
            self.number(&plan);
            if self.settings.is_postgres() && !levels::suits_a_worker(&plan) {
                self.serial_values.insert(result.parameter());
            }
            init_plans.push(InitPlan { plan, result: *result, call: None });
        }
        let mut plan = self.best_plan(&block.root, &block.output, first_row_only)?;
        for init_plan in init_plans.into_iter().rev() {
            self.attach_if_read(&mut plan, init_plan);
        }
        Ok(plan)
    }

    fn best_plan(&mut self, root: &Node, output: &[(ColumnId, Expr)], first_row_only: bool) -> Result<Plan> {
        let columns = columns_of(output.iter().map(|(_, expr)| expr));
        let want = Want { fast_start: first_row_only, ..Want::columns(columns) };
        output.iter().try_for_each(|(_, expr)| self.plan_calls(expr))?;
        let input = self.plan(root, &want)?;
        let mut relation = self.project(input, output, &want);
        self.add_gathers(&mut relation, &want);
        let share = if first_row_only { 1.0 / relation.rows.max(1.0) } else { 1.0 };
        let path = self.on_one_shard(&relation).unwrap_or_else(|| relation.best_for(share).clone());
        drop(relation);
        let path = if self.settings.is_postgres() { path } else { self.with_workers(path, share) };
        let plan = self.adopt_with_exchanges(path);
        Ok(if self.settings.is_postgres() { self.add_subquery_scans(plan, true) } else { plan })
    }

    fn plan(&mut self, node: &Node, want: &Want) -> Result<Relation> {
        let around = std::mem::replace(&mut self.places, node.places.clone());
        self.plan_calls_of(node)?;
        let level = node.level.as_ref().filter(|_| self.settings.is_postgres());
        // PostgreSQL plans a subquery with no thought of the order that the query around it could use.
        let apart = level.filter(|_| !want.member).map(|_| Want {
            orders: Vec::new(),
            keys: Vec::new(),
            sorted_bound: None,
            ..want.clone()
        });
        let mut relation = self.plan_operator(node, apart.as_ref().unwrap_or(want))?;
        // A branch of a UNION has its own InitPlans, and so its own Gather if they must run in the leader.
        let is_serial = want.member && !self.serial_values.is_empty() && !node.reads().is_disjoint(&self.serial_values);
        if !want.member || is_serial {
            self.add_gathers(&mut relation, want);
        }
        if is_serial {
            relation.partial.clear();
            relation.parts = None;
        }
        level.inspect(|level| self.mark_level(&mut relation, level, want));
        self.places = around;
        Ok(relation)
    }

    fn plan_operator(&mut self, node: &Node, want: &Want) -> Result<Relation> {
        match &node.op {
            Op::Scan(scan) => self.scan(scan, want, 1.0),
            Op::Values { columns, rows } => Ok(self.values(columns, rows, want)),
            Op::Series { alias, column, arguments } => Ok(self.series(alias, *column, arguments, want)),
            Op::CteScan(scan) => self.cte_scan(scan, want),
            Op::ProjectSet(series) => self.project_set(node, series, want),
            Op::Filter(conditions) if join::is_join_filter(node, conditions) => self.joins(node, want),
            Op::Filter(conditions) => self.filter(node, conditions, want),
            Op::Compute(definitions) => self.compute(&node.inputs[0], definitions, want),
            Op::Join(_) => self.joins(node, want),
            Op::Aggregate(grouping) => self.aggregate(&node.inputs[0], grouping, want),
            Op::GroupingSets { grouping, sets, .. } => self.grouping_sets(node, grouping, sets, want),
            Op::Window { window, calls } => self.window(node, window, calls, want),
            Op::DistinctOn { on, order } => self.distinct_on(node, on, order, want),
            Op::Sort(keys) => self.order_by(node, keys, want),
            Op::Limit { limit, offset } => self.limit(&node.inputs[0], limit.as_ref(), offset.as_ref(), want),
            // Nothing above may be moved into the view's partitions, or be sent to its shard.
            Op::Barrier => {
                Ok(Relation { parts: None, remote: None, replica: None, ..self.plan(&node.inputs[0], want)? })
            }
            Op::Combine { how, columns, branches } => match *how {
                Combination::UnionAll => self.union_all(&node.inputs, columns, branches, want),
                how => self.combine(how, &node.inputs, columns, branches, want),
            },
            Op::With { cte, output, .. } => self.with(node, *cte, output, want),
            Op::Subquery(_) => Err(crate::types::Error::internal("a subquery was not turned into a join")),
        }
    }

    /// Plans a node that will be run again for each value of these parameters.
    fn plan_correlated(&mut self, node: &Node, parameters: &[ColumnId], want: &Want) -> Result<Relation> {
        let enclosing = self.correlated.len();
        self.correlated.extend(parameters);
        let relation = self.plan(node, want);
        self.correlated.truncate(enclosing);
        relation
    }

    fn identity(&self, ids: &[ColumnId]) -> Vec<(ColumnId, Expr)> {
        ids.iter().map(|id| (*id, self.columns.reference(*id))).collect()
    }

    fn width(&self, output: &[(ColumnId, Expr)]) -> u32 {
        let source = |id, expr| super::exprs::as_column(expr).unwrap_or(id);
        output.iter().map(|(id, expr)| self.estimator.width(source(*id, expr), expr.ty())).sum()
    }

    /// A path that hands on all of `columns`, in no order. It is partial if its first child is.
    fn path(
        &self,
        operation: Operation,
        children: Vec<Rc<Path>>,
        columns: Vec<ColumnId>,
        cost: Cost,
        rows: f64,
    ) -> Path {
        let output = self.identity(&columns);
        let is_safe = children.iter().all(|child| child.parallel_safe) && self.allows_workers(operation.expressions());
        let disabled = cost.disabled > children.iter().map(|child| child.cost.disabled).sum();
        Path {
            operation: Rc::new(operation),
            columns,
            filter: Vec::new(),
            width: self.width(&output),
            output,
            init_plans: Vec::new(),
            feeds: Vec::new(),
            cost,
            rows,
            order: Vec::new(),
            workers: children.first().map_or(0, |child| child.workers),
            parallel_safe: is_safe,
            note: Note { disabled, places: self.places.clone(), ..Note::default() },
            children,
        }
    }

    /// A path that hands on its child's rows, in their order.
    fn above(&self, operation: Operation, child: &Rc<Path>, cost: Cost) -> Path {
        let path = self.path(operation, vec![child.clone()], child.output_ids(), cost, child.rows);
        Path { order: child.order.clone(), width: child.width, ..path }
    }

    /// Makes a plan of the path that has won.
    fn adopt(&mut self, path: Rc<Path>) -> Plan {
        let mut path = Rc::unwrap_or_clone(path);
        if let (Operation::Hash, [child], true) = (&*path.operation, &path.children[..], self.settings.is_postgres())
            && matches!(*child.operation, Operation::Exchange(Among::Workers))
        {
            (path.operation, path.children) = (Rc::new(Operation::ParallelHash), child.children.clone());
        }
        let id = self.notes.len() as u32;
        self.notes.push(path.note);
        self.feeds.append(&mut path.feeds);
        let (startup_cost, total_cost) = (path.cost.startup, path.cost.total);
        let mut plan = Plan {
            id,
            operation: Rc::unwrap_or_clone(path.operation),
            children: path.children.into_iter().map(|child| self.adopt(child)).collect(),
            columns: path.columns.iter().map(|id| (*id, self.columns.get(*id).ty)).collect(),
            filter: path.filter,
            output: path.output,
            init_plans: path.init_plans.into_iter().map(Rc::unwrap_or_clone).collect(),
            estimate: Estimate { startup_cost, total_cost, rows: path.rows, width: path.width },
        };
        plan.init_plans.iter().for_each(|init| self.number(&init.plan));
        self.attach_sub_plans(&mut plan);
        plan
    }

    /// Puts an init plan before those that the plan has, unless what needed it has been optimised away.
    fn attach_if_read(&self, plan: &mut Plan, init_plan: InitPlan) {
        let estimate = init_plan.plan.estimate;
        let cost = match init_plan.result {
            InitResult::Exists(_) => {
                estimate.startup_cost + (estimate.total_cost - estimate.startup_cost) / estimate.rows.max(1.0)
            }
            _ => estimate.total_cost,
        };
        if plan.parameters().contains(&init_plan.result.parameter()) {
            plan.estimate.startup_cost += cost;
            plan.estimate.total_cost += cost;
            let may_sink = self.settings.is_postgres() && init_plan.result.is_value();
            let left = if may_sink { self.attach_within(plan, init_plan, cost) } else { Some(init_plan) };
            plan.init_plans.splice(0..0, left);
        }
    }
}
