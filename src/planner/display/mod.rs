//! A plan as EXPLAIN shows it.

mod labels;
mod node;
mod places;
mod sub_plans;

use fanin_model as model;
use labels::{Label, Labels};
pub use labels::{TABLE_PLACEHOLDER, call_text, relations, window_text};
use node::Description;

use super::Planned;
use crate::plan::{InitResult, Operation, Plan};

impl Planned {
    /// `actuals` are indexed by node id. VERBOSE qualifies more names; its extra properties are there in any case.
    pub fn display(&self, actuals: Option<&[model::Actual]>, verbose: bool) -> model::Plan {
        let relations = |node: &Plan| {
            let note = &self.notes[node.id as usize];
            let is_relation = node.children.is_empty() && !matches!(node.operation, Operation::BitmapIndexScan(_));
            note.ranks.len().max(usize::from(is_relation)) + usize::from(note.parent.is_some() || note.level.is_some())
        };
        let many_relations = self.root.nodes().into_iter().map(relations).sum::<usize>() > 1;
        let parameters = self.parameters.iter().enumerate().map(|(at, id)| (*id, Label::plain(format!("${}", at + 1))));
        let mut display = Display {
            planned: self,
            actuals,
            verbose,
            many_relations,
            parameters: parameters.collect(),
            init_plans: 0,
            marks: 0,
            windows: 0,
            table: None,
        };
        let root = display.node(&self.root, None, None).0;
        model::Plan { root, pruned: self.pruned.clone(), ..model::Plan::default() }
    }
}

struct Display<'a> {
    planned: &'a Planned,
    actuals: Option<&'a [model::Actual]>,
    verbose: bool,
    /// Whether a bare column name could be in doubt.
    many_relations: bool,
    /// The parameters that are set at this point of the walk.
    parameters: Labels,
    /// How many of each have been named.
    init_plans: u32,
    marks: u32,
    windows: u32,
    /// The alias of the table whose bitmaps are being shown.
    table: Option<String>,
}

impl Display<'_> {
    fn actual(&self, plan: &Plan) -> Option<model::Actual> {
        self.actuals.map(|all| all.get(plan.id as usize).cloned().unwrap_or_default())
    }

    /// Also returns how the parent is to print the node's output.
    fn node(
        &mut self,
        plan: &Plan,
        relationship: Option<&str>,
        subplan_name: Option<String>,
    ) -> (model::PlanNode, Labels) {
        let mut children = Vec::new();
        for init in plan.init_plans.iter().filter(|init| init.call.is_none()) {
            let name = match init.result {
                InitResult::Cte(cte) => {
                    format!("CTE {}", self.planned.origins.cte_names.get(&cte).map_or("", String::as_str))
                }
                InitResult::Exchange(number) => format!("Exchange {number}"),
                InitResult::Scalar(id) | InitResult::Exists(id) => {
                    let nested = init.plan.nodes().into_iter().flat_map(|node| &node.init_plans);
                    // PostgreSQL numbers an InitPlan after those within it.
                    let number = match self.planned.notes[init.plan.id as usize].number {
                        0 => self.init_plans as usize + nested.filter(|it| it.result.is_value()).count() + 1,
                        number => number as usize,
                    };
                    self.parameters.insert(id, Label::plain(format!("(InitPlan {number}).col1")));
                    format!("InitPlan {number}")
                }
            };
            children.push(self.node(&init.plan, Some("InitPlan"), Some(name)).0);
            self.init_plans += u32::from(init.result.is_value());
        }
        let inputs = self.children(plan, &mut children);
        let mut scope = self.scope(plan, inputs);
        self.sub_plans(plan, &mut scope, &mut children);
        let mut node = Description::new(self, plan, &scope).into_node(relationship, subplan_name);
        node.children = children;
        (node, scope.outputs(plan))
    }

    /// Shows the children, and returns the labels of their outputs.
    fn children(&mut self, plan: &Plan, shown: &mut Vec<model::PlanNode>) -> Vec<Labels> {
        let is_append = matches!(
            plan.operation,
            Operation::Append { .. } | Operation::MergeAppend { .. } | Operation::BitmapAnd | Operation::BitmapOr
        );
        let mut inputs: Vec<Labels> = Vec::new();
        for (position, child) in plan.children.iter().enumerate() {
            if let (Operation::NestedLoop { parameters, .. }, Some(outer)) = (&plan.operation, inputs.first()) {
                let set =
                    parameters.iter().filter_map(|id| Some((*id, Label::plain(outer.get(id)?.qualified.clone()))));
                self.parameters.extend(set);
            }
            let relationship = if is_append { "Member" } else { ["Outer", "Inner"][position.min(1)] };
            if let Operation::Scan(scan) = &plan.operation {
                self.table = Some(scan.alias.clone());
            }
            let (node, labels) = self.node(child, Some(relationship), None);
            if !self.planned.removed.contains(&child.id) {
                shown.push(node);
            }
            if !is_append || inputs.is_empty() {
                inputs.push(labels);
            }
        }
        if let Operation::NestedLoop { parameters, .. } = &plan.operation {
            self.parameters.retain(|id, _| !parameters.contains(id));
        }
        inputs
    }
}
