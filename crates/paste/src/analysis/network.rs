//! Guesses what a plan does not print: the round-trip time, `fetch_size` and the number of connections.
//!
//! postgres_fdw's commands are known, so three of EXPLAIN's times can be written in round trips r:
//!
//! - a scan's first row takes 2r (DECLARE and FETCH), or r if it is asynchronous, since Append is charged the FETCH;
//! - its last takes a further r for each FETCH, which overlap across connections if they are asynchronous;
//! - `Execution Time` exceeds the top node's by a START for each connection and a CLOSE for each scan.
//!
//! Each plausible `fetch_size` and number of connections is tried, and the pair that explains all three best is kept.
//! A shard that is slow to find its rows delays the first two times but not the third, which tells it from a distant one.

use super::sources::Source;
use super::{Timed, writes};

pub const DEFAULT_FETCH_SIZE: u32 = 100;
const FETCH_SIZES: [u32; 15] = [10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000];

/// A shard whose first row takes this many times longer or shorter than the median has a round trip of its own.
const UNLIKE: f64 = 1.5;
/// Below this, the difference is more likely a cold cache than a longer way.
const NOTICEABLE_MS: f64 = 2.0;
/// A plain row takes less than this to produce and to convert. More is possible, but a worse explanation.
const PLAIN_ROW_MS: f64 = 0.005;
/// And this is about the least that it takes.
const QUICK_ROW_MS: f64 = 0.001;
/// A shard's time to parse and plan, or to end, a statement. It matters only where a round trip is as short.
const STATEMENT_MS: f64 = 0.4;
/// How far the average round trip may lie above the few that can be seen singly.
const JITTER: f64 = 1.25;
/// A first row that is less late than this is not worth another explanation.
const LEAST_DELAY_MS: f64 = 5.0;
/// A round trip to the other side of the world.
const LONGEST_TRIP_MS: f64 = 350.0;
/// For a plan that does not tell: a neighbouring data centre.
pub const ASSUMED_RTT_MS: f64 = 1.0;
/// The time of a byte on a slow link, of 200 Mbit/s.
const BYTE_MS: f64 = 4e-5;

/// What the user knows, and need not be guessed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Known {
    pub fetch_size: Option<u32>,
    pub connections: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Network {
    /// Of the median shard.
    pub rtt_ms: f64,
    pub fetch_size: u32,
    pub connections: u32,
    /// The time for a row on a shard, and all that the coordinator does, spread over the rows that it receives.
    pub shard_row_ms: f64,
    pub coordinator_row_ms: f64,
    /// The round trips that followed one another while the plan ran, in units of `rtt_ms`.
    pub trips_in_a_row: f64,
    /// The part of the wait that neither round trips nor plain rows explain, and so is the shards' own work.
    pub query_ms: f64,
    /// Whether the plan bounds the round trip by more than a first row, which a slow shard delays too.
    pub knows_rtt: bool,
    /// Whether the time outside the plan fitted START and CLOSE, and so told the number of connections.
    pub used_outside: bool,
    pub scans: Vec<Scan>,
}

/// A foreign scan that was run. Its times and rows are those of one loop.
#[derive(Clone, Debug)]
pub struct Scan {
    pub id: usize,
    /// Its round trip, over the median.
    pub distance: f64,
    pub rows: f64,
    /// How long its shard worked before it had a first row.
    pub delay_ms: f64,
    loops: f64,
    first_ms: f64,
    /// The wait in which such a delay would show: its own for its first row, or its Append's if it is asynchronous.
    first_wait_ms: f64,
    /// A filter on the coordinator may drop many batches before the first row.
    is_filtered: bool,
    last_ms: f64,
    /// The Append that runs it side by side with others.
    overlapped_by: Option<usize>,
    is_async: bool,
    /// An UPDATE or DELETE that the shard runs whole is one command, with no cursor to fetch from or to close.
    pub is_write: bool,
    may_stop_early: bool,
}

impl Scan {
    pub fn fetches(&self, fetch_size: u32) -> f64 {
        if self.is_write {
            return 0.0;
        }
        let batches = self.rows / f64::from(fetch_size);
        // Only a short batch tells a scan that it has all the rows.
        if self.may_stop_early { batches.ceil().max(1.0) } else { batches.floor() + 1.0 }
    }

