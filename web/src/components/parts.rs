//! Small views that the dialogs share. Each is an `AnyView`, so that its code is in the download only once.

use leptos::html::Input;
use leptos::prelude::*;
use web_sys::{File, HtmlInputElement};

pub fn button(caption: impl ToString, class: &'static str, on_click: impl Fn() + 'static) -> AnyView {
    fn build(caption: String, class: &'static str, on_click: Box<dyn Fn()>) -> AnyView {
        view! { <button type="button" class=class on:click=move |_| on_click()>{caption}</button> }.into_any()
    }
    build(caption.to_string(), class, Box::new(on_click))
}

/// Each choice is a value and its caption.
pub fn menu(
    label: &str,
    choices: Vec<(String, String)>,
    chosen: &str,
    on_choose: impl Fn(String) + 'static,
) -> AnyView {
    let option = |(value, caption): (String, String)| view! { <option selected={value == chosen} value=value.clone()>{caption}</option> };
    let (options, on_choose): (Vec<_>, Box<dyn Fn(String)>) =
        (choices.into_iter().map(option).collect(), Box::new(on_choose));
    view! { <select aria-label=label.to_owned() on:change=move |event| on_choose(event_target_value(&event))>{options}</select> }
        .into_any()
}

/// A hidden chooser of files, which a click on `input` opens.
pub fn file_picker(input: NodeRef<Input>, multiple: bool, take: impl Fn(Vec<File>) + 'static) -> AnyView {
    let chosen = move |event| {
        let input = event_target::<HtmlInputElement>(&event);
        take(input.files().map_or(Vec::new(), |files| (0..).map_while(|at| files.get(at)).collect()));
        // Or the same file could not be chosen again.
        input.set_value("");
    };
    view! { <input type="file" hidden multiple=multiple node_ref=input on:change=chosen /> }.into_any()
}

/// A view whose elements are all made anew whenever `version` changes, so that no field keeps what was typed into it.
pub fn renewed(version: RwSignal<u32>, build: impl Fn() -> AnyView + Clone + Send + 'static) -> AnyView {
    view! { <For each=move || [version.get()] key=|version| *version children=move |_| untrack(&build) /> }.into_any()
}

/// A sentence in which what stands between backticks is code.
pub fn with_code(sentence: &str) -> AnyView {
    let stretch = |(at, text): (usize, &str)| match at % 2 {
        0 => text.to_owned().into_any(),
        _ => view! { <code>{text.to_owned()}</code> }.into_any(),
    };
    sentence.split('`').enumerate().map(stretch).collect_view().into_any()
}

/// With a capital and a full stop. A first word that is a name, such as `sales.csv`, stays as it is.
pub fn sentence(text: &str) -> String {
    format!("{}.", capitalised(text).trim_end_matches('.'))
}

pub fn capitalised(text: &str) -> String {
    let is_word = text.trim_start_matches(|letter: char| letter.is_ascii_lowercase()).starts_with([' ', ',', ':']);
    text.split_at_checked(1).filter(|_| is_word).map_or(text.into(), |(first, rest)| first.to_ascii_uppercase() + rest)
}
