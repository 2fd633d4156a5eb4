//! The bars of one run, with the words, marks and cursor that lie on them.

use std::ops::Range;
use std::sync::Arc;

use leptos::ev::PointerEvent;
use leptos::html::Div;
use leptos::prelude::*;

use super::gestures::{Press, capture, share_across, wheel};
use super::layers::{Label, labels, paths};
use super::{Viewport, keys};
use crate::app::Page;
use crate::format::{count, duration};
use crate::timeline::captions::{captions, width_em};
use crate::timeline::drawing::{View, command, gauge_height, rectangle};
use crate::timeline::scale::places;
use crate::timeline::strand::{Kind, Strand};
use crate::timeline::tracks::Track;
use crate::timeline::{chain, moment, rows::Rows, scene::Scene, table};
use crate::verdict::{Change, change};

/// The strand that the pointer or the keyboard is on.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Aim {
    pub track: usize,
    pub strand: usize,
    /// Where a mouse hovers. Keys and taps go by the cursor.
    pub pointer_ms: Option<f64>,
    pub is_shown: bool,
}

#[derive(Clone, Copy)]
pub struct Plot {
    pub page: Page,
    pub viewport: Viewport,
    /// Which of the page's runs this is.
    pub index: usize,
    pub scene: Memo<Arc<Scene>>,
    pub tracks: Memo<Vec<Track>>,
    pub rows: Memo<Rows>,
    /// The tracks that are not scrolled out of sight.
    pub visible: Memo<Range<usize>>,
    pub em: Memo<f64>,
    pub aim: RwSignal<Aim>,
    pub sentence: Memo<String>,
}

impl Plot {
    pub fn view(self) -> AnyView {
        let (viewport, element) = (self.viewport, NodeRef::<Div>::new());
        let press = StoredValue::new(Press::default());
        let hide_facts = move || self.aim.update(|aim| aim.is_shown = false);
        let on_down = move |event: PointerEvent| {
            capture(element, &event);
            if event.button() == 0 {
                press.update_value(|press| press.begin(event.pointer_id(), share_across(element, &event).0));
            }
        };
        let on_move = move |event: PointerEvent| {
            let (across, down) = share_across(element, &event);
            if press.write_value().drag(viewport, event.pointer_id(), across) {
                hide_facts();
            } else {
                self.aim_at(down, Some(viewport.scale.get_untracked().ms_at_share(across)));
            }
        };
        let on_up = move |event: PointerEvent| {
            if press.write_value().end(event.pointer_id()) {
                let (across, down) = share_across(element, &event);
                let ms = viewport.scale.get_untracked().ms_at_share(across);
                viewport.place(ms);
                self.aim_at(down, (event.pointer_type() == "mouse").then_some(ms));
                untrack(|| self.select(ms));
            }
        };
        // While it plays, a screen reader would otherwise speak on every frame.
        let spoken = Memo::new(move |last: Option<&(String, String)>| {
            let is_playing = viewport.playing.get();
            last.filter(|_| is_playing).cloned().unwrap_or_else(|| {
                let ms = viewport.cursor_ms.get();
                let facts = moment::facts(&self.scene.get(), self.aimed_strand().as_deref(), ms);
                let time = viewport.scale.get_untracked().time(ms);
                (ms.to_string(), format!("At {time}. {} {facts}", self.sentence.get()))
            })
        });
        view! {
            <div
                class="plot"
                class:zoomed=move || viewport.is_zoomed()
                node_ref=element
                style=move || format!("height:{}px", self.rows.with(Rows::height))
                tabindex="0"
                role="slider"
                aria-label=move || format!("{} timeline. Arrows move between spans and lanes.", self.scene.get().run.label)
                aria-describedby=format!("timeline-summary-{}", self.index)
                aria-valuemin="0"
                aria-valuemax=move || viewport.extent_ms.get().to_string()
                aria-valuenow=move || spoken.get().0
                aria-valuetext=move || spoken.get().1
                on:pointerdown=on_down
                on:pointermove=on_move
                on:pointerup=on_up
                on:pointercancel=move |event| _ = press.write_value().end(event.pointer_id())
                on:pointerleave=move |event| if event.pointer_type() == "mouse" { hide_facts() }
                on:blur=move |_| hide_facts()
                on:wheel=move |event| wheel(viewport, element, &event)
                on:keydown=move |event| untrack(|| keys::on_key(self, &event))
            >
                {vec![
                    paths(move || self.shapes()),
                    labels(move || self.cursor()),
                    labels(move || self.words()),
                    labels(move || self.facts()),
                ]}
            </div>
        }
        .into_any()
    }

