//! The text format: [`rows`] finds the plan's lines and mends those that were wrapped, this file reads them, and
//! [`parents`] makes a tree of the nodes.

mod parents;
mod rows;

use super::Document;
use crate::explain::tree::{TASK, is_statement};
use crate::explain::{Object, Value, details, heading};
use crate::paste::{Line, MAX_DEPTH, Paste, ProblemKind, Refusal};
use rows::{Role, Row, Rows};

/// More lines than PostgreSQL prints for any node. Keys are searched in order, so their number must be bounded.
const MOST_FIELDS: usize = 200;
const MOST_GROUPS: usize = 8;

struct Node {
    fields: Object,
    /// Of its arrow.
    column: usize,
    /// The line above it, if it is a subplan: `InitPlan 1`, `CTE name`.
    label: Option<Row>,
    /// Of a task or a subplan of Citus's that has lost its indentation, the scan that it belongs to.
    scan: Option<usize>,
}

pub fn read(lines: &[Line], is_logged: bool, paste: &mut Paste) -> Result<Option<Document>, Refusal> {
    let Some(found) = Rows::find(lines, is_logged) else { return Ok(None) };
    let mut reader = Reader {
        top: Object::at(lines[0].number),
        nodes: Vec::new(),
        open: Vec::new(),
        groups: Vec::new(),
        label: None,
        is_flat: found.is_flat(),
        paste,
    };
    found.rows.iter().for_each(|row| reader.read(row));
    let Reader { mut top, nodes, label, is_flat, .. } = reader;
    if let Some(label) = label {
        paste.report(ProblemKind::CutOff, label.line, format!("no node follows “{}”: the plan is cut off", label.text));
    }
    check_ending(&found, &top, &nodes[0].fields, is_logged, paste);
    let parents = if is_flat { parents::by_inputs(&nodes, paste) } else { parents::by_columns(&nodes, paste) };
    top.fields.insert(0, ("Plan".into(), Value::Object(assemble(nodes, &parents)?)));
    Ok(Some(Document { value: Value::Object(top), lines: found.lines }))
}

fn check_ending(found: &Rows, top: &Object, root: &Object, is_logged: bool, paste: &mut Paste) {
    let (first, last) = (&found.rows[0], &found.rows[found.rows.len() - 1]);
    if first.role != (Role::Node { has_arrow: false }) {
        paste.report(ProblemKind::CutOff, first.line, "the plan starts below its top node, so this is only a part");
    }
    match found.footer {
        Some((line, count)) if count > found.lines_with_text => {
            let message = format!("psql printed {count} rows but {} are here: some are missing", found.lines_with_text);
            paste.report(ProblemKind::CutOff, line, message);
        }
        None if root.has("Actual Total Time") && !top.has("Execution Time") && !is_logged => {
            let message = "the plan ends here without its Execution Time, so it may be cut off";
            paste.report(ProblemKind::CutOff, last.line, message);
        }
        _ => {}
    }
}

/// Lines that hold others: `JIT:`, `Planning:`, `Worker 0:`, a write's target table.
enum Group {
    Named(String),
    /// The position in a list under this key.
    Item(&'static str, usize),
}

struct Reader<'a> {
    top: Object,
    nodes: Vec<Node>,
    /// The last node and those above it, as long as lines may still be theirs.
    open: Vec<usize>,
    /// The groups that are open, each with its column and with whether it belongs to the whole plan.
    groups: Vec<(usize, bool, Group)>,
    label: Option<Row>,
    is_flat: bool,
    paste: &'a mut Paste,
}

