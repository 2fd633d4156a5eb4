//! The language as a whole: PostgreSQL's recorded answers, statements of unreasonable size, and exported scripts.

use std::fs;
use std::path::Path;

use fanin::model::{Place, Record};
use fanin::scenario::{PrintFormat, PrintOptions, export, print};

use crate::golden::{first_difference, with_stack};
use crate::support::postgres::Postgres;
use crate::support::{Database, last, value};

fn csv(records: &[Record]) -> String {
    records.iter().map(|record| print(record, PrintFormat::Csv, &PrintOptions::default())).collect()
}

fn answers(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/answers").join(name)).unwrap()
}

#[test]
fn scripts_print_what_psql_printed() {
    let directory = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/answers")).unwrap();
    let names = directory.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let topics: Vec<_> = names.filter_map(|name| Some(name.strip_suffix(".sql")?.to_string())).collect();
    assert!(!topics.is_empty());
    for topic in topics {
        let records = with_stack(|| Database::new().run(&answers(&format!("{topic}.sql"))));
        assert_eq!(records.last().unwrap().error, None, "{topic}");
        let (expected, actual) = (answers(&format!("{topic}.csv")), csv(&records));
        assert!(actual == expected, "{topic}, {}", first_difference(&expected, &actual));
    }
}

#[test]
fn errors_have_the_codes_and_words_of_postgres() {
    let load = "CREATE TABLE e (sql text, sqlstate text, message text); COPY e FROM stdin CSV HEADER;";
    let cases = last(&format!("{load}\n{}\\.\nTABLE e", answers("errors.csv"))).rows;
    assert!(!cases.is_empty());
    for case in cases {
        let [sql, sqlstate, message] = [0, 1, 2].map(|column| case[column].clone().unwrap());
        let error = Database::new().failure(&sql).error.unwrap();
        assert_eq!((error.sqlstate, error.message), (sqlstate, message), "{sql}");
    }
}

fn chain(link: &str, between: &str, links: usize) -> String {
    vec![link; links].join(between)
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn long_chains_run_here_and_on_a_shard() {
    with_stack(|| {
        let mut database = Database::new();
        database.last("CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw; CREATE FOREIGN TABLE t (a int) SERVER s");
        database.last("INSERT INTO t VALUES (1)");
        let options: Vec<_> = (0..2000).map(|number| format!("a = {number}")).collect();
        for (query, answer) in [
            (format!("SELECT a FROM t WHERE {}", options.join(" OR ")), "1"),
            (format!("SELECT a FROM t WHERE {} = 150", chain("a", " + ", 150)), "1"),
            (format!("SELECT count(*) FROM ({}) u", chain("SELECT 1", " UNION ALL ", 2000)), "2000"),
            (format!("SELECT {}", nest("(SELECT ", "7", ")", 30)), "7"),
        ] {
            assert_eq!(value(&database.last(&query)), answer);
        }
    });
}

#[test]
fn statements_that_would_exhaust_the_stack_or_the_clock_are_refused() {
    let view = |level: usize| format!("CREATE VIEW v{} AS SELECT x.a FROM v{level} x, v{level} y;", level + 1);
    for script in [
        format!("SELECT {}", nest("(", "1", ")", 1000)),
        format!("SELECT {}", nest("abs(", "1", ")", 250)),
        format!("SELECT {}", chain("1", " + ", 1000)),
        format!("SELECT {}", chain("true", " AND ", 10_000)),
        chain("SELECT 1", " EXCEPT ", 1000),
        format!("SELECT {}", nest("(SELECT ", "1", ")", 100)),
        format!("SELECT {}", nest("(", "(random() > 0)", " BETWEEN false AND true)", 60)),
        format!("CREATE VIEW v0 AS SELECT 1 AS a; {}", (0..30).map(view).collect::<String>()),
    ] {
        let error = with_stack(|| Database::new().failure(&script)).error.unwrap();
        assert_eq!(error.sqlstate, "54001", "{}: {}", &script[..40], error.message);
    }
}

#[test]
fn a_script_may_have_a_byte_order_mark_and_carriage_returns() {
    let script = "\u{feff}\\set t pet\r\nCREATE TABLE :t (name text, legs int);\r\n\
        COPY pet FROM stdin CSV;\r\n\"é\",4\r\nfish,\r\n\\.\r\nTABLE pet;\r\nSELECT 'é', wings FROM pet;\r\n";
    let records = Database::new().run(script);
    assert_eq!(csv(&records), "name,legs\né,4\nfish,\n");
    assert_eq!(records.last().unwrap().error.as_ref().unwrap().position, Place { line: 8, column: 13 });
}

#[test]
fn a_failure_rolls_its_transaction_back() {
    let mut database = Database::new();
    database.failure("CREATE TABLE t (a int); BEGIN; INSERT INTO t VALUES (1); SELECT 1 / 0");
    assert_eq!(value(&database.last("SELECT count(*) FROM t")), "0");
}

#[test]
fn an_exported_script_gives_the_same_rows_on_postgres() {
    let script = r"\set shards 2
SELECT format('CREATE SERVER s%s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (rtt ''5ms'', async_capable ''true'')', i)
FROM generate_series(1, :shards) i \gexec
ALTER SERVER s1 OPTIONS (SET rtt '1ms', ADD fetch_size '7');
CREATE TABLE t (a int, b text) PARTITION BY RANGE (a);
CREATE TABLE served (a int, b text);
CREATE FOREIGN TABLE p1 PARTITION OF t FOR VALUES FROM (0) TO (50) SERVER s1;
CREATE FOREIGN TABLE p2 PARTITION OF t DEFAULT SERVER s2 OPTIONS (table_name 'served');
INSERT INTO t SELECT g, 'row ' || g FROM generate_series(1, 99) g;
COPY t FROM stdin;
0	first
\.
ANALYZE t;
SET fanin.protocol = 'pipelined';
SELECT count(*), sum(a), min(b) FROM t -- a comment before the semicolon
;
SELECT count(*) FROM served;
";
    let records = Database::new().run(script);
    let exported = export(script, &records);
    assert_eq!(
        exported.omissions,
        ["the simulated rtt of servers", "the setting fanin.protocol, which only fanin has"]
    );
    assert_eq!(csv(&records), "count,sum,min\n100,4950,first\ncount\n50\n");
    if let Some(postgres) = Postgres::start() {
        assert_eq!(postgres.run("postgres", &exported.script), csv(&records));
    }
    let explain = "EXPLAIN (WHY, COSTS off) SELECT 1";
    assert!(export(explain, &[last(explain)]).script.ends_with("\nEXPLAIN (COSTS off) SELECT 1;\n"));
}

#[test]
fn table_stands_wherever_a_query_may() {
    let mut database = Database::new();
    database.last("CREATE TABLE t AS SELECT 7 AS a");
    for explain in ["EXPLAIN", "EXPLAIN ANALYZE", "EXPLAIN ANALYZE VERBOSE", "EXPLAIN (ANALYZE)"] {
        assert!(value(&database.last(&format!("{explain} TABLE t"))).starts_with("Seq Scan on"), "{explain}");
    }
    assert_eq!(database.last("TABLE t UNION DISTINCT TABLE t").row_count, 1);
}
