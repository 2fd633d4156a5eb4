//! A node's first line in the text format, to JSON's keys and back.

use super::tree::SUBPLAN;
use super::{Object, Value};
use crate::scan::{find_unquoted, unquoted};

const ANY: usize = usize::MAX;

/// PostgreSQL's node types, with the fewest and the most inputs that each takes. Subplans are not inputs.
const TYPES: [(&str, usize, usize); 43] = [
    ("Aggregate", 1, 1),
    ("Append", 1, ANY),
    ("Bitmap Heap Scan", 1, 1),
    ("Bitmap Index Scan", 0, 0),
    ("BitmapAnd", 1, ANY),
    ("BitmapOr", 1, ANY),
    ("CTE Scan", 0, 0),
    ("Custom Scan", 0, ANY),
    ("Foreign Scan", 0, 1),
    ("Function Scan", 0, 0),
    ("Gather", 1, 1),
    ("Gather Merge", 1, 1),
    ("Group", 1, 1),
    ("Hash", 1, 1),
    ("Hash Join", 2, 2),
    ("Incremental Sort", 1, 1),
    ("Index Only Scan", 0, 0),
    ("Index Scan", 0, 0),
    ("Limit", 1, 1),
    ("LockRows", 1, 1),
    ("Materialize", 1, 1),
    ("Memoize", 1, 1),
    ("Merge Append", 1, ANY),
    ("Merge Join", 2, 2),
    ("ModifyTable", 1, ANY),
    ("Named Tuplestore Scan", 0, 0),
    ("Nested Loop", 2, 2),
    ("ProjectSet", 1, 1),
    ("Recursive Union", 2, 2),
    ("Result", 0, 1),
    ("Result Cache", 1, 1),
    ("Sample Scan", 0, 0),
    ("Seq Scan", 0, 0),
    ("SetOp", 1, 2),
    ("Sort", 1, 1),
    ("Subquery Scan", 1, 1),
    ("Table Function Scan", 0, 0),
    ("Tid Range Scan", 0, 0),
    ("Tid Scan", 0, 0),
    ("Unique", 1, 1),
    ("Values Scan", 0, 0),
    ("WindowAgg", 1, 1),
    ("WorkTable Scan", 0, 0),
];

/// Title, node type and strategy.
const STRATEGIES: [(&str, &str, &str); 6] = [
    ("Aggregate", "Aggregate", "Plain"),
    ("GroupAggregate", "Aggregate", "Sorted"),
    ("HashAggregate", "Aggregate", "Hashed"),
    ("MixedAggregate", "Aggregate", "Mixed"),
    ("SetOp", "SetOp", "Sorted"),
    ("HashSetOp", "SetOp", "Hashed"),
];
const JOINS: [(&str, &str); 3] = [("Nested Loop", "Nested Loop"), ("Hash", "Hash Join"), ("Merge", "Merge Join")];
const OPERATIONS: [&str; 4] = ["Insert", "Update", "Delete", "Merge"];
const OBJECT_KEYS: [&str; 5] = ["Relation Name", "Function Name", "CTE Name", "Table Function Name", "Tuplestore Name"];

/// The keys that a heading stands for, besides the names of its object.
const KEYS: [&str; 24] = [
    "Node Type",
    "Strategy",
    "Partial Mode",
    "Operation",
    "Parent Relationship",
    "Subplan Name",
    "Custom Plan Provider",
    "Parallel Aware",
    "Async Capable",
    "Scan Direction",
    "Index Name",
    "Schema",
    "Alias",
    "Join Type",
    "Command",
    "Node Remark",
    "Startup Cost",
    "Total Cost",
    "Plan Rows",
    "Plan Width",
    "Actual Startup Time",
    "Actual Total Time",
    "Actual Rows",
    "Actual Loops",
];

pub fn holds(key: &str) -> bool {
    KEYS.contains(&key) || OBJECT_KEYS.contains(&key)
}

/// The fewest and the most inputs that a node may have, if its type is PostgreSQL's own.
pub fn inputs(node: &Object) -> Option<(usize, usize)> {
    let &(_, fewest, most) = TYPES.iter().find(|known| known.0 == node.text("Node Type"))?;
    Some((if node.number("Subplans Removed") > Some(0.0) { 0 } else { fewest }, most))
}

