//! Dates and times as people write them: `2024-01-31`, `31.01.2024`, `1/31/24 5:30 PM`, `Wed, 31 Jan 2024`.

use chrono::NaiveDate;

pub const MICROS_PER_DAY: i64 = 86_400_000_000;
const MICROS_PER_MINUTE: i64 = 60_000_000;

const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

#[derive(Clone, Copy, PartialEq)]
#[expect(clippy::enum_variant_names, reason = "these are the usual names")]
pub enum Order {
    DayFirst,
    MonthFirst,
    YearFirst,
}

impl Order {
    pub const ALL: [Order; 3] = [Order::DayFirst, Order::MonthFirst, Order::YearFirst];

    pub fn named(name: &str) -> Option<Order> {
        Order::ALL.into_iter().find(|order| order.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        ["dmy", "mdy", "ymd"][self as usize]
    }

    pub fn in_words(self) -> &'static str {
        ["day first", "month first", "year first"][self as usize]
    }
}

/// In days since 1970.
#[derive(Clone, Copy)]
pub enum Day {
    Certain(i32),
    /// What it is in each [`Order`] that can read it.
    ByOrder([Option<i32>; 3]),
}

#[derive(Clone, Copy)]
pub struct Moment {
    pub day: Day,
    /// Since midnight.
    pub micros: Option<i64>,
    /// In minutes east of Greenwich.
    pub zone: Option<i16>,
    pub has_short_year: bool,
    /// Whether it was written more finely than in microseconds.
    pub is_rounded: bool,
}

impl Moment {
    #[inline(always)]
    fn on(day: Day) -> Moment {
        Moment { day, micros: None, zone: None, has_short_year: false, is_rounded: false }
    }

    /// The usual form, quickly.
    #[inline(always)]
    pub fn of_iso(text: &[u8]) -> Option<Moment> {
        let (&[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1], rest) = text.split_first_chunk()? else { return None };
        let day = days(pair(y0, y1)? * 100 + pair(y2, y3)?, pair(m0, m1)?, pair(d0, d1)?)?;
        let moment = Moment::on(Day::Certain(day));
        match *rest {
            [] => Some(moment),
            [b' ' | b'T', h0, h1, b':', m0 @ b'0'..=b'5', m1, b':', s0 @ b'0'..=b'5', s1]
                if h0 < b'2' || h0 == b'2' && h1 < b'4' =>
            {
                let seconds = pair(h0, h1)? * 3600 + pair(m0, m1)? * 60 + pair(s0, s1)?;
                Some(Moment { micros: Some(i64::from(seconds) * 1_000_000), ..moment })
            }
            _ => Scanner(rest).time(moment),
        }
    }

    pub fn of(text: &str) -> Option<Moment> {
        let mut scanner = Scanner(text.as_bytes());
        if scanner.name(WEEKDAYS).is_some() {
            scanner.skip(b"., ");
        }
        let first = scanner.part()?;
        let separator = scanner.skip(b"-/., ");
        let second = scanner.part()?;
        let is_regular = scanner.skip(b"-/., ") == separator && matches!(separator, b"-" | b"/" | b"." | b". ");
        let third = scanner.part()?;
        let certain = |year, month, day| Some(Day::Certain(days(year, month, day)?));
        let day = match (first, second, third) {
            (Part::Digits(year, 4), Part::Month(month), Part::Digits(day, ..=2)) => certain(year, month, day),
            (Part::Digits(year, 4), Part::Digits(month, ..=2), Part::Digits(day, ..=2)) if is_regular => {
                certain(year, month, day)
            }
            (Part::Digits(day, ..=2), Part::Month(month), year)
            | (Part::Month(month), Part::Digits(day, ..=2), year) => certain(year.year()?, month, day),
            (Part::Digits(a, a_width @ ..=2), Part::Digits(b, b_width @ ..=2), Part::Digits(c, c_width))
                if is_regular =>
            {
                let has_dots = separator[0] == b'.';
                let is_padded = a_width == 2 && b_width == 2 && c_width == 2;
                // `1.2.10` is a version. Dots never put the month first, and only dashes a short year.
                let year = third.year().filter(|_| !has_dots || is_padded || c_width == 4)?;
                let year_first = first.year().filter(|_| is_padded && separator == b"-");
                let readings = [
                    days(year, b, a),
                    days(year, a, b).filter(|_| !has_dots),
                    year_first.and_then(|year| days(year, b, c)),
                ];
                readings.iter().any(Option::is_some).then_some(Day::ByOrder(readings))
            }
            _ => None,
        }?;
        let has_short_year = !matches!(first, Part::Digits(_, 4)) && !matches!(third, Part::Digits(_, 4));
        let moment = Moment { has_short_year, ..Moment::on(day) };
        if scanner.0.is_empty() { Some(moment) } else { scanner.time(moment) }
    }

    /// `20240131`, or the days that a spreadsheet counts from 1900. Only a declared type makes a number a date.
    pub fn of_number(value: f64) -> Option<Moment> {
        const SERIAL_OF_1970: i32 = 25_569;
        let whole = value as u32;
        let (day, seconds) = match whole {
            10_000..80_000 => (whole as i32 - SERIAL_OF_1970, (value.fract() * 86_400.0).round() as i64),
            10_000_101..=99_991_231 if value.fract() == 0.0 => {
                (days(whole / 10_000, whole / 100 % 100, whole % 100)?, 0)
            }
            _ => return None,
        };
        Some(Moment { micros: Some(seconds * 1_000_000), ..Moment::on(Day::Certain(day)) })
    }

