//! The name, the menu of scripts, and the page's other ways in and out.

use leptos::prelude::*;

use super::presenter::PresentButton;
use crate::app::examples::{self, EXAMPLES, Example, FRONT, HOME, LINKED};
use crate::app::storage::Store;
use crate::app::{Page, drafts, use_page};
use crate::{data::DataButton, paste::PasteButton, share::ShareButton};

/// The menu's value for the contents of the course.
const COURSE: &str = "course";

#[component]
pub fn Header() -> impl IntoView {
    let page = use_page();
    let choose = move |event| match event_target_value(&event) {
        id if id == COURSE => page.navigation.shows_contents.set(true),
        id => page.go_to(&id),
    };
    let is_tpch = move || page.source.with(|(id, _)| examples::find(id).is_some_and(Example::is_tpch));
    let queries = move || is_tpch().then(|| groups(EXAMPLES.iter().filter(|it| it.is_tpch()), &page.source.read().0));
    // A phone has no room for every button.
    let unfolded = RwSignal::new(false);
    view! {
        <header class="masthead" class:unfolded=unfolded>
            <span class="brand"><svg aria-hidden="true"><use href="#logo" /></svg>"fanin"</span>
            <select class="menu" aria-label="Example" on:change=choose>{move || entries(page)}</select>
            <select class="menu queries" aria-label="TPC-H query" hidden=move || !is_tpch() on:change=choose>{queries}</select>
            <span class="tagline">"A SQL executor that you can watch"</span>
            <ShareButton />
            <button
                class="icon ellipsis"
                aria-label="Other tools"
                aria-expanded=move || unfolded.get().to_string()
                on:click=move |_| unfolded.update(|unfolded| *unfolded = !*unfolded)
            ></button>
            <div class="other-tools">
                <PasteButton />
                <DataButton />
                <PresentButton />
                <a href="manual/index.html" target="_blank">"Manual"</a>
                <button class="icon" aria-label="Switch between light and dark" on:click=|_| toggle_theme()>
                    <svg aria-hidden="true"><use href="#theme" /></svg>
                </button>
            </div>
        </header>
    }
}

/// The course is one entry, and so is TPC-H. Any other example is there while it is open, or has a draft.
fn entries(page: Page) -> Vec<AnyView> {
    page.navigation.shows_contents.track();
    let id = page.source.get().0;
    let chosen = if examples::find(&id).is_some_and(Example::is_tpch) { "tpch-q1" } else { &id };
    let home = examples::find(HOME).map(Example::script).unwrap_or_default();
    let front = if drafts::unlike(FRONT, &[&home]).is_some() { "Your front page" } else { "Start here" };
    let is_in_use = |other: &str| other == id || drafts::script(other).is_some();
    let in_use = EXAMPLES.iter().filter(|example| !example.is_listed && !example.is_tpch() && is_in_use(&example.id));
    let mut entries = vec![option(FRONT, front, chosen), option(COURSE, "The course…", chosen)];
    entries.extend(groups(in_use.chain(EXAMPLES.iter().filter(|example| example.is_listed)), chosen));
    entries.extend(is_in_use(LINKED).then(|| option(LINKED, "Your script", chosen)));
    entries.push(option("tpch-q1", "TPC-H", chosen));
    entries
}

fn groups(examples: impl Iterator<Item = &'static Example>, chosen: &str) -> Vec<AnyView> {
    let group = |members: &[&'static Example]| {
        let options = members.iter().map(|example| option(&example.id, &example.title, chosen)).collect_view();
        view! { <optgroup label=members[0].group.as_str()>{options}</optgroup> }.into_any()
    };
    Vec::from_iter(examples).chunk_by(|a, b| a.group == b.group).map(group).collect()
}

fn option(id: &'static str, title: &'static str, chosen: &str) -> AnyView {
    let is_chosen = id == chosen;
    view! { <option value=id selected=is_chosen prop:selected=is_chosen>{title}</option> }.into_any()
}

fn toggle_theme() {
    let Some(root) = document().document_element() else { return };
    let theme = if root.get_attribute("data-theme").as_deref() == Some("dark") { "light" } else { "dark" };
    let _ = root.set_attribute("data-theme", theme);
    Store::Browser.write("theme", Some(theme));
}
