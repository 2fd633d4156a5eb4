//! The plan view: a tree of cards, the planner's reasons, and the facts of the selected node.

mod card;
mod inspector;
pub mod player;
mod reasons;
mod tree;

use std::sync::Arc;

use leptos::prelude::*;

use super::stage::use_viewport;
use crate::app::use_page;
use crate::diagram::{self, Process, facts::basis, status::statuses};
use crate::run::Run;
use crate::timeline::scene::Scene;

/// The plan of the run in focus, at the timeline's cursor.
#[component]
pub fn PlanDiagram() -> impl IntoView {
    let (page, viewport) = (use_page(), use_viewport());
    let run = Memo::new(move |_| page.focused().unwrap_or_else(|| Run::new("", Default::default())));
    let scene = player::focused_scene(page, viewport);
    view! {
        {player::player(viewport, scene)}
        <PlanView run selected=page.selected playback=(scene, viewport.cursor_ms) />
    }
}

/// A run's timeline, and the time at which to show it.
pub type Playback = (Memo<Option<Arc<Scene>>>, Memo<f64>);

/// Any plan. One that has times and no trace, as a pasted one has, is labelled as inferred.
#[component]
pub fn PlanView(
    #[prop(into)] run: Signal<Run>,
    selected: RwSignal<Vec<u32>>,
    #[prop(optional)] playback: Option<Playback>,
) -> impl IntoView {
    let folded = RwSignal::new(true);
    let cards = Memo::new(move |_| diagram::cards(&run.read(), folded.get()));
    let statuses = playback.map(|(scene, ms)| {
        Memo::new(move |_| scene.get().map(|scene| statuses(&cards.read(), &scene, ms.get())).unwrap_or_default())
    });
    let can_fold = move || !folded.get() || cards.read().iter().any(|card| card.ids.len() > 1);
    let caveat = move || {
        let (cards, run) = (cards.read(), run.read());
        let summed =
            if cards.iter().any(|card| card.process == Process::Workers) { "loops and workers" } else { "loops" };
        match basis(&run) {
            Some(basis) => format!("Each node’s own time, {basis}, and summed over {summed}."),
            None if cards.iter().any(|card| card.figures.is_some()) => "Run without timing.".to_owned(),
            None => "Not run: rows are estimates.".to_owned(),
        }
    };
    let is_empty = Memo::new(move |_| cards.with(Vec::is_empty));
    view! {
        <p class="empty" hidden=move || !is_empty.get()>"This statement has no plan."</p>
        <div class="plan-view" hidden=is_empty>
            {tree::tree(cards, selected, statuses)}
            {move || reasons::reasons(&run.read(), selected)}
            {move || inspector::inspector(&run.read(), selected)}
            <div class="footer">
                <span>{caveat}</span>
                <button hidden=move || !can_fold() on:click=move |_| folded.update(|folded| *folded = !*folded)>
                    {move || if folded.get() { "Unfold alike nodes" } else { "Fold alike nodes" }}
                </button>
            </div>
        </div>
    }
    .into_any()
}
