//! A plan's nodes in a flat list, in the order printed, so that nothing that walks them needs recursion.

use std::ops::{Deref, Index};

use super::{Object, Value};

/// The node types of Citus's statements within a statement: one that a worker runs, and one whose result is stored first.
pub const TASK: &str = "Task";
pub const SUBPLAN: &str = "Distributed Subplan";

pub fn is_statement(node: &Object) -> bool {
    [TASK, SUBPLAN].contains(&node.text("Node Type"))
}

pub struct Tree<'a> {
    /// What holds the root, and the figures of the whole statement.
    pub top: &'a Object,
    pub nodes: Vec<Node<'a>>,
}

pub struct Node<'a> {
    fields: &'a Object,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub depth: usize,
    /// The index after its last descendant.
    pub end: usize,
}

impl<'a> Tree<'a> {
    pub fn of(top: &'a Object) -> Tree<'a> {
        let mut nodes: Vec<Node> = Vec::new();
        let mut pending: Vec<(&Object, Option<usize>)> = Vec::new();
        pending.extend(top.get("Plan").and_then(Value::as_object).map(|root| (root, None)));
        while let Some((fields, parent)) = pending.pop() {
            let index = nodes.len();
            let depth = parent.map_or(0, |parent| nodes[parent].depth + 1);
            parent.into_iter().for_each(|parent| nodes[parent].children.push(index));
            nodes.push(Node { fields, parent, children: Vec::new(), depth, end: index + 1 });
            let mut below = Vec::new();
            fields.fields.iter().for_each(|field| nodes_within(&field.1, &mut below));
            pending.extend(below.into_iter().rev().map(|child| (child, Some(index))));
        }
        for index in (0..nodes.len()).rev() {
            nodes[index].end = nodes[index].children.last().map_or(index + 1, |last| nodes[*last].end);
        }
        Tree { top, nodes }
    }

    pub fn ids(&self) -> std::ops::Range<usize> {
        0..self.nodes.len()
    }

    /// The children that feed a node its rows, which subplans do not.
    pub fn inputs(&self, id: usize) -> impl Iterator<Item = usize> {
        self[id].children.iter().copied().filter(|child| !self[*child].is_subplan())
    }

    /// From the parent up to the root.
    pub fn ancestors(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self[id].parent, |above| self[*above].parent)
    }
}

impl<'a> Index<usize> for Tree<'a> {
    type Output = Node<'a>;

    fn index(&self, id: usize) -> &Node<'a> {
        &self.nodes[id]
    }
}

/// Children are under `Plans`, but an extension may keep the plans of its remote tasks under keys of its own.
fn nodes_within<'a>(value: &'a Value, found: &mut Vec<&'a Object>) {
    match value {
        Value::Object(object) if object.has("Node Type") => found.push(object),
        Value::Object(object) => object.fields.iter().for_each(|field| nodes_within(&field.1, found)),
        Value::List(items) => items.iter().for_each(|item| nodes_within(item, found)),
        _ => {}
    }
}

impl Deref for Node<'_> {
    type Target = Object;

    fn deref(&self) -> &Object {
        self.fields
    }
}

impl Node<'_> {
    pub fn kind(&self) -> &str {
        self.text("Node Type")
    }

    pub fn is_subplan(&self) -> bool {
        self.has("Subplan Name")
    }

    pub fn is_append(&self) -> bool {
        matches!(self.kind(), "Append" | "Merge Append")
    }

    pub fn is_gather(&self) -> bool {
        matches!(self.kind(), "Gather" | "Gather Merge")
    }

    /// Whether it reads from another server. file_fdw and its like name the local file, program or reader that they use.
    pub fn is_foreign(&self) -> bool {
        let is_local =
            |key: &str| key.ends_with(" File") || ["Foreign Program", "Reader", "SQLite query"].contains(&key);
        self.kind() == "Foreign Scan" && !self.fields.fields.iter().any(|field| is_local(&field.0))
    }

    /// How many tasks Citus sent to its workers for this scan.
    pub fn tasks(&self) -> Option<u64> {
        self.number("Task Count").map(|count| count as u64)
    }

    pub fn is_async(&self) -> bool {
        self.flag("Async Capable")
    }

    /// A plan that was not run counts as running each node once.
    pub fn loops(&self) -> f64 {
        self.number("Actual Loops").unwrap_or(1.0)
    }

    /// Over all loops and workers. Of a plan that was not run, the estimate.
    pub fn rows(&self) -> f64 {
        (self.number("Actual Rows").or(self.number("Plan Rows")).unwrap_or(0.0) * self.loops()).round()
    }

    pub fn rows_removed(&self) -> f64 {
        self.summed("Rows Removed by Filter").round()
    }

    /// A figure that EXPLAIN averages over the loops, added up again.
    pub fn summed(&self, key: &str) -> f64 {
        self.number(key).unwrap_or(0.0) * self.loops()
    }

    /// The time in this node and below it, over all loops and workers.
    pub fn effort_ms(&self) -> f64 {
        let statement_ms = || self.number("Subplan Duration").or(self.number("Execution Time"));
        is_statement(self).then(statement_ms).flatten().unwrap_or_else(|| self.summed("Actual Total Time"))
    }
}