    fn trips_to_first_row(&self) -> f64 {
        if self.is_async || self.is_write { 1.0 } else { 2.0 }
    }
}

/// The time that the scans took in all is `trips` round trips, `rows` rows and the shards' delays, one after another.
#[derive(Clone, Copy, Default)]
struct Path {
    trips: f64,
    rows: f64,
    delay_ms: f64,
}

#[derive(Clone)]
struct Evidence {
    scans: Vec<Scan>,
    /// The round trip that the first rows suggest, which can only be too long.
    first_trip_ms: f64,
    /// The time in foreign scans and in the Appends that wait for them.
    remote_ms: f64,
    /// The time of writes to shards, which is neither the scans' nor the coordinator's.
    writing_ms: f64,
    /// Of the widest row, in bytes.
    width: f64,
    /// The time that asynchronous scans show for a row, which is all the coordinator's.
    conversion_ms: f64,
    outside_ms: Option<f64>,
    /// Whether the shards filter or aggregate, so that a row may well be slow to come.
    shards_work: bool,
}

impl Network {
    /// `None` unless foreign scans were run and timed.
    pub fn fit(timed: &Timed, sources: &[Source], known: Known) -> Option<Network> {
        let evidence = Evidence::gather(timed, sources)?;
        let foreign = |source: &Source| source.scans.iter().filter(|scan| timed.tree[**scan].is_foreign()).count();
        let (all, widest) =
            (sources.iter().map(foreign).sum::<usize>() as u32, sources.iter().map(foreign).max()? as u32);
        let mut counts: Vec<_> = (1..widest.min(33)).filter(|count| widest % count == 0).chain([widest, all]).collect();
        counts.dedup();
        counts = known.connections.map_or(counts, |count| vec![count.clamp(1, all)]);
        let sizes = known.fetch_size.map_or(FETCH_SIZES.to_vec(), |size| vec![size.max(1)]);
        // A late first row may be a shard that is far away, or only one that was busy for a moment.
        let mut alike = evidence.clone();
        alike.scans.iter_mut().for_each(|scan| scan.distance = 1.0);
        let mut best: Option<(f64, Network)> = None;
        for (&fetch_size, &connections) in sizes.iter().flat_map(|size| counts.iter().map(move |count| (size, count))) {
            let rarity = size_rarity(fetch_size) + if connections == widest { 0.0 } else { 0.02 };
            // Inside a transaction, or with use_remote_estimate, START was sent before the plan ran.
            for (starts, start_rarity) in [(connections, 0.0), (0, 0.06)] {
                let delayed = alike.with_delays(fetch_size, starts);
                let readings = [(&alike, 0.0), (&evidence, 0.02)].into_iter().chain(delayed.iter().zip([0.07]));
                for (evidence, reading_rarity) in readings {
                    let (misfit, network) = evidence.explain(timed, fetch_size, connections, starts);
                    let score = misfit + rarity + start_rarity + reading_rarity;
                    if best.as_ref().is_none_or(|best| score < best.0) {
                        best = Some((score, Network { scans: evidence.scans.clone(), ..network }));
                    }
                }
            }
        }
        best.map(|best| best.1)
    }

    pub fn scan(&self, id: usize) -> Option<&Scan> {
        self.scans.binary_search_by_key(&id, |scan| scan.id).ok().map(|at| &self.scans[at])
    }
}

/// The lower one, of an even number.
fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// What counts against a `fetch_size` before any evidence: most people keep the default, or add zeros to it.
fn size_rarity(size: u32) -> f64 {
    match size {
        DEFAULT_FETCH_SIZE => 0.0,
        1000 => 0.03,
        10_000 => 0.035,
        25 | 250 => 0.06,
        _ => 0.045,
    }
}

