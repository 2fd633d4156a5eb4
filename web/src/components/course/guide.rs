//! A lesson's column: read, predict, see why, and try something else. Its figures come from the runs on screen.

use fanin_course::script::lesson::{Action, Figures, Passage, Step};
use leptos::prelude::*;

use super::prose::{paragraph, prose};
use super::question::{choices, estimate, judgement};
use super::ways_on;
use crate::app::examples::{self, Example, FRONT};
use crate::app::{Page, Panel, Tab, progress, use_page};
use crate::components::{focus, knob};
use crate::format::excerpt;

const LONGEST_QUERY: usize = 120;

#[component]
pub fn Guide() -> impl IntoView {
    let page = use_page();
    let is_current = Memo::new(move |_| page.shows_evidence());
    let is_front = Memo::new(move |_| page.is_front() && page.embed.with(Option::is_none));
    let asks = Memo::new(move |_| page.shown_step.read().as_ref().is_some_and(Step::asks));
    let is_answered = move || asks.get() && page.answer_shown.get() && is_current.get();
    let words = move |part: fn(Page, &Step, &Figures) -> Vec<AnyView>| {
        move || {
            let evidence = page.evidence.get()?;
            Some(part(page, page.step_of(&evidence.outline)?, &evidence.figures()))
        }
    };
    Effect::new(move || {
        let id = page.source.get().0;
        let is_at_end = page.step_after(1).is_none() && !page.is_asking() && is_current.get();
        if is_at_end
            && id != FRONT
            && page.embed.with(Option::is_none)
            && examples::find(&id).is_some_and(Example::is_in_course)
        {
            progress::finish(&id);
        }
    });
    let heading = move || {
        let (step, count) = (page.step.get() + 1, page.outline.read().lesson.steps.len());
        match (asks.get(), count) {
            (false, _) if is_front.get() => "What you see".to_owned(),
            (asks, 1) => if asks { "Predict" } else { "Read" }.to_owned(),
            (asks, _) => format!("{} {} of {count}", if asks { "Predict," } else { "Step" }, step.min(count)),
        }
    };
    let query = move || {
        let record = page.evidence.get().filter(|_| asks.get())?.after.record;
        record.workload.is_none().then(|| excerpt(&record.sql, LONGEST_QUERY))
    };
    let toggle =
        move |_| if page.answer_shown.get_untracked() { page.hide_answer() } else { page.answer_shown.set(true) };
    let resume = move |_| {
        page.unpin();
        page.choose(page.outcome.get_untracked().and_then(|outcome| outcome.default_choice()));
    };
    let is_elsewhere = move || !is_current.get() && page.evidence.with(Option::is_some);
    view! {
        <section class="guide" class:answered=is_answered class:reading=move || !asks.get() aria-label="Lesson">
            <div class="predict">
                <div class="kicker">
                    <h2>{heading}</h2>
                    <button class="link" hidden=move || is_elsewhere() || !asks.get() on:click=toggle>
                        {move || if page.answer_shown.get() { "Hide the answer" } else { "Show the answer" }}
                    </button>
                </div>
                <div hidden=is_elsewhere>
                    <div class="reading-matter" hidden=is_answered>{words(reading)}</div>
                    <div hidden=move || !asks.get()>
                        <p class="question" id="question">{words(question)}</p>
                        <p class="query"><code>{query}</code></p>
                        <div class="choices" role="group" aria-labelledby="question">{words(choices)}</div>
                        {words(estimate)}
                    </div>
                </div>
                <p class="hint" hidden=move || !is_elsewhere()>
                    "The picture now shows other runs than the lesson’s. "
                    <button class="link" on:click=resume>"Back to the lesson"</button>
                </p>
            </div>
            <div class="why" hidden=move || !is_answered()>
                <div class="kicker"><h2>"Why"</h2><b aria-live="polite">{move || judgement(page)}</b></div>
                <p>{words(explanation)}</p>
                <div class="tries">{words(suggestions)}</div>
                {published(page)}
            </div>
            {move || if is_front.get() { ways_on::from_front(page) } else { ways_on::in_course(page) }}
        </section>
    }
}

/// The figures that the script quotes from elsewhere.
pub fn published(page: Page) -> AnyView {
    let text = move || page.outcome.get().map(|outcome| outcome.outline.published.join(" ")).unwrap_or_default();
    view! {
        <details class="published" hidden=move || text().is_empty()>
            <summary>"On other machines, with other code"</summary>
            <p>{text}</p>
        </details>
    }
    .into_any()
}

fn reading(_: Page, step: &Step, figures: &Figures) -> Vec<AnyView> {
    step.words.iter().filter(|words| words.applies(figures)).map(|words| paragraph(words, figures)).collect()
}

fn question(_: Page, step: &Step, figures: &Figures) -> Vec<AnyView> {
    step.asked(figures).into_iter().map(|question| prose(question, figures)).collect()
}

fn explanation(_: Page, step: &Step, figures: &Figures) -> Vec<AnyView> {
    step.why(figures).into_iter().flat_map(|passage| [prose(passage, figures), " ".into_any()]).collect()
}

fn suggestions(page: Page, step: &Step, figures: &Figures) -> Vec<AnyView> {
    let suggestion = |(words, action): &(Passage, Action)| {
        let (text, action) = (words.filled(figures), action.clone());
        if action == Action::Turn(Vec::new()) {
            return view! { <p>{text}</p> }.into_any();
        }
        view! { <button on:click=move |_| follow(page, &action)>{text}</button> }.into_any()
    };
    let is_offered = |(words, action): &&(Passage, Action)| {
        words.applies(figures) && (*action != Action::Sweep || page.shows(Panel::Sweep))
    };
    step.suggestions.iter().filter(is_offered).map(suggestion).collect()
}

/// The button may be gone after this, so the focus moves to what it worked.
fn follow(page: Page, action: &Action) {
    match action {
        Action::Turn(turns) => {
            page.turn(turns);
            turns.first().into_iter().for_each(|(name, _)| knob::point_out(page, name));
        }
        Action::Sweep => {
            page.tab.set(Some(Tab::Sweep));
            focus::scroll_to("tab-sweep");
        }
    }
}
