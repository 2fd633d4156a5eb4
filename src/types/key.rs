//! Sort keys: text whose bytes are ordered, and equal, exactly as the values that it was made from.
//!
//! A type whose own text does not sort rightly is stored as its key, a NUL and its text. No key starts another, so the
//! keys of a value's parts can simply follow one another.

use super::{Type, Value, float, text};

/// The value to store. SQL's text holds no NUL, and no key does.
pub fn keyed(key: String, text: &str) -> Value {
    Value::Text(key + "\0" + text)
}

/// The key and the text of a stored value.
pub fn split(stored: &str) -> (&str, &str) {
    text::find_byte(stored.as_bytes(), 0).map_or(("", ""), |end| (&stored[..end], &stored[end + 1..]))
}

/// Appends the key of a value. NULL comes last.
pub fn push(value: &Value, ty: Type, key: &mut String) {
    key.push(if value.is_null() { '3' } else { '2' });
    match *value {
        Value::Null => {}
        Value::Bool(value) => push_integer(value.into(), key),
        Value::Int(value) => push_integer(value.into(), key),
        Value::Float(value) => push_integer(float::rank(value).into(), key),
        Value::Interval(value) => push_integer(value.key(), key),
        Value::Numeric(ref value) if !value.is_finite() => {
            push_integer(if value.is_nan() { 3 } else { 2 * value.signum() }.into(), key)
        }
        Value::Numeric(ref value) => {
            // The sign, then where the point is, then the digits. Below zero, more of either makes a smaller number.
            let (sign, digits) = (value.signum(), value.significant_digits());
            push_integer(sign.into(), key);
            push_integer((sign * (value.exponent() + 1)).into(), key);
            let digits = digits.bytes().chain([b'/']);
            key.extend(digits.map(|digit| char::from(if sign < 0 { b'0' + b'9' - digit } else { digit })));
        }
        Value::Text(ref text) => push_text(ty.storage().compared(text), key),
    }
}

/// The text and a mark for its end, which is less than any character once the lowest are escaped.
pub fn push_text(text: &str, key: &mut String) {
    if text.bytes().any(|byte| byte <= 2) {
        text.chars().for_each(|c| key.extend((c <= '\u{2}').then_some('\u{2}').into_iter().chain([c])));
    } else {
        key.push_str(text);
    }
    key.push('\u{1}');
}

/// A letter for the sign and the number of digits, and then the digits.
pub fn push_integer(value: i128, key: &mut String) {
    let digits = (i128::BITS - if value < 0 { !value } else { value }.leading_zeros()).div_ceil(4).max(1);
    let (mut written, halves) = ([0; 33], [value as u64, (value >> 64) as u64]);
    written[0] = if value < 0 { b'P' - digits as u8 } else { b'P' + digits as u8 };
    for (place, byte) in written[1..=digits as usize].iter_mut().rev().enumerate() {
        *byte = b"0123456789abcdef"[(halves[place / 16 % 2] >> (place % 16 * 4)) as usize & 15];
    }
    // SAFETY: the letter and the digits are ASCII.
    text::push(key, unsafe { str::from_utf8_unchecked(&written[..=digits as usize]) });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_ordered_as_their_values() {
        let samples = [
            (Type::Int8, "-9223372036854775808 -257 -256 -17 -16 -1 0 1 15 16 255 256 9223372036854775807"),
            (
                Type::Numeric(None),
                "-inf -1e50 -100 -99.5 -10.01 -10 -10.000 -0.11 -0.1 -0.09 0 0.00 1e-300 0.09 0.1 0.10 0.11 9 10 10.01 1e50 inf NaN",
            ),
            (Type::Float8, "-Infinity -1e300 -1 -0 0 1e-300 1 Infinity NaN"),
            (Type::Text, " \u{1} \u{1}a \u{2} \u{3} a a\u{1} aa b é"),
            (Type::Interval, "-1year 0 24h 1d 1mon"),
        ];
        for (ty, texts) in samples {
            let values: Vec<_> =
                texts.split(' ').map(|text| Value::parse(text, ty).unwrap()).chain([Value::Null]).collect();
            // What follows a key must not change its order.
            let key = |value, tail: &str| {
                let mut key = String::new();
                push(value, ty, &mut key);
                key + tail
            };
            for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
                assert_eq!(
                    key(a, "~").cmp(&key(b, "!")),
                    a.compare(b, ty).then(std::cmp::Ordering::Greater),
                    "{a:?} {b:?}"
                );
            }
        }
    }
}
