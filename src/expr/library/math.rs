//! Mathematical functions. Floats go through `libm`, which gives the same bits on every platform.

use std::cmp::Ordering;
use std::f64::consts::PI;

use super::Kernel::{Batch, Float, Int, Numeric as Exact};
use super::types::*;
use super::{Call, Kernel, Overload, Row, overload};
use crate::bail;
use crate::batch::Column;
use crate::expr::eval::rounding;
use crate::types::{Error, Numeric, Result, Rounding, Value, float, integer};

pub(super) const fn of_float(name: &'static str, function: fn(&Row) -> Result<f64>) -> Overload {
    overload(name, &[FLOAT8], FLOAT8, Float(function))
}

const fn of_numeric(name: &'static str, function: fn(&Row) -> Result<Numeric>) -> Overload {
    overload(name, &[NUMERIC], NUMERIC, Exact(function))
}

pub(super) const OVERLOADS: &[Overload] = &[
    overload("round", &[FLOAT8], FLOAT8, Batch(|call| call.map_floats(f64::round_ties_even))),
    overload("trunc", &[FLOAT8], FLOAT8, Batch(|call| call.map_floats(f64::trunc))),
    overload("floor", &[FLOAT8], FLOAT8, Batch(|call| call.map_floats(f64::floor))),
    overload("ceil", &[FLOAT8], FLOAT8, Batch(|call| call.map_floats(f64::ceil))),
    overload("ceiling", &[FLOAT8], FLOAT8, Batch(|call| call.map_floats(f64::ceil))),
    of_float("sign", |row| Ok(f64::from(i8::from(row.float(0) > 0.0) - i8::from(row.float(0) < 0.0)))),
    of_float("sqrt", sqrt),
    of_float("|/", sqrt),
    of_float("cbrt", |row| Ok(libm::cbrt(row.float(0)))),
    of_float("||/", |row| Ok(libm::cbrt(row.float(0)))),
    of_float("exp", |row| in_range(libm::exp(row.float(0)), row.float(0).is_finite())),
    of_float("ln", |row| positive(row).map(libm::log)),
    of_float("log", |row| positive(row).map(libm::log10)),
    of_float("log10", |row| positive(row).map(libm::log10)),
    of_float("degrees", |row| in_range(row.float(0) / (PI / 180.0), row.float(0).is_normal())),
    of_float("radians", |row| Ok(row.float(0) * (PI / 180.0))),
    of_float("sin", |row| within(row, f64::MIN, f64::MAX).map(libm::sin)),
    of_float("cos", |row| within(row, f64::MIN, f64::MAX).map(libm::cos)),
    of_float("tan", |row| within(row, f64::MIN, f64::MAX).map(libm::tan)),
    of_float("cot", |row| within(row, f64::MIN, f64::MAX).map(|x| 1.0 / libm::tan(x))),
    of_float("asin", |row| within(row, -1.0, 1.0).map(libm::asin)),
    of_float("acos", |row| within(row, -1.0, 1.0).map(libm::acos)),
    of_float("atan", |row| Ok(libm::atan(row.float(0)))),
    of_float("sinh", |row| Ok(libm::sinh(row.float(0)))),
    of_float("cosh", |row| Ok(libm::cosh(row.float(0)))),
    of_float("tanh", |row| Ok(libm::tanh(row.float(0)))),
    of_float("asinh", |row| Ok(libm::asinh(row.float(0)))),
    of_float("acosh", |row| within(row, 1.0, f64::INFINITY).map(libm::acosh)),
    of_float("atanh", |row| within(row, -1.0, 1.0).map(libm::atanh)),
    overload("atan2", &[FLOAT8, FLOAT8], FLOAT8, Float(|row| Ok(libm::atan2(row.float(0), row.float(1))))),
    overload("pi", &[], FLOAT8, Float(|_| Ok(PI))),
    overload("^", &[FLOAT8, FLOAT8], FLOAT8, Float(power)),
    overload("pow", &[FLOAT8, FLOAT8], FLOAT8, Float(power)),
    overload("power", &[FLOAT8, FLOAT8], FLOAT8, Float(power)),
    overload("^", &[NUMERIC, NUMERIC], NUMERIC, NUMERIC_POWER),
    overload("pow", &[NUMERIC, NUMERIC], NUMERIC, NUMERIC_POWER),
    overload("power", &[NUMERIC, NUMERIC], NUMERIC, NUMERIC_POWER),
    overload("round", &[NUMERIC, INT4], NUMERIC, Batch(|call| round(call, Rounding::Nearest))).optional(1),
    overload("trunc", &[NUMERIC, INT4], NUMERIC, Batch(|call| round(call, Rounding::TowardsZero))).optional(1),
    overload("floor", &[NUMERIC], NUMERIC, Batch(|call| round(call, Rounding::Down))),
    overload("ceil", &[NUMERIC], NUMERIC, Batch(|call| round(call, Rounding::Up))),
    overload("ceiling", &[NUMERIC], NUMERIC, Batch(|call| round(call, Rounding::Up))),
    of_numeric("sign", |row| {
        Ok(if row.numeric(0).is_nan() { Numeric::NaN } else { i64::from(row.numeric(0).signum()).into() })
    }),
    of_numeric("sqrt", |row| row.numeric(0).sqrt()),
    of_numeric("exp", |row| row.numeric(0).exp()),
    of_numeric("ln", |row| row.numeric(0).ln()),
    of_numeric("log", |row| row.numeric(0).log(&10.into())),
    of_numeric("log10", |row| row.numeric(0).log(&10.into())),
    of_numeric("trim_scale", |row| Ok(row.numeric(0).normalize())),
    overload("log", &[NUMERIC, NUMERIC], NUMERIC, Exact(|row| row.numeric(1).log(&row.numeric(0)))),
    overload("div", &[NUMERIC, NUMERIC], NUMERIC, Exact(|row| row.numeric(0).div_trunc(&row.numeric(1)))),
    overload("scale", &[NUMERIC], INT4, Kernel::Value(|row| Ok(scale(&row.numeric(0))))),
    overload("min_scale", &[NUMERIC], INT4, Kernel::Value(|row| Ok(scale(&row.numeric(0).normalize())))),
    overload("factorial", &[INT8], NUMERIC, Exact(|row| Numeric::factorial(row.int(0)))),
    overload("gcd", &[INT4, INT4], INT4, GCD),
    overload("gcd", &[INT8, INT8], INT8, GCD),
    overload("lcm", &[INT4, INT4], INT4, LCM),
    overload("lcm", &[INT8, INT8], INT8, LCM),
    overload("gcd", &[NUMERIC, NUMERIC], NUMERIC, Exact(|row| row.numeric(0).gcd(&row.numeric(1)))),
    overload("lcm", &[NUMERIC, NUMERIC], NUMERIC, Exact(|row| row.numeric(0).lcm(&row.numeric(1)))),
    overload("width_bucket", &[FLOAT8, FLOAT8, FLOAT8, INT4], INT4, Int(float_bucket)),
    overload("width_bucket", &[NUMERIC, NUMERIC, NUMERIC, INT4], INT4, Int(numeric_bucket)),
];

