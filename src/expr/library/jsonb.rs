//! What only `jsonb` can do: be searched and be changed.
//!
//! A change puts JSON text together from pieces of the old, and storing that makes it canonical again.

use super::Kernel::{self, Bool};
use super::json::{PATH, argument, as_index, steps};
use super::types::*;
use super::{Overload, Row, overload};
use crate::bail;
use crate::batch::reserve_text;
use crate::types::json::{self, Json, join, quoted};
use crate::types::{Array, Error, Result, SqlState, Value, jsonb};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("@>", &[JSONB, JSONB], BOOL, CONTAINS),
    overload("<@", &[JSONB, JSONB], BOOL, CONTAINED),
    overload("?", &[JSONB, TEXT], BOOL, HAS_ANY),
    overload("?|", &[JSONB, TEXT_ARRAY], BOOL, HAS_ANY),
    overload("?&", &[JSONB, TEXT_ARRAY], BOOL, HAS_ALL),
    overload("||", &[JSONB, JSONB], JSONB, Kernel::Value(concat)),
    overload("-", &[JSONB, TEXT], JSONB, Kernel::Value(delete_keys)),
    overload("-", &[JSONB, TEXT_ARRAY], JSONB, Kernel::Value(delete_keys)),
    overload("-", &[JSONB, INT4], JSONB, Kernel::Value(delete_element)),
    overload("#-", &[JSONB, TEXT_ARRAY], JSONB, DELETE_PATH),
    overload("jsonb_contains", &[JSONB, JSONB], BOOL, CONTAINS),
    overload("jsonb_contained", &[JSONB, JSONB], BOOL, CONTAINED),
    overload("jsonb_exists", &[JSONB, TEXT], BOOL, HAS_ANY),
    overload("jsonb_exists_any", &[JSONB, TEXT_ARRAY], BOOL, HAS_ANY),
    overload("jsonb_exists_all", &[JSONB, TEXT_ARRAY], BOOL, HAS_ALL),
    overload("jsonb_concat", &[JSONB, JSONB], JSONB, Kernel::Value(concat)),
    overload("jsonb_delete", &[JSONB, TEXT], JSONB, Kernel::Value(delete_keys)).variadic(),
    overload("jsonb_delete", &[JSONB, INT4], JSONB, Kernel::Value(delete_element)),
    overload("jsonb_delete_path", &[JSONB, TEXT_ARRAY], JSONB, DELETE_PATH),
    overload("jsonb_set", &[JSONB, TEXT_ARRAY, JSONB, BOOL], JSONB, Kernel::Value(set))
        .optional(1)
        .named("jsonb_in path replacement create_if_missing=true"),
    overload("jsonb_set_lax", &[JSONB, TEXT_ARRAY, JSONB, BOOL, TEXT], JSONB, Kernel::Value(set_lax))
        .optional(2)
        .sees_nulls()
        .named("jsonb_in path replacement create_if_missing=true null_value_treatment=use_json_null"),
    overload("jsonb_insert", &[JSONB, TEXT_ARRAY, JSONB, BOOL], JSONB, Kernel::Value(insert))
        .optional(1)
        .named("jsonb_in path replacement insert_after=false"),
    overload("JSON SUBSCRIPT", &[JSONB, TEXT], JSONB, PATH).variadic(),
    overload("JSON ASSIGN", &[JSONB, JSONB, TEXT], JSONB, Kernel::Value(assign)).variadic().sees_nulls(),
];

const CONTAINS: Kernel = Bool(|row| contains(argument(row, 0), argument(row, 1), true));
const CONTAINED: Kernel = Bool(|row| contains(argument(row, 1), argument(row, 0), true));
const HAS_ANY: Kernel = Bool(|row| Ok(presence(row)?.contains(&true)));
const HAS_ALL: Kernel = Bool(|row| Ok(!presence(row)?.contains(&false)));
const DELETE_PATH: Kernel = Kernel::Value(|row| change_at_path(row, Change::Delete, Json::NULL));

/// Only at the top does an array contain a bare scalar.
fn contains(whole: Json, part: Json, is_top: bool) -> Result<bool> {
    if whole.is_array() && (part.is_array() || is_top && part.is_scalar()) {
        let elements = whole.parts()?;
        'wanted: for wanted in as_elements(part)? {
            for element in &elements {
                if contains(*element, wanted, false)? {
                    continue 'wanted;
                }
            }
            return Ok(false);
        }
        return Ok(true);
    }
    if whole.is_object() && part.is_object() {
        let members = whole.members()?;
        for (key, wanted) in part.members()? {
            match members.binary_search_by(|(own, _)| jsonb::compare_keys(own, &key)) {
                Ok(at) if contains(members[at].1, wanted, false)? => {}
                _ => return Ok(false),
            }
        }
        return Ok(true);
    }
    Ok(without_scale(whole) == without_scale(part))
}

