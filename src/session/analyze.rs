//! ANALYZE, by PostgreSQL's methods, on a sample that is the same on every run.

use std::rc::Rc;

use fanin_syntax::ast::{Name, Options, QualifiedName};

use super::explain::{flag, unrecognized};
use super::sample;
use super::task::Task;
use crate::batch::{Batch, Column, set_rows};
use crate::catalog::{Catalog, ColumnStatistics, Relation, Statistics, Table, TableColumn};
use crate::kernel::{Order, mark_changes, sort_rows};
use crate::runtime::Work;
use crate::sql::Context;
use crate::storage::datum_width;
use crate::types::{Result, Type};

/// Rows sampled for each unit of the statistics target.
const ROWS_PER_TARGET: u64 = 300;

impl Task<'_> {
    /// VACUUM alone has nothing to do, since no dead row is ever kept.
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
        let (before, context) = (self.session.catalog(), self.session.context(&[]));
        // As in PostgreSQL, a foreign table is analyzed only if it or its parent is named.
        let all = before.schemas().filter(|_| names.is_empty()).flat_map(|schema| before.relations_in(schema));
        let local = |relation| {
            if let Relation::Table(table) = relation { table.foreign.is_none().then_some(table) } else { None }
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
        for table in tables.into_iter().filter(|_| wanted) {
            let statistics = Rc::new(self.statistics(before, table).await?);
            catalog.update(table.id, |table| table.statistics = Some(statistics))?;
        }
        self.keep(catalog)
    }

    async fn statistics(&self, catalog: &Catalog, table: &Rc<Table>) -> Result<Statistics> {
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
            let chosen = sampler.choose(group.batch.rows);
            memory.grow(2 * group.bytes() * chosen.len() as u64 / group.batch.rows.max(1) as u64)?;
            for (column, parts) in table.columns.iter().zip(&mut parts) {
                let position = position_in(holder, column);
                parts.extend(position.map(|position| group.batch.columns[position].take(&chosen)));
            }
            pacer.charge(Work::Copy, (chosen.len() * parts.len()) as u64);
            pacer.pause().await;
        }
        let mut columns = Vec::new();
        for ((column, parts), target) in table.columns.iter().zip(parts).zip(targets) {
            let sample = if parts.is_empty() { Column::nulls_of(column.ty, 0) } else { Column::concat(&parts)? };
            columns.push(summarize(&sample, column.ty, rows as f64, target as usize));
            pacer.charge(Work::Compare, sample.len() as u64 * u64::from(sample.len().max(2).ilog2()));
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
    holder.position(&column.name).filter(|at| holder.columns[*at].ty.base() == column.ty.base())
}

/// Knuth's selection sampling: each row is taken with the chance that leaves every sample equally likely.
struct Sampler {
    wanted: u64,
    left: u64,
    state: u64,
}

impl Sampler {
    fn choose(&mut self, rows: usize) -> Vec<u32> {
        let take = |_: &u32| {
            self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let taken = ((self.state >> 32) * self.left) >> 32 < self.wanted;
            self.wanted -= u64::from(taken);
            self.left -= 1;
            taken
        };
        (0..rows as u32).filter(take).collect()
    }
}

