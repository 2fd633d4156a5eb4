//! `percentile_cont` and `percentile_disc`. Floats need no sort: only the values at the wanted places are picked out.

use std::ops::Range;

use super::rowwise::float_at;
use super::{Fold, Groups};
use crate::bail;
use crate::batch::{Column, ColumnBuilder};
use crate::expr::{AggregateCall, AggregateFunction};
use crate::types::{Array, Result, Value};

/// The result for a fraction, or for an array of them. `sorted` gives the value at each place in the order.
pub fn percentiles(
    call: &AggregateCall,
    fraction: &Value,
    rows: usize,
    sorted: &mut dyn FnMut(usize) -> Value,
) -> Result<Value> {
    let ty = call.arguments[1].ty();
    if ty.element().is_none() || fraction.is_null() {
        return percentile(call.function, fraction, rows, sorted);
    }
    let mut fractions = Array::load(fraction, ty)?;
    for fraction in &mut fractions.elements {
        *fraction = percentile(call.function, fraction, rows, sorted)?;
    }
    Ok(fractions.store(call.ty))
}

fn percentile(
    function: AggregateFunction,
    fraction: &Value,
    rows: usize,
    sorted: &mut dyn FnMut(usize) -> Value,
) -> Result<Value> {
    let (&Value::Float(fraction), rows) = (fraction, rows as f64) else { return Ok(Value::Null) };
    let mut at = |row: f64| sorted(row as usize);
    if !(0.0..=1.0).contains(&fraction) {
        bail!(NUMERIC_VALUE_OUT_OF_RANGE, "percentile value {fraction} is not between 0 and 1");
    } else if function == AggregateFunction::PercentileDisc {
        return Ok(at((fraction * rows).ceil().max(1.0) - 1.0));
    }
    let row = fraction * (rows - 1.0);
    Ok(match (at(row.floor()), at(row.ceil()), row.fract()) {
        (only, _, 0.0) => only,
        (Value::Interval(low), Value::Interval(high), share) => {
            Value::Interval(high.try_sub(low)?.try_mul(share)?.try_add(low)?)
        }
        (low, high, share) => Value::Float(low.float() + share * (high.float() - low.float())),
    })
}

/// `percentile_cont` of floats, which arrive in any order.
pub struct FloatPercentiles {
    call: AggregateCall,
    /// Each group's values as words in the wanted order, and its fraction.
    groups: Vec<(Vec<u64>, Value)>,
    rows: u64,
    /// Turns the order round, if it is descending.
    flip: u64,
}

/// A word that orders as a float does, and the float again.
#[inline(always)]
fn to_word(value: f64) -> u64 {
    let bits = if value.is_nan() { f64::NAN.abs() } else { value }.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

fn from_word(word: u64) -> f64 {
    f64::from_bits(if word >> 63 == 1 { word ^ 1 << 63 } else { !word })
}

impl FloatPercentiles {
    pub fn new(call: &AggregateCall) -> FloatPercentiles {
        let flip = if call.order[0].descending { u64::MAX } else { 0 };
        FloatPercentiles { call: call.clone(), groups: Vec::new(), rows: 0, flip }
    }
}

impl Fold for FloatPercentiles {
    fn resize(&mut self, groups: usize) {
        self.rows -= self.groups.iter().skip(groups).map(|(words, _)| words.len() as u64).sum::<u64>();
        self.groups.resize(groups, (Vec::new(), Value::Null));
    }

    fn update(&mut self, groups: &Groups, arguments: &[Column], _: &[bool]) -> Result<()> {
        for row in 0..groups.rows() {
            let (words, fraction) = &mut self.groups[groups.get(row)];
            if words.is_empty() {
                *fraction = arguments[1].value(row);
            }
            words.push(to_word(float_at(&arguments[0], row)) ^ self.flip);
        }
        self.rows += groups.rows() as u64;
        Ok(())
    }

    fn absorb(&mut self, target: usize, source: usize, _: &[bool]) -> Result<()> {
        let (source, target) = (self.groups[source].clone(), &mut self.groups[target]);
        if target.0.is_empty() {
            target.1 = source.1;
        }
        self.rows += source.0.len() as u64;
        target.0.extend(source.0);
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column> {
        let mut results = ColumnBuilder::new(self.call.ty);
        for (words, fraction) in &self.groups[groups] {
            // For an array of fractions, one sort is quicker than many selections.
            let (mut words, rows, is_sorted) = (words.clone(), words.len(), matches!(fraction, Value::Text(_)));
            if is_sorted {
                words.sort_unstable();
            }
            let mut at = |place: usize| {
                let word = if is_sorted { words[place] } else { *words.select_nth_unstable(place).1 };
                Value::Float(from_word(word ^ self.flip))
            };
            results.push(&percentiles(&self.call, fraction, rows, &mut at)?);
        }
        results.finish()
    }

    fn bytes(&self) -> u64 {
        16 * self.rows + 80 * self.groups.len() as u64
    }
}
