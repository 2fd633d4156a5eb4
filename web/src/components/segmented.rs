//! A choice among a few captions, made of radio buttons so that the keyboard works as usual.

use leptos::prelude::*;

#[component]
pub fn Segmented(
    name: &'static str,
    captions: Vec<String>,
    chosen: Signal<usize>,
    on_choose: Callback<usize>,
    /// How many of the captions, from the first, can be chosen.
    #[prop(optional)]
    enabled: Option<Signal<usize>>,
) -> impl IntoView {
    let segment = move |(index, caption): (usize, String)| {
        view! {
            <label>
                <input
                    type="radio"
                    name=name
                    prop:checked=move || chosen.get() == index
                    disabled=move || enabled.is_some_and(|enabled| index >= enabled.get())
                    on:change=move |_| on_choose.run(index)
                />
                <span>{caption}</span>
            </label>
        }
    };
    let segments = captions.into_iter().enumerate().map(segment).collect_view();
    view! { <div class="segmented" role="radiogroup" aria-label=name>{segments}</div> }
}
