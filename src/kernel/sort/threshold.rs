//! The bar that a row must clear to enter a top-N: the keys of the last row that is in it so far.

use crate::batch::Column;
use crate::kernel::compare::ranks;
use crate::kernel::{Order, compare_rows};

pub struct Threshold {
    orders: Vec<Order>,
    /// One row.
    keys: Vec<Column>,
}

impl Threshold {
    /// There must be at least one key.
    pub fn new(orders: &[Order], keys: &[Column], row: u32) -> Threshold {
        Threshold { orders: orders.to_vec(), keys: keys.iter().map(|key| key.take(&[row])).collect() }
    }

    /// The rows that sort strictly before the threshold, perhaps without some that are not among the `limit` first.
    pub fn select(&self, keys: &[Column], limit: usize) -> Vec<u32> {
        let mut rows = match self.screen(&keys[0]) {
            Some(rows) if rows.len() / 2 > limit => leaders(&keys[0], rows, limit, self.orders[0].descending),
            Some(rows) => rows,
            None => (0..keys[0].len() as u32).collect(),
        };
        rows.retain(|&row| compare_rows(&self.orders, keys, row as usize, &self.keys, 0).is_lt());
        rows
    }

    /// The rows that the first key alone does not rule out, if it can be compared as an integer.
    fn screen(&self, key: &Column) -> Option<Vec<u32>> {
        let descending = self.orders[0].descending;
        match (key, &self.keys[0]) {
            (key, bar) if key.nulls().is_some() || bar.nulls().is_some() => None,
            (Column::Int32(key), Column::Int32(bar)) => Some(within(key.values(), bar.value(0), descending)),
            (Column::Decimal(_, scale), Column::Decimal(_, other)) if scale != other => None,
            (key, bar) => Some(within(&ranks(key)?, ranks(bar)?[0], descending)),
        }
    }
}

/// Those of the rows that the key alone does not put behind `limit` others. It helps when the input keeps improving.
fn leaders(key: &Column, mut rows: Vec<u32>, limit: usize, descending: bool) -> Vec<u32> {
    let Some(ranks) = ranks(key) else { return rows };
    // As unsigned words, for which the sorting code exists already.
    let place = |row: u32| (ranks[row as usize] ^ if descending { i64::MAX } else { i64::MIN }) as u64;
    let mut places: Vec<u64> = rows.iter().map(|&row| place(row)).collect();
    places.sort_unstable();
    rows.retain(|&row| place(row) <= places[limit]);
    rows
}

/// Few rows pass, so whole blocks are tested first, without branches.
fn within<T: Copy + PartialOrd>(values: &[T], bar: T, descending: bool) -> Vec<u32> {
    const BLOCK: usize = 64;
    let passes = |value: T| if descending { value >= bar } else { value <= bar };
    let mut rows = Vec::new();
    for (block, values) in values.chunks(BLOCK).enumerate() {
        if values.iter().fold(false, |any, &value| any | passes(value)) {
            rows.extend((0..values.len()).filter(|&at| passes(values[at])).map(|at| (block * BLOCK + at) as u32));
        }
    }
    rows
}
