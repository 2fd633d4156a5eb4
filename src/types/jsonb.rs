//! `jsonb`. It is stored as the text that PostgreSQL prints for it, after a sort key.

use std::cmp::Ordering;

use super::hash::{self, PARTITION_SEED};
use super::json::{Json, push_string};
use super::{
    Cast, Coercion, Definition, Error, Formats, Kind, Numeric, Result, Storage, Type, Value, integer, key, sort_by,
};
use crate::bail;

pub const JSONB: Definition = Definition {
    name: "jsonb",
    storage: Storage::KeyedText,
    input: |text, _, _| store(Json::parse(text)?),
    output: |value, _, _, out| out.push_str(key::split(value.text()).1),
    hash: |value, ty| hash(Json::load(value.text(), ty)).unwrap_or(0),
    casts: &[
        Cast {
            from: JSON,
            to: TYPE,
            needs: Coercion::Assignment,
            call: |value, _, _| store(Json::load(value.text(), JSON)),
        },
        Cast {
            from: TYPE,
            to: JSON,
            needs: Coercion::Assignment,
            call: |value, _, _| Ok(Value::Text(key::split(value.text()).1.into())),
        },
        cast_to(Type::Bool),
        cast_to(Type::Int2),
        cast_to(Type::Int4),
        cast_to(Type::Int8),
        cast_to(Type::Float4),
        cast_to(Type::Float8),
        cast_to(NUMERIC),
    ],
    ..Definition::PLAIN
};

const TYPE: Type = Type::of(Kind::Jsonb);
const JSON: Type = Type::of(Kind::Json);

/// Each level reads the text within it again, so this also bounds the work for a byte.
const MAX_DEPTH: usize = 200;
const MAX_BYTES: usize = 256 << 20;
const NUMERIC: Type = Type::Numeric(None);

pub(super) fn store(json: Json) -> Result<Value> {
    let (mut key, mut text) = (String::new(), String::with_capacity(json.0.len()));
    normalize(json, 0, &mut key, &mut text)?;
    // PostgreSQL keeps a lone scalar as an array of one, and so sorts the empty array before it.
    Ok(key::keyed(if text == "[]" { "0".into() } else { key }, &text))
}

/// The order of an object's keys.
pub fn compare_keys(a: &str, b: &str) -> Ordering {
    (a.len(), a).cmp(&(b.len(), b))
}

/// Appends the sort key and the canonical text. Values are ordered by their kinds, then their sizes, then their parts.
fn normalize(json: Json, depth: usize, key: &mut String, out: &mut String) -> Result<()> {
    if depth >= MAX_DEPTH && !json.is_scalar() {
        bail!(STATEMENT_TOO_COMPLEX, "a jsonb value may be nested at most {MAX_DEPTH} levels deep");
    }
    if out.len() > MAX_BYTES {
        bail!(PROGRAM_LIMIT_EXCEEDED, "a jsonb value may take at most {} MB", MAX_BYTES >> 20);
    }
    let string = |text: &str, key: &mut String, out: &mut String| {
        key::push_text(text, key);
        push_string(text, out);
    };
    match json.kind() {
        "object" => {
            // The sort is stable, and so the last of equal keys is the one that stays.
            let mut members = json.members()?;
            members.reverse();
            sort_by(&mut members, |a, b| compare_keys(&a.0, &b.0));
            members.dedup_by(|a, b| a.0 == b.0);
            key.push('7');
            key::push_integer(members.len() as i128, key);
            out.push('{');
            for (place, (name, value)) in members.iter().enumerate() {
                out.push_str(if place > 0 { ", " } else { "" });
                string(name, key, out);
                out.push_str(": ");
                normalize(*value, depth + 1, key, out)?;
            }
            out.push('}');
        }
        "array" => {
            let elements = json.parts()?;
            key.push('6');
            key::push_integer(elements.len() as i128, key);
            out.push('[');
            for (place, element) in elements.iter().enumerate() {
                out.push_str(if place > 0 { ", " } else { "" });
                normalize(*element, depth + 1, key, out)?;
            }
            out.push(']');
        }
        "number" => {
            let number = Numeric::parse(json.0)?;
            out.push_str(&number.to_string());
            key.push('3');
            key::push(&Value::Numeric(number), NUMERIC, key);
        }
        "string" => {
            key.push('2');
            string(&json.text()?, key, out);
        }
        _ => {
            key.push(if json == Json::NULL {
                '1'
            } else if json.0 == "false" {
                '4'
            } else {
                '5'
            });
            out.push_str(json.0);
        }
    }
    Ok(())
}

fn hash(json: Json) -> Result<u64> {
    const ARRAY: u64 = 0x4000_0000_4000_0000;
    const OBJECT: u64 = 0x2000_0000_2000_0000;
    if matches!(json.0, "[]" | "{}") {
        return Ok(PARTITION_SEED);
    }
    let mut all = if json.is_scalar() { ARRAY } else { 0 };
    for token in json.tokens() {
        let scalar = match token.0 {
            "[" | "{" => {
                all ^= if token.is_array() { ARRAY } else { OBJECT };
                continue;
            }
            "]" | "}" | "," | ":" => continue,
            "null" => Some(PARTITION_SEED + 1),
            "true" | "false" => Value::Bool(token.0 == "true").hash(Type::Bool),
            _ if token.is_string() => Some(hash::of_bytes(token.text()?.as_bytes())),
            number => Value::parse(number, NUMERIC)?.hash(NUMERIC),
        };
        let [high, low] = [all >> 32, all].map(|half| u64::from((half as u32).rotate_left(1)));
        all = (high << 32 | low) ^ scalar.unwrap_or(0);
    }
    Ok(all)
}

const fn cast_to(to: Type) -> Cast {
    Cast { from: TYPE, to, needs: Coercion::Explicit, call: to_scalar }
}

fn to_scalar(value: &Value, to: Type, _: &Formats) -> Result<Value> {
    let json = Json::load(value.text(), TYPE);
    match (json.kind(), to) {
        ("null", _) => Ok(Value::Null),
        ("number", _) if to.is_integer() => {
            let rounded = Numeric::parse(json.0)?.to_i64().ok_or_else(|| Error::out_of_range(to))?;
            integer::narrow(rounded.into(), to).map(Value::Int)
        }
        ("number", _) if to.is_number() => Value::parse(json.0, to),
        ("boolean", Type::Bool) => Value::parse(json.0, to),
        (kind, _) => {
            let kind = if kind == "number" { "numeric" } else { kind };
            bail!(INVALID_PARAMETER_VALUE, "cannot cast jsonb {kind} to type {}", to.base())
        }
    }
}
