//! `extract`, `date_part` and `date_trunc`: the functions that take the name of a unit.

use arrow_array::PrimitiveArray;

use super::Kernel::Batch;
use super::datetime::clock;
use super::types::*;
use super::{Call, Overload, Row, overload};
use crate::bail;
use crate::batch::Column;
use crate::types::calendar::{self, CivilDate, JULIAN_EPOCH, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE};
use crate::types::datetime::{self, is_finite, is_finite_date, split, timestamp_of};
use crate::types::{Error, Interval, Kind, Numeric, Result, SqlState, Type, Unit, Value};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("extract", &[TEXT, DATE], NUMERIC, Batch(extract)),
    overload("extract", &[TEXT, TIMESTAMP], NUMERIC, Batch(extract)),
    overload("extract", &[TEXT, TIMESTAMPTZ], NUMERIC, Batch(extract)).stable(),
    overload("extract", &[TEXT, INTERVAL], NUMERIC, Batch(extract)),
    overload("extract", &[TEXT, TIME], NUMERIC, Batch(extract)),
    overload("date_part", &[TEXT, TIME], FLOAT8, Batch(extract)),
    overload("date_part", &[TEXT, DATE], FLOAT8, Batch(extract)),
    overload("date_part", &[TEXT, TIMESTAMP], FLOAT8, Batch(extract)),
    overload("date_part", &[TEXT, TIMESTAMPTZ], FLOAT8, Batch(extract)).stable(),
    overload("date_part", &[TEXT, INTERVAL], FLOAT8, Batch(extract)),
    overload("date_trunc", &[TEXT, TIMESTAMP], TIMESTAMP, Batch(truncate)),
    overload("date_trunc", &[TEXT, TIMESTAMPTZ], TIMESTAMPTZ, Batch(truncate)).stable(),
    overload("date_trunc", &[TEXT, TIMESTAMPTZ, TEXT], TIMESTAMPTZ, Batch(truncate)),
    overload("date_trunc", &[TEXT, INTERVAL], INTERVAL, Batch(truncate)),
];

/// Gives each row's unit, and reads a constant one only once.
fn units(call: &Call) -> Result<impl Fn(&Row) -> Result<Unit>> {
    let read = |row: &Row| {
        let name = row.text(0).to_ascii_lowercase();
        match Unit::named(&name) {
            Some(unit) => Ok(unit),
            None => bail!(INVALID_PARAMETER_VALUE, "unit \"{name}\" not recognized for type {}", row.call.types[1]),
        }
    };
    let constant = (call.arguments[0].len() == 1).then(|| read(&call.row(0))).transpose()?;
    Ok(move |row: &Row| constant.map_or_else(|| read(row), Ok))
}

fn unsupported_unit(row: &Row) -> Error {
    let message = format!("unit \"{}\" not supported for type {}", row.text(0).to_ascii_lowercase(), row.call.types[1]);
    Error::new(SqlState::FEATURE_NOT_SUPPORTED, message)
}

