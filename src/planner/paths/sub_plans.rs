//! SubPlans: each is planned once, before any path that calls it, and copied to each node of the plan that does.

use super::Planner;
use crate::expr::{ColumnId, Expr};
use crate::plan::logical::{Call, ColumnSet, Node, Op, Price, Question, SubQuery, calls_sub_plan};
use crate::plan::{InitPlan, InitResult, Operation, Plan, SubPlanCall};
use crate::planner::exprs::{as_column, as_equality, reads_any, substituted};
use crate::types::Result;

/// The ways to run a subquery, of which it has at least one.
pub struct Ways {
    plain: Plan,
    /// A plan whose rows fit in a hash table, with the values to look for.
    hashed: Option<(Plan, Vec<Expr>)>,
}

impl Planner<'_> {
    /// Plans what the node calls. The conditions of a tree of joins are needed together, so it looks down those.
    pub(super) fn plan_calls_of(&mut self, node: &Node) -> Result<()> {
        if self.costs.1.is_empty() {
            return Ok(());
        }
        node.op.expressions().into_iter().try_for_each(|expr| self.plan_calls(expr))?;
        let mut inputs = node.inputs.iter().filter(|_| matches!(node.op, Op::Join(_) | Op::Filter(_)));
        inputs.try_for_each(|input| self.plan_calls_of(input))
    }

    pub(super) fn plan_calls(&mut self, expr: &Expr) -> Result<()> {
        expr.children().into_iter().try_for_each(|child| self.plan_calls(child))?;
        let Some(call) = Call::of(expr).filter(|call| !self.sub_plans.contains_key(&call.marker)) else {
            return Ok(());
        };
        let (query, enclosing) = (&self.costs.1[&call.marker], self.correlated.len());
        self.correlated.extend(&query.parameters);
        let ways = self.ways_to_run(query);
        self.correlated.truncate(enclosing);
        let ways = ways?;
        query.price.set(self.price(query, &ways));
        self.sub_plans.insert(call.marker, ways);
        Ok(())
    }

    fn ways_to_run(&mut self, query: &SubQuery) -> Result<Ways> {
        let mut plain = self.block(&query.block, matches!(query.question, Question::Exists))?;
        self.number(&plain);
        let mut hashed = match (&query.question, &query.as_lookup) {
            (Question::Any(test), _) if !query.is_correlated => {
                hash_keys(test, &plain).map(|keys| (plain.clone(), keys))
            }
            (_, Some((block, keys))) => {
                let plan = self.block(block, false)?;
                self.number(&plan);
                Some((plan, keys.clone()))
            }
            _ => None,
        };
        hashed
            .take_if(|(plan, _)| self.costs.bytes(plan.estimate.rows, plan.estimate.width) > self.costs.hash_memory());
        if matches!(query.question, Question::Any(_)) && !query.is_correlated && self.settings.enable_material {
            let number = self.notes[plain.id as usize].number;
            plain = self.plan_above(Operation::Materialize, plain);
            self.notes[plain.id as usize].number = number;
        }
        Ok(Ways { plain, hashed })
    }

    fn price(&self, query: &SubQuery, ways: &Ways) -> Price {
        let operator = self.settings.cpu_operator_cost;
        let estimate = ways.plain.estimate;
        let (startup, run) = (estimate.startup_cost, estimate.total_cost - estimate.startup_cost);
        let (once, per_call) = match (&query.question, &ways.hashed) {
            (Question::Any(_), Some((_, keys))) => {
                (estimate.total_cost + operator * estimate.rows, operator * keys.len() as f64)
            }
            (Question::Any(_), None) if !query.is_correlated => (startup, 0.5 * (run + operator * estimate.rows)),
            (Question::Any(_), None) => (0.0, startup + 0.5 * (run + operator * estimate.rows)),
            _ if !query.is_correlated => (estimate.total_cost, 0.0),
            (Question::Exists, _) => (0.0, startup + run / estimate.rows.max(1.0)),
            (Question::Scalar(_), _) => (0.0, estimate.total_cost),
        };
        Price { once, per_call, parallel_safe: !query.is_correlated && super::levels::suits_a_worker(&ways.plain) }
    }

    /// Whether a worker may evaluate these.
    pub(super) fn allows_workers<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> bool {
        exprs.into_iter().all(|expr| !expr.is_volatile() && self.costs.of_calls(expr).parallel_safe)
    }

    /// Replaces each call in a node's expressions by a column, which a SubPlan of that node sets.
    pub(super) fn attach_sub_plans(&mut self, plan: &mut Plan) {
        if self.sub_plans.is_empty() {
            return;
        }
        let inputs = plan.children.iter().flat_map(Plan::output_ids);
        let mut caller =
            Caller { row: inputs.chain(plan.column_ids()).collect(), calls: 0.0, known: Vec::new(), plans: Vec::new() };
        let outputs = plan.output.iter_mut().map(|(_, expr)| (expr, 1.0));
        // PostgreSQL guesses that a condition is checked for twice the rows that pass.
        let conditions = plan.filter.iter_mut().chain(may_call(&mut plan.operation)).map(|expr| (expr, 2.0));
        for (expr, share) in conditions.chain(outputs).filter(|(expr, _)| calls_sub_plan(expr)) {
            caller.calls = share * plan.estimate.rows;
            *expr = self.without_calls(expr, &mut caller);
        }
        plan.init_plans.append(&mut caller.plans);
    }

    fn without_calls(&mut self, expr: &Expr, caller: &mut Caller) -> Expr {
        expr.clone().replace(&mut |part| {
            let call = Call::of(part)?;
            let known = caller.known.iter().find(|(known, _)| known == part).map(|(_, result)| *result);
            let result = known.unwrap_or_else(|| {
                let result = self.columns.add("", part.ty());
                let plan = self.sub_plan(&call, result, caller);
                caller.row.extend(plan.call.iter().filter(|call| call.per_row).map(|_| result));
                caller.known.push((part.clone(), result));
                caller.plans.push(plan);
                result
            });
            Some(Expr::Column(result, part.ty()))
        })
    }

    fn sub_plan(&mut self, call: &Call, result: ColumnId, caller: &mut Caller) -> InitPlan {
        let query = &self.costs.1[&call.marker];
        let values = call.arguments.iter().map(|value| self.without_calls(value, caller));
        let mut arguments: Vec<(ColumnId, Expr)> = query.parameters.iter().copied().zip(values).collect();
        let varies = |(_, value): &(ColumnId, Expr)| reads_any(value, &caller.row);
        let per_row = arguments.iter().any(varies) || call.arguments.len() > arguments.len();
        let ways = &self.sub_plans[&call.marker];
        let is_better = |(plan, _): &&(Plan, Vec<Expr>)| {
            let read = plan.parameters();
            let building =
                plan.estimate.total_cost + self.settings.cpu_operator_cost * (plan.estimate.rows + caller.calls);
            !arguments.iter().any(|argument| varies(argument) && read.contains(&argument.0))
                && (query.as_lookup.is_none() || per_row && building <= caller.calls * query.price.get().per_call)
        };
        let (mut plan, mut hash_keys) = (ways.plain.clone(), Vec::new());
        if let Some((hashed, keys)) = ways.hashed.as_ref().filter(is_better) {
            (plan, hash_keys) = (hashed.clone(), keys.iter().map(|key| substituted(key, &arguments)).collect());
            let read = plan.parameters();
            arguments.retain(|(id, _)| read.contains(id));
        }
        self.give_own_notes(&mut plan);
        // Run once, it keeps any error until its value is read, and so needs no guard.
        let guard = (per_row && *call.guard != Expr::boolean(true)).then(|| self.without_calls(call.guard, caller));
        let (result, test) = match &query.question {
            Question::Scalar(_) => (InitResult::Scalar(result), None),
            Question::Exists => (InitResult::Exists(result), None),
            Question::Any(test) => (InitResult::Exists(result), Some(test.clone())),
        };
        InitPlan { plan, result, call: Some(Box::new(SubPlanCall { per_row, guard, arguments, test, hash_keys })) }
    }

    fn give_own_notes(&mut self, plan: &mut Plan) {
        self.notes.push(self.notes[plan.id as usize].clone());
        plan.id = self.notes.len() as u32 - 1;
        let below = plan.init_plans.iter_mut().map(|init| &mut init.plan).chain(&mut plan.children);
        below.for_each(|child| self.give_own_notes(child));
    }
}

