//! Gathers a statement's new and deleted rows, and applies them to a copy of the catalog.

use std::collections::BTreeMap;
use std::rc::Rc;

use arrow_buffer::BooleanBuffer;

use super::check::{self, RowChecks};
use super::route::{NOWHERE, Router};
use super::unique;
use crate::batch::{Batch, Column, pack_bits};
use crate::catalog::{Catalog, ColumnDefault, ObjectId, Sequence, Table, TableColumn};
use crate::exec::Executor;
use crate::expr::Environment;
use crate::runtime::{Reservation, Work};
use crate::storage::{GROUP_ROWS, GroupWriter, Heap};
use crate::types::{Error, Result, SqlState, Type, Value};

const SEQUENCE_LIMIT_EXCEEDED: SqlState = SqlState(*b"2200H");

pub struct Writer {
    catalog: Catalog,
    executor: Executor,
    environment: Rc<Environment>,
    memory: Reservation,
    /// The tables that rows have reached, the statement's own first.
    targets: Vec<Target>,
    target_numbers: BTreeMap<ObjectId, usize>,
    /// By the id of a row group, a bit for each of its rows that is deleted.
    deleted: BTreeMap<u64, Vec<u64>>,
}

struct Target {
    table: Rc<Table>,
    checks: RowChecks,
    /// For a partitioned table.
    router: Option<Router>,
    rows: GroupWriter,
}

impl Writer {
    pub fn new(catalog: Catalog, table: &Table, executor: &Executor, environment: &Rc<Environment>) -> Result<Writer> {
        let mut writer = Writer {
            catalog,
            executor: executor.clone(),
            environment: environment.clone(),
            memory: executor.memory().reservation(),
            targets: Vec::new(),
            target_numbers: BTreeMap::new(),
            deleted: BTreeMap::new(),
        };
        writer.target(table.id)?;
        Ok(writer)
    }

