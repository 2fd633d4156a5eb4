//! Waits that few rows cause: a shard that is slow, a shard that is far away, and a write that goes row by row.

use fanin_model::format::{counted, duration};

use super::{Cause, Hypothesis, cost, matters, rows};
use crate::analysis::network::Network;
use crate::analysis::{Timed, writes};
use crate::explain::heading;

/// A shorter wait may be no more than a cold cache.
const SLOW_QUERY_MS: f64 = 20.0;
/// A longer round trip leaves the region.
const FAR_MS: f64 = 25.0;
/// A new connection's handshake and settings take this many round trips at least, with START and CLOSE.
const OPENING_TRIPS: f64 = 6.0;
const FEWEST_WRITES: f64 = 4.0;
/// With batches of this many rows, the round trips are no longer what a write spends its time on.
const AMPLE_BATCH: f64 = 50.0;

pub fn slow_query(timed: &Timed, network: &Network) -> Option<Hypothesis> {
    let ms = network.query_ms;
    if ms < SLOW_QUERY_MS || !matters(timed, ms) {
        return None;
    }
    let has_delays = network.scans.iter().any(|scan| scan.delay_ms > 0.0);
    let slow: Vec<_> = network.scans.iter().filter(|scan| scan.delay_ms > 0.0 || !has_delays).collect();
    let distance = match network.knows_rtt {
        true => format!("A round trip takes only about {}.", duration(network.rtt_ms)),
        false => "The plan does not show the round trip, but hardly any network is this slow.".to_owned(),
    };
    let shipped = rows(slow.iter().map(|scan| timed.tree[scan.id].rows() + timed.tree[scan.id].rows_removed()).sum());
    let (symptom, doubt) = match has_delays {
        true => ("The first row comes late", ""),
        false => ("The rows come slowly", " Large values or a narrow link would look the same."),
    };
    let (check, sql) = match slow.iter().all(|scan| scan.is_write) {
        true => (
            "Take the Remote SQL that EXPLAIN VERBOSE shows, and explain it on the shard itself. Look for a missing \
             index, a trigger or a lock.",
            "-- On the shard:\nBEGIN;\nEXPLAIN (ANALYZE, BUFFERS) /* the Remote SQL */;\nROLLBACK;",
        ),
        false => (
            "Take the Remote SQL that EXPLAIN VERBOSE shows, and explain it on the shard itself, as the cursor that \
             postgres_fdw uses. Look for a missing index, a sort or a lock. A cursor gets no parallel workers.",
            "-- On the shard:\nEXPLAIN (ANALYZE, BUFFERS) DECLARE c CURSOR FOR /* the Remote SQL */;",
        ),
    };
    Some(Hypothesis {
        cause: Cause::SlowRemoteQuery,
        title: "A slow remote query".into(),
        evidence: format!(
            "{symptom} from {}, for {shipped} in all. {distance}{}{doubt}",
            counted(slow.len() as u64, "shard"),
            cost(timed, "The work there would then be", ms)
        ),
        check: check.into(),
        sql: sql.into(),
        nodes: slow.iter().map(|scan| scan.id).collect(),
        ms,
    })
}

/// Few round trips, which no setting makes fewer, but long ones.
pub fn slow_network(timed: &Timed, network: &Network) -> Option<Hypothesis> {
    let is_few =
        network.scans.iter().all(|scan| scan.fetches(network.fetch_size) < 4.0 && timed.tree[scan.id].loops() < 3.0);
    let outside_ms = timed.outside_ms() - timed.triggers_ms();
    let is_opening = timed.tree.top.has("Planning Time") && outside_ms >= network.rtt_ms * OPENING_TRIPS;
    let commands = if network.used_outside { "START and CLOSE" } else { "a new connection, START and CLOSE" };
    let ms = network.trips_in_a_row * network.rtt_ms + outside_ms;
    (is_few && (network.used_outside || is_opening) && network.rtt_ms >= FAR_MS && matters(timed, ms)).then(|| Hypothesis {
        cause: Cause::SlowNetwork,
        title: "A slow network".into(),
        evidence: format!(
            "Even {commands}, which give a shard no work, fit a round trip of about {}.{}",
            duration(network.rtt_ms),
            cost(timed, "Round trips would then be", ms)
        ),
        check: "Time an empty query from the coordinator’s machine to the shard. If it is as slow, only a nearer server \
                or fewer statements will help."
            .into(),
        sql: "-- In psql, connected to the shard:\n\\timing on\nSELECT 1;".into(),
        nodes: network.scans.iter().map(|scan| scan.id).collect(),
        // It ranks below the causes that a setting can remove.
        ms: ms / 4.0,
    })
}

