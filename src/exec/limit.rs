//! LIMIT and OFFSET. Once it has its rows it stops pulling, and nothing below is cancelled.

use async_trait::async_trait;

use super::{Node, NodeContext, Operator};
use crate::batch::Batch;
use crate::expr::{Evaluator, Expr};
use crate::types::{Error, Result, SqlState, Value};

pub(super) struct Limit {
    ctx: NodeContext,
    children: Vec<Node>,
    limit: Option<Expr>,
    offset: Option<Expr>,
    /// Rows still to skip and still to return, once the expressions have been evaluated.
    remaining: Option<(u64, u64)>,
}

impl Limit {
    pub fn new(limit: &Option<Expr>, offset: &Option<Expr>, children: Vec<Node>, ctx: NodeContext) -> Limit {
        Limit { ctx, children, limit: limit.clone(), offset: offset.clone(), remaining: None }
    }

    fn count(&self, expr: &Option<Expr>, clause: &str, state: SqlState) -> Result<Option<u64>> {
        let Some(expr) = expr else { return Ok(None) };
        match Evaluator::scalar(expr, self.ctx.environment())? {
            Value::Int(count) if count < 0 => Err(Error::new(state, format!("{clause} must not be negative"))),
            Value::Int(count) => Ok(Some(count as u64)),
            _ => Ok(None),
        }
    }
}

#[async_trait(?Send)]
impl Operator for Limit {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let (skip, take) = match self.remaining {
            Some(remaining) => remaining,
            None => (
                self.count(&self.offset, "OFFSET", SqlState::INVALID_ROW_COUNT_IN_OFFSET)?.unwrap_or(0),
                self.count(&self.limit, "LIMIT", SqlState::INVALID_ROW_COUNT_IN_LIMIT)?.unwrap_or(u64::MAX),
            ),
        };
        if take == 0 {
            return Ok(None);
        }
        if let Some(meter) = self.ctx.meter() {
            let size = |rows: u64| usize::try_from(rows).unwrap_or(usize::MAX);
            meter.need(|wanted| size(take).min(wanted).saturating_add(size(skip)));
        }
        let Some(batch) = self.children[0].next().await? else { return Ok(None) };
        let skipped = skip.min(batch.rows as u64);
        let taken = take.min(batch.rows as u64 - skipped);
        self.remaining = Some((skip - skipped, take - taken));
        Ok(Some(batch.slice(skipped as usize, taken as usize)))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.remaining = None;
    }
}
