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
    assert_eq!(measured(&mut database, "", query, "Incremental Sort"), "actual rows=120.00 loops=1");
    let scan = measured(&mut database, "", query, "Index Scan");
    let read: f64 = scan.split(['=', ' ']).nth(2).unwrap().parse().unwrap();
    assert!(read < 600.0, "{scan}");
}
