//! One knob. It holds no value of its own: it shows its line of the script, and edits that line.

use fanin_course::script::{Knob, Outline, Stop, plain_number};
use leptos::prelude::*;
use web_sys::{Event, HtmlInputElement};

use super::focus;
use crate::app::{Page, use_page};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Slider,
    Switch,
    Menu,
}

impl Kind {
    pub fn of(knob: &Knob) -> Kind {
        match () {
            _ if knob.is_slider() => Kind::Slider,
            _ if knob.is_switch() && knob.stops.iter().any(|stop| stop.value == knob.assignment.value) => Kind::Switch,
            _ => Kind::Menu,
        }
    }
}

/// Puts the focus on the knob of a variable or setting.
pub fn point_out(page: Page, name: &str) {
    let place =
        page.outline.with_untracked(|outline| outline.knobs.iter().position(|knob| knob.assignment.name == name));
    let Some(index) = place else { return };
    page.knob_in_hand.set(index);
    // A text field would bring up a phone's keyboard.
    let is_slider = page.outline.with_untracked(|outline| outline.knobs[index].is_slider());
    focus::give_to(format!("{}-{index}", if is_slider { "slider" } else { "knob" }));
}

#[derive(Clone, Copy)]
struct Handle {
    page: Page,
    index: usize,
    knob: Memo<Option<Knob>>,
}

impl Handle {
    fn read<T: Default>(self, part: impl Fn(&Knob) -> T) -> T {
        self.knob.with(|knob| knob.as_ref().map(part).unwrap_or_default())
    }

    fn value(self) -> String {
        self.read(|knob| knob.assignment.value.clone())
    }

    fn set(self, value: &str) {
        if let Some(knob) = self.knob.get_untracked() {
            self.page.assign(&knob.assignment, value);
        }
    }

    fn set_stop(self, stop: usize) {
        if let Some(value) = self.read(|knob| knob.stops.get(stop).map(|stop| stop.value.clone())) {
            self.set(&value);
        }
    }

    fn id(self) -> String {
        format!("knob-{}", self.index)
    }

    /// Of the note that says why it has no effect, while there is one.
    fn note_id(self) -> String {
        format!("idle-{}", self.index)
    }
}

/// `original` is the outline of the script before any edit.
#[component]
pub fn KnobControl(index: usize, kind: Kind, original: Memo<Outline>, in_hand: Memo<usize>) -> impl IntoView {
    let page = use_page();
    let knob = Memo::new(move |_| page.outline.with(|outline| outline.knobs.get(index).cloned()));
    let handle = Handle { page, index, knob };
    let label = move || handle.read(|knob| knob.label.clone());
    let first_value = move || {
        let name = handle.read(|knob| knob.assignment.name.clone());
        original
            .with(|outline| Some(outline.knob(&name)?.assignment.value.clone()))
            .filter(|old| *old != handle.value())
    };
    let reset = move |_| {
        first_value().iter().for_each(|value| handle.set(value));
        point_out(page, &handle.read(|knob| knob.assignment.name.clone()));
    };
    let control = match kind {
        Kind::Slider => slider(handle),
        Kind::Switch => switch(handle),
        Kind::Menu => menu(handle),
    };
    view! {
        <div class="knob" class:in-hand=move || in_hand.get() == index>
            <label for=handle.id()>{label}</label>
            {control}
            <button
                class="undo"
                aria-label=move || format!("Reset {}", label())
                disabled=move || first_value().is_none()
                on:click=reset
            ></button>
            <span class="default">{move || handle.read(|knob| knob.default.as_ref().map(|value| format!("default {value}")))}</span>
        </div>
    }
    .into_any()
}

/// What was typed, as a number that can go into SQL. Otherwise the field gives the advice.
pub fn typed_number(event: &Event, unit: &str, is_allowed: fn(&str) -> bool, advice: &str) -> Option<String> {
    let field = event_target::<HtmlInputElement>(event);
    let number = plain_number(&field.value(), unit).filter(|number| is_allowed(number));
    field.set_custom_validity(if number.is_some() { "" } else { advice });
    field.report_validity();
    number.inspect(|number| field.set_value(number))
}

fn slider(handle: Handle) -> AnyView {
    let on_type = move |event| {
        let unit = handle.read(|knob| knob.unit.clone());
        let typed = typed_number(&event, &unit, |_| true, "Type a number that is zero or more.");
        typed.iter().for_each(|value| handle.set(value));
    };
    let last = move || handle.read(|knob| knob.stops.len().saturating_sub(1));
    let position = move || handle.read(Knob::nearest_stop);
    let dragging = handle.page.dragging;
    view! {
        <span class="field">
            <input id=handle.id() inputmode="decimal" autocomplete="off" prop:value=move || handle.value() on:change=on_type />
            {move || handle.read(|knob| knob.unit.clone())}
        </span>
        <input
            type="range"
            id=format!("slider-{}", handle.index)
            min="0"
            max=move || last().to_string()
            prop:value=move || position().to_string()
            style=move || format!("--filled:{}%", position() * 100 / last().max(1))
            aria-label=move || handle.read(|knob| format!("{} slider", knob.label))
            aria-valuetext=move || handle.read(Knob::reading)
            aria-describedby=handle.note_id()
            on:input=move |event| event_target_value(&event).parse().into_iter().for_each(|stop| handle.set_stop(stop))
            on:pointerdown=move |_| dragging.set(true)
            on:pointerup=move |_| dragging.set(false)
            on:pointercancel=move |_| dragging.set(false)
        />
    }
    .into_any()
}

fn switch(handle: Handle) -> AnyView {
    let is_on = move || handle.read(|knob| knob.stops.last().is_some_and(|on| on.value == knob.assignment.value));
    view! {
        <span class="switch">
            <input
                type="checkbox"
                role="switch"
                id=handle.id()
                aria-describedby=handle.note_id()
                prop:checked=is_on
                on:change=move |event| handle.set_stop(usize::from(event_target_checked(&event)))
            />
            <b aria-hidden="true">{move || if is_on() { "on" } else { "off" }}</b>
        </span>
    }
    .into_any()
}

fn menu(handle: Handle) -> AnyView {
    let options = move || {
        let (mut options, value) = (handle.read(|knob| knob.stops.clone()), handle.value());
        if options.iter().all(|stop| stop.value != value) {
            options.push(Stop { value: value.clone(), caption: value.clone() });
        }
        let option = |stop: Stop| {
            view! { <option prop:selected={stop.value == value} value=stop.value.clone()>{stop.caption}</option> }
        };
        options.into_iter().map(option).collect_view()
    };
    let on_change = move |event| handle.set(&event_target_value(&event));
    view! { <select id=handle.id() aria-describedby=handle.note_id() on:change=on_change>{options}</select> }.into_any()
}
