//! The outcome of one statement: a line of `fanin run --format json`, or an item of `db.run()`.

use serde::{Deserialize, Serialize};

use crate::rows::RowTrace;
use crate::workload::Workload;
use crate::{Plan, PlanNode, Trace};

/// Which clock timed a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    #[default]
    Real,
    Virtual,
}

impl Clock {
    /// The word that must stand beside every time taken on this clock.
    pub fn label(self) -> &'static str {
        match self {
            Clock::Real => "measured",
            Clock::Virtual => "simulated",
        }
    }
}

/// Whose plans and prices apply: the setting `fanin.engine`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Postgres,
    #[default]
    Fanin,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Engine::Postgres => "postgres",
            Engine::Fanin => "fanin",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// PostgreSQL's command tag without its count: `SELECT`, `CREATE TABLE`, `EXPLAIN`.
    pub command: String,
    pub columns: Vec<Field>,
    /// Values as PostgreSQL prints them. Shorter than `row_count` if the caller set a limit.
    pub rows: Vec<Vec<Option<String>>>,
    /// Rows returned or changed.
    pub row_count: u64,
    /// From sending the statement until the client has control back.
    pub elapsed_ms: f64,
    pub clock: Clock,
    pub engine: Engine,
    /// Whether its times, bytes and round trips are those of tables at their pretend sizes. Its rows are the samples'.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub scaled: bool,
    /// Whether it wrote to shards without waiting for the round trips that this takes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub omits_network: bool,
    /// The statement, after psql variables were replaced.
    pub sql: String,
    /// The script line on which the statement starts, from 1.
    pub line: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// Whether it changed rows or definitions, or drew from `random()`, so that later statements may answer differently.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_effects: bool,
    /// The file that a COPY read, or that `\i` ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Present for a statement that PostgreSQL would need Citus for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plain_sql: Option<PlainSql>,
    /// Present for a statement that planned a query.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    /// Present for a statement that ran a query.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    /// Present for a query under `fanin.trace_rows`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_trace: Option<Box<RowTrace>>,
    /// Present for `\workload`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<Box<Workload>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ErrorReport>,
}

/// What does the same as a statement with postgres_fdw alone, and what that leaves out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlainSql {
    pub statements: Vec<String>,
    pub omissions: Vec<String>,
}

impl Record {
    /// Whose time it is. What is measured is always fanin's, even on PostgreSQL's plan.
    pub fn whose(&self) -> &'static str {
        match (self.clock, self.engine, self.scaled) {
            (Clock::Real, Engine::Postgres, _) => "fanin on PostgreSQL’s plan",
            (_, Engine::Postgres, true) => "PostgreSQL, scaled",
            (_, Engine::Postgres, false) => "PostgreSQL",
            (_, Engine::Fanin, true) => "fanin, scaled",
            (_, Engine::Fanin, false) => "fanin",
        }
    }

    /// ` for PostgreSQL`, to follow a time. It is empty for fanin's own engine on the real clock.
    pub fn for_whom(&self) -> String {
        let is_usual = (self.clock, self.engine) == (Clock::Real, Engine::Fanin);
        let whom = if is_usual { String::new() } else { format!(" for {}", self.whose()) };
        whom + if self.omits_network { " without the network" } else { "" }
    }

    /// The words that must stand beside its times: `measured`, or `simulated for PostgreSQL`.
    pub fn label(&self) -> String {
        self.clock.label().to_owned() + &self.for_whom()
    }

    /// The plan's nodes, in EXPLAIN's order.
    pub fn nodes(&self) -> Vec<&PlanNode> {
        let mut nodes = Vec::new();
        let mut pending: Vec<_> = self.plan.iter().map(|plan| &plan.root).collect();
        while let Some(node) = pending.pop() {
            nodes.push(node);
            pending.extend(node.children.iter().rev());
        }
        nodes
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    /// PostgreSQL's name for the type, such as `integer` or `numeric(15,2)`.
    #[serde(rename = "type")]
    pub type_name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ErrorReport {
    pub sqlstate: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The offending token, or else the start of the statement.
    pub position: Place,
}

/// A place in the script. Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

/// How far a script has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The line and first words of the statement that is running.
    pub line: u32,
    pub statement: String,
    /// The file that `\i` is running, if any. `line` and `script_done` are then of that file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The share of the script's text that has been run, from 0 to 1.
    pub script_done: f64,
    /// Rows that the statement has read so far, and about how many it will read; 0 if that is unknown.
    pub rows_done: u64,
    pub rows_expected: u64,
}
