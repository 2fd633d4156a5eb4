//! The parser accepts what PostgreSQL's does, and finds a fault where PostgreSQL's does.

use fanin::model::Random;
use fanin_syntax::{lexer, parse, psql};
use serde_json::Value;

use crate::support::postgres::Postgres;
use crate::support::{Database, shared_file};

/// The cases of each of PostgreSQL's regression scripts.
fn regression_scripts() -> Option<Vec<Vec<Value>>> {
    shared_file("regress/README.md")?;
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/regress")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "jsonl") && !path.ends_with("setup.jsonl"));
    paths.sort();
    let cases = |text: String| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    Some(paths.iter().map(|path| cases(std::fs::read_to_string(path).unwrap())).collect())
}

#[test]
fn no_regression_case_is_a_false_syntax_error() {
    let Some(scripts) = regression_scripts() else { return };
    let is_false = |case: &&Value| {
        case["error"] != "42601" && parse(case["sql"].as_str().unwrap()).is_err_and(|it| it.sqlstate == b"42601")
    };
    assert_eq!(scripts.iter().flatten().filter(is_false).collect::<Vec<_>>(), [&Value::Null; 0]);
}

/// Drops, repeats or replaces one token.
fn damage(sql: &str, random: &mut Random) -> String {
    let mut tokens: Vec<_> = lexer::tokens(sql).filter(|(token, _)| !token.is_blank()).map(|(_, text)| text).collect();
    let (at, other) = (random.below(tokens.len()), random.pick(&tokens));
    match random.below(3) {
        0 => drop(tokens.remove(at)),
        1 => tokens.insert(at, other),
        _ => tokens[at] = other,
    }
    tokens.join(" ")
}

#[test]
fn damaged_queries_fail_where_they_fail_in_postgresql() {
    let Some(postgres) = Postgres::start() else { return };
    let own = [
        include_str!("../golden/queries.sql"),
        include_str!("../golden/writes.sql"),
        include_str!("../answers/windows.sql"),
    ];
    let scripts = regression_scripts().unwrap_or_default();
    let mut queries: Vec<_> = own
        .into_iter()
        .flat_map(psql::split)
        .chain(scripts.iter().flatten().filter_map(|case| case["sql"].as_str()))
        .collect();
    let is_query = |sql: &&str| {
        ["SELECT", "INSERT", "UPDATE", "DELETE"].contains(&&*parse(sql).map_or(String::new(), |it| it.command()))
    };
    queries.retain(is_query);
    let mut random = Random(1);
    let cases: Vec<_> =
        (0..4000).map(|_| damage(random.pick(&queries), &mut random)).filter(|sql| !sql.contains(';')).collect();
    // PostgreSQL parses all of a text before it runs any of it, so after a valid statement only the division fails.
    let mut script = String::from(
        "CREATE FUNCTION verdict(sql text) RETURNS text LANGUAGE plpgsql AS $$
         BEGIN EXECUTE 'SELECT 1 / 0; ' || sql; EXCEPTION WHEN OTHERS THEN RETURN SQLERRM; END $$;
         \\pset format unaligned\n\\t\n",
    );
    script.extend(
        cases
            .iter()
            .map(|sql| format!("SELECT replace(verdict({}), E'\\n', ' ');\n", fanin_syntax::quote_literal(sql))),
    );
    let (verdicts, mut differences, mut places) = (postgres.run("postgres", &script), Vec::new(), [0, 0]);
    assert_eq!(verdicts.lines().count(), cases.len());
    for (sql, theirs) in cases.iter().zip(verdicts.lines()) {
        let ours = parse(sql).err().map(|error| error.message).filter(|message| message.starts_with("syntax error"));
        if ours.is_some() && theirs == "division by zero" || theirs.starts_with("syntax error") && parse(sql).is_ok() {
            differences.push(format!("{sql}\n  fanin: {ours:?}\n  PostgreSQL: {theirs}"));
        } else if let Some(ours) = ours {
            places[usize::from(ours == theirs)] += 1;
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(places[1] > 30 * places[0], "{} errors are at the same token, and {} at another", places[1], places[0]);
}

/// Each node of a query's plan, with the parts of the script that it carries out.
fn places(script: &str) -> Vec<String> {
    let set_up = "CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw; CREATE FOREIGN TABLE f (a int) SERVER s;
        CREATE TABLE t (a int, b int); CREATE TABLE u (a int); CREATE VIEW v AS SELECT max(a) FROM t WHERE b > 1;";
    let (mut database, lines) =
        (Database::new(), script.lines().map(|line| line.chars().collect()).collect::<Vec<Vec<_>>>());
    database.last(set_up);
    let text = |[from, to]: &[fanin::model::Place; 2]| {
        String::from_iter(&lines[from.line as usize - 1][from.column as usize - 1..to.column as usize - 1])
    };
    let describe = |node: &fanin::model::PlanNode| {
        format!("{}: {}", node.node_type, node.places.iter().map(text).collect::<Vec<_>>().join(" | "))
    };
    database.last(script).nodes().into_iter().map(describe).collect()
}

#[test]
fn plan_nodes_know_their_places() {
    assert_eq!(
        places(
            "\\set n 10\nSET enable_mergejoin = off; SELECT 'é', sum(t.b) FROM t JOIN u x ON x.a = t.a\nWHERE t.b < :n AND x.a <> 2 GROUP BY t.b ORDER BY 2 LIMIT 3"
        ),
        [
            "Limit: LIMIT 3",
            "Sort: ORDER BY 2",
            "Aggregate: sum(t.b) | GROUP BY t.b",
            "Hash Join: JOIN | x.a = t.a",
            "Seq Scan: u x | WHERE | x.a <> 2",
            "Hash: ",
            "Seq Scan: t | WHERE | t.b < :n",
        ]
    );
    assert_eq!(places("SELECT count(*) FROM f WHERE a = 1"), ["Foreign Scan: count(*) | f | WHERE | a = 1"]);
    assert_eq!(places("TABLE t UNION ALL TABLE t"), ["Append: UNION ALL", "Seq Scan: t", "Seq Scan: t"]);
    assert_eq!(places("TABLE v"), ["Aggregate: v", "Seq Scan: v"]);
}
