//! Columns on Arrow's arrays, and batches of them: the unit in which rows move.
#![allow(unused_variables)]

use arrow_array::{
    BooleanArray, Float32Array, Float64Array, Int16Array, Int32Array, Int64Array, IntervalMonthDayNanoArray,
    PrimitiveArray, StringArray, types::Decimal128Type,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};

use crate::types::{Result, Type, Value};

/// How many rows an operator aims to hand up at once.
pub const BATCH_ROWS: usize = 8192;

/// In a list of row numbers, stands for a row of NULLs.
pub const NO_ROW: u32 = u32::MAX;

/// The values of one column, by physical form. Kernels match on it once per batch.
///
/// Every type but `numeric` has one form. A `numeric` column may take either of its two in any batch.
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
    /// A `char(n)` value holds its padding.
    Text(StringArray),
    /// The third field holds microseconds, not nanoseconds, to give PostgreSQL's range.
    Interval(IntervalMonthDayNanoArray),
}

impl Column {
    pub fn from_values(values: &[Value], ty: Type) -> Column {
        todo!()
    }
    pub fn repeat(value: &Value, ty: Type, rows: usize) -> Column {
        todo!()
    }
    pub fn concat(parts: &[Column]) -> Result<Column> {
        todo!()
    }
    pub fn len(&self) -> usize {
        todo!()
    }
    pub fn is_empty(&self) -> bool {
        todo!()
    }
    pub fn nulls(&self) -> Option<&NullBuffer> {
        todo!()
    }
    pub fn value(&self, row: usize) -> Value {
        todo!()
    }
    /// The size of the visible rows, the same on every platform.
    pub fn bytes(&self) -> u64 {
        todo!()
    }
    pub fn slice(&self, start: usize, rows: usize) -> Column {
        todo!()
    }
    pub fn take(&self, rows: &[u32]) -> Column {
        todo!()
    }
    /// Like `take`, but [`NO_ROW`] gives NULL.
    pub fn take_or_null(&self, rows: &[u32]) -> Column {
        todo!()
    }
}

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
        todo!()
    }
    pub fn bytes(&self) -> u64 {
        todo!()
    }
    pub fn slice(&self, start: usize, rows: usize) -> Batch {
        todo!()
    }
    pub fn take(&self, rows: &[u32]) -> Batch {
        todo!()
    }
    pub fn filter(&self, keep: &BooleanBuffer) -> Batch {
        todo!()
    }
    /// The columns at these positions.
    pub fn project(&self, positions: &[usize]) -> Batch {
        todo!()
    }
}

pub mod ipc {
    use super::*;

    /// Appends the batch as an Arrow IPC record batch message, after a tag for each column's form.
    pub fn encode(batch: &Batch, out: &mut Vec<u8>) {
        todo!()
    }
    /// Checks and reads what `encode` wrote, without copying where alignment allows.
    pub fn decode(bytes: Buffer) -> Result<Batch> {
        todo!()
    }
    /// A complete Arrow IPC stream in the standard types that other tools read.
    pub fn export(fields: &[(String, Type)], batch: &Batch) -> Result<Vec<u8>> {
        todo!()
    }
}
