//! The lines under a node in the text format, to JSON's keys and back.
//!
//! Most are `Key: value`. The rest pack several keys into a line, and one table serves both directions.

use super::{Object, Value, heading};
use crate::scan::{find_unquoted, split_list};

/// `{Key}` is a value, `{Outer>Key}` one in a nested object, and `{Key=value}` one that the wording implies.
/// The first that fits is used, so longer forms come first.
const TEMPLATES: [&str; 23] = [
    "Sort Method: {Sort Method}  Memory: {Sort Space Used}kB{Sort Space Type=Memory}",
    "Sort Method: {Sort Method}  Disk: {Sort Space Used}kB{Sort Space Type=Disk}",
    "Buckets: {Hash Buckets} (originally {Original Hash Buckets})  \
     Batches: {Hash Batches} (originally {Original Hash Batches})  Memory Usage: {Peak Memory Usage}kB",
    "Buckets: {Hash Buckets}  Batches: {Hash Batches}  Memory Usage: {Peak Memory Usage}kB",
    "Planned Partitions: {Planned Partitions}  Batches: {HashAgg Batches}  \
     Memory Usage: {Peak Memory Usage}kB  Disk Usage: {Disk Usage}kB",
    "Planned Partitions: {Planned Partitions}  Batches: {HashAgg Batches}  Memory Usage: {Peak Memory Usage}kB",
    "Batches: {HashAgg Batches}  Memory Usage: {Peak Memory Usage}kB  Disk Usage: {Disk Usage}kB",
    "Batches: {HashAgg Batches}  Memory Usage: {Peak Memory Usage}kB",
    "Hits: {Cache Hits}  Misses: {Cache Misses}  Evictions: {Cache Evictions}  Overflows: {Cache Overflows}  \
     Memory Usage: {Peak Memory Usage}kB",
    "Storage: {Storage}  Maximum Storage: {Maximum Storage}kB",
    "Memory Usage: {Peak Memory Usage}kB",
    "Full-sort Groups: {Full-sort Groups>Group Count}  Sort Method: {Full-sort Groups>Sort Methods Used}  \
     Average Memory: {Full-sort Groups>Sort Space Memory>Average Sort Space Used}kB  \
     Peak Memory: {Full-sort Groups>Sort Space Memory>Peak Sort Space Used}kB",
    "Pre-sorted Groups: {Pre-sorted Groups>Group Count}  Sort Method: {Pre-sorted Groups>Sort Methods Used}  \
     Average Memory: {Pre-sorted Groups>Sort Space Memory>Average Sort Space Used}kB  \
     Peak Memory: {Pre-sorted Groups>Sort Space Memory>Peak Sort Space Used}kB",
    "Sampling: {Sampling Method} ({Sampling Parameters}) REPEATABLE ({Repeatable Seed})",
    "Sampling: {Sampling Method} ({Sampling Parameters})",
    "Options: Inlining {Options>Inlining}, Optimization {Options>Optimization}, Expressions {Options>Expressions}, \
     Deforming {Options>Deforming}",
    "Timing: Generation {Timing>Generation>Total} ms (Deform {Timing>Generation>Deform} ms), \
     Inlining {Timing>Inlining} ms, Optimization {Timing>Optimization} ms, Emission {Timing>Emission} ms, \
     Total {Timing>Total} ms",
    "Timing: Generation {Timing>Generation} ms, Inlining {Timing>Inlining} ms, \
     Optimization {Timing>Optimization} ms, Emission {Timing>Emission} ms, Total {Timing>Total} ms",
    "Memory: used={Memory Used}kB  allocated={Memory Allocated}kB",
    "Serialization: time={Serialization>Time} ms  output={Serialization>Output Volume}kB  format={Serialization>Format}",
    "Subplan Duration: {Subplan Duration} ms",
    "Planning Time: {Planning Time} ms",
    "Execution Time: {Execution Time} ms",
];

