//! What gives a line away as part of a plan, whatever is wrapped around it.

use crate::explain::heading;

/// Only a plan has these, in one of its formats.
pub fn has_node_mark(text: &str) -> bool {
    const MARKS: [&str; 6] = ["(cost=", "(actual time=", "(actual rows=", "(never executed)", "Node Type", "Node-Type"];
    MARKS.iter().any(|mark| text.contains(mark))
}

/// Also true of a plan without costs, at the price of a closer look.
pub fn has_node(text: &str) -> bool {
    let bare = |text: &str| text.trim_end_matches(|c: char| "|│║+↵\",;' ".contains(c)).to_owned();
    has_node_mark(text)
        || text.contains("Scan on ")
        || text.contains("Scan using ")
        || text.split_once("-> ").is_some_and(|(_, title)| heading::read(&bare(title), 0).is_known)
}

/// The heading after a line's arrow, which a word processor may have turned into another.
pub fn after_arrow(text: &str) -> Option<&str> {
    ["->", "–>", "—>", "→", "- >"].iter().find_map(|arrow| text.strip_prefix(arrow)).map(str::trim_start)
}

/// The lines that psql, Markdown and other tables draw around their contents.
pub fn is_rule(text: &str) -> bool {
    let is_stroke = |letter: char| matches!(letter, '-' | '=' | '─' | '═' | '━');
    text.chars().all(|c| is_stroke(c) || "+|: ".contains(c) || ('\u{2500}'..='\u{257f}').contains(&c))
        && text.chars().filter(|letter| is_stroke(*letter)).nth(2).is_some()
}

pub fn is_header(text: &str) -> bool {
    let title = text.trim_matches(|letter: char| !letter.is_alphabetic());
    title.eq_ignore_ascii_case("QUERY PLAN") || title.eq_ignore_ascii_case("QUERY_PLAN")
}

/// The count in psql's `(24 rows)`, in any language.
pub fn row_count(text: &str) -> Option<usize> {
    let (count, word) = text.strip_prefix('(')?.strip_suffix(')')?.split_once(' ')?;
    count.parse().ok().filter(|_| word.chars().all(char::is_alphabetic))
}

/// What a tool prints around a plan, and nobody wrote.
pub fn is_furniture(text: &str) -> bool {
    let is_timing = text.strip_prefix("Time: ").is_some_and(|rest| rest.contains(" ms"));
    let is_markup = ["```", "~~~", "<?xml ", "{code", "{noformat"].iter().any(|start| text.starts_with(start));
    is_rule(text) || is_header(text) || row_count(text).is_some() || is_timing || is_markup
}

/// The duration in auto_explain's `LOG:  duration: 1.5 ms  plan:`, and what follows it on the line.
pub fn log_entry(text: &str) -> Option<(&str, &str)> {
    let (duration, rest) = text.split_once("duration: ")?.1.split_once(" ms")?;
    Some((duration, rest.trim_start().strip_prefix("plan:")?))
}
