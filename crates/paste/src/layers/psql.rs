//! psql's tables, feature by feature, since people copy any part of one. Other clients' tables have the same parts.

use super::{any_node, rewrite};
use crate::paste::Line;
use crate::scan::Nesting;
use crate::signs::{has_node, has_node_mark, is_rule};

const BARS: [char; 3] = ['|', '│', '║'];

/// `\x`: a `-[ RECORD 1 ]-` above each row, and the column's name before it.
pub fn expanded(lines: &mut Vec<Line>) -> bool {
    fn after_name(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(BARS).trim_ascii_start().strip_prefix("QUERY PLAN")?;
        let value = rest.trim_ascii_start().strip_prefix(['|', '│', '║', ',']).unwrap_or(rest);
        (!value.trim_ascii().is_empty() && !is_rule(value.trim_ascii()) && !value.contains("---")).then_some(value)
    }
    let is_record = |text: &str| text.contains("[ RECORD ") || text.trim_ascii_start().starts_with("* Record ");
    if !lines.iter().any(|line| after_name(line.text.trim_ascii_start()).is_some()) {
        return false;
    }
    let mut is_within = false;
    // Without the records' numbers, a plain rule stands between them.
    let is_named = |line: &Line| after_name(line.text.trim_ascii_start()).is_some();
    let span = lines.iter().find(|line| is_named(line)).zip(lines.iter().rfind(|line| is_named(line)));
    let span = span.map_or(0..0, |(first, last)| first.number..last.number);
    let is_between = |line: &Line| span.contains(&line.number) && is_rule(line.text.trim_ascii());
    lines.retain(|line| !is_record(&line.text) && !is_between(line));
    rewrite(lines, |text| {
        // A value of several lines goes on below, after an empty name.
        let more = text.trim_start_matches(|c| c == ' ' || BARS.contains(&c));
        let margin = &text[..text.len() - more.len()];
        let more = margin.rfind(BARS).filter(|_| is_within).and_then(|at| text[at..].strip_prefix(BARS));
        let value = after_name(text.trim_ascii_start()).or(more);
        is_within = value.is_some();
        value.map(str::to_owned)
    })
}

/// Bars at the left of a table, at its right, or both.
pub fn borders(lines: &mut Vec<Line>) -> bool {
    let ends_in_bar = |text: &str| text.ends_with(BARS) && !text.ends_with("||");
    let has_left = any_node(lines, |text| text.starts_with(BARS));
    (has_left || any_node(lines, ends_in_bar))
        && rewrite(lines, |whole| {
            let text = whole.trim_ascii_start().strip_prefix(BARS).filter(|_| has_left).unwrap_or(whole);
            let inner =
                Some(text.trim_ascii_end()).filter(|text| ends_in_bar(text)).and_then(|text| text.strip_suffix(BARS));
            Some(inner.unwrap_or(text).to_owned())
        })
}

/// `\pset format wrapped`: a dot ends a line that goes on, and begins its continuation.
pub fn wrapped(lines: &mut Vec<Line>) -> bool {
    const DOTS: [char; 2] = ['.', '…'];
    if !lines.iter().any(|line| line.text.trim_ascii_end().ends_with(DOTS)) {
        return false;
    }
    // A terminal that folds lines may cut a `0.28..62.28` in the middle, but cuts the other lines elsewhere.
    let broken = lines
        .iter()
        .map(|line| line.text.trim_ascii_end())
        .filter(|text| has_node_mark(text) && Nesting::default().after(text).is_open());
    if broken.map(|text| if text.ends_with(DOTS) { 1 } else { -1 }).sum::<i32>() < 0 {
        return false;
    }
    let mut changed = false;
    // With no border, only the first dot is printed, just past the end of the rule.
    let (mut rule_width, mut last_width) = (0, 0);
    for line in std::mem::take(lines) {
        let width = line.text.trim_ascii_end().chars().count();
        let is_past_rule = rule_width > 0 && std::mem::replace(&mut last_width, width) == rule_width + 1;
        let more =
            if is_past_rule { Some(line.text.as_str()) } else { line.text.trim_ascii_start().strip_prefix(DOTS) };
        if is_rule(line.text.trim_ascii()) {
            (rule_width, last_width) = (width, width);
        }
        let cut = lines.last().and_then(|last| last.text.trim_ascii_end().strip_suffix(DOTS)).map(str::len);
        match (lines.last_mut(), cut.filter(|length| *length > 3), more) {
            (Some(last), Some(length), Some(more)) => {
                last.text.replace_range(length.., more);
                changed = true;
            }
            _ => lines.push(line),
        }
    }
    changed
}

/// A `+` or `↵` at the end of each line of a value, as the JSON, YAML and XML formats get.
pub fn newline_marks(lines: &mut Vec<Line>) -> bool {
    const MARKS: [char; 2] = ['+', '↵'];
    let is_marked = |line: &Line| line.text.trim_ascii_end().ends_with(MARKS) && !is_rule(line.text.trim_ascii());
    // Mail may have pushed the mark of a long line onto the next.
    let has_marks = lines.windows(3).any(|near| {
        near.iter().filter(|line| is_marked(line)).count() >= 2 && near.iter().any(|line| has_node(&line.text))
    });
    has_marks && rewrite(lines, |text| Some(text.trim_ascii_end().strip_suffix(MARKS)?.to_owned()))
}
