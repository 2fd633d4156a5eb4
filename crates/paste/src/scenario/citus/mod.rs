//! A scenario like a query of Citus's: its cluster, and the steps that its tasks and its coordinator take.

mod script;
mod tables;

use std::collections::BTreeSet;

use fanin_model::format::{count, counted, duration, number};

use super::Scenario;
use super::shape::{MOST_PARTITIONS, rows, rows_caveat};
use crate::analysis::Timed;
use crate::analysis::network::ASSUMED_RTT_MS;
use crate::explain::tree::{SUBPLAN, TASK};
use tables::{Layout, Table};

/// Citus's default, for a plan that reads one shard and so does not count them.
const DEFAULT_SHARDS: u32 = 32;
/// For a plan whose times do not tell.
const ASSUMED_SERVERS: u32 = 4;
/// A longer wait for one task is more than a round trip.
const LONGEST_TRIP_MS: f64 = 350.0;

struct Query {
    /// The first is distributed, and the others are joined to it.
    tables: Vec<Table>,
    shards: u32,
    /// Whether one shard had all the rows.
    is_routed: bool,
    /// Each runs one task at a time.
    servers: u32,
    rtt_ms: f64,
    /// A task's time for each row that it reads.
    tuple_ns: Option<f64>,
    grouping: Grouping,
    is_sorted: bool,
    limit: Option<f64>,
}

#[derive(Clone, Copy)]
enum Grouping {
    None,
    /// Into so many groups, each of which lies on one shard.
    ByKey(f64),
    /// Into so many groups, which the coordinator merges.
    Merged(f64),
    /// The same, from rows that the tasks did not aggregate.
    Pulled(f64),
}

/// `None` unless Citus ran the plan.
pub fn like(timed: &Timed) -> Option<Scenario> {
    let tree = &timed.tree;
    let scans: Vec<_> = tree.ids().filter(|id| tree[*id].tasks().is_some()).collect();
    // A task that only reads a subplan's result has no shards to show.
    let weight = |scan: &usize| (tables::reads_shards(timed, *scan), timed.own_ms(*scan));
    let scan = scans.iter().copied().rev().max_by(|a, b| {
        let (a, b) = (weight(a), weight(b));
        a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
    })?;
    let shown: Vec<_> = tree.inputs(scan).filter(|id| tree[*id].kind() == TASK).collect();
    let task = shown.iter().copied().rev().max_by(|a, b| timed.whole_ms(*a).total_cmp(&timed.whole_ms(*b)));
    let (tasks, jobs) = (tree[scan].tasks()?.clamp(1, u32::MAX.into()) as u32, tables::map_tasks(timed, scan));
    let is_routed = tasks == 1 && jobs.is_empty();
    let all_shards = if is_routed { DEFAULT_SHARDS } else { jobs.first().copied().unwrap_or(tasks) };
    let shards = all_shards.min(MOST_PARTITIONS as u32);

    let mut guesses = vec![
        "fanin’s pipelined protocol stands in for Citus. It plans the query itself, and may move other rows.".into(),
    ];
    if is_routed {
        guesses.push(format!(
            "The plan reads one shard. The table gets Citus’s default of {shards}, and the others are empty."
        ));
    } else if shards < all_shards {
        guesses.push(format!("Only {shards} of the {} shards are kept.", count(all_shards.into())));
    }
    let tasks_kept = if is_routed { 1 } else { shards };
    let tables = match jobs.is_empty() {
        true => tables::of_task(timed, scan, task, tasks_kept, &mut guesses),
        false => tables::of_jobs(&jobs, &mut guesses),
    };
    let (servers, rtt_ms) = cluster(timed, scan, &shown, tasks_kept, &mut guesses);
    let tuple_ns = task.and_then(|task| tuple_ns(timed, task, &tables, tasks_kept));
    guesses.extend(tuple_ns.map(|ns| {
        format!("A shard takes {} ns for each row that it reads. That is the task’s time, less its joins’.", number(ns))
    }));
    guesses.extend(rows_caveat(timed).filter(|_| jobs.is_empty()));
    let is_subplan = |id: &usize| tree[*id].kind() == SUBPLAN;
    if tree.ancestors(scan).any(|id| is_subplan(&id)) {
        guesses.push(
            "The scenario is the subplan that waited longest for shards. The query around it is left out.".into(),
        );
    } else if scans.len() > 1 || tree.ids().any(|id| is_subplan(&id)) {
        guesses.push("The work of the subplans, and of any other distributed query, is left out.".into());
    }
    if tree
        .nodes
        .iter()
        .any(|node| node.kind() == "ModifyTable" || node.text("Custom Plan Provider").contains("INSERT"))
    {
        guesses.push("The write is left out. The scenario only finds its rows.".into());
    }

    let above = || tree.ancestors(scan).take_while(|id| !is_subplan(id));
    let within = || task.into_iter().flat_map(|task| std::iter::successors(Some(task), |id| tree.inputs(*id).next()));
    let aggregates = |id: &usize| matches!(tree[*id].kind(), "Aggregate" | "Group" | "Unique");
    let groups = |id: usize| if tree[id].text("Strategy") == "Plain" { 1.0 } else { rows(timed, id).max(1.0) };
    let grouping = match (above().find(aggregates), within().find(aggregates)) {
        (Some(merged), None) if task.is_some() => Grouping::Pulled(groups(merged)),
        (Some(merged), _) => Grouping::Merged(groups(merged)),
        (None, Some(own)) if is_routed => Grouping::Merged(groups(own)),
        (None, Some(own)) => Grouping::ByKey(groups(own) * f64::from(shards)),
        (None, None) => Grouping::None,
    };
    // A sort below an aggregate serves the aggregate.
    let steps = || above().chain(within().take_while(|id| !aggregates(id) && !tree[*id].has("Join Type")));
    let sorts = |id: usize| tree[id].kind().ends_with("Sort") && !tree[id].parent.is_some_and(|it| aggregates(&it));
    let (is_sorted, limit) = (steps().any(sorts), steps().find(|id| tree[*id].kind() == "Limit"));
    let limit = limit.map(|id| rows(timed, id).min(1e15));
    let query = Query { tables, shards, is_routed, servers, rtt_ms, tuple_ns, grouping, is_sorted, limit };
    if query.sample() < 100.0 {
        guesses.push(format!(
            "Only {}% of the rows are made. The tables pretend to have the rest, so times are scaled.",
            query.sample()
        ));
    }
    let script = script::write(&query, tree.top.number("Execution Time"), &guesses);
    Some(Scenario { script, guesses, fetch_size: None, connections: None })
}

