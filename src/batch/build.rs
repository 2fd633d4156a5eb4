//! Makes columns from single values.

use arrow_array::{BooleanArray, PrimitiveArray};
use arrow_buffer::{IntervalMonthDayNano, NullBuffer, NullBufferBuilder};

use super::{Column, TextBuilder, pack_slice};
use crate::types::{Error, Formats, Numeric, Result, Storage, Type, Value, text, wrong_type};

/// Builds a column a row at a time.
pub struct ColumnBuilder {
    ty: Type,
    slots: Slots,
    nulls: NullBufferBuilder,
    error: Option<Error>,
}

enum Slots {
    Bool(Vec<bool>),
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
        let slots = match ty.storage() {
            Storage::Bool => Slots::Bool(Vec::with_capacity(rows)),
            Storage::Int16 | Storage::Int32 | Storage::Int64 => Slots::Int(Vec::with_capacity(rows)),
            Storage::Float32 | Storage::Float64 => Slots::Float(Vec::with_capacity(rows)),
            Storage::Numeric => Slots::Numeric(Vec::with_capacity(rows)),
            Storage::Text | Storage::PaddedText | Storage::KeyedText => Slots::Text(TextBuilder::with_capacity(rows)),
            Storage::Interval => Slots::Interval(Vec::with_capacity(rows)),
        };
        ColumnBuilder { ty, slots, nulls: NullBufferBuilder::new(rows), error: None }
    }

    /// Adds a value of the column's type.
    pub fn push(&mut self, value: &Value) {
        let is_null = value.is_null();
        self.nulls.append(!is_null);
        match &mut self.slots {
            Slots::Bool(slots) => slots.push(!is_null && value.bool()),
            Slots::Int(slots) => slots.push(if is_null { 0 } else { value.int() }),
            Slots::Float(slots) => slots.push(if is_null { 0.0 } else { value.float() }),
            Slots::Numeric(slots) => slots.push(if is_null { Numeric::ZERO } else { value.numeric() }),
            Slots::Interval(slots) => {
                slots.push(if is_null { IntervalMonthDayNano::ZERO } else { value.interval().into() })
            }
            Slots::Text(slots) => {
                if let Err(error) = slots.push(if is_null { "" } else { value.text() }) {
                    self.error = Some(error);
                }
            }
        }
    }

    /// Adds the value that [`Value::read`] gives.
    pub fn push_text(&mut self, input: &str, formats: &Formats) -> Result<()> {
        if let (Slots::Text(slots), true) = (&mut self.slots, self.ty.is_text()) {
            slots.push_with(|out| text::fit(input, self.ty, false, out))?;
            self.nulls.append_non_null();
        } else {
            self.push(&Value::read(input, self.ty, formats)?);
        }
        Ok(())
    }

    /// Fails if there is more text than a column holds.
    pub fn finish(mut self) -> Result<Column> {
        let nulls = self.nulls.finish();
        Ok(match self.slots {
            Slots::Bool(slots) => Column::Bool(BooleanArray::new(pack_slice(&slots, |value| value), nulls)),
            Slots::Int(slots) => Column::from_ints(slots, nulls, self.ty),
            Slots::Float(slots) => Column::from_floats(slots, nulls, self.ty),
            Slots::Numeric(slots) => Column::from_numerics(&slots, nulls)?,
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

    /// So many integers, a step apart, which must all be in the type's range.
    pub fn counting(first: i64, step: i64, count: i32, ty: Type) -> Column {
        if ty == Type::Int4 {
            let values = (0..count).map(|n| (first as i32).wrapping_add((step as i32).wrapping_mul(n)));
            return Column::Int32(values.collect::<Vec<_>>().into());
        }
        Column::from_ints((0..count).map(|n| first.wrapping_add(step.wrapping_mul(n.into()))).collect(), None, ty)
    }

    /// A column of a type that is stored as integers, from values in the type's range.
    pub fn from_ints(values: Vec<i64>, nulls: Option<NullBuffer>, ty: Type) -> Column {
        match ty.storage() {
            Storage::Bool => Column::Bool(BooleanArray::new(pack_slice(&values, |value| value != 0), nulls)),
            Storage::Int16 => {
                Column::Int16(PrimitiveArray::new(values.iter().map(|&value| value as i16).collect(), nulls))
            }
            Storage::Int32 => {
                Column::Int32(PrimitiveArray::new(values.iter().map(|&value| value as i32).collect(), nulls))
            }
            Storage::Int64 => Column::Int64(PrimitiveArray::new(values.into(), nulls)),
            _ => wrong_type("an integer"),
        }
    }

    pub fn from_floats(values: Vec<f64>, nulls: Option<NullBuffer>, ty: Type) -> Column {
        match ty.storage() {
            Storage::Float32 => {
                Column::Float32(PrimitiveArray::new(values.iter().map(|&value| value as f32).collect(), nulls))
            }
            _ => Column::Float64(PrimitiveArray::new(values.into(), nulls)),
        }
    }

    /// A `numeric` column, in the fastest form that the values allow.
    pub fn from_numerics(values: &[Numeric], nulls: Option<NullBuffer>) -> Result<Column> {
        if let Some(column) = Column::from_shorts(values.len(), nulls.clone(), |row| values[row].short()) {
            return Ok(column);
        }
        let mut texts = TextBuilder::with_capacity(values.len());
        values.iter().try_for_each(|value| texts.push(&value.to_string()))?;
        Ok(Column::LongNumeric(texts.finish(nulls)))
    }
}