fn summarize(sample: &Column, ty: Type, table_rows: f64, target: usize) -> ColumnStatistics {
    let values = sample.nulls().map_or_else(|| sample.clone(), |nulls| sample.filter(nulls.inner()));
    let (sampled, count) = (sample.len() as f64, values.len());
    let null_fraction = (sampled - count as f64) / sampled.max(1.0);
    let bytes: u64 = (0..count).map(|row| datum_width(&values, row) as u64).sum();
    let width = bytes.checked_div(count as u64).map_or(ty.fixed_width().unwrap_or(0), |width| width as u32);
    let mut statistics = ColumnStatistics {
        null_fraction,
        width,
        distinct: 0.0,
        most_common: Vec::new(),
        histogram: Vec::new(),
        correlation: 0.0,
    };
    if count == 0 {
        return statistics;
    }
    let order = [Order::ascending(ty)];
    let mut sorted = sort_rows(std::slice::from_ref(&values), &order, count);
    let in_order = Batch::new(vec![values], count).take(&sorted);
    let mut starts = set_rows(&mark_changes(&order, &in_order.columns, count));
    starts.retain(|start| *start > 0);
    // Each run of equal values, as its start and its length.
    let edges: Vec<_> = [0].into_iter().chain(starts.into_iter().map(|start| start as usize)).chain([count]).collect();
    let runs: Vec<_> = edges.windows(2).map(|edge| (edge[0], edge[1] - edge[0])).collect();
    runs.iter().for_each(|(start, length)| sorted[*start..start + length].sort_unstable());
    statistics.correlation = correlation(&sorted);

    let distinct = estimate_distinct(&runs, count as f64, table_rows * (1.0 - null_fraction));
    statistics.distinct = if distinct > 0.1 * table_rows { -distinct / table_rows } else { distinct };
    let mut common: Vec<_> = runs.iter().copied().filter(|(_, length)| *length > 1).collect();
    common.sort_unstable_by_key(|(start, length)| (std::cmp::Reverse(*length), *start));
    common.truncate(target);
    if common.len() < runs.len() || statistics.distinct < 0.0 {
        common.truncate(significant(&common, sampled, table_rows, distinct, null_fraction));
    }
    let value = |position: usize| in_order.columns[0].value(position);
    statistics.most_common = common.iter().map(|(start, length)| (value(*start), *length as f64 / sampled)).collect();

    common.sort_unstable();
    let others = runs.iter().filter(|run| common.binary_search(run).is_err());
    let rest: Vec<_> = others.flat_map(|(start, length)| *start..start + length).collect();
    let bounds = (runs.len() - common.len()).min(target + 1) as u64;
    if bounds > 1 {
        let bound = |number: u64| value(rest[(number * (rest.len() as u64 - 1) / (bounds - 1)) as usize]);
        statistics.histogram = (0..bounds).map(bound).collect();
    }
    statistics
}

/// The estimator of Haas and Stokes, from how many values were seen just once.
fn estimate_distinct(runs: &[(usize, usize)], sampled: f64, rows: f64) -> f64 {
    let (seen, once) = (runs.len() as f64, runs.iter().filter(|(_, length)| *length == 1).count() as f64);
    if once == seen {
        return rows;
    }
    (sampled * seen / (sampled - once + once * sampled / rows)).max(seen).min(rows).round()
}

/// How many of the commonest values are clearly commoner than the planner would assume without them.
fn significant(common: &[(usize, usize)], sampled: f64, rows: f64, distinct: f64, null_fraction: f64) -> usize {
    let mut before: f64 = common.iter().map(|(_, length)| *length as f64).sum();
    let stands_out = |(rank, (_, length)): &(usize, &(usize, usize))| {
        let count = *length as f64;
        before -= count;
        let assumed = (1.0 - before / sampled - null_fraction).clamp(0.0, 1.0) / (distinct - *rank as f64).max(1.0);
        let in_table = rows * count / sampled;
        let variance = sampled * in_table * (rows - in_table) * (rows - sampled) / (rows * rows * (rows - 1.0));
        sampled == rows || count > assumed * sampled + 2.0 * variance.sqrt() + 0.5
    };
    common.iter().enumerate().rfind(stands_out).map_or(0, |(rank, _)| rank + 1)
}

/// Between the rows' places in the table and their places in order.
fn correlation(sorted: &[u32]) -> f64 {
    let count = sorted.len() as f64;
    let products: f64 = sorted.iter().enumerate().map(|(rank, row)| rank as f64 * f64::from(*row)).sum();
    let (sum, squares) = ((count - 1.0) * count / 2.0, (count - 1.0) * count * (2.0 * count - 1.0) / 6.0);
    if count < 2.0 { 0.0 } else { (count * products - sum * sum) / (count * squares - sum * sum) }
}
