//! Taking JSON apart. The text of a `jsonb` is JSON too, so one function serves both types.

use super::Kernel::{self, Int, Text};
use super::json_build::{build, from_texts, strip_nulls, to_json};
use super::json_record::{populate, populate_set};
use super::text::append;
use super::types::*;
use super::{Overload, Row, overload};
use crate::bail;
use crate::types::json::{self, Json};
use crate::types::{Array, Record, Result, Type, Value};

macro_rules! for_type {
    ($name:literal, $ty:expr) => {
        &[
            overload("->", &[$ty, TEXT], $ty, FIELD),
            overload("->>", &[$ty, TEXT], TEXT, FIELD),
            overload("->", &[$ty, INT4], $ty, NTH),
            overload("->>", &[$ty, INT4], TEXT, NTH),
            overload("#>", &[$ty, TEXT_ARRAY], $ty, PATH),
            overload("#>>", &[$ty, TEXT_ARRAY], TEXT, PATH),
            overload(concat!($name, "_object_field"), &[$ty, TEXT], $ty, FIELD),
            overload(concat!($name, "_object_field_text"), &[$ty, TEXT], TEXT, FIELD),
            overload(concat!($name, "_array_element"), &[$ty, INT4], $ty, NTH),
            overload(concat!($name, "_array_element_text"), &[$ty, INT4], TEXT, NTH),
            overload(concat!($name, "_extract_path"), &[$ty, TEXT], $ty, PATH).variadic(),
            overload(concat!($name, "_extract_path_text"), &[$ty, TEXT], TEXT, PATH).variadic(),
            overload(concat!($name, "_typeof"), &[$ty], TEXT, Text(|row, out| append(out, &[argument(row, 0).kind()]))),
            overload(concat!($name, "_array_length"), &[$ty], INT4, Int(array_length)),
            overload(concat!($name, "_object_keys"), &[$ty], TEXT, Kernel::Value(keys)).returns_set(),
            overload(concat!($name, "_array_elements"), &[$ty], ANY, ELEMENTS).columns(&[("value", $ty)]),
            overload(concat!($name, "_array_elements_text"), &[$ty], ANY, ELEMENTS).columns(&[("value", TEXT)]),
            overload(concat!($name, "_each"), &[$ty], ANY, EACH).columns(&[("key", TEXT), ("value", $ty)]),
            overload(concat!($name, "_each_text"), &[$ty], ANY, EACH).columns(&[("key", TEXT), ("value", TEXT)]),
            overload(concat!($name, "_to_record"), &[$ty], ANY, Kernel::Value(populate)).takes_result_type().stable(),
            overload(concat!($name, "_to_recordset"), &[$ty], ANY, Kernel::Value(populate_set))
                .takes_result_type()
                .returns_set()
                .stable(),
            overload(concat!($name, "_populate_record"), &[ANY, $ty], ANY, Kernel::Value(populate))
                .takes_result_type()
                .sees_nulls()
                .stable(),
            overload(concat!($name, "_populate_recordset"), &[ANY, $ty], ANY, Kernel::Value(populate_set))
                .takes_result_type()
                .returns_set()
                .sees_nulls()
                .stable(),
            overload(concat!("to_", $name), &[ANY], $ty, Kernel::Value(to_json)).stable(),
            overload(concat!($name, "_build_array"), &[ANY], $ty, BUILD_ARRAY)
                .optional(1)
                .variadic()
                .sees_nulls()
                .stable(),
            overload(concat!($name, "_build_object"), &[ANY], $ty, BUILD_OBJECT)
                .optional(1)
                .variadic()
                .sees_nulls()
                .stable(),
            overload(concat!($name, "_object"), &[TEXT_ARRAY, TEXT_ARRAY], $ty, Kernel::Value(from_texts)).optional(1),
            overload(concat!($name, "_strip_nulls"), &[$ty, BOOL], $ty, Kernel::Value(strip_nulls))
                .optional(1)
                .named("target strip_in_arrays=false"),
        ]
    };
}

pub(super) const OF_JSON: &[Overload] = for_type!("json", JSON);
pub(super) const OF_JSONB: &[Overload] = for_type!("jsonb", JSONB);

