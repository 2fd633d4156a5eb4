//! Plans inside quoted values: CSV's cells and JSON's strings, in exports and in logs.

use super::escapes::plain_characters;
use super::rewrite;
use crate::explain::details;
use crate::explain::heading;
use crate::paste::Line;
use crate::signs::{has_node, is_header, log_entry};

/// How far down a table's header may be.
const HEADER_LINES: usize = 40;

/// A JSON string that holds a plan or a row of one: a JSON log's message, or an export's `"QUERY PLAN": "…"`.
pub fn strings(lines: &mut Vec<Line>) -> bool {
    // An export's own brackets go before those of a plan inside it come out.
    if lines.iter().any(|line| line.text.trim_ascii_start().starts_with("\"QUERY PLAN\": \"")) {
        lines.retain(|line| !matches!(line.text.trim_ascii(), "{" | "}" | "}," | "[" | "]"));
    }
    // So do the other fields of a log's records, where those were printed a field to a line.
    let is_message = |line: &Line| line.text.trim_ascii_start().starts_with('"') && line.text.contains("plan:\\n");
    if lines.iter().any(is_message) {
        lines.retain(|line| is_message(line) || !line.text.trim_ascii_start().starts_with(['"', '{', '}', '[', ']']));
    }
    rewrite(lines, |text| {
        let text = text.trim_ascii_start();
        let is_row = text.contains("\"QUERY PLAN\":");
        if !is_row && !text.contains('\\') {
            return None;
        }
        let literals = literals(text);
        // A plan's own strings are its query and its expressions, whatever they look like.
        let is_own = |literal: &String| matches!(literal.as_str(), "Node Type" | "Query Text");
        if literals.iter().any(is_own) || details::split(text.trim_start_matches([' ', '\t', '-'])).is_some() {
            return None;
        }
        let holds_plan = |at: &usize| {
            let follows_name = is_row && at.checked_sub(1).is_some_and(|name| literals[name] == "QUERY PLAN");
            let literal = &literals[*at];
            follows_name || literal.contains("\"Node Type\"") || literal.contains('\n') && has_node(literal)
        };
        let found: Vec<_> = (0..literals.len()).filter(holds_plan).map(|at| plain_characters(&literals[at])).collect();

        let is_bare = found.is_empty() && text.contains("\\n  ") && has_node(text);
        if is_bare { Some(text.replace("\\n", "\n")) } else { (!found.is_empty()).then(|| found.join("\n")) }
    })
}

fn literals(mut text: &str) -> Vec<String> {
    let mut literals = Vec::new();
    while let Some(start) = text.find('"') {
        let mut stream = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        let Some(Ok(literal)) = stream.next() else { break };
        literals.push(literal);
        text = &text[start + stream.byte_offset()..];
    }
    literals
}

/// A table of several columns, such as a spreadsheet saves when there are notes beside the plan.
#[expect(clippy::ptr_arg, reason = "every layer has one signature")]
pub fn columns(lines: &mut Vec<Line>) -> bool {
    let header = |at: usize| {
        let text = Some(lines[at].text.as_str()).filter(|text| text.len() < 200 && text.contains("QUERY PLAN"))?;
        // psql's expanded form has the name on every row.
        let is_expanded = lines.iter().filter(|line| line.text.contains("QUERY PLAN,")).nth(1).is_some();
        let separator = [',', ';', '\t'].into_iter().find(|separator| text.trim_ascii_start().contains(*separator))?;
        let names = fields(text, separator);
        let column = names.iter().position(|name| name.trim_ascii() == "QUERY PLAN")?;
        // The whole table may itself be one quoted cell, which comes off first.
        let is_quoted = lines[..=at].iter().map(|line| line.text.matches('"').count()).sum::<usize>() % 2 == 1;
        (names.len() > 1 && !is_expanded && !is_quoted && !has_node(text)).then_some((
            at,
            separator,
            column,
            names.len(),
        ))
    };
    let Some((at, separator, column, count)) = (0..lines.len().min(HEADER_LINES)).find_map(header) else {
        return false;
    };
    let records = lines[at..].iter().map(|line| fields(&line.text, separator));
    let cells: Vec<_> = records.take_while(|record| record.len() == count).collect();
    let has_plan = cells.iter().any(|record| has_node(&record[column]));
    if has_plan {
        lines[at..].iter_mut().zip(cells).for_each(|(line, mut record)| line.text = record.swap_remove(column));
    }
    has_plan
}

fn fields(mut rest: &str, separator: char) -> Vec<String> {
    let mut fields = Vec::new();
    loop {
        let (quoted, after) = rest.strip_prefix('"').map_or((String::new(), Some(rest)), until_quote);
        let after = after.unwrap_or_default();
        let (bare, more) = after.split_once(separator).map_or((after, None), |(bare, more)| (bare, Some(more)));
        fields.push(quoted + bare);
        let Some(more) = more else { return fields };
        rest = more;
    }
}

