//! Embeds: the dialog's choice of panels and knobs, and the line at the foot of an embed.

use fanin_course::link::{USUAL_PANELS, embed_query};
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use super::dialog::{cautions, copyable, part};
use super::{glue, link};
use crate::app::{Embed, Page, Panel, use_page};
use crate::deferred;
use crate::link::{base, fragment};

pub fn section(page: Page) -> AnyView {
    let mut snapshot = page.snapshot();
    let mut fragments = match fragment(&snapshot) {
        Ok(fragment) => vec![fragment],
        Err(reason) => return cautions(vec![reason]),
    };
    let outline = page.outline.get_untracked();
    let (mut panels, mut knobs) = (Vec::new(), Vec::new());
    for panel in Panel::ALL.into_iter().filter(|panel| *panel != Panel::Lesson || outline.is_lesson()) {
        panels.push((panel.id().to_owned(), caption(panel).to_owned(), RwSignal::new(USUAL_PANELS.contains(&panel))));
    }
    for knob in &outline.knobs {
        knobs.push((knob.assignment.name.clone(), knob.label.clone(), RwSignal::new(!knob.is_under_more)));
    }
    let groups = vec![ticks("Panels", &panels), ticks("Knobs", &knobs)];
    let warnings = [link::losses(page, &snapshot), link::reach(&fragments[0])].concat();
    // The frame must have room for the answer too.
    if outline.is_lesson() && !snapshot.view.answer_shown {
        (snapshot.view.answer_shown, snapshot.view.vote) = (true, Some(0));
        fragments.extend(fragment(&snapshot));
    }
    let addresses = Memo::new(move |_| {
        let mut panels: Vec<_> = ticked(&panels).iter().filter_map(|id| Panel::from_id(id)).collect();
        panels.retain(|panel| *panel != Panel::Knobs || !ticked(&knobs).is_empty());
        // An address that names no panel shows the usual ones.
        if panels.is_empty() {
            return Vec::new();
        }
        let knobs = Some(ticked(&knobs)).filter(|names| panels.contains(&Panel::Knobs) && names.len() < knobs.len());
        let start = base() + &embed_query(&Embed { panels, knobs });
        fragments.iter().map(|fragment| start.clone() + fragment).collect::<Vec<_>>()
    });

    let is_empty = move || addresses.with(Vec::is_empty);
    let (preview, heights) = (NodeRef::<Div>::new(), RwSignal::new((600, 600)));
    Effect::new(move || {
        let on_height = Closure::<dyn Fn(u32, u32)>::new(move |wide, narrow| _ = heights.try_set((wide, narrow)));
        preview.get().inspect(|parent| glue::preview_embed(parent, addresses.get(), on_height.into_js_value()));
    });
    let title =
        escaped(&format!("fanin: {}", outline.title.as_deref().unwrap_or("a SQL query, and who waits for whom")));
    let code = Signal::derive(move || {
        let Some(address) = addresses.get().first().map(|address| escaped(address)) else { return String::new() };
        let (height, on_phone) = heights.get();
        // An attribute can hold no media query. The second term is negative in a wide window, and huge in a narrow one.
        let style = format!("border:0;min-height:min({on_phone}px,(760px - 100vw)*999)");
        format!(
            r#"<iframe title="{title}" width="100%" height="{height}" style="{style}" loading="lazy" src="{address}"></iframe>"#
        )
    });
    let contents = view! {
        <div class="composer">
            <div>{groups}</div>
            <div class="preview" node_ref=preview inert=true></div>
            <div class="on-phone" inert=true></div>
        </div>
        <div hidden=is_empty>{copyable("Embed code", "Copy code", code)}</div>
        <p class="hint" role="status">{move || is_empty().then_some("Tick a panel, to have something to embed.")}</p>
    };
    let words = "A plain iframe for a course page or a blog. Readers can turn the knobs that you choose.";
    vec![part("In another page", words.into(), contents.into_any()), cautions(warnings)].into_any()
}

/// A name for the address, a caption, and whether it is ticked.
type Tick = (String, String, RwSignal<bool>);

fn ticks(legend: &'static str, ticks: &[Tick]) -> AnyView {
    let tick = |(_, caption, is_ticked): Tick| {
        let on_change = move |event| is_ticked.set(event_target_checked(&event));
        view! { <label><input type="checkbox" checked=is_ticked.get_untracked() on:change=on_change />{caption}</label> }.into_any()
    };
    let labels: Vec<_> = ticks.iter().cloned().map(tick).collect();
    view! { <fieldset hidden=ticks.is_empty()><legend>{legend}</legend>{labels}</fieldset> }.into_any()
}

fn ticked(ticks: &[Tick]) -> Vec<String> {
    ticks.iter().filter(|(.., is_ticked)| is_ticked.get()).map(|(name, ..)| name.clone()).collect()
}

fn caption(panel: Panel) -> &'static str {
    match panel {
        Panel::Headline => "Headline",
        Panel::Lesson => "Question",
        Panel::Timeline => "Timeline",
        Panel::Knobs => "Knobs",
        Panel::Sql => "SQL",
        Panel::Plan => "Plan",
        Panel::Rows => "Rows",
        Panel::Explain => "EXPLAIN",
        Panel::Compare => "Compare",
        Panel::Sweep => "Sweep",
    }
}

/// For an attribute in double quotes.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('"', "&quot;").replace('<', "&lt;")
}

#[component]
pub fn EmbedFooter() -> impl IntoView {
    let page = use_page();
    page.embed.with_untracked(Option::is_some).then(|| {
        glue::become_embed();
        let link = deferred::view(move |deferred| (deferred.link_from_embed)(page));
        view! { <footer class="embed-footer">{link}</footer> }.into_any()
    })
}

/// Leads from an embed to the whole page, with whatever the reader has turned.
pub fn link_from_embed(page: Page) -> AnyView {
    let is_settled = Memo::new(move |_| page.is_settled());
    let address = move || {
        is_settled.track();
        page.runs.track();
        base() + &fragment(&page.snapshot()).unwrap_or_default()
    };
    view! { <a href=address target="_blank">"Open in fanin"</a> }.into_any()
}