pub struct Heading<'a> {
    pub node: Object,
    /// Whether it has costs or actual figures, and whether they are all there.
    pub has_figures: bool,
    pub is_whole: bool,
    /// Whether PostgreSQL itself could have printed the title and its object.
    pub is_known: bool,
    /// What follows the figures.
    pub rest: &'a str,
}

/// Where a line's costs or actual figures begin. Mail may have broken them at any space.
pub fn figures_start(text: &str) -> Option<usize> {
    unquoted(text).find(|&(at, letter)| letter == '(' && opens_figures(&text[at..])).map(|found| found.0)
}

pub fn opens_figures(text: &str) -> bool {
    ["(cost=", "(actualtime=", "(actualrows=", "(neverexecuted"]
        .iter()
        .any(|opening| text.bytes().take(24).filter(|byte| *byte != b' ').take(opening.len()).eq(opening.bytes()))
}

pub fn read(text: &str, line: u32) -> Heading<'_> {
    let start = figures_start(text);
    let (name, mut rest) = text.split_at(start.unwrap_or(text.len()));
    let mut node = Object::at(line);
    let is_known = read_name(name.trim(), &mut node);
    let mut is_whole = true;
    while opens_figures(rest) {
        let (group, after) = rest.split_once(')').unwrap_or((rest, ""));
        is_whole &= group.len() < rest.len() && read_figures(&group.replace(' ', ""), &mut node).is_some();
        rest = after.trim_start();
    }
    Heading { node, has_figures: start.is_some(), is_whole, is_known, rest }
}

fn read_figures(group: &str, node: &mut Object) -> Option<()> {
    let figures: &[(&str, &str)] = match group {
        "(neverexecuted" => {
            ["Actual Rows", "Actual Loops"].iter().for_each(|key| node.push(key, Value::Number("0".into())));
            return Some(());
        }
        _ if group.starts_with("(cost=") => {
            &[("(cost=", "Startup Cost"), ("..", "Total Cost"), ("rows=", "Plan Rows"), ("width=", "Plan Width")]
        }
        _ if group.starts_with("(actualrows=") => &[("(actualrows=", "Actual Rows"), ("loops=", "Actual Loops")],
        _ => &[
            ("(actualtime=", "Actual Startup Time"),
            ("..", "Actual Total Time"),
            ("rows=", "Actual Rows"),
            ("loops=", "Actual Loops"),
        ],
    };
    let mut rest = group;
    let mut values = Vec::new();
    for (label, key) in figures {
        rest = rest.strip_prefix(label)?;
        let end = rest.find(|letter: char| !letter.is_ascii_digit() && letter != '.').unwrap_or(rest.len());
        let (number, after) = rest.split_at(rest[..end].find("..").unwrap_or(end));
        values.push(((*key).to_owned(), Value::number(number)?));
        rest = after;
    }
    rest.is_empty().then(|| node.fields.extend(values))
}

/// A worker's `actual time=… rows=… loops=…`.
pub fn read_share(text: &str, worker: &mut Object) -> Option<()> {
    read_figures(&format!("({}", text.replace(' ', "")), worker)
}

