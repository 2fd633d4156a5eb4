//! Converts columns from one type to another.

use std::borrow::Cow;

use arrow_array::{ArrowPrimitiveType, PrimitiveArray};

use super::call::{Call, Row};
use super::lanes::magnitude_bits;
use super::rounding;
use crate::batch::{Column, reserve_text};
use crate::expr::tree::is_relabel;
use crate::expr::{Coercion, Environment};
use crate::types::{
    Array, Cast, Error, Numeric, POWERS_OF_TEN, Record, Result, Rounding, SqlState, Type, Value, datetime, float,
    integer, text,
};

pub(super) fn cast<'a>(
    column: Cow<'a, Column>,
    from: Type,
    to: Type,
    how: Coercion,
    environment: &Environment,
) -> Result<Cow<'a, Column>> {
    if to != to.plain() && to.element().is_none() && !from.is_text() && from != Type::Unknown {
        let (arguments, types) = ([cast(column, from, to.plain(), how, environment)?], [to.plain()]);
        let call = Call::new(&arguments, &types, to.plain(), environment).strict();
        return call.values(&mut |row| (to.definition().fit)(row.value(0), to)).map(Cow::Owned);
    }
    let is_stored_alike = match (from, to) {
        (Type::Timestamp | Type::TimestampTz, Type::Timestamp | Type::TimestampTz) => environment.formats.zone.is_utc(),
        (Type::Unknown | Type::Text | Type::Varchar(_), Type::Text | Type::Varchar(None) | Type::Char(None)) => true,
        _ => false,
    };
    if is_stored_alike || is_relabel(from, to) {
        return Ok(column);
    }
    if let (Type::Numeric(Some((precision, scale))), true) = (to, from.is_number()) {
        let exact = cast(Cow::Borrowed(&*column), from, Type::Numeric(None), how, environment);
        if let Some(fitted) = exact.ok().and_then(|exact| rounding::fit(&exact, precision.into(), scale.into())) {
            return Ok(Cow::Owned(fitted));
        }
    }
    if let Some(converted) = convert_whole(&column, from, to) {
        return Ok(Cow::Owned(converted));
    }
    let (arguments, types) = ([column], [from]);
    convert_rows(&Call::new(&arguments, &types, to, environment).strict(), from, to, how).map(Cow::Owned)
}

/// The common conversions between numbers, where no slot can fail.
fn convert_whole(column: &Column, from: Type, to: Type) -> Option<Column> {
    fn map<T: ArrowPrimitiveType, U: ArrowPrimitiveType>(
        array: &PrimitiveArray<T>,
        convert: impl Fn(T::Native) -> U::Native,
    ) -> PrimitiveArray<U> {
        let values: Vec<U::Native> = array.values().iter().map(|&value| convert(value)).collect();
        PrimitiveArray::new(values.into(), arrow_array::Array::nulls(array).cloned())
    }
    Some(match (column, to) {
        (Column::Bool(array), Type::Int4) => {
            let bits = array.values().iter().map(i32::from).collect();
            Column::Int32(PrimitiveArray::new(bits, column.nulls().cloned()))
        }
        _ if !from.is_number() => return None,
        (Column::Decimal(_, 1..) | Column::Numeric(..), Type::Int4 | Type::Int8) => {
            let whole = rounding::round(column, 0, Rounding::Nearest).filter(|it| matches!(it, Column::Decimal(..)))?;
            return convert_whole(&whole, from, to);
        }
        (Column::Int16(array), Type::Int4) => Column::Int32(map(array, i32::from)),
        (Column::Int16(_), _) => return convert_whole(&convert_whole(column, from, Type::Int4)?, Type::Int4, to),
        (Column::Int32(array), Type::Int8) => Column::Int64(map(array, i64::from)),
        (Column::Int32(array), Type::Float8) => Column::Float64(map(array, f64::from)),
        (Column::Int32(array), Type::Numeric(None)) => Column::Decimal(map(array, i64::from), 0),
        (Column::Int64(array), Type::Int4) if array.values().iter().all(|&value| i32::try_from(value).is_ok()) => {
            Column::Int32(map(array, |value| value as i32))
        }
        (Column::Decimal(array, 0), Type::Int4) if magnitude_bits(array.values()) < 32 => {
            Column::Int32(map(array, |digits| digits as i32))
        }
        (Column::Decimal(array, 0), Type::Int8) => Column::Int64(array.clone()),
        (Column::Int64(array), Type::Float8) => Column::Float64(map(array, |value| value as f64)),
        (Column::Int64(array), Type::Numeric(None)) => Column::Decimal(array.clone(), 0),
        (&Column::Decimal(ref array, scale @ ..=22), Type::Float8) if magnitude_bits(array.values()) < 53 => {
            let unit = POWERS_OF_TEN[usize::from(scale)] as f64;
            Column::Float64(map(array, |digits| digits as f64 / unit))
        }
        (Column::Float32(array), Type::Float8) => Column::Float64(map(array, f64::from)),
        _ => return None,
    })
}

