//! What a database holds, as `db.tables()` and `db.servers()` list it.

use serde::{Deserialize, Serialize};

/// A table or a view.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// The size of the rows that `row_count` counts, as fanin keeps them.
    pub bytes: u64,
    /// `sharded` or `reference`, if a function has distributed it.
    pub distribution: Option<String>,
    /// Its shard key, or else the one column by which it or its parent is partitioned.
    pub key: Option<String>,
    /// The commonest values of `key`, each with its share of the rows, as of the last ANALYZE.
    pub common_keys: Vec<(String, f64)>,
    /// How many rows each of its rows stands for, which is 1 unless it has a pretend size.
    pub growth: f64,
    /// Whether `create_distributed_table` would take it.
    pub is_distributable: bool,
    /// Those that are enforced. A partition lists none.
    pub keys: Vec<KeySummary>,
}

/// A primary, unique or foreign key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeySummary {
    pub name: String,
    /// `primary key`, `unique constraint`, `unique index` or `foreign key`.
    pub kind: String,
    /// Without those of its parts that are expressions.
    pub columns: Vec<String>,
    /// For a foreign key: the other table, as a query writes it, and its columns.
    pub references: Option<(String, Vec<String>)>,
}

/// A simulated server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServerSummary {
    pub name: String,
    pub rtt_ms: f64,
    /// As they were written.
    pub options: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnSummary {
    pub name: String,
    /// Quoted if need be.
    pub sql: String,
    #[serde(rename = "type")]
    pub type_name: String,
}
