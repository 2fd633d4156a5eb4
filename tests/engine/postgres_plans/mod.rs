//! Under `fanin.engine = postgres`, plans are PostgreSQL's, and answers are those of the other engine.

use crate::support::Database;
use crate::support::postgres::Postgres;

const TABLES: &str = include_str!("tables.sql");

/// Each paragraph has some words of a plan, perhaps settings, and the query that gets that plan.
const CASES: &str = include_str!("cases.txt");

fn cases() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    CASES.split("\n\n").map(|case| match case.lines().collect::<Vec<_>>()[..] {
        [words, query] => (words, "", query),
        [words, settings, query] => (words, settings, query),
        _ => panic!("a case has two or three lines: {case}"),
    })
}

fn database() -> Database {
    let mut database = Database::new();
    database.last(TABLES);
    database
}

fn rows(database: &mut Database, engine: &str, script: &str) -> Vec<Vec<Option<String>>> {
    database.last(&format!("RESET ALL; SET fanin.engine = {engine}; {script}")).rows
}

fn plan(database: &mut Database, script: &str) -> String {
    rows(database, "postgres", script).into_iter().flatten().flatten().collect::<Vec<_>>().join("\n")
}

/// The nodes and subplans, indented, without the names of what they read.
fn shape(plan: &str) -> Vec<&str> {
    let lines =
        plan.lines().map(|line| line.trim_matches('"')).filter(|line| !line.contains(':') && *line != "QUERY PLAN");
    lines.map(|line| [" on ", " using "].iter().fold(line, |line, word| line.split(word).next().unwrap())).collect()
}

/// What EXPLAIN ANALYZE says of the first node whose line has these words.
fn measured(database: &mut Database, settings: &str, query: &str, node: &str) -> String {
    let plan = plan(database, &format!("{settings} EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) {query}"));
    let line = plan.lines().find(|line| line.contains(node)).unwrap_or_else(|| panic!("no {node} in\n{plan}"));
    line.rsplit_once('(').unwrap().1.trim_end_matches(')').into()
}

#[test]
fn each_node_appears_and_changes_no_answer() {
    let mut database = database();
    for (words, settings, query) in cases() {
        let plan = plan(&mut database, &format!("{settings} EXPLAIN (COSTS OFF) {query}"));
        assert!(plan.contains(words), "{query}\n{plan}");
        let [mut ours, mut theirs] =
            ["fanin", "postgres"].map(|engine| rows(&mut database, engine, &format!("{settings} {query}")));
        ours.sort();
        theirs.sort();
        assert_eq!(ours, theirs, "{query}");
    }
}

#[test]
fn plans_have_the_shapes_that_a_real_server_gives() {
    let Some(server) = Postgres::start() else { return };
    server.run("postgres", TABLES);
    let mut database = database();
    for (_, settings, query) in cases() {
        let script = format!("{settings} EXPLAIN (COSTS OFF) {query}");
        assert_eq!(shape(&plan(&mut database, &script)), shape(&server.run("postgres", &script)), "{query}");
    }
}

#[test]
fn a_sub_plan_runs_only_for_the_rows_that_need_it() {
    let mut database = database();
    let dearest = "(SELECT max(price) FROM item WHERE kind = shop.id)";
    for (query, loops) in [
        (format!("SELECT * FROM shop WHERE {dearest} > 0 AND town = 1"), 3),
        (format!("SELECT * FROM shop WHERE town IS NOT NULL OR {dearest} > 0"), 2),
        (format!("SELECT CASE WHEN id < 5 THEN {dearest} END FROM shop"), 4),
    ] {
        assert_eq!(
            measured(&mut database, "", &query, "Aggregate"),
            format!("actual rows=1.00 loops={loops}"),
            "{query}"
        );
    }
    let query = "SELECT * FROM sale WHERE day NOT IN (SELECT id FROM shop)";
    assert_eq!(measured(&mut database, "", query, "on shop"), "actual rows=12.00 loops=1");
}

#[test]
fn memoize_scans_its_child_once_for_each_value() {
    let (settings, query) = (
        "SET enable_hashjoin = off; SET enable_mergejoin = off;",
        "SELECT sum(price) FROM sale JOIN item ON item.id = sale.item",
    );
    let mut database = database();
    assert_eq!(measured(&mut database, settings, query, "Memoize"), "actual rows=1.00 loops=2000");
    assert_eq!(measured(&mut database, settings, query, "Index Scan"), "actual rows=1.00 loops=6");
}

