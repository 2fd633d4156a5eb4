//! The user's own files, as tables. The dialog is `js/data`, which loads on demand.

mod export;

use fanin_course::link::Snapshot;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

pub use self::export::ExportButtons;
use crate::app::{Alert, use_page};

#[wasm_bindgen(raw_module = "fanin-glue")]
extern "C" {
    #[wasm_bindgen(js_name = chooseFile)]
    fn choose_file(wanted: Option<&str>);

    #[wasm_bindgen(js_name = acceptDrops)]
    fn accept_drops(script: JsValue, open: JsValue, run: JsValue, fail: JsValue);
}

#[component]
pub fn DataButton() -> impl IntoView {
    view! { <button on:click=|_| choose_file(None)>"Load data"</button> }
}

/// Takes dropped files, and asks for one that a script reads and the page lacks.
#[component]
pub fn DataDialog() -> impl IntoView {
    let page = use_page();
    let refuse = move |title, reason| page.alert.set(Some(Alert::Refused { title, reason }));
    let open = move |text: String| match Snapshot::from_file(text.as_bytes()) {
        Ok(snapshot) => page.open_snapshot(snapshot),
        Err(fault) => page.refuse("file", &fault),
    };
    accept_drops(
        Closure::<dyn Fn() -> String>::new(move || page.script.get_untracked()).into_js_value(),
        Closure::<dyn Fn(String)>::new(open).into_js_value(),
        Closure::<dyn Fn()>::new(move || page.run()).into_js_value(),
        Closure::<dyn Fn(String)>::new(move |reason| refuse("Files cannot be opened now.".into(), reason))
            .into_js_value(),
    );
    Effect::new(move || {
        let Some(Alert::Failed { report, .. }) = page.alert.get() else { return };
        let Some(name) = missing_file(&report.message) else { return };
        let reason = "A link or a reload keeps a script, but not its files. Run it again to choose the file.";
        refuse(format!("This script reads {name}, which is not in this tab."), reason.into());
        // An embed must not take the focus.
        if page.embed.with_untracked(Option::is_none) {
            choose_file(Some(name));
        }
    });
}

fn missing_file(message: &str) -> Option<&str> {
    message
        .strip_prefix("could not open file \"")?
        .strip_suffix("\" for reading: no file of that name was given to addFile()")
}
