//! PostgreSQL's cost formulas (`costsize.c`) for the nodes that are not joins.

use std::cmp::Ordering;

use super::estimate::{TableSize, clamp_rows};
use crate::catalog::Settings;
use crate::expr::Expr;
use crate::plan::logical::{Call, Price, SubQueries};

const PAGE_BYTES: f64 = 8192.0;

/// With more entries than this, one of fanin's hash tables is out of the processor's cache.
pub const CACHED_ENTRIES: f64 = 100_000.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// How many nodes are of a kind that an `enable_*` setting turns off. Fewer is better at any price.
    pub disabled: u32,
    /// Until the first row.
    pub startup: f64,
    pub total: f64,
}

impl Cost {
    pub fn new(startup: f64, run: f64) -> Cost {
        Cost { disabled: 0, startup, total: startup + run }
    }

    pub fn run(self) -> f64 {
        self.total - self.startup
    }

    pub fn plus(self, startup: f64, run: f64) -> Cost {
        Cost { startup: self.startup + startup, total: self.total + startup + run, ..self }
    }

    /// The cost to a node that reads all of this input before it yields a row.
    pub fn consumed(self) -> Cost {
        Cost { startup: self.total, ..self }
    }

    pub fn and(self, other: Cost) -> Cost {
        Cost { disabled: self.disabled + other.disabled, ..self.plus(other.startup, other.run()) }
    }

    pub fn enabled_if(self, enabled: bool) -> Cost {
        Cost { disabled: self.disabled + u32::from(!enabled), ..self }
    }

    /// Orders by the cost of reading this share of the rows.
    pub fn compare(self, other: Cost, share: f64) -> Ordering {
        let price = |cost: Cost| cost.startup + share * cost.run();
        let by_price = price(self).total_cmp(&price(other));
        self.disabled.cmp(&other.disabled).then(by_price).then(self.startup.total_cmp(&other.startup))
    }
}

/// What the planner knows of a lookup in a B-tree.
pub struct Lookup {
    pub index: IndexSize,
    pub selectivity: f64,
    pub conditions: usize,
    /// Descents from the root in one scan: one for each value of an IN list.
    pub descents: f64,
    /// How often the scan is repeated, and so finds its pages cached.
    pub loops: f64,
    pub correlation: f64,
}

#[derive(Clone, Copy)]
pub struct IndexSize {
    pages: f64,
    height: f64,
}

impl IndexSize {
    /// The B-tree that PostgreSQL would build, in which a repeated key is stored once.
    pub fn new(rows: f64, distinct: f64, key_width: u32) -> IndexSize {
        const LEAF_BYTES: f64 = 7320.0;
        let entry = f64::from(8 + key_width.next_multiple_of(8) + 4);
        let leaves = ((rows * entry).min(distinct * entry + rows * 6.55) / LEAF_BYTES).ceil().max(1.0);
        let (mut size, mut level) = (IndexSize { pages: leaves + 1.0, height: 0.0 }, leaves);
        while level > 1.0 {
            level = (level / (0.7 * PAGE_BYTES / entry).max(2.0)).ceil();
            size = IndexSize { pages: size.pages + level, height: size.height + 1.0 };
        }
        size
    }
}

