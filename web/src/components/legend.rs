//! The key to the states on screen, and the facts of the span under the pointer.

use leptos::prelude::*;

use super::stage::Viewport;
use crate::app::use_page;
use crate::run::Run;
use crate::timeline::{STATES, state_class, state_word};

#[component]
pub fn Legend() -> impl IntoView {
    let (page, viewport) = (use_page(), expect_context::<Viewport>());
    let entries = move || {
        let runs = page.runs.get();
        let spans = || runs.iter().filter_map(Run::trace).flat_map(|trace| &trace.lanes).flat_map(|lane| &lane.spans);
        let entry = |state| {
            view! {
                <li>
                    <svg aria-hidden="true"><rect class=state_class(state) width="100%" height="100%" /></svg>
                    {state_word(state)}
                </li>
            }
        };
        STATES.into_iter().filter(|state| spans().any(|span| span.state == *state)).map(entry).collect_view()
    };
    let facts = move || viewport.facts.get().unwrap_or("Point at a span to read it; click to select its node.".into());
    view! {
        <div class="legend">
            <ul aria-label="States">{entries}</ul>
            <p class="facts" class:hint=move || viewport.facts.with(Option::is_none)>{facts}</p>
        </div>
    }
}