fn extract(call: &Call) -> Result<Column> {
    let (unit_of, ty) = (units(call)?, call.types[1]);
    let (source, zone) = (&*call.arguments[1], &call.environment.formats.zone);
    let infinite_sign = |value: Value| match value {
        Value::Interval(interval) => interval.infinite_sign(),
        Value::Int(date) if ty == DATE && !is_finite_date(date as i32) => date.signum() as i32,
        Value::Int(timestamp) => datetime::infinite_sign(timestamp),
        _ => 0,
    };
    let field = |row: &Row| {
        let field = match (ty.kind(), unit_of(row)?) {
            (Kind::Interval, unit) => interval_field(unit, row.interval(1)),
            (Kind::Date, Unit::Epoch) => Some((row.int(1) * 86_400).into()),
            (Kind::Date, unit) if call.result == NUMERIC => date_field(unit, row.int(1)).map(Numeric::from),
            (Kind::Date, unit) => timestamp_field(unit, row.int(1), 0),
            (_, Unit::Epoch) => Some(Numeric::new(row.int(1).into(), 6)),
            (Kind::Time, unit) => time_field(unit, row.int(1)),
            (Kind::TimestampTz, Unit::TimeZone) => Some(zone.offset(row.int(1)).into()),
            (Kind::TimestampTz, Unit::TimeZoneHour) => Some((zone.offset(row.int(1)) / 3600).into()),
            (Kind::TimestampTz, Unit::TimeZoneMinute) => Some((zone.offset(row.int(1)) / 60 % 60).into()),
            (kind, unit) => {
                let (days, time) =
                    split(if kind == Kind::TimestampTz { zone.to_local(row.int(1))? } else { row.int(1) });
                timestamp_field(unit, days, time)
            }
        };
        field.ok_or_else(|| unsupported_unit(row))
    };
    let float = |row: &Row| match (ty, unit_of(row)?) {
        (Type::Interval, Unit::Epoch) => Ok(interval_seconds(row.interval(1))),
        // Rounded twice, as in PostgreSQL.
        (Type::Timestamp | Type::TimestampTz, Unit::Epoch) => Ok(row.int(1) as f64 / 1e6),
        _ => Ok(field(row)?.to_f64()),
    };
    let has_infinity = match source {
        Column::Int32(dates) => dates.values().iter().any(|date| !is_finite_date(*date)),
        Column::Int64(timestamps) => timestamps.values().iter().any(|timestamp| !is_finite(*timestamp)),
        _ => (0..source.len()).any(|row| infinite_sign(source.value(row)) != 0),
    };
    if has_infinity {
        return call.values(&mut |row| {
            let (field, unit) = (field(row)?, unit_of(row)?);
            // Fields that only ever grow are infinite; the others have no value.
            let grows = (Unit::Year..=Unit::Millennium).contains(&unit)
                || matches!(unit, Unit::IsoYear | Unit::Epoch | Unit::Julian)
                || ty == INTERVAL && matches!(unit, Unit::Hour | Unit::Day);
            match infinite_sign(row.value(1)) {
                0 if call.result == NUMERIC => Ok(Value::Numeric(field)),
                0 => float(row).map(Value::Float),
                sign if grows => Value::parse(if sign < 0 { "-Infinity" } else { "Infinity" }, call.result),
                _ => Ok(Value::Null),
            }
        });
    }
    let constant = (call.arguments[0].len() == 1).then(|| unit_of(&call.row(0))).transpose()?;
    if let (Column::Int64(moments), Some(Unit::Epoch), Type::Numeric(_)) = (source, constant, call.result) {
        return Ok(Column::Decimal(moments.clone(), 6));
    }
    if let Some(unit) = constant.filter(|_| ty == DATE || is_wall_time(call)) {
        let date_fields = |days| by_day(days, &|day| date_field(unit, day).unwrap_or(0));
        let fields: Option<Vec<i64>> = match (source, unit) {
            (Column::Int64(moments), Unit::Hour | Unit::Minute) => {
                let (length, cycle) = if unit == Unit::Hour { (MICROS_PER_HOUR, 24) } else { (MICROS_PER_MINUTE, 60) };
                Some(moments.values().iter().map(|&moment| split(moment).1 / length % cycle).collect())
            }
            _ if date_field(unit, 0).is_none() || unit == Unit::Julian && ty != DATE => None,
            (Column::Int32(dates), _) => Some(date_fields(dates.values().iter().map(|&date| date.into()).collect())),
            (Column::Int64(moments), _) => Some(date_fields(moments.values().iter().map(|&it| split(it).0).collect())),
            _ => None,
        };
        if let Some(fields) = fields {
            return Ok(match call.result {
                FLOAT8 => {
                    Column::from_floats(fields.iter().map(|&field| field as f64).collect(), call.nulls.clone(), FLOAT8)
                }
                _ => Column::Decimal(PrimitiveArray::new(fields.into(), call.nulls.clone()), 0),
            });
        }
    }
    if call.result == FLOAT8 { call.floats(float) } else { call.numerics(&mut |row| field(row)) }
}

/// Whether the second argument is a timestamp that no time zone shifts.
fn is_wall_time(call: &Call) -> bool {
    call.types[1] == TIMESTAMP || call.types[1..] == [TIMESTAMPTZ] && call.environment.formats.zone.is_utc()
}

/// Applies a function to each of the days, or if they lie close together, to each day of their range.
fn by_day(mut days: Vec<i64>, function: &dyn Fn(i64) -> i64) -> Vec<i64> {
    let (first, last) = days.iter().fold((i64::MAX, i64::MIN), |(first, last), &day| (first.min(day), last.max(day)));
    let table: Vec<i64> =
        (first..if last - first < days.len() as i64 / 2 { last + 1 } else { first }).map(function).collect();
    days.iter_mut()
        .for_each(|day| *day = table.get((*day - first) as usize).copied().unwrap_or_else(|| function(*day)));
    days
}

#[inline]
fn date_field(unit: Unit, days: i64) -> Option<i64> {
    let date = CivilDate::from_days(days);
    // There is no year 0, nor a century or a millennium 0.
    let ordinal = |count: i64| if count > 0 { count } else { count - 1 };
    Some(match unit {
        Unit::Day => date.day,
        Unit::Month => date.month,
        Unit::Quarter => (date.month + 2) / 3,
        Unit::Year => ordinal(date.year),
        Unit::Decade => date.year.div_euclid(10),
        Unit::Century => ordinal((date.year + 99).div_euclid(100)),
        Unit::Millennium => ordinal((date.year + 999).div_euclid(1000)),
        Unit::Week => calendar::iso_week(days).1,
        Unit::IsoYear => ordinal(calendar::iso_week(days).0),
        Unit::DayOfWeek => calendar::weekday(days),
        Unit::IsoDayOfWeek => calendar::iso_weekday(days),
        Unit::DayOfYear => date.day_of_year(),
        Unit::Julian => days + JULIAN_EPOCH,
        _ => return None,
    })
}