pub fn slow_task(timed: &Timed, scan: usize) -> Option<Hypothesis> {
    let (task, costliest) = timed.slowest_task(scan)?;
    let ms = timed.whole_ms(task).min(timed.own_ms(scan));
    (ms >= SLOW_QUERY_MS && ms >= timed.own_ms(scan) / 2.0 && matters(timed, ms)).then(|| Hypothesis {
        cause: Cause::SlowRemoteQuery,
        title: "A slow remote query".into(),
        evidence: format!(
            "The wait is for a worker and not for the network.{} Its costliest node is {}, at {}.",
            cost(timed, "One task alone took", ms),
            heading::name(&timed.tree[costliest]),
            duration(timed.own_ms(costliest))
        ),
        check:
            "Tune the task’s plan as you would a local one. Show every task, to see whether one shard is the slow one."
                .into(),
        sql: "SET citus.explain_all_tasks = on;\nEXPLAIN (ANALYZE, BUFFERS) /* your query */;".into(),
        nodes: vec![task, costliest],
        ms,
    })
}

pub fn row_by_row(timed: &Timed, id: usize) -> Option<Hypothesis> {
    let (tree, node) = (&timed.tree, &timed.tree[id]);
    if node.kind() != "ModifyTable" {
        return None;
    }
    let (written, batch) = (writes::rows(tree, id), node.number("Batch Size").unwrap_or(1.0).max(1.0));
    let (trips, ms) = ((written / batch).ceil(), timed.own_ms(id));
    let (is_insert, is_shown) = (node.text("Operation") == "Insert", writes::is_remote(tree, id));
    let is_remote = is_shown || is_insert && writes::seems_remote(timed, id);
    if !is_remote || trips < FEWEST_WRITES || batch >= AMPLE_BATCH || !matters(timed, ms) {
        return None;
    }
    let (why, check, sql) = match is_insert {
        true => (
            "batch_size is 1 by default, and is ignored with RETURNING, row triggers or WITH CHECK OPTION.",
            "Send the rows in batches, which needs PostgreSQL 14. VERBOSE shows the Batch Size of a foreign table.",
            "BEGIN;\nALTER SERVER your_server OPTIONS (ADD batch_size '1000');  -- SET, if it has one\n\
             EXPLAIN (ANALYZE, VERBOSE) /* your statement */;\nROLLBACK;",
        ),
        false => (
            "The statement goes whole only if the shard can compute all of its conditions, joins and new values, and \
             the table has no local row trigger. batch_size does not apply.",
            "Replace local tables and functions that are not immutable with constants or parameters. The plan should \
             show Foreign Update or Foreign Delete in place of Foreign Scan.",
            "EXPLAIN (VERBOSE) /* your statement */;",
        ),
    };
    let each = timed.total_ms.map(|_| format!(" of about {} each", duration(ms / trips))).unwrap_or_default();
    Some(Hypothesis {
        cause: Cause::RowByRow,
        title: format!("A round trip for each {}", if batch > 1.0 { "small batch" } else { "row" }),
        evidence: format!(
            "{}{} sends {} in {}{each}.{} {why}",
            if is_shown {
                ""
            } else {
                "The plan does not say whether the table is foreign, but its times fit one. If so, "
            },
            heading::name(node),
            rows(written),
            counted(trips as u64, "round trip"),
            cost(timed, "That took", ms)
        ),
        check: check.into(),
        sql: sql.into(),
        nodes: vec![id],
        ms,
    })
}
