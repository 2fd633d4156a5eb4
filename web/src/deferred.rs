//! The views that the first picture does not need. A release build splits them off into a second wasm module.

use fanin_course::script::lesson::Stage;
use fanin_model::Record;
use leptos::prelude::*;
use leptos::wasm_split::SplitLoaderError;

use crate::app::{Alert, Page};
use crate::components::{course, results::Results};
use crate::{data, paste, share};

/// The ways into that module. Whatever only these reach is moved there.
#[derive(Clone, Copy)]
pub struct Deferred {
    pub results: fn() -> AnyView,
    pub load: fn() -> AnyView,
    pub exhibit: fn(Stage) -> AnyView,
    pub challenge: fn() -> AnyView,
    pub contents: fn() -> AnyView,
    pub advice: fn() -> AnyView,
    pub share: fn(RwSignal<usize>, Callback<()>) -> AnyView,
    pub paste: fn(RwSignal<paste::Request>) -> AnyView,
    pub data: fn(data::Request) -> AnyView,
    pub link_from_embed: fn(Page) -> AnyView,
    pub chrome_trace: fn(Vec<&Record>) -> String,
}

impl Deferred {
    fn new() -> Deferred {
        Deferred {
            results: || Results().into_any(),
            load: crate::components::load::load_panel,
            exhibit: course::exhibit,
            challenge: course::challenge,
            contents: course::contents,
            advice: crate::advice::section,
            share: share::section,
            paste: paste::dialog,
            data: data::dialog,
            link_from_embed: share::link_from_embed,
            chrome_trace: |records| fanin_model::chrome_trace(records),
        }
    }
}

#[cfg(feature = "split")]
#[leptos::wasm_split::wasm_split(deferred, wasm_split_path = leptos::wasm_split, fallible)]
fn download() -> Result<Deferred, SplitLoaderError> {
    Ok(Deferred::new())
}

#[cfg(not(feature = "split"))]
async fn download() -> Result<Deferred, SplitLoaderError> {
    Ok(Deferred::new())
}

/// Downloads the module unless it is here already, and tells the user if that fails.
pub async fn load(page: Page) -> Option<Deferred> {
    download().await.inspect_err(|_| page.alert.set(Some(Alert::not_downloaded()))).ok()
}

/// A view that is downloaded and built when it is first wanted, and then stays.
pub fn once_wanted(
    page: Page,
    is_wanted: impl Fn() -> bool + 'static,
    build: impl Fn(Deferred) -> AnyView + Send + 'static,
) -> AnyView {
    let loaded = RwSignal::new(None);
    Effect::new(move || {
        if is_wanted() && loaded.with_untracked(Option::is_none) {
            leptos::task::spawn_local(async move {
                let deferred = load(page).await;
                loaded.maybe_update(|loaded| {
                    loaded.is_none() && deferred.inspect(|deferred| *loaded = Some(*deferred)).is_some()
                });
            });
        }
    });
    (move || loaded.get().map(|deferred| untrack(|| build(deferred)))).into_any()
}

/// A view that appears once the module is here.
pub fn view(build: impl Fn(Deferred) -> AnyView + Send + Sync + 'static) -> AnyView {
    let outcome = RwSignal::new(None);
    let fetch = move || leptos::task::spawn_local(async move { _ = outcome.try_set(Some(download().await.ok())) });
    fetch();
    let shown = move || {
        match outcome.get()? {
        Some(deferred) => Some(untrack(|| build(deferred))),
        None => Some(
            view! { <p class="empty">{Alert::NOT_DOWNLOADED}" "<button on:click=move |_| fetch()>"Try again"</button></p> }
                .into_any(),
        ),
    }
    };
    shown.into_any()
}
