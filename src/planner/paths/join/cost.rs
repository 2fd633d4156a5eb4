//! PostgreSQL's costs for the three ways to join. Nothing spills here, so only `postgres` charges for batches.

use crate::plan::{JoinKind, Operation};
use crate::planner::cost::{CACHED_ENTRIES, Cost, Costs};
use crate::planner::estimate::clamp_rows;
use crate::planner::paths::Path;

/// What the cost of a join depends on, besides its inputs.
#[derive(Clone, Copy)]
pub struct Work {
    pub keys: f64,
    /// For computing the keys of a pair again, to compare them.
    pub per_key: f64,
    /// For checking the other conditions on one pair.
    pub per_pair: f64,
    /// The share of all pairs whose keys are equal.
    pub key_share: f64,
    /// Set if the search for an outer row's matches ends at the first.
    pub early_stop: Option<EarlyStop>,
}

#[derive(Clone, Copy)]
pub struct EarlyStop {
    /// The share of outer rows that have a match.
    pub matched: f64,
    /// The share of the candidates that is looked at to find it.
    pub scanned: f64,
}

impl EarlyStop {
    /// PostgreSQL takes the share of pairs for the share of matched rows here, and its costs show it.
    pub fn at_unique_match(pair_share: f64, inner_rows: f64) -> EarlyStop {
        EarlyStop { matched: pair_share, scanned: 2.0 / (inner_rows + 1.0) }
    }
}

impl Costs<'_> {
    pub fn hash_join(self, kind: &JoinKind, outer: &Path, inner: &Path, bucket_rows: f64, work: Work) -> Cost {
        let hashing = self.0.cpu_operator_cost * work.keys;
        let (compared, pairs) = match work.early_stop {
            Some(EarlyStop { matched, scanned }) => {
                let hits = (outer.rows * matched).round_ties_even();
                let compared = 0.5 * hits * clamp_rows(bucket_rows * scanned) + 0.05 * (outer.rows - hits);
                (compared, if *kind == JoinKind::Anti { outer.rows - hits } else { hits })
            }
            None => (0.5 * outer.rows * clamp_rows(bucket_rows), clamp_rows(outer.rows * inner.rows * work.key_share)),
        };
        // For fanin, a row of a table that outgrows the cache costs several times as much to put in as to look up.
        let uncached =
            if self.0.is_postgres() { 0.0 } else { 2.0 * work.keys * (inner.rows - CACHED_ENTRIES).max(0.0) };
        let building = inner
            .cost
            .consumed()
            .plus((hashing + self.0.cpu_tuple_cost) * inner.rows + self.0.cpu_tuple_cost * uncached, 0.0);
        let probing = hashing * (outer.rows + compared)
            + (self.0.cpu_tuple_cost + work.per_pair) * pairs
            + work.per_key * compared;
        outer.cost.and(building).plus(0.0, probing).enabled_if(self.0.enable_hashjoin)
    }

    /// The buckets of a hash table of all these rows, and what it costs to write both sides out if they do not fit.
    pub fn batches(self, outer: &Path, inner: &Path, rows: f64, participants: f64) -> (f64, Cost) {
        let buckets = (rows.clamp(1024.0, 1e18) as u64).next_power_of_two() as f64;
        // A fiftieth is set aside for the commonest keys.
        if self.bytes(rows, inner.width + 8) + 8.0 * buckets <= 0.98 * self.hash_memory() * participants {
            return (buckets, Cost::default());
        }
        let [outer, inner] = [outer, inner].map(|side| self.0.seq_page_cost * self.pages(side.rows, side.width));
        (buckets, Cost::new(inner, inner + 2.0 * outer))
    }

    /// For reading a path a second time.
    pub fn rescan(self, path: &Path) -> Cost {
        match *path.operation {
            Operation::Materialize | Operation::Sort { presorted: 0, .. } => {
                Cost::new(0.0, self.0.cpu_operator_cost * path.rows + self.spilled(path.rows, path.width))
            }
            Operation::CteScan { .. } | Operation::WorkTableScan { .. } => {
                Cost::new(0.0, self.0.cpu_tuple_cost * path.rows)
            }
            Operation::Series { .. } | Operation::HashJoin(_) => Cost::new(0.0, path.cost.run()),
            _ => path.cost,
        }
    }

    /// `nested_loop` in full. `again` is the cost of each scan of the inner side but the first.
    pub fn rescanning_loop(self, outer: &Path, inner: &Path, again: Cost, is_lookup: bool, work: Work) -> Cost {
        let (outer_rows, inner_rows) = (outer.rows.max(1.0), inner.rows.max(1.0));
        // The share of a whole scan that the first takes, that all the others take, and that yields candidates.
        let (first, later, yielding) = match work.early_stop {
            Some(EarlyStop { matched, scanned }) => {
                let hits = (outer_rows * matched).round_ties_even();
                match outer_rows - hits {
                    misses if is_lookup => {
                        (scanned, (hits - 1.0).max(0.0) * scanned + misses / inner_rows, hits * scanned)
                    }
                    misses if misses >= 1.0 => (1.0, hits * scanned + misses - 1.0, hits * scanned + misses),
                    _ => (1.0, (hits - 1.0) * scanned, hits * scanned),
                }
            }
            None => (1.0, outer_rows - 1.0, outer_rows),
        };
        let scans = (first - 1.0) * inner.cost.run() + (outer_rows - 1.0) * again.startup + later * again.run();
        let run = scans + (self.0.cpu_tuple_cost + work.per_pair) * yielding * inner_rows;
        outer.cost.and(inner.cost).plus(0.0, run).enabled_if(self.0.enable_nestloop)
    }

    pub fn merge_join(self, outer: &Path, inner: &Path, work: Work) -> Cost {
        let pairs = clamp_rows(outer.rows * inner.rows * work.key_share);
        // Inner rows are read again for each outer row that repeats a key.
        let inner_reads = if work.early_stop.is_some() { inner.rows } else { inner.rows.max(pairs) };
        let comparing = self.0.cpu_operator_cost * work.keys * (outer.rows + inner_reads);
        let run = comparing + (self.0.cpu_tuple_cost + work.per_pair) * pairs;
        outer.cost.and(inner.cost).plus(0.0, run).enabled_if(self.0.enable_mergejoin)
    }

    /// `is_lookup` says that the inner side finds just the matching rows, through an index.
    pub fn nested_loop(self, outer: &Path, inner: &Path, is_lookup: bool, work: Work) -> Cost {
        let again = match *inner.operation {
            Operation::Materialize => Cost::new(0.0, self.0.cpu_operator_cost * inner.rows),
            Operation::Series { .. } => Cost::new(0.0, inner.cost.run()),
            _ => inner.cost,
        };
        // In whole scans of the inner side.
        let (scans, pairs) = match work.early_stop {
            Some(EarlyStop { matched, scanned }) => {
                let hits = (outer.rows * matched).round_ties_even();
                let misses = (outer.rows - hits) / if is_lookup { inner.rows.max(1.0) } else { 1.0 };
                let scanned = scanned.min(1.0);
                (hits * scanned + misses, inner.rows * (hits * scanned + if is_lookup { 0.0 } else { misses }))
            }
            None => (outer.rows, outer.rows * inner.rows),
        };
        let rescans = (outer.rows - 1.0).max(0.0) * again.startup + (scans - 1.0).max(0.0) * again.run();
        let run = rescans + (self.0.cpu_tuple_cost + work.per_pair) * pairs;
        outer.cost.and(inner.cost).plus(0.0, run).enabled_if(self.0.enable_nestloop)
    }
}
