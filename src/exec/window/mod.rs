//! WindowAgg. Sorted input is gathered into blocks of whole partitions, which are then worked through in batches.
//!
//! For a reader that may stop early, an unfinished partition is a block too, each time that it has doubled in size.

mod aggregate;
mod frame;
mod function;
mod range;

use std::ops::Range;

use async_trait::async_trait;
use frame::Frame;
use function::{Function, Progress};

use super::expressions::{Attachments, Condition};
use super::rows::{Held, RowBuffer, Runs, no_rows, rows_per_batch};
use super::{Node, NodeContext, Operator};
use crate::batch::Batch;
use crate::expr::{Expr, Lookahead, Window, WindowCall};
use crate::kernel::window::Layout;
use crate::plan::Plan;
use crate::runtime::Work;
use crate::types::Result;

pub(super) struct WindowAgg {
    ctx: NodeContext,
    children: Vec<Node>,
    attachments: Attachments,
    frame: Frame,
    functions: Vec<Function>,
    partitions: Runs,
    /// The rows of the last partition so far, which the next batch may continue.
    open: RowBuffer,
    block: Option<Block>,
    streams: bool,
    lookaheads: Vec<Lookahead>,
    /// How many of the open rows have been handed on, and how many there were then.
    handed_on: usize,
    open_then: usize,
    run_condition: Option<Condition>,
    has_stopped: bool,
}

struct Block {
    rows: Held,
    layout: Layout,
    functions: Vec<Progress>,
    /// The rows to hand on. Those before them were handed on from an earlier block.
    wanted: Range<usize>,
    rows_read: usize,
    rows_per_batch: usize,
}

impl WindowAgg {
    pub fn new(
        plan: &Plan,
        window: &Window,
        calls: &[WindowCall],
        children: Vec<Node>,
        ctx: NodeContext,
    ) -> Result<Self> {
        let layout = plan.children[0].output_ids();
        let mut attachments = Attachments::new(layout.clone())?;
        Ok(WindowAgg {
            children,
            frame: Frame::new(window, &mut attachments)?,
            functions: calls
                .iter()
                .map(|call| Function::new(call, window.exclusion, &layout, &mut attachments))
                .collect::<Result<_>>()?,
            attachments,
            partitions: Runs::new(&window.partition.iter().map(|key| key.ty()).collect::<Vec<_>>()),
            open: RowBuffer::new(&ctx),
            block: None,
            streams: false,
            lookaheads: calls.iter().filter_map(|call| call.lookahead(window)).collect(),
            handed_on: 0,
            open_then: 0,
            run_condition: None,
            has_stopped: false,
            ctx,
        })
    }

    pub fn streaming(self, streams: bool, run_condition: Option<&Expr>, plan: &Plan) -> Result<Self> {
        let run_condition = run_condition.map(|expr| Condition::new(expr, &plan.column_ids())).transpose()?;
        Ok(WindowAgg { streams, run_condition, ..self })
    }

    /// Reads until some partitions are complete, or enough of one is there. Tells which.
    async fn read_partitions(&mut self) -> Result<(Option<Held>, bool)> {
        while let Some(batch) = self.children[0].next().await? {
            let batch = self.attachments.attach(batch, &self.ctx)?;
            let starts = self.partitions.starts(&self.frame.partition_keys(&batch), batch.rows, &self.ctx);
            let Some(last) = starts.set_indices().last().filter(|last| last + self.open.rows() > 0) else {
                self.open.push(batch)?;
                if self.streams && self.open.rows() >= 2 * self.open_then {
                    self.open_then = self.open.rows();
                    let so_far = self.open.take().await?;
                    so_far.iter().try_for_each(|rows| self.open.push(rows.batch.clone()))?;
                    return Ok((so_far, false));
                }
                continue;
            };
            self.open.push(batch.slice(0, last))?;
            let complete = self.open.take().await?;
            self.open.push(batch.slice(last, batch.rows - last))?;
            return Ok((complete, true));
        }
        Ok((self.open.take().await?, true))
    }

    async fn read_block(&mut self) -> Result<Option<Block>> {
        let (Some(mut rows), is_complete) = self.read_partitions().await? else { return Ok(None) };
        rows.reservation.grow(Layout::bytes(rows.batch.rows))?;
        let layout = self.frame.layout(&rows.batch, &self.ctx)?;
        let mut functions = Vec::new();
        for function in &self.functions {
            functions.push(function.prepare(&rows.batch, &layout, &self.ctx).await?);
        }
        let known = |lookahead: &Lookahead| match lookahead {
            Lookahead::Rows(ahead) => rows.batch.rows.saturating_sub(*ahead),
            Lookahead::Peers => layout.last_peers(),
        };
        let known = self.lookaheads.iter().filter(|_| !is_complete).map(known).min();
        let wanted = self.handed_on..known.unwrap_or(rows.batch.rows);
        (self.handed_on, self.open_then) = if is_complete { (0, 0) } else { (wanted.end, self.open_then) };
        Ok(Some(Block {
            rows_per_batch: rows_per_batch(&rows.batch.columns),
            rows,
            layout,
            functions,
            wanted,
            rows_read: 0,
        }))
    }
}

#[async_trait(?Send)]
impl Operator for WindowAgg {
    async fn next(&mut self) -> Result<Option<Batch>> {
        self.block.take_if(|block| block.rows_read == block.wanted.end || self.has_stopped);
        if self.block.is_none() && !self.has_stopped {
            self.block = self.read_block().await?;
        }
        let Some(block) = &mut self.block else { return Ok(None) };
        let input = &block.rows.batch;
        let rows = block.rows_read..block.wanted.end.min(block.rows_read + block.rows_per_batch);
        if rows.is_empty() {
            return Ok(Some(no_rows()));
        }
        block.rows_read = rows.end;
        let needs_places = block.functions.iter().any(Progress::needs_places);
        let places = if needs_places { block.layout.places(rows.clone()) } else { Vec::new() };
        let mut batch = self.attachments.detach(input).slice(rows.start, rows.len());
        for (function, progress) in self.functions.iter().zip(&mut block.functions) {
            batch
                .columns
                .push(function.evaluate(progress, input, rows.clone(), &block.layout, &places, &self.ctx).await?);
            self.ctx.charge(Work::Copy, 2 * rows.len() as u64);
        }
        if let Some(condition) = &self.run_condition {
            self.has_stopped = !condition.select(&batch.slice(batch.rows - 1, 1), &self.ctx)?.value(0);
        }
        let repeated = block.wanted.start.saturating_sub(rows.start).min(batch.rows);
        Ok(Some(batch.slice(repeated, batch.rows - repeated)))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.partitions.reset();
        self.open = RowBuffer::new(&self.ctx);
        (self.block, self.handed_on, self.open_then, self.has_stopped) = (None, 0, 0, false);
    }
}
