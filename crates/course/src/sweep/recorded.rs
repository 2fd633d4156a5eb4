//! Real PostgreSQL 18's time for a run, if `timings.csv` has one for the same work.
//! docs/reference/performance.md says how they were taken.
//!
//! A run is described in that file's own terms, from its plan and from the statements before it. Anything that the
//! recorded runs did not have, such as jitter, a filter or another protocol, means that there is no match.

use fanin_model::{Detail, PlanNode, Record, Server, Setting};

const TIMINGS: &str = include_str!("timings.csv");
/// fanin's settings that change nothing about a query on shards under PostgreSQL's protocol.
const IDLE_SETTINGS: [&str; 5] =
    ["fanin.cores", "fanin.memory_limit", "fanin.gather_", "fanin.push_", "fanin.read_ahead"];

pub fn postgres_ms(record: &Record, earlier: &[Record]) -> Option<f64> {
    let parameters = parameters(record, earlier)?;
    TIMINGS.lines().find_map(|line| line.strip_prefix(&parameters)?.parse().ok())
}

/// The run as a line of the file, up to its time.
fn parameters(record: &Record, earlier: &[Record]) -> Option<String> {
    record.trace.as_ref().filter(|trace| trace.protocol == "postgres" && record.error.is_none())?;
    let (plan, nodes) = (record.plan.as_ref()?, record.nodes());
    let changes_times = |Setting { name, .. }: &Setting| {
        name.starts_with("fanin.") && !IDLE_SETTINGS.iter().any(|idle| name.starts_with(idle))
    };
    // The recorded times include COMMIT.
    if plan.settings.iter().any(changes_times) || earlier.iter().any(|record| record.command == "BEGIN") {
        return None;
    }
    let scans: Vec<_> = nodes.iter().copied().filter(|node| node.node_type == "Foreign Scan").collect();
    let names: Vec<_> = scans.iter().map(|scan| scan.server.as_deref()).collect::<Option<_>>()?;
    let plain =
        |name: &&str| plan.servers.iter().find(|server| server.name == *name && server.other_options.is_empty());
    let servers: Vec<_> = names.iter().map(plain).collect::<Option<_>>()?;
    let (first, (last, others)) = (*servers.first()?, servers.split_last()?);

    // Shard i used connection i mod C, and only the last shard could be slower.
    let connections = (1..names.len()).find(|at| names[*at] == names[0]).unwrap_or(names.len());
    let is_dealt =
        (0..names.len()).all(|at| names.iter().position(|name| *name == names[at]) == Some(at % connections));
    let fetches_alike =
        |server: &&Server| (server.fetch_size, server.async_capable) == (first.fetch_size, first.async_capable);
    let is_uniform = servers.iter().all(fetches_alike) && others.iter().all(|server| server.rtt_ms == first.rtt_ms);
    let straggler_ms = if last.rtt_ms == first.rtt_ms { 0.0 } else { last.rtt_ms };

    let (query, is_pushed_down) = query(&nodes, &scans)?;
    let rows_loaded: u64 =
        earlier.iter().filter(|record| record.columns.is_empty()).map(|record| record.row_count).sum();
    let rows_of = |scan: &PlanNode| match query {
        _ if is_pushed_down => Some(rows_loaded as f64 / scans.len() as f64),
        "limit10" => Some(scan.estimate.rows),
        _ => scan.actual.as_ref().map(|actual| actual.rows as f64),
    };
    let rows = rows_of(scans[0]).filter(|rows| scans.iter().all(|scan| rows_of(scan) == Some(*rows)))?;

    let switch = |is_on| if is_on { "on" } else { "off" };
    let async_append = plan.settings.iter().all(|setting| setting.name != "enable_async_append");
    let (asynchronous, pushdown) = (switch(async_append && first.async_capable), switch(is_pushed_down));
    let (shards, fetch_size, rtt_ms) = (scans.len(), first.fetch_size, first.rtt_ms);
    (is_dealt && is_uniform && (last.rtt_ms > 0.0)).then(|| {
        format!("{shards},{connections},{rows},{fetch_size},{rtt_ms},{straggler_ms},{asynchronous},{query},{pushdown},")
    })
}

/// The file's name for the plan's work, and whether the shards do the adding.
fn query(nodes: &[&PlanNode], scans: &[&PlanNode]) -> Option<(&'static str, bool)> {
    let is_plain = |node: &&PlanNode| {
        ["Aggregate", "Append", "Limit", "Subquery Scan", "Foreign Scan"].contains(&node.node_type.as_str())
            && node.detail("Filter").is_none()
            && !["WHERE", "ORDER BY", "JOIN", "LIMIT"].iter().any(|word| text(node, "Remote SQL").contains(word))
    };
    let rows = |node: &PlanNode| node.actual.as_ref().map(|actual| actual.rows);
    let root = *nodes.first().filter(|_| nodes.iter().all(is_plain))?;
    let has = |node_type: &str| nodes.iter().any(|node| node.node_type == node_type);
    if scans.iter().all(|scan| text(scan, "Remote SQL").contains("sum(") && rows(scan) == Some(1)) {
        return (!has("Limit")).then_some(("sum", true));
    }
    // One column of four bytes travelled.
    let is_narrow = scans.iter().all(|scan| scan.estimate.width == 4 && !text(scan, "Remote SQL").contains(['(', ',']));
    let is_sum = text(root, "Strategy") == "Plain" && text(root, "Output").starts_with("sum(") && !has("Limit");
    // An OFFSET would show in the cost of the first row.
    let skips_none = nodes.get(1).is_some_and(|input| input.estimate.startup_cost == root.estimate.startup_cost);
    let takes_ten = root.node_type == "Limit" && rows(root) == Some(10) && skips_none && !has("Aggregate");
    match text(root, "Partial Mode") {
        _ if !is_narrow => None,
        "Finalize" if is_sum => Some(("sum_partial", false)),
        _ if is_sum => Some(("sum", false)),
        _ => takes_ten.then_some(("limit10", false)),
    }
}

/// A property that is one piece of text, or else nothing.
fn text<'a>(node: &'a PlanNode, name: &str) -> &'a str {
    match node.detail(name) {
        Some(Detail::Text(text)) => text,
        Some(Detail::List(items)) if items.len() == 1 => &items[0],
        _ => "",
    }
}
