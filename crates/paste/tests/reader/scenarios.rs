//! What scenarios infer from writes and from Citus's plans. `tests/engine/explain.rs` runs them.

use std::fs::read_to_string;

use fanin_paste::analysis::network::Known;
use fanin_paste::{mask::mask, scenario};

use crate::support::{captured, directory, only_plan};

fn script(text: &str, known: Known) -> String {
    scenario::like(&only_plan(text), known).unwrap().script
}

/// The guesses, the variables, the layout and the statement.
fn outline(script: &str) -> String {
    let (before, statement) = script.split_once("EXPLAIN ANALYZE\n").unwrap();
    let guesses = before.split("\n\n").nth(1).unwrap();
    let is_kept =
        |line: &&str| ["\\set", "colocate_with", "shard_count", "create_reference"].iter().any(|it| line.contains(it));
    format!("{guesses}\n{}\n{statement}\n", before.lines().filter(is_kept).collect::<Vec<_>>().join("\n"))
}

#[test]
fn transcripts() {
    for name in ["writes", "citus"] {
        let plans = captured(&format!("{name}.txt"));
        let found: String = plans.iter().map(|plan| outline(&script(plan, Known::default()))).collect();
        let file = directory("plans").join(format!("{name}.out"));
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            std::fs::write(&file, &found).unwrap();
        }
        assert_eq!(found, read_to_string(file).unwrap());
    }
}

#[test]
fn known_connections_tell_the_batches_of_a_partitioned_insert() {
    let script = script(captured("writes.txt").last().unwrap(), Known { connections: Some(4), fetch_size: None });
    assert!(script.contains("\\set batch_size 50\n") && script.contains("times fit 4 shards"), "{script}");
}

#[test]
fn a_slow_shard_is_not_taken_for_a_distant_one() {
    let plan = "Delete on t  (actual time=905.0..905.0 rows=0 loops=1)
  ->  Foreign Delete on t  (actual time=905.0..905.0 rows=90000 loops=1)
Planning Time: 0.1 ms
Execution Time: 910.0 ms";
    let script = script(plan, Known::default());
    assert!(script.contains("\\set rtt 5\n") && script.contains("row_time => '0.01ms'"), "{script}");
}

#[test]
fn repartition_jobs_are_the_same_in_text_and_in_json() {
    let text = "Aggregate
  ->  Custom Scan (Citus Adaptive)
        Task Count: 6
        Tasks Shown: None, not supported for re-partition queries
        ->  MapMergeJob
              Map Task Count: 4
              Merge Task Count: 6
        ->  MapMergeJob
              Map Task Count: 8
              Merge Task Count: 6";
    assert_eq!(script(text, Known::default()), script(captured("citus.txt").last().unwrap(), Known::default()));
}

#[test]
fn masking_keeps_the_scenario() {
    // The first of Citus's plans tells its reference table by a shard's number, which masking hides.
    for text in captured("writes.txt").iter().chain(&captured("citus.txt")[1..]) {
        let masked = mask([&only_plan(text)]).plans;
        assert_eq!(scenario::like(&masked[0], Known::default()).unwrap().script, script(text, Known::default()));
    }
}
