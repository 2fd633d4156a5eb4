//! Makes up a column's values from its statistics: its NULLs, its common values, and the rest along its histogram.

use super::statistics::DumpedTable;
use crate::batch::Column;
use crate::catalog::{ColumnStatistics, Table, TableColumn};
use crate::types::{Formats, Kind, Type, Value};

/// A column whose order is this close to the table's is made in that order.
const ORDERED: f64 = 0.9;

/// For a type that has no order, and so no histogram. The first that the type can read is taken.
const PLAIN_VALUES: [&str; 4] = ["{}", "0", "2000-01-01 00:00", "00000000-0000-0000-0000-000000000000"];

pub fn columns(table: &Table, dumped: &DumpedTable, rows: usize) -> Vec<Column> {
    let column = |(number, column): (usize, &TableColumn)| {
        let unknown = ColumnStatistics { null_fraction: f64::from(!column.not_null), ..ColumnStatistics::default() };
        let statistics = dumped.columns.get(&column.name).unwrap_or(&unknown);
        let rank = |row: usize| match statistics.correlation {
            ORDERED.. => row,
            correlation if correlation <= -ORDERED => rows - 1 - row,
            _ => shuffled(row, rows, number),
        };
        let value = |row| value_at((rank(row) as f64 + 0.5) / rows as f64, statistics, dumped.rows, column.ty);
        Column::from_values(&(0..rows).map(value).collect::<Vec<_>>(), column.ty)
    };
    table.columns.iter().enumerate().map(column).collect()
}

/// One of many permutations of `0..count`. Each step maps a range of a power of two onto itself.
pub fn shuffled(position: usize, count: usize, which: usize) -> usize {
    let (mask, mut place) = (count.next_power_of_two() as u64 - 1, position as u64);
    loop {
        for _ in 0..3 {
            place = (place + which as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15 + 2 * which as u64) & mask;
            place ^= place >> (mask.count_ones() / 2 + 1);
        }
        if place < count as u64 {
            return place as usize;
        }
    }
}

/// The value at this share of the way through the column's NULLs, its common values and then the others.
fn value_at(share: f64, statistics: &ColumnStatistics, rows: f64, ty: Type) -> Value {
    let ColumnStatistics { null_fraction, most_common, histogram, .. } = statistics;
    let mut before = 0.0;
    for (value, frequency) in [(Value::Null, *null_fraction)].iter().chain(most_common) {
        if share < before + frequency {
            return value.clone();
        }
        before += frequency;
    }
    if histogram.len() < 2 {
        let plain = || PLAIN_VALUES.iter().find_map(|text| Value::parse(text, ty).ok());
        return most_common.last().map(|(value, _)| value.clone()).or_else(plain).unwrap_or(Value::Null);
    }
    let others = (statistics.distinct(rows) - most_common.len() as f64).max(2.0);
    let number = ((share - before) / (1.0 - before) * others).floor();
    let place = (number / (others - 1.0)).min(1.0) * (histogram.len() - 1) as f64;
    let bucket = (place as usize).min(histogram.len() - 2);
    between(&histogram[bucket], &histogram[bucket + 1], place - bucket as f64, number as u64, ty)
}

/// A text cannot be interpolated, so it is the lower bound with `number` written over its end.
fn between(low: &Value, high: &Value, share: f64, number: u64, ty: Type) -> Value {
    let read = |text: String| Value::read(&text, ty, &Formats::default()).unwrap_or_else(|_| low.clone());
    match (low, high) {
        (Value::Int(low), Value::Int(high)) => {
            Value::Int(low.saturating_add(((*high as f64 - *low as f64) * share).round() as i64).min(*high))
        }
        (Value::Float(low), Value::Float(high)) if ty == Type::Float8 => Value::Float(low + (high - low) * share),
        (Value::Float(low), Value::Float(high)) => read((low + (high - low) * share).to_string()),
        (Value::Numeric(from), Value::Numeric(to)) => {
            let digits = low.to_text(ty).and_then(|text| Some(text.split_once('.')?.1.len())).unwrap_or(0);
            read(format!("{:.digits$}", from.to_f64() + (to.to_f64() - from.to_f64()) * share))
        }
        (Value::Text(text), _) if matches!(ty.kind(), Kind::Text | Kind::Varchar | Kind::Char | Kind::Uuid) => {
            let ending = format!("{number:x}");
            let start: String = text.chars().take(text.chars().count().saturating_sub(ending.len()).max(1)).collect();
            read(start + &ending)
        }
        _ => low.clone(),
    }
}
