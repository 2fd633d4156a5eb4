//! Computing columns and filtering rows. Both are done by the node below wherever PostgreSQL would have it so.

use std::rc::Rc;

use litemap::LiteMap;

use super::append::Parts;
use super::order::{is_run_condition, with_run_condition};
use super::remote::Remote;
use super::{Path, Planner, Relation, Want};
use crate::expr::{ColumnId, Expr, SortKey};
use crate::plan::Operation;
use crate::plan::logical::{ColumnSet, Node, Op, calls_sub_plan};
use crate::planner::cost::Cost;
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::*;
use crate::types::{Result, Value, sort_by_key};

impl Planner<'_> {
    pub(super) fn compute(&mut self, input: &Node, definitions: &[(ColumnId, Expr)], want: &Want) -> Result<Relation> {
        let mut output: Vec<_> = definitions.iter().filter(|(id, _)| want.columns.contains(id)).cloned().collect();
        let relation = self.plan(input, &want_before(&output, want))?;
        if output.is_empty() {
            return Ok(relation);
        }
        let is_kept =
            |id: &ColumnId| want.columns.contains(id) && !definitions.iter().any(|(defined, _)| defined == id);
        let kept: Vec<ColumnId> = relation.output_ids().into_iter().filter(is_kept).collect();
        output.splice(0..0, self.identity(&kept));
        Ok(self.project(relation, &output, want))
    }

    /// The relation with exactly this output.
    pub(super) fn project(&mut self, input: Relation, output: &[(ColumnId, Expr)], want: &Want) -> Relation {
        let is_same =
            |((id, expr), (old, _)): (&(ColumnId, Expr), &(ColumnId, Expr))| id == old && as_column(expr) == Some(*id);
        if output.len() == input.paths[0].output.len() && output.iter().zip(&input.paths[0].output).all(is_same) {
            return input;
        }
        let mut relation = Relation { unique_on: input.unique_on.clone(), ..input.like(want) };
        for (id, expr) in output.iter().filter(|(id, expr)| as_column(expr) != Some(*id) && !expr.is_volatile()) {
            Rc::make_mut(&mut relation.equalities).classes.unite(expr, &self.columns.reference(*id));
        }
        if let Some(parts) = input.parts.as_ref().filter(|_| has_distinct_ids(output)) {
            let member_want = Want { member: true, ..want.clone() };
            let members =
                parts.members.iter().map(|(at, member)| (*at, self.project(member.clone(), output, &member_want)));
            let parts = Parts { members: members.collect(), ..parts.without_members() };
            let by_part = self.append(parts, relation.equalities.clone(), want);
            if !input.parts.as_ref().is_some_and(|parts| parts.has_rivals) {
                return by_part;
            }
            relation.add_rival(by_part);
        }
        let computes = output.iter().any(|(_, expr)| !is_trivial(expr));
        for path in &input.partial {
            relation.add(self.projected(path, output));
        }
        // Workers that are there anyway should do the computing: the caller puts the Gather back.
        let regathers = computes && !relation.partial.is_empty();
        let is_gather = |path: &Path| matches!(*path.operation, Operation::Gather { .. });
        for path in input.paths.iter().filter(|path| !(regathers && is_gather(path) && input.paths.len() > 1)) {
            relation.add(self.projected(path, output));
        }
        if relation.paths.is_empty() {
            relation.add(self.projected(input.cheapest(), output));
        }
        let projected = |remote: &Option<Rc<Remote>>| {
            let remote = remote.as_deref()?;
            Some(Rc::new(Remote { output: compose(output, &remote.output)?, ..remote.clone() }))
        };
        (relation.remote, relation.replica) = (projected(&input.remote), projected(&input.replica));
        if let Some(remote) =
            relation.remote.clone().filter(|remote| self.insists && !remote.computable_outputs().is_empty())
        {
            relation.paths.clear();
            self.add_foreign_paths(&mut relation, Remote::clone(&remote), want);
        }
        relation
    }

    pub(super) fn projected(&self, path: &Rc<Path>, output: &[(ColumnId, Expr)]) -> Path {
        let computes = output.iter().any(|(_, expr)| !is_trivial(expr));
        let composed = compose(output, &path.output).filter(|_| !computes || can_compute(&path.operation));
        let mut projected = match composed {
            Some(output) => Path { output, ..Path::clone(path) },
            None => Path { output: output.to_vec(), ..self.result_above(path) },
        };
        let exprs = || output.iter().map(|(_, expr)| expr);
        projected.cost = projected.cost.plus(0.0, self.costs.per_row(exprs()) * path.rows);
        projected.parallel_safe &= self.allows_workers(exprs());
        if computes || can_filter(&projected.operation) || matches!(*projected.operation, Operation::ForeignScan(_)) {
            projected.width = self.width(output);
        }
        projected
    }

    fn result_above(&self, path: &Rc<Path>) -> Path {
        let cost = path.cost.plus(0.0, self.settings.cpu_tuple_cost * path.rows);
        self.above(Operation::Result { one_time_filter: Vec::new() }, path, cost)
    }

    pub(super) fn filter(&mut self, node: &Node, conditions: &[Expr], want: &Want) -> Result<Relation> {
        let columns = node.yields();
        if conditions.iter().any(is_never_true) {
            return Ok(self.nothing(&columns.intersection(&want.columns).copied().collect::<Vec<_>>(), want));
        }
        let (once, each_row) = split(conditions.to_vec(), &|condition| is_fixed(condition, &columns));
        let input = self.plan(&node.inputs[0], &want.through(&columns_of(&each_row)))?;
        // OFFSET 0 and a security barrier make no node, but they keep conditions out all the same.
        let is_fenced = matches!(node.inputs[0].op, Op::Limit { .. } | Op::Barrier);
        let is_barrier = matches!(node.inputs[0].op, Op::Barrier);
        let mut relation = self.filtered(input.clone(), each_row.clone(), is_fenced, want);
        if !each_row.is_empty() && !is_barrier {
            self.add_remote_filter(&mut relation, &input, &each_row, want);
        }
        Ok(self.gated(relation, once, want))
    }

    pub(super) fn filtered(
        &mut self,
        input: Relation,
        conditions: Vec<Expr>,
        is_fenced: bool,
        want: &Want,
    ) -> Relation {
        if conditions.is_empty() {
            return input;
        }
        if let Some(relation) = self.filtered_within_join(&input, &conditions, want) {
            return relation;
        }
        let share = self.estimator.selectivity(&conditions, &input.yields());
        let conditions = self.in_evaluation_order(conditions);
        let mut relation = Relation { rows: clamp_rows(input.rows * share), ..input.like(want) };
        if self.settings.is_postgres() {
            self.estimator.describe_filtered(&input.output_ids(), relation.rows);
        }
        for path in input.all_paths() {
            let path = &with_run_condition(path, &conditions).unwrap_or_else(|| path.clone());
            let is_plain = path.output.iter().all(|(id, expr)| as_column(expr) == Some(*id));
            let stops_run = self.settings.is_postgres() && conditions.iter().all(|it| is_run_condition(path, it));
            let takes_filter =
                is_plain && (stops_run || !is_fenced && path.note.level.is_none() && can_filter(&path.operation));
            let mut filtered = if takes_filter { Path::clone(path) } else { self.result_above(path) };
            filtered.filter.extend(conditions.iter().cloned());
            filtered.cost =
                filtered.cost.plus(self.costs.once(&conditions), self.costs.per_row(&conditions) * path.rows);
            filtered.rows = clamp_rows(path.rows * share);
            filtered.parallel_safe &= self.allows_workers(&conditions);
            relation.add(filtered);
        }
        relation
    }

    /// Puts a One-Time Filter on top.
    fn gated(&mut self, input: Relation, one_time_filter: Vec<Expr>, want: &Want) -> Relation {
        if one_time_filter.is_empty() {
            return input;
        }
        let mut relation = input.like(want);
        for path in input.all_paths() {
            let cost = path.cost.plus(self.costs.per_row(&one_time_filter), 0.0);
            let operation = Operation::Result { one_time_filter: one_time_filter.clone() };
            relation.add(match &*path.operation {
                Operation::Result { one_time_filter } if one_time_filter.is_empty() && path.init_plans.is_empty() => {
                    Path { operation: Rc::new(operation), cost, ..Path::clone(path) }
                }
                _ => self.above(operation, path, cost),
            });
        }
        relation
    }

    /// A relation that is known to be empty.
    pub(super) fn nothing(&self, columns: &[ColumnId], want: &Want) -> Relation {
        let operation = Operation::Result { one_time_filter: vec![Expr::boolean(false)] };
        let output: Vec<_> =
            columns.iter().map(|id| (*id, Expr::Literal(Value::Null, self.columns.get(*id).ty))).collect();
        let mut relation = Relation::new(0.0, 0.0, want);
        relation.add(Path { output, ..self.path(operation, Vec::new(), Vec::new(), Cost::default(), 0.0) });
        relation
    }

    /// Cheap conditions first. Among equals, PostgreSQL has those that came from an equivalence class last.
    pub(super) fn in_evaluation_order(&self, mut conditions: Vec<Expr>) -> Vec<Expr> {
        sort_by_key(&mut conditions, |it| {
            let calls = self.costs.of_calls(it).per_call / self.settings.cpu_operator_cost.max(1e-9);
            (((it.operator_count() + calls) * 4.0) as u64, as_equality(it).is_some())
        });
        conditions
    }
}

