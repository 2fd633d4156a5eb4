//! The tables behind a query of Citus's. A plan shows a few shards at most, and the others are taken to be like them.

use fanin_model::format::{count, counted};

use crate::analysis::Timed;
use crate::explain::tree::{TASK, Tree};
use crate::explain::{Object, Value};
use crate::scenario::shape::{ASSUMED_ROWS, MOST_PARTITIONS, MOST_TABLES, rows};

const MOST_WIDTH: f64 = 10_000.0;
/// With fewer rows for each shard, a hash spreads them unevenly.
const FEWEST_ROWS: f64 = 200.0;
/// Rows that a filter drops only take time, and a sample of them might leave none that pass.
const MOST_DROPPED_ROWS: f64 = 100_000.0;

pub struct Table {
    pub layout: Layout,
    /// On all shards together, and those that pass its filter.
    pub rows: f64,
    pub passing: f64,
    pub width: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Distributed like the first table, and joined on that key.
    Colocated,
    Reference,
    /// Distributed over so many shards, and joined on another column, so that rows must move.
    Apart(u32),
}

/// The name of a shard is its table's and a number: `orders_102008`.
fn shard_number(node: &Object) -> Option<u64> {
    node.text("Relation Name").rsplit_once('_')?.1.parse().ok()
}

/// A task reads a subplan's result from a function, whose name a masked plan hides.
fn is_subplan_result(node: &Object) -> bool {
    node.text("Node Type") == "Function Scan"
}

/// The scans of a task's that were run.
fn scans<'a>(tree: &'a Tree, task: usize) -> impl Iterator<Item = usize> + 'a {
    let reads = |node: &Object| node.has("Relation Name") || is_subplan_result(node);
    (task..tree[task].end)
        .filter(move |id| tree[*id].kind().ends_with("Scan") && reads(&tree[*id]) && tree[*id].loops() > 0.0)
}

pub fn reads_shards(timed: &Timed, scan: usize) -> bool {
    let tree = &timed.tree;
    let tasks = tree.inputs(scan).filter(|id| tree[*id].kind() == TASK);
    tasks.flat_map(|task| scans(tree, task)).any(|id| tree[id].has("Relation Name"))
        || !map_tasks(timed, scan).is_empty()
}

/// The shards of each table that is repartitioned. A job is a node in the text format, and a nested key in the others.
pub fn map_tasks(timed: &Timed, scan: usize) -> Vec<u32> {
    let tree = &timed.tree;
    let jobs = tree.inputs(scan).filter(|id| tree[*id].has("Map Task Count"));
    let mut pending: Vec<&Object> = jobs.map(|id| &*tree[id]).collect();
    let nested =
        |object| ["Depended Jobs", "Dependent Jobs"].into_iter().flat_map(move |key| Object::list(object, key));
    pending.extend(nested(&tree[scan]).filter_map(Value::as_object));
    pending.reverse();
    let mut counts = Vec::new();
    while let Some(job) = pending.pop() {
        let job = job.get("MapMergeJob").and_then(Value::as_object).unwrap_or(job);
        let before = pending.len();
        pending.extend(nested(job).chain(job.list("Plans")).filter_map(Value::as_object));
        // A job above others maps their result, which is no table.
        if pending.len() == before {
            counts.extend(job.number("Map Task Count").map(|count| count.max(1.0) as u32));
        }
    }
    counts
}

pub fn of_jobs(jobs: &[u32], guesses: &mut Vec<String>) -> Vec<Table> {
    guesses.push(format!(
        "Citus shows no task of a repartition join. So each table gets {} rows, and they are joined on a column that \
         they are not distributed by.",
        count(10 * ASSUMED_ROWS as u64)
    ));
    // A lone job moves one side of a join to the other's shards.
    let counts = jobs.iter().chain(jobs.first().filter(|_| jobs.len() == 1)).take(MOST_TABLES);
    let table = |(at, shards): (usize, &u32)| Table {
        layout: if at == 0 { Layout::Colocated } else { Layout::Apart(*shards.min(&(MOST_PARTITIONS as u32))) },
        rows: 10.0 * ASSUMED_ROWS,
        passing: 10.0 * ASSUMED_ROWS,
        width: 0.0,
    };
    counts.enumerate().map(table).collect()
}

