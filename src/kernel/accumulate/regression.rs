//! Correlation, covariance and linear regression, by the method of Youngs and Cramer.

use super::rowwise::{State, float_at};
use crate::batch::Column;
use crate::expr::AggregateFunction::{self, *};
use crate::types::{Error, Result, Type, Value};

/// The first argument is y, and the second is x.
#[derive(Clone, Copy, Default)]
pub struct Regression {
    count: f64,
    sums: [f64; 2],
    /// The sums of the products of deviations: y with y, x with x, and x with y.
    products: [f64; 3],
}

const PAIRS: [(usize, usize); 3] = [(0, 0), (1, 1), (0, 1)];

impl Regression {
    #[inline(always)]
    fn extend(&mut self, count: f64, sums: [f64; 2], products: [f64; 3]) -> Result<()> {
        let is_finite =
            [self.sums[0].is_finite() & sums[0].is_finite(), self.sums[1].is_finite() & sums[1].is_finite()];
        (self.count, self.sums) = (self.count + count, [self.sums[0] + sums[0], self.sums[1] + sums[1]]);
        for ((own, added), (a, b)) in self.products.iter_mut().zip(products).zip(PAIRS) {
            *own += if is_finite[a] && is_finite[b] { added } else { f64::NAN };
            if own.is_infinite() {
                return Err(Error::out_of_range(Type::Float8));
            }
        }
        Ok(())
    }
}

impl State for Regression {
    const STORED: &[Type] = &[Type::Float8; 6];

    #[inline(always)]
    fn add(&mut self, arguments: &[Column], row: usize) -> Result<()> {
        if arguments[1].is_null(row) {
            return Ok(());
        }
        let (values, count) = ([float_at(&arguments[0], row), float_at(&arguments[1], row)], self.count + 1.0);
        let distance = |side: usize| values[side] * count - (self.sums[side] + values[side]);
        let (y, x) = (distance(0), distance(1));
        let scale = if count > 1.0 { 1.0 / (count * self.count) } else { 0.0 };
        self.extend(1.0, values, [y * y * scale, x * x * scale, y * x * scale])
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        if self.count == 0.0 || other.count == 0.0 {
            *self = if self.count == 0.0 { *other } else { *self };
            return Ok(());
        }
        let distances = [0, 1].map(|side| self.sums[side] / self.count - other.sums[side] / other.count);
        let between =
            PAIRS.map(|(a, b)| self.count * other.count * distances[a] * distances[b] / (self.count + other.count));
        self.extend(other.count, other.sums, [0, 1, 2].map(|pair| other.products[pair] + between[pair]))
    }

    fn store(&self) -> Vec<Value> {
        [self.count].iter().chain(&self.sums).chain(&self.products).map(|number| Value::Float(*number)).collect()
    }

    fn load(stored: &[Column], row: usize) -> Self {
        let number = |at: usize| stored[at].float(row);
        Regression { count: number(0), sums: [1, 2].map(number), products: [3, 4, 5].map(number) }
    }

    fn finish(&self, function: AggregateFunction) -> Result<Value> {
        let Regression { count, sums: [y, x], products: [yy, xx, xy] } = *self;
        Ok(Value::Float(match function {
            RegrCount => return Ok(Value::Int(count as i64)),
            _ if count == 0.0 => return Ok(Value::Null),
            RegrAvgx => x / count,
            RegrAvgy => y / count,
            RegrSxx => xx,
            RegrSyy => yy,
            RegrSxy => xy,
            CovarPop => xy / count,
            CovarSamp if count > 1.0 => xy / (count - 1.0),
            Corr if xx != 0.0 && yy != 0.0 => xy / libm::sqrt(xx * yy),
            RegrR2 if xx != 0.0 => {
                if yy == 0.0 {
                    1.0
                } else {
                    xy * xy / (xx * yy)
                }
            }
            RegrSlope if xx != 0.0 => xy / xx,
            RegrIntercept if xx != 0.0 => (y - x * xy / xx) / count,
            _ => return Ok(Value::Null),
        }))
    }

    fn bytes(&self) -> u64 {
        48
    }
}
