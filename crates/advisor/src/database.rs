//! The engine, as the advisor sees it: the calls that the Rust and the JavaScript API both have.

use fanin_model::{ErrorReport, Record, TableSummary};
use serde::{Deserialize, Serialize};

pub type Result<T, E = Stop> = std::result::Result<T, E>;

/// Why there is no advice.
#[derive(Debug, Serialize)]
pub enum Stop {
    /// The database's script failed.
    Script(ErrorReport),
    Refused(String),
    /// By a cancel, or because the engine is gone. The [`Database`] knows which.
    Interrupted,
}

/// What the records of a run must hold.
#[derive(Clone, Copy)]
pub struct Keep {
    pub rows: usize,
    pub plans: bool,
}

impl Keep {
    pub(crate) const NOTHING: Keep = Keep { rows: 0, plans: false };
    pub(crate) const ROWS: Keep = Keep { rows: 10_000, plans: false };
    pub(crate) const PLANS: Keep = Keep { rows: 20, plans: true };
}

#[derive(Deserialize)]
pub struct Outcome {
    /// Of the statements that succeeded.
    pub records: Vec<Record>,
    pub error: Option<ErrorReport>,
}

/// An empty database on the virtual clock.
#[expect(async_fn_in_trait, reason = "an engine stays on one thread")]
pub trait Database {
    async fn run(&mut self, script: &str, keep: Keep) -> Result<Outcome>;

    async fn tables(&mut self) -> Result<Vec<TableSummary>>;

    /// `false` inside a transaction.
    async fn checkpoint(&mut self) -> Result<bool>;

    async fn restore(&mut self) -> Result<()>;

    /// The statements of these records, for real PostgreSQL.
    async fn export(&mut self, records: &[Record]) -> Result<String>;
}

pub(crate) type Row = Vec<Option<String>>;

/// A query that fails has no rows.
pub(crate) async fn query(database: &mut impl Database, sql: &str) -> Result<Vec<Row>> {
    Ok(database.run(sql, Keep::ROWS).await?.records.pop().map_or(Vec::new(), |record| record.rows))
}

/// The first value of a query's first row.
pub(crate) async fn value(database: &mut impl Database, sql: &str) -> Result<Option<String>> {
    Ok(query(database, sql).await?.into_iter().flatten().next().flatten())
}

/// Whether an error comes of the values, as a duplicate key does, and not of the statement.
pub(crate) fn is_in_data(sqlstate: &str) -> bool {
    sqlstate.starts_with("22") || sqlstate.starts_with("23")
}
