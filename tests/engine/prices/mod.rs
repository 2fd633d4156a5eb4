//! PostgreSQL's work is counted as PostgreSQL would do it. A test makes all work free but one kind, which costs a
//! millisecond, so that the time of a query is the count of that work.

mod calibrate;
mod pretend;

use fanin::model::{Clock, Engine, Record};
use fanin::runtime::Work;

use crate::support::{Database, value};

const TABLE: &str = "
    SET max_parallel_workers_per_gather = 0;
    CREATE TABLE t AS SELECT g AS a, g % 10 AS b, g * 7919 % 50000 AS c, g * 0.5 AS n FROM generate_series(1, 50000) g;
    ANALYZE t;";

fn database(script: &str) -> Database {
    let mut database = Database::new();
    database.last(script);
    database
}

fn count(database: &mut Database, work: &str, query: &str) -> u64 {
    let free: String =
        Work::ALL.iter().filter_map(|work| work.setting()).map(|name| format!("SET {name} = 0;")).collect();
    database.last(&format!("{free} SET fanin.price_{work} = '1ms'; {query}")).elapsed_ms.round() as u64
}

fn rows_by_node(record: &Record) -> Vec<(u64, u64)> {
    let actuals = record.nodes().into_iter().map(|node| node.actual.clone().unwrap());
    actuals.map(|actual| (actual.rows, actual.rows_removed)).collect()
}

#[test]
fn the_engine_follows_the_clock_until_it_is_set() {
    for (clock, default) in [(Clock::Virtual, Engine::Postgres), (Clock::Real, Engine::Fanin)] {
        let mut database =
            Database(fanin::Engine::new(std::rc::Rc::new(fanin::host::native::NativeHost::default()), clock, 0));
        assert_eq!(value(&database.last("SHOW fanin.engine")), default.name());
        for engine in [Engine::Postgres, Engine::Fanin] {
            assert_eq!(database.last(&format!("SET fanin.engine = {}; SELECT 1", engine.name())).engine, engine);
            assert_eq!(database.last("RESET ALL; SELECT 1").engine, default);
        }
        assert_eq!(database.failure("SET fanin.engine = duckdb").error.unwrap().sqlstate, "22023");
        assert_eq!(database.failure("SET fanin.price_tuple = -1").error.unwrap().sqlstate, "22023");
        assert_eq!(database.failure("SET fanin.price_nothing = 1").error.unwrap().sqlstate, "42704");
    }
}

#[test]
fn every_price_is_built_in() {
    let mut database = Database::new();
    for name in Work::ALL.iter().filter_map(|work| work.setting()) {
        assert!(value(&database.last(&format!("SHOW {name}"))).parse::<f64>().unwrap() > 0.0, "{name}");
    }
}

#[test]
fn a_scan_pays_for_its_pages_its_tuples_and_the_columns_that_it_reaches() {
    let database = &mut database(TABLE);
    assert_eq!(count(database, "tuple", "SELECT count(*) FROM t"), 50_000);
    assert_eq!(count(database, "page", "SELECT count(*) FROM t"), 319);
    assert_eq!(count(database, "column", "SELECT FROM t WHERE c < 0"), 150_000);
    assert_eq!(count(database, "column", "SELECT c FROM t WHERE a <= 100"), 50_200);
}

#[test]
fn an_operator_is_paid_for_by_its_type_and_only_for_the_rows_that_reach_it() {
    let database = &mut database(TABLE);
    assert_eq!(count(database, "numeric_multiply", "SELECT FROM t WHERE n * n < 0"), 50_000);
    assert_eq!(count(database, "numeric_multiply", "SELECT FROM t WHERE a * b < 0"), 0);
    for query in ["SELECT FROM t WHERE a <= 5000 AND n * n < 0", "SELECT CASE WHEN a <= 5000 THEN n * n END FROM t"] {
        assert!(count(database, "numeric_multiply", query).abs_diff(5000) < 50, "{query}");
    }
}

