//! The controls of the picture: the script's knobs, and how it runs.

use fanin_course::script::{Group, Knob, Outline, Transport, why_no_effect};
use fanin_model::Clock;
use leptos::ev::keydown;
use leptos::html::Aside;
use leptos::prelude::*;

use super::focus;
use super::knob::{Kind, KnobControl, typed_number};
use super::segmented::Segmented;
use super::stage::use_viewport;
use crate::app::{Page, glue, is_wide, use_page};
use crate::deferred;

const CLOCKS: [Clock; 2] = [Clock::Virtual, Clock::Real];
const TRANSPORTS: [Transport; 3] = [Transport::InPage, Transport::Fetch, Transport::WebSocket];

/// Where a knob goes. Controls are rebuilt only when this changes, so a slider survives its own drag.
#[derive(Clone, Copy, PartialEq)]
struct Slot {
    index: usize,
    group: Group,
    kind: Kind,
    is_under_more: bool,
}

fn slots(page: Page) -> Vec<Slot> {
    let asked = page.embed.get().and_then(|embed| embed.knobs);
    let step = page.shown_step.get().filter(|step| step.names_knobs());
    let slot = |(index, knob): (usize, &Knob)| {
        let name = &knob.assignment.name;
        let is_under_more = asked.is_none() && step.as_ref().map_or(knob.is_under_more, |step| !step.shows_knob(name));
        let is_asked = asked.as_ref().is_none_or(|names| names.contains(name));
        is_asked.then(|| Slot { index, group: knob.group, kind: Kind::of(knob), is_under_more })
    };
    let all: Vec<_> = page.outline.with(|outline| outline.knobs.iter().enumerate().filter_map(slot).collect());
    Group::ALL.iter().flat_map(|group| all.iter().filter(move |slot| slot.group == *group)).copied().collect()
}

#[component]
pub fn Knobs() -> impl IntoView {
    let page = use_page();
    let slots = Memo::new(move |_| slots(page));
    let original = Memo::new(move |_| page.source.with(|(_, script)| Outline::of(script)));
    // A phone has room for one knob at a time.
    let shown = move || slots.get().into_iter().filter(|slot| !slot.is_under_more).map(|slot| slot.index);
    let in_hand =
        Memo::new(move |_| shown().find(|index| *index == page.knob_in_hand.get()).or(shown().next()).unwrap_or(0));
    let (more, is_lesson) = (RwSignal::new(false), Memo::new(move |_| page.outline.with(Outline::is_lesson)));
    let has_column = move || !is_lesson.get() && is_wide() && page.embed.with(Option::is_none);
    let bar = NodeRef::<Aside>::new();
    bar.on_load(|element| glue::publish_height(&element, "--bar"));
    let listener = window_event_listener(keydown, move |event| {
        let is_found = |selector| document().query_selector(selector).is_ok_and(|found| found.is_some());
        let is_wanted = event.key() == "Escape" && !event.default_prevented() && !is_found("dialog[open]");
        let has_focus = is_found(".knobs:focus-within");
        if is_wanted && more.get_untracked() && (has_focus || !untrack(has_column)) {
            more.set(false);
            if has_focus {
                focus::give_to("more".to_owned());
            }
        }
    });
    on_cleanup(move || listener.remove());

    let groups = move |under_more: bool| {
        move || {
            let slots: Vec<_> = slots.get().into_iter().filter(|slot| slot.is_under_more == under_more).collect();
            let group = |members: &[Slot]| {
                let control = |slot: &Slot| view! { <KnobControl index=slot.index kind=slot.kind original in_hand /> };
                view! {
                    <fieldset style=format!("--knobs:{}", members.len())>
                        <legend>{members[0].group.heading()}</legend>
                        {members.iter().map(control).collect_view()}
                    </fieldset>
                }
            };
            slots.chunk_by(|a, b| a.group == b.group).map(group).collect_view()
        }
    };
    let chip = move |index: usize| {
        let knob = move || page.outline.with(|outline| outline.knobs.get(index).map(|knob| knob.label.clone()));
        let take = move |_| page.knob_in_hand.set(index);
        view! { <button aria-pressed=move || (in_hand.get() == index).to_string() on:click=take>{knob}</button> }
    };
    let notes = move || {
        let visible = slots.get().into_iter().filter(|slot| more.get() || !slot.is_under_more);
        let note = |slot: Slot| Some(view! { <li id=format!("idle-{}", slot.index)>{note(page, slot.index)?}</li> });
        visible.filter_map(note).collect_view()
    };
    view! {
        <aside class="knobs" class:open=more node_ref=bar aria-label="Knobs">
            <ul class="no-effect">{notes}</ul>
            <div class="chips" role="group" aria-label="Knob to show">{move || shown().map(chip).collect_view()}</div>
            <div class="groups">
                {groups(false)}
                <p class="hint" hidden=move || page.outline.with(|outline| !outline.knobs.is_empty())>
                    "This script has no knobs. To make one, write "<code>"-- @knob Rows: 10, 100, 1000"</code>
                    " above a "<code>"SET"</code>" or "<code>"\\set"</code>" line."
                </p>
            </div>
            <Tools more />
            <div class="more" hidden=move || !more.get()>{groups(true)}<Conditions /><OtherTools /></div>
        </aside>
    }
}

