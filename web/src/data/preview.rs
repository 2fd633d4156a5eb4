//! The parts of the dialog that show how a file is read, and change that.

use fanin_course::script::load::split_type;
use fanin_model::Field;
use leptos::prelude::*;
use web_sys::Element;

use super::loader::{Loader, Report};
use crate::components::parts::menu;
use crate::components::rows::{alignment, row};
use crate::format::counted;

/// So few that both ends are in view at once.
const FIRST_ROWS: usize = 6;
const LAST_ROWS: usize = 3;
const LONGEST_CELL: usize = 80;
const TYPES: [&str; 9] =
    ["text", "integer", "bigint", "numeric", "double precision", "boolean", "date", "timestamp", "timestamptz"];
const ENCODINGS: &str = "UTF-8 UTF-16LE windows-1250 windows-1251 windows-1252 macintosh GBK Big5 Shift_JIS EUC-KR";

pub fn options(loader: Loader) -> AnyView {
    let named =
        |choices: &[(&str, &str)]| choices.iter().map(|&(value, caption)| (value.into(), caption.into())).collect();
    let lines = || (0..=20).map(|lines| (lines.to_string(), lines.to_string())).collect();
    let delimiters =
        [(",", "Comma"), (";", "Semicolon"), ("tab", "Tab"), ("|", "Bar"), (" ", "Space"), ("none", "None")];
    let menus: [(_, _, Vec<_>); 8] = [
        ("delimiter", "Delimiter", named(&delimiters)),
        ("encoding", "Encoding", ENCODINGS.split(' ').map(|name| (name.into(), name.into())).collect()),
        ("skip", "Lines to skip", lines()),
        ("footer", "Lines of footer", lines()),
        ("totals", "Totals", named(&[("skip", "Leave out"), ("keep", "Load")])),
        ("header", "First row", named(&[("true", "Names"), ("false", "Data")])),
        ("decimal", "Decimals", named(&[(".", "1,234.5"), (",", "1.234,5")])),
        ("date_order", "Dates", named(&[("dmy", "Day first"), ("mdy", "Month first"), ("ymd", "Year first")])),
    ];
    let given = loader.state.read_value().layout.options.clone();
    let menus = menus.map(|(option, label, mut choices)| {
        let chosen = given.get(option).cloned().unwrap_or_default();
        choices.insert(0, (String::new(), "Detect".into()));
        if choices.iter().all(|(value, _)| *value != chosen) {
            choices.push((chosen.clone(), chosen.clone()));
        }
        view! { <label>{label}{menu(label, choices, &chosen, move |value| loader.set_option(option, &value))}</label> }
    });
    let toggled =
        move |event| loader.state.write_value().shows_options = event_target::<Element>(&event).has_attribute("open");
    view! {
        <details open=loader.state.read_value().shows_options on:toggle=toggled>
            <summary>"How the file is read"</summary><div>{menus}</div>
        </details>
    }
    .into_any()
}

/// Without a loader, the types are the file's own and cannot be changed.
pub fn table(Report { columns, rows, last_rows, row_count, .. }: &Report, loader: Option<Loader>) -> AnyView {
    let head = columns.iter().map(|field @ Field { name, type_name }| {
        let (base, column) = (split_type(type_name).0, name.clone());
        let choices = TYPES.map(|other| (other.into(), if other == base { type_name.clone() } else { other.into() }));
        let kind = match loader {
            Some(loader) => {
                menu(&format!("Type of {name}"), choices.into(), base, move |ty| loader.set_type(&column, ty))
            }
            None => view! { <small>{type_name.clone()}</small> }.into_any(),
        };
        view! { <th scope="col" class=alignment(field)>{name.clone()}{kind}</th> }
    });
    let shortened = |text: &str| {
        let line = text.chars().take(LONGEST_CELL).collect::<String>().replace('\n', " ↵ ");
        if text.chars().nth(LONGEST_CELL).is_some() { line + "…" } else { line }
    };
    let lines = |rows: &[Vec<_>]| rows.iter().map(|cells| row(columns, cells, shortened)).collect::<Vec<_>>();
    let body = match row_count.saturating_sub((FIRST_ROWS + LAST_ROWS) as u64) {
        ..=1 => lines(rows).into_any(),
        between => {
            let gap = view! { <tr><td class="gap" colspan=columns.len()>"⋮ "{counted(between, "more row")}</td></tr> };
            (
                lines(&rows[..FIRST_ROWS.min(rows.len())]),
                gap,
                lines(&last_rows[last_rows.len().saturating_sub(LAST_ROWS)..]),
            )
                .into_any()
        }
    };
    view! {
        <div class="preview" tabindex="0" role="region" aria-label="The first and last rows">
            <table><thead><tr>{head.collect_view()}</tr></thead><tbody>{body}</tbody></table>
        </div>
    }
    .into_any()
}
