//! One card of the plan diagram, with the label of the edge above it.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::app::use_page;
use crate::diagram::{Card, Figures, Site};
use crate::format::{bytes, counted, duration};

#[component]
pub fn PlanCard(
    card: Card,
    /// Whether the edge above crosses from one machine or thread to another.
    crosses: bool,
    /// The time that fills a card's bar.
    longest_ms: f64,
) -> impl IntoView {
    let page = use_page();
    let ids = StoredValue::new(card.ids.clone());
    let is_selected = move || page.selected.with(|selected| ids.read_value().iter().any(|id| selected.contains(id)));
    let select = move || page.select(page.focus.get_untracked(), ids.get_value());
    let on_key = move |event: KeyboardEvent| {
        let item = event_target::<HtmlElement>(&event);
        let go = |to: Option<web_sys::Element>| to.map(|to| to.unchecked_into::<HtmlElement>().focus());
        match event.key().as_str() {
            "Enter" | " " => select(),
            "Escape" => page.selected.set(Vec::new()),
            "ArrowDown" | "ArrowRight" => _ = go(item.next_element_sibling()),
            "ArrowUp" | "ArrowLeft" => _ = go(item.previous_element_sibling()),
            _ => return,
        }
        event.prevent_default();
    };

    let (site, border) = match card.site {
        Site::Coordinator => ("coordinator", ""),
        Site::Workers => ("workers", "queue"),
        Site::Shard => ("shard", "network"),
    };
    let is_idle = card.figures.is_some_and(|figures| figures.loops == 0);
    let flow = match card.figures {
        None => format!("about {}", counted(card.estimated_rows.round() as u64, "row")),
        Some(figures) if card.site == Site::Shard => counted(figures.messages, "round trip"),
        Some(_) if is_idle => "no rows".to_owned(),
        Some(figures) => format!("{} · {}", counted(figures.rows, "row"), bytes(figures.bytes)),
    };
    let flow = card.subplan.map(|name| name + ": ").unwrap_or_default() + &flow;
    let is_folded = card.ids.len() > 1;
    let title = if is_folded && card.site != Site::Shard {
        format!("{} × {}", card.ids.len(), card.title)
    } else {
        card.title
    };
    let class = format!("node {site}{}{}", if is_folded { " folded" } else { "" }, if is_idle { " idle" } else { "" });
    view! {
        <div
            class=class
            class:cap=card.is_cap
            style=format!("--x:{};--y:{};--depth:{}", card.column, card.level, card.depth)
            role="treeitem"
            aria-selected=move || is_selected().to_string()
            tabindex=if card.parent.is_none() { "0" } else { "-1" }
            on:click=move |_| select()
            on:keydown=on_key
        >
            {crosses.then(|| view! { <span class="border">{border}</span> })}
            <div class="card">
                <b>{title}</b>
                <code>{card.subtitle}</code>
                {card.figures.map(|figures| times(figures, card.site, longest_ms))}
            </div>
            {card.parent.map(|_| view! { <span class="flow">{flow}</span> })}
        </div>
    }
    // The macro does not know this attribute.
    .attr("aria-level", (card.depth + 1).to_string())
}

fn times(figures: Figures, site: Site, longest_ms: f64) -> impl IntoView {
    let waiting = if site == Site::Shard { ("in-flight", "net") } else { ("waiting", "wait") };
    let parts = [
        (("working", "work"), figures.work_ms),
        (waiting, figures.wait_ms),
        (("blocked", "blocked"), figures.blocked_ms),
    ];
    let parts = || parts.into_iter().filter(|((state, _), ms)| *ms > 0.0 || *state == "working");
    let bar = parts().map(|((state, _), ms)| {
        view! { <i class=state style=format!("width:{:.1}%", ms / longest_ms.max(f64::EPSILON) * 100.0)></i> }
    });
    // Three figures do not fit, so the least goes; the inspector has them all.
    let least = parts().map(|part| part.1).fold(f64::MAX, f64::min);
    let words: Vec<_> = parts()
        .filter(|part| parts().count() < 3 || part.1 > least)
        .map(|((_, word), ms)| format!("{word} {}", duration(ms)))
        .collect();
    let words = if figures.loops == 0 { "never executed".to_owned() } else { words.join(" · ") };
    view! { <span class="times">{words}</span><span class="meter">{bar.collect_view()}</span> }
}
