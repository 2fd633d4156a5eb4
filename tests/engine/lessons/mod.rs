//! What each lesson is meant to teach, on the script that the page shows.

mod challenges;
mod course;
mod stops;
mod taught;

use fanin_course::script::lesson::Passage;
use fanin_course::script::{Outline, turn_knobs};

use crate::support::Database;
use taught::{lesson, lessons, script};

#[test]
fn async_is_not_parallel() {
    lesson(1, "").answers("No: async changes nothing").shows("tie and after.async_scans = 0");
    lesson(1, "partitions=1").shows("tie");
    let parallel = lesson(1, "workers=3").answers("No: async changes nothing").shows("faster and after.workers = 3");
    let without_async = lesson(1, "workers=3, enable_async_append=off");
    assert_eq!(parallel.number("after.total"), without_async.number("after.total"));
}

#[test]
fn one_remote_table_gains_only_by_asking_early() {
    lesson(2, "").answers("Nothing").shows("tie");
    let early = lesson(2, "fanin.protocol=presend").answers("A little");
    early.shows("before.total - after.total <= before.working and before.total - after.total > before.working * 0.9");
    lesson(2, "fanin.protocol=presend, fanin.row_time=0.1").answers("A lot");
}

#[test]
fn connections_set_the_concurrency() {
    lesson(3, "").answers("One at a time").shows("tie and after.async_scans = 4");
    let two = lesson(3, "connections=2").answers("Two").shows("faster");
    lesson(3, "connections=3").answers("Two or three").shows("after.at_once = 3");
    let four = lesson(3, "connections=4").answers("All four");
    assert!(four.number("after.total") < two.number("after.total") * 0.8);
}

#[test]
fn set_up_and_closing_stay_serial() {
    let four = lesson(4, "").answers("Faster, but by less").shows("before.total / after.total > 2.5");
    let four = four.shows("before.trips_in_a_row = 100 and after.trips_in_a_row = 37 and after.trips = 100");
    let four = four.shows("after.append_waiting > after.waiting * 0.99 and before.append_waiting = 0");
    let sixteen = lesson(4, "shards=16").shows("before.total / after.total < 5");
    let serial = "after.starting + after.closing";
    assert!(sixteen.number(serial) > four.number(serial) * 3.9);
    lesson(4, "enable_async_append=off").answers("No faster");
}

#[test]
fn workers_stop_helping_later_with_batches() {
    lesson(5, "percent=1").answers("Yes");
    lesson(5, "").answers("No").shows("after.messages = after.shipped and after.working > after.total * 0.9");
    let single = lesson(5, "percent=50");
    let batched = lesson(5, "percent=50, fanin.gather_batch_rows=256").shows("faster");
    assert!(batched.number("after.total") < single.number("after.total") * 0.9);
    lesson(5, "fanin.gather_batch_rows=256, percent=100").shows("slower");
    lesson(5, "workers=1").answers("A little, or not").explains("A lone worker");
    let first_row =
        |batch: u32| lesson(5, &format!("percent=0.1, fanin.gather_batch_rows={batch}")).number("after.first_row");
    assert!(first_row(4096) > first_row(1));
}

#[test]
fn the_slowest_shard_sets_the_finish() {
    let straggling = lesson(6, "").answers("The slowest").shows("after.total > before.total * 2.5");
    assert!(lesson(6, "rtt=2").number("after.total") > straggling.number("after.total") * 0.9);
    lesson(6, "enable_async_append=off").answers("The average").explains("A sync Append adds up");
    lesson(6, "fetch_size=5000").answers("The average").explains("Few FETCHes");
    lesson(6, "straggler=2").answers("The slowest");
}

#[test]
fn async_loses_under_a_small_limit() {
    lesson(7, "").answers("Sync").shows("before.cursors = 1 and after.cursors = 4 and after.rows = 10");
    lesson(7, "limit=2000").answers("Async");
}

