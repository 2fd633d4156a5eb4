//! Many clients at once.

mod language;
mod locks;
mod resources;
mod theory;

use fanin::model::critical::CriticalPath;
use fanin::model::workload::Workload;

use crate::command::fanin;
use crate::support::{Database, value};

/// A hundred accounts of 100 each.
const ACCOUNTS: &str = "CREATE TABLE accounts (id int PRIMARY KEY, balance int);
    INSERT INTO accounts SELECT g, 100 FROM generate_series(1, 100) g;";
const SHARDED: &str = "SELECT create_servers(4, rtt => '1ms'), create_distributed_table('accounts', 'id');";
const READ: &str = "\\set id random(1, 100)\nSELECT balance FROM accounts WHERE id = :id;";

fn database(setup: &str) -> Database {
    let mut database = Database::new();
    database.last(setup);
    database
}

/// Each script is called by its place, from 0.
fn script(scripts: &[&str], flags: &str) -> String {
    let blocks = scripts.iter().enumerate().map(|(name, text)| format!("\\script {name}\n{text}\n\\endscript\n"));
    let files: String =
        (0..scripts.len()).filter(|_| !flags.contains("-f")).map(|name| format!("-f {name} ")).collect();
    format!("{}\\workload --connected {files}{flags}\n", blocks.collect::<String>())
}

impl Database {
    fn workload(&mut self, scripts: &[&str], flags: &str) -> Workload {
        *self.last(&script(scripts, flags)).workload.unwrap()
    }

    fn number(&mut self, query: &str) -> u64 {
        value(&self.last(query)).parse().unwrap()
    }
}

fn failures(workload: &Workload) -> Vec<&str> {
    workload.errors.iter().map(|error| error.sqlstate.as_str()).collect()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() <= share, "{found} is not within {share} of {expected}");
}

#[test]
fn scripts_are_picked_by_weight_and_every_transaction_really_runs() {
    let mut database = database(&format!("{ACCOUNTS} {SHARDED} CREATE TABLE log (client int)"));
    let run = database.workload(&[READ, "INSERT INTO log VALUES (:client_id);"], "-f 0@9 -f 1 -c 10 -t 200");
    assert_eq!((run.all.transactions, run.all.failed), (2000, 0));
    assert_near(run.scripts[1].outcomes.transactions as f64, 200.0, 0.2);
    assert_eq!(database.number("SELECT count(*) FROM log"), run.scripts[1].outcomes.transactions);
    assert_eq!(database.number("SELECT count(DISTINCT client) FROM log"), 10);
    // START, DECLARE, FETCH, CLOSE and COMMIT.
    assert_near(run.scripts[0].outcomes.latency_ms.p50, 5.4, 0.05);
    assert_eq!(run.distribution.iter().map(|(_, count)| count).sum::<u64>(), 2000);
    assert_eq!(run.slowest[0].latency_ms, run.all.latency_ms.max);
    assert_eq!(run.slowest[0].trace.round_trips, 5);
    let everywhere = database.workload(&["BEGIN; UPDATE accounts SET balance = 1; COMMIT;"], "-t 8");
    for slow in everywhere.slowest {
        assert_eq!(CriticalPath::of(&slow.trace).trips_in_a_row(), 12);
    }
}

#[test]
fn a_space_that_only_looks_like_one_is_named() {
    let error = Database::new().failure(&script(&["SELECT\u{a0}1;"], "")).error.unwrap();
    assert!(error.hint.unwrap().contains("a no-break or other unusual space"));
}

#[test]
fn a_mistake_names_its_place_and_changes_nothing() {
    let mut database = database(ACCOUNTS);
    let spend = "UPDATE accounts SET balance = 0;";
    for (text, flags, expected) in [
        ("SELECT 1;\nSELECT * FROM nowhere;", "", "42P01 relation \"nowhere\" does not exist In 1, line 6."),
        ("\\set x 1 +", "", "42601 syntax error at end of line In 1, line 5."),
        ("\\set x 1 / 0", "", "22000 division by zero In 1, line 5."),
        ("\\if true\nSELECT 1;", "", "42601 \\if without matching \\endif In 1, line 5."),
        ("\\shell ls", "", "42601 \\shell is not supported In 1, line 5."),
        ("SELECT 1 WHERE false \\gset", "", "21000 \\gset expected one row, and got 0 In 1, line 5."),
        ("BEGIN;", "", "55000 the script 1 ends without completing its last transaction "),
        ("COPY accounts FROM 'file';", "", "0A000 reading a file in a workload is not supported In 1, line 5."),
        (
            "BEGIN ISOLATION LEVEL SERIALIZABLE; END;",
            "",
            "0A000 SERIALIZABLE in a workload is not supported In 1, line 5.",
        ),
        (
            "TABLE accounts FOR UPDATE SKIP LOCKED;",
            "",
            "0A000 SKIP LOCKED in a workload is not supported In 1, line 5.",
        ),
        ("SELECT 1;", "-c 101", "53300 sorry, too many clients already: 101 are wanted, and max_connections is 100 "),
        ("SELECT 1;", "-c 0", "22023 --client must be a whole number from 1 to 1000, not \"0\" "),
        ("SELECT 1;", "-t 1 -T 1", "22023 specify either a number of transactions (-t) or a duration (-T), not both "),
        ("SELECT 1;", "-x", "22023 unrecognized option \"-x\" "),
    ] {
        let error = database.failure(&script(&[spend, text], flags)).error.unwrap();
        assert_eq!(format!("{} {} {}", error.sqlstate, error.message, error.detail.unwrap_or_default()), expected);
        assert_eq!(database.number("SELECT sum(balance) FROM accounts"), 10_000);
    }
    assert_eq!(database.cancelled_after(20, &script(&[spend], "-T 86400")).sqlstate, "57014");
    assert_eq!(database.number("SELECT sum(balance) FROM accounts"), 10_000);
}

#[test]
fn the_command_takes_pgbench_s_flags() {
    let file = std::env::temp_dir().join(format!("fanin-it's a script-{}.sql", std::process::id()));
    std::fs::write(&file, format!("\u{feff}{}\r\n", READ.replace("100", ":most").replace('\n', "\r\n"))).unwrap();
    let run = |flags: &str| {
        let weighted = format!("{}@3", file.display());
        let arguments = ["workload", "-", "-f", &weighted, "-v", "rtt=2ms"].into_iter().chain(flags.split(' '));
        fanin(&arguments.collect::<Vec<_>>(), format!("{ACCOUNTS} {SHARDED} SELECT alter_servers(rtt => :'rtt');"))
    };
    let json = run("-c4 --connected -T 1 -R 100 -D most=50 --max-tries 2 --seed 5 -n -j 2 --format json").stdout;
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(report["scripts"][0]["transactions"], report["transactions"]);
    assert_eq!(report["failed"], 0);
    assert_near(report["tps"].as_f64().unwrap(), 100.0, 0.25);
    assert_near(report["latency_ms"]["p50"].as_f64().unwrap(), 10.4, 0.05);
    assert!(run("-D most=50").stdout.contains("all times are simulated for PostgreSQL\nnumber of clients: 1\n"));
    let refused = run("-t 1");
    assert!(
        refused.code == 1 && refused.stderr.contains("undefined variable \"most\"\nDETAIL:  In "),
        "{}",
        refused.stderr
    );
    std::fs::remove_file(file).unwrap();
}
