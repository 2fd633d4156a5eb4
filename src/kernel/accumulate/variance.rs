//! Variance and standard deviation: exact for integers and numerics, and for floats stable against a large mean.

use super::rowwise::State;
use crate::batch::Column;
use crate::expr::AggregateFunction::{self, StddevPop, StddevSamp, VarSamp};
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

    fn add(&mut self, arguments: &[Column], row: usize) -> Result<()> {
        let (value, count) = (arguments[0].float(row), self.count + 1.0);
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
            true => Value::Float(libm::sqrt(variance)),
            false => Value::Float(variance),
        })
    }

    fn bytes(&self) -> u64 {
        24
    }
}

#[derive(Clone, Default)]
pub struct ExactMoments {
    count: i64,
    sum: Numeric,
    squares: Numeric,
}

impl ExactMoments {
    fn variance(&self, divisor: i64) -> Result<Numeric> {
        let dividend = self.squares.times(&self.count.into()).plus(&self.sum.times(&self.sum).negate());
        if dividend.signum() <= 0 {
            return Ok(Numeric::ZERO);
        }
        dividend.try_div(&Numeric::new(i128::from(self.count) * i128::from(divisor), 0))
    }
}

impl State for ExactMoments {
    const STORED: &[Type] = &[Type::Int8, Type::Numeric(None), Type::Numeric(None)];

    #[inline]
    fn add(&mut self, arguments: &[Column], row: usize) -> Result<()> {
        let value = arguments[0].numeric(row);
        self.count += 1;
        self.sum.increase(&value);
        self.squares.increase(&value.times(&value));
        Ok(())
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        (self.sum, self.squares) = (self.sum.plus(&other.sum), self.squares.plus(&other.squares));
        self.count += other.count;
        Ok(())
    }

    fn store(&self) -> Vec<Value> {
        vec![Value::Int(self.count), Value::Numeric(self.sum.clone()), Value::Numeric(self.squares.clone())]
    }

    fn load(stored: &[Column], row: usize) -> Self {
        ExactMoments { count: stored[0].int(row), sum: stored[1].numeric(row), squares: stored[2].numeric(row) }
    }

    fn finish(&self, function: AggregateFunction) -> Result<Value> {
        let divisor = self.count - i64::from(correction(function));
        if divisor <= 0 {
            return Ok(Value::Null);
        }
        let variance = self.variance(divisor)?;
        Ok(Value::Numeric(if takes_root(function) { variance.sqrt_to_scale(variance.scale())? } else { variance }))
    }

    fn bytes(&self) -> u64 {
        80
    }
}
