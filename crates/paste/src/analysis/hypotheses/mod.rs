//! Reasons why a plan may be slow. Each needs its shape in the plan and a real share of the time.

mod remote;
mod shipped;

use fanin_model::format::{count, counted, duration, number, percent};
use serde::Serialize;

use super::Timed;
use super::network::Network;
use super::sources::Source;
use crate::explain::heading;
use crate::explain::tree::is_statement;

/// What costs less than this, or less than this share of the query, is not worth a reader's time.
const LEAST_MS: f64 = 5.0;
const LEAST_SHARE: f64 = 0.3;
/// Of one cause, only the costliest few are told.
const MOST_OF_A_CAUSE: usize = 2;

#[derive(Clone, Debug, Serialize)]
pub struct Hypothesis {
    pub cause: Cause,
    pub title: String,
    pub evidence: String,
    /// What to do on the real server, and what to look for.
    pub check: String,
    /// Text from the plan is never put in this, so it is safe to run as it reads.
    pub sql: String,
    pub nodes: Vec<usize>,
    /// The time that it concerns.
    pub ms: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    RoundTrips,
    AsyncNotUsed,
    RowsShipped,
    RowsDiscarded,
    RowByRow,
    SlowRemoteQuery,
    SlowNetwork,
    Subplan,
    Rescans,
    Gather,
    WorkersNotLaunched,
    BadEstimate,
}

pub fn of(timed: &Timed, sources: &[Source], network: Option<&Network>) -> Vec<Hypothesis> {
    let per_source = sources.iter().flat_map(|source| {
        [async_not_used(timed, source, network), shipped::rows_shipped(timed, source, network), rescans(timed, source)]
    });
    let of_node = [remote::row_by_row, remote::slow_task, shipped::subplan, gather, workers_not_launched, bad_estimate];
    let per_node = timed.tree.ids().flat_map(|id| of_node.map(|find| find(timed, id)));
    let of_network = [round_trips, remote::slow_query, remote::slow_network].map(|find| find(timed, network?));
    let mut found: Vec<_> = of_network.into_iter().chain(per_source).chain(per_node).flatten().collect();
    found.sort_by(|a, b| b.ms.total_cmp(&a.ms));
    let mut told: Vec<Hypothesis> = Vec::new();
    for hypothesis in found {
        if told.iter().filter(|other| other.cause == hypothesis.cause).count() < MOST_OF_A_CAUSE {
            told.push(hypothesis);
        }
    }
    told
}

/// Without times, the shape alone must do, unless the whole query is known to have been quick.
fn matters(timed: &Timed, ms: f64) -> bool {
    match timed.total_ms {
        Some(total) => ms >= LEAST_MS && ms >= total * LEAST_SHARE,
        None => timed.tree.top.number("Execution Time").is_none_or(|total| total >= LEAST_MS),
    }
}

/// ` That took 30 ms, 75% of the query.`, if the plan was timed.
fn cost(timed: &Timed, subject: &str, ms: f64) -> String {
    let sentence = |total| format!(" {subject} {}, {} of the query.", duration(ms), percent(ms.min(total), total));
    timed.total_ms.map(sentence).unwrap_or_default()
}

fn rows(rows: f64) -> String {
    counted(rows as u64, "row")
}

fn round_trips(timed: &Timed, network: &Network) -> Option<Hypothesis> {
    let busiest = network.scans.iter().max_by(|a, b| a.rows.total_cmp(&b.rows))?;
    let (fetches, ms) = (busiest.fetches(network.fetch_size), network.trips_in_a_row * network.rtt_ms);
    (fetches >= 4.0 && matters(timed, ms * 0.75)).then(|| Hypothesis {
        cause: Cause::RoundTrips,
        title: "Bound by round trips".into(),
        evidence: format!(
            "The times fit a fetch_size of {} and a round trip of about {}, so a shard’s {} take {}.{}",
            count(network.fetch_size.into()),
            duration(network.rtt_ms),
            rows(busiest.rows),
            counted(fetches as u64, "FETCH"),
            cost(timed, "Round trips would then be", ms),
        ),
        check: "Fetch ten times as many rows at once, for each server. The wait should fall several times over.".into(),
        sql: format!(
            "BEGIN;\nALTER SERVER your_server OPTIONS (ADD fetch_size '{}');  -- SET, if it has one\n\
             EXPLAIN ANALYZE /* your query */;\nROLLBACK;",
            u64::from(network.fetch_size) * 10
        ),
        nodes: network.scans.iter().map(|scan| scan.id).collect(),
        ms,
    })
}

