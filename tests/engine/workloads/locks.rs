//! Row locks, snapshots, deadlocks, and commits that fail.

use fanin::model::workload::WaitKind;

use super::{ACCOUNTS, SHARDED, assert_near, database, failures};

const INCREMENT: &str = "BEGIN;\nUPDATE accounts SET balance = balance + 1 WHERE id = 1;\n\\sleep 1ms\nCOMMIT;";
const TOTAL: &str = "SELECT sum(balance) FROM accounts";

/// Two clients lock the same two rows in opposite orders.
fn crossing(ids: [u64; 2]) -> String {
    format!(
        "\\set a case when :client_id = 0 then {0} else {1} end\n\\set b {0} + {1} - :a\nBEGIN;
         UPDATE accounts SET balance = balance - 1 WHERE id = :a;\n\\sleep 10ms
         UPDATE accounts SET balance = balance + 1 WHERE id = :b;\nCOMMIT;",
        ids[0], ids[1]
    )
}

#[test]
fn read_committed_waits_and_loses_no_update() {
    for keys in ["", "ALTER TABLE accounts DROP CONSTRAINT accounts_pkey"] {
        let mut database = database(&format!("{ACCOUNTS} {keys}"));
        let run = database.workload(&[INCREMENT], "-c 8 -t 25");
        assert_eq!((run.all.failed, database.number(TOTAL)), (0, 10_200));
        // The lock is held for the sleep, the COMMIT's trip and the flush of the log.
        assert_near(run.all.tps, 1000.0 / (1.0 + 0.051 + 0.115), 0.02);
        assert!(run.bottleneck.contains("a row lock in accounts"), "{}", run.bottleneck);
        let wait = run.slowest[0].waits.iter().find(|wait| wait.kind == WaitKind::Lock).unwrap();
        assert!(wait.row.as_ref().unwrap().contains(")=(1") && wait.holder.as_ref().unwrap().starts_with("client "));
    }
}

#[test]
fn read_committed_tests_the_new_version_of_a_row() {
    let mut database = database(ACCOUNTS);
    let spend =
        "BEGIN;\nUPDATE accounts SET balance = balance - 30 WHERE id = 1 AND balance >= 30;\n\\sleep 1ms\nCOMMIT;";
    database.workload(&[spend], "-c 8 -t 1");
    assert_eq!(database.number("SELECT balance FROM accounts WHERE id = 1"), 10);
}

#[test]
fn repeatable_read_and_any_shard_fail_on_a_hot_row() {
    for setup in [
        "SET default_transaction_isolation = 'repeatable read'",
        SHARDED,
        &format!("{SHARDED} SET fanin.protocol = pipelined"),
    ] {
        let mut database = database(&format!("{ACCOUNTS} {setup}"));
        let run = database.workload(&[INCREMENT], "-c 8 -t 25");
        assert_eq!((failures(&run), database.number(TOTAL)), (vec!["40001"], 10_000 + run.all.transactions));
        assert!(run.all.failed > 100 && run.bottleneck.contains("contention"), "{}", run.bottleneck);
        let retried = database.workload(&[INCREMENT], "-c 4 -t 10 --max-tries 1000");
        assert!(retried.all.failed == 0 && retried.all.retries > 0);
        assert_eq!(database.number(TOTAL), 10_040 + run.all.transactions);
    }
}

#[test]
fn clients_that_fail_together_do_not_stay_in_step() {
    let mut database = database(&format!("{ACCOUNTS} {SHARDED} SELECT alter_servers(rtt => '10ms')"));
    let run = database.workload(&["UPDATE accounts SET balance = balance + 1 WHERE id = 1;"], "-c 8 -T 2");
    // In step, only one of them would commit in every three round trips.
    assert!(run.all.tps > 1.5 * 1000.0 / 30.0, "{}", run.all.tps);
}

#[test]
fn a_snapshot_lasts_for_a_statement_or_for_the_transaction() {
    let twice = "\\if :client_id = 0\nBEGIN;\nSELECT balance AS first FROM accounts WHERE id = 1 \\gset\n\\sleep 100ms
        INSERT INTO seen SELECT balance - :first FROM accounts WHERE id = 1;\nCOMMIT;
        \\else\n\\sleep 50ms\nUPDATE accounts SET balance = balance + 7;\n\\endif";
    for (setup, change) in [("", 7), ("SET default_transaction_isolation = 'repeatable read'", 0), (SHARDED, 0)] {
        let mut database = database(&format!("CREATE TABLE seen (change int); {ACCOUNTS} {setup}"));
        database.workload(&[twice], "-c 2 -t 1");
        assert_eq!(database.number("TABLE seen"), change, "{setup}");
    }
}

#[test]
fn for_update_stops_a_lost_update() {
    let script = |clause: &str| {
        format!(
            "BEGIN;\nSELECT balance FROM accounts WHERE id = 1 {clause} \\gset\n\\sleep 1ms
             UPDATE accounts SET balance = :balance + 1 WHERE id = 1;\nCOMMIT;"
        )
    };
    for (setup, clause, errors, loses) in [
        ("", "", vec![], true),
        ("", "FOR UPDATE", vec![], false),
        ("", "FOR UPDATE NOWAIT", vec!["55P03"], false),
        ("", "FOR SHARE", vec!["40P01"], false),
        (SHARDED, "FOR UPDATE", vec!["40001"], false),
    ] {
        let mut database = database(&format!("{ACCOUNTS} {setup}"));
        let run = database.workload(&[&script(clause)], "-c 4 -t 10");
        assert_eq!(
            (failures(&run), database.number(TOTAL) < 10_000 + run.all.transactions),
            (errors, loses),
            "{clause}"
        );
    }
}

