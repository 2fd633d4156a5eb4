//! SQL's ordering and equality, between rows that may lie in different batches.

use std::cmp::Ordering;

use arrow_array::StringArray;
use arrow_buffer::{BooleanBuffer, IntervalMonthDayNano, ScalarBuffer};

use crate::batch::{Column, Texts, pack_bits, set_rows};
use crate::expr::SortKey;
use crate::types::text::{compare_bytes, same_bytes};
use crate::types::{self, Storage, Type, float, wrong_type};

/// How one key is ordered.
#[derive(Clone, Copy, Debug)]
pub struct Order {
    pub descending: bool,
    pub nulls_first: bool,
    pub storage: Storage,
}

impl Order {
    pub fn of(key: &SortKey) -> Order {
        Order { descending: key.descending, nulls_first: key.nulls_first, ..Order::ascending(key.expr.ty()) }
    }

    /// Ascending, with NULLs last.
    pub fn ascending(ty: Type) -> Order {
        Order { descending: false, nulls_first: false, storage: ty.storage() }
    }

    pub fn reversed(self) -> Order {
        Order { descending: !self.descending, nulls_first: !self.nulls_first, ..self }
    }
}

/// Orders row `i` of the keys `left` against row `j` of the keys `right`.
pub fn compare_rows(orders: &[Order], left: &[Column], i: usize, right: &[Column], j: usize) -> Ordering {
    for ((order, left), right) in orders.iter().zip(left).zip(right) {
        let ordering = compare_cells(*order, left, i, right, j);
        if ordering.is_ne() {
            return ordering;
        }
    }
    Ordering::Equal
}

pub fn compare_cells(order: Order, left: &Column, i: usize, right: &Column, j: usize) -> Ordering {
    match (left.is_null(i), right.is_null(j)) {
        (false, false) if order.descending => compare_values(order.storage, right, j, left, i),
        (false, false) => compare_values(order.storage, left, i, right, j),
        (left, right) if order.nulls_first => right.cmp(&left),
        (left, right) => left.cmp(&right),
    }
}

fn compare_values(storage: Storage, left: &Column, i: usize, right: &Column, j: usize) -> Ordering {
    use Column::*;
    match (left, right) {
        (Int32(a), Int32(b)) => a.values()[i].cmp(&b.values()[j]),
        (Int64(a), Int64(b)) => a.values()[i].cmp(&b.values()[j]),
        (Text(a), Text(b)) => compare_bytes(text_at(a, i, storage), text_at(b, j, storage)),
        (Decimal(a, a_scale), Decimal(b, b_scale)) if a_scale == b_scale => a.value(i).cmp(&b.value(j)),
        (Decimal(..) | Numeric(..) | LongNumeric(_), _) => left.numeric(i).compare(&right.numeric(j)),
        (Interval(a), Interval(b)) => span(a.value(i)).cmp(&span(b.value(j))),
        _ => rank_at(left, i).cmp(&rank_at(right, j)),
    }
}

/// For each row after the first, whether its keys differ from those of the row before. NULLs are alike.
pub fn mark_changes(orders: &[Order], keys: &[Column], rows: usize) -> BooleanBuffer {
    fn neighbours<T: PartialEq>(values: &[T]) -> BooleanBuffer {
        pack_bits(values.len(), |row| values[row] != values[row.saturating_sub(1)])
    }
    keys.iter().zip(orders).fold(BooleanBuffer::new_unset(rows), |changes, (key, order)| {
        let mut here = match key {
            Column::Int32(array) => neighbours(array.values()),
            Column::Text(array) if order.storage == Storage::Text => pack_bits(rows, |row| {
                let texts = Texts::of(array);
                !same_bytes(texts.get(row).as_bytes(), texts.get(row.saturating_sub(1)).as_bytes())
            }),
            _ => match ranks(key) {
                Some(ranks) => neighbours(&ranks),
                None => pack_bits(rows, |row| row > 0 && compare_cells(*order, key, row - 1, key, row).is_ne()),
            },
        };
        if let Some(nulls) = key.nulls() {
            let was_valid = pack_bits(rows, |row| nulls.is_valid(row.saturating_sub(1)));
            here = &(&here & nulls.inner()) | &(&was_valid ^ nulls.inner());
        }
        &changes | &here
    })
}

#[inline(always)]
pub(super) fn text_at(array: &StringArray, row: usize, storage: Storage) -> &[u8] {
    storage.compared(Texts::of(array).get(row)).as_bytes()
}

/// An integer that orders as the value does among those of its column, in the forms that have one.
#[inline]
fn rank_at(column: &Column, row: usize) -> i64 {
    match column {
        Column::Bool(array) => array.value(row).into(),
        Column::Int16(array) => array.value(row).into(),
        Column::Int32(array) => array.value(row).into(),
        Column::Int64(array) | Column::Decimal(array, _) => array.value(row),
        Column::Float32(array) => float::rank(array.value(row).into()),
        Column::Float64(array) => float::rank(array.value(row)),
        Column::Numeric(..) | Column::LongNumeric(_) | Column::Text(_) | Column::Interval(_) => wrong_type("a rank"),
    }
}

/// The rank of every row, with anything at all for a NULL; `None` for the forms that have no ranks.
pub(super) fn ranks(column: &Column) -> Option<ScalarBuffer<i64>> {
    Some(match column {
        Column::Bool(array) => array.values().iter().map(i64::from).collect(),
        Column::Int16(array) => array.values().iter().map(|&value| i64::from(value)).collect(),
        Column::Int32(array) => array.values().iter().map(|&value| i64::from(value)).collect(),
        Column::Int64(array) | Column::Decimal(array, _) => array.values().clone(),
        Column::Float32(array) => array.values().iter().map(|&value| float::rank(value.into())).collect(),
        Column::Float64(array) => array.values().iter().map(|&value| float::rank(value)).collect(),
        Column::Numeric(..) | Column::LongNumeric(_) | Column::Text(_) | Column::Interval(_) => return None,
    })
}

/// The same for a column whose form is known to have ranks.
pub(super) fn expect_ranks(column: &Column) -> ScalarBuffer<i64> {
    ranks(column).unwrap_or_else(|| wrong_type("a rank"))
}

/// Sets the entries that stand for the column's NULLs.
pub(super) fn fill_nulls<T: Copy>(entries: &mut [T], column: &Column, with: T) {
    if let Some(nulls) = column.nulls() {
        set_rows(&!nulls.inner()).into_iter().for_each(|row| entries[row as usize] = with);
    }
}

/// An interval's length in microseconds, with months of 30 days.
pub(super) fn span(interval: IntervalMonthDayNano) -> i128 {
    types::Interval::from(interval).key()
}
