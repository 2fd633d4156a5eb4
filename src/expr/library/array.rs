//! Building arrays, measuring them and searching them.

use super::types::*;
use super::{Call, Kernel, Overload, Row, overload};
use crate::bail;
use crate::batch::{Column, reserve_text};
use crate::types::{Array, Result, Type, Value, sort_by};

/// A function whose argument at this place is an array, and which is NULL if that is.
macro_rules! of_array {
    ($argument:literal, $function:expr) => {
        Kernel::Batch(|call| each_array(call, $argument, $function))
    };
}
pub(super) use of_array;

/// The names in capitals are those of syntax, for which the binder works out the types.
pub(super) const OVERLOADS: &[Overload] = &[
    overload("ARRAY", &[ANY], ANY, Kernel::Value(construct)).variadic().sees_nulls(),
    overload("ANY", &[ANY, ANY_ARRAY, TEXT], BOOL, of_array!(1, any)).sees_nulls(),
    overload(
        "array_length",
        &[ANY_ARRAY, INT4],
        INT4,
        of_array!(0, |array, row| measure(array, row, |_, length| length)),
    ),
    overload("array_lower", &[ANY_ARRAY, INT4], INT4, of_array!(0, |array, row| measure(array, row, |first, _| first))),
    overload(
        "array_upper",
        &[ANY_ARRAY, INT4],
        INT4,
        of_array!(0, |array, row| measure(array, row, |first, length| first + length - 1)),
    ),
    overload(
        "array_ndims",
        &[ANY_ARRAY],
        INT4,
        of_array!(0, |array, _| Ok(unless_empty(array, Value::Int(array.dimensions.len() as i64)))),
    ),
    overload(
        "array_dims",
        &[ANY_ARRAY],
        TEXT,
        of_array!(0, |array, _| Ok(unless_empty(array, Value::Text(array.bounds())))),
    ),
    overload("cardinality", &[ANY_ARRAY], INT4, of_array!(0, |array, _| Ok(Value::Int(array.elements.len() as i64)))),
    overload("@>", &[ANY_ARRAY, ANY_ARRAY], BOOL, of_array!(1, |right, row| shares(&load(row, 0)?, right, true, row))),
    overload("<@", &[ANY_ARRAY, ANY_ARRAY], BOOL, of_array!(1, |right, row| shares(right, &load(row, 0)?, true, row))),
    overload("&&", &[ANY_ARRAY, ANY_ARRAY], BOOL, of_array!(1, |right, row| shares(right, &load(row, 0)?, false, row))),
    overload("array_position", &[ANY_ARRAY, ELEMENT, INT4], INT4, of_array!(0, position)).optional(1).sees_nulls(),
    overload(
        "array_positions",
        &[ANY_ARRAY, ELEMENT],
        INT4_ARRAY,
        of_array!(0, |array, row| list(positions(array, row)?.collect(), row)),
    )
    .sees_nulls(),
    overload("width_bucket", &[ELEMENT, ANY_ARRAY], INT4, of_array!(1, bucket)),
    overload("array_to_string", &[ANY_ARRAY, TEXT, TEXT], TEXT, of_array!(0, join)).optional(1).sees_nulls().stable(),
    overload("generate_subscripts", &[ANY_ARRAY, INT4, BOOL], INT4, of_array!(0, subscripts)).optional(1).returns_set(),
];

/// Calls a function with each row's array. A constant array is read only once.
pub(super) fn each_array(call: &Call, argument: usize, function: fn(&Array, &Row) -> Result<Value>) -> Result<Column> {
    let (mut array, mut is_loaded) = (Array::default(), false);
    let element = call.types[argument].element().map_or(call.types[argument], Type::base);
    call.values(&mut |row| {
        if row.is_null(argument) {
            return Ok(Value::Null);
        } else if !is_loaded {
            array.reload(row.text(argument), element)?;
            is_loaded = call.arguments[argument].len() == 1;
        }
        function(&array, row)
    })
}

/// NULL is read as an empty array.
pub(super) fn load(row: &Row, argument: usize) -> Result<Array> {
    if row.is_null(argument) {
        Ok(Array::default())
    } else {
        Array::load_text(row.text(argument), row.call.types[argument])
    }
}

/// The result, as an array of one dimension.
pub(super) fn list(elements: Vec<Value>, row: &Row) -> Result<Value> {
    Ok(Array::new([elements.len()], elements)?.store(row.call.result))
}

/// The type of the first argument's elements, which the function is to compare.
pub(super) fn compared_type(row: &Row) -> Result<Type> {
    let ty = row.call.types[0];
    ty.check_comparable("equality").map(|()| ty.element().unwrap_or(ty))
}

/// Members that are arrays themselves add a dimension.
fn construct(row: &Row) -> Result<Value> {
    if row.call.types[0].element().is_none() {
        return list((0..row.count()).map(|member| row.value(member)).collect(), row);
    }
    Ok(Array::stack((0..row.count()).map(|member| load(row, member)).collect::<Result<_>>()?)?.store(row.call.result))
}

