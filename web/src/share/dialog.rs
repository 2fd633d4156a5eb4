//! The Share button and its dialog.

use leptos::html::Dialog;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use super::{embed, file, glue, link};
use crate::app::navigation::Note;
use crate::app::use_page;
use crate::components::{copy_button::CopyButton, segmented::Segmented};
use crate::deferred;

#[component]
pub fn ShareButton() -> impl IntoView {
    let page = use_page();
    let (dialog, is_open, way) = (NodeRef::<Dialog>::new(), RwSignal::new(false), RwSignal::new(0));
    let offline = RwSignal::new("Saving fanin in this browser, for use offline…");
    // The reader of a page with an embed did not ask for the whole site.
    if page.embed.with_untracked(Option::is_none) {
        let on_state = move |state: String| {
            offline.set(match state.as_str() {
                "failed" => "fanin is not saved for use offline. That takes https, a connection and a window that is not private.",
                _ => "fanin is saved in this browser, and works offline.",
            });
            if state == "outdated" {
                page.navigation.note.update(|note| _ = note.get_or_insert(Note::Update));
            }
        };
        glue::keep_offline(Closure::<dyn Fn(String)>::new(on_state).into_js_value());
    }
    let open = move |_| {
        is_open.set(true);
        // The shelf names a draft by what its example lacks.
        leptos::task::spawn_local(async { _ = crate::app::glue::load_scripts().await });
        dialog.get_untracked().inspect(|dialog| _ = dialog.show_modal());
    };
    let close = Callback::new(move |()| _ = dialog.get_untracked().inspect(|dialog| dialog.close()));
    let body = move || is_open.get().then(|| deferred::view(move |deferred| (deferred.share)(way, close)));
    view! {
        <button class="share-button" aria-haspopup="dialog" on:click=open>"Share"</button>
        <dialog class="share" aria-label="Share" node_ref=dialog on:close=move |_: web_sys::Event| is_open.set(false)>
            <div class="top">
                <h2>"Share"</h2>
                <Segmented
                    name="Way to share"
                    captions=vec!["Link".into(), "Embed".into(), "File".into()]
                    chosen=way.into()
                    on_choose=Callback::new(move |index| way.set(index))
                />
                <button on:click=move |_| close.run(())>"Close"</button>
            </div>
            <div class="body">{body}</div>
            <p class="foot">{offline}</p>
        </dialog>
    }
    .into_any()
}

/// The body of the dialog, for the chosen way to share.
pub fn section(way: RwSignal<usize>, close: Callback<()>) -> AnyView {
    let page = use_page();
    let is_settled = Memo::new(move |_| page.is_settled());
    let section = move || {
        // A run that ends while the dialog is open adds its numbers.
        is_settled.track();
        let way = way.get();
        untrack(|| match way {
            0 => link::section(page),
            1 => embed::section(page),
            _ => file::section(page, close),
        })
    };
    section.into_any()
}

/// A heading, a sentence, and what they are about.
pub(super) fn part(heading: &'static str, words: String, contents: AnyView) -> AnyView {
    view! { <section><h3>{heading}</h3><p>{words}</p>{contents}</section> }.into_any()
}

/// Text that can be selected by hand too, where the clipboard is refused.
pub(super) fn copyable(name: &'static str, button: &'static str, text: Signal<String>) -> AnyView {
    let select = |event: leptos::ev::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
    view! {
        <div class="copyable">
            <input readonly aria-label=name prop:value=text on:focus=select />
            <CopyButton label=button text=Callback::new(move |()| text.get_untracked()) />
        </div>
    }
    .into_any()
}

pub(super) fn cautions(sentences: Vec<String>) -> AnyView {
    let items: Vec<_> = sentences.into_iter().map(|text| view! { <li>{text}</li> }.into_any()).collect();
    view! { <ul class="cautions">{items}</ul> }.into_any()
}
