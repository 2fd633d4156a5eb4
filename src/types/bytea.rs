//! `bytea`. It is stored as it prints, since hexadecimal digits sort as the bytes that they stand for do.

use super::{Cast, Coercion, Definition, Error, Formats, Kind, Result, SqlState, Type, Value, hash};
use crate::bail;

pub const BYTEA: Definition = Definition {
    name: "bytea",
    input,
    hash: |value, _| hash::of_bytes(&load(value.text())),
    casts: &[
        cast(Type::Int2, TYPE, |value, _, _| Ok(store(&value.int().to_be_bytes()[6..]))),
        cast(Type::Int4, TYPE, |value, _, _| Ok(store(&value.int().to_be_bytes()[4..]))),
        cast(Type::Int8, TYPE, |value, _, _| Ok(store(&value.int().to_be_bytes()))),
        cast(TYPE, Type::Int2, to_integer),
        cast(TYPE, Type::Int4, to_integer),
        cast(TYPE, Type::Int8, to_integer),
    ],
    ..Definition::PLAIN
};

const TYPE: Type = Type::of(Kind::Bytea);

const fn cast(from: Type, to: Type, call: fn(&Value, Type, &Formats) -> Result<Value>) -> Cast {
    Cast { from, to, needs: Coercion::Explicit, call }
}

fn input(text: &str, _: Type, _: &Formats) -> Result<Value> {
    Ok(store(&text.strip_prefix("\\x").map_or_else(|| from_escapes(text), from_hex)?))
}

pub fn load(stored: &str) -> Vec<u8> {
    let digit = |digit: u8| (digit & 15) + 9 * (digit >> 6);
    stored.as_bytes().as_chunks().0.iter().skip(1).map(|[high, low]| digit(*high) << 4 | digit(*low)).collect()
}

pub fn store(bytes: &[u8]) -> Value {
    let mut text = String::from("\\x");
    push_hex(bytes, &mut text);
    Value::Text(text)
}

pub fn push_hex(bytes: &[u8], out: &mut String) {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    out.extend(digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])));
}

/// Pairs of digits, with any space between the pairs.
pub fn from_hex(text: &str) -> Result<Vec<u8>> {
    let digit = |c: Option<char>| match c.map(|c| c.to_digit(16).ok_or(c)) {
        Some(Ok(digit)) => Ok(digit as u8),
        Some(Err(c)) => bail!(INVALID_PARAMETER_VALUE, "invalid hexadecimal digit: \"{c}\""),
        None => bail!(INVALID_PARAMETER_VALUE, "invalid hexadecimal data: odd number of digits"),
    };
    let (mut characters, mut bytes) = (text.chars(), Vec::with_capacity(text.len() / 2));
    while let Some(high) = characters.find(|c| !matches!(c, ' ' | '\t' | '\n' | '\r')) {
        bytes.push(digit(Some(high))? << 4 | digit(characters.next())?);
    }
    Ok(bytes)
}

/// The older form, in which a backslash is doubled and any byte may be written as `\ooo`.
pub fn from_escapes(text: &str) -> Result<Vec<u8>> {
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    loop {
        let (byte, used) = match *rest {
            [] => return Ok(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', ..] => {
                return Err(Error::new(SqlState::INVALID_TEXT_REPRESENTATION, "invalid input syntax for type bytea"));
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[used..];
    }
}

/// The highest byte comes first.
fn to_integer(value: &Value, to: Type, _: &Formats) -> Result<Value> {
    let (bytes, width) = (load(value.text()), to.fixed_width().unwrap_or(8));
    if bytes.len() > width as usize {
        return Err(Error::out_of_range(to));
    }
    let spare = 64 - 8 * width;
    Ok(Value::Int(bytes.iter().fold(0, |all: i64, byte| all << 8 | i64::from(*byte)) << spare >> spare))
}
