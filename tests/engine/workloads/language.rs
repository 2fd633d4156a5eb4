//! pgbench's expressions, against the real pgbench where there is one.

use super::{assert_near, database};
use crate::support::postgres::Postgres;

/// Each line is an expression and its value.
const EXPRESSIONS: &str = "\
    1 + 2 * 3 - 7 / 2 % 2 => 6
    -5 / 2 => -2
    5 / 2.0 => 2.5
    0.1 + 0.2 => 0.3
    1 << 2 | 1 # 3 & 7 => 6
    ~ 1 + 1 => -3
    not 1 < 2 or 2 >= 2 and 3 <> 4 => true
    1 = 1.0 is true => true
    null + 1 is not null => false
    1 notnull => true
    false and 1 / 0 = 1 => false
    case when 0 then 1 when 2.5 then 2 else 3 end => 2
    CASE WHEN false THEN 1 END => NULL
    greatest(1, 7, 3) + least(2, 1.5) => 8.5
    abs(-3) + int(2.5) + int(3.5) + mod(7, 4) => 12
    int(1000 * (exp(1) + ln(2) + sqrt(2) + pi() + pow(2, 3) + double(1) / 4)) => 16217
    -9223372036854775808 % -1 => 0
    hash(10, 5432) => -5817877081768721676
    hash_fnv1a(10, 5432) => -7793829335365542153
    :given * 1e1 => 25
    random(4, 4) + random_zipfian(1, 1, 1.5) + permute(9, 1) => 5";

#[test]
fn expressions_have_pgbench_s_values() {
    let cases: Vec<_> = EXPRESSIONS.lines().map(|line| line.trim().split_once(" => ").unwrap()).collect();
    let steps = cases
        .iter()
        .zip(10..)
        .map(|((text, _), n)| format!("\\set x {text}\nINSERT INTO t VALUES ({n}::int, ':x');\n"));
    let branches = "SELECT 2 AS n, true AS yes \\gset got_\n\\if :got_n = 1\n\\set x 1\n\\elif :got_yes\n\\if false\n\\else\n\
        \\set x 1 + \\\n 1\n\\endif\n\\else\n\\set x 3\n\\endif\n\\sleep 1ms\nINSERT INTO t VALUES (99, ':x :unknown')";
    let (script, table) = (steps.collect::<String>() + branches, "CREATE TABLE t (n int, v text)");
    let expected: String =
        cases.iter().map(|(_, value)| *value).chain(["2 :unknown"]).map(|it| format!("{it}\n")).collect();
    let mut database = database(table);
    database.workload(&[&script], "-t 1 -D given=2.5");
    let rows = database.last("SELECT v FROM t ORDER BY n").rows.concat();
    assert_eq!(rows.into_iter().flatten().map(|it| it + "\n").collect::<String>(), expected);
    if let Some(server) = Postgres::start() {
        server.run("postgres", table);
        server.pgbench(&["-t", "1", "-D", "given=2.5"], &script);
        assert_eq!(server.run("postgres", "SELECT v FROM t ORDER BY n"), format!("v\n{expected}"));
    }
}

#[test]
fn random_numbers_follow_their_distributions() {
    let mut database = database("CREATE TABLE t (u int, e int, g int, z int, p int, i int)");
    let script = "\\set u random(1, 10)\n\\set e random_exponential(1, 10, 5)\n\\set g random_gaussian(1, 10, 2.5)
        \\set z random_zipfian(1, 10, 1.5)\n\\set i :i + 1\n\\set p permute(:i, 4000)\nINSERT INTO t VALUES (:u, :e, :g, :z, :p, :i)";
    database.workload(&[script], "-t 4000 -D i=0");
    let mut share = |test: &str| database.number(&format!("SELECT count(*) FROM t WHERE {test}")) as f64 / 4000.0;
    assert_near(share("u <= 3"), 0.3, 0.08);
    assert_near(share("e = 1"), (1.0 - f64::exp(-0.5)) / (1.0 - f64::exp(-5.0)), 0.06);
    assert_near(share("g BETWEEN 4 AND 7"), 0.6827 / 0.9876, 0.04);
    let all: f64 = (1..=10).map(|k| f64::from(k).powf(-1.5)).sum();
    assert_near(share("z = 1"), 1.0 / all, 0.05);
    assert_near(share("z >= 6"), (6..=10).map(|k| f64::from(k).powf(-1.5)).sum::<f64>() / all, 0.12);
    assert!(share("p = i") < 0.01);
    assert_eq!(database.number("SELECT count(DISTINCT p) FROM t WHERE p BETWEEN 0 AND 3999"), 4000);
}
