//! What a file would load as, for showing before it does.

use std::collections::BTreeSet;

use crate::protocol::{Kind, Request};
use fanin_model::Field;
use serde::Serialize;

use crate::column::Batch;
use crate::refusal::Result;
use crate::{OnProgress, PIECE_ROWS, open};

const FIRST_ROWS: usize = 100;
const LAST_ROWS: usize = 5;

#[derive(Serialize)]
pub struct Report {
    pub format: String,
    pub columns: Vec<Field>,
    pub row_count: u64,
    /// The first rows.
    pub rows: Vec<Vec<Option<String>>>,
    /// The last few, which in a short file are among the first.
    pub last_rows: Vec<Vec<Option<String>>>,
    pub notices: Vec<String>,
    /// A column that would spread the rows evenly over shards.
    pub key: String,
}

fn last_of(batch: &Batch, count: usize) -> Vec<Vec<Option<String>>> {
    let row = |row| batch.columns.iter().map(|column| column.show(row)).collect();
    (batch.rows().saturating_sub(count)..batch.rows()).map(row).collect()
}

pub fn inspect(file: Vec<u8>, options: Vec<(String, String)>, on_progress: OnProgress) -> Result<Report> {
    let has_declared_types = options.iter().any(|(name, _)| name.eq_ignore_ascii_case("types"));
    let mut table = open(file, &Request { options, target: None }, on_progress)?;
    let first = table.rows.next(FIRST_ROWS)?;
    let (rows, mut last_rows) = (last_of(&first, FIRST_ROWS), last_of(&first, LAST_ROWS));
    // An inferred type is known to suit every row. A declared one is known only by loading.
    if !has_declared_types {
        table.rows.approach_end();
    }
    while let Some(batch) = Some(table.rows.next(PIECE_ROWS)?).filter(|batch| batch.rows() > 0) {
        last_rows.extend(last_of(&batch, LAST_ROWS));
        last_rows.drain(..last_rows.len().saturating_sub(LAST_ROWS));
    }

    let variety = |column: &usize| rows.iter().filter_map(|row| row[*column].as_ref()).collect::<BTreeSet<_>>().len();
    let columns = table.heading.columns;
    let is_flat = |kind| !matches!(kind, Kind::Jsonb | Kind::Array(_));
    let key = columns
        [(0..columns.len()).rev().max_by_key(|column| (is_flat(columns[*column].1), variety(column))).unwrap_or(0)]
    .0
    .clone();
    let columns = columns.into_iter().map(|(name, kind)| Field { name, type_name: kind.to_string() }).collect();
    Ok(Report {
        format: table.format,
        columns,
        row_count: table.heading.rows,
        rows,
        last_rows,
        notices: table.heading.notices,
        key,
    })
}
