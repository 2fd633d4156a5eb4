//! The rows themselves: where they live, and their way through the plan, one step at a time.

use fanin_model::rows::{RowTrace, SmallTable, TablePart};
use fanin_model::{Detail, PlanNode, Record};
use leptos::prelude::*;

use super::parts::button;
use super::segmented::Segmented;
use crate::app::use_page;
use crate::format::counted;
use crate::row_flow::{self, Chip, Lane, row_text};

const TRACE: &str = "SET fanin.trace_rows = on;\n";
/// A query whose nodes hand up more rows than this is not offered for watching.
const MOST_ROWS: u64 = 400;

/// Above a result: its rows' way there, or else the offer to trace that.
pub fn on_request() -> AnyView {
    let page = use_page();
    let is_traced = Memo::new(move |_| page.focused().is_some_and(|run| run.record.row_trace.is_some()));
    let is_small = move || {
        let rows = |node: &PlanNode| node.actual.as_ref().map_or(0, |actual| actual.rows + actual.rows_removed);
        let rows = page.focused().map_or(0, |run| run.record.nodes().into_iter().map(rows).sum());
        (2..=MOST_ROWS).contains(&rows) && page.embed.with(Option::is_none) && !page.outline.read().is_challenge()
    };
    let trace = move || {
        page.edit(TRACE.to_owned() + &page.script.get_untracked());
        page.run();
    };
    let shown = move || match is_traced.get() {
        true => RowByRow().into_any(),
        false => {
            is_small().then(|| view! { <p class="offer">{button("Watch row by row", "link", trace)}</p> }).into_any()
        }
    };
    shown.into_any()
}

#[component]
pub fn RowByRow() -> impl IntoView {
    let page = use_page();
    let run = Memo::new(move |_| page.focused());
    let record = move || run.get().map(|run| run.record).unwrap_or_default();
    let count = Memo::new(move |_| record().row_trace.as_ref().map_or(0, |trace| trace.steps.len()));
    // How many steps are done, or `None` once the query is.
    let done = RwSignal::new(None::<usize>);
    Effect::new(move || {
        run.track();
        done.set(None);
    });
    let go = move |steps: usize| done.set(Some(steps).filter(|steps| *steps <= count.get_untracked()));
    let place = move || done.get().unwrap_or(count.get() + 1);
    let machines = move || {
        let (record, runs) = (record(), page.runs.get());
        let earlier = runs
            .first()
            .filter(|first| Some(*first) != run.get().as_ref())
            .and_then(|it| it.record.row_trace.as_deref());
        Some(tables(&record, record.row_trace.as_ref()?, earlier))
    };
    let flow = move || {
        let record = record();
        let Some(trace) = &record.row_trace else {
            return view! { <p class="empty">"Rows are drawn for a query below "<code>{TRACE}</code></p> }.into_any();
        };
        let steps = &trace.steps[..place().min(trace.steps.len())];
        let lanes = row_flow::lanes(&record, steps).into_iter().map(lane).collect_view();
        view! { <ol class="flow" class:finished=done.get().is_none()>{lanes}</ol> }.into_any()
    };
    let sentence = move || {
        let record = record();
        let trace = record.row_trace.as_ref()?;
        Some(match done.get() {
            Some(steps) => {
                row_flow::sentence(&record, trace.steps.get(..steps)?).unwrap_or("No row has been read yet.".into())
            }
            None if trace.is_cut => format!("The query goes on. Only its first {} steps are drawn.", trace.steps.len()),
            None => {
                format!("The query gave {}. Press Step to follow it from the start.", counted(record.row_count, "row"))
            }
        })
    };
    view! {
        <div class="row-by-row">
            <div class="stepper">
                {button("Step", "primary", move || go(done.get_untracked().map_or(1, |steps| steps + 1)))}
                {button("Step back", "", move || go(untrack(place).saturating_sub(1)))}
                <input
                    type="range"
                    aria-label="Steps done"
                    min="0"
                    max=move || (count.get() + 1).to_string()
                    prop:value=move || place().to_string()
                    on:input=move |event| go(event_target_value(&event).parse().unwrap_or(0))
                />
                <div class="which" hidden={move || page.runs.with(Vec::len) < 2}>
                    <Segmented
                        name="Rows of"
                        captions=vec!["Before".into(), "After".into()]
                        chosen=page.focus.into()
                        on_choose=Callback::new(move |run| page.select(run, Vec::new()))
                    />
                </div>
                <p aria-live="polite">{sentence}</p>
            </div>
            <div class="scroller" tabindex="0" role="region" aria-label="Row by row">{machines}{flow}</div>
        </div>
    }
}

fn lane(Lane { depth, name, remark, chips }: Lane) -> AnyView {
    let chip = |Chip { text, is_dropped, is_current }| {
        let text = if is_dropped { view! { <del>{text}</del> }.into_any() } else { text.into_any() };
        view! { <li class:current=is_current>{text}</li> }
    };
    view! {
        <li style=format!("--depth:{depth}")>
            <p><b>{name}</b>" "<small>{remark}</small></p>
            <ul class="rows-here">{chips.into_iter().map(chip).collect_view()}</ul>
        </li>
    }
    .into_any()
}

/// Those that the plan reads, machine by machine. A join on a shard names no table, and then all are drawn.
fn tables(record: &Record, trace: &RowTrace, earlier: Option<&RowTrace>) -> Vec<AnyView> {
    let nodes = record.nodes();
    let is_read = |part: &TablePart| {
        nodes.iter().any(|node| node.detail("Relation Name") == Some(&Detail::Text(part.name.clone())))
    };
    let read: Vec<_> = trace.tables.iter().filter(|table| table.parts.iter().any(is_read)).collect();
    let is_asked = |server: &String| record.trace.iter().flat_map(|it| &it.lanes).any(|lane| lane.name == *server);
    let machine = |table: &SmallTable, server: &Option<String>| {
        let parts: Vec<_> = table.parts.iter().filter(|part| part.server == *server).collect();
        let chip = |row| {
            let has_moved = earlier.is_some_and(|earlier| trace.has_moved(earlier, &table.name, row));
            view! { <li class:moved=has_moved>{row_text(row)}{has_moved.then(|| view! { <span class="spoken">" (moved)"</span> })}</li> }
        };
        let rows = counted(parts.iter().map(|part| part.rows.len() as u64).sum(), "row");
        let is_idle = server.as_ref().is_some_and(|server| !is_asked(server));
        view! {
            <div class="holder" class:idle=is_idle>
                <p><b>{server.clone().unwrap_or("this machine".into())}</b>" "<small>{rows}{is_idle.then_some(", not asked")}</small></p>
                {parts.iter().map(|part| view! { <ul class="rows-here">{part.rows.iter().map(chip).collect_view()}</ul> }).collect_view()}
            </div>
        }
        .into_any()
    };
    let drawn = |table: &SmallTable| {
        let mut servers = Vec::new();
        for part in &table.parts {
            servers.extend((!servers.contains(&&part.server)).then_some(&part.server));
        }
        view! {
            <p><b>{table.name.clone()}</b>" "<small>{format!("({})", table.columns.join(", "))}</small></p>
            <div class="holders">{servers.into_iter().map(|server| machine(table, server)).collect_view()}</div>
        }
        .into_any()
    };
    if read.is_empty() { trace.tables.iter().map(drawn).collect() } else { read.into_iter().map(drawn).collect() }
}
