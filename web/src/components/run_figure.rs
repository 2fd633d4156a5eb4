//! One run's timeline: its totals, its named tracks, and what it is doing at the cursor.

use fanin_model::LaneKind;
use leptos::prelude::*;

use super::{plot::Plot, stage::Viewport};
use crate::app::use_page;
use crate::format::{counted, duration};
use crate::run::Run;
use crate::timeline::moment;
use crate::timeline::tracks::{self, Rows, Track};

/// The height in pixels that the tracks below the coordinator's may fill, when there is one run and when two.
const ROOM_PX: [f64; 2] = [330.0, 100.0];

#[component]
pub fn RunFigure(index: usize) -> impl IntoView {
    let (page, viewport) = (use_page(), expect_context::<Viewport>());
    let run = Memo::new(move |_| {
        page.runs.with(|runs| runs.get(index).cloned()).unwrap_or_else(|| Run::new("", Default::default()))
    });
    let tracks = Memo::new(move |_| run.with(tracks::tracks));
    let paired = move || page.runs.with(Vec::len) > 1;
    let expanded = RwSignal::new(false);
    let rows = Memo::new(move |_| Rows::new(tracks.with(Vec::len), ROOM_PX[usize::from(paired())], expanded.get()));

    let column = move |text: fn(&Track) -> &String| {
        let rows = rows.get();
        let cell = |(position, track): (usize, &Track)| {
            let style = format!("top:{}px;line-height:{}px", rows.top(position), rows.bar_height(position));
            view! { <li style=style>{text(track).clone()}</li> }
        };
        let named = if rows.is_legible() { rows.count } else { 1 };
        tracks.with(|tracks| tracks.iter().take(named).enumerate().map(cell).collect_view())
    };
    let expander = move || {
        let caption = match (expanded.get(), rows.get().is_legible()) {
            (true, _) => "Fold lanes".to_owned(),
            (false, false) => format!("Name {}", counted(rows.get().count as u64 - 1, "lane")),
            (false, true) => return None,
        };
        Some(view! { <button class="link" on:click=move |_| expanded.update(|open| *open = !*open)>{caption}</button> })
    };
    let marks = move || {
        // Control comes back at the total, which is already in the caption.
        let mark = |(class, name, ms)| view! { <li class=class>{name}" "<b>{(class != "control").then(|| duration(ms))}</b></li> };
        run.with(marks).into_iter().map(mark).collect_view()
    };
    let crowd = move || (!rows.get().is_legible()).then(|| tracks.with(|tracks| crowd(&tracks[1..])));
    view! {
        <figure class="run" class:paired=paired>
            <figcaption>
                {move || paired().then(|| view! { <span class="side">{["Before", "After"][index.min(1)]}</span> })}
                <span class="name">{move || run.get().label}</span>
                <span class="total">{move || duration(run.get().total_ms())}</span>
                <span class="traffic">{move || run.with(traffic)}</span>
                <ul class="marks">{marks}</ul>
            </figcaption>
            <div class="tracks">
                <ul class="names">{move || column(|track| &track.name)}<li class="crowd">{crowd}</li></ul>
                <Plot index run tracks rows />
                <ul class="summaries">{move || column(|track| &track.summary)}</ul>
            </div>
            <p class="moment">
                <b>"At "{move || duration(viewport.cursor_ms.get())}</b>
                <span>{move || run.with(|run| moment::describe(run, viewport.cursor_ms.get()))}</span>
                {expander}
            </p>
        </figure>
    }
}

/// The times that are marked under the tracks: their class, name and time.
pub fn marks(run: &Run) -> Vec<(&'static str, &'static str, f64)> {
    let Some(trace) = run.trace() else { return Vec::new() };
    let first = trace.first_row_ms.map(|ms| ("first-row", "first row", ms));
    let rest = [("executed", "Execution Time", trace.executed_ms), ("control", "control back", trace.total_ms)];
    first.into_iter().chain(rest).collect()
}

fn traffic(run: &Run) -> String {
    let Some(trace) = run.trace() else { return String::new() };
    let counts = [(trace.round_trips, "round trip"), (trace.worker_messages, "message"), (trace.rows_shipped, "row")];
    let parts: Vec<_> = counts.into_iter().filter(|count| count.0 > 0).map(|(n, noun)| counted(n, noun)).collect();
    parts.join(" · ")
}

/// What stands in for the names of tracks that are too thin to carry them.
fn crowd(tracks: &[Track]) -> String {
    let kinds = [(Some(LaneKind::Connection), "connection"), (Some(LaneKind::Worker), "worker"), (None, "plan node")];
    let counts = kinds.map(|(kind, noun)| (tracks.iter().filter(|track| track.kind == kind).count() as u64, noun));
    counts.into_iter().filter(|count| count.0 > 0).map(|(n, noun)| counted(n, noun)).collect::<Vec<_>>().join(", ")
}
