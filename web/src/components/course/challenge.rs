//! A challenge's column: the task, each goal as the last run met it or not, and hints on request.

use fanin_course::script::challenge::{Mark, editable, flaw, hand_out};
use fanin_model::Clock;
use leptos::prelude::*;

use super::prose::paragraph;
use super::ways_on;
use crate::app::examples::{self, Example};
use crate::app::{Page, glue, progress, use_page};
use crate::components::parts::{button, sentence};

pub fn challenge() -> AnyView {
    let page = use_page();
    page.editor_open.set(true);
    let hints_shown = RwSignal::new(0);
    Effect::new(move || {
        page.opened.track();
        hints_shown.set(0);
    });
    let obstacle = Memo::new(move |_| obstacle(page));
    let marks = Memo::new(move |_| {
        let evidence = page.evidence.get()?;
        let (challenge, figures) = (&evidence.outline.challenge, evidence.figures());
        Some((challenge.marks(&figures), challenge.par(&figures)))
    });
    let is_solved = Memo::new(move |_| {
        obstacle.with(Option::is_none) && marks.get().is_some_and(|(goals, _)| goals.iter().all(|goal| goal.is_met))
    });
    Effect::new(move || {
        let id = page.source.get().0;
        if is_solved.get() && page.embed.with(Option::is_none) && examples::find(&id).is_some_and(Example::is_challenge)
        {
            progress::finish(&id);
        }
    });
    let goals = move || {
        let (goals, par) = marks.get()?;
        let par = par.map(|par| Mark { text: format!("Par: {}", par.text), ..par });
        let item = |Mark { text, is_met }| {
            let is_met = is_met && obstacle.with(Option::is_none);
            view! { <li class:met=is_met>{text}<span class="spoken">{if is_met { " (met)" } else { " (not met)" }}</span></li> }
        };
        Some(goals.into_iter().chain(par).map(item).collect_view())
    };
    let words = move |are_hints: bool| {
        move || {
            let evidence = page.evidence.get()?;
            let challenge = &evidence.outline.challenge;
            let (passages, most) =
                if are_hints { (&challenge.hints, hints_shown.get()) } else { (&challenge.task, usize::MAX) };
            Some(passages.iter().take(most).map(|passage| paragraph(passage, &evidence.figures())).collect_view())
        }
    };
    let status = move || match obstacle.get() {
        Some(obstacle) => obstacle,
        None if is_solved.get() => {
            "Solved. Hand in the link or the file from Share. It is marked on other data too.".into()
        }
        None => String::new(),
    };
    let has_hint = move || hints_shown.get() < page.outline.read().challenge.hints.len();
    let save_copy =
        move || glue::download("challenge.sql", "application/sql", &hand_out(&page.script.read_untracked()));
    view! {
        <section class="guide goals" aria-label="Challenge">
            <div class="kicker"><h2>"Challenge"</h2></div>
            <div class="reading-matter">{words(false)}</div>
            <p class="hint">"You may use: "<code>{move || page.outline.read().challenge.allowed.join(", ")}</code></p>
            <ul aria-label="Goals">{goals}</ul>
            <p class="status" class:solved=is_solved aria-live="polite">{status}</p>
            <div class="hints">{words(true)}</div>
            <div hidden=move || !has_hint()>{button("Show a hint", "", move || *hints_shown.write() += 1)}</div>
            <p class="hint" hidden=move || page.outline.read().challenge.solution.is_none()>
                "This is the teacher’s copy, and Share would give away its solution. "
                {button("Save the students’ copy", "link", save_copy)}
            </p>
            {ways_on::in_course(page)}
        </section>
    }
    .into_any()
}

/// Why the last run cannot count.
fn obstacle(page: Page) -> Option<String> {
    let script = page.script.get();
    if let Some(flaw) = flaw(&script, &page.outline.read()) {
        return Some(sentence(flaw));
    }
    let Some(outcome) = page.outcome.get().filter(|outcome| outcome.script == script) else {
        return Some("Run it to see how it fares.".into());
    };
    let is_measured = outcome.clock == Clock::Real;
    let refusal = outcome.outline.challenge.refusal(&script[editable(&script)?]);
    refusal.or(is_measured.then(|| "A challenge is marked on the simulated clock.".into()))
}
