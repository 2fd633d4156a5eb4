//! The plan as EXPLAIN ANALYZE prints it.

use fanin_model::explain;
use leptos::prelude::*;

use super::copy_button::CopyButton;
use crate::app::use_page;

#[component]
pub fn Explain() -> impl IntoView {
    let page = use_page();
    let [verbose, waits, why] = [(); 3].map(|()| RwSignal::new(false));
    let switch = |name: &'static str, on: RwSignal<bool>| {
        view! { <label><input type="checkbox" on:change=move |event| on.set(event_target_checked(&event)) />{name}</label> }
    };
    let text = Memo::new(move |_| {
        let (verbose, waits, why) = (verbose.get(), waits.get(), why.get());
        let options = explain::Options { verbose, waits, why, costs: true, timing: true, summary: true };
        Some(explain::text(page.focused()?.record.plan.as_ref()?, &options).join("\n"))
    });
    let clock = move || page.focused().map(|run| format!("Times are {}.", run.record.label()));
    view! {
        <p class="empty" hidden=move || text.with(Option::is_some)>"This statement has no plan."</p>
        <pre class="scroller explain" tabindex="0" role="region" aria-label="EXPLAIN" hidden=move || text.with(Option::is_none)>
            {text}
        </pre>
        <div class="footer" hidden=move || text.with(Option::is_none)>
            <span>{clock}</span>
            {switch("VERBOSE", verbose)}
            {switch("WAITS", waits)}
            {switch("WHY", why)}
            <CopyButton label="Copy text" text=Callback::new(move |()| text.get_untracked().unwrap_or_default()) />
        </div>
    }
}
