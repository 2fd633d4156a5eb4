//! What the timeline and the plan view are drawn from, on real runs: queues, the critical path, pruned partitions.

use std::rc::Rc;

use fanin::Engine;
use fanin::host::native::NativeHost;
use fanin::model::critical::{CriticalPath, Formula, Part};
use fanin::model::{Clock, Trace};

use crate::support::layout::Layout;
use crate::support::{Database, last};

/// OFFSET keeps a single shard from adding up its own rows.
const SUM: &str = "SELECT sum(a) FROM (SELECT a FROM t OFFSET 0) s;";

fn over_shards(layout: &Layout, settings: &str) -> Trace {
    last(&format!("{}{settings}{SUM}", layout.script())).trace.unwrap()
}

fn with_workers(rows: u32) -> Database {
    let mut database = Database::new();
    database.last(&format!(
        "CREATE TABLE t AS SELECT g AS a FROM generate_series(1, {rows}) g; ANALYZE t;
         SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
         SET parallel_leader_participation = off;"
    ));
    database
}

#[test]
fn more_read_ahead_buffers_more_rows_and_a_slow_reader_finishes_no_sooner() {
    let layout = Layout::new(1, 1, 40_000, "rtt '2ms'");
    let [small, large] = ["32kB", "512kB"].map(|size| {
        let slow = "SET fanin.protocol = pipelined; SET fanin.row_time = '0.01ms';";
        over_shards(&layout, &format!("{slow} SET fanin.read_ahead = '{size}';"))
    });
    for (trace, limit) in [(&small, 1024), (&large, 16_384)] {
        assert_eq!(trace.queues[0].limit_rows, Some(limit));
        assert!((limit / 2..=limit).contains(&trace.peak_buffered_rows), "{}", trace.peak_buffered_rows);
        assert_eq!(trace.queues[0].peak().rows, trace.peak_buffered_rows);
        assert_eq!(trace.queues[0].at(trace.total_ms).rows, 0);
    }
    assert!((small.total_ms / large.total_ms - 1.0).abs() < 0.03, "{} {}", small.total_ms, large.total_ms);
    assert_eq!(over_shards(&layout, "SET fanin.protocol = pipelined; SET fanin.read_ahead = 0;").rows_shipped, 40_000);
}

#[test]
fn a_workers_queue_fills_to_its_credit_however_small() {
    let mut database = with_workers(70_000);
    for (size, bytes) in [("1kB", 1 << 10), ("16kB", 16 << 10), ("64kB", 64 << 10)] {
        let record = database.last(&format!(
            "SET fanin.row_time = '0.01ms'; SET fanin.gather_batch_rows = 200; SET fanin.gather_queue = '{size}';
             EXPLAIN ANALYZE SELECT * FROM t;"
        ));
        let trace = record.trace.unwrap();
        let message = trace.bytes_shipped.div_ceil(trace.worker_messages) + 64;
        assert_eq!((trace.rows_shipped, trace.queues.len()), (70_000, 2));
        let deepest = trace.queues.iter().map(|queue| queue.peak().bytes).max().unwrap();
        assert!((bytes * 3 / 4..=bytes + message).contains(&deepest), "{size}: {deepest}");
        assert!((deepest..=2 * deepest).contains(&trace.peak_buffered_bytes));
    }
}

#[test]
fn shards_queue_only_for_a_connection_that_they_share() {
    let queued_ms = |connections, settings| {
        let trace = over_shards(&Layout::new(4, connections, 500, "rtt '10ms'"), settings);
        trace.queued.iter().map(|span| span.length_ms()).sum::<f64>()
    };
    // The second waits for the first's 6 FETCHes, and each of the others for a DECLARE and 6 more.
    assert!((queued_ms(1, "") - (60.0 + 130.0 + 200.0)).abs() < 5.0, "{}", queued_ms(1, ""));
    assert_eq!(queued_ms(4, ""), 0.0);
    assert_eq!(queued_ms(1, "SET enable_async_append = off;"), 0.0);
}

