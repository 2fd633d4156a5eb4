//! What a function sees of its arguments, and the loops that run it for each row.
//!
//! Most of the library shares one copy of each loop, which calls the function through a pointer, to stay small.
//! Functions that are worth more code take the whole [`Call`] instead.

use std::borrow::Cow;

use arrow_array::{BooleanArray, PrimitiveArray, StringArray};
use arrow_buffer::{IntervalMonthDayNano, NullBuffer};

use super::compare::any_null;
use crate::batch::{Column, ColumnBuilder, TextBuilder, Texts, pack_slice};
use crate::expr::Environment;
use crate::expr::library::{Kernel, Overload};
use crate::types::{Array, Error, Interval, Numeric, Result, Type, Value, datetime, integer, text, wrong_type};

/// One call of a function for a whole batch.
pub struct Call<'a> {
    /// Each has a row for every row, or one for them all.
    pub arguments: &'a [Cow<'a, Column>],
    pub types: &'a [Type],
    pub result: Type,
    pub environment: &'a Environment,
    pub rows: usize,
    /// The rows that are NULL without the function being asked.
    pub nulls: Option<NullBuffer>,
    views: Vec<Argument<'a>>,
}

/// An argument's slots, looked up once for all the rows.
struct Argument<'a> {
    slots: Slots<'a>,
    /// Turns a row into a slot: it has no bits for a constant, and all of them otherwise.
    mask: usize,
    nulls: Option<&'a NullBuffer>,
}

