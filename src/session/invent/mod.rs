//! A dump with statistics and no data gets a made-up sample of each table, which pretends to have the real size.

mod statistics;
mod values;

use std::rc::Rc;

pub(super) use statistics::DumpedStatistics;
use statistics::DumpedTable;

use super::task::Task;
use super::write::{Rules, Writer};
use crate::batch::{Batch, Column};
use crate::catalog::{Catalog, Growth, ObjectId, Pretence, Table};
use crate::kernel::KeyTable;
use crate::types::Result;

/// For a table, or for all the partitions of one.
const SAMPLE_ROWS: f64 = 10_000.0;

impl Task<'_> {
    /// The catalog, with samples in the tables that the dump described.
    pub(super) async fn invent_samples(&mut self) -> Result<Catalog> {
        let mut catalog = self.session.catalog().clone();
        let (mut waiting, mut count) = (std::mem::take(&mut self.session.dumped_statistics).tables, 0);
        let all: Vec<_> = waiting.iter().map(|(id, dumped)| (root(&catalog, *id), dumped.rows)).collect();
        while !waiting.is_empty() {
            // A table comes after those that it refers to, unless they refer to it in turn.
            let is_ready = |id: &&ObjectId| {
                let lineage = catalog.table(**id).into_iter().flat_map(|table| catalog.lineage(table));
                let mut referenced = lineage.flat_map(|table| &table.foreign_keys).map(|key| key.table);
                referenced
                    .all(|other| other == root(&catalog, **id) || waiting.keys().all(|it| root(&catalog, *it) != other))
            };
            let Some(id) = waiting.keys().find(is_ready).or(waiting.keys().next()).copied() else { break };
            let empty = catalog.table(id).ok().filter(|table| table.heap.groups.is_empty()).cloned();
            let (Some(dumped), Some(table)) = (waiting.remove(&id), empty) else { continue };
            let root = root(&catalog, id);
            let total: f64 = all.iter().filter(|(other, _)| *other == root).map(|(_, rows)| rows).sum();
            let rows = (dumped.rows * (SAMPLE_ROWS / total).min(1.0)).ceil() as usize;
            match self.fill_with_sample(&catalog, &table, &dumped, rows).await {
                Ok(filled) => (catalog, count) = (filled, count + 1),
                Err(error) if error.state.is_fault() => return Err(error),
                Err(error) => self
                    .session
                    .summary()
                    .remark(format!("no sample could be made up for \"{}\": {}", table.name, error.message)),
            }
            let pretence =
                if root == id { Pretence::Known(growth(catalog.table(id)?, &dumped)) } else { Pretence::Rows(total) };
            catalog.update(root, |table| table.pretence = Some(pretence))?;
        }
        self.session.summary().remark(format!(
            "the dump has statistics and no data, so the rows of {} are made up, and their simulated times are scaled",
            crate::model::format::counted(count, "table")
        ));
        Ok(catalog)
    }

    /// Rows that a constraint refuses are left out.
    async fn fill_with_sample(
        &self,
        catalog: &Catalog,
        table: &Rc<Table>,
        dumped: &DumpedTable,
        rows: usize,
    ) -> Result<Catalog> {
        let mut batch = Batch::new(values::columns(table, dumped, rows), rows);
        refer_to_real_rows(catalog, table, dumped, &mut batch).await?;
        for key in table.indexes.iter().filter(|index| index.unique).filter_map(|index| index.columns()) {
            let types: Vec<_> = key.iter().map(|at| table.columns[*at].ty).collect();
            let has_nulls = key.iter().any(|at| batch.columns[*at].nulls().is_some());
            let mut kept = KeyTable::new(&types).insert(&batch.project(&key).columns, batch.rows).new_rows;
            if has_nulls {
                let is_null = |row: &u32| key.iter().any(|at| batch.columns[*at].is_null(*row as usize));
                kept.retain(|row| !is_null(row));
                kept.extend((0..batch.rows as u32).filter(is_null));
            }
            batch = batch.take(&kept);
        }
        let (root, rules) =
            (catalog.table(root(catalog, table.id))?, Rules { fires_triggers: false, ..self.session.write_rules() });
        let mut writer = Writer::new(catalog.clone(), &self.session.executor, &self.environment, rules);
        writer.aim(root.id, &[])?;
        let batch = writer.complete(batch.project(&root.positions_in(table)))?;
        let mut refusal = None;
        let mut refused = 0;
        for row in 0..batch.rows {
            if let Err(error) = writer.insert(&batch.slice(row, 1)) {
                (refused, refusal) = (refused + 1, Some(error));
            }
            self.session.executor.pacer().pause().await;
        }
        match refusal.filter(|error| refused == batch.rows || error.state.is_fault()) {
            Some(error) => Err(error),
            None => writer.finish().await,
        }
    }
}

/// The table itself, or the partitioned table at the top of its family.
fn root(catalog: &Catalog, id: ObjectId) -> ObjectId {
    catalog.table(id).ok().and_then(|table| catalog.lineage(table).last()).map_or(id, |table| table.id)
}

/// Gives each foreign key the values of rows that the other table's sample has. NULLs stay.
async fn refer_to_real_rows(catalog: &Catalog, table: &Table, dumped: &DumpedTable, batch: &mut Batch) -> Result<()> {
    for (number, key) in catalog.lineage(table).flat_map(|table| &table.foreign_keys).enumerate() {
        let referenced = catalog.table(key.table)?;
        let of_columns = |holder: &Table, rows: &Batch| {
            rows.project(&key.referenced.iter().filter_map(|name| holder.position(name)).collect::<Vec<_>>())
        };
        let mut parts = Vec::new();
        for holder in catalog.holders(referenced) {
            for group in &holder.heap.groups {
                parts.push(of_columns(holder, &group.fetch().await?.live()));
            }
        }
        parts.extend((key.table == table.id).then(|| of_columns(table, batch)));
        if parts.is_empty() {
            continue;
        }
        let (offered, first) = (Batch::concat(&parts)?, dumped.columns.get(&key.columns[0]));
        let share = first.map_or(1.0, |column| {
            column.distinct(dumped.rows) / (offered.rows as f64 * catalog.row_growth(referenced))
        });
        let used = ((offered.rows as f64 * share).ceil() as usize).clamp(1, offered.rows);
        let place = |row: usize| values::shuffled(row, batch.rows, number + 100) * used / batch.rows;
        let places: Vec<usize> = (0..batch.rows).map(place).collect();
        for (name, source) in key.columns.iter().zip(&offered.columns) {
            let Some(at) = table.position(name) else { continue };
            let (own, ty) = (&batch.columns[at], table.columns[at].ty);
            let value = |row| if own.is_null(row) { own.value(row) } else { source.value(places[row]) };
            batch.columns[at] = Column::from_values(&(0..batch.rows).map(value).collect::<Vec<_>>(), ty);
        }
    }
    Ok(())
}

fn growth(table: &Table, dumped: &DumpedTable) -> Growth {
    let rows = (dumped.rows / table.heap.rows().max(1) as f64).max(1.0);
    let values = |(at, column): (usize, &crate::catalog::TableColumn)| {
        let mut seen = KeyTable::new(&[column.ty]);
        table.heap.groups.iter().for_each(|group| drop(seen.insert(&group.batch.columns[at..=at], group.batch.rows)));
        dumped
            .columns
            .get(&column.name)
            .map_or(1.0, |it| (it.distinct(dumped.rows) / seen.len().max(1) as f64).clamp(1.0, rows))
    };
    Growth { rows, values: table.columns.iter().enumerate().map(values).collect() }
}
