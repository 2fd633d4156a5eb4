//! The bars of one run, and the pointer and keys that move the cursor over them.

use std::collections::BTreeMap;
use std::fmt::Write;

use fanin_model::{Span, State};
use leptos::ev::{KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};
use leptos::html::Div;
use leptos::prelude::*;

use super::{run_figure::marks, stage::Viewport};
use crate::app::use_page;
use crate::format::duration;
use crate::run::Run;
use crate::timeline::bars::{bars, visible};
use crate::timeline::captions::captions;
use crate::timeline::scale::{Scale, Zoom};
use crate::timeline::tracks::{Rows, Track, span_at};
use crate::timeline::{moment, state_class};
use crate::verdict::{Change, change};

/// A press that moves further than this pans the view, and is not a click.
const DRAG_PX: f64 = 4.0;

#[component]
pub fn Plot(index: usize, run: Memo<Run>, tracks: Memo<Vec<Track>>, rows: Memo<Rows>) -> impl IntoView {
    let (page, viewport) = (use_page(), expect_context::<Viewport>());
    let (element, scale) = (NodeRef::<Div>::new(), viewport.scale);
    let track = RwSignal::new(0);
    // Where the pointer went down, and the view at that time.
    let press = StoredValue::new(None::<(f64, Zoom)>);

    let span_under_cursor = move || {
        let ms = viewport.cursor_ms.get_untracked();
        tracks.with_untracked(|tracks| {
            let track = tracks.get(track.get_untracked())?;
            Some((track.name.clone(), span_at(&track.spans, ms)?.clone()))
        })
    };
    let point = move |ms: f64, row: usize| {
        viewport.placed_ms.set(Some(ms));
        track.set(row);
        let facts = |(name, span)| format!("{name}: {}", moment::span_facts(&run.get_untracked(), &span));
        viewport.facts.set(span_under_cursor().map(facts));
    };
    let select = move || page.select(index, span_under_cursor().and_then(|(_, span)| span.node).into_iter().collect());
    let point_at = move |event: &MouseEvent| {
        let Some(frame) = element.get_untracked().map(|element| element.get_bounding_client_rect()) else { return };
        let (scale, rows) = (scale.get_untracked(), rows.get_untracked());
        // Large screens magnify the page, so the frame's pixels are not the plot's.
        let x = ((f64::from(event.client_x()) - frame.left()) / frame.width()).clamp(0.0, 1.0) * scale.width;
        let y = (f64::from(event.client_y()) - frame.top()) / frame.height() * rows.height();
        point(scale.ms(x), rows.track_at(y));
    };

    let on_move = move |event: PointerEvent| match press.get_value() {
        Some((x, zoom)) if zoom != Zoom::ALL && event.buttons() != 0 => {
            viewport.zoom.set(zoom.panned((x - f64::from(event.client_x())) / scale.get_untracked().width));
        }
        _ => point_at(&event),
    };
    let on_up = move |event: PointerEvent| {
        if press.get_value().is_some_and(|(x, _)| (x - f64::from(event.client_x())).abs() < DRAG_PX) {
            point_at(&event);
            select();
        }
        press.set_value(None);
    };
    let on_wheel = move |event: WheelEvent| {
        if event.ctrl_key() || event.meta_key() {
            event.prevent_default();
            viewport.magnify((-event.delta_y().clamp(-50.0, 50.0) / 100.0).exp());
        }
    };
    let on_key = move |event: KeyboardEvent| {
        let (ms, row) = (viewport.cursor_ms.get_untracked(), track.get_untracked());
        let step = |forward| tracks.with_untracked(|tracks| neighbour(&tracks.get(row)?.spans, ms, forward));
        match event.key().as_str() {
            _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
            "ArrowRight" => point(step(true).unwrap_or(ms), row),
            "ArrowLeft" => point(step(false).unwrap_or(ms), row),
            "ArrowUp" => point(ms, row.saturating_sub(1)),
            "ArrowDown" => point(ms, (row + 1).min(rows.get_untracked().count.saturating_sub(1))),
            "Home" => point(0.0, row),
            "End" => point(run.get_untracked().total_ms(), row),
            "Enter" | " " => select(),
            "Escape" => page.selected.set(Vec::new()),
            "+" | "=" => viewport.magnify(2.0),
            "-" => viewport.magnify(0.5),
            _ => return,
        }
        event.prevent_default();
        let cursor = viewport.cursor_ms.get_untracked() / viewport.extent_ms.get_untracked();
        viewport.zoom.update(|zoom| *zoom = zoom.showing(cursor));
    };

    let paths = move || {
        let selected = if page.focus.get() == index { page.selected.get() } else { Vec::new() };
        let paths = tracks.with(|tracks| paths(tracks, &rows.get(), &scale.get(), &selected));
        let path = |((faded, state), d)| view! { <path class=state_class(state) class:faded=faded d=d /> };
        paths.into_iter().map(path).collect_view()
    };
    let grid = move || {
        let height = rows.get().height();
        scale.get().ticks().iter().map(|(x, _)| format!("M{:.0}.5 0V{height}", x.floor())).collect::<String>()
    };
    let words = move || tracks.with(|tracks| words(tracks, &rows.get(), &scale.get()));
    let flags = move || {
        let scale = scale.get();
        let flag =
            |(class, _, ms)| view! { <i class=format!("flag {class}") style=format!("left:{:.1}px", scale.x(ms))></i> };
        run.with(marks).into_iter().filter(|mark| scale.shows(mark.2)).map(flag).collect_view()
    };
    let cursor_style = move || {
        let (scale, ms) = (scale.get(), viewport.cursor_ms.get());
        if scale.shows(ms) { format!("left:{:.1}px", scale.x(ms)) } else { "display:none".to_owned() }
    };
    let track_style = move || {
        let (rows, track) = (rows.get(), track.get());
        format!("top:{}px;height:{}px", rows.top(track), rows.bar_height(track))
    };
    let spoken = move || {
        let ms = viewport.cursor_ms.get();
        let facts = viewport.facts.get().unwrap_or_default();
        format!("At {}. {} {facts}", duration(ms), run.with(|run| moment::describe(run, ms)))
    };
    view! {
        <div
            class="plot"
            class:zoomed=move || viewport.zoom.get() != Zoom::ALL
            node_ref=element
            style=move || format!("height:{}px", rows.get().height())
            tabindex="0"
            role="slider"
            aria-label=move || format!("{} timeline. Arrows move between spans and lanes.", run.get().label)
            aria-valuemin="0"
            aria-valuemax=move || viewport.extent_ms.get().to_string()
            aria-valuenow=move || viewport.cursor_ms.get().to_string()
            aria-valuetext=spoken
            on:pointerdown=move |event| press.set_value(Some((event.client_x().into(), viewport.zoom.get_untracked())))
            on:pointermove=on_move
            on:pointerup=on_up
            on:wheel=on_wheel
            on:keydown=on_key
        >
            <svg aria-hidden="true"><path class="grid" d=grid />{paths}</svg>
            <i class="cursor" style=cursor_style></i>
            {words}
            {move || page.runs.with(|runs| saving(runs, index, &scale.get()))}
            {flags}
            <i class="track-focus" style=track_style></i>
        </div>
    }
}

