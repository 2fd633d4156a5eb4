//! Intervals as text. Input may be in PostgreSQL's, SQL's or ISO 8601's form; output is in PostgreSQL's.

use super::calendar::MICROS_PER_DAY;
use super::{Category, Definition, Error, Interval, Result, Storage, Type, Unit, Value, datetime, integer, text};
use crate::bail;

pub const INTERVAL: Definition = Definition {
    name: "interval",
    category: Category::Interval,
    storage: Storage::Interval,
    width: Some(16),
    check_parameters: datetime::check_precision,
    input: |text, _, _| Interval::parse(text).map(Value::Interval),
    output: |value, _, _, out| value.interval().write(out),
    ..Definition::PLAIN
};

impl Interval {
    pub fn parse(input: &str) -> Result<Interval> {
        let text = text::trim_space(input).to_ascii_lowercase();
        if integer::split_sign(&text).1 == "infinity" {
            return Err(Error::unsupported("an infinite interval"));
        }
        let mut sum = Sum::default();
        let read = match text.strip_prefix('p') {
            Some(designators) => sum.read_iso(designators),
            None => sum.read_words(&text),
        };
        if read.is_none() || sum.units_seen == 0 {
            return Err(Error::invalid_input(Type::Interval, input));
        }
        match Interval::checked(sum.months, sum.days, sum.micros) {
            Ok(interval) if !sum.overflowed => Ok(interval),
            _ => bail!(INTERVAL_FIELD_OVERFLOW, "interval field value out of range: \"{input}\""),
        }
    }

    pub fn write(self, out: &mut String) {
        let start = out.len();
        let mut after_negative = false;
        let mut begin_part = |negative: bool, out: &mut String| {
            if out.len() > start {
                out.push(' ');
            }
            if negative || after_negative {
                out.push(if negative { '-' } else { '+' });
            }
            after_negative = negative;
        };
        for (count, unit) in [(self.months / 12, " year"), (self.months % 12, " mon"), (self.days, " day")] {
            if count != 0 {
                begin_part(count < 0, out);
                integer::write(count.unsigned_abs().into(), out);
                out.push_str(unit);
                out.push_str(if count == 1 { "" } else { "s" });
            }
        }
        if self.micros != 0 || out.len() == start {
            begin_part(self.micros < 0, out);
            datetime::write_time(self.micros.unsigned_abs(), out);
        }
    }
}

/// The parts read so far. Its methods give `None` for bad syntax.
#[derive(Default)]
struct Sum {
    months: i128,
    days: i128,
    micros: i128,
    /// A bit for each unit, since none may come twice.
    units_seen: u32,
    overflowed: bool,
}

impl Sum {
    /// `1 year 2.5 days 03:04 ago`, `1-2` or `3 04:05:06`. It goes from the right, where a number's unit is.
    fn read_words(&mut self, text: &str) -> Option<()> {
        let text = text.strip_prefix('@').unwrap_or(text).replace("- ", "-").replace("+ ", "+");
        let mut tokens = tokens(&text)?;
        let ago = tokens.pop_if(|last| *last == "ago").is_some();
        let mut unit = Some(Unit::Second);
        let mut unit_awaits_number = false;
        for token in tokens.into_iter().rev() {
            let (negative, unsigned) = integer::split_sign(token);
            let is_word = token.starts_with(|c: char| c.is_ascii_alphabetic());
            if is_word {
                unit = Some(Unit::named(token).filter(|_| !unit_awaits_number)?);
            } else if unsigned.contains(':') {
                self.add_time(negative, unsigned)?;
                unit = Some(Unit::Day);
            } else if let Some((years, months)) = unsigned.split_once('-') {
                self.overflowed |= months.parse::<u32>().ok()? > 11;
                self.add(negative, years, Unit::Year)?;
                self.add(negative, months, Unit::Month)?;
                unit = None;
            } else {
                self.add(negative, unsigned, unit?)?;
                unit = (unit == Some(Unit::Hour)).then_some(Unit::Day);
            }
            unit_awaits_number = is_word;
        }
        if ago {
            (self.months, self.days, self.micros) = (-self.months, -self.days, -self.micros);
        }
        (!unit_awaits_number).then_some(())
    }

