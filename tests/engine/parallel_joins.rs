//! Plans whose participants exchange rows: broadcasts, repartitions, and leftovers that depend on everyone's matches.

use fanin::model::{PlanNode, Record};

use crate::support::Database;
use crate::tpch::FORCE_WORKERS;

/// Several row groups each, with NULLs, repeated keys, and keys that the other table lacks.
const TABLES: &str = "
    CREATE TABLE a AS SELECT g AS i, nullif(g * 7 % 90001, 14) AS k FROM generate_series(1, 140000) g;
    CREATE TABLE b AS SELECT g AS i, nullif(g * 3, 21) AS k, 'b' || g % 10 AS s FROM generate_series(1, 70000) g;
    ALTER TABLE a SET (parallel_workers = 8); ALTER TABLE b SET (parallel_workers = 8); ANALYZE;";

/// Each with the titles of the nodes that it is there to exercise.
const QUERIES: [(&str, &[&str]); 8] = [
    ("SELECT count(*), sum(a.i), max(s) FROM a JOIN b USING (k) WHERE b.i % 5 = 0", &["Broadcast Exchange"]),
    ("SELECT count(*), sum(a.i) FROM a JOIN b USING (k) WHERE b.i % 5 = 9", &["Broadcast Exchange"]),
    ("SELECT count(*), count(a.i), sum(b.i) FROM b LEFT JOIN a USING (k) WHERE b.i % 9 = 1", &["Hash Right Join"]),
    ("SELECT count(*), count(a.i), count(b.i) FROM a FULL JOIN b ON a.k = b.k", &["Hash Full Join"]),
    (
        "SELECT sum(i) FROM b WHERE s = 'b3' AND EXISTS (SELECT FROM a WHERE a.k = b.k AND a.i > b.i)",
        &["Hash Right Semi Join", "Broadcast Exchange"],
    ),
    ("SELECT sum(i) FROM b WHERE s = 'b7' AND NOT EXISTS (SELECT FROM a WHERE a.k = b.k)", &["Hash Right Anti Join"]),
    (
        "SELECT sum(a.i * n) FROM a JOIN (SELECT s, count(*) AS n FROM b GROUP BY s) c ON k = ascii(right(s, 1))",
        &["Broadcast Exchange", "Partial HashAggregate"],
    ),
    (
        "WITH RECURSIVE r (n, total) AS (SELECT 0, 0::bigint UNION ALL SELECT n + 1, total + a.i FROM r, a JOIN b USING (k)
         WHERE b.i % 5 = 0 AND a.i % 35000 = 15 AND n < 2) SELECT count(*), sum(total) FROM r",
        &["Recursive Union"],
    ),
];

fn has_node(record: &Record, title: &str) -> bool {
    fn search(node: &PlanNode, title: &str) -> bool {
        node.title == title || node.children.iter().any(|child| search(child, title))
    }
    record.plan.as_ref().is_some_and(|plan| search(&plan.root, title))
}

fn database() -> Database {
    let mut database = Database::new();
    database.last(&format!("SET fanin.engine = fanin; {TABLES} {FORCE_WORKERS}"));
    database
}

#[test]
fn the_answers_are_the_serial_ones_whoever_takes_part() {
    let mut database = database();
    database.last("SET fanin.enable_repartition = off");
    for (query, titles) in QUERIES {
        let serial = database.last(&format!("SET max_parallel_workers_per_gather = 0; {query};"));
        let as_postgres = "SET LOCAL fanin.engine = postgres; SET LOCAL max_parallel_workers_per_gather = 3; SET LOCAL max_parallel_workers = 8;";
        assert_eq!(database.last(&format!("BEGIN; {as_postgres} {query};")).rows, serial.rows, "{query}");
        database.last("COMMIT");
        for (workers, launched, leader) in [(1, 8, "on"), (3, 8, "on"), (8, 8, "off"), (2, 0, "on")] {
            let record = database.last(&format!(
                "SET max_parallel_workers_per_gather = {workers}; SET max_parallel_workers = {launched};
                 SET parallel_leader_participation = {leader}; {query};"
            ));
            assert_eq!(record.rows, serial.rows, "{query} with {workers} workers");
            for title in titles.iter().chain(&["Parallel Seq Scan"]) {
                assert!(has_node(&record, title), "no {title} in {query} with {workers} workers");
            }
        }
    }
}

