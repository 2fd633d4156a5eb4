//! Intervals, which keep months, days and microseconds apart, and their arithmetic.
//!
//! An interval is infinite if all three are as great as they can be, or all as small.

use arrow_buffer::IntervalMonthDayNano;
use serde::{Deserialize, Serialize};

use super::{Error, MICROS_PER_DAY, Result, Type, Unit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

impl From<IntervalMonthDayNano> for Interval {
    fn from(stored: IntervalMonthDayNano) -> Interval {
        Interval { months: stored.months, days: stored.days, micros: stored.nanoseconds }
    }
}

impl From<Interval> for IntervalMonthDayNano {
    fn from(interval: Interval) -> IntervalMonthDayNano {
        IntervalMonthDayNano::new(interval.months, interval.days, interval.micros)
    }
}

impl Interval {
    pub const ZERO: Interval = Interval { months: 0, days: 0, micros: 0 };

    pub fn infinity(negative: bool) -> Interval {
        if negative {
            Interval { months: i32::MIN, days: i32::MIN, micros: i64::MIN }
        } else {
            Interval { months: i32::MAX, days: i32::MAX, micros: i64::MAX }
        }
    }

    #[inline]
    pub fn is_finite(self) -> bool {
        self != Interval::infinity(self.months < 0)
    }

    /// 1 for infinity, -1 for its negative, and 0 for the rest.
    pub fn infinite_sign(self) -> i32 {
        if self.is_finite() { 0 } else { self.months.signum() }
    }

    /// The sum of two terms of which one or both are infinite, given the [sign](Interval::infinite_sign) of each.
    pub fn infinite_sum(a: i32, b: i32) -> Result<Interval> {
        if a + b == 0 { Err(Error::out_of_range(Type::Interval)) } else { Ok(Interval::infinity(a + b < 0)) }
    }

    /// The interval, if it is finite and each part is in range.
    pub fn checked(months: i128, days: i128, micros: i128) -> Result<Interval> {
        Some(Interval::of_parts(months, days, micros)?)
            .filter(|it| it.is_finite())
            .ok_or_else(|| Error::out_of_range(Type::Interval))
    }

    pub(super) fn of_parts(months: i128, days: i128, micros: i128) -> Result<Interval> {
        match (months.try_into(), days.try_into(), micros.try_into()) {
            (Ok(months), Ok(days), Ok(micros)) => Ok(Interval { months, days, micros }),
            _ => Err(Error::out_of_range(Type::Interval)),
        }
    }

    fn parts(self) -> (i128, i128, i128) {
        (self.months.into(), self.days.into(), self.micros.into())
    }

    /// What comparisons see: microseconds, with 30 days to a month and 24 hours to a day.
    #[inline]
    pub fn key(self) -> i128 {
        let days = i64::from(self.months) * 30 + i64::from(self.days);
        i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(self.micros)
    }

    pub fn try_add(self, other: Interval) -> Result<Interval> {
        self.add_times(other, 1)
    }

    pub fn try_sub(self, other: Interval) -> Result<Interval> {
        self.add_times(other, -1)
    }

    fn add_times(self, other: Interval, sign: i32) -> Result<Interval> {
        if !self.is_finite() || !other.is_finite() {
            return Interval::infinite_sum(self.infinite_sign(), sign * other.infinite_sign());
        }
        let (a, b, sign) = (self.parts(), other.parts(), i128::from(sign));
        Interval::checked(a.0 + sign * b.0, a.1 + sign * b.1, a.2 + sign * b.2)
    }

    pub fn try_neg(self) -> Result<Interval> {
        Interval::ZERO.try_sub(self)
    }

    pub fn try_mul(self, factor: f64) -> Result<Interval> {
        self.scale(&|part| part * factor)
    }

    pub fn try_div(self, divisor: f64) -> Result<Interval> {
        if divisor == 0.0 { Err(Error::division_by_zero()) } else { self.scale(&|part| part / divisor) }
    }

    /// Scales each part. Fractions of months spill into days, and fractions of days into time.
    fn scale(self, by: &dyn Fn(f64) -> f64) -> Result<Interval> {
        let size =
            by(if self.is_finite() { self.key().signum() as f64 } else { f64::INFINITY.copysign(self.months.into()) });
        if size.is_infinite() && (!self.is_finite() || by(f64::MIN_POSITIVE).is_infinite()) {
            return Ok(Interval::infinity(size < 0.0));
        }
        if !size.is_finite() {
            return Err(Error::out_of_range(Type::Interval));
        }
        let to_micro = |value: f64| (value * 1e6).round_ties_even() / 1e6;
        let (months, days) = (by(self.months.into()), by(self.days.into()));
        let spilt_days = to_micro(months.fract() * 30.0);
        let spilt_seconds = to_micro((days.fract() + spilt_days - spilt_days.trunc()) * 86_400.0);
        let carried_days = (spilt_seconds / 86_400.0).trunc();
        let micros = (by(self.micros as f64) + (spilt_seconds - carried_days * 86_400.0) * 1e6).round_ties_even();
        if !micros.is_finite() {
            return Err(Error::out_of_range(Type::Interval));
        }
        Interval::checked(months as i128, (days.trunc() + carried_days + spilt_days.trunc()) as i128, micros as i128)
    }

    /// Drops the parts below a unit; `None` if that is no unit of an interval.
    pub fn truncate(self, unit: Unit) -> Option<Interval> {
        let truncated = match unit.micros() {
            Some(length) => Interval { micros: self.micros - self.micros % length, ..self },
            None if unit == Unit::Day => Interval { micros: 0, ..self },
            None => Interval { months: self.months - self.months % unit.months()? as i32, ..Interval::ZERO },
        };
        Some(if self.is_finite() { truncated } else { self })
    }

    /// Turns each 24 hours into a day, and gives days and time one sign.
    pub fn justify_hours(self) -> Result<Interval> {
        if !self.is_finite() {
            return Ok(self);
        }
        let (months, day) = (self.months.into(), i128::from(MICROS_PER_DAY));
        let total = Interval { months: 0, ..self }.key();
        Interval::checked(months, total / day, total % day)
    }

    /// Turns each 30 days into a month, and gives months and days one sign.
    pub fn justify_days(self) -> Result<Interval> {
        if !self.is_finite() {
            return Ok(self);
        }
        let (months, days, micros) = self.parts();
        Interval::checked((months * 30 + days) / 30, (months * 30 + days) % 30, micros)
    }

    /// Does both, and gives all three parts one sign.
    pub fn justify(self) -> Result<Interval> {
        if !self.is_finite() {
            return Ok(self);
        }
        let (total, day) = (self.key(), i128::from(MICROS_PER_DAY));
        Interval::checked(total / day / 30, total / day % 30, total % day)
    }
}
