//! Recursive Union and WorkTable Scan: the step is run on the rows of the round before, until it gives none.

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;

use super::distinct::DistinctKeys;
use super::rows::{Held, RowBuffer, no_rows};
use super::{Changed, Node, NodeContext, Operator};
use crate::batch::{BATCH_ROWS, Batch};
use crate::plan::{Plan, work_table_parameter};
use crate::types::{Result, Type};

/// The rows of the last round.
pub(super) type WorkTable = Rc<RefCell<Option<Held>>>;

const SEED: usize = 0;
const STEP: usize = 1;

pub(super) struct RecursiveUnion {
    ctx: NodeContext,
    children: Vec<Node>,
    types: Vec<Type>,
    work_table: WorkTable,
    /// What changes for the step from one round to the next.
    round_change: Changed,
    /// For UNION without ALL, the rows so far.
    seen: Option<DistinctKeys>,
    this_round: RowBuffer,
    reading: usize,
}

impl RecursiveUnion {
    pub fn new(plan: &Plan, cte: u32, all: bool, work_table: WorkTable, children: Vec<Node>, ctx: NodeContext) -> Self {
        let types: Vec<Type> = plan.columns.iter().map(|(_, ty)| *ty).collect();
        RecursiveUnion {
            children,
            work_table,
            round_change: [work_table_parameter(cte)].into(),
            seen: (!all).then(|| DistinctKeys::new(&types, &ctx)),
            this_round: RowBuffer::new(&ctx),
            reading: SEED,
            types,
            ctx,
        }
    }
}

#[async_trait(?Send)]
impl Operator for RecursiveUnion {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let Some(mut batch) = self.children[self.reading].next().await? else {
            let Some(rows) = self.this_round.take().await? else { return Ok(None) };
            self.work_table.replace(Some(rows));
            self.reading = STEP;
            self.children[STEP].rescan(&self.round_change).await?;
            return Ok(Some(no_rows()));
        };
        if let Some(seen) = &mut self.seen {
            batch = batch.take(&seen.insert(&batch.columns, batch.rows)?.new_rows);
        }
        if batch.rows > 0 {
            self.this_round.push(batch.clone())?;
        }
        Ok(Some(batch))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.seen = self.seen.take().map(|_| DistinctKeys::new(&self.types, &self.ctx));
        self.this_round = RowBuffer::new(&self.ctx);
        self.reading = SEED;
    }
}

pub(super) struct WorkTableScan {
    work_table: WorkTable,
    positions: Vec<usize>,
    rows_read: usize,
}

impl WorkTableScan {
    pub fn new(work_table: WorkTable, positions: &[usize]) -> WorkTableScan {
        WorkTableScan { work_table, positions: positions.to_vec(), rows_read: 0 }
    }
}

#[async_trait(?Send)]
impl Operator for WorkTableScan {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let work_table = self.work_table.borrow();
        let Some(held) = work_table.as_ref().filter(|held| self.rows_read < held.batch.rows) else { return Ok(None) };
        let rows = (held.batch.rows - self.rows_read).min(BATCH_ROWS);
        self.rows_read += rows;
        Ok(Some(held.batch.project(&self.positions).slice(self.rows_read - rows, rows)))
    }

    fn reset(&mut self) {
        self.rows_read = 0;
    }
}
