//! Real PostgreSQL servers as shards, read by the command directly and through `fanin serve`.

mod access;
mod answers;
mod faults;
mod types;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::time::Duration;

use fanin::Engine;
use fanin::host::native::NativeHost;
use fanin::model::Clock;

use crate::support::Database;
use crate::support::postgres::Postgres;

const PROTOCOLS: [&str; 3] = ["postgres", "presend", "pipelined"];

/// The command, out of reach of the PostgreSQL settings and files of whoever runs the tests.
fn command(arguments: &[&str], variables: &[(&str, &str)]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fanin"));
    command.args(arguments).env_clear().env("HOME", env!("CARGO_TARGET_TMPDIR")).envs(variables.iter().copied());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn start(arguments: &[&str], variables: &[(&str, &str)], script: &str) -> Child {
    let mut child = command(arguments, variables).spawn().unwrap();
    child.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    child
}

/// Standard output, or on failure all that was printed.
fn finish(child: Child) -> Result<String, String> {
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(stdout) } else { Err(stdout + &stderr) }
}

fn run(variables: &[(&str, &str)], script: &str) -> Result<String, String> {
    finish(start(&["run", "--format", "csv", "-"], variables, script))
}

#[track_caller]
fn assert_fails(outcome: Result<String, String>, expected: &[&str]) {
    let printed = outcome.unwrap_err();
    assert!(expected.iter().all(|part| printed.contains(part)), "expected {expected:?} in:\n{printed}");
}

fn url(postgres: &Postgres, database: &str) -> String {
    format!("postgres://postgres@127.0.0.1:{}/{database}", postgres.port)
}

/// Creates the server `s`.
fn server(options: &str) -> String {
    format!("CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({options});\n")
}

pub fn direct(postgres: &Postgres, database: &str) -> String {
    server(&format!("url '{}'", url(postgres, database)))
}

pub fn on_the_real_clock() -> Database {
    Database(Engine::new(Rc::new(NativeHost::default()), Clock::Real, 0))
}

/// Waits for a query to give `t`.
#[track_caller]
fn wait_until(postgres: &Postgres, query: &str) {
    let holds = || {
        std::thread::sleep(Duration::from_millis(20));
        postgres.run("postgres", query).ends_with("\nt\n")
    };
    assert!(std::iter::repeat_with(holds).take(1000).any(|holds| holds), "never true: {query}");
}

/// A running `fanin serve`.
struct Served {
    process: Child,
    /// As it was printed, with the token.
    address: String,
}

impl Served {
    fn start(shards: &[String], more: &[&str], variables: &[(&str, &str)]) -> Served {
        let shards = shards.iter().flat_map(|shard| ["--shard", shard]);
        let mut process = command(&["serve", "--port", "0"], variables).args(shards).args(more).spawn().unwrap();
        let address = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Served { process, address }
    }

    /// Offers one database as the shard `one`.
    fn one(postgres: &Postgres, database: &str) -> Served {
        Served::start(&[format!("one={}", url(postgres, database))], &[], &[])
    }

    fn base(&self) -> &str {
        self.address.split_once("/#").unwrap().0
    }

    fn run(&self, script: &str) -> Result<String, String> {
        run(&[("FANIN_SERVER", &self.address)], script)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