/// Each with the node that the rows are repartitioned for.
const REPARTITIONED: [(&str, &str); 12] = [
    // Its runtime filters are made of every participant's keys.
    ("SELECT count(*), max(y.i) FROM a x JOIN a y ON x.i = y.k AND x.k = y.i * 49 % 90001 WHERE y.i > 90000", "Hash"),
    ("SELECT count(*), sum(x.i - y.i) FROM a x JOIN a y ON x.k::text = y.k::text", "Hash"),
    ("SELECT count(*), count(x.i), count(y.i) FROM a x FULL JOIN a y ON x.k::text = y.i::text", "Hash"),
    ("SELECT count(*) FROM a x WHERE NOT EXISTS (SELECT FROM a y WHERE y.k::text = x.i::text)", "Hash"),
    // Most participants get no inner row, and must still send their outer rows to the one that does.
    (
        "SELECT count(*) FROM a x JOIN a y ON x.k::text = y.k::text WHERE y.i / 2 * 2 / 3 NOT BETWEEN 1 AND 99999",
        "Hash",
    ),
    ("SELECT count(*), max(n) FROM (SELECT k, count(*) AS n FROM a GROUP BY k) s", "HashAggregate"),
    ("SELECT count(*), sum(length(l::text)) FROM (SELECT array_agg(i) AS l FROM a GROUP BY k) s", "HashAggregate"),
    ("SELECT count(*) FROM (SELECT DISTINCT k, i % 2 FROM a) s", "HashAggregate"),
    ("SELECT count(DISTINCT k), sum(DISTINCT k), count(*) FROM a", "Partial Aggregate"),
    ("SELECT sum(r * i) FROM (SELECT i, rank() OVER (PARTITION BY k ORDER BY i) AS r FROM a) s", "Sort"),
    ("SELECT count(*) FROM (SELECT k FROM a EXCEPT ALL SELECT k FROM b) s", "HashSetOp Except All"),
    ("SELECT i FROM a ORDER BY k DESC, i", "Sort"),
];

#[test]
fn a_repartition_gives_each_row_to_one_participant_and_the_answers_are_the_serial_ones() {
    let mut database = database();
    database.last("SET fanin.cores = 16; SET parallel_tuple_cost = 0.02;");
    for (query, reader) in REPARTITIONED {
        let serial = database.last(&format!("SET max_parallel_workers_per_gather = 0; {query};"));
        for (launched, leader) in [(8, "on"), (3, "off"), (1, "on"), (0, "on")] {
            let record = database.last(&format!(
                "SET max_parallel_workers_per_gather = 8; SET max_parallel_workers = {launched};
                 SET parallel_leader_participation = {leader}; {query};"
            ));
            assert!(record.rows == serial.rows, "{query} with {launched} workers");
            let nodes = record.nodes();
            let mut readers = nodes.iter().filter(|node| node.title.ends_with(reader));
            let exchange = readers.find_map(|node| node.children.iter().find(|it| it.title == "Repartition Exchange"));
            let exchange = exchange.unwrap_or_else(|| panic!("no repartition for {reader} in {query}"));
            let rows = |node: &PlanNode| node.actual.as_ref().unwrap().rows;
            assert_eq!(rows(exchange), rows(&exchange.children[0]), "{query}");
        }
    }
}

#[test]
fn workers_are_planned_only_where_they_save_time_and_have_cores() {
    let mut database = Database::new();
    database.last(&format!("SET fanin.engine = fanin; {TABLES} ALTER TABLE a RESET (parallel_workers);"));
    database.last("SET min_parallel_table_scan_size = 0; SET max_parallel_workers_per_gather = 8;");
    let (light, heavy) = ("SELECT sum(i) FROM a", "SELECT max(md5(i::text || k::text)) FROM a");
    for (cores, query, planned) in [(8, light, None), (8, heavy, Some(6)), (3, heavy, Some(2)), (1, heavy, None)] {
        let record = database.last(&format!("SET fanin.cores = {cores}; {query}"));
        let gather = record.nodes().into_iter().find(|node| node.title == "Gather");
        assert_eq!(gather.map(|it| it.actual.as_ref().unwrap().workers_launched), planned, "{query} on {cores} cores");
    }
}

