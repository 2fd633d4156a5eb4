//! A column, its physical forms, and how to read single rows of it.

use arrow_array::types::Decimal128Type;
use arrow_array::{
    Array, ArrowPrimitiveType, BooleanArray, Float32Array, Float64Array, Int16Array, Int32Array, Int64Array,
    IntervalMonthDayNanoArray, PrimitiveArray, StringArray,
};
use arrow_buffer::{NullBuffer, ScalarBuffer};

use super::text;
use crate::types::{Formats, Numeric, Type, Value, wrong_type};

/// The values of one column, by physical form. Kernels match on it once per batch.
///
/// Every type but `numeric` has one form. A `numeric` column may take any of its three in any batch.
#[derive(Clone, Debug)]
pub enum Column {
    Bool(BooleanArray),
    Int16(Int16Array),
    /// `integer` and `date`.
    Int32(Int32Array),
    /// `bigint` and the timestamps.
    Int64(Int64Array),
    Float32(Float32Array),
    Float64(Float64Array),
    /// The fast form of `numeric`: 64-bit digits that share a scale.
    Decimal(Int64Array, u8),
    /// The general form of `numeric`: 128-bit digits, and a scale for each.
    Numeric(PrimitiveArray<Decimal128Type>, ScalarBuffer<u8>),
    /// The slow form of `numeric`, for a batch with a longer number, an infinity or NaN: each value as it prints.
    LongNumeric(StringArray),
    /// Text, and every other type that is stored as text.
    Text(StringArray),
    /// The third field holds microseconds, not nanoseconds, to give PostgreSQL's range.
    Interval(IntervalMonthDayNanoArray),
}

/// Rebuilds a column of fixed-width values in the same form, by one expression for all of them.
macro_rules! map_primitive {
    ($column:expr, $array:ident => $mapped:expr, $($other:pat => $result:expr),+ $(,)?) => {
        match $column {
            Column::Int16($array) => Column::Int16($mapped),
            Column::Int32($array) => Column::Int32($mapped),
            Column::Int64($array) => Column::Int64($mapped),
            Column::Float32($array) => Column::Float32($mapped),
            Column::Float64($array) => Column::Float64($mapped),
            Column::Decimal($array, scale) => Column::Decimal($mapped, *scale),
            Column::Interval($array) => Column::Interval($mapped),
            $($other => $result),+
        }
    };
}
pub(super) use map_primitive;

/// Applies one expression to the array of any form.
macro_rules! with_array {
    ($column:expr, $array:ident => $result:expr) => {
        match $column {
            Column::Bool($array) => $result,
            Column::Int16($array) => $result,
            Column::Int32($array) => $result,
            Column::Int64($array) | Column::Decimal($array, _) => $result,
            Column::Float32($array) => $result,
            Column::Float64($array) => $result,
            Column::Numeric($array, _) => $result,
            Column::Text($array) | Column::LongNumeric($array) => $result,
            Column::Interval($array) => $result,
        }
    };
}

