//! Shows what a link to a plan would reveal, before there is one.

use std::sync::Arc;

use leptos::prelude::*;

use super::findings::listing;
use super::reading::{Masked, Revealed};
use crate::app::glue;
use crate::components::{focus, parts::button};
use crate::format::counted;

const MOST_NAMED: usize = 40;

/// `text` is the plan alone, without what was pasted around it.
pub fn sharing(text: String, masked: Arc<Masked>) -> AnyView {
    let Revealed { names, constants, has_query } = &masked.revealed;
    let query = if *has_query { "the query, " } else { "" };
    let secrets = format!("{query}{} and {}", list(names, "name"), list(constants, "constant"));
    let (is_masked, status) = (RwSignal::new(true), RwSignal::new(String::new()));
    let chosen = Signal::derive(move || if is_masked.get() { masked.text.clone() } else { text.clone() });
    let reveals = move || match is_masked.get() {
        true => format!("Masked: {secrets}. The tree, its row counts and its times remain."),
        false => format!("Whoever has the link will see {secrets}."),
    };
    let copy = move |text: Result<String, String>| {
        leptos::task::spawn_local(async move {
            status.try_set(match text {
                Ok(text) if glue::copy_text(&text).await.is_ok() => "Copied.".into(),
                other => other.err().unwrap_or("The browser refused to copy.".into()),
            });
        });
    };
    let toggled = move |event| {
        is_masked.set(event_target_checked(&event));
        status.set(String::new());
    };
    focus::give_to("mask".into());
    view! {
        <div class="entry">
            <h2>"Share this plan"</h2>
            <p>"The link holds the text below, after its #, which browsers do not send to the server."</p>
            <label class="row"><input id="mask" type="checkbox" checked on:change=toggled /><b>"Mask names and constants"</b></label>
            <p class:problems=move || !is_masked.get()>{reveals}</p>
            {listing("What will be shared".into(), chosen)}
            <div class="row">
                {button("Copy link", "primary", move || copy(crate::link::to_plan(&chosen.get_untracked())))}
                {button("Copy text", "", move || copy(Ok(chosen.get_untracked())))}
                <span role="status">{status}</span>
            </div>
        </div>
    }
    .into_any()
}

/// Such as "2 names (orders, total)".
fn list(items: &[String], noun: &str) -> String {
    let (count, more) = (counted(items.len() as u64, noun), if items.len() > MOST_NAMED { ", …" } else { "" });
    if items.is_empty() {
        count
    } else {
        format!("{count} ({}{more})", items[..items.len().min(MOST_NAMED)].join(", "))
    }
}
