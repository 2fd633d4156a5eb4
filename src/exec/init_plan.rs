//! InitPlans: subqueries that run once for a node, not once for each of its rows.

use std::rc::Rc;

use super::cte::Cte;
use super::stages::Stages;
use super::sub_plan::SubPlan;
use super::{Changed, Node, NodeContext};
use crate::bail;
use crate::batch::Batch;
use crate::expr::{ColumnId, Environment};
use crate::types::{Result, Value};

pub(super) enum InitNode {
    Parameter {
        node: Box<Node>,
        parameter: ColumnId,
        exists: bool,
        stale: bool,
    },
    Exchange {
        node: Box<Node>,
        is_done: bool,
    },
    Cte {
        cte: Rc<Cte>,
        parameter: ColumnId,
    },
    /// With `once`, it needs no row, and sets its result as a parameter.
    SubPlan {
        plan: Rc<SubPlan>,
        once: Option<(Stages, NodeContext)>,
        stale: bool,
    },
}

impl InitNode {
    pub async fn start(&mut self) -> Result<()> {
        match self {
            InitNode::Parameter { node, .. } | InitNode::Exchange { node, .. } => Box::pin(node.start()).await,
            InitNode::Cte { cte, .. } => Box::pin(cte.start()).await,
            InitNode::SubPlan { plan, .. } => Box::pin(plan.state.lock().await.node.start()).await,
        }
    }

    /// Sets the parameter. An error in the data is kept in its place, since PostgreSQL fails only if the value is needed.
    pub async fn run(&mut self, environment: &Environment) -> Result<()> {
        let (parameter, value, stale) = match self {
            InitNode::Parameter { node, parameter, exists: true, stale: stale @ true } => {
                (*parameter, node.next().await.map(|batch| Value::Bool(batch.is_some())), stale)
            }
            InitNode::Parameter { node, parameter, stale: stale @ true, .. } => {
                (*parameter, only_value(node).await, stale)
            }
            InitNode::SubPlan { plan, once: Some((stages, ctx)), stale: stale @ true } => {
                let row = stages.apply(Batch::new(Vec::new(), 1), ctx).await;
                (plan.result, row.map(|(row, _)| row.columns[0].value(0)), stale)
            }
            InitNode::Exchange { node, is_done: is_done @ false } => {
                *is_done = true;
                return node.next().await.map(drop);
            }
            _ => return Ok(()),
        };
        match value {
            Err(error) if error.state.is_fault() => return Err(error),
            value => environment.set(parameter, value),
        }
        *stale = false;
        Ok(())
    }

    /// Adds its own parameter to `changed`, if that will have to be worked out again.
    pub async fn rescan(&mut self, changed: &mut Changed) -> Result<()> {
        match self {
            InitNode::Parameter { node, parameter, stale, .. } if node.depends_on(changed) => {
                Box::pin(node.rescan(changed)).await?;
                changed.insert(*parameter);
                *stale = true;
                Ok(())
            }
            InitNode::Parameter { .. } | InitNode::Exchange { .. } => Ok(()),
            InitNode::SubPlan { plan, stale, .. } => {
                if Box::pin(plan.rescan(changed)).await? {
                    changed.insert(plan.result);
                    *stale = true;
                }
                Ok(())
            }
            InitNode::Cte { cte, parameter } => {
                let stale = Box::pin(cte.rescan(changed)).await?;
                changed.extend(stale.then_some(*parameter));
                Ok(())
            }
        }
    }

    pub async fn close(&mut self) -> Result<()> {
        match self {
            InitNode::Parameter { node, .. } | InitNode::Exchange { node, .. } => Box::pin(node.close()).await,
            InitNode::Cte { cte, .. } => Box::pin(cte.close()).await,
            InitNode::SubPlan { plan, .. } => Box::pin(plan.state.lock().await.node.close()).await,
        }
    }
}

pub(super) async fn only_value(node: &mut Node) -> Result<Value> {
    let Some(batch) = node.next().await? else { return Ok(Value::Null) };
    if batch.rows > 1 || node.next().await?.is_some() {
        bail!(CARDINALITY_VIOLATION, "more than one row returned by a subquery used as an expression");
    }
    Ok(batch.columns[0].value(0))
}
