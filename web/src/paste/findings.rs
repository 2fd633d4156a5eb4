//! The report on a plan: what was read, what is inferred from it, and its diagram.

use std::sync::Arc;

use fanin_model::{Clock, Record};
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::Request;
use super::dialog::{Reading, Viewer};
use super::reading::{Hypothesis, Known, PastedPlan, PlanScenario, Remark, Stretch};
use crate::app::{Scenario, glue, use_page};
use crate::components::parts::{button, capitalised, sentence};
use crate::components::{focus, plan::PlanView};
use crate::format::{counted, duration};
use crate::run::Run;

const MOST_LISTED: usize = 200;

pub fn report(viewer: Viewer, reading: Arc<Reading>) -> AnyView {
    let (page, Reading { paste, known, scenario }) = (use_page(), &*reading);
    let (pasted, selected, shows_text) = (&paste.plans[known.index], RwSignal::default(), RwSignal::new(false));
    let (run, text) =
        (Run::new("", Record { plan: Some(pasted.plan.clone()), ..Record::default() }), pasted.text.clone());
    let make = scenario.as_ref().ok().map(|scenario| scenario.script.clone()).map(|script| {
        button("Make a scenario like this", "primary", move || {
            viewer.request.set(Request::Nothing);
            page.open_scenario(Scenario { script: script.clone(), clock: Clock::Virtual, seed: 0 });
        })
    });
    let guesses = match scenario {
        Ok(scenario) => guesses(viewer, scenario, *known),
        Err(failure) => view! { <p class="hint">{sentence(&failure.message)}</p> }.into_any(),
    };
    let focused = document().active_element().map(|element| element.id()).filter(|id| id.starts_with("known-"));
    focus::give_to(focused.unwrap_or("plan-headline".into()));
    view! {
        <div class="report">
            <div class="summary">
                <h2 id="plan-headline" tabindex="-1">{pasted.headline.clone()}</h2>
                <ul class="badges"><li class="inferred">"inferred from the plan’s totals"</li></ul>
                {make}
            </div>
            {problems(viewer, &paste.problems)}
            <div class="findings">
                {ranges(pasted, selected)}
                {hypotheses(&pasted.hypotheses, selected)}
                {guesses}
                <details hidden=paste.surroundings.is_empty()>
                    <summary>{counted(paste.surroundings.len() as u64, "line")}" not part of a plan"</summary>
                    {lines(viewer, &paste.surroundings, |text| text.chars().take(200).collect())}
                </details>
            </div>
            <div class="panel">
                <div class="pasted"><PlanView run=Signal::stored(run) selected /></div>
                <details class="text" on:toggle=move |_| shows_text.set(true)>
                    <summary>"EXPLAIN text"</summary>
                    {move || shows_text.get().then(|| listing("EXPLAIN text".into(), text.clone().into()))}
                </details>
            </div>
        </div>
    }
    .into_any()
}

/// Text that can be scrolled with the keyboard.
pub fn listing(label: String, text: Signal<String>) -> AnyView {
    view! { <pre tabindex="0" role="group" aria-label=label>{text}</pre> }.into_any()
}

fn section(title: &'static str, contents: impl IntoAny) -> AnyView {
    view! { <section aria-label=title><h3>{title}</h3>{contents.into_any()}</section> }.into_any()
}

fn show_nodes(caption: &str, nodes: &[u32], selected: RwSignal<Vec<u32>>) -> AnyView {
    let nodes = nodes.to_vec();
    button(caption, "link", move || {
        selected.set(nodes.clone());
        // On a phone the plan is below the findings.
        glue::bring_into_view(".pasted");
    })
}

fn lines(viewer: Viewer, remarks: &[Remark], describe: fn(&str) -> String) -> AnyView {
    let items = remarks.iter().take(MOST_LISTED).map(|&Remark { line, ref message, .. }| {
        let link = button(format!("Line {line}"), "link", move || viewer.edit(Some(line)));
        view! { <li>{link}<span>{describe(message)}</span></li> }
    });
    let more = remarks.len().saturating_sub(MOST_LISTED) as u64;
    let more = (more > 0).then(|| view! { <li>"And "{counted(more, "more line")}"."</li> });
    view! { <ul class="lines">{items.collect_view()}{more}</ul> }.into_any()
}

