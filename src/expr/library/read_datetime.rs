//! `to_date` and `to_timestamp`, which read text by the templates of `to_char`.

use litemap::LiteMap;

use super::Kernel::Int;
use super::format_datetime::{KEYWORDS, ROMAN_MONTHS, fraction_width};
use super::template::{Item, items};
use super::types::*;
use super::{Overload, Row, overload};
use crate::bail;
use crate::types::calendar::{self, CivilDate, DAY_NAMES, JULIAN_EPOCH, MICROS_PER_SECOND, MONTH_NAMES};
use crate::types::{Error, Result, SqlState, Zone, datetime};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("to_date", &[TEXT, TEXT], DATE, Int(|row| datetime::checked_date(read(row)?.0).map(i64::from))).stable(),
    overload(
        "to_timestamp",
        &[TEXT, TEXT],
        TIMESTAMPTZ,
        Int(|row| read(row).and_then(|(days, time, zone)| zone.to_utc(datetime::timestamp_of(days, time)?))),
    )
    .stable(),
];

const ISO_KEYWORDS: &str = "IYYY IYY IY I IW ID IDDD";
const GREGORIAN_KEYWORDS: &str = "Y,YYY YYYY YYY YY Y MONTH MON MM RM DDD DD D WW W";
const WORD_KEYWORDS: &str = "AM PM A.M. P.M. BC AD B.C. A.D. MONTH MON RM DAY DY FX TZ TZH OF";

fn is_among(keyword: &str, keywords: &str) -> bool {
    keywords.split(' ').any(|each| each == keyword)
}

/// A keyword of a template, with its modifiers.
#[derive(Clone, Copy)]
struct Field<'a> {
    keyword: &'static str,
    written: &'a str,
    /// Whether a number takes all the digits that there are, which it cannot if another follows at once.
    is_greedy: bool,
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    /// What has been read, each under the chief keyword for it. A zero counts as not given.
    values: LiteMap<&'static str, i64>,
    year_digits: usize,
    is_iso: Option<bool>,
    has_12_hours: bool,
    offset_sign: Option<i64>,
    zone: Option<Zone>,
}

/// The day, the time and the zone. Fields that the text lacks take their least values.
fn read(row: &Row) -> Result<(i64, i64, Zone)> {
    let (text, session) = (row.text(0), &row.call.environment.formats.zone);
    let mut reader = Reader { rest: text, ..Reader::default() };
    reader.follow(&items(row.text(1), KEYWORDS), session)?;
    let (time, days) = (reader.time()?, reader.days()?);
    let (Some(days), Some(time)) = (days, time) else {
        bail!(DATETIME_FIELD_OVERFLOW, "date/time field value out of range: \"{text}\"")
    };
    let zone = match (reader.offset_sign, reader.get("TZH"), reader.get("TZM")) {
        (None, ..) => reader.zone.unwrap_or_else(|| session.clone()),
        (Some(sign), hours @ 0..16, minutes @ 0..60) => Zone::fixed(sign * (hours * 3600 + minutes * 60)),
        _ => bail!(INVALID_TIME_ZONE_DISPLACEMENT, "time zone displacement out of range: \"{text}\""),
    };
    Ok((days, time, zone))
}

