//! Numbers as people write them: `1234.5`, `1.234,5`, `$1,234.50`, `(5.00)`, `12 %`, `1 200,- kr`.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// What comes before the decimals.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub fn named(name: &str) -> Option<Mark> {
        [Mark::Point, Mark::Comma].into_iter().find(|mark| name == mark.sign().to_string())
    }

    pub fn sign(self) -> char {
        if self == Mark::Point { '.' } else { ',' }
    }

    pub fn other(self) -> Mark {
        if self == Mark::Point { Mark::Comma } else { Mark::Point }
    }
}

/// `digits / 10^scale`.
#[derive(Clone, Copy, Default)]
pub struct Number {
    pub digits: i128,
    pub scale: i16,
    /// How many digits there are, without leading zeros.
    pub length: i16,
    /// Whether it is written as only a code would be, such as `02134` or `+4930123456`.
    pub is_code: bool,
    pub is_grouped: bool,
    /// Its unit's place among the [`units`], from 1.
    unit: u8,
}

/// A cell's number, by the decimal mark of its column.
#[derive(Clone, Copy)]
pub enum Reading {
    Either(Number),
    Only(Mark, Number),
    /// Such as `1.234`: the number if this mark is the decimal one. If not, it is a thousand times as much.
    Ambiguous(Mark, Number),
}

/// Currencies may also come before the number.
const SIGNS: &[&str] = &[
    "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "₪", "₫", "₴", "₦", "₱", "฿", "₡", "₲", "₵", "₸", "₼", "₾", "₭", "₮", "৳",
    "៛", "R$", "US$", "A$", "AU$", "C$", "CA$", "HK$", "MX$", "NT$", "NZ$", "RD$", "S$", "CN¥", "JP¥", "E£", "USD",
    "EUR", "GBP", "CHF",
];
/// These could also begin a code, such as `R100` or `CAD-7`.
const CURRENCY_NAMES: &[&str] = &[
    "kr", "kr.", "Kr", "Kr.", "zł", "Kč", "Ft", "lei", "kn", "din.", "лв.", "руб", "руб.", "р.", "грн", "грн.", "ден.",
    "Fr.", "TL", "R", "RM", "Rp", "Rs", "Rs.", "S/", "S/.", "Ksh", "đ", "円", "元", "원", "Euro", "AED", "ARS", "AUD",
    "BDT", "BGN", "BRL", "CAD", "CLP", "CNY", "COP", "CZK", "DKK", "EGP", "GHS", "HKD", "HUF", "IDR", "ILS", "INR",
    "ISK", "JPY", "KES", "KRW", "KWD", "KZT", "LKR", "MAD", "MXN", "MYR", "NGN", "NOK", "NZD", "PEN", "PHP", "PKR",
    "PLN", "QAR", "RON", "RSD", "RUB", "SAR", "SEK", "SGD", "THB", "TRY", "TWD", "UAH", "UYU", "VND", "ZAR",
];
const MEASURES: [&str; 25] = [
    "%", "kg", "mg", "g", "km", "cm", "mm", "ms", "min", "m", "s", "kWh", "kwh", "h", "ml", "l", "Hz", "kB", "KB",
    "MB", "GB", "°C", "°F", "V", "W",
];
const MAX_DIGITS: i16 = 38;

