//! A workload in words, and its distribution of latencies as bars.

use fanin_course::script::lesson::SIMULATED_TIE;
use fanin_model::workload::{Histogram, Workload};

use crate::format::{counted, decimals, duration, number};
use crate::run::Run;

fn throughput(workload: &Workload) -> String {
    format!("{}\u{a0}tps", number(workload.all.tps))
}

/// The sentence and its stressed end. `None` unless the last run is a workload.
pub fn headline(runs: &[Run]) -> Option<(String, String)> {
    let (run, earlier) = runs.split_last()?;
    let (after, before) =
        (run.record.workload.as_deref()?, earlier.first().and_then(|run| run.record.workload.as_deref()));
    let p99 = |workload: &Workload| duration(workload.all.latency_ms.p99);
    let clients = counted(after.clients.into(), "client");
    let Some(before) = before.filter(|before| before.all.tps > 0.0 && after.all.tps > 0.0) else {
        return Some(match after.all.transactions {
            0 => (format!("With {clients},"), "no transaction succeeds.".into()),
            _ => (format!("{} with {clients},", throughput(after)), format!("and p99 is {}.", p99(after))),
        });
    };
    let ratio = after.all.tps / before.all.tps;
    let tail = format!("p99 goes from {} to {}.", p99(before), p99(after));
    Some(match (ratio - 1.0).abs() <= SIMULATED_TIE.max(0.02) {
        true => (format!("{} gives the same {}:", run.label, throughput(after)), tail),
        false => (
            format!("{} gives {}, against {}:", run.label, throughput(after), throughput(before)),
            format!("{}×, and {tail}", decimals(ratio, if ratio < 10.0 { 2 } else { 0 })),
        ),
    })
}

/// Places and lengths are shares of the plot.
pub struct Distribution {
    /// Each with its left edge, its width, its height, and its words.
    pub bars: Vec<(f64, f64, f64, String)>,
    /// The percentiles, each with its place.
    pub marks: Vec<(f64, &'static str)>,
    pub ends: [String; 2],
}

impl Distribution {
    /// Time is logarithmic. So are the counts, or the tail could not be seen. `all` are the workloads that share the axis.
    pub fn of(workload: &Workload, all: &[&Workload]) -> Distribution {
        let bounds = all.iter().flat_map(|workload| &workload.distribution).map(|(bound, _)| *bound);
        let (least, most) = bounds.fold((f64::MAX, 0.0f64), |(least, most), bound| (least.min(bound), most.max(bound)));
        // A narrow distribution must look narrow.
        let margin = (4.0 * least / most).sqrt().max(1.15);
        let (from, to) = (least / margin, most * margin);
        let place = |ms: f64| ((ms / from).ln() / (to / from).ln()).clamp(0.0, 1.0);
        let tallest = workload.distribution.iter().map(|(_, count)| *count).max().unwrap_or(1) as f64;
        let bar = |&(bound, count): &(f64, u64)| {
            let start = Histogram::bar_start(bound);
            let words = format!("{} from {} to {}", counted(count, "transaction"), duration(start), duration(bound));
            (place(start), place(bound) - place(start), (count as f64).ln_1p() / tallest.ln_1p(), words)
        };
        let latency = workload.all.latency_ms;
        let mut marks = vec![(place(latency.p50), "p50"), (place(latency.p99), "p99")];
        if marks[1].0 - marks[0].0 < 0.12 {
            marks = vec![(marks[1].0, "p50, p99")];
        }
        Distribution { bars: workload.distribution.iter().map(bar).collect(), marks, ends: [from, to].map(duration) }
    }
}
