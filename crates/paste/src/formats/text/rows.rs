//! Finds where a plan's lines end, joins those that were wrapped, and says what each is.

use crate::explain::tree::{SUBPLAN, TASK};
use crate::explain::{details, heading};
use crate::paste::Line;
use crate::scan::{Nesting, column, unquoted};
use crate::signs::{after_arrow, has_node_mark, is_furniture, log_entry, row_count};

/// A line as PostgreSQL printed it, without its indentation and its arrow.
#[derive(Clone)]
pub struct Row {
    pub line: u32,
    pub column: usize,
    pub text: String,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Node {
        has_arrow: bool,
    },
    /// `InitPlan 1`, above a subplan.
    Label,
    /// About a node.
    Detail,
    /// About the whole plan, after its nodes.
    Summary,
    /// `...` or `[snip]`.
    Omission,
    Unknown,
}

pub struct Rows {
    pub rows: Vec<Row>,
    /// How many lines they came from, with and without the blank ones.
    pub lines: usize,
    pub lines_with_text: usize,
    /// The line and the count of psql's `(24 rows)`.
    pub footer: Option<(u32, usize)>,
    /// The column of the lines about the whole plan.
    margin: usize,
    /// Whether the nodes are over.
    in_summary: bool,
    has_ended: bool,
    /// Whether mail wrapped these lines, and the width at which a terminal folded them.
    is_wrapped: bool,
    folded_at: Option<usize>,
    has_indentation: bool,
    /// Whether a task or a subplan of Citus's has come, which has a summary of its own.
    has_statements: bool,
    /// What the last row leaves open.
    nesting: Nesting,
}

/// How far to look ahead for signs of wrapping, and for the plan's next line after a stray one.
const SAMPLE: usize = 60;
const STRAY_LINES: usize = 6;
/// No mail client or terminal wraps lines that are shorter.
const NARROWEST: usize = 36;

pub fn is_summary(text: &str) -> bool {
    const KEYS: [&str; 11] = [
        "Planning",
        "Planning Time",
        "Planning time",
        "Execution Time",
        "Execution time",
        "Total runtime",
        "JIT",
        "Settings",
        "Query Identifier",
        "Serialization",
        crate::formats::IN_DOUBT,
    ];
    details::split(text).is_some_and(|(key, _)| KEYS.contains(&key)) || is_trigger(text)
}

/// The line that ends a summary.
pub fn is_last(text: &str) -> bool {
    text.starts_with("Execution ") || text.starts_with("Total runtime")
}

/// Whether the summary at the first line is followed by more of the plan, as that of a task or a subplan is.
fn is_inner_summary(lines: &[Line]) -> bool {
    let mut texts = lines.iter().take(SAMPLE).map(|line| line.text.trim()).filter(|text| !text.is_empty());
    let next = texts.find(|text| is_last(text)).and_then(|_| texts.next());
    next.is_some_and(|next| {
        is_summary(next)
            || arrow_heading(next).is_some()
            || ["Task Count:", "Buffers:"].iter().any(|key| next.starts_with(key))
    })
}

/// Also if its figures were wrapped onto the next line.
fn is_trigger(text: &str) -> bool {
    text.starts_with("Trigger ") && (text.contains(": ") || text.ends_with(':') || text.contains(" for constraint "))
}

fn is_label(text: &str) -> bool {
    let (kind, name) = text.split_once(' ').unwrap_or_default();
    match kind {
        "InitPlan" | "SubPlan" => name.split(" (returns").next().is_some_and(|name| !name.contains([' ', ')'])),
        "CTE" => !name.starts_with("Scan ") && name != "Scan" && details::split(text).is_none(),
        _ => false,
    }
}

fn is_omission(text: &str) -> bool {
    let words = text.trim_matches(|letter: char| !letter.is_alphanumeric()).to_lowercase();
    let has_dots = text.contains("...") || text.contains('…');
    let is_remark = text.starts_with(['[', '<', '(', '.', '…', '-']) || words.is_empty();
    is_remark && (has_dots || ["snip", "truncated", "omitted", "more"].iter().any(|word| words.contains(word)))
}

/// The heading after a line's arrow. `-> 'key'` is a wrapped operator.
fn arrow_heading(text: &str) -> Option<&str> {
    after_arrow(text).filter(|heading| heading.is_empty() || heading.starts_with(char::is_alphabetic))
}

