//! ANALYZE, by PostgreSQL's methods, on a sample that is the same on every run.

use std::rc::Rc;

use fanin_syntax::ast::{Name, Options, QualifiedName};

use super::explain::{flag, unrecognized};
use super::loaders::loaders;
use super::sample;
use super::task::Task;
use crate::batch::Column;
use crate::catalog::{Catalog, Relation, Statistics, Table, TableColumn, summarize};
use crate::runtime::Work;
use crate::sql::{Context, check_served};
use crate::storage::RowGroup;
use crate::types::Result;

/// Rows sampled for each unit of the statistics target.
const ROWS_PER_TARGET: u64 = 300;

impl Task<'_> {
    /// VACUUM alone only changes estimates, since no dead row is ever kept.
    pub(super) async fn analyze(
        &mut self,
        names: &[(QualifiedName, Vec<Name>)],
        vacuum: bool,
        options: &Options,
    ) -> Result<()> {
        let mut wanted = !vacuum;
        for (name, value) in options {
            match name.text.as_str() {
                "analyze" | "analyse" if vacuum => wanted = flag(name, value)?,
                "full" | "freeze" | "parallel" | "index_cleanup" | "truncate" if vacuum => {}
                "verbose" | "skip_locked" | "buffer_usage_limit" => {}
                _ => return Err(unrecognized(if vacuum { "VACUUM" } else { "ANALYZE" }, name)),
            }
        }
        let before = &if self.session.needs_samples() {
            (loaders(&**self.session.host()).await?.invent_samples)(self).await?
        } else {
            self.session.catalog().clone()
        };
        let context = self.session.context(&[]);
        // As in PostgreSQL, a foreign table is analyzed only if it or its parent is named. A distributed table's shards always are.
        let all = before.schemas().filter(|_| names.is_empty()).flat_map(|schema| before.relations_in(schema));
        let local = |relation| {
            if let Relation::Table(table) = relation {
                (table.foreign.is_none() || table.is_shard).then_some(table)
            } else {
                None
            }
        };
        let mut tables: Vec<_> = all.filter_map(local).collect();
        for (name, columns) in names {
            if let Some(Relation::View(_)) = context.relation(name) {
                self.record.notices.push(format!("skipping \"{}\": a view cannot be analyzed or vacuumed", name.text));
                continue;
            }
            let table = context.table(name)?;
            Context::column_list(table, columns)?;
            tables.extend(before.family(table));
        }
        let mut catalog = before.clone();
        for table in tables.iter().filter(|table| vacuum && table.awaits_vacuum) {
            catalog.update(table.id, |table| table.awaits_vacuum = false)?;
        }
        for table in tables.into_iter().filter(|_| wanted) {
            check_served(table, before.backing(table), false)?;
            let statistics = Rc::new(self.statistics(before, table).await?);
            catalog.update(table.id, |table| table.statistics = Some(statistics))?;
        }
        if self.session.settings().is_postgres() {
            self.load_shards_and_keep(catalog).await
        } else {
            self.keep(catalog)
        }
    }

    pub(super) async fn statistics(&self, catalog: &Catalog, table: &Rc<Table>) -> Result<Statistics> {
        let (pacer, mut memory) = (self.session.executor.pacer(), self.session.executor.memory().reservation());
        let default = self.session.settings().default_statistics_target;
        let targets: Vec<_> = table.columns.iter().map(|column| column.statistics_target.unwrap_or(default)).collect();
        let (real, holders): (Vec<_>, Vec<_>) = catalog.holders(table).into_iter().partition(|it| catalog.is_real(it));
        let rows: u64 = holders.iter().map(|holder| holder.heap.rows()).sum();
        let wanted = ROWS_PER_TARGET * u64::from(targets.iter().copied().max().unwrap_or(0).max(1));

        let real = sample::draw(&self.session.executor, catalog, &real, (wanted, rows), &mut memory).await?;
        let mut parts = vec![Vec::new(); table.columns.len()];
        for (holder, batch) in &real.batches {
            for (column, parts) in table.columns.iter().zip(&mut parts) {
                parts.extend(position_in(holder, column).map(|position| batch.columns[position].clone()));
            }
        }
        let wanted = if real.rows > 0 { (real.share * rows as f64) as u64 } else { wanted };
        let mut sampler = Sampler { wanted, left: rows, state: 0 };
        let rows = rows + real.rows;
        for (holder, group) in
            holders.iter().flat_map(|holder| holder.heap.groups.iter().map(move |group| (holder, group)))
        {
            let chosen = sampler.choose(group);
            memory.grow(2 * group.bytes() * chosen.len() as u64 / group.batch.rows.max(1) as u64)?;
            let batch = group.take(&chosen).await?;
            for (column, parts) in table.columns.iter().zip(&mut parts) {
                parts.extend(position_in(holder, column).map(|position| batch.columns[position].clone()));
            }
            pacer.charge(Work::Copy, (chosen.len() * parts.len()) as u64);
            pacer.pause().await;
        }
        let mut columns = Vec::new();
        for ((column, parts), target) in table.columns.iter().zip(parts).zip(targets) {
            let sample = if parts.is_empty() { Column::nulls_of(column.ty, 0) } else { Column::concat(&parts)? };
            columns.push(summarize(&sample, column.ty, rows as f64, target as usize));
            let comparisons = sample.len() as u64 * u64::from(sample.len().max(2).ilog2());
            pacer.charge(Work::Compare, comparisons);
            pacer.charge(Work::SortTie, comparisons);
            pacer.pause().await;
        }
        Ok(Statistics {
            rows: rows as f64,
            pages: real.pages + holders.iter().map(|holder| holder.pages()).sum::<f64>(),
            columns,
        })
    }
}

/// A local table that a foreign one serves need not match it.
fn position_in(holder: &Table, column: &TableColumn) -> Option<usize> {
    let name = if holder.foreign.is_some() { &column.name } else { column.remote_name() };
    holder.position(name).filter(|at| holder.columns[*at].ty.base() == column.ty.base())
}

/// Knuth's selection sampling: each row is taken with the chance that leaves every sample equally likely.
struct Sampler {
    wanted: u64,
    left: u64,
    state: u64,
}

impl Sampler {
    fn choose(&mut self, group: &RowGroup) -> Vec<u32> {
        let take = |_: &u32| {
            self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let taken = ((self.state >> 32) * self.left) >> 32 < self.wanted;
            self.wanted -= u64::from(taken);
            self.left -= 1;
            taken
        };
        (0..group.batch.rows as u32).filter(|row| group.is_live(*row)).filter(take).collect()
    }
}
