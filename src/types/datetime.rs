//! Dates and timestamps: their range, arithmetic and output. The session's time zone is always UTC.
//!
//! The least and greatest integers stand for `-infinity` and `infinity`.

use super::calendar::{CivilDate, JULIAN_EPOCH, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use super::{Category, Definition, Error, Interval, Kind, Result, Storage, Type, Value, datetime_input, integer};
use crate::bail;

pub const DATE: Definition = Definition {
    name: "date",
    category: Category::DateTime,
    storage: Storage::Int32,
    width: Some(4),
    input: |text, ty, _| datetime_input::parse(text, ty).map(Value::Int),
    output: |value, _, _, out| write_date(value.int() as i32, out),
    ..Definition::PLAIN
};
pub const TIMESTAMP: Definition = Definition {
    name: "timestamp",
    long_name: Some("timestamp without time zone"),
    storage: Storage::Int64,
    width: Some(8),
    check_parameters: check_precision,
    output: |value, ty, _, out| write_timestamp(value.int(), ty, out),
    ..DATE
};
pub const TIMESTAMPTZ: Definition =
    Definition { name: "timestamptz", long_name: Some("timestamp with time zone"), ..TIMESTAMP };

/// Six digits of a second are what there is without a precision.
pub(super) fn check_precision(kind: Kind, parameters: &[i64]) -> Result<()> {
    if parameters == [6] {
        Ok(())
    } else {
        Err(Error::unsupported(format!("a precision for type {}", kind.definition().name)))
    }
}

/// From 4714-11-24 BC to 5874897-12-31, as in PostgreSQL.
pub const DATES: std::ops::RangeInclusive<i64> = -JULIAN_EPOCH..=2_145_042_905;

pub fn is_finite_date(date: i32) -> bool {
    date != i32::MIN && date != i32::MAX
}

pub fn is_finite(timestamp: i64) -> bool {
    timestamp != i64::MIN && timestamp != i64::MAX
}

pub fn checked_date(days: i64) -> Result<i32> {
    if DATES.contains(&days) { Ok(days as i32) } else { Err(Error::out_of_range(Type::Date)) }
}

/// The timestamp so many microseconds after a day's midnight.
pub fn timestamp_of(days: i64, micros: i64) -> Result<i64> {
    let timestamp = days.checked_mul(MICROS_PER_DAY).and_then(|midnight| midnight.checked_add(micros));
    timestamp
        .filter(|timestamp| (DATES.start() * MICROS_PER_DAY..i64::MAX).contains(timestamp))
        .ok_or_else(|| Error::out_of_range(Type::Timestamp))
}

/// A finite timestamp's day, and the microseconds since its midnight.
#[inline]
pub fn split(timestamp: i64) -> (i64, i64) {
    (timestamp.div_euclid(MICROS_PER_DAY), timestamp.rem_euclid(MICROS_PER_DAY))
}

pub fn date_to_timestamp(date: i32) -> Result<i64> {
    match date {
        i32::MIN => Ok(i64::MIN),
        i32::MAX => Ok(i64::MAX),
        _ => match i64::from(date).checked_mul(MICROS_PER_DAY) {
            Some(timestamp) => Ok(timestamp),
            None => bail!(DATETIME_FIELD_OVERFLOW, "date out of range for timestamp"),
        },
    }
}

pub fn timestamp_to_date(timestamp: i64) -> i32 {
    match timestamp {
        i64::MIN => i32::MIN,
        i64::MAX => i32::MAX,
        _ => split(timestamp).0 as i32,
    }
}

/// Adds the months, then the days, then the time.
pub fn timestamp_add(timestamp: i64, interval: Interval) -> Result<i64> {
    if !is_finite(timestamp) {
        return Ok(timestamp);
    }
    let (mut days, time) = split(timestamp);
    if interval.months != 0 {
        days = CivilDate::from_days(days).add_months(interval.months.into()).days();
    }
    let time = time.checked_add(interval.micros).ok_or_else(|| Error::out_of_range(Type::Timestamp))?;
    timestamp_of(days + i64::from(interval.days), time)
}

pub fn write_date(date: i32, out: &mut String) {
    if !is_finite_date(date) {
        return write_infinity(date < 0, out);
    }
    let date = CivilDate::from_days(date.into());
    write_civil(date, out);
    write_era(date, out);
}

pub fn write_timestamp(timestamp: i64, ty: Type, out: &mut String) {
    if !is_finite(timestamp) {
        return write_infinity(timestamp < 0, out);
    }
    let (days, time) = split(timestamp);
    let date = CivilDate::from_days(days);
    write_civil(date, out);
    out.push(' ');
    write_time(time as u64, out);
    if ty == Type::TimestampTz {
        out.push_str("+00");
    }
    write_era(date, out);
}

/// Appends `HH:MM:SS`, and any fraction of a second without its trailing zeros.
pub(super) fn write_time(micros: u64, out: &mut String) {
    let within_hour = (micros % MICROS_PER_HOUR as u64) as i64;
    integer::write_padded((micros / MICROS_PER_HOUR as u64) as i64, 2, out);
    out.push(':');
    integer::write_padded(within_hour / MICROS_PER_MINUTE, 2, out);
    out.push(':');
    integer::write_padded(within_hour / MICROS_PER_SECOND % 60, 2, out);
    if within_hour % MICROS_PER_SECOND != 0 {
        out.push('.');
        integer::write_padded(within_hour % MICROS_PER_SECOND, 6, out);
        out.truncate(out.trim_end_matches('0').len());
    }
}

fn write_civil(date: CivilDate, out: &mut String) {
    integer::write_padded(date.year_of_era(), 4, out);
    out.push('-');
    integer::write_padded(date.month, 2, out);
    out.push('-');
    integer::write_padded(date.day, 2, out);
}

fn write_era(date: CivilDate, out: &mut String) {
    if date.year <= 0 {
        out.push_str(" BC");
    }
}

fn write_infinity(negative: bool, out: &mut String) {
    out.push_str(if negative { "-infinity" } else { "infinity" });
}
