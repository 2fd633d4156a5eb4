//! Asks for a database and a workload, and shows the commands that make them.

use fanin_course::script::advice::{Weighted, Wish};
use fanin_model::Clock;
use fanin_syntax::psql::include_line;
use leptos::prelude::*;
use web_sys::{File, HtmlInputElement};

use super::job::Job;
use crate::app::Scenario;
use crate::components::parts::{button, file_picker};
use crate::data::{keep_dumps, keep_file};

const DATABASES: [(&str, &str); 2] = [
    ("With its rows", "pg_dump mydb > database.sql"),
    (
        "Or with statistics alone, from which fanin makes up a sample (pg_dump 18)",
        "pg_dump --no-data --statistics mydb > database.sql",
    ),
];
const WORKLOADS: [(&str, &str); 2] = [
    (
        "From pg_stat_statements",
        "psql mydb --csv -o statements.csv -c \"SELECT query, calls, total_exec_time FROM pg_stat_statements \
        JOIN pg_database d ON d.oid = dbid WHERE datname = current_database()\"",
    ),
    (
        "Or the server’s log, which has real values and whole transactions. pgbench scripts and files of statements work too.",
        "psql mydb -c \"ALTER SYSTEM SET log_statement = 'all'\" -c \"SELECT pg_reload_conf()\"",
    ),
];

type Files = RwSignal<Vec<File>, LocalStorage>;

pub fn form(job: Job, close: impl Fn() + 'static) -> AnyView {
    let (page, [dumps, workload]) = (job.page, [(); 2].map(|()| Files::new_local(Vec::new())));
    let compare = move |_| {
        let mut wish = page.outline.with_untracked(Wish::of).unwrap_or_default();
        let weighted = |file: &File| {
            keep_file(&file.name(), file);
            let known = wish.workload.iter().find(|it| it.name == file.name());
            Weighted { name: file.name(), weight: known.map_or(1.0, |it| it.weight) }
        };
        wish.workload = workload.get_untracked().iter().map(weighted).collect();
        let names = keep_dumps(page, dumps.get_untracked().into_iter().map(|file| (file.name(), file)).collect());
        job.forget();
        if names.is_empty() {
            page.edit(page.script.with_untracked(|script| wish.written_in(script)));
            page.run();
        } else {
            let script = wish.written_in(&names.iter().map(|name| include_line(name) + "\n").collect::<String>());
            page.open_scenario(Scenario { script, clock: Clock::Virtual, seed: 0 });
        }
        close();
    };
    view! {
        <div class="panel drawer">
            {step("1. The database", &DATABASES, dumps, "Choose a dump", "Without one, it is the open script’s.")}
            {step("2. The workload", &WORKLOADS, workload, "Choose workload files", "")}
            <p class="row">
                <button class="primary" disabled=move || workload.with(Vec::is_empty) on:click=compare>"Compare layouts"</button>
                "Nothing leaves this browser."
            </p>
        </div>
    }
    .into_any()
}

fn step(
    title: &'static str,
    ways: &[(&'static str, &'static str)],
    files: Files,
    caption: &str,
    unchosen: &'static str,
) -> AnyView {
    let picker = NodeRef::new();
    let way = |&(words, command): &(&'static str, &'static str)| view! { <p>{words}</p><pre>{command}</pre> };
    let chosen =
        move || files.get().iter().map(File::name).reduce(|a, b| format!("{a}, {b}")).unwrap_or(unchosen.into());
    view! {
        <section aria-label=title>
            <h3>{title}</h3>
            {ways.iter().map(way).collect_view()}
            <p class="row">
                {button(caption, "", move || picker.get_untracked().iter().for_each(|input: &HtmlInputElement| input.click()))}
                {file_picker(picker, true, move |picked| files.set(picked))}
                <span role="status">{chosen}</span>
            </p>
        </section>
    }
    .into_any()
}
