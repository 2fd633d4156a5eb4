//! What every transport must do, written once. `engine/transports.rs` and `wasm/contract.rs` run it on each.
//!
//! Times have lower bounds only, since a busy machine can make anything slow.

use std::rc::Rc;
use std::time::Duration;

use fanin::Engine;
use fanin::model::{Clock, ErrorReport, LaneKind, Record};
use fanin::runtime::Host;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, pending};

/// Calls a macro with the name of each check that is for every transport.
macro_rules! for_each_check {
    ($test:ident) => {
        $test!(rows_arrive_whole_and_in_order);
        $test!(large_frames_get_through);
        $test!(many_shards_share_the_transport);
        $test!(exchanges_and_writes_cross_the_transport);
        $test!(databases_do_not_see_each_other);
        $test!(a_remote_error_leaves_the_link_usable);
        $test!(a_cancelled_query_leaves_the_link_usable);
        $test!(rtt_delays_every_round_trip);
        $test!(jitter_varies_the_delay);
        $test!(bandwidth_delays_bytes);
        $test!(row_time_delays_rows);
    };
}
pub(crate) use for_each_check;

pub struct Transport {
    pub host: Rc<dyn Host>,
    pub clock: Clock,
    pub url: Option<String>,
}

struct Database(Engine);

impl Database {
    async fn try_run(&mut self, script: &str, cancel: LocalBoxFuture<'_, ()>) -> Result<Record, ErrorReport> {
        let mut records = Vec::new();
        self.0.run(script, &mut records, cancel).await?;
        Ok(records.pop().expect("the script has a statement"))
    }

    /// The record of the script's last statement.
    async fn run(&mut self, script: &str) -> Record {
        self.try_run(script, pending().boxed_local()).await.unwrap_or_else(|error| panic!("{script}: {error:?}"))
    }

    async fn fail(&mut self, script: &str) -> ErrorReport {
        self.try_run(script, pending().boxed_local()).await.expect_err(script)
    }

    /// The first row, with bars between its values.
    async fn row(&mut self, script: &str) -> String {
        self.run(script).await.rows.swap_remove(0).into_iter().flatten().collect::<Vec<_>>().join("|")
    }
}

impl Transport {
    fn empty(&self) -> Database {
        Database(Engine::new(self.host.clone(), self.clock, 1))
    }

    fn server(&self, name: &str, options: &str) -> String {
        let url = self.url.as_ref().map(|url| format!(", url '{url}'")).unwrap_or_default();
        format!("CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({options}{url});")
    }

    /// A database whose foreign table `t (a, b)` holds the numbers from 1, and `text` for each.
    async fn with_table(&self, options: &str, rows: u32, text: &str) -> Database {
        let mut db = self.empty();
        db.run(&format!(
            "{} CREATE FOREIGN TABLE t (a int, b text) SERVER s;
             INSERT INTO t SELECT g, {text} FROM generate_series(1, {rows}) g;",
            self.server("s", options)
        ))
        .await;
        db
    }
}

pub async fn rows_arrive_whole_and_in_order(transport: Transport) {
    let mut db = transport.with_table("fetch_size '7'", 100, "CASE WHEN g % 3 > 0 THEN '日本' || g END").await;
    let expected: Vec<_> = (1..=100).map(|g| [Some(g.to_string()), (g % 3 > 0).then(|| format!("日本{g}"))]).collect();
    assert_eq!(db.run("SELECT a, b FROM t").await.rows, expected);
}

pub async fn large_frames_get_through(transport: Transport) {
    let mut db = transport.with_table("fetch_size '100'", 20, "repeat('x', 500000)").await;
    let record = db.run("SELECT b FROM t").await;
    assert_eq!(record.rows, vec![[Some("x".repeat(500_000))]; 20]);
}

pub async fn exchanges_and_writes_cross_the_transport(transport: Transport) {
    let mut db = transport.empty();
    let servers: String = (1..=3).map(|n| transport.server(&format!("s{n}"), "async_capable 'true'")).collect();
    db.run(&format!(
        "{servers} SET fanin.protocol = pipelined; SET fanin.wait_for_writes = on; SET fanin.two_phase_commit = on;
         CREATE TABLE t (a int, b int); CREATE TABLE u (b int, c text);
         SELECT create_distributed_table('t', 'a'), create_distributed_table('u', 'b');
         INSERT INTO t SELECT g, g % 50 FROM generate_series(1, 5000) g;
         INSERT INTO u SELECT g, 'n' || g FROM generate_series(0, 9) g;
         DELETE FROM t WHERE a > 4000;"
    ))
    .await;
    let strategies = ["broadcast_join", "repartition", "semijoin_reduction", "pull_join"];
    for wanted in strategies {
        let settings = strategies.map(|name| format!("SET fanin.enable_{name} = {};", name == wanted)).concat();
        let script = format!("{settings} SELECT count(*), sum(a), max(c) FROM t JOIN u USING (b)");
        assert_eq!(db.row(&script).await, "800|1587600|n9", "{wanted}");
    }
}