/// Lines such as `Buffers: shared hit=3 read=1, temp read=2`: the line's key, its scopes, its counters, and JSON's key.
const COUNTERS: [(&str, &[&str], &[&str], &str); 5] = [
    ("Buffers", &["Shared", "Local", "Temp"], &["Hit", "Read", "Dirtied", "Written"], "<scope> <name> Blocks"),
    ("I/O Timings", &["", "Shared", "Local", "Temp"], &["Read", "Write"], "<scope> I/O <name> Time"),
    ("Heap Blocks", &[""], &["Exact", "Lossy"], "<name> Heap Blocks"),
    ("WAL", &[""], &["Records", "FPI", "Bytes", "Buffers Full"], "WAL <name>"),
    ("Tuples", &[""], &["Inserted", "Updated", "Deleted", "Skipped"], "Tuples <name>"),
];

const LISTS: [&str; 10] = [
    "Output",
    "Sort Key",
    "Group Key",
    "Hash Key",
    "Presorted Key",
    "Conflict Arbiter Indexes",
    "Params Evaluated",
    "Sort Methods Used",
    "Sampling Parameters",
    "Partition Key",
];

/// Splits `Key: value`. A key is a few words that start with a capital, which prose and log prefixes rarely are.
pub fn split(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_key = key.len() <= 48
        && key.starts_with(|letter: char| letter.is_ascii_uppercase())
        && key.chars().all(|letter| letter.is_ascii_alphanumeric() || " -_/()".contains(letter));
    (is_key && (value.is_empty() || value.starts_with(' '))).then(|| (key.trim_end(), value.trim()))
}

/// Whether the line packs several keys, and has them all.
pub fn is_packed(line: &str) -> bool {
    unpack(line).is_some()
}

/// Adds what a line says to a node, a worker or a whole plan. `None` if it is not understood.
pub fn read(line: &str, object: &mut Object) -> Option<()> {
    if let Some(values) = unpack(line) {
        for (path, text) in values {
            let (outer, key) = path.rsplit_once('>').unwrap_or(("", path));
            let outer = outer.split('>').filter(|key| !key.is_empty());
            outer.fold(&mut *object, |object, key| object.object_mut(key)).add(key, typed(key, &text));
        }
        return Some(());
    }
    if let Some(trigger) = read_trigger(line) {
        object.list_mut("Triggers").push(Value::Object(trigger));
        return Some(());
    }
    let Some((key, text)) = split(line) else { return read_target_table(line, object) };
    match key {
        // No line may pass for a node's heading or its children, or for a time that did not fit its template.
        "Plan" | "Plans" | "Workers" | "Planning Time" | "Execution Time" => return None,
        _ if heading::holds(key) => return None,
        "Settings" => {
            let settings = split_list(text).into_iter().map(|setting| {
                let (name, value) = setting.split_once(" = ")?;
                Some((name.to_owned(), value.trim_matches('\'').into()))
            });
            object.push(key, Value::Object(Object { line: object.line, fields: settings.collect::<Option<_>>()? }));
        }
        "Hash Key" | "Group Key" if object.has("Grouping Sets") || object.has(key) || object.has("Hash Key") => {
            for earlier in ["Hash Key", "Group Key"] {
                if let Some(columns) = object.take(earlier) {
                    add_grouping_set(object, earlier, columns);
                }
            }
            add_grouping_set(object, key, typed(key, text));
        }
        _ => match read_counters(key, text) {
            Some(counters) => counters.into_iter().for_each(|(key, value)| object.add(&key, value)),
            None => object.add(key, typed(key, text)),
        },
    }
    Some(())
}

fn typed(key: &str, text: &str) -> Value {
    match text {
        _ if !LISTS.contains(&key) => Value::untyped(key, text),
        "()" => Value::List(Vec::new()),
        _ => Value::List(split_list(text).into_iter().map(Value::from).collect()),
    }
}