impl Evidence {
    fn gather(timed: &Timed, sources: &[Source]) -> Option<Evidence> {
        let tree = &timed.tree;
        timed.total_ms?;
        let mut scans = Vec::new();
        let mut remote_ms = 0.0;
        for source in sources {
            let shards = source.shards(tree);
            // Pruning may leave each pass of an Append with one shard, and then nothing overlaps.
            let async_loops: f64 = shards.clone().filter(|id| tree[*id].is_async()).map(|id| tree[id].loops()).sum();
            let overlaps = async_loops >= 1.5 * tree[source.top].loops();
            remote_ms += if async_loops > 0.0 && tree[source.top].is_append() { timed.own_ms(source.top) } else { 0.0 };
            let startup_ms = |id: usize| tree[id].number("Actual Startup Time").unwrap_or(0.0);
            let declaring_ms: f64 = shards.clone().filter(|id| tree[*id].is_async()).map(startup_ms).sum();
            let append_wait_ms = (startup_ms(source.top) - declaring_ms).min(timed.own_ms(source.top));
            for id in shards {
                let node = &tree[id];
                remote_ms += timed.own_ms(id);
                scans.push(Scan {
                    id,
                    distance: 1.0,
                    rows: (node.rows() + node.rows_removed()) / node.loops(),
                    delay_ms: 0.0,
                    loops: node.loops(),
                    first_ms: startup_ms(id),
                    first_wait_ms: if node.is_async() { append_wait_ms } else { startup_ms(id) },
                    is_filtered: node.rows_removed() > 0.0,
                    last_ms: node.number("Actual Total Time").unwrap_or(0.0),
                    overlapped_by: (overlaps && node.is_async()).then_some(source.top),
                    is_async: node.is_async(),
                    is_write: writes::is_direct(node),
                    may_stop_early: timed.times[id].may_stop_early,
                });
            }
        }
        scans.sort_by_key(|scan| scan.id);
        let first_trip_ms = median(scans.iter().map(|scan| scan.first_ms / scan.trips_to_first_row()))?.max(0.001);
        for scan in &mut scans {
            let trip_ms = scan.first_ms / scan.trips_to_first_row();
            let distance = trip_ms / first_trip_ms;
            if !(1.0 / UNLIKE..UNLIKE).contains(&distance) && (trip_ms - first_trip_ms).abs() > NOTICEABLE_MS {
                scan.distance = distance;
            }
        }
        let asynchronous = || scans.iter().filter(|scan| scan.is_async && scan.rows > 1.0);
        let converting_ms: f64 = asynchronous().map(|scan| (scan.last_ms - scan.first_ms).max(0.0)).sum();
        // A log's duration leaves START and CLOSE out, and a session's first query adds its handshakes to them.
        let closing_ms = first_trip_ms * scans.iter().map(|scan| scan.distance).sum::<f64>();
        let idle = tree.nodes.iter().filter(|node| node.is_foreign() && node.loops() == 0.0).count() as f64;
        let least_ms = match (tree.top.has("Planning Time"), tree.top.has("Query Text")) {
            (true, _) => 0.1,
            (false, true) => f64::MAX,
            // Perhaps a log's entry without its query, whose duration holds the sending of its rows.
            (false, false) => 0.1 + (tree[0].rows() * QUICK_ROW_MS).min(closing_ms * 0.02),
        };
        let plausible_ms = least_ms..closing_ms * 3.0 + idle * first_trip_ms;
        let works = |scan: &Scan| {
            let sql = tree[scan.id].text("Remote SQL");
            tree[scan.id].has("Relations") || [" WHERE ", " ORDER BY "].iter().any(|clause| sql.contains(clause))
        };
        Some(Evidence {
            first_trip_ms,
            remote_ms,
            writing_ms: tree.ids().filter(|id| writes::is_remote(tree, *id)).map(|id| timed.own_ms(id)).sum(),
            width: scans.iter().filter_map(|scan| tree[scan.id].number("Plan Width")).fold(0.0, f64::max),
            conversion_ms: converting_ms / asynchronous().map(|scan| scan.rows).sum::<f64>().max(1.0),
            outside_ms: Some(timed.outside_ms()).filter(|ms| plausible_ms.contains(ms)),
            shards_work: scans.iter().any(works),
            scans,
        })
    }

    /// A START for each of `starts` connections, and a CLOSE for each scan.
    fn outside_trips(&self, starts: u32) -> f64 {
        let distances = || self.scans.iter().map(|scan| scan.distance);
        let closes: f64 = self.scans.iter().filter(|scan| !scan.is_write).map(|scan| scan.distance).sum();
        closes + distances().chain(std::iter::repeat(1.0)).take(starts as usize).sum::<f64>()
    }

