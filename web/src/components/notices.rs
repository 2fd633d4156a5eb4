//! What the engine remarked on, anywhere in the script.

use fanin_model::Place;
use leptos::prelude::*;

use crate::app::outcome::Notice;
use crate::app::use_page;
use crate::format::{count, counted};

const MOST_SHOWN: usize = 200;

#[component]
pub fn Notices(notices: Memo<Vec<Notice>>) -> impl IntoView {
    let page = use_page();
    let item = move |Notice { line, text, count: times }| {
        view! {
            <li>
                <button class="link" on:click=move |_| page.revealed.set(Some(Place { line, column: 1 }))>
                    {format!("Line {line}")}
                </button>
                <span>{if times > 1 { format!("{text} ({} times)", count(times)) } else { text }}</span>
            </li>
        }
    };
    let remark = move || match notices.with(Vec::len) {
        0 => Some("The script raised no notices.".to_owned()),
        all if all > MOST_SHOWN => Some(format!("And {}.", counted((all - MOST_SHOWN) as u64, "more notice"))),
        _ => None,
    };
    view! {
        <div class="scroller">
            <ul class="notices">{move || notices.get().into_iter().take(MOST_SHOWN).map(item).collect_view()}</ul>
            {move || remark().map(|text| view! { <p class="empty">{text}</p> })}
        </div>
    }
}
