//! Reads intervals in PostgreSQL's, SQL's and ISO 8601's forms.

use super::calendar::MICROS_PER_DAY;
use super::datetime_tokens::{Fault, Shape, clock_time, split_fraction, tokens, whole};
use super::{Interval, Result, Type, Unit, integer};

type Step = Result<(), Fault>;

impl Interval {
    pub fn parse(input: &str) -> Result<Interval> {
        Interval::read(input, None)
    }

    /// The first and last fields of the type, if it names any, say what bare numbers mean.
    pub(super) fn read(input: &str, fields: Option<(Unit, Unit)>) -> Result<Interval> {
        let mut sum = Sum::default();
        let outcome = match input.strip_prefix('P') {
            Some(rest) => sum.read_iso(rest),
            None => sum.read_words(&input.to_ascii_lowercase(), fields),
        };
        outcome.map_err(|fault| fault.error(Type::Interval, input))?;
        sum.infinite.map_or_else(|| Interval::of_parts(sum.years * 12 + sum.months, sum.days, sum.micros), Ok)
    }
}

/// The parts read so far.
#[derive(Default)]
struct Sum {
    years: i128,
    months: i128,
    days: i128,
    micros: i128,
    /// A bit for each unit, since none may come twice.
    units_seen: u32,
    infinite: Option<Interval>,
}

impl Sum {
    /// `1 year 2.5 days 03:04 ago`, `1-2` or `3 04:05:06`. It goes from the right, where a number's unit is.
    fn read_words(&mut self, text: &str, fields: Option<(Unit, Unit)>) -> Step {
        let mut tokens = tokens(text, |word| matches!(word, "y" | "mon" | "d" | "h" | "m" | "s" | "dec"))?;
        if let [(_, word)] = &tokens[..]
            && let (negative, "infinity") = integer::split_sign(word)
        {
            self.infinite = Some(Interval::infinity(negative));
            return Ok(());
        }
        let ago = tokens.pop_if(|last| last.1 == "ago").is_some();
        let (mut unit, mut unit_awaits_number) = (fields.map_or(Unit::Second, |fields| fields.1), false);
        for (shape, token) in tokens.iter().rev() {
            let (negative, unsigned) = integer::split_sign(token);
            let sign = if negative { -1 } else { 1 };
            if *shape == Shape::Word {
                unit = Unit::named(token).filter(|_| !unit_awaits_number).ok_or(Fault::Syntax)?;
            } else if unsigned.contains(':') {
                let micros = clock_time(unsigned, fields == Some((Unit::Minute, Unit::Second)))
                    .and_then(|micros| i64::try_from(micros).map_err(|_| Fault::Field));
                self.add(
                    sign * i128::from(
                        micros.map_err(|fault| if *shape == Shape::Signed { Fault::Syntax } else { fault })?,
                    ),
                    0.0,
                    Unit::Microsecond,
                )?;
                self.claim(Unit::Microsecond, Unit::Hour)?;
                unit = Unit::Day;
            } else if let Some((years, months)) = unsigned.split_once('-') {
                let months @ ..12 = whole(months)? else { return Err(Fault::Field) };
                unit = Unit::Month;
                self.add(sign * i128::from(whole(years)? * 12 + months), 0.0, unit)?;
                self.claim(unit, unit)?;
            } else {
                let (digits, fraction) = split_fraction(unsigned)?;
                let count = format!("0{digits}").parse::<u128>().map_err(|_| {
                    if digits.bytes().all(|byte| byte.is_ascii_digit()) { Fault::Field } else { Fault::Syntax }
                })?;
                self.add(sign * count.min(1 << 64) as i128, sign as f64 * fraction, unit)?;
                self.claim(if unit == Unit::Second && fraction != 0.0 { Unit::Microsecond } else { unit }, unit)?;
                unit = if unit == Unit::Hour { Unit::Day } else { unit };
            }
            unit_awaits_number = *shape == Shape::Word;
        }
        if unit_awaits_number || self.units_seen == 0 {
            return Err(Fault::Syntax);
        }
        if ago {
            (self.years, self.months, self.days, self.micros) = (-self.years, -self.months, -self.days, -self.micros);
        }
        self.check()
    }

