//! What only fanin's own engine does to save time must give the answers of the `postgres` engine, which does none of it.

use fanin::model::{PlanNode, Record};

use crate::support::Database;
use crate::tpch::FORCE_WORKERS;

const TABLES: &str = "
    CREATE TABLE facts AS SELECT g AS id, nullif(g % 53, 7) AS kind, g % 11 AS shop, nullif(g / 1000, 40) AS day, (g % 97 * 0.25)::numeric(6,2) AS price
      FROM generate_series(1, 100000) g;
    CREATE TABLE kinds AS SELECT g AS kind, nullif('the kind called ' || g % 20, 'the kind called 3') AS name, (g % 4)::text::char(3) AS class,
      CASE WHEN g < 53 THEN g::text ELSE 'not a number' END AS code FROM generate_series(5, 60) g;
    CREATE TABLE shops AS SELECT g AS shop, 'shop number ' || g % 4 AS title FROM generate_series(0, 9) g;
    CREATE TABLE days AS SELECT g AS day, g / 10 AS week FROM generate_series(0, 999) g;
    ANALYZE;";

/// The serial record under `fanin`, once its rows and those with workers have been compared.
fn checked(database: &mut Database, query: &str) -> Record {
    let [expected, serial, parallel] = [("postgres", 0), ("fanin", 0), ("fanin", 2)].map(|(engine, workers)| {
        database.last(&format!("SET fanin.engine = {engine}; SET max_parallel_workers_per_gather = {workers}; {query}"))
    });
    assert!(!expected.rows.is_empty(), "{query}");
    assert_eq!(serial.rows, expected.rows, "{query}");
    assert_eq!(parallel.rows, expected.rows, "{query}");
    serial
}

fn database() -> Database {
    let mut database = Database::new();
    database.last(&format!("{TABLES} {FORCE_WORKERS}"));
    database
}

fn node<'a>(record: &'a Record, title: &str) -> &'a PlanNode {
    record.nodes().into_iter().find(|node| node.title == title).unwrap()
}

#[test]
fn text_from_a_joins_inner_side_is_grouped_without_being_copied() {
    let mut database = database();
    for query in [
        "SELECT name, class, title, count(*) FROM facts LEFT JOIN kinds USING (kind) LEFT JOIN shops USING (shop) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3",
        "SELECT name, day % 2, max(name), sum(price) FROM facts JOIN kinds USING (kind) GROUP BY 1, 2 ORDER BY 1, 2",
        "SELECT upper(name), right(name, 1), name || title, count(*) FROM facts JOIN kinds USING (kind) JOIN shops USING (shop) GROUP BY 1, 2, 3 ORDER BY 1, 3",
        "SELECT code::int, count(*) FROM facts JOIN kinds USING (kind) GROUP BY 1 ORDER BY 1",
        "SELECT name, count(*) FROM facts JOIN kinds USING (kind) JOIN shops ON facts.shop = shops.shop AND right(name, 1) <> right(title, 1) GROUP BY 1 ORDER BY 1",
        "SELECT name, title, count(id) FROM facts JOIN kinds USING (kind) FULL JOIN shops ON facts.shop + 3 = shops.shop GROUP BY 1, 2 ORDER BY 1, 2",
        "SELECT shop, (SELECT count(*) FROM (SELECT name FROM facts f JOIN kinds k ON f.kind = k.kind AND k.kind > 5 * s.shop GROUP BY 1 OFFSET 0) n) FROM shops s WHERE shop > 6 ORDER BY 1",
    ] {
        checked(&mut database, query);
    }
    let record =
        checked(&mut database, "SELECT name, count(*) FROM facts JOIN kinds USING (kind) GROUP BY 1 ORDER BY 1");
    let join = node(&record, "Hash Join").actual.as_ref().unwrap();
    assert_eq!(join.bytes, 4 * join.rows);
}

