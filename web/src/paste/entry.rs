//! Where a plan is pasted, or its text corrected.

use leptos::html::Textarea;
use leptos::prelude::*;
use web_sys::{ClipboardEvent, HtmlTextAreaElement, KeyboardEvent};

use super::dialog::Viewer;
use crate::components::parts::{button, file_picker};

/// Laying out more than this in a text box takes longer than reading and drawing it.
const MOST_EDITABLE: usize = 1_000_000;
/// Captured from PostgreSQL 18: four shards, read one after another, the last of them farther away.
const EXAMPLE: &str = include_str!("example.txt");

pub fn entry(viewer: Viewer, line: Option<u32>, mut fault: String) -> AnyView {
    let text = viewer.text.with_value(|text| (text.len() <= MOST_EDITABLE).then(|| text.clone()));
    if text.is_none() && fault.is_empty() {
        fault = "The text is too long to edit here. Paste it again once it is changed.".into();
    }
    let (area, picker) = (NodeRef::<Textarea>::new(), NodeRef::new());
    area.on_load(move |area| {
        area.set_value(&text.unwrap_or_default());
        queue_microtask(move || select(&area, line));
    });
    let read = move |text: String| viewer.read(text, Default::default());
    let submit = move || area.get_untracked().into_iter().for_each(|area| read(area.value()));
    let pasted = move |event: ClipboardEvent| {
        let area = event_target::<HtmlTextAreaElement>(&event);
        // A paste into the middle of a text is an edit, and waits for the button.
        let replaces_all =
            (area.selection_start(), area.selection_end()) == (Ok(Some(0)), Ok(Some(area.text_length())));
        let text = event.clipboard_data().and_then(|data| data.get_data("text/plain").ok());
        if let Some(text) = text.filter(|text| replaces_all && !text.is_empty()) {
            event.prevent_default();
            read(text);
        }
    };
    let pressed = move |event: KeyboardEvent| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            submit();
        }
    };
    view! {
        <div class="entry">
            <h2>"Who was your query waiting for?"</h2>
            <p>
                "The best plan is a session’s second "<code>"EXPLAIN (ANALYZE, VERBOSE)"</code>
                ", when its connections are open. ANALYZE really runs the statement."
            </p>
            // A spelling checker may send the text to its maker, and a restored form would keep it on the disk.
            <textarea
                aria-label="Plan"
                placeholder="Paste here: text, JSON, YAML or XML, from psql, another client, a mail or an auto_explain log."
                spellcheck="false"
                autocomplete="off"
                wrap="off"
                autofocus
                node_ref=area
                on:paste=pasted
                on:keydown=pressed
            ></textarea>
            <p class="fault" role="alert" hidden=fault.is_empty()>{fault.clone()}</p>
            <div class="row">
                {button("Read the plan", "primary", submit)}
                {button("Open a file", "", move || picker.get_untracked().iter().for_each(|input: &web_sys::HtmlInputElement| input.click()))}
                {button("Try an example", "link", move || read(EXAMPLE.into()))}
                {file_picker(picker, false, move |files| viewer.open_file(files.into_iter().next()))}
            </div>
        </div>
    }
    .into_any()
}

/// Selects a line. Without one it selects all, so that the next paste replaces it.
fn select(area: &HtmlTextAreaElement, line: Option<u32>) {
    _ = area.focus();
    let Some(line) = line else {
        return drop(area.set_selection_range_with_direction(0, area.text_length(), "backward"));
    };
    let lengths: Vec<_> = area.value().split('\n').map(|line| line.encode_utf16().count() as u32).collect();
    let start: u32 = lengths.iter().take(line as usize - 1).map(|length| length + 1).sum();
    _ = area.set_selection_range(start, start + lengths.get(line as usize - 1).unwrap_or(&0));
    area.scroll_to_with_x_and_y(0.0, (f64::from(line) - 4.0) * f64::from(area.scroll_height()) / lengths.len() as f64);
}
