//! `use_remote_estimate` asks the shards, and pays for the round trips.

use fanin::model::LaneKind;

use super::{after, both, brief, commands, log_commands, logged_commands, plan};
use crate::support::value;

const TABLES: &str = "CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (rtt '10ms');
    CREATE TABLE x AS SELECT g AS a, g % 10 AS b FROM generate_series(1, 5000) g;
    CREATE UNIQUE INDEX ON x (a);
    CREATE TABLE k AS SELECT 7 AS a;
    ANALYZE;
    CREATE FOREIGN TABLE f (a int, b int) SERVER s OPTIONS (table_name 'x', use_remote_estimate 'true');";

#[test]
fn the_same_questions_are_asked() {
    let Some((postgres, mut database)) = both() else { return };
    let setup = "ANALYZE x1; ANALYZE x2;
        ALTER SERVER s1 OPTIONS (use_remote_estimate 'true'); ALTER SERVER s2 OPTIONS (use_remote_estimate 'true');";
    postgres.run("postgres", setup);
    database.last(&format!("SET fanin.engine = postgres; {setup}"));
    log_commands(&postgres);
    let mut differences = Vec::new();
    for script in include_str!("estimates.txt").lines() {
        let (ours, theirs) = (commands(&database.run(script)), logged_commands(&postgres, "postgres", "", script));
        let [ours, theirs] = [ours, theirs].map(|mut sent| {
            sent.values_mut().for_each(|all| all.retain(|it| ["START", "EXPLAIN", "COMMIT"].contains(&it.as_str())));
            sent
        });
        if ours != theirs {
            differences.push(format!("{script}\n    sends {}\n      not {}", brief(&ours), brief(&theirs)));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn questions_count_as_planning_time() {
    let record = after(TABLES).last("SELECT b FROM f WHERE a < 50 ORDER BY a");
    let sent = ["START", "EXPLAIN", "EXPLAIN", "DECLARE", "FETCH", "CLOSE", "COMMIT"];
    assert_eq!(commands(std::slice::from_ref(&record))["s"], sent);
    assert!((30.0..33.0).contains(&record.plan.unwrap().planning_ms.unwrap()));
    assert!((70.0..75.0).contains(&record.elapsed_ms), "{}", record.elapsed_ms);
    let trace = record.trace.unwrap();
    assert_eq!((trace.round_trips, trace.rows_shipped), (7, 49));
    assert!(trace.lanes.iter().all(|lane| lane.spans.is_sorted_by(|a, b| a.end_ms <= b.start_ms + 1e-9)));
    assert_eq!(trace.lanes[0].kind, LaneKind::Coordinator);
    assert!((trace.lanes[0].totals.sum() - trace.total_ms).abs() < 1e-6);
}

#[test]
fn a_plan_that_reads_no_shard_still_commits_there() {
    let mut database = after(TABLES);
    assert!((30.0..33.0).contains(&database.last("EXPLAIN SELECT * FROM f").elapsed_ms));
    let record = database.last("SELECT * FROM f LEFT JOIN k USING (a) WHERE a = 1 LIMIT 0");
    let sent = &commands(&[record])["s"];
    assert_eq!((sent[0].as_str(), sent[sent.len() - 1].as_str()), ("START", "COMMIT"));
    assert!(sent[1..sent.len() - 1].iter().all(|command| command == "EXPLAIN"), "{sent:?}");
}

#[test]
fn the_answers_choose_the_plan() {
    let mut database = after(TABLES);
    let query = "SELECT f.b FROM k JOIN f USING (a)";
    assert!(plan(&mut database, query).contains("WHERE ((a = $1::integer))"));
    assert_eq!(value(&database.last(query)), "7");
    database.last("ALTER FOREIGN TABLE f OPTIONS (SET use_remote_estimate 'false')");
    assert!(!plan(&mut database, query).contains("$1"));
}

#[test]
fn the_fanin_engine_asks_nothing() {
    let script = "ALTER SERVER s OPTIONS (use_remote_estimate 'true'); SET fanin.engine = fanin; SELECT sum(a) FROM f";
    assert_eq!(commands(&[after(TABLES).last(script)])["s"], ["START", "DECLARE", "FETCH", "CLOSE", "COMMIT"]);
}

#[test]
fn a_shard_that_fails_while_it_is_asked_fails_only_that_statement() {
    let mut database = after(TABLES);
    for fault in ["error after 15ms", "disconnect after 15ms", "hang after 15ms"] {
        database.last(&format!("SET statement_timeout = '1s'; ALTER SERVER s OPTIONS (fail '{fault}')"));
        database.failure("SELECT count(*) FROM f");
        let record = database.last("ALTER SERVER s OPTIONS (DROP fail); SELECT count(*) FROM f");
        assert_eq!(value(&record), "5000");
        assert_eq!(commands(&[record])["s"][0], "START");
    }
}
