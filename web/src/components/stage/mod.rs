//! The timelines of the runs on screen, on one time axis.

mod axis;
mod footer;
mod gestures;
mod keys;
mod layers;
mod plot;
mod run_figure;
mod transport;
mod viewport;

use leptos::html::Div;
use leptos::prelude::*;

use super::width::track_width;
use crate::app::use_page;
pub use layers::swatch;
pub use transport::transport;
pub use viewport::{Viewport, use_viewport};

/// The width of the `.ruler` that tells how large the text is.
const RULER_EM: f64 = 10.0;

#[component]
pub fn Stage() -> impl IntoView {
    let (page, viewport) = (use_page(), use_viewport());
    // The style sheet decides the size of the text and the room for lanes; two hidden rulers measure them.
    let [em_ruler, room_ruler] = [(); 2].map(|()| NodeRef::<Div>::new());
    let (ems, room) = (RwSignal::new(130.0), RwSignal::new(247.0));
    track_width(em_ruler, ems);
    track_width(room_ruler, room);
    let em = Memo::new(move |_| ems.get().max(RULER_EM) / RULER_EM);

    let traced = Memo::new(move |_| viewport.scenes.read().iter().any(|scene| !scene.units.is_empty()));
    // Only plan nodes widen the names, so that the axis holds still as lanes fold.
    let longest_name = move || {
        let scenes = viewport.scenes.read();
        let letters = scenes.iter().flat_map(|scene| &scene.nodes).map(|node| node.name.len()).max();
        format!("--letters:{}", letters.unwrap_or(0).next_multiple_of(4))
    };
    let count = Memo::new(move |_| page.runs.with(Vec::len));
    let figures = move || Vec::from_iter((0..count.get()).map(|index| run_figure::run_figure(index, em, room)));
    let hidden_after = move || {
        (page.after_hidden() && page.is_asking()).then(|| {
            view! { <p class="withheld"><span class="side">"After"</span><span>"Hidden until you have made your prediction."</span></p> }
        })
    };
    let has_workload = Memo::new(move |_| page.runs.with(|runs| runs.iter().any(|run| run.record.workload.is_some())));
    let load = move || has_workload.get().then(|| crate::deferred::view(|deferred| (deferred.load)()));
    view! {
        <section class="stage" style=longest_name aria-label="Timeline">
            {load}
            <div class="rulers"><div class="ruler" node_ref=em_ruler></div><div class="room" node_ref=room_ruler></div></div>
            <div class="timelines" hidden=move || !traced.get()>
                {axis::axis(viewport, em)}
                <div class="runs">{figures}{hidden_after}</div>
                {footer::footer(viewport)}
            </div>
            <p class="empty" hidden=traced>"A timeline appears here when a statement runs a query."</p>
        </section>
    }
}
