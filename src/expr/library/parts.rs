//! Reads and replaces the parts of a value: an array's elements and slices, and a record's fields.
//!
//! A slice is given as the first and the last subscript of each dimension. An end that is left out is the least or
//! the greatest `bigint`.

use super::array::{each_array, load, of_array};
use super::types::*;
use super::{Kernel, Overload, Row, overload};
use crate::bail;
use crate::types::{Array, Record, Result, Value};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("SUBSCRIPT", &[ANY_ARRAY, INT4], ANY, of_array!(0, subscript)).variadic(),
    overload("SLICE", &[ANY_ARRAY, INT8], ANY, of_array!(0, slice)).variadic(),
    overload("SET ELEMENT", &[ANY_ARRAY, ANY, INT4], ANY, Kernel::Value(set_element)).variadic().sees_nulls(),
    overload("SET SLICE", &[ANY_ARRAY, ANY_ARRAY, INT8], ANY, Kernel::Value(set_slice)).variadic().sees_nulls(),
    overload("RECORD", &[ANY], ANY, Kernel::Value(record)).variadic().sees_nulls(),
    overload(
        "FIELD",
        &[ANY, INT4],
        ANY,
        Kernel::Value(|row| Record::field(&row.value(0), row.int(1) as usize, row.call.result)),
    ),
];

type Ends = (i64, i64);

fn record(row: &Row) -> Result<Value> {
    Ok(Record((0..row.count()).map(|field| row.value(field)).collect()).store(row.call.result))
}

fn subscripts(row: &Row, first: usize) -> Result<Vec<i64>> {
    if (first..row.count()).any(|argument| row.is_null(argument)) {
        bail!(NULL_VALUE_NOT_ALLOWED, "array subscript in assignment must not be null");
    }
    Ok((first..row.count()).map(|argument| row.int(argument)).collect())
}

fn subscript(array: &Array, row: &Row) -> Result<Value> {
    Ok(array.place(&subscripts(row, 1)?).map_or(Value::Null, |place| array.elements[place].clone()))
}

fn ends_of(array: &Array) -> Vec<Ends> {
    array.dimensions.iter().map(|&(first, length)| (first.into(), i64::from(first) + length as i64 - 1)).collect()
}

/// The places of the elements within these ends, which lie within the array.
fn places(array: &Array, ends: &[Ends]) -> Vec<usize> {
    array.dimensions.iter().zip(ends).fold(vec![0], |outer, (&(first, length), &(low, high))| {
        outer
            .iter()
            .flat_map(|outer| (low..=high).map(move |at| outer * length + (at - i64::from(first)) as usize))
            .collect()
    })
}

fn slice(array: &Array, row: &Row) -> Result<Value> {
    let (written, mut ends) = (subscripts(row, 1)?, ends_of(array));
    if written.len() > 2 * ends.len() {
        return Ok(Array::default().store(row.call.result));
    }
    ends.iter_mut()
        .zip(written.chunks(2))
        .for_each(|(own, wanted)| *own = (own.0.max(wanted[0]), own.1.min(wanted[1])));
    let elements = places(array, &ends).into_iter().map(|place| array.elements[place].clone()).collect();
    Ok(Array::new(ends.iter().map(|(low, high)| (high - low + 1).max(0) as usize), elements)?.store(row.call.result))
}

/// Makes room for these ends. Only an array of one dimension, or of none, can grow.
fn grown(array: Array, wanted: &[Ends]) -> Result<Array> {
    let own = ends_of(&array);
    let ends = match (&own[..], wanted) {
        _ if wanted.iter().any(|(low, high)| low > high) => {
            bail!(ARRAY_SUBSCRIPT_ERROR, "upper bound cannot be less than lower bound")
        }
        ([], _) => wanted.to_vec(),
        _ if own.len() != wanted.len() => bail!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts"),
        ([own], [wanted]) => vec![(own.0.min(wanted.0), own.1.max(wanted.1))],
        _ if own.iter().zip(wanted).all(|(own, wanted)| own.0 <= wanted.0 && wanted.1 <= own.1) => return Ok(array),
        _ => bail!(ARRAY_SUBSCRIPT_ERROR, "array subscript out of range"),
    };
    let count = ends.iter().fold(1u64, |count, (low, high)| count.saturating_mul((high - low + 1) as u64));
    Array::check_size(count, &Value::Null)?;
    let mut elements = vec![Value::Null; own.first().map_or(0, |own| (own.0 - ends[0].0) as usize)];
    elements.extend(array.elements);
    elements.resize(count as usize, Value::Null);
    Array::shaped(ends.iter().map(|(low, high)| (*low as i32, (high - low + 1) as usize)).collect(), elements)
}

fn set_element(row: &Row) -> Result<Value> {
    let ends: Vec<_> = subscripts(row, 2)?.into_iter().map(|at| (at, at)).collect();
    assign(load(row, 0)?, &ends, vec![row.value(1)], row)
}

fn set_slice(row: &Row) -> Result<Value> {
    let (array, written) = (load(row, 0)?, subscripts(row, 2)?);
    if row.is_null(1) {
        return Ok(row.value(0));
    }
    let mut ends = ends_of(&array);
    ends.resize(ends.len().max(written.len() / 2), (i64::MIN, i64::MAX));
    for (own, wanted) in ends.iter_mut().zip(written.chunks(2)) {
        *own = (
            if wanted[0] == i64::MIN { own.0 } else { wanted[0] },
            if wanted[1] == i64::MAX { own.1 } else { wanted[1] },
        );
        if own.0 == i64::MIN || own.1 == i64::MAX {
            bail!(ARRAY_SUBSCRIPT_ERROR, "array slice subscript must provide both boundaries");
        }
    }
    assign(array, &ends, load(row, 1)?.elements, row)
}

fn assign(array: Array, ends: &[Ends], values: Vec<Value>, row: &Row) -> Result<Value> {
    let mut array = grown(array, ends)?;
    let places = places(&array, ends);
    if values.len() < places.len() {
        bail!(ARRAY_SUBSCRIPT_ERROR, "source array too small");
    }
    places.into_iter().zip(values).for_each(|(place, value)| array.elements[place] = value);
    Ok(array.store(row.call.result))
}
