//! What the runs on screen show, in words. Every figure here comes from their records.

use std::sync::Arc;

use fanin_course::script::difference::Difference;
use fanin_course::script::lesson::SIMULATED_TIE;
use fanin_model::{Clock, LaneKind, Record};

use crate::format::{counted, decimals, duration, number, percent};
use crate::run::{Run, node_name};

/// Fewer measured runs than this say too little about their spread.
const ENOUGH_SAMPLES: usize = 5;
/// Times from so few cannot be told apart if they differ by less than this share, or this many milliseconds.
const ASSUMED_NOISE: (f64, f64) = (0.15, 5.0);
/// Browsers round their clocks, by up to this much.
const TIMER_GRAIN_MS: f64 = 1.0;
/// A node that takes less of a run than this is not worth the headline.
const NOTABLE_SHARE: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Faster,
    Slower,
    Tie,
    WithinNoise,
    /// One of them gave no answer, so neither won.
    Failed,
}

pub fn change(before: &Run, after: &Run) -> Change {
    let (old, new) = (before.total_ms(), after.total_ms());
    let (gap, longer) = ((old - new).abs(), old.max(new));
    match after.record.clock {
        _ if before.record.error.is_some() || after.record.error.is_some() => Change::Failed,
        Clock::Real if gap <= noise_ms(before, after).max(longer * SIMULATED_TIE) => Change::WithinNoise,
        Clock::Virtual if gap <= longer * SIMULATED_TIE => Change::Tie,
        _ if new < old => Change::Faster,
        _ => Change::Slower,
    }
}

/// The largest gap between two medians that chance could explain: that at which the runs' ranges just meet.
pub fn noise_ms(before: &Run, after: &Run) -> f64 {
    if after.record.clock == Clock::Virtual {
        return 0.0;
    }
    let (quick, slow) = if before.total_ms() < after.total_ms() { (before, after) } else { (after, before) };
    let above = quick.samples.last().map_or(0.0, |slowest| slowest - quick.total_ms());
    let below = slow.samples.first().map_or(0.0, |quickest| slow.total_ms() - quickest);
    let is_known = quick.samples.len().min(slow.samples.len()) >= ENOUGH_SAMPLES;
    let least = if is_known { TIMER_GRAIN_MS } else { (slow.total_ms() * ASSUMED_NOISE.0).max(ASSUMED_NOISE.1) };
    least.max(above + below)
}

/// `371 to 380 ms`, if the run was repeated.
pub fn spread(run: &Run) -> Option<String> {
    let [quickest, .., slowest] = run.samples[..] else { return None };
    Some(format!("{} to {}\u{a0}ms", number(quickest), number(slowest)))
}

/// How the measured times on screen were taken.
pub fn sampling(runs: &[Run]) -> Option<String> {
    let count = runs.iter().map(|run| run.samples.len()).min().filter(|count| *count > 0)?;
    let spreads: Vec<_> = runs.iter().filter_map(spread).collect();
    let taken = match count {
        1 => "one run".to_owned(),
        _ => format!("median of {count} runs ({})", spreads.join(" and ")),
    };
    let cores = runs.iter().find_map(Run::trace).map(|trace| format!(" on {}", counted(trace.cores.into(), "core")));
    Some(taken + &cores.unwrap_or_default())
}

/// The sentence at the top of the page, and the end of it that is stressed.
pub fn headline(runs: &[Run], differences: &[Difference]) -> (String, String) {
    if let Some(words) = crate::load::headline(runs) {
        return words;
    }
    match runs {
        [before, after] if Arc::ptr_eq(&before.record, &after.record) => {
            (format!("Pinned at {}.", duration(before.total_ms())), "Now turn a knob, or edit the SQL.".to_owned())
        }
        [before, after] => comparison(before, after, &cause(before, after, differences)),
        [run] => single(run),
        _ => ("The script ran no statement.".to_owned(), String::new()),
    }
}

