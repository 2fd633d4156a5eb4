//! The user's own files as tables, and results as files.

mod dialog;
mod dumps;
mod export;
mod glue;
mod loader;
mod preview;

use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::File;

pub use self::dialog::dialog;
pub use self::dumps::keep as keep_dumps;
pub use self::export::ExportButtons;
pub use self::glue::keep_file;
use crate::app::{Alert, use_page};
use crate::deferred;

/// Why the dialog opens, or is given more.
#[derive(Clone, Default)]
pub struct Opening {
    dropped: Vec<File>,
    /// A file that the open script reads, and the page lacks.
    wanted: Option<String>,
}

pub type Request = RwSignal<Option<Opening>, LocalStorage>;

#[component]
pub fn DataButton() -> impl IntoView {
    let request = expect_context::<Request>();
    view! { <button on:click=move |_| request.set(Some(Opening::default()))>"Load data"</button> }
}

/// Takes dropped files, and asks for one that a script reads and the page lacks.
#[component]
pub fn DataDialog() -> impl IntoView {
    let (page, request) = (use_page(), expect_context::<Request>());
    let take = move |dropped| request.set(Some(Opening { dropped, wanted: None }));
    glue::accept_drops(Closure::<dyn Fn(Vec<File>)>::new(take).into_js_value());
    Effect::new(move || {
        let Some(Alert::Failed { report, .. }) = page.alert.get() else { return };
        let Some(name) = missing_file(&report.message) else { return };
        let reason = "A link or a reload keeps a script, but not its files. Run it again to choose the file.".into();
        page.alert.set(Some(Alert::Refused {
            title: format!("This script reads {name}, which is not in this tab."),
            reason,
        }));
        // An embed must not take the focus.
        if page.embed.with_untracked(Option::is_none) {
            request.set(Some(Opening { dropped: Vec::new(), wanted: Some(name.into()) }));
        }
    });
    deferred::once_wanted(page, move || request.with(Option::is_some), move |deferred| (deferred.data)(request))
}

fn missing_file(message: &str) -> Option<&str> {
    message
        .strip_prefix("could not open file \"")?
        .strip_suffix("\" for reading: no file of that name was given to addFile()")
}
