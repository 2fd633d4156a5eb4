//! Aggregates that keep their rows, NULLs included, and work on them at the end: `array_agg`, the JSON aggregates and
//! those that are written WITHIN GROUP. Rows arrive in the order that the call asks for.

use std::cmp::Ordering;
use std::ops::Range;

use super::{Fold, Groups};
use crate::bail;
use crate::batch::{Column, ColumnBuilder};
use crate::expr::AggregateCall;
use crate::expr::AggregateFunction::*;
use crate::types::{Array, Result, Value, json};

pub struct Collect {
    call: AggregateCall,
    /// The arguments of each row of a group, one row after another.
    groups: Vec<Vec<Value>>,
    bytes: u64,
}

fn weigh(values: &[Value]) -> u64 {
    values.iter().map(|value| 48 + if let Value::Text(text) = value { text.len() as u64 } else { 0 }).sum()
}

impl Collect {
    pub fn new(call: &AggregateCall) -> Collect {
        Collect { call: call.clone(), groups: Vec::new(), bytes: 0 }
    }

    fn add(&mut self, group: usize, values: &mut dyn Iterator<Item = Value>) {
        let kept = &mut self.groups[group];
        if self.call.function != AnyValue || kept.is_empty() {
            let start = kept.len();
            kept.extend(values);
            self.bytes += weigh(&kept[start..]);
        }
    }

    fn result(&self, values: &[Value]) -> Result<Value> {
        let (function, ty, input) = (self.call.function, self.call.ty, self.call.arguments[0].ty());
        match function {
            Rank | DenseRank | PercentRank | CumeDist => Ok(self.hypothetical(values)),
            _ if values.is_empty() => Ok(Value::Null),
            ArrayAgg if input.element().is_none() => Ok(Array::new([values.len()], values.to_vec())?.store(ty)),
            ArrayAgg => {
                let load = |value: &Value| match (!value.is_null()).then(|| Array::load(value, input)).transpose()? {
                    None => bail!(NULL_VALUE_NOT_ALLOWED, "cannot accumulate null arrays"),
                    Some(array) if array.elements.is_empty() => {
                        bail!(ARRAY_SUBSCRIPT_ERROR, "cannot accumulate empty arrays")
                    }
                    Some(array) => Ok(array),
                };
                Ok(Array::stack(values.iter().map(load).collect::<Result<_>>()?)?.store(ty))
            }
            JsonAgg | JsonbAgg | JsonObjectAgg | JsonbObjectAgg => {
                json::aggregate(matches!(function, JsonObjectAgg | JsonbObjectAgg), ty, values)
            }
            // Of `bytea`, whose digits follow `\x`. The first row's delimiter is left out.
            StringAgg => {
                let pieces =
                    values.chunks(2).flat_map(|row| [&row[1], &row[0]]).skip(1).filter(|piece| !piece.is_null());
                Ok(Value::Text(
                    ["\\x"].into_iter().chain(pieces.map(|piece| piece.text().trim_start_matches("\\x"))).collect(),
                ))
            }
            Mode => Ok(values
                .chunk_by(|a, b| a.compare(b, input).is_eq())
                .rev()
                .max_by_key(|run| run.len())
                .map_or(Value::Null, |run| run[0].clone())),
            PercentileCont | PercentileDisc
                if self.call.arguments[1].ty().element().is_some() && !values[1].is_null() =>
            {
                let mut fractions = Array::load(&values[1], self.call.arguments[1].ty())?;
                for fraction in &mut fractions.elements {
                    *fraction = self.percentile(values, fraction)?;
                }
                Ok(fractions.store(ty))
            }
            PercentileCont | PercentileDisc => self.percentile(values, &values[1]),
            _ => Ok(values[0].clone()),
        }
    }

    /// Each row is a value and the fraction.
    fn percentile(&self, values: &[Value], fraction: &Value) -> Result<Value> {
        let (&Value::Float(fraction), rows) = (fraction, (values.len() / 2) as f64) else { return Ok(Value::Null) };
        let at = |row: f64| &values[2 * row as usize];
        if !(0.0..=1.0).contains(&fraction) {
            bail!(NUMERIC_VALUE_OUT_OF_RANGE, "percentile value {fraction} is not between 0 and 1");
        } else if self.call.function == PercentileDisc {
            return Ok(at((fraction * rows).ceil().max(1.0) - 1.0).clone());
        }
        let row = fraction * (rows - 1.0);
        Ok(match (at(row.floor()), at(row.ceil()), row.fract()) {
            (only, _, 0.0) => only.clone(),
            (Value::Interval(low), Value::Interval(high), share) => {
                Value::Interval(high.try_sub(*low)?.try_mul(share)?.try_add(*low)?)
            }
            (low, high, share) => Value::Float(low.float() + share * (high.float() - low.float())),
        })
    }

    /// Where one more row would stand. Each row is its keys, and then those of the hypothetical row.
    fn hypothetical(&self, values: &[Value]) -> Value {
        let keys = &self.call.order;
        let compare = |a: &[Value], b: &[Value]| {
            let orders = keys.iter().zip(a.iter().zip(b)).map(|(key, (a, b))| {
                let (order, has_null) = (a.compare(b, key.expr.ty()), a.is_null() || b.is_null());
                if if has_null { key.nulls_first } else { key.descending } { order.reverse() } else { order }
            });
            orders.fold(Ordering::Equal, Ordering::then)
        };
        let rows: Vec<_> = values.chunks(2 * keys.len()).collect();
        let until = |passes: fn(Ordering) -> bool| rows.partition_point(|row| passes(compare(row, &row[keys.len()..])));
        let before = until(Ordering::is_lt);
        match self.call.function {
            Rank => Value::Int(before as i64 + 1),
            DenseRank => Value::Int(rows[..before].chunk_by(|a, b| compare(a, b).is_eq()).count() as i64 + 1),
            PercentRank => Value::Float(before as f64 / rows.len().max(1) as f64),
            _ => Value::Float((until(Ordering::is_le) + 1) as f64 / (rows.len() + 1) as f64),
        }
    }
}

impl Fold for Collect {
    fn resize(&mut self, groups: usize) {
        self.bytes -= self.groups.iter().skip(groups).map(|values| weigh(values)).sum::<u64>();
        self.groups.resize(groups, Vec::new());
    }

    fn update(&mut self, groups: &Groups, arguments: &[Column], _: &[bool]) -> Result<()> {
        (0..groups.rows())
            .for_each(|row| self.add(groups.get(row), &mut arguments.iter().map(|argument| argument.value(row))));
        Ok(())
    }

    fn absorb(&mut self, target: usize, source: usize, _: &[bool]) -> Result<()> {
        self.add(target, &mut self.groups[source].clone().into_iter());
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column> {
        let mut results = ColumnBuilder::new(self.call.ty);
        for values in &self.groups[groups] {
            results.push(&self.result(values)?);
        }
        results.finish()
    }

    fn bytes(&self) -> u64 {
        self.bytes + 24 * self.groups.len() as u64
    }
}
