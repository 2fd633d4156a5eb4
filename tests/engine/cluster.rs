//! Distributed tables: what their joins move, what their writes cost, and what a failed commit leaves.

use std::rc::Rc;

use fanin::Engine;
use fanin::host::native::NativeHost;
use fanin::model::{Clock, Random, Record, Trace};
use fanin::scenario::{PrintFormat, PrintOptions, export, print};

use crate::support::postgres::Postgres;
use crate::support::{Database, value};

const SHOP: &str = "
    SELECT create_servers(4, rtt => '10ms');
    CREATE TABLE customers AS SELECT g AS id, g % 7 AS region FROM generate_series(1, 400) g;
    CREATE TABLE products AS SELECT g AS id, g % 5 AS kind FROM generate_series(1, 300) g;
    CREATE TABLE orders AS SELECT 1 + g % 400 AS customer, 1 + (g - 1) / 40 AS product, g AS total FROM generate_series(1, 12000) g;
    SELECT create_distributed_table('customers', 'id'), create_distributed_table('products', 'id');
    SELECT create_distributed_table('orders', 'customer');";

fn shop(settings: &str) -> Database {
    let mut database = Database::new();
    database.last(&format!("{SHOP} {settings}"));
    database
}

fn trace(database: &mut Database, script: &str) -> Trace {
    database.last(script).trace.unwrap()
}

#[test]
fn each_strategy_moves_the_rows_that_the_textbook_says() {
    let mut database = shop("SET fanin.protocol = pipelined;");
    // To the coordinator, from it, and from shard to shard.
    let mut moved = |strategy: &str, query: &str| {
        let all = ["colocated_join", "broadcast_join", "repartition", "semijoin_reduction", "pull_join"];
        let settings: String = all.map(|name| format!("SET fanin.enable_{name} = {};", name == strategy)).concat();
        let trace = trace(&mut database, &format!("{settings} {query}"));
        [trace.rows_shipped, trace.rows_sent, trace.transfers.iter().map(|transfer| transfer.rows).sum()]
    };
    let is_about =
        |[to, from, between]: [u64; 3], rows: u64| (to, from) == (4, 0) && between.abs_diff(rows) < rows / 10;
    let colocated = "SELECT sum(total * region) FROM orders JOIN customers ON id = customer";
    let apart = "SELECT sum(total * kind) FROM orders JOIN products ON id = product";
    assert_eq!(moved("", &format!("{colocated} WHERE id = 9")), [1, 0, 0]);
    assert_eq!(moved("colocated_join", colocated), [4, 0, 0]);
    assert_eq!(moved("broadcast_join", apart), [4, 0, 3 * 300]);
    assert!(is_about(moved("repartition", apart), 12000 * 3 / 4));
    assert!(is_about(
        moved("repartition", "SELECT count(*) FROM orders a JOIN orders b USING (total)"),
        2 * 12000 * 3 / 4
    ));
    assert_eq!(moved("semijoin_reduction", &format!("{apart} WHERE kind < 1")), [2 * 60 + 12000 / 5, 4 * 60, 0]);
    assert_eq!(moved("pull_join", apart), [300 + 12000, 0, 0]);
    let reference = "SELECT undistribute_table('products'), create_reference_table('products')";
    assert_eq!(moved("colocated_join", &format!("{reference}; {apart}")), [4, 0, 0]);
    assert_eq!(moved("colocated_join", &format!("SET fanin.protocol = postgres; {apart}")), [12000, 0, 0]);
}

#[test]
fn groups_and_windows_are_repartitioned() {
    let mut database = shop("SELECT alter_servers(rtt => '1ms');");
    for query in [
        "SELECT product, count(DISTINCT total) FROM orders GROUP BY 1 ORDER BY 1",
        "SELECT count(*) FROM (SELECT DISTINCT total / 1 AS t, total FROM orders) s",
        "SELECT * FROM (SELECT total, rank() OVER (PARTITION BY product ORDER BY total) FROM orders) s WHERE rank = 1 ORDER BY 1",
    ] {
        let pulled = database.last(&format!("SET fanin.protocol = postgres; {query}"));
        let moved = database.last(&format!("SET fanin.protocol = pipelined; {query}"));
        assert_eq!(moved.rows, pulled.rows);
        let trace = moved.trace.unwrap();
        assert!(trace.rows_shipped <= 300 && !trace.transfers.is_empty(), "{query}: {} rows", trace.rows_shipped);
    }
}

#[test]
fn a_machine_s_links_share_its_bandwidth() {
    let mut database = shop("SET fanin.protocol = pipelined; SELECT alter_servers(rtt => 0, bandwidth => '1Mbit');");
    let mut ms = |change: &str| database.last(&format!("{change} SELECT * FROM orders")).elapsed_ms;
    let apart = ms("");
    for shared in
        [ms("SET fanin.bandwidth = '1Mbit';"), ms("RESET fanin.bandwidth; SELECT alter_servers(host => 'one');")]
    {
        assert!((3.3..4.1).contains(&(shared / apart)), "{shared} against {apart}");
    }
}

#[test]
fn a_write_is_charged_each_of_its_round_trips() {
    let mut database = shop("");
    let insert = "INSERT INTO orders SELECT 1, 1, g FROM generate_series(1, 1000) g";
    let mut check = |script: &str, trips: u64, in_a_row: f64| {
        let record = database.last(script);
        let (trace, ms) = (record.trace.unwrap(), record.elapsed_ms);
        assert_eq!(trace.round_trips, trips, "{script}");
        assert!(
            (ms - trace.total_ms).abs() < 0.01 && (1.0..1.1).contains(&(ms / in_a_row / 10.0)),
            "{script}: {ms} ms"
        );
    };
    check(insert, 1004, 1004.0);
    check(&format!("SELECT alter_servers(batch_size => 100); {insert}"), 14, 14.0);
    check(&format!("SET fanin.two_phase_commit = on; {insert}"), 15, 15.0);
    check(&format!("RESET ALL; SET fanin.protocol = pipelined; {insert}"), 2, 2.0);
    check("UPDATE customers SET region = 0", 8, 2.0);
}

