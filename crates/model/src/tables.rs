//! What a database holds, as `db.tables()` lists it.

use serde::{Deserialize, Serialize};

/// A table or a view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableSummary {
    pub schema: String,
    pub name: String,
    /// As a query writes it: quoted if need be, and with its schema unless the search path finds it.
    pub sql: String,
    /// `table`, `partitioned table`, `foreign table` or `view`, as psql's `\d` says.
    pub kind: String,
    /// Empty for a partition, which has its parent's.
    pub columns: Vec<ColumnSummary>,
    /// With those of its partitions. `None` for a view, and if any are on a real server.
    pub row_count: Option<u64>,
    /// The server of a foreign table.
    pub server: Option<String>,
    /// How many tables it is a partition of, at any remove. Partitions follow their parent in the list.
    pub depth: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnSummary {
    pub name: String,
    /// Quoted if need be.
    pub sql: String,
    #[serde(rename = "type")]
    pub type_name: String,
}
