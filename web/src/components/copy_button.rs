//! A button that copies text and says whether that worked.

use std::time::Duration;

use leptos::prelude::*;

use crate::app::glue;

#[component]
pub fn CopyButton(label: &'static str, text: Callback<(), String>) -> impl IntoView {
    let caption = RwSignal::new(label);
    let copy = move |_| {
        let text = text.run(());
        leptos::task::spawn_local(async move {
            caption.try_set(if glue::copy_text(&text).await.is_ok() { "Copied" } else { "Could not copy" });
            set_timeout(move || _ = caption.try_set(label), Duration::from_secs(2));
        });
    };
    view! { <button class="copy" aria-live="polite" on:click=copy>{caption}</button> }
}