const POWERS_OF_TEN: [i64; 19] = {
    let (mut powers, mut exponent) = ([1; 19], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

fn units() -> impl Iterator<Item = &'static str> {
    SIGNS.iter().chain(CURRENCY_NAMES).chain(&MEASURES).copied()
}

pub fn is_unit(text: &str) -> bool {
    units().any(|unit| unit.eq_ignore_ascii_case(text))
}

impl Number {
    pub fn unit(&self) -> &'static str {
        self.unit.checked_sub(1).and_then(|place| units().nth(place.into())).unwrap_or("")
    }

    fn is_money(&self) -> bool {
        (1..=SIGNS.len() + CURRENCY_NAMES.len()).contains(&self.unit.into())
    }

    #[inline(always)]
    pub fn has_unit_of(&self, other: &Number) -> bool {
        self.unit == other.unit
    }

    /// Whether the two belong in one column. Accountants give the currency of only some amounts, so it is taken over.
    pub fn share_unit(&mut self, other: &Number) -> bool {
        if self.unit == 0 && other.is_money() {
            self.unit = other.unit;
        }
        self.has_unit_of(other) || other.unit == 0 && self.is_money()
    }

    /// Its digits with so many decimals, if none is lost.
    #[inline(always)]
    pub fn at_scale(&self, scale: u8) -> Option<i128> {
        match i16::from(scale) - self.scale {
            0 => Some(self.digits),
            shift @ 1..=18 if self.length + shift <= 18 => {
                Some((self.digits as i64 * POWERS_OF_TEN[shift as usize]).into())
            }
            shift => self.shifted(shift),
        }
    }

    fn shifted(&self, shift: i16) -> Option<i128> {
        let factor = 10i128.checked_pow(shift.unsigned_abs().into())?;
        if shift > 0 {
            self.digits.checked_mul(factor)
        } else {
            (self.digits % factor == 0).then(|| self.digits / factor)
        }
    }

    pub fn to_f64(self) -> Option<f64> {
        // One division is correctly rounded if both its operands are exact.
        if self.length <= 15 && (0..=18).contains(&self.scale) {
            return Some(self.digits as i64 as f64 / POWERS_OF_TEN[self.scale as usize] as f64);
        }
        let (mut text, mut integer) = ([b'e'; 64], itoa::Buffer::new());
        let digits = integer.format(self.digits);
        let exponent_at = digits.len() + 1;
        text[..digits.len()].copy_from_slice(digits.as_bytes());
        let exponent = integer.format(-self.scale);
        text[exponent_at..][..exponent.len()].copy_from_slice(exponent.as_bytes());
        str::from_utf8(&text[..exponent_at + exponent.len()]).ok()?.parse().ok().filter(|value: &f64| value.is_finite())
    }
}

impl Reading {
    /// The usual form, quickly: up to 18 digits, with a minus and one mark at most.
    #[inline(always)]
    pub fn of_plain(text: &[u8]) -> Option<Reading> {
        let (is_negative, text) = if let [b'-', rest @ ..] = text { (true, rest) } else { (false, text) };
        let (mut digits, mut whole) = (0i64, text.len());
        for (at, &byte) in text.iter().enumerate() {
            match byte.wrapping_sub(b'0') {
                digit @ ..10 => digits = digits.wrapping_mul(10).wrapping_add(digit.into()),
                _ if matches!(byte, b'.' | b',') && whole == text.len() => whole = at,
                _ => return None,
            }
        }
        let scale = text.len().saturating_sub(whole + 1);
        let zeros = text.iter().take_while(|byte| **byte <= b'0').count();
        let length = whole + scale + usize::from(zeros > whole) - zeros;
        if whole == 0 || length > 18 || scale > 38 || whole + 1 == text.len() {
            return None;
        }
        let number = Number {
            digits: if is_negative { -digits } else { digits }.into(),
            scale: scale as i16,
            length: length as i16,
            is_code: text[0] == b'0' && whole > 1,
            ..Number::default()
        };
        let Some(&mark) = text.get(whole) else { return Some(Reading::Either(number)) };
        let mark = if mark == b'.' { Mark::Point } else { Mark::Comma };
        let is_ambiguous = scale == 3 && whole <= 3 && text[0] != b'0';
        Some(if is_ambiguous { Reading::Ambiguous(mark, number) } else { Reading::Only(mark, number) })
    }

    pub fn of(text: &str) -> Option<Reading> {
        if text.is_ascii() {
            return Reading::of_narrow(text);
        }
        // Full-width digits and no-break spaces become their plain forms. Superscripts must not.
        let narrow = |c: char| match c {
            '\u{2212}' | '–' | '—' => '-',
            '’' => '\'',
            '\u{ff01}'..='\u{ffe6}' => c.nfkc().next().unwrap_or(c),
            _ if c.is_whitespace() => ' ',
            _ => c,
        };
        Reading::of_narrow(&text.chars().map(narrow).collect::<String>())
    }