fn async_not_used(timed: &Timed, source: &Source, network: Option<&Network>) -> Option<Hypothesis> {
    let tree = &timed.tree;
    let scans: Vec<_> = source
        .shards(tree)
        .filter(|id| !tree[*id].is_async() && matches!(tree[*id].text("Operation"), "" | "Select"))
        .collect();
    let times = || scans.iter().map(|id| timed.own_ms(*id));
    let (ms, slowest_ms) = (times().sum::<f64>(), times().fold(0.0, f64::max));
    let is_merge = tree[source.top].kind() == "Merge Append";
    // Async opens every shard, so it does not help a LIMIT that the first few satisfy, nor a loop that reads one a time.
    let is_short = timed.times[source.top].may_stop_early && scans.len() < source.scans.len();
    let is_pruned = scans.iter().map(|id| tree[*id].loops()).sum::<f64>() < 1.5 * tree[source.top].loops();
    if scans.len() < 2 || is_short || is_pruned || !matters(timed, ms.min((ms - slowest_ms) * 1.5)) {
        return None;
    }
    let between = tree[scans[0]].parent.filter(|parent| !tree[*parent].is_append());
    let (reason, check, sql) = match between {
        _ if is_merge => (
            "A Merge Append must keep an order, and is never asynchronous.".to_owned(),
            "Sort on the coordinator instead, with async_capable on. The plan should show Async Foreign Scan \
             under a Sort.",
            "EXPLAIN ANALYZE\nWITH shipped AS MATERIALIZED (/* your query, without ORDER BY */)\nSELECT * FROM \
             shipped ORDER BY 1;",
        ),
        Some(node) => (
            format!(
                "Only a bare foreign scan can be asynchronous, and each is under a {}.",
                heading::title(&tree[node])
            ),
            "Plan without a step for each partition, with async_capable on. The plan should show Async Foreign Scan.",
            "SET enable_partitionwise_aggregate = off;\nSET enable_partitionwise_join = off;\nEXPLAIN ANALYZE \
             /* your query */;",
        ),
        None => (
            "async_capable is off by default, and needs PostgreSQL 14.".to_owned(),
            "Turn it on for each server. The plan should show Async Foreign Scan.",
            "BEGIN;\nALTER SERVER your_server OPTIONS (ADD async_capable 'true');\nSET LOCAL \
             enable_async_append = on;\n\
             EXPLAIN ANALYZE /* your query */;\nROLLBACK;",
        ),
    };
    let slowest =
        timed.total_ms.map(|_| format!(" The slowest alone took {}.", duration(slowest_ms))).unwrap_or_default();
    let shared = network.filter(|network| network.connections == 1).map(
        |_| " They seem to share one connection, though, and async gains nothing until each has a server of its own.",
    );
    Some(Hypothesis {
        cause: Cause::AsyncNotUsed,
        title: "Async is not used".into(),
        evidence: format!(
            "{} are read one after another.{}{slowest} {reason}{}",
            counted(scans.len() as u64, "shard"),
            cost(timed, "Together they took", ms),
            shared.unwrap_or_default()
        ),
        check: check.into(),
        sql: sql.into(),
        nodes: [source.top].into_iter().chain(scans).collect(),
        ms: ms - slowest_ms,
    })
}

fn rescans(timed: &Timed, source: &Source) -> Option<Hypothesis> {
    let tree = &timed.tree;
    let scans: Vec<_> = source.shards(tree).collect();
    let passes = tree[source.top].loops() / timed.times[source.top].processes;
    let driver = tree.ancestors(source.top).find(|id| tree[*id].loops() < tree[source.top].loops())?;
    let ms = timed.whole_ms(source.top);
    (!scans.is_empty() && passes >= 3.0 && matters(timed, ms)).then(|| Hypothesis {
        cause: Cause::Rescans,
        title: "A foreign scan is rescanned in a loop".into(),
        evidence: format!(
            "{} runs {} {} times, for {} in all. With a new parameter, each scan pays CLOSE, DECLARE and FETCH \
             again.{}",
            heading::title(&tree[driver]),
            heading::name(&tree[source.top]),
            count(passes as u64),
            rows(tree[source.top].rows()),
            cost(timed, "The scans took", ms)
        ),
        check: "Make it a join that reads each shard once; a correlated subquery must be rewritten as one. \
                The scans should show loops=1."
            .into(),
        sql: "SET enable_nestloop = off;\nEXPLAIN ANALYZE /* your query */;".into(),
        nodes: [driver].into_iter().chain(scans).collect(),
        ms,
    })
}

fn gather(timed: &Timed, id: usize) -> Option<Hypothesis> {
    let node = &timed.tree[id];
    let is_busy = node.is_gather() && timed.total_ms.is_some() && node.rows() >= 10_000.0;
    let input = timed.tree.inputs(id).next().filter(|_| is_busy && node.number("Workers Launched") > Some(0.0))?;
    let ms = timed.own_ms(id);
    (matters(timed, ms) && ms > timed.whole_ms(input)).then(|| Hypothesis {
        cause: Cause::Gather,
        title: "Gather is the bottleneck".into(),
        evidence: format!(
            "{} pass through one leader. The plan below took {} in each process.{}",
            rows(node.rows()),
            duration(timed.whole_ms(input)),
            cost(timed, &format!("{} itself took", node.kind()), ms)
        ),
        check: "Run it without workers. If that is no slower, more of them will not help: filter or aggregate below the Gather.".into(),
        sql: "SET max_parallel_workers_per_gather = 0;\nEXPLAIN ANALYZE /* your query */;".into(),
        nodes: vec![id],
        ms,
    })
}

