//! Finds the partition of each row of a batch.

use std::rc::Rc;

use super::check::{describe, layout};
use super::evaluate;
use crate::batch::{Batch, Column, partition_hashes};
use crate::catalog::{Bound, Edge, Partitioning, Strategy, Table};
use crate::expr::{Environment, Evaluator, quote_ident};
use crate::types::{Error, Result, SqlState, Type, Value, sort_by};

/// The place of a row that no partition holds.
pub const NOWHERE: u32 = u32::MAX;

/// For fewer rows than this, building a lookup table costs more than it saves.
const FEW_ROWS: usize = 16;

pub struct Router {
    table: Rc<Table>,
    key: Vec<Evaluator>,
    lookup: Option<Lookup>,
}

/// The bounds, arranged for the common kinds of key.
enum Lookup {
    /// Sorted ranges of integers, dates or timestamps, both ends included, each with its place.
    Intervals(Vec<(i64, i64, u32)>),
    Words(Vec<(String, u32)>),
    /// By the hash's remainder.
    Remainders(Vec<u32>),
    General,
}

fn partitioning(table: &Table) -> Result<&Partitioning> {
    table.partitioning.as_ref().ok_or_else(|| Error::internal("rows were routed in a table without partitions"))
}

fn place(found: Option<usize>) -> u32 {
    found.map_or(NOWHERE, |place| place as u32)
}

impl Router {
    pub fn new(table: &Rc<Table>) -> Result<Router> {
        let layout = layout(table);
        let key = partitioning(table)?.key.iter().map(|key| Evaluator::new(key, &layout)).collect::<Result<_>>()?;
        Ok(Router { table: table.clone(), key, lookup: None })
    }

    /// For each row, the position of its partition.
    pub fn route(&mut self, batch: &Batch, environment: &Environment) -> Result<Vec<u32>> {
        let (partitioning, key) = (partitioning(&self.table)?, evaluate(&self.key, batch, environment)?.columns);
        let locate =
            |row: usize| place(partitioning.locate(&key.iter().map(|column| column.value(row)).collect::<Vec<_>>()));
        let lookup = if batch.rows < FEW_ROWS {
            &Lookup::General
        } else {
            self.lookup.get_or_insert_with(|| Lookup::new(partitioning))
        };
        let (default, rows) = (place(partitioning.default_partition()), 0..batch.rows);
        let mut places: Vec<u32> = match (lookup, &key[0]) {
            (Lookup::Intervals(intervals), column) => {
                // Rows often come in order, so the last answer is tried first.
                let mut last = (1, 0, default);
                let find = |row| {
                    let value = column.int(row);
                    if !(last.0..=last.1).contains(&value) {
                        let next = intervals.get(intervals.partition_point(|interval| interval.1 < value));
                        last = next.copied().filter(|next| next.0 <= value).unwrap_or((value, value, default));
                    }
                    last.2
                };
                rows.map(find).collect()
            }
            (Lookup::Words(words), Column::Text(text)) => {
                let find = |row| words.binary_search_by(|(word, _)| word.as_str().cmp(text.value(row)));
                rows.map(|row| find(row).map_or(default, |found| words[found].1)).collect()
            }
            (Lookup::Remainders(places), _) => {
                let hashes = partition_hashes(&key, &partitioning.key_types());
                return Ok(hashes.into_iter().map(|hash| places[(hash % places.len() as u64) as usize]).collect());
            }
            _ => return Ok(rows.map(locate).collect()),
        };
        if key[0].nulls().is_some() {
            let for_null = place(partitioning.locate(&[Value::Null]));
            places
                .iter_mut()
                .enumerate()
                .filter(|(row, _)| key[0].is_null(*row))
                .for_each(|(_, place)| *place = for_null);
        }
        Ok(places)
    }

    /// The same, but a row that no partition holds is an error.
    pub fn route_all(&mut self, batch: &Batch, environment: &Environment) -> Result<Vec<u32>> {
        let places = self.route(batch, environment)?;
        match places.iter().position(|place| *place == NOWHERE) {
            Some(row) => Err(self.no_partition(batch, row, environment)),
            None => Ok(places),
        }
    }

