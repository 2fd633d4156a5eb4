//! Unique: the first row of each run of equal keys in sorted input.

use async_trait::async_trait;

use super::expressions::Expressions;
use super::rows::Runs;
use super::{Node, NodeContext, Operator};
use crate::batch::Batch;
use crate::expr::Expr;
use crate::plan::Plan;
use crate::types::Result;

pub(super) struct Unique {
    ctx: NodeContext,
    children: Vec<Node>,
    keys: Expressions,
    runs: Runs,
}

impl Unique {
    pub fn new(plan: &Plan, keys: &[Expr], children: Vec<Node>, ctx: NodeContext) -> Result<Unique> {
        let keys = Expressions::new(keys, &plan.children[0].output_ids())?;
        Ok(Unique { ctx, children, runs: Runs::new(keys.types()), keys })
    }
}

#[async_trait(?Send)]
impl Operator for Unique {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let Some(batch) = self.children[0].next().await? else { return Ok(None) };
        let keys = self.keys.evaluate(&batch, &self.ctx)?;
        Ok(Some(batch.filter(&self.runs.starts(&keys, batch.rows, &self.ctx))))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.runs.reset();
    }
}
