//! "How should I shard this?": the advisor's grid, above the picture of the cell that is picked.

mod export;
mod files;
mod grid;
mod job;

use fanin_advisor::Cluster;
use fanin_advisor::advice::{Advice, Layout};
use fanin_advisor::report::phrases;
use fanin_course::script::advice::Wish;
use leptos::prelude::*;

use self::job::Job;
use crate::app::{Page, Tab, editing::Change, glue, use_page};
use crate::components::parts::{button, menu, sentence, with_code};
use crate::format::excerpt;

/// What is unfolded under the buttons.
#[derive(Clone, Copy, PartialEq)]
enum Drawer {
    Files,
    Export,
}

pub fn section() -> AnyView {
    let page = use_page();
    let (job, drawer) = (Job::follow(page), RwSignal::new(None));
    let wish = Memo::new(move |_| page.outline.with(|outline| Wish::of(outline).ok()));
    let lacks_files = Memo::new(move |_| {
        wish.get().is_some_and(|wish| wish.workload.is_empty())
            || job.failure.get().is_some_and(|it| it.contains(" is no file"))
    });
    let shown = Memo::new(move |_| if lacks_files.get() { Some(Drawer::Files) } else { drawer.get() });
    let toggle = move |wanted| drawer.update(|open| *open = Some(wanted).filter(|it| Some(*it) != *open));
    let headline = Memo::new(move |_| {
        job.advice.get().map_or("How should I shard this?".into(), |it| {
            if it.is_ranked { "" } else { "So far: " }.to_owned() + &it.recommendation
        })
    });
    let is_unfinished =
        move || job.progress.with(Option::is_none) && job.advice.get().is_some_and(|it| !it.is_complete);
    let again = move || {
        job.forget();
        page.run();
    };
    view! {
        <section class="advice" aria-label="Advice" class:outdated=job.is_outdated>
            <h2>{move || with_code(&headline.get())}</h2>
            <p class="about">{move || page.outline.with(|outline| outline.note.clone())}</p>
            <div class="row">
                {move || wish.get().map(|wish| controls(page, wish))}
                {button("Use your own database", "", move || toggle(Drawer::Files))}
                <span hidden=move || job.advice.with(Option::is_none)>{button("Export as Markdown", "", move || toggle(Drawer::Export))}</span>
            </div>
            <p class="fault" role="alert">{move || job.failure.get().map(|cause| sentence(&cause))}</p>
            {move || shown.get().map(|open| untrack(|| match open {
                Drawer::Files => files::form(job, move || drawer.set(None)),
                Drawer::Export => export::form(job),
            }))}
            <div class="row status">
                <ul class="badges">{move || job.advice.get().map(|it| view! { <li class="simulated">{it.label.clone()}</li> })}</ul>
                <div class="row" hidden=move || job.progress.with(Option::is_none)>
                    <progress aria-label="Advisor’s progress" value=move || job.progress.get().unwrap_or_default().done.to_string()></progress>
                    <span>{move || with_code(&job.progress.get().unwrap_or_default().step)}</span>
                    {button("Stop", "link", move || job.stop())}
                </div>
                <span hidden=move || !is_unfinished()>"It was stopped before it had run everything. "{button("Run it again", "link", again)}</span>
            </div>
            <div class="answer" hidden=move || job.advice.with(Option::is_none)>
                <div class="panel" tabindex="0" role="region" aria-label="Statements by layouts">
                    {move || job.advice.get().map(|advice| grid::table(job, &advice))}
                </div>
                <div class="panel layout" tabindex="0" role="region" aria-label="The layout">{move || picked(job, layout)}</div>
            </div>
            {move || job.advice.get().map(|advice| left_out(&advice))}
            <div class="picked" aria-live="polite">{move || picked(job, cell)}</div>
        </section>
    }
    .into_any()
}

/// Each rewrites the `@advise` line.
fn controls(page: Page, wish: Wish) -> AnyView {
    let change = move |edit: &dyn Fn(&mut Wish)| {
        let mut wish = page.outline.with_untracked(Wish::of).unwrap_or_default();
        edit(&mut wish);
        page.edit(page.script.with_untracked(|script| wish.written_in(script)));
        page.run();
    };
    let control = |label: &'static str, usual: &[&str], chosen: String, set: fn(&mut Wish, String)| {
        let values = usual.iter().map(|it| it.to_string()).chain((!usual.contains(&&*chosen)).then(|| chosen.clone()));
        let choose = move |value: String| change(&|wish| set(wish, value.clone()));
        view! { <label>{label}{menu(label, values.map(|it| (it.clone(), it)).collect(), &chosen, choose)}</label> }
            .into_any()
    };
    let (usual, rate) = (Cluster::default(), wish.rate.map(|rate| rate.to_string()));
    view! {
        {control("Shards", &["2", "4", "8", "16", "32", "64"], wish.shards.unwrap_or(usual.shards).to_string(), |wish, it| wish.shards = it.parse().ok())}
        {control("Round trip", &["0.1ms", "0.5ms", "2ms", "10ms"], wish.rtt.unwrap_or(usual.rtt), |wish, it| wish.rtt = Some(it))}
        {control("Protocol", &["pipelined", "postgres"], wish.protocol.unwrap_or(usual.protocol.name().into()), |wish, it| wish.protocol = Some(it))}
        <label>
            "Transactions a second"
            <input type="number" min="1" placeholder="auto" value=rate
                on:change=move |event| change(&|wish| wish.rate = event_target_value(&event).parse().ok()) />
        </label>
    }
    .into_any()
}

fn picked(job: Job, draw: fn(Job, &Advice, &Layout, usize) -> AnyView) -> Option<AnyView> {
    let (advice, (id, statement)) = job.advice.get().zip(job.cell())?;
    Some(draw(job, &advice, advice.layouts.iter().find(|layout| layout.id == id)?, statement))
}

fn layout(job: Job, _: &Advice, layout: &Layout, _: usize) -> AnyView {
    let (page, script) = (job.page, layout.script.clone());
    let open_map = move || {
        page.change(script.clone(), Change::Replaces);
        page.tab.set(Some(Tab::Cluster));
        page.run();
        glue::bring_into_view(".results");
    };
    let facts = phrases::facts(layout).into_iter().map(|(label, text)| (label.to_owned(), text));
    let item = |(label, text): (String, String)| view! { <dt>{label}</dt><dd>{with_code(&text)}</dd> };
    view! {
        <h3>{with_code(&phrases::heading(layout))}</h3>
        {button("Change it on the cluster map", "link", open_map)}
        <dl>{facts.chain(phrases::remarks(layout)).map(item).collect_view()}</dl>
    }
    .into_any()
}

fn cell(_: Job, advice: &Advice, layout: &Layout, at: usize) -> AnyView {
    let Some((statement, cell)) = advice.statements.get(at).zip(layout.cells.get(at)) else { return ().into_any() };
    view! {
        <p><b>{format!("{}. ", at + 1)}</b><code>{excerpt(&statement.sql, 600)}</code></p>
        <p>{with_code(&phrases::remark(cell).unwrap_or_default())}</p>
    }
    .into_any()
}

fn left_out(advice: &Advice) -> AnyView {
    let item = |it| view! { <li>{with_code(&phrases::not_run(it))}<br /><code>{excerpt(&it.sql, 200)}</code></li> };
    view! {
        <div class="not-run" hidden=advice.not_run.is_empty()>
            <h3>"Not run"</h3>
            <ul tabindex="0">{advice.not_run.iter().map(item).collect_view()}</ul>
        </div>
        <p class="notes">{advice.notes.join(" ")}</p>
    }
    .into_any()
}