/// Whether the first line, with any that it was wrapped onto, is a heading with figures.
fn has_figures(lines: &[Line]) -> bool {
    let mut text = String::new();
    for (index, line) in lines.iter().take(3).enumerate() {
        let more = line.text.trim();
        let is_start =
            arrow_heading(more).is_some() || more.starts_with(char::is_uppercase) && !more.starts_with("Scan");
        if index > 0 && (is_start || more.is_empty()) || details::split(more).is_some() {
            return false;
        }
        text.extend([" ", arrow_heading(more).unwrap_or(more)]);
        if let Some(at) = heading::figures_start(&text) {
            let title = text[..at].trim();
            return title.starts_with(char::is_uppercase) && (index == 0 || heading::read(title, 0).is_known);
        }
    }
    false
}

/// Whether a plan starts at the first line. Without figures, a title must be PostgreSQL's and not stand alone in prose.
fn starts_plan(lines: &[Line], needs_figures: bool) -> bool {
    let text = lines[0].text.trim();
    if has_figures(lines) || needs_figures {
        return has_figures(lines);
    }
    let heading = heading::read(arrow_heading(text).unwrap_or(text), 0);
    let next = lines.iter().skip(1).take(3).map(|line| line.text.trim()).find(|text| !text.is_empty());
    let goes_on =
        next.is_some_and(|next| arrow_heading(next).is_some() || is_label(next) || details::split(next).is_some());
    let is_whole = next.is_none_or(is_furniture) || heading.node.has("Alias");
    let is_custom_top =
        next.is_some_and(|next| next.starts_with("->  ")) && column(&lines[1].text) == column(&lines[0].text) + 2;
    heading.is_known && (goes_on || is_whole)
        || is_custom_top
            && text.starts_with(char::is_uppercase)
            && !text.ends_with([':', '.'])
            && !is_label(text)
            && details::split(text).is_none()
}

impl Rows {
    pub fn find(lines: &[Line], is_logged: bool) -> Option<Rows> {
        if !starts_plan(lines, is_logged) {
            return None;
        }
        let mut rows = Rows::prepare(lines);
        let mut previous = &lines[0];
        let mut after_gap = false;
        for (at, line) in lines.iter().enumerate() {
            let text = line.text.trim();
            if text.is_empty() {
                after_gap = true;
                continue;
            }
            if at > 0 && (is_furniture(text) || log_entry(text).is_some()) {
                let near = lines[at..].iter().take(3).take_while(|line| is_furniture(line.text.trim()));
                rows.footer = near.filter_map(|line| Some((line.number, row_count(line.text.trim())?))).next();
                break;
            }
            if at > 0 && !after_gap && rows.continues(previous, &lines[at..]) {
                rows.join(previous, line);
            } else {
                let Some(role) = rows.role(&lines[at..], after_gap) else { break };
                rows.push(line, role);
            }
            (previous, after_gap) = (line, false);
            (rows.lines, rows.lines_with_text) = (at + 1, rows.lines_with_text + 1);
        }
        rows.split_run_ons();
        Some(rows)
    }

    /// Learns the layout from the first lines.
    fn prepare(lines: &[Line]) -> Rows {
        let with_text = lines.iter().take(SAMPLE).filter(|line| !line.text.trim().is_empty());
        let sample: Vec<_> = with_text.take_while(|line| !is_furniture(line.text.trim())).collect();
        let width = |line: &Line| line.text.trim_end().chars().count();
        let widest = sample.iter().map(|line| line.text.chars().count()).max().unwrap_or(0);
        let is_broken = |line: &Line| has_node_mark(&line.text) && Nesting::default().after(&line.text).is_open();
        let broken: Vec<_> = sample.iter().filter(|line| is_broken(line)).map(|line| width(line)).collect();
        let is_folded = !broken.is_empty()
            && broken.iter().all(|width| width + 1 >= widest)
            && sample.windows(2).any(|pair| {
                // A word is never cut by mail, so one that is cut tells a terminal.
                is_broken(pair[0])
                    && !["time=", "rows=", "loops=", "width=", "("].iter().any(|word| pair[1].text.starts_with(word))
                    && !pair[1].text.starts_with("  ")
            });
        let first = column(&lines[0].text);
        // Later lines may be those of another plan.
        let first_arrow = sample.iter().skip(1).position(|line| arrow_heading(line.text.trim()).is_some());
        let near = sample.iter().skip(1).take(first_arrow.map_or(SAMPLE, |at| at + 1));
        let next = near.map(|line| column(&line.text)).find(|column| *column > first + 1);
        let margin = match arrow_heading(lines[0].text.trim()) {
            Some(_) => first.saturating_sub(2),
            // A copy often starts at the first letter, without the margin that the other lines have.
            None => next.map_or(first, |next| next - 2),
        };
        Rows {
            rows: Vec::new(),
            lines: 0,
            lines_with_text: 0,
            footer: None,
            margin,
            in_summary: false,
            has_ended: false,
            is_wrapped: false,
            folded_at: is_folded.then_some(widest),
            has_indentation: next.is_some() || first > 1 && arrow_heading(lines[0].text.trim()).is_some(),
            has_statements: false,
            nesting: Nesting::default(),
        }
    }

