//! `time`, as microseconds since midnight. It runs up to 24:00:00, inclusive.

use super::datetime::{self, is_finite, split};
use super::{Cast, Coercion, Definition, Interval, Kind, MICROS_PER_DAY, Result, Type, Value};
use crate::bail;

const TYPE: Type = Type::of(Kind::Time);

pub const TIME: Definition = Definition {
    name: "time",
    long_name: Some("time without time zone"),
    output: |value, _, _, out| datetime::write_time(value.int() as u64, out),
    casts: &[
        Cast {
            from: TYPE,
            to: Type::Interval,
            needs: Coercion::Implicit,
            call: |time, _, _| Ok(Value::Interval(Interval { micros: time.int(), ..Interval::ZERO })),
        },
        Cast {
            from: Type::Interval,
            to: TYPE,
            needs: Coercion::Assignment,
            call: |interval, _, _| of_interval(interval.interval()),
        },
        Cast {
            from: Type::Timestamp,
            to: TYPE,
            needs: Coercion::Assignment,
            call: |timestamp, _, _| Ok(of_timestamp(timestamp.int())),
        },
        Cast {
            from: Type::TimestampTz,
            to: TYPE,
            needs: Coercion::Assignment,
            call: |moment, _, formats| formats.zone.to_local(moment.int()).map(of_timestamp),
        },
    ],
    ..datetime::TIMESTAMP
};

fn of_interval(interval: Interval) -> Result<Value> {
    if !interval.is_finite() {
        bail!(DATETIME_FIELD_OVERFLOW, "cannot convert infinite interval to time");
    }
    Ok(Value::Int(interval.micros.rem_euclid(MICROS_PER_DAY)))
}

fn of_timestamp(timestamp: i64) -> Value {
    if is_finite(timestamp) { Value::Int(split(timestamp).1) } else { Value::Null }
}
