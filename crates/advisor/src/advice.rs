//! The answer, as plain data. In its sentences, whatever comes from the user's database stands between backticks.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Cluster;

/// Layouts whose throughputs are closer than this are a tie. Against real pgbench the clock is up to 3% off, and a
/// run of a few thousand transactions adds its own chance.
pub const TIE: f64 = 0.05;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub recommendation: String,
    /// The best first.
    pub layouts: Vec<Layout>,
    /// The rows of the grid. Those that take most of one machine's time come first.
    pub statements: Vec<Statement>,
    pub not_run: Vec<NotRun>,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub cluster: Cluster,
    /// The transactions a second at which `p99_ms` is taken.
    pub rate: Option<f64>,
    /// The words that must stand beside its times.
    pub label: String,
    /// For masking, since a column may be called what is also a word of SQL.
    pub column_names: BTreeSet<String>,
    /// Whether every layout has been tried, and whether nothing at all is left to run.
    pub is_ranked: bool,
    pub is_complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    /// Stays the same from one advice to the next of the same run.
    pub id: usize,
    /// The file or the script that it comes from.
    pub transaction: String,
    /// With the values that its cells were run with.
    pub sql: String,
    /// The share of all transactions that it belongs to, and its share of one machine's time.
    pub share: f64,
    pub time_share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NotRun {
    pub transaction: String,
    pub sql: String,
    pub share: f64,
    pub sqlstate: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// Stays the same from one advice to the next of the same run. One machine is 0.
    pub id: usize,
    pub name: String,
    /// Whether the database's script has it.
    pub is_own: bool,
    pub tables: BTreeMap<String, Placement>,
    pub tps: f64,
    /// How many clients reached that.
    pub clients: u32,
    /// Whether it is too close to the first layout to tell them apart.
    pub ties: bool,
    /// `None` until it is known, and if the layout cannot keep up with the rate.
    pub p99_ms: Option<f64>,
    pub bottleneck: String,
    /// The share of the transactions that fail on this layout alone, and that `tps` leaves out.
    pub failing_share: f64,
    pub skew: Option<Skew>,
    pub lost_constraints: Vec<Constraint>,
    pub multi_shard_writes: Vec<WideWrite>,
    pub scaling: Vec<Scale>,
    /// One for each statement.
    pub cells: Vec<Cell>,
    /// The statements that lay the database out.
    pub sql: String,
    /// The same, after what makes the database.
    pub script: String,
    pub postgres_fdw: String,
    pub citus: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub kind: Kind,
    pub key: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Distributed,
    Reference,
    Local,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skew {
    /// The fullest server's data, and the busiest one's work, over the mean of all servers.
    pub data: f64,
    pub work: f64,
    pub keys: Vec<LargeKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LargeKey {
    pub table: String,
    pub column: String,
    /// As SQL writes it.
    pub value: String,
    /// Of the table's rows.
    pub share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constraint {
    pub table: String,
    pub name: String,
    pub kind: String,
    pub columns: Vec<String>,
}

/// A transaction that writes to more than one machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WideWrite {
    pub transaction: String,
    /// The share of all transactions that are this one and do so.
    pub share: f64,
    pub most_machines: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub shards: u32,
    pub tps: f64,
}

/// One run of one statement on one layout, with nothing else running.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub ms: f64,
    /// Its time over one machine's.
    pub ratio: f64,
    pub shards: usize,
    pub rows_moved: u64,
    /// If it is slower than on one machine: why, and what would help.
    pub cause: Option<String>,
    pub change: Option<String>,
    /// Whether all that it loses is the way to its shard and back.
    pub only_travels: bool,
    pub sqlstate: Option<String>,
    pub error: Option<String>,
}

impl Layout {
    pub fn is_one_machine(&self) -> bool {
        self.id == 0
    }
}
