//! Writes that postgres_fdw cannot send as one statement, and so sends row by row.

use super::Timed;
use crate::explain::Object;
use crate::explain::tree::{Node, Tree};

/// Fewer slow rows say too little about whether a table is foreign.
const FEWEST_GUESSED_WRITES: f64 = 10.0;
/// A local table takes far less for a row, unless it waits for its disk.
const SLOW_WRITE_MS: f64 = 0.2;
/// A local INSERT leaves far less than this outside its plan.
const SLOW_END_MS: f64 = 1.0;

/// Whether this is a `Foreign Update` or a `Foreign Delete`, which is sent whole.
pub fn is_direct(node: &Node) -> bool {
    node.is_foreign() && matches!(node.text("Operation"), "Update" | "Delete")
}

/// Whether the plan shows that this node writes rows to a foreign table. For an INSERT, only VERBOSE does.
pub fn is_remote(tree: &Tree, id: usize) -> bool {
    let node = &tree[id];
    let targets = || std::iter::once::<&Object>(node).chain(node.objects("Target Tables"));
    let is_scanned = |target: &Object| {
        let mut scans = tree.nodes[id..node.end].iter().filter(|scan| scan.is_foreign());
        scans.any(|scan| {
            scan.text("Operation") == "Select" && scan.has("Alias") && scan.get("Alias") == target.get("Alias")
        })
    };
    let reads_target = matches!(node.text("Operation"), "Update" | "Delete");
    node.kind() == "ModifyTable"
        && targets().any(|target| target.has("Remote SQL") || reads_target && is_scanned(target))
}

/// The rows that reach the node, without those of the partitions that are local, or that write for themselves.
pub fn rows(tree: &Tree, id: usize) -> f64 {
    let is_insert = tree[id].text("Operation") == "Insert";
    let is_sent = |part: &usize| {
        let node = &tree[*part];
        is_insert || !is_direct(node) && (node.is_foreign() || !node.has("Relation Name"))
    };
    let (mut pending, mut rows): (Vec<_>, _) = (tree.inputs(id).collect(), 0.0);
    while let Some(part) = pending.pop() {
        let is_above_parts = tree[part].is_append() || tree[part].kind() == "Result" && !tree[part].children.is_empty();
        if is_above_parts && !is_insert {
            pending.extend(tree.inputs(part));
        } else if is_sent(&part) {
            rows += tree[part].rows();
        }
    }
    rows
}

/// Without VERBOSE, or through a partitioned table, an INSERT names no shard. But its rows are slow without touching
/// a buffer or a trigger, and the DEALLOCATE after the plan is as slow as one of them.
pub fn seems_remote(timed: &Timed, id: usize) -> bool {
    waits_for_each_row(timed, id, SLOW_WRITE_MS)
}

/// Batches hide most of the wait. What remains is a slow end that nothing else in the plan accounts for.
pub fn seems_batched(timed: &Timed, id: usize) -> bool {
    let has_other_cause = timed.tree.top.has("JIT") || timed.tree.nodes.iter().any(|node| node.is_foreign());
    let end_ms = timed.outside_ms() - timed.triggers_ms();
    waits_for_each_row(timed, id, SLOW_WRITE_MS / 20.0) && end_ms >= SLOW_END_MS && !has_other_cause
}

fn waits_for_each_row(timed: &Timed, id: usize, least_ms: f64) -> bool {
    let blocks = |node: &Object| {
        ["Shared Hit Blocks", "Shared Read Blocks"].iter().filter_map(|key| node.number(key)).sum::<f64>()
    };
    let own_blocks =
        blocks(&timed.tree[id]) - timed.tree.inputs(id).map(|input| blocks(&timed.tree[input])).sum::<f64>();
    let written = rows(&timed.tree, id);
    let (triggers_ms, row_ms) = (timed.triggers_ms(), timed.own_ms(id) / written.max(1.0));
    written >= FEWEST_GUESSED_WRITES
        && row_ms >= least_ms
        && own_blocks < written
        && triggers_ms < timed.own_ms(id) / 2.0
        && timed.outside_ms() - triggers_ms >= row_ms * 0.75
}
