//! Counts a write's round trips, and so finds what one of them takes.
//!
//! - An UPDATE or DELETE that is sent whole is one command for each shard.
//! - Any other write is a PREPARE for each shard, and then a command for each row or batch. A last batch that is
//!   shorter is prepared anew, after a DEALLOCATE.
//! - Outside the plan lie a START for each connection, a CLOSE for each cursor and a DEALLOCATE for each prepared
//!   statement. But an INSERT into a partitioned table starts on a shard only when a row gets there.

use super::{Operation, Write};
use crate::analysis::Timed;
use crate::analysis::network::{ASSUMED_RTT_MS, DEFAULT_FETCH_SIZE, Known};
use crate::scenario::shape::MOST_PARTITIONS;

/// The usual values, with what counts against each before any evidence.
const BATCH_SIZES: [(f64, f64); 7] =
    [(1.0, 0.0), (100.0, 0.3), (1000.0, 0.3), (10.0, 0.35), (50.0, 0.35), (500.0, 0.35), (10_000.0, 0.35)];
const FETCH_SIZES: [u32; 4] = [DEFAULT_FETCH_SIZE, 1000, 10_000, 100_000];
const MOST_GUESSED_SHARDS: u32 = 64;
/// How much longer than others some round trips may take, before the shard's work is the likelier cause.
const JITTER: f64 = 1.4;
/// This many commands of one row each show the round trip better than anything else does.
const AMPLE_COMMANDS: f64 = 10.0;
/// Less time outside the plan holds no round trip, as in a log's entry.
const LEAST_OUTSIDE_MS: f64 = 0.1;

pub enum Basis {
    Assumed,
    Waits,
    Outside,
}

pub struct Fit {
    pub rtt_ms: f64,
    pub basis: Basis,
    /// Those that the round trip was found from.
    pub trips: f64,
    pub batch_size: f64,
    pub fetch_size: u32,
    pub connections: u32,
    /// The shards that an INSERT writes to.
    pub targets: u32,
    pub is_async: bool,
    /// A shard's time to find or change a row, and to insert one.
    pub row_ms: f64,
    pub insert_ms: f64,
}

impl Fit {
    pub fn of(timed: &Timed, write: &Write, known: Known) -> Fit {
        let (tree, is_insert) = (&timed.tree, write.operation == Operation::Insert);
        let shards = write.shards().count() as u32;
        let is_async = write.shards().any(|scan| tree[scan.id].is_async());
        let mut appends: Vec<_> =
            write.shards().filter(|scan| tree[scan.id].is_async()).filter_map(|scan| tree[scan.id].parent).collect();
        appends.dedup();
        let scans_ms: f64 = write.shards().map(|scan| scan.id).chain(appends).map(|id| timed.own_ms(id)).sum();
        let writing_ms = if write.is_whole { 0.0 } else { timed.own_ms(write.id) };
        let outside_ms = Some(timed.outside_ms() - timed.triggers_ms())
            .filter(|ms| *ms >= LEAST_OUTSIDE_MS && !tree.top.has("JIT") && !tree.top.has("Query Text"));
        let (targets, batch_size) = match (is_insert, write.is_shown) {
            (true, true) => (1, tree[write.id].number("Batch Size").unwrap_or(1.0).clamp(1.0, 1e6)),
            (true, false) => unnamed_targets(timed, write, known),
            (false, _) => (write.shards().filter(|scan| scan.written > 0.0).count() as u32, 1.0),
        };
        let (prepared, writing) = match (is_insert, write.is_whole) {
            (true, _) => (f64::from(targets), insert_trips(write, targets, batch_size)),
            (false, true) => (0.0, 0.0),
            (false, false) => {
                (f64::from(targets), f64::from(targets) + write.shards().map(|scan| scan.written).sum::<f64>())
            }
        };
        let scanning = |fetch_size: u32| {
            let fetches = write.shards().map(|scan| (scan.read / f64::from(fetch_size)).floor() + 1.0);
            f64::from(shards)
                + match (write.is_whole, is_async) {
                    (true, _) => 0.0,
                    (false, true) => fetches.fold(0.0, f64::max),
                    (false, false) => fetches.sum(),
                }
        };
        // Each wait is round trips and something more, so each bounds the round trip from above.
        let bound_ms = match write.shards().map(|scan| tree[scan.id].number("Actual Startup Time")).next().flatten() {
            _ if writing > 0.0 => writing_ms / writing,
            Some(first_ms) if !write.is_whole => first_ms / 2.0,
            _ => scans_ms / f64::from(shards.max(1)),
        };
        let had_time = |size: &u32| timed.total_ms.is_none() || scanning(*size) * bound_ms <= scans_ms * JITTER;
        let fetch_size =
            known.fetch_size.or(FETCH_SIZES.into_iter().find(had_time)).unwrap_or(DEFAULT_FETCH_SIZE).max(1);
        let scanning = scanning(fetch_size);

        let ending = prepared + if write.is_whole { 0.0 } else { f64::from(shards) };
        let most = if is_insert { shards.max(targets) } else { shards }.max(1);
        let starts = |connections: u32| if targets > 1 && is_insert { connections.min(shards) } else { connections };
        let outside = |connections: u32| ending + f64::from(starts(connections));
        let connections = known.connections.map(|count| count.clamp(1, most)).unwrap_or_else(|| {
            let misfit = |count: &u32| outside_ms.map_or(0.0, |ms| (ms / bound_ms - outside(*count)).abs());
            let counts = (1..=most).rev().filter(|count| most % count == 0 && (shards > 1 || *count == most));
            // A shard's own work lengthens the bound, and would then pass for fewer connections.
            counts.filter(|count| misfit(count) <= 1.0).min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(most)
        });
        let outside = outside(connections).max(1.0);

        let is_ample = batch_size == 1.0 && writing >= AMPLE_COMMANDS;
        let (basis, wait_ms, trips) = match outside_ms {
            _ if timed.total_ms.is_none() => (Basis::Assumed, ASSUMED_RTT_MS, 1.0),
            _ if is_ample => (Basis::Waits, writing_ms, writing),
            Some(ms) if ms / outside * JITTER < bound_ms => (Basis::Outside, ms, outside),
            // A session's first statement has its handshakes out there too.
            Some(ms) if ms / outside < bound_ms * JITTER && scans_ms <= scanning * bound_ms * JITTER => {
                (Basis::Waits, writing_ms + scans_ms + ms, writing + scanning + outside)
            }
            _ if writing > 0.0 => (Basis::Waits, writing_ms, writing),
            _ if write.is_whole => (Basis::Waits, scans_ms, scanning),
            _ => (Basis::Waits, 2.0 * bound_ms, 2.0),
        };
        let rtt_ms = (wait_ms / trips).clamp(0.001, 1e6);
        let for_each = |ms: f64, trips: f64, rows: f64| {
            if ms > trips * rtt_ms * JITTER && rows > 0.0 { (ms - trips * rtt_ms) / rows } else { 0.0 }
        };
        let read = write.shards().map(|scan| scan.read);
        let read = if is_async { read.fold(0.0, f64::max) } else { read.sum() };
        Fit {
            rtt_ms,
            basis,
            trips,
            batch_size,
            fetch_size,
            connections,
            targets,
            is_async,
            row_ms: for_each(scans_ms, scanning, read),
            insert_ms: if is_insert { for_each(writing_ms, writing, write.rows) } else { 0.0 },
        }
    }
}

