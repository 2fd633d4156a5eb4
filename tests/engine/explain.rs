//! `fanin explain`, and the scenarios that it makes of plans. The reader's own tests are in `crates/paste/tests`.

use fanin::model::{PlanNode, Record};
use fanin_paste::analysis::network::Known;
use fanin_paste::explain::Object;
use fanin_paste::scenario::{self, Scenario};
use serde_json::Value;

use crate::command::fanin;
use crate::support::{last, shared_file};

const STRAGGLER: &str = include_str!("../../crates/paste/tests/golden/straggler.txt");

fn like(plan: &str) -> Scenario {
    scenario::like(&fanin_paste::read(plan).unwrap().plans[0], Known::default()).unwrap()
}

fn execution_ms(record: &Record) -> f64 {
    record.plan.as_ref().unwrap().execution_ms.unwrap()
}

fn printed(record: &Record) -> String {
    record.rows.iter().map(|row| format!("{}\n", row[0].as_deref().unwrap())).collect()
}

#[test]
fn json_goes_to_standard_output_and_doubts_to_standard_error() {
    let cut = STRAGGLER.lines().take(4).collect::<Vec<_>>().join("\r\n");
    let utf16: Vec<u8> = format!("\u{feff}Why?\r\n{cut}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let outcome = fanin(&["explain", "--format", "json", "-"], utf16);
    let json: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(json[0]["Plan"]["Plans"][0]["Plans"][1]["Relation Name"], "p1");
    assert_eq!(
        outcome.stderr,
        "WARNING:  <stdin>, line 3: 2,000 of this Append’s rows come from no child: the plan is cut off\n\
         WARNING:  <stdin>, line 5: the plan ends here without its Execution Time, so it may be cut off\n\
         NOTICE:  <stdin>, line 1: not part of a plan\n"
    );
}

#[test]
fn the_report_can_be_masked_and_read_again() {
    let report = fanin(&["explain", "--mask", "-"], STRAGGLER).stdout;
    assert!(report.contains("Async is not used") && !report.contains(" p0"), "{report}");
    let again = fanin(&["explain", "-"], &report);
    assert_eq!((again.stdout, again.stderr.contains("WARNING")), (report, false));
}

#[test]
fn what_holds_no_plan_is_refused() {
    let outcome = fanin(&["explain", "-"], "SELECT 1;");
    assert_eq!((outcome.code, outcome.stdout.as_str()), (1, ""));
    assert!(outcome.stderr.starts_with("fanin: cannot read <stdin>: line 1: no plan starts at"), "{}", outcome.stderr);
    assert!(fanin(&["explain", "--plan", "2", "-"], STRAGGLER).stderr.contains("the text holds 1 plan"));
}

/// The engine follows PostgreSQL's protocol trip for trip, so its own plans test the guesses against a known truth.
#[test]
fn a_scenario_recovers_the_settings_behind_a_plan_and_predicts_their_change() {
    let world = |shards: u32, connections: u32, fetch_size: u32, is_async: bool| {
        let server = |at| {
            format!(
                "CREATE SERVER s{at} FOREIGN DATA WRAPPER postgres_fdw
                   OPTIONS (rtt '7ms', async_capable '{is_async}', fetch_size '{fetch_size}');"
            )
        };
        let shard = |at| {
            format!("CREATE FOREIGN TABLE p{at} PARTITION OF t FOR VALUES IN ({at}) SERVER s{};", at % connections)
        };
        last(&format!(
            "{} CREATE TABLE t (k int, a int) PARTITION BY LIST (k); {}
             INSERT INTO t SELECT g % {shards}, g FROM generate_series(1, {shards} * 2345) g;
             EXPLAIN ANALYZE SELECT sum(a) FROM t",
            (0..connections).map(server).collect::<String>(),
            (0..shards).map(shard).collect::<String>()
        ))
    };
    for (shards, connections, fetch_size) in [(4, 4, 100), (4, 1, 100), (6, 2, 500), (3, 3, 50), (8, 8, 1000)] {
        for is_async in [false, true] {
            let made = like(&printed(&world(shards, connections, fetch_size, is_async)));
            assert_eq!((made.fetch_size, made.connections), (Some(fetch_size), Some(connections)), "{}", made.script);
            let [from, to] = [is_async, !is_async].map(|on| format!("_append = {};", if on { "on" } else { "off" }));
            let turned =
                made.script.replace(&from, &to).replace(&format!("set fetch_size {fetch_size}"), "set fetch_size 200");
            let error = execution_ms(&last(&turned)) / execution_ms(&world(shards, connections, 200, !is_async)) - 1.0;
            assert!(error.abs() < 0.1, "{error}\n{turned}");
        }
    }
}

#[test]
fn a_scenario_of_slow_shards_takes_as_long_as_their_plan() {
    for plan in fanin_paste::read(include_str!("../../crates/paste/tests/golden/slow.txt")).unwrap().plans {
        let script = scenario::like(&plan, Known::default()).unwrap().script;
        let error = execution_ms(&last(&script)) / plan.number("Execution Time").unwrap() - 1.0;
        assert!(error.abs() < 0.05, "{error}\n{script}");
    }
}

#[test]
fn a_scenario_keeps_rows_selectivity_and_workers() {
    let record = last(
        &like(
            "Gather  (cost=0.00..1.00 rows=1 width=44) (actual time=0.5..40.0 rows=30000.00 loops=1)
  Workers Planned: 3
  Workers Launched: 3
  ->  Parallel Seq Scan on t  (cost=0.00..1.00 rows=1 width=44) (actual time=0.1..9.0 rows=7500.00 loops=4)
        Filter: (a < 5)
        Rows Removed by Filter: 17500",
        )
        .script,
    );
    let [gather, scan] = record.nodes()[..] else { panic!("{}", printed(&record)) };
    let actual = |node: &PlanNode| node.actual.clone().unwrap();
    assert_eq!((actual(gather).workers_launched, actual(scan).rows, actual(scan).rows_removed), (3, 30_000, 70_000));
    assert_eq!(scan.estimate.width, 44);
}

#[test]
fn workers_help_a_scenario_only_where_they_helped_its_plan() {
    let gain = |gathered: u32, gather_ms: u32| {
        let script = like(&format!(
            "Gather  (actual time=0.5..{gather_ms} rows={gathered} loops=1)
  Workers Launched: 2
  ->  Parallel Seq Scan on t  (actual time=0.1..10 rows={} loops=3)
        Rows Removed by Filter: {}",
            gathered / 3,
            50_000 - gathered / 3
        ))
        .script;
        execution_ms(&last(&script.replace("set workers 2", "set workers 0"))) / execution_ms(&last(&script))
    };
    let (few, many) = (gain(300, 11), gain(150_000, 70));
    assert!(few > 1.3 && many < 0.8, "{few} {many}");
}

#[test]
fn the_scenario_of_every_real_plan_runs_and_has_its_shards() {
    let mut texts = vec![include_str!("../../crates/paste/tests/plans/18.txt").to_owned()];
    let names = ["aggregate_partial", "aggregate_pushdown", "layout_c_remote_table", "limit_async", "merge_append"];
    let names =
        names.into_iter().chain(["mixed_local_foreign", "nested_loop_rescan", "prune_plan_time", "prune_run_time"]);
    texts.extend(names.filter_map(|name| shared_file(&format!("postgres/plans/{name}.txt"))));
    for plan in texts.iter().flat_map(|text| fanin_paste::read(text).unwrap().plans) {
        let Ok(made) = scenario::like(&plan, Known::default()) else { continue };
        let (pasted, ran) = (fanin_paste::explain::text(&plan), printed(&last(&made.script)));
        let foreign = |text: &str| {
            text.matches("->  Foreign").count()
                + text.matches("Async Foreign").count()
                + usize::from(text.starts_with("Foreign"))
        };
        assert_eq!(foreign(&ran), foreign(&pasted), "{pasted}\n{ran}");
    }
}

/// Each plan's Execution Time, and its scenario.
fn timed_scenarios(text: &str) -> Vec<(f64, String)> {
    let plans = fanin_paste::read(text).unwrap().plans;
    let made =
        |plan| Some((Object::number(plan, "Execution Time")?, scenario::like(plan, Known::default()).ok()?.script));
    plans.iter().filter_map(made).collect()
}

#[test]
fn a_scenario_of_a_real_write_takes_as_long_as_its_plan() {
    for (plan_ms, script) in timed_scenarios(include_str!("../../crates/paste/tests/plans/writes.txt")) {
        let error = execution_ms(&last(&script)) / plan_ms - 1.0;
        assert!(error.abs() < 0.03, "{error}\n{script}");
    }
}

#[test]
fn the_knobs_of_a_write_predict_what_the_real_server_did() {
    let made = timed_scenarios(include_str!("../../crates/paste/tests/plans/writes.txt"));
    let batched = made[1].1.replace("set batch_size 1\n", "set batch_size 100\n").replace("ceil(300 ", "ceil(2050 ");
    let whole = made[5].1.replace("set whole false", "set whole true");
    for (turned, real_ms) in [(batched, made[11].0), (whole, made[4].0)] {
        let error = execution_ms(&last(&turned)) / real_ms - 1.0;
        assert!(error.abs() < 0.1, "{error}\n{turned}");
    }
}

#[test]
fn a_scenario_of_citus_leaves_its_joins_to_the_shards() {
    for (plan_ms, script) in timed_scenarios(include_str!("../../crates/paste/tests/plans/citus.txt")) {
        let record = last(&script);
        let error = execution_ms(&record) / plan_ms - 1.0;
        assert!(error.abs() < 0.15 && printed(&record).contains("INNER JOIN"), "{error}\n{}", printed(&record));
    }
}
