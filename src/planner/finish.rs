//! What is settled once a plan has won: its nodes' numbers and aliases, and which foreign scans are asynchronous.

use std::collections::BTreeSet;

use litemap::LiteMap;

use super::Note;
use crate::catalog::{Protocol, Settings};
use crate::plan::{Operation, Plan};
use crate::types::sort_by;

const NO_APPEND: &str = "only an Append of several children can do other work while one waits";

/// Takes notes by the nodes' provisional ids, and returns them by their final ones.
pub fn finish(root: &mut Plan, mut notes: Vec<Note>, settings: &Settings, considered_workers: bool) -> Vec<Note> {
    let mut ordered = Vec::new();
    each_node(root, &mut |node| {
        ordered.push(std::mem::take(&mut notes[node.id as usize]));
        node.id = ordered.len() as u32 - 1;
    });
    make_aliases_unique(root, &mut ordered);
    choose_async(root, NO_APPEND, &mut ordered, settings);
    ordered[0].why.extend(why_not_parallel(root, settings, considered_workers).map(str::to_owned));
    ordered
}

/// Visits a node, then its init plans, then its children.
pub fn each_node(node: &mut Plan, visit: &mut dyn FnMut(&mut Plan)) {
    visit(node);
    let below = node.init_plans.iter_mut().map(|init| &mut init.plan).chain(&mut node.children);
    below.for_each(|child| each_node(child, visit));
}

/// The aliases of a node, each with its rank among those that may clash.
fn aliases<'a>(operation: &'a mut Operation, note: &'a mut Note) -> Vec<((u32, u32), &'a mut String)> {
    match operation {
        Operation::Scan(scan) => note.ranks.iter().copied().zip([&mut scan.alias]).collect(),
        Operation::ForeignScan(scan) => {
            note.ranks.iter().copied().zip(scan.tables.iter_mut().map(|it| &mut it.1)).collect()
        }
        Operation::Series { alias, .. } | Operation::CteScan { alias, .. } | Operation::WorkTableScan { alias, .. } => {
            vec![((u32::MAX, 0), alias)]
        }
        _ => note.parent.iter_mut().map(|(rank, alias)| (*rank, alias)).collect(),
    }
}

/// The first `t` stays `t`, and the others become `t_1`, `t_2`…
fn make_aliases_unique(root: &mut Plan, notes: &mut [Note]) {
    let mut wanted: Vec<((u32, u32), usize, String)> = Vec::new();
    each_node(root, &mut |node| {
        for (rank, alias) in aliases(&mut node.operation, &mut notes[node.id as usize]) {
            wanted.push((rank, wanted.len(), alias.clone()));
        }
    });
    sort_by(&mut wanted, Ord::cmp);
    let (mut taken, mut suffixes, mut chosen) =
        (BTreeSet::new(), LiteMap::new_vec(), vec![String::new(); wanted.len()]);
    for (_, position, alias) in wanted {
        let mut unique = alias.clone();
        while !taken.insert(unique.clone()) {
            let suffix = suffixes.entry(alias.clone()).or_insert(0);
            *suffix += 1;
            unique = format!("{alias}_{suffix}");
        }
        chosen[position] = unique;
    }
    let mut chosen = chosen.into_iter();
    each_node(root, &mut |node| {
        for ((_, alias), unique) in
            aliases(&mut node.operation, &mut notes[node.id as usize]).into_iter().zip(&mut chosen)
        {
            *alias = unique;
        }
        if let Operation::ForeignScan(scan) = &mut node.operation {
            notes[node.id as usize].relations = scan.relations.clone();
            scan.relations =
                scan.relations.as_ref().map(|template| super::display::relations(template, &scan.tables, false));
        }
    });
}

/// `obstacle` is what keeps this node from being asynchronous, should it be a foreign scan; empty if nothing does.
fn choose_async(node: &mut Plan, obstacle: &'static str, notes: &mut [Note], settings: &Settings) {
    node.init_plans.iter_mut().for_each(|init| choose_async(&mut init.plan, NO_APPEND, notes, settings));
    let note = &mut notes[node.id as usize];
    let is_pipelined = settings.protocol == Protocol::Pipelined;
    let for_children = match &mut node.operation {
        Operation::ForeignScan(scan) => {
            let obstacle = match obstacle {
                _ if scan.modified_rows.is_some() && !is_pipelined => "postgres_fdw never sends a write asynchronously",
                "" if !note.async_capable => "async_capable is off for its table or its server",
                "" if !settings.enable_async_append => "enable_async_append is off",
                other => other,
            };
            scan.asynchronous = obstacle.is_empty();
            note.why_sync = Some(obstacle).filter(|obstacle| !obstacle.is_empty());
            return;
        }
        Operation::Append { .. } if note.keeps_order => "the Append above must keep its children's order",
        Operation::MergeAppend { .. } if !is_pipelined => "PostgreSQL's Merge Append is never asynchronous",
        Operation::Append { .. } | Operation::MergeAppend { .. } => "",
        _ if obstacle.is_empty() => "another node stands between it and the Append",
        _ => obstacle,
    };
    node.children.iter_mut().for_each(|child| choose_async(child, for_children, notes, settings));
}

fn why_not_parallel(root: &Plan, settings: &Settings, considered_workers: bool) -> Option<&'static str> {
    let nodes = root.nodes();
    let has = |test: fn(&Operation) -> bool| nodes.iter().any(|node| test(&node.operation));
    if has(|it| matches!(it, Operation::Gather { .. })) || !has(|it| matches!(it, Operation::Scan(_))) {
        return None;
    }
    let is_volatile = |node: &&Plan| node.filter.iter().any(crate::expr::Expr::is_volatile);
    Some(if settings.max_parallel_workers_per_gather == 0 {
        "The plan is not parallel, because max_parallel_workers_per_gather is 0."
    } else if considered_workers {
        "The plan is not parallel, because starting workers and gathering their rows is estimated to cost more than it saves."
    } else if has(|it| matches!(it, Operation::Scan(scan) if scan.row_id)) {
        "The plan is not parallel, because it finds rows to change."
    } else if has(|it| matches!(it, Operation::ForeignScan(_))) {
        "The plan is not parallel, because workers cannot read foreign tables."
    } else if nodes.iter().any(is_volatile) {
        "The plan is not parallel, because workers cannot evaluate a volatile function."
    } else {
        "The plan is not parallel, because no table that workers could share is as large as min_parallel_table_scan_size."
    })
}
