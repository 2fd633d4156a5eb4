//! A quick look at a column that was never analysed.
//!
//! PostgreSQL guesses until autovacuum has been by. Nothing comes by here, and guesses multiply into ruinous join
//! orders, so a query with joins pays for a small sample.

use std::rc::Rc;

use fanin_model::Random;

use crate::batch::Column;
use crate::catalog::{Catalog, ColumnStatistics, Table, summarize};
use crate::storage::RowGroup;
use crate::types::Value;

const SAMPLE_ROWS: u64 = 512;
const BUCKETS: usize = 100;

/// `None` if the table is empty, or if its shards have yet to be asked for the rows.
pub fn sample(catalog: &Catalog, table: &Rc<Table>, position: usize) -> Option<ColumnStatistics> {
    let column = &table.columns[position];
    let mut parts = Vec::new();
    for member in catalog.family(table) {
        let stored = catalog.backing(member);
        let name = member.position(&column.name).map(|own| member.columns[own].remote_name())?;
        let position = stored.remote_position(name).filter(|found| stored.columns[*found].ty == column.ty)?;
        parts.extend(stored.heap.groups.iter().map(|group| (group, position, Vec::new())));
    }
    // The few rows that are only marked as deleted count too.
    let rows: u64 = parts.iter().map(|(group, ..)| group.batch.rows as u64).sum();
    let (taken, mut random) = (Some(rows.min(SAMPLE_ROWS)).filter(|taken| *taken > 0)?, Random(0));
    let (mut part, mut start) = (0, 0);
    for step in 0..taken {
        let (from, to) = (step * rows / taken, (step + 1) * rows / taken);
        let row = from + random.below((to - from) as usize) as u64;
        while row >= start + parts[part].0.batch.rows as u64 {
            start += parts[part].0.batch.rows as u64;
            part += 1;
        }
        let row = (row - start) as u32;
        parts[part].2.extend([row.saturating_sub(1), row]);
    }
    // Each sampled row comes after the one that is stored before it.
    parts.retain(|(.., pairs)| !pairs.is_empty());
    let read = |(group, position, pairs): &(&Rc<RowGroup>, usize, Vec<u32>)| match &group.deposit {
        Some(deposit) => Some(catalog.glimpse(deposit, pairs)?.columns[*position].clone()),
        None => Some(group.batch.columns[*position].take(pairs)),
    };
    let (mut values, mut run_starts) = (Vec::new(), 0.0);
    for (read, (.., pairs)) in parts.iter().map(read).collect::<Vec<_>>().into_iter().zip(&parts) {
        let read = read?;
        for place in (1..pairs.len()).step_by(2) {
            let value = read.value(place);
            run_starts += f64::from(!value.is_null() && (pairs[place] == 0 || read.value(place - 1) != value));
            values.push(value);
        }
    }
    let statistics = summarize(&Column::from_values(&values, column.ty), column.ty, rows as f64, BUCKETS);
    // Values that lie side by side seldom meet in a sample, but there are no more of them than there are runs.
    let mut most = (run_starts * rows as f64 / taken as f64).max(statistics.most_common.len().max(1) as f64);
    let integers = || values.iter().filter_map(|value| if let Value::Int(value) = value { Some(*value) } else { None });
    if let Some((least, greatest)) = integers().min().zip(integers().max()) {
        most = most.min(greatest as f64 - least as f64 + 1.0);
    }
    let distinct = if statistics.distinct < 0.0 { -statistics.distinct * rows as f64 } else { statistics.distinct };
    Some(ColumnStatistics { distinct: distinct.min(most), correlation: 0.0, ..statistics })
}
