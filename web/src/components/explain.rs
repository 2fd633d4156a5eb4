//! The plan as EXPLAIN ANALYZE prints it.

use fanin_model::explain;
use leptos::prelude::*;

use super::copy_button::CopyButton;
use crate::app::use_page;

#[component]
pub fn Explain() -> impl IntoView {
    let page = use_page();
    let verbose = RwSignal::new(false);
    let text = Memo::new(move |_| {
        let options = explain::Options { verbose: verbose.get(), costs: true, timing: true, summary: true };
        Some(explain::text(page.focused()?.record.plan.as_ref()?, &options).join("\n"))
    });
    let clock = move || page.focused().map(|run| format!("Times are {}.", run.record.clock.label()));
    view! {
        <p class="empty" hidden=move || text.with(Option::is_some)>"This statement has no plan."</p>
        <pre class="scroller explain" tabindex="0" role="region" aria-label="EXPLAIN" hidden=move || text.with(Option::is_none)>
            {text}
        </pre>
        <div class="footer" hidden=move || text.with(Option::is_none)>
            <span>{clock}</span>
            <label><input type="checkbox" on:change=move |event| verbose.set(event_target_checked(&event)) />"VERBOSE"</label>
            <CopyButton label="Copy text" text=Callback::new(move |()| text.get_untracked().unwrap_or_default()) />
        </div>
    }
}
