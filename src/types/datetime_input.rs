//! Reads dates, times and timestamps. A number's meaning follows from its length and from what has come before it.

use super::calendar::{
    CivilDate, DAY_NAMES, JULIAN_EPOCH, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_SECOND, MONTH_NAMES,
};
use super::datetime_tokens::{Fault, Shape, clock_time, offset, split_fraction, tokens, whole};
use super::zone_names::unrecognized;
use super::{Error, Kind, Result, Type, Zone, datetime};

const KEYWORDS: &str =
    "ad allballs am at bc d dst epoch h infinity j jd julian m mm now on pm s t today tomorrow y yesterday";

type Step = Result<(), Fault>;

/// What `T` or `J` says of the next field.
#[derive(Clone, Copy, PartialEq)]
enum Label {
    Time,
    Julian,
}

#[derive(Default)]
struct Fields {
    year: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    has_short_year: bool,
    has_month_name: bool,
    /// Whether `day` counts from the start of the year.
    is_day_of_year: bool,
    weekday: Option<usize>,
    time: Option<i64>,
    afternoon: Option<bool>,
    before_christ: Option<bool>,
    zone: Option<Zone>,
    is_summer_time: bool,
    label: Option<Label>,
    /// `epoch` or an infinity, as a timestamp.
    special: Option<i64>,
}

/// Days since 1970 for a date, and microseconds for the other types. `zone` is the session's.
pub fn parse(input: &str, ty: Type, zone: &Zone) -> Result<i64> {
    let (kind, fail) = (ty.kind(), |fault: Fault| fault.error(ty.base(), input));
    let fields = Fields::read_iso(input.as_bytes()).filter(|_| kind != Kind::Time);
    let fields = fields.map_or_else(|| Fields::read(input, kind == Kind::Time, zone), Ok).map_err(fail)?;
    if let Some(special) = fields.special {
        return Ok(if kind == Kind::Date { datetime::timestamp_to_date(special).into() } else { special });
    }
    let (days, time) = fields.resolve(kind == Kind::Time).map_err(fail)?;
    let value = match kind {
        Kind::Time => Ok(time),
        Kind::Date => datetime::checked_date(days).map(i64::from),
        Kind::Timestamp => datetime::timestamp_of(days, time),
        _ => {
            let time = time - i64::from(fields.is_summer_time) * MICROS_PER_HOUR;
            let local = days.saturating_mul(MICROS_PER_DAY).saturating_add(time).clamp(i64::MIN + 1, i64::MAX);
            if local == i64::MAX {
                Err(Error::out_of_range(Type::Timestamp))
            } else {
                fields.zone.as_ref().unwrap_or(zone).to_utc(local)
            }
        }
    };
    value.map_err(|error| Error::new(error.state, format!("{}: \"{input}\"", error.message)))
}

/// Whether a timestamp is written as PostgreSQL prints it, with an offset, and so is the same moment in every session.
pub fn has_offset(input: &str) -> bool {
    Fields::read_iso(input.as_bytes()).is_some_and(|fields| fields.zone.is_some())
}

/// No field may be given twice.
fn set<T>(field: &mut Option<T>, value: T) -> Step {
    field.replace(value).map_or(Ok(()), |_| Err(Fault::Syntax))
}

/// The place of a name that is written in full, in three letters, or in one of the other usual ways.
fn position(names: &[&str], word: &str) -> Option<usize> {
    let word = if matches!(word, "sept" | "tues" | "weds" | "thur" | "thurs") { &word[..3] } else { word };
    names.iter().position(|name| name.eq_ignore_ascii_case(word) || name[..3].eq_ignore_ascii_case(word))
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
        || position(&MONTH_NAMES, word).or(position(&DAY_NAMES, word)).is_some()
}

