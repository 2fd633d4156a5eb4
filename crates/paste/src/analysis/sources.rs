//! The tables that a plan reads. The scans under one Append count as the partitions of one table.

use std::collections::BTreeMap;

use super::Timed;
use crate::explain::tree::{TASK, Tree, is_statement};

pub struct Source {
    /// The Append, or the lone scan.
    pub top: usize,
    pub scans: Vec<usize>,
}

impl Source {
    /// The foreign scans that were run.
    pub fn shards<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = usize> + Clone {
        self.scans.iter().copied().filter(|scan| tree[*scan].is_foreign() && tree[*scan].loops() > 0.0)
    }
}

pub fn of(timed: &Timed) -> Vec<Source> {
    let tree = &timed.tree;
    let mut sources = BTreeMap::<usize, Vec<usize>>::new();
    // What Citus's tasks read is their workers' business.
    let is_here =
        |id: &usize| !timed.times[*id].is_apart || tree.ancestors(*id).all(|above| tree[above].kind() != TASK);
    for scan in tree.ids().filter(|id| is_scan(tree, *id)).filter(is_here) {
        // Between a partition and its Append there may be a Sort or an Aggregate, but no join.
        let (mut top, mut below) = (scan, scan);
        for above in tree.ancestors(scan) {
            if tree[below].is_subplan()
                || is_statement(&tree[above])
                || !tree[above].is_append() && tree.inputs(above).nth(1).is_some()
            {
                break;
            }
            if tree[above].is_append() {
                top = above;
            }
            below = above;
        }
        sources.entry(top).or_default().push(scan);
    }
    sources.into_iter().map(|(top, scans)| Source { top, scans }).collect()
}

fn is_scan(tree: &Tree, id: usize) -> bool {
    match tree[id].kind() {
        _ if tree[id].tasks().is_some() => true,
        "Foreign Scan" | "Bitmap Heap Scan" => true,
        "Bitmap Index Scan" | "CTE Scan" | "WorkTable Scan" => false,
        kind => kind.ends_with("Scan") && tree.inputs(id).next().is_none(),
    }
}
