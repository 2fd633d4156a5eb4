//! Presenter mode: large type on a light ground, and a clicker's first press.

use leptos::ev::keydown;
use leptos::prelude::*;

use crate::app::{Page, use_page};

/// Must be called before the timeline listens for keys, as that takes those that this leaves.
pub fn follow(page: Page) {
    // Its value is the theme to go back to.
    Effect::new(move |earlier: Option<Option<String>>| {
        let (root, presenting) = (document().document_element()?, page.presenting.get());
        let _ = root.class_list().toggle_with_force("presenting", presenting);
        let theme = earlier.flatten().or(root.get_attribute("data-theme"))?;
        let _ = root.set_attribute("data-theme", if presenting { "light" } else { &theme });
        presenting.then_some(theme)
    });
    window_event_listener(keydown, move |event| {
        let in_dialog = document().query_selector("dialog[open]").is_ok_and(|dialog| dialog.is_some());
        if !page.presenting.get_untracked() || event.default_prevented() || in_dialog {
            return;
        }
        let is_reading = page.shown_step.read_untracked().as_ref().is_some_and(|step| !step.asks());
        match event.key().as_str() {
            "PageDown" if untrack(|| page.is_asking()) => page.answer_shown.set(true),
            "PageDown" if is_reading && untrack(|| page.step_after(1)).is_some() => page.move_on(1),
            "Escape" => page.presenting.set(false),
            _ => return,
        }
        event.prevent_default();
    });
}

#[component]
pub fn PresentButton() -> impl IntoView {
    let page = use_page();
    let toggle = move |_| page.presenting.update(|presenting| *presenting = !*presenting);
    view! {
        <button class="present" on:click=toggle>{move || if page.presenting.get() { "Exit" } else { "Present" }}</button>
    }
}
