//! The XML format.

use roxmltree::Node;

use super::Document;
use crate::explain::{Object, Value};
use crate::paste::{Line, MAX_NESTING, Paste, ProblemKind, Refusal};
use crate::signs::{is_furniture, log_entry};

const LISTS: [&str; 11] = [
    "Plans",
    "Workers",
    "Triggers",
    "Target-Tables",
    "Grouping-Sets",
    "Hash-Keys",
    "Group-Keys",
    "Group-Key",
    "Tasks",
    "Subplans",
    "explain",
];

pub fn read(lines: &[Line], paste: &mut Paste) -> Result<Option<Document>, Refusal> {
    let first = lines[0].text.trim_ascii_start();
    let is_part = first.starts_with("<Query>") || first.starts_with("<Plan>");
    let Some(start) = first.find("<explain").or(is_part.then_some(0)) else { return Ok(None) };
    let source = Source::gather(&first[start..], lines, paste)?;
    let parsed = roxmltree::Document::parse(&source.text).map_err(|error| {
        let line = source.starts.get(error.pos().row as usize - 1).map_or(lines[0].number, |start| start.1);
        Refusal::at(line, format!("the XML is broken: {}", error.to_string().split(" at ").next().unwrap_or_default()))
    })?;
    Ok(Some(Document { value: source.value(parsed.root_element(), paste), lines: source.lines }))
}

/// One document, with whatever was left open closed.
struct Source {
    text: String,
    /// Each line's offset in the text, and its number in the paste.
    starts: Vec<(usize, u32)>,
    lines: usize,
}

impl Source {
    /// Follows the tags to the document's end. This also bounds its depth, before a parser that recurses sees it.
    fn gather(first: &str, lines: &[Line], paste: &mut Paste) -> Result<Source, Refusal> {
        let mut source = Source { text: String::new(), starts: Vec::new(), lines: 0 };
        let mut open: Vec<String> = Vec::new();
        // The end of the last whole tag, and how far the search for the next has come.
        let (mut end, mut searched) = (0, 0);
        for (index, line) in lines.iter().enumerate() {
            let text = if index == 0 { first } else { line.text.trim_ascii() };
            // Citus prints a task's plan as a document within the document.
            let is_next = text.starts_with("<explain") && open.last().is_none_or(|tag| tag != "Remote-Plan");
            if index > 0 && (is_furniture(text) || log_entry(text).is_some() || is_next) {
                break;
            }
            source.starts.push((source.text.len(), line.number));
            source.text.extend([text, "\n"]);
            while let Some(close) = source.text[searched..].find('>').map(|at| searched + at + 1) {
                searched = close;
                let Some((_, tag)) = source.text[end..close - 1].rsplit_once('<') else { continue };
                match tag.strip_prefix('/') {
                    Some(_) => _ = open.pop(),
                    None if tag.ends_with('/') || tag.starts_with(['!', '?']) => {}
                    None => open.push(tag.split_whitespace().next().unwrap_or_default().to_owned()),
                }
                (end, source.lines) = (close, index + 1);
                if open.len() > MAX_NESTING {
                    return Err(Refusal::too_deep(line.number));
                }
                if open.is_empty() {
                    source.text.truncate(end);
                    return Ok(source);
                }
            }
            searched = source.text.len();
        }
        source.lines = source.lines.max(1);
        let message = "the XML ends here, before its tags close: the plan is cut off";
        paste.report(ProblemKind::CutOff, lines[source.lines - 1].number, message);
        source.text.truncate(end);
        source.text.extend(open.iter().rev().map(|name| format!("</{name}>")));
        Ok(source)
    }

    fn line(&self, node: Node) -> u32 {
        let text_start =
            node.text().filter(|_| node.is_text()).map_or(0, |text| text.len() - text.trim_ascii_start().len());
        self.starts[self.starts.partition_point(|start| start.0 <= node.range().start + text_start) - 1].1
    }

    fn value(&self, element: Node, paste: &mut Paste) -> Value {
        let name = element.tag_name().name();
        let children: Vec<_> = element.children().filter(Node::is_element).collect();
        let is_list = match children.first().map(|first| first.tag_name().name()) {
            Some(first) if name == "explain" => first == "Query",
            first => first == Some("Item") || LISTS.contains(&name),
        };
        if children.is_empty() && !is_list {
            let text = element.text().unwrap_or_default().trim_ascii();
            let text = if name == "Query-Text" { text.to_owned() } else { text.replace('\n', " ") };
            let is_text = name == "Item" || element.parent().is_some_and(|parent| parent.has_tag_name("Settings"));
            return match name {
                "Plan" | "Settings" => Value::Object(Object::at(self.line(element))),
                _ if is_text => Value::Text(text),
                _ => Value::untyped(&key(name), &text),
            };
        }
        for stray in element.children().filter(Node::is_text) {
            // A browser that shows XML puts a dash before what it can fold.
            if let Some(text) = stray.text().filter(|text| !matches!(text.trim_ascii(), "" | "-")) {
                paste.not_understood(self.line(stray), text);
            }
        }
        if is_list {
            return Value::List(children.iter().map(|child| self.value(*child, paste)).collect());
        }
        // An incremental sort's two kinds of group have one tag, and are told by their order.
        let mut groups = ["Full-sort Groups", "Pre-sorted Groups"].into_iter();
        let fields = children.iter().map(|child| {
            let group = child.has_tag_name("Incremental-Sort-Groups").then(|| groups.next()).flatten();
            (group.map_or_else(|| key(child.tag_name().name()), str::to_owned), self.value(*child, paste))
        });
        Value::Object(Object { line: self.line(element), fields: fields.collect() })
    }
}

/// PostgreSQL writes a hyphen for each character of a key that a tag cannot hold.
fn key(tag: &str) -> String {
    let kept = [("One Time", "One-Time"), ("I O ", "I/O ")];
    kept.iter().fold(tag.replace('-', " "), |key, (spaced, spelt)| key.replace(spaced, spelt))
}
