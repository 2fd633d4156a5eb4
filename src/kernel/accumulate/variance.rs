//! Variance and standard deviation: exact for integers and numerics, and for floats stable against a large mean.

use std::ops::Range;

use super::count::Count;
use super::rowwise::{State, float_at};
use super::sum::ExactSum;
use super::{Fold, Groups};
use crate::batch::{Column, ColumnBuilder};
use crate::expr::AggregateFunction::{self, StddevPop, StddevSamp, VarSamp};
use crate::kernel::compare::ranks;
use crate::types::{Error, Numeric, Result, Type, Value};

/// What the sum of squared deviations is divided by is the count, less this.
fn correction(function: AggregateFunction) -> u8 {
    matches!(function, StddevSamp | VarSamp).into()
}

fn takes_root(function: AggregateFunction) -> bool {
    matches!(function, StddevSamp | StddevPop)
}

/// The method of Youngs and Cramer, which PostgreSQL uses too.
#[derive(Clone, Copy, Default)]
pub struct FloatMoments {
    count: f64,
    sum: f64,
    squared_deviations: f64,
}

impl FloatMoments {
    #[inline(always)]
    fn extend(&mut self, count: f64, sum: f64, squared_deviations: f64) -> Result<()> {
        let inputs_finite = self.sum.is_finite() && sum.is_finite();
        self.count += count;
        self.sum += sum;
        self.squared_deviations += if inputs_finite { squared_deviations } else { f64::NAN };
        let overflowed = inputs_finite && (self.sum.is_infinite() || self.squared_deviations.is_infinite());
        if overflowed { Err(Error::out_of_range(Type::Float8)) } else { Ok(()) }
    }
}

impl State for FloatMoments {
    const STORED: &[Type] = &[Type::Float8; 3];

    #[inline(always)]
    fn add(&mut self, arguments: &[Column], row: usize) -> Result<()> {
        let (value, count) = (float_at(&arguments[0], row), self.count + 1.0);
        let distance = value * count - (self.sum + value);
        self.extend(1.0, value, if count > 1.0 { distance * distance / (count * self.count) } else { 0.0 })
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        if self.count == 0.0 {
            *self = *other;
            return Ok(());
        }
        let distance = self.sum / self.count - other.sum / other.count;
        let between = self.count * other.count * distance * distance / (self.count + other.count);
        self.extend(other.count, other.sum, other.squared_deviations + between)
    }

    fn store(&self) -> Vec<Value> {
        [self.count, self.sum, self.squared_deviations].map(Value::Float).into()
    }

    fn load(stored: &[Column], row: usize) -> Self {
        let [count, sum, squared_deviations] = [0, 1, 2].map(|at| stored[at].float(row));
        FloatMoments { count, sum, squared_deviations }
    }

    fn finish(&self, function: AggregateFunction) -> Result<Value> {
        let divisor = self.count - f64::from(correction(function));
        let variance = self.squared_deviations / divisor;
        Ok(match takes_root(function) {
            _ if divisor <= 0.0 => Value::Null,
            true => Value::Float(variance.sqrt()),
            false => Value::Float(variance),
        })
    }

    fn bytes(&self) -> u64 {
        24
    }
}

/// The count, the sum and the sum of squares of each group.
pub struct ExactMoments {
    function: AggregateFunction,
    count: Count,
    sums: [ExactSum; 2],
}

impl ExactMoments {
    pub fn new(function: AggregateFunction) -> ExactMoments {
        ExactMoments { function, count: Count::default(), sums: [Type::Numeric(None); 2].map(ExactSum::new) }
    }

    fn result(&self, count: i64, sum: &Numeric, squares: &Numeric) -> Result<Value> {
        let divisor = count - i64::from(correction(self.function));
        if divisor <= 0 {
            return Ok(Value::Null);
        }
        let dividend = squares.times(&count.into()).plus(&sum.times(sum).negate());
        if dividend.signum() <= 0 {
            return Ok(Value::Numeric(Numeric::ZERO));
        }
        let variance = dividend.try_div(&Numeric::from(count).times(&divisor.into()))?;
        Ok(Value::Numeric(if takes_root(self.function) { variance.sqrt_to_scale(variance.scale())? } else { variance }))
    }
}

fn squares(column: &Column) -> Result<Column> {
    let scale = if let Column::Decimal(_, scale) = column { 2 * scale } else { 0 };
    if let Some(digits) = ranks(column).filter(|_| scale <= Column::MAX_DECIMAL_SCALE)
        && digits.iter().fold(0, |bits, digits| bits | digits.unsigned_abs()) < 1 << 31
    {
        return Ok(Column::Decimal(digits.iter().map(|digits| digits * digits).collect::<Vec<_>>().into(), scale));
    }
    let values = (0..column.len()).map(|row| column.numeric(row));
    Column::from_numerics(&values.map(|value| value.times(&value)).collect::<Vec<_>>(), None)
}

impl Fold for ExactMoments {
    fn resize(&mut self, groups: usize) {
        self.count.resize(groups);
        self.sums.iter_mut().for_each(|sum| sum.resize(groups));
    }

    fn update(&mut self, groups: &Groups, arguments: &[Column], filled: &[bool]) -> Result<()> {
        self.count.update(groups, arguments, filled)?;
        self.sums[0].update(groups, arguments, filled)?;
        self.sums[1].update(groups, &[squares(&arguments[0])?], filled)
    }

    fn merge(&mut self, groups: &Groups, states: &[Column], filled: &[bool]) -> Result<()> {
        self.count.merge(groups, states, filled)?;
        self.sums[0].update(groups, &states[1..], filled)?;
        self.sums[1].update(groups, &states[2..], filled)
    }

    fn absorb(&mut self, target: usize, source: usize, filled: &[bool]) -> Result<()> {
        self.count.absorb(target, source, filled)?;
        self.sums.iter_mut().try_for_each(|sum| sum.absorb(target, source, filled))
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<Column>> {
        Ok(vec![self.count.finish(groups.clone())?, self.sums[0].column(groups.clone())?, self.sums[1].column(groups)?])
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column> {
        let (state, mut results) =
            (self.state(groups.clone())?, ColumnBuilder::with_capacity(Type::Numeric(None), groups.len()));
        for row in 0..groups.len() {
            results.push(&self.result(state[0].int(row), &state[1].numeric(row), &state[2].numeric(row))?);
        }
        results.finish()
    }

    fn bytes(&self) -> u64 {
        self.count.bytes() + self.sums.iter().map(ExactSum::bytes).sum::<u64>()
    }
}
