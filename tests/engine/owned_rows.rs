//! Rows that shards own, and rows that are only marked as deleted.

use std::collections::BTreeMap;

use fanin::host::native::server::Options;
use fanin::model::{Clock, Random};

use crate::serve::TestServer;
use crate::support::{Database, value};
use crate::tpch::FORCE_WORKERS;

#[test]
fn the_coordinator_keeps_no_copy_of_a_shard_s_rows() {
    let fill = "INSERT INTO t SELECT g, repeat('x', 100) FROM generate_series(1, 20000) g;".repeat(10);
    let script =
        |layout: &str| format!("SET fanin.memory_limit = '8MB'; CREATE TABLE t (a int, b text); {layout} {fill}");
    assert_eq!(Database::on(Clock::Real).failure(&script("")).error.unwrap().sqlstate, "53200");
    let mut database = Database::on(Clock::Real);
    database
        .last(&script("SELECT create_servers(4, rtt => 0, fetch_size => 5000), create_distributed_table('t', 'a');"));
    assert_eq!(value(&database.last("SELECT count(b) FROM t")), "200000");
}

#[test]
fn a_shard_s_rows_outlast_a_cancel_a_rollback_and_a_checkpoint() {
    let mut database = Database::on(Clock::Real);
    database.last(
        "CREATE TABLE t AS SELECT g AS a FROM generate_series(1, 100) g;
         SELECT create_servers(2, rtt => 0), create_distributed_table('t', 'a');",
    );
    assert!(database.0.checkpoint());
    database.failure("SELECT alter_servers(rtt => '10s'); SET statement_timeout = 5; SELECT sum(a) FROM t");
    database
        .last("RESET ALL; SELECT alter_servers(rtt => 0); BEGIN; DELETE FROM t WHERE a > 1; DROP TABLE t; ROLLBACK");
    assert_eq!(value(&database.last("SELECT sum(a) FROM t")), "5050");
    database.last("DROP TABLE t");
    assert!(database.0.restore());
    assert_eq!(value(&database.last("INSERT INTO t VALUES (1); SELECT sum(a) FROM t")), "5051");
}

#[test]
fn the_planner_samples_a_shard_s_rows_alike_on_both_clocks() {
    let estimate = |clock| {
        let record = Database::on(clock).last(
            "SET fanin.engine = fanin; CREATE TABLE t (a int, b int); SELECT create_distributed_table('t', 'a');
             INSERT INTO t SELECT g, g % 37 FROM generate_series(1, 5000) g;
             EXPLAIN SELECT * FROM t x JOIN t y USING (b)",
        );
        record.plan.unwrap().root.estimate.rows
    };
    assert_eq!(estimate(Clock::Real), estimate(Clock::Virtual));
    assert!((estimate(Clock::Real) / (5000.0 * 5000.0 / 37.0) - 1.0).abs() < 0.1);
}

/// Random point writes, with every kind of scan compared with a map after each few.
fn check_point_writes(clock: Clock, layout: &str) {
    let (mut database, mut random) = (Database::on(clock), Random(7));
    let mut rows: BTreeMap<i64, i64> = (0..3000).map(|id| (id, id % 10)).collect();
    database.last(&format!(
        "CREATE TABLE t (id int PRIMARY KEY, v int CHECK (v >= 0)); CREATE INDEX ON t (v); CREATE INDEX ON t ((id + v));
         CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE);
         INSERT INTO t SELECT g, g % 10 FROM generate_series(0, 2999) g; INSERT INTO child SELECT id FROM t; {layout} ANALYZE"
    ));
    let mut children = 3000;
    let mut has_child = [true; 200];
    for step in 0..300 {
        let (id, v) = (random.below(200) as i64, random.below(10) as i64);
        match random.below(6) {
            0 => {
                assert_eq!(
                    database.last(&format!("DELETE FROM t WHERE id = {id}")).row_count,
                    rows.remove(&id).iter().len() as u64
                );
                children -= i64::from(std::mem::take(&mut has_child[id as usize]));
            }
            1 => {
                let record = database.run(&format!("INSERT INTO t VALUES ({id}, {v})")).remove(0);
                assert_eq!(record.error.map(|error| error.sqlstate), rows.get(&id).map(|_| "23505".into()));
                rows.entry(id).or_insert(v);
            }
            2 => {
                database.last(&format!("INSERT INTO t VALUES ({id}, {v}) ON CONFLICT (id) DO UPDATE SET v = t.v + 1"));
                rows.entry(id).and_modify(|v| *v += 1).or_insert(v);
            }
            3 => {
                drop(database.last(&format!("BEGIN; DELETE FROM t WHERE id = {id}; SELECT count(*) FROM t; ROLLBACK")))
            }
            _ => {
                database.last(&format!("UPDATE t SET v = {v} WHERE id = {id}"));
                rows.entry(id).and_modify(|old| *old = v);
            }
        }
        if step % 60 == 30 {
            database.last("ALTER TABLE t ADD w int DEFAULT 1 CHECK (v < 99); ALTER TABLE t DROP w; ANALYZE t");
        }
        let sum = |test: &dyn Fn(i64, i64) -> bool| {
            rows.iter().filter(|(id, v)| test(**id, **v)).map(|(id, v)| id + v).sum::<i64>()
        };
        for (from, expected) in [
            ("t".to_owned(), sum(&|_, _| true)),
            ("t WHERE id < 50".to_owned(), sum(&|id, _| id < 50)),
            (format!("t WHERE v = {v}"), sum(&|_, own| own == v)),
            (format!("t WHERE id + v = {id}"), sum(&|own, v| own + v == id)),
            (format!("t WHERE id = {id} OR v = 11"), sum(&|own, v| own == id || v == 11)),
            ("(SELECT * FROM t ORDER BY id LIMIT 40) s".to_owned(), rows.iter().take(40).map(|(id, v)| id + v).sum()),
            ("(SELECT 1 AS id, 0 AS v FROM child) s".to_owned(), children),
        ]
        .into_iter()
        .filter(|_| step % 10 == 0)
        {
            let record = database.last(&format!("SELECT coalesce(sum(id + v), 0) FROM {from}"));
            assert_eq!(value(&record), expected.to_string(), "{from} after step {step} with {layout}");
        }
    }
}

#[test]
fn deleted_rows_are_seen_by_no_scan_wherever_they_are_held() {
    let server = TestServer::start(Options::default());
    let sharded = |url: &str| {
        format!(
            "SELECT create_servers(2, rtt => 0, fetch_size => 5000, url => '{url}'); SET fanin.engine = postgres;
             SELECT create_distributed_table('t', 'id'), create_distributed_table('child', 'id');"
        )
    };
    for clock in [Clock::Virtual, Clock::Real] {
        for layout in ["SET enable_seqscan = off;", FORCE_WORKERS, &sharded("")] {
            check_point_writes(clock, layout);
        }
    }
    check_point_writes(Clock::Real, &sharded(&server.url("ws")));
}
