//! What ANALYZE learns about a table.

use crate::types::Value;

#[derive(Clone, Debug)]
pub struct Statistics {
    pub rows: f64,
    pub pages: f64,
    pub columns: Vec<ColumnStatistics>,
}

/// A row of `pg_stats`.
#[derive(Clone, Debug)]
pub struct ColumnStatistics {
    pub null_fraction: f64,
    pub width: u32,
    /// A count, or if negative a share of the rows.
    pub distinct: f64,
    pub most_common: Vec<(Value, f64)>,
    pub histogram: Vec<Value>,
    pub correlation: f64,
}
