//! A runtime filter: a hash join tells a scan below it which keys it has, and the scan drops the rows that cannot match.
//!
//! PostgreSQL has no such thing. EXPLAIN ANALYZE shows what it did as "Rows Removed by Hash Join Keys".

use std::cell::{Cell, OnceCell};
use std::ops::RangeInclusive;

use super::NodeContext;
use crate::batch::{BATCH_ROWS, Column};
use crate::kernel::KeyFilter;
use crate::runtime::Work;

/// Once a runtime filter has seen so many rows, it is used only as long as it has dropped most of them.
const TRIAL_ROWS: u64 = 2 * BATCH_ROWS as u64;

#[derive(Default)]
pub struct RuntimeFilter {
    /// Set when the join has built its table.
    filter: OnceCell<KeyFilter>,
    tested: Cell<u64>,
    passed: Cell<u64>,
}

impl RuntimeFilter {
    pub fn fill(&self, filter: KeyFilter) {
        self.filter.get_or_init(|| filter);
    }

    /// Starts its trial again, so that after a rescan it drops the same rows as a new one in a worker would.
    pub fn retry(&self) {
        self.tested.set(0);
        self.passed.set(0);
    }

    /// Whether it is known that no key in the range can match.
    pub fn excludes(&self, range: RangeInclusive<i64>) -> bool {
        self.filter.get().is_some_and(|filter| !filter.may_meet(range))
    }

    /// Narrows the choice of rows, in which `None` stands for all.
    pub fn narrow(&self, key: &Column, rows: Option<Vec<u32>>, ctx: &NodeContext) -> Option<Vec<u32>> {
        let is_useful = self.tested.get() < TRIAL_ROWS || self.passed.get() < self.tested.get() / 2;
        let Some(filter) = self.filter.get().filter(|_| is_useful) else { return rows };
        let tested = rows.as_ref().map_or(key.len(), Vec::len) as u64;
        ctx.charge(Work::Expression, tested);
        let passed = filter.select(key, rows);
        self.tested.update(|count| count + tested);
        self.passed.update(|count| count + passed.len() as u64);
        Some(passed)
    }
}