fn workers_not_launched(timed: &Timed, id: usize) -> Option<Hypothesis> {
    let node = &timed.tree[id];
    let (planned, launched) = (node.number("Workers Planned")?, node.number("Workers Launched")?);
    let ms = timed.whole_ms(id);
    (launched < planned && node.loops() > 0.0).then(|| Hypothesis {
        cause: Cause::WorkersNotLaunched,
        title: "Workers were not launched".into(),
        evidence: format!(
            "{} planned {} and got {launched}, so the plan was costed for processes that it did not have.{}",
            node.kind(),
            counted(planned as u64, "worker"),
            cost(timed, "It took", ms)
        ),
        check: "See whether the server’s pool is too small, or in use by other queries.".into(),
        sql: "SHOW max_parallel_workers;\nSHOW max_worker_processes;\n\
              SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'parallel worker';"
            .into(),
        nodes: vec![id],
        ms: ms * (planned - launched) / (planned + 1.0),
    })
}

/// The rows of one loop over the estimate, where they differ enough to change a plan.
fn misjudged(timed: &Timed, id: usize) -> Option<f64> {
    let node = &timed.tree[id];
    let (planned, actual) = (node.number("Plan Rows")?.max(1.0), node.number("Actual Rows")?.max(1.0));
    // These report no rows, or only pass on their input's, and count them again when they are reread.
    let is_uncounted =
        ["ModifyTable", "BitmapAnd", "BitmapOr", "Materialize", "Memoize", "Sort", "Hash"].contains(&node.kind());
    // Citus's estimate is a constant, which no statistics change.
    let is_uncounted = is_uncounted || node.tasks().is_some();
    let is_under = actual >= planned * 10.0 && actual - planned >= 100.0;
    let is_over = planned >= actual * 100.0 && planned >= 10_000.0 && !timed.times[id].may_stop_early;
    (!is_uncounted && node.loops() > 0.0 && (is_under || is_over)).then_some(actual / planned)
}

fn bad_estimate(timed: &Timed, id: usize) -> Option<Hypothesis> {
    let (tree, node) = (&timed.tree, &timed.tree[id]);
    let ratio = misjudged(timed, id)?;
    // An error is passed upwards. Only its source is worth naming, and only if some choice rested on it.
    let is_inherited =
        tree.inputs(id).any(|input| misjudged(timed, input).is_some_and(|below| (below > 1.0) == (ratio > 1.0)));
    let chooses = |id: &usize| {
        tree[*id].kind().ends_with("Join")
            || ["Nested Loop", "Sort"].contains(&tree[*id].kind())
            || tree[*id].has("Group Key")
    };
    let is_access_path =
        node.has("Relation Name") && ["Filter", "Index Cond", "Recheck Cond"].iter().any(|key| node.has(key));
    let is_own_choice = is_access_path || chooses(&id);
    let choice = tree
        .ancestors(id)
        .take_while(|above| !is_statement(&tree[*above]))
        .find(chooses)
        .or(is_own_choice.then_some(id))?;
    let ms = timed.whole_ms(choice);
    (!is_inherited && matters(timed, ms)).then(|| Hypothesis {
        cause: Cause::BadEstimate,
        title: "A bad estimate".into(),
        evidence: format!(
            "{} was expected to give {} and gave {}{}: {} times {}.{}",
            heading::name(node),
            rows(node.number("Plan Rows").unwrap_or(0.0)),
            count(node.number("Actual Rows").unwrap_or(0.0).round() as u64),
            if node.loops() > 1.0 { " in each loop" } else { "" },
            number(ratio.max(1.0 / ratio)),
            if ratio > 1.0 { "more" } else { "fewer" },
            cost(timed, &format!("The {} chosen on that basis took", heading::title(&tree[choice])), ms)
        ),
        check: if node.is_foreign() {
            "Autovacuum never analyses a foreign table. Do it by hand, or set use_remote_estimate, and see \
             whether the plan changes."
        } else {
            "Refresh the statistics, and see whether the plan changes. Columns that depend on each other need \
             CREATE STATISTICS."
        }
        .into(),
        sql: "ANALYZE your_table;\nEXPLAIN ANALYZE /* your query */;".into(),
        nodes: vec![id],
        // It may or may not have changed the plan, so it ranks below causes that are sure to cost their time.
        ms: ms / 2.0,
    })
}
