//! The dialog that invites a file, asks any questions about it, and offers the ways to load it.

use leptos::html::{Dialog, Input};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{FocusOptions, HtmlElement, HtmlInputElement};

use super::loader::{Loader, Report, State};
use super::{Request, dumps, glue, preview};
use crate::app::use_page;
use crate::components::parts::{button, capitalised, file_picker, menu, renewed, sentence};
use crate::format::counted;
use crate::package::{Choice, Failure};

const PRIVACY: &str = "The file stays in this tab. A link or a reload keeps the script, and asks for the file again.";

/// Each time that the dialog opens, it starts afresh.
pub fn dialog(request: Request) -> AnyView {
    let is_open = Memo::new(move |_| request.with(Option::is_some));
    (move || is_open.get().then(|| untrack(|| open_dialog(request)))).into_any()
}

fn open_dialog(request: Request) -> AnyView {
    let (state, title) = (StoredValue::new_local(State::default()), RwSignal::new("Your own data".to_owned()));
    let (progress, version) = Default::default();
    let loader = Loader { page: use_page(), request, state, title, progress, version };
    state.write_value().wanted = request.get_untracked().and_then(|opening| opening.wanted);
    state.write_value().layout.shards = 4;
    let (element, picker) = (NodeRef::<Dialog>::new(), NodeRef::<Input>::new());
    let pick = move || picker.get_untracked().iter().for_each(|input| input.click());
    let has_file = RwSignal::new(false);
    let take = move |files: Vec<_>| {
        if !files.is_empty() {
            has_file.set(true);
            loader.take(files);
        }
    };
    Effect::new(move || {
        let (Some(dialog), Some(opening)) = (element.get(), request.get()) else { return };
        _ = dialog.show_modal();
        untrack(|| take(opening.dropped));
    });
    on_cleanup(move || _ = loader.stop_checking());
    let status = move || match (progress.get(), version.get(), &state.read_value().outcome) {
        (Some(_), ..) => "Checking every row… ".into(),
        (_, _, None) => String::new(),
        (_, _, Some(Err(_))) => "Nothing has been loaded.".into(),
        (_, _, Some(Ok(Report { row_count, columns, format, .. }))) => {
            format!("{} · {} · {format}", counted(*row_count, "row"), counted(columns.len() as u64, "column"))
        }
    };
    let place = StoredValue::default();
    let content = move || {
        keep_place(place);
        match state.with_value(|state| state.outcome.clone()) {
            None if has_file.get() => ().into_any(),
            None => invitation(loader, pick),
            Some(Err(failure)) => problem(loader, failure),
            Some(Ok(report)) => findings(loader, report),
        }
    };
    let focused = move |event: web_sys::FocusEvent| {
        place.set_value(event_target::<HtmlElement>(&event).get_attribute("aria-label"))
    };
    view! {
        <dialog class="data" aria-labelledby="data-title" node_ref=element on:close=move |_: web_sys::Event| request.set(None)>
            <header>
                <div>
                    <h2 id="data-title">{title}</h2>
                    <p role="status">{status}{move || progress.get().map(|done| view! { <progress aria-label="Rows checked" value=done></progress> })}</p>
                </div>
                <button class="another" hidden=move || !has_file.get() on:click=move |_| pick()>"Choose another file"</button>
                {button("Close", "", move || element.get_untracked().iter().for_each(|dialog| dialog.close()))}
            </header>
            <div class="content" inert=move || progress.get().is_some() on:focusin=focused>{renewed(version, content)}</div>
            {file_picker(picker, true, take)}
        </dialog>
    }
    .into_any()
}

/// Once the content is drawn anew, scrolls the preview as it was, and focuses the menu of this label or the next step.
fn keep_place(label: StoredValue<Option<String>>) {
    let find =
        |selector: &str| document().query_selector(&format!(".data {selector}")).ok()??.dyn_into::<HtmlElement>().ok();
    let scrolled = find(".preview").map_or(0, |preview| preview.scroll_left());
    let menu = format!("select[aria-label=\"{}\"]", label.get_value().unwrap_or_default());
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    request_animation_frame(move || {
        find(".preview").inspect(|preview| preview.set_scroll_left(scrolled));
        [&menu, ":is(.answers button, .primary)", ".another"]
            .into_iter()
            .find_map(find)
            .inspect(|next| _ = next.focus_with_options(&options));
    });
}

