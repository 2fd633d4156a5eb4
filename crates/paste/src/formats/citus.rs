//! Citus's tasks and subplans are nodes in the text format, but nested keys in the others. This makes them nodes too.

use crate::explain::details::holds_nodes;
use crate::explain::tree::{SUBPLAN, TASK};
use crate::explain::{Object, Value};

pub fn reshape(scan: &mut Object) {
    if let Some(query) = scan.take("Distributed Query") {
        add("Distributed Query".into(), query, scan);
    }
}

fn add(key: String, value: Value, node: &mut Object) {
    match (key.as_str(), value) {
        ("Plan", root @ Value::Object(_)) => node.list_mut("Plans").push(root),
        ("Tasks" | "Subplans", Value::List(statements)) => {
            for statement in statements {
                let mut child = Object::at(statement.as_object().map_or(node.line, |statement| statement.line));
                child.push("Node Type", if key == "Tasks" { TASK } else { SUBPLAN });
                child.push("Parent Relationship", "child");
                add("Job".into(), statement, &mut child);
                node.list_mut("Plans").push(Value::Object(child));
            }
        }
        (_, value) if !holds_nodes(&value) && !matches!(key.as_str(), "Distributed Query" | "Job") => {
            node.push(&key, value)
        }
        (_, Value::List(items)) => items.into_iter().for_each(|item| add(key.clone(), item, node)),
        (_, Value::Object(object)) if !object.has("Node Type") => {
            object.fields.into_iter().for_each(|(key, value)| add(key, value, node));
        }
        (_, value) => node.push(&key, value),
    }
}
