//! SQL's values as JSON text, spaced as PostgreSQL spaces them.

use std::fmt::Write;

use super::json::{is_binary, store, text_of};
use super::{Array, Formats, Kind, Record, Result, Type, Value};
use crate::bail;

/// Appends text as a JSON string.
pub fn push_string(mut text: &str, out: &mut String) {
    out.push('"');
    while let Some(at) = text.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        let (before, byte) = (&text[..at], text.as_bytes()[at]);
        let _ = match b"\"\\\x08\x0c\n\r\t".iter().position(|known| *known == byte) {
            Some(known) => write!(out, "{before}\\{}", &"\"\\bfnrt"[known..=known]),
            None => write!(out, "{before}\\u{byte:04x}"),
        };
        text = &text[at + 1..];
    }
    out.extend([text, "\""]);
}

pub fn quoted(text: &str) -> String {
    let mut out = String::new();
    push_string(text, &mut out);
    out
}

/// Appends any value. `comma` stands between the parts of the outermost array or row.
pub fn write(value: &Value, ty: Type, formats: &Formats, comma: &str, out: &mut String) -> Result<()> {
    if value.is_null() {
        out.push_str("null");
    } else if let Some(element) = ty.element() {
        let array = Array::load(value, ty)?;
        write_array(&array.elements, &array.dimensions, element, formats, comma, out)?;
    } else if let Some(fields) = ty.fields() {
        out.push('{');
        for (place, ((name, ty), value)) in fields.iter().zip(Record::load(value, ty)?.0).enumerate() {
            out.push_str(if place > 0 { comma } else { "" });
            push_string(name, out);
            out.push(':');
            write(&value, *ty, formats, ",", out)?;
        }
        out.push('}');
    } else {
        write_scalar(value, ty, formats, out);
    }
    Ok(())
}

fn write_array(
    elements: &[Value],
    dimensions: &[(i32, usize)],
    ty: Type,
    formats: &Formats,
    comma: &str,
    out: &mut String,
) -> Result<()> {
    out.push('[');
    let size = dimensions.first().map_or(1, |(_, length)| elements.len() / length);
    for (place, part) in elements.chunks(size).enumerate() {
        out.push_str(if place > 0 { comma } else { "" });
        match &dimensions[1..] {
            [] => write(&part[0], ty, formats, ",", out)?,
            inner => write_array(part, inner, ty, formats, ",", out)?,
        }
    }
    out.push(']');
    Ok(())
}

fn write_scalar(value: &Value, ty: Type, formats: &Formats, out: &mut String) {
    let mut text = String::new();
    value.write(ty, formats, &mut text);
    let is_finite = text.contains(|c: char| c.is_ascii_digit());
    match ty.kind() {
        Kind::Bool => out.push_str(if value.bool() { "true" } else { "false" }),
        Kind::Json | Kind::Jsonb => out.push_str(&text),
        _ if ty.is_number() && is_finite => out.push_str(&text),
        // ISO 8601 has a T before the time, and minutes in every offset.
        Kind::Timestamp | Kind::TimestampTz if is_finite => {
            let (moment, era) = text.strip_suffix(" BC").map_or((&*text, ""), |moment| (moment, " BC"));
            let minutes = if moment[moment.len() - 3..].starts_with(['+', '-']) { ":00" } else { "" };
            out.extend(["\"", &moment.replace(' ', "T"), minutes, era, "\""]);
        }
        _ => push_string(&text, out),
    }
}

/// An array of pieces of JSON text, or an object whose keys and values they are by turns.
pub fn join(is_object: bool, parts: &[&str]) -> String {
    let mut out = String::from(if is_object { "{" } else { "[" });
    for (place, part) in parts.iter().enumerate() {
        out.extend([
            if place == 0 {
                ""
            } else if is_object && place % 2 == 1 {
                " : "
            } else {
                ", "
            },
            part,
        ]);
    }
    out + if is_object { "}" } else { "]" }
}

/// The result of `json_agg` or `json_object_agg`, or of their kin if `ty` is `jsonb`.
///
/// The values are of that type or NULL. For an object, each follows its key, which is text.
pub fn aggregate(is_object: bool, ty: Type, values: &[Value]) -> Result<Value> {
    let mut out = String::from(if is_object { "{ " } else { "[" });
    for (place, value) in values.iter().enumerate() {
        let is_key = is_object && place % 2 == 0;
        out.push_str(if place == 0 {
            ""
        } else if is_object && !is_key {
            " : "
        } else {
            ", "
        });
        match value {
            Value::Null if is_key && is_binary(ty) => bail!(INVALID_PARAMETER_VALUE, "field name must not be null"),
            Value::Null if is_key => bail!(NULL_VALUE_NOT_ALLOWED, "null value not allowed for object key"),
            Value::Null => out.push_str("null"),
            _ if is_key => push_string(value.text(), &mut out),
            // `JSON ELEMENT` starts each row or array on a new line, which the first does not need.
            _ if place == 0 => out.push_str(text_of(value.text(), ty).trim_start_matches("\n ")),
            _ => out.push_str(text_of(value.text(), ty)),
        }
    }
    out.push_str(if is_object { " }" } else { "]" });
    if values.is_empty() { Ok(Value::Null) } else { store(&out, ty) }
}
