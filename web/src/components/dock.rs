//! The bar at the foot of the window: a run's progress, or what went wrong. It moves nothing else on the page.

use fanin_model::{ErrorReport, Place, Progress};
use leptos::html::Div;
use leptos::prelude::*;

use crate::app::{Alert, Page, glue, use_page};
use crate::format::{count, excerpt};
use crate::run::Run;

#[component]
pub fn Dock() -> impl IntoView {
    let page = use_page();
    let running = Memo::new(move |_| page.progress.with(Option::is_some));
    let progress = move || page.progress.get().unwrap_or_default();
    let swept = move || {
        let sweep = page.sweep.read();
        sweep.as_ref().map(|sweep| format!("Sweep: {} of {} runs", sweep.points_done(), sweep.points.len()))
    };
    let messages = NodeRef::<Div>::new();
    messages.on_load(|element| glue::publish_height(&element, "--messages"));
    view! {
        <div class="dock">
            <section class="progress sweeping" aria-label="Sweep" hidden=move || !page.sweeping.get()>
                <p>{swept}</p>
                <button on:click=move |_| page.cancel()>"Cancel"</button>
            </section>
            <section class="progress" aria-label="Progress" hidden=move || !running.get()>
                <p>{move || doing(&progress())}</p>
                <button on:click=move |_| page.cancel()>"Cancel"</button>
                <progress aria-label="Progress" value=move || share(&progress()).map(|share| share.to_string())></progress>
            </section>
            <div class="messages" node_ref=messages>
                <crate::share::ShareNotices />
                <div role="alert">{move || page.alert.get().map(|alert| message(page, alert))}</div>
            </div>
        </div>
    }
}

fn doing(progress: &Progress) -> String {
    let rows = match (progress.rows_done, progress.rows_expected) {
        (0, _) => String::new(),
        (done, all) if done <= all => format!(" · {} of {} rows", count(done), count(all)),
        (done, _) => format!(" · {} rows", count(done)),
    };
    match progress.line {
        0 => "Starting the engine…".to_owned(),
        line => {
            let place = progress.file.as_ref().map_or("Line".into(), |file| format!("{}, line", excerpt(file, 30)));
            format!("{place} {line}: {}{rows}", excerpt(&progress.statement, 44))
        }
    }
}

/// How far the included file, the workload or else the running statement has come, if that is known.
fn share(progress: &Progress) -> Option<f64> {
    if progress.file.is_some() || progress.statement.starts_with("\\workload") {
        return Some(progress.script_done);
    }
    (progress.rows_expected > 0).then(|| (progress.rows_done as f64 / progress.rows_expected as f64).min(1.0))
}

fn message(page: Page, alert: Alert) -> impl IntoView {
    let quoted = match &alert {
        Alert::Failed { report, .. } => page.script.with_untracked(|script| quote(script, report.position)),
        _ => None,
    };
    let (class, title, lines, actions, dismiss) = match alert {
        Alert::Failed { report, run } => {
            ("error", failure_title(&report), failure_lines(&report), failure_actions(page, &report, run), "Dismiss")
        }
        Alert::Permission { url } => {
            let line = "It would send that server the script’s tables and queries. Nothing has been sent there.";
            let title = format!("This script wants to contact {url}");
            let allow = action("Allow and run", Callback::new(move |()| page.allow(url.clone())));
            ("question", title, vec![line.to_owned()], vec![allow], "Don’t allow")
        }
        Alert::Exported(omissions) => {
            let rest = if omissions.is_empty() { "" } else { " It leaves out:" };
            (
                "plain",
                format!("Run the downloaded script on PostgreSQL with psql -f.{rest}"),
                omissions,
                Vec::new(),
                "Dismiss",
            )
        }
        Alert::Cancelled => ("plain", "The run was cancelled.".to_owned(), Vec::new(), Vec::new(), "Dismiss"),
        Alert::Refused { title, reason } => ("error", title, vec![reason], Vec::new(), "Dismiss"),
    };
    view! {
        <div class=format!("message {class}")>
            <div class="words">
                <b>{title}</b>
                {quoted.map(|[head, word, tail]| view! { <pre>{head}<mark>{word}</mark>{tail}</pre> })}
                {lines.into_iter().map(|line| view! { <p>{line}</p> }).collect_view()}
            </div>
            <div class="actions">{actions}<button on:click=move |_| page.alert.set(None)>{dismiss}</button></div>
        </div>
    }
}

/// The line of an error, cut around the word at fault. The editor may be closed, or out of sight.
fn quote(script: &str, place: Place) -> Option<[String; 3]> {
    const CONTEXT: usize = 32;
    let line: Vec<char> = script.lines().nth(place.line.checked_sub(1)? as usize)?.chars().collect();
    let (head, rest) = line.split_at_checked(place.column.saturating_sub(1) as usize)?;
    let length = rest.iter().take(CONTEXT).take_while(|c| c.is_alphanumeric() || **c == '_').count();
    let (word, tail) = rest.split_at(length.max(1).min(rest.len()));
    Some([&head[head.len().saturating_sub(CONTEXT)..], word, &tail[..tail.len().min(CONTEXT)]].map(String::from_iter))
}

fn failure_title(report: &ErrorReport) -> String {
    format!("ERROR: {}", excerpt(&report.message, 600))
}

fn failure_lines(report: &ErrorReport) -> Vec<String> {
    let place = match report.position.line {
        0 => String::new(),
        line => format!(", at line {line}, column {}", report.position.column),
    };
    let lines = [
        report.detail.as_ref().map(|detail| format!("DETAIL: {detail}")),
        report.hint.as_ref().map(|hint| format!("HINT: {hint}")),
        (!report.sqlstate.is_empty()).then(|| format!("SQLSTATE {}{place}", report.sqlstate)),
    ];
    lines.into_iter().flatten().collect()
}

fn failure_actions(page: Page, report: &ErrorReport, run: Option<Run>) -> Vec<AnyView> {
    let place = report.position;
    let reveal = Callback::new(move |()| page.revealed.set(Some(place)));
    let draw = run.map(|run| {
        Callback::new(move |()| {
            page.choice.set(None);
            page.show_runs(vec![run.clone()]);
        })
    });
    let actions =
        [(place.line > 0).then(|| action("Go to line", reveal)), draw.map(|draw| action("Draw the failed run", draw))];
    actions.into_iter().flatten().collect()
}

fn action(caption: &'static str, act: Callback<()>) -> AnyView {
    view! { <button on:click=move |_| act.run(())>{caption}</button> }.into_any()
}
