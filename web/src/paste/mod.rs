//! Pasted PostgreSQL plans. Their view covers the page, and keeps the text in memory only.

mod dialog;
mod entry;
mod findings;
mod reading;
mod sharing;

use leptos::prelude::*;

pub use self::dialog::dialog;
use crate::app::use_page;
use crate::deferred;

/// What the view is asked to show.
#[derive(Clone, PartialEq)]
pub enum Request {
    Nothing,
    AsItWasLeft,
    Plan(String),
}

#[component]
pub fn PasteButton() -> impl IntoView {
    let request = expect_context::<RwSignal<Request>>();
    view! { <button on:click=move |_| request.set(Request::AsItWasLeft)>"Paste a plan"</button> }
}

#[component]
pub fn PasteView() -> impl IntoView {
    let (page, request) = (use_page(), expect_context::<RwSignal<Request>>());
    Effect::new(move || request.set(page.navigation.linked_plan.get().map_or(Request::Nothing, Request::Plan)));
    deferred::once_wanted(page, move || *request.read() != Request::Nothing, move |deferred| (deferred.paste)(request))
}
