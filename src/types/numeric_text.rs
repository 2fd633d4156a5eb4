//! A numeric to and from text, and to and from floats, which go by way of their digits.

use arrow_buffer::i256;

use super::numeric::overflow;
use super::{Category, Definition, Error, Kind, Numeric, POWERS_OF_TEN, Result, Storage, Type, Value, integer, text};

pub const NUMERIC: Definition = Definition {
    name: "numeric",
    category: Category::Number,
    storage: Storage::Numeric,
    check_parameters,
    input: |text, ty, _| match ty {
        Type::Numeric(Some((precision, scale))) => Numeric::parse_to_fit(text, precision, scale).map(Value::Numeric),
        _ => Numeric::parse(text).map(Value::Numeric),
    },
    output: |value, _, _, out| value.numeric().write(out),
    ..Definition::PLAIN
};

fn check_parameters(_: Kind, parameters: &[i64]) -> Result<()> {
    match *parameters {
        [_, _, _, ..] => crate::bail!(INVALID_PARAMETER_VALUE, "invalid NUMERIC type modifier"),
        [precision @ (..1 | 1001..), ..] => {
            crate::bail!(INVALID_PARAMETER_VALUE, "NUMERIC precision {precision} must be between 1 and 1000")
        }
        [(39..), ..] => Err(Error::unsupported("a numeric of more than 38 digits")),
        [_, (..0)] => Err(Error::unsupported("a numeric with a negative scale")),
        [precision, scale] if scale > precision => {
            Err(Error::unsupported("a numeric whose scale exceeds its precision"))
        }
        _ => Ok(()),
    }
}

impl Numeric {
    pub fn parse(input: &str) -> Result<Numeric> {
        Numeric::read(input, true)
    }

    /// Reads a `numeric(precision, scale)`, which rounds however many decimals the text has.
    pub fn parse_to_fit(input: &str, precision: u8, scale: u8) -> Result<Numeric> {
        let value = Numeric::read(input, false)?;
        let value = if value.scale > scale || value.length() < 38 { value } else { Numeric::parse(input)? };
        value.fit(precision, scale)
    }

    fn read(input: &str, is_exact: bool) -> Result<Numeric> {
        let trimmed = text::trim_space(input);
        let (negative, unsigned) = integer::split_sign(trimmed);
        if let Some((digits, scale)) = parse_decimal(unsigned) {
            let digits = if negative { digits.wrapping_neg() } else { digits };
            return Numeric::from_wide(digits, scale)
                .or_else(|error| if is_exact { Err(error) } else { Numeric::approximate(digits, scale) });
        }
        if ["nan", "inf", "infinity"].iter().any(|word| unsigned.eq_ignore_ascii_case(word)) {
            return Err(not_finite());
        }
        let digits = integer::parse_digits(trimmed).ok_or_else(|| Error::invalid_input(Type::Numeric(None), input))?;
        if Numeric::holds(digits) { Ok(Numeric::new(digits, 0)) } else { Err(overflow()) }
    }

    pub fn write(self, out: &mut String) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.digits.unsigned_abs());
        let scale = usize::from(self.scale);
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
        if self.digits < 0 {
            out.push('-');
        }
        out.push_str(if whole.is_empty() { "0" } else { whole });
        if scale > 0 {
            out.push('.');
            out.extend(std::iter::repeat_n('0', scale - fraction.len()));
            out.push_str(fraction);
        }
    }

    /// Keeps the fifteen digits that a `double precision` is sure to have.
    pub fn from_f64(value: f64) -> Result<Numeric> {
        Numeric::from_float(value, 15)
    }

    pub fn from_float(value: f64, digits: usize) -> Result<Numeric> {
        if !value.is_finite() {
            return Err(not_finite());
        }
        Ok(Numeric::parse(&format!("{value:.*e}", digits - 1))?.normalize())
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        // One division is correctly rounded if both its operands are exact.
        if self.digits.unsigned_abs() < 1 << 53 && self.scale <= 22 {
            return self.digits as i64 as f64 / POWERS_OF_TEN[usize::from(self.scale)] as f64;
        }
        self.to_string().parse().unwrap_or(f64::NAN)
    }
}

impl std::fmt::Display for Numeric {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.write_str(&text)
    }
}

fn not_finite() -> Error {
    Error::unsupported("NaN or Infinity as a numeric")
}

/// The digits and scale of `12.5e3`. Of the digits past the 72nd, it matters only whether any is not zero.
fn parse_decimal(text: &str) -> Option<(i256, i32)> {
    const GROUP: u64 = 10u64.pow(18);
    let (mantissa, exponent) = match text.bytes().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(mark) => (&text.as_bytes()[..mark], text[mark + 1..].parse::<i64>().ok()?),
        None => (text.as_bytes(), 0),
    };
    // Digits gather in a machine word, and move to the wide total eighteen at a time.
    let (mut total, mut groups, mut group, mut unit) = (i256::ZERO, 0, 0u64, 1u64);
    let widen = |word: u64| i256::from_i128(word.into());
    let (mut scale, mut seen_point, mut seen_digit) = (0i64, false, false);
    for (position, &byte) in mantissa.iter().enumerate() {
        match byte {
            b'0'..=b'9' if groups == 4 => {
                scale -= i64::from(!seen_point);
                total = if byte == b'0' { total } else { total | i256::ONE };
            }
            b'0'..=b'9' => {
                seen_digit = true;
                scale += i64::from(seen_point);
                group = group * 10 + u64::from(byte - b'0');
                unit *= if group == 0 && groups == 0 { 1 } else { 10 };
                if unit == GROUP {
                    total = total.wrapping_mul(widen(unit)).wrapping_add(widen(group));
                    (groups, group, unit) = (groups + 1, 0, 1);
                }
            }
            b'.' if !seen_point => seen_point = true,
            b'_' if position > 0
                && mantissa[position - 1].is_ascii_digit()
                && mantissa.get(position + 1).is_some_and(u8::is_ascii_digit) => {}
            _ => return None,
        }
    }
    let digits = if groups == 0 { widen(group) } else { total.wrapping_mul(widen(unit)).wrapping_add(widen(group)) };
    seen_digit.then_some((digits, scale.saturating_sub(exponent).clamp(-100_000, 100_000) as i32))
}
