//! What follows in PostgreSQL from planning each subquery apart: Subquery Scans, and where InitPlans are attached.

use std::rc::Rc;

use super::{Planner, Relation, Want};
use crate::catalog::DebugParallel;
use crate::expr::Expr;
use crate::plan::logical::{ColumnSet, Level};
use crate::plan::{InitPlan, InitResult, Operation, Plan};
use crate::planner::Note;
use crate::planner::exprs::reads_any;

impl Planner<'_> {
    pub(super) fn mark_level(&self, relation: &mut Relation, level: &Level, want: &Want) {
        let is_whole = relation.yields().intersection(&want.columns).count() >= level.width;
        for path in &mut relation.paths {
            Rc::make_mut(path).note.level = Some((level.alias.clone(), is_whole));
        }
    }

    /// A join takes first the columns that are read above it, and then those that only its conditions read. If that
    /// is not the subquery's own order, a Subquery Scan has to change it.
    pub(super) fn mark_reordered(relation: &mut Relation, level: &Level, above: &ColumnSet) {
        if level.columns.windows(2).any(|pair| !above.contains(&pair[0]) && above.contains(&pair[1])) {
            for path in &mut relation.paths {
                Rc::make_mut(path).note.level.iter_mut().for_each(|(_, is_whole)| *is_whole = false);
            }
        }
    }

    /// A node that hands on the plan's rows.
    pub(super) fn plan_above(&mut self, operation: Operation, plan: Plan) -> Plan {
        self.notes.push(Note::default());
        Plan {
            id: self.notes.len() as u32 - 1,
            operation,
            columns: plan.output.iter().map(|(id, expr)| (*id, expr.ty())).collect(),
            filter: Vec::new(),
            output: plan.output.iter().map(|(id, expr)| (*id, Expr::Column(*id, expr.ty()))).collect(),
            init_plans: Vec::new(),
            estimate: plan.estimate,
            children: vec![plan],
        }
    }

    /// A Subquery Scan stays if it filters, computes, or drops columns for a parent that `is_exact` in what it takes.
    pub(super) fn add_subquery_scans(&mut self, mut plan: Plan, is_exact: bool) -> Plan {
        use Operation::*;
        let is_bare = matches!(&plan.operation, Result { one_time_filter } if one_time_filter.is_empty());
        let below = plan.children.first().and_then(|child| self.notes[child.id as usize].level.as_ref());
        self.notes[plan.id as usize].subquery = below.filter(|_| is_bare).map(|(alias, _)| alias.clone());
        let takes_exactly = match plan.operation {
            _ if is_bare => false,
            Limit { .. } | Unique { .. } | Result { .. } => is_exact,
            Aggregate(_) | ProjectSet { .. } | HashJoin(_) | MergeJoin(_) | NestedLoop { .. } => false,
            _ => true,
        };
        let children = std::mem::take(&mut plan.children).into_iter();
        plan.children = children.map(|child| self.add_subquery_scans(child, takes_exactly)).collect();
        // Those of `min` and `max` belong to the top of their query.
        if let [child] = &mut plan.children[..]
            && self.notes[child.id as usize].level.is_none()
            && !matches!(plan.operation, Gather { .. })
        {
            let is_extreme = |init: &mut InitPlan| init.call.is_none() && matches!(init.result, InitResult::Scalar(_));
            plan.init_plans.splice(0..0, child.init_plans.extract_if(.., is_extreme));
        }
        if let Some((alias, false)) = self.notes[plan.id as usize].level.clone().filter(|_| is_exact) {
            plan = self.plan_above(Result { one_time_filter: Vec::new() }, plan);
            self.notes[plan.id as usize].subquery = Some(alias);
        }
        plan
    }

    /// InitPlans, SubPlans and CTEs share one series of numbers, in the order in which their planning ends.
    pub(super) fn number(&mut self, plan: &Plan) {
        if self.settings.is_postgres() {
            self.numbered += 1;
            self.notes[plan.id as usize].number = self.numbered;
        }
    }

    /// Attaches an InitPlan to the top of the innermost subquery that has all its readers, or else gives it back.
    pub(super) fn attach_within(&self, plan: &mut Plan, init: InitPlan, cost: f64) -> Option<InitPlan> {
        let id = init.result.parameter();
        let (wanted, calls) = (ColumnSet::from([id]), plan.init_plans.iter().flat_map(|it| &it.call));
        let own =
            plan.operation.expressions().into_iter().chain(&plan.filter).chain(plan.output.iter().map(|it| &it.1));
        if matches!(plan.operation, Operation::Gather { .. })
            || own.chain(calls.flat_map(|call| call.inputs().chain(&call.test))).any(|it| reads_any(it, &wanted))
            || plan.operation.pruning().is_some_and(|pruning| pruning.parameters().contains(&id))
        {
            return Some(init);
        }
        let is_union = matches!(plan.operation, Operation::Append { .. } | Operation::SetOp { .. })
            && self.notes[plan.id as usize].parent.is_none();
        let is_level = |child: &Plan| is_union || self.notes[child.id as usize].level.is_some();
        let children = plan.children.iter_mut().map(|child| (is_level(child), child));
        let below = children.chain(plan.init_plans.iter_mut().map(|it| (true, &mut it.plan)));
        let mut readers: Vec<_> = below.filter(|(_, plan)| plan.parameters().contains(&id)).collect();
        let [(is_level, reader)] = &mut readers[..] else { return Some(init) };
        if let Some(init) = self.attach_within(reader, init, cost) {
            if !*is_level {
                return Some(init);
            }
            reader.init_plans.insert(0, init);
        }
        reader.estimate.startup_cost += cost;
        reader.estimate.total_cost += cost;
        None
    }

    /// What `debug_parallel_query` asks for.
    pub fn in_one_worker(&mut self, mut plan: Plan) -> Plan {
        let settings = self.settings;
        if !settings.is_postgres()
            || settings.debug_parallel_query != DebugParallel::On
            || settings.max_parallel_workers_per_gather == 0
            || !suits_a_worker(&plan)
        {
            return plan;
        }
        let init_plans = plan.init_plans.extract_if(.., |init| init.call.is_none()).collect();
        let mut gather =
            self.plan_above(Operation::Gather { workers: 1, merge_keys: Vec::new(), single_copy: true }, plan);
        gather.estimate.startup_cost += settings.parallel_setup_cost;
        gather.estimate.total_cost +=
            settings.parallel_setup_cost + settings.parallel_tuple_cost * gather.estimate.rows;
        Plan { init_plans, ..gather }
    }
}

pub fn suits_a_worker(plan: &Plan) -> bool {
    use Operation::*;
    plan.nodes().into_iter().all(|node| {
        let mut exprs =
            node.operation.expressions().into_iter().chain(&node.filter).chain(node.output.iter().map(|it| &it.1));
        let mut calls = node.init_plans.iter().flat_map(|init| &init.call);
        !matches!(node.operation, Gather { .. } | ForeignScan(_) | CteScan { .. } | WorkTableScan { .. })
            && !matches!(&node.operation, Scan(scan) if scan.row_id || scan.table.schema.starts_with("pg_temp"))
            && calls.all(|call| call.arguments.is_empty())
            && !exprs.any(Expr::is_volatile)
    })
}