pub async fn many_shards_share_the_transport(transport: Transport) {
    let mut script = String::from("CREATE TABLE t (a int) PARTITION BY HASH (a);");
    for n in 0..32 {
        script += &transport.server(&format!("s{n}"), "async_capable 'true', fetch_size '20'");
        script += &format!(
            "CREATE FOREIGN TABLE p{n} PARTITION OF t FOR VALUES WITH (MODULUS 32, REMAINDER {n}) SERVER s{n};"
        );
    }
    let mut db = transport.empty();
    db.run(&(script + "INSERT INTO t SELECT generate_series FROM generate_series(1, 2000);")).await;
    for protocol in ["postgres", "presend", "pipelined"] {
        let script = format!("SET fanin.protocol = {protocol}; SELECT count(*), sum(a) FROM t");
        assert_eq!(db.row(&script).await, "2000|2001000", "{protocol}");
    }
}

pub async fn databases_do_not_see_each_other(transport: Transport) {
    let mut first = transport.with_table("fetch_size '100'", 3, "'first'").await;
    let mut second = transport.with_table("fetch_size '100'", 5, "'second'").await;
    assert_eq!(first.row("SELECT count(*), min(b) FROM t").await, "3|first");
    drop(first);
    assert_eq!(second.row("SELECT count(*), min(b) FROM t").await, "5|second");
}

pub async fn a_remote_error_leaves_the_link_usable(transport: Transport) {
    let mut db = transport.with_table("fetch_size '10'", 100, "''").await;
    let error = db.fail("SELECT a FROM t WHERE 10 / (a - 50) < 100").await;
    assert_eq!((error.sqlstate.as_str(), error.message.contains("division by zero")), ("22012", true));
    assert_eq!(db.row("SELECT sum(a) FROM t").await, "5050");
}

pub async fn a_cancelled_query_leaves_the_link_usable(transport: Transport) {
    let mut db = transport.with_table("fetch_size '1'", 100, "''").await;
    let clock = transport.host.clock();
    let cancel = clock.sleep_until(clock.now() + Duration::from_millis(50));
    let endless = "SELECT count(*) FROM t, generate_series(1, 100000) x, generate_series(1, 100000) y WHERE a + x <> y";
    assert_eq!(db.try_run(endless, cancel).await.unwrap_err().sqlstate, "57014");
    assert_eq!(db.row("SELECT sum(a) FROM t").await, "5050");
}

pub async fn rtt_delays_every_round_trip(transport: Transport) {
    let record = transport.with_table("rtt '20ms', fetch_size '10'", 35, "''").await.run("SELECT a FROM t").await;
    // START, DECLARE, four FETCHes, CLOSE and COMMIT.
    assert_eq!(record.trace.unwrap().round_trips, 8);
    assert!(record.elapsed_ms >= 8.0 * 20.0, "{}", record.elapsed_ms);
}

pub async fn jitter_varies_the_delay(transport: Transport) {
    let mut db = transport.with_table("rtt '20ms', jitter '20ms', fetch_size '1'", 20, "''").await;
    let trace = db.run("SELECT a FROM t").await.trace.unwrap();
    let trips = &trace.lanes.iter().find(|lane| lane.kind == LaneKind::Connection).unwrap().spans;
    let slow = trips.iter().filter(|trip| trip.end_ms - trip.start_ms > 25.0).count();
    assert!(slow >= 4, "{trips:?}");
}

pub async fn bandwidth_delays_bytes(transport: Transport) {
    // 200 kB at one byte a microsecond.
    let mut db = transport.with_table("bandwidth '8Mbit'", 200, "repeat('x', 1000)").await;
    let elapsed = db.run("SELECT b FROM t").await.elapsed_ms;
    assert!(elapsed >= 200.0, "{elapsed}");
}

pub async fn row_time_delays_rows(transport: Transport) {
    let elapsed = transport.with_table("row_time '1ms'", 200, "''").await.run("SELECT a FROM t").await.elapsed_ms;
    assert!(elapsed >= 200.0, "{elapsed}");
}

/// For a transport whose `url` leads to no fanin server.
pub async fn an_unreachable_shard_is_named(transport: Transport) {
    let mut db = transport.empty();
    let server = transport.server("far_away", "rtt '0ms'");
    let error = db.fail(&format!("{server} CREATE FOREIGN TABLE t (a int) SERVER far_away; SELECT * FROM t")).await;
    let text = format!("{error:?}");
    assert_eq!(error.sqlstate, "08001", "{text}");
    assert!(error.message.contains("far_away") && text.contains(&transport.url.unwrap()), "{text}");
    assert_eq!(db.row("SELECT 1").await, "1");
}

/// For each host. The `url` plays no part.
pub async fn workers_send_every_row(transport: Transport) {
    let mut db = transport.empty();
    db.run(
        "CREATE TABLE t AS SELECT g AS a FROM generate_series(1, 200000) g; ANALYZE t;
         SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
         SET parallel_leader_participation = off;",
    )
    .await;
    for batch_rows in [1, 7, 0] {
        let script = format!("SET fanin.gather_batch_rows = {batch_rows}; SELECT a FROM t WHERE a % 200 = 0");
        let record = db.run(&script).await;
        let mut rows: Vec<u32> = record.rows.iter().map(|row| row[0].as_ref().unwrap().parse().unwrap()).collect();
        rows.sort_unstable();
        assert!(rows.into_iter().eq((200..=200_000).step_by(200)));
        let messages = record.trace.unwrap().worker_messages;
        assert!(if batch_rows == 1 { messages == 1000 } else { (1..1000).contains(&messages) }, "{messages}");
    }
    assert_eq!(db.fail("SELECT a FROM t WHERE 1 / (a - 150000) = 5").await.sqlstate, "22012");
    assert_eq!(db.row("SELECT sum(a) FROM t").await, "20000100000");
}
