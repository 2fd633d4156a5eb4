//! Pruning and partitionwise joins that only the `postgres` engine makes.

use super::{after, plan, text};
use crate::support::value;

/// A table with a row for each key from 0 to 11, and NULL, that a partition takes.
fn table(name: &str, strategy: &str, bounds: &str) -> String {
    let mut script = format!("CREATE TABLE {name} (a int) PARTITION BY {strategy} (a);");
    let mut taken = Vec::new();
    for (number, bound) in bounds.split(' ').enumerate() {
        let (clause, test) = match bound.split_once('-') {
            _ if bound == "*" => ("DEFAULT".into(), "true".into()),
            Some((from, to)) => (format!("FOR VALUES FROM ({from}) TO ({to})"), format!("a >= {from} AND a < {to}")),
            None => {
                (format!("FOR VALUES IN ({bound})"), format!("coalesce(a, -1) IN ({})", bound.replace("NULL", "-1")))
            }
        };
        script += &format!("CREATE TABLE {name}{number} PARTITION OF {name} {clause};");
        taken.push(test);
    }
    let keys = "SELECT nullif(g, 12) AS a FROM generate_series(0, 12) g";
    script + &format!("INSERT INTO {name} SELECT a FROM ({keys}) keys WHERE {};", taken.join(" OR "))
}

#[test]
fn partitions_with_other_bounds_are_paired_off() {
    // The last figure is how many of the inner, the left and the full join are made partition by partition.
    for (strategy, left, right, partitionwise) in [
        ("RANGE", "0-4 5-9", "1-5 6-11", 3),
        ("RANGE", "0-4 5-9", "1-5 6-9 10-12", 2),
        ("RANGE", "0-4 5-9 10-12", "1-5 6-9", 1),
        ("RANGE", "0-4 5-9", "1-6 6-9", 0),
        ("RANGE", "0-4 5-9", "0-4 *", 3),
        ("RANGE", "0-4 5-9", "1-4 *", 0),
        ("LIST", "1,2 3,4", "2,5 4,6", 3),
        ("LIST", "1,NULL 3", "1 3,NULL", 3),
        ("LIST", "1,2 3 NULL", "1 3 NULL", 3),
        ("LIST", "1,2 3", "1 2,3", 0),
        ("LIST", "1 2 *", "1 2 3", 3),
        ("LIST", "1 2 *", "1 3 *", 0),
    ] {
        let mut database = after(&(table("l", strategy, left) + &table("r", strategy, right)));
        let mut found = 0;
        for kind in ["INNER", "LEFT", "FULL"] {
            let join = format!("FROM l {kind} JOIN r ON l.a = r.a");
            for query in [
                format!("SELECT concat(l.a, '/', r.a) {join} WHERE coalesce(l.a, r.a, 0) <> 3 ORDER BY l.a, r.a"),
                format!("SELECT concat(l.a, '/', count(*)) {join} GROUP BY l.a ORDER BY 1"),
                format!(
                    "SELECT concat(coalesce(l.a, r.a), '/', count(*)) {join} GROUP BY coalesce(l.a, r.a) ORDER BY 1"
                ),
                format!("SELECT concat(l.a, '/', r.a, '/', m.a) {join} FULL JOIN r m ON m.a = r.a ORDER BY 1"),
            ] {
                let mut rows = |on: bool| {
                    let settings =
                        format!("SET enable_partitionwise_join = {on}; SET enable_partitionwise_aggregate = {on}");
                    text(database.last(&format!("{settings}; {query}")))
                };
                assert_eq!(rows(false), rows(true), "{left} and {right}: {query}");
            }
            found += u32::from(plan(&mut database, &format!("SELECT * {join}")).starts_with("Append"));
        }
        assert_eq!(found, partitionwise, "{left} and {right}");
    }
}

#[test]
fn tests_of_flags_and_constraints_prune() {
    let mut database = after(
        "CREATE TABLE t (flag bool, n int2) PARTITION BY LIST (flag);
        CREATE TABLE yes PARTITION OF t (CHECK (n > 0)) FOR VALUES IN (true);
        CREATE TABLE no PARTITION OF t (CHECK (n IN (1, NULL))) FOR VALUES IN (false);
        CREATE TABLE rest PARTITION OF t DEFAULT;
        INSERT INTO t VALUES (true, 1), (true, NULL), (false, 0), (NULL, 0);",
    );
    let mut check = |query: &str, scans: usize, rows: u64| {
        assert_eq!(plan(&mut database, query).matches("Seq Scan").count(), scans, "{query}");
        assert_eq!(database.last(query).row_count, rows, "{query}");
    };
    check("SELECT * FROM t WHERE flag IS TRUE", 1, 2);
    check("SELECT * FROM t WHERE flag IS NOT TRUE", 2, 2);
    check("SELECT * FROM t WHERE n = 0", 2, 2);
    check("SELECT * FROM t WHERE n = 0 OR n IS NULL", 3, 3);
    check("SELECT * FROM yes WHERE n = 0", 1, 0);
    database.last("SET constraint_exclusion = on");
    for query in ["SELECT * FROM yes WHERE n = 0", "SELECT * FROM yes WHERE NOT flag"] {
        assert!(plan(&mut database, query).contains("One-Time Filter: false"), "{query}");
    }
}

#[test]
fn one_append_prunes_two_levels_at_run_time() {
    let mut script = String::from("CREATE TABLE t (a int, b int) PARTITION BY LIST (a);");
    for a in 0..3 {
        script += &format!("CREATE TABLE t{a} PARTITION OF t FOR VALUES IN ({a}) PARTITION BY LIST (b);");
        script.extend((0..3).map(|b| format!("CREATE TABLE t{a}{b} PARTITION OF t{a} FOR VALUES IN ({b});")));
    }
    let mut database = after(&format!(
        "{script} INSERT INTO t SELECT g / 3, g % 3 FROM generate_series(0, 8) g;
        SET plan_cache_mode = force_generic_plan; PREPARE p AS SELECT sum(10 * a + b) FROM t WHERE a >= $1 AND b = $2"
    ));
    let shown = plan(&mut database, "EXECUTE p(1, 2)");
    assert!(shown.contains("Subplans Removed: 7") && shown.matches("Append").count() == 1, "{shown}");
    assert_eq!(value(&database.last("EXECUTE p(1, 2)")), "34");
}