    /// What follows the `P` of `P1Y2M3DT4H5M6S`, `P0001-02-03T04:05:06` or `P00010203T040506`.
    fn read_iso(&mut self, text: &str) -> Step {
        if text.is_empty() {
            return Err(Fault::Syntax);
        }
        let (date, time) = text.split_once('T').unwrap_or((text, ""));
        self.read_iso_part(date, "YMDW", &[Unit::Year, Unit::Month, Unit::Day, Unit::Week], '-', 8)?;
        self.read_iso_part(time, "HMS", &[Unit::Hour, Unit::Minute, Unit::Second], ':', 6)
    }

    fn read_iso_part(&mut self, text: &str, letters: &str, units: &[Unit], mark: char, packed_length: usize) -> Step {
        let (mut rest, mut unlabelled, mut has_letters) = (text, units[..3].iter(), false);
        while !rest.is_empty() {
            // A minus sign belongs to the number at its start and in its exponent.
            let continues = |(at, c): &(usize, char)| {
                matches!(c, '0'..='9' | '.' | 'e' | 'E')
                    || "+-".contains(*c) && (*at == 0 || rest[..*at].ends_with(['e', 'E']))
            };
            let (written, after) = rest.split_at(rest.char_indices().take_while(continues).count());
            let value = written.parse::<f64>().ok().filter(|value| value.is_finite()).ok_or(Fault::Syntax)?;
            if value.abs() > 1e15 {
                return Err(Fault::Field);
            }
            let (count, fraction, next) = (value as i128, value.fract(), after.chars().next());
            let is_packed = written == text
                && integer::split_sign(split_fraction(written).map_or("", |parts| parts.0)).1.len() == packed_length;
            match next.and_then(|letter| letters.find(letter)) {
                Some(place) if unlabelled.len() == 3 => {
                    self.add(count, fraction, units[place])?;
                    has_letters = true;
                }
                None if is_packed => {
                    self.add(count / 10_000, 0.0, units[0])?;
                    self.add(count / 100 % 100, 0.0, units[1])?;
                    self.add(count % 100, 0.0, units[2])?;
                    self.add(0, fraction, if mark == ':' { Unit::Microsecond } else { Unit::Day })?;
                }
                None if !has_letters && (next.is_none() || next == Some(mark) && after.len() > 1) => {
                    self.add(count, fraction, *unlabelled.next().ok_or(Fault::Syntax)?)?
                }
                _ => return Err(Fault::Syntax),
            }
            rest = after.get(1..).unwrap_or("");
        }
        Ok(())
    }

    /// Notes that the units from one to another have been given.
    fn claim(&mut self, least: Unit, greatest: Unit) -> Step {
        let bits = (2 << greatest as u32) - (1 << least as u32);
        let repeats = self.units_seen & bits != 0;
        self.units_seen |= bits;
        if repeats { Err(Fault::Syntax) } else { Ok(()) }
    }

    /// Adds a number of units. A fraction spills into the smaller parts, except that years give only whole months.
    fn add(&mut self, count: i128, fraction: f64, unit: Unit) -> Step {
        let mut spilt_days = 0.0;
        let (total, length) = match unit {
            Unit::Day | Unit::Week => {
                let days = if unit == Unit::Week { 7 } else { 1 };
                spilt_days = fraction * days as f64;
                (&mut self.days, days)
            }
            Unit::Month => {
                spilt_days = fraction * 30.0;
                (&mut self.months, 1)
            }
            Unit::Year | Unit::Decade | Unit::Century | Unit::Millennium => {
                let months = unit.months().ok_or(Fault::Syntax)?;
                self.months += (fraction * months as f64).round_ties_even() as i128;
                (&mut self.years, months / 12)
            }
            _ => {
                let micros = unit.micros().ok_or(Fault::Syntax)?;
                self.micros += round_micros(fraction * micros as f64);
                (&mut self.micros, micros)
            }
        };
        let added = count * i128::from(length);
        *total += added;
        self.days += spilt_days as i128;
        self.micros += round_micros(spilt_days.fract() * MICROS_PER_DAY as f64);
        let fits = if unit <= Unit::Hour { i64::try_from(added).is_ok() } else { i32::try_from(added).is_ok() };
        if fits { self.check() } else { Err(Fault::Field) }
    }

    fn check(&self) -> Step {
        let fits = [self.years, self.months, self.days].iter().all(|part| i32::try_from(*part).is_ok());
        if fits && i64::try_from(self.micros).is_ok() { Ok(()) } else { Err(Fault::Field) }
    }
}

/// Half a microsecond is dropped.
fn round_micros(micros: f64) -> i128 {
    micros as i128 + micros.fract().round_ties_even() as i128
}
