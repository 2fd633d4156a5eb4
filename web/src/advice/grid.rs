//! Statements by layouts, under the rows that sum each layout up.

use fanin_advisor::advice::{Advice, Cell, Layout};
use fanin_advisor::report::phrases;
use leptos::prelude::*;

use super::job::Job;
use crate::app::{Tab, glue};
use crate::components::parts::with_code;
use crate::format::{excerpt, number, percent};

const FASTER: f64 = 0.9;
const CHART_WIDTH: f64 = 110.0;
const CHART_HEIGHT: f64 = 26.0;

pub fn table(job: Job, advice: &Advice) -> AnyView {
    let heading = |(at, layout): (usize, &Layout)| {
        let mark = match at {
            0 if advice.is_ranked => "Best",
            0 => "Best so far",
            _ if layout.ties => "A tie",
            _ => "",
        };
        view! { <th scope="col"><small>{mark}</small>{with_code(&phrases::heading(layout))}</th> }
    };
    let summary = |(label, texts): (String, Vec<String>)| {
        let cells = texts.into_iter().map(|text| view! { <td>{text}</td> }).collect_view();
        view! { <tr><th scope="row">{label}</th>{cells}</tr> }
    };
    let row = |(at, statement): (usize, &fanin_advisor::advice::Statement)| {
        let about = format!(
            "{} · {} of one machine’s time",
            excerpt(&statement.transaction, 30),
            percent(statement.time_share, 1.0)
        );
        view! {
            <tr>
                <th scope="row"><code>{format!("{}. {}", at + 1, excerpt(&statement.sql, 120))}</code><small>{about}</small></th>
                {advice.layouts.iter().map(|layout| cell(job, layout, at)).collect_view()}
            </tr>
        }
    };
    view! {
        <table>
            <thead><tr><td></td>{advice.layouts.iter().enumerate().map(heading).collect_view()}</tr></thead>
            <tbody class="summary">
                {phrases::summary(advice).into_iter().map(summary).collect_view()}
                <tr><th scope="row">"From 2 to 64 shards"</th>{advice.layouts.iter().map(|layout| scaling(advice, layout)).collect_view()}</tr>
            </tbody>
            <tbody>{advice.statements.iter().enumerate().map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

fn cell(job: Job, layout: &Layout, statement: usize) -> AnyView {
    let (place, cell) = ((layout.id, statement), &layout.cells[statement]);
    let (class, mark) = match cell {
        Cell { error: Some(_), .. } => ("fails", ""),
        Cell { cause: Some(_), only_travels: false, .. } => ("slower", "▲ "),
        Cell { ratio: ..FASTER, .. } => ("faster", ""),
        _ => ("", ""),
    };
    let pick = move |_| {
        job.picked.set(Some(place));
        job.show(place);
        job.page.tab.set(Some(Tab::Plan));
        glue::bring_into_view(".stage");
    };
    let [time, touched] = phrases::cell(layout, cell);
    view! {
        <td>
            <button class=class aria-pressed=move || (job.cell() == Some(place)).to_string() on:click=pick>
                {mark}{time}" "<small>{touched}</small>
            </button>
        </td>
    }
    .into_any()
}

/// All layouts are drawn to one scale, over a line at one machine's throughput.
fn scaling(advice: &Advice, layout: &Layout) -> AnyView {
    let Some(peak) = layout.scaling.iter().max_by(|a, b| a.tps.total_cmp(&b.tps)) else {
        return view! { <td>{if layout.is_one_machine() { "–" } else { "…" }}</td> }.into_any();
    };
    let alone = advice.layouts.iter().find(|it| it.is_one_machine()).map_or(0.0, |it| it.tps);
    let most = advice.layouts.iter().flat_map(|it| &it.scaling).map(|it| it.tps).fold(alone, f64::max);
    let y = |tps: f64| CHART_HEIGHT - 1.0 - (CHART_HEIGHT - 2.0) * tps / most;
    let x = |shards: u32| CHART_WIDTH * f64::from(shards.ilog2() - 1) / 5.0;
    let points: Vec<_> = layout.scaling.iter().map(|it| format!("{:.1} {:.1}", x(it.shards), y(it.tps))).collect();
    view! {
        <td>
            <svg aria-hidden="true" width=CHART_WIDTH.to_string() height=CHART_HEIGHT.to_string()>
                <path class="alone" d=format!("M0 {:.1}H{CHART_WIDTH}", y(alone)) />
                <path d=format!("M{}", points.join("L")) />
            </svg>
            <small>{format!("at most {}, on {}", number(peak.tps), peak.shards)}</small>
        </td>
    }
    .into_any()
}