    /// `1y2m3dt4h5m6s`.
    fn read_iso(&mut self, text: &str) -> Option<()> {
        let (date, time) = text.split_once('t').unwrap_or((text, ""));
        for (part, is_time) in [(date, false), (time, true)] {
            for field in part.split_inclusive(|c: char| c.is_ascii_alphabetic()) {
                let (number, letter) = field.split_at_checked(field.len() - 1)?;
                let unit = if letter == "m" && !is_time { Unit::Month } else { Unit::named(letter)? };
                let (negative, number) = integer::split_sign(number);
                self.add(negative, number, Some(unit).filter(|unit| unit.micros().is_some() == is_time)?)?;
            }
        }
        Some(())
    }

    /// `h:m`, `h:m:s` or `m:s.fraction`.
    fn add_time(&mut self, negative: bool, text: &str) -> Option<()> {
        let (hours, minutes, seconds) = match text.split(':').collect::<Vec<_>>()[..] {
            [minutes, seconds] if seconds.contains('.') => ("0", minutes, seconds),
            [hours, minutes] => (hours, minutes, "0"),
            [hours, minutes, seconds] => (hours, minutes, seconds),
            _ => return None,
        };
        self.overflowed |= minutes.parse::<u64>().ok()? > 59 || seconds.parse::<f64>().ok()? >= 61.0;
        self.add(negative, hours, Unit::Hour)?;
        self.add(negative, minutes, Unit::Minute)?;
        self.add(negative, seconds, Unit::Second)
    }

    /// Adds a number of units. A fraction spills into the smaller parts, except that years give only whole months.
    fn add(&mut self, negative: bool, number: &str, unit: Unit) -> Option<()> {
        let (whole, fraction) = number.split_at(number.find('.').unwrap_or(number.len()));
        if self.units_seen & (1 << unit as u32) != 0 || !number.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        self.units_seen |= 1 << unit as u32;
        let sign = if negative { -1 } else { 1 };
        let whole = format!("0{whole}").parse::<u128>().ok()?.min(1 << 64) as i128 * sign;
        let fraction = format!("0{fraction}").parse::<f64>().ok()? * sign as f64;
        let spilt_days = match unit {
            Unit::Day | Unit::Week => {
                let days = if unit == Unit::Week { 7 } else { 1 };
                self.days += whole * days;
                fraction * days as f64
            }
            Unit::Month => {
                self.months += whole;
                fraction * 30.0
            }
            Unit::Year | Unit::Decade | Unit::Century | Unit::Millennium => {
                let months = unit.months()?;
                self.months += whole * i128::from(months) + (fraction * months as f64).round_ties_even() as i128;
                0.0
            }
            _ => {
                let micros = unit.micros()?;
                self.micros += whole * i128::from(micros) + (fraction * micros as f64).round_ties_even() as i128;
                0.0
            }
        };
        self.days += spilt_days as i128;
        self.micros += (spilt_days.fract() * MICROS_PER_DAY as f64).round_ties_even() as i128;
        Some(())
    }
}

/// Splits text into words and numbers, which need no space between them.
fn tokens(text: &str) -> Option<Vec<&str>> {
    let mut tokens = Vec::new();
    for mut rest in text.split(|c: char| c.is_ascii_whitespace() || c == ',') {
        while let Some(first) = rest.bytes().next() {
            let length = match first {
                b'a'..=b'z' => rest.bytes().take_while(u8::is_ascii_alphabetic).count(),
                b'0'..=b'9' | b'.' | b'+' | b'-' => {
                    1 + rest.bytes().skip(1).take_while(|byte| matches!(byte, b'0'..=b':' | b'.' | b'-')).count()
                }
                _ => return None,
            };
            tokens.push(&rest[..length]);
            rest = &rest[length..];
        }
    }
    Some(tokens)
}
