//! The figures of an advice in words. Names stand between backticks.

use fanin_model::format::{counted, decimals, duration, number, percent};

use crate::advice::{Advice, Cell, Kind, Layout, NotRun};
use crate::findings::verdict::SKEWED;

/// A list is cut off after so many items.
const MOST_LISTED: usize = 12;

fn listed(items: Vec<String>, separator: &str) -> String {
    let more = items.len().checked_sub(MOST_LISTED).filter(|more| *more > 1);
    let shown = &items[..if more.is_some() { MOST_LISTED } else { items.len() }];
    shown.join(separator) + &more.map_or(String::new(), |more| format!("{separator}and {more} more"))
}

fn times(ratio: f64) -> String {
    format!(
        "{}×",
        if (0.095..9.95).contains(&ratio) {
            decimals(ratio, 1)
        } else if ratio < 1.0 {
            decimals(ratio, 3)
        } else {
            number(ratio.round())
        }
    )
}

pub fn conditions(advice: &Advice) -> String {
    let cluster = &advice.cluster;
    format!(
        "All times are {}, with {} shards {} away, under the protocol {}.",
        advice.label,
        cluster.shards,
        cluster.rtt,
        cluster.protocol.name()
    )
}

pub fn heading(layout: &Layout) -> String {
    let is_renamed = layout.is_own && layout.name.starts_with("By ");
    layout.name.clone() + if is_renamed { " (yours)" } else { "" }
}

/// A cell's time, and under that what it touched.
pub fn cell(layout: &Layout, cell: &Cell) -> [String; 2] {
    match cell.error {
        Some(_) => ["Fails".into(), String::new()],
        None if layout.is_one_machine() => [duration(cell.ms), String::new()],
        None if cell.shards == 0 => [format!("{} ({})", duration(cell.ms), times(cell.ratio)), "no shard".into()],
        None => [
            format!("{} ({})", duration(cell.ms), times(cell.ratio)),
            format!("{}, {}", counted(cell.shards as u64, "shard"), counted(cell.rows_moved, "row")),
        ],
    }
}

/// Why a cell is slower or fails, and what to change.
pub fn remark(cell: &Cell) -> Option<String> {
    let failure = cell
        .error
        .as_ref()
        .map(|error| format!("It fails with error {}: `{error}`", cell.sqlstate.as_deref().unwrap_or_default()));
    failure.or_else(|| Some(format!("{} {}", cell.cause.as_ref()?, cell.change.as_ref()?)))
}

/// The rows that sum the layouts up, each as its label and a short text for each layout.
pub fn summary(advice: &Advice) -> Vec<(String, Vec<String>)> {
    let row = |label: String, text: &dyn Fn(&Layout) -> String| (label, advice.layouts.iter().map(text).collect());
    let if_sharded = |layout: &Layout, text: String| if layout.is_one_machine() { "–".into() } else { text };
    let latency = |layout: &Layout| match (layout.p99_ms, advice.rate) {
        (Some(ms), _) => duration(ms),
        (None, Some(rate)) if layout.tps <= rate => "cannot keep up".into(),
        _ => "…".into(),
    };
    let skew = |layout: &Layout| {
        layout
            .skew
            .as_ref()
            .map_or("–".into(), |skew| format!("data {}, work {}", times(skew.data), times(skew.work)))
    };
    let wide =
        |layout: &Layout| percent(layout.multi_shard_writes.iter().fold(0.0, |sum, write| sum + write.share), 1.0);
    vec![
        row("Transactions a second".into(), &|layout| number(layout.tps) + if layout.ties { " (a tie)" } else { "" }),
        row(advice.rate.map_or("p99".into(), |rate| format!("p99 at {} a second", number(rate))), &latency),
        row("Skew".into(), &skew),
        row("Constraints lost".into(), &|layout| if_sharded(layout, layout.lost_constraints.len().to_string())),
        row("Writes to several machines".into(), &|layout| if_sharded(layout, wide(layout))),
    ]
}