impl Reader<'_> {
    fn read(&mut self, row: &Row) {
        match row.role {
            Role::Node { .. } => self.read_node(row),
            Role::Label => {
                if let Some(unused) = self.label.replace(row.clone()) {
                    self.paste.report(ProblemKind::CutOff, unused.line, format!("no node follows “{}”", unused.text));
                }
            }
            Role::Omission => self.paste.report(ProblemKind::CutOff, row.line, "lines were left out here"),
            Role::Detail | Role::Summary if self.read_detail(row, &row.text).is_some() => {}
            _ => self.paste.not_understood(row.line, &row.text),
        }
    }

    fn read_node(&mut self, row: &Row) {
        let heading = heading::read(&row.text, row.line);
        let lacks = |key: &str| self.nodes.first().is_some_and(|root| root.fields.has(key)) && !heading.node.has(key);
        let is_short = heading.is_known && (lacks("Total Cost") || lacks("Actual Loops"));
        // The plans that an extension fetches from other servers may lack figures that its own nodes have.
        let is_fetched = || self.nodes.iter().rev().take(MAX_DEPTH).any(|node| is_statement(&node.fields));
        if !heading.is_whole || row.text.is_empty() || is_short && !is_fetched() {
            let message = "this node’s figures are cut off or damaged, so its rows or times are missing";
            self.paste.report(ProblemKind::CutOff, row.line, message);
        }
        self.groups.clear();
        let scan = (self.is_flat && is_statement(&heading.node))
            .then(|| self.return_to_scan(heading.node.text("Node Type") == TASK))
            .flatten();
        self.open.truncate(self.reach(row).min(MAX_DEPTH));
        self.open.push(self.nodes.len());
        self.nodes.push(Node { fields: heading.node, column: row.column, label: self.label.take(), scan });
        let rest = Row { column: usize::MAX, role: Role::Detail, ..row.clone() };
        if !heading.rest.is_empty() && self.read_detail(&rest, heading.rest).is_none() {
            self.paste.not_understood(row.line, heading.rest);
        }
    }

    /// How many of the open nodes have a row indented under them.
    fn reach(&self, row: &Row) -> usize {
        self.open.iter().take_while(|id| self.is_flat || **id == 0 || self.nodes[**id].column < row.column).count()
    }

    /// A scan of Citus's prints its subplans, then its `Task Count`, then its tasks.
    fn return_to_scan(&mut self, is_counted: bool) -> Option<usize> {
        let is_scan = |node: &Object| node.has("Custom Plan Provider") && node.has("Task Count") == is_counted;
        let level = self.open.iter().rposition(|id| is_scan(&self.nodes[*id].fields))?;
        self.open.truncate(level + 1);
        Some(self.open[level])
    }

    /// A line is about the node above it, but Citus also prints some below a node's children: a task's or a
    /// subplan's own summary, and then the rest of the scan's lines.
    fn owner(&mut self, row: &Row, text: &str) -> Option<usize> {
        if self.is_flat && text.starts_with("Task Count:") {
            self.return_to_scan(false);
        }
        let statement = self.open.iter().rposition(|id| is_statement(&self.nodes[*id].fields));
        if let Some(statement) = statement.filter(|_| self.groups.is_empty()) {
            self.open.truncate(if rows::is_summary(text) {
                self.reach(row).min(statement + 1)
            } else {
                self.reach(row)
            });
        }
        if statement.is_some() && rows::is_last(text) { self.open.pop() } else { self.open.last().copied() }
    }

    fn read_detail(&mut self, row: &Row, text: &str) -> Option<()> {
        // Without indentation, only the groups after the nodes can be told from what follows them.
        let is_flat = self.is_flat;
        let stays_open = |&(column, is_summary, _): &(usize, bool, Group)| {
            if is_flat { is_summary && !rows::is_summary(text) } else { column < row.column }
        };
        self.groups.truncate(self.groups.iter().take_while(|group| stays_open(group)).count());
        let is_summary = self.groups.first().map_or(row.role == Role::Summary, |group| group.1);
        let mut object = match is_summary {
            true => &mut self.top,
            false => {
                let owner = self.owner(row, text)?;
                &mut self.nodes[owner].fields
            }
        };
        for (.., group) in &self.groups {
            object = match group {
                Group::Named(key) => object.object_mut(key),
                Group::Item(key, at) => item(object, key, *at)?,
            };
        }
        if object.fields.len() >= MOST_FIELDS || self.groups.len() >= MOST_GROUPS {
            return None;
        }
        let group = match details::split(text) {
            Some((key, rest)) if key.strip_prefix("Worker ").is_some_and(|number| number.parse::<u8>().is_ok()) => {
                Some(read_worker(&key["Worker ".len()..], rest, object)?)
            }
            Some((key, "")) if !heading::holds(key) && !key.starts_with("Plans") && key != "Plan" => {
                object.object_mut(key);
                Some(Group::Named(key.to_owned()))
            }
            _ => {
                details::read(text, object)?;
                let tables = object.list("Target Tables").len();
                details::is_target_table(text).then(|| Group::Item("Target Tables", tables.saturating_sub(1)))
            }
        };
        self.groups.extend(group.map(|group| (row.column, is_summary, group)));
        Some(())
    }
}