const NUMERIC_POWER: Kernel = Exact(|row| row.numeric(0).power(&row.numeric(1)));
const GCD: Kernel = Int(|row| integer::narrow(gcd(row), row.call.result));
const LCM: Kernel = Int(|row| {
    integer::narrow((i128::from(row.int(0)) * i128::from(row.int(1))).abs() / gcd(row).max(1), row.call.result)
});

/// Refuses an infinite or zero result, where the true one is known to be neither.
pub(super) fn in_range(result: f64, is_ordinary: bool) -> Result<f64> {
    match result {
        0.0 if is_ordinary => Err(float::underflow()),
        _ if is_ordinary && result.is_infinite() => Err(Error::out_of_range(FLOAT8)),
        _ => Ok(result),
    }
}

pub(super) fn within(row: &Row, least: f64, greatest: f64) -> Result<f64> {
    match row.float(0) {
        x if x < least || x > greatest => bail!(NUMERIC_VALUE_OUT_OF_RANGE, "input is out of range"),
        x => Ok(x),
    }
}

fn positive(row: &Row) -> Result<f64> {
    match row.float(0) {
        0.0 => bail!(INVALID_ARGUMENT_FOR_LOGARITHM, "cannot take logarithm of zero"),
        x if x < 0.0 => bail!(INVALID_ARGUMENT_FOR_LOGARITHM, "cannot take logarithm of a negative number"),
        x => Ok(x),
    }
}

