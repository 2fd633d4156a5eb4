//! PostgreSQL's costs for the three ways to join. Nothing spills here, so a hash join is never charged for batches.

use crate::plan::{JoinKind, Operation};
use crate::planner::cost::{Cost, Costs};
use crate::planner::estimate::clamp_rows;
use crate::planner::paths::Path;

/// What the cost of a join depends on, besides its inputs.
#[derive(Clone, Copy)]
pub struct Work {
    pub keys: f64,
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
            None => (0.5 * outer.rows * bucket_rows, clamp_rows(outer.rows * inner.rows * work.key_share)),
        };
        let building = inner.cost.consumed().plus((hashing + self.0.cpu_tuple_cost) * inner.rows, 0.0);
        let probing = hashing * (outer.rows + compared) + (self.0.cpu_tuple_cost + work.per_pair) * pairs;
        outer.cost.and(building).plus(0.0, probing).enabled_if(self.0.enable_hashjoin)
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