    /// The catalog as it was before the statement.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn reserve(&mut self, bytes: u64) -> Result<()> {
        self.memory.grow(bytes)
    }

    fn target(&mut self, id: ObjectId) -> Result<usize> {
        if let Some(number) = self.target_numbers.get(&id) {
            return Ok(*number);
        }
        let table = self.catalog.table(id)?.clone();
        self.catalog.check_writable(&table)?;
        self.catalog.check_remote_name(&table, &|_| true)?;
        let router = table.partitioning.as_ref().map(|_| Router::new(&table)).transpose()?;
        self.targets.push(Target { checks: RowChecks::new(&table)?, router, rows: GroupWriter::default(), table });
        self.target_numbers.insert(id, self.targets.len() - 1);
        Ok(self.targets.len() - 1)
    }

    /// Gives the next numbers of a column's sequence to the flagged rows, or to all.
    pub fn number(&self, column: &TableColumn, given: &Column, flags: Option<&Column>) -> Result<Column> {
        next_numbers(&self.catalog, column, given, flags)
    }

    /// Adds rows that have the columns of the statement's table.
    pub fn insert(&mut self, batch: &Batch) -> Result<()> {
        self.reserve(batch.bytes())?;
        self.executor.pacer().charge(Work::Copy, (batch.rows * batch.columns.len()) as u64);
        check::within_bounds(&self.catalog, &self.targets[0].table, batch, &self.environment)?;
        self.store(0, batch, 0)
    }

    fn store(&mut self, number: usize, batch: &Batch, hops: usize) -> Result<()> {
        let target = &mut self.targets[number];
        let table = target.table.clone();
        if let (Some(router), Some(partitioning)) = (&mut target.router, &table.partitioning) {
            let places = router.route(batch, &self.environment)?;
            if let Some(row) = places.iter().position(|place| *place == NOWHERE) {
                return Err(router.no_partition(batch, row, &self.environment));
            }
            for (place, rows) in split(batch, &places) {
                let partition = self.target(partitioning.partitions[place].0)?;
                let rows = rows.project(&self.targets[partition].table.positions_in(&table));
                self.store(partition, &rows, hops)?;
            }
            return Ok(());
        }
        target.checks.check(&table, batch, &self.environment)?;
        let served = self.catalog.backing(&table).clone();
        if Rc::ptr_eq(&served, &table) {
            return target.rows.write(batch, &self.catalog.group_ids);
        }
        let shares =
            |column: &TableColumn| table.position(&column.name).is_some_and(|at| table.columns[at].ty == column.ty);
        if hops > 0 || served.columns.len() != table.columns.len() || !served.columns.iter().all(shares) {
            let (own, served) = (&table.name, &served.name);
            return Err(Error::unsupported(format!(
                "writing through \"{own}\" to \"{served}\", which is not a plain match for it,"
            )));
        }
        let (rows, number) = (batch.project(&served.positions_in(&table)), self.target(served.id)?);
        check::within_bounds(&self.catalog, &served, &rows, &self.environment)?;
        self.store(number, &rows, hops + 1)
    }

    /// Deletes the rows with these ids, and tells which of them were not deleted already.
    pub fn delete(&mut self, row_ids: &Column) -> Result<BooleanBuffer> {
        let groups = self.deleted.len();
        let fresh = pack_bits(row_ids.len(), |row| {
            let id = row_ids.int(row) as u64;
            let bits = self.deleted.entry(id >> 32).or_insert_with(|| vec![0; GROUP_ROWS / 64]);
            let (word, bit) = (&mut bits[id as u32 as usize / 64], 1 << (id % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        });
        self.reserve(((self.deleted.len() - groups) * GROUP_ROWS / 8) as u64)?;
        Ok(fresh)
    }

    pub fn rows_deleted(&self, table: &Table) -> u64 {
        let words = table.heap.groups.iter().filter_map(|group| self.deleted.get(&group.id)).flatten();
        words.map(|word| u64::from(word.count_ones())).sum()
    }

    pub async fn finish(mut self) -> Result<Catalog> {
        self.apply_deletions().await?;
        for Target { table, rows, .. } in std::mem::take(&mut self.targets) {
            let added = rows.finish(&self.catalog.group_ids)?;
            if added.is_empty() {
                continue;
            }
            let ids = self.catalog.group_ids.clone();
            let table = self.catalog.table(table.id)?;
            for index in table.indexes.iter().filter(|index| index.unique) {
                if let Some(key) =
                    unique::find_duplicate(table, index, &table.heap.groups, &added, &self.executor).await?
                {
                    let message = format!("duplicate key value violates unique constraint \"{}\"", index.name);
                    return Err(Error::new(SqlState::UNIQUE_VIOLATION, message)
                        .with_detail(format!("Key {key} already exists.")));
                }
            }
            self.catalog
                .update(table.id, |table| added.into_iter().try_for_each(|group| table.heap.push(group, &ids)))??;
            self.executor.pacer().pause().await;
        }
        Ok(self.catalog)
    }

    /// Replaces each group that lost a row.
    async fn apply_deletions(&mut self) -> Result<()> {
        if self.deleted.is_empty() {
            return Ok(());
        }
        let (before, pacer) = (self.catalog.clone(), self.executor.pacer());
        let ids = &before.group_ids;
        for table in before.holders(&self.targets[0].table) {
            if !table.heap.groups.iter().any(|group| self.deleted.contains_key(&group.id)) {
                continue;
            }
            let mut heap = Heap::default();
            for group in &table.heap.groups {
                let Some(bits) = self.deleted.get(&group.id) else {
                    heap.push(group.clone(), ids)?;
                    continue;
                };
                let kept =
                    group.batch.filter(&pack_bits(group.batch.rows, |row| bits[row / 64] >> (row % 64) & 1 == 0));
                // Not counted against the budget: it is smaller than the group that it replaces, and a session at
                // its limit must be able to delete.
                pacer.charge(Work::Copy, (kept.rows * kept.columns.len()) as u64);
                if kept.rows > 0 {
                    heap.push(ids.group(kept), ids)?;
                }
                pacer.pause().await;
            }
            self.catalog.update(table.id, |table| table.heap = heap)?;
        }
        Ok(())
    }
}

/// The rows for each place, in their order.
fn split(batch: &Batch, places: &[u32]) -> Vec<(usize, Batch)> {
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

pub fn next_numbers(catalog: &Catalog, column: &TableColumn, given: &Column, flags: Option<&Column>) -> Result<Column> {
    let Some(ColumnDefault::Sequence { id, .. }) = column.default else { return Ok(given.clone()) };
    let Sequence { name, start, increment, used, .. } = catalog.sequence(id)?;
    let largest: i64 = match column.ty {
        Type::Int2 => i16::MAX.into(),
        Type::Int4 => i32::MAX.into(),
        _ => i64::MAX,
    };
    let flagged = |row: usize| flags.is_none_or(|flags| flags.value(row) == Value::Bool(true));
    let mut numbers = Vec::with_capacity(given.len());
    for row in 0..given.len() {
        if !flagged(row) {
            numbers.push(given.int(row));
            continue;
        }
        let next = increment.checked_mul(used.get()).and_then(|step| step.checked_add(*start));
        let exhausted =
            || Error::new(SEQUENCE_LIMIT_EXCEEDED, format!("nextval: reached the limit of sequence \"{name}\""));
        numbers.push(next.filter(|next| (-largest - 1..=largest).contains(next)).ok_or_else(exhausted)?);
        used.set(used.get() + 1);
    }
    let valid = pack_bits(given.len(), |row| flagged(row) || !given.is_null(row));
    Ok(Column::from_ints(numbers, (valid.count_set_bits() < given.len()).then(|| valid.into()), column.ty))
}
