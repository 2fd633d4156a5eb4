//! Rows out of JSON objects, whose keys name the columns.

use super::Row;
use super::json::argument;
use crate::bail;
use crate::types::json::{self, Json};
use crate::types::{Array, Formats, Kind, Record, Result, Type, Value};

/// The row that gives the columns which the object lacks, and the JSON. That is always the last argument.
fn arguments<'a>(row: &Row<'a>) -> Result<(Value, Option<Json<'a>>)> {
    let last = row.count() - 1;
    if last > 0 && !matches!(row.call.types[0], Type::Other(Kind::Record, _)) {
        bail!(DATATYPE_MISMATCH, "the first argument must be a row type");
    }
    Ok((if last > 0 { row.value(0) } else { Value::Null }, (!row.is_null(last)).then(|| argument(row, last))))
}

pub(super) fn populate(row: &Row) -> Result<Value> {
    match arguments(row)? {
        (base, None) => Ok(base),
        (base, Some(object)) => record(object, &base, row.call.result, &row.call.environment.formats),
    }
}

pub(super) fn populate_set(row: &Row) -> Result<Value> {
    let (base, Some(array)) = arguments(row)? else { return Ok(Value::Null) };
    if !array.is_array() {
        bail!(INVALID_PARAMETER_VALUE, "cannot make a set of rows from a JSON {}", array.kind());
    }
    let read = |object| record(object, &base, row.element_type(), &row.call.environment.formats);
    row.list(array.parts()?.into_iter().map(read).collect::<Result<_>>()?)
}

fn record(object: Json, base: &Value, ty: Type, formats: &Formats) -> Result<Value> {
    let Some(fields) = ty.fields() else {
        bail!(FEATURE_NOT_SUPPORTED, "could not determine the type of the row to fill")
    };
    if !object.is_object() {
        bail!(INVALID_PARAMETER_VALUE, "cannot make a row from a JSON {}", object.kind());
    }
    let members = object.members()?;
    let mut values = if base.is_null() { vec![Value::Null; fields.len()] } else { Record::load(base, ty)?.0 };
    for (value, (name, ty)) in values.iter_mut().zip(fields.iter()) {
        if let Some((_, member)) = members.iter().rfind(|(key, _)| key == name) {
            *value = convert(*member, value, *ty, formats)?;
        }
    }
    Ok(Record(values).store(ty))
}

/// A string goes to the type's input function, whatever the type is, unless JSON is wanted.
fn convert(part: Json, base: &Value, ty: Type, formats: &Formats) -> Result<Value> {
    match ty.element() {
        _ if part == Json::NULL => Ok(Value::Null),
        Some(element) if !part.is_string() => Ok(array(part, element, formats)?.store(ty)),
        None if matches!(ty.kind(), Kind::Json | Kind::Jsonb) => json::store(part.0, ty),
        None if ty.fields().is_some() && !part.is_string() => record(part, base, ty, formats),
        _ => Value::read(&part.text()?, ty, formats),
    }
}

/// There are as many dimensions as there are brackets at the start.
fn array(whole: Json, element: Type, formats: &Formats) -> Result<Array> {
    let (mut parts, mut lengths) = (vec![whole], Vec::new());
    // One dimension too many is enough for the error.
    for _ in 0..whole.tokens().take_while(|token| token.is_array()).count().clamp(1, 7) {
        if !parts.iter().all(|part| part.is_array()) {
            bail!(INVALID_TEXT_REPRESENTATION, "expected JSON array");
        }
        let inner: Vec<_> = parts.iter().map(|part| part.parts()).collect::<Result<_>>()?;
        if inner.iter().any(|each| each.len() != inner[0].len()) {
            bail!(INVALID_TEXT_REPRESENTATION, "malformed JSON array");
        }
        lengths.push(inner[0].len());
        parts = inner.concat();
    }
    let read = |part| convert(part, &Value::Null, element, formats);
    Array::new(lengths, parts.into_iter().map(read).collect::<Result<_>>()?)
}
