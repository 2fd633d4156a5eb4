//! Advice as a page for a design document.

use fanin_model::format::{excerpt, percent};

use super::phrases;
use crate::Advice;

pub fn markdown(advice: &Advice) -> String {
    let mut blocks = vec!["# How to shard this database".into(), format!("**{}**", prose(&advice.recommendation))];
    blocks.push(prose(&[&[phrases::conditions(advice)], &advice.notes[..]].concat().join(" ")));
    blocks.extend([
        grid(advice),
        "Each statement shows its time, that time against one machine’s, the shards touched and the rows moved.".into(),
    ]);
    if !advice.not_run.is_empty() {
        let item = |it| format!("- {}\n  {}", prose(&phrases::not_run(it)), code(&excerpt(&it.sql, 300)));
        blocks.extend(["## Not run".into(), advice.not_run.iter().map(item).collect::<Vec<_>>().join("\n")]);
    }
    for layout in &advice.layouts {
        let facts = phrases::facts(layout).into_iter().map(|(label, text)| (label.to_owned(), text));
        let items =
            facts.chain(phrases::remarks(layout)).map(|(label, text)| format!("- **{label}:** {}", prose(&text)));
        blocks.extend([format!("## {}", prose(&phrases::heading(layout))), items.collect::<Vec<_>>().join("\n")]);
    }
    let numbered =
        advice.statements.iter().zip(1..).map(|(statement, number)| format!("-- {number}\n{};\n", statement.sql));
    blocks.extend(["## The statements".into(), fenced(&numbered.collect::<String>())]);
    for layout in advice.layouts.iter().filter(|layout| !layout.is_one_machine()) {
        blocks.push(format!("## DDL: {}", prose(&phrases::heading(layout))));
        blocks.extend([
            "### For Citus".into(),
            fenced(&layout.citus),
            "### For postgres_fdw".into(),
            fenced(&layout.postgres_fdw),
        ]);
    }
    blocks.join("\n\n").replace('\u{a0}', " ") + "\n"
}

fn grid(advice: &Advice) -> String {
    let line = |first: String, others: Vec<String>| {
        let cells = [first].into_iter().chain(others.iter().map(|text| prose(text)));
        cells.map(|cell| format!("| {} ", cell.replace('|', "\\|"))).collect::<String>() + "|"
    };
    let mut lines = vec![line(String::new(), advice.layouts.iter().map(phrases::heading).collect())];
    lines.push("|---".repeat(advice.layouts.len() + 1) + "|");
    lines.extend(phrases::summary(advice).into_iter().map(|(label, texts)| line(format!("**{label}**"), texts)));
    for (at, statement) in advice.statements.iter().enumerate() {
        let (sql, name) = (code(&excerpt(&statement.sql, 60)), code(&statement.transaction));
        let cell = |layout: &crate::advice::Layout| {
            phrases::cell(layout, &layout.cells[at]).join("; ").trim_end_matches("; ").into()
        };
        let first = format!("{}. {sql} ({name}, {} of the time)", at + 1, percent(statement.time_share, 1.0));
        lines.push(line(first, advice.layouts.iter().map(cell).collect()));
    }
    lines.join("\n")
}

/// Nothing in it becomes markup, even if a name has a backtick of its own.
fn prose(sentence: &str) -> String {
    let escape = |c: char| if "\\*_[]<>&!#~$".contains(c) { format!("\\{c}") } else { c.to_string() };
    let stretch = |(text, is_name): (&str, bool)| if is_name { code(text) } else { text.chars().map(escape).collect() };
    phrases::stretches(&sentence.replace(char::is_control, " ")).map(stretch).collect()
}

/// More backticks than the text has in a row.
fn ticks(text: &str, fewest: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(fewest, usize::max))
}

fn code(text: &str) -> String {
    let (ticks, gap) = (ticks(text, 1), if text.contains('`') || text.is_empty() { " " } else { "" });
    format!("{ticks}{gap}{}{gap}{ticks}", text.replace(char::is_control, " "))
}

fn fenced(sql: &str) -> String {
    let fence = ticks(sql, 3);
    format!("{fence}sql\n{sql}{fence}")
}
