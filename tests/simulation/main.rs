//! Simulation testing: a seed decides a whole run on the virtual clock, faults and all, so any failure replays.
//!
//! `case` draws what to run, `wiretap` sits on every link to break it and to keep its `books`, and `trial` runs the
//! case and judges it. `FANIN_SEEDS=17..18` replays one seed, and prints its script.

mod books;
mod case;
mod heap;
mod query;
mod trial;
mod wiretap;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use case::Case;
use fanin::host::native::STACK_BYTES;
use trial::{Report, Violation};
use wiretap::Defect;

const USUAL_SEEDS: Range<u64> = 0..2000;

/// What the usual seeds must reach, or the harness has stopped testing it.
const EXPECTED: [&str; 19] = [
    "answered",
    "abandoned",
    "error 08006",
    "error 08P01",
    "error 22012",
    "error 53200",
    "error 57014",
    "error 58030",
    "Async Foreign Scan",
    "Broadcast Exchange",
    "Gather",
    "Gather Merge",
    "Merge Append",
    "Parallel Append",
    "Parallel Hash",
    "Repartition Exchange",
    "a rescanned shard",
    "a blocked worker",
    "a write",
];

fn chosen_seeds() -> Option<Range<u64>> {
    let text = std::env::var("FANIN_SEEDS").ok()?;
    let range = text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    Some(range.expect("FANIN_SEEDS should be like 0..1000"))
}

fn try_seed(seed: u64, defect: Option<Defect>) -> Result<Report, Violation> {
    let case = Case::draw(seed);
    let run = || catch_unwind(AssertUnwindSafe(|| trial::run(&case, defect))).unwrap_or(Err(Violation::Panic));
    let (outcome, kept_bytes) = heap::kept_by(run);
    let report = outcome?;
    // Whatever is made once and kept, such as a scratch buffer, shows the first time only.
    match if kept_bytes == 0 { 0 } else { heap::kept_by(run).1 } {
        ..=0 => Ok(report),
        bytes => Err(Violation::LeftBehind(format!("{bytes} bytes of the heap"))),
    }
}

/// How many seeds reached each thing, and those that failed.
#[derive(Default)]
struct Tally {
    reached: BTreeMap<&'static str, u64>,
    failures: Vec<(u64, Violation)>,
}

fn tally(seeds: impl Iterator<Item = u64>) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        match try_seed(seed, None) {
            Ok(report) => report.reached.iter().flatten().for_each(|what| *tally.reached.entry(what).or_default() += 1),
            Err(violation) => {
                println!("seed {seed}: {violation:?}");
                tally.failures.push((seed, violation));
            }
        }
    }
    tally
}

#[test]
fn every_run_gives_the_serial_answer_or_a_clean_error() {
    let seeds = chosen_seeds().unwrap_or(USUAL_SEEDS);
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let share = |first| {
        let seeds = seeds.clone().skip(first).step_by(threads);
        thread::Builder::new().stack_size(STACK_BYTES).spawn(|| tally(seeds)).unwrap()
    };
    let mut all = Tally::default();
    for share in (0..threads).map(share).collect::<Vec<_>>() {
        let share = share.join().unwrap();
        share.reached.into_iter().for_each(|(what, seeds)| *all.reached.entry(what).or_default() += seeds);
        all.failures.extend(share.failures);
    }
    println!("seeds {seeds:?} reached {:#?}", all.reached);
    if let Some((seed, violation)) = all.failures.first() {
        let (count, case) = (all.failures.len(), Case::draw(*seed));
        panic!("{count} failed. Replay the first with FANIN_SEEDS={seed}..{}\n{violation:?}\n{case}", seed + 1);
    }
    match chosen_seeds() {
        Some(seeds) if seeds.end - seeds.start == 1 => println!("{}", Case::draw(seeds.start)),
        Some(_) => {}
        None => EXPECTED.iter().for_each(|what| assert!(all.reached.contains_key(what), "no seed reached {what}")),
    }
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 0..20 {
        assert_eq!(try_seed(seed, None).unwrap().ended_at, try_seed(seed, None).unwrap().ended_at, "seed {seed}");
    }
}

/// The first of the usual seeds that fails with a defect planted. Without one they all pass.
fn caught(defect: Defect) -> Violation {
    let (seed, violation) = USUAL_SEEDS
        .into_iter()
        .find_map(|seed| Some((seed, try_seed(seed, Some(defect)).err()?)))
        .unwrap_or_else(|| panic!("{defect:?} went unnoticed"));
    println!("{defect:?} was caught by seed {seed}: {violation:?}");
    violation
}

#[test]
fn a_lost_wake_up_is_caught() {
    assert!(matches!(caught(Defect::LostWakeUp), Violation::Hang));
}

#[test]
fn a_doubled_batch_is_caught() {
    assert!(matches!(caught(Defect::DoubledBatch), Violation::WrongAnswer(_)));
}

#[test]
fn a_stale_row_after_a_rescan_is_caught() {
    assert!(matches!(caught(Defect::StaleRow), Violation::WrongAnswer(_)));
}

#[test]
fn a_leaked_credit_is_caught() {
    assert!(matches!(caught(Defect::LeakedCredit), Violation::Hang));
}

#[test]
fn a_missed_cancel_is_caught() {
    assert!(matches!(caught(Defect::MissedCancel), Violation::LeftBehind(_)));
}