#[test]
fn a_partial_aggregate_that_finds_no_rows_alike_still_gives_the_serial_answer() {
    let mut database = Database::new();
    // The statistics say that there are ten groups.
    database.last(&format!(
        "SET fanin.engine = fanin; CREATE TABLE t AS SELECT g % 10 AS k, g AS v FROM generate_series(1, 100) g; ANALYZE t;
         INSERT INTO t SELECT g % 290000, g FROM generate_series(1, 400000) g; {FORCE_WORKERS} SET max_parallel_workers = 0;"
    ));
    let query = "SELECT count(*), sum(n), sum(mean) FROM (SELECT count(*) AS n, avg(v) AS mean FROM t GROUP BY k) s";
    let record = database.last(query);
    let partial = record.nodes().into_iter().find(|node| node.title == "Partial HashAggregate").unwrap();
    assert!(partial.actual.as_ref().unwrap().rows > 390_000);
    assert_eq!(record.rows, database.last(&format!("SET max_parallel_workers_per_gather = 0; {query}")).rows);
}

#[test]
fn without_enable_parallel_hash_each_participant_reads_the_inner_side_itself() {
    let mut database = database();
    let record = database.last(&format!("SET enable_parallel_hash = off; {};", QUERIES[0].0));
    assert!(has_node(&record, "Gather") && !has_node(&record, "Broadcast Exchange"));
}

#[test]
fn a_right_join_does_not_wait_for_workers_that_are_blocked_on_their_queues() {
    let query = "SELECT count(*) FROM (SELECT a.i, b.s FROM a FULL JOIN b ON a.k = b.k OFFSET 0) s;";
    let mut database = database();
    let parallel = database.last(&format!("SET fanin.gather_queue = '16kB'; {query}"));
    assert!(has_node(&parallel, "Gather"));
    assert_eq!(parallel.rows, database.last(&format!("SET max_parallel_workers_per_gather = 0; {query}")).rows);
}

#[test]
fn an_error_or_a_timeout_before_a_broadcast_leaves_nobody_waiting() {
    let mut database = database();
    let expected = database.last(&format!("{};", QUERIES[0].0)).rows;
    for row in [5, 69_995] {
        let query = format!("SELECT count(*) FROM a JOIN b USING (k) WHERE 10 / (b.i - {row}) = 1;");
        assert_eq!(database.failure(&query).error.unwrap().sqlstate, "22012");
        assert_eq!(database.last(&format!("{};", QUERIES[0].0)).rows, expected);
    }
    let slow = "SELECT count(*) FROM a JOIN b USING (k) WHERE md5(repeat(md5(b.s || b.i), 2)) = '';";
    let slow = format!("SET max_parallel_workers_per_gather = 4; SET statement_timeout = 1; {slow}");
    assert_eq!(database.failure(&slow).error.unwrap().sqlstate, "57014");
    assert_eq!(database.last(&format!("RESET statement_timeout; {};", QUERIES[0].0)).rows, expected);
}

#[test]
fn a_large_inner_side_goes_round_in_parts_under_credit() {
    let setup = "SET fanin.engine = fanin; CREATE TABLE t AS SELECT g AS a, repeat('x', 200) || g AS b FROM generate_series(1, 100000) g;
        ALTER TABLE t SET (parallel_workers = 4); ANALYZE t;
        SET max_parallel_workers_per_gather = 4; SET enable_mergejoin = off;";
    let query =
        "SELECT count(*), sum(length(x.b || y.b)) FROM t x JOIN t y ON x.a = y.a AND md5(md5(md5(right(y.b, 9)))) <> ''
        AND md5(md5(md5(right(x.b, 9)))) <> '' AND md5(md5(md5(right(x.b || y.b, 9)))) <> ''";
    let mut database = Database::new();
    database.last(&format!("{setup} {FORCE_WORKERS}"));
    for leader in ["on", "off"] {
        for (repartitions, exchange) in [("off", "Broadcast Exchange"), ("on", "Repartition Exchange")] {
            let settings =
                format!("SET parallel_leader_participation = {leader}; SET fanin.enable_repartition = {repartitions};");
            let record = database.last(&format!("{settings} {query}"));
            assert!(has_node(&record, exchange), "no {exchange}");
            assert_eq!(record.rows, [[Some("100000".into()), Some("40977790".into())]]);
        }
    }
}
