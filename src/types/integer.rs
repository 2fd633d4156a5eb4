//! Integers as text, and the ranges of their three widths.

use super::{Category, Definition, Error, Result, Storage, Type, Value, text};
use crate::bail;

pub const INT2: Definition =
    Definition { name: "int2", long_name: Some("smallint"), storage: Storage::Int16, width: Some(2), ..INT8 };
pub const INT4: Definition =
    Definition { name: "int4", long_name: Some("integer"), storage: Storage::Int32, width: Some(4), ..INT8 };
pub const INT8: Definition = Definition {
    name: "int8",
    long_name: Some("bigint"),
    category: Category::Number,
    storage: Storage::Int64,
    width: Some(8),
    input: |text, ty, _| parse(text, ty).map(Value::Int),
    output: |value, _, _, out| write(value.int(), out),
    ..Definition::PLAIN
};

/// The least and greatest values of an integer type.
pub fn range(ty: Type) -> (i64, i64) {
    match ty {
        Type::Int2 => (i16::MIN.into(), i16::MAX.into()),
        Type::Int4 => (i32::MIN.into(), i32::MAX.into()),
        _ => (i64::MIN, i64::MAX),
    }
}

/// The value, if the integer type holds it.
pub fn narrow(value: i128, ty: Type) -> Result<i64> {
    let (least, greatest) = range(ty);
    if value < least.into() || value > greatest.into() { Err(Error::out_of_range(ty)) } else { Ok(value as i64) }
}

/// Whether the text begins with a minus, and what follows its sign.
pub(super) fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// Reads decimal, `0x`, `0o` or `0b` digits, which underscores may separate. A value too large saturates.
pub(super) fn parse_digits(text: &str) -> Option<i128> {
    let (negative, text) = split_sign(text);
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', rest @ ..] => (16, rest),
        [b'0', b'o' | b'O', rest @ ..] => (8, rest),
        [b'0', b'b' | b'B', rest @ ..] => (2, rest),
        [b'_', ..] => return None,
        all => (10, all),
    };
    let mut value = 0u128;
    let mut previous = 0;
    for &byte in digits {
        if byte != b'_' || previous == b'_' {
            let digit = char::from(byte).to_digit(radix)?;
            value = value.saturating_mul(radix.into()).saturating_add(digit.into());
        }
        previous = byte;
    }
    let value = i128::try_from(value).unwrap_or(i128::MAX);
    previous.is_ascii_hexdigit().then_some(if negative { -value } else { value })
}

pub fn parse(input: &str, ty: Type) -> Result<i64> {
    let plain = input.parse::<i64>().ok().map(i128::from);
    let value =
        plain.or_else(|| parse_digits(text::trim_space(input))).ok_or_else(|| Error::invalid_input(ty, input))?;
    match narrow(value, ty) {
        Ok(value) => Ok(value),
        Err(_) => bail!(NUMERIC_VALUE_OUT_OF_RANGE, "value \"{input}\" is out of range for type {ty}"),
    }
}

pub fn write(value: i64, out: &mut String) {
    text::push(out, itoa::Buffer::new().format(value));
}

/// Appends a number with zeros in front of it, up to `width` digits.
pub fn write_padded(value: i64, width: usize, out: &mut String) {
    if let (2, 0..100) = (width, value) {
        // The masks tell the compiler that these are ASCII.
        out.push(char::from(b'0' | ((value as u8 / 10) & 15)));
        return out.push(char::from(b'0' | ((value as u8 % 10) & 15)));
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value.unsigned_abs());
    if value < 0 {
        out.push('-');
    }
    (digits.len()..width).for_each(|_| out.push('0'));
    text::push(out, digits);
}
