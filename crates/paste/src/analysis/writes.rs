//! Writes that postgres_fdw cannot send as one statement, and so sends row by row.

use crate::explain::Object;
use crate::explain::tree::{Node, Tree};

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
