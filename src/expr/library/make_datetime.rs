//! The functions that make dates and times: from their fields, from the clock, and from the time in another zone.

use super::Kernel::{Int, Interval as Span};
use super::datetime::from_micros;
use super::types::*;
use super::{Kernel, Overload, Row, overload};
use crate::bail;
use crate::types::calendar::{CivilDate, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::types::datetime::{checked_date, convert, split, timestamp_of};
use crate::types::{Error, Interval, Result, Value, Zone};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("make_date", &[INT4; 3], DATE, Int(make_date)).named("year month day"),
    overload("make_time", &[INT4, INT4, FLOAT8], TIME, Int(|row| make_time(row, 0))).named("hour min sec"),
    overload("make_timestamp", &[INT4, INT4, INT4, INT4, INT4, FLOAT8], TIMESTAMP, Int(make_timestamp))
        .named("year month mday hour min sec"),
    overload("make_timestamptz", &[INT4, INT4, INT4, INT4, INT4, FLOAT8], TIMESTAMPTZ, Int(make_moment))
        .named("year month mday hour min sec")
        .stable(),
    overload("make_timestamptz", &[INT4, INT4, INT4, INT4, INT4, FLOAT8, TEXT], TIMESTAMPTZ, Int(make_moment))
        .named("year month mday hour min sec timezone")
        .stable(),
    overload("make_interval", &[INT4, INT4, INT4, INT4, INT4, INT4, FLOAT8], INTERVAL, Span(make_interval))
        .optional(7)
        .named("years=0 months=0 weeks=0 days=0 hours=0 mins=0 secs=0"),
    overload("to_timestamp", &[FLOAT8], TIMESTAMPTZ, Int(from_epoch)),
    overload("timezone", &[TEXT, TIMESTAMP], TIMESTAMPTZ, Int(at_time_zone)),
    overload("timezone", &[TEXT, TIMESTAMPTZ], TIMESTAMP, Int(at_time_zone)),
    overload("timezone", &[INTERVAL, TIMESTAMP], TIMESTAMPTZ, Int(at_time_zone)),
    overload("timezone", &[INTERVAL, TIMESTAMPTZ], TIMESTAMP, Int(at_time_zone)),
    overload("timezone", &[TIMESTAMP], TIMESTAMPTZ, AT_LOCAL).stable(),
    overload("timezone", &[TIMESTAMPTZ], TIMESTAMP, AT_LOCAL).stable(),
    overload("now", &[], TIMESTAMPTZ, NOW).stable(),
    overload("current_timestamp", &[], TIMESTAMPTZ, NOW).stable(),
    overload("transaction_timestamp", &[], TIMESTAMPTZ, NOW).stable(),
    overload("statement_timestamp", &[], TIMESTAMPTZ, NOW).stable(),
    overload("localtimestamp", &[], TIMESTAMP, Int(local_now)).stable(),
    overload("localtime", &[], TIME, Int(|row| Ok(split(local_now(row)?).1))).stable(),
    overload("current_date", &[], DATE, Int(|row| Ok(split(local_now(row)?).0))).stable(),
];

const NOW: Kernel = Int(|row| Ok(row.call.environment.now));
const AT_LOCAL: Kernel = Int(|row| convert(row.int(0), row.call.types[0].base(), row.call.result, session_zone(row)));

fn session_zone<'a>(row: &Row<'a>) -> &'a Zone {
    &row.call.environment.formats.zone
}

fn local_now(row: &Row) -> Result<i64> {
    session_zone(row).to_local(row.call.environment.now)
}

/// A negative year is before Christ.
fn make_date(row: &Row) -> Result<i64> {
    let [year, month, day] = [0, 1, 2].map(|argument| row.int(argument));
    let date = CivilDate::new(year + i64::from(year < 0), month, day);
    if year == 0 || !date.is_valid() {
        bail!(DATETIME_FIELD_OVERFLOW, "date field value out of range: {}-{month:02}-{day:02}", date.year);
    }
    checked_date(date.days()).map(i64::from)
}

fn seconds_to_micros(seconds: f64) -> i128 {
    if seconds.is_nan() { i128::MAX / 2 } else { (seconds * 1e6).round_ties_even().clamp(-1e30, 1e30) as i128 }
}

fn make_timestamp(row: &Row) -> Result<i64> {
    timestamp_of(make_date(row)?, make_time(row, 3)?)
}

/// Here a bare offset counts east of Greenwich, as in a timestamp's text.
fn make_moment(row: &Row) -> Result<i64> {
    let local = make_timestamp(row)?;
    match row.text_or(6, "") {
        _ if row.count() == 6 => session_zone(row).to_utc(local),
        name if name.starts_with(|c: char| c.is_ascii_digit()) => {
            bail!(INVALID_PARAMETER_VALUE, "invalid input syntax for type numeric time zone: \"{name}\"")
        }
        name => Zone::of_offset(name)?.map_or_else(|| session_zone(row).find(name), Ok)?.to_utc(local),
    }
}

fn make_time(row: &Row, first: usize) -> Result<i64> {
    let (hour, minute, second) = (row.int(first), row.int(first + 1), row.float(first + 2));
    let is_valid = (0..=24).contains(&hour) && (0..60).contains(&minute) && (0.0..=60.0).contains(&second);
    match is_valid.then(|| hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + seconds_to_micros(second) as i64) {
        Some(time @ ..=MICROS_PER_DAY) => Ok(time),
        _ => bail!(DATETIME_FIELD_OVERFLOW, "time field value out of range: {hour}:{minute:02}:{second:02}"),
    }
}

fn make_interval(row: &Row) -> Result<Interval> {
    let [years, months, weeks, days, hours, minutes] = [0, 1, 2, 3, 4, 5].map(|at| i128::from(row.int_or(at, 0)));
    let seconds = if row.count() > 6 { row.float(6) } else { 0.0 };
    if seconds.is_finite() && (seconds * 1e6).is_infinite() {
        return Err(Error::out_of_range(FLOAT8));
    }
    let micros = (hours * 60 + minutes) * i128::from(MICROS_PER_MINUTE) + seconds_to_micros(seconds);
    Interval::checked(years * 12 + months, weeks * 7 + days, micros)
}

fn from_epoch(row: &Row) -> Result<i64> {
    // PostgreSQL rounds after moving the epoch to the year 2000.
    const SECONDS_TO_2000: f64 = 946_684_800.0;
    match row.float(0) {
        seconds if seconds.is_nan() => bail!(DATETIME_FIELD_OVERFLOW, "timestamp cannot be NaN"),
        seconds if seconds.is_infinite() => Ok(seconds as i64),
        seconds => from_micros(seconds_to_micros(seconds - SECONDS_TO_2000) + seconds_to_micros(SECONDS_TO_2000)),
    }
}

fn at_time_zone(row: &Row) -> Result<i64> {
    let zone = match row.value(0) {
        Value::Interval(Interval { months: 0, days: 0, micros }) => Zone::fixed(micros / MICROS_PER_SECOND),
        Value::Interval(interval) => {
            let rule = if interval.is_finite() { "not include months or days" } else { "be finite" };
            bail!(
                INVALID_PARAMETER_VALUE,
                "interval time zone \"{}\" must {rule}",
                row.value(0).to_text(INTERVAL).unwrap_or_default()
            )
        }
        name => session_zone(row).find(name.text())?,
    };
    convert(row.int(1), row.call.types[1].base(), row.call.result, &zone)
}
