//! The map's menus and buttons. Each changes a line of the script, and runs it.

use fanin_course::script::cluster::{Editor, Placement};
use fanin_model::TableSummary;
use leptos::prelude::*;

use crate::app::Page;
use crate::cluster::{Machine, family};
use crate::components::contents::Contents;
use crate::components::parts::button;
use crate::format::{count, decimals};

const ROUND_TRIPS_MS: [f64; 9] = [0.0, 1.0, 2.0, 5.0, 10.0, 20.0, 40.0, 100.0, 200.0];
const FAULTS: [(&str, &str); 5] = [
    ("off", "never"),
    ("error", "with an error"),
    ("disconnect", "by disconnecting"),
    ("error at commit", "at commit"),
    ("disconnect after prepare", "after prepare"),
];
/// A longer list of tables is drawn this many at a time.
const STEP: usize = 12;

fn change(page: Page, contents: Contents, edit: &dyn Fn(&Editor) -> Option<String>) {
    let script = edit(&Editor::new(&page.script.get_untracked(), &contents.servers.get_untracked()));
    if let Some(script) = script {
        page.edit(script);
        page.run();
    }
}

/// Its elements stay when it is built again, and so does the keyboard's focus.
fn menu(caption: String, name: String, choices: Vec<String>, chosen: usize, choose: Box<dyn Fn(usize)>) -> AnyView {
    let option = |(at, words): (usize, String)| view! { <option value=at.to_string() prop:selected={at == chosen}>{words}</option> };
    view! {
        <label>
            <span>{caption}</span>
            <select aria-label=name on:change=move |event| _ = event_target_value(&event).parse().map(&choose)>
                {choices.into_iter().enumerate().map(option).collect_view()}
            </select>
        </label>
    }
    .into_any()
}

/// A menu for each table that the functions can distribute. One that has foreign parts of its author's making is not.
pub fn placements(page: Page, contents: Contents) -> AnyView {
    let shown = RwSignal::new(STEP);
    let menus = move || {
        let tables = contents.tables.get().unwrap_or_default();
        let is_movable = |(at, table): &(usize, &TableSummary)| {
            let is_local = |it: &TableSummary| matches!(it.kind.as_str(), "table" | "partitioned table");
            table.depth == 0 && (table.distribution.is_some() || family(&tables, *at).iter().all(is_local))
        };
        let mut movable = tables.iter().enumerate().filter(is_movable);
        let menus: Vec<_> =
            movable.by_ref().take(shown.get()).map(|(at, _)| placement(page, contents, family(&tables, at))).collect();
        let more = Some(movable.count() as u64).filter(|rest| *rest > 0).map(|rest| {
            button(format!("Show more of the other {}", count(rest)), "link", move || {
                shown.update(|shown| *shown += 4 * STEP)
            })
        });
        (menus, more)
    };
    view! { <div class="placements" role="group" aria-label="Where each table lives">{menus}</div> }.into_any()
}

fn placement(page: Page, contents: Contents, family: &[TableSummary]) -> AnyView {
    let (table, current) = (family[0].clone(), Placement::of(&family[0]));
    let has_partitions = family.iter().skip(1).any(|it| it.kind == "table")
        || table.kind == "partitioned table" && table.distribution.is_none();
    let keys = table.columns.iter().map(|column| Placement::Sharded(column.name.clone()));
    let all: Vec<_> =
        [Placement::Local].into_iter().chain((!has_partitions).then_some(Placement::Reference)).chain(keys).collect();
    let words = all.iter().map(|placement| match placement {
        Placement::Local => "on the coordinator".to_owned(),
        Placement::Reference => "copied to every server".to_owned(),
        Placement::Sharded(key) => format!("sharded by {key}"),
    });
    let (words, chosen) = (words.collect(), all.iter().position(|it| *it == current).unwrap_or(0));
    let (caption, name) = (table.sql.clone(), format!("Placement of {}", table.sql));
    menu(
        caption,
        name,
        words,
        chosen,
        Box::new(move |at| change(page, contents, &|it| Some(it.place(&table, &all[at])))),
    )
}

/// A simulated server's round trip and fault.
pub fn link(page: Page, contents: Contents, machine: &Machine) -> Option<AnyView> {
    let server = machine.server.as_ref()?;
    let option =
        |caption: &str, option: &'static str, mut choices: Vec<(String, String)>, current: (String, String)| {
            let chosen = choices.iter().position(|choice| choice.0 == current.0).unwrap_or(choices.len());
            choices.extend((chosen == choices.len()).then_some(current));
            let ((values, words), own): ((Vec<_>, _), _) = (choices.into_iter().unzip(), server.clone());
            let choose = move |at: usize| change(page, contents, &|it| Some(it.set_option(&own, option, &values[at])));
            menu(caption.to_owned(), format!("{caption} of {}", server.name), words, chosen, Box::new(choose))
        };
    let time = |ms: f64| (format!("{ms}ms"), format!("{} ms", decimals(ms, 3)));
    let fault = |(value, words): (&str, &str)| (value.to_owned(), words.to_owned());
    let current = machine.fault().unwrap_or("off");
    let menus = [
        option("Round trip", "rtt", ROUND_TRIPS_MS.map(time).into(), time(server.rtt_ms)),
        option("Failure", "fail", FAULTS.map(fault).into(), fault((current, current))),
    ];
    Some(view! { <div class="options">{menus}</div> }.into_any())
}

pub fn server_count(page: Page, contents: Contents) -> AnyView {
    let is_fixed = move || Editor::new(&page.script.read(), &contents.servers.read()).remove_server().is_none();
    view! {
        <button on:click=move |_| change(page, contents, &|it| Some(it.add_server()))>"Add a shard"</button>
        <button disabled=is_fixed on:click=move |_| change(page, contents, &|it| it.remove_server())>"Remove a shard"</button>
    }
    .into_any()
}