    /// The round trip without the first rows' word on it: from the time outside the plan, or from the later FETCHes.
    fn other_trip_ms(&self, fetch_size: u32, starts: u32) -> Option<f64> {
        let refetching = self.scans.iter().filter(|scan| !scan.is_async && scan.fetches(fetch_size) > 1.0);
        let later = refetching.map(|scan| (scan.last_ms - scan.first_ms) / (scan.fetches(fetch_size) - 1.0));
        self.outside_ms.map(|ms| ms / self.outside_trips(starts)).or_else(|| median(later))
    }

    /// The same times, read as those of shards that are near but slow to start. `None` if none can be read so.
    fn with_delays(&self, fetch_size: u32, starts: u32) -> Option<Evidence> {
        let assumed_ms = (self.first_trip_ms > LONGEST_TRIP_MS).then_some(ASSUMED_RTT_MS);
        let trip_ms = self.other_trip_ms(fetch_size, starts).or(assumed_ms)?.min(self.first_trip_ms).max(0.001);
        let mut delayed = Evidence { first_trip_ms: trip_ms, ..self.clone() };
        for scan in delayed.scans.iter_mut().filter(|scan| !scan.is_filtered) {
            let (late_ms, batch) =
                (scan.first_wait_ms - trip_ms * scan.trips_to_first_row(), scan.rows.min(fetch_size.into()));
            if late_ms - batch * PLAIN_ROW_MS > LEAST_DELAY_MS.max(scan.first_wait_ms / 2.0) {
                scan.delay_ms = late_ms - batch * QUICK_ROW_MS;
            }
        }
        delayed.scans.iter().any(|scan| scan.delay_ms > 0.0).then_some(delayed)
    }

    fn path(&self, fetch_size: u32, connections: u32) -> Path {
        let mut path = Path::default();
        for group in self.scans.chunk_by(|a, b| a.overlapped_by.is_some() && a.overlapped_by == b.overlapped_by) {
            let mut lanes = vec![Path::default(); group.len().min(connections as usize)];
            // A rescan's CLOSE is charged to the node above the scan, which counts here if it waits for the scan.
            let closes = |scan: &Scan| if scan.is_async { scan.loops - 1.0 } else { 0.0 };
            path.trips += group.iter().map(|scan| closes(scan) * scan.distance).sum::<f64>();
            // The first scan on each connection is declared in turn. Its first FETCH overlaps the later DECLAREs.
            let declares = |scans: &[Scan]| scans.iter().map(|scan| scan.loops * scan.distance).sum::<f64>();
            let (first_wave, mut declared) = (declares(&group[..lanes.len()]), 0.0);
            for (place, scan) in group.iter().enumerate() {
                let (trip, count) = (scan.loops * scan.distance, lanes.len());
                let lane = &mut lanes[place % count];
                declared += trip;
                lane.trips += if place < count { declared.max(first_wave - trip) } else { trip };
                lane.trips += trip * scan.fetches(fetch_size);
                lane.rows += scan.loops * scan.rows;
                lane.delay_ms += scan.loops * scan.delay_ms;
            }
            // A LIMIT is satisfied by whichever shards answer first.
            lanes.sort_by(|a, b| a.trips.total_cmp(&b.trips));
            let last =
                lanes[if group[0].may_stop_early && group[0].fetches(fetch_size) == 1.0 { 0 } else { lanes.len() - 1 }];
            path = Path {
                trips: path.trips + last.trips,
                rows: path.rows + last.rows,
                delay_ms: path.delay_ms + last.delay_ms,
            };
        }
        path
    }

