//! The whole page.

use fanin_course::script::lesson;
use leptos::prelude::*;

use super::{course::Guide, dock::Dock, editor::Editor, header::Header, headline::Headline};
use super::{knobs::Knobs, presenter, stage::Stage};
use crate::app::{Page, Panel, Tab, glue};
use crate::{data::DataDialog, deferred, paste::PasteView, share::EmbedFooter};

#[component]
pub fn App() -> impl IntoView {
    let page = Page::start();
    provide_context(page);
    provide_context(RwSignal::new(crate::paste::Request::Nothing));
    provide_context::<crate::data::Request>(RwSignal::new_local(None));
    presenter::follow(page);
    follow_votes(page);
    provide_context(super::stage::Viewport::new(page));
    let busy = Memo::new(move |_| page.progress.with(Option::is_some));
    let is_challenge = move || page.outline.with(|outline| outline.is_challenge());
    let is_lesson = move || page.outline.with(|outline| outline.is_lesson()) && !is_challenge();
    let stage = Memo::new(move |_| Some(page.stage()).filter(|_| page.shows(Panel::Timeline)));
    let picture = move || {
        stage.get().map(|stage| match stage {
            lesson::Stage::Timeline => untrack(|| Stage().into_any()),
            _ => {
                let exhibit = deferred::view(move |deferred| (deferred.exhibit)(stage));
                view! { <section class="stage exhibit" aria-label="Picture">{exhibit}</section> }.into_any()
            }
        })
    };
    let has_advice = move || page.embed.with(Option::is_none) && page.outline.with(|outline| outline.advise.is_some());
    let has_results = move || Tab::ALL.iter().any(|tab| page.shows(tab.panel()));
    view! {
        {part(move || page.embed.with(Option::is_none), || Header().into_any())}
        <main class:challenge=is_challenge aria-busy=move || busy.get().to_string()>
            {part(has_advice, || deferred::view(|deferred| (deferred.advice)()))}
            <div class="picture" class:lesson=is_lesson class:asking=move || page.is_asking()>
                {part(move || page.shows(Panel::Headline), || Headline().into_any())}
                {part(move || page.shows(Panel::Lesson) && is_lesson(), || Guide().into_any())}
                {part(is_challenge, || deferred::view(|deferred| (deferred.challenge)()))}
                {picture}
                {part(move || page.shows(Panel::Knobs), || Knobs().into_any())}
            </div>
            <div class="workbench" id="workbench" tabindex="-1">
                {part(move || page.shows(Panel::Sql), || Editor().into_any())}
                {part(has_results, || deferred::view(|deferred| (deferred.results)()))}
            </div>
        </main>
        {deferred::once_wanted(page, move || page.navigation.shows_contents.get(), |deferred| (deferred.contents)())}
        <PasteView />
        <DataDialog />
        <EmbedFooter />
        <Dock />
    }
}

/// Where a lesson's words are below the picture, a vote brings its Why into view.
fn follow_votes(page: Page) {
    Effect::new(move |earlier: Option<()>| {
        let has_voted = page.vote.with(Option::is_some);
        // A clicker's reveal is for the picture, through which it goes on to step.
        let has_asked = page.answer_shown.get() && !page.presenting.get_untracked();
        if (has_voted || has_asked) && earlier.is_some() && !page.is_restoring() {
            glue::bring_into_view(".why > p");
        }
    });
}

/// A view that is built when it comes to be wanted, and not again while it stays so.
fn part(is_wanted: impl Fn() -> bool + Send + Sync + 'static, build: fn() -> AnyView) -> AnyView {
    let is_wanted = Memo::new(move |_| is_wanted());
    (move || is_wanted.get().then(|| untrack(build))).into_any()
}
