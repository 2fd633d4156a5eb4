//! What a write sends its shards, and what EXPLAIN shows of it and of FOR UPDATE.

use super::{Commands, after, both, brief, commands, plan};
use crate::support::value;

/// The nodes and the Remote SQL. Aliases are left out, since only PostgreSQL numbers a lone partition's.
fn outline(plan: &str) -> Vec<&str> {
    let is_kept = |line: &&str| !line.contains(": ") && !line.is_empty() || line.starts_with("Remote SQL");
    plan.lines()
        .map(|line| line.trim_matches([' ', '"']))
        .filter(is_kept)
        .map(|line| line.split(" on ").next().unwrap())
        .collect()
}

#[test]
fn shards_are_shown_the_same_statements() {
    let Some((postgres, mut database)) = both() else { return };
    database.last("SET fanin.engine = postgres");
    let mut differences = Vec::new();
    for statement in include_str!("writes.txt").lines() {
        let theirs = postgres.run("postgres", &format!("EXPLAIN (VERBOSE, COSTS OFF) {statement}"));
        let ours = plan(&mut database, statement);
        if outline(&ours) != outline(&theirs)[1..] {
            differences.push(format!("{statement}\n{ours}is not\n{theirs}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

const TABLES: &str = "CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw;
    CREATE FOREIGN TABLE f (a int, b int) SERVER s;
    CREATE FOREIGN TABLE g (a int, b int) SERVER s;
    INSERT INTO f SELECT n, 0 FROM generate_series(1, 20) n;
    INSERT INTO g SELECT n, n FROM generate_series(11, 30) n;
    CREATE TABLE k AS SELECT 12 AS a;
    ANALYZE f, g, k;";

#[test]
fn a_join_on_one_shard_is_part_of_the_write() {
    let mut database = after(TABLES);
    let update = "UPDATE f SET b = g.b FROM g WHERE f.a = g.a";
    let sql = "UPDATE public.f r1 SET b = r2.b FROM public.g r2 WHERE ((r1.a = r2.a))";
    assert_eq!(
        plan(&mut database, update),
        format!("Update on public.f\n  ->  Foreign Update\n        Remote SQL: {sql}\n")
    );
    assert_eq!(value(&database.last(&format!("EXPLAIN ANALYZE {update}; SELECT sum(b) FROM f"))), "155");
    database.last("SET fanin.engine = fanin");
    assert_eq!(database.last(update).row_count, 10);
}

#[test]
fn a_locked_join_keeps_a_local_plan_that_is_never_run() {
    let mut database = after(TABLES);
    let query = "SELECT g.b FROM f JOIN g USING (a) JOIN k ON k.a > f.a + g.b - 11 FOR UPDATE OF f";
    let shown = plan(&mut database, query);
    assert!(shown.starts_with("LockRows") && shown.contains("FOR UPDATE OF r1"), "{shown}");
    assert_eq!(shown.matches("Foreign Scan").count(), 3, "{shown}");
    let record = database.last(query);
    assert_eq!((record.row_count, value(&record)), (1, "11"));
    assert_eq!(record.trace.unwrap().round_trips, 5);
}

/// `log_statement` leaves out the messages that prepare a statement, and `log_min_duration_statement` does not.
#[test]
fn writes_take_the_same_round_trips() {
    let Some((postgres, mut database)) = both() else { return };
    postgres
        .run("postgres", "ALTER SYSTEM SET log_min_duration_statement = 0; ALTER SYSTEM SET log_line_prefix = '%a|';");
    postgres.run("postgres", "SELECT pg_reload_conf();");
    let mut differences = Vec::new();
    for line in include_str!("write_trips.txt").lines() {
        let script = match line.split_once(" ROWS ") {
            None => format!("{line};"),
            Some((copy, rows)) => {
                let data: String =
                    (0..rows.parse().unwrap()).map(|row: u32| format!("{}\t0\n", row * 67 % 2000)).collect();
                format!("{copy}\n{data}\\.\n")
            }
        };
        postgres.run("postgres", &format!("SELECT 'from here';\n{script}"));
        let mut theirs = Commands::new();
        for entry in postgres.log().rsplit("from here").next().unwrap().lines().filter(|line| line.starts_with('s')) {
            let (server, Some((_, logged))) = (&entry[..2], entry.split_once(" ms  ")) else { continue };
            let command = match logged.split_once(": ").unwrap() {
                (kind, _) if kind.starts_with("parse pgsql_fdw_prep") => "PREPARE",
                (kind, _) if kind.starts_with("parse") || kind.starts_with("bind") => continue,
                (_, sql) => sql.split(' ').next().unwrap(),
            };
            if command != "SET" {
                theirs.entry(server.into()).or_default().push(command.into());
            }
        }
        let records = database.run(&script);
        assert_eq!(records.last().unwrap().error, None, "{line}");
        let mut ours = commands(&records);
        // Which FETCH brings a row depends on where PostgreSQL found room for it.
        for sent in ours.values_mut().chain(theirs.values_mut()) {
            let is_for_rows = |command: &String| matches!(command.as_str(), "FETCH" | "PREPARE" | "UPDATE" | "DELETE");
            sent.chunk_by_mut(|a, b| is_for_rows(a) && is_for_rows(b)).for_each(<[String]>::sort);
        }
        let trips: u64 = records.iter().flat_map(|record| &record.trace).map(|trace| trace.round_trips).sum();
        if ours != theirs || trips != theirs.values().flatten().count() as u64 {
            differences.push(format!(
                "{line}\n    sends {} in {trips} trips\n      not {}",
                brief(&ours),
                brief(&theirs)
            ));
        }
        let contents = "SELECT count(*) || ' ' || sum(a::bigint * (b + 3)) FROM t";
        assert!(postgres.run("postgres", contents).contains(value(&database.last(contents))), "{line}");
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