#[test]
fn a_limit_stops_where_postgresql_would() {
    let database = &mut database(TABLE);
    assert_eq!(rows_by_node(&database.last("SELECT a FROM t LIMIT 10 OFFSET 5")), [(10, 0), (15, 0)]);
    assert_eq!(rows_by_node(&database.last("SELECT a FROM t WHERE a % 3000 = 0 LIMIT 4")), [(4, 0), (4, 11_996)]);
    assert_eq!(count(database, "tuple", "SELECT a FROM t WHERE a % 3000 = 0 LIMIT 4"), 12_000);
    assert_eq!(count(database, "tuple", "SELECT EXISTS (SELECT FROM t WHERE a = 77)"), 77);
    assert_eq!(count(database, "tuple", "SELECT a FROM t ORDER BY c LIMIT 1"), 50_000);
    let join = "SELECT * FROM t JOIN (VALUES (1), (2), (3)) v(b) USING (b) LIMIT 5";
    assert_eq!(count(database, "tuple", &format!("SET enable_nestloop = off; {join}")), 12);
}

#[test]
fn what_exceeds_work_mem_goes_to_disk() {
    let database = &mut database(TABLE);
    for (work, query) in [
        ("sort_spill", "SELECT * FROM t ORDER BY c"),
        ("spill_tuple", "SELECT c, count(*) FROM t GROUP BY c"),
        ("spill_tuple", "SELECT * FROM t JOIN t u USING (c)"),
    ] {
        let settings = "SET enable_sort = off; SET enable_mergejoin = off; SET work_mem";
        assert_eq!(count(database, work, &format!("{settings} = '64MB'; {query}")), 0, "{query}");
        assert!(count(database, work, &format!("{settings} = '64kB'; {query}")) > 40_000, "{query}");
    }
}

#[test]
fn sorted_rows_are_cheap_to_sort_and_to_fetch() {
    let database = &mut database(&format!("{TABLE} CREATE INDEX ON t (a); CREATE INDEX ON t (c);"));
    let [ordered, shuffled] =
        ["a + 0", "c + 0"].map(|key| count(database, "sort_compare", &format!("SELECT {key} FROM t ORDER BY 1")));
    assert!(ordered == 50_000 && shuffled > 15 * ordered, "{ordered} {shuffled}");
    database.last("SET enable_seqscan = off; SET enable_bitmapscan = off");
    let [ordered, shuffled] =
        ["a", "c"].map(|key| count(database, "random_page", &format!("SELECT sum(b) FROM t WHERE {key} >= 0")));
    assert!(ordered < 330 && shuffled > 49_000, "{ordered} {shuffled}");
}

#[test]
fn workers_are_forked_for_each_query_and_share_a_small_table_evenly() {
    let mut database = database(&format!("{TABLE} SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;"));
    let query = "SET max_parallel_workers_per_gather = 1; SELECT sum(n) FROM t";
    assert_eq!([0; 2].map(|_| count(&mut database, "worker_start", query)), [1, 1]);
    assert!(count(&mut database, "tuple", query).abs_diff(25_000) < 2_500);
    assert_eq!(count(&mut database, "tuple", &format!("SET fanin.cores = 1; {query}")), 50_000);
}

fn shards(options: &str) -> Database {
    let shard = |n| {
        format!(
            "CREATE SERVER s{n} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (async_capable 'on' {options});
             CREATE FOREIGN TABLE p{n} PARTITION OF t FOR VALUES IN ({n}) SERVER s{n};"
        )
    };
    database(&format!(
        "CREATE TABLE t (k int, a int) PARTITION BY LIST (k); {}
         INSERT INTO t SELECT g % 4, g FROM generate_series(1, 4000) g",
        (0..4).map(shard).collect::<String>()
    ))
}

#[test]
fn a_shard_pays_for_the_rows_that_it_reads_and_as_far_as_its_cursor_is_fetched() {
    let database = &mut shards("");
    assert_eq!(count(database, "tuple", "SELECT * FROM p0 WHERE a < 0"), 1000);
    assert_eq!(count(database, "tuple", "SELECT * FROM p0 WHERE random() < 2 LIMIT 150"), 200);
    assert_eq!(count(database, "trip", "SELECT * FROM p0"), 15);
}

#[test]
fn shards_on_one_host_share_its_cores() {
    let query = "SET fanin.cores = 1; SELECT * FROM t WHERE a < 0";
    for (options, turns) in
        [("", 1), (", host 'db', cores '2'", 2), (", host 'db', cores '1'", 4), (", host 'localhost'", 4)]
    {
        assert_eq!(count(&mut shards(options), "tuple", query), 1000 * turns, "{options}");
    }
}
