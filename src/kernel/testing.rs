//! Seeded rows full of awkward values, and the slow, obvious comparisons against which the kernels are tested.

use std::cmp::Ordering;
use std::ops::Range;

use super::Order;
use crate::batch::Column;
use crate::model::Random;
use crate::types::{Interval, Numeric, Type, Value};

/// Draws types, orders and rows.
pub struct Sampler(pub Random);

impl Sampler {
    pub fn new(seed: u64) -> Sampler {
        Sampler(Random(seed))
    }

    pub fn types(&mut self, count: Range<usize>) -> Vec<Type> {
        use Type::*;
        let types = [Bool, Int2, Int4, Int4, Int8, Float4, Float8, Numeric(None), Text, Char(None), Interval];
        (0..count.start + self.0.below(count.end - count.start)).map(|_| self.0.pick(&types)).collect()
    }

    pub fn orders(&mut self, types: &[Type]) -> Vec<Order> {
        let order = |ty: &Type| Order {
            descending: self.0.below(2) == 0,
            nulls_first: self.0.below(2) == 0,
            ..Order::ascending(*ty)
        };
        types.iter().map(order).collect()
    }

    /// Each call chooses afresh whether there are NULLs, extreme values and mixed scales, so that forms vary.
    pub fn rows(&mut self, types: &[Type], most: usize) -> Vec<Vec<Value>> {
        let (nulls, extremes, scale) = (self.0.below(2) == 0, self.0.below(3) == 0, self.0.below(4) as u8);
        let spread = self.0.pick(&[3, 20, 5000]);
        let count = self.0.below(most + 1);
        let mut value = |ty: &Type| match self.0.below(6) {
            0 if nulls => Value::Null,
            1 if extremes => self.extreme(*ty),
            _ => self.ordinary(*ty, spread, scale),
        };
        (0..count).map(|_| types.iter().map(&mut value).collect()).collect()
    }

    fn ordinary(&mut self, ty: Type, spread: usize, scale: u8) -> Value {
        let n = self.0.below(spread) as i64 - 1;
        match ty {
            Type::Bool => Value::Bool(n > 0),
            Type::Float4 | Type::Float8 => Value::Float(n as f64 / 4.0),
            Type::Numeric(_) => {
                let scale = if scale == 3 { self.0.below(3) as u8 } else { scale };
                Value::Numeric(Numeric::Short { digits: i128::from(n) * self.0.pick(&[1, 10, 100]), scale })
            }
            Type::Text if spread == 3 => Value::Text(self.0.pick(&["0", "1", " "]).into()),
            Type::Text | Type::Char(_) => {
                let prefix = self.0.pick(&["", "é", "seven b", "a prefix that is long"]);
                Value::Text(format!("{prefix}{n}{}", self.0.pick(&["", " ", "  "])))
            }
            Type::Interval => {
                Value::Interval(Interval { months: self.0.pick(&[0, 1]), days: self.0.pick(&[0, 30]), micros: n })
            }
            _ => Value::Int(n),
        }
    }

    fn extreme(&mut self, ty: Type) -> Value {
        match ty {
            Type::Bool => Value::Bool(true),
            Type::Int2 => Value::Int(self.0.pick(&[i16::MIN, i16::MAX]).into()),
            Type::Int4 => Value::Int(self.0.pick(&[i32::MIN, i32::MAX]).into()),
            Type::Float4 | Type::Float8 => {
                Value::Float(self.0.pick(&[f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0]))
            }
            Type::Numeric(_) if self.0.below(4) == 0 => {
                let long = [
                    "NaN",
                    "inf",
                    "-inf",
                    "1e38",
                    "-1e60",
                    "1e-300",
                    "0e-300",
                    "1.000000000000000000000000000000000000000000",
                ];
                Value::Numeric(Numeric::parse(self.0.pick(&long)).unwrap())
            }
            Type::Numeric(_) => {
                let digits = self.0.pick(&[i64::MIN.into(), 10_i128.pow(37), 10_i128.pow(36), -10_i128.pow(30), 1, 0]);
                Value::Numeric(Numeric::Short { digits, scale: self.0.pick(&[0, 1, 30]) })
            }
            Type::Text | Type::Char(_) => Value::Text(self.0.pick(&["", " ", "\u{10FFFF}\u{10FFFF}"]).into()),
            Type::Interval => {
                Value::Interval(Interval { months: self.0.pick(&[i32::MIN, i32::MAX]), days: 0, micros: 0 })
            }
            _ => Value::Int(self.0.pick(&[i64::MIN, i64::MIN + 1, i64::MIN + 2, i64::MAX])),
        }
    }
}

pub fn columns(rows: &[Vec<Value>], types: &[Type]) -> Vec<Column> {
    let column = |(at, ty): (usize, &Type)| {
        Column::from_values(&rows.iter().map(|row| row[at].clone()).collect::<Vec<_>>(), *ty)
    };
    types.iter().enumerate().map(column).collect()
}

pub fn alike(a: &[Value], b: &[Value], types: &[Type]) -> bool {
    a.iter().zip(b).zip(types).all(|((a, b), ty)| a.compare(b, *ty).is_eq())
}

pub fn ordering(a: &[Value], b: &[Value], types: &[Type], orders: &[Order]) -> Ordering {
    let key = |at: usize| {
        let has_null = a[at] == Value::Null || b[at] == Value::Null;
        let reverse = if has_null { orders[at].nulls_first } else { orders[at].descending };
        let ordering = a[at].compare(&b[at], types[at]);
        if reverse { ordering.reverse() } else { ordering }
    };
    (0..types.len()).map(key).find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
}
