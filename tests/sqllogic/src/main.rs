//! Checks the `fanin` command against the sqllogictest files in a folder: `sqllogic FANIN FOLDER`.
//!
//! A file's statements run as one script, and the `sqllogictest` crate is then given their records one by one.

use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, io, vec};

use serde_json::Value;
use sqllogictest::{DB, DBOutput, DefaultColumnType, Record, Runner};

struct Replay(vec::IntoIter<Value>);

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl DB for Replay {
    type Error = io::Error;
    type ColumnType = DefaultColumnType;

    fn run(&mut self, sql: &str) -> io::Result<DBOutput<DefaultColumnType>> {
        let record = self.0.next().filter(|record| record["sql"] == sql.trim());
        let record = record.ok_or_else(|| io::Error::other("fanin did not run this statement"))?;
        if let Some(error) = record.get("error") {
            return Err(io::Error::other(error.to_string()));
        }
        let types: Vec<_> = items(&record["columns"]).map(|_| DefaultColumnType::Integer).collect();
        if types.is_empty() {
            return Ok(DBOutput::StatementComplete(record["row_count"].as_u64().unwrap_or(0)));
        }
        let text = |row| items(row).map(|cell| cell.as_str().unwrap_or("NULL").to_string()).collect();
        Ok(DBOutput::Rows { types, rows: items(&record["rows"]).map(text).collect() })
    }
}

/// Gives the number of queries, all of which were answered correctly.
fn check(fanin: &str, file: &Path) -> Result<usize, Box<dyn Error>> {
    // The files list one value a line, and a digest in place of more than eight.
    let text = format!("control resultmode valuewise\n\nhash-threshold 8\n\n{}", fs::read_to_string(file)?);
    let expected = sqllogictest::parse::<DefaultColumnType>(&text)?;
    let statements = expected.iter().filter_map(|record| match record {
        Record::Statement { sql, .. } | Record::Query { sql, .. } => Some(format!("{sql};\n")),
        _ => None,
    });
    let mut command = Command::new(fanin);
    let mut child =
        command.args(["run", "--format", "json", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().ok_or("no standard input")?.write_all(statements.collect::<String>().as_bytes())?;
    let output = String::from_utf8(child.wait_with_output()?.stdout)?;
    let mut records = output.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;

    let queries = expected.iter().filter(|record| matches!(record, Record::Query { .. })).count();
    Runner::new(move || std::future::ready(Ok(Replay(std::mem::take(&mut records).into_iter()))))
        .run_multi(expected)?;
    Ok(queries)
}

fn main() -> ExitCode {
    let [_, fanin, folder] = &env::args().collect::<Vec<_>>()[..] else {
        eprintln!("usage: sqllogic FANIN FOLDER");
        return ExitCode::FAILURE;
    };
    let Ok(entries) = fs::read_dir(folder) else {
        println!("skipped sqllogictest: {folder} is not there");
        return ExitCode::SUCCESS;
    };
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "test"));
    files.sort();
    for file in files {
        match check(fanin, &file) {
            Ok(queries) => println!("{}: {queries} queries agree", file.display()),
            Err(error) => {
                eprintln!("{}: {error}", file.display());
                return ExitCode::FAILURE;
            }
        }
    }
    ExitCode::SUCCESS
}
