//! The challenges, marked by `fanin grade` as a teacher would mark them.

use std::fs;

use fanin_course::link::{Snapshot, pack};
use fanin_course::script::Outline;
use fanin_course::script::challenge::{editable, hand_out, with_part};
use serde_json::Value;

use crate::command::{fanin, scratch};
use crate::support::Database;

/// Each one's path and text.
pub fn challenges() -> Vec<(String, String)> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/web/challenges")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path().display().to_string()).collect();
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn saved(name: &str, contents: impl AsRef<[u8]>) -> String {
    fs::write(scratch(name), contents).unwrap();
    scratch(name).display().to_string()
}

fn grade(challenge: &str, flags: &[&str], submissions: &[String]) -> Vec<Value> {
    let submissions: Vec<_> = submissions.iter().map(String::as_str).collect();
    let outcome = fanin(&[&["grade", "--format", "json", challenge], flags, &submissions].concat(), "");
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[test]
fn each_solution_passes_and_neither_the_start_nor_a_cheat_does() {
    let mut faults = Vec::new();
    for (path, teachers) in challenges() {
        let (start, outline) = (hand_out(&teachers), Outline::of(&teachers));
        let (solution, part) = (outline.challenge.solution.unwrap(), &start[editable(&start).unwrap()]);
        assert!(!start.contains("@solution") && !start.contains("@vary"));
        let records = Database::new().run(&start);
        let answer = outline.before.unwrap().query(&records).unwrap().rows.first().and_then(|row| row[0].clone());
        let submissions = [
            ("solution", with_part(&start, &solution).unwrap()),
            ("start", start.clone()),
            ("typed-in", with_part(&start, &format!("SELECT '{}';", answer.unwrap_or_default())).unwrap()),
            ("near", with_part(&start, &format!("SELECT alter_servers(rtt => '0ms');\n{part}")).unwrap()),
            (
                "easier",
                start.replace("-- @goal [", "-- @goal [always or ").replace("0ms'", "0us'").replace("7999", "9"),
            ),
        ];
        let files = submissions.each_ref().map(|(name, script)| saved(&format!("{name}.sql"), script));
        for ((name, _), row) in submissions.iter().zip(grade(&path, &["--timeout", "120"], &files)) {
            println!("{path}: {row}");
            if [&row["passed"], &row["par"]] != [*name == "solution"; 2] {
                faults.push(format!("{path}: {name}: {row}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_form_of_submission_gets_its_row_and_its_reason() {
    let (path, teachers) = challenges().swap_remove(1);
    let solution = Outline::of(&teachers).challenge.solution.unwrap();
    let solved = Snapshot { script: with_part(&hand_out(&teachers), &solution).unwrap(), ..Snapshot::default() };
    let link = format!("https://example.org/fanin/{}", pack(&solved).unwrap());
    let met = "Every goal is met.";
    let cases = [
        (link.clone(), met),
        (saved("mailed.txt", format!("<{}\r\n{}>\r\n", &link[..70], &link[70..])), met),
        (saved("saved.json", solved.to_json().unwrap()), met),
        (saved("windows.sql", format!("\u{feff}{}", solved.script.replace('\n', "\r\n"))), met),
        (saved("part.sql", solution.trim_end_matches(';')), met),
        (saved("typed.sql", "SELECT true"), "On other data: Not met: Give the same answer"),
        (saved("wrong.sql", "SELECT nonesuch"), "ERROR: column \"nonesuch\" does not exist"),
        (saved("empty.sql", ""), "must end with a query"),
        (saved("copy.sql", "COPY orders FROM 'a.csv'; SELECT true"), "is not allowed here"),
        (saved("include.sql", "\\i a.sql\nSELECT true"), "backslash"),
        (saved("other.sql", &challenges()[0].1), "for another challenge: Read less"),
        (link[..link.len() - 9].to_owned(), "was cut off"),
        ("https://example.org/#example=challenge-2".to_owned(), "holds no script"),
        (scratch("missing.sql").display().to_string(), "cannot read"),
    ];
    let rows = grade(&path, &["--timeout", "120"], &cases.each_ref().map(|(submission, _)| submission.clone()));
    assert_eq!(rows.len(), cases.len());
    for ((submission, reason), row) in cases.iter().zip(rows) {
        assert!(row["reason"].as_str().unwrap().contains(reason), "{row}");
        assert_eq!((&row["submission"], &row["passed"]), (&Value::from(&**submission), &Value::from(*reason == met)));
    }

    let endless =
        saved("endless.sql", "SELECT count(*) > 0 FROM orders a, orders b, orders c WHERE a.id + b.id + c.id < 0");
    let csv = fanin(&["grade", &path, &endless, "=1+1"], "").stdout;
    let lines: Vec<_> = csv.lines().collect();
    assert_eq!(
        lines[..2],
        [
            "submission,passed,par,goals_met,goals,simulated_ms,reason",
            &format!("{endless},false,false,0,2,,It did not end within 3 s.")
        ]
    );
    assert!(lines[2].starts_with("'=1+1,false"));
    assert_eq!(fanin(&["grade", "--hand-out", &path], "").stdout, hand_out(&teachers));
    assert!(fanin(&["grade", "-", "x"], "SELECT 1").stderr.contains("a challenge needs the lines"));
}

#[test]
fn run_opens_links_and_scenario_files() {
    let snapshot = |script: &str| Snapshot { script: script.into(), seed: 7, ..Snapshot::default() };
    let random = snapshot("SELECT random(), now()");
    let expected = fanin(&["run", "--clock", "virtual", "--seed", "7", "-"], &random.script);
    assert_eq!(fanin(&["run", &pack(&random).unwrap()], ""), expected);
    assert_eq!(fanin(&["run", &saved("random.json", random.to_json().unwrap())], ""), expected);
    assert_ne!(fanin(&["run", "--seed", "8", &pack(&random).unwrap()], ""), expected);
    assert!(fanin(&["run", "--format", "csv", "#13&limit=1"], "").stdout.ends_with("id,amount\n2,80\n"));

    let file = saved("private.sql", "1\n");
    for script in [format!("\\i {file}"), format!("CREATE TABLE t (a int); COPY t FROM '{file}'")] {
        assert!(fanin(&["run", &pack(&snapshot(&script)).unwrap()], "").stderr.contains("may not read a file"));
    }
}

#[test]
fn traced_rows_are_those_that_the_query_read() {
    let script = "CREATE TABLE t AS SELECT g AS a, g % 2 AS b FROM generate_series(1, 3) g;
        CREATE TABLE big AS SELECT generate_series(1, 1000) AS a; SET fanin.trace_rows = on;
        SELECT sum(a) FROM t WHERE b = 1; SELECT sum(a) FROM big";
    let mut records = Database::new().run(script);
    let (large, small) = (records.pop().unwrap(), records.pop().unwrap().row_trace.unwrap());
    let steps = small.steps.iter().map(|step| (step.node, step.row[0].as_deref().unwrap(), step.is_dropped));
    assert_eq!(Vec::from_iter(steps), [(1, "1", false), (1, "2", true), (1, "3", false), (0, "4", false)]);
    assert_eq!(Vec::from_iter(small.tables.iter().map(|table| (&*table.name, table.parts[0].rows.len()))), [("t", 3)]);
    assert!(!small.is_cut && large.row_trace.unwrap().is_cut);
    assert_eq!(large.rows, [[Some("500500".into())]]);
}
