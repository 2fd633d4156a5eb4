//! Aggregates that keep their rows, NULLs included, and work on them at the end: `array_agg`, the JSON aggregates and
//! those that are written WITHIN GROUP. Rows arrive in the order that the call asks for, unless it sorts them itself.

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
    /// The arguments, as they came.
    kept: Vec<Vec<Column>>,
    groups: Vec<Members>,
    bytes: u64,
}

#[derive(Clone, Default)]
struct Members {
    /// Each row's batch, and its place there.
    rows: Vec<[u32; 2]>,
    /// About what the rows take, here and as a result.
    bytes: u64,
}

/// A word that orders as a float does, and the float again.
fn to_word(value: f64) -> u64 {
    let bits = if value.is_nan() { f64::NAN.abs() } else { value }.to_bits();
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}

fn from_word(word: u64) -> f64 {
    f64::from_bits(if word >> 63 == 1 { word ^ 1 << 63 } else { !word })
}

impl Collect {
    pub fn new(call: &AggregateCall) -> Collect {
        Collect { call: call.clone(), kept: Vec::new(), groups: Vec::new(), bytes: 0 }
    }

    fn add(&mut self, group: usize, rows: &[[u32; 2]], bytes: u64) {
        let members = &mut self.groups[group];
        if self.call.function != AnyValue || members.rows.is_empty() {
            members.rows.extend_from_slice(rows);
            members.bytes += bytes;
            self.bytes += bytes;
        }
    }

    fn value(&self, [batch, row]: [u32; 2], argument: usize) -> Value {
        self.kept[batch as usize][argument].value(row as usize)
    }

    fn result_of(&self, rows: &[[u32; 2]]) -> Result<Value> {
        if !matches!(self.call.function, PercentileCont | PercentileDisc) || rows.is_empty() {
            let arguments = |&row| (0..self.call.arguments.len()).map(move |argument| self.value(row, argument));
            return self.result(rows.iter().flat_map(arguments).collect());
        }
        let mut sorted = Vec::new();
        if self.call.sorts_itself() {
            let flip = if self.call.order[0].descending { u64::MAX } else { 0 };
            sorted.extend(
                rows.iter().map(|&[batch, row]| to_word(self.kept[batch as usize][0].float(row as usize)) ^ flip),
            );
            sorted.sort_unstable();
            sorted.iter_mut().for_each(|word| *word ^= flip);
        }
        let at = |row: usize| {
            sorted.get(row).map_or_else(|| self.value(rows[row], 0), |word| Value::Float(from_word(*word)))
        };
        let (fraction, ty) = (self.value(rows[0], 1), self.call.arguments[1].ty());
        if ty.element().is_none() || fraction.is_null() {
            return self.percentile(rows.len(), &at, &fraction);
        }
        let mut fractions = Array::load(&fraction, ty)?;
        for fraction in &mut fractions.elements {
            *fraction = self.percentile(rows.len(), &at, fraction)?;
        }
        Ok(fractions.store(self.call.ty))
    }

    /// From the arguments of each row, one row after another.
    fn result(&self, values: Vec<Value>) -> Result<Value> {
        let (function, ty, input) = (self.call.function, self.call.ty, self.call.arguments[0].ty());
        match function {
            Rank | DenseRank | PercentRank | CumeDist => Ok(self.hypothetical(&values)),
            _ if values.is_empty() => Ok(Value::Null),
            ArrayAgg if input.element().is_none() => Ok(Array::new([values.len()], values)?.store(ty)),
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
                json::aggregate(matches!(function, JsonObjectAgg | JsonbObjectAgg), ty, &values)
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
            _ => Ok(values[0].clone()),
        }
    }

    /// `sorted` gives the value at each place in the order.
    fn percentile(&self, rows: usize, sorted: &dyn Fn(usize) -> Value, fraction: &Value) -> Result<Value> {
        let (&Value::Float(fraction), rows) = (fraction, rows as f64) else { return Ok(Value::Null) };
        let at = |row: f64| sorted(row as usize);
        if !(0.0..=1.0).contains(&fraction) {
            bail!(NUMERIC_VALUE_OUT_OF_RANGE, "percentile value {fraction} is not between 0 and 1");
        } else if self.call.function == PercentileDisc {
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
        self.bytes -= self.groups.iter().skip(groups).map(|members| members.bytes).sum::<u64>();
        self.groups.resize(groups, Members::default());
    }

    fn update(&mut self, groups: &Groups, arguments: &[Column], _: &[bool]) -> Result<()> {
        let (batch, mut added) = (self.kept.len() as u32, Vec::new());
        let each = 16 + arguments.iter().map(Column::bytes).sum::<u64>() / groups.rows() as u64;
        for row in 0..groups.rows() {
            let before = self.bytes;
            self.add(groups.get(row), &[[batch, added.len() as u32]], each);
            added.extend((self.bytes > before).then_some(row as u32));
        }
        self.kept.extend((!added.is_empty()).then(|| arguments.iter().map(|argument| argument.take(&added)).collect()));
        Ok(())
    }

    fn absorb(&mut self, target: usize, source: usize, _: &[bool]) -> Result<()> {
        let source = self.groups[source].clone();
        self.add(target, &source.rows, source.bytes);
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column> {
        let mut results = ColumnBuilder::new(self.call.ty);
        for members in &self.groups[groups] {
            results.push(&self.result_of(&members.rows)?);
        }
        results.finish()
    }

    fn bytes(&self) -> u64 {
        self.bytes + 32 * self.groups.len() as u64
    }
}