/// Equal scalars have the same canonical text, but for the zeros that end a fraction.
fn without_scale(Json(text): Json<'_>) -> &str {
    if text.ends_with('0') && text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}

/// An array's elements. Anything else is its own only element.
fn as_elements(json: Json) -> Result<Vec<Json>> {
    if json.is_array() { json.parts() } else { Ok(vec![json]) }
}

/// The keys from the second argument on, as JSON strings, in which form canonical text can be searched for them.
fn quoted_keys(row: &Row) -> Result<Vec<String>> {
    Ok(steps(row, 1)?.iter().filter(|key| !key.is_null()).map(|key| quoted(key.text())).collect())
}

/// Whether each of the keys is a key or an element.
fn presence(row: &Row) -> Result<Vec<bool>> {
    let whole = argument(row, 0);
    let (parts, step) = if whole.is_object() { (whole.parts()?, 2) } else { (as_elements(whole)?, 1) };
    Ok(quoted_keys(row)?.iter().map(|key| parts.iter().step_by(step).any(|part| part.0 == key)).collect())
}

fn texts<'a>(parts: &[Json<'a>]) -> Vec<&'a str> {
    parts.iter().map(|part| part.0).collect()
}

fn concat(row: &Row) -> Result<Value> {
    let (left, right) = (argument(row, 0), argument(row, 1));
    let is_object = left.is_object() && right.is_object();
    let parts = if is_object { [left.parts()?, right.parts()?] } else { [as_elements(left)?, as_elements(right)?] };
    json::store(&join(is_object, &texts(&parts.concat())), JSONB)
}

fn not_scalar<'a>(row: &Row<'a>, what: &str) -> Result<Json<'a>> {
    match argument(row, 0) {
        whole if whole.is_scalar() => bail!(INVALID_PARAMETER_VALUE, "cannot {what} scalar"),
        whole => Ok(whole),
    }
}

fn delete_keys(row: &Row) -> Result<Value> {
    let (whole, keys) = (not_scalar(row, "delete from")?, quoted_keys(row)?);
    let parts = texts(&whole.parts()?);
    let kept = parts.chunks(1 + usize::from(whole.is_object())).filter(|part| !keys.iter().any(|key| key == part[0]));
    json::store(&join(whole.is_object(), &kept.flatten().copied().collect::<Vec<_>>()), JSONB)
}

fn delete_element(row: &Row) -> Result<Value> {
    let whole = not_scalar(row, "delete from")?;
    if whole.is_object() {
        bail!(INVALID_PARAMETER_VALUE, "cannot delete from object using integer index");
    }
    json::store(&Edit { change: Change::Delete, path: &steps(row, 1)?, new: Json::NULL }.apply(whole, 0)?, JSONB)
}

fn set(row: &Row) -> Result<Value> {
    let change = if row.count() < 4 || row.bool(3) { Change::Create } else { Change::Replace };
    change_at_path(row, change, if row.is_null(2) { Json::NULL } else { argument(row, 2) })
}

fn set_lax(row: &Row) -> Result<Value> {
    if [0, 1, 3].into_iter().any(|at| at < row.count() && row.is_null(at)) {
        return Ok(Value::Null);
    }
    match (row.count() < 5 || !row.is_null(4)).then(|| row.text_or(4, "use_json_null")) {
        Some(treatment) if treatment == "use_json_null" || !row.is_null(2) => set(row),
        Some("delete_key") => change_at_path(row, Change::Delete, Json::NULL),
        Some("return_target") => Ok(row.value(0)),
        Some("raise_exception") => bail!(NULL_VALUE_NOT_ALLOWED, "JSON value must not be null"),
        _ => bail!(
            INVALID_PARAMETER_VALUE,
            "null_value_treatment must be \"delete_key\", \"return_target\", \"use_json_null\", or \"raise_exception\""
        ),
    }
}

fn insert(row: &Row) -> Result<Value> {
    change_at_path(row, Change::Insert { is_after: row.count() > 3 && row.bool(3) }, argument(row, 2))
}

fn change_at_path(row: &Row, change: Change, new: Json) -> Result<Value> {
    let path = Array::load(&row.value(1), TEXT_ARRAY)?;
    if path.dimensions.len() > 1 {
        bail!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts");
    }
    let whole = not_scalar(row, if change == Change::Delete { "delete path in" } else { "set path in" })?;
    if path.elements.is_empty() || matches!((whole.0, change), ("[]" | "{}", Change::Delete | Change::Replace)) {
        return Ok(row.value(0));
    }
    json::store(&Edit { change, path: &path.elements, new }.apply(whole, 0)?, JSONB)
}

