//! The window functions that need only each row's place: ranks, and the values of other rows.

use super::Place;
use crate::bail;
use crate::batch::{Column, ColumnBuilder, NO_ROW};
use crate::expr::{Exclusion, WindowFunction};
use crate::types::{Error, Result, Type, Value};

#[inline(never)]
pub fn look_up(
    function: &WindowFunction,
    exclusion: Exclusion,
    arguments: &[Column],
    places: &[Place],
) -> Result<Column> {
    let counts = |count: fn(&Place) -> usize| {
        Column::from_ints(places.iter().map(|place| count(place) as i64).collect(), None, Type::Int8)
    };
    let shares = |share: fn(&Place) -> (usize, usize)| {
        let shares = places.iter().map(share).map(|(part, whole)| part as f64 / whole.max(1) as f64);
        Column::from_floats(shares.collect(), None, Type::Float8)
    };
    let values = |row: &dyn Fn(&Place) -> Option<usize>| {
        arguments[0].try_take(&places.iter().map(|place| or_no_row(row(place))).collect::<Vec<_>>())
    };
    match function {
        WindowFunction::RowNumber => Ok(counts(|at| at.row - at.partition.start + 1)),
        WindowFunction::Rank => Ok(counts(|at| at.peers.start - at.partition.start + 1)),
        WindowFunction::DenseRank => Ok(counts(|at| at.peer_group + 1)),
        WindowFunction::PercentRank => Ok(shares(|at| (at.peers.start - at.partition.start, at.partition.len() - 1))),
        WindowFunction::CumeDist => Ok(shares(|at| (at.peers.end - at.partition.start, at.partition.len()))),
        WindowFunction::Ntile => ntile(&arguments[0], places),
        WindowFunction::Lag => shifted(arguments, -1, places),
        WindowFunction::Lead => shifted(arguments, 1, places),
        WindowFunction::FirstValue => values(&|at| at.pieces(exclusion).into_iter().flatten().next()),
        WindowFunction::LastValue => values(&|at| at.pieces(exclusion).into_iter().flatten().next_back()),
        WindowFunction::NthValue => nth_value(arguments, places, exclusion),
        WindowFunction::Aggregate(_) => Err(Error::internal("a window aggregate has no state")),
    }
}

fn or_no_row(row: Option<usize>) -> u32 {
    row.map_or(NO_ROW, |row| row as u32)
}

#[inline]
fn integer(column: &Column, row: usize) -> Option<i64> {
    (!column.is_null(row)).then(|| column.int(row))
}

fn ntile(buckets: &Column, places: &[Place]) -> Result<Column> {
    let mut tiles = ColumnBuilder::new(Type::Int4);
    for place in places {
        tiles.push(&match integer(buckets, place.partition.start) {
            None => Value::Null,
            Some(..=0) => bail!(INVALID_ARGUMENT_FOR_NTILE, "argument of ntile must be greater than zero"),
            Some(buckets) => {
                // The first buckets take one row more than the rest.
                let (rows, row) = (place.partition.len() as i64, (place.row - place.partition.start) as i64);
                let (size, larger) = (rows / buckets, rows % buckets);
                Value::Int(1 + if row < larger * (size + 1) { row / (size + 1) } else { (row - larger) / size })
            }
        });
    }
    tiles.finish()
}

/// `lag` and `lead`, whose arguments are a value and perhaps a distance and a default.
fn shifted(arguments: &[Column], direction: i64, places: &[Place]) -> Result<Column> {
    let (mut sources, mut choices) = (Vec::with_capacity(places.len()), Vec::with_capacity(places.len()));
    for (position, place) in places.iter().enumerate() {
        let distance = arguments.get(1).map_or(Some(1), |distances| integer(distances, place.row));
        let row = distance.and_then(|distance| usize::try_from(place.row as i64 + direction * distance).ok());
        let row = row.filter(|row| place.partition.contains(row));
        sources.push(or_no_row(row));
        choices.push((position + if distance.is_some() && row.is_none() { places.len() } else { 0 }) as u32);
    }
    let values = arguments[0].try_take(&sources)?;
    match arguments.get(2) {
        Some(defaults) => Ok(Column::concat(&[values, defaults.slice(places[0].row, places.len())])?.take(&choices)),
        None => Ok(values),
    }
}

fn nth_value(arguments: &[Column], places: &[Place], exclusion: Exclusion) -> Result<Column> {
    let row = |place: &Place| match integer(&arguments[1], place.row) {
        None => Ok(NO_ROW),
        Some(..=0) => bail!(INVALID_ARGUMENT_FOR_NTH_VALUE, "argument of nth_value must be greater than zero"),
        Some(nth) => Ok(or_no_row(place.pieces(exclusion).into_iter().flatten().nth(nth as usize - 1))),
    };
    arguments[0].try_take(&places.iter().map(row).collect::<Result<Vec<_>>>()?)
}
