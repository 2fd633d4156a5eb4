//! Intervals, which keep months, days and microseconds apart, and their arithmetic.

use arrow_buffer::IntervalMonthDayNano;
use serde::{Deserialize, Serialize};

use super::{Error, MICROS_PER_DAY, Result, Type};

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

    /// The interval, if each part is in range.
    pub fn checked(months: i128, days: i128, micros: i128) -> Result<Interval> {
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
        let (a, b) = (self.parts(), other.parts());
        Interval::checked(a.0 + b.0, a.1 + b.1, a.2 + b.2)
    }

    pub fn try_sub(self, other: Interval) -> Result<Interval> {
        let (a, b) = (self.parts(), other.parts());
        Interval::checked(a.0 - b.0, a.1 - b.1, a.2 - b.2)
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

    /// Turns each 24 hours into a day, and gives days and time one sign.
    pub fn justify_hours(self) -> Result<Interval> {
        let (months, day) = (self.months.into(), i128::from(MICROS_PER_DAY));
        let total = Interval { months: 0, ..self }.key();
        Interval::checked(months, total / day, total % day)
    }

    /// Turns each 30 days into a month, and gives months and days one sign.
    pub fn justify_days(self) -> Result<Interval> {
        let (months, days, micros) = self.parts();
        Interval::checked((months * 30 + days) / 30, (months * 30 + days) % 30, micros)
    }

    /// Does both, and gives all three parts one sign.
    pub fn justify(self) -> Result<Interval> {
        let (total, day) = (self.key(), i128::from(MICROS_PER_DAY));
        Interval::checked(total / day / 30, total / day % 30, total % day)
    }
}