fn invitation(loader: Loader, pick: impl Fn() + Copy + 'static) -> AnyView {
    let (ask, more, mut kept) = match &loader.state.read_value().wanted {
        Some(name) => (format!("This script reads {name}"), "Drop it here, and the script runs.", Vec::new()),
        None => {
            let more = "It becomes a table, on its own or spread over shards. SQL from pg_dump is loaded, and a short .sql file opens as a script.";
            ("Drop a CSV, TSV or Parquet file, or a dump".into(), more, glue::kept_files())
        }
    };
    kept.retain(|name| loader.script_reads(name));
    let replace = |name: String| {
        button(format!("Replace {name}"), "", move || {
            loader.state.write_value().wanted = Some(name.clone());
            loader.show(None);
            pick();
        })
    };
    view! {
        <div class="zone">
            <b>{ask}</b><p>{more}</p>{button("Choose a file", "primary", pick)}{kept.into_iter().map(replace).collect_view()}
        </div>
        {dumps::stored(loader)}
        <p class="hint">"Nothing is uploaded or put in a link. A data file stays in this tab, and a dump in this browser until you remove it."</p>
    }
    .into_any()
}

fn problem(loader: Loader, Failure { message, hint, choices, .. }: Failure) -> AnyView {
    let (is_question, state) = (choices.len() > 1, loader.state.read_value());
    let advice = if is_question { Some("Which is it?".into()) } else { hint.filter(|_| choices.is_empty()) };
    let answer = |Choice { option, value, meaning }| {
        button(capitalised(&meaning), "", move || loader.set_option(&option, &value))
    };
    let undo = button("Undo the change of type", "", move || {
        loader.state.write_value().types.pop();
        loader.check(false);
    });
    let answers: Vec<_> = choices.into_iter().map(answer).chain((!state.types.is_empty()).then_some(undo)).collect();
    let has_none = answers.is_empty();
    view! {
        <div class="problem" class:error=!is_question role="alert">
            <b>{sentence(&message)}</b><p>{advice}</p><div class="answers" hidden=has_none>{answers}</div>
        </div>
        {state.file.is_some().then(|| preview::options(loader))}
    }
    .into_any()
}

fn findings(loader: Loader, report: Report) -> AnyView {
    let (is_text, state, kept) = (report.format != "Parquet", loader.state, StoredValue::new(report.clone()));
    let layout = state.read_value().layout.clone();
    let (shards, field) = (RwSignal::new(layout.shards), NodeRef::<Input>::new());
    let typed = move |event| {
        let input = event_target::<HtmlInputElement>(&event);
        if input.check_validity() {
            shards.set(input.value_as_number() as u32);
            state.write_value().layout.shards = shards.get_untracked();
        }
    };
    let spread = move |_| {
        field
            .get_untracked()
            .filter(|input| input.report_validity())
            .into_iter()
            .for_each(|_| loader.load(&kept.read_value(), true))
    };
    let keys = report.columns.iter().map(|column| (column.name.clone(), column.name.clone())).collect();
    let is_read = state.read_value().wanted.is_some() || loader.script_reads(&layout.file);
    view! {
        <ul class="remarks" tabindex="0" aria-label="Notices" hidden=report.notices.is_empty()>
            {report.notices.iter().map(|notice| view! { <li>{sentence(notice)}</li> }).collect_view()}
        </ul>
        {preview::table(&report, is_text.then_some(loader))}
        {is_text.then(|| preview::options(loader))}
        <div class="load">
            <label>
                "Table"
                <input value=layout.table spellcheck="false" on:input=move |event| state.write_value().layout.table = event_target_value(&event) />
            </label>
            <label>"Shards"<input type="number" min="1" max="1000" required value=layout.shards node_ref=field on:input=typed /></label>
            <label>"Shard by"{menu("Shard by", keys, &layout.key, move |key| state.write_value().layout.key = key)}</label>
            <div class="actions">
                {is_read.then(|| button("Run the open script", "", move || loader.run_open_script(&kept.read_value().columns)))}
                {button("Load as one table", "", move || loader.load(&kept.read_value(), false))}
                <button class="primary" on:click=spread>{move || format!("Spread over {}", counted(shards.get().into(), "shard"))}</button>
            </div>
        </div>
        <p class="hint">{PRIVACY}</p>
    }
    .into_any()
}
