//! Aggregates whose states are too involved for a column loop, and are written a row at a time.

use std::ops::Range;

use arrow_array::Array;

use super::{Fold, Groups};
use crate::batch::{Column, ColumnBuilder};
use crate::expr::AggregateFunction;
use crate::types::{Interval, Result, Type, Value, text, wrong_type};

pub trait State: Clone + Default {
    /// The types of what `store` gives.
    const STORED: &[Type];

    fn add(&mut self, arguments: &[Column], row: usize) -> Result<()>;
    /// `other` is not empty.
    fn absorb(&mut self, other: &Self) -> Result<()>;
    fn store(&self) -> Vec<Value>;
    fn load(stored: &[Column], row: usize) -> Self;
    fn finish(&self, function: AggregateFunction) -> Result<Value>;
    fn bytes(&self) -> u64;
}

/// [`Column::float`], without a call for the usual form.
#[inline(always)]
pub fn float_at(column: &Column, row: usize) -> f64 {
    if let Column::Float64(array) = column { array.values()[row] } else { column.float(row) }
}

pub struct Rowwise<S> {
    function: AggregateFunction,
    ty: Type,
    states: Vec<S>,
    bytes: u64,
}

impl<S: State> Rowwise<S> {
    pub fn new(function: AggregateFunction, ty: Type) -> Self {
        Rowwise { function, ty, states: Vec::new(), bytes: 0 }
    }

    #[inline(always)]
    fn change(&mut self, group: usize, change: impl FnOnce(&mut S) -> Result<()>) -> Result<()> {
        let state = &mut self.states[group];
        let before = state.bytes();
        change(state)?;
        self.bytes += state.bytes() - before;
        Ok(())
    }
}

impl<S: State> Fold for Rowwise<S> {
    fn resize(&mut self, groups: usize) {
        self.bytes -= self.states.iter().skip(groups).map(S::bytes).sum::<u64>();
        self.bytes += groups.saturating_sub(self.states.len()) as u64 * S::default().bytes();
        self.states.resize(groups, S::default());
    }

    fn update(&mut self, groups: &Groups, arguments: &[Column], _: &[bool]) -> Result<()> {
        (0..groups.rows()).try_for_each(|row| self.change(groups.get(row), |state| state.add(arguments, row)))
    }

    fn merge(&mut self, groups: &Groups, stored: &[Column], _: &[bool]) -> Result<()> {
        (0..groups.rows()).try_for_each(|row| self.change(groups.get(row), |state| state.absorb(&S::load(stored, row))))
    }

    fn absorb(&mut self, target: usize, source: usize, _: &[bool]) -> Result<()> {
        let other = std::mem::take(&mut self.states[source]);
        let result = self.change(target, |state| state.absorb(&other));
        self.states[source] = other;
        result
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<Column>> {
        let mut columns: Vec<_> = S::STORED.iter().map(|ty| ColumnBuilder::new(*ty)).collect();
        for state in &self.states[groups] {
            columns.iter_mut().zip(state.store()).for_each(|(column, value)| column.push(&value));
        }
        columns.into_iter().map(ColumnBuilder::finish).collect()
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column> {
        let mut values = ColumnBuilder::new(self.ty);
        for state in &self.states[groups] {
            values.push(&state.finish(self.function)?);
        }
        values.finish()
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }
}

#[derive(Clone)]
pub struct IntervalSum(Interval);

impl Default for IntervalSum {
    fn default() -> Self {
        IntervalSum(Interval::ZERO)
    }
}

impl State for IntervalSum {
    const STORED: &[Type] = &[Type::Interval];

    fn add(&mut self, arguments: &[Column], row: usize) -> Result<()> {
        self.absorb(&Self::load(arguments, row))
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        self.0 = self.0.try_add(other.0)?;
        Ok(())
    }

    fn store(&self) -> Vec<Value> {
        vec![Value::Interval(self.0)]
    }

    fn load(stored: &[Column], row: usize) -> Self {
        if let Value::Interval(interval) = stored[0].value(row) { IntervalSum(interval) } else { Self::default() }
    }

    fn finish(&self, _: AggregateFunction) -> Result<Value> {
        Ok(Value::Interval(self.0))
    }

    fn bytes(&self) -> u64 {
        16
    }
}

/// The bits that any value lacks, those that any has, and those that an odd number have.
#[derive(Clone, Default)]
pub struct Bits([i64; 3]);

impl State for Bits {
    const STORED: &[Type] = &[Type::Int8; 3];

    fn add(&mut self, arguments: &[Column], row: usize) -> Result<()> {
        let value = arguments[0].int(row);
        self.absorb(&Bits([!value, value, value]))
    }

    fn absorb(&mut self, Bits(other): &Self) -> Result<()> {
        self.0 = [self.0[0] | other[0], self.0[1] | other[1], self.0[2] ^ other[2]];
        Ok(())
    }

    fn store(&self) -> Vec<Value> {
        self.0.map(Value::Int).into()
    }

    fn load(stored: &[Column], row: usize) -> Self {
        Bits([0, 1, 2].map(|at| stored[at].int(row)))
    }

    fn finish(&self, function: AggregateFunction) -> Result<Value> {
        Ok(Value::Int(match function {
            AggregateFunction::BitAnd => !self.0[0],
            AggregateFunction::BitOr => self.0[1],
            _ => self.0[2],
        }))
    }

    fn bytes(&self) -> u64 {
        24
    }
}

/// `string_agg`. Every value is kept with the delimiter before it, and the first delimiter is cut at the end.
#[derive(Clone, Default)]
pub struct JoinedText {
    text: String,
    first_delimiter: Option<usize>,
}

fn text_or_empty(column: &Column, row: usize) -> &str {
    match column {
        Column::Text(array) if array.is_valid(row) => array.value(row),
        Column::Text(_) => "",
        _ => wrong_type("text"),
    }
}

impl State for JoinedText {
    const STORED: &[Type] = &[Type::Text, Type::Int8];

    fn add(&mut self, arguments: &[Column], row: usize) -> Result<()> {
        let delimiter = text_or_empty(&arguments[1], row);
        self.first_delimiter.get_or_insert(delimiter.len());
        text::push(&mut self.text, delimiter);
        text::push(&mut self.text, text_or_empty(&arguments[0], row));
        Ok(())
    }

    fn absorb(&mut self, other: &Self) -> Result<()> {
        self.first_delimiter = self.first_delimiter.or(other.first_delimiter);
        self.text.push_str(&other.text);
        Ok(())
    }

    fn store(&self) -> Vec<Value> {
        vec![Value::Text(self.text.clone()), Value::Int(self.first_delimiter.unwrap_or(0) as i64)]
    }

    fn load(stored: &[Column], row: usize) -> Self {
        let first_delimiter = Some(stored[1].int(row) as usize);
        JoinedText { text: text_or_empty(&stored[0], row).into(), first_delimiter }
    }

    fn finish(&self, _: AggregateFunction) -> Result<Value> {
        Ok(Value::Text(self.text.get(self.first_delimiter.unwrap_or(0)..).unwrap_or_default().into()))
    }

    fn bytes(&self) -> u64 {
        40 + self.text.len() as u64
    }
}
