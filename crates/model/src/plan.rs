//! A plan as it is shown: PostgreSQL's node names and properties, with what each node really did.

use serde::{Deserialize, Serialize};

use crate::Place;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub root: PlanNode,
    pub planning_ms: Option<f64>,
    /// As in PostgreSQL, this leaves out COMMIT on the shards.
    pub execution_ms: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pruned: Vec<Pruned>,
    /// The settings that did not have their defaults.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<Setting>,
    /// The foreign servers that the plan reads.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<Server>,
}

/// Its values are as SHOW gives them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub name: String,
    pub value: String,
    pub default: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Server {
    pub name: String,
    pub rtt_ms: f64,
    pub fetch_size: u32,
    pub async_capable: bool,
    /// The names of the other options in force that change times, and of those that a table sets for itself.
    pub other_options: Vec<String>,
}

/// Partitions that the planner ruled out. EXPLAIN does not mention them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pruned {
    /// What the query calls their table. The aliases of the partitions that are read start with it.
    pub alias: String,
    pub partitions: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanNode {
    /// What spans of the trace refer to.
    pub id: u32,
    /// As in EXPLAIN's JSON: `Seq Scan`, `Aggregate`, `Hash Join`.
    pub node_type: String,
    /// As in EXPLAIN's text: `Async Foreign Scan`, `Partial HashAggregate`, `Hash Left Join`.
    pub title: String,
    /// What follows the title in EXPLAIN's text: `on p1 t_1`, `using t_a_idx on t`.
    pub target: Option<String>,
    /// JSON's keys between `Node Type` and the costs: `Strategy`, `Parallel Aware`, `Relation Name`.
    pub identity: Vec<Property>,
    /// The lines under the node: `Filter`, `Sort Key`, `Remote SQL`, `Workers Planned`.
    pub properties: Vec<Property>,
    pub estimate: Estimate,
    /// `None` if the plan was not run. A node that was never executed has zero loops.
    pub actual: Option<Actual>,
    /// The foreign server whose connection a foreign scan uses.
    pub server: Option<String>,
    /// A sentence for each way of going faster that the node does not use: async, a pushdown, workers.
    pub why: Vec<String>,
    /// The parts of the script that the node carries out, each from its first character to just after its last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<[Place; 2]>,
    /// Init plans come first, each with a `Subplan Name` in its identity.
    pub children: Vec<PlanNode>,
}

impl PlanNode {
    /// The value that EXPLAIN's JSON has under this key.
    pub fn detail(&self, name: &str) -> Option<&Detail> {
        self.identity.iter().chain(&self.properties).find(|property| property.name == name).map(|found| &found.value)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Property {
    pub name: String,
    pub value: Detail,
    /// Printed only by EXPLAIN VERBOSE.
    #[serde(default)]
    pub verbose: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Detail {
    Flag(bool),
    Number(f64),
    Text(String),
    List(Vec<String>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub startup_cost: f64,
    pub total_cost: f64,
    pub rows: f64,
    pub width: u32,
}

/// Totals over all loops and all processes. EXPLAIN divides them by `loops`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Actual {
    pub loops: u64,
    pub rows: u64,
    pub bytes: u64,
    pub rows_removed: u64,
    pub rows_removed_by_join_filter: u64,
    /// Rows dropped early because a hash join above had no match for them.
    pub rows_removed_by_join_keys: u64,
    /// Time inside the node and its children, until the first row and until the last.
    pub startup_ms: f64,
    pub total_ms: f64,
    /// Time that the node itself computed.
    pub work_ms: f64,
    /// Time that the node itself waited for a shard or a worker, set-up and closing included.
    pub wait_ms: f64,
    /// Time that workers could not send this node's rows because their queue was full.
    pub blocked_ms: f64,
    /// A foreign scan's round trips, or the messages with rows that a Gather received.
    pub messages: u64,
    /// The most memory that the node held at once, in one process.
    pub peak_bytes: u64,
    pub workers_launched: u32,
    pub subplans_removed: u32,
    pub workers: Vec<WorkerShare>,
}

/// One worker's part of a node's [`Actual`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkerShare {
    pub worker: u32,
    pub loops: u64,
    pub rows: u64,
    pub startup_ms: f64,
    pub total_ms: f64,
}