#[test]
fn the_real_clock_waits_for_a_write_only_when_asked() {
    let mut database = Database(Engine::new(Rc::new(NativeHost::default()), Clock::Real, 0));
    database.last(&SHOP.replace("10ms", "0ms"));
    let insert = "INSERT INTO customers SELECT 1, g FROM generate_series(1, 20) g";
    let record = database.last(insert);
    assert_eq!((record.label().as_str(), record.trace.unwrap().round_trips), ("measured without the network", 0));
    for script in [format!("EXPLAIN ANALYZE {insert}"), format!("SET fanin.wait_for_writes = on; {insert}")] {
        let record = database.last(&script);
        assert_eq!((record.label().as_str(), record.trace.unwrap().round_trips), ("measured", 24));
    }
    assert_eq!(value(&database.last("SELECT count(*) FROM customers WHERE id = 1")), "61");
}

/// Money moves between accounts while a server fails at a random step, or a timeout strikes.
#[test]
fn two_phase_commit_is_atomic_whatever_fails() {
    let mut half_done = 0;
    for seed in 0..300 {
        let (random, mut database) = (&mut Random(seed), Database::new());
        let in_two_phases = random.percent(70);
        database.last(&format!(
            "SELECT create_servers(3, rtt => '10ms', parallel_commit => {});
            CREATE TABLE accounts AS SELECT g AS id, 100 AS balance FROM generate_series(1, 12) g;
            SELECT create_distributed_table('accounts', 'id');
            ALTER SERVER s{} OPTIONS (fail '{}');
            SET fanin.protocol = {}; SET fanin.two_phase_commit = {in_two_phases}; SET statement_timeout = {};",
            random.percent(30),
            1 + random.below(3),
            random.one_of(
                "error at commit;disconnect at commit;hang at commit;disconnect after prepare;error after 1 rows;\
                disconnect after 25ms;hang after 15ms;off"
            ),
            random.one_of("postgres;pipelined"),
            random.pick(&[15, 45, 75, 105, 1000, 1000, 1000, 1000]),
        ));
        database.run(random.one_of(
            "UPDATE accounts SET balance = balance + 2 * id - 13;\
            UPDATE accounts SET balance = coalesce(balance, 0) + 2 * id - 13 WHERE random() < 2;\
            WITH gone AS (DELETE FROM accounts WHERE id < 7 RETURNING *) INSERT INTO accounts SELECT id + 20, balance FROM gone",
        ));
        let total = "RESET ALL; SELECT alter_servers(fail => 'off'), recover_prepared_transactions(); SELECT sum(balance) FROM accounts";
        let is_whole = value(&database.last(total)) == "1200";
        assert!(is_whole || !in_two_phases, "seed {seed}");
        half_done += u32::from(!is_whole);
    }
    assert!(half_done > 3, "one phase was never cut short");
}

#[test]
fn an_export_lays_out_the_same_shards_on_postgres() {
    let Some(postgres) = Postgres::start() else { return };
    let script = "
        CREATE SCHEMA \"Shop\";
        CREATE TABLE kinds (id int PRIMARY KEY);
        CREATE TABLE people (id int GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, name text, shout text GENERATED ALWAYS AS (upper(name)) STORED);
        CREATE TABLE \"Shop\".orders (id serial, person int REFERENCES people, kind int REFERENCES kinds, day date);
        CREATE VIEW counted AS SELECT count(*) FROM \"Shop\".orders;
        INSERT INTO kinds VALUES (1);
        INSERT INTO people (name) SELECT 'n' || g FROM generate_series(1, 30) g;
        INSERT INTO \"Shop\".orders (person, kind, day) SELECT 1 + g % 30, 1, date '2025-01-01' + g FROM generate_series(1, 90) g;
        SELECT create_servers(3, rtt => '1ms'), create_reference_table('kinds') \\gset
        SELECT create_distributed_table('people', 'id'), create_distributed_table('\"Shop\".orders', 'person') AS o \\gset
        SELECT alter_servers(fetch_size => 7, batch_size => 5), isolate_tenant_to_new_shard('people', 4) \\gset
        CREATE INDEX ON people (name);
        INSERT INTO people (name) VALUES ('late');
        INSERT INTO \"Shop\".orders (person, kind, day) VALUES (31, 1, '2026-01-01');
        SELECT tableoid::regclass::text, count(*), max(id), max(shout) FROM people GROUP BY 1 ORDER BY 1;
        SELECT alter_distributed_table('\"Shop\".orders', 'day', split_points => '{2025-02-01}') \\gset
        SELECT tableoid::regclass::text, count(*), max(id) FROM \"Shop\".orders GROUP BY 1 ORDER BY 1;
        SELECT undistribute_table('people') \\gset
        SELECT count, (SELECT max(shout) FROM people) FROM counted;";
    let records = Database::new().run(script);
    assert_eq!(records.last().unwrap().error, None);
    let csv = |record: &Record| print(record, PrintFormat::Csv, &PrintOptions::default());
    let ours: String = records.iter().filter(|record| !record.columns.is_empty()).map(csv).collect();
    assert_eq!(postgres.run("postgres", &export(script, &records).script), ours);
}