#[test]
fn keys_and_references_hold_among_clients() {
    let tables = "CREATE TABLE parents (id int PRIMARY KEY, code text UNIQUE, n int); CREATE UNIQUE INDEX ON parents ((n % 1000));
        CREATE TABLE children (id int REFERENCES parents);";
    let scripts = [
        "INSERT INTO parents VALUES (:id, 'c' || :other, :id + 1000 * :other)",
        "INSERT INTO parents VALUES (:other, NULL, :id) ON CONFLICT (id) DO UPDATE SET code = 'c' || :id",
        "DELETE FROM parents WHERE id = :id",
        "INSERT INTO children VALUES (:id)",
        "DELETE FROM children WHERE id = :id",
        "SAVEPOINT s; DELETE FROM children; ROLLBACK TO s",
    ]
    .map(|sql| format!("\\set id random(1, 6)\n\\set other random(1, 6)\nBEGIN;\n{sql};\n\\sleep 1ms\nCOMMIT;"));
    let broken = "SELECT (SELECT count(*) FROM children WHERE id NOT IN (SELECT id FROM parents))
        + (SELECT 2 * count(*) + count(code) - count(DISTINCT id) - count(DISTINCT code) - count(DISTINCT n % 1000) FROM parents)";
    for setup in ["", "SET default_transaction_isolation = 'repeatable read'"] {
        let mut database = database(&format!("{tables} {setup}"));
        for seed in 0..15 {
            let run = database.workload(
                &scripts.each_ref().map(String::as_str),
                &format!("-c 12 -t 6 --continue-on-error --seed {seed}"),
            );
            assert!(run.all.transactions > 0 && run.stuck == 0);
            assert_eq!(database.number(broken), 0, "seed {seed}");
        }
    }
}

#[test]
fn a_deadlock_on_one_machine_is_found_and_one_across_shards_is_not() {
    let mut sharded = database(&format!("{ACCOUNTS} {SHARDED}"));
    let [first, second, elsewhere] = ["min(id) FROM accounts_1", "max(id) FROM accounts_1", "min(id) FROM accounts_2"]
        .map(|it| sharded.number(&format!("SELECT {it}")));
    for database in [&mut database(ACCOUNTS), &mut sharded] {
        let run = database.workload(&[&crossing([first, second])], "-c 2 -t 1");
        assert_eq!((failures(&run), run.all.transactions), (vec!["40P01"], 1));
        assert_near(run.duration_s, 1.015, 0.01);
    }
    let run = sharded.workload(&[&crossing([first, elsewhere])], "-c 2 -t 1");
    assert_eq!((run.stuck, run.all.failed, run.all.transactions), (2, 2, 0));
    assert!(
        run.bottleneck.starts_with("2 clients would wait for ever, one of them for the lock on row (id)="),
        "{}",
        run.bottleneck
    );
    for (setting, error) in [("lock_timeout", "55P03"), ("statement_timeout", "57014")] {
        sharded.last(&format!("RESET ALL; SET {setting} = '5s'"));
        let run = sharded.workload(&[&crossing([first, elsewhere])], "-c 2 -t 1");
        assert_eq!((failures(&run), run.stuck), (vec![error], 0));
        assert_near(run.duration_s, 5.0, 0.01);
    }
    assert_eq!(sharded.number(TOTAL), 10_000);
}

#[test]
fn two_phase_commit_loses_no_money_whatever_fails() {
    let transfer = "\\set a random(1, 400)\n\\set b random(1, 400)\n\\set amount random(1, 99)\nBEGIN;
        UPDATE accounts SET balance = balance - :amount WHERE id = :a;
        UPDATE accounts SET balance = balance + :amount WHERE id = :b;\nCOMMIT;";
    let faults = [
        "error at commit",
        "disconnect at commit",
        "hang at commit",
        "disconnect after prepare",
        "disconnect",
        "error after 1ms",
        "hang",
    ];
    let run = |seed: usize, two_phases: bool| {
        let protocol = ["postgres", "pipelined"][seed / faults.len() % 2];
        let mut database = database(&format!(
            "{} {SHARDED} SET fanin.two_phase_commit = {two_phases}; SET fanin.protocol = {protocol};
             SET statement_timeout = '100ms'; SET citus.recover_2pc_interval = '30ms';
             ALTER SERVER s2 OPTIONS (ADD fail '{}', ADD fail_rate '20%'); ALTER SERVER s3 OPTIONS (ADD fail '{}', ADD fail_rate '10%');",
            ACCOUNTS.replace("(1, 100)", "(1, 400)"),
            faults[seed % faults.len()],
            faults[seed / 2 % faults.len()],
        ));
        let workload = database.workload(&[transfer], &format!("-c 64 -t 3 --max-tries 2 --seed {seed}"));
        assert!(workload.all.transactions > 50 && workload.stuck == 0, "seed {seed}");
        database.last("SELECT alter_servers(fail => 'off')");
        (database.number(TOTAL), serde_json::to_string(&workload).unwrap())
    };
    for seed in 0..14 {
        assert_eq!(run(seed, true).0, 40_000, "seed {seed}");
    }
    assert_ne!(run(0, false).0, 40_000);
    assert_eq!(run(3, true), run(3, true));
}