fn convert_rows(call: &Call, from: Type, to: Type, how: Coercion) -> Result<Column> {
    let (is_from_text, formats) = (from.is_text() || from == Type::Unknown, &call.environment.formats);
    if let Some(own) = Cast::between(from, to) {
        return call.values(&mut |row| (own.call)(&row.value(0), to, formats));
    }
    match to {
        _ if to.is_text() => to_text(call, from, to, how),
        Type::Int2 | Type::Int4 | Type::Int8 if is_from_text => call.ints(|row| integer::parse(row.text(0), to)),
        _ if is_from_text => call.values(&mut |row| Value::read(row.text(0), to, formats)),
        Type::Array(..) => call.values(&mut |row| convert_elements(&row.value(0), from, to, how, call.environment)),
        Type::Other(..) => call.values(&mut |row| convert_fields(&row.value(0), from, to, how, call.environment)),
        Type::Bool => call.bools(|row| Ok(row.int(0) != 0)),
        Type::Int2 | Type::Int4 | Type::Int8 => call.ints(|row| match from {
            Type::Bool => Ok(row.bool(0).into()),
            Type::Numeric(_) => row.numeric(0).to_i64().ok_or_else(|| match row.numeric(0) {
                Numeric::NaN => Error::new(SqlState::FEATURE_NOT_SUPPORTED, format!("cannot convert NaN to {to}")),
                Numeric::Infinity { .. } => {
                    Error::new(SqlState::FEATURE_NOT_SUPPORTED, format!("cannot convert infinity to {to}"))
                }
                _ => Error::out_of_range(to),
            }),
            Type::Float4 | Type::Float8 if row.float(0).is_nan() => Err(Error::out_of_range(to)),
            Type::Float4 | Type::Float8 => integer::narrow(row.float(0).round_ties_even() as i128, to),
            _ => Ok(row.int(0)),
        }),
        Type::Float4 | Type::Float8 => call.floats(|row| match (from, to) {
            (Type::Float4 | Type::Float8, _) => float::narrow(row.float(0)),
            (Type::Numeric(_), _) if to == Type::Float4 || row.numeric(0).short().is_none() => {
                float::parse(&row.numeric(0).to_string(), to)
            }
            (Type::Numeric(_), _) => Ok(row.numeric(0).to_f64()),
            (_, Type::Float4) => Ok((row.int(0) as f32).into()),
            _ => Ok(row.int(0) as f64),
        }),
        Type::Numeric(declared) => call.numerics(&mut |row| {
            let value = match from {
                Type::Float4 => Numeric::from_float(row.float(0), 6)?,
                Type::Float8 => Numeric::from_f64(row.float(0))?,
                _ => row.numeric(0),
            };
            if let Some((precision, scale)) = declared { value.fit(precision.into(), scale.into()) } else { Ok(value) }
        }),
        Type::Date | Type::Timestamp | Type::TimestampTz => {
            call.ints(|row| datetime::convert(row.int(0), from, to, &formats.zone))
        }
        _ => Err(Error::internal(format!("no cast from {from} to {to}"))),
    }
}

fn convert_elements(array: &Value, from: Type, to: Type, how: Coercion, environment: &Environment) -> Result<Value> {
    let (mut array, [old, new]) = (Array::load(array, from)?, [from, to].map(|ty| ty.element().unwrap_or(ty)));
    if array.elements.is_empty() {
        return Ok(array.store(to));
    }
    let converted = cast(Cow::Owned(Column::from_values(&array.elements, old)), old, new, how, environment)?;
    array.elements.iter_mut().enumerate().for_each(|(row, element)| *element = converted.value(row));
    Ok(array.store(to))
}

fn convert_fields(record: &Value, from: Type, to: Type, how: Coercion, environment: &Environment) -> Result<Value> {
    let (mut record, [old, new]) = (Record::load(record, from)?, [from, to].map(|ty| ty.fields().unwrap_or_default()));
    for (value, ((_, old), (_, new))) in record.0.iter_mut().zip(old.iter().zip(new)) {
        *value = cast(Cow::Owned(Column::repeat(value, *old, 1)), old.plain(), *new, how, environment)?.value(0);
    }
    Ok(record.store(to))
}

fn to_text(call: &Call, from: Type, to: Type, how: Coercion) -> Result<Column> {
    let write = |row: &Row, out: &mut String| match from {
        Type::Bool => out.push_str(if row.bool(0) { "true" } else { "false" }),
        Type::Char(_) => text::push(out, text::unpad(row.text(0))),
        _ => row.write(0, out),
    };
    let (mut whole, has_any_length) = (String::new(), to == to.base());
    call.texts(|row, out| {
        if has_any_length {
            write(row, out);
            return Ok(());
        }
        if let Type::Char(Some(length)) = to {
            reserve_text(out, length.into())?;
        }
        whole.clear();
        write(row, &mut whole);
        text::fit(&whole, to, how == Coercion::Explicit, out)
    })
}