impl Column {
    #[inline]
    pub fn len(&self) -> usize {
        with_array!(self, array => array.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Which rows are NULL, if any is. What such a row's slot holds is arbitrary.
    #[inline]
    pub fn nulls(&self) -> Option<&NullBuffer> {
        with_array!(self, array => array.nulls()).filter(|nulls| nulls.null_count() > 0)
    }

    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls().is_some_and(|nulls| nulls.is_null(row))
    }

    /// The same slots, with other rows NULL.
    pub fn with_nulls(&self, nulls: Option<NullBuffer>) -> Column {
        fn replace<T: ArrowPrimitiveType>(array: &PrimitiveArray<T>, nulls: Option<NullBuffer>) -> PrimitiveArray<T> {
            PrimitiveArray::new(array.values().clone(), nulls)
        }
        map_primitive!(self, array => replace(array, nulls),
            Column::Bool(array) => Column::Bool(BooleanArray::new(array.values().clone(), nulls)),
            Column::Numeric(array, scales) => Column::Numeric(replace(array, nulls), scales.clone()),
            Column::LongNumeric(array) => Column::LongNumeric(text::with_nulls(array, nulls)),
            Column::Text(array) => Column::Text(text::with_nulls(array, nulls)),
        )
    }

    pub fn value(&self, row: usize) -> Value {
        match self {
            _ if self.is_null(row) => Value::Null,
            Column::Bool(array) => Value::Bool(array.value(row)),
            Column::Int16(_) | Column::Int32(_) | Column::Int64(_) => Value::Int(self.int(row)),
            Column::Float32(_) | Column::Float64(_) => Value::Float(self.float(row)),
            Column::Decimal(..) | Column::Numeric(..) | Column::LongNumeric(_) => Value::Numeric(self.numeric(row)),
            Column::Text(array) => Value::Text(array.value(row).to_owned()),
            Column::Interval(array) => Value::Interval(array.value(row).into()),
        }
    }

    /// A slot of an integer, date or timestamp column.
    #[inline]
    pub fn int(&self, row: usize) -> i64 {
        match self {
            Column::Int16(array) => array.values()[row].into(),
            Column::Int32(array) => array.values()[row].into(),
            Column::Int64(array) => array.values()[row],
            _ => wrong_type("an integer"),
        }
    }

    /// A slot of a float column.
    #[inline]
    pub fn float(&self, row: usize) -> f64 {
        match self {
            Column::Float32(array) => array.values()[row].into(),
            Column::Float64(array) => array.values()[row],
            _ => wrong_type("a float"),
        }
    }

    /// A slot of a `numeric` column in any form, or of an integer column.
    #[inline]
    pub fn numeric(&self, row: usize) -> Numeric {
        match self {
            Column::Decimal(array, scale) => Numeric::new(array.values()[row].into(), *scale),
            Column::Numeric(array, scales) => Numeric::new(array.values()[row], scales[row]),
            Column::LongNumeric(array) => Numeric::parse_stored(array.value(row)).unwrap_or_default(),
            _ => self.int(row).into(),
        }
    }

    /// Appends a row as PostgreSQL prints it, or nothing for NULL.
    pub fn write_text(&self, row: usize, ty: Type, formats: &Formats, out: &mut String) {
        match self {
            Column::Text(array) if ty.is_text() && array.is_valid(row) => out.push_str(array.value(row)),
            _ => self.value(row).write(ty, formats, out),
        }
    }

    /// The same as a text of its own; `None` for NULL.
    pub fn to_text(&self, row: usize, ty: Type, formats: &Formats) -> Option<String> {
        let mut text = String::new();
        self.write_text(row, ty, formats, &mut text);
        (!self.is_null(row)).then_some(text)
    }

    /// The size of the visible rows, the same on every platform.
    pub fn bytes(&self) -> u64 {
        let rows = self.len() as u64;
        let values = match self {
            Column::Bool(_) => rows.div_ceil(8),
            Column::Int16(_) => rows * 2,
            Column::Int32(_) | Column::Float32(_) => rows * 4,
            Column::Int64(_) | Column::Float64(_) | Column::Decimal(..) => rows * 8,
            Column::Numeric(..) => rows * 17,
            Column::Interval(_) => rows * 16,
            Column::Text(array) | Column::LongNumeric(array) => rows * 4 + text::visible_bytes(array).len() as u64,
        };
        values + self.nulls().map_or(0, |_| rows.div_ceil(8))
    }

    /// The bytes of the longest text, if it holds text.
    #[inline(never)]
    pub fn widest(&self) -> u64 {
        let Column::Text(array) = self else { return 0 };
        let offsets = array.value_offsets();
        offsets.iter().zip(&offsets[1..]).fold(0, |widest, (start, end)| widest.max(end - start)) as u64
    }

    pub fn slice(&self, start: usize, rows: usize) -> Column {
        map_primitive!(self, array => array.slice(start, rows),
            Column::Bool(array) => Column::Bool(array.slice(start, rows)),
            Column::Numeric(array, scales) => Column::Numeric(array.slice(start, rows), scales.slice(start, rows)),
            Column::LongNumeric(array) => Column::LongNumeric(array.slice(start, rows)),
            Column::Text(array) => Column::Text(array.slice(start, rows)),
        )
    }
}
