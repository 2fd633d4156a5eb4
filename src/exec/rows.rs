//! Helpers for operators that hold rows: collecting them within the budget, sorting them, and finding runs in them.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};

use super::NodeContext;
use crate::bail;
use crate::batch::{BATCH_ROWS, Batch, Column, NO_ROW};
use crate::kernel::{Order, Sorter, compare_rows, mark_changes};
use crate::runtime::{Reservation, Work};
use crate::types::{Result, Type};

/// What an operator hands up when it has worked but has no rows yet, so that its node can yield.
pub(super) fn no_rows() -> Batch {
    Batch::new(Vec::new(), 0)
}

/// Batches that are to be joined into one.
pub(super) struct RowBuffer {
    ctx: NodeContext,
    batches: Vec<Batch>,
    rows: usize,
    reservation: Reservation,
}

/// Rows, and the memory that is reserved for them.
pub(super) struct Held {
    pub batch: Batch,
    pub reservation: Reservation,
}

impl RowBuffer {
    pub fn new(ctx: &NodeContext) -> RowBuffer {
        RowBuffer { ctx: ctx.clone(), batches: Vec::new(), rows: 0, reservation: ctx.reservation() }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if self.rows as u64 + batch.rows as u64 >= u64::from(NO_ROW / 2) {
            bail!(PROGRAM_LIMIT_EXCEEDED, "one plan node cannot hold more than {} rows", NO_ROW / 2);
        }
        self.reservation.grow(footprint(&batch))?;
        self.rows += batch.rows;
        self.batches.push(batch);
        Ok(())
    }

    /// Joins the batches, a column at a time, and leaves the buffer empty. `None` if there were none.
    pub async fn take(&mut self) -> Result<Option<Held>> {
        let emptied = RowBuffer::new(&self.ctx);
        let RowBuffer { ctx, mut batches, rows, mut reservation } = std::mem::replace(self, emptied);
        if batches.len() <= 1 {
            return Ok(batches.pop().map(|batch| Held { batch, reservation }));
        }
        let mut columns = Vec::new();
        while !batches[0].columns.is_empty() {
            let parts: Vec<Column> = batches.iter_mut().filter_map(|batch| batch.columns.pop()).collect();
            let mut copy = ctx.reservation();
            copy.grow(parts.iter().map(Column::bytes).sum())?;
            columns.push(Column::concat(&parts)?);
            ctx.charge(Work::Copy, rows as u64);
            ctx.pause().await;
        }
        columns.reverse();
        let batch = Batch::new(columns, rows);
        reservation.resize(footprint(&batch))?;
        Ok(Some(Held { batch, reservation }))
    }
}

/// What it takes to keep a batch, which for a very small one is mostly bookkeeping.
pub(super) fn footprint(batch: &Batch) -> u64 {
    batch.bytes() + 64 + 192 * batch.columns.len() as u64
}

/// How many rows to put in a batch made by repeating these: fewer than usual if some are very wide.
pub(super) fn rows_per_batch(columns: &[Column]) -> usize {
    const BATCH_BYTES: u64 = 8 << 20;
    let widest = |column: &Column| match column {
        Column::Text(array) => {
            let offsets = array.value_offsets();
            offsets.iter().zip(&offsets[1..]).fold(0, |widest, (start, end)| widest.max(end - start)) as u64
        }
        _ => 0,
    };
    (BATCH_BYTES / columns.iter().map(widest).sum::<u64>().max(1)).clamp(1, BATCH_ROWS as u64) as usize
}

/// The row numbers in sorted order. It yields as it goes.
pub(super) async fn sort(keys: &[Column], orders: &[Order], rows: usize, ctx: &NodeContext) -> Result<Vec<u32>> {
    let mut reservation = ctx.reservation();
    reservation.grow(Sorter::bytes(rows, keys.len()))?;
    let mut sorter = Sorter::new(rows);
    for (key, order) in keys.iter().zip(orders) {
        sorter.add_key(key, *order);
    }
    while let Some(rows_moved) = sorter.step() {
        ctx.charge(Work::Compare, rows_moved as u64 * 2);
        ctx.pause().await;
    }
    Ok(sorter.finish())
}

/// Finds where runs of equal keys start in a stream of batches.
pub(super) struct Runs {
    orders: Vec<Order>,
    /// The keys of the last row so far.
    last: Option<Vec<Column>>,
}

impl Runs {
    pub fn new(types: &[Type]) -> Runs {
        Runs { orders: types.iter().map(|ty| Order::ascending(*ty)).collect(), last: None }
    }

    pub fn reset(&mut self) {
        self.last = None;
    }

    /// The rows of the next batch, which must not be empty, that start a run.
    pub fn starts(&mut self, keys: &[Column], rows: usize, ctx: &NodeContext) -> BooleanBuffer {
        ctx.charge(Work::Expression, (rows * keys.len()) as u64);
        let mut starts = BooleanBufferBuilder::new(rows);
        starts.append_buffer(&mark_changes(&self.orders, keys, rows));
        starts.set_bit(0, self.last.as_ref().is_none_or(|last| compare_rows(&self.orders, last, 0, keys, 0).is_ne()));
        self.last = Some(keys.iter().map(|key| key.slice(rows - 1, 1)).collect());
        starts.finish()
    }
}