fn add_grouping_set(node: &mut Object, key: &str, columns: Value) {
    let mut set = Object::at(node.line);
    set.push(&format!("{key}s"), Value::List(vec![columns]));
    node.list_mut("Grouping Sets").push(Value::Object(set));
}

/// A template's first text, and each placeholder with the text after it.
fn parts(template: &str) -> (&str, impl Iterator<Item = (&str, &str)>) {
    let mut pieces = template.split('{');
    (pieces.next().unwrap_or_default(), pieces.filter_map(|piece| piece.split_once('}')))
}

fn unpack(line: &str) -> Option<Vec<(&'static str, String)>> {
    // As PostgreSQL spelt them before version 11, and before 9.4.
    let old = [
        ("Planning time:", "Planning Time:"),
        ("Execution time:", "Execution Time:"),
        ("Total runtime:", "Execution Time:"),
    ];
    let respelt = old.iter().find_map(|(old, new)| Some(format!("{new}{}", line.strip_prefix(old)?)));
    let line = respelt.as_deref().unwrap_or(line);
    let key = line.get(..=line.find(':')?)?;
    TEMPLATES.iter().filter(|template| template.starts_with(key)).find_map(|template| {
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        let (first, placeholders) = parts(template);
        let mut rest = line.strip_prefix(first)?;
        let mut values = Vec::new();
        for (path, after) in placeholders {
            let after = after.replace("  ", " ");
            let (path, value) = path.split_once('=').unwrap_or((path, ""));
            let (value, more) = match (value, after.as_str()) {
                ("", "") => (rest, ""),
                ("", ")") => (rest.strip_suffix(')')?, ""),
                ("", after) => rest.split_once(after)?,
                _ => (value, rest),
            };
            if after.starts_with("kB") || after.starts_with(" ms") {
                Value::number(value)?;
            }
            values.push((path, value.to_owned()));
            rest = more;
        }
        rest.is_empty().then_some(values)
    })
}

fn counter_key(pattern: &str, scope: &str, name: &str) -> String {
    pattern.replace("<scope>", scope).replace("<name>", name).trim_start().to_owned()
}

fn read_counters(key: &str, text: &str) -> Option<Vec<(String, Value)>> {
    let (_, scopes, names, pattern) = COUNTERS.iter().find(|counters| counters.0 == key)?;
    let text = text.replace("shared/local ", "").replace("buffers full", "buffers_full");
    let (mut scope, mut counters) = ("", Vec::new());
    for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
        match word.split_once('=') {
            None => scope = scopes.iter().find(|scope| scope.eq_ignore_ascii_case(word))?,
            Some((name, count)) => {
                let name = names.iter().find(|known| known.eq_ignore_ascii_case(&name.replace('_', " ")))?;
                counters.push((counter_key(pattern, scope, name), Value::number(count)?));
            }
        }
    }
    Some(counters)
}

/// `Trigger name for constraint name on table: time=1.2 calls=3`.
pub fn read_trigger(line: &str) -> Option<Object> {
    let (names, figures) = line.strip_prefix("Trigger")?.rsplit_once(": ").filter(|parts| parts.0.starts_with(' '))?;
    let (names, relation) = names.rsplit_once(" on ").unwrap_or((names, ""));
    let (name, constraint) = names.split_once(" for constraint ").unwrap_or((names, ""));
    let mut trigger = Object::default();
    let names = [("Trigger Name", name.trim()), ("Constraint Name", constraint), ("Relation", relation)];
    names.iter().filter(|name| !name.1.is_empty()).for_each(|(key, name)| trigger.push(key, *name));
    for figure in figures.split_whitespace() {
        let (name, number) = figure.split_once('=')?;
        let (_, key) = [("time", "Time"), ("calls", "Calls")].into_iter().find(|known| known.0 == name)?;
        trigger.push(key, Value::number(number)?);
    }
    Some(trigger)
}

