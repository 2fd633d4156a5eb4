//! The script. CodeMirror is fetched when the editor first opens, which on a phone is only on request.

use fanin_model::Place;
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use crate::app::editing::Change;
use crate::app::{Alert, Page, glue, use_page};

#[component]
pub fn Editor() -> impl IntoView {
    let page = use_page();
    let host = NodeRef::<Div>::new();
    let open = page.editor_open;
    let editor = RwSignal::new_local(None::<glue::Editor>);
    let (requested, unavailable) = (StoredValue::new(false), RwSignal::new(false));

    Effect::new(move || {
        let Some(host) = host.get().filter(|_| open.get() && !requested.get_value()) else { return };
        requested.set_value(true);
        let on_change =
            move |text, replaces| page.change(text, if replaces { Change::Replaces } else { Change::Amends });
        let on_change = Closure::<dyn Fn(String, bool)>::new(on_change).into_js_value();
        let on_run = Closure::<dyn Fn()>::new(move || page.run()).into_js_value();
        leptos::task::spawn_local(async move {
            let mounted = glue::mount_editor(&host, on_change, on_run).await;
            unavailable.try_set(mounted.is_err());
            let mounted = mounted.ok().map(JsCast::unchecked_into::<glue::Editor>);
            let on_point = move |line: u32, column: u32| untrack(|| select_at(page, Place { line, column }));
            let on_point = Closure::<dyn Fn(u32, u32)>::new(on_point).into_js_value();
            mounted.iter().for_each(|editor| editor.on_point(on_point.clone()));
            editor.try_set(mounted);
        });
    });
    let with_editor = move |act: &dyn Fn(&glue::Editor)| editor.with(|editor| editor.iter().for_each(act));
    let fill = move |editor: &glue::Editor| editor.show(page.opened.get(), &page.source.read().0, &page.script.read());
    Effect::new(move || with_editor(&fill));
    Effect::new(move || {
        with_editor(&|editor| {
            // Effects run in no promised order, and a place means nothing until the text is there.
            untrack(|| fill(editor));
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
        let places: Vec<_> =
            selected_places(page).iter().flatten().flat_map(|place| [place.line, place.column]).collect();
        with_editor(&|editor| editor.highlight(places.clone()));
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
                <button disabled=cannot_export on:click=move |_| page.export()>"Run this on PostgreSQL"</button>
                <button class="primary" title="Ctrl+Enter" aria-keyshortcuts="Control+Enter" on:click=move |_| page.run()>"Run"</button>
            </div>
            <div class="editor" node_ref=host></div>
            <p class="hint caution" hidden=move || !page.navigation.may_be_cleared.get() || !open.get()>
                "A browser may clear your drafts, as Safari does after seven days without a visit. Share saves a file."
            </p>
            <p class="empty" hidden=move || !unavailable.get()>
                "The editor could not be downloaded. Check the connection, and reload the page."
            </p>
        </section>
    }
}

/// Whether the editor still holds the text that the runs were made from.
fn is_as_run(page: Page) -> bool {
    page.outcome.get().is_some_and(|outcome| page.script.with(|text| *text == outcome.script))
}

/// The parts of the script that the selected nodes carry out.
fn selected_places(page: Page) -> Vec<[Place; 2]> {
    let (ids, is_pinned_run) = (page.selected.get(), page.shows_pinned_run() && page.focus.get() == 0);
    let Some(run) = page.focused().filter(|_| !ids.is_empty() && !is_pinned_run && is_as_run(page)) else {
        return Vec::new();
    };
    run.nodes().into_iter().filter(|node| ids.contains(&node.id)).flat_map(|node| node.places.clone()).collect()
}

/// Selects the plan nodes that carry out the innermost part of the script around a place.
fn select_at(page: Page, place: Place) {
    for (index, run) in
        page.runs.get().iter().enumerate().skip(usize::from(page.shows_pinned_run())).filter(|_| is_as_run(page))
    {
        let (nodes, is_around) = (run.nodes(), |[start, end]: &&[Place; 2]| (*start..=*end).contains(&place));
        if let Some(part) = nodes.iter().flat_map(|node| &node.places).filter(is_around).max_by_key(|[start, _]| start)
        {
            return page
                .select(index, nodes.iter().filter(|node| node.places.contains(part)).map(|node| node.id).collect());
        }
    }
}
