//! A sweep's controls: which knobs and which measure, start and stop, and export.

use fanin_course::link::SweepView;
use fanin_course::sweep::{Chart, Measure, Sweep};
use fanin_model::Clock;
use leptos::prelude::*;

use super::chart::SweepChart;
use crate::app::{glue, use_page};

/// A menu's values and captions.
type Options = Vec<(String, String)>;

#[component]
pub fn SweepPanel() -> impl IntoView {
    let page = use_page();
    let swept = Memo::new(move |_| page.swept());
    let knobs = Memo::new(move |_| page.outline.with(SweepView::options));
    let holds = Memo::new(move |_| page.sweep_holds());
    let query = Memo::new(move |_| page.swept_query());
    let compares = Memo::new(move |_| page.outline.with(|outline| outline.before.is_some()) && query.get().is_none());
    let has_load = Memo::new(move |_| page.outline.with(|outline| outline.has_workload) && query.get().is_none());
    // A workload's latency has a chart of its own, below the chosen one.
    let is_offered = move |measure: &Measure| match measure {
        Measure::Percentiles => false,
        Measure::Gain => compares.get() && !has_load.get(),
        _ => measure.is_of_a_workload() == has_load.get(),
    };
    let measure = Memo::new(move |_| {
        Measure::from_id(&swept.get().measure).into_iter().chain(Measure::ALL).find(is_offered).unwrap_or(Measure::Time)
    });
    let latency = Memo::new(|_| Measure::Percentiles);
    let refusal = RwSignal::new(None);
    let proceed = move || refusal.set(untrack(|| page.continue_sweep()).err());

    // A simulated sweep that the script or the user asked for follows the other knobs, whenever the engine is free.
    let is_stopped = page.sweep_stopped;
    let is_asked = move || page.sweep_view.with(Option::is_some) || page.outline.with(|outline| outline.has_sweep());
    let is_due = Memo::new(move |_| {
        let is_free = page.is_settled() && !page.dragging.get() && !page.after_hidden();
        is_asked() && !is_stopped.get() && page.clock.get() == Clock::Virtual && is_free
    });
    let turned = Memo::new(move |_| swept.with(|swept| (swept.x.clone(), swept.series.clone())));
    Effect::new(move || {
        turned.track();
        query.track();
        if is_due.get() {
            proceed();
        }
    });

    let is_partial = move || {
        holds.get()
            && page.sweep.with(|sweep| sweep.as_ref().is_some_and(|sweep| sweep.points_done() < sweep.points.len()))
    };
    let caption = move || match page.sweeping.get() {
        true => "Stop",
        false if is_partial() => "Continue",
        false if page.sweep.with(Option::is_some) => "Run again",
        false => "Start",
    };
    let toggle = move |_| {
        if page.sweeping.get_untracked() {
            return page.cancel();
        }
        is_stopped.set(false);
        if !untrack(is_partial) {
            page.sweep.set(None);
        }
        page.sweep_view.set(Some(swept.get_untracked()));
        proceed();
    };

    let choose = move |change: fn(&mut SweepView, String)| {
        Callback::new(move |value| {
            let mut view = swept.get_untracked();
            change(&mut view, value);
            is_stopped.set(false);
            page.sweep_view.set(Some(view));
        })
    };
    let series = Signal::derive(move || {
        let others = knobs.get().into_iter().filter(|(key, _)| *key != swept.get().x);
        [(String::new(), "(one line)".to_owned())].into_iter().chain(others).collect()
    });
    let measures = Signal::derive(move || {
        let offered = Measure::ALL.into_iter().filter(is_offered);
        offered.map(|measure| (measure.id().to_owned(), measure.label().to_owned())).collect()
    });
    let chosen = move |part: fn(SweepView) -> String| Signal::derive(move || part(swept.get()));
    let menus = vec![
        menu(
            "Show",
            measures,
            Signal::derive(move || measure.get().id().to_owned()),
            choose(|view, id| view.measure = id),
        ),
        menu("Across", knobs.into(), chosen(|view| view.x), choose(|view, key| view.x = key)),
        menu(
            "A line for each",
            series,
            chosen(|view| view.series.unwrap_or_default()),
            choose(|view, key| view.series = Some(key)),
        ),
    ];

    let has_knobs = move || !knobs.with(Vec::is_empty);
    let has_sweep = Memo::new(move |_| page.sweep.with(Option::is_some));
    let advice = move || match refusal.get() {
        Some(refusal) => refusal,
        None if !has_knobs() => "A sweep turns knobs, and this script has none.".to_owned(),
        None if has_sweep.get() => String::new(),
        None if page.after_hidden() => "Make your prediction first: the sweep gives the answer away.".to_owned(),
        None => "A sweep runs the script at each stop of a knob, and draws the points as they arrive.".to_owned(),
    };
    let export = move |kind: &'static str| {
        let on_click = move |_| {
            let Some(sweep) = page.sweep.get_untracked() else { return };
            leptos::task::spawn_local(async move {
                if export(&sweep, measure.get_untracked(), kind).await.is_err() {
                    refusal
                        .try_set(Some("This browser could not make a PNG. The SVG has the same picture.".to_owned()));
                }
            });
        };
        view! { <button disabled=move || !has_sweep.get() on:click=on_click>{kind}</button> }.into_any()
    };
    view! {
        <div class="sweep">
            <div class="controls" hidden=move || !has_knobs()>
                {menus}
                <button class:primary=move || caption() != "Run again" on:click=toggle>{caption}</button>
                <div class="exports" role="group" aria-label="Export">{Vec::from(["CSV", "SVG", "PNG"].map(export))}</div>
            </div>
            <p class="empty" role="status">{advice}</p>
            {move || has_sweep.get().then(|| view! { <SweepChart measure holds /> }.into_any())}
            {move || (has_sweep.get() && has_load.get()).then(|| view! { <SweepChart measure=latency holds /> }.into_any())}
        </div>
    }
    .into_any()
}

fn menu(label: &'static str, options: Signal<Options>, chosen: Signal<String>, on_choose: Callback<String>) -> AnyView {
    let option = move |(value, caption): (String, String)| {
        let is_chosen = chosen.get() == value;
        view! { <option value=value prop:selected=is_chosen>{caption}</option> }.into_any()
    };
    view! {
        <label>
            {label}
            <select on:change=move |event| on_choose.run(event_target_value(&event))>
                {move || options.get().into_iter().map(option).collect::<Vec<_>>()}
            </select>
        </label>
    }
    .into_any()
}

async fn export(sweep: &Sweep, measure: Measure, kind: &str) -> Result<(), wasm_bindgen::JsValue> {
    let figure = || Chart::of(sweep, measure).figure();
    match kind {
        "CSV" => glue::download("fanin-sweep.csv", "text/csv", &sweep.csv()),
        "SVG" => glue::download("fanin-sweep.svg", "image/svg+xml", &figure()),
        _ => glue::download_png("fanin-sweep.png", &figure()).await?,
    }
    Ok(())
}
