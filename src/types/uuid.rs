//! `uuid`. It is stored as it prints, since hexadecimal digits sort as the bytes that they stand for do.

use super::{Definition, Error, Formats, Kind, Result, Routine, Type, Value, hash};

pub const UUID: Definition = Definition {
    name: "uuid",
    width: Some(16),
    input,
    hash: |value, _| hash::of_bytes(&number(value).to_be_bytes()),
    functions: &[Routine {
        name: "uuid_extract_version",
        parameters: &[Type::of(Kind::Uuid)],
        result: Type::Int2,
        call: version,
    }],
    ..Definition::PLAIN
};

/// Takes braces, capitals, and a hyphen after any group of four digits.
fn input(text: &str, ty: Type, _: &Formats) -> Result<Value> {
    let groups = text.strip_prefix('{').and_then(|text| text.strip_suffix('}')).unwrap_or(text).split('-');
    let is_group = |group: &str| {
        !group.is_empty() && group.len().is_multiple_of(4) && group.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let digits = groups.clone().collect::<String>().to_ascii_lowercase();
    if digits.len() != 32 || !groups.into_iter().all(is_group) {
        return Err(Error::invalid_input(ty, text));
    }
    Ok(Value::Text([0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")))
}

fn number(value: &Value) -> u128 {
    value.text().chars().filter_map(|c| c.to_digit(16)).fold(0, |number, digit| number << 4 | u128::from(digit))
}

/// Only the variant of RFC 9562 has a version.
fn version(arguments: &[Value]) -> Result<Value> {
    let number = number(&arguments[0]);
    Ok(if number >> 62 & 0b11 == 0b10 { Value::Int((number >> 76 & 0xF) as i64) } else { Value::Null })
}
