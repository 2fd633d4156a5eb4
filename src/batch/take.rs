//! Copies chosen rows of a column.

use arrow_array::{BooleanArray, PrimitiveArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::column::map_primitive;
use super::{Column, NO_ROW, pack_slice, set_rows, text};
use crate::types::Result;

const FITS: &str = "rows that do not repeat fit wherever their column did";

impl Column {
    /// The rows with these numbers. If the numbers repeat, text may outgrow a column: use [`Column::try_take`] then.
    pub fn take(&self, rows: &[u32]) -> Column {
        self.gather(rows, false).expect(FITS)
    }

    /// Like `take`, but [`NO_ROW`] gives NULL.
    pub fn take_or_null(&self, rows: &[u32]) -> Column {
        self.try_take(rows).expect(FITS)
    }

    /// Like `take_or_null`, but too much text is an error.
    pub fn try_take(&self, rows: &[u32]) -> Result<Column> {
        self.gather(rows, has_gaps(rows))
    }

    pub fn filter(&self, keep: &BooleanBuffer) -> Column {
        if keep.has_false() { self.take(&set_rows(keep)) } else { self.clone() }
    }

    /// The rows that are not NULL.
    pub fn without_nulls(&self) -> Column {
        self.nulls().map_or_else(|| self.clone(), |nulls| self.filter(nulls.inner()))
    }

    pub(super) fn gather(&self, rows: &[u32], has_gaps: bool) -> Result<Column> {
        let valid = match self.nulls() {
            Some(nulls) => Some(gather_bits(nulls.inner(), rows)),
            None => has_gaps.then(|| pack_slice(rows, |row| row != NO_ROW)),
        };
        let nulls = valid.map(NullBuffer::new).filter(|nulls| nulls.null_count() > 0);
        Ok(map_primitive!(self, array => PrimitiveArray::new(values_at(array.values(), rows).into(), nulls),
            Column::Bool(array) => Column::Bool(BooleanArray::new(gather_bits(array.values(), rows), nulls)),
            Column::Numeric(array, scales) => {
                Column::Numeric(PrimitiveArray::new(values_at(array.values(), rows).into(), nulls), values_at(scales, rows).into())
            },
            Column::LongNumeric(array) => Column::LongNumeric(text::take(array, rows, nulls)?),
            Column::Text(array) => Column::Text(text::take(array, rows, nulls)?),
        ))
    }
}

#[inline(never)]
pub(super) fn has_gaps(rows: &[u32]) -> bool {
    rows.iter().fold(0, |greatest, &row| greatest.max(row)) == NO_ROW
}

/// The bounds check that a safe read needs anyway also catches [`NO_ROW`].
pub fn values_at<T: Copy + Default>(values: &[T], rows: &[u32]) -> Vec<T> {
    debug_assert!(rows.iter().all(|&row| row == NO_ROW || (row as usize) < values.len()));
    rows.iter().map(|&row| values.get(row as usize).copied().unwrap_or_default()).collect()
}

#[inline(always)]
pub fn outgrows_cache(bytes: u64) -> bool {
    bytes > 2 << 20
}

/// Brings scattered values of a structure of so many bytes into the cache, for a loop that is about to need them.
///
/// A processor waits for many reads at once only if little depends on each, so this loop does nothing but read.
/// WebAssembly has no instruction for the purpose.
#[inline(always)]
pub fn prefetch(bytes: u64, values: impl Iterator<Item = u64>) {
    if outgrows_cache(bytes) {
        std::hint::black_box(values.fold(0, |bits, value| bits | value));
    }
}

fn gather_bits(bits: &BooleanBuffer, rows: &[u32]) -> BooleanBuffer {
    let (bytes, offset, length) = (bits.values(), bits.offset(), bits.len());
    pack_slice(rows, move |row| {
        let at = offset.wrapping_add(row as usize);
        (row as usize) < length && bytes[at / 8] >> (at % 8) & 1 == 1
    })
}
