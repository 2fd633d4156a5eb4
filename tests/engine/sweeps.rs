//! `fanin sweep`, and which runs get a recorded PostgreSQL time beside them.

use std::io::Write;
use std::process::{Command, Stdio};

use fanin_course::script::Outline;
use fanin_course::sweep::Reading;

use crate::support::layout::Layout;
use crate::support::{Database, last};

const SCRIPT: &str = "-- @sweep rtt by fetch_size
-- @knob Round trip (ms): 10, 40
\\set rtt 5ms
-- @knob fetch_size (rows): 100, 1000
\\set fetch_size 7
\\set rows 8000
CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (rtt :'rtt', fetch_size :'fetch_size');
CREATE FOREIGN TABLE t (a int) SERVER s;
INSERT INTO t SELECT generate_series FROM generate_series(1, :rows);
SELECT sum(a) FROM (SELECT a FROM t OFFSET 0) s;
";

/// The exit status, the output and the errors.
fn sweep(arguments: &[&str], script: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fanin"));
    command.arg("sweep").args(arguments).arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn column<'a>(csv: &'a str, name: &str) -> Vec<&'a str> {
    let at = csv.lines().next().unwrap().split(',').position(|heading| heading == name).unwrap();
    csv.lines().skip(1).map(|line| line.split(',').nth(at).unwrap()).collect()
}

fn postgres_ms(script: &str) -> Option<f64> {
    let records = Database::new().run(script);
    assert_eq!(records.last().unwrap().error, None);
    Reading::of(&Outline::default(), &records).unwrap().after.postgres_ms
}

#[test]
fn each_point_is_the_run_that_its_knobs_give() {
    let (status, csv, errors) = sweep(&["--format", "csv"], SCRIPT);
    assert_eq!((status, errors.as_str()), (0, ""));
    assert_eq!(column(&csv, "rtt"), ["10", "10", "40", "40"]);
    assert_eq!(column(&csv, "fetch_size"), ["100", "1000", "100", "1000"]);
    assert_eq!(column(&csv, "postgres_ms"), ["939.6", "149.2", "", "548.5"]);
    let alone = last(&SCRIPT.replace("5ms", "40ms").replace("size 7", "size 100")).elapsed_ms;
    assert!((column(&csv, "total_ms")[2].parse::<f64>().unwrap() - alone).abs() < 1e-6);
}

#[test]
fn anything_that_the_script_sets_or_uses_can_be_turned() {
    let shipped = |arguments: &[&str], script: &str| {
        column(&sweep(&[arguments, &["--format", "csv"]].concat(), script).1, "rows_shipped").join(" ")
    };
    assert_eq!(shipped(&["-x", "rows=10,20"], SCRIPT), "10 20");
    assert_eq!(shipped(&["-x", "rows=10,20"], &SCRIPT.replace("\\set rows 8000\n", "")), "10 20");
    assert_eq!(shipped(&["-x", "rtt=1ms,2,3", "-v", "rows=5"], SCRIPT), "5 5 5");
}

#[test]
fn the_table_and_the_chart_name_their_clock() {
    for format in ["table", "svg"] {
        let (_, text, _) = sweep(&["--format", format], SCRIPT);
        for words in ["Time (ms, simulated)", "Real PostgreSQL 18", "4 of 4 runs, simulated on the virtual clock."] {
            assert!(text.contains(words), "{words} is not in {text}");
        }
    }
}

#[test]
fn a_point_that_fails_is_named_and_the_rest_run() {
    let (status, csv, errors) = sweep(&["-x", "n=1,0,2", "--format", "csv"], "SELECT 1 / :n");
    assert_eq!((status, errors.as_str()), (1, "ERROR:  division by zero (at n=0)\n"));
    assert_eq!(column(&csv, "error"), ["", "division by zero", ""]);
}

#[test]
fn what_cannot_be_swept_is_explained() {
    for (arguments, script, cause) in [
        (&[][..], "SELECT 1", "no -- @knob line"),
        (&["-x", "speed"], SCRIPT, "speed has no knob (the script's knobs: rtt, fetch_size)"),
        (&["-x", "speed=1,2"], SCRIPT, "neither sets nor uses speed"),
        (&["-x", "rtt=1,"], SCRIPT, "empty stop"),
        (&["-x", "rtt", "--by", "rtt"], SCRIPT, "by itself"),
    ] {
        let (status, output, errors) = sweep(arguments, script);
        assert!(status == 1 && output.is_empty() && errors.contains(cause), "{errors}");
    }
}

#[test]
fn every_recorded_time_is_found_from_its_run() {
    for line in include_str!("../../crates/course/src/sweep/timings.csv").lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let number = |at: usize| cells[at].parse::<u32>().unwrap();
        let options = |rtt: u32| format!("fetch_size '{}', rtt '{rtt}ms'", cells[3]);
        let mut layout = Layout::new(number(0), number(1), number(2), &options(number(4)));
        layout.last_options = (number(5) > 0).then(|| options(number(5)));
        let (mut script, partitionwise) = (layout.script(), "SET enable_partitionwise_aggregate = on;");
        let query = match (cells[7], cells[8]) {
            ("limit10", _) => "SELECT a FROM t LIMIT 10".to_owned(),
            ("sum_partial", _) => format!("{partitionwise} SELECT sum(a) FROM t"),
            (_, "on") => {
                script = script.replace("SELECT g AS a, g % 100 AS b", "SELECT g / 2000 * 2000 AS a, g AS b");
                format!("{partitionwise} SELECT sum(s) FROM (SELECT sum(b) AS s FROM t GROUP BY a) g")
            }
            _ if number(0) == 1 => "SELECT sum(a) FROM (SELECT a FROM t OFFSET 0) s".to_owned(),
            _ => "SELECT sum(a) FROM t".to_owned(),
        };
        let found = postgres_ms(&format!("{script}SET enable_async_append = {};\n{query}", cells[6]));
        assert_eq!(found, cells[9].parse().ok(), "{line}");
    }
}

#[test]
fn other_work_gets_no_recorded_time() {
    let script = Layout::new(4, 4, 2000, "rtt '10ms'").script();
    let sum = "SELECT sum(a) FROM t";
    let undone = "SET fanin.row_time = '1ms'; RESET ALL; ALTER SERVER s1 OPTIONS (ADD jitter '1ms'); \
        ALTER SERVER s1 OPTIONS (DROP jitter);";
    assert_eq!(postgres_ms(&format!("{script}{undone}{sum}")), Some(434.2));
    for (change, query) in [
        ("SET fanin.protocol = presend;", sum),
        ("SET fanin.row_time = '0.01ms';", sum),
        ("ALTER SERVER s1 OPTIONS (ADD jitter '1ms');", sum),
        ("ALTER SERVER s1 OPTIONS (SET rtt '40ms');", sum),
        ("ALTER SERVER s3 OPTIONS (SET rtt '0');", sum),
        ("ALTER SERVER s3 OPTIONS (ADD fetch_size '1000');", sum),
        ("INSERT INTO r0 VALUES (1, 1);", sum),
        ("", "SELECT sum(a) FROM t WHERE b >= 0"),
        ("", "SELECT sum(a + b) FROM t"),
        ("", "SELECT a FROM t"),
        ("", "SELECT a FROM t LIMIT 11"),
        ("", "SELECT a FROM t LIMIT 10 OFFSET 3000"),
        ("", "SELECT a FROM t ORDER BY a LIMIT 10"),
    ] {
        assert_eq!(postgres_ms(&format!("{script}{change}{query}")), None, "{change}{query}");
    }
}
