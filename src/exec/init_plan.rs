//! InitPlans: subqueries that run once for a node, not once for each of its rows.

use std::rc::Rc;

use super::cte::Cte;
use super::{Changed, Node};
use crate::bail;
use crate::expr::{ColumnId, Environment};
use crate::types::{Result, Value};

pub(super) enum InitNode {
    Parameter { node: Box<Node>, parameter: ColumnId, exists: bool, stale: bool },
    Cte { cte: Rc<Cte>, parameter: ColumnId },
}

impl InitNode {
    pub async fn start(&mut self) -> Result<()> {
        match self {
            InitNode::Parameter { node, .. } => Box::pin(node.start()).await,
            InitNode::Cte { cte, .. } => Box::pin(cte.start()).await,
        }
    }

    /// Sets the parameter. An error in the data is kept in its place, since PostgreSQL fails only if the value is needed.
    pub async fn run(&mut self, environment: &Environment) -> Result<()> {
        if let InitNode::Parameter { node, parameter, exists, stale: stale @ true } = self {
            let value = match exists {
                true => node.next().await.map(|batch| Value::Bool(batch.is_some())),
                false => only_value(node).await,
            };
            match value {
                Err(error) if error.state.is_fault() => return Err(error),
                value => environment.set(*parameter, value),
            }
            *stale = false;
        }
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
            InitNode::Parameter { .. } => Ok(()),
            InitNode::Cte { cte, parameter } => {
                let stale = Box::pin(cte.rescan(changed)).await?;
                changed.extend(stale.then_some(*parameter));
                Ok(())
            }
        }
    }

    pub async fn close(&mut self) -> Result<()> {
        match self {
            InitNode::Parameter { node, .. } => Box::pin(node.close()).await,
            InitNode::Cte { cte, .. } => Box::pin(cte.close()).await,
        }
    }
}

async fn only_value(node: &mut Node) -> Result<Value> {
    let Some(batch) = node.next().await? else { return Ok(Value::Null) };
    if batch.rows > 1 || node.next().await?.is_some() {
        bail!(CARDINALITY_VIOLATION, "more than one row returned by a subquery used as an expression");
    }
    Ok(batch.columns[0].value(0))
}
