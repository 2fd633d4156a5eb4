//! A sweep's lines. Each point is a button that opens its run.

use leptos::prelude::*;

use crate::app::use_page;
use crate::sweep::Sweep;
use crate::sweep::chart::{Dot, Line, Measure, chart, stop_x};

const COLOURS: usize = 8;

#[component]
pub fn SweepChart(sweep: Sweep, measure: Measure) -> impl IntoView {
    let page = use_page();
    let chart = chart(&sweep, measure);
    let at = |x: f64, y: f64| format!("left:{:.2}%;top:{:.2}%", x * 100.0, y * 100.0);
    let label =
        |class: &'static str, x: f64, y: f64, text: String| view! { <span class=class style=at(x, y)>{text}</span> };

    let y_ticks = chart.y_ticks.iter().map(|(y, text)| label("y-tick", 0.0, *y, text.clone())).collect_view();
    let stops = sweep.x.stops.iter().enumerate();
    let x_ticks = stops.map(|(i, stop)| label("x-tick", stop_x(&sweep, i), 1.0, stop.caption.clone())).collect_view();
    let grid: String = chart.y_ticks.iter().map(|(y, _)| format!("M0 {y:.4}H1")).collect();

    let band = 1.0 / sweep.x.stops.len() as f64;
    let watched =
        sweep.points.iter().filter(|point| point.series == 0 && matches!(point.times, Some(Ok(t)) if t.watched));
    let shade: String =
        watched.map(|point| format!("M{:.4} 0h{band:.4}v1h-{band:.4}z", point.x as f64 * band)).collect();

    let line = |(index, line): (usize, &Line)| {
        let colour = if line.is_baseline { "baseline".to_owned() } else { format!("series-{}", index % COLOURS) };
        let corners: Vec<_> = line.dots.iter().map(|dot| format!("{:.4} {:.4}", dot.x, dot.y)).collect();
        let dot = |dot: &Dot| {
            let point = &sweep.points[dot.point];
            let (script, name) =
                (point.script.clone(), format!("{}, {}: {}", line.name, sweep.x.stop_name(point.x), dot.text));
            let open = move |_| {
                page.edit(script.clone());
                page.run();
            };
            view! { <button class="dot" style=at(dot.x, dot.y) aria-label=name on:click=open><span>{dot.text.clone()}</span></button> }
        };
        view! {
            <div class=format!("line {colour}")>
                <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
                    <path d=format!("M{}", corners.join("L")) />
                </svg>
                {line.dots.iter().map(dot).collect_view()}
                {label("name", 1.0, line.label_y, line.name.clone())}
            </div>
        }
    };
    let lines = chart.lines.iter().enumerate().map(line).collect_view();
    let crossings = chart.crossings.iter().map(|(x, y, _)| label("crossing", *x, *y, String::new())).collect_view();

    let watch = sweep.outline.watch.as_ref().map(|watch| {
        let meaning = watch.label.split_once(':').map_or(&*watch.label, |(_, meaning)| meaning.trim());
        if shade.is_empty() { format!("At no point so far: {meaning}.") } else { format!("Shaded: {meaning}.") }
    });
    let failure = sweep.points.iter().find_map(|point| point.times.clone()?.err());
    let done = sweep.points.iter().filter(|point| point.times.is_some()).count();
    let remarks = chart
        .crossings
        .iter()
        .map(|crossing| crossing.2.clone())
        .chain(watch)
        .chain(failure.map(|message| format!("Points that failed are left out. The first said: {message}")));
    let remarks = remarks.map(|text| view! { <li>{text}</li> }).collect_view();
    let unit = if sweep.x.unit.is_empty() { String::new() } else { format!(" ({})", sweep.x.unit) };
    view! {
        <figure class="chart">
            <p class="titles"><span>{chart.y_title}</span><span>{sweep.series.as_ref().map(|knob| knob.label.clone())}</span></p>
            <div class="area">
                <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
                    <path class="shade" d=shade />
                    <path class="grid" d=grid />
                </svg>
                {y_ticks}{x_ticks}{crossings}{lines}
            </div>
            <p class="x-title">{format!("{}{unit}", sweep.x.label)}</p>
            <figcaption>
                <ul>{remarks}</ul>
                <p class="hint">{format!("{done} of {} runs, one for each point. Choose a point to open its timeline.", sweep.points.len())}</p>
            </figcaption>
        </figure>
    }
}
