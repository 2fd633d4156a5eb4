//! TPC-H's 22 queries give PostgreSQL's answers: locally, over shards, and with workers.

use fanin::host::native::server::Options;
use fanin::model::Clock;
use fanin::scenario::{PrintFormat, PrintOptions, print};

use crate::serve::TestServer;
use crate::support::{Database, shared_file};

/// Makes a parallel plan the cheapest wherever there is one.
pub const FORCE_WORKERS: &str = "
    SET parallel_setup_cost = 0;
    SET parallel_tuple_cost = 0;
    SET min_parallel_table_scan_size = 0;
    SET min_parallel_index_scan_size = 0;";

/// Without these, PostgreSQL's plans read a whole table for each outer row of a subquery.
const INDEXES: &str = "
    CREATE INDEX ON lineitem (l_partkey); CREATE INDEX ON lineitem (l_orderkey); CREATE INDEX ON partsupp (ps_partkey);";

/// What psql prints for a script with `--csv`, and whether any worker took part.
pub fn run_as_csv(database: &mut Database, script: &str) -> (String, bool) {
    let records = database.run(script);
    let failure = records.last().and_then(|record| record.error.as_ref());
    assert_eq!(failure, None, "{}", records[records.len() - 1].sql);
    let queries = records.iter().filter(|record| !record.columns.is_empty());
    let csv = queries.map(|record| print(record, PrintFormat::Csv, &PrintOptions::default())).collect();
    let mut lanes = records.iter().flat_map(|record| &record.trace).flat_map(|trace| &trace.lanes);
    (csv, lanes.any(|lane| lane.kind == fanin::model::LaneKind::Worker))
}

/// Loads the data once, and checks the answers under each of the settings. Returns how many runs used workers.
fn check(shards: u32, indexes: &str, settings: &[String]) -> usize {
    check_on(Clock::Virtual, shards, indexes, settings)
}

fn check_on(clock: Clock, shards: u32, indexes: &str, settings: &[String]) -> usize {
    let case =
        |n| Some((shared_file(&format!("tpch/q{n:02}.sql"))?, shared_file(&format!("tpch/sf0.01/q{n:02}.csv"))?));
    let Some(cases) = (1..=22).map(case).collect::<Option<Vec<_>>>() else { return usize::MAX };
    let mut database = Database::on(clock);
    database.last(&(fanin_tpch::setup_script(0.01, shards) + indexes));
    let mut parallel_runs = 0;
    for settings in settings {
        database.last(&format!("RESET ALL; {settings}"));
        for (number, (query, answer)) in (1..).zip(&cases) {
            let (csv, used_workers) = run_as_csv(&mut database, query);
            assert_eq!(csv, *answer, "Q{number} with {settings}");
            parallel_runs += usize::from(used_workers);
        }
    }
    parallel_runs
}

#[test]
fn local_answers_hold_under_each_join_and_grouping_method() {
    let serial = "SET max_parallel_workers_per_gather = 0;";
    let methods = ["", "SET enable_sort = off;", "SET enable_hashjoin = off; SET enable_hashagg = off;"];
    check(0, "", &methods.map(|method| format!("SET fanin.engine = fanin; {serial} {method}")));
    check(0, INDEXES, &methods.map(|method| format!("{serial} {method}")));
}

#[test]
fn answers_hold_over_four_shards() {
    let partitionwise = "SET enable_partitionwise_join = on; SET enable_partitionwise_aggregate = on;";
    check(4, "", &["SET fanin.engine = fanin;".into(), format!("SET fanin.protocol = pipelined; {partitionwise}")]);
}

/// Forces each strategy in turn, on both clocks and every transport. Tables that are not named stay on the coordinator.
fn check_distributed(keys: &[(&str, &str)], references: &[&str]) {
    let strategies = ["colocated_join", "broadcast_join", "repartition", "semijoin_reduction", "pull_join"];
    let forced = |only: &str| strategies.map(|name| format!("SET fanin.enable_{name} = {};", name == only)).concat();
    let settings = strategies.map(|only| format!("SET fanin.engine = fanin; {}", forced(only)));
    let settings = [String::new()]
        .iter()
        .chain(&settings)
        .map(|it| format!("SET fanin.protocol = pipelined; {it}"))
        .collect::<Vec<_>>();
    let server = TestServer::start(Options::default());
    let real = [String::new(), server.url("ws"), server.url("http")].map(|url| (Clock::Real, "0ms", url));
    for (clock, rtt, url) in real.into_iter().chain([(Clock::Virtual, "1ms", String::new())]) {
        let mut layout = format!("SELECT create_servers(8, rtt => '{rtt}', url => '{url}', fetch_size => 10000);");
        layout.extend(keys.iter().map(|(table, key)| format!("SELECT create_distributed_table('{table}', '{key}');")));
        layout.extend(references.iter().map(|table| format!("SELECT create_reference_table('{table}');")));
        check_on(clock, 0, &format!("{INDEXES} {layout}"), &settings);
    }
}

const BY_ORDER: [(&str, &str); 2] = [("lineitem", "l_orderkey"), ("orders", "o_orderkey")];

#[test]
fn answers_hold_with_reference_tables() {
    check_distributed(&BY_ORDER, &["region", "nation", "supplier", "customer", "part", "partsupp"]);
}

#[test]
fn answers_hold_with_every_large_table_on_its_own_key() {
    let keys =
        [("customer", "c_custkey"), ("part", "p_partkey"), ("partsupp", "ps_partkey"), ("supplier", "s_suppkey")];
    check_distributed(&[&BY_ORDER[..], &keys].concat(), &["region", "nation"]);
}

#[test]
fn answers_hold_with_orders_apart_from_their_lines() {
    let keys = [("lineitem", "l_partkey"), ("part", "p_partkey"), ("orders", "o_custkey"), ("customer", "c_custkey")];
    check_distributed(&keys, &[]);
}

#[test]
fn answers_hold_with_workers() {
    let with = |engine: &str, workers: u32, batch_rows: u32| {
        format!(
            "{FORCE_WORKERS} SET fanin.engine = {engine}; SET max_parallel_workers_per_gather = {workers};
             SET fanin.gather_batch_rows = {batch_rows};"
        )
    };
    let settings = [1, 3, 8].map(|workers| [1, 7, 0].map(|batch_rows| with("fanin", workers, batch_rows))).concat();
    assert!(check(0, "", &settings) >= 20 * settings.len());
    assert!(check(0, INDEXES, &[with("postgres", 1, 7), with("postgres", 3, 0)]) >= 2 * 18);
}
