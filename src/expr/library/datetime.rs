//! Arithmetic on dates, times, timestamps and intervals.

use super::Kernel::{Bool, Int, Interval as Span};
use super::types::*;
use super::{Kernel, Overload, Row, overload};
use crate::bail;
use crate::types::calendar::{CivilDate, MICROS_PER_DAY, days_in_month};
use crate::types::datetime::{self, checked_date, infinite_sign, is_finite, is_finite_date, split, timestamp_of};
use crate::types::{Error, Interval, Result, Type, Value, Zone, timestamp_add};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("+", &[DATE, INT4], DATE, Int(|row| add_days(row.int(0), row.int(1)))),
    overload("+", &[INT4, DATE], DATE, Int(|row| add_days(row.int(1), row.int(0)))),
    overload("-", &[DATE, INT4], DATE, Int(|row| add_days(row.int(0), -row.int(1)))),
    overload("-", &[DATE, DATE], INT4, Int(days_between)),
    overload("+", &[DATE, INTERVAL], TIMESTAMP, PLUS),
    overload("+", &[TIMESTAMP, INTERVAL], TIMESTAMP, PLUS),
    overload("+", &[TIMESTAMPTZ, INTERVAL], TIMESTAMPTZ, PLUS).stable(),
    overload("+", &[INTERVAL, DATE], TIMESTAMP, PLUS_SWAPPED),
    overload("+", &[INTERVAL, TIMESTAMP], TIMESTAMP, PLUS_SWAPPED),
    overload("+", &[INTERVAL, TIMESTAMPTZ], TIMESTAMPTZ, PLUS_SWAPPED).stable(),
    overload("-", &[DATE, INTERVAL], TIMESTAMP, MINUS),
    overload("-", &[TIMESTAMP, INTERVAL], TIMESTAMP, MINUS),
    overload("-", &[TIMESTAMPTZ, INTERVAL], TIMESTAMPTZ, MINUS).stable(),
    overload("-", &[TIMESTAMP, TIMESTAMP], INTERVAL, Span(time_between)),
    overload("-", &[TIMESTAMPTZ, TIMESTAMPTZ], INTERVAL, Span(time_between)),
    overload("+", &[INTERVAL, INTERVAL], INTERVAL, Span(|row| row.interval(0).try_add(row.interval(1)))),
    overload("-", &[INTERVAL, INTERVAL], INTERVAL, Span(|row| row.interval(0).try_sub(row.interval(1)))),
    overload("-", &[INTERVAL], INTERVAL, Span(|row| row.interval(0).try_neg())),
    overload("*", &[INTERVAL, FLOAT8], INTERVAL, Span(|row| row.interval(0).try_mul(row.float(1)))),
    overload("*", &[FLOAT8, INTERVAL], INTERVAL, Span(|row| row.interval(1).try_mul(row.float(0)))),
    overload("/", &[INTERVAL, FLOAT8], INTERVAL, Span(|row| row.interval(0).try_div(row.float(1)))),
    overload("age", &[TIMESTAMP, TIMESTAMP], INTERVAL, Span(age)),
    overload("age", &[TIMESTAMPTZ, TIMESTAMPTZ], INTERVAL, Span(age)).stable(),
    overload("age", &[TIMESTAMP], INTERVAL, Span(age)).stable(),
    overload("age", &[TIMESTAMPTZ], INTERVAL, Span(age)).stable(),
    overload("date_add", &[TIMESTAMPTZ, INTERVAL], TIMESTAMPTZ, PLUS).stable(),
    overload("date_add", &[TIMESTAMPTZ, INTERVAL, TEXT], TIMESTAMPTZ, PLUS),
    overload("date_subtract", &[TIMESTAMPTZ, INTERVAL], TIMESTAMPTZ, MINUS).stable(),
    overload("date_subtract", &[TIMESTAMPTZ, INTERVAL, TEXT], TIMESTAMPTZ, MINUS),
    overload("+", &[DATE, TIME], TIMESTAMP, Int(|row| at_time(timestamp(row, 0)?, row.int(1)))),
    overload("+", &[TIME, DATE], TIMESTAMP, Int(|row| at_time(timestamp(row, 1)?, row.int(0)))),
    overload("+", &[TIME, INTERVAL], TIME, Int(|row| move_time(row.int(0), row.interval(1), 1))),
    overload("+", &[INTERVAL, TIME], TIME, Int(|row| move_time(row.int(1), row.interval(0), 1))),
    overload("-", &[TIME, INTERVAL], TIME, Int(|row| move_time(row.int(0), row.interval(1), -1))),
    overload(
        "-",
        &[TIME, TIME],
        INTERVAL,
        Span(|row| Ok(Interval { micros: row.int(0) - row.int(1), ..Interval::ZERO })),
    ),
    overload("overlaps", &[TIME, TIME, TIME, TIME], BOOL, Kernel::Value(overlaps)).sees_nulls(),
    overload("overlaps", &[TIME, TIME, TIME, INTERVAL], BOOL, Kernel::Value(overlaps)).sees_nulls(),
    overload("overlaps", &[TIME, INTERVAL, TIME, TIME], BOOL, Kernel::Value(overlaps)).sees_nulls(),
    overload("overlaps", &[TIME, INTERVAL, TIME, INTERVAL], BOOL, Kernel::Value(overlaps)).sees_nulls(),
    overload("overlaps", &[TIMESTAMP, TIMESTAMP, TIMESTAMP, TIMESTAMP], BOOL, Kernel::Value(overlaps)).sees_nulls(),
    overload("overlaps", &[TIMESTAMP, TIMESTAMP, TIMESTAMP, INTERVAL], BOOL, Kernel::Value(overlaps)).sees_nulls(),
    overload("overlaps", &[TIMESTAMP, INTERVAL, TIMESTAMP, TIMESTAMP], BOOL, Kernel::Value(overlaps)).sees_nulls(),
    overload("overlaps", &[TIMESTAMP, INTERVAL, TIMESTAMP, INTERVAL], BOOL, Kernel::Value(overlaps)).sees_nulls(),
    overload("overlaps", &[TIMESTAMPTZ, TIMESTAMPTZ, TIMESTAMPTZ, TIMESTAMPTZ], BOOL, Kernel::Value(overlaps))
        .sees_nulls(),
    overload("overlaps", &[TIMESTAMPTZ, TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL], BOOL, Kernel::Value(overlaps))
        .sees_nulls()
        .stable(),
    overload("overlaps", &[TIMESTAMPTZ, INTERVAL, TIMESTAMPTZ, TIMESTAMPTZ], BOOL, Kernel::Value(overlaps))
        .sees_nulls()
        .stable(),
    overload("overlaps", &[TIMESTAMPTZ, INTERVAL, TIMESTAMPTZ, INTERVAL], BOOL, Kernel::Value(overlaps))
        .sees_nulls()
        .stable(),
    overload("justify_hours", &[INTERVAL], INTERVAL, Span(|row| row.interval(0).justify_hours())),
    overload("justify_days", &[INTERVAL], INTERVAL, Span(|row| row.interval(0).justify_days())),
    overload("justify_interval", &[INTERVAL], INTERVAL, Span(|row| row.interval(0).justify())),
    overload("isfinite", &[DATE], BOOL, Bool(|row| Ok(is_finite_date(row.int(0) as i32)))),
    overload("isfinite", &[TIMESTAMP], BOOL, Bool(|row| Ok(is_finite(row.int(0))))),
    overload("isfinite", &[TIMESTAMPTZ], BOOL, Bool(|row| Ok(is_finite(row.int(0))))),
    overload("isfinite", &[INTERVAL], BOOL, Bool(|row| Ok(row.interval(0).is_finite()))),
    overload("date_bin", &[INTERVAL, TIMESTAMP, TIMESTAMP], TIMESTAMP, Int(date_bin)),
    overload("date_bin", &[INTERVAL, TIMESTAMPTZ, TIMESTAMPTZ], TIMESTAMPTZ, Int(date_bin)),
];

