//! ON CONFLICT: turns the rows that INSERT offers into those to store.

use std::rc::Rc;

use super::unique::{Found, Key};
use super::{Writer, evaluate, evaluators, leading};
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::catalog::{Catalog, Index, Table, move_columns};
use crate::exec::Executor;
use crate::expr::Evaluator;
use crate::kernel::KeyTable;
use crate::plan::logical::Query;
use crate::runtime::{Reservation, Work};
use crate::session::query::Source;
use crate::session::task::Task;
use crate::sql::{Computed, Conflict};
use crate::types::{Error, Result, SqlState, Type};

pub struct Upsert {
    table: Rc<Table>,
    arbiters: Vec<Arbiter>,
    update: Option<Update>,
    executor: Executor,
    memory: Reservation,
}

/// How DO UPDATE makes its rows.
enum Update {
    Expressions { values: Vec<Evaluator>, condition: Box<Evaluator> },
    Query(Box<(Table, Query)>),
}

/// A unique key whose conflicts count.
struct Arbiter {
    index: Index,
    key: Key,
    /// The keys that the statement has offered, and whether it has written a row with each.
    offered: KeyTable,
    written: Vec<bool>,
}

/// What some offered rows conflict with.
#[derive(Default)]
struct Matches {
    /// For each offered row, whether a stored one has its key.
    conflicts: Vec<bool>,
    /// For each arbiter and each offered row, the number of its key.
    key_numbers: Vec<Vec<Option<usize>>>,
    /// The pairs of an offered row and a stored one.
    offered: Vec<u32>,
    row_ids: Vec<i64>,
    stored: Vec<Batch>,
}

impl Matches {
    /// The stored row's columns, the offered row's, and the pair's number.
    fn pairs(&self, offered: &Batch) -> Result<Batch> {
        let mut pairs = Batch::concat(&self.stored)?;
        pairs.columns.extend(offered.take(&self.offered).columns);
        pairs.columns.push(Column::from_ints((0..pairs.rows as i64).collect(), None, Type::Int8));
        Ok(pairs)
    }
}

impl Task<'_> {
    /// Deletes the rows that DO UPDATE replaces, and stores and gives the new ones, in the order in which they were offered.
    pub(super) async fn upsert(
        &mut self,
        source: Source<'_>,
        upsert: &mut Upsert,
        batch: &Batch,
        writer: &mut Writer,
    ) -> Result<Batch> {
        let (mut parts, at_once) =
            (vec![batch.slice(0, 0)], if upsert.runs_a_query() { usize::MAX } else { BATCH_ROWS });
        for start in (0..batch.rows).step_by(at_once) {
            let offered = batch.slice(start, at_once.min(batch.rows - start));
            let matches = upsert.find_matches(&offered, writer.catalog()).await?;
            let updated = match upsert.update.as_ref().filter(|_| !matches.offered.is_empty()) {
                None => Vec::new(),
                Some(Update::Expressions { values, condition }) => {
                    let pairs = matches.pairs(&offered)?;
                    vec![evaluate(
                        values,
                        &pairs.filter(&condition.select(&pairs, &self.environment)?),
                        &self.environment,
                    )?]
                }
                Some(Update::Query(query)) => {
                    let (table, query) = *query.clone();
                    self.compute_by_query(source, table, query, &[matches.pairs(&offered)?]).await?
                }
            };
            parts.push(upsert.resolve(&offered, &matches, updated, writer)?);
            upsert.executor.pacer().pause().await;
        }
        let rows = Batch::concat(&parts)?;
        writer.insert(&rows).map(|()| rows)
    }
}

impl Upsert {
    pub fn new(table: &Rc<Table>, conflict: Conflict, executor: &Executor) -> Result<Upsert> {
        let arbiter = |index: &Index| {
            Key::of(index).map(|key| Arbiter {
                index: index.clone(),
                offered: KeyTable::new(&key.types),
                written: Vec::new(),
                key,
            })
        };
        let update = match conflict.update {
            None => None,
            Some((Computed { query: Some(query), .. }, _)) => Some(Update::Query(Box::new(query))),
            Some((Computed { list, .. }, condition)) => Some(Update::Expressions {
                values: evaluators(&list)?,
                condition: Box::new(Evaluator::new(&condition, &list.layout)?),
            }),
        };
        Ok(Upsert {
            table: table.clone(),
            arbiters: conflict.arbiters.iter().map(|place| arbiter(&table.indexes[*place])).collect::<Result<_>>()?,
            update,
            executor: executor.clone(),
            memory: executor.memory().reservation(),
        })
    }

