//! Puts the layouts in order, and says which to take and why.

use fanin_model::format::{duration, number, percent};

use crate::advice::{Advice, Layout, TIE};
use crate::trial::measure::Demand;

/// Data or work is skewed if a server has this many times its share.
pub const SKEWED: f64 = 1.5;

/// What the sentence needs to know of a layout, besides its figures.
pub struct Reasons<'a> {
    /// The mean transaction's.
    pub demand: &'a Demand,
    pub is_contended: bool,
}

fn are_tied(a: &Layout, b: &Layout) -> bool {
    a.tps.min(b.tps) >= (1.0 - TIE) * a.tps.max(b.tps) && a.failing_share == b.failing_share
}

fn is_skewed(layout: &Layout) -> bool {
    layout.skew.as_ref().is_some_and(|skew| skew.data >= SKEWED)
}

/// By throughput, after those that fail no statement. Of the sharded layouts that tie with the fastest of them, the
/// one comes first that spreads its data evenly, then the one that loses the fewest constraints, and then the one
/// that was proposed first.
pub fn rank(layouts: &mut [Layout]) {
    layouts.sort_by(|a, b| a.failing_share.total_cmp(&b.failing_share).then(b.tps.total_cmp(&a.tps)));
    let sharded: Vec<_> = (0..layouts.len()).filter(|at| !layouts[*at].is_one_machine()).collect();
    let tied = sharded.iter().copied().filter(|at| are_tied(&layouts[sharded[0]], &layouts[*at]));
    if let Some(best) =
        tied.min_by_key(|at| (is_skewed(&layouts[*at]), layouts[*at].lost_constraints.len(), layouts[*at].id))
    {
        layouts[sharded[0]..=best].rotate_right(1);
    }
    for at in 1..layouts.len() {
        layouts[at].ties = are_tied(&layouts[0], &layouts[at]);
    }
}

/// As the middle of a sentence has it.
fn called(layout: &Layout) -> String {
    match layout.name.strip_prefix("By ") {
        Some(rest) => format!("sharding by {rest}{}", if rest.contains(", with ") { "," } else { "" }),
        None => layout.name.to_lowercase(),
    }
}

pub fn recommendation<'a>(advice: &Advice, reasons: impl Fn(&Layout) -> Reasons<'a>) -> String {
    let (first, layouts) = (&advice.layouts[0], &advice.layouts);
    let alone = layouts.iter().find(|layout| layout.is_one_machine()).unwrap_or(first);
    let Some(sharded) = layouts.iter().find(|layout| !layout.is_one_machine()) else {
        return "Stay on one machine: no column has enough different values to shard by.".into();
    };
    let (rate, own) = (|layout: &Layout| format!("{} transactions a second", number(layout.tps)), reasons(sharded));
    let mut text = if are_tied(alone, sharded) {
        format!(
            "It is a tie: one machine reaches {}, and {} reaches {}. So shard only for room.",
            rate(alone),
            called(sharded),
            number(sharded.tps)
        )
    } else if first.is_one_machine() {
        let whole_ms = reasons(alone).demand.coordinator_ms;
        let cause = match () {
            () if sharded.failing_share > 0.0 => {
                format!("{} of the transactions fail there", percent(sharded.failing_share, 1.0))
            }
            () if own.is_contended => {
                "on a shard, transactions that change the same row fail and must be tried again".into()
            }
            () if own.demand.coordinator_ms > (1.0 - TIE) * whole_ms => format!(
                "the coordinator spends {} on passing a transaction on, where one machine runs it in {}",
                duration(own.demand.coordinator_ms),
                duration(whole_ms)
            ),
            () if sharded.skew.as_ref().is_some_and(|skew| skew.work >= SKEWED) => {
                "one server gets most of the work".into()
            }
            () => "its transactions wait for the network".into(),
        };
        format!(
            "Stay on one machine: it reaches {}, and the best sharded layout {}, because {cause}. If the data must be spread, {} is best.",
            rate(alone),
            number(sharded.tps),
            called(sharded)
        )
    } else {
        let share = |is_counted: fn(usize) -> bool| -> f64 {
            advice
                .statements
                .iter()
                .zip(&first.cells)
                .filter(|(_, cell)| is_counted(cell.shards))
                .map(|(it, _)| it.share)
                .sum()
        };
        format!(
            "{}: it reaches {}, {} times what one machine does, because the shards take over {} of the work, and {} of the statements need at most one of them.",
            first.name.strip_prefix("By ").map_or("Keep your layout".into(), |rest| format!("Shard by {rest}")),
            rate(first),
            fanin_model::format::decimals(first.tps / alone.tps.max(1e-9), 1),
            percent(own.demand.share_on_shards(), 1.0),
            percent(share(|shards| shards <= 1), share(|_| true)),
        )
    };
    if let Some(rival) = layouts.iter().find(|it| it.id != sharded.id && !it.is_one_machine() && are_tied(it, sharded))
    {
        text += &format!(" That ties with {}.", called(rival).trim_end_matches(','));
    }
    let left_out: f64 = advice.not_run.iter().map(|it| it.share).sum();
    if left_out > 0.0 {
        text += &format!(" {} of the workload could not be run.", percent(left_out, 1.0));
    }
    text
}