fn sqrt(row: &Row) -> Result<f64> {
    match row.float(0) {
        x if x < 0.0 => bail!(INVALID_ARGUMENT_FOR_POWER, "cannot take square root of a negative number"),
        x => Ok(x.sqrt()),
    }
}

fn power(row: &Row) -> Result<f64> {
    let (base, exponent) = (row.float(0), row.float(1));
    if base == 0.0 && exponent < 0.0 {
        bail!(INVALID_ARGUMENT_FOR_POWER, "zero raised to a negative power is undefined");
    }
    if base < 0.0 && exponent.floor() < exponent {
        bail!(INVALID_ARGUMENT_FOR_POWER, "a negative number raised to a non-integer power yields a complex result");
    }
    let result = if exponent == 2.0 { base * base } else { libm::pow(base, exponent) };
    in_range(result, base != 0.0 && base.is_finite() && exponent.is_finite())
}

fn scale(value: &Numeric) -> Value {
    if value.is_finite() { Value::Int(value.scale().into()) } else { Value::Null }
}

fn gcd(row: &Row) -> i128 {
    let (mut a, mut b) = (row.int(0).unsigned_abs(), row.int(1).unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.into()
}

/// `order` compares two of the value, the first bound and the second; `inside` places a value that lies between them.
fn bucket(count: i64, order: &dyn Fn(usize, usize) -> Ordering, inside: &dyn Fn() -> Result<i64>) -> Result<i64> {
    match order(1, 2) {
        _ if count <= 0 => bail!(INVALID_ARGUMENT_FOR_WIDTH_BUCKET, "count must be greater than zero"),
        Ordering::Equal => bail!(INVALID_ARGUMENT_FOR_WIDTH_BUCKET, "lower bound cannot equal upper bound"),
        direction if order(0, 1) == direction => Ok(0),
        direction if order(0, 2) != direction => Ok(count + 1),
        _ => Ok(inside()?.min(count - 1) + 1),
    }
}

fn check_bucket(has_nan: bool, has_finite_bounds: bool) -> Result<()> {
    match (has_nan, has_finite_bounds) {
        (true, _) => bail!(INVALID_ARGUMENT_FOR_WIDTH_BUCKET, "operand, lower bound, and upper bound cannot be NaN"),
        (_, false) => bail!(INVALID_ARGUMENT_FOR_WIDTH_BUCKET, "lower and upper bounds must be finite"),
        _ => Ok(()),
    }
}

fn float_bucket(row: &Row) -> Result<i64> {
    let [value, from, to] = [0, 1, 2].map(|argument| row.float(argument));
    check_bucket(value.is_nan() || from.is_nan() || to.is_nan(), from.is_finite() && to.is_finite())?;
    // Halving is exact, and keeps the differences finite.
    let share = (value / 2.0 - from / 2.0) / (to / 2.0 - from / 2.0);
    bucket(row.int(3), &|a, b| float::compare_floats(row.float(a), row.float(b)), &|| {
        Ok((row.int(3) as f64 * share) as i64)
    })
}

fn numeric_bucket(row: &Row) -> Result<i64> {
    let [value, from, to, count] = [0, 1, 2, 3].map(|argument| row.numeric(argument));
    check_bucket(value.is_nan() || from.is_nan() || to.is_nan(), from.is_finite() && to.is_finite())?;
    let inside = || Ok(value.try_sub(&from)?.try_mul(&count)?.div_trunc(&to.try_sub(&from)?)?.to_i64().unwrap_or(0));
    bucket(row.int(3), &|a, b| row.numeric(a).compare(&row.numeric(b)), &inside)
}

fn round(call: &Call, rounding: Rounding) -> Result<Column> {
    let decimals = call.arguments.get(1).map_or(Some(0), |it| (it.len() == 1).then(|| it.int(0)));
    match decimals.and_then(|decimals| rounding::round(&call.arguments[0], decimals, rounding)) {
        Some(rounded) => Ok(rounded),
        None => call.numerics(&mut |row| row.numeric(0).rescale(row.int_or(1, 0) as i32, rounding)),
    }
}
