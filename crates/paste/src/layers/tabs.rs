//! Tabs that an editor or a mail client put for some of a plan's spaces. Nothing says how many each stands for.

use crate::paste::Line;
use crate::signs::after_arrow;

/// A width, and whether a tab only goes as far as the next stop. The usual one is first.
type Tab = (usize, bool);
const TABS: [Tab; 8] = [(8, true), (4, true), (4, false), (2, false), (8, false), (6, false), (3, false), (1, false)];

fn margin(line: &Line) -> &str {
    &line.text[..line.text.len() - line.text.trim_ascii_start().len()]
}

/// Whether the width matters. It does not for the one tab that a log puts before every line.
pub fn matter(lines: &[Line]) -> bool {
    let arrows = lines.iter().filter(|line| after_arrow(line.text.trim_ascii_start()).is_some());
    let last_tabs = || arrows.clone().map(|line| margin(line).rfind('\t'));
    last_tabs().any(|tab| tab.is_some()) && last_tabs().any(|tab| tab != Some(0))
}

/// The lines with spaces for tabs of each width, beginning with the width that indents them most as EXPLAIN does.
pub fn likeliest_first(lines: &[Line]) -> impl Iterator<Item = Vec<Line>> {
    let mut tabs = TABS;
    tabs.sort_by_cached_key(|tab| odd_steps(lines, *tab));
    tabs.into_iter().map(|tab| {
        let text = |line: &Line| " ".repeat(column(line, tab)) + line.text.trim_ascii_start();
        lines.iter().map(|line| Line { number: line.number, text: text(line) }).collect()
    })
}

fn column(line: &Line, (width, has_stops): Tab) -> usize {
    margin(line).chars().fold(0, |column, letter| match letter {
        '\t' => column + width - if has_stops { column % width } else { 0 },
        _ => column + 1,
    })
}

/// EXPLAIN goes in by six columns below an arrow and by two elsewhere, and comes out only to a column that it has used.
fn odd_steps(lines: &[Line], tab: Tab) -> usize {
    let (mut open, mut step, mut odd) = (Vec::new(), 0, 0);
    for line in lines.iter().filter(|line| !line.text.trim_ascii().is_empty()) {
        let (column, depth) = (column(line, tab), open.len());
        open.truncate(open.partition_point(|used| *used <= column));
        if open.last() != Some(&column) {
            odd += usize::from(open.len() < depth || open.last().is_some_and(|last| last + step != column));
            open.push(column);
        }
        step = if after_arrow(line.text.trim_ascii_start()).is_some() { 6 } else { 2 };
    }
    odd
}