    pub fn aimed_strand(self) -> Option<Arc<Strand>> {
        let Aim { track, strand, .. } = self.aim.get();
        self.tracks.with(|tracks| tracks.get(track)?.strands.get(strand).cloned())
    }

    /// Selects the plan node of the aimed strand's span at a time.
    pub fn select(self, ms: f64) {
        let node = self.aimed_strand().and_then(|strand| strand.at(ms)?.span.node);
        self.page.select(self.index, Vec::from_iter(node));
    }

    fn aim_at(self, share_down: f64, pointer_ms: Option<f64>) {
        let rows = self.rows.read_untracked();
        let y = share_down * rows.height();
        let track = rows.track_at(y);
        let strands = self.tracks.with_untracked(|tracks| tracks.get(track).map_or(0, |track| track.strands.len()));
        let (top, height) = rows.band(track);
        let strand = (((y - top) / height * strands as f64) as usize).min(strands.saturating_sub(1));
        self.aim.set(Aim { track, strand, pointer_ms, is_shown: true });
    }

    fn shapes(self) -> Vec<(String, String)> {
        let (scene, tracks, rows) = (self.scene.get(), self.tracks.read(), self.rows.read());
        let (scale, visible) = (self.viewport.scale.get(), self.visible.get());
        let mut grid = String::new();
        for (x, _) in scale.ticks(self.em.get()) {
            command(&mut grid, 'M', &[x.floor() + 0.5, 0.0]);
            command(&mut grid, 'V', &[rows.height()]);
        }
        let mut selected = if self.page.focus.get() == self.index { self.page.selected.get() } else { Vec::new() };
        selected.sort_unstable();
        // A node that no span names would fade them all.
        selected.retain(|node| scene.has_spans_of(*node));
        let peak = |scene: &Arc<Scene>| scene.run.trace().map(|trace| trace.peak_buffered_rows);
        let most_rows = self.viewport.scenes.with(|scenes| scenes.iter().filter_map(peak).max()).unwrap_or(0);
        let view =
            View { scene: &scene, tracks: &tracks, rows: &rows, visible: visible.clone(), scale, selected, most_rows };
        let mut shapes = vec![("grid".to_owned(), grid)];
        shapes.extend(view.paths());
        if self.viewport.shows_chain.get() {
            let [frames, links] = chain::outline(&scene.path, &tracks, &rows, visible, &scale);
            // The frames are holes in the veil.
            let mut veil = frames.clone();
            rectangle(&mut veil, 0.0, 0.0, scale.width, rows.height());
            shapes.extend([("veil".to_owned(), veil), ("chain".to_owned(), frames + &links)]);
        }
        shapes
    }

    /// The cursor's line, and beside it the number of unread rows, if they have a track.
    fn cursor(self) -> Vec<Label> {
        let (scale, ms) = (self.viewport.scale.get(), self.viewport.cursor_ms.get());
        if !scale.shows(ms) {
            return Vec::new();
        }
        let x = scale.x(ms).round() as i32;
        let backlog = self.tracks.read().iter().take(2).position(|track| track.strands.is_empty());
        let reading = backlog.map(|position| {
            let (top, height) = self.rows.read().band(position);
            let side = if scale.x(ms) < 0.8 * scale.width { "+ 4px" } else { "- 4px - 100%" };
            let style = format!("top:{}px;translate:calc({x}px {side}) -50%", (top + height / 2.0) as i32);
            Label { class: "caption reading", style, text: count(self.scene.get().unread(ms)) }
        });
        let line = Label { class: "cursor", style: format!("translate:{x}px"), text: String::new() };
        [line].into_iter().chain(reading).collect()
    }

