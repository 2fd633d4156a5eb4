//! The timeline's cursor once more, above the plan or the map, which are often on screen when the timeline is not.

use std::sync::Arc;

use leptos::prelude::*;

use crate::app::Page;
use crate::components::stage::{Viewport, transport};
use crate::timeline::{moment, scene::Scene};

const STOPS: f64 = 500.0;

/// That of the run in focus, if it has a timeline.
pub fn focused_scene(page: Page, viewport: Viewport) -> Memo<Option<Arc<Scene>>> {
    Memo::new(move |_| {
        let run = page.focused()?;
        viewport.scenes.read().iter().find(|scene| scene.run == run && !scene.units.is_empty()).cloned()
    })
}

pub fn player(viewport: Viewport, scene: Memo<Option<Arc<Scene>>>) -> AnyView {
    let total_ms = move || scene.get().map_or(1.0, |scene| scene.run.total_ms());
    let time = move || viewport.scale.get().time(viewport.cursor_ms.get());
    let sentence = move || scene.get().map(|scene| moment::describe(&scene, viewport.cursor_ms.get()));
    let scrub = move |event| {
        let stop = event_target::<web_sys::HtmlInputElement>(&event).value_as_number();
        viewport.place(stop / STOPS * untrack(total_ms));
    };
    view! {
        <div class="plan-player" hidden=move || scene.with(Option::is_none)>
            {transport(viewport)}
            <input
                type="range"
                aria-label="Time"
                max=STOPS.to_string()
                aria-valuetext=move || (!viewport.playing.get()).then(time)
                prop:value=move || (viewport.cursor_ms.get() / total_ms() * STOPS).to_string()
                on:input=scrub
            />
            <p><b>"At "{time}</b>" "{sentence}</p>
        </div>
    }
    .into_any()
}
