//! Literals, functions and their errors, against answers recorded from PostgreSQL.

use crate::support::Database;

#[test]
fn expressions_give_the_recorded_answers() {
    let mut database = Database::new();
    let mut differences = Vec::new();
    for (expression, expected) in include_str!("expressions.txt").lines().filter_map(|line| line.split_once(" => ")) {
        let record = database.run(&format!("SELECT {expression};")).pop().unwrap();
        let actual = match record.error {
            Some(error) => format!("{} {}", error.sqlstate, error.message),
            None => format!("[{}]", record.rows[0][0].as_deref().unwrap_or("NULL")),
        };
        if actual != expected {
            differences.push(format!("{expression} gives {actual}, not {expected}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_numeric_past_its_limit_fails() {
    for expression in
        ["1e131071 * 10", "9e131071 + 1e131071", "factorial(32178)", "2.0 ^ 1e9", "exp(6000.0)", "1e-16384"]
    {
        assert_eq!(Database::new().failure(&format!("SELECT {expression};")).error.unwrap().sqlstate, "22003");
    }
}

#[test]
fn what_postgresql_has_and_fanin_lacks_is_refused_by_name() {
    let cases = [
        ("parse_ident('a.b')", "function parse_ident"),
        ("'{}'::jsonb @? '$.a'", "jsonpath"),
        ("json_object('a': 1)", "json_object"),
        ("'aa' ~ '(a)\\1'", "back reference"),
        ("timestamptz 'today 10:00'", "today"),
    ];
    for (expression, name) in cases {
        let error = Database::new().failure(&format!("SELECT {expression};")).error.unwrap();
        assert!(error.sqlstate == "0A000" && error.message.contains(name), "{expression}: {}", error.message);
    }
}

#[test]
fn random_follows_its_seed_and_differs_by_row() {
    let mut database = Database::new();
    let mut draw =
        |seed| database.last(&format!("SELECT setseed({seed}); SELECT random() FROM generate_series(1, 2);")).rows;
    let first = draw(0.5);
    assert_ne!(first[0], first[1]);
    assert_ne!(first, draw(0.25));
    assert_eq!(first, draw(0.5));
}
