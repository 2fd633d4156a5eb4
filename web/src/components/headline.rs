//! The sentence that says what the picture shows, and the conditions under which it holds.

use fanin_model::Clock;
use leptos::prelude::*;

use crate::app::use_page;
use crate::format::number;
use crate::verdict;

#[component]
pub fn Headline() -> impl IntoView {
    let page = use_page();
    let words =
        Memo::new(move |_| match page.outcome.with(Option::is_some) || page.runs.with(|runs| !runs.is_empty()) {
            true => page.runs.with(|runs| verdict::headline(runs)),
            false if page.progress.with(Option::is_some) => ("Running the script…".to_owned(), String::new()),
            false => ("The script has not run.".to_owned(), String::new()),
        });
    let badges = move || {
        let runs = page.runs.get();
        let (answers, cost) = match &runs[..] {
            [before, after] => {
                (verdict::answers(&before.record, &after.record), verdict::implied_tuple_cost(before, after))
            }
            _ => (None, None),
        };
        let cost =
            cost.map(|cost| format!("implies a parallel_tuple_cost of {}, where the default is 0.1", number(cost)));
        let clock = runs.first().map(|run| run.record.clock.label());
        let others = [verdict::protocol(&runs), answers.map(str::to_owned), cost].into_iter().flatten();
        view! {
            {clock.map(|clock| view! { <li class=format!("clock {clock}")>{clock}{verdict::transport(&runs)}</li> })}
            {others.map(|text| view! { <li>{text}</li> }).collect_view()}
        }
    };
    let warnings = move || {
        let outcome = page.outcome.get()?;
        let hidden = outcome.in_background && outcome.clock == Clock::Real;
        let stale = page.progress.with(Option::is_none) && page.script.with(|script| *script != outcome.script);
        let warnings = [
            page.focused()
                .and_then(|run| run.record.error.clone())
                .map(|error| format!("{} ({})", error.message, error.sqlstate)),
            page.runs.with(|runs| verdict::crowding(runs)),
            hidden.then(|| "The tab was in the background, where browsers slow timers down.".to_owned()),
            stale.then(|| "The script has changed since this run.".to_owned()),
        ];
        Some(warnings.into_iter().flatten().map(|text| view! { <li class="warning">{text}</li> }).collect_view())
    };
    view! {
        <div class="headline">
            <h1 aria-live="polite">{move || words.get().0}" "<strong>{move || words.get().1}</strong></h1>
            <ul class="badges">{badges}{warnings}</ul>
            <p class="note">{move || page.outcome.get().and_then(|outcome| outcome.outline.note.clone())}</p>
        </div>
    }
}