/// A node whose calls are being replaced.
struct Caller {
    /// The columns that change from one of its rows to the next.
    row: ColumnSet,
    /// How often the expression in hand will be evaluated.
    calls: f64,
    known: Vec<(Expr, ColumnId)>,
    plans: Vec<InitPlan>,
}

/// The expressions of an operation into which a call can have been inlined.
fn may_call(operation: &mut Operation) -> Vec<&mut Expr> {
    match operation {
        Operation::Result { one_time_filter: list } | Operation::Series { arguments: list, .. } => {
            list.iter_mut().collect()
        }
        Operation::Values { rows } => rows.iter_mut().flatten().collect(),
        Operation::Limit { limit, offset } => limit.iter_mut().chain(offset).collect(),
        Operation::HashJoin(join) | Operation::MergeJoin(join) | Operation::NestedLoop { join, .. } => {
            join.keys.iter_mut().flat_map(|key| [&mut key.outer, &mut key.inner]).chain(&mut join.condition).collect()
        }
        _ => Vec::new(),
    }
}

/// What the test compares with each of the plan's columns, if it is nothing but such equalities.
fn hash_keys(test: &Expr, plan: &Plan) -> Option<Vec<Expr>> {
    let (parts, output) = (test.clone().conjuncts(), plan.output_ids());
    let key = |(part, column): (&Expr, &ColumnId)| {
        let (a, b) = as_equality(part)?;
        let (key, _) = [(a, b), (b, a)].into_iter().find(|(_, inner)| as_column(inner) == Some(*column))?;
        (!reads_any(key, &output.iter().copied().collect())).then(|| key.clone())
    };
    let keys: Vec<Expr> = parts.iter().zip(&output).map(key).collect::<Option<_>>()?;
    (!keys.is_empty() && parts.len() == output.len()).then_some(keys)
}