    pub fn runs_a_query(&self) -> bool {
        matches!(self.update, Some(Update::Query(_)))
    }

    async fn find_matches(&mut self, batch: &Batch, catalog: &Catalog) -> Result<Matches> {
        self.executor.pacer().charge(Work::HashProbe, batch.rows as u64);
        let mut matches = Matches { conflicts: vec![false; batch.rows], ..Matches::default() };
        for arbiter in &mut self.arbiters {
            let (keys, sources) = arbiter.key.evaluate(batch)?;
            let found = find_stored(catalog, &self.table, &arbiter.index, &keys, &self.executor).await?;
            for Found { table, group, rows, wanted } in found {
                let fresh = |(_, wanted): &(u32, u32)| {
                    !std::mem::replace(&mut matches.conflicts[sources[*wanted as usize] as usize], true)
                };
                let (rows, wanted): (Vec<_>, Vec<_>) = rows.into_iter().zip(wanted).filter(fresh).unzip();
                matches.offered.extend(wanted.iter().map(|wanted| sources[*wanted as usize]));
                matches.row_ids.extend(rows.iter().map(|row| (group.id << 32 | u64::from(*row)) as i64));
                matches.stored.push(group.take(&rows).await?.project(&self.table.positions_in(catalog.table(table)?)));
            }
            let mut numbers = vec![None; batch.rows];
            for (row, number) in arbiter.offered.insert(&keys.columns, keys.rows).ids.into_iter().enumerate() {
                numbers[sources[row] as usize] =
                    (!keys.columns.iter().any(|column| column.is_null(row))).then_some(number as usize);
            }
            matches.key_numbers.push(numbers);
            arbiter.written.resize(arbiter.offered.len(), false);
        }
        self.memory.resize(self.arbiters.iter().map(|arbiter| arbiter.offered.bytes()).sum())?;
        Ok(matches)
    }

    /// The rows to store. `updated` has what DO UPDATE made, each row followed by the number of its pair.
    fn resolve(&mut self, batch: &Batch, matches: &Matches, updated: Vec<Batch>, writer: &mut Writer) -> Result<Batch> {
        let Matches { conflicts, key_numbers, offered, row_ids, .. } = matches;
        // For each offered row, the row of `candidates` to store for it.
        let mut choices: Vec<_> = (0..batch.rows as u32).map(|row| (!conflicts[row as usize]).then_some(row)).collect();
        let (mut candidates, mut count, width) = (vec![batch.clone()], batch.rows as u32, batch.columns.len());
        for rows in updated {
            let pairs: Vec<_> = (0..rows.rows).map(|row| rows.columns[width].int(row) as usize).collect();
            let ids = Column::from_ints(pairs.iter().map(|pair| row_ids[*pair]).collect(), None, Type::Int8);
            let rows = writer.complete(leading(&rows, width))?;
            if writer.delete(&ids, Some(&rows))?.has_false() {
                return Err(second_time());
            }
            pairs.into_iter().zip(count..).for_each(|(pair, row)| choices[offered[pair] as usize] = Some(row));
            count += rows.rows as u32;
            candidates.push(rows);
        }
        let mut kept = Vec::new();
        for (row, choice) in choices.into_iter().enumerate() {
            let mut keys = self.arbiters.iter().zip(key_numbers);
            let repeated = keys.any(|(arbiter, numbers)| numbers[row].is_some_and(|number| arbiter.written[number]));
            if repeated && self.update.is_some() {
                return Err(second_time());
            }
            let Some(choice) = choice.filter(|_| !repeated) else { continue };
            kept.push(choice);
            for (arbiter, numbers) in self.arbiters.iter_mut().zip(key_numbers) {
                numbers[row].into_iter().for_each(|number| arbiter.written[number] = true);
            }
        }
        Ok(Batch::concat(&candidates)?.take(&kept))
    }
}

/// A unique key includes the partition key, so a match in any partition is a match in the right one.
async fn find_stored(
    catalog: &Catalog,
    table: &Rc<Table>,
    index: &Index,
    keys: &Batch,
    executor: &Executor,
) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    for holder in catalog.family(table).into_iter().filter(|holder| !holder.heap.groups.is_empty()) {
        let (mut index, positions) = (index.clone(), table.positions_in(holder));
        index.expressions_mut().for_each(|expr| *expr = move_columns(expr, &positions));
        found.extend(Key::of(&index)?.find(holder, keys, false, executor).await?);
    }
    Ok(found)
}

fn second_time() -> Error {
    Error::new(SqlState::CARDINALITY_VIOLATION, "ON CONFLICT DO UPDATE command cannot affect row a second time")
}
