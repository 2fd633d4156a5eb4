//! Dates and timestamps: their range, arithmetic and output.
//!
//! The least and greatest integers stand for `-infinity` and `infinity`.

use super::calendar::{CivilDate, JULIAN_EPOCH, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use super::{
    Category, Definition, Error, Formats, Interval, Kind, Result, Storage, Type, Value, Zone, datetime_input, integer,
    text, zone,
};
use crate::bail;

pub use super::datetime_input::has_offset;

/// PostgreSQL counts from 2000-01-01, which shows in how it rounds.
pub const MICROS_TO_2000: i64 = 10_957 * MICROS_PER_DAY;

pub const DATE: Definition = Definition {
    name: "date",
    category: Category::DateTime,
    storage: Storage::Int32,
    width: Some(4),
    input,
    output: |value, _, _, out| write_date(value.int() as i32, out),
    ..Definition::PLAIN
};
pub const TIMESTAMP: Definition = Definition {
    name: "timestamp",
    long_name: Some("timestamp without time zone"),
    storage: Storage::Int64,
    width: Some(8),
    check_parameters: check_precision,
    output: |value, _, _, out| write_timestamp(value.int(), None, out),
    fit,
    ..DATE
};
pub const TIMESTAMPTZ: Definition = Definition {
    name: "timestamptz",
    long_name: Some("timestamp with time zone"),
    output: |value, _, formats, out| write_timestamp(value.int(), Some(&formats.zone), out),
    input_reads_formats: true,
    output_reads_formats: true,
    ..TIMESTAMP
};

fn input(text: &str, ty: Type, formats: &Formats) -> Result<Value> {
    fit(Value::Int(datetime_input::parse(text, ty, &formats.zone)?), ty)
}

fn fit(value: Value, ty: Type) -> Result<Value> {
    if ty.parameters().get().is_empty() || !is_finite(value.int()) {
        return Ok(value);
    }
    let origin = if ty.kind() == Kind::Time { 0 } else { i128::from(MICROS_TO_2000) };
    let rounded = round_to_precision(i128::from(value.int()) - origin, ty) + origin;
    timestamp_of(0, rounded.try_into().unwrap_or(i64::MAX)).map(Value::Int)
}

/// Keeps as many decimals of a second as the type has. Halves go away from zero.
pub(super) fn round_to_precision(micros: i128, ty: Type) -> i128 {
    let Some(&precision @ 0..6) = ty.parameters().get().first() else { return micros };
    let unit = 10i128.pow(6 - precision as u32);
    (micros + micros.signum() * unit / 2) / unit * unit
}

/// A precision above six is taken as six.
pub(super) fn check_precision(kind: Kind, parameters: &[i64]) -> Result<()> {
    match *parameters {
        [0..=0x7FFF_FFFF] => Ok(()),
        [precision @ ..0] => bail!(
            INVALID_PARAMETER_VALUE,
            "{}({precision}) precision must not be negative",
            kind.definition().name.to_uppercase()
        ),
        _ => bail!(INVALID_PARAMETER_VALUE, "invalid type modifier"),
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

/// WebAssembly would find out whether the product overflows by a call.
#[inline(always)]
fn midnight(days: i64) -> Option<i64> {
    (days.unsigned_abs() <= (i64::MAX / MICROS_PER_DAY) as u64).then(|| days * MICROS_PER_DAY)
}

/// The timestamp so many microseconds after a day's midnight.
pub fn timestamp_of(days: i64, micros: i64) -> Result<i64> {
    let timestamp = midnight(days).and_then(|midnight| midnight.checked_add(micros));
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
        _ => match midnight(date.into()) {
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

/// Converts between `date`, `timestamp` and `timestamptz`, by the clock of a zone.
pub fn convert(value: i64, from: Type, to: Type, zone: &Zone) -> Result<i64> {
    let local = match from {
        Type::Date => date_to_timestamp(value as i32)?,
        Type::TimestampTz => zone.to_local(value)?,
        _ => value,
    };
    match to {
        Type::Date if is_finite(local) => checked_date(split(local).0).map(i64::from),
        Type::Date => Ok(timestamp_to_date(local).into()),
        Type::TimestampTz => zone.to_utc(local),
        _ if is_finite(local) => timestamp_of(0, local),
        _ => Ok(local),
    }
}

/// 1 for infinity, -1 for its negative, and 0 for the rest.
pub fn infinite_sign(timestamp: i64) -> i32 {
    if is_finite(timestamp) { 0 } else { timestamp.signum() as i32 }
}

/// Adds the months and then the days on the zone's clock, and then the time as it passes.
pub fn timestamp_add(mut timestamp: i64, interval: Interval, zone: &Zone) -> Result<i64> {
    if !is_finite(timestamp) || !interval.is_finite() {
        return match infinite_sign(timestamp) + interval.infinite_sign() {
            0 => Err(Error::out_of_range(Type::Timestamp)),
            sign => Ok(if sign < 0 { i64::MIN } else { i64::MAX }),
        };
    }
    if interval.months != 0 {
        let (days, time) = split(zone.to_local(timestamp)?);
        timestamp =
            zone.to_utc(timestamp_of(CivilDate::from_days(days).add_months(interval.months.into()).days(), time)?)?;
    }
    if interval.days != 0 {
        let (days, time) = split(zone.to_local(timestamp)?);
        timestamp = zone.to_utc(timestamp_of(days + i64::from(interval.days), time)?)?;
    }
    timestamp_of(0, timestamp.saturating_add(interval.micros))
}

pub fn write_date(date: i32, out: &mut String) {
    if !is_finite_date(date) {
        return write_infinity(date < 0, out);
    }
    let date = CivilDate::from_days(date.into());
    write_civil(date, out);
    write_era(date, out);
}

/// With a zone, appends the time on its clock and its offset.
pub fn write_timestamp(timestamp: i64, zone: Option<&Zone>, out: &mut String) {
    if !is_finite(timestamp) {
        return write_infinity(timestamp < 0, out);
    }
    let (offset, (days, time)) = (zone.map(|zone| zone.offset(timestamp)), split(timestamp));
    let (carry, time) = split(time + offset.unwrap_or(0) * MICROS_PER_SECOND);
    let date = CivilDate::from_days(days + carry);
    write_civil(date, out);
    out.push(' ');
    write_time(time as u64, out);
    match offset {
        Some(0) => out.push_str("+00"),
        Some(offset) => zone::write_offset(offset, out),
        None => {}
    }
    write_era(date, out);
}

/// Appends `HH:MM:SS`, and any fraction of a second without its trailing zeros.
pub(super) fn write_time(micros: u64, out: &mut String) {
    let within_hour = (micros % MICROS_PER_HOUR as u64) as i64;
    integer::write_padded((micros / MICROS_PER_HOUR as u64) as i64, 2, out);
    write_two_fields(b':', within_hour / MICROS_PER_MINUTE, within_hour / MICROS_PER_SECOND % 60, out);
    if within_hour % MICROS_PER_SECOND != 0 {
        out.push('.');
        integer::write_padded(within_hour % MICROS_PER_SECOND, 6, out);
        out.truncate(out.trim_end_matches('0').len());
    }
}

fn write_civil(date: CivilDate, out: &mut String) {
    integer::write_padded(date.year_of_era(), 4, out);
    write_two_fields(b'-', date.month, date.day, out);
}

/// Appends two numbers of two digits, each after the separator.
fn write_two_fields(separator: u8, first: i64, second: i64, out: &mut String) {
    let [first, second] = [first as u8, second as u8];
    let bytes = [
        separator & 0x7F,
        b'0' + first / 10,
        b'0' + first % 10,
        separator & 0x7F,
        b'0' + second / 10,
        b'0' + second % 10,
    ];
    // SAFETY: all are ASCII.
    text::push(out, unsafe { str::from_utf8_unchecked(&bytes) });
}

fn write_era(date: CivilDate, out: &mut String) {
    if date.year <= 0 {
        out.push_str(" BC");
    }
}

pub(super) fn write_infinity(negative: bool, out: &mut String) {
    out.push_str(if negative { "-infinity" } else { "infinity" });
}
