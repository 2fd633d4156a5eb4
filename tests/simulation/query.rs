//! Draws a statement over `t (a, b, c)` and the small `u (k, v)`. Its answer never depends on the order of arrival.

use fanin::model::Random;

pub struct Statement {
    pub sql: String,
    /// Whether the order of its rows is part of the answer.
    pub is_ordered: bool,
    pub is_write: bool,
}

/// `a` is unique, from 0 to `rows - 1`. `b` is below 10, or NULL.
pub fn draw(random: &mut Random, rows: i64) -> Statement {
    let filter = filter(random, rows);
    let (key, few, some) = (random.between(0, rows), random.between(0, 4), random.between(1, rows + 2));
    let join = random.one_of("JOIN;LEFT JOIN;RIGHT JOIN;FULL JOIN");
    let sql = match random.below(23) {
        0 | 1 => format!("SELECT a, b, c FROM t WHERE {filter}"),
        2 => format!("SELECT a, c FROM t WHERE {filter} ORDER BY {}", random.one_of("a;b, a;c DESC, a")),
        3 => format!("SELECT a, b FROM t WHERE {filter} ORDER BY b DESC, a LIMIT {some} OFFSET {few}"),
        4 => format!("SELECT count(*) FROM (SELECT c FROM t WHERE {filter} LIMIT {some}) s"),
        5 => format!("SELECT b, count(*), sum(a), max(c) FROM t WHERE {filter} GROUP BY b"),
        6 => format!("SELECT a, k, v FROM (SELECT * FROM t WHERE {filter}) t {join} u ON b = v"),
        7 => format!("SELECT x.a, y.c FROM (SELECT * FROM t WHERE a % 8 = {few}) x {join} t y ON x.b = y.a"),
        8 => format!("SELECT k, a FROM u, LATERAL (SELECT a FROM t WHERE b = v ORDER BY a LIMIT {some}) s"),
        9 => format!("SELECT k, (SELECT count(*) FROM (SELECT FROM t WHERE a >= k LIMIT {some}) s) FROM u"),
        10 => format!("SELECT k, (SELECT sum(a) FROM (SELECT a FROM t WHERE a < k AND {filter} OFFSET 0) s) FROM u"),
        11 => format!("SELECT k FROM u WHERE v = {few} OR NOT EXISTS (SELECT FROM t WHERE a > k AND b = v)"),
        12 => format!("SELECT a FROM t WHERE b {} (SELECT v FROM u)", random.one_of("IN;NOT IN")),
        13 => format!("SELECT a FROM t WHERE a > (SELECT avg(a) FROM t WHERE {filter})"),
        14 => format!("SELECT b FROM t WHERE {filter} {} SELECT v FROM u", random.one_of("UNION ALL;UNION;EXCEPT")),
        15 => format!("WITH w AS (SELECT a, b FROM t WHERE {filter}) SELECT a, (SELECT max(b) FROM w) FROM w"),
        16 => format!("SELECT sum(100 / (a - {key})) FROM t"),
        17 => {
            format!("SELECT k, n FROM u LEFT JOIN (SELECT b, count(*) n FROM t WHERE {filter} GROUP BY b) s ON b < v")
        }
        // Subqueries that may fail, and whose values are never needed.
        18 => format!("SELECT CASE WHEN a >= 0 THEN a ELSE (SELECT sum(1 / (a - {key})) FROM t) END FROM t"),
        19 => format!(
            "WITH w AS (SELECT 9 / (a - {key}) q FROM t) SELECT CASE WHEN q < 10 THEN q ELSE (SELECT max(q) FROM w) END FROM w"
        ),
        20 => format!(
            "SELECT 9 / (a - {key}), (SELECT CASE WHEN t.a < 0 THEN (SELECT max(v) FROM u WHERE k > t.a) END) \
             FROM t WHERE 9 / (a - {key}) < 10"
        ),
        21 => format!("UPDATE t SET b = {few} WHERE {filter} AND a >= (SELECT min(k) FROM u)"),
        _ => format!("INSERT INTO u SELECT a, b FROM t WHERE {filter}"),
    };
    let is_ordered = sql.rsplit(')').next().is_some_and(|tail| tail.contains("ORDER BY"));
    Statement { is_write: sql.starts_with(['U', 'I']), is_ordered, sql }
}

fn filter(random: &mut Random, rows: i64) -> String {
    let (key, digit) = (random.between(0, rows), random.between(0, 9));
    match random.below(7) {
        0 => format!("a < {key}"),
        1 => format!("a >= {key}"),
        2 => format!("b <> {digit}"),
        3 => format!("(b = {digit} OR b IS NULL)"),
        // A volatile call keeps the filter off the shard.
        4 => format!("(a > {key} OR random() < 0)"),
        _ => "true".into(),
    }
}