/// Rows in other quotes than CSV's: as SQL's literals, as Markdown's code, or after a word processor.
pub fn quoted_rows(lines: &mut Vec<Line>) -> bool {
    const QUOTES: [(char, char); 6] = [('\'', '\''), ('`', '`'), ('‘', '’'), ('“', '”'), ('„', '“'), ('«', '»')];
    /// What follows the opening quote, the quote that would close it, and whether it does on this line.
    fn row(text: &str) -> Option<(&str, char, bool)> {
        let text = text.trim_ascii().trim_start_matches(['[', '(']);
        let (rest, quote) = QUOTES.iter().find_map(|(open, close)| Some((text.strip_prefix(*open)?, *close)))?;
        Some(closed(rest, quote).map_or((rest, quote, false), |row| (row, quote, true)))
    }
    fn closed(text: &str, quote: char) -> Option<&str> {
        text.trim_end_matches([']', ')', ',', ';', ' ']).strip_suffix(quote)
    }
    let is_first = |line: &Line| {
        let is_heading = |text: &str| text.trim_ascii().starts_with(|c: char| c.is_uppercase() || c == '-');
        row(&line.text)
            .is_some_and(|(text, ..)| is_heading(text) && (has_node(text) || heading::read(text, 0).is_known))
    };
    let Some(first) = lines.iter().position(is_first) else { return false };
    if let Some((text, quote, false)) = row(&lines[first].text) {
        // The whole plan is in one pair of quotes.
        let is_last = |line: &&mut Line| line.text.trim_ascii_end().ends_with(quote) && !line.text.contains(" = '");
        lines[first].text = text.to_owned();
        let last = lines[first..].iter_mut().find(is_last);
        last.into_iter().for_each(|line| line.text.truncate(line.text.trim_ascii_end().len() - quote.len_utf8()));
        return true;
    }
    rewrite(lines, |text| {
        let (text, quote, _) = row(text).filter(|row| row.2)?;
        let (one, two) = (quote.to_string(), format!("{quote}{quote}"));
        let is_doubled = !text.replace(&two, "").contains(quote);
        Some(text.replace(&if is_doubled { two } else { format!("\\{quote}") }, &one))
    })
}

/// A CSV file of one column, a client that quotes each row, or the message in a CSV log.
#[expect(clippy::ptr_arg, reason = "every layer has one signature")]
pub fn csv(lines: &mut Vec<Line>) -> bool {
    let mut cells = Vec::new();
    let (mut at, mut is_in_json_list) = (0, false);
    while let Some(line) = lines.get(at) {
        let cell = if is_in_json_list { None } else { cell(&lines[at..]) };
        let end = line.text.trim_ascii_end();
        is_in_json_list = cell.is_none() && (end.ends_with(": [") || is_in_json_list && end.ends_with([',', '[']));
        let length = cell.as_ref().map_or(1, Vec::len);
        cells.extend((at..).zip(cell.unwrap_or_default()));
        at += length;
    }
    let has_plan = cells.iter().any(|(_, Line { text, .. })| {
        let is_detail = text.starts_with("  ") && text.contains(": ");
        is_detail || has_node(text) || is_header(text) || text.contains("<explain")
    });
    if has_plan {
        cells.into_iter().for_each(|(at, line)| lines[at] = line);
    }
    has_plan
}

/// The lines of the quoted cell that begins on the first of these.
fn cell(lines: &[Line]) -> Option<Vec<Line>> {
    let first = lines[0].text.trim_ascii();
    if first.strip_prefix('"').and_then(|key| key.split_once('"')).is_some_and(|(_, after)| after.starts_with(':')) {
        return None;
    }
    let message =
        first.find(",\"duration: ").filter(|at| log_entry(&first[*at..]).is_some()).map(|at| &first[at + 2..]);
    let opened = message.or(first.strip_prefix('"'))?;
    if first.contains("\\n") && serde_json::from_str::<String>(first).is_ok() {
        return None;
    }
    // Rows that needed no quotes keep their margin, so this one must too.
    let margin = &lines[0].text[..lines[0].text.len() - lines[0].text.trim_ascii_start().len()];
    let opened = &format!("{margin}{opened}");
    let mut cell = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let (text, after) = until_quote(if index == 0 { opened } else { &line.text });
        cell.push(Line { number: line.number, text });
        match after {
            None => {}
            Some(after) if message.is_some() || after.chars().all(|c| ",;\t ".contains(c)) => return Some(cell),
            // Some clients put quotes around a row without doubling those inside it.
            Some(after) => {
                let is_row =
                    index == 0 && !after.starts_with(':') && (first.starts_with("\" ") || has_node(&cell[0].text));
                let text = opened.strip_suffix('"').filter(|_| is_row)?.to_owned();
                return Some(vec![Line { number: line.number, text }]);
            }
        }
    }
    // The text was cut off inside the cell.
    cell.iter().any(|line| has_node(&line.text)).then_some(cell)
}

/// The text before the closing quote, with doubled quotes made single, and what follows if the quote is there.
fn until_quote(mut rest: &str) -> (String, Option<&str>) {
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once('"') {
        text += before;
        let Some(after) = after.strip_prefix('"') else { return (text, Some(after)) };
        text.push('"');
        rest = after;
    }
    (text + rest, None)
}
