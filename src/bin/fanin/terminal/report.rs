//! Errors as psql shows them, with the SQLSTATE and the place added.

use std::io::Write;

use fanin::model::{ErrorReport, Place, Record};
use fanin_syntax::has_password;

/// How many characters of a long line are shown on each side of the place.
const CONTEXT: usize = 60;

/// Unlike `eprint!`, does not panic if nobody is reading.
pub fn to_stderr(text: &str) {
    super::progress::clear();
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn notices(record: &Record) {
    record.notices.iter().for_each(|notice| to_stderr(&format!("NOTICE:  {notice}\n")));
}

/// For `--table`, which has no place in the script, and its own way to give an option.
pub fn table_error(error: &ErrorReport) -> String {
    let hint = error.hint.as_ref().map_or(String::new(), |hint| {
        let how = if hint.contains("option") { " Write an option as --table-option OPTION=VALUE." } else { "" };
        format!("HINT:  {hint}{how}\n")
    });
    format!("ERROR:  {}\n{hint}SQLSTATE {}\n", error.message, error.sqlstate)
}

/// For an error that has no place in a script.
pub fn placeless_error(error: &ErrorReport) -> String {
    format!("ERROR:  {}\n{}SQLSTATE {}\n", error.message, notes(error), error.sqlstate)
}

fn notes(error: &ErrorReport) -> String {
    let notes = [("DETAIL", &error.detail), ("HINT", &error.hint)].into_iter();
    notes.filter_map(|(label, note)| Some(format!("{label}:  {}\n", note.as_ref()?))).collect()
}

pub fn error(error: &ErrorReport, file: &str, script: &str) -> String {
    let text =
        format!("ERROR:  {}\n{}{}", error.message, excerpt(script, error.position).unwrap_or_default(), notes(error));
    let Place { line, column } = error.position;
    text + &format!("SQLSTATE {} at {file}:{line}:{column}\n", error.sqlstate)
}

/// The script's line, over a caret, unless it holds a password.
fn excerpt(script: &str, place: Place) -> Option<String> {
    let line = script.lines().nth((place.line as usize).checked_sub(1)?).filter(|line| !has_password(line))?;
    let characters: Vec<char> = line.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    let column = (place.column as usize).saturating_sub(1).min(characters.len());
    let (start, end) = (column.saturating_sub(CONTEXT), characters.len().min(column + CONTEXT));
    let dots = |is_cut| if is_cut { "..." } else { "" };
    let label = format!("LINE {}: {}", place.line, dots(start > 0));
    let shown = String::from_iter(&characters[start..end]);
    Some(format!("{label}{shown}{}\n{}^\n", dots(end < characters.len()), " ".repeat(label.len() + column - start)))
}
