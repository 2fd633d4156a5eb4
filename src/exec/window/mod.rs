//! WindowAgg. Sorted input is gathered into blocks of whole partitions, which are then worked through in batches.

mod frame;
mod function;
mod sliding;

use async_trait::async_trait;
use frame::{Frame, Layout};
use function::{Function, Progress};

use super::expressions::Attachments;
use super::rows::{Held, RowBuffer, Runs, rows_per_batch};
use super::{Node, Operator, Site};
use crate::batch::Batch;
use crate::expr::{Window, WindowCall};
use crate::plan::Plan;
use crate::runtime::Work;
use crate::types::Result;

pub(super) struct WindowAgg {
    site: Site,
    children: Vec<Node>,
    attachments: Attachments,
    frame: Frame,
    functions: Vec<Function>,
    partitions: Runs,
    /// The rows of the last partition so far, which the next batch may continue.
    open: RowBuffer,
    block: Option<Block>,
}

struct Block {
    rows: Held,
    layout: Layout,
    functions: Vec<Progress>,
    rows_read: usize,
    rows_per_batch: usize,
}

impl WindowAgg {
    pub fn new(plan: &Plan, window: &Window, calls: &[WindowCall], children: Vec<Node>, site: Site) -> Result<Self> {
        let layout = plan.children[0].output_ids();
        let mut attachments = Attachments::new(layout.clone())?;
        Ok(WindowAgg {
            children,
            frame: Frame::new(window, &mut attachments)?,
            functions: calls
                .iter()
                .map(|call| Function::new(call, &layout, &mut attachments))
                .collect::<Result<_>>()?,
            attachments,
            partitions: Runs::new(&window.partition.iter().map(|key| key.ty()).collect::<Vec<_>>()),
            open: RowBuffer::new(&site),
            block: None,
            site,
        })
    }

    /// Reads until some partitions are complete.
    async fn read_partitions(&mut self) -> Result<Option<Held>> {
        while let Some(batch) = self.children[0].next().await? {
            let batch = self.attachments.attach(batch, &self.site)?;
            let starts = self.partitions.starts(&self.frame.partition_keys(&batch), batch.rows, &self.site);
            let Some(last) = starts.set_indices().last().filter(|last| last + self.open.rows() > 0) else {
                self.open.push(batch)?;
                continue;
            };
            self.open.push(batch.slice(0, last))?;
            let complete = self.open.take().await?;
            self.open.push(batch.slice(last, batch.rows - last))?;
            return Ok(complete);
        }
        self.open.take().await
    }

    async fn read_block(&mut self) -> Result<Option<Block>> {
        let Some(mut rows) = self.read_partitions().await? else { return Ok(None) };
        rows.reservation.grow(Layout::bytes(rows.batch.rows))?;
        let layout = Layout::new(&self.frame, &rows.batch, &self.site)?;
        let mut functions = Vec::new();
        for function in &self.functions {
            functions.push(function.prepare(&rows.batch, &self.site).await?);
        }
        Ok(Some(Block { rows_per_batch: rows_per_batch(&rows.batch.columns), rows, layout, functions, rows_read: 0 }))
    }
}

#[async_trait(?Send)]
impl Operator for WindowAgg {
    async fn next(&mut self) -> Result<Option<Batch>> {
        self.block.take_if(|block| block.rows_read == block.rows.batch.rows);
        if self.block.is_none() {
            self.block = self.read_block().await?;
        }
        let Some(block) = &mut self.block else { return Ok(None) };
        let input = &block.rows.batch;
        let rows = block.rows_read..input.rows.min(block.rows_read + block.rows_per_batch);
        block.rows_read = rows.end;
        let places = block.layout.places(&self.frame, input, rows.clone());
        let mut batch = self.attachments.detach(input).slice(rows.start, rows.len());
        for (function, progress) in self.functions.iter().zip(&mut block.functions) {
            batch.columns.push(function.evaluate(progress, input, &places, &self.site).await?);
            self.site.charge(Work::Copy, 2 * rows.len() as u64);
        }
        Ok(Some(batch))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.partitions.reset();
        self.open = RowBuffer::new(&self.site);
        self.block = None;
    }
}
