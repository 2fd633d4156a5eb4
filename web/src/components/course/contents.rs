//! The contents of the course, with what is finished, and then the other examples and the glossary.

use fanin_course::script::lesson::glossary::{GLOSSARY, Term};
use leptos::html::Dialog;
use leptos::prelude::*;

use crate::app::examples::{EXAMPLES, Example};
use crate::app::{Page, progress, use_page};
use crate::components::parts::button;

pub fn contents() -> AnyView {
    let (page, dialog) = (use_page(), NodeRef::<Dialog>::new());
    let is_open = page.navigation.shows_contents;
    Effect::new(move || match dialog.get() {
        Some(dialog) if is_open.get() => _ = dialog.show_modal(),
        dialog => dialog.iter().for_each(|dialog| dialog.close()),
    });
    view! {
        <dialog class="course" aria-label="The course" node_ref=dialog on:close=move |_: web_sys::Event| is_open.set(false)>
            {move || is_open.get().then(|| body(page))}
        </dialog>
    }
    .into_any()
}

fn body(page: Page) -> AnyView {
    let finished = progress::finished();
    let (course, others): (Vec<_>, Vec<_>) = EXAMPLES.iter().partition(|example| example.is_in_course());
    let others: Vec<_> = others.into_iter().filter(|example| !example.is_listed && !example.is_tpch()).collect();
    let left: Vec<_> = course.iter().copied().filter(|example| !finished.contains(&example.id)).collect();
    let done = course.len() - left.len();
    let next = left.first().copied().map(|next| {
        button(format!("{}: {}", if done == 0 { "Begin" } else { "Go on" }, next.title), "primary", move || {
            page.go_to(&next.id)
        })
    });
    let entry = |example: &&'static Example| {
        let (example, is_finished) = (*example, finished.contains(&example.id));
        view! {
            <li class:met=is_finished>
                <button class="link" value=example.id.as_str() on:click=move |_| page.go_to(&example.id)>
                    {example.is_challenge().then(|| view! { <small>"Challenge: "</small> })}
                    {example.title.as_str()}
                    <span class="spoken">{if is_finished { " (finished)" } else { "" }}</span>
                </button>
            </li>
        }
    };
    let part = |heading: String, members: &[&'static Example]| {
        view! { <section><h3>{heading}</h3><ul>{members.iter().map(entry).collect_view()}</ul></section> }
    };
    let chapters = course.chunk_by(|a, b| a.group == b.group).zip(1..);
    let chapters =
        chapters.map(|(members, number)| part(format!("{number}. {}", members[0].group), members)).collect_view();
    let term = |term: &'static Term| view! { <dt>{term.name.as_str()}</dt><dd>{term.meaning.as_str()}</dd> };
    view! {
        <header>
            <h2>"The course"</h2>
            <span class="hint">{format!("{done} of {} finished", course.len())}</span>
            {next}
            {button("Close", "", move || page.navigation.shows_contents.set(false))}
        </header>
        <div class="chapters">{chapters}</div>
        <details class="others"><summary>"More examples"</summary><ul>{others.iter().map(entry).collect_view()}</ul></details>
        <details><summary>"Glossary"</summary><dl>{GLOSSARY.iter().map(term).collect_view()}</dl></details>
    }
    .into_any()
}
