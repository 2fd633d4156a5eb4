//! Finds the plans among unwrapped lines, and hands each to the reader of its format.

mod checks;
mod citus;
mod json;
mod text;
mod xml;
mod yaml;

use fanin_model::format::{count, excerpt};

use crate::explain::{Object, Value};
use crate::paste::{Line, MAX_NODES, Paste, ProblemKind, Refusal};
use crate::signs::{has_node_mark, is_furniture, log_entry};

/// The key that keeps a doubt with a plan that is printed again, when its cause can no longer be seen.
pub const IN_DOUBT: &str = "Tree In Doubt";

/// What a reader made of the lines from the first on, and how many it used.
struct Document {
    value: Value,
    lines: usize,
}

/// What the lines before a plan said about it.
#[derive(Default)]
struct Preface {
    /// From an auto_explain entry.
    duration: Option<Value>,
    query: Option<String>,
}

pub fn read(mut lines: Vec<Line>) -> Result<Paste, Refusal> {
    let mut paste = Paste::default();
    let (mut preface, mut at, mut nodes) = (Preface::default(), 0, 0);
    while at < lines.len() {
        if let Some((duration, rest)) =
            log_entry(&lines[at].text).map(|(ms, rest)| (Value::number(ms), rest.to_owned()))
        {
            preface = Preface { duration, query: None };
            lines[at].text = rest;
        }
        let (line, text) = (&lines[at], lines[at].text.trim_ascii());
        if text.is_empty() || is_furniture(text) && !has_node_mark(text) {
            at += 1;
            continue;
        }
        let earlier_problems = paste.problems.len();
        let Some(document) = read_document(&lines[at..], &preface, &mut paste)? else {
            match (&mut preface.query, text.strip_prefix("Query Text:")) {
                (_, Some(start)) => preface.query = Some(start.trim_ascii().to_owned()),
                (Some(query), None) => *query += &format!("\n{}", line.text.strip_prefix('\t').unwrap_or(&line.text)),
                (None, None) => set_aside(line, &mut paste),
            }
            at += 1;
            continue;
        };
        let mut plans = Vec::new();
        collect(document.value, &mut plans);
        if plans.is_empty() {
            paste.problems.truncate(earlier_problems);
            lines[at..at + document.lines].iter().for_each(|line| set_aside(line, &mut paste));
        }
        for mut plan in plans {
            std::mem::take(&mut preface).add_to(&mut plan);
            nodes += checks::check(&mut plan, &mut paste)?;
            if nodes > MAX_NODES {
                let most = count(MAX_NODES as u64);
                return Err(Refusal::at(plan.line, format!("over {most} nodes, which is the most that fanin reads")));
            }
            let mut problems = paste.problems[earlier_problems..].iter().rev();
            if !plan.has(IN_DOUBT) && problems.any(|problem| problem.kind == ProblemKind::Ambiguous) {
                plan.push(IN_DOUBT, Value::Flag(true));
            }
            paste.plans.push(plan);
        }
        at += document.lines;
    }
    paste.problems.sort_by_key(|problem| problem.line);
    paste.problems.dedup_by_key(|problem| (problem.line, problem.kind));
    if paste.plans.is_empty() { Err(no_plan(&paste)) } else { Ok(paste) }
}

fn read_document(lines: &[Line], preface: &Preface, paste: &mut Paste) -> Result<Option<Document>, Refusal> {
    // A logged query may hold anything, and only a plan in the text format follows one that is printed bare.
    if preface.query.is_none() {
        for read in [json::read, xml::read, yaml::read] {
            if let Some(document) = read(lines, paste)? {
                return Ok(Some(document));
            }
        }
    }
    text::read(lines, preface.duration.is_some() || preface.query.is_some(), paste)
}

impl Preface {
    fn add_to(self, plan: &mut Object) {
        if let Some(query) = self.query {
            plan.fields.insert(0, ("Query Text".into(), Value::Text(query)));
        }
        if let Some(duration) = self.duration.filter(|_| !plan.has("Execution Time")) {
            plan.push("Execution Time", duration);
        }
    }
}

/// Plans may sit at any depth of what a client exported, and a node may come without anything around it.
fn collect(value: Value, plans: &mut Vec<Object>) {
    match value {
        Value::Object(node) if node.has("Node Type") => {
            plans.push(Object { line: node.line, fields: vec![("Plan".into(), Value::Object(node))] });
        }
        Value::Object(top) if top.get("Plan").and_then(Value::as_object).is_some_and(|root| root.has("Node Type")) => {
            plans.push(top);
        }
        Value::Object(object) => object.fields.into_iter().for_each(|field| collect(field.1, plans)),
        Value::List(items) => items.into_iter().for_each(|item| collect(item, plans)),
        _ => {}
    }
}

fn set_aside(line: &Line, paste: &mut Paste) {
    if has_node_mark(&line.text) {
        let message = format!("this looks like a node, but no plan holds it: {}", excerpt(&line.text, 120));
        paste.report(ProblemKind::CutOff, line.number, message);
    } else if !line.text.trim_ascii().is_empty() {
        paste.surroundings.push(line.clone());
    }
}

fn no_plan(paste: &Paste) -> Refusal {
    match (paste.problems.first(), paste.surroundings.first()) {
        (Some(problem), _) => Refusal::at(problem.line, format!("{}. Copy the plan again, whole.", problem.message)),
        (None, Some(line)) => {
            let start = excerpt(&line.text, 60);
            Refusal::at(line.number, format!("no plan starts at “{start}” or after it. Paste what EXPLAIN printed."))
        }
        (None, None) => Refusal::new("there is no plan in the text. Paste what EXPLAIN printed."),
    }
}