const PLUS: Kernel = Int(|row| timestamp_add(timestamp(row, 0)?, row.interval(1), &clock(row, 0, 2)?));
const PLUS_SWAPPED: Kernel = Int(|row| timestamp_add(timestamp(row, 1)?, row.interval(0), &clock(row, 1, 2)?));
const MINUS: Kernel = Int(|row| timestamp_add(timestamp(row, 0)?, row.interval(1).try_neg()?, &clock(row, 0, 2)?));

/// The zone by whose clock an argument is read: the one that a later argument names, or else the session's. A
/// timestamp without a zone has a clock that never changes.
pub(super) fn clock(row: &Row, argument: usize, named_by: usize) -> Result<Zone> {
    let session = &row.call.environment.formats.zone;
    match row.call.types[argument] {
        TIMESTAMPTZ if named_by < row.count() => session.find(row.text(named_by)),
        TIMESTAMPTZ => Ok(session.clone()),
        _ => Ok(Zone::default()),
    }
}

/// An argument that is a timestamp or a date.
fn timestamp(row: &Row, argument: usize) -> Result<i64> {
    let value = row.int(argument);
    if row.call.types[argument] == DATE { datetime::date_to_timestamp(value as i32) } else { Ok(value) }
}

fn add_days(date: i64, days: i64) -> Result<i64> {
    if is_finite_date(date as i32) { checked_date(date + days).map(i64::from) } else { Ok(date) }
}

fn days_between(row: &Row) -> Result<i64> {
    if !is_finite_date(row.int(0) as i32) || !is_finite_date(row.int(1) as i32) {
        bail!(DATETIME_FIELD_OVERFLOW, "cannot subtract infinite dates");
    }
    Ok(row.int(0) - row.int(1))
}

fn at_time(midnight: i64, time: i64) -> Result<i64> {
    if is_finite(midnight) { timestamp_of(0, midnight.saturating_add(time)) } else { Ok(midnight) }
}