/// `Update on child`, as a write to a partitioned table lists its targets.
pub fn is_target_table(line: &str) -> bool {
    let line = line.strip_prefix("Foreign ").unwrap_or(line);
    ["Insert on ", "Update on ", "Delete on ", "Merge on "].iter().any(|start| line.starts_with(start))
        && heading::figures_start(line).is_none()
}

fn read_target_table(line: &str, node: &mut Object) -> Option<()> {
    let at = find_unquoted(line, " on ").filter(|_| is_target_table(line))?;
    let mut table = Object::at(node.line);
    heading::read_target("ModifyTable", &line[at + 4..], &mut table);
    node.list_mut("Target Tables").push(Value::Object(table));
    Some(())
}

/// The lines for all that an object holds besides its heading and the nodes below it.
pub fn write(object: &Object) -> Vec<String> {
    let is_told = |(key, value): &&(String, Value)| !heading::holds(key) && key != "Plans" && !is_silent(key, value);
    let fields = object.fields.iter().filter(is_told).filter(|(_, value)| !holds_nodes(value));
    let mut rest = Object { line: object.line, fields: fields.cloned().collect() };
    let originals = [("Original Hash Buckets", "Hash Buckets"), ("Original Hash Batches", "Hash Batches")];
    if originals.iter().all(|(original, last)| rest.get(original) == rest.get(last)) {
        originals.iter().for_each(|(original, _)| _ = rest.take(original));
    }
    let mut lines = Vec::new();
    // Packing searches the fields that are left, so it must not face thousands.
    while rest.fields.len() < 200 && !rest.fields.is_empty() {
        match pack(&mut rest).or_else(|| write_counters(&mut rest)) {
            Some(line) => lines.push(line),
            None => {
                let (key, value) = rest.fields.remove(0);
                write_field(&key, &value, object.text("Operation"), &mut lines);
            }
        }
    }
    rest.fields.iter().for_each(|(key, value)| write_field(key, value, object.text("Operation"), &mut lines));
    lines
}

/// The text format leaves out what has nothing to say.
fn is_silent(key: &str, value: &Value) -> bool {
    const COUNTS: [&str; 8] =
        ["Removed", "Blocks", "I/O", "WAL", "Planned Partitions", "Disk Usage", "Tuples Deleted", "Tuples Skipped"];
    match value {
        Value::Flag(flag) => !flag,
        Value::Number(number) => number.parse() == Ok(0.0) && COUNTS.iter().any(|count| key.contains(count)),
        Value::List(items) => items.is_empty() && key != "Group Key",
        _ => false,
    }
}

pub fn holds_nodes(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(holds_nodes),
        Value::Object(object) => object.has("Node Type") || object.fields.iter().any(|field| holds_nodes(&field.1)),
        _ => false,
    }
}

/// Takes the first field, and the others of its template, as one line.
fn pack(rest: &mut Object) -> Option<String> {
    let top = |path: &'static str| path.split(['>', '=']).next().unwrap_or(path);
    let first = rest.fields[0].0.as_str();
    let mut fitting = TEMPLATES.iter().filter(|template| template.contains(first));
    let (line, template) = fitting.find_map(|template| {
        let (start, placeholders) = parts(template);
        let mut line = parts(template).1.any(|(path, _)| top(path) == first).then(|| start.to_owned())?;
        for (path, after) in placeholders {
            let (path, implied) = path.split_once('=').map_or((path, None), |(path, value)| (path, Some(value)));
            let value =
                path.split('>').skip(1).try_fold(rest.get(top(path))?, |outer, key| outer.as_object()?.get(key))?;
            match implied {
                Some(implied) if value.plain() != implied => return None,
                Some(_) => {}
                None => line += &(value.plain() + after),
            }
        }
        Some((line, template))
    })?;
    parts(template).1.for_each(|(path, _)| _ = rest.take(top(path)));
    Some(line)
}