    pub fn is_flat(&self) -> bool {
        let mut arrows = self.rows.iter().skip(1).filter(|row| matches!(row.role, Role::Node { .. }));
        let first = arrows.next().map(|row| row.column);
        // An indented plan whose children are all leaves has its arrows in one column too, and either reading fits it.
        !self.has_indentation
            || first.is_some_and(|first| first <= self.rows[0].column + 1)
                && arrows.all(|row| row.column <= self.rows[0].column + 1)
    }

    fn is_folded_after(&self, line: &Line) -> bool {
        self.folded_at == Some(line.text.chars().count())
    }

    /// Whether the first of `lines` is the rest of the last row.
    fn continues(&self, previous: &Line, lines: &[Line]) -> bool {
        let (Some(last), text) = (self.rows.last(), lines[0].text.trim()) else { return false };
        let is_node = matches!(last.role, Role::Node { .. });
        if arrow_heading(text).is_some() || is_label(text) || is_omission(text) || is_summary(text) {
            return false;
        }
        if matches!(last.role, Role::Unknown | Role::Omission) {
            return false;
        }
        let is_detail = details::split(text).is_some() || details::is_target_table(text);
        let is_indented = self.has_indentation && column(&lines[0].text) > self.margin + 1;
        if is_node && (last.text.is_empty() || heading::opens_figures(text)) {
            return true;
        }
        if is_trigger(&last.text) && details::read_trigger(&last.text).is_none_or(|trigger| !trigger.has("Calls")) {
            return !is_detail;
        }
        if self.nesting.is_open() || last.text.ends_with(',') {
            return !(is_detail && (is_indented || is_node)) && !has_figures(lines);
        }
        if self.is_folded_after(previous) {
            return !is_indented || column(&lines[0].text) + 4 < last.column;
        }
        if is_node {
            let expects_figures = self.rows.len() == 1 || heading::figures_start(&self.rows[0].text).is_some();
            let has_more =
                lines.iter().take(2).any(|line| line.text.contains("(cost=") || line.text.contains("(actual"));
            let is_early = heading::figures_start(&last.text).is_none() && expects_figures && has_more;
            // A title that was wrapped may end in what looks like a plan of its own, but only below the top node.
            let completes = is_early && (self.rows.len() > 1 || !has_figures(lines));
            return !is_detail && !is_indented && (completes || matches!(text, "(actual" | "(never"));
        }
        let would_overflow = previous.text.len() + text.split(' ').next().map_or(0, str::len) >= NARROWEST;
        let is_packed = || last.text.len() < 400 && details::is_packed(&format!("{} {text}", last.text));
        !is_indented
            && (is_packed()
                || self.is_wrapped
                    && would_overflow
                    && !self.has_ended
                    && !has_figures(lines)
                    && (!is_detail || self.has_indentation && !self.in_summary))
    }

    fn join(&mut self, previous: &Line, line: &Line) {
        let is_folded = self.is_folded_after(previous);
        let Some(last) = self.rows.last_mut() else { return };
        let is_mid_word = is_folded && !previous.text.ends_with(' ') && !line.text.starts_with(' ');
        if !is_mid_word && !last.text.is_empty() {
            last.text.push(' ');
        }
        last.text += line.text.trim();
        self.is_wrapped |= matches!(last.role, Role::Node { .. });
        self.nesting = self.nesting.after(&line.text);
    }