const FIELD: Kernel = Kernel::Batch(|call| match json::is_binary(call.result) {
    true => call.values(&mut |row| convert(argument(row, 0).field(row.text(1))?, row.call.result)),
    false => call.texts_or_nulls(append_field),
});
const NTH: Kernel = Kernel::Value(element);
pub(super) const PATH: Kernel = Kernel::Value(at_path);
const ELEMENTS: Kernel = Kernel::Value(elements);
const EACH: Kernel = Kernel::Value(each);
const BUILD_ARRAY: Kernel = Kernel::Value(|row| build(row, false));
const BUILD_OBJECT: Kernel = Kernel::Value(|row| build(row, true));

pub(super) fn argument<'a>(row: &Row<'a>, at: usize) -> Json<'a> {
    Json::load(row.text(at), row.call.types[at])
}

/// The keys or the steps of a path: those in one array, or else all the arguments from `first` on.
pub(super) fn steps(row: &Row, first: usize) -> Result<Vec<Value>> {
    if row.call.types[first].element().is_some() {
        return Ok(Array::load(&row.value(first), TEXT_ARRAY)?.elements);
    }
    let step = |at| match row.value(at) {
        Value::Int(index) => Value::Text(index.to_string()),
        other => other,
    };
    Ok((first..row.count()).map(step).collect())
}

pub(super) fn as_index(step: &str) -> Option<i64> {
    step.trim_ascii_start().parse::<i32>().ok().map(i64::from)
}

/// A part of a document as `json`, `jsonb` or text.
fn convert(part: Option<Json>, ty: Type) -> Result<Value> {
    match part {
        Some(part) if ty != TEXT => json::store(part.0, ty),
        Some(part) if part != Json::NULL => Ok(Value::Text(part.text()?.into())),
        _ => Ok(Value::Null),
    }
}

/// The same for a member, as `json` or text, without a copy of its own. Tells whether there is one.
fn append_field(row: &Row, out: &mut String) -> Result<bool> {
    match argument(row, 0).field(row.text(1))? {
        Some(part) if row.call.result != TEXT => append(out, &[part.0]).map(|()| true),
        Some(part) if part != Json::NULL => append(out, &[&part.text()?]).map(|()| true),
        _ => Ok(false),
    }
}

fn element(row: &Row) -> Result<Value> {
    let (whole, index) = (argument(row, 0), row.int(1));
    // PostgreSQL keeps a scalar `jsonb` as an array of one, and here it shows.
    let is_itself = whole.is_scalar() && json::is_binary(row.call.types[0]) && matches!(index, 0 | -1);
    convert(if is_itself { Some(whole) } else { whole.element(index)? }, row.call.result)
}

fn at_path(row: &Row) -> Result<Value> {
    let mut found = Some(argument(row, 0));
    for step in steps(row, 1)? {
        let (Some(part), Value::Text(step)) = (found, step) else { return Ok(Value::Null) };
        found = match as_index(&step).filter(|_| part.is_array()) {
            Some(index) => part.element(index)?,
            None => part.field(&step)?,
        };
    }
    convert(found, row.call.result)
}

/// The first argument, which must be an array or an object so that one can do `what` to it.
fn container<'a>(row: &Row<'a>, kind: &str, what: &str) -> Result<Json<'a>> {
    match argument(row, 0) {
        whole if whole.kind() == kind => Ok(whole),
        whole if whole.is_scalar() => bail!(INVALID_PARAMETER_VALUE, "cannot {what} a scalar"),
        _ => bail!(INVALID_PARAMETER_VALUE, "cannot {what} a non-{kind}"),
    }
}

fn array_length(row: &Row) -> Result<i64> {
    Ok(container(row, "array", "get array length of")?.parts()?.len() as i64)
}

fn keys(row: &Row) -> Result<Value> {
    let members = container(row, "object", "get the keys of")?.members()?;
    row.list(members.into_iter().map(|(key, _)| Value::Text(key.into())).collect())
}

fn elements(row: &Row) -> Result<Value> {
    let (record, mut rows) = (row.element_type(), Vec::new());
    for element in container(row, "array", "extract elements from")?.parts()? {
        rows.push(Record(vec![convert(Some(element), last_column(record))?]).store(record));
    }
    row.list(rows)
}

fn last_column(record: Type) -> Type {
    record.fields().and_then(|fields| fields.last()).expect("the function has columns").1
}

fn each(row: &Row) -> Result<Value> {
    let (record, mut rows) = (row.element_type(), Vec::new());
    for (key, value) in container(row, "object", "deconstruct")?.members()? {
        rows.push(Record(vec![Value::Text(key.into()), convert(Some(value), last_column(record))?]).store(record));
    }
    row.list(rows)
}