    fn words(self) -> Vec<Label> {
        let (scale, tracks, rows) = (self.viewport.scale.get(), self.tracks.read(), self.rows.read());
        let (scene, em, mut words) = (self.scene.get(), self.em.get(), Vec::new());
        for position in self.visible.get() {
            let Some([strand]) = tracks.get(position).map(|track| &track.strands[..]) else { continue };
            // The shards inside a connection carry its words.
            if strand.kind == Kind::Node
                || !tracks[position].is_inner
                    && tracks.get(position + 1).is_some_and(|next| next.is_inner && !next.is_fold())
            {
                continue;
            }
            let (top, height) = rows.band(position);
            let middle = top + (height - gauge_height(&scene, strand, height)) / 2.0;
            for caption in captions(strand.between(scale.start_ms, scale.end_ms), &scale, em) {
                let class = if caption.is_bare { "caption quiet" } else { "caption" };
                let style = format!("left:{}px;top:{}px", caption.centre as i32, middle.round() as i32);
                words.push(Label { class, style, text: caption.text });
            }
        }
        let marks = table::marks(&scene).into_iter().filter(|mark| scale.shows(mark.ms));
        let marks =
            marks.filter(|mark| mark.class == "mark control" || !mark.is_at_end(&scene) || self.viewport.is_zoomed());
        words.extend(marks.map(|mark| Label::at(mark.class, scale.x(mark.ms), String::new())));
        words.extend(self.saving(rows.band(0)));
        words
    }

    /// In the shorter of two runs, a measure from its end to the other's.
    fn saving(self, band: (f64, f64)) -> Option<Label> {
        let (runs, scale) = (self.page.runs.get(), self.viewport.scale.get());
        let [before, after] = &runs[..] else { return None };
        let (shorter, longer) = match (change(before, after), self.index) {
            // The slowest transactions of two workloads are not the same job.
            _ if before.record.clock != after.record.clock || after.record.workload.is_some() => return None,
            (Change::Faster, 1) => (after.total_ms(), before.total_ms()),
            (Change::Slower, 0) => (before.total_ms(), after.total_ms()),
            _ => return None,
        };
        let (left, right) = (scale.clamped_x(shorter), scale.clamped_x(longer));
        // It is the difference of the totals as they are printed.
        let printed = |ms: f64| (ms * 10f64.powi(places(ms) as i32)).round() / 10f64.powi(places(ms) as i32);
        let text = format!("{} sooner", duration(printed(longer) - printed(shorter)));
        let fits = right - left >= (width_em(&text) + 3.0) * self.em.get();
        fits.then(|| Label { text, ..Label::boxed("saving", (left, right - left), band) })
    }

    /// A frame around the span that is aimed at, and what is known of it.
    fn facts(self) -> Vec<Label> {
        let aim = self.aim.get();
        if !aim.is_shown || self.viewport.playing.get() {
            return Vec::new();
        }
        let (scale, rows, strand) = (self.viewport.scale.get(), self.rows.read(), self.aimed_strand());
        let ms = aim.pointer_ms.unwrap_or_else(|| self.viewport.cursor_ms.get());
        let strands = self.tracks.with(|tracks| tracks.get(aim.track).map_or(0, |track| track.strands.len()));
        let (top, height) = rows.slice(aim.track, aim.strand, strands);
        let span = strand.as_ref().and_then(|strand| strand.at(ms)).map(|piece| &piece.span);
        let (left, right) =
            span.map_or((0.0, scale.width), |it| (scale.clamped_x(it.start_ms), scale.clamped_x(it.end_ms)));
        // Shifting it back by the same share of its own width keeps it inside the plot.
        let across = (scale.clamped_x(ms) / scale.width * 100.0) as i32;
        let is_high = top - rows.band(self.visible.get().start).0 < 2.0 * self.em.get();
        let (y, rise) = if is_high { (top + height + 4.0, 0) } else { (top - 4.0, 100) };
        let style = format!("left:{across}%;top:{}px;translate:-{across}% -{rise}%", y as i32);
        let text = moment::facts(&self.scene.get(), strand.as_deref(), ms);
        let frame = if span.is_some() { "aimed" } else { "aimed idle" };
        vec![Label::boxed(frame, (left, right - left), (top, height)), Label { class: "facts", style, text }]
    }
}
