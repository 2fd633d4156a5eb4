//! The ways to make a prediction, a choice or a number, and how it fares.

use fanin_course::script::lesson::{Figures, Passage, Step, Unit, Value};
use fanin_course::script::plain_number;
use leptos::ev::SubmitEvent;
use leptos::html::Input;
use leptos::prelude::*;

use crate::app::Page;

/// How the prediction fares in the run on screen, once there is one.
pub fn judgement(page: Page) -> Option<&'static str> {
    let evidence = page.evidence.get().filter(|_| page.answer_shown.get() && page.shows_evidence())?;
    let (step, figures) = (page.step_of(&evidence.outline)?, evidence.figures());
    let is_right = match &step.estimate {
        Some(estimate) => estimate.accepts(page.guess.get()?, &figures),
        None => step.is_right(page.vote.get()?, &figures),
    };
    Some(if is_right { "Your prediction holds." } else { "This run says otherwise." })
}

pub fn choices(page: Page, step: &Step, figures: &Figures) -> Vec<AnyView> {
    let choice = |(index, choice): (usize, &Passage)| {
        let is_right = page.answer_shown.get() && step.is_right(index, figures);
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
    step.choices.iter().enumerate().map(choice).collect()
}

/// The field for a number, and then the run's own.
pub fn estimate(page: Page, step: &Step, figures: &Figures) -> Vec<AnyView> {
    let Some(estimate) = &step.estimate else { return Vec::new() };
    let truth = estimate.value(figures);
    let unit = if let Value::Number(_, unit) = truth { unit } else { Unit::None };
    if page.answer_shown.get() {
        let said = page.guess.get().map(|guess| format!("You said {}. ", Value::Number(guess, unit)));
        return vec![view! { <p class="outcome">{said}"The run says "<b>{truth.to_string()}</b>"."</p> }.into_any()];
    }
    let unit = match unit {
        Unit::None => "",
        Unit::Milliseconds => "ms",
        Unit::Bytes => "bytes",
    };
    let (field, is_refused) = (NodeRef::<Input>::new(), RwSignal::new(false));
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let typed = field.get_untracked().map(|field| field.value()).unwrap_or_default();
        let guess =
            plain_number(typed.trim().trim_end_matches(['×', 'x']), unit).and_then(|text| text.parse::<f64>().ok());
        is_refused.set(guess.is_none());
        page.guess.set(guess);
        page.answer_shown.maybe_update(|shown| {
            *shown = guess.is_some();
            *shown
        });
    };
    let hint = move || if is_refused.get() { "Type a number, such as 12 or 2.5." } else { "" };
    vec![
        view! {
            <form class="estimate" on:submit=submit>
                <input aria-label="Your prediction" inputmode="decimal" autocomplete="off" node_ref=field />
                {unit}
                <button class="primary">"Check"</button>
                <p class="hint" aria-live="polite">{hint}</p>
            </form>
        }
        .into_any(),
    ]
}
