//! Several sessions on one database.

use fanin::Engine;

use crate::golden::{database, run};

/// The first value of the last result, or the SQLSTATE of the error.
fn ask(session: &mut Engine, script: &str) -> String {
    let mut records = Vec::new();
    match run(session, script, &mut records) {
        Ok(()) => records.pop().and_then(|record| record.rows.concat().into_iter().next()?).unwrap_or_default(),
        Err(error) => error.sqlstate,
    }
}

/// Takes steps of the form `a: script => answer`, in two sessions that are called `a` and `b`.
fn interleave(steps: &str) {
    let first = database();
    let mut sessions = [first.connect(1), first];
    ask(&mut sessions[0], "CREATE TABLE t (n serial, v int); CREATE TABLE u (v int);");
    for step in steps.lines().map(str::trim) {
        let (script, answer) = step[2..].split_once(" => ").unwrap_or((&step[2..], ""));
        assert_eq!(ask(&mut sessions[usize::from(step.starts_with('b'))], script), answer, "{step}");
    }
}

#[test]
fn a_commit_changes_only_the_tables_that_it_wrote() {
    interleave(
        "a: BEGIN; INSERT INTO t (v) VALUES (1)
         b: BEGIN; INSERT INTO u VALUES (2); CREATE TABLE w AS SELECT 4 AS v; SELECT count(*) FROM t => 0
         b: COMMIT
         a: SELECT sum(t.v + u.v) FROM t, u => 3
         a: COMMIT
         b: SELECT t.v + u.v + w.v FROM t, u, w => 7",
    );
}

#[test]
fn repeatable_read_keeps_its_snapshot() {
    interleave(
        "a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM u => 0
         b: INSERT INTO u VALUES (1)
         a: SELECT count(*) FROM u => 0
         a: COMMIT; SELECT count(*) FROM u => 1",
    );
}

#[test]
fn the_second_to_change_a_table_or_take_a_name_fails_and_loses_nothing_else() {
    interleave(
        "a: BEGIN; INSERT INTO u VALUES (1); INSERT INTO t (v) VALUES (1)
         b: INSERT INTO t (v) VALUES (2) RETURNING n => 2
         a: COMMIT => 40001
         a: SELECT sum(v) FROM (SELECT v FROM t UNION ALL TABLE u) both_tables => 2
         a: BEGIN; CREATE VIEW w AS SELECT 1
         b: CREATE TABLE w AS SELECT 2
         a: COMMIT => 40001
         a: TABLE w => 2",
    );
}

#[test]
fn settings_and_connections_are_each_session_s_own() {
    interleave(
        "a: CREATE SCHEMA s; SET search_path = s; CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw
         a: CREATE FOREIGN TABLE t (v int) SERVER far; INSERT INTO t VALUES (5); TABLE t => 5
         b: SELECT count(*) FROM t => 0
         b: UPDATE s.t SET v = 6; TABLE s.t => 6
         a: TABLE t => 6",
    );
}
