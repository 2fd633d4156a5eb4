//! The advice as Markdown, which is shown before it is shared.

use leptos::prelude::*;
use serde::Serialize;

use super::job::Job;
use crate::app::glue;
use crate::components::copy_button::CopyButton;
use crate::components::parts::button;
use crate::package::{call, to_js};

#[derive(Serialize)]
struct Options {
    mask: bool,
}

pub fn form(job: Job) -> AnyView {
    let (mask, text) = (RwSignal::new(false), RwSignal::new(String::new()));
    Effect::new(move || {
        let (Some(advice), options) = (job.advice.get(), Options { mask: mask.get() }) else { return };
        leptos::task::spawn_local(async move {
            let written = call("advisor.js", "adviceAsMarkdown", vec![to_js(&*advice), to_js(&options)]).await;
            text.try_set(written.unwrap_or_else(|failure| failure.message));
        });
    });
    let reveals = move || match mask.get() {
        true => "The figures and the shapes of the statements remain.",
        false => "It holds real names, and real values from the data or its statistics.",
    };
    view! {
        <div class="panel drawer export">
            <p class="row">
                <label><input type="checkbox" on:change=move |event| mask.set(event_target_checked(&event)) />"Mask names and values"</label>
                <span>{reveals}</span>
                {button("Download", "primary", move || glue::download("sharding.md", "text/markdown", &text.get_untracked()))}
                <CopyButton label="Copy" text=Callback::new(move |()| text.get_untracked()) />
            </p>
            <pre tabindex="0" role="region" aria-label="Markdown">{text}</pre>
        </div>
    }
    .into_any()
}
