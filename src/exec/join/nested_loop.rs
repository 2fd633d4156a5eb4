//! Nested Loop: every inner row is a candidate for every outer row.
//!
//! An inner side with parameters is run again for each outer row. One without is read once and held, unless the plan
//! says to do as PostgreSQL does.

use std::rc::Rc;

use async_trait::async_trait;

use super::joiner::Joiner;
use super::{INNER, OUTER};
use crate::batch::{BATCH_ROWS, Batch};
use crate::exec::expressions::Condition;
use crate::exec::rows::{Held, RowBuffer};
use crate::exec::sub_plan::SubPlan;
use crate::exec::{Changed, Node, NodeContext, Operator};
use crate::expr::ColumnId;
use crate::kernel::{Matches, Span};
use crate::plan::{Join, Operation, Plan};
use crate::types::{Error, Result};

pub(in crate::exec) struct NestedLoop {
    ctx: NodeContext,
    children: Vec<Node>,
    guard: Option<Condition>,
    /// Each parameter, with its position in the outer rows.
    parameters: Vec<(ColumnId, usize)>,
    changed: Changed,
    rescans: bool,
    joiner: Joiner,
    /// The outer rows that have yet to be joined, and which of them may have a match.
    outer: Option<(Batch, Vec<bool>)>,
    inner: Option<Held>,
    /// Without parameters, whether `inner` holds what there is.
    inner_read: bool,
    /// With parameters, how many outer rows to join at once. It starts at 1, since a Limit above may want no more.
    stride: usize,
}

impl NestedLoop {
    pub fn new(
        plan: &Plan,
        join: &Join,
        parameters: &[ColumnId],
        children: Vec<Node>,
        sub_plans: &[Rc<SubPlan>],
        ctx: NodeContext,
    ) -> Result<Self> {
        let layout = plan.children[OUTER].output_ids();
        let place = |id: &ColumnId| Some((*id, layout.iter().position(|column| column == id)?));
        Ok(NestedLoop {
            children,
            guard: join.guard.as_ref().map(|guard| Condition::new(guard, &layout)).transpose()?,
            parameters: (parameters.iter().map(place).collect::<Option<_>>())
                .ok_or_else(|| Error::internal("a nested loop's parameter is not in its outer rows"))?,
            changed: parameters.iter().copied().collect(),
            rescans: matches!(plan.operation, Operation::NestedLoop { rescans: true, .. }),
            joiner: Joiner::new(plan, join, sub_plans, &ctx)?,
            outer: None,
            inner: None,
            inner_read: false,
            stride: 1,
            ctx,
        })
    }

    /// Adds the inner side's rows to the buffer, and tells where they are in it.
    async fn read_inner(&mut self, buffer: &mut RowBuffer) -> Result<Span> {
        let start = buffer.rows();
        while buffer.rows() - start < self.joiner.enough_candidates()
            && let Some(batch) = self.children[INNER].next().await?
        {
            buffer.push(self.joiner.trim_inner(&batch))?;
        }
        Ok(Span { start: start as u32, end: buffer.rows() as u32 })
    }

    async fn hold(&mut self, mut buffer: RowBuffer) -> Result<()> {
        self.inner = buffer.take().await?;
        self.joiner.set_inner(self.inner.as_ref().map(|inner| &inner.batch));
        Ok(())
    }

    async fn shared_candidates(&mut self, wanted: &[bool]) -> Result<Vec<Span>> {
        if !self.inner_read && wanted.contains(&true) {
            let mut buffer = RowBuffer::new(&self.ctx);
            self.read_inner(&mut buffer).await?;
            self.hold(buffer).await?;
            self.inner_read = true;
        }
        let all = Span { start: 0, end: self.inner.as_ref().map_or(0, |inner| inner.batch.rows as u32) };
        Ok(wanted.iter().map(|&wanted| if wanted { all } else { Span::default() }).collect())
    }

    /// Runs the inner side for some of the first outer rows.
    async fn own_candidates(&mut self, outer: &Batch, wanted: &[bool]) -> Result<Vec<Span>> {
        let (mut buffer, mut spans) = (RowBuffer::new(&self.ctx), Vec::new());
        while spans.len() < outer.rows.min(self.stride) && buffer.rows() < BATCH_ROWS {
            let row = spans.len();
            if !wanted[row] {
                spans.push(Span::default());
                continue;
            }
            for &(id, position) in &self.parameters {
                self.ctx.environment().set(id, Ok(outer.columns[position].value(row)));
            }
            self.children[INNER].rescan(&self.changed).await?;
            spans.push(self.read_inner(&mut buffer).await?);
        }
        self.stride = (self.stride * 2).min(BATCH_ROWS);
        self.hold(buffer).await?;
        Ok(spans)
    }
}

#[async_trait(?Send)]
impl Operator for NestedLoop {
    async fn next(&mut self) -> Result<Option<Batch>> {
        if let Some(batch) = self.joiner.next().await? {
            return Ok(Some(batch));
        }
        let (outer, mut wanted) = match self.outer.take() {
            Some(outer) => outer,
            None => {
                let Some(outer) = self.children[OUTER].next().await? else { return Ok(None) };
                let wanted = match &self.guard {
                    Some(guard) => guard.select(&outer, &self.ctx)?.iter().collect(),
                    None => vec![true; outer.rows],
                };
                (outer, wanted)
            }
        };
        let spans = match self.parameters.is_empty() && !self.rescans {
            true => self.shared_candidates(&wanted).await?,
            false => self.own_candidates(&outer, &wanted).await?,
        };
        let done = spans.len();
        if done < outer.rows {
            self.outer = Some((outer.slice(done, outer.rows - done), wanted.split_off(done)));
        }
        self.joiner.begin(outer.slice(0, done), Matches::Spans(spans));
        self.joiner.next().await
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        (self.outer, self.stride) = (None, 1);
        if self.children[INNER].depends_on(changed) {
            (self.inner, self.inner_read) = (None, false);
            self.children[INNER].rescan(changed).await?;
        }
        self.joiner.set_inner(self.inner.as_ref().map(|inner| &inner.batch));
        self.children[OUTER].rescan(changed).await
    }
}
