//! Merge Join: both sides are sorted, so only a moving window of the inner side is held.

use std::ops::Range;
use std::rc::Rc;

use async_trait::async_trait;

use super::joiner::Joiner;
use super::{INNER, OUTER};
use crate::batch::{Batch, Column};
use crate::exec::expressions::Expressions;
use crate::exec::rows::{Held, RowBuffer};
use crate::exec::sub_plan::SubPlan;
use crate::exec::{Node, NodeContext, Operator};
use crate::kernel::{Matches, Order, Span, compare_rows};
use crate::plan::{Join, Plan};
use crate::runtime::Work;
use crate::types::Result;

pub(in crate::exec) struct MergeJoin {
    ctx: NodeContext,
    children: Vec<Node>,
    outer_keys: Expressions,
    inner_keys: Expressions,
    orders: Vec<Order>,
    nulls_equal: Vec<bool>,
    joiner: Joiner,
    position: Position,
}

#[derive(Default)]
struct Position {
    /// The outer rows that have yet to be matched, and their keys.
    outer: Option<(Batch, Batch)>,
    outer_ended: bool,
    /// Inner rows, with their keys as the last columns.
    window: Option<Held>,
    inner_ended: bool,
    /// How many rows of the window are less than every outer row to come.
    passed: usize,
    /// Passed rows that are being looked over, before the window moves on.
    leftovers: Option<Range<usize>>,
}

impl Position {
    fn window_rows(&self) -> usize {
        self.window.as_ref().map_or(0, |window| window.batch.rows)
    }
}

impl MergeJoin {
    pub fn new(
        plan: &Plan,
        join: &Join,
        children: Vec<Node>,
        sub_plans: &[Rc<SubPlan>],
        ctx: NodeContext,
    ) -> Result<MergeJoin> {
        Ok(MergeJoin {
            children,
            outer_keys: Expressions::new(join.keys.iter().map(|key| &key.outer), &plan.children[OUTER].output_ids())?,
            inner_keys: Expressions::new(join.keys.iter().map(|key| &key.inner), &plan.children[INNER].output_ids())?,
            orders: join.keys.iter().map(|key| Order::ascending(key.inner.ty())).collect(),
            nulls_equal: join.keys.iter().map(|key| key.nulls_equal).collect(),
            joiner: Joiner::new(plan, join, sub_plans, &ctx)?,
            position: Position::default(),
            ctx,
        })
    }

    /// The matches of as many outer rows as the window is sure to hold all the matches of.
    fn match_up(&mut self, keys: &Batch) -> Vec<Span> {
        let (rows, at) = (self.position.window_rows(), &mut self.position);
        let inner_keys: &[Column] = match &at.window {
            Some(Held { batch, .. }) => &batch.columns[batch.columns.len() - self.orders.len()..],
            None => &[],
        };
        let compare = |inner, outer| compare_rows(&self.orders, inner_keys, inner, &keys.columns, outer);
        let (mut spans, first) = (Vec::new(), at.passed);
        let mut end = at.passed;
        for row in 0..keys.rows {
            while at.passed < rows && compare(at.passed, row).is_lt() {
                at.passed += 1;
            }
            // While the outer key stays the same, the end found last time still holds.
            end = end.max(at.passed);
            while end < rows && compare(end, row).is_eq() {
                end += 1;
            }
            if end == rows && !at.inner_ended {
                break;
            }
            let is_null = keys.columns.iter().zip(&self.nulls_equal).any(|(key, equal)| !equal && key.is_null(row));
            spans.push(if is_null { Span::default() } else { Span { start: at.passed as u32, end: end as u32 } });
        }
        self.ctx.charge(Work::Compare, 2 * (spans.len() + end - first) as u64);
        spans
    }

    /// Drops the passed rows and reads at least as many as remain, so that a long run of one key is seldom copied.
    async fn slide(&mut self) -> Result<()> {
        let at = &mut self.position;
        let kept = at.window_rows() - at.passed;
        let mut buffer = RowBuffer::new(&self.ctx);
        if let Some(window) = at.window.take().filter(|_| kept > 0) {
            buffer.push(window.batch.slice(at.passed, kept))?;
        }
        while !at.inner_ended && buffer.rows() <= 2 * kept {
            match self.children[INNER].next().await? {
                Some(batch) => {
                    let mut trimmed = self.joiner.trim_inner(&batch);
                    trimmed.columns.extend(self.inner_keys.evaluate(&batch, &self.ctx)?);
                    buffer.push(trimmed)?;
                }
                None => at.inner_ended = true,
            }
        }
        at.window = buffer.take().await?;
        self.joiner.slide_inner(at.window.as_ref().map(|window| &window.batch), std::mem::take(&mut at.passed));
        Ok(())
    }

    async fn read_outer(&mut self) -> Result<()> {
        let at = &mut self.position;
        let is_futile = at.inner_ended && at.passed == at.window_rows() && !self.joiner.keeps_unmatched_outer();
        match if is_futile { None } else { self.children[OUTER].next().await? } {
            Some(batch) => {
                let keys = Batch::new(self.outer_keys.evaluate(&batch, &self.ctx)?, batch.rows);
                at.outer = Some((batch, keys));
            }
            None => at.outer_ended = true,
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl Operator for MergeJoin {
    async fn next(&mut self) -> Result<Option<Batch>> {
        loop {
            let at = &mut self.position;
            if let Some(batch) = self.joiner.next().await? {
                return Ok(Some(batch));
            } else if let Some(leftovers) = &mut at.leftovers {
                if let Some(batch) = self.joiner.leftovers(leftovers)? {
                    return Ok(Some(batch));
                }
                at.leftovers = None;
                self.slide().await?;
            } else if let Some((outer, keys)) = at.outer.take() {
                let spans = self.match_up(&keys);
                let (done, left) = (spans.len(), outer.rows - spans.len());
                if left > 0 {
                    self.position.outer = Some((outer.slice(done, left), keys.slice(done, left)));
                    self.position.leftovers = Some(0..self.position.passed);
                }
                if done > 0 {
                    self.joiner.begin(outer.slice(0, done), Matches::Spans(spans));
                }
            } else if !at.outer_ended {
                self.read_outer().await?;
            } else if self.joiner.has_leftovers() && (at.window.is_some() || !at.inner_ended) {
                at.passed = at.window_rows();
                at.leftovers = Some(0..at.passed);
            } else {
                return Ok(None);
            }
        }
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.position = Position::default();
        self.joiner.set_inner(None);
    }
}
