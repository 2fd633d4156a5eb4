//! The controls of a sweep: which knobs, and start and stop.

use leptos::prelude::*;

use super::{segmented::Segmented, sweep_chart::SweepChart};
use crate::app::use_page;
use crate::sweep::Sweep;
use crate::sweep::chart::Measure;

#[component]
pub fn SweepPanel() -> impl IntoView {
    let page = use_page();
    let labels = Memo::new(move |_| page.outline.get().knobs.into_iter().map(|knob| knob.label).collect::<Vec<_>>());
    let suggested = Memo::new(move |_| page.outline.with(|outline| outline.suggested_sweep()));
    let (x, series, measure) = (RwSignal::new(None), RwSignal::new(None), RwSignal::new(Measure::Time));
    Effect::new(move || {
        labels.track();
        let (first, second) = suggested.get();
        x.set(Some(first));
        series.set(second);
    });
    let menu = move |label: &'static str, chosen: RwSignal<Option<usize>>, none: Option<&'static str>| {
        let options = move || {
            let knobs = labels.get().into_iter().enumerate().map(|(index, label)| (Some(index), label));
            let option = |(index, label): (Option<usize>, String)| {
                let value = index.map(|index| index.to_string()).unwrap_or_default();
                view! { <option value=value prop:selected=move || chosen.get() == index>{label}</option> }
            };
            none.map(|none| (None, none.to_owned())).into_iter().chain(knobs).map(option).collect_view()
        };
        let on_change = move |event| chosen.set(event_target_value(&event).parse().ok());
        view! { <label>{label}<select on:change=on_change>{options}</select></label> }
    };
    let running = move || page.sweeping.get();
    let toggle = move |_| {
        let (script, clock) = (page.script.get_untracked(), page.clock.get_untracked());
        match Sweep::plan(&script, clock, x.get_untracked().unwrap_or(0), series.get_untracked()) {
            Some(sweep) if !page.sweeping.get_untracked() => page.start_sweep(sweep),
            _ => page.cancel(),
        }
    };
    let compares = move || page.sweep.with(|sweep| sweep.as_ref().is_some_and(|sweep| sweep.outline.before.is_some()));
    let shown = Signal::derive(move || if compares() { measure.get() } else { Measure::Time });
    view! {
        <p class="empty" hidden=move || !labels.with(Vec::is_empty)>"A sweep turns knobs, and this script has none."</p>
        <div class="sweep" hidden=move || labels.with(Vec::is_empty)>
            <div class="controls">
                {menu("Across", x, None)}
                {menu("A line for each", series, Some("(one line)"))}
                <button class="primary" on:click=toggle>{move || if running() { "Stop" } else { "Start" }}</button>
                <div hidden=move || !compares()>
                    <Segmented
                        name="Measure"
                        captions=vec!["Time".into(), "Gain".into()]
                        chosen=Signal::derive(move || usize::from(measure.get() == Measure::Gain))
                        on_choose=Callback::new(move |index: usize| measure.set([Measure::Time, Measure::Gain][index]))
                    />
                </div>
            </div>
            <p class="empty" hidden=move || page.sweep.with(Option::is_some)>
                "A sweep runs the script at each stop of a knob, and draws the times as they arrive."
            </p>
            {move || page.sweep.get().map(|sweep| view! { <SweepChart sweep measure=shown.get() /> })}
        </div>
    }
}