/// The cost of a scan, in the part that workers divide among them and the part that they do not.
pub struct ScanCost {
    pub fixed: Cost,
    pub cpu: f64,
    pub heap_pages: f64,
    pub index_pages: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Costs<'a>(pub &'a Settings, pub &'a SubQueries);

impl Costs<'_> {
    /// For evaluating the expressions on one row.
    pub fn per_row<'e>(self, exprs: impl IntoIterator<Item = &'e Expr>) -> f64 {
        let add =
            |(operators, calls), expr: &Expr| (operators + expr.operator_count(), calls + self.of_calls(expr).per_call);
        let (operators, calls) = exprs.into_iter().fold((0.0, 0.0), add);
        operators * self.0.cpu_operator_cost + calls
    }

    /// For the hash tables of the SubPlans that the expressions call.
    pub fn once(self, exprs: &[Expr]) -> f64 {
        exprs.iter().fold(0.0, |sum, expr| sum + self.of_calls(expr).once)
    }

    pub fn of_calls(self, expr: &Expr) -> Price {
        let mut all = Price { parallel_safe: true, ..Price::default() };
        if !self.1.is_empty() {
            expr.contains(&mut |part| {
                if let Some(price) = Call::of(part).map(|call| self.1[&call.marker].price.get()) {
                    all.once += price.once;
                    // The call itself has been counted as an operator.
                    all.per_call += price.per_call - self.0.cpu_operator_cost;
                    all.parallel_safe &= price.parallel_safe;
                }
                false
            });
        }
        all
    }

    /// What so many rows take in PostgreSQL's memory or temporary files.
    pub fn bytes(self, rows: f64, width: u32) -> f64 {
        rows * f64::from(width.next_multiple_of(8) + 24)
    }

    pub fn pages(self, rows: f64, width: u32) -> f64 {
        (self.bytes(rows, width) / PAGE_BYTES).ceil()
    }

    pub fn hash_memory(self) -> f64 {
        self.0.work_mem as f64 * self.0.hash_mem_multiplier
    }

    /// For writing or reading once the rows that a Materialize cannot keep in `work_mem`.
    pub fn spilled(self, rows: f64, width: u32) -> f64 {
        if self.bytes(rows, width) > self.0.work_mem as f64 {
            self.0.seq_page_cost * self.pages(rows, width)
        } else {
            0.0
        }
    }

    /// A hash aggregate whose groups do not fit writes its input out in partitions, as many times over as it takes.
    pub fn with_spills(self, cost: Cost, rows: f64, width: u32, table_bytes: f64) -> Cost {
        let memory = self.hash_memory();
        if table_bytes <= memory {
            return cost;
        }
        let wanted = (1.0 + 1.5 * table_bytes / memory).min(0.25 * memory / PAGE_BYTES - 1.0).clamp(4.0, 1024.0);
        let partitions = f64::from((wanted as u32).next_power_of_two());
        let left = (memory - (partitions + 1.0) * PAGE_BYTES).max(0.75 * memory);
        let depth = (libm::log((table_bytes / left).ceil()) / libm::log(partitions)).ceil();
        let pages = 2.0 * depth * self.bytes(rows, width) / PAGE_BYTES;
        cost.plus(
            pages * self.0.random_page_cost + 2.0 * depth * rows * self.0.cpu_tuple_cost,
            pages * self.0.seq_page_cost,
        )
    }

    /// Sorts each of so many groups apart. The first can be read when the input has come that far.
    pub fn incremental_sort(self, input: Cost, rows: f64, width: u32, groups: f64, limit: Option<f64>) -> Cost {
        let (rows, per_tuple) = (rows.max(2.0), self.0.cpu_tuple_cost);
        let group = self.sort(Cost::default(), rows / groups, width, limit);
        let (reading, finding) = (input.run() / groups, per_tuple * (rows + 2.0 * groups));
        let run = group.run() + (group.total + reading) * (groups - 1.0) + finding;
        Cost { disabled: input.disabled, ..Cost::new(input.startup + reading + group.startup, run) }
    }

    pub fn sequential_scan(self, table: TableSize, filter: &[Expr]) -> ScanCost {
        ScanCost {
            fixed: Cost::new(0.0, self.0.seq_page_cost * table.pages),
            cpu: (self.0.cpu_tuple_cost + self.per_row(filter)) * table.rows,
            heap_pages: table.pages,
            index_pages: None,
        }
    }

    /// The cost within the index, and the pages of it that are read.
    pub fn index_search(self, table: TableSize, lookup: &Lookup) -> (Cost, f64) {
        let Lookup { index, descents, loops, .. } = *lookup;
        let descents = descents.min((index.pages / 3.0).ceil()).max(1.0);
        let entries = clamp_rows(lookup.selectivity * table.rows / descents);
        let pages = if table.rows > 1.0 { (entries * index.pages / table.rows).ceil() } else { 1.0 };
        let fetched = match descents * loops {
            scans if scans > 1.0 => self.pages_fetched(pages * scans, index.pages) / loops,
            _ => pages,
        };
        let per_entry = self.0.cpu_index_tuple_cost + lookup.conditions as f64 * self.0.cpu_operator_cost;
        let descent = (libm::log2(table.rows.max(1.0)).ceil() + (index.height + 1.0) * 50.0) * self.0.cpu_operator_cost;
        let run = fetched * self.0.random_page_cost + entries * descents * per_entry + (descents - 1.0) * descent;
        (Cost::new(descent, run), pages)
    }

    pub fn index_scan(self, table: TableSize, lookup: &Lookup, filter: &[Expr]) -> ScanCost {
        let (search, index_pages) = self.index_search(table, lookup);
        let (rows, loops) = (clamp_rows(lookup.selectivity * table.rows), lookup.loops);
        let scattered = self.pages_fetched(rows * loops, table.pages);
        let worst = scattered * self.0.random_page_cost / loops;
        let best = match (lookup.selectivity * table.pages).ceil() {
            pages if loops > 1.0 => self.pages_fetched(pages * loops, table.pages) * self.0.random_page_cost / loops,
            pages if pages > 0.0 => self.0.random_page_cost + (pages - 1.0) * self.0.seq_page_cost,
            _ => 0.0,
        };
        ScanCost {
            fixed: search.plus(0.0, worst + lookup.correlation * lookup.correlation * (best - worst)),
            cpu: (self.0.cpu_tuple_cost + self.per_row(filter)) * rows,
            heap_pages: scattered,
            index_pages: Some(index_pages),
        }
    }

    /// Every page of the table is taken to be all visible, as it is after VACUUM, so that none is read.
    pub fn index_only_scan(self, table: TableSize, lookup: &Lookup, filter: &[Expr]) -> ScanCost {
        let fixed = self.index_search(table, lookup).0;
        // The size of the index alone decides the number of workers.
        ScanCost { fixed, heap_pages: 1e15, ..self.index_scan(table, lookup, filter) }
    }

    /// For making the bitmap of one index, in a scan that yields so many rows.
    pub fn bitmap(self, table: TableSize, lookup: &Lookup, yielded: f64) -> f64 {
        self.index_search(table, lookup).0.total + 0.1 * self.0.cpu_operator_cost * yielded
    }

    /// `conditions` are all of the scan's, since PostgreSQL checks again those that the index has.
    pub fn bitmap_scan(self, table: TableSize, bitmap: f64, share: f64, loops: f64, conditions: &[Expr]) -> ScanCost {
        let (rows, all_pages) = (clamp_rows(share * table.rows), table.pages.max(1.0));
        let pages = (self.pages_fetched(rows * loops, all_pages) / loops).ceil().min(all_pages);
        let saving = if pages >= 2.0 { (pages / all_pages).sqrt() } else { 0.0 };
        let per_page = self.0.random_page_cost - (self.0.random_page_cost - self.0.seq_page_cost) * saving;
        ScanCost {
            fixed: Cost::new(bitmap, pages * per_page),
            cpu: (self.0.cpu_tuple_cost + self.per_row(conditions)) * rows,
            heap_pages: pages,
            index_pages: None,
        }
    }

    /// Mackert and Lohman's formula for the pages that so many random fetches read through a cache.
    fn pages_fetched(self, fetches: f64, pages: f64) -> f64 {
        let (pages, cache) = (pages.max(1.0), (self.0.effective_cache_size as f64).max(1.0));
        let touched = 2.0 * pages * fetches / (2.0 * pages + fetches);
        let until_full = 2.0 * pages * cache / (2.0 * pages - cache);
        if pages <= cache {
            touched.ceil().min(pages)
        } else if fetches <= until_full {
            touched.ceil()
        } else {
            (cache + (fetches - until_full) * (pages - cache) / pages).ceil()
        }
    }

    /// One worker at the smallest size that is worth any, and one more for each tripling. A member of an Append
    /// gets one however small it is, since the members together may be large.
    pub fn workers(self, scan: &ScanCost, requested: Option<u32>, is_member: bool) -> u32 {
        let for_size = |pages: f64, smallest: u64| {
            let (mut workers, mut threshold) =
                (u32::from(is_member || pages >= smallest as f64), smallest.max(1) as f64);
            while pages >= threshold * 3.0 {
                (workers, threshold) = (workers + 1, threshold * 3.0);
            }
            workers
        };
        let for_index = scan.index_pages.map_or(u32::MAX, |pages| for_size(pages, self.0.min_parallel_index_scan_size));
        let computed = for_size(scan.heap_pages, self.0.min_parallel_table_scan_size).min(for_index);
        requested.unwrap_or(computed).min(self.0.max_parallel_workers_per_gather)
    }

    /// How many processes' worth of work a parallel plan gets. The leader does less the more workers it serves.
    pub fn parallel_divisor(self, workers: u32) -> f64 {
        let leader = if self.0.parallel_leader_participation { (1.0 - 0.3 * f64::from(workers)).max(0.0) } else { 0.0 };
        if workers == 0 { 1.0 } else { f64::from(workers) + leader }
    }

    pub fn sort(self, input: Cost, rows: f64, width: u32, limit: Option<f64>) -> Cost {
        let (rows, memory) = (rows.max(2.0), self.0.work_mem as f64);
        let kept = limit.map_or(rows, |limit| limit.clamp(1.0, rows));
        let row_bytes = f64::from(width.next_multiple_of(8) + 24);
        let comparisons = |among: f64| 2.0 * self.0.cpu_operator_cost * rows * libm::log2(among);
        let startup = if kept * row_bytes > memory {
            let fan_in = (memory / (34.0 * PAGE_BYTES)).floor().clamp(6.0, 500.0);
            let passes = (libm::log(rows * row_bytes / memory) / libm::log(fan_in)).ceil().max(1.0);
            let per_page = 0.75 * self.0.seq_page_cost + 0.25 * self.0.random_page_cost;
            comparisons(rows) + 2.0 * (rows * row_bytes / PAGE_BYTES).ceil() * passes * per_page
        } else if rows > 2.0 * kept || rows * row_bytes > memory {
            comparisons(2.0 * kept)
        } else {
            comparisons(rows)
        };
        input.consumed().plus(startup, self.0.cpu_operator_cost * rows)
    }

    /// For keeping a heap of so many sorted streams.
    pub fn merge(self, input: Cost, streams: f64, rows: f64) -> Cost {
        let streams = streams.max(2.0);
        let per_row = 2.0 * self.0.cpu_operator_cost * libm::log2(streams);
        input.plus(per_row * streams, per_row * rows)
    }
}

/// The cost and the rows of LIMIT and OFFSET. One whose value is not known is taken to be a tenth of the rows.
pub fn limited(input: Cost, rows: f64, limit: Option<&Expr>, offset: Option<&Expr>) -> (Cost, f64) {
    let count = |expr: &Expr| super::exprs::as_integer(expr).map_or(clamp_rows(rows * 0.1), |count| count as f64);
    let skipped = offset.map_or(0.0, count).clamp(0.0, rows);
    let remaining = (rows - skipped).max(1.0);
    let taken = limit.map_or(remaining, count).clamp(1.0, remaining);
    let startup = input.startup + input.run() * skipped / rows.max(1.0);
    let total = if limit.is_some() { startup + input.run() * taken / rows.max(1.0) } else { input.total };
    (Cost { startup, total, ..input }, taken)
}
