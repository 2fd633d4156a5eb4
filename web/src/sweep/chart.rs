//! A sweep's chart, with its remarks and its table. The pointer takes the nearest dot, so a finger need not be exact.

use fanin_course::sweep::{Chart, Measure, Sweep};
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::html::Div;
use leptos::prelude::*;

use crate::app::{Page, use_page};
use crate::components::width::track_width;

/// How far from a dot the pointer may be, in pixels.
const REACH: f64 = 32.0;
const TEXT_PX: f64 = 13.0;

#[derive(Clone, Default, PartialEq)]
struct Drawing {
    svg: String,
    spots: Vec<Spot>,
    summary: String,
    remarks: Vec<String>,
    caption: String,
}

#[derive(Clone, PartialEq)]
struct Spot {
    /// Its line, and its stop along it. These hold while other points arrive.
    place: (usize, usize),
    point: usize,
    x: f64,
    y: f64,
    value: String,
    description: String,
}

impl Drawing {
    fn of(sweep: &Sweep, measure: Measure, width: f64) -> Drawing {
        let chart = Chart::of(sweep, measure);
        let frame = chart.frame(width, TEXT_PX);
        let mut spots = Vec::new();
        for (index, line) in chart.lines.iter().enumerate() {
            for dot in &line.dots {
                let (x, y) = chart.position(&frame, dot);
                let (value, description) = (chart.measure.text(dot.value), chart.describe(line, dot));
                spots.push(Spot { place: (index, dot.stop), point: dot.point, x, y, value, description });
            }
        }
        let (svg, summary) = (chart.plot(&frame), chart.summary());
        Drawing { svg, spots, summary, remarks: chart.remarks(), caption: chart.caption() }
    }

    fn spot(&self, place: (usize, usize)) -> Option<&Spot> {
        self.spots.iter().find(|spot| spot.place == place)
    }

