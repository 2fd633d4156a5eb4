//! The YAML format. PostgreSQL writes only block maps and lists, with JSON's scalars.

use super::{Document, json};
use crate::explain::tree::Tree;
use crate::explain::{Object, Value, heading};
use crate::paste::{Line, MAX_NESTING, Paste, ProblemKind, Refusal};
use crate::scan::column;
use crate::signs::{has_node_mark, is_furniture, log_entry};

/// A line's parts: `- Key: value` is a dash, a key and a scalar.
struct Token {
    line: u32,
    column: usize,
    kind: Kind,
}

enum Kind {
    Dash,
    Key(String),
    Scalar(Value),
}

pub fn read(lines: &[Line], paste: &mut Paste) -> Result<Option<Document>, Refusal> {
    if !starts_plan(lines) {
        return Ok(None);
    }
    let (tokens, used) = tokens(lines, paste);
    let mut parser = Parser { tokens: tokens.into_iter().peekable() };
    let value = parser.value(0)?;
    if let Some(token) = parser.tokens.next() {
        let message = "the YAML’s indentation is broken, so the lines from here on were not placed";
        paste.report(ProblemKind::CutOff, token.line, message);
    }
    if is_unfinished(&value) {
        let message = "the YAML ends here, before the plan’s last lines: it is cut off";
        paste.report(ProblemKind::CutOff, lines[used - 1].number, message);
    }
    Ok(Some(Document { value, lines: used }))
}

/// YAML has no closing bracket. But a plan that was run ends in `Triggers`, and all nodes have the same figures.
fn is_unfinished(document: &Value) -> bool {
    let top = if let Value::List(plans) = document { plans.last() } else { Some(document) };
    let Some(top) = top.and_then(Value::as_object) else { return false };
    let tree = Tree::of(top);
    let (Some(root), Some(last)) = (tree.nodes.first(), tree.nodes.last()) else { return false };
    root.has("Actual Loops") && !["Triggers", "Execution Time", "Query Text"].iter().any(|key| top.has(key))
        || ["Plan Width", "Actual Loops"].iter().any(|key| root.has(key) && !last.has(key))
}

fn starts_plan(lines: &[Line]) -> bool {
    let mut texts =
        lines.iter().map(|line| line.text.trim_ascii().trim_start_matches("- ")).filter(|text| !text.is_empty());
    match texts.next().unwrap_or_default() {
        "Plan:" => texts.next().is_some_and(|text| text.contains(": ") && !text.contains("(cost=")),
        text => text.starts_with("Query Text: \"") && texts.take(64).any(|text| text == "Plan:"),
    }
}

fn split_key(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once(": ").or(text.strip_suffix(':').map(|key| (key, "")))?;
    let is_key = key.len() <= 64 && key.chars().all(|letter| letter.is_alphanumeric() || " -_/.".contains(letter));
    is_key.then_some((key, value.trim_ascii()))
}

fn is_entry(text: &str) -> bool {
    text.starts_with("- ") || split_key(text).is_some()
}

fn tokens(lines: &[Line], paste: &mut Paste) -> (Vec<Token>, usize) {
    let (mut tokens, mut at, mut used, mut has_plan) = (Vec::new(), 0, 1, false);
    let margin = column(&lines[0].text);
    let is_listed = lines[0].text.trim_ascii_start().starts_with('-');
    let belongs =
        |line: &Line| is_entry(line.text.trim_ascii()) && column(&line.text) >= margin + usize::from(is_listed);
    while let Some(line) = lines.get(at) {
        let mut text = line.text.trim_ascii();
        let is_next_plan = has_plan && column(&line.text) <= margin && starts_plan(&lines[at..]);
        if is_next_plan || is_furniture(text) || log_entry(text).is_some() {
            break;
        }
        at += 1;
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        if at > 1 && !belongs(line) {
            let heading = heading::read(text, line.number);
            let is_other_plan = heading.has_figures || heading.is_known || text.starts_with(['[', '{', '<']);
            if is_other_plan || !lines.get(at).is_some_and(belongs) {
                break;
            }
            if has_node_mark(text) || text.contains("..") {
                paste.report(ProblemKind::CutOff, line.number, "the YAML is broken here, so nodes may be missing");
            }
            paste.not_understood(line.number, text);
            continue;
        }
        let mut column = column(&line.text);
        let mut push = |column: usize, kind: Kind| tokens.push(Token { line: line.number, column, kind });
        while let Some(rest) = text.strip_prefix("- ") {
            push(column, Kind::Dash);
            column += text.len() - rest.trim_ascii_start().len();
            text = rest.trim_ascii_start();
        }
        if let Some((key, value)) = split_key(text) {
            has_plan |= key == "Plan";
            push(column, Kind::Key(key.to_owned()));
            (column, text) = (usize::MAX, value);
        }
        // Mail may have wrapped the value, or pushed all of it onto the next line.
        let mut value = Line { number: line.number, text: text.to_owned() };
        for more in lines[at..].iter().take(64).map(|more| more.text.trim_ascii()) {
            let is_open = value.text.starts_with(['"', '[']) && json::scalar(&value).is_none();
            let is_pushed = value.text.is_empty() && (more.starts_with(['"', '[']) || Value::literal(more).is_some());
            if !is_open && !is_pushed || more.is_empty() || belongs(&lines[at]) {
                break;
            }
            value.text = format!("{} {more}", value.text).trim_ascii_start().to_owned();
            at += 1;
        }
        if !value.text.is_empty() {
            push(column, Kind::Scalar(scalar(&value)));
        }
        used = at;
    }
    (tokens, used)
}

fn scalar(value: &Line) -> Value {
    json::scalar(value).unwrap_or_else(|| {
        let text = value.text.split_once(" #").map_or(value.text.as_str(), |parts| parts.0.trim_ascii_end());
        let quoted = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
        let plain = || json::scalar(&Line { number: value.number, text: text.to_owned() }).unwrap_or(text.into());
        quoted.map_or_else(plain, |text| Value::Text(text.replace("''", "'")))
    })
}

struct Parser {
    tokens: std::iter::Peekable<std::vec::IntoIter<Token>>,
}

impl Parser {
    fn value(&mut self, depth: usize) -> Result<Value, Refusal> {
        let Some(&Token { line, column, ref kind }) = self.tokens.peek() else { return Ok(Value::Null) };
        if depth > MAX_NESTING {
            return Err(Refusal::too_deep(line));
        }
        if let Kind::Dash = kind {
            let mut items = Vec::new();
            while self.tokens.next_if(|next| matches!(next.kind, Kind::Dash) && next.column == column).is_some() {
                items.push(self.value(depth + 1)?);
            }
            return Ok(Value::List(items));
        }
        let mut object = Object::at(line);
        while let Some(token) = self.tokens.next_if(|next| !matches!(next.kind, Kind::Dash) && next.column >= column) {
            match token.kind {
                Kind::Key(key) => {
                    // A list may stand at its key's own column. PostgreSQL prints nothing for an empty one.
                    let is_nested = |next: &Token| {
                        next.column > token.column || matches!(next.kind, Kind::Dash) && next.column == token.column
                    };
                    let has_value = self.tokens.peek().is_some_and(is_nested);
                    object.fields.push((key, if has_value { self.value(depth + 1)? } else { Value::List(Vec::new()) }));
                }
                Kind::Scalar(value) if object.fields.is_empty() => return Ok(value),
                Kind::Scalar(value) => object.push("Value", value),
                Kind::Dash => {}
            }
        }
        Ok(Value::Object(object))
    }
}
