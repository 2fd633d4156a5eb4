//! EXPLAIN's rows as Python, Node or Ruby print a query's result: lists, tuples or records of their own strings.

use super::rewrite;
use crate::paste::Line;
use crate::signs::{has_node, is_header};

pub fn rows(lines: &mut Vec<Line>) -> bool {
    let is_printed = |line: &Line| {
        let text = line.text.trim_ascii();
        let (brackets, rest) = text.split_at(text.len() - text.trim_start_matches(['[', '(', '{', ' ']).len());
        // JSON has readers of its own, and a row in nothing but quotes has no escapes.
        let is_other = rest.starts_with('\'') || brackets.contains('(') || rest.starts_with("\"QUERY PLAN\"=>");
        is_other
            && (!brackets.is_empty() || text.contains("\\n"))
            && has_node(text)
            && !text.contains("Node Type")
            && strings(text).is_some()
    };
    lines.iter().any(is_printed) && rewrite(lines, |text| Some(strings(text)?.join("\n")))
}

/// The strings of a line that has only punctuation between them, without the column's name.
fn strings(text: &str) -> Option<Vec<String>> {
    let (mut strings, mut letters) = (Vec::new(), text.chars());
    while let Some(quote) = letters.find(|letter| !"[](){},:=> ".contains(*letter)) {
        if !matches!(quote, '\'' | '"' | '`') {
            return None;
        }
        let mut string = String::new();
        loop {
            string.push(match letters.next()? {
                '\\' => letters.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })?,
                letter if letter == quote => break,
                letter => letter,
            });
        }
        strings.extend((!is_header(&string)).then_some(string));
    }
    Some(strings)
}
