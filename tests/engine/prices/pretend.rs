//! A sample that pretends to be larger costs what the larger table does.

use super::{count, database};
use crate::support::postgres::Postgres;
use crate::support::{Database, value};

fn shop(customers: u32) -> String {
    format!(
        "SET max_parallel_workers_per_gather = 0;
         CREATE TABLE customers (id int PRIMARY KEY, region int);
         CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers, status int, total numeric);
         INSERT INTO customers SELECT g, g % 5 FROM generate_series(1, {customers}) g;
         INSERT INTO orders SELECT g, 1 + g * 37 % {customers}, g % 3, g % 97 FROM generate_series(1, 20 * {customers}) g;
         CREATE INDEX ON orders (customer);
         CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (rtt '1ms');
         CREATE FOREIGN TABLE far (id int, customer int, status int, total numeric) SERVER s OPTIONS (table_name 'orders');
         ANALYZE; ANALYZE far;"
    )
}

#[test]
fn plans_and_times_are_those_of_the_larger_table() {
    let mut whole = database(&shop(4000));
    let pretence = "ALTER TABLE customers SET (fanin.rows = 4000); ALTER TABLE orders SET (fanin.rows = 80000);";
    let mut sample = database(&(shop(200) + pretence));
    let queries = [
        "SELECT status, sum(total) FROM orders GROUP BY 1",
        "SELECT customer, sum(total) FROM orders GROUP BY 1",
        "SELECT * FROM orders WHERE id = 7",
        "SELECT sum(total) FROM orders WHERE customer = 7",
        "SELECT * FROM orders WHERE status = 1 LIMIT 20",
        "SELECT * FROM orders ORDER BY total OFFSET 100000",
        "SELECT region, count(*) FROM orders JOIN customers c ON c.id = customer GROUP BY 1",
        "SELECT count(*) FROM far WHERE random() < 2",
        "SELECT status, count(*) FROM far GROUP BY 1",
    ];
    for query in queries {
        let [real, scaled] = [&mut whole, &mut sample].map(|database| database.last(query));
        let titles =
            |record: &fanin::model::Record| record.nodes().iter().map(|node| node.title.clone()).collect::<Vec<_>>();
        assert_eq!((titles(&scaled), scaled.scaled, real.scaled), (titles(&real), true, false), "{query}");
        assert!(
            (0.8..1.25).contains(&(scaled.elapsed_ms / real.elapsed_ms)),
            "{query}: {} for {}",
            scaled.elapsed_ms,
            real.elapsed_ms
        );
        assert_eq!(scaled.trace.unwrap().round_trips, real.trace.unwrap().round_trips, "{query}");
    }
}

#[test]
fn the_rows_are_the_samples_and_the_size_can_be_taken_back() {
    let database = &mut database(
        "CREATE TABLE t AS SELECT g FROM generate_series(1, 1000) g; SET max_parallel_workers_per_gather = 0",
    );
    let record = database.last("ALTER TABLE t SET (fanin.rows = 2000000000); SELECT count(*) FROM t");
    assert_eq!((value(&record), record.label().as_str()), ("1000", "simulated for PostgreSQL, scaled"));
    assert_eq!(count(database, "tuple", "SELECT count(*) FROM t"), 2_000_000_000);
    assert_eq!(count(database, "tuple", "ALTER TABLE t RESET (fanin.rows); SELECT count(*) FROM t"), 1000);
    for size in ["0", "-5", "many", "1e300"] {
        assert_eq!(
            database.failure(&format!("ALTER TABLE t SET (fanin.rows = {size})")).error.unwrap().sqlstate,
            "22023"
        );
    }
}