    fn nearest(&self, x: f64, y: f64) -> Option<&Spot> {
        let distance = |spot: &Spot| (spot.x - x).hypot(spot.y - y);
        self.spots.iter().filter(|spot| distance(spot) < REACH).min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Left and right go along a line; up and down go to the line that lies above or below.
    fn beside(&self, from: &Spot, key: &str) -> Option<&Spot> {
        let others = self.spots.iter();
        let along = others.clone().filter(|spot| spot.place.0 == from.place.0);
        let across = others.filter(|spot| spot.place.1 == from.place.1);
        let height = |spot: &Spot| (spot.y as i64, spot.place.0);
        match key {
            "ArrowLeft" => along.filter(|spot| spot.place < from.place).max_by_key(|spot| spot.place),
            "ArrowRight" => along.filter(|spot| spot.place > from.place).min_by_key(|spot| spot.place),
            "ArrowUp" => across.filter(|spot| height(spot) < height(from)).max_by_key(|spot| height(spot)),
            _ => across.filter(|spot| height(spot) > height(from)).min_by_key(|spot| height(spot)),
        }
    }
}

#[component]
pub fn SweepChart(measure: Memo<Measure>, holds: Memo<bool>) -> impl IntoView {
    let page = use_page();
    let (area, width) = (NodeRef::<Div>::new(), RwSignal::new(700.0));
    track_width(area, width);
    let drawing = Memo::new(move |_| {
        let draw = |sweep: &Sweep| Drawing::of(sweep, measure.get(), width.get());
        page.sweep.with(|sweep| sweep.as_ref().map(draw).unwrap_or_default())
    });
    let pointed_at = RwSignal::new(None);
    let pointed = Memo::new(move |_| drawing.with(|drawing| drawing.spot(pointed_at.get()?).cloned()));
    let open = move || pointed.get_untracked().into_iter().for_each(|spot| page.open_point(spot.point));

    let point_at = move |event: &MouseEvent| {
        let Some(bounds) = area.get_untracked().map(|area| area.get_bounding_client_rect()) else { return };
        // The page may be zoomed by its style sheet.
        let scale = width.get_untracked() / bounds.width();
        let (x, y) = (f64::from(event.client_x()) - bounds.left(), f64::from(event.client_y()) - bounds.top());
        pointed_at.set(drawing.with_untracked(|drawing| drawing.nearest(x * scale, y * scale).map(|spot| spot.place)));
    };
    let on_key = move |event: KeyboardEvent| {
        match event.key().as_str() {
            "Enter" | " " => open(),
            key if key.starts_with("Arrow") => drawing.with_untracked(|drawing| {
                let next = pointed.get_untracked().map_or(drawing.spots.first(), |from| drawing.beside(&from, key));
                next.into_iter().for_each(|spot| pointed_at.set(Some(spot.place)));
            }),
            _ => return,
        }
        event.prevent_default();
    };

    let marks = move || {
        let mark = |class: &'static str, spot: &Spot| {
            let style = format!("left:{:.1}px;top:{:.1}px", spot.x, spot.y);
            view! { <span class=class style=style data-value=spot.value.clone()></span> }.into_any()
        };
        let shown = page.sweep.with(|sweep| sweep.as_ref()?.point_of(&page.script.get())).filter(|_| holds.get());
        let mut marks: Vec<_> = drawing.with(|drawing| {
            drawing.spots.iter().filter(|spot| Some(spot.point) == shown).map(|spot| mark("shown", spot)).collect()
        });
        marks.extend(pointed.get().map(|spot| mark("pointed", &spot)));
        marks
    };
    let readout = move || match pointed.get() {
        _ if !holds.get() => "The script has changed since this sweep.".to_owned(),
        Some(spot) => spot.description,
        None => "Choose a point to open its timeline. A halo marks the one on screen.".to_owned(),
    };
    let remarks = move || {
        let remarks = drawing.with(|drawing| drawing.remarks.clone());
        remarks.into_iter().map(|text| view! { <li>{text}</li> }.into_any()).collect::<Vec<_>>()
    };
    let shows_table = RwSignal::new(false);
    view! {
        <figure class="chart" class:outdated=move || !holds.get()>
            <div
                class="area"
                node_ref=area
                tabindex="0"
                role="application"
                aria-label=move || drawing.with(|drawing| format!("{} Arrows move, and Enter opens a point.", drawing.summary))
                on:mousemove=move |event| point_at(&event)
                on:mouseleave=move |_| pointed_at.set(None)
                on:click=move |event| {
                    point_at(&event);
                    open();
                }
                on:keydown=on_key
            >
                <div inner_html=move || drawing.with(|drawing| drawing.svg.clone())></div>
                {marks}
            </div>
            <figcaption>
                <p class="readout" aria-live="polite">{readout}</p>
                <ul>{remarks}</ul>
                <p class="hint">{move || drawing.with(|drawing| drawing.caption.clone())}</p>
            </figcaption>
        </figure>
        <details on:toggle=move |_| shows_table.set(true)>
            <summary>"As a table"</summary>
            {move || shows_table.get().then(|| table(page, measure.get(), holds.get()))}
        </details>
    }
    .into_any()
}

fn table(page: Page, measure: Measure, holds: bool) -> AnyView {
    let Some(sweep) = page.sweep.get() else { return ().into_any() };
    let mut rows = Chart::of(&sweep, measure).table().into_iter();
    let heading = |text: String| view! { <th scope="col">{text}</th> }.into_any();
    let headings: Vec<_> =
        rows.next().unwrap_or_default().into_iter().chain(["Timeline".into()]).map(heading).collect();
    let row = |(cells, point): (Vec<String>, usize)| {
        let cells: Vec<_> = cells.into_iter().map(|text| view! { <td>{text}</td> }.into_any()).collect();
        let open = move |_| page.open_point(point);
        view! { <tr>{cells}<td><button class="link" disabled=!holds on:click=open>"Open"</button></td></tr> }.into_any()
    };
    let points = (0..sweep.points.len()).filter(|point| sweep.points[*point].reading.is_some());
    let rows: Vec<_> = rows.zip(points).map(row).collect();
    view! { <table aria-label="The sweep’s points"><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table> }
        .into_any()
}
