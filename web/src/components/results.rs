//! The tabs beside the script: each a view of the statement that is picked.

use fanin_course::script::lesson::Stage;
use leptos::prelude::*;

use super::{cluster::ClusterMap, compare::Compare, row_by_row, tables::TableList};
use super::{explain::Explain, notices::Notices, plan::PlanDiagram, rows::RowGrid, segmented::Segmented};
use crate::app::{Panel, Tab, use_page};
use crate::sweep::SweepPanel;

fn caption(tab: Tab) -> &'static str {
    match tab {
        Tab::Plan => "Plan",
        Tab::Rows => "Rows",
        Tab::Explain => "EXPLAIN",
        Tab::Compare => "Compare",
        Tab::Sweep => "Sweep",
        Tab::Notices => "Notices",
        Tab::Tables => "Tables",
        Tab::Cluster => "Cluster",
    }
}

#[component]
pub fn Results() -> impl IntoView {
    let page = use_page();
    let stage = Memo::new(move |_| page.stage());
    // A lesson keeps to the tabs that it speaks of, and does not repeat its picture.
    let is_offered = move |tab: Tab| {
        page.shows(tab.panel()) && (!matches!(tab, Tab::Tables | Tab::Cluster) || !page.outline.with(|outline| outline.is_lesson()))
            && !matches!((tab, stage.get()), (Tab::Plan, Stage::Plan) | (Tab::Sweep, Stage::Sweep))
            // The map edits the script, so an embed has it only beside that.
            && (tab != Tab::Cluster || page.shows(Panel::Sql))
    };
    // Until a tab is picked: an experiment is about its plan, a bare dump about its tables, a workload about
    // its sweep, and any other script about its rows.
    let tab = Memo::new(move |_| {
        let titled = page.outcome.get().is_some_and(|outcome| outcome.outline.title.is_some());
        let about_plan = titled || page.selected.with(|ids| !ids.is_empty());
        let is_dump = page.focused().is_some_and(|run| run.record.command == "\\i");
        let is_workload = page.focused().is_some_and(|run| run.record.workload.is_some());
        let is_swept = is_workload && !page.outline.with(|outline| outline.is_lesson() || outline.is_challenge());
        let usual = is_dump.then_some(Tab::Tables).or(is_swept.then_some(Tab::Sweep));
        let wanted = page.tab.get().into_iter().chain(usual).chain([if about_plan { Tab::Plan } else { Tab::Rows }]);
        wanted.chain(Tab::ALL).find(|tab| is_offered(*tab)).unwrap_or(Tab::Plan)
    });
    let notices = Memo::new(move |_| page.outcome.get().map(|outcome| outcome.notices()).unwrap_or_default());
    let is_blank = Memo::new(move |_| page.runs.with(Vec::is_empty));
    let report = Memo::new(move |_| {
        let record = page.focused()?.record;
        Some(record.workload.as_ref()?.report(&record.label()))
    });
    let tab_button = move |this: Tab| {
        let count = move || match this {
            Tab::Rows => page.focused().filter(|run| !run.record.columns.is_empty()).map(|run| run.record.row_count),
            Tab::Notices => Some(notices.with(Vec::len) as u64).filter(|count| *count > 0),
            _ => None,
        };
        view! {
            <button
                id=format!("tab-{}", this.id())
                hidden=move || !is_offered(this)
                aria-pressed=move || (tab.get() == this).to_string()
                on:click=move |_| page.tab.set(Some(this))
            >
                {caption(this)}
                {move || count().map(|count| view! { " "<small>{crate::format::count(count)}</small> })}
            </button>
        }
    };

    let choices = Memo::new(move |_| page.outcome.get().map(|outcome| outcome.choices()).unwrap_or_default());
    let options = move || {
        let current = page.choice.get();
        let option = |(index, (choice, caption)): (usize, (_, String))| {
            view! { <option value=index.to_string() prop:selected={Some(choice) == current}>{caption}</option> }
        };
        choices.get().into_iter().enumerate().map(option).collect_view()
    };
    let on_choose = move |event| {
        let index: usize = event_target_value(&event).parse().unwrap_or(0);
        page.choose(choices.with_untracked(|choices| choices.get(index).map(|choice| choice.0)));
    };
    view! {
        <section class="panel results" aria-label="Results">
            <div class="toolbar">
                <div class="tabs" role="group" aria-label="View">{Tab::ALL.map(tab_button).into_iter().collect_view()}</div>
                <div hidden={move || page.runs.with(Vec::len) < 2}>
                    <Segmented
                        name="Run"
                        captions=vec!["Before".into(), "After".into()]
                        chosen=page.focus.into()
                        on_choose=Callback::new(move |run| page.select(run, Vec::new()))
                    />
                </div>
                <select aria-label="Statement" hidden={move || choices.with(Vec::len) < 2 || page.choice.get().is_none() && page.outline.read().advise.is_some()} on:change=on_choose>
                    {options}
                </select>
            </div>
            {move || match tab.get() {
                Tab::Plan | Tab::Rows | Tab::Explain | Tab::Compare if is_blank.get() => {
                    view! { <p class="empty">"There is no run to show."</p> }.into_any()
                }
                Tab::Plan | Tab::Rows | Tab::Explain if report.with(Option::is_some) => {
                    view! { <div class="scroller" tabindex="0"><pre class="explain">{move || report.get()}</pre></div> }.into_any()
                }
                Tab::Plan => view! { <PlanDiagram /> }.into_any(),
                Tab::Rows => view! { {move || (stage.get() != Stage::Rows).then(row_by_row::on_request)}<RowGrid /> }.into_any(),
                Tab::Explain => view! { <Explain /> }.into_any(),
                Tab::Compare => view! { <Compare /> }.into_any(),
                Tab::Sweep => view! { <SweepPanel /> }.into_any(),
                Tab::Tables => view! { <TableList /> }.into_any(),
                Tab::Cluster => view! { <ClusterMap /> }.into_any(),
                Tab::Notices => view! { <Notices notices /> }.into_any(),
            }}
        </section>
    }
}
