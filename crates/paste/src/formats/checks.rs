//! Looks for signs that a tree is not the one that PostgreSQL printed, whatever its format.

use fanin_model::format::{count, counted};

use super::IN_DOUBT;
use crate::explain::tree::Tree;
use crate::explain::{Object, Value, heading};
use crate::paste::{MAX_DEPTH, Paste, ProblemKind, Refusal};

/// Returns the number of nodes.
pub fn check(plan: &mut Object, paste: &mut Paste) -> Result<usize, Refusal> {
    repair(plan, paste);
    let tree = Tree::of(plan);
    if let Some(node) = tree.nodes.iter().find(|node| node.depth >= MAX_DEPTH) {
        return Err(Refusal::too_deep(node.line));
    }
    if plan.flag(IN_DOUBT) {
        paste.report(ProblemKind::Ambiguous, plan.line, "this tree was partly guessed when it was first read");
    }
    if tree[0].has("Parent Relationship") {
        paste.report(ProblemKind::CutOff, tree[0].line, "the plan starts below its top node, so this is only a part");
    }
    for (id, node) in tree.nodes.iter().enumerate() {
        let Some((fewest, most)) = heading::inputs(node) else { continue };
        let found = tree.inputs(id).count();
        let has = || format!("{} has {}", heading::title(node), counted(found as u64, "input"));
        if found < fewest {
            paste.report(ProblemKind::CutOff, node.line, format!("{} but needs {fewest}: the plan is cut off", has()));
        } else if found > most {
            let message = format!("{} but takes {most}: lines are missing or wrongly indented", has());
            paste.report(ProblemKind::Ambiguous, node.line, message);
        } else if let Some(missing) = rows_from_nowhere(&tree, id) {
            let missing = count(missing as u64);
            let message = format!("{missing} of this {}’s rows come from no child: the plan is cut off", node.kind());
            paste.report(ProblemKind::CutOff, node.line, message);
        }
    }
    Ok(tree.nodes.len())
}

/// An Append may have any number of children, but it returns no rows that they did not.
fn rows_from_nowhere(tree: &Tree, id: usize) -> Option<f64> {
    let node = &tree[id];
    let is_estimate = !node.has("Actual Rows");
    if !node.is_append() || is_estimate && (node.flag("Parallel Aware") || node.number("Subplans Removed") > Some(0.0))
    {
        return None;
    }
    // EXPLAIN rounds the rows of a loop.
    let given: f64 = tree.inputs(id).map(|child| tree[child].rows() + tree[child].loops() / 2.0).sum();
    let exact: f64 = tree.inputs(id).map(|child| tree[child].rows()).sum();
    (node.rows() - node.loops() / 2.0 > given * 1.001).then_some(node.rows() - exact)
}

/// Keeps the nodes of a damaged document apart. Two have run together where an object has a key twice.
fn repair(object: &mut Object, paste: &mut Paste) {
    for key in ["Node Type", "Plan", "Plans"] {
        if object.fields.iter().filter(|field| field.0 == key).nth(1).is_some() {
            let message = format!("“{key}” comes twice in this node, so lines between two nodes are missing");
            paste.report(ProblemKind::CutOff, object.line, message);
        }
    }
    super::citus::reshape(object);
    // Before version 13, a sort's workers were listed twice.
    while let Some(at) = object.fields.iter().enumerate().filter(|(_, field)| field.0 == "Workers").map(|f| f.0).nth(1)
    {
        let (key, more) = object.fields.remove(at);
        object.add(&key, more);
    }
    for (key, value) in &mut object.fields {
        match (key.as_str(), value) {
            ("Plan", Value::Object(root)) => repair(root, paste),
            ("Plans", Value::List(children)) => {
                children.retain(|child| child.as_object().is_none_or(|child| !child.fields.is_empty()));
                for child in children {
                    let Value::Object(child) = child else {
                        paste.not_understood(object.line, &child.plain());
                        continue;
                    };
                    if child.text("Node Type").trim().is_empty() {
                        child.take("Node Type");
                        paste.report(ProblemKind::CutOff, child.line, "this node has lost its type");
                        child.fields.insert(0, ("Node Type".into(), "Unknown".into()));
                    }
                    repair(child, paste);
                }
            }
            _ => {}
        }
    }
}
