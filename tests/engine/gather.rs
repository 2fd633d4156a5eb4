//! Gather's messages, credits, timers and endings, on the virtual clock and with fanin's own workers.

use fanin::model::{Lane, LaneKind, PlanNode, Record};

use crate::support::{Database, value};

fn database(rows: u32, settings: &str) -> Database {
    let mut database = Database::new();
    database.last(&format!(
        "SET fanin.engine = fanin;
         CREATE TABLE t AS SELECT g AS i, 'row ' || g AS c FROM generate_series(1, {rows}) g; ANALYZE t;
         SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
         SET parallel_leader_participation = off; {settings}"
    ));
    database
}

fn workers(record: &Record) -> Vec<&Lane> {
    record.trace.iter().flat_map(|trace| &trace.lanes).filter(|lane| lane.kind == LaneKind::Worker).collect()
}

fn gather(node: &PlanNode) -> Option<&PlanNode> {
    if node.node_type.starts_with("Gather") { Some(node) } else { node.children.iter().find_map(gather) }
}

const TOTAL: &str = "SELECT sum(i) FROM (SELECT i FROM t OFFSET 0) s;";

#[test]
fn the_batch_size_decides_the_number_of_messages_and_nothing_else() {
    let mut database = database(70_000, "SET max_parallel_workers_per_gather = 2; SET fanin.gather_flush = 0;");
    let query = "SELECT sum(i) FROM (SELECT i FROM t WHERE i % 10 = 0 OFFSET 0) s;";
    let mut times = Vec::new();
    for (batch_rows, messages) in [(1, 7000..=7000), (7, 1000..=1001), (1000, 7..=8), (0, 2..=12)] {
        let record = database.last(&format!("SET fanin.gather_batch_rows = {batch_rows}; {query} {query}"));
        assert_eq!(value(&record), "245035000");
        let trace = record.trace.unwrap();
        assert!(messages.contains(&trace.worker_messages), "{batch_rows}: {}", trace.worker_messages);
        assert_eq!(trace.rows_shipped, 7000);
        times.push(record.elapsed_ms);
    }
    assert!(times[0] > 5.0 * times[1] && times[1] > 5.0 * times[2], "{times:?}");
}

#[test]
fn a_slow_reader_blocks_the_workers_within_their_credit() {
    let record = database(400_000, "SET fanin.row_time = '0.01ms';").last("EXPLAIN ANALYZE SELECT * FROM t;");
    let trace = record.trace.as_ref().unwrap();
    // Each of the two workers may overdraw its mebibyte by one message.
    assert!(trace.bytes_shipped > 6 << 20 && trace.peak_memory_bytes < 2 * ((1 << 20) + (512 << 10)));
    assert!(workers(&record).iter().all(|lane| lane.totals.blocked > 10.0 * lane.totals.working));
}

#[test]
fn the_flush_timer_sends_the_first_row_of_a_slow_filter() {
    let mut database = database(1_200_000, "");
    let slow = format!("{}i{} = 1", "abs(".repeat(60), ")".repeat(60));
    let mut first_row = |flush: &str| {
        let query = format!("SELECT i FROM t WHERE {slow};");
        let trace = database.last(&format!("SET fanin.gather_flush = '{flush}'; {query} {query}")).trace.unwrap();
        (trace.first_row_ms.unwrap(), trace.total_ms)
    };
    let (with_timer, total) = first_row("10ms");
    assert!((10.0..13.0).contains(&with_timer) && total > 30.0, "{with_timer} of {total}");
    let (without, total) = first_row("0");
    assert!(without > total - 1.0);
}

#[test]
fn workers_keep_their_row_groups_until_a_write_replaces_them() {
    let mut database = database(300_000, "");
    let mut receiving = |script: &str, total: &str| {
        let record = database.last(&format!("{script} SELECT sum(i + length(c) * 0) FROM t;"));
        assert_eq!(value(&record), total);
        workers(&record).iter().map(|lane| lane.totals.receiving).sum::<f64>()
    };
    let (cold, warm) = (receiving("", "45000150000"), receiving("", "45000150000"));
    let after_write = receiving("UPDATE t SET i = 0 WHERE i = 7;", "45000149993");
    assert!(warm < cold / 5.0 && warm < after_write && after_write < cold / 2.0, "{cold} {warm} {after_write}");
}

#[test]
fn a_skewed_filter_does_not_set_the_finish_time() {
    let mut database = database(1_000_000, "SET max_parallel_workers_per_gather = 4;");
    let heavy = format!("{}i{}", "abs(".repeat(80), ")".repeat(80));
    let record = database.last(&format!("SELECT count(*) FROM t; SELECT sum({heavy}) FROM t WHERE i < 400000;"));
    let working: Vec<f64> = workers(&record).iter().map(|lane| lane.totals.working).collect();
    assert_eq!(working.len(), 4);
    assert!(record.elapsed_ms < 0.45 * working.iter().sum::<f64>(), "{} against {working:?}", record.elapsed_ms);
}

#[test]
fn more_workers_than_cores_gain_nothing() {
    let mut database = database(600_000, "SET max_parallel_workers_per_gather = 4;");
    let query = format!("SELECT sum({}i{}) FROM t;", "abs(".repeat(50), ")".repeat(50));
    let mut time = |cores| database.last(&format!("SET fanin.cores = {cores}; {query} {query}")).elapsed_ms;
    let speed_up = time(1) / time(8);
    assert!((3.0..4.1).contains(&speed_up), "{speed_up}");
}

#[test]
fn with_no_worker_to_launch_the_leader_runs_the_plan() {
    for (pool, launched) in [(0, 0), (1, 1)] {
        let record = database(100_000, &format!("SET max_parallel_workers = {pool};")).last(TOTAL);
        assert_eq!(value(&record), "5000050000");
        let plan = record.plan.unwrap();
        assert_eq!(gather(&plan.root).unwrap().actual.as_ref().unwrap().workers_launched, launched);
    }
}

#[test]
fn a_rescanned_gather_loses_and_doubles_no_row() {
    for leader in ["on", "off"] {
        let record = database(100_000, &format!("SET parallel_leader_participation = {leader};")).last(
            "SELECT k, (SELECT count(*) FROM (SELECT i FROM (SELECT i FROM t OFFSET 0) u LIMIT k) s) \
             FROM (VALUES (5), (200000), (40000), (200000)) v (k);",
        );
        let counts: Vec<_> = record.rows.iter().map(|row| row[1].as_deref().unwrap()).collect();
        assert_eq!(counts, ["5", "100000", "40000", "100000"]);
        assert!(!workers(&record).is_empty());
    }
}

#[test]
fn limit_an_error_and_a_timeout_each_leave_a_pool_that_works() {
    let mut database = database(300_000, "SET fanin.gather_batch_rows = 50;");
    let limited = database.last("SELECT i FROM (SELECT i FROM t OFFSET 0) s LIMIT 3;");
    assert!(limited.rows.len() == 3 && limited.trace.unwrap().rows_shipped < 100_000);
    assert_eq!(value(&database.last(TOTAL)), "45000150000");

    let error = database.failure("SELECT i FROM t WHERE 1 / (i - 200000) > -5;").error.unwrap();
    assert_eq!(error.sqlstate, "22012");
    assert_eq!(value(&database.last(TOTAL)), "45000150000");

    let error = database.failure("SET statement_timeout = '5ms'; SELECT i FROM t;").error.unwrap();
    assert_eq!(error.sqlstate, "57014");
    assert_eq!(value(&database.last(&format!("RESET statement_timeout; {TOTAL}"))), "45000150000");
}
