//! A numeric to and from text, and to and from floats, which go by way of their digits.

use std::fmt;

use num_bigint::BigInt;
use serde::de::{self, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::numeric::overflow;
use super::numeric_long::{Long, MAX_SCALE, MAX_WHOLE_DIGITS};
use super::{Category, Definition, Error, Kind, Numeric, POWERS_OF_TEN, Result, Storage, Type, Value, integer, text};
use crate::bail;

pub const NUMERIC: Definition = Definition {
    name: "numeric",
    category: Category::Number,
    storage: Storage::Numeric,
    check_parameters,
    input: |text, ty, _| Numeric::read(text, declared(ty)).map(Value::Numeric),
    output: |value, _, _, out| value.numeric().write(out),
    fit: |value, ty| {
        declared(ty)
            .map_or(Ok(value.numeric()), |(precision, scale)| value.numeric().fit(precision, scale))
            .map(Value::Numeric)
    },
    ..Definition::PLAIN
};

/// The precision and the scale.
fn declared(ty: Type) -> Option<(i32, i32)> {
    match ty {
        Type::Numeric(declared) => declared.map(|(precision, scale)| (precision.into(), scale.into())),
        _ => ty
            .parameters()
            .get()
            .split_first()
            .map(|(precision, rest)| (*precision, rest.first().copied().unwrap_or(0))),
    }
}

fn check_parameters(_: Kind, parameters: &[i64]) -> Result<()> {
    match *parameters {
        [_, _, _, ..] => bail!(INVALID_PARAMETER_VALUE, "invalid NUMERIC type modifier"),
        [precision @ (..1 | 1001..), ..] => {
            bail!(INVALID_PARAMETER_VALUE, "NUMERIC precision {precision} must be between 1 and 1000")
        }
        [_, scale @ (..-1000 | 1001..)] => {
            bail!(INVALID_PARAMETER_VALUE, "NUMERIC scale {scale} must be between -1000 and 1000")
        }
        _ => Ok(()),
    }
}

impl Numeric {
    pub fn parse(input: &str) -> Result<Numeric> {
        Numeric::read(input, None)
    }

    /// Reads what a column holds, which for a sum of squares may be about twice as long as the limits allow.
    pub fn parse_stored(input: &str) -> Result<Numeric> {
        Numeric::read_within(input, 2 * MAX_WHOLE_DIGITS + 40, 2 * MAX_SCALE, false)
    }

    fn read(input: &str, declared: Option<(i32, i32)>) -> Result<Numeric> {
        let value = Numeric::read_within(input, MAX_WHOLE_DIGITS, MAX_SCALE, declared.is_some())?;
        if let Some((precision, scale)) = declared { value.fit(precision, scale) } else { Ok(value) }
    }

    fn read_within(input: &str, most_whole_digits: i32, most_decimals: i32, is_rounded: bool) -> Result<Numeric> {
        let trimmed = text::trim_space(input);
        let (negative, unsigned) = integer::split_sign(trimmed);
        let value = match read_short(unsigned) {
            Some(value) => value,
            None if trimmed.eq_ignore_ascii_case("nan") => Numeric::NaN,
            None if unsigned.eq_ignore_ascii_case("inf") || unsigned.eq_ignore_ascii_case("infinity") => {
                Numeric::Infinity { negative: false }
            }
            None => read_long(unsigned, most_whole_digits, most_decimals, is_rounded)
                .ok_or_else(|| Error::invalid_input(Type::Numeric(None), input))??,
        };
        Ok(if negative { value.negate() } else { value })
    }

    pub fn write(&self, out: &mut String) {
        let (mut buffer, long) = (itoa::Buffer::new(), &mut String::new());
        let digits = match self {
            Numeric::Short { digits, .. } => match u64::try_from(digits.unsigned_abs()) {
                Ok(small) => buffer.format(small),
                Err(_) => buffer.format(digits.unsigned_abs()),
            },
            Numeric::Long(value) => {
                *long = value.digits.magnitude().to_str_radix(10);
                long
            }
            Numeric::Infinity { .. } => "Infinity",
            Numeric::NaN => "NaN",
        };
        let scale = self.scale() as usize;
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
        if self.signum() < 0 {
            out.push('-');
        }
        text::push(out, if whole.is_empty() { "0" } else { whole });
        if scale > 0 {
            out.push('.');
            (fraction.len()..scale).for_each(|_| out.push('0'));
            text::push(out, fraction);
        }
    }

    /// The digits of a finite number, without the zeros at either end.
    pub fn significant_digits(&self) -> String {
        self.to_string().replace(['-', '.'], "").trim_matches('0').to_owned()
    }

    /// Keeps the fifteen digits that a `double precision` is sure to have.
    pub fn from_f64(value: f64) -> Result<Numeric> {
        Numeric::from_float(value, 15)
    }

    pub fn from_float(value: f64, digits: usize) -> Result<Numeric> {
        match rounded_digits(value.abs(), digits) {
            Some((digits, scale)) => Ok(Numeric::new((if value < 0.0 { -digits } else { digits }).into(), scale)),
            None => Ok(Numeric::parse(&format!("{value:.*e}", digits - 1))?.normalize()),
        }
    }

    /// The nearest float, which may be infinite.
    pub fn to_f64(&self) -> f64 {
        match self.short() {
            // One division is correctly rounded if both its operands are exact.
            Some((digits, scale @ ..=22)) if digits.unsigned_abs() < 1 << 53 => {
                digits as i64 as f64 / POWERS_OF_TEN[usize::from(scale)] as f64
            }
            _ => self.to_string().parse().unwrap_or(f64::NAN),
        }
    }
}

/// A float of ordinary size rounded to so many digits, without the zeros at the end. In 128 bits this is exact.
fn rounded_digits(value: f64, count: usize) -> Option<(i64, u8)> {
    let (mantissa, exponent) = (value.to_bits() & ((1 << 52) - 1) | 1 << 52, (value.to_bits() >> 52) as i32 - 1023);
    // 1233 / 4096 is just under log10(2), so this guess is right or one too many.
    let mut scale =
        usize::try_from(count as i32 - 1 - ((exponent * 1233) >> 12)).ok().filter(|it| (1..=22).contains(it))?;
    let (scaled, shift) = (|scale: usize| u128::from(mantissa) * POWERS_OF_TEN[scale] as u128, 52 - exponent);
    scale -= usize::from(scaled(scale) >> shift >= POWERS_OF_TEN[count] as u128);
    let exact = scaled(scale);
    // A half goes to the even neighbour.
    let mut digits = ((exact + (1 << (shift - 1)) - 1 + (exact >> shift & 1)) >> shift) as i64;
    while scale > 0 && digits % 10 == 0 {
        (digits, scale) = (digits / 10, scale - 1);
    }
    Some((digits, scale as u8))
}

/// The usual text: at most 38 digits and a point, and perhaps an exponent that leaves some of them after the point.
fn read_short(text: &str) -> Option<Numeric> {
    // Digits gather in a machine word, and move to the wide total eighteen at a time.
    let (mut total, mut group, mut count, mut point, mut exponent) = (0i128, 0u64, 0usize, None, 0);
    for (position, byte) in text.bytes().enumerate() {
        match byte {
            b'0'..=b'9' if count < 38 => {
                (group, count) = (group * 10 + u64::from(byte - b'0'), count + 1);
                if count % 18 == 0 {
                    (total, group) = (total * POWERS_OF_TEN[18] + i128::from(group), 0);
                }
            }
            b'.' if point.is_none() => point = Some(count),
            b'e' | b'E' => {
                exponent = text[position + 1..].parse::<i16>().ok()?.into();
                break;
            }
            _ => return None,
        }
    }
    let scale = u8::try_from(point.map_or(0, |point| count - point) as i32 - exponent).ok()?;
    (count > 0).then(|| Numeric::new(total * POWERS_OF_TEN[count % 18] + i128::from(group), scale))
}

/// The text without the underscores that may stand between digits; `None` if it holds anything else.
fn plain_digits(text: &str, radix: u32) -> Option<String> {
    let is_valid = |group: &str| !group.is_empty() && group.chars().all(|c| c.is_digit(radix));
    (text.is_empty() || text.split('_').all(is_valid)).then(|| text.replace('_', ""))
}

/// `None` for bad syntax. A value that is to be rounded may have any number of decimals.
#[cold]
fn read_long(text: &str, most_whole_digits: i32, most_decimals: i32, is_rounded: bool) -> Option<Result<Numeric>> {
    let text = text.to_ascii_lowercase();
    for (prefix, radix) in [("0x", 16u32), ("0o", 8), ("0b", 2)] {
        if let Some(rest) = text.strip_prefix(prefix) {
            let digits = plain_digits(rest.strip_prefix('_').unwrap_or(rest), radix)?;
            return Some(Long::new(BigInt::parse_bytes(digits.as_bytes(), radix)?, 0).finish());
        }
    }
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (negative, exponent) = integer::split_sign(exponent);
    let (fraction, exponent) = (plain_digits(fraction, 10)?, plain_digits(exponent, 10).filter(|it| !it.is_empty())?);
    let digits = Some(plain_digits(whole, 10)? + &fraction).filter(|digits| !digits.is_empty())?;
    let Ok(exponent @ ..0x4000_0000) = exponent.parse::<i64>() else { return Some(Err(overflow())) };
    let (digits, scale) =
        (digits.trim_start_matches('0'), fraction.len() as i64 + if negative { exponent } else { -exponent });
    // The limits are checked on the text, since to convert a great many digits takes long.
    let excess = (scale - i64::from(most_decimals)).max(0);
    if excess > 0 && !is_rounded || !digits.is_empty() && digits.len() as i64 - scale > most_whole_digits.into() {
        return Some(Err(overflow()));
    }
    let kept = &digits[..digits.len().saturating_sub(excess as usize)];
    Some(Ok(
        Long::new(BigInt::parse_bytes(kept.as_bytes(), 10).unwrap_or_default(), (scale - excess) as i32).into_numeric()
    ))
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.write_str(&text)
    }
}

