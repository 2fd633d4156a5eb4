//! The units of time that intervals, `extract` and `date_trunc` name.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
    Decade,
    Century,
    Millennium,
    // The rest can be extracted, but are no lengths of time.
    DayOfWeek,
    IsoDayOfWeek,
    DayOfYear,
    IsoYear,
    Epoch,
    Julian,
    TimeZone,
    TimeZoneHour,
    TimeZoneMinute,
}

impl Unit {
    /// Takes any of PostgreSQL's spellings, in lower case. Only the first ten letters count.
    pub fn named(name: &str) -> Option<Unit> {
        Some(match name.get(..10).unwrap_or(name) {
            "microsecon" | "us" | "usec" | "usecs" | "usecond" | "useconds" => Unit::Microsecond,
            "millisecon" | "ms" | "msec" | "msecs" | "msecond" | "mseconds" => Unit::Millisecond,
            "second" | "seconds" | "s" | "sec" | "secs" => Unit::Second,
            "minute" | "minutes" | "m" | "min" | "mins" => Unit::Minute,
            "hour" | "hours" | "h" | "hr" | "hrs" => Unit::Hour,
            "day" | "days" | "d" => Unit::Day,
            "week" | "weeks" | "w" => Unit::Week,
            "month" | "months" | "mon" | "mons" => Unit::Month,
            "quarter" | "qtr" => Unit::Quarter,
            "year" | "years" | "y" | "yr" | "yrs" => Unit::Year,
            "decade" | "decades" | "dec" | "decs" => Unit::Decade,
            "century" | "centuries" | "c" | "cent" => Unit::Century,
            "millennium" | "millennia" | "mil" | "mils" => Unit::Millennium,
            "dow" => Unit::DayOfWeek,
            "isodow" => Unit::IsoDayOfWeek,
            "doy" => Unit::DayOfYear,
            "isoyear" => Unit::IsoYear,
            "epoch" => Unit::Epoch,
            "julian" | "j" => Unit::Julian,
            "timezone" => Unit::TimeZone,
            "timezone_h" => Unit::TimeZoneHour,
            "timezone_m" => Unit::TimeZoneMinute,
            _ => return None,
        })
    }

    /// The length of a unit of an hour or less.
    pub fn micros(self) -> Option<i64> {
        [1, 1000, 1_000_000, 60_000_000, 3_600_000_000].get(self as usize).copied()
    }

    /// The length of a unit of a month or more.
    pub fn months(self) -> Option<i64> {
        [1, 3, 12, 120, 1200, 12_000].get((self as usize).checked_sub(Unit::Month as usize)?).copied()
    }
}
