//! Joins whose participants exchange rows: a Broadcast inner side, and leftovers that depend on everyone's matches.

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
        ANALYZE t; SET max_parallel_workers_per_gather = 2; SET enable_mergejoin = off;";
    let query =
        "SELECT count(*), sum(length(x.b || y.b)) FROM t x JOIN t y ON x.a = y.a AND md5(x.b) <> '' AND md5(y.b) <> ''";
    let mut database = Database::new();
    database.last(&format!("{setup} {FORCE_WORKERS}"));
    for leader in ["on", "off"] {
        let record = database.last(&format!("SET parallel_leader_participation = {leader}; {query}"));
        assert!(record.nodes().iter().any(|node| node.node_type == "Broadcast Exchange"));
        assert_eq!(record.rows, [[Some("100000".into()), Some("40977790".into())]]);
    }
}