fn unless_empty(array: &Array, value: Value) -> Value {
    if array.elements.is_empty() { Value::Null } else { value }
}

/// The first subscript and the length of the dimension that the second argument names.
fn dimension(array: &Array, row: &Row) -> Option<(i64, i64)> {
    array.dimensions.get(usize::try_from(row.int(1) - 1).ok()?).map(|&(first, length)| (first.into(), length as i64))
}

fn measure(array: &Array, row: &Row, by: fn(i64, i64) -> i64) -> Result<Value> {
    Ok(dimension(array, row).map_or(Value::Null, |(first, length)| Value::Int(by(first, length))))
}

fn subscripts(array: &Array, row: &Row) -> Result<Value> {
    let (first, length) = dimension(array, row).unwrap_or_default();
    let is_reversed = row.count() > 2 && row.bool(2);
    list((0..length).map(|step| Value::Int(first + if is_reversed { length - 1 - step } else { step })).collect(), row)
}

/// `value op ANY (array)`. The third argument is the comparison's symbol, which has a character for each order that passes.
fn any(array: &Array, row: &Row) -> Result<Value> {
    let (value, symbol) = (row.value(0), row.text(2));
    let passing = symbol.bytes().fold(0, |orders, byte| orders | 1 << (byte - b'<'));
    let passes = |element: &Value| passing >> (value.compare(element, row.call.types[0]) as i8 + 1) & 1 == 1;
    let is_unknown = |element: &Value| element.is_null() || value.is_null();
    Ok(match array.elements.iter().any(|element| !is_unknown(element) && passes(element)) {
        false if array.elements.iter().any(is_unknown) => Value::Null,
        found => Value::Bool(found),
    })
}

/// Whether `whole` holds all of the wanted elements, or else any of them.
fn shares(whole: &Array, wanted: &Array, all: bool, row: &Row) -> Result<Value> {
    const FEW: usize = 8;
    let (ty, mut sorted) = (compared_type(row)?, Vec::new());
    if whole.elements.len().min(wanted.elements.len()) > FEW {
        sorted.extend(&whole.elements);
        sort_by(&mut sorted, |a, b| a.compare(b, ty));
    }
    let holds = |value: &Value| match sorted.is_empty() {
        _ if value.is_null() => false,
        true => whole.elements.iter().any(|held| held.compare(value, ty).is_eq()),
        false => sorted.binary_search_by(|held| held.compare(value, ty)).is_ok(),
    };
    Ok(Value::Bool(if all { wanted.elements.iter().all(holds) } else { wanted.elements.iter().any(holds) }))
}

fn positions(array: &Array, row: &Row) -> Result<impl Iterator<Item = Value>> {
    if array.dimensions.len() > 1 {
        bail!(FEATURE_NOT_SUPPORTED, "searching for elements in multidimensional arrays is not supported");
    }
    let (ty, wanted, first) =
        (compared_type(row)?, row.value(1), array.dimensions.first().map_or(1, |dimension| dimension.0.into()));
    Ok((first..)
        .zip(&array.elements)
        .filter(move |(_, element)| element.compare(&wanted, ty).is_eq())
        .map(|(at, _)| Value::Int(at)))
}

fn position(array: &Array, row: &Row) -> Result<Value> {
    if row.count() > 2 && row.is_null(2) {
        bail!(NULL_VALUE_NOT_ALLOWED, "initial position must not be null");
    }
    Ok(positions(array, row)?.find(|at| at.int() >= row.int_or(2, i64::MIN)).unwrap_or(Value::Null))
}

fn bucket(thresholds: &Array, row: &Row) -> Result<Value> {
    if thresholds.dimensions.len() > 1 {
        bail!(ARRAY_SUBSCRIPT_ERROR, "thresholds must be one-dimensional array");
    } else if thresholds.elements.contains(&Value::Null) {
        bail!(NULL_VALUE_NOT_ALLOWED, "thresholds array must not contain NULLs");
    }
    let (ty, value) = (compared_type(row)?, row.value(0));
    Ok(Value::Int(thresholds.elements.partition_point(|threshold| threshold.compare(&value, ty).is_le()) as i64))
}

fn join(array: &Array, row: &Row) -> Result<Value> {
    if row.is_null(1) {
        return Ok(Value::Null);
    }
    let (mut out, ty, for_null) =
        (String::new(), row.call.types[0], (row.count() > 2 && !row.is_null(2)).then(|| row.text(2)));
    for (number, element) in
        array.elements.iter().filter(|element| !element.is_null() || for_null.is_some()).enumerate()
    {
        let most = out.len() + row.text(1).len() + for_null.map_or(0, str::len);
        reserve_text(&mut out, most as u64)?;
        out.push_str(if number > 0 { row.text(1) } else { "" });
        out.push_str(for_null.filter(|_| element.is_null()).unwrap_or(""));
        element.write(ty.element().unwrap_or(ty), &row.call.environment.formats, &mut out);
    }
    Ok(Value::Text(out))
}