/// A time wraps around at midnight, so days and months change nothing.
fn move_time(time: i64, interval: Interval, sign: i64) -> Result<i64> {
    match sign {
        _ if interval.is_finite() => Ok((time + sign * (interval.micros % MICROS_PER_DAY)).rem_euclid(MICROS_PER_DAY)),
        1 => bail!(DATETIME_FIELD_OVERFLOW, "cannot add infinite interval to time"),
        _ => bail!(DATETIME_FIELD_OVERFLOW, "cannot subtract infinite interval from time"),
    }
}

/// Two periods, each given by its ends in either order or by an end and a length. An end that is NULL is unknown.
fn overlaps(row: &Row) -> Result<Value> {
    let period = |at: usize| -> Result<_> {
        let start = (!row.is_null(at)).then(|| row.int(at));
        let end = match (start, row.value(at + 1)) {
            (_, Value::Int(end)) => Some(end),
            (Some(start), Value::Interval(length)) if row.call.types[at] == TIME => Some(move_time(start, length, 1)?),
            (Some(start), Value::Interval(length)) => Some(timestamp_add(start, length, &clock(row, at, usize::MAX)?)?),
            _ => None,
        };
        Ok(start.zip(end).map(|(a, b)| (a.min(b), Some(a.max(b)))).or(start.or(end).map(|known| (known, None))))
    };
    let Some((a, b)) = period(0)?.zip(period(2)?) else { return Ok(Value::Null) };
    Ok(match (a.min(b), a.max(b)) {
        ((first, Some(end)), (second, _)) if first < second && second < end => Value::Bool(true),
        ((first, Some(_)), (second, Some(_))) => Value::Bool(first == second),
        _ => Value::Null,
    })
}

/// The difference of two timestamps, if either is infinite.
fn infinite_difference(a: i64, b: i64) -> Option<Result<Interval>> {
    (!is_finite(a) || !is_finite(b)).then(|| Interval::infinite_sum(infinite_sign(a), -infinite_sign(b)))
}

fn time_between(row: &Row) -> Result<Interval> {
    let (a, b) = (row.int(0), row.int(1));
    infinite_difference(a, b).unwrap_or_else(|| {
        let micros = a.checked_sub(b).ok_or_else(|| Error::out_of_range(INTERVAL))?;
        Ok(Interval { months: 0, days: (micros / MICROS_PER_DAY) as i32, micros: micros % MICROS_PER_DAY })
    })
}

/// Subtracts field by field, and borrows days from the earlier timestamp's month. A lone timestamp is taken from today.
fn age(row: &Row) -> Result<Interval> {
    let (zone, environment) = (clock(row, 0, usize::MAX)?, row.call.environment);
    let (a, b) = match row.count() {
        1 => {
            (split(environment.formats.zone.to_local(environment.now)?).0 * MICROS_PER_DAY, zone.to_local(row.int(0))?)
        }
        _ => (zone.to_local(row.int(0))?, zone.to_local(row.int(1))?),
    };
    if let Some(difference) = infinite_difference(a, b) {
        return difference;
    }
    let ((later_day, later_time), (earlier_day, earlier_time)) = (split(a.max(b)), split(a.min(b)));
    let (later, earlier) = (CivilDate::from_days(later_day), CivilDate::from_days(earlier_day));
    let micros = later_time - earlier_time;
    let mut days = later.day - earlier.day + micros.div_euclid(MICROS_PER_DAY);
    let mut months = (later.year - earlier.year) * 12 + later.month - earlier.month;
    if days < 0 {
        (days, months) = (days + days_in_month(earlier.year, earlier.month), months - 1);
    }
    let age = Interval { months: months as i32, days: days as i32, micros: micros.rem_euclid(MICROS_PER_DAY) };
    if a < b { age.try_neg() } else { Ok(age) }
}

fn date_bin(row: &Row) -> Result<i64> {
    let (stride, source, origin) = (row.interval(0), row.int(1), row.int(2));
    match stride.key() {
        _ if !is_finite(source) => Ok(source),
        _ if !is_finite(origin) => bail!(DATETIME_FIELD_OVERFLOW, "origin out of range"),
        _ if !stride.is_finite() => {
            bail!(DATETIME_FIELD_OVERFLOW, "timestamps cannot be binned into infinite intervals")
        }
        _ if stride.months != 0 => {
            bail!(FEATURE_NOT_SUPPORTED, "timestamps cannot be binned into intervals containing months or years")
        }
        ..=0 => bail!(DATETIME_FIELD_OVERFLOW, "stride must be greater than zero"),
        stride if stride > i64::MAX.into() || source.checked_sub(origin).is_none() => {
            Err(Error::out_of_range(INTERVAL))
        }
        stride => from_micros(i128::from(source) - (i128::from(source) - i128::from(origin)).rem_euclid(stride)),
    }
}

pub(super) fn from_micros(micros: i128) -> Result<i64> {
    timestamp_of(0, micros.try_into().map_err(|_| Error::out_of_range(Type::Timestamp))?)
}