    fn no_partition(&self, batch: &Batch, row: usize, environment: &Environment) -> Error {
        let error = Error::new(
            SqlState::CHECK_VIOLATION,
            format!("no partition of relation \"{}\" found for row", self.table.name),
        );
        let (Ok(partitioning), Ok(key)) = (partitioning(&self.table), evaluate(&self.key, batch, environment)) else {
            return error;
        };
        let column_name = |id: crate::expr::ColumnId| quote_ident(&self.table.columns[id.0 as usize].name);
        let names: Vec<_> = partitioning.key.iter().map(|key| key.explain(&column_name)).collect();
        let values = describe(&key.columns, partitioning.key_types(), row);
        error.with_detail(format!("Partition key of the failing row contains ({}) = {values}.", names.join(", ")))
    }
}

impl Lookup {
    fn new(partitioning: &Partitioning) -> Lookup {
        const MAX_MODULUS: u32 = 1 << 16;
        let bounds = || partitioning.partitions.iter().zip(0..).map(|((_, bound), place)| (bound, place));
        let listed = || {
            bounds().flat_map(|(bound, place)| {
                let values = if let Bound::List(values) = bound { &values[..] } else { &[] };
                values.iter().map(move |value| (value, place))
            })
        };
        let is_integer = |ty: Type| ty.is_integer() || matches!(ty, Type::Date | Type::Timestamp | Type::TimestampTz);
        match (partitioning.strategy, &partitioning.key_types()[..]) {
            (Strategy::Range, &[ty]) if is_integer(ty) => {
                let interval = |(bound, place): (&Bound, u32)| {
                    let Bound::Range { from, to } = bound else { return None };
                    let low = if let Edge::Value(Value::Int(low)) = from[0] { low } else { i64::MIN };
                    let high = if let Edge::Value(Value::Int(end)) = to[0] { end.checked_sub(1)? } else { i64::MAX };
                    Some((low, high, place))
                };
                Lookup::Intervals(bounds().filter_map(interval).collect())
            }
            (Strategy::List, &[ty]) if is_integer(ty) => {
                let point = |(value, place): (&Value, u32)| {
                    if let Value::Int(value) = *value { Some((value, value, place)) } else { None }
                };
                let mut points: Vec<_> = listed().filter_map(point).collect();
                sort_by(&mut points, Ord::cmp);
                Lookup::Intervals(points)
            }
            (Strategy::List, [Type::Text | Type::Varchar(_)]) => {
                let mut words: Vec<_> =
                    listed().filter_map(|(value, place)| Some((value.to_text(Type::Text)?, place))).collect();
                sort_by(&mut words, Ord::cmp);
                Lookup::Words(words)
            }
            // The greatest modulus is last, and every other divides it.
            (Strategy::Hash, _) => match partitioning.partitions.last() {
                Some((_, Bound::Hash { modulus: greatest @ ..=MAX_MODULUS, .. })) => {
                    let mut places = vec![NOWHERE; *greatest as usize];
                    for (bound, place) in bounds() {
                        if let Bound::Hash { modulus, remainder } = *bound {
                            places
                                .iter_mut()
                                .skip(remainder as usize)
                                .step_by(modulus as usize)
                                .for_each(|slot| *slot = place);
                        }
                    }
                    Lookup::Remainders(places)
                }
                _ => Lookup::General,
            },
            _ => Lookup::General,
        }
    }
}

/// The rows for each place, in their order.
pub fn split(batch: &Batch, places: &[u32]) -> Vec<(usize, Batch)> {
    let (Some(&first), Some(&last)) = (places.iter().min(), places.iter().max()) else { return Vec::new() };
    if first == last {
        return vec![(first as usize, batch.clone())];
    }
    let mut rows = vec![Vec::new(); (last - first) as usize + 1];
    places.iter().zip(0..).for_each(|(place, row)| rows[(place - first) as usize].push(row));
    (first as usize..)
        .zip(rows)
        .filter(|(_, rows)| !rows.is_empty())
        .map(|(place, rows)| (place, batch.take(&rows)))
        .collect()
}
