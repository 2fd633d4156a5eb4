//! EXPLAIN.

use super::task::Task;
use crate::model::{Detail, Estimate, PlanNode, Property, explain};
use crate::sql::statement::{ExplainOptions, Statement};
use crate::types::{Error, Result};

impl Task<'_> {
    pub(super) async fn explain(&mut self, statement: &Statement, options: ExplainOptions) -> Result<()> {
        self.run_plannable(statement, Some(options)).await?;
        if let Some(option) = options.unmodelled {
            self.notice(format!("fanin does not model the EXPLAIN option {option}; it adds nothing"));
        }
        let plan = self.record.plan.as_ref().ok_or_else(|| Error::internal("EXPLAIN has no plan"))?;
        let ExplainOptions { verbose, costs, timing, summary, json, why, waits, .. } = options;
        let form = explain::Options { verbose, costs, timing, summary, why, waits };
        let lines = if json { vec![explain::json(plan, &form)] } else { explain::text(plan, &form) };
        self.record.row_count = 0;
        self.deliver_text(&["QUERY PLAN"], lines.into_iter().map(|line| vec![line]).collect()).await?;
        if json {
            self.record.columns[0].type_name = "json".into();
        }
        Ok(())
    }

    /// Puts PostgreSQL's ModifyTable above the plan of a write's query. The session does that work, not an operator.
    pub(super) fn show_modification(&mut self, operation: &str, table: &str) {
        fn last_id(node: &PlanNode) -> u32 {
            node.children.iter().map(last_id).fold(node.id, u32::max)
        }
        let Some(plan) = &mut self.record.plan else { return };
        let source = std::mem::take(&mut plan.root);
        let property =
            |name: &str, value: &str| Property { name: name.into(), value: Detail::Text(value.into()), verbose: false };
        plan.root = PlanNode {
            id: last_id(&source) + 1,
            node_type: "ModifyTable".into(),
            title: operation.into(),
            target: Some(format!("on {}", crate::expr::quote_ident(table))),
            identity: vec![property("Operation", operation), property("Relation Name", table)],
            estimate: Estimate { rows: 0.0, width: 0, ..source.estimate },
            actual: source.actual.as_ref().map(|_| {
                let total_ms = plan.execution_ms.unwrap_or(0.0);
                crate::model::Actual { loops: 1, startup_ms: total_ms, total_ms, ..Default::default() }
            }),
            children: vec![source],
            ..PlanNode::default()
        };
    }
}
