//! The statements of a server's log, in its three formats: `stderr`, `csvlog` and `jsonlog`.

use std::collections::BTreeMap;

use fanin_syntax::lexer::{Kind, tokens};
use fanin_syntax::psql;

use super::grouping::Groups;

const LEVELS: [&str; 9] = ["LOG", "DETAIL", "ERROR", "STATEMENT", "HINT", "CONTEXT", "WARNING", "FATAL", "NOTICE"];

/// The places of `csvlog`'s columns.
const PROCESS: usize = 3;
const SEVERITY: usize = 11;
const MESSAGE: usize = 13;
const DETAIL: usize = 14;

#[derive(Default)]
struct Message {
    process: String,
    text: String,
    detail: String,
}

/// `None` if the text is no log.
pub fn read(text: &str) -> Option<Result<Groups, String>> {
    let messages = [from_json, from_csv, from_stderr].iter().map(|read| read(text)).find(|all| !all.is_empty())?;
    let mut groups = Groups::default();
    for Message { process, text, detail } in &messages {
        // Under the extended protocol, `parse` and `bind` repeat the statement that is then executed.
        let text =
            text.strip_prefix("duration: ").and_then(|rest| rest.split_once(" ms")).map_or(&**text, |(_, rest)| rest);
        let Some((kind, sql)) = text.trim_start().split_once(": ") else { continue };
        if kind == "statement" || kind.starts_with("execute ") && !kind.starts_with("execute fetch ") {
            psql::split(&with_parameters(sql, detail)).into_iter().for_each(|sql| groups.add_from(process, sql));
        }
    }
    let advice = "this log has no statements; set log_statement = 'all' or log_min_duration_statement = 0 for a while";
    Some(if groups.is_empty() { Err(advice.into()) } else { Ok(groups) })
}

fn from_json(text: &str) -> Vec<Message> {
    let message = |line: &str| {
        let fields: serde_json::Map<_, _> = serde_json::from_str(line.starts_with('{').then_some(line)?).ok()?;
        let field = |name: &str| fields.get(name).and_then(|value| value.as_str()).map(String::from);
        let process = fields.get("pid").map(ToString::to_string).unwrap_or_default();
        Some(Message { process, text: field("message")?, detail: field("detail").unwrap_or_default() })
    };
    text.lines().filter_map(message).collect()
}

fn from_csv(text: &str) -> Vec<Message> {
    let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
    let is_message = |row: &csv::StringRecord| row.len() > DETAIL && LEVELS.contains(&&row[SEVERITY]);
    let message = |row: csv::StringRecord| Message {
        process: row[PROCESS].into(),
        text: row[MESSAGE].into(),
        detail: row[DETAIL].into(),
    };
    reader.into_records().flatten().filter(is_message).map(message).collect()
}

/// A message goes on in the lines that have no level, which PostgreSQL begins with a tab.
fn from_stderr(text: &str) -> Vec<Message> {
    let (mut messages, mut level) = (Vec::<Message>::new(), "");
    for line in text.lines() {
        let ends_level =
            |(at, _): (usize, &str)| Some((at, *LEVELS.iter().find(|level| line[..at].ends_with(**level))?));
        let rest = match line.match_indices(": ").find_map(ends_level).filter(|_| !line.starts_with('\t')) {
            Some((at, found)) => {
                // A DETAIL belongs to the statement only if it follows that at once.
                level = if found == "DETAIL" && level != "LOG" { "" } else { found };
                messages
                    .extend((level == "LOG").then(|| Message { process: process(&line[..at]), ..Message::default() }));
                line[at + 1..].trim_start()
            }
            None => line,
        };
        match (level, messages.last_mut()) {
            ("LOG", Some(message)) => message.text.extend([rest, "\n"]),
            ("DETAIL", Some(message)) => message.detail.extend([rest, "\n"]),
            _ => {}
        }
    }
    messages
}

/// The first number in square brackets, where nearly every `log_line_prefix` has `%p`.
fn process(prefix: &str) -> String {
    let number = |after: &str| after.chars().take_while(char::is_ascii_digit).collect::<String>();
    prefix.split('[').skip(1).map(number).find(|number| !number.is_empty()).unwrap_or_default()
}

/// From a detail such as `Parameters: $1 = '7', $2 = NULL`.
fn with_parameters(sql: &str, detail: &str) -> String {
    let parts: Vec<_> = tokens(detail).filter(|(token, _)| !token.is_blank()).collect();
    let is_given =
        |three: &&[(fanin_syntax::lexer::Token, &str)]| three[0].0.kind == Kind::Parameter && three[1].1 == "=";
    let values: BTreeMap<_, _> = parts.windows(3).filter(is_given).map(|three| (three[0].1, three[2].1)).collect();
    tokens(sql).map(|(_, text)| values.get(text).copied().unwrap_or(text)).collect()
}
