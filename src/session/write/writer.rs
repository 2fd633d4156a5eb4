//! Gathers a statement's new and deleted rows, and tests the new ones as they come.

use std::cell::RefCell;
use std::rc::Rc;

use arrow_buffer::BooleanBuffer;
use litemap::LiteMap;

use super::check::{self, RowChecks, layout};
use super::references::Deferral;
use super::route::{Router, split};
use crate::bail;
use crate::batch::{Batch, Column, pack_bits};
use crate::catalog::{Catalog, Edit, Generation, ObjectId, Table, TableColumn};
use crate::exec::{Executor, Tally};
use crate::expr::{Environment, Evaluator};
use crate::runtime::{Reservation, Work};
use crate::session::summary::Summary;
use crate::sql::default_of;
use crate::storage::{GROUP_ROWS, GroupWriter};
use crate::types::{Error, Result};

pub struct Writer {
    pub(super) catalog: Catalog,
    pub(super) executor: Executor,
    pub(super) environment: Rc<Environment>,
    pub(super) rules: Rules,
    memory: Reservation,
    /// The tables that statements have named, each with what it may do there. The current one is last.
    pub(super) aims: Vec<(Rc<Table>, Vec<&'static str>)>,
    /// The tables that rows have reached.
    pub(super) targets: Vec<Target>,
    pub(super) target_numbers: LiteMap<ObjectId, usize>,
    /// By the id of a row group, a bit for each of its rows that is deleted.
    pub(super) deleted: LiteMap<u64, Vec<u64>>,
    /// Kept only if the database has a foreign key.
    pub(super) replacements: Vec<Replacement>,
    /// What has yet to be sent to shards, by foreign table or reference table.
    pub tallies: LiteMap<ObjectId, Tally>,
    /// For each row group that the statement could change on a shard, that table.
    pub(super) owners: LiteMap<u64, ObjectId>,
    /// What has been applied to each table. Kept only in a workload.
    pub edits: LiteMap<ObjectId, Vec<Edit>>,
}

/// What the session allows a write, and asks of it.
pub struct Rules {
    pub is_read_only: bool,
    pub is_restoring: bool,
    /// False under `session_replication_role = replica`, which turns off foreign keys too.
    pub fires_triggers: bool,
    /// `None` outside a transaction block.
    pub deferral: Option<Rc<RefCell<Deferral>>>,
    pub summary: Rc<RefCell<Summary>>,
}

impl Rules {
    /// Refuses a write that would run something that fanin only keeps. A dump's rows have been through it already.
    pub fn check_unmodelled(&self, catalog: &Catalog, table: &Table, events: &[&str]) -> Result<()> {
        for (owner, kept) in
            catalog.lineage(table).flat_map(|owner| owner.unmodelled.iter().map(move |kept| (owner, kept)))
        {
            let is_trigger = matches!(kept.noun, "trigger" | "rule");
            match kept.check(&owner.name, events) {
                Err(_) if is_trigger && !self.fires_triggers => {}
                Err(_) if self.is_restoring => self
                    .summary
                    .borrow_mut()
                    .pass_over_once("the triggers, rules and constraints that the dump's own rows would meet"),
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

pub(super) struct Target {
    pub table: Rc<Table>,
    checks: RowChecks,
    /// For a partitioned table.
    router: Option<Router>,
    pub rows: GroupWriter,
}

/// The ids of some rows, and if they are updated, their new values.
pub(super) struct Replacement {
    pub table: Rc<Table>,
    pub ids: Column,
    pub new: Option<Batch>,
}

impl Writer {
    pub fn new(catalog: Catalog, executor: &Executor, environment: &Rc<Environment>, rules: Rules) -> Writer {
        let (aims, targets, target_numbers, deleted, replacements) = Default::default();
        Writer {
            catalog,
            executor: executor.clone(),
            environment: environment.clone(),
            rules,
            memory: executor.memory().reservation(),
            aims,
            targets,
            target_numbers,
            deleted,
            replacements,
            tallies: LiteMap::new(),
            owners: LiteMap::new(),
            edits: LiteMap::new(),
        }
    }

    /// Names the table whose rows come next, and what the statement may do to them. One that fills it may do anything.
    pub fn aim(&mut self, id: ObjectId, events: &[&'static str]) -> Result<()> {
        let table = self.catalog.table(id)?.clone();
        if let Some(event) = events.first().filter(|_| self.rules.is_read_only && !table.schema.starts_with("pg_temp"))
        {
            bail!(
                READ_ONLY_SQL_TRANSACTION,
                "cannot execute {} in a read-only transaction",
                event.to_ascii_uppercase()
            );
        } else if table.view.is_some() && !events.is_empty() {
            bail!(WRONG_OBJECT_TYPE, "cannot change materialized view \"{}\"", table.name);
        }
        self.rules.check_unmodelled(&self.catalog, &table, events)?;
        self.aims.push((table, events.into()));
        self.target(id).map(drop)
    }

    fn table(&self) -> &Rc<Table> {
        &self.aims[self.aims.len() - 1].0
    }

    pub fn named_tables(&self) -> Vec<Rc<Table>> {
        self.aims.iter().map(|(table, _)| table.clone()).collect()
    }

    /// The catalog as it was before the statement, until its changes are applied.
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
        table.refusal.clone().filter(|_| table.view.is_none()).map_or(Ok(()), Err)?;
        self.catalog.check_remote_name(&table, &|_| true)?;
        let router = table.partitioning.as_ref().map(|_| Router::new(&table)).transpose()?;
        self.targets.push(Target {
            checks: RowChecks::new(&self.catalog, &table, self.rules.is_restoring)?,
            router,
            rows: GroupWriter::default(),
            table,
        });
        self.target_numbers.insert(id, self.targets.len() - 1);
        Ok(self.targets.len() - 1)
    }

    /// Computes the generated columns of new rows.
    pub fn complete(&self, batch: Batch) -> Result<Batch> {
        self.generate(self.table(), batch)
    }

    fn generate(&self, table: &Table, mut batch: Batch) -> Result<Batch> {
        for (position, column) in table
            .columns
            .iter()
            .enumerate()
            .filter(|(_, it)| it.generation == Some(Generation::Computed) && it.refusal().is_none())
        {
            let Some(value) = &column.default else { continue };
            batch.columns[position] = Evaluator::new(value, &layout(table))?.evaluate(&batch, &self.environment)?;
        }
        Ok(batch)
    }

    /// Adds rows that have the columns of the statement's table.
    pub fn insert(&mut self, batch: &Batch) -> Result<()> {
        self.reserve(batch.bytes())?;
        self.executor.pacer().charge(Work::Copy, (batch.rows * batch.columns.len()) as u64);
        check::within_bounds(&self.catalog, self.table(), batch, &self.environment)?;
        let number = self.target(self.table().id)?;
        self.store(number, batch, 0)
    }

    fn store(&mut self, number: usize, batch: &Batch, hops: usize) -> Result<()> {
        let target = &mut self.targets[number];
        let table = target.table.clone();
        if let (Some(router), Some(partitioning)) = (&mut target.router, &table.partitioning) {
            for (place, rows) in split(batch, &router.route_all(batch, &self.environment)?) {
                let partition = self.target(partitioning.partitions[place].0)?;
                let rows = rows.project(&self.targets[partition].table.positions_in(&table));
                self.store(partition, &rows, hops)?;
            }
            return Ok(());
        }
        self.rules.check_unmodelled(&self.catalog, &table, &self.aims[self.aims.len() - 1].1)?;
        if hops == 0 && (table.foreign.is_some() || table.is_reference()) {
            let tally = self.tallies.entry(table.id).or_default();
            (tally.inserted, tally.bytes) = (tally.inserted + batch.rows as u64, tally.bytes + batch.bytes());
        }
        if hops == 0 && table.foreign.is_none() {
            self.executor.pacer().charge(Work::InsertTuple, batch.rows as u64);
            self.executor.pacer().charge(Work::IndexInsert, (batch.rows * table.indexes.len()) as u64);
        }
        // As in postgres_fdw, the constraints that count are those of the table that holds the rows.
        let served = self.catalog.backing(&table).clone();
        if Rc::ptr_eq(&served, &table) {
            target.checks.check(&table, batch, &self.environment)?;
            return target.rows.write(batch, &self.catalog.group_ids);
        }
        let shared = |column: &TableColumn| {
            table.remote_position(column.remote_name()).filter(|at| table.columns[*at].ty == column.ty)
        };
        let positions: Vec<_> = served.columns.iter().filter_map(shared).collect();
        if hops > 0 || positions.len() != table.columns.len() || positions.len() != served.columns.len() {
            let (own, served) = (&table.name, &served.name);
            return Err(Error::unsupported(format!(
                "writing through \"{own}\" to \"{served}\", which is not a plain match for it,"
            )));
        }
        let mut rows = batch.project(&positions);
        // postgres_fdw sends DEFAULT for a generated column.
        for ((values, column), position) in rows.columns.iter_mut().zip(&served.columns).zip(positions) {
            if table.columns[position].generation == Some(Generation::Computed)
                && column.generation != Some(Generation::Computed)
            {
                *values = Evaluator::new(&default_of(&self.catalog, column), &layout(&table))?
                    .evaluate(batch, &self.environment)?;
            }
        }
        let (rows, number) = (self.generate(&served, rows)?, self.target(served.id)?);
        check::within_bounds(&self.catalog, &served, &rows, &self.environment)?;
        self.store(number, &rows, hops + 1)
    }

    /// Deletes the rows with these ids, and stores any new rows in their stead. Tells which were not deleted already.
    pub fn replace(&mut self, row_ids: &Column, new: Option<&Batch>) -> Result<BooleanBuffer> {
        let fresh = self.delete(row_ids, new)?;
        new.map_or(Ok(()), |new| self.insert(&new.filter(&fresh)))?;
        Ok(fresh)
    }

    /// The same, but the caller stores the new rows.
    pub fn delete(&mut self, row_ids: &Column, new: Option<&Batch>) -> Result<BooleanBuffer> {
        let groups = self.deleted.len();
        let fresh = pack_bits(row_ids.len(), |row| {
            let id = row_ids.int(row) as u64;
            let bits = self.deleted.entry(id >> 32).or_insert_with(|| vec![0; GROUP_ROWS / 64]);
            let (word, bit) = (&mut bits[id as u32 as usize / 64], 1 << (id % 64));
            let is_fresh = std::mem::replace(word, *word | bit) & bit == 0;
            if let Some(owner) = self.owners.get(&(id >> 32)).filter(|_| is_fresh) {
                self.tallies.entry(*owner).or_default().deleted += 1;
            }
            is_fresh
        });
        self.reserve(((self.deleted.len() - groups) * GROUP_ROWS / 8) as u64)?;
        if self.catalog.has_foreign_keys() {
            self.replacements.push(Replacement {
                table: self.table().clone(),
                ids: row_ids.filter(&fresh),
                new: new.map(|new| new.filter(&fresh)),
            });
        }
        Ok(fresh)
    }

    pub fn rows_deleted(&self, table: &Table) -> u64 {
        let words = table.heap.groups.iter().filter_map(|group| self.deleted.get(&group.id)).flatten();
        words.map(|word| u64::from(word.count_ones())).sum()
    }
}
