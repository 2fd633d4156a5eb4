//! The functions that make one array from another.

use super::array::{compared_type, each_array, list, load, of_array};
use super::types::*;
use super::{Kernel, Overload, Row, overload};
use crate::bail;
use crate::types::{Array, Result, Value, sort_by};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("||", &[ANY_ARRAY, ANY_ARRAY], ANY_ARRAY, Kernel::Value(concatenate)).sees_nulls(),
    overload("||", &[ANY_ARRAY, ELEMENT], ANY_ARRAY, APPEND).sees_nulls(),
    overload("||", &[ELEMENT, ANY_ARRAY], ANY_ARRAY, PREPEND).sees_nulls(),
    overload("array_cat", &[ANY_ARRAY, ANY_ARRAY], ANY_ARRAY, Kernel::Value(concatenate)).sees_nulls(),
    overload("array_append", &[ANY_ARRAY, ELEMENT], ANY_ARRAY, APPEND).sees_nulls(),
    overload("array_prepend", &[ELEMENT, ANY_ARRAY], ANY_ARRAY, PREPEND).sees_nulls(),
    overload("array_remove", &[ANY_ARRAY, ELEMENT], ANY_ARRAY, of_array!(0, remove)).sees_nulls(),
    overload("array_replace", &[ANY_ARRAY, ELEMENT, ELEMENT], ANY_ARRAY, of_array!(0, replace)).sees_nulls(),
    overload("array_fill", &[ELEMENT, INT4_ARRAY, INT4_ARRAY], ANY_ARRAY, Kernel::Value(fill)).optional(1).sees_nulls(),
    overload(
        "array_reverse",
        &[ANY_ARRAY],
        ANY_ARRAY,
        of_array!(0, |array, row| rearrange(array, array.items().rev().collect(), None, row)),
    ),
    overload("array_sort", &[ANY_ARRAY, BOOL, BOOL], ANY_ARRAY, of_array!(0, sort))
        .optional(2)
        .named("array descending=false nulls_first"),
    overload("trim_array", &[ANY_ARRAY, INT4], ANY_ARRAY, of_array!(0, trim)),
    overload("array_shuffle", &[ANY_ARRAY], ANY_ARRAY, of_array!(0, sample)).volatile(),
    overload("array_sample", &[ANY_ARRAY, INT4], ANY_ARRAY, of_array!(0, sample)).volatile(),
];

const APPEND: Kernel = Kernel::Value(|row| extend(row, 0));
const PREPEND: Kernel = Kernel::Value(|row| extend(row, 1));

/// Adds the other argument to the array at this place: after it if the array comes first, and otherwise before it.
fn extend(row: &Row, place: usize) -> Result<Value> {
    let mut array = load(row, place)?;
    if array.dimensions.len() > 1 {
        bail!(DATA_EXCEPTION, "argument must be empty or one-dimensional array");
    }
    array.elements.insert(if place == 0 { array.elements.len() } else { 0 }, row.value(1 - place));
    with_first(array, row)
}

/// The elements in one dimension, which starts where the array's did.
fn with_first(Array { dimensions, elements }: Array, row: &Row) -> Result<Value> {
    Ok(Array::shaped(vec![(dimensions.first().map_or(1, |dimension| dimension.0), elements.len())], elements)?
        .store(row.call.result))
}

/// An array with one dimension fewer than the other is one item of it.
fn concatenate(row: &Row) -> Result<Value> {
    let (left, right) = (load(row, 0)?, load(row, 1)?);
    if left.elements.is_empty() || right.elements.is_empty() {
        return Ok(row.value(usize::from(left.elements.is_empty() && !row.is_null(1))));
    }
    let (mut dimensions, other) = if left.dimensions.len() < right.dimensions.len() {
        (right.dimensions, left.dimensions)
    } else {
        (left.dimensions, right.dimensions)
    };
    dimensions[0].1 += match &dimensions[1..] {
        inner if *inner == other => 1,
        inner if *inner == other[1..] => other[0].1,
        _ => bail!(ARRAY_SUBSCRIPT_ERROR, "cannot concatenate incompatible arrays"),
    };
    Ok(Array::shaped(dimensions, [left.elements, right.elements].concat())?.store(row.call.result))
}

fn remove(array: &Array, row: &Row) -> Result<Value> {
    if array.dimensions.len() > 1 {
        bail!(FEATURE_NOT_SUPPORTED, "removing elements from multidimensional arrays is not supported");
    }
    let (mut array, ty, unwanted) = (array.clone(), compared_type(row)?, row.value(1));
    array.elements.retain(|element| element.compare(&unwanted, ty).is_ne());
    with_first(array, row)
}

