//! Makes columns from single values.

use arrow_array::{BooleanArray, PrimitiveArray};
use arrow_buffer::{IntervalMonthDayNano, NullBuffer, NullBufferBuilder};

use super::{Column, TextBuilder, pack_slice};
use crate::types::{Error, Numeric, Result, Type, Value, text};

/// Builds a column a row at a time.
pub struct ColumnBuilder {
    ty: Type,
    slots: Slots,
    nulls: NullBufferBuilder,
    error: Option<Error>,
}

enum Slots {
    /// Booleans too.
    Int(Vec<i64>),
    Float(Vec<f64>),
    Numeric(Vec<Numeric>),
    Text(TextBuilder),
    Interval(Vec<IntervalMonthDayNano>),
}

impl ColumnBuilder {
    pub fn new(ty: Type) -> ColumnBuilder {
        ColumnBuilder::with_capacity(ty, 0)
    }

    pub fn with_capacity(ty: Type, rows: usize) -> ColumnBuilder {
        let slots = match ty {
            Type::Float4 | Type::Float8 => Slots::Float(Vec::with_capacity(rows)),
            Type::Numeric(_) => Slots::Numeric(Vec::with_capacity(rows)),
            Type::Unknown | Type::Text | Type::Varchar(_) | Type::Char(_) => {
                Slots::Text(TextBuilder::with_capacity(rows))
            }
            Type::Interval => Slots::Interval(Vec::with_capacity(rows)),
            _ => Slots::Int(Vec::with_capacity(rows)),
        };
        ColumnBuilder { ty, slots, nulls: NullBufferBuilder::new(rows), error: None }
    }

    /// Adds a value of the column's type.
    pub fn push(&mut self, value: &Value) {
        self.nulls.append(!value.is_null());
        match (&mut self.slots, value) {
            (Slots::Int(slots), Value::Int(value)) => slots.push(*value),
            (Slots::Int(slots), value) => slots.push(matches!(value, Value::Bool(true)).into()),
            (Slots::Float(slots), Value::Float(value)) => slots.push(*value),
            (Slots::Float(slots), _) => slots.push(0.0),
            (Slots::Numeric(slots), Value::Numeric(value)) => slots.push(*value),
            (Slots::Numeric(slots), _) => slots.push(Numeric::ZERO),
            (Slots::Interval(slots), Value::Interval(value)) => slots.push((*value).into()),
            (Slots::Interval(slots), _) => slots.push(IntervalMonthDayNano::ZERO),
            (Slots::Text(slots), value) => {
                if let Err(error) = slots.push(if let Value::Text(text) = value { text } else { "" }) {
                    self.error = Some(error);
                }
            }
        }
    }

    /// Adds the value that [`Value::parse`] reads.
    pub fn push_text(&mut self, input: &str) -> Result<()> {
        if let Slots::Text(slots) = &mut self.slots {
            slots.push_with(|out| text::fit(input, self.ty, false, out))?;
            self.nulls.append_non_null();
        } else {
            self.push(&Value::parse(input, self.ty)?);
        }
        Ok(())
    }

    /// Fails if there is more text than a column holds.
    pub fn finish(mut self) -> Result<Column> {
        let nulls = self.nulls.finish();
        Ok(match self.slots {
            Slots::Int(slots) => Column::from_ints(slots, nulls, self.ty),
            Slots::Float(slots) => Column::from_floats(slots, nulls, self.ty),
            Slots::Numeric(slots) => Column::from_numerics(&slots, nulls),
            Slots::Text(slots) => self.error.map_or_else(|| Ok(Column::Text(slots.finish(nulls))), Err)?,
            Slots::Interval(slots) => Column::Interval(PrimitiveArray::new(slots.into(), nulls)),
        })
    }
}

impl Column {
    /// The largest scale of a [`Column::Decimal`].
    pub const MAX_DECIMAL_SCALE: u8 = 38;

    /// For values whose text is known to fit a column; otherwise use [`ColumnBuilder`].
    pub fn from_values(values: &[Value], ty: Type) -> Column {
        let mut builder = ColumnBuilder::with_capacity(ty, values.len());
        values.iter().for_each(|value| builder.push(value));
        builder.finish().expect("the values fit a column")
    }

    /// For a value whose copies are known to fit a column; otherwise use [`Column::try_repeat`].
    pub fn repeat(value: &Value, ty: Type, rows: usize) -> Column {
        Column::try_repeat(value, ty, rows).expect("the copies fit a column")
    }

    pub fn try_repeat(value: &Value, ty: Type, rows: usize) -> Result<Column> {
        let one = Column::from_values(std::slice::from_ref(value), ty);
        if rows == 1 { Ok(one) } else { one.try_take(&vec![0; rows]) }
    }

    pub fn nulls_of(ty: Type, rows: usize) -> Column {
        Column::repeat(&Value::Null, ty, rows)
    }

    /// A column of booleans, integers, dates or timestamps, from values in the type's range.
    pub fn from_ints(values: Vec<i64>, nulls: Option<NullBuffer>, ty: Type) -> Column {
        match ty {
            Type::Bool => Column::Bool(BooleanArray::new(pack_slice(&values, |value| value != 0), nulls)),
            Type::Int2 => Column::Int16(PrimitiveArray::new(values.iter().map(|&value| value as i16).collect(), nulls)),
            Type::Int4 | Type::Date => {
                Column::Int32(PrimitiveArray::new(values.iter().map(|&value| value as i32).collect(), nulls))
            }
            _ => Column::Int64(PrimitiveArray::new(values.into(), nulls)),
        }
    }

    pub fn from_floats(values: Vec<f64>, nulls: Option<NullBuffer>, ty: Type) -> Column {
        match ty {
            Type::Float4 => {
                Column::Float32(PrimitiveArray::new(values.iter().map(|&value| value as f32).collect(), nulls))
            }
            _ => Column::Float64(PrimitiveArray::new(values.into(), nulls)),
        }
    }

    /// A `numeric` column, in the fast form if the values allow.
    pub fn from_numerics(values: &[Numeric], nulls: Option<NullBuffer>) -> Column {
        let is_valid = |row: &usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(*row));
        let mut present = (0..values.len()).filter(is_valid).map(|row| values[row]).peekable();
        let scale = present.peek().map_or(0, |first| first.scale);
        if scale <= Column::MAX_DECIMAL_SCALE
            && present.all(|value| value.scale == scale && i64::try_from(value.digits).is_ok())
        {
            Column::Decimal(PrimitiveArray::new(values.iter().map(|value| value.digits as i64).collect(), nulls), scale)
        } else {
            let digits = PrimitiveArray::new(values.iter().map(|value| value.digits).collect(), nulls);
            Column::Numeric(digits, values.iter().map(|value| value.scale).collect())
        }
    }
}
