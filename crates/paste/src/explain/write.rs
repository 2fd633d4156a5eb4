//! Prints plans in PostgreSQL's JSON and text formats.

use super::tree::{SUBPLAN, Tree, is_statement};
use super::{Object, Value, details, heading};

/// One array with an element for each plan, laid out as `EXPLAIN (FORMAT JSON)` lays it out.
pub fn json<'a>(plans: impl IntoIterator<Item = &'a Object>) -> String {
    let mut out = String::from("[");
    for (index, plan) in plans.into_iter().enumerate() {
        new_line(&mut out, index, 1);
        write_object(plan, 1, &mut out);
    }
    out + "\n]"
}

fn new_line(out: &mut String, index: usize, depth: usize) {
    out.push_str(if index > 0 { ",\n" } else { "\n" });
    out.extend(std::iter::repeat_n("  ", depth));
}

fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

fn write_object(object: &Object, depth: usize, out: &mut String) {
    out.push('{');
    for (index, (key, value)) in object.fields.iter().enumerate() {
        new_line(out, index, depth + 1);
        *out += &(quote(key) + ": ");
        write_value(value, depth + 1, out);
    }
    new_line(out, 0, depth);
    out.push('}');
}

fn write_value(value: &Value, depth: usize, out: &mut String) {
    match value {
        Value::Text(text) => *out += &quote(text),
        Value::Object(object) => write_object(object, depth, out),
        Value::List(items) => {
            let is_flat = !items.iter().any(|item| matches!(item, Value::Object(_) | Value::List(_)));
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                match (is_flat, index) {
                    (false, _) => new_line(out, index, depth + 1),
                    (true, 1..) => *out += ", ",
                    (true, 0) => {}
                }
                write_value(item, depth + 1, out);
            }
            if !is_flat {
                new_line(out, 0, depth);
            }
            out.push(']');
        }
        _ => *out += &value.plain(),
    }
}

pub fn text(plan: &Object) -> String {
    let tree = Tree::of(plan);
    let mut out = String::new();
    let mut line = |indent: usize, text: &str| out.extend(std::iter::repeat_n(" ", indent).chain([text, "\n"]));
    // The column of each node's details, which is also that of its children's arrows.
    let mut margins = Vec::new();
    // Lines that Citus prints below some of a node's children, each with the node that they come before.
    let mut later: Vec<(usize, usize, Vec<String>)> = Vec::new();
    for (id, node) in tree.nodes.iter().enumerate() {
        let mut indent = node.parent.map_or(0, |parent| margins[parent]);
        if node.is_subplan() && node.parent.is_some() {
            line(indent, node.text("Subplan Name"));
            indent += 2;
        }
        let arrow = if node.parent.is_some() { "->  " } else { "" };
        line(indent, &format!("{arrow}{}", heading::write(node)));
        indent += arrow.len() + 2;
        margins.push(indent);
        let mut lines = details::write(node);
        let last_subplan = node.children.iter().rfind(|child| tree[**child].kind() == SUBPLAN);
        let (first, before) = match last_subplan {
            _ if is_statement(node) => ("Planning", node.end),
            Some(subplan) => ("Task Count", tree[*subplan].end),
            None => ("", id + 1),
        };
        let split = lines.iter().position(|line| line.starts_with(first)).unwrap_or(lines.len());
        later.push((before, indent, lines.split_off(split)));
        lines.iter().for_each(|detail| line(indent, detail));
        while let Some((_, indent, lines)) = later.pop_if(|(before, ..)| *before == id + 1) {
            lines.iter().for_each(|detail| line(indent, detail));
        }
    }
    details::write(plan).iter().for_each(|detail| line(0, detail));
    out
}
