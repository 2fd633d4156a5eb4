//! The `postgres` protocol against the real postgres_fdw: the same commands, and the same clauses in them.

mod clauses;
mod designs;
mod estimates;
mod partitions;
mod rules;
mod writes;

use std::collections::BTreeMap;

use fanin::model::{LaneKind, Record, Span};

use crate::support::Database;
use crate::support::postgres::Postgres;

/// The same tables in both, on the servers `s1` and `s2`, which point back at their own database.
fn both() -> Option<(Postgres, Database)> {
    let (postgres, mut database) = (Postgres::start()?, Database::new());
    let script = |options: &str| {
        let server = |name: &str| {
            format!(
                "CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (async_capable 'true', {});
                CREATE USER MAPPING FOR CURRENT_USER SERVER {name} OPTIONS (user 'postgres');",
                options.replace("NAME", name)
            )
        };
        format!("CREATE EXTENSION postgres_fdw; {} {}\n{}", server("s1"), server("s2"), include_str!("tables.sql"))
    };
    postgres.run("postgres", &script(&format!("host '127.0.0.1', port '{}', application_name 'NAME'", postgres.port)));
    database.last(&script("rtt '10ms'"));
    Some((postgres, database))
}

/// A database with the `postgres` engine, after a script.
fn after(script: &str) -> Database {
    let mut database = Database::new();
    database.last(&format!("SET fanin.engine = postgres; {script}"));
    database
}

/// The text of a result that has one column.
fn text(record: Record) -> String {
    record.rows.into_iter().map(|mut row| row.remove(0).unwrap() + "\n").collect()
}

fn plan(database: &mut Database, statement: &str) -> String {
    text(database.last(&format!("EXPLAIN (VERBOSE, COSTS OFF) {statement}")))
}

/// The commands on each connection.
pub type Commands = BTreeMap<String, Vec<String>>;

pub fn commands(records: &[Record]) -> Commands {
    let lanes = records.iter().flat_map(|record| &record.trace).flat_map(|trace| &trace.lanes);
    let mut commands = Commands::new();
    for lane in lanes.filter(|lane| lane.kind == LaneKind::Connection) {
        let sent = lane.spans.iter().flat_map(Span::command).flat_map(|(it, trips)| vec![it.into(); trips as usize]);
        commands.entry(lane.name.clone()).or_default().extend(sent);
    }
    commands
}

pub fn log_commands(postgres: &Postgres) {
    postgres.run("postgres", "ALTER SYSTEM SET log_statement = 'all'; ALTER SYSTEM SET log_line_prefix = '%a|';");
    postgres.run("postgres", "SELECT pg_reload_conf();");
}

/// What the servers are sent for `query`, which comes after `setup`.
pub fn logged_commands(postgres: &Postgres, database: &str, setup: &str, query: &str) -> Commands {
    postgres.run(database, &format!("{setup}SELECT 'from here';\n{query};"));
    let mut logged = Commands::new();
    for line in postgres.log().rsplit("from here").next().unwrap().lines() {
        let Some((server, entry)) = line.split_once("|LOG:  ").filter(|(name, _)| name.starts_with('s')) else {
            continue;
        };
        // A new connection's SET commands are its handshake, which fanin counts as already done.
        let command = entry.split_once(": ").unwrap().1.split(' ').next().unwrap();
        if command != "SET" {
            logged.entry(server.into()).or_default().push(command.into());
        }
    }
    logged
}

/// `FETCH x11` for a run of one command.
fn brief(commands: &Commands) -> String {
    let runs = |sent: &Vec<String>| {
        sent.chunk_by(|a, b| a == b).map(|run| format!(" {} x{}", run[0], run.len())).collect::<String>()
    };
    commands.iter().map(|(server, sent)| format!("{server}:{}. ", runs(sent).replace(" x1 ", " "))).collect()
}

#[test]
fn reads_take_the_same_round_trips() {
    let Some((postgres, mut database)) = both() else { return };
    log_commands(&postgres);
    let mut differences = Vec::new();
    for script in include_str!("trips.txt").lines() {
        let records = database.run(&format!("RESET ALL; {script}"));
        assert_eq!(records.last().unwrap().error, None, "{script}");
        let (ours, theirs) = (commands(&records), logged_commands(&postgres, "postgres", "", script));
        if ours != theirs {
            differences.push(format!("{script}\n    sends {}\n      not {}", brief(&ours), brief(&theirs)));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
