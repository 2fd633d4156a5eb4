//! One machine of the map: what it holds, what it is doing at the cursor, and its part in the run.

use leptos::prelude::*;

use super::controls;
use crate::app::Page;
use crate::cluster::{Holding, Machine, traffic};
use crate::components::contents::Contents;
use crate::components::plan::Playback;
use crate::components::stage::swatch;
use crate::format::counted;

const MOST_HOLDINGS: usize = 6;

/// The coordinator has no playback, as the sentence above the map is about it.
pub fn card(page: Page, contents: Contents, machine: Memo<Machine>, playback: Option<Playback>) -> AnyView {
    let holdings = move || {
        let holdings = &machine.read().holdings;
        let rest = holdings.len().checked_sub(MOST_HOLDINGS).filter(|rest| *rest > 0);
        let rest = rest.map(|rest| fact(format!("and {}", counted(rest as u64, "smaller table")), String::new(), None));
        holdings.iter().take(MOST_HOLDINGS).map(holding).chain(rest).collect_view()
    };
    let run = playback.map(|(scene, ms)| {
        let status = Memo::new(move |_| Some(traffic::status(&*scene.get()?, &machine.read().name, ms.get())));
        let totals = move || {
            let totals = traffic::totals(&*scene.get()?, &machine.read().name);
            Some(totals.into_iter().map(|(name, value)| fact(name.to_owned(), value, None)).collect_view())
        };
        view! {
            <div class="part" hidden=move || status.with(Option::is_none)>
                <p class="doing">{move || status.get().map(|(phase, words)| (phase.map(swatch), words))}</p>
                <dl>{totals}</dl>
            </div>
        }
    });
    view! {
        <li class="machine" aria-label=move || machine.read().name.clone()>
            <p class="heading"><b>{move || machine.read().name.clone()}</b>" "<span>{move || machine.read().size()}</span></p>
            <dl>{holdings}</dl>
            {run}
            {move || controls::link(page, contents, &machine.read())}
        </li>
    }
    .into_any()
}

fn holding(holding: &Holding) -> AnyView {
    fact(format!("{}{}", holding.table, if holding.is_copy { " (copy)" } else { "" }), holding.size(), holding.keys())
}

fn fact(name: String, value: String, note: Option<String>) -> AnyView {
    view! { <div><dt>{name}</dt><dd>{value}</dd>{note.map(|note| view! { <dd class="keys">{note}</dd> })}</div> }
        .into_any()
}
