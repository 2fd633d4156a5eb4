//! Aggregates: hashed or sorted, in one step or as Partial and Finalize, whole or partition by partition.

use std::rc::Rc;

use super::append::Parts;
use super::grouping::drop_determined_keys;
use super::{Path, Planner, Relation, Want};
use crate::catalog::Protocol;
use crate::expr::{AggregateCall, AggregateFunction, ColumnId, Expr, SortKey};
use crate::plan::logical::{ColumnSet, Combination, Grouping, Node, Op};
use crate::plan::{Aggregate, AggregateMode, Operation, call_expressions};
use crate::planner::cost::Cost;
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::{as_column, ascending, columns_of, substituted};
use crate::types::{Result, Type};

/// A hash table that does not spill beats a sort, so under `fanin` only an input that is sure to be small is sorted.
const MOST_SORTED_TO_GROUP: f64 = 10_000.0;

/// An aggregate to be planned.
pub struct Task {
    pub grouping: Grouping,
    /// The keys, over the input, in the order that a sort would best put them.
    pub(super) order: Vec<SortKey>,
    /// What to sort by after those, to spare calls with DISTINCT or ORDER BY their own sorts.
    pub(super) call_order: Vec<SortKey>,
    /// Whether it is a UNION of rows, which PostgreSQL will not hash.
    pub(super) compares_records: bool,
    /// For each call, the columns of its partial state; `None` if some call cannot be split.
    pub states: Option<Vec<Vec<ColumnId>>>,
    /// Over the whole input.
    groups: f64,
    /// The share of groups that HAVING keeps.
    pub kept: f64,
    pub output: Vec<ColumnId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Whole,
    Partial,
    Finalize,
}

impl Task {
    fn key_ids(&self) -> Vec<ColumnId> {
        self.grouping.keys.iter().map(|(id, _)| *id).collect()
    }

    fn key_exprs(&self) -> Vec<Expr> {
        self.grouping.keys.iter().map(|(_, key)| key.clone()).collect()
    }

    /// An order of the keys, over their own columns.
    pub(super) fn output_order(&self, order: &[SortKey]) -> Vec<SortKey> {
        let id_of = |expr: &Expr| self.grouping.keys.iter().find(|(_, key)| key == expr).map(|(id, _)| *id);
        let translate = |key: &SortKey| Some(SortKey { expr: Expr::Column(id_of(&key.expr)?, key.expr.ty()), ..*key });
        order.iter().filter_map(translate).collect()
    }
}

