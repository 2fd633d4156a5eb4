//! Compares columns, 64 rows to a word.
//!
//! Every SQL type is totally ordered, so each comparison is `=` or `<`, perhaps swapped and perhaps negated.

use std::cmp::Ordering;

use arrow_array::{Array, BooleanArray, StringArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::lanes::rescale;
use crate::batch::{Column, pack_bits, pack_pairs, pack_slice};
use crate::expr::Comparison;
use crate::types::text::unpad_bytes;
use crate::types::{Interval, Type};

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
    let is_padded = matches!(ty, Type::Char(_));
    let bits = match comparison {
        Comparison::Eq => test(Ordering::Equal, left, right, is_padded),
        Comparison::NotEq => !&test(Ordering::Equal, left, right, is_padded),
        Comparison::Lt => test(Ordering::Less, left, right, is_padded),
        Comparison::GtEq => !&test(Ordering::Less, left, right, is_padded),
        Comparison::Gt => test(Ordering::Less, right, left, is_padded),
        Comparison::LtEq => !&test(Ordering::Less, right, left, is_padded),
        Comparison::DistinctFrom | Comparison::NotDistinctFrom => {
            let [has_left, has_right] = [left, right].map(|column| broadcast(validity(column), rows));
            let differ = &(&has_left & &has_right) & &!&test(Ordering::Equal, left, right, is_padded);
            let distinct = &differ | &(&has_left ^ &has_right);
            return BooleanArray::new(if comparison == Comparison::DistinctFrom { distinct } else { !&distinct }, None);
        }
    };
    BooleanArray::new(bits, any_null([left, right].into_iter(), rows))
}

/// SQL's `=` and `<`, without branches.
trait Lane: Copy {
    fn equals(self, other: Self) -> bool;
    fn precedes(self, other: Self) -> bool;
}

macro_rules! lanes {
    ($($ty:ty),*; |$a:ident, $b:ident| $equals:expr, $precedes:expr) => {$(
        impl Lane for $ty {
            #[inline(always)]
            fn equals(self, $b: Self) -> bool {
                let $a = self;
                $equals
            }

            #[inline(always)]
            fn precedes(self, $b: Self) -> bool {
                let $a = self;
                $precedes
            }
        }
    )*};
}

lanes!(i16, i32, i64; |a, b| a == b, a < b);
lanes!(f32, f64; |a, b| (a == b) | (a.is_nan() & b.is_nan()), (a < b) | (b.is_nan() & !a.is_nan()));

fn test_lanes<T: Lane>(wanted: Ordering, left: &[T], right: &[T]) -> BooleanBuffer {
    match (wanted, left, right) {
        (Ordering::Equal, values, &[constant]) | (Ordering::Equal, &[constant], values) => {
            pack_slice(values, |value| value.equals(constant))
        }
        (Ordering::Equal, ..) => pack_pairs(left, right, T::equals),
        (_, _, &[constant]) => pack_slice(left, |value| value.precedes(constant)),
        (_, &[constant], _) => pack_slice(right, |value| constant.precedes(value)),
        _ => pack_pairs(left, right, T::precedes),
    }
}

/// The slots in which `left` is equal to, or less than, `right`.
pub fn test(wanted: Ordering, left: &Column, right: &Column, is_padded: bool) -> BooleanBuffer {
    let rows = left.len().max(right.len());
    let (last_left, last_right) = (left.len() - 1, right.len() - 1);
    let by_row = |order: &dyn Fn(usize, usize) -> Ordering| {
        pack_bits(rows, |row| order(row.min(last_left), row.min(last_right)) == wanted)
    };
    if let (Column::Decimal(a, a_scale), Column::Decimal(b, b_scale)) = (left, right)
        && let scale = *a_scale.max(b_scale)
        && let (Some(a), Some(b)) = (rescale(a.values(), *a_scale, scale), rescale(b.values(), *b_scale, scale))
    {
        return test_lanes(wanted, &a, &b);
    }
    match (left, right) {
        (Column::Int16(a), Column::Int16(b)) => test_lanes(wanted, a.values(), b.values()),
        (Column::Int32(a), Column::Int32(b)) => test_lanes(wanted, a.values(), b.values()),
        (Column::Int64(a), Column::Int64(b)) => test_lanes(wanted, a.values(), b.values()),
        (Column::Float32(a), Column::Float32(b)) => test_lanes(wanted, a.values(), b.values()),
        (Column::Float64(a), Column::Float64(b)) => test_lanes(wanted, a.values(), b.values()),
        (Column::Bool(a), Column::Bool(b)) => {
            let [a, b] = [a, b].map(|array| broadcast(array.values().clone(), rows));
            if wanted == Ordering::Equal { !&(&a ^ &b) } else { &!&a & &b }
        }
        (Column::Text(values), Column::Text(constant)) | (Column::Text(constant), Column::Text(values))
            if wanted == Ordering::Equal && constant.len() == 1 =>
        {
            text_equals(values, constant.value(0).as_bytes(), is_padded)
        }
        (Column::Text(a), Column::Text(b)) => by_row(&|i, j| {
            let (a, b) = (a.value(i).as_bytes(), b.value(j).as_bytes());
            if is_padded { unpad_bytes(a).cmp(unpad_bytes(b)) } else { a.cmp(b) }
        }),
        (Column::Interval(a), Column::Interval(b)) => {
            by_row(&|i, j| Interval::from(a.value(i)).key().cmp(&Interval::from(b.value(j)).key()))
        }
        _ => by_row(&|i, j| left.numeric(i).compare(right.numeric(j))),
    }
}

/// Most rows are settled by their length and one word, without a call.
fn text_equals(values: &StringArray, constant: &[u8], is_padded: bool) -> BooleanBuffer {
    let constant = if is_padded { unpad_bytes(constant) } else { constant };
    let (offsets, data) = (values.value_offsets(), values.value_data());
    let head_length = constant.len().min(8);
    let head = constant[..head_length].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let mask = u64::MAX.checked_shr(64 - 8 * head_length as u32).unwrap_or(0);
    let longest = if is_padded { i32::MAX as usize } else { constant.len() };
    pack_pairs(&offsets[..values.len()], &offsets[1..], |start, end| {
        let (start, length) = (start as usize, (end - start) as usize);
        let word = data[start..].first_chunk().map(|bytes| u64::from_le_bytes(*bytes));
        let is_likely = (constant.len()..=longest).contains(&length) & word.is_none_or(|word| word & mask == head);
        is_likely && {
            let checked = if word.is_some() { head_length } else { 0 };
            let (rest, padding) = data[start + checked..start + length].split_at(constant.len() - checked);
            (rest.is_empty() || rest == &constant[checked..]) && is_blank(padding)
        }
    })
}

#[inline]
fn is_blank(bytes: &[u8]) -> bool {
    let (words, rest) = bytes.as_chunks::<8>();
    words.iter().all(|word| u64::from_le_bytes(*word) == u64::from_le_bytes([b' '; 8])) && unpad_bytes(rest).is_empty()
}
