//! Variance and standard deviation: exact for integers and numerics, and for floats stable against a large mean.

use arrow_buffer::i256;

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

/// The sum is at `scale`, and the sum of squares at twice that.
#[derive(Clone, Copy, Default)]
pub struct ExactMoments {
    count: i64,
    scale: u32,
    sum: i256,
    squares: i256,
}

fn overflow() -> Error {
    Error::out_of_range(Type::Numeric(None))
}

fn shifted(value: i256, places: u32) -> Option<i256> {
    if places == 0 { Some(value) } else { value.checked_mul(i256::from(10).checked_pow(places)?) }
}

impl ExactMoments {
    fn combined(&self, other: &Self) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        let (mine, theirs) = (scale - self.scale, scale - other.scale);
        Some(ExactMoments {
            count: self.count + other.count,
            scale,
            sum: shifted(self.sum, mine)?.checked_add(shifted(other.sum, theirs)?)?,
            squares: shifted(self.squares, 2 * mine)?.checked_add(shifted(other.squares, 2 * theirs)?)?,
        })
    }

    fn variance(&self, divisor: i64) -> Result<Numeric> {
        let product = |a: i256, b: i256| a.checked_mul(b).ok_or_else(overflow);
        let dividend = product(self.count.into(), self.squares)?.wrapping_sub(product(self.sum, self.sum)?);
        if !dividend.is_positive() {
            return Ok(Numeric::ZERO);
        }
        let divisor = Numeric::new(i128::from(self.count) * i128::from(divisor), 0);
        Numeric::from_wide(dividend, 2 * self.scale as i32)?.try_div(divisor)
    }
}

impl State for ExactMoments {
    const STORED: &[Type] = &[Type::Int8; 10];

    fn add(&mut self, arguments: &[Column], row: usize) -> Result<()> {
        let Numeric { digits, scale } = arguments[0].numeric(row);
        let sum = i256::from_i128(digits);
        self.absorb(&ExactMoments { count: 1, scale: scale.into(), sum, squares: sum.wrapping_mul(sum) })
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        *self = self.combined(other).ok_or_else(overflow)?;
        Ok(())
    }

    fn store(&self) -> Vec<Value> {
        let words = |value: i256| [0, 64, 128, 192].map(|shift: u8| (value >> shift).as_i128() as i64);
        [self.count, self.scale.into()]
            .into_iter()
            .chain(words(self.sum))
            .chain(words(self.squares))
            .map(Value::Int)
            .collect()
    }

    fn load(stored: &[Column], row: usize) -> Self {
        let word = |at: usize| stored[at].int(row) as u64;
        let half = |at: usize| u128::from(word(at)) | u128::from(word(at + 1)) << 64;
        let whole = |at: usize| i256::from_parts(half(at), half(at + 2) as i128);
        ExactMoments { count: word(0) as i64, scale: word(1) as u32, sum: whole(2), squares: whole(6) }
    }

    fn finish(&self, function: AggregateFunction) -> Result<Value> {
        let divisor = self.count - i64::from(correction(function));
        if divisor <= 0 {
            return Ok(Value::Null);
        }
        let variance = self.variance(divisor)?;
        Ok(Value::Numeric(if takes_root(function) { variance.sqrt_to_scale(variance.scale.into())? } else { variance }))
    }

    fn bytes(&self) -> u64 {
        80
    }
}
