//! A statement's record, as the page shows it.

use std::collections::BTreeSet;
use std::sync::Arc;

use fanin_model::workload::SlowTransaction;
use fanin_model::{Detail, LaneKind, PlanNode, Record, Trace};

#[derive(Clone, Debug)]
pub struct Run {
    /// What the script calls this side of a comparison. Empty for a statement shown alone.
    pub label: String,
    pub record: Arc<Record>,
    /// The total of each measured repeat, shortest first. `record` is the median one.
    pub samples: Vec<f64>,
    /// For a workload, which of its slowest transactions the record's trace is that of.
    pub transaction: usize,
}

/// Records are large and never change, so identity is enough.
impl PartialEq for Run {
    fn eq(&self, other: &Run) -> bool {
        Arc::ptr_eq(&self.record, &other.record) && self.label == other.label
    }
}

impl Run {
    pub fn new(label: &str, record: Record) -> Run {
        Run::at_transaction(label, record, 0)
    }

    pub fn at_transaction(label: &str, mut record: Record, transaction: usize) -> Run {
        if let Some(workload) = &record.workload {
            record.trace = workload.slowest.get(transaction).map(|slow| slow.trace.clone());
        }
        Run { label: label.to_owned(), record: Arc::new(record), samples: Vec::new(), transaction }
    }

    pub fn slow_transaction(&self) -> Option<&SlowTransaction> {
        self.record.workload.as_ref()?.slowest.get(self.transaction)
    }

    /// What its timeline is of.
    pub fn caption(&self) -> String {
        let Some(slow) = self.slow_transaction() else { return self.label.clone() };
        let rank = if self.transaction == 0 {
            "The slowest".into()
        } else {
            format!("Number {} by latency", self.transaction + 1)
        };
        format!("{rank}: {}, on client {}", slow.script, slow.client)
    }

    pub fn named(self, label: &str) -> Run {
        Run { label: label.to_owned(), ..self }
    }

    pub fn trace(&self) -> Option<&Trace> {
        self.record.trace.as_ref()
    }

    pub fn total_ms(&self) -> f64 {
        self.trace().map_or(self.record.elapsed_ms, |trace| trace.total_ms)
    }

    pub fn is_write(&self) -> bool {
        matches!(self.record.command.as_str(), "INSERT" | "UPDATE" | "DELETE" | "MERGE" | "COPY")
    }

    pub fn lanes_of(&self, kind: LaneKind) -> usize {
        self.trace().map_or(0, |trace| trace.lanes.iter().filter(|lane| lane.kind == kind).count())
    }

    pub fn nodes(&self) -> Vec<&PlanNode> {
        self.record.nodes()
    }

    /// The nodes whose rows go from shard to shard, and never reach the coordinator.
    pub fn relayed_nodes(&self) -> BTreeSet<u32> {
        let mut relayed = BTreeSet::new();
        for node in self.nodes() {
            if is_direct_exchange(node).unwrap_or(relayed.contains(&node.id)) {
                let below = node.children.iter().filter(|child| child.detail("Subplan Name").is_none());
                relayed.extend(below.chain([node]).map(|node| node.id));
            }
        }
        relayed
    }

    pub fn node(&self, id: u32) -> Option<&PlanNode> {
        self.nodes().into_iter().find(|node| node.id == id)
    }
}

/// For an exchange that sends rows to shards, whether they come straight from other shards.
pub fn is_direct_exchange(node: &PlanNode) -> Option<bool> {
    let from = node.detail("From").filter(|_| node.node_type.ends_with("Exchange"))?;
    Some(matches!(from, Detail::Text(from) if from == "shards"))
}

/// `Seq Scan on p1`: a node's title and its table, without the alias.
pub fn node_name(node: &PlanNode) -> String {
    let table = node.target.as_deref().and_then(|target| target.split(' ').skip_while(|word| *word != "on").nth(1));
    match table {
        Some(table) => format!("{} on {}", node.title, table.trim_start_matches("public.")),
        None => node.title.clone(),
    }
}