fn problems(viewer: Viewer, problems: &[Remark]) -> Option<AnyView> {
    let (title, describe): (_, fn(&str) -> String) = match problems {
        [] => return None,
        _ if problems.iter().all(|problem| problem.kind.as_deref() == Some("not-understood")) => {
            (counted(problems.len() as u64, "line") + " not understood", |text| {
                text.replacen("not understood: ", "", 1)
            })
        }
        _ => ("This tree may be incomplete or wrong".into(), capitalised),
    };
    Some(
        view! { <div class="problems" role="alert"><b>{title}</b>{lines(viewer, problems, describe)}</div> }.into_any(),
    )
}

/// Every bar starts at zero: the plan says how long, and never when.
fn ranges(plan: &PastedPlan, selected: RwSignal<Vec<u32>>) -> Option<AnyView> {
    let total = plan.total_ms.filter(|total| *total > 0.0 && !plan.stretches.is_empty())?;
    let width = |ms: f64| format!("width:{}%", crate::format::decimals((ms / total * 100.0).min(100.0), 2));
    let rows = plan.stretches.iter().map(|Stretch { label, activity, least_ms, most_ms, note, nodes }| {
        let name = if nodes.is_empty() {
            view! { <b>{label.clone()}</b> }.into_any()
        } else {
            show_nodes(label, nodes, selected)
        };
        view! {
            <li>
                {name}
                <span class="figure">
                    {(activity != "outside").then(|| format!("{activity} "))}
                    <b>{duration(*least_ms)}</b>
                    {(most_ms > least_ms).then(|| format!(" to {}", duration(*most_ms)))}
                </span>
                <span class=format!("range {activity}") aria-hidden="true">
                    <i style=width(*least_ms)></i>
                    <i class="possible" style=width(most_ms - least_ms) hidden={most_ms <= least_ms}></i>
                </span>
                <span class="hint" hidden=note.is_empty()>{note.clone()}</span>
            </li>
        }
    });
    let key =
        "of elapsed time. A dashed end is what the plan also allows. It has totals, not events, so no bar says when.";
    let key = format!("A full bar is {} {key}", duration(total));
    Some(section(
        "Where the time went",
        view! { <ul class="ranges">{rows.collect_view()}</ul><p class="hint">{key}</p> },
    ))
}

fn hypotheses(found: &[Hypothesis], selected: RwSignal<Vec<u32>>) -> AnyView {
    const NONE: &str = "None. fanin looked at round trips, slow shards, async, shipped rows, writes, rescans, Gather, workers and estimates.";
    let items = found.iter().map(|Hypothesis { title, evidence, check, sql, nodes }| {
        view! {
            <li>
                <div class="row"><h4>{title.clone()}</h4>{show_nodes("Show in the plan", nodes, selected)}</div>
                <p>{evidence.clone()}</p>
                <details>
                    <summary>"Check it on the real server"</summary>
                    <p>{check.clone()}</p>
                    {listing(format!("SQL to check: {title}"), sql.clone().into())}
                </details>
            </li>
        }
    });
    let list = view! { <ol class="hypotheses" hidden=found.is_empty()>{items.collect_view()}</ol> };
    section("Hypotheses", (list, view! { <p hidden=!found.is_empty()>{NONE}</p> }))
}

fn guesses(viewer: Viewer, scenario: &PlanScenario, known: Known) -> AnyView {
    let attempt = viewer.attempts.get_value();
    let field = |name: &str, guess: Option<u32>, part: fn(&mut Known) -> &mut Option<u32>| {
        let correct = move |event| {
            let (input, mut known) = (event_target::<HtmlInputElement>(&event), known);
            *part(&mut known) = Some(input.value_as_number() as u32).filter(|count| *count > 0);
            // A field also reports its change when the next plan takes its place, and a correction is for one plan only.
            if viewer.attempts.get_value() == attempt && input.report_validity() {
                viewer.read(viewer.text.get_value(), known);
            }
        };
        let (id, value) = (format!("known-{name}"), *part(&mut { known }));
        let input = view! { <input id=id type="number" min="1" max="1000000" placeholder=guess value=value on:change=correct /> };
        view! { <label>{format!("Its {name}")}{input}</label> }
    };
    let contents = view! {
        <ul class="guesses">{scenario.guesses.iter().map(|guess| view! { <li>{guess.clone()}</li> }).collect_view()}</ul>
        <div class="row known" hidden=scenario.fetch_size.is_none()>
            <b>"If you know the real server, correct these."</b>
            {field("fetch_size", scenario.fetch_size, |known| &mut known.fetch_size)}
            {field("connections", scenario.connections, |known| &mut known.connections)}
        </div>
    };
    section("What a scenario would guess", contents)
}
