//! What ANALYZE learns about a table, and how it is worked out from a sample, by PostgreSQL's methods.

use serde::{Deserialize, Serialize};

use super::TableColumn;
use crate::batch::{Batch, Column, set_rows};
use crate::kernel::{Order, mark_changes, sort_rows};
use crate::storage::datum_width;
use crate::types::{Type, Value, sort_by};

/// The widths of a row's columns must add up without overflow.
const MOST_WIDTH: u32 = 1 << 20;

/// What ANALYZE found in a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statistics {
    /// `reltuples`.
    pub rows: f64,
    /// `relpages`.
    pub pages: f64,
    /// By position. Columns that were added since have none.
    pub columns: Vec<ColumnStatistics>,
}

/// A row of `pg_stats`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ColumnStatistics {
    /// The share of rows that are NULL.
    pub null_fraction: f64,
    /// The average of the others, in bytes.
    pub width: u32,
    /// A count, or if negative a share of the rows.
    pub distinct: f64,
    /// Each with its share of the rows.
    pub most_common: Vec<(Value, f64)>,
    /// Bounds between which the other values fall in equal numbers.
    pub histogram: Vec<Value>,
    /// How nearly the rows are stored in order, from -1 to 1.
    pub correlation: f64,
}

impl Statistics {
    /// Whether ANALYZE could have found this in a table with these columns. The planner takes that for granted.
    pub(crate) fn fit(&self, columns: &[TableColumn]) -> bool {
        let is_share = |share: f64| (0.0..=1.0).contains(&share);
        let is_count = |count: f64| (0.0..1e18).contains(&count);
        let fits = |(own, column): (&ColumnStatistics, &TableColumn)| {
            let mut values = own.most_common.iter().map(|(value, _)| value).chain(&own.histogram);
            values.all(|value| !value.is_null() && value.is_of(column.ty))
                && own.most_common.iter().all(|(_, share)| is_share(*share))
                && own.histogram.len() != 1
                && own.width <= MOST_WIDTH
                && is_share(own.null_fraction)
                && is_count(own.distinct + 1.0)
                && own.correlation.abs() < 1.001
        };
        is_count(self.rows)
            && is_count(self.pages)
            && self.columns.len() <= columns.len()
            && self.columns.iter().zip(columns).all(fits)
    }
}

/// `target` is the most common values, and the most buckets of the histogram, that are kept.
pub fn summarize(sample: &Column, ty: Type, table_rows: f64, target: usize) -> ColumnStatistics {
    let values = sample.nulls().map_or_else(|| sample.clone(), |nulls| sample.filter(nulls.inner()));
    let (sampled, count) = (sample.len() as f64, values.len());
    let null_fraction = (sampled - count as f64) / sampled.max(1.0);
    let bytes: u64 = (0..count).map(|row| datum_width(&values, row) as u64).sum();
    let width = bytes.checked_div(count as u64).map_or(ty.fixed_width().unwrap_or(0), |width| width as u32);
    let mut statistics = ColumnStatistics { null_fraction, width, ..ColumnStatistics::default() };
    if count == 0 {
        return statistics;
    }
    let order = [Order::ascending(ty)];
    let sorted = sort_rows(std::slice::from_ref(&values), &order, count);
    let in_order = Batch::new(vec![values], count).take(&sorted);
    let mut starts = set_rows(&mark_changes(&order, &in_order.columns, count));
    starts.retain(|start| *start > 0);
    // Each run of equal values, as its start and its length.
    let edges: Vec<_> = [0].into_iter().chain(starts.into_iter().map(|start| start as usize)).chain([count]).collect();
    let runs: Vec<_> = edges.windows(2).map(|edge| (edge[0], edge[1] - edge[0])).collect();
    statistics.correlation = correlation(&sorted);

    let distinct = estimate_distinct(&runs, count as f64, table_rows * (1.0 - null_fraction));
    statistics.distinct = if distinct > 0.1 * table_rows { -distinct / table_rows } else { distinct };
    let mut common: Vec<_> = runs.iter().copied().filter(|(_, length)| *length > 1).collect();
    sort_by(&mut common, |(_, a), (_, b)| b.cmp(a));
    common.truncate(target);
    if common.len() < runs.len() || statistics.distinct < 0.0 {
        common.truncate(significant(&common, sampled, table_rows, distinct, null_fraction));
    }
    let value = |position: usize| in_order.columns[0].value(position);
    statistics.most_common = common.iter().map(|(start, length)| (value(*start), *length as f64 / sampled)).collect();

    sort_by(&mut common, Ord::cmp);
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
