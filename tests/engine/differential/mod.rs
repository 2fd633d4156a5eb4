//! Random queries on random tables must give the answers of a real PostgreSQL.
//!
//! `FANIN_DIFFERENTIAL_QUERIES` sets how many run, and `FANIN_DIFFERENTIAL_SEED` the seed of the first round. Each
//! round has tables of its own and the next seed. Every difference is saved as a script that shows it.

mod query;
mod schema;
mod templates;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use self::query::Query;
use fanin::model::Random;

use self::schema::Schema;
use crate::golden::with_stack;
use crate::support::Database;
use crate::support::postgres::Postgres;

const QUERIES_PER_ROUND: u64 = 100;
const NULL: &str = "<null>";

/// Rows, each with `|` between its values, or else a SQLSTATE and a message.
type Answer = Result<Vec<String>, (String, String)>;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

#[test]
fn random_queries_give_postgresql_s_answers() {
    run_rounds(false);
}

#[test]
fn they_do_so_on_distributed_tables() {
    run_rounds(true);
}

fn run_rounds(is_distributed: bool) {
    let Some(postgres) = Postgres::start() else { return };
    let first_seed = setting("FANIN_DIFFERENTIAL_SEED", 0);
    let rounds = setting("FANIN_DIFFERENTIAL_QUERIES", 1000).div_ceil(QUERIES_PER_ROUND);
    let mut tally = Tally::default();
    with_stack(|| {
        (first_seed..first_seed + rounds).for_each(|seed| run_round(&postgres, seed, is_distributed, &mut tally))
    });
    let Tally { with_rows, empty, errors, not_compared, differences } = tally;
    println!("{with_rows} agreed on rows, {empty} on none and {errors} on an error; {not_compared} were not compared");
    assert_eq!(differences, 0, "queries differed");
    assert!(with_rows > empty + errors + 5 * not_compared, "too few queries tested anything");
}

#[derive(Default)]
struct Tally {
    with_rows: u64,
    empty: u64,
    errors: u64,
    not_compared: u64,
    differences: u64,
}

fn run_round(postgres: &Postgres, seed: u64, is_distributed: bool, tally: &mut Tally) {
    println!("round {seed}");
    let random = &mut Random(seed);
    let schema = Schema::new(random, is_distributed);
    let queries: Vec<Query> = (0..QUERIES_PER_ROUND).map(|_| query::generate(&schema, random)).collect();
    let load = || {
        let mut database = Database::new();
        database.last(&schema.fanin_script);
        database
    };
    let mut database = load();
    for (number, (query, expected)) in queries.iter().zip(ask_postgres(postgres, &schema, &queries)).enumerate() {
        let script = format!("{}\n{};\n", schema::settings(random, is_distributed), query.sql);
        let actual = catch_unwind(AssertUnwindSafe(|| ask_fanin(&mut database, &script))).unwrap_or_else(|_| {
            database = load();
            Err(("panic".into(), String::new()))
        });
        if let Some(difference) = compare(query, expected, actual, tally) {
            tally.differences += 1;
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("difference-{seed}-{number}.sql"));
            std::fs::write(&path, format!("{}{script}", schema.fanin_script)).unwrap();
            println!("{}: {difference}\n    {}", path.display(), query.sql);
        }
    }
}

fn ask_postgres(postgres: &Postgres, schema: &Schema, queries: &[Query]) -> Vec<Answer> {
    const END: &str = "<end> ";
    let mut script = format!("DROP SCHEMA public CASCADE; CREATE SCHEMA public;\n{}", schema.postgres_script);
    script += "SET statement_timeout = '5s';\n";
    for query in queries {
        script += &format!("{};\n\\echo '{END}':SQLSTATE :LAST_ERROR_MESSAGE\n", query.sql);
    }
    let output = postgres.psql(&["-A", "-t", "-P", &format!("null={NULL}")], &script);
    let (mut answers, mut rows) = (Vec::new(), Vec::new());
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        match line.strip_prefix(END).map(|status| status.split_at(5)) {
            Some(("00000", _)) => answers.push(Ok(std::mem::take(&mut rows))),
            Some((state, message)) => answers.push(Err((state.to_owned(), message.trim().to_owned()))),
            None => rows.push(line.to_owned()),
        }
    }
    assert_eq!(answers.len(), queries.len(), "{}", String::from_utf8_lossy(&output.stderr));
    answers
}

fn ask_fanin(database: &mut Database, script: &str) -> Answer {
    let record = database.run(script).pop().unwrap();
    if let Some(error) = record.error {
        return Err((error.sqlstate, error.message));
    }
    let line = |row: &Vec<Option<String>>| {
        row.iter().map(|value| value.as_deref().unwrap_or(NULL)).collect::<Vec<_>>().join("|")
    };
    Ok(record.rows.iter().map(line).collect())
}

/// Whether a numeric is beyond what fanin holds: NaN, infinite, or of more than 38 digits.
fn is_beyond_limits(expected: &Answer, actual: &Answer) -> bool {
    let is_long = |value: &str| {
        value.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'))
            && value.trim_start_matches(['-', '0', '.']).replace('.', "").len() > 38
    };
    matches!(actual, Err((_, message)) if message == "value overflows numeric format" || message.starts_with("NaN or"))
        || expected.iter().flatten().any(|row| row.split('|').any(is_long))
}

/// Counts the outcome, or describes the difference.
fn compare(query: &Query, expected: Answer, actual: Answer, tally: &mut Tally) -> Option<String> {
    let is_data_error = |state: &str| query.may_fail && state.starts_with("22");
    let is_beyond_limits = query.may_fail && is_beyond_limits(&expected, &actual);
    match (expected, actual) {
        (_, Err((state, _))) if state == "panic" => return Some("fanin panicked".into()),
        // PostgreSQL gave up, or cannot plan this FULL JOIN.
        (Err((state, _)), _) if state == "57014" || state == "0A000" => tally.not_compared += 1,
        _ if is_beyond_limits => tally.not_compared += 1,
        // Of several bad rows, either may be met first.
        (Err((expected, _)), Err((actual, _)))
            if expected == actual || is_data_error(&expected) && is_data_error(&actual) =>
        {
            tally.errors += 1;
        }
        (Ok(mut expected), Ok(mut actual)) => {
            if !query.is_ordered {
                expected.sort();
                actual.sort();
            }
            if expected != actual {
                let row = expected.iter().zip(&actual).take_while(|(a, b)| a == b).count();
                let describe = |rows: &[String]| format!("{:?} of {} rows", rows.get(row), rows.len());
                return Some(format!("PostgreSQL has {}, fanin {}", describe(&expected), describe(&actual)));
            }
            *if expected.is_empty() { &mut tally.empty } else { &mut tally.with_rows } += 1;
        }
        (expected, actual) => {
            let [expected, actual] = [expected, actual].map(|answer| answer.map(|rows| rows.len()));
            return Some(format!("PostgreSQL gives {expected:?}, fanin {actual:?}"));
        }
    }
    None
}
