//! The operators on numbers.
//!
//! Each has a definition for one row, which is exact about errors, and a fast path for whole columns, which gives up
//! at the first sign of one.

use arrow_array::PrimitiveArray;
use arrow_buffer::ScalarBuffer;

use super::types::*;
use super::{Call, Kernel, Overload, Row, overload};
use crate::batch::Column;
use crate::expr::eval::lanes::{Divisor, multiply_i64, rescale, zip};
use crate::types::{Error, Numeric, Result, Type, float, integer, short};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("+", &[INT2, INT2], INT2, ADD),
    overload("+", &[INT4, INT4], INT4, ADD),
    overload("+", &[INT8, INT8], INT8, ADD),
    overload("+", &[FLOAT4, FLOAT4], FLOAT4, ADD),
    overload("+", &[FLOAT8, FLOAT8], FLOAT8, ADD),
    overload("+", &[NUMERIC, NUMERIC], NUMERIC, ADD),
    overload("-", &[INT2, INT2], INT2, SUBTRACT),
    overload("-", &[INT4, INT4], INT4, SUBTRACT),
    overload("-", &[INT8, INT8], INT8, SUBTRACT),
    overload("-", &[FLOAT4, FLOAT4], FLOAT4, SUBTRACT),
    overload("-", &[FLOAT8, FLOAT8], FLOAT8, SUBTRACT),
    overload("-", &[NUMERIC, NUMERIC], NUMERIC, SUBTRACT),
    overload("*", &[INT2, INT2], INT2, MULTIPLY),
    overload("*", &[INT4, INT4], INT4, MULTIPLY),
    overload("*", &[INT8, INT8], INT8, MULTIPLY),
    overload("*", &[FLOAT4, FLOAT4], FLOAT4, MULTIPLY),
    overload("*", &[FLOAT8, FLOAT8], FLOAT8, MULTIPLY),
    overload("*", &[NUMERIC, NUMERIC], NUMERIC, MULTIPLY),
    overload("/", &[INT2, INT2], INT2, DIVIDE),
    overload("/", &[INT4, INT4], INT4, DIVIDE),
    overload("/", &[INT8, INT8], INT8, DIVIDE),
    overload("/", &[FLOAT4, FLOAT4], FLOAT4, DIVIDE),
    overload("/", &[FLOAT8, FLOAT8], FLOAT8, DIVIDE),
    overload("/", &[NUMERIC, NUMERIC], NUMERIC, DIVIDE),
    overload("%", &[INT2, INT2], INT2, MODULO),
    overload("%", &[INT4, INT4], INT4, MODULO),
    overload("%", &[INT8, INT8], INT8, MODULO),
    overload("%", &[NUMERIC, NUMERIC], NUMERIC, MODULO),
    overload("mod", &[INT2, INT2], INT2, MODULO),
    overload("mod", &[INT4, INT4], INT4, MODULO),
    overload("mod", &[INT8, INT8], INT8, MODULO),
    overload("mod", &[NUMERIC, NUMERIC], NUMERIC, MODULO),
    overload("-", &[INT2], INT2, NEGATE),
    overload("-", &[INT4], INT4, NEGATE),
    overload("-", &[INT8], INT8, NEGATE),
    overload("-", &[FLOAT4], FLOAT4, NEGATE),
    overload("-", &[FLOAT8], FLOAT8, NEGATE),
    overload("-", &[NUMERIC], NUMERIC, NEGATE),
    overload("+", &[INT2], INT2, IDENTITY),
    overload("+", &[INT4], INT4, IDENTITY),
    overload("+", &[INT8], INT8, IDENTITY),
    overload("+", &[FLOAT4], FLOAT4, IDENTITY),
    overload("+", &[FLOAT8], FLOAT8, IDENTITY),
    overload("+", &[NUMERIC], NUMERIC, IDENTITY),
    overload("abs", &[INT2], INT2, ABS),
    overload("abs", &[INT4], INT4, ABS),
    overload("abs", &[INT8], INT8, ABS),
    overload("abs", &[FLOAT4], FLOAT4, ABS),
    overload("abs", &[FLOAT8], FLOAT8, ABS),
    overload("abs", &[NUMERIC], NUMERIC, ABS),
    overload("@", &[INT2], INT2, ABS),
    overload("@", &[INT4], INT4, ABS),
    overload("@", &[INT8], INT8, ABS),
    overload("@", &[FLOAT4], FLOAT4, ABS),
    overload("@", &[FLOAT8], FLOAT8, ABS),
    overload("@", &[NUMERIC], NUMERIC, ABS),
    overload("&", &[INT2, INT2], INT2, AND),
    overload("&", &[INT4, INT4], INT4, AND),
    overload("&", &[INT8, INT8], INT8, AND),
    overload("|", &[INT2, INT2], INT2, OR),
    overload("|", &[INT4, INT4], INT4, OR),
    overload("|", &[INT8, INT8], INT8, OR),
    overload("#", &[INT2, INT2], INT2, XOR),
    overload("#", &[INT4, INT4], INT4, XOR),
    overload("#", &[INT8, INT8], INT8, XOR),
    overload("~", &[INT2], INT2, NOT),
    overload("~", &[INT4], INT4, NOT),
    overload("~", &[INT8], INT8, NOT),
    overload("<<", &[INT2, INT4], INT2, SHIFT_LEFT),
    overload("<<", &[INT4, INT4], INT4, SHIFT_LEFT),
    overload("<<", &[INT8, INT4], INT8, SHIFT_LEFT),
    overload(">>", &[INT2, INT4], INT2, SHIFT_RIGHT),
    overload(">>", &[INT4, INT4], INT4, SHIFT_RIGHT),
    overload(">>", &[INT8, INT4], INT8, SHIFT_RIGHT),
];

