//! Inferred times add up, and hypotheses come only with their evidence.

use std::fs::read_to_string;

use fanin_paste::analysis::network::Network;
use fanin_paste::analysis::{Cause, Timed, analyse, sources};
use fanin_paste::{explain, mask::mask};

use crate::support::{all_formats, captured, clean, directory, only_plan, shared};

fn causes(text: &str) -> Vec<Cause> {
    analyse(&only_plan(text), Default::default()).hypotheses.iter().map(|hypothesis| hypothesis.cause).collect()
}

#[test]
fn own_times_add_up_to_the_top_node_through_loops_workers_and_subplans() {
    for text in all_formats() {
        let plan = only_plan(&text);
        let timed = Timed::of(&plan);
        let own: f64 = timed.tree.ids().map(|id| timed.own_ms(id)).sum();
        let rounding: f64 = timed.tree.nodes.iter().map(|node| node.loops() * 0.001).sum();
        assert!((own - timed.tree[0].effort_ms()).abs() <= rounding, "{own}\n{text}");
    }
}

#[test]
fn healthy_plans_get_none() {
    // One joins on expressions, which have no statistics, and is misjudged 150 times over.
    for text in captured("18.txt").iter().filter(|text| !text.contains("rows=4500000")) {
        assert_eq!(causes(text), [], "\n{text}");
    }
}

#[test]
fn the_reference_plans_get_theirs() {
    let Some(plans) = shared("postgres/plans") else { return };
    let expected: [(&str, &[Cause]); 9] = [
        ("layout_a_local_table", &[]),
        ("layout_b_local_partitions", &[]),
        ("aggregate_pushdown", &[]),
        ("limit_async", &[]),
        ("parallel_hash_join", &[]),
        ("mixed_local_foreign", &[]),
        ("gather", &[Cause::Gather]),
        ("layout_e_sync", &[Cause::RowsShipped, Cause::RoundTrips, Cause::AsyncNotUsed]),
        ("aggregate_partial", &[Cause::RowsShipped, Cause::RoundTrips, Cause::AsyncNotUsed]),
    ];
    for (name, expected) in expected {
        assert_eq!(causes(&read_to_string(plans.join(name).with_extension("txt")).unwrap()), expected, "{name}");
    }
}

#[test]
fn shares_add_up_and_causes_outlast_masking_and_printing() {
    for name in ["citus", "discarded", "slow", "writes"] {
        for plan in clean(&read_to_string(directory("golden").join(name).with_extension("txt")).unwrap()).plans {
            let (analysis, shared) = (analyse(&plan, Default::default()), explain::text(&mask([&plan]).plans[0]));
            let share = analysis.stretches.iter().map(|each| each.least_ms).sum::<f64>() / analysis.total_ms.unwrap();
            assert!((0.98..1.0001).contains(&share), "{share}\n{shared}");
            assert_eq!(
                causes(&shared),
                analysis.hypotheses.iter().map(|each| each.cause).collect::<Vec<_>>(),
                "\n{shared}"
            );
        }
    }
}

#[test]
fn real_plans_get_the_cause_and_the_round_trip_that_they_were_made_with() {
    for case in &captured("diagnosed.txt")[1..] {
        let (truth, text) = case.split_once('\n').unwrap();
        let truth: Vec<_> = truth.split(' ').skip(1).collect();
        let first = causes(text).first().map_or("none".into(), |cause| serde_json::to_value(cause).unwrap());
        assert_eq!(first, truth[0], "\n{text}");
        if let Some(rtt_ms) = truth.get(1) {
            let plan = only_plan(text);
            let timed = Timed::of(&plan);
            let found = Network::fit(&timed, &sources::of(&timed), Default::default()).unwrap().rtt_ms;
            // The proxies' timers add up to 2 ms.
            assert!((0.0..2.0).contains(&(found - rtt_ms.parse::<f64>().unwrap())), "{found}\n{text}");
        }
    }
}
