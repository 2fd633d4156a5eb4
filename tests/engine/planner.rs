//! The planner against PostgreSQL's own plans, and the rule that no plan may change an answer.

use fanin::model::Random;
use fanin::model::Record;

use crate::golden::with_stack;
use crate::support::{Database, last, shared_file, value};

fn lines(record: &Record) -> Vec<String> {
    record.rows.iter().map(|row| row[0].clone().unwrap()).collect()
}

/// The plain EXPLAIN of a captured script: what fanin prints, and what PostgreSQL printed.
fn plain_explain(name: &str) -> Option<(Vec<String>, Vec<String>)> {
    let script = shared_file(&format!("postgres/plans/{name}.sql"))?;
    let records = Database::new().run(&script);
    assert_eq!(records.last().unwrap().error, None, "{name}");
    let ours = lines(records.iter().find(|record| record.sql.starts_with("EXPLAIN")).unwrap());
    let theirs = match script.split_once("-- The plain EXPLAIN printed:\n") {
        Some((_, printed)) => printed.lines().map(|line| line["-- ".len()..].to_string()).collect(),
        None => shared_file(&format!("postgres/plans/{name}.txt"))?.lines().map(String::from).collect(),
    };
    Some((ours, theirs))
}

/// A line without its estimates, and those: both costs, the rows and the width.
fn take_apart(line: &str) -> (&str, Vec<f64>) {
    let (node, estimates) = line.split_once("  (cost=").unwrap_or((line, ""));
    let estimates = estimates.replace("..", " ");
    (node, estimates.split([' ', '=', ')']).filter_map(|word| word.parse().ok()).collect())
}

/// The nodes, rows and widths must be the same, and the costs no further apart than `slack`.
fn assert_like_postgres(names: &[&str], slack: f64) {
    for name in names {
        let Some((ours, theirs)) = plain_explain(name) else { return };
        let both = format!("{name}:\n{}\nPostgreSQL:\n{}", ours.join("\n"), theirs.join("\n"));
        assert_eq!(ours.len(), theirs.len(), "{both}");
        for (ours, theirs) in ours.iter().zip(&theirs) {
            let ((node, ours), (their_node, theirs)) = (take_apart(ours), take_apart(theirs));
            assert_eq!((node, ours.get(2..)), (their_node, theirs.get(2..)), "{both}");
            assert!(ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() <= slack), "{both}");
        }
    }
}

/// PostgreSQL's CREATE TABLE AS extends a table by up to so many pages at once, and a scan pays 1 for each empty one.
const EMPTY_PAGES: f64 = 64.0;

#[test]
fn plans_of_inserted_rows_are_postgresqls_to_the_last_digit() {
    assert_like_postgres(&["layout_b_local_partitions", "parallel_append"], 0.0);
}

#[test]
fn serial_plans_are_postgresqls() {
    assert_like_postgres(&["layout_a_local_table", "layout_c_remote_table", "mixed_local_foreign"], EMPTY_PAGES);
    assert_like_postgres(&["layout_d_sync", "layout_d_async", "layout_e_sync", "layout_e_async"], EMPTY_PAGES);
    assert_like_postgres(&["aggregate_partial", "aggregate_pushdown", "limit_async", "merge_append"], EMPTY_PAGES);
    assert_like_postgres(&["prune_plan_time", "prune_run_time", "nested_loop_rescan"], EMPTY_PAGES);
}

#[test]
fn parallel_plans_are_postgresqls() {
    assert_like_postgres(&["gather", "gather_merge", "parallel_index_scan", "parallel_bitmap_heap_scan"], EMPTY_PAGES);
}

#[test]
fn a_parallel_hash_join_is_planned_as_in_postgresql() {
    let Some((ours, theirs)) = plain_explain("parallel_hash_join") else { return };
    let step = |line: &String| take_apart(line).0.to_owned();
    assert_eq!(ours.iter().map(step).collect::<Vec<_>>(), theirs.iter().map(step).collect::<Vec<_>>());
}

fn condition(random: &mut Random, depth: u32) -> String {
    let column = random.pick(&["a", "a", "b"]);
    let constants = ["0", "1", "2", "3", "4", "5", "6", "2.5", "5000000000", "NULL", "(SELECT 3)", "(SELECT 4.5)"];
    let (first, second) = (random.pick(&constants), random.pick(&constants));
    match random.pick(&["AND", "AND", "OR", "compare", "IN", "NOT IN", "IS NULL", "IS NOT NULL"]) {
        word @ ("AND" | "OR") if depth > 0 => {
            format!("({} {word} {})", condition(random, depth - 1), condition(random, depth - 1))
        }
        word @ ("IN" | "NOT IN") => format!("{column} {word} ({first}, {second})"),
        word @ ("IS NULL" | "IS NOT NULL") => format!("{column} {word}"),
        _ => format!("{column} {} {first}", random.pick(&["=", "=", "<>", "<", "<=", ">", ">="])),
    }
}

