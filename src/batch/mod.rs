//! Columns on Arrow's arrays, and batches of them: the unit in which rows move.

mod bits;
mod build;
mod column;
mod concat;
pub mod ipc;
mod shorts;
mod take;
#[cfg(test)]
mod tests;
mod text;

use arrow_buffer::BooleanBuffer;

pub use bits::{pack_bits, pack_pairs, pack_slice, set_rows};
pub use build::ColumnBuilder;
pub use column::Column;
pub use shorts::Shorts;
pub use take::{outgrows_cache, prefetch, values_at};
pub use text::{TextBuilder, Texts, reserve_text, share_offsets, uniform_width, visible_bytes, with_case};

use crate::types::{Error, Result, Type, partition_hash};

/// How many rows an operator aims to hand up at once.
pub const BATCH_ROWS: usize = 8192;

/// In a list of row numbers, stands for a row of NULLs.
pub const NO_ROW: u32 = u32::MAX;

/// Columns of equal length. There may be none, as for `count(*)`.
#[derive(Clone, Debug)]
pub struct Batch {
    pub columns: Vec<Column>,
    pub rows: usize,
}

impl Batch {
    pub fn new(columns: Vec<Column>, rows: usize) -> Batch {
        Batch { columns, rows }
    }

    /// Joins one batch or more.
    pub fn concat(parts: &[Batch]) -> Result<Batch> {
        let first = parts.first().ok_or_else(|| Error::internal("no batches to join"))?;
        let columns = (0..first.columns.len())
            .map(|position| concat::concat(&parts.iter().map(|part| &part.columns[position]).collect::<Vec<_>>()))
            .collect::<Result<_>>()?;
        Ok(Batch::new(columns, parts.iter().map(|part| part.rows).sum()))
    }

    pub fn bytes(&self) -> u64 {
        self.columns.iter().map(Column::bytes).sum()
    }

    pub fn halves(&self) -> [Batch; 2] {
        let first = self.rows / 2;
        [self.slice(0, first), self.slice(first, self.rows - first)]
    }

    pub fn slice(&self, start: usize, rows: usize) -> Batch {
        Batch::new(self.columns.iter().map(|column| column.slice(start, rows)).collect(), rows)
    }

    /// See [`Column::take`].
    pub fn take(&self, rows: &[u32]) -> Batch {
        Batch::new(self.columns.iter().map(|column| column.take(rows)).collect(), rows.len())
    }

    /// See [`Column::try_take`].
    pub fn try_take(&self, rows: &[u32]) -> Result<Batch> {
        let has_gaps = take::has_gaps(rows);
        Ok(Batch::new(
            self.columns.iter().map(|column| column.gather(rows, has_gaps)).collect::<Result<_>>()?,
            rows.len(),
        ))
    }

    pub fn filter(&self, keep: &BooleanBuffer) -> Batch {
        match keep.count_set_bits() {
            kept if kept == self.rows => self.clone(),
            kept if self.columns.is_empty() => Batch::new(Vec::new(), kept),
            _ => self.take(&set_rows(keep)),
        }
    }

    /// The columns at these positions.
    pub fn project(&self, positions: &[usize]) -> Batch {
        Batch::new(positions.iter().map(|&position| self.columns[position].clone()).collect(), self.rows)
    }
}

/// The [`partition_hash`] of each row of a key's columns.
pub fn partition_hashes(columns: &[Column], types: &[Type]) -> Vec<u64> {
    let mut key = Vec::new();
    let hash = |row| {
        key.clear();
        key.extend(columns.iter().map(|column| column.value(row)));
        partition_hash(&key, types)
    };
    (0..columns.first().map_or(0, Column::len)).map(hash).collect()
}
