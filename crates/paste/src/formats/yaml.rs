//! The YAML format. This file finds where a plan ends and mends the lines that mail wrapped, and a library parses it.

use saphyr_parser::{Event, ParseOptions, Parser, ScalarStyle};

use super::Document;
use crate::explain::tree::Tree;
use crate::explain::{Object, Value, heading};
use crate::paste::{Line, MAX_NESTING, Paste, ProblemKind, Refusal};
use crate::scan::column;
use crate::signs::{has_node_mark, is_furniture, log_entry};

pub fn read(lines: &[Line], paste: &mut Paste) -> Result<Option<Document>, Refusal> {
    if !starts_plan(lines) {
        return Ok(None);
    }
    let (mended, used) = mend(lines, paste);
    let value = parse(&mended, paste)?;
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

fn is_entry(text: &str) -> bool {
    let key = text.split_once(": ").map(|parts| parts.0).or(text.strip_suffix(':'));
    let is_key = |key: &str| key.len() <= 64 && key.chars().all(|c| c.is_alphanumeric() || " -_/.".contains(c));
    text.starts_with("- ") || key.is_some_and(is_key)
}

/// The plan's lines as PostgreSQL printed them, and how many of the given ones they came from.
fn mend(lines: &[Line], paste: &mut Paste) -> (Vec<Line>, usize) {
    let (mut mended, mut at, mut used, mut has_plan) = (Vec::new(), 0, 1, false);
    let margin = column(&lines[0].text);
    let is_listed = lines[0].text.trim_ascii_start().starts_with('-');
    let belongs =
        |line: &Line| is_entry(line.text.trim_ascii()) && column(&line.text) >= margin + usize::from(is_listed);
    while let Some(line) = lines.get(at) {
        let text = line.text.trim_ascii();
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
        has_plan |= text.trim_start_matches("- ") == "Plan:";
        let mut text = " ".repeat(column(&line.text) - margin) + text;
        // Mail may have wrapped the value, or pushed all of it onto the next line.
        for more in lines[at..].iter().take(64).take_while(|more| !belongs(more)).map(|more| more.text.trim_ascii()) {
            let is_open = text.replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2 == 1;
            let is_pushed = text.ends_with([':', '-']) && (more.starts_with('"') || Value::literal(more).is_some());
            if !is_open && !is_pushed || more.is_empty() {
                break;
            }
            (text, at) = (format!("{text} {more}"), at + 1);
        }
        mended.push(Line { number: line.number, text });
        used = at;
    }
    (mended, used)
}

/// Keeps what comes before any fault.
fn parse(lines: &[Line], paste: &mut Paste) -> Result<Value, Refusal> {
    let text: String = lines.iter().flat_map(|line| [&line.text, "\n"]).collect();
    let number = |line: usize| lines.get(line - 1).or(lines.last()).map_or(0, |line| line.number);
    // Each open list or map has its values so far. A map also has its line, and its keys stand between its values.
    let mut open: Vec<(Option<u32>, Vec<Value>)> = vec![(None, Vec::new())];
    for event in Parser::new_from_str_with_options(&text, ParseOptions::default().max_block_depth(2 * MAX_NESTING)) {
        let value = match event {
            Ok((start @ (Event::SequenceStart(..) | Event::MappingStart(..)), span)) => {
                let line = number(span.start.line());
                open.push((matches!(start, Event::MappingStart(..)).then_some(line), Vec::new()));
                if open.len() > MAX_NESTING { return Err(Refusal::too_deep(line)) } else { continue }
            }
            Ok((Event::SequenceEnd | Event::MappingEnd, _)) => open.pop().map_or(Value::Null, close),
            // PostgreSQL prints nothing for an empty list.
            Ok((Event::Scalar(text, ScalarStyle::Plain, ..), _)) if matches!(&*text, "" | "~") => {
                Value::List(Vec::new())
            }
            Ok((Event::Scalar(text, style, ..), _)) => {
                Value::literal(&text).filter(|_| style == ScalarStyle::Plain).unwrap_or_else(|| (*text).into())
            }
            Ok((Event::Alias(_), _)) => Value::Null,
            Ok(_) => continue,
            Err(error) => {
                let message = "the YAML is broken here, so the lines from here on were not placed";
                paste.report(ProblemKind::CutOff, number(error.marker().line()), message);
                break;
            }
        };
        open.last_mut().into_iter().zip([value]).for_each(|(outer, value)| outer.1.push(value));
    }
    let document = open.into_iter().rev().fold(None, |inner, (line, mut values)| {
        values.extend(inner);
        Some(close((line, values)))
    });
    Ok(if let Some(Value::List(mut values)) = document { values.pop().unwrap_or(Value::Null) } else { Value::Null })
}

fn close((line, values): (Option<u32>, Vec<Value>)) -> Value {
    let Some(line) = line else { return Value::List(values) };
    let mut values = values.into_iter();
    Value::Object(Object {
        line,
        fields: std::iter::from_fn(|| Some((values.next()?.plain(), values.next()?))).collect(),
    })
}
