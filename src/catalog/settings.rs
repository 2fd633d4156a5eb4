//! The settings that fanin models, with PostgreSQL's names and defaults.

use std::time::Duration;

pub use fanin_model::Engine;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// `fanin.engine`.
    pub engine: Engine,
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
    /// Lets the participants of a Gather divide a join's inner side, and run joins that keep its unmatched rows.
    pub enable_parallel_hash: bool,
    pub enable_partition_pruning: bool,
    pub enable_partitionwise_aggregate: bool,
    pub enable_partitionwise_join: bool,
    pub enable_seqscan: bool,
    pub enable_sort: bool,
    /// These, down to `hash_mem_multiplier`, are about plans that only the `postgres` engine makes.
    pub enable_distinct_reordering: bool,
    pub enable_group_by_reordering: bool,
    pub enable_incremental_sort: bool,
    pub enable_indexonlyscan: bool,
    pub enable_memoize: bool,
    pub enable_presorted_aggregate: bool,
    pub enable_self_join_elimination: bool,
    pub debug_parallel_query: DebugParallel,
    pub hash_mem_multiplier: f64,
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
    /// In bytes. It steers the planner and PostgreSQL's prices; nothing really spills to disk.
    pub work_mem: u64,
    pub max_parallel_workers_per_gather: u32,
    pub max_parallel_workers: u32,
    pub parallel_leader_participation: bool,
    pub force_generic_plan: bool,
    pub constraint_exclusion: ConstraintExclusion,
    /// How many common values and histogram buckets ANALYZE keeps.
    pub default_statistics_target: u32,
    /// Zero is no limit.
    pub statement_timeout: Duration,
    pub lock_timeout: Duration,
    /// These three matter only in a workload.
    pub deadlock_timeout: Duration,
    pub max_connections: u32,
    /// `citus.recover_2pc_interval`.
    pub recovery_interval: Duration,
    /// `fanin.protocol`.
    pub protocol: Protocol,
    /// `fanin.push_partial_aggregate`, `fanin.push_limit` and `fanin.push_top_n`, which only `pipelined` heeds.
    pub push_partial_aggregate: bool,
    pub push_limit: bool,
    pub push_top_n: bool,
    /// `fanin.enable_one_shard` and the others: the ways in which `pipelined` may read a table that has shards.
    pub enable_one_shard: bool,
    pub enable_colocated_join: bool,
    pub enable_broadcast_join: bool,
    pub enable_pull_join: bool,
    pub enable_repartition: bool,
    pub enable_semijoin_reduction: bool,
    /// `fanin.bandwidth`: the coordinator's, in bits a second. Zero is no limit.
    pub bandwidth: u64,
    /// `fanin.two_phase_commit`.
    pub two_phase_commit: bool,
    /// `fanin.wait_for_writes`: whether a write makes its round trips on the real clock.
    pub wait_for_writes: bool,
    /// `fanin.gather_transport`.
    pub gather_transport: GatherTransport,
    /// `fanin.batch_rows`: the most rows that one of the coordinator's nodes hands to another at a time; zero is automatic.
    pub batch_rows: u32,
    /// `fanin.trace_rows`
    pub trace_rows: bool,
    /// `fanin.gather_batch_rows`; zero is automatic.
    pub gather_batch_rows: u32,
    /// `fanin.gather_flush`; zero is never.
    pub gather_flush: Duration,
    /// `fanin.gather_queue`: bytes of rows that a worker may have sent before the leader reads any.
    pub gather_queue: u64,
    /// `fanin.read_ahead`: bytes that a pipelined scan may have asked for ahead of its reader.
    pub read_ahead: u64,
    /// `fanin.row_time`.
    pub row_time: Duration,
    /// `fanin.cores`.
    pub cores: u32,
    /// `fanin.shared_buffers`, in bytes: how much of a table the simulated PostgreSQL keeps in its own memory.
    pub shared_buffers: u64,
    /// `fanin.memory_limit`, in bytes.
    pub memory_limit: u64,
}

/// Whether a plan that is safe for a worker is run by one, whatever that costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugParallel {
    Off,
    On,
    /// The same, but EXPLAIN hides the Gather.
    Regress,
}

impl Settings {
    pub fn bits_per_second(&self) -> Option<u64> {
        Some(self.bandwidth).filter(|rate| *rate > 0)
    }

    /// Whether plans and prices are PostgreSQL's.
    pub fn is_postgres(&self) -> bool {
        self.engine == Engine::Postgres
    }
}

/// Which tables the `postgres` engine skips if their constraints contradict the query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstraintExclusion {
    Off,
    On,
    /// Only the members of an Append.
    Partition,
}

/// How the coordinator talks to shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Postgres,
    Presend,
    Pipelined,
}

impl Protocol {
    pub fn name(self) -> &'static str {
        match self {
            Protocol::Postgres => "postgres",
            Protocol::Presend => "presend",
            Protocol::Pipelined => "pipelined",
        }
    }
}

/// How workers' rows reach the leader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GatherTransport {
    Message,
    Ring,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            engine: Engine::Fanin,
            enable_async_append: true,
            enable_bitmapscan: true,
            enable_gathermerge: true,
            enable_hashagg: true,
            enable_hashjoin: true,
            enable_indexscan: true,
            enable_material: true,
            enable_mergejoin: true,
            enable_nestloop: true,
            enable_parallel_append: true,
            enable_parallel_hash: true,
            enable_partition_pruning: true,
            enable_partitionwise_aggregate: false,
            enable_partitionwise_join: false,
            enable_seqscan: true,
            enable_sort: true,
            enable_distinct_reordering: true,
            enable_group_by_reordering: true,
            enable_incremental_sort: true,
            enable_indexonlyscan: true,
            enable_memoize: true,
            enable_presorted_aggregate: true,
            enable_self_join_elimination: true,
            debug_parallel_query: DebugParallel::Off,
            hash_mem_multiplier: 2.0,
            parallel_leader_participation: true,
            force_generic_plan: false,
            constraint_exclusion: ConstraintExclusion::Partition,
            seq_page_cost: 1.0,
            random_page_cost: 4.0,
            cpu_tuple_cost: 0.01,
            cpu_index_tuple_cost: 0.005,
            cpu_operator_cost: 0.0025,
            parallel_setup_cost: 1000.0,
            parallel_tuple_cost: 0.1,
            effective_cache_size: 524_288,
            min_parallel_table_scan_size: 1024,
            min_parallel_index_scan_size: 64,
            work_mem: 4 << 20,
            max_parallel_workers_per_gather: 2,
            max_parallel_workers: 8,
            default_statistics_target: 100,
            statement_timeout: Duration::ZERO,
            lock_timeout: Duration::ZERO,
            deadlock_timeout: Duration::from_secs(1),
            max_connections: 100,
            recovery_interval: Duration::from_secs(60),
            protocol: Protocol::Postgres,
            push_partial_aggregate: true,
            push_limit: true,
            push_top_n: true,
            enable_one_shard: true,
            enable_colocated_join: true,
            enable_broadcast_join: true,
            enable_pull_join: true,
            enable_repartition: true,
            enable_semijoin_reduction: true,
            bandwidth: 0,
            two_phase_commit: false,
            wait_for_writes: false,
            gather_transport: GatherTransport::Message,
            batch_rows: 0,
            trace_rows: false,
            gather_batch_rows: 0,
            gather_flush: Duration::from_millis(10),
            gather_queue: 1 << 20,
            read_ahead: 1 << 20,
            row_time: Duration::ZERO,
            cores: 8,
            shared_buffers: 128 << 20,
            memory_limit: 2 << 30,
        }
    }
}
