//! Before against after, as tables: what differs, and what that did to the totals.

use fanin_model::critical::CriticalPath;
use fanin_model::workload::Workload;
use fanin_model::{Clock, Trace};
use leptos::prelude::*;

use crate::app::use_page;
use crate::format::{bytes, count, counted, duration, number, percent};
use crate::run::Run;
use crate::verdict::{self, Change};

/// Pasting another script makes a difference of every line.
const MOST_DIFFERENCES: usize = 100;

type Row = [String; 4];

#[component]
pub fn Compare() -> impl IntoView {
    let page = use_page();
    let tables = move || {
        let [before, after] = &page.runs.get()[..] else {
            let text = match page.after_hidden() {
                true => "Make your prediction first.",
                false => "There is only one run. Pin it as “before”, then turn a knob or edit the SQL.",
            };
            return view! { <p class="empty">{text}</p> }.into_any();
        };
        let differences = page.differences.get();
        let heading = match differences.len() {
            0 => "Nothing differs between the two".to_owned(),
            all @ ..=MOST_DIFFERENCES => counted(all as u64, "difference"),
            all => format!("The first {MOST_DIFFERENCES} of {}", counted(all as u64, "difference")),
        };
        let listed = differences.into_iter().take(MOST_DIFFERENCES);
        let listed = listed.map(|found| vec![found.subject, found.before, found.after]).collect();
        let [earlier, later] = [before, after].map(|run| run.record.label());
        let clock = if earlier == later { later } else { format!("{earlier}, then {later}") };
        let answers = verdict::answers(&before.record, &after.record).unwrap_or("no two results to compare");
        let cost = verdict::implied_tuple_cost(before, after).map(|cost| {
            view! { <p>"This implies a "<code>"parallel_tuple_cost"</code>{format!(" of {}, where the default is 0.1.", number(cost))}</p> }
        });
        view! {
            {table("differences", heading, &["What", "Before", "After"], listed)}
            {table("totals", format!("Totals, {clock}"), &["Figure", "Before", "After", "Change"], load(before, after).unwrap_or_else(|| totals(before, after)))}
            <p hidden=after.record.workload.is_some()><b>"Result: "</b>{answers}"."</p>
            {cost}
        }
        .into_any()
    };
    view! { <div class="scroller compare" tabindex="0" role="region" aria-label="Before and after">{tables}</div> }
}

fn table(class: &'static str, caption: String, headings: &[&'static str], rows: Vec<Vec<String>>) -> AnyView {
    let row = |mut cells: Vec<String>| {
        let name = cells.remove(0);
        view! { <tr><th scope="row">{name}</th>{cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr> }
    };
    view! {
        <table class=class>
            <caption>{caption}</caption>
            <thead hidden=rows.is_empty()><tr>{headings.iter().map(|text| view! { <th>{*text}</th> }).collect_view()}</tr></thead>
            <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

fn totals(before: &Run, after: &Run) -> Vec<Vec<String>> {
    let both = |name: &str, cell: &dyn Fn(&Run) -> Option<String>, change: String| -> Row {
        let cell = |run| cell(run).unwrap_or_else(|| "–".to_owned());
        [name.to_owned(), cell(before), cell(after), change]
    };
    let counts = |name: &str, figure: fn(&Trace) -> u64, text: fn(u64) -> String| {
        let figures = before.trace().map(figure).zip(after.trace().map(figure));
        let change = figures.map(|(old, new)| change(old as f64, new as f64)).unwrap_or_default();
        both(name, &|run| run.trace().map(figure).map(text), change)
    };
    let is_measured = after.record.clock == Clock::Real;
    let total_change = match verdict::change(before, after) {
        Change::WithinNoise => "within the noise".to_owned(),
        Change::Failed => "a query failed".to_owned(),
        _ => change(before.total_ms(), after.total_ms()),
    };
    let first_row = |run: &Run| run.trace()?.first_row_ms;
    // The spread is known only for the totals.
    let first_rows = first_row(before).zip(first_row(after)).filter(|_| !is_measured);
    let first_row_change = first_rows.map(|(old, new)| change(old, new)).unwrap_or_default();

    let mut rows = vec![both("Total time", &|run| Some(duration(run.total_ms())), total_change)];
    if is_measured {
        rows.push(both("Quickest to slowest", &verdict::spread, String::new()));
        rows.push(both("Runs", &|run| Some(count(run.samples.len() as u64)), String::new()));
    }
    rows.extend([
        both("Time to the first row", &|run| first_row(run).map(duration), first_row_change),
        counts("Round trips", |trace| trace.round_trips, count),
        counts("Round trips in a row", |trace| CriticalPath::of(trace).trips_in_a_row(), count),
        counts("Messages from workers", |trace| trace.worker_messages, count),
        counts("Rows shipped", |trace| trace.rows_shipped, count),
        counts("Bytes shipped", |trace| trace.bytes_shipped, bytes),
        counts("Peak buffered rows", |trace| trace.peak_buffered_rows, count),
        counts("Peak memory", |trace| trace.peak_memory_bytes, bytes),
    ]);
    rows.into_iter().map(Vec::from).collect()
}

fn change(old: f64, new: f64) -> String {
    match () {
        _ if old == new => "same".to_owned(),
        _ if old == 0.0 => "more".to_owned(),
        _ if new >= old * 2.0 => format!("{:.1}×", new / old),
        _ if new > old => format!("{} more", percent(new - old, old)),
        _ if new > 0.0 && new < old * 0.01 => "over 99% less".to_owned(),
        _ => format!("{} less", percent(old - new, old)),
    }
}

/// `None` unless both are workloads.
fn load(before: &Run, after: &Run) -> Option<Vec<Vec<String>>> {
    let [before, after] = [before, after].map(|run| run.record.workload.as_deref());
    let row = |name: &str, figure: fn(&Workload) -> f64, text: fn(f64) -> String| {
        let (old, new) = (figure(before?), figure(after?));
        let change = if old > 0.0 { format!("{}×", number(new / old)) } else { String::new() };
        Some(vec![name.to_owned(), text(old), text(new), change])
    };
    let rows = [
        row("Transactions a second", |it| it.all.tps, number),
        row("Latency, p50", |it| it.all.latency_ms.p50, duration),
        row("Latency, p95", |it| it.all.latency_ms.p95, duration),
        row("Latency, p99", |it| it.all.latency_ms.p99, duration),
        row("Failed", |it| it.all.failed as f64, |failed| count(failed as u64)),
    ];
    rows.into_iter().collect()
}
