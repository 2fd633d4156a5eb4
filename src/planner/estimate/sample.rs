//! A quick look at a column that was never analysed.
//!
//! PostgreSQL guesses until autovacuum has been by. Nothing comes by here, and guesses multiply into ruinous join
//! orders, so a query with joins pays for a small sample.

use std::rc::Rc;

use crate::catalog::{Catalog, ColumnStatistics, Table};
use crate::types::{Type, Value};

const SAMPLE_ROWS: u64 = 512;
const BUCKETS: usize = 100;

/// `None` if the table is empty.
pub fn sample(catalog: &Catalog, table: &Rc<Table>, position: usize) -> Option<ColumnStatistics> {
    let column = &table.columns[position];
    let mut parts = Vec::new();
    for member in catalog.family(table) {
        let stored = catalog.backing(member);
        let position = stored.position(&column.name).filter(|found| stored.columns[*found].ty == column.ty)?;
        parts.extend(stored.heap.groups.iter().map(|group| &group.batch.columns[position]));
    }
    let rows: u64 = parts.iter().map(|part| part.len() as u64).sum();
    let taken = rows.min(SAMPLE_ROWS);
    let (mut values, mut repeats, mut part, mut start) = (Vec::new(), 0.0, 0, 0);
    for step in 0..taken {
        let (from, to) = (step * rows / taken, (step + 1) * rows / taken);
        let row = from + scramble(step) % (to - from);
        while row >= start + parts[part].len() as u64 {
            start += parts[part].len() as u64;
            part += 1;
        }
        let row = (row - start) as usize;
        let value = parts[part].value(row);
        if value != Value::Null {
            repeats += f64::from(row > 0 && parts[part].value(row - 1) == value);
            values.push(value);
        }
    }
    // Values that lie side by side seldom meet in a sample, but there are no more of them than there are runs.
    let runs = (values.len() as f64 - repeats) * rows as f64 / taken as f64;
    (taken > 0).then(|| summarise(values, column.ty, taken as f64, rows as f64, runs))
}

fn scramble(step: u64) -> u64 {
    let mixed = (step + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ (mixed >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 32
}

fn summarise(mut values: Vec<Value>, ty: Type, taken: f64, rows: f64, runs: f64) -> ColumnStatistics {
    values.sort_by(|a, b| a.compare(b, ty));
    let alike: Vec<&[Value]> = values.chunk_by(|a, b| a == b).collect();
    let (present, seen) = (values.len() as f64, alike.len() as f64);
    let once = alike.iter().filter(|run| run.len() == 1).count() as f64;
    // The estimator of Haas and Stokes, as in ANALYZE.
    let mut distinct = (present * seen / (present - once + once * taken / rows)).min(runs);
    if let (Some(Value::Int(least)), Some(Value::Int(greatest))) = (values.first(), values.last()) {
        distinct = distinct.min(*greatest as f64 - *least as f64 + 1.0);
    }
    let is_common = |run: &&[Value]| run.len() as f64 >= (taken / BUCKETS as f64).max(2.0);
    let most_common = alike.iter().copied().filter(is_common).map(|run| (run[0].clone(), run.len() as f64 / taken));
    let rest: Vec<&Value> = alike.iter().copied().filter(|run| !is_common(run)).flatten().collect();
    let buckets = rest.len().saturating_sub(1).min(BUCKETS);
    let bounds = (0..=buckets).filter(|_| buckets > 0).map(|bound| rest[bound * (rest.len() - 1) / buckets].clone());
    ColumnStatistics {
        null_fraction: 1.0 - present / taken,
        width: 0,
        distinct: distinct.max(seen),
        most_common: most_common.collect(),
        histogram: bounds.collect(),
        correlation: 0.0,
    }
}
