//! The `fanin` command, run as a user runs it.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use fanin::scenario::needs_more;
use serde_json::{Value, json};

use crate::serve::{HOST, request};

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

fn start(arguments: &[&str], input: impl AsRef<[u8]>) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fanin"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    child
}

fn finish(child: Child) -> Outcome {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn fanin(arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    finish(start(arguments, input))
}

fn success(stdout: &str) -> Outcome {
    Outcome { code: 0, stdout: stdout.into(), stderr: String::new() }
}

pub fn scratch(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-{name}", std::process::id()))
}

#[test]
fn prints_as_psql_does() {
    let script = "\u{feff}CREATE TABLE t (a int);\n\\echo hello\nSELECT :n AS n, 'a,b' AS text;";
    let csv = fanin(&["run", "--format", "csv", "-v", "n=7", "-"], script);
    assert_eq!(csv, success("hello\nn,text\n7,\"a,b\"\n"));
    let table = fanin(&["run", "-"], "SELECT 7 AS n");
    assert_eq!(table, success(" n \n---\n 7\n(1 row)\n\n"));
}

#[test]
fn json_has_a_line_for_each_statement() {
    let script = "CREATE TABLE t (a int);\n\\echo hello\nSELECT 1 AS a, NULL::text AS b; SELECT 1 / 0; SELECT 2";
    let outcome = fanin(&["run", "--format", "json", "--clock", "virtual", "-"], script);
    let lines: Vec<Value> = outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((outcome.code, lines.len()), (1, 3));
    assert_eq!((&lines[0]["command"], &lines[0]["rows"]), (&json!("CREATE TABLE"), &json!([])));
    assert_eq!(lines[1]["columns"], json!([{"name": "a", "type": "integer"}, {"name": "b", "type": "text"}]));
    assert_eq!((&lines[1]["rows"], &lines[1]["clock"]), (&json!([["1", null]]), &json!("virtual")));
    assert_eq!(lines[2]["error"]["sqlstate"], "22012");
}

#[test]
fn the_time_of_streamed_rows_says_whose_it_is() {
    let outcome = fanin(&["run", "--clock", "virtual", "--format", "csv", "-"], "\\timing on\nSELECT 1");
    assert!(outcome.stdout.ends_with("(simulated) for PostgreSQL\n"), "{outcome:?}");
}

#[test]
fn an_error_shows_its_place() {
    let outcome = fanin(&["run", "--format", "csv", "-"], "SELECT 1 AS a;\nSELECT 'é',\n\t2, missing;\nSELECT 3;");
    let stderr = "ERROR:  column \"missing\" does not exist\nLINE 3:  2, missing;\n            ^\n\
                  SQLSTATE 42703 at <stdin>:3:5\n";
    assert_eq!(outcome, Outcome { code: 1, stdout: "a\n1\n".into(), stderr: stderr.into() });
}

#[test]
fn notices_go_to_standard_error() {
    let outcome = fanin(&["run", "--format", "csv", "-"], "DROP TABLE IF EXISTS t");
    assert_eq!(outcome, Outcome { stderr: "NOTICE:  table \"t\" does not exist, skipping\n".into(), ..success("") });
}

#[test]
fn unreadable_scripts_are_named() {
    let mixed = fanin(&["run", "-"], b"SELECT '\xc3\xa9';\nSELECT '\xe9';");
    assert!(mixed.code == 1 && mixed.stderr.contains("<stdin>: line 2 is not UTF-8 (byte 0xe9)"), "{mixed:?}");
    let missing = fanin(&["run", "missing.sql"], "");
    assert!(missing.code == 1 && missing.stderr.contains("cannot read missing.sql"), "{missing:?}");
    assert_eq!(fanin(&["run", "-v", "novalue", "-"], "").code, 2);
}

#[test]
fn a_closed_pipe_ends_the_script_quietly() {
    let mut child = start(&["run", "-"], "SELECT * FROM generate_series(1, 100000); SELECT 1 / 0;");
    drop(child.stdout.take());
    assert_eq!(finish(child), success(""));
}

#[test]
fn the_seed_decides_a_virtual_run() {
    let run = |seed| fanin(&["run", "--format", "json", "--clock", "virtual", "--seed", seed, "-"], "SELECT random()");
    assert_eq!(run("1"), run("1"));
    assert_ne!(run("1"), run("2"));
}

#[test]
fn copy_reads_every_kind_of_line_end() {
    let data = scratch("line-ends.csv");
    let script = "CREATE TABLE t (a int, b text); COPY t FROM :'data' (FORMAT csv, HEADER);
                  SELECT sum(a), sum(position(chr(13) IN b)) FROM t";
    for end in ["\n", "\r\n", "\r"] {
        std::fs::write(&data, ["a,b", "1,\"x\ry\"", "2,z", ""].join(end)).unwrap();
        let arguments = ["run", "--format", "csv", "-v", &format!("data={}", data.display()), "-"];
        assert_eq!(fanin(&arguments, script), success("sum,sum\n3,2\n"), "{end:?}");
    }
    std::fs::remove_file(data).unwrap();
}

#[test]
fn copy_reads_a_path_and_the_trace_is_written() {
    let (data, trace) = (scratch("data.csv"), scratch("trace.json"));
    std::fs::write(&data, "1\n2\n").unwrap();
    let script = "CREATE TABLE t (a int); COPY t FROM :'data' (FORMAT csv); SELECT sum(a) FROM t";
    let variable = format!("data={}", data.display());
    let arguments = ["run", "--format", "csv", "-v", &variable, "--trace", trace.to_str().unwrap(), "-"];
    assert_eq!(fanin(&arguments, script), success("sum\n3\n"));
    let events: Value = serde_json::from_slice(&std::fs::read(&trace).unwrap()).unwrap();
    assert!(!events["traceEvents"].as_array().unwrap().is_empty());

    std::fs::remove_file(data).unwrap();
    assert!(fanin(&arguments, script).stderr.contains("SQLSTATE 58P01"));
    std::fs::remove_file(trace).unwrap();
}

#[test]
fn tpch_scripts_run() {
    let mut script = fanin(&["tpch", "--scale", "0.001", "--shards", "2"], "").stdout;
    script += "SELECT count(*) FROM lineitem;\n";
    script += &fanin(&["tpch", "--query", "6"], "").stdout;
    assert_eq!(fanin(&["run", "--format", "csv", "-"], script), success("count\n6005\nrevenue\n77949.9186\n"));
}

#[test]
fn serve_prints_its_address_first() {
    let mut server = start(&["serve", "--port", "0"], "");
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = line.strip_prefix("http://").unwrap().parse().unwrap();
    let info = request(address, "GET /shard/info", &[HOST], "");
    let second = fanin(&["serve", "--port", &address.port().to_string()], "");
    server.kill().and_then(|()| server.wait()).unwrap();

    assert_eq!(serde_json::from_str::<Value>(&info.body).unwrap()["server"], "fanin");
    assert!(second.code == 1 && second.stderr.contains("cannot listen on port"), "{second:?}");
}

#[test]
fn a_timeline_is_drawn_for_each_query() {
    let script = crate::support::layout::Layout::new(2, 2, 250, "rtt '10ms'").script() + "SELECT count(*) FROM t";
    let outcome = fanin(&["run", "--clock", "virtual", "--timeline", "--format", "csv", "-"], script);
    assert_eq!(outcome.stdout, "count\n500\n");
    let lines: Vec<_> = outcome.stderr.lines().filter(|line| !line.starts_with("NOTICE")).collect();
    assert!(lines[0].starts_with("Timeline (simulated): 11") && lines[0].ends_with("14 round trips"), "{lines:#?}");
    // START, DECLARE, FETCHes that overlap the other shard's, CLOSE and COMMIT.
    let phases = |line: &str| {
        let mut marks: Vec<char> = line.split('|').nth(1).unwrap().chars().collect();
        marks.dedup();
        String::from_iter(marks)
    };
    assert_eq!([phases(lines[2]), phases(lines[3])], [r"/ /= \ \ ", r" / /= \ \"], "{lines:#?}");
}

#[test]
fn a_prompt_waits_for_the_end_of_what_is_open() {
    let open = ["SELECT 1", "SELECT ';", "SELECT (1;", "\\if on\nSELECT 1;", "COPY t FROM stdin;\n1", "SELECT\n\\echo"];
    let closed =
        ["", "-- a", "SELECT 1;", "SELECT 1 \\gset", "\\if on\n\\endif", "\\copy t from stdin\n1\n\\.", "\\set a '"];
    assert_eq!(open.map(|text| needs_more(&format!("{text}\n"))), [true; 6]);
    assert_eq!(closed.map(|text| needs_more(&format!("{text}\n"))), [false; 7]);
}

#[test]
fn help_explains_every_option_and_completions_know_them() {
    for command in ["run", "prompt", "explain", "sweep", "serve", "export", "import", "tpch", "completions"] {
        let help = fanin(&[command, "-h"], "").stdout;
        // A long option has its words on the next line.
        let help = help.replace("\n          ", "  ");
        let options: Vec<_> = help.lines().map(str::trim).filter(|line| line.starts_with(['-', '<'])).collect();
        let is_explained = |line: &&str| line.split_once("  ").is_some_and(|(_, words)| !words.trim().starts_with('['));
        assert!(!options.is_empty() && options.iter().all(is_explained), "{help}");
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(fanin(&["completions", shell], "").stdout.contains("timeline"), "{shell}");
    }
    assert!(fanin(&["swep"], "").stderr.contains("'sweep'"));
}

#[test]
fn advice_has_layouts_whose_scripts_run_alone_or_after_the_database() {
    let (database, workload) = (scratch("shop.sql"), scratch("sums@home.sql"));
    let tables = "CREATE TABLE orders AS SELECT g % 100 AS shop FROM generate_series(1, 40000) g;\n";
    std::fs::write(&workload, "\\set shop random(1, :shops)\nSELECT count(*) FROM orders WHERE shop = :shop").unwrap();
    std::fs::write(&database, format!("\\set shops 99\n{tables}")).unwrap();
    let weighted = format!("{}@3", workload.display());
    let outcome = fanin(&["advise", database.to_str().unwrap(), "-f", &weighted, "--format", "json"], "");
    let advice: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    let [sharded, alone] = &advice["layouts"].as_array().unwrap()[..] else { panic!("{advice}") };
    assert_eq!(sharded["tables"], json!({ "orders": { "kind": "distributed", "key": "shop" } }));
    assert_eq!(alone["tables"], json!({ "orders": { "kind": "local", "key": null } }));
    let scaling: Vec<_> = sharded["scaling"].as_array().unwrap().iter().map(|it| it["tps"].as_f64().unwrap()).collect();
    assert!(scaling.len() == 6 && scaling[1] == sharded["tps"] && scaling[1] > 2.0 * scaling[0], "{scaling:?}");
    for before in ["", tables] {
        let script = format!("{before}{}SELECT count(*) > 0 FROM orders_4", sharded["script"].as_str().unwrap());
        assert!(fanin(&["run", "--format", "csv", "-"], script).stdout.ends_with("\nt\n"));
    }
}
