//! ON CONFLICT: turns the rows that INSERT offers into those to store.

use std::rc::Rc;

use super::unique::{Key, row_of, same_hashes};
use super::{Writer, evaluate, evaluators};
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::catalog::{Catalog, Table};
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
        let counts = |columns: &&Vec<usize>| conflict.key.as_ref().is_none_or(|key| key == *columns);
        let keys = table.indexes.iter().filter(|index| index.unique).map(|index| &index.columns).filter(counts);
        let arbiter = |key: Key| Arbiter { offered: KeyTable::new(&key.types), written: Vec::new(), key };
        let update = conflict.update.as_ref().map(evaluators).transpose()?;
        Ok(Upsert {
            table: table.clone(),
            arbiters: keys.map(|columns| arbiter(Key::new(table, columns.clone()))).collect(),
            update: update.and_then(|mut values| values.pop().map(|condition| (values, condition))),
            executor: executor.clone(),
            memory: executor.memory().reservation(),
        })
    }

    /// Deletes the rows that DO UPDATE replaces, and gives those to insert, in the order in which they were offered.
    pub async fn resolve(&mut self, batch: &Batch, writer: &mut Writer, environment: &Environment) -> Result<Batch> {
        let mut parts = vec![batch.slice(0, 0)];
        for start in (0..batch.rows).step_by(BATCH_ROWS) {
            let offered = batch.slice(start, BATCH_ROWS.min(batch.rows - start));
            parts.push(self.resolve_part(&offered, writer, environment)?);
            self.executor.pacer().pause().await;
        }
        Batch::concat(&parts)
    }

    fn resolve_part(&mut self, batch: &Batch, writer: &mut Writer, environment: &Environment) -> Result<Batch> {
        self.executor.pacer().charge(Work::HashProbe, batch.rows as u64);
        let (mut conflicts, mut matches, mut key_numbers) = (vec![false; batch.rows], Matches::default(), Vec::new());
        for arbiter in &mut self.arbiters {
            matches = find_stored(writer.catalog(), &self.table, &arbiter.key, batch);
            matches.offered.iter().for_each(|row| conflicts[*row as usize] = true);
            let key = batch.project(&arbiter.key.columns).columns;
            let numbers = arbiter.offered.insert(&key, batch.rows).ids.into_iter().enumerate();
            let complete = |(row, number): (usize, u32)| {
                (!key.iter().any(|column| column.is_null(row))).then_some(number as usize)
            };
            key_numbers.push(numbers.map(complete).collect::<Vec<_>>());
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
            writer.delete(&Column::from_ints(matches.row_ids, None, Type::Int8).filter(&chosen))?;
            candidates = Batch::concat(&[candidates, evaluate(values, &pairs.filter(&chosen), environment)?])?;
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
                let message = "ON CONFLICT DO UPDATE command cannot affect row a second time";
                return Err(Error::new(SqlState::CARDINALITY_VIOLATION, message));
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
fn find_stored(catalog: &Catalog, table: &Rc<Table>, key: &Key, batch: &Batch) -> Matches {
    let (entries, mut matches) = (key.entries(batch), Matches::default());
    for holder in catalog.family(table) {
        let positions = table.positions_in(holder);
        let their_key = Key::new(holder, key.columns.iter().map(|column| positions[*column]).collect());
        for group in &holder.heap.groups {
            let (stored, mut rows) = (their_key.stored_entries(group), Vec::new());
            same_hashes(&entries, &stored, &mut |ours, theirs| {
                let (offered, row) = (row_of(entries[ours]), row_of(stored[theirs]));
                if key.equal((batch, offered), &their_key, (&group.batch, row)) {
                    matches.offered.push(offered as u32);
                    matches.row_ids.push((group.id << 32 | row as u64) as i64);
                    rows.push(row as u32);
                }
            });
            matches.stored.extend((!rows.is_empty()).then(|| group.batch.project(&positions).take(&rows)));
        }
    }
    matches
}