/// The path, checked to run without a gap from the start to the end, and to have parts that add up.
fn path(trace: &Trace) -> CriticalPath {
    let path = CriticalPath::of(trace);
    let end_ms = path.steps.iter().fold(0.0, |reached, step| {
        assert!(step.start_ms == reached && step.end_ms > reached, "{step:?} after {reached}");
        step.end_ms
    });
    let parts = Part::ALL.map(|part| path.ms(part));
    assert_eq!(end_ms, trace.total_ms);
    assert!(parts.iter().all(|ms| *ms >= 0.0) && (parts.iter().sum::<f64>() - end_ms).abs() < 1e-6, "{parts:?}");
    path
}

#[track_caller]
fn assert_near(path: &CriticalPath, part: Part, ms: f64) {
    let parts = Part::ALL.map(|part| path.ms(part));
    assert!((path.ms(part) - ms).abs() <= 0.03 * ms + 0.5, "{part:?} is not {ms}: {parts:?}");
}

fn commands(formula: &Formula) -> Vec<String> {
    let commands = formula.terms.iter().flat_map(|term| term.commands.iter().map(|command| (term.rtt_ms, command)));
    commands.map(|(rtt_ms, (command, count))| format!("{count} {command} x {rtt_ms}")).collect()
}

#[test]
fn the_chain_has_the_trips_of_postgresqls_formula() {
    // With 64 shards the coordinator's spans are merged.
    for (shards, connections, is_async) in
        [(1, 1, true), (4, 1, true), (4, 4, false), (4, 4, true), (64, 64, false), (64, 64, true)]
    {
        let layout = Layout::new(shards, connections, 200, "rtt '10ms', fetch_size '10'");
        let trace = over_shards(&layout, &format!("SET enable_async_append = {is_async};"));
        let (path, fetches) = (path(&trace), 21 * shards / if is_async { connections } else { 1 });
        let formula = Formula::of(&path, &trace).unwrap();
        let expected = [
            (connections, "START"),
            (shards, "DECLARE"),
            (fetches, "FETCH"),
            (shards, "CLOSE"),
            (connections, "COMMIT"),
        ];
        assert_eq!(commands(&formula), expected.map(|(count, command)| format!("{count} {command} x 10")));
        assert_eq!(path.trips_in_a_row(), u64::from(2 * connections + 2 * shards + fetches));
        assert_eq!(formula.batches, Some((200, 10)));
        assert_near(&path, Part::SetUp, f64::from(10 * (connections + shards)));
        assert_near(&path, Part::Network, f64::from(10 * fetches));
        assert_near(&path, Part::Closing, f64::from(10 * (connections + shards)));
    }
}

#[test]
fn the_chain_runs_through_the_straggler() {
    let trace = over_shards(&Layout::new(4, 4, 2000, "rtt '10ms'").with_last("rtt '40ms', row_time '0.05ms'"), "");
    let path = path(&trace);
    let formula = Formula::of(&path, &trace).unwrap();
    assert!(commands(&formula).contains(&"21 FETCH x 40".to_owned()), "{formula:?}");
    assert_eq!(formula.ms(), 4.0 * 70.0 + 21.0 * 40.0);
    assert_near(&path, Part::Shard, 100.0);
}

#[test]
fn a_slow_reader_is_the_chain_under_every_protocol_that_reads_ahead() {
    for protocol in ["presend", "pipelined"] {
        let settings = format!("SET fanin.protocol = {protocol}; SET fanin.row_time = '0.1ms';");
        let trace = over_shards(&Layout::new(1, 1, 2000, "rtt '2ms'"), &settings);
        assert_near(&path(&trace), Part::Coordinator, 200.0);
        assert_eq!(Formula::of(&path(&trace), &trace), None);
    }
}

#[test]
fn a_pipeline_has_one_trip_in_a_row() {
    let path = path(&over_shards(&Layout::new(4, 4, 2000, "rtt '10ms'"), "SET fanin.protocol = pipelined;"));
    assert_eq!(path.trips_in_a_row(), 1);
    assert_near(&path, Part::Network, 10.0);
}

