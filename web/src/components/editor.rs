//! The script. CodeMirror is fetched when the editor first opens, which on a phone is only on request.

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use crate::app::{Alert, glue, use_page};

#[component]
pub fn Editor() -> impl IntoView {
    let page = use_page();
    let host = NodeRef::<Div>::new();
    let is_wide = window().match_media("(min-width: 900px)").ok().flatten().is_some_and(|query| query.matches());
    let open = RwSignal::new(is_wide);
    let editor = RwSignal::new_local(None::<glue::Editor>);
    let (requested, unavailable) = (StoredValue::new(false), RwSignal::new(false));

    Effect::new(move || {
        let Some(host) = host.get().filter(|_| open.get() && !requested.get_value()) else { return };
        requested.set_value(true);
        let on_change = Closure::<dyn Fn(String)>::new(move |text| page.edit(text)).into_js_value();
        let on_run = Closure::<dyn Fn()>::new(move || page.run()).into_js_value();
        leptos::task::spawn_local(async move {
            let mounted = glue::mount_editor(&host, on_change, on_run).await;
            unavailable.set(mounted.is_err());
            editor.set(mounted.ok().map(JsCast::unchecked_into));
        });
    });
    let with_editor = move |act: &dyn Fn(&glue::Editor)| editor.with(|editor| editor.iter().for_each(act));
    Effect::new(move || with_editor(&|editor| page.script.with(|script| editor.set_text(script))));
    Effect::new(move || {
        with_editor(&|editor| {
            // Effects run in no promised order, and a place means nothing until the text is there.
            page.script.with_untracked(|script| editor.set_text(script));
            match page.alert.get() {
                Some(Alert::Failed { report, .. }) if report.position.line > 0 => {
                    let message = format!("{} ({})", report.message, report.sqlstate);
                    editor.mark_error(report.position.line, report.position.column, &message);
                }
                _ => editor.clear_error(),
            }
        });
    });
    Effect::new(move || {
        let Some(place) = page.revealed.get() else { return };
        open.set(true);
        editor.track();
        request_animation_frame(move || untrack(|| with_editor(&|editor| editor.reveal(place.line, place.column))));
    });

    let cannot_export = move || {
        let is_current = page.outcome.get().is_some_and(|outcome| page.script.with(|script| *script == outcome.script));
        !is_current || page.progress.with(Option::is_some) || page.sweeping.get()
    };
    view! {
        <section class="panel script" class:closed=move || !open.get() aria-label="Script">
            <div class="toolbar">
                <button
                    class="disclosure"
                    aria-expanded=move || open.get().to_string()
                    on:click=move |_| open.update(|open| *open = !*open)
                >
                    "SQL"
                </button>
                <span class="hint">"Ctrl+Enter runs it."</span>
                <button title="Run this on PostgreSQL" disabled=cannot_export on:click=move |_| page.export()>"For psql"</button>
                <button class="primary" on:click=move |_| page.run()>"Run"</button>
            </div>
            <div class="editor" node_ref=host></div>
            <p class="empty" hidden=move || !unavailable.get()>
                "The editor could not be downloaded. Check the connection, and reload the page."
            </p>
        </section>
    }
}