/// The number of servers and their round trip. Citus opens several connections to a worker, and fanin one to a
/// server, so there are as many servers as tasks that ran side by side.
fn cluster(timed: &Timed, scan: usize, shown: &[usize], tasks: u32, guesses: &mut Vec<String>) -> (u32, f64) {
    let workers: BTreeSet<_> = shown.iter().map(|task| timed.tree[*task].text("Node")).collect();
    let (workers, wait_ms) = ((workers.len() as u32).clamp(1, tasks), timed.own_ms(scan));
    let task_ms = shown.iter().map(|task| timed.whole_ms(*task)).fold(0.0, f64::max);
    let is_timed = task_ms > 0.0 && wait_ms > 0.0;
    if tasks == 1 && is_timed && (0.001..LONGEST_TRIP_MS).contains(&(wait_ms - task_ms)) {
        guesses.push(format!(
            "The round trip is {}: the wait, less the task’s time. A new connection would look the same.",
            duration(wait_ms - task_ms)
        ));
        return (ASSUMED_SERVERS, wait_ms - task_ms);
    }
    guesses
        .push(format!("The round trip is {}. The plan does not tell, so put in your own.", duration(ASSUMED_RTT_MS)));
    let all_ms = task_ms * f64::from(tasks);
    if is_timed && all_ms < wait_ms / 2.0 {
        guesses.push(format!(
            "Tasks like the one shown explain at most {} of a wait of {}. The rest may be a slower task, new \
             connections or moving rows, and only the last is simulated.",
            duration(all_ms),
            duration(wait_ms)
        ));
    }
    if tasks == 1 {
        return (ASSUMED_SERVERS, ASSUMED_RTT_MS);
    }
    if !is_timed || all_ms < wait_ms / 2.0 {
        let servers = if shown.len() > 1 { workers } else { ASSUMED_SERVERS.min(tasks) };
        guesses.push(format!(
            "The shards lie on {}, with one task at a time on each. The plan’s times do not tell.",
            counted(servers.into(), "server")
        ));
        return (servers, ASSUMED_RTT_MS);
    }
    let turns = (wait_ms / task_ms).round().max(1.0);
    let servers = ((f64::from(tasks) / turns).ceil() as u32).max(workers);
    guesses.push(format!(
        "The shards lie on {}, since the wait fits that many tasks at a time. A server here is one of Citus’s \
         connections, and a worker may have several.",
        counted(servers.into(), "server")
    ));
    (servers, ASSUMED_RTT_MS)
}

/// Filters and aggregates are not reproduced, so their time is put on the rows. The joins have their own prices.
fn tuple_ns(timed: &Timed, task: usize, tables: &[Table], tasks: u32) -> Option<f64> {
    let tree = &timed.tree;
    let joins = (task..tree[task].end).filter(|id| tree[*id].has("Join Type") || tree[*id].kind() == "Hash");
    let ms = timed.whole_ms(task) - joins.map(|id| timed.own_ms(id)).sum::<f64>();
    let read =
        |table: &Table| if table.layout == Layout::Reference { table.rows } else { table.rows / f64::from(tasks) };
    (ms > 0.0).then(|| (1e6 * ms / tables.iter().map(read).sum::<f64>().max(1.0)).min(1e9))
}
