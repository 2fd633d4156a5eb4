//! The dialog's files: saving and opening a scenario, and the drafts that were set aside.

use fanin_course::link::{Fault, MOST_BYTES, Snapshot};
use fanin_course::script::Outline;
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::dialog::{cautions, part};
use super::link;
use crate::app::{self, Page, drafts, examples};
use crate::components::parts::sentence;
use crate::format::{counted, excerpt};
use crate::package::read_text;

pub fn section(page: Page, close: Callback<()>) -> AnyView {
    let save = move |_| match page.snapshot().to_json() {
        Ok(json) => app::glue::download("scenario.fanin.json", "application/json", &json),
        Err(fault) => {
            close.run(());
            page.refuse("scenario", &fault);
        }
    };
    let open = move |event| {
        let Some(file) = event_target::<HtmlInputElement>(&event).files().and_then(|files| files.get(0)) else {
            return;
        };
        close.run(());
        leptos::task::spawn_local(async move {
            let text =
                read_text(&file, MOST_BYTES).await.map_err(|failure| Fault::malformed(sentence(&failure.message)));
            match text.and_then(|text| Snapshot::from_file(&text)) {
                Ok(snapshot) => page.open_snapshot(snapshot),
                Err(fault) => page.refuse("file", &fault),
            }
        });
    };
    let buttons = view! {
        <div class="buttons">
            <button class="primary" on:click=save>"Save scenario"</button>
            <label class="file">"Open a file…"<input type="file" accept=".json,.sql,.txt" on:change=open /></label>
        </div>
    };
    let words = "A scenario file holds all that a link does, and suits a large script. A plain .sql file opens too.";
    let mut parts = vec![part("Save or open", words.into(), buttons.into_any())];

    let draft = |script: String| {
        let name = name_of(&script);
        let size = counted(script.lines().count() as u64, "line");
        let open = move |_| {
            close.run(());
            page.open_snapshot(Snapshot { script: script.clone(), ..Snapshot::default() });
        };
        view! { <li><button on:click=open><span>{name}</span><small>{size}</small></button></li> }.into_any()
    };
    let shelved: Vec<_> = drafts::shelved().into_iter().map(draft).collect();
    if !shelved.is_empty() {
        let words = "Set aside when Reset, undo, other text, a link or a file took their place. The newest is first.";
        parts.push(part("Earlier drafts", words.into(), view! { <ul class="shelf">{shelved}</ul> }.into_any()));
    }
    parts.push(cautions(link::losses(page, &page.snapshot())));
    parts.into_any()
}

/// Drafts of one example share its title, and are told apart by the lines that it lacks.
fn name_of(script: &str) -> String {
    let Some(title) = Outline::of(script).title else { return excerpt(script, 80) };
    let Some(example) = examples::opening_like(script).next() else { return title };
    let original = example.script();
    let own: Vec<_> = script.lines().filter(|line| !original.contains(line)).collect();
    if own.is_empty() { title } else { format!("{title}: {}", excerpt(&own.join(" "), 80)) }
}