#[test]
fn grouping_sets_made_from_each_other_are_those_made_from_the_rows() {
    let mut database = database();
    let calls = "count(*), count(day), sum(price), avg(id), stddev(price), min(code)";
    for (sets, filter) in [
        ("ROLLUP (class, name, shop)", "true"),
        ("CUBE (class, name, shop)", "day < 3"),
        ("ROLLUP (class, name, shop)", "day < 0"),
    ] {
        let from = format!("FROM facts JOIN kinds USING (kind) WHERE {filter} GROUP BY {sets} ORDER BY 1, 2, 3, 4");
        let keys = "grouping(class, name, shop), class, name, shop";
        // A call with DISTINCT cannot be merged, so every set then reads the rows.
        let from_rows = database.last(&format!("SELECT {keys}, {calls}, count(DISTINCT shop) {from}")).rows;
        let merged = checked(&mut database, &format!("SELECT {keys}, {calls} {from}")).rows;
        assert!(merged.iter().map(Vec::as_slice).eq(from_rows.iter().map(|row| &row[..10])), "{sets}");
    }
}

#[test]
fn a_scan_passes_over_only_the_groups_that_hold_no_wanted_row() {
    let mut database = database();
    database.last("DELETE FROM facts WHERE id % 5000 = 0");
    for condition in [
        "id < 32769",
        "id <= 32769",
        "id > 32767",
        "id >= 32768",
        "32768 = id",
        "65537 > id",
        "day = 41",
        "day <> 5",
        "day IS NULL",
    ] {
        let record = checked(&mut database, &format!("SELECT count(*), sum(id) FROM facts WHERE {condition}"));
        let scan = node(&record, "Seq Scan").actual.as_ref().unwrap();
        assert_eq!(scan.rows + scan.rows_removed, 99_980, "{condition}");
    }
    let time = |record: Record| record.elapsed_ms - 0.05;
    let [skipping, reading] = ["id < 10", "id + 0 < 10"]
        .map(|it| time(checked(&mut database, &format!("SELECT count(*) FROM facts WHERE {it}"))));
    assert!(4.0 * skipping < reading, "{skipping} against {reading}");
    for weeks in ["0", "3", "3, 9", "4, 50"] {
        checked(
            &mut database,
            &format!("SELECT count(*), sum(id) FROM facts JOIN days USING (day) WHERE week IN ({weeks})"),
        );
    }
}

#[test]
fn a_filter_that_follows_a_runtime_filter_counts_each_row_once() {
    let mut database = database();
    let rows = "SELECT id FROM facts JOIN kinds USING (kind) WHERE name = 'the kind called 0' AND";
    for condition in ["price > 5", "id + 0 <> id"] {
        let record = checked(&mut database, &format!("SELECT count(*), sum(id) FROM ({rows} {condition}) AS r"));
        let scan = record.nodes().into_iter().find(|node| node.target.as_deref() == Some("on facts")).unwrap();
        let scan = scan.actual.as_ref().unwrap();
        assert_eq!((scan.rows_removed_by_join_keys, scan.rows + scan.rows_removed), (96_226, 3774), "{condition}");
    }
    let failing = format!("SET max_parallel_workers_per_gather = 0; {rows} 1 / (id - 5320) <> 5");
    assert_eq!(database.failure(&failing).error.unwrap().sqlstate, "22012");
    assert_eq!(database.last(&format!("{failing} LIMIT 10")).rows.len(), 10);
}

#[test]
fn a_cte_that_is_read_twice_makes_only_the_rows_that_some_reader_wants() {
    let mut database = database();
    let with = "WITH sales AS (SELECT shop, day, sum(price) AS total FROM facts GROUP BY 1, 2)";
    for (condition, groups) in
        [("a.day = 3 AND b.day IN (4, 5)", 33), ("a.day = 3 AND b.total > 1000", 1101), ("a.day = b.day", 1101)]
    {
        let record = checked(
            &mut database,
            &format!(
                "{with} SELECT count(*), sum(a.total - b.total) FROM sales a JOIN sales b USING (shop) WHERE {condition}"
            ),
        );
        assert_eq!(node(&record, "HashAggregate").actual.as_ref().unwrap().rows, groups, "{condition}");
    }
}

#[test]
fn a_long_sort_by_few_texts_has_the_order_of_the_texts() {
    let mut database = database();
    for order in ["name, class DESC", "name DESC, class", "name NULLS FIRST, class", "name DESC NULLS LAST, class"] {
        let rows = "SELECT name, class FROM facts JOIN kinds USING (kind) WHERE id < 20000";
        let mut sorted = database.last(&format!("{rows} ORDER BY {order}")).rows;
        sorted.dedup();
        assert_eq!(sorted, database.last(&format!("{rows} GROUP BY 1, 2 ORDER BY {order}")).rows, "{order}");
    }
}
