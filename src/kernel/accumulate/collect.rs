//! Aggregates that keep their rows, NULLs included, and work on them at the end: `array_agg`, the JSON aggregates and
//! those that are written WITHIN GROUP. Rows arrive in the order that the call asks for.

use std::cmp::Ordering;
use std::ops::Range;

use super::percentile::percentiles;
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

impl Collect {
    pub fn new(call: &AggregateCall) -> Collect {
        Collect { call: call.clone(), kept: Vec::new(), groups: Vec::new(), bytes: 0 }
    }

    /// Tells whether the group takes the rows.
    fn add(&mut self, group: usize, rows: &[[u32; 2]], bytes: u64) -> bool {
        let members = &mut self.groups[group];
        let takes = self.call.function != AnyValue || members.rows.is_empty();
        if takes {
            rows.iter().for_each(|row| members.rows.push(*row));
            members.bytes += bytes;
            self.bytes += bytes;
        }
        takes
    }

    fn value(&self, [batch, row]: [u32; 2], argument: usize) -> Value {
        self.kept[batch as usize][argument].value(row as usize)
    }

    fn result_of(&self, rows: &[[u32; 2]]) -> Result<Value> {
        if matches!(self.call.function, PercentileCont | PercentileDisc) && !rows.is_empty() {
            return percentiles(&self.call, &self.value(rows[0], 1), rows.len(), &mut |place| {
                self.value(rows[place], 0)
            });
        }
        let mut values = Vec::with_capacity(rows.len() * self.call.arguments.len());
        for &[batch, row] in rows {
            let arguments = &self.kept[batch as usize][..self.call.arguments.len()];
            arguments.iter().for_each(|argument| values.push(argument.value(row as usize)));
        }
        self.result(values)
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
            if self.add(groups.get(row), &[[batch, added.len() as u32]], each) {
                added.push(row as u32);
            }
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
