//! TPC-H's 22 queries give PostgreSQL's answers: locally, over shards, and with workers.

use fanin::scenario::{PrintFormat, PrintOptions, print};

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
    let case =
        |n| Some((shared_file(&format!("tpch/q{n:02}.sql"))?, shared_file(&format!("tpch/sf0.01/q{n:02}.csv"))?));
    let Some(cases) = (1..=22).map(case).collect::<Option<Vec<_>>>() else { return usize::MAX };
    let mut database = Database::new();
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

/// Tables that are not named stay on the coordinator.
fn check_distributed(keys: &[(&str, &str)], references: &[&str], settings: &[&str]) {
    let mut layout = String::from("SELECT create_servers(8, rtt => '1ms');");
    layout.extend(keys.iter().map(|(table, key)| format!("SELECT create_distributed_table('{table}', '{key}');")));
    layout.extend(references.iter().map(|table| format!("SELECT create_reference_table('{table}');")));
    let pipelined = |setting: &&str| format!("SET fanin.protocol = pipelined; {setting}");
    check(0, &format!("{INDEXES} {layout}"), &settings.iter().map(pipelined).collect::<Vec<_>>());
}

const BY_ORDER: [(&str, &str); 2] = [("lineitem", "l_orderkey"), ("orders", "o_orderkey")];
const NO_PULLING: &str = "SET fanin.enable_pull_join = off; SET fanin.engine = fanin;";

#[test]
fn answers_hold_with_reference_tables() {
    check_distributed(&BY_ORDER, &["region", "nation", "supplier", "customer", "part", "partsupp"], &["", NO_PULLING]);
}

#[test]
fn answers_hold_with_every_large_table_on_its_own_key() {
    let keys =
        [("customer", "c_custkey"), ("part", "p_partkey"), ("partsupp", "ps_partkey"), ("supplier", "s_suppkey")];
    let settings = ["", NO_PULLING, "SET fanin.enable_broadcast_join = off; SET fanin.engine = fanin;"];
    check_distributed(&[&BY_ORDER[..], &keys].concat(), &["region", "nation"], &settings);
}

#[test]
fn answers_hold_with_orders_apart_from_their_lines() {
    let keys = [("lineitem", "l_partkey"), ("part", "p_partkey"), ("orders", "o_custkey"), ("customer", "c_custkey")];
    check_distributed(&keys, &[], &[NO_PULLING, "SET fanin.enable_colocated_join = off; SET fanin.engine = fanin;"]);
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