/// In a message, a short numeric is its digits and its scale. Any other is this in place of digits, and then its text.
const NOT_SHORT: i128 = i128::MIN;

impl Serialize for Numeric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.short() {
            Some(parts) => parts.serialize(serializer),
            None => (NOT_SHORT, self.to_string()).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Numeric {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Numeric, D::Error> {
        struct Pair;
        impl<'de> de::Visitor<'de> for Pair {
            type Value = Numeric;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a numeric")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<Numeric, A::Error> {
                let value = match pair.next_element()? {
                    Some(NOT_SHORT) => {
                        pair.next_element::<String>()?.and_then(|text| Numeric::parse_stored(&text).ok())
                    }
                    Some(digits) if Numeric::holds(digits) => {
                        pair.next_element()?.map(|scale| Numeric::new(digits, scale))
                    }
                    _ => None,
                };
                value.ok_or_else(|| de::Error::custom("a malformed numeric"))
            }
        }
        deserializer.deserialize_tuple(2, Pair)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    #[test]
    fn a_float_keeps_the_digits_that_it_prints_with() {
        let mut random = Random(1);
        for exponent in (-35..60).cycle().take(100_000) {
            let (bits, power) = (1 + random.below(53), 10f64.powi(exponent / 3));
            let drawn = (random.draw() >> (64 - bits) | 1) as f64 * 2f64.powi(exponent - bits as i32);
            for (value, digits) in
                [(drawn, 15), (-drawn, 6), (power, 15), (power.next_down(), 15), (power.next_up(), 6)]
            {
                let printed = Numeric::parse(&format!("{value:.*e}", digits - 1)).unwrap().normalize();
                assert_eq!(Numeric::from_float(value, digits).unwrap(), printed, "{value}");
            }
        }
    }
}
