//! `to_char` for timestamps and intervals.

use super::Kernel::Batch;
use super::template::{Item, items, ordinal_suffix};
use super::types::*;
use super::{Call, Overload, overload};
use crate::bail;
use crate::batch::Column;
use crate::types::calendar::{
    self, CivilDate, DAY_NAMES, JULIAN_EPOCH, MICROS_PER_HOUR, MICROS_PER_MINUTE, MONTH_NAMES,
};
use crate::types::{Interval, Result, Value, datetime, integer};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("to_char", &[TIMESTAMP, TEXT], TEXT, Batch(to_char)).stable(),
    overload("to_char", &[TIMESTAMPTZ, TEXT], TEXT, Batch(to_char)).stable(),
    overload("to_char", &[INTERVAL, TEXT], TEXT, Batch(to_char)).stable(),
];

pub(super) const KEYWORDS: &str = "FM FX TM TH HH24 HH12 HH MI SSSSS SSSS SS MS US FF1 FF2 FF3 FF4 FF5 FF6 AM PM A.M. P.M. \
    Y,YYY YYYY YYY YY Y IYYY IYY IY IDDD ID IW I BC AD B.C. A.D. MONTH MON MM DAY DY DDD DD D WW W CC J Q RM TZH TZM TZ OF";
pub(super) const ROMAN_MONTHS: [&str; 12] = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"];

/// A timestamp or an interval, taken apart.
struct Moment<'a> {
    date: CivilDate,
    /// Days since 1970; `None` for an interval.
    days: Option<i64>,
    time: i64,
    /// The zone's abbreviation and offset.
    zone: (&'a str, i64),
}

enum Field<'a> {
    /// A value, and the width to which zeros pad it.
    Number(i64, usize),
    /// A name, which takes the case of its keyword, and the width to which spaces pad it.
    Name(&'a str, usize),
    /// Seconds east of Greenwich.
    Offset(i64),
}