fn read_name(name: &str, node: &mut Object) -> bool {
    let (mut name, mut remark) = (name.to_owned(), "".to_owned());
    // Greenplum's `Gather Motion 2:1  (slice1; segments: 2)`.
    if let Some((title, tail)) = name.split_once("Motion ").filter(|_| !name.contains(" on ")) {
        (name, remark) = (format!("{title}Motion"), tail.to_owned());
    }
    if let Some(number) = name.strip_prefix(SUBPLAN) {
        (name, remark) = (SUBPLAN.to_owned(), number.trim().to_owned());
    }
    let (name, object) = split_unquoted(&name, " on ");
    let (title, index) = split_unquoted(name, " using ");
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut title = title.as_str();
    let mut has = |prefix: &str| title.strip_prefix(prefix).map(|rest| title = rest).is_some();
    let (is_parallel, is_async) = (has("Parallel "), has("Async "));
    let modes = [("Partial ", "Partial"), ("Finalize ", "Finalize")];
    let mode = modes.iter().find(|mode| has(mode.0)).map(|mode| mode.1);
    let backward = title.strip_suffix(" Backward");
    let (node_type, before, after) = identify(backward.unwrap_or(title));

    node.push("Node Type", node_type);
    before.into_iter().for_each(|(key, value)| node.push(key, value));
    if mode.is_some() || node_type == "Aggregate" {
        node.push("Partial Mode", mode.unwrap_or("Simple"));
    }
    node.push("Parallel Aware", Value::Flag(is_parallel));
    node.push("Async Capable", Value::Flag(is_async));
    let mut is_known = inputs(node).is_some();
    if let Some(index) = index {
        node.push("Scan Direction", if backward.is_some() { "Backward" } else { "Forward" });
        node.push("Index Name", identifiers(index).concat().join(".").as_str());
    }
    if let Some(object) = object {
        is_known &= read_target(node_type, object, node) && (node_type.ends_with("Scan") || node_type == "ModifyTable");
    }
    after.into_iter().for_each(|(key, value)| node.push(key, value));
    if !remark.is_empty() {
        node.push("Node Remark", remark.as_str());
    }
    is_known
}

fn split_unquoted<'a>(text: &'a str, word: &str) -> (&'a str, Option<&'a str>) {
    find_unquoted(text, word).map_or((text, None), |at| (&text[..at], Some(text[at + word.len()..].trim())))
}

type Field<'a> = Option<(&'static str, &'a str)>;

/// The node type behind a title, and what else the title says: one field that JSON puts early and one that it puts late.
fn identify(title: &str) -> (&str, Field<'_>, Field<'_>) {
    let (first, rest) = title.split_once(' ').unwrap_or((title, ""));
    if let Some((_, node_type, strategy)) = STRATEGIES.iter().find(|known| known.0 == first)
        && (*node_type == "SetOp") != rest.is_empty()
    {
        return (node_type, Some(("Strategy", strategy)), (!rest.is_empty()).then_some(("Command", rest)));
    }
    for (method, node_type) in JOINS {
        let kind = title.strip_prefix(method).and_then(|rest| rest.strip_suffix(" Join")).map(str::trim);
        if let Some(kind) = kind.or((title == node_type).then_some("")) {
            return (node_type, None, Some(("Join Type", if kind.is_empty() { "Inner" } else { kind })));
        }
    }
    let provider = title.strip_prefix("Custom Scan (").and_then(|rest| rest.strip_suffix(')'));
    match (first, rest) {
        _ if provider.is_some() => ("Custom Scan", provider.map(|name| ("Custom Plan Provider", name)), None),
        _ if OPERATIONS.contains(&title) => ("ModifyTable", Some(("Operation", title)), None),
        ("Foreign", "Scan") => (title, Some(("Operation", "Select")), None),
        ("Foreign", _) if OPERATIONS.contains(&rest) => ("Foreign Scan", Some(("Operation", rest)), None),
        _ => (title, None, None),
    }
}

/// Reads `schema.name alias`, and says whether it had that form.
pub fn read_target(node_type: &str, text: &str, node: &mut Object) -> bool {
    let words = identifiers(text);
    let Some((name, schema)) = words.first().and_then(|parts| parts.split_last()) else { return false };
    let key = match node_type {
        "Bitmap Index Scan" => "Index Name",
        "Function Scan" => "Function Name",
        "Table Function Scan" => "Table Function Name",
        "CTE Scan" | "WorkTable Scan" => "CTE Name",
        "Named Tuplestore Scan" => "Tuplestore Name",
        "Subquery Scan" | "Values Scan" => "Alias",
        _ => "Relation Name",
    };
    node.push(key, name.as_str());
    if !schema.is_empty() {
        node.push("Schema", schema.join(".").as_str());
    }
    if !matches!(key, "Alias" | "Index Name") {
        let alias = if words.len() > 1 { words[1..].concat().join(" ") } else { name.clone() };
        node.push("Alias", alias.as_str());
    }
    words.len() <= 2
}

