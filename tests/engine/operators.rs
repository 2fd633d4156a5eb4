//! Operators stay within the memory budget, can be interrupted, and do not repeat work.

use crate::support::{Database, value};

fn database(settings: &str) -> Database {
    let mut database = Database::new();
    database.last(&format!(
        "CREATE TABLE t AS SELECT g AS i, g % 1000 AS k FROM generate_series(1, 100000) g;
         ANALYZE t;
         SET max_parallel_workers_per_gather = 0;
         {settings}"
    ));
    database
}

fn state(database: &mut Database, query: &str) -> String {
    database.failure(query).error.unwrap().sqlstate
}

#[test]
fn whatever_holds_rows_stops_at_the_memory_limit() {
    let mut database = database("SET fanin.memory_limit = '4MB';");
    let many = "generate_series(1, 1000000000)";
    for query in [
        format!("SELECT g FROM {many} g ORDER BY -g"),
        format!("SELECT g, count(*) FROM {many} g GROUP BY g"),
        format!("SELECT count(DISTINCT g) FROM {many} g"),
        format!("SELECT string_agg(g::text, ',') FROM {many} g"),
        format!("SELECT sum(g) OVER () FROM {many} g"),
        format!("SELECT count(*) FROM {many} a JOIN {many} b ON a = b"),
        format!("SELECT count(*) FROM {many} a JOIN {many} b ON a < b"),
        format!("SELECT * FROM {many} EXCEPT SELECT 1"),
        "SELECT string_agg(i::text, ',') OVER () FROM t WHERE i < 5000".into(),
    ] {
        assert_eq!(state(&mut database, &query), "53200", "{query}");
        assert_eq!(value(&database.last("SELECT count(DISTINCT k) FROM t")), "1000");
    }
}

#[test]
fn wide_text_is_made_a_few_rows_at_a_time() {
    let mut database = database("SET fanin.memory_limit = '10MB';");
    for (query, answer) in [
        ("SELECT max(length(repeat(md5(g::text), 8000))) FROM generate_series(1, 4000) g", "256000"),
        ("SELECT count(*) FROM generate_series(1, 8192) g WHERE length(repeat('x', 60000) || g) = 60002", "90"),
        ("SELECT right(max(repeat('x', 60000) || g), 3) FROM generate_series(1, 1000) g", "999"),
        (
            "SELECT sum(g) FROM generate_series(1, 1000) g GROUP BY repeat('x', 60000) || g % 2 ORDER BY 1 LIMIT 1",
            "250000",
        ),
    ] {
        assert_eq!(value(&database.last(query)), answer);
    }
}

#[test]
fn a_long_statement_and_a_long_recursion_count_against_the_limit() {
    let mut database = database("SET fanin.memory_limit = '10MB';");
    let rounds =
        "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 1000000) SELECT count(*) FROM r";
    for query in [&format!("INSERT INTO t VALUES {}(1, 1)", "(1, 1), ".repeat(400_000)), rounds] {
        assert_eq!(state(&mut database, query), "53200");
    }
}

#[test]
fn a_worker_out_of_memory_names_the_limit_that_was_set() {
    let settings = "SET max_parallel_workers_per_gather = 4; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
        SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off; SET fanin.memory_limit = '4MB';";
    let error = database(settings).failure("SELECT i, repeat('x', 200) || k FROM t ORDER BY 2").error.unwrap();
    assert!(error.detail.as_ref().unwrap().starts_with("The limit is 4096 kB. Each worker has"), "{error:?}");
}

#[test]
fn subqueries_take_time_in_proportion_to_their_rows() {
    for test in ["(i, k) NOT IN (SELECT i + 1, k FROM s)", "EXISTS (SELECT FROM s y WHERE y.k = x.k AND y.i <> x.i)"] {
        let [few, many] = [2000, 20_000].map(|rows| {
            let table =
                format!("CREATE TABLE s AS SELECT g AS i, g % 3 AS k FROM generate_series(1, {rows}) g; ANALYZE s;");
            let record = Database::new().last(&format!("{table} SELECT count(*) FROM s x WHERE {test}"));
            assert_eq!(value(&record), rows.to_string());
            record.elapsed_ms
        });
        assert!(many < 15.0 * few, "{test}: {few} ms, and then {many} ms");
    }
}

#[test]
fn top_n_holds_only_a_few_rows() {
    let mut database = database("SET fanin.memory_limit = '2MB';");
    assert_eq!(value(&database.last("SELECT g FROM generate_series(1, 500000) g ORDER BY g DESC LIMIT 3")), "500000");
}

#[test]
fn a_join_repeats_very_wide_rows_in_small_batches() {
    let query = "SELECT x FROM t, (SELECT string_agg(i::text, ',') AS x FROM t) s WHERE i > 0 LIMIT 1";
    let rows_joined = |database: &mut Database| {
        let plan = database.last(&format!("EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) {query}"));
        let mut lines = plan.rows.into_iter().flatten().flatten();
        let line = lines.find(|line| line.contains("Nested Loop")).unwrap();
        line.split(['=', '.']).nth(1).unwrap().parse::<u32>().unwrap()
    };
    assert!(rows_joined(&mut database("")) < 20);
}

#[test]
fn loops_that_give_no_rows_can_be_interrupted() {
    let mut database = database("SET statement_timeout = '5ms';");
    for query in [
        "SELECT count(*) FROM t a, t b WHERE a.i + b.i < 0",
        "SELECT count(*) FROM t a WHERE EXISTS (SELECT FROM t b WHERE a.i % 2 = b.i % 2 AND a.k + b.k < 0)",
        "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r",
    ] {
        let record = database.failure(query);
        assert_eq!(record.error.unwrap().sqlstate, "57014", "{query}");
        assert!(record.elapsed_ms < 10.0, "{query} took {} ms", record.elapsed_ms);
    }
}

#[test]
fn a_join_drops_hopeless_rows_at_the_scan_unless_it_must_keep_them() {
    let mut database = database("CREATE TABLE few AS SELECT g AS k FROM generate_series(1, 10) g; ANALYZE few;");
    database.last("SET fanin.engine = fanin");
    for (join, count, is_sifted) in [("JOIN", "1000", true), ("LEFT JOIN", "100000", false)] {
        let query = format!("SELECT count(*), max(few.k) FROM t {join} few USING (k)");
        assert_eq!(value(&database.last(&query)), count);
        let plan = database.last(&format!("EXPLAIN ANALYZE {query}"));
        let mut lines = plan.rows.into_iter().flatten().flatten();
        assert_eq!(lines.any(|line| line.contains("Rows Removed by Hash Join Keys: 99000")), is_sifted);
    }
}
