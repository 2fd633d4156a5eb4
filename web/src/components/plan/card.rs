//! One card of the plan, with the label of the edge above it.

use std::ops::Range;

use leptos::prelude::*;

use crate::components::stage::swatch;
use crate::diagram::status::Status;
use crate::diagram::{Card, Process, words};
use crate::format::count;

/// What a card needs to know of the rest of the tree.
#[derive(Clone, Copy)]
pub struct Setting {
    pub index: usize,
    /// Its place among its siblings, from 1, and their number.
    pub place: (usize, usize),
    /// The time that fills a card's bar.
    pub longest_ms: f64,
    /// In order.
    pub selected: Memo<Vec<u32>>,
    pub statuses: Option<Memo<Vec<Status>>>,
    /// The cards that are in sight, or nearly. Only they follow the cursor.
    pub nearby: Memo<Range<usize>>,
}

pub fn card(card: &Card, Setting { index, place, longest_ms, selected, statuses, nearby }: Setting) -> AnyView {
    let ids = card.ids.clone();
    let is_selected = move || selected.with(|all| ids.iter().any(|id| all.binary_search(id).is_ok())).to_string();
    let process = match card.process {
        Process::Coordinator => "coordinator",
        Process::Workers => "workers",
        Process::Shard => "shard",
    };
    let marks =
        [(" folded", card.ids.len() > 1), (" idle", card.is_idle()), (" cap", card.is_cap), (" crosses", card.crosses)];
    let class = marks.iter().filter(|mark| mark.1).fold(format!("node {process}"), |class, mark| class + mark.0);
    let bars = words::split(card).into_iter().map(|(phase, _, ms)| {
        view! { <i class=phase.class() style=format!("width:{}%", (ms / longest_ms * 100.0).ceil() as u32)></i> }
    });
    let status = statuses.filter(|_| !card.is_idle()).map(|statuses| {
        let own = Memo::new(move |_| nearby.get().contains(&index).then(|| statuses.read().get(index).cloned())?);
        move || own.get().map(status)
    });
    view! {
        <div
            class=class
            style=format!("--x:{};--y:{};--depth:{}", card.column, card.level, card.depth)
            role="treeitem"
            data-card=index.to_string()
            aria-selected=is_selected
            aria-posinset=place.0.to_string()
            aria-setsize=place.1.to_string()
            tabindex=if index == 0 { "0" } else { "-1" }
        >
            <div class="card">
                <b>{card.title.clone()}</b>
                <code>{card.subtitle.clone()}</code>
                <span class="times">{words::times(card)}</span>
                <span class="meter">{bars.collect_view()}</span>
            </div>
            <span class="flow">{words::flow(card)}</span>
            {card.crosses.then(|| view! { <span class="border">{words::border(card)}</span> })}
            {status}
        </div>
    }
    // The macro does not know this attribute.
    .attr("aria-level", (card.depth + 1).to_string())
    .into_any()
}

fn status(Status { phase, text, queue }: Status) -> impl IntoView {
    let queue = queue.map(|(rows, percent)| {
        view! { <span class="queue" style=format!("--full:{percent}%")>{count(rows) + " unread"}</span> }
    });
    view! { <span class="status">{phase.map(swatch)}{text}</span>{queue} }
}