const ADD: Kernel = Kernel::Batch(|call| binary(Operation::Add, call));
const SUBTRACT: Kernel = Kernel::Batch(|call| binary(Operation::Subtract, call));
const MULTIPLY: Kernel = Kernel::Batch(|call| binary(Operation::Multiply, call));
const DIVIDE: Kernel = Kernel::Batch(|call| binary(Operation::Divide, call));
const MODULO: Kernel = Kernel::Batch(|call| binary(Operation::Modulo, call));
const NEGATE: Kernel = Kernel::Batch(|call| unary(call, i64::checked_neg, |x| -x, Numeric::negate));
const ABS: Kernel = Kernel::Batch(|call| unary(call, i64::checked_abs, f64::abs, Numeric::abs));
const IDENTITY: Kernel = Kernel::Batch(|call| Ok(call.arguments[0].clone().into_owned()));
const AND: Kernel = Kernel::Int(|row| Ok(row.int(0) & row.int(1)));
const OR: Kernel = Kernel::Int(|row| Ok(row.int(0) | row.int(1)));
const XOR: Kernel = Kernel::Int(|row| Ok(row.int(0) ^ row.int(1)));
const NOT: Kernel = Kernel::Int(|row| Ok(!row.int(0)));
const SHIFT_RIGHT: Kernel = Kernel::Int(|row| Ok(row.int(0) >> shift_distance(row)));
const SHIFT_LEFT: Kernel = Kernel::Int(|row| {
    let shifted = row.int(0) << shift_distance(row);
    Ok(match row.call.result {
        Type::Int2 => (shifted as i16).into(),
        Type::Int4 => (shifted as i32).into(),
        _ => shifted,
    })
});

/// The distance wraps around, as it does in the processors on which PostgreSQL runs.
fn shift_distance(row: &Row) -> i64 {
    row.int(1) & if row.call.result == Type::Int8 { 63 } else { 31 }
}

