//! Everything that is known about the selected plan node.

use fanin_model::PlanNode;
use leptos::prelude::*;

use crate::app::use_page;
use crate::diagram::detail_text;
use crate::format::{bytes, count, counted, duration, number};

#[component]
pub fn Inspector() -> impl IntoView {
    let page = use_page();
    move || {
        let (ids, run) = (page.selected.get(), page.focused()?);
        let node = run.node(*ids.first()?)?;
        let among = if ids.len() > 1 { format!(", the first of {}", ids.len()) } else { String::new() };
        let heading = format!("{} {}{among}", node.title, node.target.as_deref().unwrap_or_default());
        let fact = |(name, value): (String, String)| view! { <div><dt>{name}</dt><dd>{value}</dd></div> };
        Some(view! {
            <section class="inspector" aria-label="Selected node" tabindex="0">
                <h2>{heading}</h2>
                <button class="link" on:click=move |_| page.selected.set(Vec::new())>"Close"</button>
                <dl>{facts(node).into_iter().map(fact).collect_view()}</dl>
            </section>
        })
    }
}

fn facts(node: &PlanNode) -> Vec<(String, String)> {
    let estimate = node.estimate;
    let mut facts = Vec::new();
    let mut add = |name: &str, value: String| facts.push((name.to_owned(), value));
    if let Some(actual) = node.actual.as_ref().filter(|actual| actual.loops > 0) {
        let mut rows = format!("{}, {}", count(actual.rows), bytes(actual.bytes));
        if actual.loops > 1 {
            rows += &format!(
                "; {} in each of {} loops",
                number(actual.rows as f64 / actual.loops as f64),
                count(actual.loops)
            );
        }
        add("Rows", rows);
        add("Working", duration(actual.work_ms));
        for (name, ms) in [("Waiting for input", actual.wait_ms), ("Blocked on output", actual.blocked_ms)] {
            if ms > 0.0 {
                add(name, duration(ms));
            }
        }
        add("With its children", duration(actual.total_ms));
        let messages = if node.server.is_some() { "Round trips" } else { "Messages" };
        let removed = actual.rows_removed + actual.rows_removed_by_join_filter;
        for (name, value) in [
            (messages, actual.messages),
            ("Rows removed", removed),
            ("Removed by hash join keys", actual.rows_removed_by_join_keys),
        ] {
            if value > 0 {
                add(name, count(value));
            }
        }
        if actual.peak_bytes > 0 {
            add("Peak memory", bytes(actual.peak_bytes));
        }
    }
    let rows = counted(estimate.rows.round() as u64, "row");
    add("Estimate", format!("{rows}, cost {:.2}..{:.2}", estimate.startup_cost, estimate.total_cost));
    if let Some(server) = &node.server {
        add("Connection", server.clone());
    }
    for reason in &node.why {
        add("Why not faster", reason.clone());
    }
    for property in &node.properties {
        add(&property.name, detail_text(&property.value));
    }
    facts
}
