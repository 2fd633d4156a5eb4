//! The sentence that says what the picture shows, and the conditions under which it holds.

use fanin_course::script::difference::Difference;
use fanin_course::script::lesson::Stage;
use fanin_model::Clock;
use leptos::prelude::*;

use super::{course, focus, parts};
use crate::app::{Page, Panel, Tab, use_page};
use crate::format::{counted, duration};
use crate::run::Run;
use crate::verdict;

/// Differences that take more characters than this are counted, and listed only under Compare.
const LONGEST_DIFFERENCES: usize = 52;
const MOST_MISTAKES: usize = 3;

#[component]
pub fn Headline() -> impl IntoView {
    let page = use_page();
    let words = Memo::new(move |_| sentence(page));
    let badges = move || {
        let badge = |(class, text): (&'static str, String)| view! { <li class=class>{text}</li> };
        let warnings = warnings(page).into_iter().map(|text| ("warning", text));
        conditions(page).into_iter().chain(warnings).map(badge).collect_view()
    };
    let compare = move |_| {
        page.tab.set(Some(Tab::Compare));
        focus::scroll_to("tab-compare");
    };
    let is_lesson = move || page.outline.with(|outline| outline.is_lesson());
    let title = move || page.outline.with(|outline| outline.title.clone());
    view! {
        <div class="headline">
            <p class="title">{title}</p>
            // While it is busy, a screen reader waits for the last of a drag's many results.
            <h1 aria-live="polite" aria-atomic="true" aria-busy=move || page.dragging.get().to_string()>
                {move || words.get().0}" "<strong>{move || words.get().1}</strong>
            </h1>
            <ul class="badges">
                {move || course::judgement(page).map(|text| view! { <li class="judgement">{text}</li> })}
                {badges}
                <li class="action differs" hidden=move || page.differences.with(Vec::is_empty)>
                    <button disabled=move || !page.shows(Panel::Compare) on:click=compare>
                        {move || page.differences.with(|differences| in_brief(differences))}
                    </button>
                </li>
                <li class="action" hidden=move || !page.repeating.get()>
                    <button on:click=move |_| page.cancel()>"measuring again: stop"</button>
                </li>
            </ul>
            <p class="note">{move || page.outcome.get().and_then(|outcome| outcome.outline.note.clone())}</p>
            <div class="elsewhere" hidden=is_lesson>{course::published(page)}</div>
        </div>
    }
}

/// The plain part, and the end that is stressed.
fn sentence(page: Page) -> (String, String) {
    let runs = page.runs.get();
    if runs.is_empty() && page.outcome.with(Option::is_none) {
        let is_running = page.progress.with(Option::is_some);
        return (if is_running { "Running the script…" } else { "The script has not run." }.to_owned(), String::new());
    }
    let title = page.shown_step.read().as_ref().map(|step| step.title.clone()).filter(|title| !title.is_empty());
    let title = title.filter(|_| page.shows_evidence());
    if page.after_hidden() || page.is_asking() && title.is_some() {
        let first =
            || (format!("{} takes {}.", runs[0].label, duration(runs[0].total_ms())), "And\u{a0}after?".to_owned());
        return title.map_or_else(first, |title| (title, String::new()));
    }
    let is_told = page.shows_evidence() && (runs.len() > 1 || !page.is_asking());
    let evidence = page.evidence.get().filter(|_| is_told);
    let written = evidence.and_then(|evidence| page.step_of(&evidence.outline)?.headline(&evidence.figures()));
    match written.or(title.filter(|_| page.stage() != Stage::Timeline)) {
        Some(text) => match text.rsplit_once(": ") {
            Some((plain, stressed)) => (format!("{plain}:"), stressed.to_owned()),
            None => (text, String::new()),
        },
        None => page.differences.with(|differences| verdict::headline(&runs, differences)),
    }
}

/// Each with its class.
fn conditions(page: Page) -> Vec<(&'static str, String)> {
    let runs = page.runs.get();
    let answers = match &runs[..] {
        [before, after] => verdict::answers(&before.record, &after.record),
        _ => None,
    };
    let mut labels: Vec<String> = runs.iter().map(|run| run.record.label()).collect();
    labels.dedup();
    let clock = runs.first().map(|run| (run.record.clock.label(), labels.join(", then ") + verdict::transport(&runs)));
    let others = [verdict::sampling(&runs), verdict::protocol(&runs), answers.map(str::to_owned)];
    clock.into_iter().chain(others.into_iter().flatten().map(|text| ("", text))).collect()
}

fn warnings(page: Page) -> Vec<String> {
    let Some(outcome) = page.outcome.get() else { return Vec::new() };
    let hidden = outcome.in_background.get() && outcome.clock == Clock::Real;
    let stale = page.progress.with(Option::is_none) && page.script.with(|script| *script != outcome.script);
    let error = page.focused().and_then(|run| run.record.error.clone());
    let is_unmatched = page.pinned.with(Option::is_some) && !page.shows_pinned_run() && page.choice.get().is_some();
    let warnings = [
        is_unmatched.then(|| "The pinned run has no such statement to compare.".to_owned()),
        error.as_ref().map(|error| format!("{} ({})", error.message, error.sqlstate)),
        error.and_then(|error| error.detail),
        // A commit that succeeds may still leave a shard in doubt.
        page.focused()
            .filter(has_failed_request)
            .and_then(|run| run.record.notices.last().map(|text| parts::sentence(text))),
        page.runs.with(|runs| verdict::crowding(runs)),
        hidden.then(|| "The tab was in the background, where browsers slow timers down.".to_owned()),
        stale.then(|| "The script has changed since this run.".to_owned()),
    ];
    let broken = outcome.outline.broken_knobs.iter();
    let broken = broken.map(|line| (*line, "a @knob needs “Label: stops”, and a SET or \\set line below".to_owned()));
    let formulas = page.evidence.get().map(|evidence| {
        let (outline, figures) = (&evidence.outline, evidence.figures());
        [outline.lesson.mistakes(&figures), outline.challenge.mistakes(&figures)].concat()
    });
    let mistakes = broken.chain(formulas.unwrap_or_default()).take(MOST_MISTAKES);
    warnings.into_iter().flatten().chain(mistakes.map(|(line, text)| format!("Line {line}: {text}."))).collect()
}

fn has_failed_request(run: &Run) -> bool {
    run.trace().is_some_and(|trace| trace.lanes.iter().any(|lane| lane.totals.failed > 0.0))
}

fn in_brief(differences: &[Difference]) -> String {
    let told = |found: &Difference| match (found.before.as_str(), found.after.as_str()) {
        ("", added) => added.to_owned(),
        (removed, "") => format!("without {removed}"),
        (before, after) => format!("{} {before} → {after}", found.subject),
    };
    let all = differences.iter().map(told).collect::<Vec<_>>().join(", ");
    if all.chars().count() <= LONGEST_DIFFERENCES { all } else { counted(differences.len() as u64, "difference") }
}
