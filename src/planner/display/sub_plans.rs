//! SubPlans as EXPLAIN shows them: after the node's children, and by name in its expressions.

use fanin_model::PlanNode;

use super::Display;
use super::labels::{Label, Scope};
use crate::expr::{ColumnId, Expr};
use crate::plan::{InitResult, Plan};
use crate::planner::exprs::equal;

impl Display<'_> {
    /// Adds the node's SubPlans to what is shown below it, and their results to its scope.
    pub(super) fn sub_plans(&mut self, plan: &Plan, scope: &mut Scope, shown: &mut Vec<PlanNode>) {
        let mut init_plans = plan.init_plans.iter().filter(|init| init.call.is_none()).count();
        for (init, call) in plan.init_plans.iter().filter_map(|init| Some((init, init.call.as_ref()?))) {
            let is_init = !call.per_row && call.test.is_none();
            let kind = if is_init { "InitPlan" } else { "SubPlan" };
            let name = format!("{kind} {}", self.planned.notes[init.plan.id as usize].number);
            let (hashed, columns) = (if call.hash_keys.is_empty() { "" } else { "hashed " }, init.plan.output_ids());
            let lookup =
                call.hash_keys.iter().zip(&columns).map(|(key, id)| equal(key.clone(), Expr::Column(*id, key.ty())));
            let test = Expr::all(lookup.collect()).or(call.test.clone());
            let text = |qualified: bool| {
                let label = |id: ColumnId| match columns.iter().position(|column| *column == id) {
                    Some(at) => format!("({hashed}{name}).col{}", at + 1),
                    None => match call.arguments.iter().find(|(parameter, _)| *parameter == id) {
                        Some((_, value)) => scope.own(value, qualified),
                        None => scope.own(&self.planned.columns.reference(id), qualified),
                    },
                };
                match (&test, init.result) {
                    _ if is_init => format!("({name}).col1"),
                    (Some(test), _) => format!("(ANY {})", test.explain(&label)),
                    (None, InitResult::Exists(_)) => format!("EXISTS({name})"),
                    (None, _) => format!("({name})"),
                }
            };
            let label = Label::computed(&text);
            self.parameters
                .extend(call.arguments.iter().map(|(id, value)| (*id, Label::plain(scope.own(value, true)))));
            scope.define(init.result.parameter(), label);
            let (node, _) = self.node(&init.plan, Some(kind), Some(name));
            shown.insert(if is_init { init_plans } else { shown.len() }, node);
            init_plans += usize::from(is_init);
        }
    }
}