/// What there is to say of one layout, each with its label.
pub fn facts(layout: &Layout) -> Vec<(&'static str, String)> {
    let tables = |kind| {
        let of_kind = layout.tables.iter().filter(|(_, placement)| placement.kind == kind && !layout.is_one_machine());
        let named =
            of_kind.map(|(name, it)| it.key.as_ref().map_or(format!("`{name}`"), |key| format!("`{name}` by `{key}`")));
        listed(named.collect(), ", ")
    };
    let failing = match layout.failing_share {
        0.0 => String::new(),
        share => format!(" That leaves out the {} of the transactions that fail.", percent(share, 1.0)),
    };
    let skew = layout.skew.iter().map(|skew| {
        let key = |key: &crate::advice::LargeKey| {
            format!(" `{} = {}` has {} of `{}`.", key.column, key.value, percent(key.share, 1.0), key.table)
        };
        let keys: String = skew.keys.iter().map(key).collect();
        let hint = if keys.is_empty() && skew.work >= SKEWED {
            " No key has many rows, so the workload favours some."
        } else {
            ""
        };
        format!(
            "The fullest server has {} its share of the data, and the busiest {} its share of the work.{keys}{hint}",
            times(skew.data),
            times(skew.work)
        )
    });
    let lost = layout
        .lost_constraints
        .iter()
        .map(|it| format!("{} `{}` on `{} ({})`", it.kind, it.name, it.table, it.columns.join(", ")));
    let wide = (layout.multi_shard_writes.iter()).map(|it| {
        format!(
            "`{}` to up to {} machines, in {} of all transactions",
            it.transaction,
            it.most_machines,
            percent(it.share, 1.0)
        )
    });
    let scaling = layout.scaling.iter().map(|scale| format!("{} on {}", number(scale.tps), scale.shards));
    let facts = [
        ("Distributed", tables(Kind::Distributed)),
        ("Reference tables", tables(Kind::Reference)),
        ("On the coordinator", tables(Kind::Local)),
        (
            "Throughput",
            format!(
                "{} transactions a second, with {} clients.{failing} {}",
                number(layout.tps),
                layout.clients,
                layout.bottleneck
            ),
        ),
        ("Skew", skew.collect()),
        ("No longer enforced", lost.collect::<Vec<_>>().join("; ")),
        ("Writes to several machines", listed(wide.collect(), "; ")),
        ("Transactions a second, by shards", scaling.collect::<Vec<_>>().join("; ")),
    ];
    facts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(label, text)| (label, text.trim_end().into()))
        .collect()
}

pub fn not_run(it: &NotRun) -> String {
    let reason =
        it.sqlstate.as_ref().map_or(it.reason.clone(), |sqlstate| format!("error {sqlstate}: `{}`", it.reason));
    format!("`{}`, {} of the workload: {reason}", it.transaction, percent(it.share, 1.0))
}

/// The remarks on a layout's cells, each with the numbers of the statements that it is about, from 1.
pub fn remarks(layout: &Layout) -> Vec<(String, String)> {
    let mut remarks = Vec::<(Vec<usize>, String, bool)>::new();
    for (cell, number) in layout.cells.iter().zip(1..) {
        match remark(cell).map(|text| (remarks.iter().position(|(_, known, _)| *known == text), text)) {
            Some((Some(at), _)) => remarks[at].0.push(number),
            Some((None, text)) => remarks.push((vec![number], text, cell.only_travels)),
            None => {}
        }
    }
    remarks.sort_by_key(|(_, _, only_travels)| *only_travels);
    let numbers = |all: Vec<usize>| all.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    remarks
        .into_iter()
        .map(|(all, text, _)| (format!("Statement{} {}", if all.len() > 1 { "s" } else { "" }, numbers(all)), text))
        .collect()
}

/// The stretches of a sentence, each with whether it stood between backticks.
pub fn stretches(sentence: &str) -> impl Iterator<Item = (&str, bool)> {
    sentence.split('`').zip([false, true].into_iter().cycle())
}