/// The words of a text, each as its dotted parts, without their quotes.
fn identifiers(text: &str) -> Vec<Vec<String>> {
    let (mut words, mut parts, mut part) = (Vec::new(), Vec::new(), String::new());
    let mut letters = text.chars().chain([' ']).peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '"' => {
                while let Some(quoted) = letters.next().filter(|c| *c != '"' || letters.next_if_eq(&'"').is_some()) {
                    part.push(quoted);
                }
            }
            '.' => parts.push(std::mem::take(&mut part)),
            ' ' if part.is_empty() && parts.is_empty() => {}
            ' ' => {
                parts.push(std::mem::take(&mut part));
                words.push(std::mem::take(&mut parts));
            }
            _ => part.push(letter),
        }
    }
    words
}

/// `Async Foreign Scan`, `Partial HashAggregate`, `Hash Left Join`.
pub fn title(node: &Object) -> String {
    let (node_type, operation, join) = (node.text("Node Type"), node.text("Operation"), node.text("Join Type"));
    let strategy = STRATEGIES.iter().find(|known| (known.1, known.2) == (node_type, node.text("Strategy")));
    let name = match (node_type, strategy) {
        (_, Some((title, ..))) => format!("{title} {}", node.text("Command")),
        ("ModifyTable", _) if !operation.is_empty() => operation.to_owned(),
        ("Foreign Scan", _) if OPERATIONS.contains(&operation) => format!("Foreign {operation}"),
        _ if node.has("Custom Plan Provider") => format!("{node_type} ({})", node.text("Custom Plan Provider")),
        _ if !matches!(join, "" | "Inner") => format!("{} {join} Join", node_type.trim_end_matches(" Join")),
        _ if node.text("Scan Direction") == "Backward" => format!("{node_type} Backward"),
        _ => format!("{node_type} {}", node.text("Node Remark")),
    };
    let words = [
        if node.flag("Parallel Aware") { "Parallel" } else { "" },
        if node.flag("Async Capable") { "Async" } else { "" },
        Some(node.text("Partial Mode")).filter(|mode| *mode != "Simple").unwrap_or(""),
        name.trim_end(),
    ];
    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// `on public.t t_1`, `using t_pkey on t`.
pub fn target(node: &Object) -> Option<String> {
    let quoted = |key: &str| Some(node.text(key)).filter(|name| !name.is_empty()).map(quote);
    let name = OBJECT_KEYS.iter().find_map(|key| quoted(key));
    let alias = quoted("Alias").filter(|alias| Some(alias) != name.as_ref());
    let name = name.map(|name| quoted("Schema").map(|schema| schema + ".").unwrap_or_default() + &name);
    let object = name.into_iter().chain(alias).collect::<Vec<_>>().join(" ");
    match (quoted("Index Name"), object.is_empty()) {
        (Some(index), true) => Some(format!("on {index}")),
        (Some(index), false) => Some(format!("using {index} on {object}")),
        (None, false) => Some(format!("on {object}")),
        (None, true) => None,
    }
}

fn quote(name: &str) -> String {
    let is_bare = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && !name.starts_with(|letter: char| letter.is_ascii_digit())
        && !matches!(name, "on" | "using");
    if is_bare { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

/// The title and its object.
pub fn name(node: &Object) -> String {
    target(node).map_or_else(|| title(node), |target| format!("{} {target}", title(node)))
}

pub fn write(node: &Object) -> String {
    let figure = |key: &str| node.get(key).map_or("0".into(), Value::plain);
    let mut line = name(node);
    if node.has("Total Cost") {
        let [startup, total, rows, width] = ["Startup Cost", "Total Cost", "Plan Rows", "Plan Width"].map(figure);
        line += &format!("  (cost={startup}..{total} rows={rows} width={width})");
    }
    match node.number("Actual Loops") {
        None => line,
        Some(0.0) => line + " (never executed)",
        Some(_) => format!("{line} ({})", write_share(node)),
    }
}

pub fn write_share(node: &Object) -> String {
    let keys = ["Actual Startup Time", "Actual Total Time", "Actual Rows", "Actual Loops"];
    let [startup, total, rows, loops] = keys.map(|key| node.get(key).map_or("0".into(), Value::plain));
    let time = if node.has("Actual Total Time") { format!("time={startup}..{total} ") } else { String::new() };
    format!("actual {time}rows={rows} loops={loops}")
}