impl Reader<'_> {
    fn get(&self, name: &str) -> i64 {
        self.values.get(name).copied().unwrap_or(0)
    }

    fn set(&mut self, name: &'static str, value: i64, field: Field) -> Result<()> {
        match self.values.insert(name, value) {
            Some(old) if old != 0 && old != value => bail!(
                INVALID_DATETIME_FORMAT,
                "conflicting values for \"{}\" field in formatting string",
                field.written
            ),
            _ => Ok(()),
        }
    }

    fn skip(&mut self, test: fn(char) -> bool) -> bool {
        self.rest.strip_prefix(test).map(|rest| self.rest = rest).is_some()
    }

    fn skip_spaces(&mut self) -> i32 {
        std::iter::from_fn(|| self.skip(|c| c.is_ascii_whitespace()).then_some(1)).sum()
    }

    fn follow(&mut self, template: &[Item], session: &Zone) -> Result<()> {
        let is_separator: fn(char) -> bool = |c| c.is_ascii_whitespace() || c.is_ascii_punctuation();
        let (input, mut is_exact, mut is_compact) = (self.rest, false, false);
        // How many more characters have been passed over than the template has asked for.
        let mut surplus = 0;
        for (position, &item) in template.iter().enumerate() {
            match item {
                _ if self.rest.is_empty() => break,
                Item::Keyword("FM" | "TM", _) => is_compact = true,
                Item::Keyword("FX", _) => is_exact = true,
                Item::Keyword("TH", _) => {}
                Item::Plain(_) if is_exact => _ = self.skip(|_| true),
                Item::Plain(expected) => {
                    surplus += if position == 0 { self.skip_spaces() } else { 0 };
                    let is_matched = if is_separator(expected) {
                        self.skip(is_separator)
                    } else {
                        surplus <= 0 && self.skip(|_| true)
                    };
                    surplus -= i32::from(!is_matched);
                }
                Item::Keyword(keyword, written) => {
                    surplus += if is_exact { 0 } else { self.skip_spaces() };
                    let next =
                        template[position + 1..].iter().find(|next| !matches!(next, Item::Keyword("FM" | "TM", _)));
                    let is_greedy = std::mem::take(&mut is_compact)
                        || match next {
                            Some(Item::Keyword(next, _)) => *next == "TH" || is_among(next, WORD_KEYWORDS),
                            Some(Item::Plain(next)) => !next.is_ascii_digit(),
                            None => true,
                        };
                    // A minus sign that was passed over in surplus belongs to the offset.
                    let follows_minus = surplus > 0 && input[..input.len() - self.rest.len()].ends_with('-');
                    self.read_field(Field { keyword, written, is_greedy }, follows_minus, session)?;
                    if let Some(Item::Keyword("TH", _)) = next {
                        (0..2).for_each(|_| _ = self.skip(|_| true));
                    }
                    surplus = if is_exact { 0 } else { self.skip_spaces() };
                }
            }
        }
        Ok(())
    }

    fn read_field(&mut self, field: Field, follows_minus: bool, session: &Zone) -> Result<()> {
        let keyword = field.keyword;
        let is_iso = is_among(keyword, ISO_KEYWORDS);
        if (is_iso || is_among(keyword, GREGORIAN_KEYWORDS)) && *self.is_iso.get_or_insert(is_iso) != is_iso {
            bail!(INVALID_DATETIME_FORMAT, "invalid combination of date conventions");
        }
        self.has_12_hours |= is_among(keyword, "HH HH12 AM PM A.M. P.M.");
        let (name, value) = match keyword {
            "AM" | "PM" => ("PM", self.name(&["am", "pm"], field)?),
            "A.M." | "P.M." => ("PM", self.name(&["a.m.", "p.m."], field)?),
            "AD" | "BC" => ("BC", self.name(&["ad", "bc"], field)?),
            "A.D." | "B.C." => ("BC", self.name(&["a.d.", "b.c."], field)?),
            "MONTH" => ("MM", self.name(&MONTH_NAMES, field)? + 1),
            "MON" => ("MM", self.name(&MONTH_NAMES.map(|name| &name[..3]), field)? + 1),
            "RM" => ("MM", self.name(&ROMAN_MONTHS, field)? + 1),
            "DAY" => ("D", self.name(&DAY_NAMES, field)? + 1),
            "DY" => ("D", self.name(&DAY_NAMES.map(|name| &name[..3]), field)? + 1),
            "ID" => ("D", self.number(1, field)?.0 % 7 + 1),
            "HH" | "HH12" | "HH24" => ("HH", self.number(2, field)?.0),
            "SSSS" | "SSSSS" => ("SSSS", self.number(keyword.len(), field)?.0),
            "DDD" | "IDDD" => ("DDD", self.number(3, field)?.0),
            "WW" | "IW" => ("WW", self.number(2, field)?.0),
            "Y,YYY" => {
                let (thousands, has_comma) =
                    (self.number(1, Field { is_greedy: true, ..field })?.0, self.skip(|c| c == ','));
                self.year_digits = 4;
                (
                    "YYYY",
                    thousands * 1000
                        + if has_comma { self.number(3, field)?.0 } else { return Err(self.invalid(field, 5)) },
                )
            }
            "YYYY" | "YYY" | "YY" | "Y" | "IYYY" | "IYY" | "IY" | "I" => {
                self.year_digits = keyword.len();
                // A short year is the one nearest to 2020.
                (
                    "YYYY",
                    match self.number(keyword.len(), field)? {
                        (year, digits) if digits >= 4 || keyword.len() == 4 => year,
                        (year @ 70..100, _) => year + 1900,
                        (year @ ..520, _) => year + 2000,
                        (year, _) => year + 1000,
                    },
                )
            }
            "TZ" if self.rest.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                return self.abbreviation(field, session);
            }
            "TZ" | "OF" | "TZH" => {
                let is_signed = self.rest.starts_with(['+', '-', ' ']);
                self.offset_sign = Some(if self.rest.starts_with('-') || !is_signed && follows_minus { -1 } else { 1 });
                self.rest = &self.rest[usize::from(is_signed)..];
                let hours = self.number(2, field)?.0;
                if keyword != "TZH" && self.skip(|c| c == ':') {
                    self.number(2, field).and_then(|minutes| self.set("TZM", minutes.0, field))?;
                }
                ("TZH", hours)
            }
            "TZM" => {
                self.offset_sign.get_or_insert(1);
                (keyword, self.number(2, field)?.0)
            }
            _ => match fraction_width(keyword) {
                Some(width) => {
                    let (value, digits) = self.number(width, field)?;
                    let unit = 10i64.pow(6 - digits.min(if keyword == "MS" { 3 } else { 6 }) as u32);
                    // FF3 reads all the decimals that there are, and rounds them to three.
                    let step = 10i64.pow(6 - width as u32);
                    (if keyword == "MS" { "MS" } else { "US" }, (value * unit + step / 2) / step * step)
                }
                None => (keyword, self.number(keyword.len(), field)?.0),
            },
        };
        self.set(name, value, field)
    }

    fn invalid(&self, field: Field, length: usize) -> Error {
        let found: String = self.rest.chars().take_while(|c| !c.is_whitespace()).take(length).collect();
        Error::new(SqlState::INVALID_DATETIME_FORMAT, format!("invalid value \"{found}\" for \"{}\"", field.written))
    }

    /// The place of the longest name that comes next.
    fn name(&mut self, names: &[&str], field: Field) -> Result<i64> {
        let found = (0..)
            .zip(names)
            .filter(|(_, name)| self.rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)));
        let (place, name) = found.max_by_key(|(_, name)| name.len()).ok_or_else(|| self.invalid(field, usize::MAX))?;
        self.rest = &self.rest[name.len()..];
        Ok(place)
    }

    /// The longest abbreviation of a zone that comes next.
    fn abbreviation(&mut self, field: Field, session: &Zone) -> Result<()> {
        for length in (1..=self.rest.bytes().take(10).take_while(u8::is_ascii_alphabetic).count()).rev() {
            if let Some(zone) = session.abbreviated(&self.rest[..length].to_ascii_lowercase())? {
                (self.zone, self.offset_sign, self.rest) = (Some(zone), None, &self.rest[length..]);
                return Ok(());
            }
        }
        Err(self.invalid(field, usize::MAX))
    }

    /// A number, and how many characters it had.
    fn number(&mut self, width: usize, field: Field) -> Result<(i64, usize)> {
        self.skip_spaces();
        if !field.is_greedy && self.rest.len() < width {
            bail!(INVALID_DATETIME_FORMAT, "source string too short for \"{}\" formatting field", field.written);
        }
        let sign = usize::from(self.rest.starts_with(['+', '-']));
        let length = sign + self.rest[sign..].bytes().take_while(u8::is_ascii_digit).count();
        let length = if field.is_greedy { length } else { length.min(width) };
        if length == sign || !field.is_greedy && length < width {
            return Err(self.invalid(field, width));
        }
        let Ok(value) = self.rest[..length].parse::<i32>() else {
            bail!(DATETIME_FIELD_OVERFLOW, "value for \"{}\" in source string is out of range", field.written)
        };
        self.rest = &self.rest[length..];
        Ok((value.into(), length))
    }

    /// `None` if a field is out of range.
    fn time(&self) -> Result<Option<i64>> {
        let (seconds, micros) = (self.get("SSSS"), self.get("MS") + self.get("US"));
        let given = |name, otherwise| Some(self.get(name)).filter(|value| *value != 0).unwrap_or(otherwise);
        let (mut hour, minute, second) =
            (given("HH", seconds / 3600), given("MI", seconds / 60 % 60), given("SS", seconds % 60));
        if self.has_12_hours {
            if !(1..=12).contains(&hour) {
                bail!(INVALID_DATETIME_FORMAT, "hour \"{hour}\" is invalid for the 12-hour clock");
            }
            hour = hour % 12 + 12 * self.get("PM");
        }
        let fits = [(hour, 23), (minute, 59), (second, 59), (micros, MICROS_PER_SECOND)]
            .iter()
            .all(|(value, most)| (0..=*most).contains(value));
        Ok(fits.then(|| (hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + micros))
    }

    /// With 0 for 1 BC.
    fn year(&self) -> i64 {
        let sign = 1 - 2 * self.get("BC");
        match (self.get("YYYY"), sign * self.get("CC")) {
            (year, century) if year != 0 && (century == 0 || self.year_digits > 2) => {
                sign * year + i64::from(sign * year < 0)
            }
            (0, 0) => 0,
            (0, century) => (century - i64::from(century > 0)) * 100 + 1,
            // A century ends with its year 00.
            (year, century @ 1..) => (century - 1) * 100 + (year + 99) % 100 + 1,
            (year, century) => (century + 1) * 100 - (year + 99) % 100,
        }
    }

    /// `None` if a field is out of range.
    fn days(&self) -> Result<Option<i64>> {
        let [week, weekday, day_of_year] = ["WW", "D", "DDD"].map(|name| self.get(name));
        let (is_iso, mut date) = (self.is_iso == Some(true), CivilDate::new(self.year(), 1, 1));
        // The first ISO week is the one with the fourth of January.
        let first_monday = date.days() + 4 - calendar::iso_weekday(date.days() + 3);
        if self.get("J") != 0 {
            date = CivilDate::from_days(self.get("J") - JULIAN_EPOCH);
        }
        if is_iso && week != 0 {
            date =
                CivilDate::from_days(first_monday + (week - 1) * 7 + if weekday == 0 { 0 } else { (weekday + 5) % 7 });
        }
        date.day = [self.get("W") * 7 - 6, self.get("DD")]
            .into_iter()
            .zip(["W", "DD"])
            .find(|(_, name)| self.get(name) != 0)
            .map_or(date.day, |day| day.0);
        date.month = Some(self.get("MM")).filter(|month| *month != 0).unwrap_or(date.month);
        let day_of_year = if week != 0 && !is_iso { week * 7 - 6 } else { day_of_year };
        if day_of_year != 0 && (date.month <= 1 || date.day <= 1) {
            if date.year == 0 && self.get("BC") == 0 {
                bail!(INVALID_DATETIME_FORMAT, "cannot calculate day of year without year information");
            }
            let counted = CivilDate::from_days(
                if is_iso { first_monday } else { CivilDate::new(date.year, 1, 1).days() } + day_of_year - 1,
            );
            if !is_iso && counted.year != date.year {
                return Ok(None);
            }
            let or = |given: i64, counted| if given > 1 && !is_iso { given } else { counted };
            date = CivilDate::new(counted.year, or(date.month, counted.month), or(date.day, counted.day));
        }
        Ok(date.is_valid().then(|| date.days()))
    }
}