/// Why a knob changes nothing in the runs on screen, or cannot do here all that it offers.
fn note(page: Page, index: usize) -> Option<String> {
    let (outcome, evidence) = (page.outcome.get()?, page.evidence.get()?);
    let knob = evidence.outline.knobs.get(index)?;
    let name = &knob.assignment.name;
    let is_isolated = || window().get("crossOriginIsolated").is_some_and(|flag| flag.is_truthy());
    if name == "fanin.gather_transport" && !is_isolated() {
        return Some(
            "The ring can only be simulated here: shared memory needs the headers that fanin serve sends.".into(),
        );
    }
    // The reason may be the answer.
    if page.is_asking() || page.after_hidden() {
        return None;
    }
    let figures = evidence.figures();
    let mut written = evidence.outline.lesson.no_effect.iter();
    let written = written.find(|(knob, reason)| knob == name && reason.applies(&figures));
    let runs: Vec<_> = figures.before.into_iter().chain([figures.after]).collect();
    let reason =
        written.map(|(_, reason)| reason.filled(&figures)).or_else(|| why_no_effect(knob, &outcome.script, &runs))?;
    Some(format!("{} has no effect here: {reason}", knob.label))
}

#[component]
fn Tools(more: RwSignal<bool>) -> impl IntoView {
    let page = use_page();
    let toggle = move |_| {
        more.update(|more| *more = !*more);
        // A lesson's bar grows upwards, and the page moves with it so that nothing is covered.
        if more.get_untracked() && is_wide() {
            glue::bring_into_view(".picture.lesson");
        }
    };
    view! {
        <div class="tools">
            <button class="again" hidden=move || page.clock.get() != Clock::Real on:click=move |_| page.run()>
                "Measure again"
            </button>
            <button class="reset" aria-label="Reset script" disabled=move || !page.is_edited() on:click=move |_| page.reset()>
                "Reset"
            </button>
            <button class="toggle" id="more" aria-expanded=move || more.get().to_string() on:click=toggle>"More"</button>
        </div>
    }
    .into_any()
}

/// Those that wait under More until they are asked for.
#[component]
fn OtherTools() -> impl IntoView {
    let (page, viewport) = (use_page(), use_viewport());
    let is_pinned = move || page.pinned.with(Option::is_some);
    let cannot_pin = move || !is_pinned() && (page.after_hidden() || page.choice.with(Option::is_none));
    let export = move |_| {
        let scenes = viewport.scenes.get_untracked();
        leptos::task::spawn_local(async move {
            let Some(deferred) = deferred::load(page).await else { return };
            let trace = (deferred.chrome_trace)(scenes.iter().map(|scene| &*scene.run.record).collect());
            glue::download("fanin-trace.json", "application/json", &trace);
        });
    };
    view! {
        <div class="other">
            <Segmented
                name="Clock"
                captions=vec!["Simulated".into(), "Measured".into()]
                chosen=Signal::derive(move || usize::from(page.clock.get() == CLOCKS[1]))
                on_choose=Callback::new(move |index: usize| page.use_clock(CLOCKS[index]))
            />
            <button class="pin" disabled=cannot_pin on:click=move |_| if is_pinned() { page.unpin() } else { page.pin() }>
                {move || if is_pinned() { "Unpin" } else { "Pin as before" }}
            </button>
            <button title="In Chrome’s trace format, for Perfetto" on:click=export>"Export trace"</button>
        </div>
    }
    .into_any()
}

/// What a run depends on beyond its script's knobs.
#[component]
fn Conditions() -> impl IntoView {
    let page = use_page();
    let url = Memo::new(move |_| page.outline.with(|outline| Some(outline.transport.as_ref()?.value.clone())));
    // A simulation keeps its shards in the page, whatever their url.
    let transport = move || Transport::of(&url.get().filter(|_| page.clock.get() == Clock::Real).unwrap_or_default());
    let offered = move || match page.server.get() {
        None => 1,
        Some(server) if server.ends_with("/service-worker") => 2,
        Some(_) => TRANSPORTS.len(),
    };
    let on_seed = move |event| {
        let typed =
            typed_number(&event, "", |text| text.parse::<u32>().is_ok(), "Type a whole number under 4 billion.");
        if let Some(seed) = typed.and_then(|text| text.parse().ok()) {
            page.use_seed(seed);
        }
    };
    view! {
        <fieldset class="how">
            <legend>"How it runs"</legend>
            <div class="transport" hidden=move || url.with(Option::is_none)>
                <Segmented
                    name="Transport"
                    captions=vec!["In-page".into(), "fetch".into(), "WebSocket".into()]
                    chosen=Signal::derive(move || TRANSPORTS.iter().position(|t| *t == transport()).unwrap_or(0))
                    enabled=Signal::derive(offered)
                    on_choose=Callback::new(move |index: usize| page.use_transport(TRANSPORTS[index]))
                />
                <p class="hint" hidden=move || offered() != 1>"fetch and WebSocket need "<code>"fanin serve"</code>"."</p>
                <p class="hint" hidden=move || offered() != 2>
                    "A service worker answers fetch here. It cannot accept a WebSocket: that needs "
                    <code>"fanin serve"</code>"."
                </p>
            </div>
            <div class="seed">
                <label for="seed">"Seed for jitter and random()"</label>
                <span class="field">
                    <input id="seed" inputmode="numeric" prop:value=move || page.seed.get().to_string() on:change=on_seed />
                </span>
            </div>
        </fieldset>
    }
    .into_any()
}
