//! ANALYZE's sample of the tables on real servers. They draw it, so that only the sample is sent and held.

use std::rc::Rc;

use crate::batch::Batch;
use crate::catalog::{Catalog, Table};
use crate::exec::Executor;
use crate::expr::quote_ident;
use crate::runtime::Reservation;
use crate::storage;
use crate::types::{Error, Result, Type};

/// Where rows are so wide that the sample would have more text than this, it has fewer rows.
const MOST_TEXT_BYTES: f64 = 64e6;

#[derive(Default)]
pub struct RealSample<'a> {
    /// Of the whole tables.
    pub rows: u64,
    pub pages: f64,
    /// The share of the rows that was drawn.
    pub share: f64,
    pub batches: Vec<(&'a Table, Batch)>,
}

/// Draws the real tables' part of `wanted` rows, where other tables have `other_rows`.
pub async fn draw<'a>(
    executor: &Executor,
    catalog: &Catalog,
    tables: &[&'a Rc<Table>],
    (wanted, other_rows): (u64, u64),
    memory: &mut Reservation,
) -> Result<RealSample<'a>> {
    let query = async |table: &Table, select: &str, tail: &str, types: &[Type], take: &mut dyn FnMut(Batch) -> _| {
        let foreign = table.foreign.as_ref().ok_or_else(|| Error::internal("the table is not foreign"))?;
        let (schema, name) = (quote_ident(&foreign.remote_schema), quote_ident(&foreign.remote_name));
        let sql = format!("SELECT {select} FROM {schema}.{name}{tail}");
        executor.shards().query(catalog.server(&foreign.server)?, sql, types, take).await
    };

    let (mut counts, mut text_bytes) = (Vec::new(), 0.0);
    for table in tables {
        let lengths = columns(table).filter(|(_, ty)| ty.is_text());
        let lengths: String = lengths.map(|(name, _)| format!(" + COALESCE(sum(octet_length({name})), 0)")).collect();
        let mut count = 0;
        let mut take = |totals: Batch| {
            (count, text_bytes) = (totals.columns[0].int(0) as u64, text_bytes + totals.columns[1].float(0));
            Ok(())
        };
        query(table, &format!("count(*), 0{lengths}"), "", &[Type::Int8, Type::Float8], &mut take).await?;
        counts.push(count);
    }

    let rows = counts.iter().sum();
    let share = (wanted as f64 / (rows + other_rows) as f64).min(MOST_TEXT_BYTES / text_bytes).min(1.0);
    let mut sample = RealSample { rows, share, ..RealSample::default() };
    for (table, count) in tables.iter().zip(counts) {
        let (names, types): (Vec<_>, Vec<_>) = columns(table).unzip();
        // The limit is for a table that has grown since it was counted.
        let tail = format!(" WHERE random() < {share} LIMIT {}", (2.0 * share * count as f64) as u64 + 100);
        let mut take = |batch: Batch| {
            memory.grow(2 * batch.bytes())?;
            sample.pages += storage::pages(&batch) / share;
            sample.batches.push((table, batch));
            Ok(())
        };
        query(table, &names.join(", "), &tail, &types, &mut take).await?;
    }
    sample.pages = sample.pages.ceil();
    Ok(sample)
}

/// Each column as a query reads it.
fn columns(table: &Table) -> impl Iterator<Item = (String, Type)> {
    table.columns.iter().map(|column| {
        let cast = if column.ty.is_text() { "::text" } else { "" };
        (quote_ident(column.remote_name()) + cast, column.ty)
    })
}
