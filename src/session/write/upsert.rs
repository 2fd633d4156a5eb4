//! ON CONFLICT: turns the rows that INSERT offers into those to store.

use std::rc::Rc;

use super::unique::{Found, Key};
use super::{Writer, evaluate, evaluators};
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::catalog::{Catalog, Index, Table, move_columns};
use crate::exec::Executor;
use crate::expr::{Environment, Evaluator};
use crate::kernel::KeyTable;
use crate::runtime::{Reservation, Work};
use crate::sql::Conflict;
use crate::types::{Error, Result, SqlState, Type};

pub struct Upsert {
    table: Rc<Table>,
    arbiters: Vec<Arbiter>,
    /// The new row's values and the condition.
    update: Option<(Vec<Evaluator>, Evaluator)>,
    executor: Executor,
    memory: Reservation,
}

/// A unique key whose conflicts count.
struct Arbiter {
    index: Index,
    key: Key,
    /// The keys that the statement has offered, and whether it has written a row with each.
    offered: KeyTable,
    written: Vec<bool>,
}

/// Stored rows that offered ones conflict with.
#[derive(Default)]
struct Matches {
    offered: Vec<u32>,
    row_ids: Vec<i64>,
    stored: Vec<Batch>,
}

impl Upsert {
    pub fn new(table: &Rc<Table>, conflict: &Conflict, executor: &Executor) -> Result<Upsert> {
        let arbiter = |index: &Index| {
            Key::of(index).map(|key| Arbiter {
                index: index.clone(),
                offered: KeyTable::new(&key.types),
                written: Vec::new(),
                key,
            })
        };
        let update = conflict.update.as_ref().map(evaluators).transpose()?;
        Ok(Upsert {
            table: table.clone(),
            arbiters: conflict.arbiters.iter().map(|place| arbiter(&table.indexes[*place])).collect::<Result<_>>()?,
            update: update.and_then(|mut values| values.pop().map(|condition| (values, condition))),
            executor: executor.clone(),
            memory: executor.memory().reservation(),
        })
    }

    /// Deletes the rows that DO UPDATE replaces, and stores and gives the new ones, in the order in which they were offered.
    pub async fn apply(&mut self, batch: &Batch, writer: &mut Writer, environment: &Environment) -> Result<Batch> {
        let mut parts = vec![batch.slice(0, 0)];
        for start in (0..batch.rows).step_by(BATCH_ROWS) {
            let offered = batch.slice(start, BATCH_ROWS.min(batch.rows - start));
            parts.push(self.resolve_part(&offered, writer, environment)?);
            self.executor.pacer().pause().await;
        }
        let rows = Batch::concat(&parts)?;
        writer.insert(&rows).map(|()| rows)
    }

    fn resolve_part(&mut self, batch: &Batch, writer: &mut Writer, environment: &Environment) -> Result<Batch> {
        self.executor.pacer().charge(Work::HashProbe, batch.rows as u64);
        let (mut conflicts, mut matches, mut key_numbers) = (vec![false; batch.rows], Matches::default(), Vec::new());
        for arbiter in &mut self.arbiters {
            let (keys, sources) = arbiter.key.evaluate(batch)?;
            for Found { table, group, rows, wanted } in
                find_stored(writer.catalog(), &self.table, &arbiter.index, &keys)?
            {
                let fresh = |(_, wanted): &(u32, u32)| {
                    !std::mem::replace(&mut conflicts[sources[*wanted as usize] as usize], true)
                };
                let (rows, wanted): (Vec<_>, Vec<_>) = rows.into_iter().zip(wanted).filter(fresh).unzip();
                matches.offered.extend(wanted.iter().map(|wanted| sources[*wanted as usize]));
                matches.row_ids.extend(rows.iter().map(|row| (group.id << 32 | u64::from(*row)) as i64));
                matches
                    .stored
                    .push(group.batch.project(&self.table.positions_in(writer.catalog().table(table)?)).take(&rows));
            }
            let mut numbers = vec![None; batch.rows];
            for (row, number) in arbiter.offered.insert(&keys.columns, keys.rows).ids.into_iter().enumerate() {
                numbers[sources[row] as usize] =
                    (!keys.columns.iter().any(|column| column.is_null(row))).then_some(number as usize);
            }
            key_numbers.push(numbers);
            arbiter.written.resize(arbiter.offered.len(), false);
        }
        self.memory.resize(self.arbiters.iter().map(|arbiter| arbiter.offered.bytes()).sum())?;

        // For each offered row, the row of `candidates` to store for it.
        let mut choices: Vec<_> = (0..batch.rows as u32).map(|row| (!conflicts[row as usize]).then_some(row)).collect();
        let mut candidates = batch.clone();
        if let Some((values, condition)) = self.update.as_ref().filter(|_| !matches.offered.is_empty()) {
            let mut pairs = Batch::concat(&matches.stored)?;
            pairs.columns.extend(batch.take(&matches.offered).columns);
            let chosen = condition.select(&pairs, environment)?;
            let updated = writer.complete(evaluate(values, &pairs.filter(&chosen), environment)?)?;
            if writer
                .delete(&Column::from_ints(matches.row_ids, None, Type::Int8).filter(&chosen), Some(&updated))?
                .has_false()
            {
                return Err(second_time());
            }
            candidates = Batch::concat(&[candidates, updated])?;
            chosen
                .set_indices()
                .zip(batch.rows as u32..)
                .for_each(|(pair, row)| choices[matches.offered[pair] as usize] = Some(row));
        }
        let mut kept = Vec::new();
        for (row, choice) in choices.into_iter().enumerate() {
            let mut keys = self.arbiters.iter().zip(&key_numbers);
            let repeated = keys.any(|(arbiter, numbers)| numbers[row].is_some_and(|number| arbiter.written[number]));
            if repeated && self.update.is_some() {
                return Err(second_time());
            }
            let Some(choice) = choice.filter(|_| !repeated) else { continue };
            kept.push(choice);
            for (arbiter, numbers) in self.arbiters.iter_mut().zip(&key_numbers) {
                numbers[row].into_iter().for_each(|number| arbiter.written[number] = true);
            }
        }
        Ok(candidates.take(&kept))
    }
}

/// A unique key includes the partition key, so a match in any partition is a match in the right one.
fn find_stored(catalog: &Catalog, table: &Rc<Table>, index: &Index, keys: &Batch) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    for holder in catalog.family(table).into_iter().filter(|holder| !holder.heap.groups.is_empty()) {
        let (mut index, positions) = (index.clone(), table.positions_in(holder));
        index.expressions_mut().for_each(|expr| *expr = move_columns(expr, &positions));
        found.extend(Key::of(&index)?.find(holder, keys)?);
    }
    Ok(found)
}

fn second_time() -> Error {
    Error::new(SqlState::CARDINALITY_VIOLATION, "ON CONFLICT DO UPDATE command cannot affect row a second time")
}