enum Slots<'a> {
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    Float64(&'a [f64]),
    Decimal(&'a [i64], u8),
    Text(Texts<'a>),
    Other(&'a Column),
}

impl<'a> Argument<'a> {
    fn new(column: &'a Column) -> Argument<'a> {
        let slots = match column {
            Column::Int32(array) => Slots::Int32(array.values()),
            Column::Int64(array) => Slots::Int64(array.values()),
            Column::Float64(array) => Slots::Float64(array.values()),
            Column::Decimal(array, scale) => Slots::Decimal(array.values(), *scale),
            Column::Text(array) => Slots::Text(Texts::of(array)),
            other => Slots::Other(other),
        };
        Argument { slots, mask: if column.len() == 1 { 0 } else { usize::MAX }, nulls: column.nulls() }
    }
}

/// The arguments in one row.
pub struct Row<'a> {
    pub call: &'a Call<'a>,
    row: usize,
}

impl<'a> Row<'a> {
    fn slot(&self, argument: usize) -> (&'a Column, usize) {
        (&self.call.arguments[argument], self.row & self.call.views[argument].mask)
    }

    #[inline(always)]
    fn view(&self, argument: usize) -> (&'a Slots<'a>, usize) {
        let view = &self.call.views[argument];
        (&view.slots, self.row & view.mask)
    }

    /// How many arguments there are.
    pub fn count(&self) -> usize {
        self.call.arguments.len()
    }

    #[inline(never)]
    pub fn is_null(&self, argument: usize) -> bool {
        let view = &self.call.views[argument];
        view.nulls.is_some_and(|nulls| nulls.is_null(self.row & view.mask))
    }

    pub fn bool(&self, argument: usize) -> bool {
        let (Column::Bool(array), row) = self.slot(argument) else { wrong_type("a boolean") };
        array.value(row)
    }

    // The readers are kept out of line: a copy in each function of the library would double its size.
    #[inline(never)]
    pub fn int(&self, argument: usize) -> i64 {
        match self.view(argument) {
            (Slots::Int32(values), row) => values[row].into(),
            (Slots::Int64(values), row) => values[row],
            (Slots::Other(column), row) => column.int(row),
            _ => wrong_type("an integer"),
        }
    }

    #[inline(never)]
    pub fn float(&self, argument: usize) -> f64 {
        match self.view(argument) {
            (Slots::Float64(values), row) => values[row],
            (Slots::Other(column), row) => column.float(row),
            _ => wrong_type("a float"),
        }
    }

    #[inline(never)]
    pub fn numeric(&self, argument: usize) -> Numeric {
        match self.view(argument) {
            (Slots::Decimal(digits, scale), row) => Numeric::new(digits[row].into(), *scale),
            (Slots::Other(column), row) => column.numeric(row),
            _ => self.int(argument).into(),
        }
    }

    #[inline(never)]
    pub fn text(&self, argument: usize) -> &'a str {
        if let (Slots::Text(texts), row) = self.view(argument) { texts.get(row) } else { wrong_type("text") }
    }

    #[inline(never)]
    pub fn interval(&self, argument: usize) -> Interval {
        if let (Column::Interval(array), row) = self.slot(argument) {
            array.value(row).into()
        } else {
            wrong_type("an interval")
        }
    }

    #[inline(never)]
    pub fn value(&self, argument: usize) -> Value {
        let (column, row) = self.slot(argument);
        column.value(row)
    }

    /// An integer argument that may be left out.
    pub fn int_or(&self, argument: usize, default: i64) -> i64 {
        if argument < self.count() { self.int(argument) } else { default }
    }

    /// A text argument that may be left out.
    pub fn text_or(&self, argument: usize, default: &'a str) -> &'a str {
        if argument < self.count() { self.text(argument) } else { default }
    }

    /// The type of the elements, for a function that gives an array or a set.
    pub fn element_type(&self) -> Type {
        self.call.result.element().unwrap_or(self.call.result)
    }

    /// The result of such a function.
    pub fn list(&self, elements: Vec<Value>) -> Result<Value> {
        Ok(Array::new([elements.len()], elements)?.store(self.call.result))
    }

    /// Appends an argument of any type as it prints, or nothing for NULL.
    #[inline(never)]
    pub fn write(&self, argument: usize, out: &mut String) {
        let (column, row) = self.slot(argument);
        match self.call.types[argument] {
            _ if self.is_null(argument) => {}
            Type::Text | Type::Varchar(_) => text::push(out, self.text(argument)),
            Type::Int2 | Type::Int4 | Type::Int8 => integer::write(self.int(argument), out),
            Type::Numeric(_) => self.numeric(argument).write(out),
            Type::Timestamp => datetime::write_timestamp(self.int(argument), None, out),
            ty => column.write_text(row, ty, &self.call.environment.formats, out),
        }
    }
}

impl<'a> Call<'a> {
    pub fn new(
        arguments: &'a [Cow<'a, Column>],
        types: &'a [Type],
        result: Type,
        environment: &'a Environment,
    ) -> Self {
        let rows = arguments.iter().map(|column| column.len()).max().unwrap_or(1);
        let views = arguments.iter().map(|column| Argument::new(column)).collect();
        Call { arguments, types, result, environment, rows, nulls: None, views }
    }

    /// Makes the result NULL wherever an argument is.
    pub fn strict(mut self) -> Self {
        self.nulls = any_null(self.arguments.iter().map(|column| &**column), self.rows);
        self
    }

    pub fn run(self, overload: &Overload) -> Result<Column> {
        let call = if overload.is_strict { self.strict() } else { self };
        if call.nulls.as_ref().is_some_and(|nulls| nulls.null_count() == call.rows) {
            return Ok(Column::nulls_of(call.result, 1));
        }
        match overload.kernel {
            Kernel::Bool(function) => call.bools(function),
            Kernel::Int(function) => call.ints(function),
            Kernel::Float(function) => call.floats(function),
            Kernel::Text(function) => call.texts(function),
            Kernel::Numeric(mut function) => call.numerics(&mut function),
            Kernel::Interval(mut function) => call.intervals(&mut function),
            Kernel::Value(mut function) => call.values(&mut function),
            Kernel::Values(function) => {
                call.values(&mut |row| function(&(0..row.count()).map(|at| row.value(at)).collect::<Vec<_>>()))
            }
            Kernel::Batch(function) => function(&call),
        }
    }

    /// All of a text argument.
    pub fn text_array(&self, argument: usize) -> &'a StringArray {
        if let Column::Text(array) = &*self.arguments[argument] { array } else { wrong_type("text") }
    }

    pub fn row(&self, row: usize) -> Row<'_> {
        Row { call: self, row }
    }

    #[inline(always)]
    fn wanted(&self, row: usize) -> Option<Row<'_>> {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(self.row(row))
    }

    fn collect<T: Default + Clone>(&self, mut function: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        let mut results = vec![T::default(); self.rows];
        for (row, result) in results.iter_mut().enumerate() {
            if let Some(row) = self.wanted(row) {
                *result = function(&row)?;
            }
        }
        Ok(results)
    }

    pub fn bools(&self, function: impl FnMut(&Row) -> Result<bool>) -> Result<Column> {
        Ok(Column::Bool(BooleanArray::new(pack_slice(&self.collect(function)?, |value| value), self.nulls.clone())))
    }

    /// For integers, dates and timestamps. An integer too large for the result's type is an error.
    pub fn ints(&self, function: impl FnMut(&Row) -> Result<i64>) -> Result<Column> {
        self.int_column(self.collect(function)?)
    }

    fn int_column(&self, values: Vec<i64>) -> Result<Column> {
        let (least, greatest) = integer::range(self.result);
        if values.iter().fold(false, |outside, &value| outside | (value < least) | (value > greatest)) {
            return Err(Error::out_of_range(self.result));
        }
        Ok(Column::from_ints(values, self.nulls.clone(), self.result))
    }

    pub fn floats(&self, function: impl FnMut(&Row) -> Result<f64>) -> Result<Column> {
        Ok(Column::from_floats(self.collect(function)?, self.nulls.clone(), self.result))
    }

    /// For a function of one float that cannot fail.
    pub fn map_floats(&self, function: fn(f64) -> f64) -> Result<Column> {
        let Slots::Float64(values) = self.views[0].slots else { return self.floats(|row| Ok(function(row.float(0)))) };
        Ok(Column::from_floats(values.iter().copied().map(function).collect(), self.nulls.clone(), self.result))
    }

    pub fn numerics(&self, function: &mut dyn FnMut(&Row) -> Result<Numeric>) -> Result<Column> {
        Column::from_numerics(&self.collect(function)?, self.nulls.clone())
    }

    pub fn intervals(&self, function: &mut dyn FnMut(&Row) -> Result<Interval>) -> Result<Column> {
        let values = self.collect(function)?.into_iter().map(IntervalMonthDayNano::from).collect();
        Ok(Column::Interval(PrimitiveArray::new(values, self.nulls.clone())))
    }

    /// The function appends its result to the column's buffer.
    pub fn texts(&self, mut function: impl FnMut(&Row, &mut String) -> Result<()>) -> Result<Column> {
        let mut builder = TextBuilder::with_capacity(self.rows);
        for row in 0..self.rows {
            builder.push_with(|out| self.wanted(row).map_or(Ok(()), |row| function(&row, out)))?;
            self.environment.check_text(builder.bytes(), self.rows)?;
        }
        Ok(Column::Text(builder.finish(self.nulls.clone())))
    }

    /// For a function that gives text or NULL, and tells which.
    pub fn texts_or_nulls(&self, function: fn(&Row, &mut String) -> Result<bool>) -> Result<Column> {
        let mut is_valid = vec![false; self.rows];
        let column = self.texts(|row, out| function(row, out).map(|has_text| is_valid[row.row] = has_text))?;
        Ok(column.with_nulls(Some(pack_slice(&is_valid, |is_valid| is_valid).into())))
    }

    /// For a function that may itself give NULL.
    pub fn values(&self, function: &mut dyn FnMut(&Row) -> Result<Value>) -> Result<Column> {
        let mut builder = ColumnBuilder::with_capacity(self.result, self.rows);
        for row in 0..self.rows {
            builder.push(&self.wanted(row).map_or(Ok(Value::Null), |row| function(&row))?);
        }
        builder.finish()
    }
}