/// What a change in time is put down to. A gain that another protocol brings must not pass for PostgreSQL's, and the
/// protocol must not be credited with what something else did.
fn cause(before: &Run, after: &Run, differences: &[Difference]) -> String {
    let traces = before.trace().zip(after.trace()).filter(|_| after.lanes_of(LaneKind::Connection) > 0);
    let Some((old, new)) = traces.filter(|(old, new)| old.protocol != new.protocol) else { return after.label.clone() };
    let (alone, among_others) = match new.protocol.as_str() {
        "presend" => ("The 2018 patch", "the 2018 patch"),
        "pipelined" => ("fanin’s own pipeline", "fanin’s own pipeline"),
        _ => ("PostgreSQL 18’s protocol", "PostgreSQL 18’s protocol"),
    };
    // On one connection async overlaps nothing, and matters only if it changes what is sent.
    let has_async_scan = |run: &Run| run.nodes().iter().any(|node| node.title.starts_with("Async"));
    let is_async_idle = has_async_scan(before) == has_async_scan(after)
        || after.lanes_of(LaneKind::Connection) == 1 && old.round_trips == new.round_trips;
    let is_no_rival = |difference: &Difference| match difference.subject.as_str() {
        "fanin.protocol" => true,
        "enable_async_append" => is_async_idle,
        _ => false,
    };
    match differences.iter().all(is_no_rival) {
        true => alone.to_owned(),
        false => format!("{}, under {among_others},", after.label),
    }
}

fn comparison(before: &Run, after: &Run, name: &str) -> (String, String) {
    let (old, new) = (duration(before.total_ms()), duration(after.total_ms()));
    let ratio = before.total_ms() / after.total_ms().max(0.001);
    let times = |ratio: f64| decimals(ratio, if ratio < 10.0 { 1 } else { 0 });
    let share = percent((before.total_ms() - after.total_ms()).abs(), before.total_ms());
    let (verb, stress) = match change(before, after) {
        Change::Tie => return (format!("{name} takes {new}, against {old}:"), "no gain.".to_owned()),
        // A query that fails early has won nothing.
        Change::Failed if after.record.error.is_some() => return single(after),
        Change::Failed => return (format!("{name} takes {new},"), "where “before” fails.".to_owned()),
        Change::WithinNoise => return (format!("{new} against {old}:"), "no winner within the noise.".to_owned()),
        Change::Faster if ratio >= 1.5 => ("cuts", format!("{}× as fast.", times(ratio))),
        Change::Faster => ("cuts", format!("{share} less time.")),
        Change::Slower if ratio <= 0.5 => ("raises", format!("{}× as long.", times(1.0 / ratio))),
        Change::Slower => ("raises", format!("{share} more time.")),
    };
    (format!("{name} {verb} {old} to {new}:"), stress)
}

fn single(run: &Run) -> (String, String) {
    let (record, time) = (&run.record, duration(run.total_ms()));
    if let Some(error) = &record.error {
        let outcome = match error.detail.as_ref().is_some_and(|detail| detail.contains("half done")) {
            true => "and leaves its write half done.",
            false if run.is_write() || record.command == "COMMIT" => "and changes nothing.",
            false => "and gives no answer.",
        };
        return (format!("The statement fails after {time},"), outcome.to_owned());
    }
    let subject = match record.command.as_str() {
        "SELECT" if !record.columns.is_empty() => format!("{} in {time}", counted(record.row_count, "row")),
        "EXPLAIN" if record.trace.is_none() => {
            return ("The query was planned, and not run.".to_owned(), String::new());
        }
        "\\i" => {
            let (file, rows) = (record.file.as_deref().unwrap_or_default(), counted(record.row_count, "row"));
            return (format!("{file} is loaded,"), format!("with {rows}."));
        }
        command if run.is_write() => format!("{command} of {} took {time}", counted(record.row_count, "row")),
        command => format!("{command} took {time}"),
    };
    let Some(totals) = run.trace().and_then(|trace| trace.lanes.first()).map(|lane| lane.totals) else {
        return (format!("{subject}."), String::new());
    };
    let others = match (run.lanes_of(LaneKind::Connection), run.lanes_of(LaneKind::Worker)) {
        (0, 0) => return (format!("{subject},"), busiest(run).unwrap_or("with nobody to wait for.".to_owned())),
        (_, 0) => "shards",
        (0, _) => "workers",
        _ => "shards and workers",
    };
    let waiting = percent(totals.waiting + totals.starting + totals.closing, run.total_ms());
    (format!("{subject},"), format!("{waiting} of it waiting for {others}."))
}

