//! The planner's reasons for not using async, a pushdown or workers, each told once.

use leptos::prelude::*;

use crate::app::use_page;
use crate::run::{Run, node_name};

#[component]
pub fn Reasons() -> impl IntoView {
    let page = use_page();
    let item = move |Reason { text, first_node, ids }| {
        let others = if ids.len() > 1 { format!(" and {} more", ids.len() - 1) } else { String::new() };
        let select = move |_| page.select(page.focus.get_untracked(), ids.clone());
        view! { <li><button class="link" on:click=select>{first_node}{others}</button>" "{text}</li> }
    };
    move || {
        let items: Vec<_> = reasons(&page.focused()?).into_iter().map(item).collect();
        (!items.is_empty()).then(|| view! { <div class="reasons"><h2>"Why not faster"</h2><ul>{items}</ul></div> })
    }
}

struct Reason {
    text: String,
    first_node: String,
    ids: Vec<u32>,
}

fn reasons(run: &Run) -> Vec<Reason> {
    let mut reasons: Vec<Reason> = Vec::new();
    for node in run.nodes() {
        for text in &node.why {
            match reasons.iter_mut().find(|reason| reason.text == *text) {
                Some(reason) => reason.ids.push(node.id),
                None => reasons.push(Reason { text: text.clone(), first_node: node_name(node), ids: vec![node.id] }),
            }
        }
    }
    reasons
}
