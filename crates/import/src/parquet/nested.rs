//! Lists, maps and structures, put together again from their leaves.
//!
//! Parquet stores each leaf as a column, as Dremel does. Every entry has a *definition level*, which says how many of the
//! optional or repeated fields above it are there, and a *repetition level*, which says which list it continues.

use std::ops::Range;

use ::parquet::basic::{ConvertedType, Repetition};
use ::parquet::schema::types::Type;

use super::values::Levels;
use crate::column::Column;
use crate::protocol::Kind;

/// A part of a column's type.
pub struct Node {
    /// Its leaves, among those of the column.
    pub leaves: Range<usize>,
    /// Below this definition level it is NULL.
    defined: i16,
    shape: Shape,
}

enum Shape {
    Leaf,
    Structure(Vec<(String, Node)>),
    /// An entry with this repetition level starts another item. A map's items have two fields.
    List {
        item: Box<Node>,
        repeated: i16,
        is_map: bool,
    },
}

/// Some rows of one leaf, and how far they have been read.
pub struct Cursor {
    pub values: Column,
    pub levels: Levels,
    pub is_number: bool,
    pub at: usize,
}

impl Node {
    /// The levels are those of the field's parent, and `first` is the place of its first leaf.
    pub fn new(field: &Type, first: usize, defined: i16, repeated: i16) -> Node {
        let info = field.get_basic_info();
        match info.has_repetition().then(|| info.repetition()) {
            Some(Repetition::REPEATED) => {
                Node::present(field, first, defined + 1, repeated + 1).list(defined, repeated, false)
            }
            Some(Repetition::OPTIONAL) => Node::present(field, first, defined + 1, repeated),
            _ => Node::present(field, first, defined, repeated),
        }
    }

    fn list(self, defined: i16, outer: i16, is_map: bool) -> Node {
        Node {
            leaves: self.leaves.clone(),
            defined,
            shape: Shape::List { item: self.into(), repeated: outer + 1, is_map },
        }
    }

    /// The levels are the field's own.
    fn present(field: &Type, first: usize, defined: i16, repeated: i16) -> Node {
        if field.is_primitive() {
            return Node { leaves: first..first + 1, defined, shape: Shape::Leaf };
        }
        let annotation = field.get_basic_info().converted_type();
        let is_map = matches!(annotation, ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE);
        if let [group] = field.get_fields()
            && (is_map || annotation == ConvertedType::LIST)
            && group.get_basic_info().repetition() == Repetition::REPEATED
        {
            // Older writers repeat the item itself, and newer ones a group around it.
            let is_item =
                group.is_primitive() || group.name() == "array" || group.name() == format!("{}_tuple", field.name());
            return match if is_item { &[] } else { group.get_fields() } {
                [item] => Node::new(item, first, defined + 1, repeated + 1).list(defined, repeated, false),
                fields => Node::present(group, first, defined + 1, repeated + 1).list(
                    defined,
                    repeated,
                    is_map && fields.len() == 2,
                ),
            };
        }
        let (mut fields, mut end) = (Vec::new(), first);
        for inner in field.get_fields() {
            let node = Node::new(inner, end, defined, repeated);
            if !node.leaves.is_empty() {
                end = node.leaves.end;
                fields.push((inner.name().into(), node));
            }
        }
        Node { leaves: first..end, defined, shape: Shape::Structure(fields) }
    }

    pub fn is_leaf(&self) -> bool {
        matches!(self.shape, Shape::Leaf)
    }

    pub fn is_plain_list(&self) -> bool {
        matches!(&self.shape, Shape::List { item, .. } if item.is_leaf())
    }

    /// Appends the next value as JSON, or as PostgreSQL writes an array. `None` if the leaves do not agree.
    pub fn write(&self, cursors: &mut [Cursor], is_json: bool, out: &mut String) -> Option<()> {
        let first = &cursors[self.leaves.start];
        let level = first.levels.definition.get(first.at).copied().unwrap_or(0);
        (first.at < first.values.len()).then_some(())?;
        match &self.shape {
            _ if level < self.defined => out.push_str("null"),
            Shape::Leaf => first.write(is_json, out)?,
            Shape::Structure(fields) => {
                for (place, (name, field)) in fields.iter().enumerate() {
                    out.extend([if place == 0 { "{" } else { "," }, &quoted(name), ":"]);
                    field.write(cursors, is_json, out)?;
                }
                out.push('}');
                return Some(());
            }
            Shape::List { is_map, .. } if level == self.defined => {
                out.push_str(if *is_map || !is_json { "{}" } else { "[]" })
            }
            Shape::List { item, repeated, is_map } => {
                let [mut before, end] = if *is_map || !is_json { ['{', '}'] } else { ['[', ']'] };
                loop {
                    out.push(std::mem::replace(&mut before, ','));
                    if *is_map {
                        item.write_pair(cursors, out)?
                    } else {
                        item.write(cursors, is_json, out)?
                    }
                    let first = &cursors[self.leaves.start];
                    if first.levels.repetition.get(first.at) != Some(repeated) {
                        out.push(end);
                        return Some(());
                    }
                }
            }
        }
        // What is missing or empty has one entry in each leaf.
        cursors[self.leaves.clone()].iter_mut().for_each(|cursor| cursor.at += 1);
        Some(())
    }

    fn write_pair(&self, cursors: &mut [Cursor], out: &mut String) -> Option<()> {
        let (Shape::Structure(fields), mut key) = (&self.shape, String::new()) else { return None };
        fields.first()?.1.write(cursors, true, &mut key)?;
        out.extend([&if key.starts_with('"') { key } else { quoted(&key) }, ":"]);
        fields.get(1)?.1.write(cursors, true, out)
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

impl Cursor {
    /// The JSON is what PostgreSQL's `to_jsonb` gives for the value.
    fn write(&self, is_json: bool, out: &mut String) -> Option<()> {
        let text = self.values.show(self.at)?;
        out.push_str(&match self.values.kind {
            _ if self.is_number && text.ends_with(|c: char| c.is_ascii_digit()) => text,
            _ if self.is_number => quoted(&text.replace("inf", "Infinity")),
            Kind::Boolean => (text == "t").to_string(),
            _ if !is_json => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
            Kind::Jsonb => serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok().then_some(text)?,
            Kind::Timestamp | Kind::TimestampTz | Kind::Time => {
                let (moment, zone) = text.strip_suffix("+00").map_or((&*text, ""), |moment| (moment, "+00:00"));
                let moment = if moment.contains('.') { moment.trim_end_matches('0') } else { moment };
                format!("\"{}{zone}\"", moment.replace(' ', "T"))
            }
            _ => quoted(&text),
        });
        Some(())
    }
}