fn busiest(run: &Run) -> Option<String> {
    let work = run.nodes().into_iter().filter_map(|node| Some((node, node.actual.as_ref()?.work_ms)));
    let (node, ms) = work.max_by(|a, b| a.1.total_cmp(&b.1))?;
    (ms >= run.total_ms() * NOTABLE_SHARE && ms > 0.0)
        .then(|| format!("{} of it in {}.", percent(ms, run.total_ms()), node_name(node)))
}

/// Names the protocol of the runs that reached a shard.
pub fn protocol(runs: &[Run]) -> Option<String> {
    let remote = runs.iter().filter(|run| run.lanes_of(LaneKind::Connection) > 0);
    let mut names: Vec<_> = remote.filter_map(Run::trace).map(|trace| protocol_name(&trace.protocol)).collect();
    names.dedup();
    (!names.is_empty()).then(|| format!("{} protocol", names.join(" → ")))
}

/// ` over fetch`, if a run's shards were reached by a real network.
pub fn transport(runs: &[Run]) -> &'static str {
    let lanes = || runs.iter().filter_map(Run::trace).flat_map(|trace| &trace.lanes);
    let uses = |transport| lanes().any(|lane| lane.transport.as_deref() == Some(transport));
    match (uses("fetch"), uses("websocket")) {
        (true, true) => " over fetch and WebSocket",
        (true, false) => " over fetch",
        (false, true) => " over WebSocket",
        (false, false) => "",
    }
}

fn protocol_name(setting: &str) -> &str {
    match setting {
        "postgres" => "PostgreSQL 18",
        "presend" => "2018 patch",
        "pipelined" => "fanin’s pipelined",
        other => other,
    }
}

/// Whether two runs gave the same answer, as far as their records can tell.
pub fn answers(before: &Record, after: &Record) -> Option<&'static str> {
    let sorted = |record: &Record| {
        let mut rows = record.rows.clone();
        rows.sort();
        rows
    };
    if [before, after].iter().any(|record| record.command == "EXPLAIN" || record.error.is_some()) {
        None
    } else if before.columns.is_empty() && after.columns.is_empty() && before.rows.is_empty() {
        (before.row_count == after.row_count && before.row_count > 0).then_some("same number of rows")
    } else if before.row_count != after.row_count {
        Some("different answers")
    } else if before.rows.len() as u64 != before.row_count {
        Some("same number of rows")
    } else if before.rows == after.rows {
        Some("same answer")
    } else if sorted(before) == sorted(after) {
        Some("same rows, in another order")
    } else {
        Some("different answers")
    }
}

/// Says so if a run had more processes than cores to put them on.
pub fn crowding(runs: &[Run]) -> Option<String> {
    runs.iter().rev().find_map(|run| {
        let (workers, cores) = (run.lanes_of(LaneKind::Worker) as u64, u64::from(run.trace()?.cores));
        let kind = if run.record.clock == Clock::Real { "core" } else { "simulated core" };
        (cores > 0 && workers > 0 && workers + 1 > cores).then(|| {
            format!("{} and the leader share {}, so they take turns.", counted(workers, "worker"), counted(cores, kind))
        })
    })
}

/// The `parallel_tuple_cost` at which PostgreSQL's model would predict a parallel run from a serial one.
pub fn implied_tuple_cost(serial: &Run, parallel: &Run) -> Option<f64> {
    /// With fewer rows, fixed costs would pass for the rows'.
    const LEAST_ROWS: u64 = 5000;
    let (trace, workers) = (parallel.trace()?, parallel.lanes_of(LaneKind::Worker));
    let is_local = parallel.lanes_of(LaneKind::Connection) == 0;
    if !is_local || serial.lanes_of(LaneKind::Worker) > 0 || workers == 0 || trace.rows_shipped < LEAST_ROWS {
        return None;
    }
    let cost_per_ms = serial.record.plan.as_ref()?.root.estimate.total_cost / serial.total_ms();
    let transfer_ms = parallel.total_ms() - serial.total_ms() / workers.min(trace.cores.max(1) as usize) as f64;
    Some(transfer_ms * cost_per_ms / trace.rows_shipped as f64).filter(|cost| cost.is_finite() && *cost > 0.0)
}

#[cfg(test)]
mod tests {
    use fanin_model::{Lane, Plan, PlanNode, Trace};

    use super::*;

