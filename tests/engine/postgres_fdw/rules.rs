//! Single rules about what a shard is sent, and what the planner knows of it.

use super::{after, plan, text};
use crate::support::{Database, value};

const TABLES: &str = r#"CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw;
    CREATE TABLE x (a int PRIMARY KEY, b int, c text COLLATE "C", d text) WITH (autovacuum_enabled = false);
    INSERT INTO x SELECT g, g % 10, 'c' || g, 'd' || g FROM generate_series(1, 2000) g;
    CREATE FOREIGN TABLE f (id int OPTIONS (column_name 'a'), b int, c text COLLATE "C", d text)
        SERVER s OPTIONS (table_name 'x');
    CREATE TYPE size AS ENUM ('small', 'large');
    CREATE FOREIGN TABLE sized (n int, s size) SERVER s;
    CREATE VIEW v WITH (security_barrier) AS SELECT * FROM f WHERE b + b + b > 0;
    ANALYZE x, f;"#;

#[test]
fn only_some_clauses_are_sent() {
    let mut database = after(TABLES);
    for (query, words, is_sent) in [
        ("SELECT b, count(*) FROM f GROUP BY b", "GROUP BY", true),
        ("SELECT b, count(*), grouping(b) FROM f GROUP BY b", "GROUP BY", false),
        (r#"SELECT id FROM f WHERE c COLLATE "C" = 'c1'"#, "WHERE", true),
        (r#"SELECT id FROM f WHERE c COLLATE "POSIX" = 'c1'"#, "WHERE", false),
        (r#"SELECT id FROM f WHERE d COLLATE "C" = 'd1'"#, "WHERE", false),
        ("SELECT * FROM sized ORDER BY n LIMIT 1", "ORDER BY", true),
        ("SELECT * FROM sized ORDER BY s LIMIT 1", "ORDER BY", false),
        ("SELECT id FROM v WHERE id = 7", "= 7", true),
        ("SELECT id FROM v WHERE 7 / b = 7", "= 7", false),
        ("DELETE FROM v WHERE 7 / b = 7", "DELETE FROM public.x WHERE (", false),
        ("SELECT f.id FROM f LEFT JOIN x ON x.a < f.id ORDER BY f.b LIMIT 1", "ORDER BY", true),
        ("SELECT f.id FROM f LEFT JOIN x ON x.a < f.id ORDER BY f.id, x.b LIMIT 1", "ORDER BY", false),
    ] {
        let plan = plan(&mut database, query);
        assert_eq!(plan.lines().any(|line| line.contains("Remote SQL") && line.contains(words)), is_sent, "{plan}");
    }
    assert_eq!(value(&database.last("SELECT count(*) FROM v WHERE 7 / b = 7")), "200");
    assert_eq!(database.last("DELETE FROM v WHERE 7 / b = 7 RETURNING id").rows.len(), 200);
}

#[test]
fn analyze_finds_a_column_by_its_remote_name() {
    let plan = text(after(TABLES).last("EXPLAIN SELECT b FROM f WHERE id = 7"));
    assert!(plan.contains("rows=1 "), "{plan}");
}

#[test]
fn without_autovacuum_an_index_only_scan_is_dear_until_vacuum() {
    for query in ["SELECT a FROM x ORDER BY a", "SELECT id FROM f ORDER BY id"] {
        let mut database = after(&format!("{TABLES} ALTER SERVER s OPTIONS (use_remote_estimate 'true');"));
        let [before, since] = ["", "VACUUM x;"].map(|first| {
            let plan = text(database.last(&format!("{first} EXPLAIN {query}")));
            plan.split("..").nth(1).unwrap().split(' ').next().unwrap().parse::<f64>().unwrap()
        });
        assert!(since < before, "{query}: {before}, {since}");
    }
}

#[test]
fn a_correlated_subquery_is_a_sub_plan_unless_the_protocol_is_pipelined() {
    let mut database = Database::new();
    database.last("CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw; CREATE FOREIGN TABLE f (a int, b int) SERVER s;");
    for (protocol, is_sub_plan) in [("postgres", true), ("pipelined", false)] {
        let query = "EXPLAIN SELECT a FROM f WHERE b < (SELECT avg(b) FROM f g WHERE g.a = f.a)";
        let plan = database.last(&format!("SET fanin.protocol = {protocol}; {query}"));
        assert_eq!(plan.rows.into_iter().flatten().flatten().any(|line| line.contains("SubPlan")), is_sub_plan);
    }
}
