//! Helpers for operators that hold rows: collecting them within the budget, sorting them, and finding runs in them.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};

use super::NodeContext;
use crate::bail;
use crate::batch::{BATCH_ROWS, Batch, Column, NO_ROW};
use crate::kernel::{KeyTable, Order, Sorter, compare_rows, mark_changes, sort_rows};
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
    (BATCH_BYTES / columns.iter().map(Column::widest).sum::<u64>().max(1)).clamp(1, BATCH_ROWS as u64) as usize
}

/// The row numbers in sorted order. It yields as it goes.
pub(super) async fn sort(keys: &[Column], orders: &[Order], rows: usize, ctx: &NodeContext) -> Result<Vec<u32>> {
    let mut reservation = ctx.reservation();
    reservation.grow(Sorter::bytes(rows, keys.len()))?;
    let mut sorter = Sorter::new(rows);
    for (key, order) in keys.iter().zip(orders) {
        sorter.add_key(ranks_of_text(key, *order, ctx).await.as_ref().unwrap_or(key), *order);
        ctx.pause().await;
    }
    while let Some(rows_moved) = sorter.step() {
        ctx.charge(Work::Compare, rows_moved as u64 * 2);
        ctx.pause().await;
    }
    Ok(sorter.finish())
}

/// For a long column of text that has few values, each row's rank among them. A sort would read each copy byte by byte.
async fn ranks_of_text(key: &Column, order: Order, ctx: &NodeContext) -> Option<Column> {
    if !matches!(key, Column::Text(_)) || key.len() < BATCH_ROWS {
        return None;
    }
    let (mut table, mut reservation) = (KeyTable::of_storage(&[order.storage]), ctx.reservation());
    let (mut ids, mut first_rows) = (Vec::with_capacity(key.len()), Vec::new());
    for start in (0..key.len()).step_by(BATCH_ROWS) {
        let rows = BATCH_ROWS.min(key.len() - start);
        let inserted = table.insert(&[key.slice(start, rows)], rows);
        ctx.charge(Work::HashProbe, rows as u64);
        if table.len() > (key.len() / 4).min(1 << 17) || reservation.resize(table.bytes()).is_err() {
            return None;
        }
        ids.extend(inserted.ids);
        first_rows.extend(inserted.new_rows.iter().map(|row| start as u32 + row));
        ctx.pause().await;
    }
    let mut ranks = vec![0; table.len()];
    let sorted = sort_rows(&[key.take(&first_rows)], &[Order { descending: false, ..order }], table.len());
    sorted.into_iter().zip(0..).for_each(|(id, rank)| ranks[id as usize] = rank);
    Some(Column::Int32(ranks.into()).take(&ids).with_nulls(key.nulls().cloned()))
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