fn time_field(unit: Unit, micros: i64) -> Option<Numeric> {
    let within_minute = i128::from(micros % MICROS_PER_MINUTE);
    Some(match unit {
        Unit::Microsecond => Numeric::new(within_minute, 0),
        Unit::Millisecond => Numeric::new(within_minute, 3),
        Unit::Second => Numeric::new(within_minute, 6),
        Unit::Minute => (micros / MICROS_PER_MINUTE % 60).into(),
        Unit::Hour => (micros / MICROS_PER_HOUR).into(),
        _ => return None,
    })
}

fn timestamp_field(unit: Unit, days: i64, time: i64) -> Option<Numeric> {
    match unit {
        Unit::Epoch => Some(Numeric::new(i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(time), 6)),
        Unit::Julian => {
            Numeric::from(time).try_div(&MICROS_PER_DAY.into()).ok()?.try_add(&(days + JULIAN_EPOCH).into()).ok()
        }
        _ => time_field(unit, time).or_else(|| date_field(unit, days).map(Numeric::from)),
    }
}

/// Adds the parts as floats and in PostgreSQL's order, since a long interval is rounded at each step.
fn interval_seconds(Interval { months, days, micros }: Interval) -> f64 {
    let days = [365.25 * f64::from(months / 12), 30.0 * f64::from(months % 12), f64::from(days)];
    days.iter().fold(micros as f64 / 1e6, |seconds, days| seconds + 86_400.0 * days)
}

fn interval_field(unit: Unit, interval: Interval) -> Option<Numeric> {
    let (months, days) = (i64::from(interval.months), i64::from(interval.days));
    Some(Numeric::from(match unit {
        Unit::Day => days,
        Unit::Week => days / 7,
        Unit::Month => months % 12,
        Unit::Quarter => months % 12 / 3 + if months < 0 { -1 } else { 1 },
        Unit::Epoch => {
            // Here a year has 365.25 days, rather than twelve months of 30.
            let extra = i128::from(months / 12) * i128::from(MICROS_PER_DAY / 4 * 21);
            return Some(Numeric::new(interval.key() + extra, 6));
        }
        _ if unit.micros().is_some() => return time_field(unit, interval.micros),
        _ => months / unit.months()?,
    }))
}

fn truncate(call: &Call) -> Result<Column> {
    let unit_of = units(call)?;
    if call.result == INTERVAL {
        return call.intervals(&mut |row| row.interval(1).truncate(unit_of(row)?).ok_or_else(|| unsupported_unit(row)));
    }
    if let (Column::Int64(moments), 1, true) = (&*call.arguments[1], call.arguments[0].len(), is_wall_time(call)) {
        let (unit, moments) = (unit_of(&call.row(0))?, moments.values());
        let column = |moments: Vec<i64>| Ok(Column::Int64(PrimitiveArray::new(moments.into(), call.nulls.clone())));
        if let Some(length) = unit.micros().or((unit == Unit::Day).then_some(MICROS_PER_DAY)) {
            let floor = |&it: &i64| if is_finite(it) { it.wrapping_sub(it.rem_euclid(length)) } else { it };
            return column(moments.iter().map(floor).collect());
        }
        // Within 2,000 years of 1970, no result is out of range.
        if first_day(unit, 0).is_some() && moments.iter().all(|moment| moment.unsigned_abs() < 1 << 56) {
            let days = moments.iter().map(|&moment| split(moment).0).collect();
            return column(by_day(days, &|day| first_day(unit, day).unwrap_or(0) * MICROS_PER_DAY));
        }
    }
    call.ints(|row| {
        let (unit, zone, moment) = (unit_of(row)?, clock(row, 1, 2)?, row.int(1));
        let (days, time) = split(zone.to_local(moment)?);
        match unit.micros() {
            _ if !is_finite(moment) && unit <= Unit::Millennium => Ok(moment),
            // Within a day the offset stays as it is, even if the clock has just been changed.
            Some(micros) => timestamp_of(0, moment - time % micros),
            None => zone.to_utc(timestamp_of(first_day(unit, days).ok_or_else(|| unsupported_unit(row))?, 0)?),
        }
    })
}

/// That of the week, the month or the longer unit in which a day lies.
fn first_day(unit: Unit, days: i64) -> Option<i64> {
    Some(match unit {
        Unit::Day => days,
        Unit::Week => days + 1 - calendar::iso_weekday(days),
        _ => {
            // Centuries and millennia begin in a year that ends in 1.
            let date = CivilDate::from_days(days);
            let months = (date.year - i64::from(unit >= Unit::Century)) * 12 + date.month - 1;
            CivilDate { day: 1, ..date }.add_months(-months.rem_euclid(unit.months()?)).days()
        }
    })
}