#[test]
fn a_dump_of_statistics_gets_a_sample_that_fits_its_keys() {
    let Some(server) = Postgres::start() else { return };
    server.run(
        "postgres",
        "CREATE TABLE people (id serial PRIMARY KEY, email text NOT NULL UNIQUE, boss int REFERENCES people, tags json NOT NULL);
         INSERT INTO people SELECT g, md5(g::text) || '@example.org', nullif(g / 10, 0), '[]' FROM generate_series(1, 30000) g;
         CREATE TABLE visits (id bigint, person int NOT NULL REFERENCES people, kind text, came date, paid numeric(6, 2) CHECK (paid > 0),
             PRIMARY KEY (id, came)) PARTITION BY RANGE (came);
         CREATE TABLE early PARTITION OF visits FOR VALUES FROM (MINVALUE) TO ('2020-04-10');
         CREATE TABLE late PARTITION OF visits DEFAULT;
         INSERT INTO visits SELECT g, 1 + g % 30000, CASE WHEN g % 10 < 7 THEN 'web' WHEN g % 10 < 9 THEN 'shop' END,
             date '2020-01-01' + g / 200, 1 + g % 900 / 7.0 FROM generate_series(1, 60000) g;
         CREATE TABLE unused (a int); ANALYZE",
    );
    let mut database = Database::new();
    let loaded = database.last(&server.dump("postgres", "--no-data --statistics"));
    assert!(loaded.notices.concat().contains("the rows of 3 tables are made up"), "{:?}", loaded.notices);
    let mut number = |query: &str| value(&database.last(query)).parse::<f64>().unwrap();
    assert_eq!(number("SELECT count(*) FROM unused"), 0.0);
    assert!(number("SELECT count(*) FROM people") > 9000.0 && number("SELECT count(*) FROM visits") > 9000.0);
    assert_eq!(number("SELECT count(*) FROM visits WHERE person NOT IN (SELECT id FROM people)"), 0.0);
    assert_eq!(number("SELECT count(*) FROM people WHERE boss NOT IN (SELECT id FROM people)"), 0.0);
    for (condition, share) in
        [("kind = 'web'", 0.7), ("kind IS NULL", 0.1), ("came < '2020-04-10'", 0.333), ("paid < 33", 0.25)]
    {
        let found = number(&format!("SELECT avg(coalesce({condition}, false)::int) FROM visits"));
        assert!((found - share).abs() < 0.03, "{condition}: {found}");
    }
    let scans =
        "SET max_parallel_workers_per_gather = 0; SELECT sum(paid), (SELECT max(tags::text) FROM people) FROM visits";
    assert_eq!(count(&mut database, "tuple", scans), 90_000);

    let with_rows =
        Database::new().last(&(server.dump("postgres", "--statistics") + "SELECT count(*) FROM public.people"));
    assert_eq!((value(&with_rows), with_rows.scaled), ("30000", false));
}

#[test]
fn a_shard_s_scan_an_exchange_and_a_write_grow_with_the_table() {
    let cluster = |rows: u32, more: &str| {
        let mut database = Database::new();
        database.last(&format!(
            "CREATE TABLE t AS SELECT g AS k, {rows} - g AS other, g % 50 AS kind FROM generate_series(1, {rows}) g;
            SELECT create_servers(2, fetch_size => 1000), create_distributed_table('t', 'k'); {more}"
        ));
        [
            "SELECT k FROM t WHERE kind = 0",
            "UPDATE t SET kind = 1 WHERE coalesce(kind, 0) = 2",
            "SET fanin.protocol = pipelined; SELECT count(*) FROM t a JOIN t b ON a.other = b.k",
        ]
        .map(|script| database.last(script).elapsed_ms)
    };
    for (whole, scaled) in
        cluster(100_000, "").into_iter().zip(cluster(5000, "ALTER TABLE t SET (fanin.rows = 100000);"))
    {
        assert!((0.7..1.4).contains(&(scaled / whole)), "{scaled} against {whole}");
    }
}

#[test]
fn shards_and_tiny_samples_are_planned_at_their_pretend_sizes() {
    let mut database = Database::new();
    database.last(
        "CREATE TABLE spread AS SELECT generate_series(1, 1000) AS k; CREATE TABLE tiny AS SELECT generate_series(1, 20) AS k;
        SELECT create_distributed_table('spread', 'k'); ANALYZE spread;
        ALTER TABLE spread SET (fanin.rows = 100000); ALTER TABLE tiny SET (fanin.rows = 5000);",
    );
    for (table, rows) in [("spread", 100_000.0), ("tiny", 5000.0)] {
        assert_eq!(database.last(&format!("EXPLAIN SELECT * FROM {table}")).plan.unwrap().root.estimate.rows, rows);
    }
}

#[test]
fn a_lookup_by_a_key_finds_as_few_rows_on_shards_as_on_one_machine() {
    let mut database = database(
        "CREATE TABLE agents AS SELECT g AS id FROM generate_series(1, 400) g;
         CREATE TABLE tickets AS SELECT g AS id, 1 + g % 400 AS agent, g % 20 AS tenant FROM generate_series(1, 8000) g;
         ALTER TABLE agents SET (fanin.rows = 40000); ALTER TABLE tickets SET (fanin.rows = 800000); ANALYZE;
         SELECT create_distributed_table('tickets', 'tenant'); SET fanin.protocol = pipelined;",
    );
    let mut shipped = |query| database.last(query).trace.unwrap().rows_shipped;
    assert_eq!(shipped("SELECT * FROM tickets WHERE agent = 7"), 20);
    assert_eq!(shipped("SELECT a.agent FROM tickets a JOIN tickets b USING (tenant, id) WHERE id = 7"), 1);
}
