//! Making JSON out of SQL's values, and laying it out anew.

use super::Kernel::{self, Text};
use super::json::argument;
use super::text::append;
use super::types::*;
use super::{Overload, Row, overload};
use crate::bail;
use crate::types::json::{self, Json, push_string, quoted};
use crate::types::{Array, Kind, Result, Type, Value};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("row_to_json", &[ANY, BOOL], JSON, Kernel::Value(row_to_json)).optional(1).stable(),
    overload("array_to_json", &[ANY_ARRAY, BOOL], JSON, Kernel::Value(to_json)).optional(1).stable(),
    overload("JSON ELEMENT", &[ANY], JSON, Text(element_of_aggregate)).stable(),
    overload("jsonb_pretty", &[JSONB], TEXT, Text(pretty)),
];

fn is_structured(ty: Type) -> bool {
    ty.element().is_some() || ty.fields().is_some()
}

fn written(row: &Row, at: usize, comma: &str) -> Result<String> {
    let mut out = String::new();
    json::write(&row.value(at), row.call.types[at], &row.call.environment.formats, comma, &mut out)?;
    Ok(out)
}

fn joined(row: &Row, is_object: bool, parts: &[String]) -> Result<Value> {
    json::store(&json::join(is_object, &parts.iter().map(String::as_str).collect::<Vec<_>>()), row.call.result)
}

pub(super) fn to_json(row: &Row) -> Result<Value> {
    json::store(&written(row, 0, if row.count() > 1 && row.bool(1) { ",\n " } else { "," })?, row.call.result)
}

fn row_to_json(row: &Row) -> Result<Value> {
    if row.call.types[0].kind() != Kind::Record || row.call.types[0].element().is_some() {
        bail!(UNDEFINED_FUNCTION, "function row_to_json({}) does not exist", row.call.types[0].base());
    }
    to_json(row)
}

/// What `json_agg` gathers. It starts each row or array on a new line.
fn element_of_aggregate(row: &Row, out: &mut String) -> Result<()> {
    append(out, &[if is_structured(row.call.types[0]) { "\n " } else { "" }, &written(row, 0, ",")?])
}

pub(super) fn build(row: &Row, is_object: bool) -> Result<Value> {
    if is_object && row.count() % 2 == 1 {
        bail!(INVALID_PARAMETER_VALUE, "argument list must have even number of elements");
    }
    let mut parts = Vec::new();
    for (at, ty) in row.call.types.iter().enumerate() {
        let part = written(row, at, ",")?;
        parts.push(match () {
            _ if !is_object || at % 2 == 1 => part,
            _ if row.is_null(at) && json::is_binary(row.call.result) => {
                bail!(INVALID_PARAMETER_VALUE, "argument {}: key must not be null", at + 1)
            }
            _ if row.is_null(at) => bail!(NULL_VALUE_NOT_ALLOWED, "null value not allowed for object key"),
            _ if is_structured(*ty) || matches!(ty.kind(), Kind::Json | Kind::Jsonb) => {
                bail!(INVALID_PARAMETER_VALUE, "key value must be scalar, not array, composite, or json")
            }
            _ if Json(&part).is_string() => part,
            _ => quoted(&part),
        });
    }
    joined(row, is_object, &parts)
}

/// An object from one array of keys and values by turns, or from an array of each.
pub(super) fn from_texts(row: &Row) -> Result<Value> {
    let first = Array::load(&row.value(0), TEXT_ARRAY)?;
    let second = (row.count() > 1).then(|| Array::load(&row.value(1), TEXT_ARRAY)).transpose()?;
    let texts: Vec<&Value> = match (&first.dimensions[..], &second) {
        ([(_, length)], None) if length % 2 == 1 => {
            bail!(ARRAY_SUBSCRIPT_ERROR, "array must have even number of elements")
        }
        ([] | [_] | [_, (_, 2)], None) => first.elements.iter().collect(),
        ([_, _], None) => bail!(ARRAY_SUBSCRIPT_ERROR, "array must have two columns"),
        (shape @ ([] | [_]), Some(second)) if second.dimensions.len() == shape.len() => {
            if first.elements.len() != second.elements.len() {
                bail!(ARRAY_SUBSCRIPT_ERROR, "mismatched array dimensions");
            }
            first.elements.iter().zip(&second.elements).flat_map(|(key, value)| [key, value]).collect()
        }
        _ => bail!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts"),
    };
    if texts.iter().step_by(2).any(|key| key.is_null()) {
        bail!(NULL_VALUE_NOT_ALLOWED, "null value not allowed for object key");
    }
    let part = |text: &Value| if text.is_null() { "null".into() } else { quoted(text.text()) };
    joined(row, true, &texts.into_iter().map(part).collect::<Vec<_>>())
}

pub(super) fn strip_nulls(row: &Row) -> Result<Value> {
    // For each open bracket, whether it drops its nulls. `start` is where the member being written began.
    let (mut out, mut drops, mut start) = (String::new(), Vec::new(), 0);
    for token in argument(row, 0).tokens() {
        match token.0 {
            "null" if drops.last() == Some(&true) => out.truncate(start),
            "," if out.ends_with(['{', '[']) => {}
            _ if token.is_string() => push_string(&token.text()?, &mut out),
            other => out.push_str(other),
        }
        match token.0 {
            "{" | "[" => {
                drops.push(token.is_object() || row.count() > 1 && row.bool(1));
                start = out.len();
            }
            "}" | "]" => drop(drops.pop()),
            "," => start = out.trim_end_matches(',').len(),
            _ => {}
        }
    }
    json::store(&out, row.call.result)
}

fn pretty(row: &Row, out: &mut String) -> Result<()> {
    let (mut depth, mut follows_break) = (0, false);
    for Json(token) in argument(row, 0).tokens() {
        let (opens, closes) = (matches!(token, "{" | "["), matches!(token, "}" | "]"));
        depth -= usize::from(closes);
        if follows_break || closes {
            append(out, &["\n", &"    ".repeat(depth)])?;
        }
        append(out, &[if token == ":" { ": " } else { token }])?;
        (depth, follows_break) = (depth + usize::from(opens), opens || token == ",");
    }
    Ok(())
}
