//! The timelines of the runs on screen, on one time axis.

use leptos::prelude::*;

use super::{legend::Legend, run_figure::RunFigure, width::track_width};
use crate::app::use_page;
use crate::format::duration;
use crate::run::Run;
use crate::timeline::scale::{Scale, Zoom};
use crate::timeline::tracks::is_split_by_node;

/// A tick this near the cursor gives way to the cursor's own label.
const CURSOR_ROOM_PX: f64 = 46.0;

/// What the timelines share.
#[derive(Clone, Copy)]
pub struct Viewport {
    pub extent_ms: Memo<f64>,
    pub zoom: RwSignal<Zoom>,
    pub scale: Memo<Scale>,
    /// Where the user last put the cursor, if they have.
    pub placed_ms: RwSignal<Option<f64>>,
    pub cursor_ms: Memo<f64>,
    /// The facts of the span that was last pointed at.
    pub facts: RwSignal<Option<String>>,
}

impl Viewport {
    fn new(width: RwSignal<f64>) -> Viewport {
        let page = use_page();
        let totals = move || page.runs.with(|runs| runs.iter().map(Run::total_ms).collect::<Vec<_>>());
        // An axis that shrank with the run would hide the very change that a drag is meant to show.
        let extent_ms = Memo::new(move |held: Option<&f64>| {
            let least = held.copied().filter(|_| page.dragging.get()).unwrap_or(0.001);
            totals().into_iter().fold(least, f64::max)
        });
        let (zoom, placed_ms, facts) = (RwSignal::new(Zoom::ALL), RwSignal::new(None), RwSignal::new(None));
        Effect::new(move || {
            page.runs.track();
            zoom.set(Zoom::ALL);
            placed_ms.set(None);
            facts.set(None);
        });
        let middle = move || totals().into_iter().reduce(f64::min).unwrap_or(0.0) * 0.55;
        Viewport {
            extent_ms,
            zoom,
            scale: Memo::new(move |_| Scale::new(extent_ms.get(), zoom.get(), width.get())),
            placed_ms,
            cursor_ms: Memo::new(move |_| placed_ms.get().unwrap_or_else(middle)),
            facts,
        }
    }

    /// Zooms about the cursor.
    pub fn magnify(self, factor: f64) {
        let anchor = self.cursor_ms.get_untracked() / self.extent_ms.get_untracked();
        self.zoom.update(|zoom| *zoom = zoom.magnified(factor, anchor));
    }
}

#[component]
pub fn Stage() -> impl IntoView {
    let page = use_page();
    let (axis, width) = (NodeRef::new(), RwSignal::new(700.0));
    track_width(axis, width);
    let viewport = Viewport::new(width);
    provide_context(viewport);

    let traced = Memo::new(move |_| page.runs.with(|runs| runs.iter().any(|run| run.trace().is_some())));
    let by_node = move || page.runs.with(|runs| runs.iter().any(is_split_by_node));
    let count = Memo::new(move |_| page.runs.with(Vec::len));
    let ticks = move || {
        let tick = |(x, text): (f64, String)| view! { <span style=format!("left:{x:.1}px")>{text}</span> };
        let scale = viewport.scale.get();
        let cursor = scale.x(viewport.cursor_ms.get());
        scale.ticks().into_iter().filter(|(x, _)| (x - cursor).abs() > CURSOR_ROOM_PX).map(tick).collect_view()
    };
    let cursor_style = move || {
        let (scale, ms) = (viewport.scale.get(), viewport.cursor_ms.get());
        if scale.shows(ms) { format!("left:{:.1}px", scale.x(ms)) } else { "display:none".to_owned() }
    };
    let unit = move || page.runs.with(|runs| runs.first().map(|run| format!("{} ms", run.record.clock.label())));
    let whole = move || viewport.zoom.get() == Zoom::ALL;
    let published = move || {
        let figures = page.outcome.get().map(|outcome| outcome.outline.published.clone()).unwrap_or_default();
        (!figures.is_empty()).then(|| {
            view! { <p class="published"><b>"On other machines, with other code. "</b>{figures.join(" ")}</p> }
        })
    };
    view! {
        <section class="stage" class:by-node=by_node aria-label="Timeline">
            <div class="timelines" hidden=move || !traced.get()>
                <div class="axis">
                    <span class="unit">{unit}</span>
                    <div class="ticks" node_ref=axis aria-hidden="true">
                        {ticks}
                        <b style=cursor_style>{move || duration(viewport.cursor_ms.get())}</b>
                    </div>
                    <div class="zoom">
                        <button aria-label="Zoom in" on:click=move |_| viewport.magnify(2.0)>"+"</button>
                        <button aria-label="Zoom out" disabled=whole on:click=move |_| viewport.magnify(0.5)>"−"</button>
                        <button disabled=whole on:click=move |_| viewport.zoom.set(Zoom::ALL)>"Fit"</button>
                    </div>
                </div>
                {move || (0..count.get()).map(|index| view! { <RunFigure index /> }).collect_view()}
                <Legend />
            </div>
            <p class="empty" hidden=traced>"A timeline appears here when a statement runs a query."</p>
            {published}
        </section>
    }
}
