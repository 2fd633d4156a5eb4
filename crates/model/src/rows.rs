//! The rows themselves of a small query, as `fanin.trace_rows` records them.

use serde::{Deserialize, Serialize};

/// Values as PostgreSQL prints them.
pub type Row = Vec<Option<String>>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RowTrace {
    /// In the order in which they happened on the coordinator.
    pub steps: Vec<RowStep>,
    /// Whether the query went on after the last step that there was room for.
    pub is_cut: bool,
    /// The small tables, as the query found them.
    pub tables: Vec<SmallTable>,
}

/// A node hands one row to its parent, or its filter drops one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowStep {
    pub node: u32,
    pub row: Row,
    pub is_dropped: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SmallTable {
    pub name: String,
    pub columns: Vec<String>,
    /// One for each partition, or else one for the whole table.
    pub parts: Vec<TablePart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TablePart {
    pub name: String,
    /// `None` on the coordinator.
    pub server: Option<String>,
    pub rows: Vec<Row>,
}

impl RowTrace {
    /// Whether a row was on another machine in an earlier trace.
    pub fn has_moved(&self, earlier: &RowTrace, table: &str, row: &Row) -> bool {
        let home = |trace: &RowTrace| {
            let parts = &trace.tables.iter().find(|known| known.name == table)?.parts;
            Some(parts.iter().find(|part| part.rows.contains(row))?.server.clone())
        };
        home(earlier).zip(home(self)).is_some_and(|(old, new)| old != new)
    }
}