impl Planner<'_> {
    pub(super) fn aggregate(&mut self, input: &Node, grouping: &Grouping, want: &Want) -> Result<Relation> {
        let mut grouping = grouping.clone();
        let read = &want.columns | &columns_of(&grouping.having);
        grouping.calls.retain(|(id, _)| read.contains(id));
        grouping.having = self.in_evaluation_order(grouping.having);
        let (mut order, mut call_order) = (grouping_order(&grouping, want), Vec::new());
        if self.settings.is_postgres() {
            drop_determined_keys(&mut order, input);
            call_order = self.call_order(&grouping);
        }
        let arguments = grouping.calls.iter().flat_map(|(_, call)| call_expressions(call));
        let mut below = Want::columns(columns_of(grouping.keys.iter().map(|(_, key)| key).chain(arguments)));
        if !order.is_empty() || !call_order.is_empty() {
            below.orders = vec![[&order[..], &call_order].concat()];
            below.keys = order.iter().map(|key| key.expr.clone()).collect();
            below.fast_start = want.fast_start && !order.is_empty();
        }
        let (source, input) = (input, self.plan(input, &below)?);
        let is_union = grouping.is_distinct && matches!(source.op, Op::Combine { how: Combination::UnionAll, .. });
        let mut task = Task { call_order, ..self.task(grouping, order, &input, want) };
        // PostgreSQL expects a UNION to find no duplicates.
        if is_union && self.settings.is_postgres() {
            task.groups = clamp_rows(input.rows);
            task.compares_records = task.order.iter().any(|key| key.expr.ty().declaration().is_some());
        }
        let mut relation = self.aggregate_relation(&input, &task, task.groups, want);
        relation.unique_on = Some(task.key_ids().iter().map(|id| self.columns.reference(*id)).collect());
        self.extremes(source, &task)?.into_iter().for_each(|path| relation.add(path));
        if let Some(why) = self.why_not_aggregated_remotely(&input, &task) {
            for path in relation
                .paths
                .iter_mut()
                .filter(|path| matches!(*path.operation, Operation::Aggregate(_) | Operation::Unique { .. }))
            {
                Rc::make_mut(path).note.why.push(why.clone());
            }
        }
        Ok(relation)
    }

    fn task(&mut self, grouping: Grouping, order: Vec<SortKey>, input: &Relation, want: &Want) -> Task {
        let mut state_columns = |call: &AggregateCall| {
            Some(call.state_types()?.into_iter().map(|ty| self.columns.add(call.function.name(), ty)).collect())
        };
        let states = grouping.calls.iter().map(|(_, call)| state_columns(call)).collect();
        let is_needed = |key: &Expr| order.iter().any(|sorted| sorted.expr == *key);
        let keys: Vec<Expr> = grouping.keys.iter().map(|(_, key)| key.clone()).filter(is_needed).collect();
        let groups = self.estimator.groups(&keys, input.rows);
        let distinct = |key: &Expr| {
            if keys.len() == 1 && is_needed(key) { Some(groups) } else { self.estimator.known_distinct(key) }
        };
        let key_facts = grouping.keys.iter().map(|(id, key)| (*id, distinct(key)));
        let facts: Vec<_> = key_facts.chain(grouping.calls.iter().map(|(id, _)| (*id, None))).collect();
        let ids: Vec<ColumnId> = facts.iter().map(|(id, _)| *id).collect();
        self.estimator.describe_derived(&facts, groups);
        let kept = self.estimator.selectivity(&grouping.having, &ColumnSet::from_iter(ids.iter().copied()));
        self.estimator.describe_filtered(&ids, clamp_rows(groups * kept));
        let output = ids.into_iter().filter(|id| want.columns.contains(id)).collect();
        Task { grouping, order, call_order: Vec::new(), compares_records: false, states, groups, kept, output }
    }

    fn aggregate_relation(&mut self, input: &Relation, task: &Task, groups: f64, want: &Want) -> Relation {
        let mut relation = self.grouped(input, task, clamp_rows(groups * task.kept), want);
        let remote = input.remote.as_ref().and_then(|remote| self.remote_aggregate(remote, task, groups));
        if let Some(parts) = input.parts.as_ref().filter(|parts| {
            self.aggregates_by_part(parts) && (remote.is_none() || self.groups_within_parts(input, parts, task))
        }) {
            self.add_partitionwise(&mut relation, input, parts, task, groups, want);
        }
        if self.is_pipelined() && !want.member && remote.is_none() && relation.parts.is_none() {
            self.add_repartitioned(&mut relation, input, task, groups, want);
        }
        self.add_steps(&mut relation, input, task, Step::Whole, groups);
        if task.states.is_some() && !input.partial.is_empty() {
            let states = self.partial_aggregate(input, task, groups, false);
            self.add_finalize(&mut relation, states, task, groups);
        }
        if let Some(remote) = remote.filter(|_| relation.remote.is_none()) {
            self.add_foreign_paths(&mut relation, remote, want);
        }
        relation
    }

    /// A relation of groups, as yet without paths.
    fn grouped(&self, input: &Relation, task: &Task, rows: f64, want: &Want) -> Relation {
        let ceiling = if task.grouping.keys.is_empty() { 1.0 } else { input.ceiling };
        let mut relation = Relation { rows, ceiling, ..input.like(want) };
        if task.grouping.keys.is_empty() {
            relation.equalities = Rc::default();
        }
        for (id, key) in task.grouping.keys.iter().filter(|(id, key)| as_column(key) != Some(*id) && !key.is_volatile())
        {
            Rc::make_mut(&mut relation.equalities).classes.unite(key, &self.columns.reference(*id));
        }
        relation
    }

    pub(super) fn is_pipelined(&self) -> bool {
        self.settings.protocol == Protocol::Pipelined
    }

    /// Whether shards are sent more than postgres_fdw would send them.
    pub(super) fn is_bold(&self) -> bool {
        self.is_pipelined() || self.insists
    }

    pub(super) fn pushes_partial_aggregates(&self) -> bool {
        self.is_pipelined() && self.settings.push_partial_aggregate
    }

    fn aggregates_by_part(&self, parts: &Parts) -> bool {
        let has_shards = || parts.members.iter().any(|(_, member)| member.cheapest().reads_a_shard());
        (self.settings.enable_partitionwise_aggregate && parts.scheme.is_some())
            || (self.pushes_partial_aggregates() && has_shards())
    }

    /// Whether no group has rows in two parts.
    pub(super) fn groups_within_parts(&self, input: &Relation, parts: &Parts, task: &Task) -> bool {
        let is_key = |part: &Expr| task.grouping.keys.iter().any(|(_, key)| input.equalities.classes.same(key, part));
        parts.scheme.as_ref().is_some_and(|scheme| scheme.key.iter().all(is_key))
    }

    /// Brings each group's rows to one shard, by the key that has the most values.
    fn add_repartitioned(&mut self, relation: &mut Relation, input: &Relation, task: &Task, groups: f64, want: &Want) {
        let keys = task.grouping.keys.iter().map(|(_, key)| key).filter(|key| as_column(key).is_some());
        if let Some(key) = keys.max_by_key(|key| self.estimator.groups(std::slice::from_ref(key), input.rows) as u64)
            && let Some(moved) = self.rehashed(input, key, &input.remotes())
            && let Some(parts) = moved.parts.clone()
        {
            self.add_partitionwise(relation, &moved, &parts, task, groups, want);
        }
    }

    fn add_partitionwise(
        &mut self,
        relation: &mut Relation,
        input: &Relation,
        parts: &Parts,
        task: &Task,
        groups: f64,
        want: &Want,
    ) {
        if self.groups_within_parts(input, parts, task) {
            let member_want = Want { orders: want.orders.clone(), member: true, ..Want::default() };
            let mut members = Vec::new();
            for (position, member) in &parts.members {
                let groups = clamp_rows(groups * member.rows / input.rows);
                members.push((*position, self.aggregate_relation(member, task, groups, &member_want)));
            }
            self.add_appends(
                relation,
                Parts { members, parent: None, has_rivals: true, ..parts.without_members() },
                want,
            );
            relation.parts.take_if(|_| !self.is_pipelined());
        } else if task.states.is_some() {
            let states = self.partial_by_part(input, parts, task, groups);
            self.add_finalize(relation, states, task, groups);
        }
    }

    fn partial_by_part(&mut self, input: &Relation, parts: &Parts, task: &Task, groups: f64) -> Relation {
        let mut members = Vec::new();
        for (position, member) in &parts.members {
            let states = match &member.parts {
                Some(parts) => self.partial_by_part(member, parts, task, groups),
                None => self.partial_aggregate(member, task, groups.min(member.rows), true),
            };
            members.push((*position, states));
        }
        let want = Want::default();
        let equalities = self.grouped(input, task, groups, &want).equalities;
        self.append(Parts { members, parent: None, ..parts.without_members() }, equalities, &want)
    }

    /// Unless `serial`, the relation has only partial paths.
    fn partial_aggregate(&mut self, input: &Relation, task: &Task, groups: f64, serial: bool) -> Relation {
        let mut states = self.grouped(input, task, groups, &Want::default());
        let pushed = input.remote.as_ref().filter(|_| self.pushes_partial_aggregates());
        if let Some(remote) = pushed.and_then(|remote| self.remote_partial_aggregate(remote, task, groups)) {
            states.add(self.foreign_path(&remote));
            return states;
        }
        if serial {
            self.add_steps(&mut states, input, task, Step::Partial, groups);
        }
        if let Some(cheapest) = input.cheapest_partial() {
            let shared_out = Relation { paths: input.partial.clone(), ..input.like(&Want::default()) };
            self.add_steps(&mut states, &shared_out, task, Step::Partial, groups.min(cheapest.rows));
        }
        states
    }

    fn add_finalize(&mut self, relation: &mut Relation, mut states: Relation, task: &Task, groups: f64) {
        self.add_gathers(&mut states, &Want { orders: vec![task.output_order(&task.order)], ..Want::default() });
        if !states.paths.is_empty() {
            self.add_steps(relation, &states, task, Step::Finalize, groups);
        }
    }

    fn add_steps(&mut self, relation: &mut Relation, input: &Relation, task: &Task, step: Step, groups: f64) {
        if self.settings.is_postgres() {
            return self.add_postgres_steps(relation, input, task, step, groups);
        }
        if task.order.is_empty() {
            return relation.add(self.aggregate_path(input.cheapest(), task, step, false, 1.0));
        }
        let order = if step == Step::Finalize { task.output_order(&task.order) } else { task.order.clone() };
        // A sort would evaluate a volatile key once, and the aggregate again.
        if !order.iter().any(|key| key.expr.is_volatile()) {
            let is_sort = |path: &Path| matches!(*path.operation, Operation::Sort { .. });
            let may_sort = input.ceiling <= MOST_SORTED_TO_GROUP || !self.settings.enable_hashagg;
            for path in self.in_order(input, &order, None).into_iter().filter(|path| may_sort || !is_sort(path)) {
                let mut sorted = self.aggregate_path(&path, task, step, true, groups);
                sorted.order = relation.equalities.essential(&task.output_order(&task.order));
                relation.add(sorted);
            }
        }
        relation.add(self.aggregate_path(input.cheapest(), task, step, false, groups));
    }

    pub(super) fn aggregate_path(&self, input: &Rc<Path>, task: &Task, step: Step, sorted: bool, groups: f64) -> Path {
        let Grouping { keys, calls, having, .. } = &task.grouping;
        if sorted && step == Step::Whole && calls.is_empty() && having.is_empty() {
            let unique = Rc::new(self.unique(input, &task.key_exprs(), groups));
            let output: Vec<_> = keys.iter().filter(|(id, _)| task.output.contains(id)).cloned().collect();
            // The keys are computed for every row, as they would be for a hash table.
            let cost = unique.cost.plus(0.0, self.costs.per_row(&task.key_exprs()) * input.rows);
            return Path { cost, ..self.projected(&unique, &output) };
        }
        let states = task.states.clone().unwrap_or_default();
        let results = calls.iter().map(|(id, _)| *id).collect();
        let (mode, keys, results) = match step {
            Step::Whole => (AggregateMode::Simple, task.key_exprs(), results),
            Step::Partial => (AggregateMode::Partial, task.key_exprs(), states.concat()),
            Step::Finalize => {
                let keys = task.key_ids().iter().map(|id| self.columns.reference(*id)).collect();
                (AggregateMode::Finalize(states), keys, results)
            }
        };
        let cost = self.aggregate_cost(input, task, step, sorted, groups);
        let calls = calls.iter().map(|(_, call)| call.clone()).collect();
        let operation = Operation::Aggregate(Aggregate { mode, sorted, keys, calls, sets: Vec::new() });
        let mut path = self.path(operation, vec![input.clone()], [task.key_ids(), results].concat(), cost, groups);
        path.note.groups = Some(groups);
        if step != Step::Partial {
            path.filter = having.clone();
            path.parallel_safe &= self.allows_workers(having);
            path.rows = clamp_rows(groups * task.kept);
            path.output = self.identity(&task.output);
            path.width = self.width(&path.output);
        }
        path
    }

    fn aggregate_cost(&self, input: &Path, task: &Task, step: Step, sorted: bool, groups: f64) -> Cost {
        let grouping = &task.grouping;
        let (mut per_row, mut per_group) = self.aggregate_work(grouping);
        match step {
            Step::Whole => {}
            Step::Partial => per_group = 0.0,
            Step::Finalize => {
                per_row = (grouping.keys.len() + grouping.calls.len()) as f64 * self.settings.cpu_operator_cost
            }
        }
        if self.settings.is_postgres() {
            let (row, group) = self.postgres_adjustments(task, step);
            (per_row, per_group) = (per_row + row, per_group + group);
        }
        let (reading, emitting) = (per_row * input.rows, (per_group + self.settings.cpu_tuple_cost) * groups);
        if grouping.keys.is_empty() {
            input.cost.consumed().plus(reading + per_group, self.settings.cpu_tuple_cost)
        } else if sorted {
            input.cost.plus(0.0, reading + emitting)
        } else {
            let cost = input.cost.consumed().plus(reading, emitting).enabled_if(self.settings.enable_hashagg);
            self.with_spills(cost, input, grouping, groups)
        }
    }

    /// The cost for each input row and for each group.
    pub(super) fn aggregate_work(&self, grouping: &Grouping) -> (f64, f64) {
        let calls = || grouping.calls.iter().map(|(_, call)| call);
        let operands = grouping.keys.iter().map(|(_, key)| key).chain(calls().flat_map(call_expressions));
        let has_final_step = |call: &&AggregateCall| match call.function {
            AggregateFunction::Sum => matches!(call.ty, Type::Numeric(_) | Type::Interval),
            AggregateFunction::Count | AggregateFunction::Min | AggregateFunction::Max => false,
            AggregateFunction::BoolAnd | AggregateFunction::BoolOr => false,
            _ => true,
        };
        let operator = self.settings.cpu_operator_cost;
        (
            (grouping.keys.len() + grouping.calls.len()) as f64 * operator + self.costs.per_row(operands),
            calls().filter(has_final_step).count() as f64 * operator + self.costs.per_row(&grouping.having),
        )
    }
}

/// The keys in the order that the parent wants them, if it does, so that one sort serves both.
fn grouping_order(grouping: &Grouping, want: &Want) -> Vec<SortKey> {
    let wanted = want.orders.first().into_iter().flatten();
    let wanted = wanted.map(|key| SortKey { expr: substituted(&key.expr, &grouping.keys), ..*key });
    let mut order: Vec<SortKey> =
        wanted.take_while(|key| grouping.keys.iter().any(|(_, it)| *it == key.expr)).collect();
    for (_, key) in &grouping.keys {
        if !order.iter().any(|earlier| earlier.expr == *key) {
            order.push(ascending(key));
        }
    }
    order
}
