//! The settings that fanin models, with PostgreSQL's names and defaults.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub enable_async_append: bool,
    pub enable_bitmapscan: bool,
    pub enable_gathermerge: bool,
    pub enable_hashagg: bool,
    pub enable_hashjoin: bool,
    pub enable_indexscan: bool,
    pub enable_material: bool,
    pub enable_mergejoin: bool,
    pub enable_nestloop: bool,
    pub enable_parallel_append: bool,
    pub enable_partition_pruning: bool,
    pub enable_partitionwise_aggregate: bool,
    pub enable_partitionwise_join: bool,
    pub enable_seqscan: bool,
    pub enable_sort: bool,
    pub seq_page_cost: f64,
    pub random_page_cost: f64,
    pub cpu_tuple_cost: f64,
    pub cpu_index_tuple_cost: f64,
    pub cpu_operator_cost: f64,
    pub parallel_setup_cost: f64,
    pub parallel_tuple_cost: f64,
    /// In pages.
    pub effective_cache_size: u64,
    pub min_parallel_table_scan_size: u64,
    pub min_parallel_index_scan_size: u64,
    /// In bytes. It steers the planner; nothing spills to disk.
    pub work_mem: u64,
    pub max_parallel_workers_per_gather: u32,
    pub max_parallel_workers: u32,
    pub parallel_leader_participation: bool,
    pub force_generic_plan: bool,
    /// Zero is no limit.
    pub statement_timeout: Duration,
    /// `fanin.gather_batch_rows`; zero is automatic.
    pub gather_batch_rows: u32,
    /// `fanin.gather_flush`; zero is never.
    pub gather_flush: Duration,
    /// `fanin.row_time`.
    pub row_time: Duration,
    /// `fanin.cores`.
    pub cores: u32,
    /// `fanin.memory_limit`, in bytes.
    pub memory_limit: u64,
}

impl Default for Settings {
    fn default() -> Self {
        todo!()
    }
}