#[test]
fn batching_beats_async_and_costs_memory() {
    let batched = lesson(8, "").answers("Yes").shows("after.async_scans = 0 and after.buffered > before.buffered * 2");
    lesson(8, "fetch_size=200").answers("No");
    assert!(lesson(8, "enable_async_append=on").number("after.total") < batched.number("after.total"));
}

#[test]
fn merge_append_is_synchronous() {
    let merged = lesson(9, "").answers("No").shows("slower and after.trips_in_a_row = after.trips");
    merged.shows("after.plan has 'Merge Append'");
    lesson(9, "fanin.protocol=presend").answers("Yes").explains("Merge Append is not async, but the 2018 patch");
    let sorted = lesson(9, "source=fetched").answers("Yes").shows("tie and after.first_row > before.first_row * 2");
    sorted.shows("after.plan has 'Sort' and after.plan lacks 'Merge Append'");

    let unordered = lesson(9, "order=/* no order */, jitter=5");
    let figures = unordered.figures();
    let [mut first, mut second] = [figures.before.unwrap(), figures.after].map(|record| record.rows.clone());
    assert_ne!(first, second);
    first.sort();
    second.sort();
    assert_eq!(first, second);
}

#[test]
fn shards_add_up_only_groups_of_the_partition_key() {
    lesson(10, "").answers("All 8,000").shows("after.async_scans = 0 and after.total > before.total * 2");
    lesson(10, "grouping=GROUP BY customer").answers("All 8,000").shows("slower");
    lesson(10, "grouping=GROUP BY store").answers("One from each").shows("after.total < before.total / 2");
}

#[test]
fn a_larger_buffer_only_holds_more_rows() {
    let fills = "tie and after.buffered > before.buffered * 3";
    let slow = lesson(11, "").answers("At about the same").shows(fills).shows("after.blocked > after.total");
    lesson(11, "source=remote").answers("At about the same").shows(fills);
    lesson(11, "source=remote, fanin.row_time=0").answers("Sooner");
    let slower = lesson(11, "fanin.row_time=0.01").shows(fills);
    assert!(slower.number("after.total") > slow.number("after.total") * 1.9);
}

#[test]
fn a_query_fails_whole_and_the_next_one_works() {
    for (fault, sqlstate) in [("error", "58030"), ("disconnect", "08006"), ("hang", "57014")] {
        lesson(12, &format!("fault={fault}"))
            .answers("An error")
            .shows(&format!("after.sqlstate = '{sqlstate}' and after.shipped > 1000 and after.rows = 0"))
            .shows("after.at_once > 1 and after.stopped > 0 and after.left_open = 0")
            .shows("next.succeeded and next.value = before.value");
    }
    let turns = [("fault", "hang"), ("statement_timeout", "0")].map(|(name, value)| (name.into(), value.into()));
    assert_eq!(Database::new().cancelled_when_stuck(&turn_knobs(&script(12), &turns)).sqlstate, "57014");
    lesson(12, "rtt=40").answers("An error").explains("statement_timeout runs out before");
    lesson(12, "fanin.protocol=pipelined").answers("The whole sum").explains("The fault never fires");
}

#[test]
fn times_and_gains_are_never_written_into_a_lesson() {
    let states_a_result = |passage: &&Passage| {
        let words = passage.text.split(['{', '}']).step_by(2);
        words.flat_map(|words| words.split(|c: char| c.is_ascii_digit()).skip(1)).any(|after_digit| {
            [" ms", "ms", " s ", "×", "%", " rows", " times"].iter().any(|unit| after_digit.starts_with(unit))
        })
    };
    assert!(states_a_result(&&Passage::read("It takes {a} and 370 ms.", 1)));
    for number in lessons() {
        let outline = Outline::of(&script(number));
        assert_eq!(outline.lesson.passages().find(states_a_result), None);
        assert_eq!(outline.broken_knobs, [0; 0]);
    }
}
