//! Where to go from here: the three ways off the first screen, or the next step of the course.

use leptos::prelude::*;

use crate::app::{Page, examples};
use crate::components::focus;
use crate::components::parts::button;
use crate::paste;

pub fn from_front(page: Page) -> AnyView {
    let pasting = expect_context::<RwSignal<paste::Request>>();
    let way = |name: &'static str, about: &'static str, go: Box<dyn Fn()>| {
        view! { <button on:click=move |_| go()><b>{name}</b>" "<span>{about}</span></button> }
    };
    view! {
        <nav class="ways" aria-label="Ways on">
            {way("Learn", "how queries run on many machines", Box::new(move || page.navigation.shows_contents.set(true)))}
            {way("Try your own database", "and see how to shard it", Box::new(move || page.go_to("advisor")))}
            {way("Paste a plan", "and see who waited for whom", Box::new(move || pasting.set(paste::Request::AsItWasLeft)))}
        </nav>
    }
    .into_any()
}

pub fn in_course(page: Page) -> AnyView {
    let neighbour = move |places| page.source.with(|(id, _)| examples::in_course_after(id, places));
    let can_move = move |places| page.step_after(places).is_some() || neighbour(places).is_some();
    let onwards = move || match neighbour(1).filter(|_| page.step_after(1).is_none()) {
        Some(next) if next.is_challenge() => "Next challenge",
        Some(_) => "Next lesson",
        None => "Next",
    };
    view! {
        <nav class="steps" aria-label="Lessons" hidden=move || page.embed.with(Option::is_some)>
            <button class="link" hidden=move || !can_move(-1) on:click=move |_| page.move_on(-1)>"Previous"</button>
            {button("Contents", "link", move || page.navigation.shows_contents.set(true))}
            {button("Script", "link below", || focus::scroll_to("workbench"))}
            <button class:primary=move || !page.is_asking() hidden=move || !can_move(1) on:click=move |_| page.move_on(1)>
                {onwards}
            </button>
        </nav>
    }
    .into_any()
}