/// `SET whole[a][b] = new`. A NULL becomes an array if the first subscript is an integer, and otherwise an object.
fn assign(row: &Row) -> Result<Value> {
    let path = steps(row, 2)?;
    if path.iter().any(Value::is_null) {
        bail!(NULL_VALUE_NOT_ALLOWED, "jsonb subscript in assignment must not be null");
    }
    let or = |at, default| if row.is_null(at) { Json(default) } else { argument(row, at) };
    let whole = or(0, if row.call.types[2].is_integer() { "[]" } else { "{}" });
    json::store(&Edit { change: Change::Assign, path: &path, new: or(1, "null") }.apply(whole, 0)?, JSONB)
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Delete,
    Replace,
    /// Replaces, or adds the last step if it is missing.
    Create,
    Insert {
        is_after: bool,
    },
    /// Adds every step that is missing, and fills the gaps in arrays with nulls.
    Assign,
}

struct Edit<'a> {
    change: Change,
    path: &'a [Value],
    new: Json<'a>,
}

impl Edit<'_> {
    /// The text of a part, after the change from this level of the path on.
    fn apply(&self, part: Json, level: usize) -> Result<String> {
        let (position, is_last, is_object) = (level + 1, level + 1 == self.path.len(), part.is_object());
        let occupied = || Error::new(SqlState::INVALID_PARAMETER_VALUE, "cannot replace existing key");
        let step = match &self.path[level] {
            Value::Null => bail!(NULL_VALUE_NOT_ALLOWED, "path element at position {position} is null"),
            _ if part.is_scalar() && self.change == Change::Assign => return Err(occupied()),
            _ if part.is_scalar() => return Ok(part.0.into()),
            step => step.text(),
        };
        let (mut parts, key) = (texts(&part.parts()?), quoted(step));
        let length = parts.len() as i64;
        // Where the step's value is among the parts, or else would be.
        let place = match as_index(step) {
            _ if is_object => {
                parts.chunks(2).position(|member| member[0] == key).map_or(length, |at| 2 * at as i64 + 1)
            }
            None => {
                bail!(INVALID_TEXT_REPRESENTATION, "path element at position {position} is not an integer: \"{step}\"")
            }
            Some(index) if index < -length && self.change == Change::Assign => {
                bail!(INVALID_PARAMETER_VALUE, "path element at position {position} is out of range: {index}")
            }
            Some(index) => {
                if index < 0 {
                    index + length
                } else {
                    index
                }
            }
        };
        let (at, inner) = (place.clamp(0, length) as usize, &mut String::new());
        match ((0..length).contains(&place), self.change) {
            (true, _) if !is_last => {
                *inner = self.apply(Json(parts[at]), level + 1)?;
                parts[at] = inner;
            }
            (true, Change::Delete) => drop(parts.drain(at - usize::from(is_object)..=at)),
            (true, Change::Insert { .. }) if is_object => {
                return Err(occupied().with_hint("Use jsonb_set to replace it."));
            }
            (true, Change::Insert { is_after }) => parts.insert(at + usize::from(is_after), self.new.0),
            (true, _) => parts[at] = self.new.0,
            (false, Change::Assign) => {
                *inner = self.missing(place - length, level + 1)?;
                parts.extend(is_object.then_some(&*key).into_iter().chain([&**inner]));
            }
            (false, Change::Create | Change::Insert { .. }) if is_last => {
                parts.insert(at, self.new.0);
                if is_object {
                    parts.insert(at, &key);
                }
            }
            (false, _) => {}
        }
        Ok(join(is_object, &parts))
    }

    /// So many nulls, and then the new value within an array or an object for each step from this level on.
    fn missing(&self, mut nulls: i64, level: usize) -> Result<String> {
        let (mut out, mut closers) = (String::new(), String::new());
        for step in self.path[level..].iter().map(Some).chain([None]) {
            let bytes = out.len() as u64 + 5 * nulls.max(0) as u64;
            reserve_text(&mut out, bytes)?;
            out.push_str(&"null,".repeat(nulls.max(0) as usize));
            let Some(step) = step else { break };
            let index = as_index(step.text());
            out.push_str(&if index.is_some() { "[".into() } else { format!("{{{}:", quoted(step.text())) });
            closers.insert(0, if index.is_some() { ']' } else { '}' });
            nulls = index.unwrap_or(0);
        }
        Ok(out + self.new.0 + &closers)
    }
}
