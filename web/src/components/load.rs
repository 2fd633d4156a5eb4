//! A workload at a glance: its bottleneck, its latencies, how busy each machine is, and its slowest transactions.

use fanin_course::script::workload::with_clients_knob;
use fanin_model::workload::{MachineLoad, SlowTransaction, Wait, Workload};
use leptos::prelude::*;

use super::parts::button;
use crate::app::{Page, Panel, Tab, glue, use_page};
use crate::format::{count, counted, duration, excerpt, number};
use crate::load::Distribution;
use crate::run::Run;

/// Of many machines, the busiest are shown.
const MOST_MACHINES: usize = 9;
const MOST_WAITS: usize = 4;

pub fn load_panel() -> AnyView {
    let page = use_page();
    let panels = move || {
        let runs = page.runs.get();
        let all: Vec<_> = runs.iter().filter_map(|run| run.record.workload.as_deref()).collect();
        let panel = |(index, run): (usize, &Run)| {
            let side = (runs.len() > 1).then(|| ["Before", "After"][index.min(1)]);
            Some(one_run(page, (index, run), side, run.record.workload.as_deref()?, &all))
        };
        runs.iter().enumerate().filter_map(panel).collect::<Vec<_>>()
    };
    let plot = move || {
        if page.outline.with_untracked(|outline| outline.knobs.is_empty()) {
            page.edit(page.script.with_untracked(|script| with_clients_knob(script)));
            page.run();
        }
        page.tab.set(Some(Tab::Sweep));
        glue::bring_into_view(".results");
    };
    let can_plot = move || page.shows(Panel::Sweep) && page.outline.with(|it| it.has_workload && !it.has_sweep());
    view! {
        <div class="load">{panels}<p hidden=move || !can_plot()>{button("Plot throughput and latency", "link", plot)}</p></div>
    }
    .into_any()
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn one_run(
    page: Page,
    (index, run): (usize, &Run),
    side: Option<&'static str>,
    workload: &Workload,
    all: &[&Workload],
) -> AnyView {
    let (outcomes, latency) = (&workload.all, workload.all.latency_ms);
    let figures = [
        ("tps", number(outcomes.tps)),
        ("p50", duration(latency.p50)),
        ("p95", duration(latency.p95)),
        ("p99", duration(latency.p99)),
        ("failed", format!("{} of {}", count(outcomes.failed), count(outcomes.failed + outcomes.transactions))),
    ];
    let figure =
        |(name, value): (&'static str, String)| view! { <div><dt>{name}</dt><dd>{value}</dd></div> }.into_any();
    let slow = |(place, slow): (usize, &SlowTransaction)| {
        let id = move || format!("slow-{index}-{place}");
        let choose = move |_| {
            page.runs.update(|runs| {
                runs[index] = Run::at_transaction(&runs[index].label, (*runs[index].record).clone(), place)
            });
            page.cursor_ms.set(None);
            super::focus::give_to(id());
        };
        let (is_chosen, words) = (place == run.transaction, format!("{}, on client {}", slow.script, slow.client));
        view! { <button id=id() aria-pressed=is_chosen.to_string() class:failed=slow.error.is_some() title=words on:click=choose>{duration(slow.latency_ms)}</button> }
            .into_any()
    };
    view! {
        <section aria-label=format!("Workload {}", side.unwrap_or_default()).trim_end().to_owned()>
            <p class="bottleneck">{side.map(|side| view! { <b>{side}": "</b> })}{workload.bottleneck.clone()}</p>
            <dl>{Vec::from(figures.map(figure))}</dl>
            {distribution(workload, all)}
            {machines(&workload.machines)}
            <div class="slowest" role="group" aria-label="The slowest transactions">
                <h3>"The slowest transactions"</h3>
                {workload.slowest.iter().enumerate().map(slow).collect::<Vec<_>>()}
                {run.slow_transaction().map(account)}
            </div>
        </section>
    }
    .into_any()
}

fn distribution(workload: &Workload, all: &[&Workload]) -> AnyView {
    if workload.distribution.is_empty() {
        return ().into_any();
    }
    let Distribution { bars, marks, ends: [from, to] } = Distribution::of(workload, all);
    let bar = |(left, width, height, words): (f64, f64, f64, String)| {
        let style = format!("left:{};width:{};height:{}", percent(left), percent(width), percent(height));
        view! { <i style=style title=words></i> }.into_any()
    };
    let mark = |(left, name): (f64, &'static str)| {
        view! { <span style=format!("left:{}", percent(left))>{name}</span> }.into_any()
    };
    let latency = workload.all.latency_ms;
    let summary = format!("Half take up to {}, and the slowest {}.", duration(latency.p50), duration(latency.max));
    view! {
        <figure class="latencies">
            <h3>"Latency "<small>"both axes logarithmic"</small></h3>
            <div role="img" aria-label=summary>{bars.into_iter().map(bar).chain(marks.into_iter().map(mark)).collect::<Vec<_>>()}</div>
            <figcaption><span>{from}</span><span>{to}</span></figcaption>
        </figure>
    }
    .into_any()
}

fn machines(all: &[MachineLoad]) -> AnyView {
    let load = |machine: &MachineLoad| machine.busy.max(machine.link_busy);
    let is_shown = |(place, machine): &(usize, &MachineLoad)| {
        let is_busier =
            |(other_place, other): &(usize, &MachineLoad)| (load(other), *place) > (load(machine), *other_place);
        all.iter().enumerate().filter(is_busier).count() < MOST_MACHINES
    };
    let row = |(_, machine): (usize, &MachineLoad)| {
        let of = if machine.link_busy > machine.busy {
            "its bandwidth".into()
        } else {
            counted(machine.cores.into(), "core")
        };
        let words = format!("{:.0}% of {of}", 100.0 * load(machine));
        view! { <li><span>{machine.name.clone()}</span><i style=format!("--busy:{}", percent(load(machine)))></i><span>{words}</span></li> }
            .into_any()
    };
    let heading =
        if all.len() > MOST_MACHINES { format!("The busiest of {} machines", all.len()) } else { "Busy".into() };
    view! { <div class="busy"><h3>{heading}</h3><ul>{all.iter().enumerate().filter(is_shown).map(row).collect::<Vec<_>>()}</ul></div> }
        .into_any()
}

/// Where one transaction's time went.
fn account(slow: &SlowTransaction) -> AnyView {
    let mut waits: Vec<&Wait> = slow.waits.iter().filter(|wait| wait.ms >= slow.latency_ms / 200.0).collect();
    waits.sort_by(|a, b| b.ms.total_cmp(&a.ms));
    let told = waits.iter().take(MOST_WAITS).map(|wait| format!("{} for {}", duration(wait.ms), wait.object()));
    let waited = told
        .reduce(|all, next| format!("{all}; {next}"))
        .map_or("It met no queue.".into(), |all| format!("It waited {all}."));
    let ending = slow.error.as_ref().map(|error| format!(" It failed: {error}."));
    let statement = |(sql, began, ended): &(String, f64, f64)| {
        view! { <li><code>{excerpt(sql, 120)}</code>" "{duration(ended - began)}</li> }.into_any()
    };
    view! {
        <p aria-live="polite">{waited}{ending}</p>
        <details><summary>"Its statements"</summary><ol>{slow.statements.iter().map(statement).collect::<Vec<_>>()}</ol></details>
    }
    .into_any()
}
