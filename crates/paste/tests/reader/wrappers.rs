//! Wrappers come off in any combination, and leave the very same plan.

use fanin_paste::explain::Object;

use fanin_model::Random;

use crate::support::{all_formats, captured, clean, only_plan};

type Wrapper = (&'static str, fn(&str) -> String);

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
}

fn width(text: &str) -> usize {
    text.lines().map(|line| line.chars().count()).max().unwrap()
}

/// psql shows the text format as a row for each line, and the others as one value with a mark at each line end.
fn psql(text: &str, [left, right, rule, mark]: [&str; 4]) -> String {
    let (width, count) = (width(text), text.lines().count());
    let is_one_value = text.contains("Node Type") || text.contains("Node-Type");
    let rows = each_line(text, |index, line| {
        format!("{left} {line:width$}{}{right}", if is_one_value && index + 1 < count { mark } else { " " })
    });
    let footer = if is_one_value { "(1 row)".to_owned() } else { format!("({count} rows)") };
    format!("{left} {:^width$} {right}\n{}\n{rows}{footer}\n\n", "QUERY PLAN", rule.repeat(width + 2))
}

fn psql_wrapped(text: &str) -> String {
    let rows = each_line(text, |_, line| {
        let letters: Vec<_> = line.chars().collect();
        format!(" {}", letters.chunks(58).map(String::from_iter).collect::<Vec<_>>().join(".\n."))
    });
    format!("{:^60}\n{}\n{rows}", "QUERY PLAN", "-".repeat(60))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// As a mail client wraps: at spaces, and back to the left edge.
fn mail_wrapped(text: &str, columns: usize) -> String {
    each_line(text, |_, mut line| {
        let mut lines = String::new();
        while let Some(at) =
            line.get(..columns).and_then(|start| start.rfind(' ')).filter(|at| !line[..*at].trim().is_empty())
        {
            lines += &format!("{}\n", line[..at].trim_end());
            line = line[at..].trim_start();
        }
        lines + line
    })
}

/// What a client makes of EXPLAIN's rows.
const CLIENTS: [Wrapper; 14] = [
    ("nothing", str::to_owned),
    ("psql", |text| psql(text, ["", "", "-", "+"])),
    ("psql, border 2", |text| psql(text, ["|", "|", "-", "+"])),
    ("psql, unicode", |text| psql(text, ["│", "│", "─", "↵"])),
    ("psql, wrapped", psql_wrapped),
    ("psql, expanded", |text| each_line(text, |at, line| format!("-[ RECORD {} ]----\nQUERY PLAN | {line}", at + 1))),
    ("DBeaver", |text| format!("QUERY PLAN  |\n------------+\n{}", each_line(text, |_, line| format!("{line}  |")))),
    ("quoted rows", |text| format!("\"QUERY PLAN\"\n{}", each_line(text, |_, line| quoted(line)))),
    ("CSV rows", |text| each_line(text, |_, line| if line.contains([',', '"']) { quoted(line) } else { line.into() })),
    ("CSV with notes", |text| {
        format!("n;QUERY PLAN;note\n{}", each_line(text, |at, line| format!("{at};{};ok", quoted(line))))
    }),
    ("one CSV cell", |text| format!("QUERY PLAN\n{}\n", quoted(text.trim_end()))),
    ("rows as JSON", |text| {
        let rows = text.lines().map(|line| serde_json::json!({ "QUERY PLAN": line }));
        serde_json::to_string_pretty(&rows.collect::<Vec<_>>()).unwrap()
    }),
    ("a JSON string", |text| serde_json::to_string(text).unwrap()),
    ("numbered rows", |text| each_line(text, |at, line| format!("{:>4}\t{line}", at + 1))),
];

/// What people and other tools do to any text.
const CARRIERS: [Wrapper; 12] = [
    ("mail quote", |text| each_line(text, |_, line| format!("> {line}"))),
    ("tight mail quote", |text| {
        each_line(text, |_, line| format!(">{}{line}", if line.starts_with('>') { "" } else { " " }))
    }),
    ("fence", |text| format!("It's slow (see below):\n\n```text\n{text}\n```\nWhy?\n")),
    ("indented", |text| each_line(text, |_, line| format!("    {line}"))),
    ("SQL comment", |text| each_line(text, |_, line| format!("-- {line}"))),
    ("shell comment", |text| each_line(text, |_, line| format!("# {line}"))),
    ("container log", |text| each_line(text, |at, line| format!("db-1  | 2025-01-01T00:00:{:02}Z {line}", at % 60))),
    ("prompt", |text| format!("shop=# EXPLAIN ANALYZE\nshop-# SELECT 1;\n{text}\nshop=# \n")),
    ("CRLF and BOM", |text| format!("\u{feff}{}", text.replace("\r\n", "\n").replace('\n', "\r\n"))),
    ("no-break spaces", |text| text.replace("  ", "\u{a0}\u{a0}")),
    ("trimmed ends", |text| each_line(text, |_, line| line.trim_end().into())),
    ("spreadsheet cell", |text| quoted(text.trim_end())),
];

/// Long enough to have neighbours on every side, by which a margin is known.
fn samples() -> Vec<(String, Object)> {
    all_formats()
        .into_iter()
        .filter(|text| (3..130).contains(&text.lines().count()))
        .map(|text| (text.clone(), only_plan(&text)))
        .collect()
}

fn check(plan: &str, expected: &Object, wrappers: &[Wrapper]) -> Option<String> {
    let text = wrappers.iter().fold(plan.to_owned(), |text, wrapper| wrapper.1(&text));
    let found = fanin_paste::read(&text);
    let is_right = found.as_ref().is_ok_and(|paste| paste.problems.is_empty() && paste.plans == [expected.clone()]);
    let names: Vec<_> = wrappers.iter().map(|wrapper| wrapper.0).collect();
    (!is_right).then(|| {
        format!("{names:?} around {:?}: {:?}", plan.get(..50), found.map(|paste| paste.problems.first().cloned()))
    })
}

#[test]
fn any_client_inside_any_carriers() {
    let samples = samples();
    let failures: Vec<_> = (0..600)
        .filter_map(|seed| {
            let mut random = Random(seed);
            let (plan, expected) = &samples[random.below(samples.len())];
            let mut wrappers = vec![random.pick(&CLIENTS)];
            (0..random.below(4)).for_each(|_| wrappers.push(random.pick(&CARRIERS)));
            check(plan, expected, &wrappers).map(|failure| format!("seed {seed}: {failure}"))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn lines_that_mail_wrapped_are_joined_again() {
    let mails: [Wrapper; 3] = [
        ("mail at 72", |text| mail_wrapped(text, 72)),
        ("mail at 78", |text| mail_wrapped(text, 78)),
        ("terminal of 80", |text| {
            each_line(text, |_, line| {
                line.chars().collect::<Vec<_>>().chunks(80).map(String::from_iter).collect::<Vec<_>>().join("\n")
            })
        }),
    ];
    let mut failures = Vec::new();
    // Two spaces in a constant cannot be told from one, once the line is broken between them.
    for (plan, expected) in samples().iter().filter(|sample| !sample.0.contains("it''s")) {
        let is_text = !plan.contains("Node");
        for mail in mails.iter().filter(|mail| is_text || mail.0.starts_with("mail")) {
            failures.extend(check(plan, expected, &[*mail]));
            failures.extend(check(plan, expected, &[*mail, CARRIERS[0]]));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn encodings_for_pages_and_mail_are_undone() {
    let encodings: [Wrapper; 3] = [
        ("HTML", |text| {
            format!(
                "<pre>{}</pre>",
                text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
            )
        }),
        ("double spaced", |text| text.replace('\n', "\n\n")),
        ("colours", |text| each_line(text, |_, line| format!("\u{1b}[32m{line}\u{1b}[0m"))),
    ];
    let samples = samples();
    let failures =
        samples.iter().flat_map(|(plan, expected)| encodings.iter().filter_map(|each| check(plan, expected, &[*each])));
    assert_eq!(failures.collect::<Vec<_>>(), [""; 0]);
    let plan = &captured("18.txt")[0];
    let printable = each_line(&plan.replace('=', "=3D"), |_, line| format!("{}=\n{}", &line[..10], &line[10..]));
    assert_eq!(only_plan(&printable), only_plan(plan));
}

/// `logs/` has what one server wrote for the same two queries, in each of auto_explain's formats.
#[test]
fn auto_explain_entries_are_read_from_every_kind_of_log() {
    let read =
        |file: &str| clean(&std::fs::read_to_string(crate::support::directory("logs").join(file)).unwrap()).plans;
    let plain = read("postgresql.log");
    assert_eq!(plain.len(), 8);
    for pair in plain.chunks(2) {
        let outlines: Vec<_> = pair.iter().map(|plan| crate::support::outline(plan).len()).collect();
        assert_eq!(outlines, [3, 1]);
        assert!(
            pair[0].text("Query Text").contains("Seq Scan on fake") && pair[0].number("Execution Time") > Some(0.0)
        );
    }
    assert_eq!(read("postgresql.csv"), plain);
    assert_eq!(read("postgresql.json"), plain);
    // As a hosted service's console exports them.
    let log = std::fs::read_to_string(crate::support::directory("logs").join("postgresql.json")).unwrap();
    let records: Vec<serde_json::Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(clean(&serde_json::to_string_pretty(&records).unwrap()).plans, plain);
}

#[test]
fn other_quotes_ellipses_and_tabs_cost_a_text_plan_nothing() {
    fn python(row: &str) -> String {
        let is_plain = !row.contains('\'') || row.contains('"');
        if is_plain { format!("'{}'", row.replace('\'', "\\'")) } else { format!("\"{row}\"") }
    }
    fn tuple(row: &str) -> String {
        format!("({},)", python(row))
    }
    /// Puts tabs for the last spaces of each margin, at most `most` of them.
    fn tabbed(text: &str, width: usize, most: usize) -> String {
        each_line(text, |_, line| {
            let margin = line.len() - line.trim_start().len() + 1;
            let tabs = ((margin - 1) / width).min(most);
            " ".repeat(margin - tabs * width) + &"\t".repeat(tabs) + line.trim_start()
        })
    }
    let changes: [Wrapper; 13] = [
        ("literals", |text| each_line(text, |_, line| format!("'{}'", line.replace('\'', "''")))),
        ("single quotes", |text| each_line(text, |_, line| format!("'{line}',"))),
        ("curly quotes", |text| each_line(text, |_, line| format!("“{line}”"))),
        ("one pair of backticks", |text| format!("`{}`", text.trim_end())),
        ("tuples", |text| each_line(text, |_, line| tuple(line))),
        ("a list of tuples", |text| format!("[{}]", text.lines().map(tuple).collect::<Vec<_>>().join(", "))),
        ("a list of strings", |text| format!("[{}]", text.lines().map(python).collect::<Vec<_>>().join(", "))),
        ("records", |text| {
            format!("[\n{}]", each_line(text, |_, line| format!("  {{ 'QUERY PLAN': {} }},", python(line))))
        }),
        ("ellipses", |text| text.replace("..", "…")),
        ("three dots", |text| text.replace("..", "...")),
        ("a tab for two spaces", |text| tabbed(text, 2, 1)),
        ("a tab for four spaces", |text| tabbed(text, 4, 1)),
        ("tabs for every four spaces", |text| tabbed(text, 4, usize::MAX)),
    ];
    let mut failures = Vec::new();
    // One has a constant that is spelt like a node's figures.
    for plan in captured("18.txt").iter().filter(|plan| plan.lines().count() > 1 && !plan.contains("it''s")) {
        failures.extend(changes.iter().filter_map(|change| check(plan, &only_plan(plan), &[*change])));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
