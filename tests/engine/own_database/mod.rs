//! What real databases bring: their dumps, their definitions and their types. A real PostgreSQL gives the answers.

mod dumps;
mod types;

use crate::support::Database;
use crate::support::cases::assert_same_outcomes;
use crate::support::postgres::Postgres;

#[test]
fn listed_scripts() {
    let Some(postgres) = Postgres::start() else { return };
    // PostgreSQL's side of each is rolled back.
    let in_transaction = |line: &str| match line.split_once(": ").filter(|_| line.starts_with("refused ")) {
        Some(_) => format!("{line}\n"),
        None if line.is_empty() || line.starts_with("--") => String::new(),
        None => format!("BEGIN; {line}\n"),
    };
    let scripts: String = include_str!("scripts.txt").lines().map(in_transaction).collect();
    assert_same_outcomes(&postgres, "postgres", &scripts, |script| Database::new().run(script));
}