#[test]
fn merged_requests_keep_their_shares() {
    let layout = Layout::new(2, 2, 2100, "rtt '1ms', fetch_size '1', row_time '0.5ms'");
    let trace = over_shards(&layout, "");
    let path = path(&trace);
    assert!(path.is_approximate && path.trips_in_a_row().abs_diff(2109) < 25, "{}", path.trips_in_a_row());
    assert_near(&path, Part::Network, 2101.0);
    assert_near(&path, Part::Shard, trace.lanes[2].spans.iter().map(|span| span.work_ms).sum());
}

#[test]
fn the_chain_of_a_failed_run_leads_to_the_shard_that_failed() {
    for fault in ["error after 500 rows", "disconnect after 135ms", "hang after 500 rows"] {
        let layout = Layout::new(4, 4, 1000, "rtt '10ms'").with_last(&format!("rtt '12ms', fail '{fault}'"));
        let script = format!("{} SET statement_timeout = '1s'; {SUM}", layout.script());
        let trace = Database::new().failure(&script).trace.unwrap();
        let path = path(&trace);
        let last_wait = path.steps.iter().rfind(|step| step.lane > 0 && step.start_ms < trace.executed_ms).unwrap();
        assert_eq!(trace.lanes[last_wait.lane].name, "s3", "{fault}");
        assert_eq!(Formula::of(&path, &trace), None);
    }
}

#[test]
fn the_chain_of_a_gather_is_on_whichever_side_is_slower() {
    let mut database = with_workers(200_000);
    database.last("SET fanin.engine = fanin");
    let mut share = |script: &str, part| {
        let trace = database.last(script).trace.unwrap();
        path(&trace).ms(part) / trace.total_ms
    };
    assert!(share("SELECT count(*) FROM t WHERE a > 0;", Part::SetUp) > 0.8);
    let slow_filter = format!("SELECT a FROM t WHERE {}a{} % 5000 = 1;", "abs(".repeat(40), ")".repeat(40));
    assert!(share(&slow_filter, Part::Workers) > 0.8);
    let slow_reader =
        "SET fanin.gather_batch_rows = 20; SET fanin.row_time = '0.01ms'; EXPLAIN ANALYZE SELECT * FROM t;";
    assert!(share(slow_reader, Part::Coordinator) > 0.95);
    let failed = database.failure("SELECT sum(1 / (a - 150000)) FROM t;").trace.unwrap();
    assert_eq!(path(&failed).ms(Part::Shard), 0.0);
}

#[test]
fn measured_runs_add_up_too() {
    let mut database = Database(Engine::new(Rc::new(NativeHost::default()), Clock::Real, 0));
    let script = Layout::new(2, 2, 300, "rtt '5ms'").script() + "SET enable_async_append = off;" + SUM;
    assert!((1..=16).contains(&path(&database.last(&script).trace.unwrap()).trips_in_a_row()));
    let parallel = "CREATE TABLE u AS SELECT g FROM generate_series(1, 50000) g; SET min_parallel_table_scan_size = 0;
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET fanin.gather_batch_rows = 10;
        SET parallel_leader_participation = off; EXPLAIN ANALYZE SELECT * FROM u;";
    let trace = database.last(parallel).trace.unwrap();
    assert!(trace.worker_messages > 0 && path(&trace).ms(Part::Coordinator) > 0.0);
}

#[test]
fn a_plan_names_the_partitions_that_were_pruned_once() {
    let query = "SELECT * FROM t x JOIN t y USING (a) WHERE x.a >= 200 AND y.b = 1;";
    let plan = last(&(Layout::new(4, 4, 100, "rtt '1ms'").script() + query)).plan.unwrap();
    let pruned: Vec<_> = plan.pruned.iter().map(|it| format!("{}: {}", it.alias, it.partitions.join(" "))).collect();
    assert_eq!(pruned, ["x: p0 p1"]);
}