/// What to ask of the input from which these columns are computed.
pub(super) fn want_before(definitions: &[(ColumnId, Expr)], want: &Want) -> Want {
    let mut before = want.clone();
    definitions.iter().for_each(|(id, _)| _ = before.columns.remove(id));
    before.columns.extend(columns_of(definitions.iter().map(|(_, expr)| expr)));
    for key in before.orders.iter_mut().flatten() {
        *key = SortKey { expr: substituted(&key.expr, definitions), ..*key };
    }
    before.orders.retain(|order| !order.iter().any(|key| key.expr.is_volatile() || calls_sub_plan(&key.expr)));
    before.keys.iter_mut().for_each(|key| *key = substituted(key, definitions));
    before.sorted_bound = before.sorted_bound.filter(|_| !before.orders.is_empty());
    before
}

fn is_trivial(expr: &Expr) -> bool {
    matches!(expr, Expr::Column(..) | Expr::Literal(..))
}

fn has_distinct_ids(output: &[(ColumnId, Expr)]) -> bool {
    output.iter().map(|(id, _)| *id).collect::<ColumnSet>().len() == output.len()
}

/// `outer` in terms of what `inner` reads, unless that would compute something twice.
fn compose(outer: &[(ColumnId, Expr)], inner: &[(ColumnId, Expr)]) -> Option<Vec<(ColumnId, Expr)>> {
    let mut definitions = LiteMap::new_vec();
    inner.iter().for_each(|(id, expr)| _ = definitions.insert(*id, expr));
    let (mut computed, mut repeats) = (Vec::new(), false);
    for (_, expr) in outer {
        expr.visit_columns(&mut |id| {
            if definitions.get(&id).is_some_and(|definition| !is_trivial(definition)) {
                repeats |= computed.contains(&id);
                computed.push(id);
            }
        });
    }
    let mut composed = (!repeats).then(|| outer.to_vec())?;
    composed.iter_mut().for_each(|(_, expr)| substitute(expr, &|id| definitions.get(&id).copied()));
    Some(composed)
}

/// The nodes that can project in PostgreSQL.
fn can_compute(operation: &Operation) -> bool {
    can_filter(operation)
        || matches!(operation, Operation::Gather { .. } | Operation::WindowAgg { .. } | Operation::ForeignScan(_))
}

fn can_filter(operation: &Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        Result { .. } | Values { .. } | Series { .. } | Scan(_) | CteScan { .. } | WorkTableScan { .. } | Aggregate(_)
    ) || matches!(operation, HashJoin(_) | MergeJoin(_) | NestedLoop { .. })
}
