//! Cores, connections, bandwidth, workers and the log, when clients share them.

use fanin::model::LaneKind;

use super::{ACCOUNTS, READ, SHARDED, assert_near, database, failures};
use crate::tpch::FORCE_WORKERS;

#[test]
fn throughput_grows_with_clients_until_the_cores_are_busy() {
    let mut database = database(&format!("{ACCOUNTS} SET fanin.cores = 4; SET fanin.price_wake_up = 0"));
    let [one, four, many] = [1, 4, 32].map(|clients| database.workload(&[READ], &format!("-c {clients} -t 50")));
    assert_near(four.all.tps, 4.0 * one.all.tps, 0.02);
    assert_near(many.all.tps, four.all.tps, 0.02);
    assert_near(many.all.latency_ms.mean, 8.0 * four.all.latency_ms.mean, 0.05);
    assert_eq!(many.bottleneck, "The bottleneck is the coordinator, whose 4 cores are 100% busy.");
    assert!(one.bottleneck.contains("the number of clients"), "{}", one.bottleneck);
}

#[test]
fn a_shard_s_sessions_share_its_cores() {
    let mut database = database(&format!("{ACCOUNTS} {SHARDED} SELECT alter_servers(cores => 2, row_time => '10ms')"));
    let run = database.workload(&["SELECT * FROM accounts WHERE id = 1;"], "-c 20 -t 20");
    assert_near(run.all.tps, 2000.0 / 10.2, 0.03);
    assert_eq!(run.machines.iter().filter(|machine| machine.busy > 0.95).count(), 1);
    assert!(run.bottleneck.starts_with("The bottleneck is s"), "{}", run.bottleneck);
}

#[test]
fn sessions_have_their_own_connections_or_share_a_pool() {
    let mut database = database(&format!("{ACCOUNTS} {SHARDED} SELECT alter_servers(max_connections => 5)"));
    let one_row = ["SELECT * FROM accounts WHERE id = 1;"];
    let own = database.workload(&one_row, "-c 20 -t 10");
    assert_eq!((failures(&own), own.all.transactions), (vec!["08001"], 50));
    database.last("SELECT alter_servers(pool_size => 2)");
    let pooled = database.workload(&one_row, "-c 20 -t 10");
    assert_eq!(pooled.all.failed, 0);
    assert_near(pooled.all.tps, 2000.0 / 5.3, 0.04);
    assert!(pooled.bottleneck.contains("waiting for a connection to s"), "{}", pooled.bottleneck);
}

#[test]
fn sessions_share_bandwidth() {
    let mut database = database(&format!("{ACCOUNTS} {SHARDED} SET fanin.bandwidth = '1Mbit'"));
    let bytes = database.last("TABLE accounts").trace.unwrap().bytes_shipped as f64;
    let run = database.workload(&["TABLE accounts;"], "-c 16 -t 10");
    assert_near(run.all.tps, 1e6 / 8.0 / bytes, 0.1);
    assert!(run.bottleneck.contains("the bandwidth of the coordinator"), "{}", run.bottleneck);
}

#[test]
fn sessions_share_the_pool_of_workers() {
    let setup = format!(
        "CREATE TABLE t AS SELECT generate_series(1, 20000) AS a; {FORCE_WORKERS} SET max_parallel_workers = 3"
    );
    let run = database(&setup).workload(&["SELECT sum(a) FROM t;"], "-c 4 -t 1");
    let workers =
        run.slowest.iter().map(|it| it.trace.lanes.iter().filter(|lane| lane.kind == LaneKind::Worker).count());
    assert_eq!(workers.sum::<usize>(), 3);
}

#[test]
fn commits_share_a_flush_of_the_log() {
    let mut database = database("CREATE TABLE t (a int); SET fanin.price_commit = '5ms'");
    let mut tps =
        |clients: u32| database.workload(&["INSERT INTO t VALUES (1);"], &format!("-c {clients} -t 20")).all.tps;
    assert_near(tps(1), 200.0, 0.03);
    // Half of them join each flush, while the others' is under way.
    assert_near(tps(20), 2000.0, 0.1);
}

#[test]
fn a_replica_hides_a_pause_from_a_pipelined_read() {
    let mut database = database(&format!(
        "{ACCOUNTS} {SHARDED} SELECT alter_servers(pause => '50ms every 1s'); SET fanin.protocol = pipelined"
    ));
    let mut run = |change: &str| {
        database.last(change);
        database.workload(&[READ], "-c 50 -R 200 -T 10")
    };
    let paused = run("SELECT 1");
    assert!(paused.all.latency_ms.p50 < 1.5 && paused.all.latency_ms.p99 > 30.0);
    let hedged = run("SELECT alter_servers(replicas => 1, hedge_after => '3ms')");
    assert!(hedged.all.latency_ms.p99 < 4.5);
    assert_near(hedged.hedged as f64, 0.048 * 2000.0, 0.25);
    assert_eq!(run("SET fanin.protocol = postgres").hedged, 0);
}

#[test]
fn a_session_s_first_use_of_a_shard_pays_for_connecting() {
    let workload = "\\script a\nSELECT * FROM accounts WHERE id = 1;\n\\endscript\n\\workload -f a -t 2";
    let run = database(&format!("{ACCOUNTS} {SHARDED}")).last(workload).workload.unwrap();
    assert_eq!(run.slowest.iter().map(|it| it.trace.round_trips).collect::<Vec<_>>(), [11, 5]);
}
