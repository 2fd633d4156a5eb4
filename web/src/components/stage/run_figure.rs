//! One run's timeline: its totals, its named tracks, and what it is doing at the cursor.

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;

use super::layers::{Label, labels, swatch};
use super::plot::Plot;
use super::use_viewport;
use crate::app::use_page;
use crate::format::duration;
use crate::run::Run;
use crate::timeline::chain::Sum;
use crate::timeline::tracks::{self, Track};
use crate::timeline::{moment, rows::Rows, scene::Scene, table};

/// The share of the stage's room that a run's lanes may fill, when it is alone and when it is one of two.
const ROOM_SHARE: [f64; 2] = [1.25, 0.5];
/// Unfolded lanes scroll in a window this high, and only those in it are drawn.
const WINDOW_EM: f64 = 26.0;

pub fn run_figure(index: usize, em: Memo<f64>, room_px: RwSignal<f64>) -> AnyView {
    let (page, viewport) = (use_page(), use_viewport());
    let scene = Memo::new(move |_| {
        let scene = viewport.scenes.with(|scenes| scenes.get(index).cloned());
        scene.unwrap_or_else(|| Arc::new(Scene::new(Run::new("", Default::default()))))
    });
    let is_paired = move || page.runs.with(Vec::len) > 1 || page.after_hidden();
    let room_em = Memo::new(move |_| room_px.get() / em.get() * ROOM_SHARE[usize::from(is_paired())]);
    let folded = Memo::new(move |_| tracks::tracks(&scene.get(), Rows::capacity(room_em.get())));
    let tracks = Memo::new(move |_| match viewport.unfolded.get() {
        true => tracks::tracks(&scene.get(), usize::MAX),
        false => folded.get(),
    });
    let scrolled = RwSignal::new(0.0);
    let rows = Memo::new(move |_| Rows::new(&tracks.read(), room_em.get(), em.get()));
    let window_px = move || room_em.get().max(WINDOW_EM) * em.get();
    let scrolls = Memo::new(move |_| rows.with(Rows::height) > window_px() + em.get());
    let visible = Memo::new(move |_| match scrolls.get() {
        true => rows.read().between(scrolled.get() - em.get(), scrolled.get() + window_px()),
        false => 0..rows.with(Rows::count),
    });
    let sentence = Memo::new(move |_| moment::describe(&scene.get(), viewport.cursor_ms.get()));
    let plot = Plot { page, viewport, index, scene, tracks, rows, visible, em, aim: RwSignal::default(), sentence };

    let window = NodeRef::<Div>::new();
    Effect::new(move || {
        let aim = plot.aim.get();
        if let Some(window) = window.get_untracked().filter(|_| aim.is_shown && aim.pointer_ms.is_none()) {
            let top = rows.read_untracked().band(aim.track).0;
            let least = untrack(|| top + 3.0 * em.get() - window_px());
            window.set_scroll_top(scrolled.get_untracked().max(least).min(top) as i32);
        }
    });
    let window_style = move || match scrolls.get() {
        true => format!("--plot:{}px;max-height:{}px;overflow:hidden auto", viewport.width.get(), window_px()),
        false => String::new(),
    };
    let column = move |text: fn(&Track) -> &String| {
        labels(move || {
            let (tracks, rows) = (tracks.read(), rows.read());
            let cell = |(position, track): (usize, &Track)| {
                let (top, height) = rows.band(position);
                let style = format!("top:{}px;height:{}px", top as i32, height as i32);
                let class = if track.is_inner {
                    "inner"
                } else if track.is_fold() {
                    "fold"
                } else {
                    ""
                };
                Label { class, style, text: text(track).clone() }
            };
            visible.get().filter_map(|position| Some((position, tracks.get(position)?))).map(cell).collect()
        })
    };
    let has_folds = Memo::new(move |_| folded.read().iter().any(Track::is_fold));
    let on_name = move |event: leptos::ev::MouseEvent| {
        if event_target::<web_sys::Element>(&event).class_name() == "fold" {
            viewport.unfolded.set(true);
        }
    };
    let heading = labels(move || heading(&scene.get(), is_paired().then_some(index)));
    let marks = labels(move || marks(&scene.get()));
    let moment = labels(move || {
        let time = format!("At {}", viewport.scale.get().time(viewport.cursor_ms.get()));
        vec![Label::plain("time", time), Label::plain("sentence", sentence.get())]
    });
    let summary = move || table::summary(&scene.get(), &tracks.read());
    view! {
        <figure class="run" class:foldable=has_folds>
            <figcaption>{heading}<span class="marks">{marks}</span></figcaption>
            <div
                class="tracks"
                node_ref=window
                style=window_style
                on:scroll=move |_| scrolled.set(window.get_untracked().map_or(0.0, |window| window.scroll_top().into()))
            >
                <div class="names" on:click=on_name>{column(|track| &track.name)}</div>
                {plot.view()}
                <div class="summaries">{column(|track| &track.summary)}</div>
            </div>
            <p class="moment">{moment}</p>
            {move || viewport.shows_chain.get().then(|| sum(&scene.get()))}
            <p class="summary" id=format!("timeline-summary-{index}") hidden=move || !viewport.shows_table.get()>{summary}</p>
            {move || viewport.shows_table.get().then(|| lane_table(&scene.get(), &tracks.read()))}
        </figure>
    }
    .into_any()
}