/// The middle of the next or the previous span.
fn neighbour(spans: &[Span], ms: f64, forward: bool) -> Option<f64> {
    let span = if forward {
        spans.iter().find(|span| span.start_ms > ms)
    } else {
        spans.iter().rfind(|span| span.end_ms <= ms && span.start_ms < ms)
    };
    span.map(|span| (span.start_ms + span.end_ms) / 2.0)
}

/// One SVG path for each state, so that the DOM stays small however many spans there are.
/// The spans of nodes that are not selected get paths of their own, to be faded.
fn paths(tracks: &[Track], rows: &Rows, scale: &Scale, selected: &[u32]) -> BTreeMap<(bool, State), String> {
    let is_faded = |span: &Span| !selected.is_empty() && !span.node.is_some_and(|id| selected.contains(&id));
    let mut paths = BTreeMap::<_, String>::new();
    for (position, track) in tracks.iter().enumerate() {
        let (top, height) = (rows.top(position), rows.bar_height(position));
        for faded in [false, true] {
            for bar in bars(visible(&track.spans, scale).iter().filter(|span| is_faded(span) == faded), scale) {
                let (x, y, w, h) = (bar.left, top + bar.top * height, bar.width, bar.height * height);
                let _ = write!(paths.entry((faded, bar.state)).or_default(), "M{x:.1} {y:.1}h{w:.1}v{h:.1}H{x:.1}z");
            }
        }
    }
    paths
}

fn words(tracks: &[Track], rows: &Rows, scale: &Scale) -> Vec<impl IntoView + use<>> {
    let legible = tracks.iter().enumerate().take(if rows.is_legible() { rows.count } else { 1 });
    let lanes = legible.filter(|(_, track)| track.kind.is_some());
    let words = lanes.flat_map(|(position, track)| {
        let middle = rows.top(position) + rows.bar_height(position) / 2.0;
        captions(visible(&track.spans, scale), scale).into_iter().map(move |caption| {
            let style = format!("left:{:.0}px;top:{middle:.0}px", caption.centre);
            view! { <span class="caption" style=style>{caption.text}</span> }
        })
    });
    words.collect()
}

/// In the shorter of two runs, a measure from its end to the other's.
fn saving(runs: &[Run], index: usize, scale: &Scale) -> Option<impl IntoView + use<>> {
    const LEAST_PX: f64 = 130.0;
    let [before, after] = runs else { return None };
    let (shorter, longer) = match (change(before, after), index) {
        (Change::Faster, 1) => (after.total_ms(), before.total_ms()),
        (Change::Slower, 0) => (before.total_ms(), after.total_ms()),
        _ => return None,
    };
    let (left, right) = (scale.clamped_x(shorter), scale.clamped_x(longer));
    let style = format!("left:{left:.0}px;width:{:.0}px", right - left);
    let text = format!("{} sooner", duration(longer - shorter));
    (right - left >= LEAST_PX).then(|| view! { <span class="saving" style=style><b>{text}</b></span> })
}
