//! Peels off what tools and people wrap around a plan.
//!
//! Each layer knows one wrapper, by how the lines that hold nodes begin or end, so it answers only while its wrapper
//! is the outermost. Trying them all until none answers therefore undoes any combination, in any order.

mod cells;
mod escapes;
mod margins;
mod printed;
mod psql;
pub mod tabs;

use crate::paste::{Line, MAX_LINES, Refusal};

/// A layer says whether it found its wrapper. Those that look inside lines come last, after every margin is off.
const LAYERS: [fn(&mut Vec<Line>) -> bool; 16] = [
    escapes::quoted_printable,
    escapes::syslog,
    cells::columns,
    printed::rows,
    cells::quoted_rows,
    cells::csv,
    margins::mail_quotes,
    escapes::html,
    psql::expanded,
    margins::prefixes,
    psql::borders,
    psql::wrapped,
    psql::newline_marks,
    cells::strings,
    margins::fences,
    escapes::ellipses,
];

/// Far more than any real paste has, although a log's prefix comes off a word at a time.
const MOST_LAYERS: usize = 48;

pub fn peel(text: &str) -> Result<Vec<Line>, Refusal> {
    let text = escapes::plain_characters(text);
    let too_long = || Refusal::new("the text has over a million lines, which is the most that fanin reads");
    if text.lines().nth(MAX_LINES).is_some() {
        return Err(too_long());
    }
    let mut lines = text.lines().zip(1..).map(|(text, number)| Line { number, text: text.to_owned() }).collect();
    for _ in 0..MOST_LAYERS {
        if !LAYERS.iter().any(|layer| layer(&mut lines)) {
            return Ok(lines);
        }
        if lines.len() > MAX_LINES {
            return Err(too_long());
        }
    }
    Err(Refusal::new(format!("the text is wrapped in over {MOST_LAYERS} layers of quotes, prefixes or tables")))
}

/// Replaces each line for which `change` has a text. That may be several lines, which share the one number.
fn rewrite(lines: &mut Vec<Line>, mut change: impl FnMut(&str) -> Option<String>) -> bool {
    let mut changed = false;
    for line in std::mem::take(lines) {
        match change(&line.text).filter(|text| *text != line.text) {
            Some(text) => {
                lines.extend(text.split('\n').map(|text| Line { number: line.number, text: text.to_owned() }));
                changed = true;
            }
            None => lines.push(line),
        }
    }
    changed
}

/// Whether some line holds a node and passes a test.
fn any_node(lines: &[Line], test: impl Fn(&str) -> bool) -> bool {
    lines.iter().any(|line| test(line.text.trim_ascii()) && crate::signs::has_node(&line.text))
}