fn heading(scene: &Scene, side: Option<usize>) -> Vec<Label> {
    let run = &scene.run;
    let parts = [
        ("side", side.map_or("", |side| ["Before", "After"][side.min(1)]).to_owned()),
        ("name", run.caption()),
        ("total", duration(run.total_ms())),
        ("clock", run.record.label()),
        ("traffic", table::traffic(scene)),
    ];
    parts.into_iter().filter(|part| !part.1.is_empty()).map(|(class, text)| Label::plain(class, text)).collect()
}

fn marks(scene: &Scene) -> Vec<Label> {
    let mut marks = table::marks(scene);
    // Control comes back at the total, which is already in the heading.
    marks.pop();
    let (last, earlier): (Vec<_>, Vec<_>) = marks.into_iter().partition(|mark| mark.is_at_end(scene));
    let last = last.iter().map(|mark| mark.name).collect::<Vec<_>>().join(", ");
    let earlier = earlier.iter().map(|mark| Label::plain(mark.class, format!("{} {}", mark.name, duration(mark.ms))));
    earlier.chain((!last.is_empty()).then(|| Label::plain("mark control", last))).collect()
}

fn sum(scene: &Scene) -> Option<AnyView> {
    let Sum { parts, total, formula } = Sum::new(&scene.path, scene.run.trace()?);
    let part = |(name, phase, ms): (&'static str, _, String)| view! { <span class="part">{swatch(phase)}{name}" "<b>{ms}</b></span> };
    let caveat = scene.path.is_approximate.then_some(" (merged spans are shared out by their totals)");
    let view = view! {
        <div class="sum">
            <b class="time">"Critical path"</b>
            <p>{parts.into_iter().map(part).collect_view()}<span class="whole">"= "<b>{total}"\u{a0}ms"</b>{caveat}</span></p>
            {formula.map(|formula| view! { <span>"By hand"</span><p class="formula">{formula}</p> })}
        </div>
    };
    Some(view.into_any())
}

fn lane_table(scene: &Scene, tracks: &[Track]) -> AnyView {
    let mut rows = table::table(scene, tracks).into_iter();
    let name =
        format!("{} lanes, {} times{}", scene.run.label, scene.run.record.clock.label(), scene.run.record.for_whom());
    let head = rows.next().into_iter().flatten().map(|text| view! { <th scope="col">{text}</th> }).collect_view();
    let row = |mut cells: Vec<String>| {
        let name = cells.remove(0);
        view! { <tr><th scope="row">{name}</th>{cells.into_iter().map(|text| view! { <td>{text}</td> }).collect_view()}</tr> }
    };
    view! {
        <div class="lane-table" tabindex="0" role="region" aria-label=name>
            <table><thead><tr>{head}</tr></thead><tbody>{rows.map(row).collect_view()}</tbody></table>
        </div>
    }
    .into_any()
}