    /// The network that these three numbers imply, and how badly it fits the evidence.
    fn explain(&self, timed: &Timed, fetch_size: u32, connections: u32, starts: u32) -> (f64, Network) {
        let path = self.path(fetch_size, connections);
        let (outside_trips, remote_ms) = (self.outside_trips(starts), (self.remote_ms - path.delay_ms).max(0.0));
        let local_ms = (timed.whole_ms(0) - self.remote_ms - self.writing_ms).max(0.0);
        // While the coordinator works on one shard's rows, the others' requests are on their way.
        let is_overlapped = connections > 1 && self.scans.iter().all(|scan| scan.overlapped_by.is_some());
        let hidden_ms = if is_overlapped { local_ms.min(remote_ms / 4.0) } else { 0.0 };
        // Each time is round trips and something more, so each bounds the round trip from above.
        let sampled_ms = self.outside_ms.map_or(f64::MAX, |ms| ms / outside_trips).min(self.first_trip_ms);
        let bound_ms = sampled_ms.min((remote_ms + hidden_ms) / path.trips);
        let row_ms = |rtt_ms: f64| (remote_ms - rtt_ms * path.trips).max(0.0) / path.rows.max(1.0);
        // A synchronous scan does not tell the two sides' work on a row apart.
        let conversion_ms = if self.conversion_ms > 0.0 { self.conversion_ms } else { QUICK_ROW_MS / 2.0 };

        let gap = |predicted: f64, seen: f64, statements: f64| {
            ((predicted - seen).abs() - STATEMENT_MS * statements).max(0.0) / predicted.max(seen).max(0.001)
        };
        let first_row = |scan: &Scan| {
            let row_ms = if scan.is_async { conversion_ms } else { row_ms(bound_ms) };
            let trips_ms = bound_ms * scan.distance * scan.trips_to_first_row();
            let predicted_ms = trips_ms + scan.rows.min(fetch_size.into()) * row_ms;
            let seen_ms = scan.first_ms - if scan.is_async { 0.0 } else { scan.delay_ms };
            gap(predicted_ms, seen_ms, 1.0) * if scan.is_filtered && seen_ms > predicted_ms { 0.05 } else { 1.0 }
        };
        let slow_rows = (row_ms(bound_ms) - PLAIN_ROW_MS).max(0.0) * path.rows / self.remote_ms.max(0.001);
        let misfit = median(self.scans.iter().map(first_row)).unwrap_or(0.0)
            + self.outside_ms.map_or(0.0, |ms| gap(bound_ms * outside_trips, ms, self.scans.len() as f64))
            + slow_rows * if self.shards_work { 0.12 } else { 0.3 }
            + if bound_ms > LONGEST_TRIP_MS && self.outside_ms.is_none() { 0.5 } else { 0.0 };

        // The bound comes from a few trips. Where many took a little longer, that is likelier than slow rows.
        let average_ms = (remote_ms - path.rows * (conversion_ms + QUICK_ROW_MS)) / path.trips;
        let is_averaged = self.scans.iter().any(|scan| scan.fetches(fetch_size) >= 4.0);
        let rtt_ms = if is_averaged { average_ms.clamp(bound_ms, bound_ms * JITTER) } else { bound_ms };
        let row_ms = row_ms(rtt_ms);

        let received = |scan: &Scan| {
            let whole_batches = scan.fetches(fetch_size) * f64::from(fetch_size);
            let table = || timed.tree[scan.id].number("Plan Rows").unwrap_or(0.0).max(scan.rows);
            scan.loops * if scan.may_stop_early { whole_batches.min(table()) } else { scan.rows }
        };
        let rescans = self.scans.iter().filter(|scan| !scan.is_async).map(|scan| (scan.loops - 1.0) * scan.distance);
        let local_ms = (local_ms - rtt_ms * rescans.sum::<f64>()).max(0.0);
        let received = self.scans.iter().map(received).sum::<f64>().max(1.0);
        let read: f64 = self.scans.iter().map(|scan| scan.loops * scan.rows).sum();
        let network = Network {
            rtt_ms,
            fetch_size,
            connections,
            shard_row_ms: (row_ms - conversion_ms).max(0.0) * read / received,
            coordinator_row_ms: (conversion_ms.min(row_ms) * read + local_ms) / received,
            trips_in_a_row: path.trips,
            query_ms: path.delay_ms + (row_ms - PLAIN_ROW_MS - self.width * BYTE_MS).max(0.0) * path.rows.max(1.0),
            knows_rtt: self.other_trip_ms(fetch_size, starts).is_some() || self.scans.iter().all(|scan| scan.is_async),
            used_outside: self.outside_ms.is_some() && rtt_ms > 2.0 * STATEMENT_MS,
            scans: Vec::new(),
        };
        (misfit, network)
    }
}