fn write_counters(rest: &mut Object) -> Option<String> {
    // An upsert has a line of its own called `Tuples Inserted`.
    let first = (!rest.has("Conflicting Tuples")).then(|| rest.fields[0].0.clone())?;
    let (key, scopes, names, pattern) = COUNTERS.iter().find(|(_, scopes, names, pattern)| {
        let mut names = names.iter().filter(|name| first.contains(*name));
        names.any(|name| scopes.iter().any(|scope| counter_key(pattern, scope, name) == first))
    })?;
    let groups = scopes.iter().filter_map(|scope| {
        let counter = |name: &&str| Some(format!("{name}={}", rest.take(&counter_key(pattern, scope, name))?.plain()));
        let counters = names.iter().filter_map(counter).collect::<Vec<_>>().join(" ");
        (!counters.is_empty()).then(|| format!("{scope} {counters}").trim_start().to_lowercase())
    });
    Some(format!("{key}: {}", groups.collect::<Vec<_>>().join(", ")))
}

fn write_field(key: &str, value: &Value, operation: &str, lines: &mut Vec<String>) {
    let indented = |object: &Object| write(object).into_iter().map(|line| format!("  {line}")).collect::<Vec<_>>();
    match (key, value) {
        ("Settings", Value::Object(settings)) => {
            let settings: Vec<_> =
                settings.fields.iter().map(|(name, value)| format!("{name} = '{}'", value.plain())).collect();
            lines.extend((!settings.is_empty()).then(|| format!("Settings: {}", settings.join(", "))));
        }
        (_, Value::Object(group)) => {
            let inner = indented(group);
            lines.extend((!inner.is_empty()).then(|| format!("{key}:")).into_iter().chain(inner));
        }
        (_, Value::List(items)) if !items.is_empty() && items.iter().all(|item| item.as_object().is_some()) => {
            for item in items.iter().filter_map(Value::as_object) {
                match key {
                    "Workers" => write_worker(item, lines),
                    "Triggers" => lines.push(write_trigger(item)),
                    "Grouping Sets" => {
                        lines.extend(item.get("Sort Key").map(|columns| format!("Sort Key: {}", columns.plain())));
                        for key in ["Hash Key", "Group Key"] {
                            item.list(&format!("{key}s")).iter().for_each(|set| write_field(key, set, "", lines));
                        }
                    }
                    "Target Tables" => {
                        lines.push(format!("{operation} {}", heading::target(item).unwrap_or_default()));
                        lines.extend(indented(item));
                    }
                    _ => lines.extend([format!("{key}:")].into_iter().chain(indented(item))),
                }
            }
        }
        (_, Value::List(items)) if items.is_empty() => lines.push(format!("{key}: ()")),
        _ => lines.push(format!("{key}: {}", value.plain().replace('\n', " "))),
    }
}

fn write_worker(worker: &Object, lines: &mut Vec<String>) {
    let mut rest = worker.clone();
    let number = rest.take("Worker Number").map(|number| number.plain()).unwrap_or_default();
    let share = worker.has("Actual Loops").then(|| heading::write_share(worker));
    for (index, line) in share.into_iter().chain(write(&rest)).enumerate() {
        lines.push(if index == 0 { format!("Worker {number}:  {line}") } else { format!("  {line}") });
    }
}

fn write_trigger(trigger: &Object) -> String {
    let part = |(lead, key): &(&str, &str)| trigger.get(key).map(|value| format!("{lead}{}", value.plain()));
    let names = [(" ", "Trigger Name"), (" for constraint ", "Constraint Name"), (" on ", "Relation")];
    let figures = [(" time=", "Time"), (" calls=", "Calls")];
    let join = |parts: &[(&str, &str)]| parts.iter().filter_map(part).collect::<String>();
    format!("Trigger{}:{}", join(&names), join(&figures))
}