/// The first is the distributed table with the most rows.
pub fn of_task(timed: &Timed, scan: usize, task: Option<usize>, tasks: u32, guesses: &mut Vec<String>) -> Vec<Table> {
    let tree = &timed.tree;
    let shown: Vec<_> = tree.inputs(scan).filter(|id| tree[*id].kind() == TASK).collect();
    let own: Vec<_> = task.into_iter().flat_map(|task| scans(tree, task)).collect();
    let numbers: Vec<_> = own.iter().filter_map(|id| shard_number(&tree[*id])).collect();
    let other_task = shown.iter().find(|id| Some(**id) != task);
    let is_reference = |id: usize| match (other_task, shard_number(&tree[id])) {
        (Some(other), _) => {
            scans(tree, *other).any(|it| tree[it].get("Relation Name") == tree[id].get("Relation Name"))
        }
        // A table's shards are numbered in a row, so another table's number among them shows that it has fewer.
        (None, Some(number)) => numbers.iter().any(|next| *next > number && next - number < tasks.into()),
        (None, None) => false,
    };
    let mut tables: Vec<(&str, Table)> = Vec::new();
    for &id in &own {
        let node = &tree[id];
        let (layout, copies) = match is_subplan_result(node) {
            true => (Layout::Apart(tasks), 1.0),
            false if is_reference(id) => (Layout::Reference, 1.0),
            false => (Layout::Colocated, f64::from(tasks)),
        };
        let (passing, width) = (rows(timed, id) * copies, node.number("Plan Width").unwrap_or(0.0).min(MOST_WIDTH));
        let rows = passing + node.rows_removed() * copies;
        // The scans under one Append are the partitions of one table, and their aliases differ only in a number.
        let is_part = node.parent.is_some_and(|parent| tree[parent].is_append());
        let name = if is_part { node.text("Alias").trim_end_matches(|it: char| it.is_ascii_digit()) } else { "" };
        match tables.last_mut().filter(|(last, table)| is_part && *last == name && table.layout == layout) {
            Some((_, table)) => (table.rows, table.passing) = (table.rows + rows, table.passing + passing),
            None => tables.push((name, Table { layout, rows, passing, width })),
        }
    }
    let mut tables: Vec<_> = tables.into_iter().map(|named| named.1).collect();
    let is_colocated = |table: &Table| table.layout == Layout::Colocated;
    tables.sort_by(|a, b| is_colocated(b).cmp(&is_colocated(a)).then(b.rows.total_cmp(&a.rows)));
    match tables.first_mut() {
        Some(first) => first.layout = Layout::Colocated,
        None => {
            guesses.push("No task shows a table, so the shards get the rows that the tasks returned.".into());
            let rows = rows(timed, scan);
            tables.push(Table { layout: Layout::Colocated, rows, passing: rows, width: 0.0 });
        }
    }
    // What crossed the network is known better than the planner's widths.
    if let (Some(bytes), [only]) = (received_bytes(&tree[scan]), &mut tables[..]) {
        only.width = (bytes / rows(timed, scan).max(1.0)).round().min(MOST_WIDTH);
    }
    if tables.len() > MOST_TABLES {
        guesses.push(format!(
            "The {} with the fewest rows are left out.",
            counted((tables.len() - MOST_TABLES) as u64, "table")
        ));
        tables.truncate(MOST_TABLES);
    }
    let first = &mut tables[0];
    if first.rows > first.passing + MOST_DROPPED_ROWS && first.passing < MOST_DROPPED_ROWS {
        guesses.push(format!(
            "Of the rows that the largest table’s filter drops, {} are kept. Each then takes longer.",
            count(MOST_DROPPED_ROWS as u64)
        ));
        first.rows = first.passing + MOST_DROPPED_ROWS;
    }
    let (fewest, mut is_filled) = (FEWEST_ROWS * f64::from(tasks), false);
    for (at, table) in tables.iter_mut().enumerate().filter(|(_, it)| tasks > 1 && is_colocated(it) && it.rows < fewest)
    {
        // The first table keeps the number of its rows that pass, and the others their share.
        table.passing *= if at == 0 { 1.0 } else { fewest / table.rows.max(1.0) };
        (table.rows, is_filled) = (fewest, true);
    }
    let mut add = |applies: bool, guess: &str| guesses.extend(applies.then(|| guess.to_owned()));
    add(
        tasks > 1 && !own.is_empty(),
        match shown.len() {
            1 => "Every shard is like the one whose task is shown. Set citus.explain_all_tasks to see the others.",
            _ => "Every shard is like the one whose task was slowest.",
        },
    );
    add(
        own.iter().any(|id| tree[*id].has("Index Name") || tree[*id].kind() == "Bitmap Heap Scan"),
        "Indexes are left out. A table that was read through one has only the rows that were found.",
    );
    add(is_filled, &format!("A table has at least {FEWEST_ROWS} rows for each shard, so that they spread evenly."));
    add(tables.len() > 1, "The other tables are joined to the largest, and each has one row for each of its rows.");
    add(
        other_task.is_none() && tables.iter().skip(1).any(is_colocated),
        "One task does not tell a reference table from a co-located one, unless its shards’ numbers do. In doubt, a \
         table is co-located.",
    );
    add(
        tables.iter().any(|table| matches!(table.layout, Layout::Apart(_))),
        "A subplan’s or a function’s result becomes a table on other shards, whose rows must move for the join.",
    );
    tables
}

/// Citus prints sizes as `pg_size_pretty` does.
fn received_bytes(scan: &Object) -> Option<f64> {
    let key = "Tuple data received from nodes";
    let (amount, unit) = scan.text(key).split_once(' ')?;
    let power = ["bytes", "kB", "MB", "GB", "TB"].iter().position(|name| *name == unit)?;
    Some(amount.parse::<u32>().ok().map(f64::from)? * 1024_f64.powi(power as i32))
}
