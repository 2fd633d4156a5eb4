//! The key to the states on screen, and the switches for other views of the same runs.

use leptos::prelude::*;

use super::{Viewport, swatch};
use crate::timeline::Phase;

pub fn footer(viewport: Viewport) -> AnyView {
    let entries = move || {
        let scenes = viewport.scenes.get();
        let shown = Phase::ALL.into_iter().filter(|phase| scenes.iter().any(|scene| scene.has(*phase)));
        let mut entries: Vec<_> = shown.map(|phase| (swatch(phase), phase.word())).collect();
        if scenes.iter().any(|scene| !scene.backlog.is_empty()) {
            entries.push((view! { <i class="swatch depth"></i> }.into_any(), "queue depth"));
        }
        entries.into_iter().map(|(sample, word)| view! { <li>{sample}{word}</li> }).collect_view()
    };
    let switch = |name: &'static str, on: RwSignal<bool>| {
        let flip = move |_| on.update(|on| *on = !*on);
        view! { <button role="switch" aria-checked=move || on.get().to_string() on:click=flip>{name}</button> }
    };
    view! {
        <div class="legend">
            <ul aria-label="States">{entries}<li><span class="mark control">"control back"</span></li></ul>
            <div class="views">
                <span class="unfold">{switch("Unfold", viewport.unfolded)}</span>
                {switch("Critical path", viewport.shows_chain)}
                {switch("Table", viewport.shows_table)}
            </div>
        </div>
    }
    .into_any()
}
