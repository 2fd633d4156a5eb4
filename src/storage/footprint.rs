//! The room that rows would take in PostgreSQL's heap, on which its costs and worker counts depend.

use crate::batch::{Batch, Column};

/// A page of 8 kB, less its header.
const PAGE_SPACE: usize = 8192 - 24;
const TUPLE_HEADER: usize = 23;
const LINE_POINTER: usize = 4;
/// PostgreSQL moves a longer value out of line, and leaves a pointer.
const TOAST_THRESHOLD: usize = 2032;
const TOAST_POINTER: usize = 18;
const SAMPLE_ROWS: usize = 1024;

/// The pages that a batch fills, with the last as a fraction.
pub fn pages(batch: &Batch) -> f64 {
    let varies = |column: &Column| {
        matches!(column, Column::Text(_) | Column::Decimal(..) | Column::Numeric(..) | Column::LongNumeric(_))
            || column.nulls().is_some()
    };
    // An odd stride does not keep step with the periods that generated data tends to have.
    let stride = if batch.columns.iter().any(varies) { (batch.rows / SAMPLE_ROWS) | 1 } else { batch.rows.max(1) };
    let (mut share, mut sampled) = (0.0, 0.0);
    for row in (0..batch.rows).step_by(stride) {
        share += 1.0 / (PAGE_SPACE / (tuple_size(batch, row) + LINE_POINTER)).max(1) as f64;
        sampled += 1.0;
    }
    share * batch.rows as f64 / f64::max(sampled, 1.0)
}

fn tuple_size(batch: &Batch, row: usize) -> usize {
    let (mut data, mut bitmap) = (0usize, 0);
    for column in &batch.columns {
        if column.nulls().is_some_and(|nulls| nulls.is_null(row)) {
            bitmap = batch.columns.len().div_ceil(8);
            continue;
        }
        let width = datum_width(column, row);
        let alignment = match column {
            Column::Text(_) | Column::Decimal(..) | Column::Numeric(..) | Column::LongNumeric(_) if width < 128 => 1,
            Column::Text(_) => 4,
            _ => width.min(8),
        };
        data = data.next_multiple_of(alignment) + width;
    }
    (TUPLE_HEADER + bitmap).next_multiple_of(8) + data.next_multiple_of(8)
}

/// The bytes in which PostgreSQL stores a value that is not NULL.
pub fn datum_width(column: &Column, row: usize) -> usize {
    match column {
        Column::Bool(_) => 1,
        Column::Int16(_) => 2,
        Column::Int32(_) | Column::Float32(_) => 4,
        Column::Int64(_) | Column::Float64(_) => 8,
        Column::Interval(_) => 16,
        Column::Decimal(digits, scale) => numeric_width(digits.value(row).into(), *scale),
        Column::Numeric(digits, scales) => numeric_width(digits.value(row), scales[row]),
        Column::LongNumeric(_) => match column.numeric(row) {
            value if value.is_finite() => Some(5 + value.significant_digits().len() / 2)
                .filter(|width| *width < TOAST_THRESHOLD)
                .unwrap_or(TOAST_POINTER),
            _ => numeric_width(0, 0),
        },
        Column::Text(text) => match text.value(row).len() {
            length @ ..127 => length + 1,
            length @ ..TOAST_THRESHOLD => length + 4,
            _ => TOAST_POINTER,
        },
    }
}

/// A header, and two bytes for each group of four digits from the first that is not zero to the last.
fn numeric_width(digits: i128, scale: u8) -> usize {
    const HEADER: usize = 3;
    let mut digits = digits.unsigned_abs();
    if digits == 0 {
        return HEADER;
    }
    let group = |place: u32| (place as i32 - i32::from(scale)).div_euclid(4);
    let (highest, mut lowest) = (digits.ilog10(), 0);
    while digits.is_multiple_of(10) {
        digits /= 10;
        lowest += 1;
    }
    HEADER + 2 * (group(highest) - group(lowest) + 1) as usize
}
