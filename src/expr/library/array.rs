//! Building arrays, taking them apart, and searching them.

use super::types::*;
use super::{Call, Kernel, Overload, Row, overload};
use crate::bail;
use crate::batch::Column;
use crate::types::{Array, Result, Value};

/// The names in capitals are those of syntax, for which the binder works out the types.
pub(super) const OVERLOADS: &[Overload] = &[
    overload("ARRAY", &[ANY], ANY, Kernel::Value(construct)).variadic().sees_nulls(),
    overload("SUBSCRIPT", &[ANY_ARRAY, INT4], ANY, Kernel::Batch(|call| each_array(call, 0, subscript))).variadic(),
    overload("ANY", &[ANY, ANY_ARRAY, TEXT], BOOL, Kernel::Batch(|call| each_array(call, 1, any))).sees_nulls(),
    overload("array_length", &[ANY_ARRAY, INT4], INT4, Kernel::Batch(|call| each_array(call, 0, length))),
    overload(
        "cardinality",
        &[ANY_ARRAY],
        INT4,
        Kernel::Batch(|call| each_array(call, 0, |array, _| Value::Int(array.elements.len() as i64))),
    ),
];

/// Calls a function with each row's array. A constant array is read only once.
fn each_array(call: &Call, argument: usize, function: fn(&Array, &Row) -> Value) -> Result<Column> {
    let mut loaded = None;
    call.values(&mut |row| {
        if row.is_null(argument) {
            return Ok(Value::Null);
        }
        let array = match loaded.take().filter(|_| call.arguments[argument].len() == 1) {
            Some(constant) => constant,
            None => Array::load(&row.value(argument), call.types[argument])?,
        };
        Ok(function(loaded.insert(array), row))
    })
}

/// Members that are arrays themselves add a dimension.
fn construct(row: &Row) -> Result<Value> {
    let (members, ty) = ((0..row.count()).map(|member| row.value(member)), row.call.result);
    if row.call.types[0].element().is_none() {
        return Ok(Array::new([row.count()], members.collect())?.store(ty));
    }
    let load = |member: Value| if member.is_null() { Ok(Array::default()) } else { Array::load(&member, ty) };
    let members: Vec<_> = members.map(load).collect::<Result<_>>()?;
    let inner = members[0].dimensions.clone();
    if members.iter().any(|member| member.dimensions != inner) {
        bail!(ARRAY_SUBSCRIPT_ERROR, "multidimensional arrays must have array expressions with matching dimensions");
    }
    let lengths = [members.len()].into_iter().chain(inner.iter().map(|(_, length)| *length));
    let mut array = Array::new(lengths, members.into_iter().flat_map(|member| member.elements).collect())?;
    array.dimensions.iter_mut().skip(1).zip(inner).for_each(|(own, inner)| *own = inner);
    Ok(array.store(ty))
}

fn subscript(array: &Array, row: &Row) -> Value {
    array.get(&(1..row.count()).map(|argument| row.int(argument)).collect::<Vec<_>>()).cloned().unwrap_or(Value::Null)
}

fn length(array: &Array, row: &Row) -> Value {
    let dimension = usize::try_from(row.int(1) - 1).ok().and_then(|number| array.dimensions.get(number));
    dimension.map_or(Value::Null, |(_, length)| Value::Int(*length as i64))
}

/// `value op ANY (array)`. The third argument is the comparison's symbol, which has a character for each order that passes.
fn any(array: &Array, row: &Row) -> Value {
    let (value, symbol) = (row.value(0), row.text(2));
    let passes = |element: &Value| {
        symbol.contains(['<', '=', '>'][(value.compare(element, row.call.types[0]) as i8 + 1) as usize])
    };
    let is_unknown = |element: &Value| element.is_null() || value.is_null();
    match array.elements.iter().any(|element| !is_unknown(element) && passes(element)) {
        false if array.elements.iter().any(is_unknown) => Value::Null,
        found => Value::Bool(found),
    }
}