impl<'a> Moment<'a> {
    /// `None` if an interval has no such field.
    fn field(&self, keyword: &str) -> Option<Field<'a>> {
        use Field::{Name, Number, Offset};
        let (date, hour, micros) = (self.date, self.time / MICROS_PER_HOUR, self.time % 1_000_000);
        let last_digits =
            |year: i64, width: usize| Number(if width < 4 { year % 10i64.pow(width as u32) } else { year }, width);
        let year = if self.days.is_some() { date.year_of_era() } else { date.year };
        let day_of_year = self.days.map_or((date.year * 12 + date.month) * 30 + date.day, |_| date.day_of_year());
        let month_name = || self.days.map(|_| MONTH_NAMES[date.month as usize - 1]);
        let day_name = || self.days.map(|days| DAY_NAMES[calendar::weekday(days) as usize]);
        Some(match keyword {
            "HH24" => Number(hour, 2),
            "HH12" | "HH" => Number(if hour % 12 == 0 { 12 } else { hour % 12 }, 2),
            "MI" => Number(self.time / MICROS_PER_MINUTE % 60, 2),
            "SS" => Number(self.time / 1_000_000 % 60, 2),
            "SSSS" | "SSSSS" => Number(self.time / 1_000_000, 1),
            "AM" | "PM" => Name(if hour % 24 >= 12 { "pm" } else { "am" }, 0),
            "A.M." | "P.M." => Name(if hour % 24 >= 12 { "p.m." } else { "a.m." }, 0),
            "YYYY" | "YYY" | "YY" | "Y" => last_digits(year, keyword.len()),
            "Y,YYY" => Number(year, 4),
            "IYYY" | "IYY" | "IY" | "I" => {
                last_digits(CivilDate::new(calendar::iso_week(self.days?).0, 1, 1).year_of_era(), keyword.len())
            }
            "IW" => Number(calendar::iso_week(self.days?).1, 2),
            "ID" => Number(calendar::iso_weekday(self.days?), 1),
            "IDDD" => Number((calendar::iso_week(self.days?).1 - 1) * 7 + calendar::iso_weekday(self.days?), 3),
            "BC" | "AD" => self.days.map(|_| Name(if date.year > 0 { "ad" } else { "bc" }, 0))?,
            "B.C." | "A.D." => self.days.map(|_| Name(if date.year > 0 { "a.d." } else { "b.c." }, 0))?,
            "MONTH" => Name(month_name()?, 9),
            "MON" => Name(&month_name()?[..3], 0),
            "RM" => match date.month {
                0 if date.year == 0 => Name("", 0),
                // An interval's negative months count back from December.
                0 => Name(ROMAN_MONTHS[if date.year > 0 { 11 } else { 0 }], 4),
                month => Name(ROMAN_MONTHS[(if month < 0 { month + 12 } else { month - 1 }) as usize], 4),
            },
            "MM" => Number(date.month, 2),
            "DAY" => Name(day_name()?, 9),
            "DY" => Name(&day_name()?[..3], 0),
            "DDD" => Number(day_of_year, 3),
            "DD" => Number(date.day, if date.day < 0 { 1 } else { 2 }),
            "D" => Number(calendar::weekday(self.days?) + 1, 1),
            "WW" => Number((day_of_year - 1) / 7 + 1, 2),
            "W" => Number((date.day - 1) / 7 + 1, 1),
            "CC" => Number(if date.year > 0 { (date.year + 99) / 100 } else { date.year / 100 - 1 }, 2),
            "J" => Number(self.days? + JULIAN_EPOCH, 1),
            "Q" => Number((date.month + 2) / 3, 1),
            "TZ" => self.days.map(|_| Name(self.zone.0, 0))?,
            "TZH" => self.days.map(|_| Offset(self.zone.1))?,
            "OF" => self.days.map(|_| Offset(self.zone.1))?,
            "TZM" => self.days.map(|_| Number(self.zone.1.abs() / 60 % 60, 2))?,
            _ => {
                let width = fraction_width(keyword)?;
                Number(micros / 10i64.pow(6 - width as u32), width)
            }
        })
    }

    fn write(&self, template: &[Item], out: &mut String) -> Result<()> {
        let (mut is_compact, mut after_number) = (false, false);
        for &item in template {
            let follows_number = std::mem::take(&mut after_number);
            let (keyword, written) = match item {
                Item::Keyword("FM" | "TM", _) => {
                    is_compact = true;
                    continue;
                }
                Item::Keyword("FX", _) => continue,
                Item::Keyword("TH", written) => {
                    out.push_str(&if follows_number { ordinal_suffix(out, written) } else { written.to_owned() });
                    continue;
                }
                Item::Keyword(keyword, written) => (keyword, written),
                Item::Plain(character) => {
                    out.push(character);
                    continue;
                }
            };
            let is_padded = !std::mem::take(&mut is_compact)
                || fraction_width(keyword).is_some()
                || matches!(keyword, "Y,YYY" | "TZH" | "TZM");
            match self.field(keyword) {
                Some(Field::Number(value, width)) => {
                    integer::write_padded(value, if is_padded { width } else { 0 }, out);
                    if keyword == "Y,YYY" {
                        out.insert(out.len() - 3, ',');
                    }
                    after_number = true;
                }
                Some(Field::Name(name, width)) => {
                    match written {
                        _ if written == keyword => out.push_str(&name.to_ascii_uppercase()),
                        _ if written.starts_with(char::is_lowercase) => out.push_str(&name.to_ascii_lowercase()),
                        _ => out.push_str(name),
                    }
                    out.extend(std::iter::repeat_n(' ', if is_padded { width.saturating_sub(name.len()) } else { 0 }));
                }
                Some(Field::Offset(offset)) => {
                    out.push(if offset < 0 { '-' } else { '+' });
                    integer::write_padded(offset.abs() / 3600, if is_padded { 2 } else { 0 }, out);
                    if keyword == "OF" && offset % 3600 != 0 {
                        out.push(':');
                        integer::write_padded(offset.abs() / 60 % 60, 2, out);
                    }
                }
                None => bail!(INVALID_DATETIME_FORMAT, "invalid format specification for an interval value"),
            }
        }
        Ok(())
    }
}

/// How many decimals of a second a keyword stands for.
pub(super) fn fraction_width(keyword: &str) -> Option<usize> {
    match keyword {
        "MS" => Some(3),
        "US" => Some(6),
        _ => keyword.strip_prefix("FF")?.parse().ok(),
    }
}

fn to_char(call: &Call) -> Result<Column> {
    let constant = (call.arguments[1].len() == 1).then(|| items(call.row(0).text(1), KEYWORDS));
    call.values(&mut |row| {
        let moment = match row.value(0) {
            _ if row.text(1).is_empty() => return Ok(Value::Null),
            Value::Interval(interval @ Interval { months, days, micros }) if interval.is_finite() => {
                let date = CivilDate::new((months / 12).into(), (months % 12).into(), days.into());
                Moment { date, days: None, time: micros, zone: ("", 0) }
            }
            Value::Int(timestamp) if datetime::is_finite(timestamp) => {
                let zone = Some(&call.environment.formats.zone).filter(|_| call.types[0] == TIMESTAMPTZ);
                let (days, time) = datetime::split(zone.map_or(Ok(timestamp), |zone| zone.to_local(timestamp))?);
                let zone = zone.map_or(("", 0), |zone| (zone.abbreviation(timestamp), zone.offset(timestamp)));
                Moment { date: CivilDate::from_days(days), days: Some(days), time, zone }
            }
            _ => return Ok(Value::Null),
        };
        let mut out = String::new();
        match &constant {
            Some(template) => moment.write(template, &mut out)?,
            None => moment.write(&items(row.text(1), KEYWORDS), &mut out)?,
        }
        Ok(Value::Text(out))
    })
}