    /// `None` if the plan ends before the first of `lines`.
    fn role(&self, lines: &[Line], after_gap: bool) -> Option<Role> {
        let (text, column) = (lines[0].text.trim(), column(&lines[0].text));
        let has_arrow = arrow_heading(text).is_some();
        let Some(root) = self.rows.first() else { return Some(Role::Node { has_arrow }) };
        let is_indented = self.has_indentation && column > self.margin + 1;
        if has_arrow {
            let is_beside_top =
                root.role == Role::Node { has_arrow: true } && self.has_indentation && column <= root.column;
            let is_prose = after_gap && !is_indented && !starts_plan(lines, false);
            return (!self.in_summary && !is_beside_top && !is_prose).then_some(Role::Node { has_arrow });
        }
        if is_label(text) && !self.in_summary {
            return Some(Role::Label);
        }
        if has_figures(lines) {
            return (is_indented && !after_gap && !self.in_summary).then_some(Role::Node { has_arrow });
        }
        if is_summary(text)
            && self.has_statements
            && !self.has_indentation
            && !self.in_summary
            && is_inner_summary(lines)
        {
            return Some(Role::Detail);
        }
        if is_summary(text) && !is_indented {
            let is_repeated = self.has_ended && text.contains("ime:") && !is_trigger(text);
            return (!is_repeated).then_some(Role::Summary);
        }
        let is_detail = details::split(text).is_some() || details::is_target_table(text) && (is_indented || !after_gap);
        let is_adjacent = !after_gap && column + 1 >= self.margin;
        if is_detail && (is_indented && !(self.has_ended && after_gap) || is_adjacent) {
            let is_about_node = !self.in_summary && (is_indented || !self.has_indentation);
            return Some(if is_about_node { Role::Detail } else { Role::Summary });
        }
        let is_inside =
            !self.has_ended && !starts_plan(lines, false) && (is_indented && !after_gap || self.resumes(&lines[1..]));
        match is_omission(text) && !self.has_ended {
            true => Some(Role::Omission),
            false if is_inside && is_detail && !self.has_indentation && !self.in_summary => Some(Role::Detail),
            false => is_inside.then_some(Role::Unknown),
        }
    }

    /// Whether the plan goes on within a few lines.
    fn resumes(&self, lines: &[Line]) -> bool {
        for (at, line) in lines.iter().enumerate().take(STRAY_LINES) {
            let text = line.text.trim();
            let is_indented = self.has_indentation && column(&line.text) > self.margin + 1;
            if arrow_heading(text).is_some() && starts_plan(&lines[at..], false) || is_summary(text) || is_label(text) {
                return true;
            }
            if is_furniture(text) || log_entry(text).is_some() || !text.is_empty() && starts_plan(&lines[at..], false) {
                return false;
            }
            if is_indented && details::split(text).is_some() {
                return true;
            }
        }
        false
    }

    fn push(&mut self, line: &Line, role: Role) {
        let text = line.text.trim();
        let text = arrow_heading(text).unwrap_or(text);
        self.in_summary |= role == Role::Summary && is_summary(text);
        self.has_ended |= role == Role::Summary && is_last(text);
        self.has_statements |= matches!(role, Role::Node { .. }) && (text == TASK || text.starts_with(SUBPLAN));
        self.nesting = Nesting::default().after(text);
        self.rows.push(Row { line: line.number, column: column(&line.text), text: text.to_owned(), role });
    }

    /// Separates the lines that a form or a chat ran together, so that no node hides inside another's text.
    fn split_run_ons(&mut self) {
        for row in std::mem::take(&mut self.rows) {
            let text = &row.text;
            let starts = unquoted(text).filter(|&(at, _)| text[..at].ends_with(' ')).filter_map(|(at, _)| {
                let rest = &text[at..];
                let is_time = ["Planning Time: ", "Execution Time: "].iter().any(|key| rest.starts_with(key));
                let is_arrow =
                    rest.strip_prefix("-> ").is_some_and(|title| title.trim_start().starts_with(char::is_uppercase));
                let is_label = rest.starts_with(['I', 'S', 'C'])
                    && rest
                        .get(..rest.len().min(80))
                        .and_then(|near| near.split_once(" ->"))
                        .is_some_and(|parts| is_label(parts.0.trim()) && !parts.0.trim().contains(['(', ')']));
                let role = if is_time {
                    Role::Summary
                } else if is_label {
                    Role::Label
                } else {
                    Role::Node { has_arrow: true }
                };
                (is_time || is_label || is_arrow && !is_operator(rest)).then_some((at, role))
            });
            let mut piece = (0, row.column, row.role);
            for (at, role) in starts.chain([(text.len(), row.role)]) {
                let (from, column, its_role) = piece;
                let part = text[from..at].trim();
                let part = if from > 0 { after_arrow(part).unwrap_or(part) } else { part };
                self.rows.push(Row { line: row.line, column, text: part.to_owned(), role: its_role });
                // A line end that became a space leaves the next line's indentation behind it.
                let column = (at - text[..at].trim_end().len()).saturating_sub(1);
                self.has_indentation |= column > 1;
                piece = (at, column, role);
            }
        }
    }
}

/// Whether an arrow within a line is JSON's operator before a keyword, such as `CASE`, rather than before a title.
fn is_operator(rest: &str) -> bool {
    let word = rest[2..].split_whitespace().next().unwrap_or_default();
    ["CASE", "COALESCE", "NULL", "ARRAY", "GREATEST", "LEAST", "CURRENT_"]
        .iter()
        .any(|keyword| word.starts_with(keyword))
}
