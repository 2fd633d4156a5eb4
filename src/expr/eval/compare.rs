//! Compares columns, 64 rows to a word.
//!
//! Every SQL type is totally ordered, so each comparison is `=` or `<`, perhaps swapped and perhaps negated.

use std::cmp::Ordering;

use arrow_array::{Array, BooleanArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::lanes::rescale;
use super::text_equality::text_equals;
use crate::batch::{Column, Texts, pack_bits, pack_pairs, pack_slice};
use crate::expr::Comparison;
use crate::types::text::compare_bytes;
use crate::types::{Interval, Storage, Type, compare_floats, short};

/// Stretches the one bit of a constant over all the rows.
pub fn broadcast(bits: BooleanBuffer, rows: usize) -> BooleanBuffer {
    match bits.len() {
        length if length == rows => bits,
        _ if bits.value(0) => BooleanBuffer::new_set(rows),
        _ => BooleanBuffer::new_unset(rows),
    }
}

/// The rows that are not NULL.
pub fn validity(column: &Column) -> BooleanBuffer {
    column.nulls().map_or_else(|| BooleanBuffer::new_set(column.len()), |nulls| nulls.inner().clone())
}

/// The rows in which any of the columns is NULL.
pub fn any_null<'a>(columns: impl Iterator<Item = &'a Column>, rows: usize) -> Option<NullBuffer> {
    let mut all = columns.filter_map(Column::nulls).map(|nulls| match nulls.len() == rows {
        true => nulls.clone(),
        false => NullBuffer::new_null(rows),
    });
    let first = all.next();
    all.fold(first, |union, next| NullBuffer::union(union.as_ref(), Some(&next)))
}

pub fn compare(comparison: Comparison, left: &Column, right: &Column, ty: Type) -> BooleanArray {
    let rows = left.len().max(right.len());
    let storage = ty.storage();
    let bits = match comparison {
        Comparison::Eq => test(Ordering::Equal, left, right, storage),
        Comparison::NotEq => !&test(Ordering::Equal, left, right, storage),
        Comparison::Lt => test(Ordering::Less, left, right, storage),
        Comparison::GtEq => !&test(Ordering::Less, left, right, storage),
        Comparison::Gt => test(Ordering::Less, right, left, storage),
        Comparison::LtEq => !&test(Ordering::Less, right, left, storage),
        Comparison::DistinctFrom | Comparison::NotDistinctFrom => {
            let [has_left, has_right] = [left, right].map(|column| broadcast(validity(column), rows));
            let differ = &(&has_left & &has_right) & &!&test(Ordering::Equal, left, right, storage);
            let distinct = &differ | &(&has_left ^ &has_right);
            return BooleanArray::new(if comparison == Comparison::DistinctFrom { distinct } else { !&distinct }, None);
        }
    };
    BooleanArray::new(bits, any_null([left, right].into_iter(), rows))
}

/// `None` if a NaN needs SQL's order, in which it equals itself and follows everything else.
fn test_lanes<T: Copy + PartialOrd>(wanted: Ordering, left: &[T], right: &[T]) -> Option<BooleanBuffer> {
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    // A NaN among the values comes out right by itself, so long as the other side has none.
    let other_side = if left.len() == 1 { left } else { right };
    if other_side.iter().fold(false, |found, value| found | is_nan(value)) {
        return None;
    }
    Some(match (wanted, left, right) {
        (Ordering::Equal, &[constant], values) | (Ordering::Equal, values, &[constant]) => {
            pack_slice(values, move |value| value == constant)
        }
        (Ordering::Equal, ..) => pack_pairs(left, right, |a, b| a == b),
        (_, &[constant], _) => !&pack_slice(right, move |value| value <= constant),
        (_, _, &[constant]) => pack_slice(left, move |value| value < constant),
        _ => pack_pairs(left, right, |a, b| a < b),
    })
}

/// The slots in which `left` is equal to, or less than, `right`.
pub fn test(wanted: Ordering, left: &Column, right: &Column, storage: Storage) -> BooleanBuffer {
    let rows = left.len().max(right.len());
    let (last_left, last_right) = (left.len() - 1, right.len() - 1);
    let by_row = |order: &dyn Fn(usize, usize) -> Ordering| {
        pack_bits(rows, |row| order(row.min(last_left), row.min(last_right)) == wanted)
    };
    let by_lane = match (left, right) {
        (Column::Int16(a), Column::Int16(b)) => test_lanes(wanted, a.values(), b.values()),
        (Column::Int32(a), Column::Int32(b)) => test_lanes(wanted, a.values(), b.values()),
        (Column::Int64(a), Column::Int64(b)) => test_lanes(wanted, a.values(), b.values()),
        (Column::Float32(a), Column::Float32(b)) => test_lanes(wanted, a.values(), b.values()),
        (Column::Float64(a), Column::Float64(b)) => test_lanes(wanted, a.values(), b.values()),
        (&Column::Decimal(ref a, a_scale), &Column::Decimal(ref b, b_scale)) => {
            let scale = a_scale.max(b_scale);
            let aligned = rescale(a.values(), a_scale, scale).zip(rescale(b.values(), b_scale, scale));
            aligned.and_then(|(a, b)| test_lanes(wanted, &a, &b))
        }
        _ => None,
    };
    by_lane.unwrap_or_else(|| match (left, right) {
        (Column::Float32(_) | Column::Float64(_), _) => by_row(&|i, j| compare_floats(left.float(i), right.float(j))),
        (Column::Bool(a), Column::Bool(b)) => {
            let [a, b] = [a, b].map(|array| broadcast(array.values().clone(), rows));
            if wanted == Ordering::Equal { !&(&a ^ &b) } else { &!&a & &b }
        }
        (Column::Text(values), Column::Text(constant)) | (Column::Text(constant), Column::Text(values))
            if wanted == Ordering::Equal && constant.len() == 1 && storage != Storage::KeyedText =>
        {
            text_equals(values, constant.value(0).as_bytes(), storage == Storage::PaddedText)
        }
        (Column::Text(a), Column::Text(b)) => {
            let (a, b) = (Texts::of(a), Texts::of(b));
            pack_bits(rows, |row| {
                let (a, b) =
                    (storage.compared(a.get(row.min(last_left))), storage.compared(b.get(row.min(last_right))));
                compare_bytes(a.as_bytes(), b.as_bytes()) == wanted
            })
        }
        (Column::Interval(a), Column::Interval(b)) => {
            by_row(&|i, j| Interval::from(a.value(i)).key().cmp(&Interval::from(b.value(j)).key()))
        }
        _ => match left.shorts().zip(right.shorts()) {
            Some((a, b)) => pack_bits(rows, |row| short::compare(a.get(row), b.get(row)) == wanted),
            None => by_row(&|i, j| left.numeric(i).compare(&right.numeric(j))),
        },
    })
}