fn replace(array: &Array, row: &Row) -> Result<Value> {
    let (ty, old, new) = (compared_type(row)?, row.value(1), row.value(2));
    Array::check_size(array.elements.iter().filter(|element| element.compare(&old, ty).is_eq()).count() as u64, &new)?;
    let elements =
        array.elements.iter().map(|element| if element.compare(&old, ty).is_eq() { &new } else { element }).cloned();
    Ok(Array::shaped(array.dimensions.clone(), elements.collect())?.store(row.call.result))
}

fn fill(row: &Row) -> Result<Value> {
    let numbers = |argument: usize| {
        let array = load(row, argument)?;
        if array.dimensions.len() > 1 {
            bail!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts");
        } else if row.is_null(argument) || array.elements.contains(&Value::Null) {
            bail!(NULL_VALUE_NOT_ALLOWED, "dimension array or low bound array cannot be null");
        }
        Ok(array.elements.iter().map(Value::int).collect::<Vec<_>>())
    };
    let lengths = numbers(1)?;
    let firsts = if row.count() > 2 { numbers(2)? } else { vec![1; lengths.len()] };
    if firsts.len() != lengths.len() {
        bail!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts");
    }
    let count =
        lengths.iter().fold(u64::from(!lengths.is_empty()), |count, length| count.saturating_mul(*length as u64));
    Array::check_size(count, &row.value(0))?;
    let dimensions = firsts.iter().zip(lengths).map(|(first, length)| (*first as i32, length as usize)).collect();
    Ok(Array::shaped(dimensions, vec![row.value(0); count as usize])?.store(row.call.result))
}

/// The array with other items in its first dimension, which starts at `first` if that is given.
fn rearrange(array: &Array, items: Vec<&[Value]>, first: Option<i32>, row: &Row) -> Result<Value> {
    let mut dimensions = array.dimensions.clone();
    if let Some(outer) = dimensions.first_mut() {
        *outer = (first.unwrap_or(outer.0), items.len());
    }
    Ok(Array::shaped(dimensions, items.concat())?.store(row.call.result))
}

fn sort(array: &Array, row: &Row) -> Result<Value> {
    let (mut items, descending) = (array.items().collect::<Vec<_>>(), row.count() > 1 && row.bool(1));
    if items.len() < 2 {
        return Ok(row.value(0));
    }
    let (ty, nulls_first) = (compared_type(row)?, if row.count() > 2 { row.bool(2) } else { descending });
    sort_by(&mut items, |a, b| {
        let order = a
            .iter()
            .zip(*b)
            .map(|(a, b)| a.compare(b, ty))
            .find(|order| order.is_ne())
            .unwrap_or(std::cmp::Ordering::Equal);
        let has_null = array.dimensions.len() == 1 && (a[0].is_null() || b[0].is_null());
        if if has_null { nulls_first } else { descending } { order.reverse() } else { order }
    });
    rearrange(array, items, None, row)
}

fn trim(array: &Array, row: &Row) -> Result<Value> {
    let items = array.items().len();
    let Some(kept) = usize::try_from(row.int(1)).ok().and_then(|dropped| items.checked_sub(dropped)) else {
        bail!(ARRAY_SUBSCRIPT_ERROR, "number of elements to trim must be between 0 and {items}")
    };
    let lengths = [kept].into_iter().chain(array.dimensions.iter().skip(1).map(|dimension| dimension.1));
    let kept = Array::new(lengths, array.items().take(kept).flatten().cloned().collect())?;
    if kept.elements.is_empty() { list(Vec::new(), row) } else { Ok(kept.store(row.call.result)) }
}

/// The start of a Fisher-Yates shuffle.
fn sample(array: &Array, row: &Row) -> Result<Value> {
    let mut items: Vec<_> = array.items().collect();
    let Some(count) = usize::try_from(row.int_or(1, items.len() as i64)).ok().filter(|count| *count <= items.len())
    else {
        bail!(INVALID_PARAMETER_VALUE, "sample size must be between 0 and {}", items.len())
    };
    for place in 0..count {
        let other = place + (row.call.environment.next_random() % (items.len() - place) as u64) as usize;
        items.swap(place, other);
    }
    items.truncate(count);
    rearrange(array, items, (row.count() > 1).then_some(1), row)
}