    fn of_narrow(text: &str) -> Option<Reading> {
        let is_digit = |c: char| c.is_ascii_digit();
        let Some((first, last)) = text.find(is_digit).zip(text.rfind(is_digit)) else {
            // Accountants write nothing as a dash beside the currency.
            let zero = Number { unit: unit(text, "")?, ..Number::default() };
            return (zero.is_money() && text.matches('-').count() == 1).then_some(Reading::Either(zero));
        };
        // The point of `.5` is the number's, and that of `Rs.5` the unit's.
        let before = text[..first].strip_suffix(['.', ',']).filter(|rest| !rest.ends_with(char::is_alphabetic));
        let (before, after) = (before.unwrap_or(&text[..first]), &text[last + 1..]);
        let (digits, after) = match after.as_bytes() {
            // `5,-` has no cents.
            [b'.' | b',', b'-', ..] => {
                (Cow::from(format!("{}00", &text[before.len()..last + 2])), after[1..].trim_start_matches('-'))
            }
            _ => (Cow::from(&text[before.len()..=last]), after),
        };
        let count = |text: &str, sign: u8| text.bytes().filter(|byte| *byte == sign).count();
        let (brackets, pluses) = (count(before, b'('), count(before, b'+'));
        let minuses = brackets + count(before, b'-') + count(after, b'-');
        if brackets != count(after, b')')
            || before.contains(')')
            || after.contains(['(', '+'])
            || minuses.max(pluses) > 1
        {
            return None;
        }
        let unit = unit(before, after)?;
        let may_be_code =
            usize::from(unit) > SIGNS.len() && before.contains(char::is_alphabetic) && !before.contains([' ', '.']);
        let finish = |number: Number| Number {
            digits: if minuses == 1 { -number.digits } else { number.digits },
            is_code: number.is_code || pluses == 1 && number.scale == 0 && number.length >= 7,
            unit,
            ..number
        };
        let read = |mark| unsigned(&digits, mark).filter(|number| !may_be_code || number.scale == 2).map(finish);
        match [Mark::Point, Mark::Comma].map(read) {
            [Some(point), Some(comma)] if point.scale > comma.scale => Some(Reading::Ambiguous(Mark::Point, point)),
            [Some(point), Some(comma)] if point.scale < comma.scale => Some(Reading::Ambiguous(Mark::Comma, comma)),
            [Some(number), Some(_)] => Some(Reading::Either(number)),
            [Some(point), None] => Some(Reading::Only(Mark::Point, point)),
            [None, comma] => comma.map(|comma| Reading::Only(Mark::Comma, comma)),
        }
    }

    #[inline(always)]
    pub fn with(self, decimal: Mark) -> Option<Number> {
        match self {
            Reading::Either(number) => Some(number),
            Reading::Only(mark, number) | Reading::Ambiguous(mark, number) if mark == decimal => Some(number),
            Reading::Ambiguous(_, number) => Some(Number { scale: 0, is_grouped: true, ..number }),
            Reading::Only(..) => None,
        }
    }
}

/// The unit among the signs and brackets around a number, as [`Number`] holds it. None if other words are there.
fn unit(before: &str, after: &str) -> Option<u8> {
    let (name, among) = match [before, after].map(|text| text.trim_matches([' ', '(', ')', '+', '-'])) {
        ["", ""] => return Some(0),
        ["", name] => (name, usize::MAX),
        [name, ""] | ["$", name] => (name, SIGNS.len() + CURRENCY_NAMES.len()),
        _ => return None,
    };
    units().take(among).position(|unit| unit == name).map(|place| place as u8 + 1)
}

fn unsigned(text: &str, mark: Mark) -> Option<Number> {
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        // `12E3` is more likely a code.
        Some((mantissa, power)) if text.contains(['e', '+', '-', '.', ',']) => {
            (mantissa, Some(power.parse::<i16>().ok()?))
        }
        _ => (text, None),
    };
    let (whole, fraction) = mantissa.split_once(mark.sign()).unwrap_or((mantissa, ""));
    let separator = whole.chars().find(|c| !c.is_ascii_digit());
    let is_well_formed = separator.is_none_or(|separator| exponent.is_none() && is_grouped(whole, separator))
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
        && (!fraction.is_empty() || !whole.is_empty() && whole.len() == mantissa.len())
        && exponent.is_none_or(|exponent| (-400..400).contains(&exponent));
    if !is_well_formed {
        return None;
    }
    let mut number = Number {
        scale: fraction.len() as i16 - exponent.unwrap_or(0),
        is_code: whole.len() > 1 && whole.starts_with('0'),
        is_grouped: separator.is_some(),
        ..Number::default()
    };
    for byte in mantissa.bytes().filter(u8::is_ascii_digit).skip_while(|byte| *byte == b'0') {
        number.length = Some(number.length + 1).filter(|length| *length <= MAX_DIGITS)?;
        number.digits = number.digits * 10 + i128::from(byte - b'0');
    }
    Some(number)
}

/// In thousands, or with commas also in India's lakhs.
fn is_grouped(whole: &str, separator: char) -> bool {
    let (mut groups, least) = (whole.split(separator), if separator == ',' { 2 } else { 3 });
    let has =
        |group: &str, least| (least..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit());
    matches!(separator, ',' | '.' | ' ' | '\'')
        && groups.next().is_some_and(|first| has(first, 1) && !first.starts_with('0'))
        && groups.next_back().is_some_and(|last| has(last, 3))
        && groups.all(|group| has(group, least))
}