    #[inline(always)]
    pub fn day_in(&self, order: Order) -> Option<i32> {
        match self.day {
            Day::Certain(day) => Some(day),
            Day::ByOrder(days) => days[order as usize],
        }
    }

    /// Such as "31 January 2024".
    pub fn in_words(&self, order: Order) -> Option<String> {
        use chrono::Datelike;
        let date = NaiveDate::from_epoch_days(self.day_in(order)?)?;
        let month = MONTHS.split(' ').nth(date.month0() as usize)?;
        Some(format!("{} {}{} {}", date.day(), month[..1].to_uppercase(), &month[1..], date.year()))
    }

    /// In microseconds since 1970, on its own clock or in UTC.
    #[inline(always)]
    pub fn timestamp(&self, order: Order, in_utc: bool) -> Option<i64> {
        let zone = self.zone.filter(|_| in_utc).map_or(0, i64::from);
        Some(i64::from(self.day_in(order)?) * MICROS_PER_DAY + self.micros.unwrap_or(0) - zone * MICROS_PER_MINUTE)
    }
}

#[inline(always)]
fn pair(tens: u8, ones: u8) -> Option<u32> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| u32::from((tens - b'0') * 10 + ones - b'0'))
}

#[inline]
fn days(year: u32, month: u32, day: u32) -> Option<i32> {
    NaiveDate::from_ymd_opt(year as i32, month, day).filter(|_| year > 0).map(|date| date.to_epoch_days())
}

#[derive(Clone, Copy)]
enum Part {
    /// A number, and how many digits it was written with.
    Digits(u32, usize),
    Month(u32),
}

impl Part {
    /// Two digits mean 1970 to 2069, as in PostgreSQL.
    fn year(self) -> Option<u32> {
        match self {
            Part::Digits(year, 4) => Some(year),
            Part::Digits(year, 2) => Some(year + if year < 70 { 2000 } else { 1900 }),
            _ => None,
        }
    }
}

struct Scanner<'a>(&'a [u8]);

impl<'a> Scanner<'a> {
    #[inline(always)]
    fn take(&mut self, is_wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| is_wanted(byte)).count());
        self.0 = rest;
        taken
    }

    #[inline(always)]
    fn skip(&mut self, bytes: &[u8]) -> &'a [u8] {
        self.take(|byte| bytes.iter().any(|wanted| wanted == byte))
    }

    #[inline(always)]
    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.0.get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word.as_bytes()));
        self.0 = &self.0[if is_next { word.len() } else { 0 }..];
        is_next
    }

    #[inline(always)]
    fn digits(&mut self) -> Option<(u32, usize)> {
        let digits = self.take(u8::is_ascii_digit);
        let value = || digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
        (1..=9).contains(&digits.len()).then(|| (value(), digits.len()))
    }

    /// Which of the names comes next, whole or cut to three letters or more.
    fn name(&mut self, names: &str) -> Option<usize> {
        let mut ahead = Scanner(self.0);
        let word = Some(ahead.take(u8::is_ascii_alphabetic)).filter(|word| word.len() >= 3)?;
        let begins =
            |name: &str| name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        names.split(' ').position(begins).inspect(|_| self.0 = ahead.0)
    }

    fn part(&mut self) -> Option<Part> {
        if let Some(month) = self.name(MONTHS) {
            return Some(Part::Month(month as u32 + 1));
        }
        let (value, width) = self.digits()?;
        let _ordinal = self.eat("st") || self.eat("nd") || self.eat("rd") || self.eat("th");
        Some(Part::Digits(value, width))
    }

    /// Reads all that follows the date.
    fn time(mut self, date: Moment) -> Option<Moment> {
        if !self.eat("T") && self.skip(b", ").is_empty() {
            return None;
        }
        let (mut hour, ..=2) = self.digits()? else { return None };
        let sixtieths = |scanner: &mut Self| scanner.digits().filter(|(value, width)| *value < 60 && *width == 2);
        let (minute, _) = self.eat(":").then(|| sixtieths(&mut self))??;
        let (second, _) = if self.eat(":") { sixtieths(&mut self)? } else { (0, 0) };
        let (fraction, width) = if self.eat(".") || self.eat(",") { self.digits()? } else { (0, 9) };
        let nanos = i64::from(fraction) * 10i64.pow(9 - width as u32);
        self.skip(b" ");
        let is_afternoon = self.eat("pm");
        if is_afternoon || self.eat("am") {
            hour = Some(hour).filter(|hour| (1..=12).contains(hour))? % 12 + if is_afternoon { 12 } else { 0 };
            self.skip(b" ");
        }
        let mut zone = (self.eat("Z") || self.eat("UTC") || self.eat("GMT")).then_some(0);
        if let &[sign] = self.skip(b"+-") {
            let (hours, minutes) = match self.digits()? {
                (hours, ..=2) => (hours, if self.eat(":") { sixtieths(&mut self)?.0 } else { 0 }),
                (both, _) => (both / 100, both % 100),
            };
            let east = (hours < 16 && minutes < 60).then(|| (hours * 60 + minutes) as i16)?;
            zone = Some(if sign == b'-' { -east } else { east });
        }
        let micros = i64::from(hour * 3600 + minute * 60 + second) * 1_000_000 + (nanos + 500) / 1000;
        let moment = Moment { micros: Some(micros), zone, is_rounded: nanos % 1000 != 0, ..date };
        (self.0.is_empty() && micros <= MICROS_PER_DAY).then_some(moment)
    }
}
