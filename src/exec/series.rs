//! Function Scan over `generate_series`, for integers, numerics and timestamps, and over `unnest`.

use std::cmp::Ordering;

use async_trait::async_trait;

use super::{NodeContext, Operator};
use crate::bail;
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::expr::{Evaluator, Expr};
use crate::plan::Plan;
use crate::runtime::Work;
use crate::types::{Array, Interval, Numeric, Result, Type, Value, Zone, timestamp_add};

/// What is left of one series. `past` is how a value compares with `stop` once the series is over.
pub(super) enum Sequence {
    Integers { next: i64, step: i64, left: u64 },
    Numerics { next: Numeric, stop: Numeric, step: Numeric, past: Ordering },
    Timestamps { next: i64, stop: i64, step: Interval, zone: Zone, past: Ordering },
    Elements(std::vec::IntoIter<Value>),
}

fn direction(sign: i128) -> Result<Ordering> {
    if sign == 0 {
        bail!(INVALID_PARAMETER_VALUE, "step size cannot equal zero");
    }
    Ok(sign.cmp(&0))
}

impl Sequence {
    /// From an array, or from a start, a stop and perhaps a step. If any is NULL, the series is empty.
    pub fn new(arguments: &[Value], ty: Type, zone: &Zone) -> Result<Sequence> {
        use Value::{Int, Numeric as Exact};
        match *arguments {
            [Value::Text(_)] => Ok(Sequence::Elements(Array::load(&arguments[0], ty.array())?.elements.into_iter())),
            [Int(next), Int(stop)] => Sequence::new(&[Int(next), Int(stop), Int(1)], ty, zone),
            [Exact(_), Exact(_)] => Sequence::new(&[arguments, &[Exact(Numeric::ONE)]].concat(), ty, zone),
            [Int(next), Int(stop), Int(step)] => {
                let is_empty = next.cmp(&stop) == direction(step.into())?;
                let left = if is_empty { 0 } else { (stop.abs_diff(next) / step.unsigned_abs()).saturating_add(1) };
                Ok(Sequence::Integers { next, step, left })
            }
            [Exact(ref next), Exact(ref stop), Exact(ref step)] => {
                for (value, what) in [(next, "start value"), (stop, "stop value"), (step, "step size")] {
                    if !value.is_finite() {
                        bail!(
                            INVALID_PARAMETER_VALUE,
                            "{what} cannot be {}",
                            if value.is_nan() { "NaN" } else { "infinity" }
                        );
                    }
                }
                let past = direction(step.signum().into())?;
                Ok(Sequence::Numerics { next: next.clone(), stop: stop.clone(), step: step.clone(), past })
            }
            [_, _, Value::Interval(step)] if !step.is_finite() => {
                bail!(INVALID_PARAMETER_VALUE, "step size cannot be infinite")
            }
            [Int(next), Int(stop), Value::Interval(step)] => {
                let zone = if ty == Type::TimestampTz { zone.clone() } else { Zone::default() };
                Ok(Sequence::Timestamps { next, stop, step, zone, past: direction(step.key())? })
            }
            [_, _, _, Value::Text(ref name)] => Sequence::new(&arguments[..3], ty, &zone.find(name)?),
            _ => Ok(Sequence::Integers { next: 0, step: 0, left: 0 }),
        }
    }

    /// The next values: fewer than `most` only if the series ends.
    pub fn take(&mut self, most: usize, ty: Type) -> Result<Column> {
        Ok(match self {
            Sequence::Integers { left: 0, .. } => Column::nulls_of(ty, 0),
            Sequence::Integers { next, step, left } => {
                let (first, step, count) = (*next, *step, (*left).min(most as u64) as i32);
                *left -= count as u64;
                *next = first.wrapping_add(step.wrapping_mul(count.into()));
                Column::counting(first, step, count, ty)
            }
            Sequence::Elements(rest) => Column::from_values(&rest.take(most).collect::<Vec<_>>(), ty),
            Sequence::Numerics { next, stop, step, past } => {
                let mut values = Vec::new();
                while values.len() < most && next.compare(stop) != *past {
                    values.push(std::mem::replace(next, next.plus(step)));
                }
                Column::from_numerics(&values, None)?
            }
            Sequence::Timestamps { next, stop, step, zone, past } => {
                let mut values = Vec::new();
                while values.len() < most && (*next).cmp(stop) != *past {
                    values.push(std::mem::replace(next, timestamp_add(*next, *step, zone)?));
                }
                Column::from_ints(values, None, ty)
            }
        })
    }
}

pub(super) struct Series {
    ctx: NodeContext,
    arguments: Vec<Expr>,
    /// `None` if nobody reads the values.
    ty: Option<Type>,
    sequence: Option<Sequence>,
}

impl Series {
    pub fn new(plan: &Plan, arguments: &[Expr], ctx: NodeContext) -> Series {
        Series { ctx, arguments: arguments.to_vec(), ty: plan.columns.first().map(|(_, ty)| *ty), sequence: None }
    }
}

#[async_trait(?Send)]
impl Operator for Series {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let ty = self.arguments[0].ty().element().unwrap_or(self.arguments[0].ty());
        let sequence = match &mut self.sequence {
            Some(sequence) => sequence,
            None => {
                let values = self.arguments.iter().map(|argument| Evaluator::scalar(argument, self.ctx.environment()));
                self.sequence.insert(Sequence::new(
                    &values.collect::<Result<Vec<_>>>()?,
                    ty,
                    &self.ctx.environment().formats.zone,
                )?)
            }
        };
        let values = sequence.take(BATCH_ROWS, self.ty.unwrap_or(ty))?;
        let rows = values.len();
        self.ctx.charge(Work::Copy, rows as u64);
        Ok((rows > 0).then(|| Batch::new(self.ty.map(|_| values).into_iter().collect(), rows)))
    }

    fn reset(&mut self) {
        self.sequence = None;
    }
}
