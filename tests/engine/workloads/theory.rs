//! What queueing theory says must come out.

use fanin::model::workload::Workload;

use super::{ACCOUNTS, READ, SHARDED, assert_near, database};

#[test]
fn little_s_law_holds() {
    let mut database =
        database(&format!("{ACCOUNTS} {SHARDED} SELECT alter_servers(rtt_p99 => '5ms', pool_size => 3)"));
    for clients in [1, 5, 40] {
        let run = database.workload(&[READ], &format!("-c {clients} -T 1"));
        assert_near(run.all.tps * run.all.latency_ms.mean / 1000.0, clients.into(), 0.05);
    }
}

/// The queue is for the only client, or for the only core.
#[test]
fn one_server_with_a_fixed_service_time_has_the_waits_of_m_d_1() {
    let mut database = database("SET fanin.cores = 1");
    for (script, clients, transactions) in [("\\sleep 1ms", 1, 200_000), ("SELECT 1;", 100, 400)] {
        let service_ms = database.workload(&[script], "-t 1").all.latency_ms.mean;
        for load in [0.3, 0.6] {
            let run = database
                .workload(&[script], &format!("-c {clients} -t {transactions} -R {}", 1000.0 * load / service_ms));
            assert_near(run.all.latency_ms.mean - service_ms, load * service_ms / (2.0 * (1.0 - load)), 0.05);
        }
    }
}

#[test]
fn a_query_of_n_shards_is_slow_if_any_of_them_is() {
    // One round trip in ten takes 64 ms or more, which is where a bar of the distribution ends.
    let p99_ms = 32.0 * 2f64.powf(2.326_348 / 1.281_552);
    let slow_share = |run: Workload| {
        let slow = run.distribution.iter().filter(|(bound, _)| *bound > 64.0).map(|(_, count)| count);
        slow.sum::<u64>() as f64 / run.all.transactions as f64
    };
    for (shards, transactions) in [(3, 300), (10, 75)] {
        let mut database = database(&format!(
            "{ACCOUNTS} SELECT create_servers({shards}, rtt => '32ms', rtt_p99 => '{p99_ms}ms'), create_distributed_table('accounts', 'id');
             SET fanin.protocol = pipelined; SET fanin.price_trip = 0; SET fanin.price_relation = 0; SET fanin.price_statement = 0"
        ));
        let run = database.workload(&["SELECT count(*) FROM accounts;"], &format!("-c 20 -t {transactions}"));
        assert_near(slow_share(run), 1.0 - 0.9f64.powi(shards), 0.05);
    }
}
