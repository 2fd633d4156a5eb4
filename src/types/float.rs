//! `real` and `double precision`: their text, their order and their range. Both travel as `f64` outside columns.

use std::cmp::Ordering;
use std::fmt::Write;

use super::{Category, Definition, Error, Formats, Result, SqlState, Storage, Type, Value, integer, text};
use crate::bail;

pub const FLOAT4: Definition =
    Definition { name: "float4", long_name: Some("real"), storage: Storage::Float32, width: Some(4), ..FLOAT8 };
pub const FLOAT8: Definition = Definition {
    name: "float8",
    long_name: Some("double precision"),
    category: Category::Number,
    storage: Storage::Float64,
    width: Some(8),
    input: |text, ty, _| parse(text, ty).map(Value::Float),
    output: |value, ty, formats, out| write(value.float(), ty, formats, out),
    output_reads_formats: true,
    ..Definition::PLAIN
};

/// SQL's order: the zeros tie, and NaN equals itself and follows everything else.
#[inline]
pub fn compare_floats(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

#[cold]
pub fn underflow() -> Error {
    Error::new(SqlState::NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: underflow")
}

/// Rounds to the nearest `real`.
pub fn narrow(value: f64) -> Result<f64> {
    match value as f32 {
        narrow if narrow.is_infinite() && value.is_finite() => Err(Error::out_of_range(Type::Float4)),
        0.0 if value != 0.0 => Err(underflow()),
        narrow => Ok(narrow.into()),
    }
}

pub fn parse(input: &str, ty: Type) -> Result<f64> {
    let text = text::trim_space(input);
    let parsed = if ty == Type::Float4 { text.parse::<f32>().map(f64::from) } else { text.parse() };
    let value = parsed.map_err(|_| Error::invalid_input(ty, input))?;
    let has_digit = || text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E')).any(|b| matches!(b, b'1'..=b'9'));
    if (value == 0.0 || value.is_infinite()) && has_digit() {
        bail!(NUMERIC_VALUE_OUT_OF_RANGE, "\"{text}\" is out of range for type {ty}");
    }
    Ok(value)
}

/// Appends the fewest digits that read back as the same value.
fn write(value: f64, ty: Type, formats: &Formats, out: &mut String) {
    if value.is_nan() {
        return out.push_str("NaN");
    }
    if value.is_sign_negative() {
        out.push('-');
    }
    if value.is_infinite() {
        return out.push_str("Infinity");
    }
    let single = ty == Type::Float4;
    let precision = (if single { 6 } else { 15 } + formats.extra_float_digits.min(0)).max(1);
    let (digits, exponent) = match formats.extra_float_digits {
        1.. => shortest_digits(value.abs(), single),
        _ => rounded_digits(value.abs(), precision as usize),
    };
    let zeros = |count: usize| std::iter::repeat_n('0', count);
    if exponent < -4 || exponent >= precision {
        out.push_str(&digits[..1]);
        if digits.len() > 1 {
            out.push('.');
            out.push_str(&digits[1..]);
        }
        out.push_str(if exponent < 0 { "e-" } else { "e+" });
        integer::write_padded(exponent.abs().into(), 2, out);
    } else if exponent < 0 {
        out.push_str("0.");
        out.extend(zeros((-exponent - 1) as usize));
        out.push_str(&digits);
    } else if let Some((whole, fraction)) = digits.split_at_checked(exponent as usize + 1) {
        out.push_str(whole);
        if !fraction.is_empty() {
            out.push('.');
            out.push_str(fraction);
        }
    } else {
        out.push_str(&digits);
        out.extend(zeros(exponent as usize + 1 - digits.len()));
    }
}

/// The digits and the power of ten of the first. Rust's shortest digits differ from PostgreSQL's in two rare cases:
/// Rust rounds a tie up rather than to even, and accepts a decimal exactly half way to the next float.
fn shortest_digits(value: f64, single: bool) -> (String, i32) {
    let mut text = String::with_capacity(24);
    let _ = if single { write!(text, "{:e}", value as f32) } else { write!(text, "{value:e}") };
    let shortest = split_exponent(text);
    let is_short_in_binary = (value * f64::from(1 << 26)).fract() == 0.0;
    if !is_short_in_binary || (value < 1e7 && shortest.0.len() < 6) {
        return shortest;
    }
    for decimals in shortest.0.len() - 1..17 {
        let text = format!("{value:.decimals$e}");
        let reads_back = if single { text.parse() == Ok(value as f32) } else { text.parse() == Ok(value) };
        let rounded = split_exponent(text);
        if reads_back && !is_half_way(&rounded, value, single) {
            return rounded;
        }
        if !reads_back && rounded.0.len() == shortest.0.len() && !is_half_way(&shortest, value, single) {
            break;
        }
    }
    shortest
}

fn split_exponent(mut text: String) -> (String, i32) {
    let mark = text.find('e').unwrap_or(0);
    let exponent = text[mark + 1..].parse().unwrap_or(0);
    text.truncate(mark);
    text.retain(|c| c != '.');
    (text, exponent)
}

fn is_half_way((digits, exponent): &(String, i32), value: f64, single: bool) -> bool {
    let decimal = u32::try_from(exponent + 1 - digits.len() as i32)
        .ok()
        .and_then(|zeros| 10u128.checked_pow(zeros)?.checked_mul(digits.parse().ok()?));
    let Some(decimal) = decimal.filter(|&decimal| decimal != value as u128) else { return false };
    let neighbour = match (single, decimal > value as u128) {
        (true, true) => (value as f32).next_up().into(),
        (true, false) => (value as f32).next_down().into(),
        (false, true) => value.next_up(),
        (false, false) => value.next_down(),
    };
    decimal.abs_diff(value as u128) == decimal.abs_diff(neighbour as u128)
}

/// At most so many digits, and the power of ten of the first.
fn rounded_digits(value: f64, count: usize) -> (String, i32) {
    let text = format!("{value:.*e}", count - 1);
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (
        digits.replace('.', "")[..1].to_owned() + digits.get(2..).unwrap_or("").trim_end_matches('0'),
        exponent.parse().unwrap_or(0),
    )
}

/// An integer that orders as the float does in SQL: the zeros are one value, and so are the NaNs, above Infinity.
#[inline]
pub fn rank(value: f64) -> i64 {
    if value.is_nan() {
        return i64::MAX;
    }
    let magnitude = value.abs().to_bits() as i64;
    if value < 0.0 { -magnitude } else { magnitude }
}