#[test]
fn neither_pruning_nor_an_index_loses_a_row() {
    let layouts: [(&str, &[&str]); 5] = [
        (
            "RANGE (a)",
            &[
                "FOR VALUES FROM (1) TO (3)",
                "FOR VALUES FROM (3) TO (4)",
                "FOR VALUES FROM (5) TO (MAXVALUE)",
                "DEFAULT",
            ],
        ),
        ("RANGE (a, b)", &["FOR VALUES FROM (1, 2) TO (3, 4)", "FOR VALUES FROM (3, 4) TO (4, MAXVALUE)", "DEFAULT"]),
        ("LIST (a)", &["FOR VALUES IN (1, NULL)", "FOR VALUES IN (2, 5)", "DEFAULT"]),
        ("HASH (a)", &["FOR VALUES WITH (MODULUS 2, REMAINDER 0)", "FOR VALUES WITH (MODULUS 2, REMAINDER 1)"]),
        ("HASH (a, b)", &["FOR VALUES WITH (MODULUS 2, REMAINDER 0)", "FOR VALUES WITH (MODULUS 2, REMAINDER 1)"]),
    ];
    let mut database = Database::new();
    database.last(
        "CREATE TABLE plain AS SELECT nullif(g / 8, 7) AS a, nullif(g % 8, 7) AS b, g FROM generate_series(0, 63) g;
         SET enable_seqscan = off",
    );
    for (table, (key, bounds)) in layouts.iter().enumerate() {
        database.last(&format!("CREATE TABLE t{table} (a int, b int, g int) PARTITION BY {key}"));
        for (part, bound) in bounds.iter().enumerate() {
            database.last(&format!("CREATE TABLE t{table}_{part} PARTITION OF t{table} {bound}"));
        }
        database.last(&format!("INSERT INTO t{table} SELECT * FROM plain; CREATE INDEX ON t{table}_0 (a, b)"));
    }
    let mut random = Random(1);
    for _ in 0..300 {
        let condition = format!("{} AND {}", condition(&mut random, 2), condition(&mut random, 0));
        let mut rows = |table: &str| database.last(&format!("SELECT g FROM {table} WHERE {condition} ORDER BY g")).rows;
        let expected = rows("plain");
        for (table, (key, _)) in layouts.iter().enumerate() {
            assert_eq!(rows(&format!("t{table}")), expected, "{key}: {condition}");
        }
    }
}

/// Each was once answered wrongly, or not at all.
#[test]
fn rewrites_that_meet_keep_the_answer() {
    let setup = "CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw; CREATE FOREIGN TABLE f (a int) SERVER s;
                 CREATE TABLE t (a int); INSERT INTO t VALUES (1), (1), (2); INSERT INTO f VALUES (1), (3); ANALYZE f, t;";
    let answer = |query: &str| {
        value(&last(&format!("{setup} SELECT string_agg(x::text, ' ') FROM ({query}) s (x)"))).to_string()
    };
    assert_eq!(answer("SELECT DISTINCT (SELECT count(*) FROM t u WHERE u.a = t.a) FROM t ORDER BY 1"), "1 2");
    assert_eq!(answer("SELECT coalesce(f.a, -t.a) FROM t LEFT JOIN f USING (a) WHERE f.a IS NULL ORDER BY 1"), "-2");
    assert_eq!(answer("SELECT t.a FROM f JOIN f g USING (a), t ORDER BY t.a"), "1 1 1 1 2 2");
    let folded = "SELECT n IN (SELECT a FROM t) IS NULL FROM (SELECT NULL::int AS n FROM t WHERE a = 2 LIMIT 1) s";
    assert_eq!(answer(folded), "true");
    let lateral =
        "SELECT count(*) FROM t o, LATERAL (SELECT FROM t i WHERE i.a IN (SELECT a FROM t WHERE a = o.a) OR i.a > 5) s";
    assert_eq!(answer(lateral), "5");
    assert_eq!(answer("SELECT a FROM f GROUP BY a, a::text ORDER BY a DESC LIMIT 1"), "3");
}

#[test]
fn large_queries_are_planned() {
    with_stack(|| {
        let mut database = Database::new();
        database.last("CREATE TABLE t AS SELECT g AS a, g AS b FROM generate_series(1, 10) g");
        let joins: String = (1..100).map(|at| format!(" JOIN t t{at} ON t{at}.a = t{}.b", at - 1)).collect();
        assert_eq!(value(&database.last(&format!("SELECT count(*) FROM t t0{joins}"))), "10");
        let branches = vec!["SELECT a FROM t"; 1000].join(" UNION ALL ");
        assert_eq!(value(&database.last(&format!("SELECT count(*) FROM ({branches}) s WHERE a > 5"))), "5000");
        // Written out in full, this expression would have 2^24 leaves.
        let doubled = (0..24)
            .fold("SELECT a FROM t".into(), |inner: String, _| format!("SELECT (a + a) / 2 AS a FROM ({inner}) s"));
        assert_eq!(value(&database.last(&format!("SELECT sum(a) FROM ({doubled}) s WHERE a > 8"))), "19");
    });
}
