//! The tables that the last run left: their columns, their sizes, and where their rows live.

use std::collections::BTreeSet;
use std::sync::Arc;

use fanin_model::TableSummary;
use leptos::prelude::*;

use super::contents::Contents;
use super::parts::{button, sentence};
use crate::app::{Page, glue, use_page};
use crate::cluster::family;
use crate::format::{count, counted};

/// Longer lists are drawn this many at a time.
const STEP: usize = 100;

type Tables = Arc<Vec<TableSummary>>;

#[component]
pub fn TableList() -> impl IntoView {
    let (page, search) = (use_page(), RwSignal::new(String::new()));
    let Contents { tables, is_busy, .. } = Contents::follow(page);
    let roots = Memo::new(move |_| {
        tables.with(|tables| tables.iter().flat_map(|all| all.iter()).filter(|table| table.depth == 0).count())
    });
    let list = move || {
        let Some(tables) = tables.get().filter(|tables| !tables.is_empty()) else {
            let words = match tables.with(Option::is_some) {
                _ if is_busy.get() => "The script is running.",
                true => "The script leaves no tables.",
                false => "Run the script to see its tables.",
            };
            return view! { <p class="empty">{words}</p> }.into_any();
        };
        let wanted = search.get().trim().to_lowercase();
        let has = |name: &str| name.to_lowercase().contains(&wanted);
        let matches = |table: &TableSummary| {
            has(&format!("{}.{}", table.schema, table.name)) || table.columns.iter().any(|column| has(&column.name))
        };
        let found: Vec<_> =
            (0..tables.len()).filter(|at| tables[*at].depth == 0 && family(&tables, *at).iter().any(matches)).collect();
        if found.is_empty() {
            view! { <p class="empty">"No table or column has that name."</p> }.into_any()
        } else {
            entries(tables, found)
        }
    };
    view! {
        <div class="footer above finder" hidden=move || roots.get() == 0>
            <span>{move || if roots.get() == 1 { "1 table or view".into() } else { format!("{} tables and views", count(roots.get() as u64)) }}</span>
            <input type="search" aria-label="Find a table or column" placeholder="Find a table or column" on:input=move |event| search.set(event_target_value(&event)) />
        </div>
        <div class="scroller tables" tabindex="0" role="region" aria-label="Tables">{move || loading_notices(page)}{list}</div>
    }
}

/// What the engine said of the files that the script included: for a dump, what it passed over.
fn loading_notices(page: Page) -> AnyView {
    let Some(outcome) = page.outcome.get() else { return ().into_any() };
    let last_notice =
        |record: &glue::RawRecord| Some(format!("{}: {}", record.file()?, sentence(record.notices()?.last()?)));
    let remarks = outcome.records.iter().filter(|record| record.command() == "\\i").filter_map(last_notice);
    remarks.map(|remark| view! { <p class="remark">{remark}</p> }).collect_view().into_any()
}

fn entries(tables: Tables, places: Vec<usize>) -> AnyView {
    let (shown, all) = (RwSignal::new(STEP), places.len());
    let more = move || {
        (shown.get() < all).then(|| {
            button(format!("Show more of the other {}", count((all - shown.get()) as u64)), "link", move || {
                shown.update(|shown| *shown += STEP)
            })
        })
    };
    let each = move || places[..shown.get().min(all)].to_vec();
    view! { <For each=each key=|at| *at children=move |at| entry(tables.clone(), at) />{more} }.into_any()
}

/// Its columns and partitions are drawn when it is first opened.
fn entry(tables: Tables, at: usize) -> AnyView {
    let (table, is_open) = (&tables[at], RwSignal::new(false));
    let facts: Vec<_> =
        table.row_count.map(|rows| counted(rows, "row")).into_iter().chain([home(family(&tables, at))]).collect();
    let (schema, name) = (format!("{}.", table.schema), table.name.clone());
    let inside = move || {
        let table = is_open.get().then(|| &tables[at])?;
        let columns = table
            .columns
            .iter()
            .map(|column| view! { <dt>{column.name.clone()}</dt><dd>{column.type_name.clone()}</dd> });
        let partitions =
            (at..at + family(&tables, at).len()).filter(|member| tables[*member].depth == table.depth + 1).collect();
        let columns = if table.depth > 0 {
            view! { <p>"It has its parent’s columns."</p> }.into_any()
        } else {
            view! { <dl>{columns.collect_view()}</dl> }.into_any()
        };
        Some((columns, entries(tables.clone(), partitions)))
    };
    view! {
        <details>
            <summary on:click=move |_| _ = is_open.try_maybe_update(|is_open| (!std::mem::replace(is_open, true), ()))>
                {schema}<b>{name}</b>" "<span>{facts.join(" · ")}</span>
            </summary>
            {inside}
        </details>
    }
    .into_any()
}

/// Where the rows of a table and its partitions live.
fn home(family: &[TableSummary]) -> String {
    let leaves: Vec<_> = family.iter().filter(|table| table.kind != "partitioned table").collect();
    let servers: BTreeSet<_> = leaves.iter().filter_map(|table| table.server.as_deref()).collect();
    let shards = match servers.first() {
        Some(server) if servers.len() == 1 => format!("on {server}"),
        _ => format!("on {} shards", count(servers.len() as u64)),
    };
    let place = match leaves.iter().any(|table| table.server.is_none()) {
        _ if servers.is_empty() => "here".into(),
        true => format!("here and {shards}"),
        false => shards,
    };
    match family[0].kind.as_str() {
        _ if family[0].distribution.as_deref() == Some("reference") => "here, and copied to every server".into(),
        "partitioned table" => format!("{} {place}", counted(leaves.len() as u64, "partition")),
        "table" | "foreign table" => place,
        kind => kind.into(),
    }
}