#[test]
fn an_incremental_sort_stops_after_the_groups_that_a_limit_needs() {
    let (mut database, query) = (database(), "SELECT kind, price FROM item ORDER BY kind, price LIMIT 5");
    assert_eq!(measured(&mut database, "", query, "Incremental Sort"), "actual rows=5.00 loops=1");
    let scan = measured(&mut database, "", query, "Index Scan");
    let read: f64 = scan.split(['=', ' ']).nth(2).unwrap().parse().unwrap();
    assert!(read < 600.0, "{scan}");
}

#[test]
fn a_security_barrier_hides_its_rows_from_conditions_that_can_fail() {
    for engine in ["fanin", "postgres"] {
        let mut database = Database::new();
        database.last(
            "CREATE TABLE t AS SELECT g AS a FROM generate_series(0, 4) g;
            CREATE TABLE k AS SELECT 6 AS n;
            CREATE VIEW v WITH (security_barrier) AS SELECT a FROM t WHERE a + a + a + a > 0;
            CREATE VIEW above AS SELECT a FROM v WHERE 12 / a > 3;
            CREATE VIEW plain WITH (security_barrier = off) AS SELECT a FROM t WHERE a + a + a + a > 0;",
        );
        for (statement, count) in [
            ("SELECT a FROM v WHERE 12 / a = 6", 1),
            ("SELECT a FROM above", 3),
            ("SELECT a FROM v JOIN k ON 12 / a = n WHERE n = 6", 1),
            ("SELECT n FROM k WHERE EXISTS (SELECT FROM v WHERE 12 / a = n)", 1),
            ("SELECT a FROM (TABLE v UNION ALL TABLE v) u WHERE 12 / a = 6", 2),
            ("UPDATE v SET a = a WHERE 12 / a = 6 RETURNING a", 1),
            ("DELETE FROM above RETURNING a", 3),
        ] {
            assert_eq!(rows(&mut database, engine, statement).len(), count, "{statement}");
        }
        database.failure("SELECT a FROM plain WHERE 12 / a = 6");
        database.failure("CREATE VIEW w WITH (security_barrier = maybe) AS TABLE t");
    }
}

#[test]
fn an_insert_scans_a_subquery_whose_rows_it_has_to_complete() {
    let mut database = database();
    for (source, is_scanned) in [
        ("(id) SELECT day FROM sale LIMIT 3", true),
        ("(town, id) SELECT day, min(id) FROM sale GROUP BY day", true),
        ("SELECT id, day FROM sale LIMIT 3", false),
        ("(id) SELECT id FROM sale", false),
    ] {
        let plan = plan(&mut database, &format!("EXPLAIN INSERT INTO shop {source}"));
        assert_eq!(plan.contains("Subquery Scan on \"*SELECT*\""), is_scanned, "{plan}");
    }
}

#[test]
fn like_finds_the_same_rows_through_an_index() {
    let mut database = Database::new();
    database.last(
        "CREATE TABLE t (s text); CREATE INDEX ON t (s);
        INSERT INTO t SELECT 'a' || chr(c) || tail
        FROM unnest(ARRAY[37, 92, 98, 127, 128, 255, 55295, 57344, 1114111]) c, unnest(ARRAY['', 'z']) tail;",
    );
    let ends = [98, 127, 255, 55295, 1114111].map(|last| format!("'a' || chr({last}) || '%'"));
    for pattern in ends.iter().map(String::as_str).chain(["'ab'", "'a_z'", r"'a\%%'", r"'a\\'"]) {
        let query =
            |subject| format!("SET enable_seqscan = off; SELECT * FROM t WHERE {subject} LIKE ({pattern}) ORDER BY s");
        for engine in ["fanin", "postgres"] {
            let found = rows(&mut database, engine, &query("s"));
            assert!(!found.is_empty() && found == rows(&mut database, engine, &query("s || ''")), "{pattern}");
        }
    }
}

#[test]
fn a_column_that_is_not_null_is_not_searched_for_nulls() {
    let mut database = Database::new();
    database.last("CREATE TABLE t (a int NOT NULL, b int); INSERT INTO t VALUES (1, NULL);");
    assert!(plan(&mut database, "EXPLAIN SELECT * FROM t WHERE a IS NULL").contains("One-Time Filter: false"));
    for query in ["SELECT 1 FROM t WHERE b IS NULL", "SELECT 1 FROM t LEFT JOIN t u ON u.a = t.b WHERE u.a IS NULL"] {
        assert_eq!(rows(&mut database, "postgres", query).len(), 1, "{query}");
    }
}
