//! A lesson's column: predict, see why, and try something else. Its figures come from the runs on screen.

use fanin_course::script::lesson::{Action, Figures, Lesson, Passage, Piece};
use leptos::prelude::*;

use super::{focus, knob};
use crate::app::{Page, Panel, Tab, examples, use_page};
use crate::format::excerpt;

const LONGEST_QUERY: usize = 120;

#[component]
pub fn Guide() -> impl IntoView {
    let page = use_page();
    let is_current = Memo::new(move |_| page.shows_evidence());
    let is_answered = move || page.answer_shown.get() && is_current.get();
    let words = move |part: fn(Page, &Lesson, &Figures) -> Vec<AnyView>| {
        move || {
            let evidence = page.evidence.get()?;
            Some(part(page, &evidence.outline.lesson, &evidence.figures()))
        }
    };
    let query = move || page.evidence.get().map(|evidence| excerpt(&evidence.after.record.sql, LONGEST_QUERY));
    let toggle = move |_| {
        page.vote.set(None);
        page.answer_shown.update(|shown| *shown = !*shown);
    };
    let resume = move |_| {
        page.unpin();
        page.choose(page.outcome.get_untracked().and_then(|outcome| outcome.default_choice()));
    };
    let is_elsewhere = move || !is_current.get() && page.evidence.with(Option::is_some);
    view! {
        <section class="guide" class:answered=is_answered aria-label="Lesson">
            <div class="predict">
                <div class="kicker">
                    <h2>"Predict"</h2>
                    <button class="link" hidden=is_elsewhere on:click=toggle>
                        {move || if page.answer_shown.get() { "Hide the answer" } else { "Show the answer" }}
                    </button>
                </div>
                <div hidden=is_elsewhere>
                    <p class="question" id="question">{words(question)}</p>
                    <p class="query"><code>{query}</code></p>
                    <div class="choices" role="group" aria-labelledby="question">{words(choices)}</div>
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
            <Steps />
        </section>
    }
}

/// How the prediction fares in the run on screen, once there is one.
pub fn judgement(page: Page) -> Option<&'static str> {
    let vote = page.vote.get().filter(|_| page.answer_shown.get() && page.shows_evidence())?;
    let evidence = page.evidence.get()?;
    let is_right = evidence.outline.lesson.choices.get(vote)?.is_right(&evidence.figures());
    Some(if is_right { "Your prediction holds." } else { "This run says otherwise." })
}

/// The figures that the script quotes from elsewhere.
pub fn published(page: Page) -> AnyView {
    let text = move || page.outcome.get().map(|outcome| outcome.outline.published.join(" ")).unwrap_or_default();
    view! {
        <p class="published" hidden=move || text().is_empty()><b>"On other machines, with other code. "</b>{text}</p>
    }
    .into_any()
}

#[component]
fn Steps() -> impl IntoView {
    let page = use_page();
    let step = move |step: i32, caption: &'static str| {
        let target = move || page.source.with(|(id, _)| examples::lesson_after(id, step));
        let go = move |_| {
            target().into_iter().for_each(|id| page.go_to(id));
            window().scroll_to_with_x_and_y(0.0, 0.0);
        };
        view! { <button class="link" hidden=move || target().is_none() on:click=go>{caption}</button> }
    };
    view! {
        <nav class="steps" aria-label="Lessons" hidden=move || page.embed.with(Option::is_some)>
            {step(-1, "Previous")}
            <button class="link below" on:click=|_| focus::scroll_to("workbench")>"Plan and SQL"</button>
            {step(1, "Next lesson")}
        </nav>
    }
}

fn prose(passage: &Passage, figures: &Figures) -> AnyView {
    let piece = |piece| match piece {
        Piece::Words(text) => text.to_owned().into_any(),
        Piece::Code(text) => view! { <code>{text.to_owned()}</code> }.into_any(),
        Piece::Figure(text) => view! { <b>{text}</b> }.into_any(),
    };
    passage.pieces(figures).into_iter().map(piece).collect_view().into_any()
}

fn question(_: Page, lesson: &Lesson, figures: &Figures) -> Vec<AnyView> {
    lesson.asked(figures).into_iter().map(|question| prose(question, figures)).collect()
}

fn choices(page: Page, lesson: &Lesson, figures: &Figures) -> Vec<AnyView> {
    let choice = |(index, choice): (usize, &Passage)| {
        let is_right = page.answer_shown.get() && choice.is_right(figures);
        let vote = move |_| {
            page.vote.set(Some(index));
            page.answer_shown.set(true);
        };
        view! {
            <button class:right=is_right aria-pressed=(page.vote.get() == Some(index)).to_string() on:click=vote>
                <span>{choice.filled(figures)}</span>
                <span class="spoken">{if is_right { " (the answer)" } else { "" }}</span>
            </button>
        }
        .into_any()
    };
    lesson.choices.iter().enumerate().map(choice).collect()
}

fn explanation(_: Page, lesson: &Lesson, figures: &Figures) -> Vec<AnyView> {
    lesson.why(figures).into_iter().flat_map(|passage| [prose(passage, figures), " ".into_any()]).collect()
}

fn suggestions(page: Page, lesson: &Lesson, figures: &Figures) -> Vec<AnyView> {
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
    lesson.suggestions.iter().filter(is_offered).map(suggestion).collect()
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