fn item<'a>(object: &'a mut Object, key: &str, at: usize) -> Option<&'a mut Object> {
    if let Value::Object(item) = object.list_mut(key).get_mut(at)? { Some(item) } else { None }
}

fn read_worker(number: &str, text: &str, node: &mut Object) -> Option<Group> {
    let number = Value::number(number)?;
    let known = node.objects("Workers").position(|worker| worker.get("Worker Number") == Some(&number));
    let at = known.unwrap_or_else(|| {
        let worker = Object { line: node.line, fields: vec![("Worker Number".into(), number)] };
        node.list_mut("Workers").push(Value::Object(worker));
        node.list("Workers").len() - 1
    });
    let worker = item(node, "Workers", at)?;
    if worker.fields.len() >= MOST_FIELDS {
        return None;
    }
    if text.starts_with("actual") {
        heading::read_share(text, worker)?;
    } else if !text.is_empty() {
        details::read(text, worker)?;
    }
    Some(Group::Item("Workers", at))
}

/// Nests the nodes, from the last to the first, and says how each is related to its parent.
fn assemble(mut nodes: Vec<Node>, parents: &[usize]) -> Result<Object, Refusal> {
    let (mut depths, mut inputs) = (vec![0; nodes.len()], vec![0; nodes.len()]);
    for id in 1..nodes.len() {
        let parent = parents[id];
        depths[id] = depths[parent] + 1;
        if depths[id] >= MAX_DEPTH {
            return Err(Refusal::too_deep(nodes[id].fields.line));
        }
        let label = nodes[id].label.take().map(|label| label.text);
        let relationship = match (&label, nodes[parent].fields.text("Node Type")) {
            (Some(label), _) if label.starts_with("SubPlan") => "SubPlan",
            (Some(_), _) => "InitPlan",
            (None, "Append" | "Merge Append" | "BitmapAnd" | "BitmapOr") => "Member",
            (None, "Subquery Scan") => "Subquery",
            (None, "Custom Scan") => "child",
            (None, _) if inputs[parent] == 0 => "Outer",
            (None, _) => "Inner",
        };
        inputs[parent] += usize::from(label.is_none());
        let fields = &mut nodes[id].fields.fields;
        let at = fields.iter().position(|field| field.0 == "Parallel Aware").unwrap_or(1);
        let name = label.map(|label| ("Subplan Name".to_owned(), Value::Text(label)));
        fields.splice(at..at, [("Parent Relationship".to_owned(), relationship.into())].into_iter().chain(name));
    }
    let mut children: Vec<Vec<Value>> = vec![Vec::new(); nodes.len()];
    let mut root = Object::default();
    for (id, Node { mut fields, .. }) in nodes.into_iter().enumerate().rev() {
        if !children[id].is_empty() {
            fields.push("Plans", Value::List(children[id].drain(..).rev().collect()));
        }
        if id == 0 { root = fields } else { children[parents[id]].push(Value::Object(fields)) }
    }
    Ok(root)
}
