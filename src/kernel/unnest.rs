//! The elements of a column of arrays, as one column.

use arrow_array::Array as _;

use crate::batch::{BATCH_ROWS, Column, ColumnBuilder, Texts};
use crate::types::{Array, Result, Type, Value, wrong_type};

pub struct Unnested {
    pub elements: Column,
    /// The row that each element came from.
    pub sources: Vec<u32>,
}

/// Takes whole arrays from `row` on, until it has about a batch of elements, and moves `row` past them.
#[inline(never)]
pub fn unnest(arrays: &Column, row: &mut usize, ty: Type) -> Result<Unnested> {
    let Column::Text(stored) = arrays else { wrong_type("an array") };
    let (texts, mut sources, mut integers) = (Texts::of(stored), Vec::new(), Vec::new());
    while ty.is_integer()
        && sources.len() < BATCH_ROWS
        && *row < stored.len()
        && (arrays.is_null(*row) || Array::load_integers(texts.get(*row), &mut integers))
    {
        (sources.len()..integers.len()).for_each(|_| sources.push(*row as u32));
        *row += 1;
    }
    // A short run is not worth a batch of its own.
    if ty.is_integer() && (sources.len() >= BATCH_ROWS / 8 || *row == stored.len()) {
        return Ok(Unnested { elements: Column::from_ints(integers, None, ty), sources });
    }
    let (mut elements, mut array, base) = (ColumnBuilder::new(ty), Array::default(), ty.base());
    integers.into_iter().for_each(|number| elements.push(&Value::Int(number)));
    while sources.len() < BATCH_ROWS && *row < stored.len() {
        if !arrays.is_null(*row) {
            array.reload(texts.get(*row), base)?;
            array.elements.iter().for_each(|element| elements.push(element));
            sources.resize(sources.len() + array.elements.len(), *row as u32);
        }
        *row += 1;
    }
    Ok(Unnested { elements: elements.finish()?, sources })
}
