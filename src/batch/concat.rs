//! Joins columns end to end.

use arrow_array::{ArrowPrimitiveType, BooleanArray, PrimitiveArray};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};

use super::{Column, Shorts, text};
use crate::types::{Error, Result};

impl Column {
    /// Joins one column or more, of one type.
    pub fn concat(parts: &[Column]) -> Result<Column> {
        concat(&parts.iter().collect::<Vec<_>>())
    }
}

fn mismatch() -> Error {
    Error::internal("columns of different types cannot be joined")
}

pub(super) fn concat(parts: &[&Column]) -> Result<Column> {
    /// The arrays of all the parts, which must have this form.
    macro_rules! arrays {
        ($form:ident) => {{
            let array = |part: &&'_ Column| -> Result<_> {
                if let Column::$form(array, ..) = part { Ok(array.clone()) } else { Err(mismatch()) }
            };
            parts.iter().map(array).collect::<Result<Vec<_>>>()?
        }};
    }
    let rows = parts.iter().map(|part| part.len()).sum();
    if let Some(&whole) = parts.iter().find(|part| part.len() == rows) {
        return Ok(whole.clone());
    }
    let nulls = concat_nulls(parts, rows);
    Ok(match parts.first().ok_or_else(|| Error::internal("no columns to join"))? {
        Column::Bool(_) => {
            let mut bits = BooleanBufferBuilder::new(rows);
            arrays!(Bool).iter().for_each(|array| bits.append_buffer(array.values()));
            Column::Bool(BooleanArray::new(bits.finish(), nulls))
        }
        Column::Int16(_) => Column::Int16(concat_values(&arrays!(Int16), rows, nulls)),
        Column::Int32(_) => Column::Int32(concat_values(&arrays!(Int32), rows, nulls)),
        Column::Int64(_) => Column::Int64(concat_values(&arrays!(Int64), rows, nulls)),
        Column::Float32(_) => Column::Float32(concat_values(&arrays!(Float32), rows, nulls)),
        Column::Float64(_) => Column::Float64(concat_values(&arrays!(Float64), rows, nulls)),
        Column::Interval(_) => Column::Interval(concat_values(&arrays!(Interval), rows, nulls)),
        Column::Text(_) => Column::Text(text::concat(&arrays!(Text).iter().collect::<Vec<_>>(), nulls)?),
        Column::Decimal(..) | Column::Numeric(..) | Column::LongNumeric(_) => match shared_scale(parts) {
            Some(scale) => Column::Decimal(concat_values(&arrays!(Decimal), rows, nulls), scale),
            None if parts.iter().any(|part| matches!(part, Column::LongNumeric(_))) => {
                let values = parts.iter().flat_map(|part| (0..part.len()).map(|row| part.numeric(row)));
                Column::from_numerics(&values.collect::<Vec<_>>(), nulls)?
            }
            None => {
                let (mut digits, mut scales) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
                for part in parts.iter().filter_map(|part| part.shorts()) {
                    match part {
                        Shorts::OneScale(own, scale) => {
                            digits.extend(own.iter().map(|&digits| i128::from(digits)));
                            scales.resize(digits.len(), scale);
                        }
                        Shorts::OwnScales(own, own_scales) => {
                            digits.extend_from_slice(own);
                            scales.extend_from_slice(own_scales);
                        }
                    }
                }
                Column::Numeric(PrimitiveArray::new(digits.into(), nulls), scales.into())
            }
        },
    })
}

/// The scale of the parts, if all have the fast form and those with values agree.
fn shared_scale(parts: &[&Column]) -> Option<u8> {
    let mut shared = None;
    for part in parts {
        let Column::Decimal(_, scale) = part else { return None };
        if part.nulls().map_or(0, NullBuffer::null_count) < part.len() && *shared.get_or_insert(*scale) != *scale {
            return None;
        }
    }
    shared.or(Some(0))
}

fn concat_values<T: ArrowPrimitiveType>(
    parts: &[PrimitiveArray<T>],
    rows: usize,
    nulls: Option<NullBuffer>,
) -> PrimitiveArray<T> {
    let mut values = Vec::with_capacity(rows);
    parts.iter().for_each(|part| values.extend_from_slice(part.values()));
    PrimitiveArray::new(values.into(), nulls)
}

fn concat_nulls(parts: &[&Column], rows: usize) -> Option<NullBuffer> {
    parts.iter().find_map(|part| part.nulls())?;
    let mut valid = BooleanBufferBuilder::new(rows);
    for part in parts {
        match part.nulls() {
            Some(nulls) => valid.append_buffer(nulls.inner()),
            None => valid.append_n(part.len(), true),
        }
    }
    Some(NullBuffer::new(valid.finish()))
}