/// Those within the plan.
fn insert_trips(write: &Write, targets: u32, batch_size: f64) -> f64 {
    let (targets, batches) = (f64::from(targets), write.rows / f64::from(targets) / batch_size);
    if write.rows == 0.0 {
        return 0.0;
    }
    // A hash leaves each shard with a last batch that is half full, on average.
    let is_uneven = targets > 1.0 && batch_size > 1.0 && batches > 1.0;
    let commands = match is_uneven {
        true => batches + 0.5,
        false if batch_size == 1.0 => batches,
        false => batches.ceil(),
    };
    let prepares = if is_uneven || batch_size > 1.0 && batches > 1.0 && batches.fract() > 0.0 { 3.0 } else { 1.0 };
    let starts = if targets > 1.0 && write.scans.is_empty() { 1.0 } else { 0.0 };
    (targets * (commands + prepares + starts)).round()
}

/// The number of shards and the batch size that best fit the ratio of the time in an INSERT to the time outside it.
fn unnamed_targets(timed: &Timed, write: &Write, known: Known) -> (u32, f64) {
    let ratio = timed.own_ms(write.id) / (timed.outside_ms() - timed.triggers_ms());
    // VERBOSE would have shown the SQL of a lone foreign table.
    let fewest = if timed.tree[write.id].has("Schema") { 2 } else { 1 };
    let counts = match known.connections {
        Some(count) => vec![count.clamp(1, MOST_PARTITIONS as u32)],
        None => (fewest..=MOST_GUESSED_SHARDS.min(write.rows as u32)).collect(),
    };
    let sizes = &BATCH_SIZES[..if write.returns { 1 } else { BATCH_SIZES.len() }];
    let misfit = |&(targets, (size, rarity)): &(u32, (f64, f64))| {
        let outside = f64::from(targets.max(2)) + 2.0 * write.shards().count() as f64;
        let oddness = 0.05 * f64::from(targets).log2() + if targets.is_power_of_two() { 0.0 } else { 0.08 };
        (insert_trips(write, targets, size) / outside / ratio).ln().abs() + rarity + oddness
    };
    let pairs = counts.into_iter().flat_map(|targets| sizes.iter().map(move |size| (targets, *size)));
    pairs.min_by(|a, b| misfit(a).total_cmp(&misfit(b))).map_or((1, 1.0), |(targets, (size, _))| (targets, size))
}
