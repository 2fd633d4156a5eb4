//! EXPLAIN.

use fanin_syntax::ast::{Name, Options, Statement};

use super::task::Task;
use crate::bail;
use crate::catalog::units;
use crate::model::{Detail, Estimate, PlanNode, Property, explain};
use crate::types::{Error, Result, SqlState};

#[derive(Clone, Copy, Default)]
pub struct ExplainOptions {
    pub analyze: bool,
    pub verbose: bool,
}

/// An option that is on or off. Without a value it is on.
pub fn flag(name: &Name, value: &Option<String>) -> Result<bool> {
    let invalid =
        || Error::new(SqlState::SYNTAX_ERROR, format!("{} requires a Boolean value", name.text)).at(name.span);
    value.as_deref().map_or(Some(true), units::boolean).ok_or_else(invalid)
}

pub fn unrecognized(command: &str, name: &Name) -> Error {
    Error::new(SqlState::SYNTAX_ERROR, format!("unrecognized {command} option \"{}\"", name.text)).at(name.span)
}

impl Task<'_> {
    pub(super) async fn explain(&mut self, statement: &Statement, options: &Options) -> Result<()> {
        let (mut analyze, mut json, mut timing, mut summary, mut unmodelled) = (false, false, None, None, None);
        let mut form =
            explain::Options { costs: true, verbose: false, timing: false, summary: false, why: false, waits: false };
        for (name, value) in options {
            match (name.text.as_str(), value.as_deref().unwrap_or("")) {
                ("analyze" | "analyse", _) => analyze = flag(name, value)?,
                ("verbose", _) => form.verbose = flag(name, value)?,
                ("costs", _) => form.costs = flag(name, value)?,
                ("why", _) => form.why = flag(name, value)?,
                ("waits", _) => form.waits = flag(name, value)?,
                ("timing", _) => timing = Some(flag(name, value)?),
                ("summary", _) => summary = Some(flag(name, value)?),
                ("buffers" | "wal" | "settings" | "memory", _) => {
                    unmodelled = flag(name, value)?.then_some(name).or(unmodelled)
                }
                ("format", format @ ("text" | "json")) => json = format == "json",
                ("format", format @ ("xml" | "yaml")) => {
                    return Err(Error::unsupported(format!("EXPLAIN in the format {format}")).at(name.span));
                }
                ("format", other) => {
                    bail!(INVALID_PARAMETER_VALUE, "unrecognized value for EXPLAIN option \"format\": \"{other}\"")
                }
                (option @ ("serialize" | "generic_plan"), _) => {
                    return Err(Error::unsupported(format!("the EXPLAIN option {option}")).at(name.span));
                }
                _ => return Err(unrecognized("EXPLAIN", name)),
            }
        }
        if !analyze && (timing == Some(true) || form.waits) {
            bail!(
                INVALID_PARAMETER_VALUE,
                "EXPLAIN option {} requires ANALYZE",
                if form.waits { "WAITS" } else { "TIMING" }
            );
        }
        (form.timing, form.summary) = (timing.unwrap_or(analyze), summary.unwrap_or(analyze));
        self.run_plannable(statement, Some(ExplainOptions { analyze, verbose: form.verbose })).await?;
        if let Some(option) = unmodelled {
            self.notice(format!("fanin does not model the EXPLAIN option {}; it adds nothing", option.text));
        }
        if analyze && self.record.scaled {
            self.notice("the times are scaled to the tables' pretend sizes, but the actual rows are the samples'");
        }
        let plan = self.record.plan.as_ref().ok_or_else(|| Error::internal("EXPLAIN has no plan"))?;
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
        let Some(plan) = &mut self.record.plan else { return };
        let source = std::mem::take(&mut plan.root);
        let blank = node_above(&source, "ModifyTable");
        let property =
            |name: &str, value: &str| Property { name: name.into(), value: Detail::Text(value.into()), verbose: false };
        plan.root = PlanNode {
            title: operation.into(),
            target: Some(format!("on {}", crate::expr::quote_ident(table))),
            identity: vec![property("Operation", operation), property("Relation Name", table)],
            estimate: Estimate { rows: 0.0, width: 0, ..source.estimate },
            actual: source.actual.as_ref().map(|_| {
                let total_ms = plan.execution_ms.unwrap_or(0.0);
                crate::model::Actual { loops: 1, startup_ms: total_ms, total_ms, ..Default::default() }
            }),
            children: vec![source],
            ..blank
        };
    }
}

/// A node that the executor does not have, with an id that no node of the plan has.
pub fn node_above(root: &PlanNode, name: &str) -> PlanNode {
    fn last_id(node: &PlanNode) -> u32 {
        node.children.iter().map(last_id).fold(node.id, u32::max)
    }
    PlanNode { id: last_id(root) + 1, node_type: name.into(), title: name.into(), ..PlanNode::default() }
}