impl Fields {
    /// The quick way, for the form of nearly all data: `2024-02-29 12:30:00.25+01`, or a first part of that.
    fn read_iso(text: &[u8]) -> Option<Fields> {
        let number = |digits: &[u8]| {
            digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0')))
        };
        let three = |text: &[u8], mark: u8| match *text {
            [.., first, _, _, second, _, _] if first == mark && second == mark => {
                let (head, tail) = text.split_at(text.len() - 6);
                Some([number(head)?, number(&tail[1..3])?, number(&tail[4..])?])
            }
            _ => None,
        };
        let [year, month, day] = three(text.get(..10)?, b'-')?.map(Some);
        let mut fields = Fields { year, month, day, ..Fields::default() };
        let [b' ' | b'T', rest @ ..] = &text[10..] else { return (text.len() == 10).then_some(fields) };
        let [hour @ ..24, minute @ ..60, second @ ..60] = three(rest.get(..8)?, b':')? else { return None };
        let (fraction, zone) =
            rest[8..].split_at(rest[8..].iter().position(|byte| b"+-".contains(byte)).unwrap_or(rest.len() - 8));
        let micros = match fraction {
            [] => 0,
            [b'.', digits @ ..] if digits.len() <= 6 => number(digits)? * 10i64.pow(6 - digits.len() as u32),
            _ => return None,
        };
        fields.time = Some((hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + micros);
        fields.zone = match zone {
            [] => None,
            b"+00" => Some(Zone::default()),
            _ => Some(Zone::fixed(offset(str::from_utf8(zone).ok()?).ok()?)),
        };
        Some(fields)
    }

    fn read(input: &str, is_time: bool, zone: &Zone) -> Result<Fields, Fault> {
        let (tokens, mut fields) = (tokens(&input.to_ascii_lowercase(), is_keyword)?, Fields::default());
        let has_date = !is_time
            || matches!(tokens[..], [_, .., (Shape::Compound, _)] | [(Shape::Compound, _), (Shape::Time, _), ..]);
        for (place, (shape, text)) in tokens.iter().enumerate() {
            let wants_date = has_date && (!is_time || place == 0);
            let (digits, has_point) = (text.find('.').unwrap_or(text.len()), text.contains('.'));
            match (shape, fields.label.take()) {
                (Shape::Number | Shape::Compound, Some(Label::Julian)) => fields.read_julian(text)?,
                (Shape::Time, None | Some(Label::Time)) => {
                    set(&mut fields.time, clock_time(text, false)?.try_into().unwrap_or(i64::MAX))?
                }
                (Shape::Compound, None) if wants_date && fields.month.and(fields.day).is_none() => {
                    fields.read_date(text)?
                }
                (Shape::Compound, None) if text.starts_with(char::is_alphabetic) => {
                    set(&mut fields.zone, Zone::named(text)?.ok_or_else(|| unrecognized(text))?)?
                }
                (Shape::Compound, _) => {
                    fields.read_offset_after(text).and_then(|time| fields.read_packed_time(time))?
                }
                (Shape::Number, None) if wants_date && has_point && !fields.has_any_date() => fields.read_date(text)?,
                (Shape::Number, label) if is_time || label.is_some() || has_point && digits > 2 => {
                    fields.read_packed_time(text)?
                }
                (Shape::Number, _)
                    if text.len() >= 6 && !fields.has_date() && (!fields.has_any_date() || fields.time.is_none()) =>
                {
                    fields.read_packed_date(text)?
                }
                (Shape::Number, _) => fields.read_number(text)?,
                (Shape::Signed, None) => set(&mut fields.zone, Zone::fixed(offset(text)?))?,
                (Shape::Word, None) => fields.read_word(text, is_time, zone)?,
                _ => return Err(Fault::Syntax),
            }
        }
        let is_crowded = fields.special.is_some() && (is_time || tokens.len() > 1);
        if is_crowded || fields.label.is_some() { Err(Fault::Syntax) } else { Ok(fields) }
    }

    fn has_any_date(&self) -> bool {
        self.year.or(self.month).or(self.day).is_some()
    }

    fn has_date(&self) -> bool {
        self.year.and(self.month).and(self.day).is_some()
    }

    /// Takes the offset from `040506-08`, and gives what stands before it.
    fn read_offset_after<'a>(&mut self, text: &'a str) -> Result<&'a str, Fault> {
        let (before, zone) = text.split_at(text.find('-').ok_or(Fault::Syntax)?);
        set(&mut self.zone, Zone::fixed(offset(zone)?)).map(|()| before)
    }

    fn read_julian(&mut self, text: &str) -> Step {
        let (day, fraction) = split_fraction(if text.contains('-') { self.read_offset_after(text)? } else { text })?;
        let date = CivilDate::from_days(whole(day)? - JULIAN_EPOCH);
        if text.contains('.') {
            set(&mut self.time, (fraction * MICROS_PER_DAY as f64) as i64)?;
        }
        self.before_christ = (date.year <= 0).then_some(true);
        self.set_date(date.year_of_era(), date.month, date.day)
    }

    fn set_date(&mut self, year: i64, month: i64, day: i64) -> Step {
        set(&mut self.year, year).and(set(&mut self.month, month)).and(set(&mut self.day, day))
    }

    /// A whole date. The month's name is read first, since it settles what the numbers are.
    fn read_date(&mut self, text: &str) -> Step {
        let runs = text.as_bytes().chunk_by(|a, b| {
            (a.is_ascii_digit(), a.is_ascii_alphabetic()) == (b.is_ascii_digit(), b.is_ascii_alphabetic())
        });
        let parts = runs.filter_map(|run| str::from_utf8(run).ok());
        let had_month_name = std::mem::take(&mut self.has_month_name);
        for name in parts.clone().filter(|part| part.starts_with(char::is_alphabetic)) {
            set(&mut self.month, position(&MONTH_NAMES, name).ok_or(Fault::Syntax)? as i64 + 1)?;
            self.has_month_name = true;
        }
        for number in parts.filter(|part| part.starts_with(char::is_numeric)) {
            self.read_number(number)?;
        }
        self.has_month_name = had_month_name;
        if self.has_date() && self.time.is_none() && self.weekday.is_none() { Ok(()) } else { Err(Fault::Syntax) }
    }

    /// `19990108` or `990108`.
    fn read_packed_date(&mut self, text: &str) -> Step {
        let (year, rest) = text.split_at(text.len() - 4);
        self.has_short_year = year.len() == 2;
        self.set_date(whole(year)?, whole(&rest[..2])?, whole(&rest[2..])?)
    }

    /// `0405` or `040506.7`.
    fn read_packed_time(&mut self, text: &str) -> Step {
        let clock = match text.find('.').unwrap_or(text.len()) {
            4 => format!("{}:{}:00{}", &text[..2], &text[2..4], &text[4..]),
            6 => format!("{}:{}:{}", &text[..2], &text[2..4], &text[4..]),
            _ => return Err(Fault::Syntax),
        };
        set(&mut self.time, clock_time(&clock, false)? as i64)
    }

    /// The order is month, day and year, unless a year of three digits or more comes first.
    fn read_number(&mut self, text: &str) -> Step {
        if self.has_date() {
            return self.read_packed_time(text);
        }
        let (value, is_long) = (whole(text)?, text.len() > 2);
        match (self.year, self.month, self.day) {
            (Some(_), None, None) if text.len() == 3 && (1..=366).contains(&value) => {
                (self.month, self.day, self.is_day_of_year) = (Some(1), Some(value), true)
            }
            (None, month, None) if is_long && (month.is_none() || self.has_month_name) => self.year = Some(value),
            (_, None, _) => self.month = Some(value),
            (_, _, None) => self.day = Some(value),
            _ => (self.year, self.has_short_year) = (Some(value), !is_long),
        }
        Ok(())
    }

    fn read_word(&mut self, word: &str, is_time: bool, zone: &Zone) -> Step {
        if let Some(month) = position(&MONTH_NAMES, word).filter(|_| !is_time) {
            // A number that was taken for the month was the day.
            if !std::mem::replace(&mut self.has_month_name, true) && self.day.is_none() {
                self.day = self.month.take_if(|number| (1..=31).contains(number));
            }
            return set(&mut self.month, month as i64 + 1);
        }
        if let Some(weekday) = position(&DAY_NAMES, word).filter(|_| !is_time) {
            return set(&mut self.weekday, weekday);
        }
        match word {
            "at" | "on" => Ok(()),
            "am" | "pm" => set(&mut self.afternoon, word == "pm"),
            "ad" | "bc" => set(&mut self.before_christ, word == "bc"),
            "t" if is_time || self.has_date() => set(&mut self.label, Label::Time),
            "j" | "jd" | "julian" => set(&mut self.label, Label::Julian),
            "epoch" => set(&mut self.special, 0),
            "infinity" | "+infinity" => set(&mut self.special, i64::MAX),
            "-infinity" => set(&mut self.special, i64::MIN),
            "allballs" => set(&mut self.time, 0).and(set(&mut self.zone, Zone::default())),
            "dst" if self.zone.as_ref().is_some_and(Zone::is_fixed) && !self.is_summer_time => {
                self.is_summer_time = true;
                Ok(())
            }
            "now" | "today" | "tomorrow" | "yesterday" => {
                Err(Error::unsupported(format!("\"{word}\" other than as a whole literal")).into())
            }
            _ if is_keyword(word) => Err(Fault::Syntax),
            _ => match zone.abbreviated(word)? {
                Some(zone) => set(&mut self.zone, zone),
                None => set(&mut self.zone, Zone::named(word)?.ok_or(Fault::Syntax)?),
            },
        }
    }

    /// The day and the time.
    fn resolve(&self, is_time: bool) -> Result<(i64, i64), Fault> {
        let year = match self.year.unwrap_or(2000) {
            year @ 1.. if self.before_christ == Some(true) => 1 - year,
            // A year of one or two digits lies between 1970 and 2069.
            year if self.has_short_year && self.before_christ != Some(true) => 1970 + (year + 30) % 100,
            0 => return Err(Fault::Field),
            year => year,
        };
        let (date, mut time) =
            (CivilDate::new(year, self.month.unwrap_or(1), self.day.unwrap_or(1)), self.time.unwrap_or(0));
        if !date.is_valid() && !self.is_day_of_year
            || time > MICROS_PER_DAY
            || self.afternoon.is_some() && time >= 13 * MICROS_PER_HOUR
        {
            return Err(Fault::Field);
        }
        if let Some(afternoon) = self.afternoon {
            time = time % (12 * MICROS_PER_HOUR) + i64::from(afternoon) * 12 * MICROS_PER_HOUR;
        }
        // Without a date, a zone that has had several offsets means nothing.
        let needs_date = !is_time || self.zone.as_ref().is_some_and(|zone| !zone.is_fixed() && !zone.is_narrowed());
        if needs_date && !self.has_date() || is_time && self.time.is_none() {
            Err(Fault::Syntax)
        } else {
            Ok((date.days(), time))
        }
    }
}