    fn compare(clock: Clock, old: f64, new: f64) -> String {
        let run = |elapsed_ms| Run::new("Async", Record { clock, elapsed_ms, ..Record::default() });
        let (plain, stressed) = headline(&[run(old), run(new)], &[]);
        format!("{plain} {stressed}").replace('\u{a0}', " ")
    }

    #[test]
    fn gains_and_losses_are_both_told() {
        assert_eq!(compare(Clock::Virtual, 1000.0, 370.0), "Async cuts 1,000 ms to 370 ms: 2.7× as fast.");
        assert_eq!(compare(Clock::Virtual, 440.0, 640.0), "Async raises 440 ms to 640 ms: 45% more time.");
        assert_eq!(compare(Clock::Virtual, 850.0, 849.0), "Async takes 849 ms, against 850 ms: no gain.");
    }

    #[test]
    fn a_protocol_is_credited_alone_only_if_nothing_else_took_part() {
        let run = |protocol: &str, scan: &str, connections| {
            let (name, spans, totals) = Default::default();
            let lane = Lane { kind: LaneKind::Connection, name, transport: None, rtt_ms: None, spans, totals };
            let trace = Trace { protocol: protocol.into(), lanes: vec![lane; connections], ..Trace::default() };
            let plan = Plan { root: PlanNode { title: scan.into(), ..PlanNode::default() }, ..Plan::default() };
            Run::new("After", Record { plan: Some(plan), trace: Some(trace), ..Record::default() })
        };
        let (sync, not_sync) = ("Foreign Scan", "Async Foreign Scan");
        for (protocol, scan, connections, subject, credited) in [
            ("presend", not_sync, 1, "enable_async_append", "The 2018 patch"),
            ("presend", sync, 4, "enable_async_append", "The 2018 patch"),
            ("presend", not_sync, 4, "enable_async_append", "After, under the 2018 patch,"),
            ("presend", sync, 4, "Query", "After, under the 2018 patch,"),
            ("pipelined", sync, 1, "Round trip", "After, under fanin’s own pipeline,"),
            ("pipelined", sync, 4, "fanin.protocol", "fanin’s own pipeline"),
            ("postgres", not_sync, 4, "enable_async_append", "After"),
        ] {
            let differences = [Difference { subject: subject.into(), before: "a".into(), after: "b".into() }];
            let (before, after) = (run("postgres", sync, connections), run(protocol, scan, connections));
            assert_eq!(cause(&before, &after, &differences), credited);
        }
    }

    #[test]
    fn noise_has_no_winner() {
        assert!(compare(Clock::Virtual, 100.0, 92.0).ends_with("8% less time."));
        assert!(compare(Clock::Real, 100.0, 92.0).ends_with("no winner within the noise."));
        assert!(compare(Clock::Real, 3.0, 1.0).ends_with("no winner within the noise."));
    }

    #[test]
    fn repeats_have_a_winner_only_if_their_ranges_are_apart() {
        let run = |samples: [f64; 5]| Run {
            samples: samples.into(),
            ..Run::new("", Record { elapsed_ms: samples[2], ..Record::default() })
        };
        let before = run([98.0, 99.0, 100.0, 101.0, 150.0]);
        assert_eq!(change(&before, &run([90.0, 91.0, 92.0, 93.0, 97.0])), Change::Faster);
        assert_eq!(change(&before, &run([50.0, 51.0, 52.0, 53.0, 99.0])), Change::WithinNoise);
        assert_eq!(change(&before, &run([140.0, 200.0, 200.0, 200.0, 200.0])), Change::WithinNoise);
        assert_eq!(sampling(&[before]).unwrap(), "median of 5 runs (98 to 150\u{a0}ms)");
    }

    #[test]
    fn answers_are_compared_with_their_order() {
        let record = |values: &[&str], row_count| Record {
            rows: values.iter().map(|value| vec![Some(value.to_string())]).collect(),
            row_count,
            ..Record::default()
        };
        assert_eq!(answers(&record(&["1", "2"], 2), &record(&["2", "1"], 2)), Some("same rows, in another order"));
        assert_eq!(answers(&record(&["1", "2"], 2), &record(&["1", "3"], 2)), Some("different answers"));
        assert_eq!(answers(&record(&["1"], 9), &record(&["1"], 9)), Some("same number of rows"));
    }
}
