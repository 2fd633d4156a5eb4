//! The result's rows, a page at a time.

use std::sync::Arc;

use fanin_model::{Field, Record};
use leptos::prelude::*;

use crate::app::use_page;
use crate::data::ExportButtons;
use crate::format::{count, counted};

/// A page holds fewer rows of a wide result, so that drawing it stays quick.
const CELLS_PER_PAGE: usize = 1000;
const MOST_ROWS_PER_PAGE: usize = 100;
const LONGEST_CELL: usize = 2000;

#[component]
pub fn RowGrid() -> impl IntoView {
    let page = use_page();
    // Measuring again brings the same rows, and leaves the user on their page of them.
    let record = Memo::new_with_compare(
        move |_| page.focused().map(|run| run.record),
        |old, new| old.and_then(result) != new.and_then(result),
    );
    move || {
        let Some(record) = record.get().filter(|record| !record.columns.is_empty()) else {
            return view! { <p class="empty">"This statement returns no rows."</p> }.into_any();
        };
        let (held, all) = (record.rows.len(), record.row_count);
        let size = (CELLS_PER_PAGE / record.columns.len()).clamp(1, MOST_ROWS_PER_PAGE);
        let start = RwSignal::new(0);
        let end = move || (start.get() + size).min(held);
        let extent = move || match (count(start.get() as u64 + 1), count(end() as u64)) {
            _ if all <= size as u64 => counted(all, "row"),
            (from, to) if held as u64 == all => format!("Rows {from} to {to} of {}", count(all)),
            (from, to) => {
                format!("Rows {from} to {to} of {}. Only the first {} are kept.", count(all), count(held as u64))
            }
        };
        view! {
            // Above the rows, since messages float over the foot of the window.
            <div class="footer above">
                <span>{extent}</span>
                <ExportButtons />
                <span hidden={held <= size}>
                    <button disabled=move || start.get() == 0 on:click=move |_| start.update(|at| *at -= size)>
                        "Previous"
                    </button>
                    <button disabled=move || end() == held on:click=move |_| start.update(|at| *at += size)>"Next"</button>
                </span>
            </div>
            <div class="scroller" tabindex="0" role="region" aria-label="Rows">
                {move || table(&record, start.get(), end())}
            </div>
        }
        .into_any()
    }
}

/// All of a record that the grid shows.
fn result(record: &Option<Arc<Record>>) -> Option<impl PartialEq> {
    record.as_deref().map(|record| (&record.columns, &record.rows, record.row_count))
}

fn table(record: &Record, start: usize, end: usize) -> impl IntoView + use<> {
    let head = record.columns.iter().map(|field| {
        view! { <th scope="col" class=alignment(field)>{field.name.clone()}<small>{field.type_name.clone()}</small></th> }
    });
    let body = record.rows[start..end].iter().map(|cells| row(&record.columns, cells, shortened));
    view! { <table><thead><tr>{head.collect_view()}</tr></thead><tbody>{body.collect_view()}</tbody></table> }
}

/// The class of a column's cells.
pub fn alignment(field: &Field) -> &'static str {
    const NUMBERS: [&str; 6] = ["smallint", "integer", "bigint", "numeric", "real", "double"];
    if NUMBERS.iter().any(|name| field.type_name.starts_with(name)) { "number" } else { "text" }
}

pub fn row(columns: &[Field], cells: &[Option<String>], shortened: fn(&str) -> String) -> AnyView {
    let cell = |(value, field): (&Option<String>, _)| {
        view! { <td class=alignment(field) class:null=value.is_none()>{value.as_deref().map_or("NULL".into(), shortened)}</td> }
    };
    view! { <tr>{cells.iter().zip(columns).map(cell).collect_view()}</tr> }.into_any()
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_CELL) {
        Some((end, _)) => format!("{}… ({} more)", &text[..end], crate::format::bytes((text.len() - end) as u64)),
        None => text.to_owned(),
    }
}