fn unary(
    call: &Call,
    int: fn(i64) -> Option<i64>,
    float: fn(f64) -> f64,
    numeric: fn(&Numeric) -> Numeric,
) -> Result<Column> {
    let lanes = |values: &[i64]| zip(values, &[0], |value, _| int(value).map_or((0, true), |result| (result, false)));
    if let Column::Decimal(array, scale) = &*call.arguments[0]
        && let Some(digits) = lanes(array.values())
    {
        return Ok(Column::Decimal(PrimitiveArray::new(digits, call.nulls.clone()), *scale));
    }
    match call.result {
        Type::Numeric(_) => call.numerics(&mut |row| Ok(numeric(&row.numeric(0)))),
        Type::Float4 | Type::Float8 => call.map_floats(float),
        ty => call.ints(|row| int(row.int(0)).ok_or_else(|| Error::out_of_range(ty))),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

fn binary(operation: Operation, call: &Call) -> Result<Column> {
    if let Some(column) = operation.on_columns(call).or_else(|| operation.on_shorts(call)) {
        return Ok(column);
    }
    match call.result {
        Type::Numeric(_) => call.numerics(&mut |row| operation.on_numerics(&row.numeric(0), &row.numeric(1))),
        Type::Float4 => call.floats(|row| float::narrow(operation.on_floats(row.float(0), row.float(1))?)),
        Type::Float8 => call.floats(|row| operation.on_floats(row.float(0), row.float(1))),
        ty => call.ints(|row| integer::narrow(operation.on_ints(row.int(0), row.int(1))?, ty)),
    }
}

/// A sum has overflowed if its sign is that of neither operand.
macro_rules! add_or_subtract {
    ($operation:expr, $left:expr, $right:expr) => {
        if $operation == Operation::Add {
            zip($left, $right, |a, b| (a.wrapping_add(b), (a ^ a.wrapping_add(b)) & (b ^ a.wrapping_add(b)) < 0))
        } else {
            zip($left, $right, |a, b| (a.wrapping_sub(b), (a ^ a.wrapping_sub(b)) & (a ^ b) < 0))
        }
    };
}

impl Operation {
    fn on_ints(self, a: i64, b: i64) -> Result<i128> {
        let (wide_a, wide_b) = (i128::from(a), i128::from(b));
        Ok(match self {
            Operation::Add => wide_a + wide_b,
            Operation::Subtract => wide_a - wide_b,
            Operation::Multiply => wide_a * wide_b,
            _ if b == 0 => return Err(Error::division_by_zero()),
            Operation::Divide => a.checked_div(b).map_or(-wide_a, i128::from),
            Operation::Modulo => a.wrapping_rem(b).into(),
        })
    }

    fn on_floats(self, a: f64, b: f64) -> Result<f64> {
        let (result, may_be_zero) = match self {
            Operation::Add => (a + b, true),
            Operation::Subtract => (a - b, true),
            Operation::Multiply => (a * b, a == 0.0 || b == 0.0),
            _ if b == 0.0 && !a.is_nan() => return Err(Error::division_by_zero()),
            _ => (a / b, a == 0.0 || b.is_infinite()),
        };
        match result {
            _ if result.is_infinite() && a.is_finite() && b.is_finite() => Err(Error::out_of_range(Type::Float8)),
            0.0 if !may_be_zero => Err(float::underflow()),
            _ => Ok(result),
        }
    }

    fn on_numerics(self, a: &Numeric, b: &Numeric) -> Result<Numeric> {
        match self {
            Operation::Add => a.try_add(b),
            Operation::Subtract => a.try_sub(b),
            Operation::Multiply => a.try_mul(b),
            Operation::Divide => a.try_div(b),
            Operation::Modulo => a.try_rem(b),
        }
    }

    fn on_columns(self, call: &Call) -> Option<Column> {
        let nulls = call.nulls.clone();
        Some(match (&*call.arguments[0], &*call.arguments[1]) {
            (Column::Int16(a), Column::Int16(b)) => {
                let [a, b] = [a, b].map(|array| array.values().iter().map(|&value| value.into()).collect::<Vec<i32>>());
                let results = self.on_i32(&a, &b)?;
                let fits = results.iter().fold(true, |all, &result| all & (result == i32::from(result as i16)));
                Column::Int16(PrimitiveArray::new(fits.then(|| results.iter().map(|&it| it as i16).collect())?, nulls))
            }
            (Column::Int32(a), Column::Int32(b)) => {
                Column::Int32(PrimitiveArray::new(self.on_i32(a.values(), b.values())?, nulls))
            }
            (Column::Int64(a), Column::Int64(b)) => {
                Column::Int64(PrimitiveArray::new(self.on_i64(a.values(), b.values())?, nulls))
            }
            (Column::Float64(a), Column::Float64(b)) => {
                Column::Float64(PrimitiveArray::new(self.on_f64(a.values(), b.values())?, nulls))
            }
            (&Column::Decimal(ref a, a_scale), &Column::Decimal(ref b, b_scale)) => {
                let (digits, scale) = match self {
                    Operation::Divide => return None,
                    Operation::Multiply => (multiply_i64(a.values(), b.values())?, a_scale + b_scale),
                    _ => {
                        let scale = a_scale.max(b_scale);
                        let (a, b) = (rescale(a.values(), a_scale, scale)?, rescale(b.values(), b_scale, scale)?);
                        (self.on_i64(&a, &b)?, scale)
                    }
                };
                (scale <= Column::MAX_DECIMAL_SCALE)
                    .then(|| Column::Decimal(PrimitiveArray::new(digits, nulls), scale))?
            }
            _ => return None,
        })
    }

    /// For numerics whose scales differ from row to row, or which need more than 64 bits.
    fn on_shorts(self, call: &Call) -> Option<Column> {
        let (a, b) = (call.arguments[0].shorts()?, call.arguments[1].shorts()?);
        Column::from_shorts(call.rows, call.nulls.clone(), |row| {
            let (a, b) = (a.get(row), b.get(row));
            match self {
                Operation::Add | Operation::Subtract => {
                    short::sum(a, (if self == Operation::Add { b.0 } else { -b.0 }, b.1))
                }
                Operation::Multiply => short::product(a, b),
                Operation::Divide => Numeric::short_quotient(a, b),
                Operation::Modulo => Numeric::new(a.0, a.1).try_rem(&Numeric::new(b.0, b.1)).ok()?.short(),
            }
        })
    }

    fn on_i32(self, left: &[i32], right: &[i32]) -> Option<ScalarBuffer<i32>> {
        let constant = if let &[value] = right { Divisor::new(value) } else { None };
        match (self, constant) {
            (Operation::Add | Operation::Subtract, _) => add_or_subtract!(self, left, right),
            (Operation::Multiply, _) => {
                // The rough product errs only on the side of doubt.
                zip(left, right, |a, b| (a.wrapping_mul(b), (a as f32 * b as f32).abs() > 2.147e9))
            }
            (Operation::Divide, Some(divisor)) => Some(left.iter().map(|&a| divisor.divide(a)).collect()),
            (Operation::Modulo, Some(divisor)) => {
                Some(left.iter().map(|&a| a.wrapping_sub(divisor.divide(a).wrapping_mul(divisor.value))).collect())
            }
            (Operation::Divide, None) => zip(left, right, |a, b| a.checked_div(b).map_or((0, true), |q| (q, false))),
            (Operation::Modulo, None) => zip(left, right, |a, b| a.checked_rem(b).map_or((0, true), |r| (r, false))),
        }
    }

    fn on_i64(self, left: &[i64], right: &[i64]) -> Option<ScalarBuffer<i64>> {
        match self {
            Operation::Add | Operation::Subtract => add_or_subtract!(self, left, right),
            Operation::Multiply => multiply_i64(left, right),
            Operation::Divide => zip(left, right, |a, b| a.checked_div(b).map_or((0, true), |q| (q, false))),
            Operation::Modulo => zip(left, right, |a, b| a.checked_rem(b).map_or((0, true), |r| (r, false))),
        }
    }

    fn on_f64(self, left: &[f64], right: &[f64]) -> Option<ScalarBuffer<f64>> {
        match self {
            Operation::Add => zip(left, right, |a, b| (a + b, (a + b).is_infinite())),
            Operation::Subtract => zip(left, right, |a, b| (a - b, (a - b).is_infinite())),
            Operation::Multiply => {
                zip(left, right, |a, b| (a * b, (a * b).is_infinite() | ((a * b == 0.0) & (a != 0.0) & (b != 0.0))))
            }
            _ => zip(left, right, |a, b| (a / b, !(a / b).is_finite() | ((a / b == 0.0) & (a != 0.0)))),
        }
    }
}
