//! A simulated shard has the indexes and the statistics of the table that it serves.

use std::rc::Rc;

use fanin::host::native::NativeHost;
use fanin::runtime::{Host, receive};
use fanin::types::{Type, Value};
use fanin::wire::{self, ColumnStatistics, Reply, Request, Statistics};
use futures::executor::block_on;

use super::{after, text};
use crate::support::{Database, value};

const TABLES: &str = "CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw;
    CREATE SCHEMA far;
    CREATE TABLE far.x AS SELECT g AS a, g % 4 AS b, 'v' || g AS c FROM generate_series(1, 100000) g;
    CREATE FOREIGN TABLE f (id int OPTIONS (column_name 'a'), b int, c text) SERVER s
        OPTIONS (schema_name 'far', table_name 'x');";

fn time_to_find(database: &mut Database, condition: &str) -> f64 {
    let record = database.last(&format!("SELECT c FROM f WHERE {condition}"));
    assert_eq!((record.row_count, value(&record)), (1, "v77"));
    record.elapsed_ms
}

#[test]
fn a_missing_index_shows_in_the_time() {
    let mut database = after(&format!("{TABLES} ANALYZE far.x"));
    for (key, condition) in [("a", "id = 77"), ("lower(c)", "lower(c) = 'v77'")] {
        let without = time_to_find(&mut database, condition);
        database.last(&format!("CREATE INDEX i ON far.x ({key})"));
        let with = time_to_find(&mut database, condition);
        assert!(with < without / 1.5, "{with} ms with an index on {key}, and {without} ms without");
        database.last("DROP INDEX far.i");
        assert!((time_to_find(&mut database, condition) - without).abs() < 1e-6);
    }
}

#[test]
fn an_index_outlasts_a_write_but_not_the_engine() {
    let mut database = after(&format!("{TABLES} ANALYZE far.x; SET fanin.engine = fanin"));
    let without = time_to_find(&mut database, "id = 77");
    database.last("CREATE UNIQUE INDEX ON far.x (a); SET fanin.engine = postgres");
    let with = time_to_find(&mut database, "id = 77");
    database.last("INSERT INTO f VALUES (0, 0, 'v0')");
    assert!(time_to_find(&mut database, "id = 77") < 1.2 * with);
    database.last("DELETE FROM f WHERE id = 0; SET fanin.engine = fanin");
    assert!((time_to_find(&mut database, "id = 77") / without - 1.0).abs() < 0.05);
}

#[test]
fn a_shard_estimates_from_the_latest_analyze() {
    let mut database = after(&format!("{TABLES} ALTER FOREIGN TABLE f OPTIONS (use_remote_estimate 'true')"));
    let mut rows = |script: &str| {
        let plan = text(database.last(&format!("{script} EXPLAIN SELECT * FROM f WHERE b = 1")));
        plan.split("rows=").nth(1).unwrap().split(' ').next().unwrap().parse::<u32>().unwrap()
    };
    assert_eq!(rows(""), 500);
    assert!((24_000..26_000).contains(&rows("ANALYZE far.x;")));
}

#[test]
fn a_shard_refuses_a_description_that_cannot_be_true() {
    let link = Rc::new(NativeHost::default()).connect(None).unwrap();
    let failure = |request: Request| {
        link.send(wire::encode(&request, None).unwrap());
        let frame = block_on(receive(&*link)).unwrap();
        wire::decode::<Reply>(frame.bytes).unwrap().0.error.map(|error| error.state.to_string())
    };
    let describe = |index: &str, columns: Vec<ColumnStatistics>| Request::Describe {
        table: "t".into(),
        indexes: vec![index.into()],
        statistics: Some(Statistics { rows: 1.0, pages: 1.0, columns }),
        awaits_vacuum: false,
    };
    assert_eq!(failure(describe("", vec![])).unwrap(), "42P01");
    let columns = vec![("a".into(), Type::Int4)];
    assert_eq!(failure(Request::Store { table: "t".into(), columns, groups: vec![] }), None);
    for columns in [
        vec![ColumnStatistics::default(); 2],
        vec![ColumnStatistics { null_fraction: f64::NAN, ..Default::default() }],
        vec![ColumnStatistics { histogram: vec![Value::Text("a".into()); 2], ..Default::default() }],
        vec![ColumnStatistics { most_common: vec![(Value::Int(1), 2.0)], ..Default::default() }],
    ] {
        assert_eq!(failure(describe("", columns)).unwrap(), "08P01");
    }
    for index in ["DROP TABLE t", "CREATE INDEX ON t (b)", "CREATE INDEX ON t ((random()))", "CREATE INDEX ON t (a)"] {
        assert_eq!(failure(describe(index, vec![])), None);
        assert_eq!(failure(Request::Explain { sql: "SELECT * FROM t WHERE a = 1".into() }), None);
    }
    assert_eq!(failure(Request::Explain { sql: "DELETE FROM t".into() }).unwrap(), "42601");
}
