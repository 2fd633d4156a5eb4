//! Result: one row out of nothing, or a child's rows behind a condition that is checked once.

use async_trait::async_trait;

use super::{Node, NodeContext, Operator};
use crate::batch::Batch;
use crate::expr::{Evaluator, Expr};
use crate::types::{Result, Value};

pub(super) struct ResultNode {
    ctx: NodeContext,
    children: Vec<Node>,
    one_time_filter: Vec<Expr>,
    begun: bool,
}

impl ResultNode {
    pub fn new(one_time_filter: &[Expr], children: Vec<Node>, ctx: NodeContext) -> ResultNode {
        ResultNode { ctx, children, one_time_filter: one_time_filter.to_vec(), begun: false }
    }
}

#[async_trait(?Send)]
impl Operator for ResultNode {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let first = !std::mem::replace(&mut self.begun, true);
        if first {
            for condition in &self.one_time_filter {
                if Evaluator::scalar(condition, self.ctx.environment())? != Value::Bool(true) {
                    return Ok(None);
                }
            }
        }
        match self.children.first_mut() {
            Some(child) => child.next().await,
            None => Ok(first.then(|| Batch::new(Vec::new(), 1))),
        }
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.begun = false;
    }
}
