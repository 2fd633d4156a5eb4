//! Replaces a plan's names and constants, and keeps its shape, its rows and its times.
//!
//! Only words that are known to be PostgreSQL's survive, so a key or a node that fanin has never seen leaks nothing.
//! A name gets the same stand-in wherever it occurs.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::explain::{Object, Value};

/// SQL's keywords, as EXPLAIN spells them, and the words of its own keys, titles and values.
const VOCABULARY: &str = include_str!("vocabulary.txt");

/// A query may be spelt in any way and hold comments, so it is left out whole.
const DROPPED: [&str; 4] = ["Query Text", "Query Parameters", "Query Identifier", "Sampling Parameters"];
/// Keys that hold one name, unquoted.
const NAMES: [&str; 11] = [
    "Relation Name",
    "Relation",
    "Schema",
    "Alias",
    "Index Name",
    "Function Name",
    "CTE Name",
    "Tuplestore Name",
    "Trigger Name",
    "Constraint Name",
    "Conflict Arbiter Indexes",
];
/// Keys whose values are EXPLAIN's own words.
const WORDED: [&str; 15] = [
    "Node Type",
    "Strategy",
    "Partial Mode",
    "Operation",
    "Parent Relationship",
    "Custom Plan Provider",
    "Scan Direction",
    "Join Type",
    "Command",
    "Sort Method",
    "Sort Methods Used",
    "Sort Space Type",
    "Storage",
    "Cache Mode",
    "Conflict Resolution",
];

pub struct Masked {
    pub plans: Vec<Object>,
    pub revealed: Revealed,
}

/// What the plans reveal if they are not masked, in the order found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Revealed {
    pub names: Vec<String>,
    pub constants: Vec<String>,
    pub has_query: bool,
}

/// Whether a word, in any case, is one of the keywords, functions and types that masking keeps.
pub fn is_sql_word(word: &str) -> bool {
    let lines = VOCABULARY.lines().filter(|line| !line.starts_with('#')).take_while(|line| *line != "setting:");
    lines.flat_map(str::split_whitespace).any(|known| known.eq_ignore_ascii_case(word))
}

pub fn mask<'a>(plans: impl IntoIterator<Item = &'a Object>) -> Masked {
    let mut masker = Masker::default();
    let mut section = "";
    for line in VOCABULARY.lines().filter(|line| !line.starts_with('#')) {
        match line.strip_suffix(':') {
            Some(name) => section = name,
            None => masker.vocabulary.extend(line.split_whitespace().map(|word| (section, word))),
        }
    }
    Masked { plans: plans.into_iter().map(|plan| masker.object(plan)).collect(), revealed: masker.revealed }
}

#[derive(Default)]
struct Masker {
    vocabulary: std::collections::BTreeSet<(&'static str, &'static str)>,
    names: BTreeMap<String, usize>,
    constants: BTreeMap<String, usize>,
    revealed: Revealed,
}

/// The number of a text, given in the order first seen.
fn number_of(text: &str, numbers: &mut BTreeMap<String, usize>, order: &mut Vec<String>) -> usize {
    *numbers.entry(text.to_owned()).or_insert_with(|| {
        order.push(text.to_owned());
        order.len()
    })
}

impl Masker {
    fn knows(&self, section: &str, word: &str) -> bool {
        let vocabulary: &std::collections::BTreeSet<(&str, &str)> = &self.vocabulary;
        vocabulary.contains(&(section, word))
    }

    fn name(&mut self, name: &str) -> String {
        format!("name{}", number_of(name, &mut self.names, &mut self.revealed.names))
    }

    fn constant(&mut self, constant: &str) -> usize {
        number_of(constant, &mut self.constants, &mut self.revealed.constants)
    }

    fn object(&mut self, object: &Object) -> Object {
        let mut masked = Object::at(object.line);
        for (key, value) in &object.fields {
            if DROPPED.contains(&key.as_str()) {
                self.revealed.has_query |= key == "Query Text";
                continue;
            }
            let masked_key = self.words(key);
            let value = match value {
                Value::Object(settings) if key == "Settings" => Value::Object(self.settings(settings)),
                _ => self.value(key, masked_key == *key, value),
            };
            masked.fields.push((masked_key, value));
        }
        masked
    }

    fn value(&mut self, key: &str, is_known: bool, value: &Value) -> Value {
        match value {
            Value::Object(object) => Value::Object(self.object(object)),
            Value::List(items) => Value::List(items.iter().map(|item| self.value(key, is_known, item)).collect()),
            Value::Null | Value::Flag(_) => value.clone(),
            // Under a key of an expression, a number is a constant that stands alone.
            Value::Number(_) if is_known && !key.ends_with("Key") && !key.ends_with("Seed") => value.clone(),
            Value::Number(number) => Value::Number(self.constant(number).to_string()),
            Value::Text(name) if NAMES.contains(&key) => Value::Text(self.name(name)),
            Value::Text(words) if WORDED.contains(&key) => Value::Text(self.words(words)),
            Value::Text(label) if key == "Subplan Name" && label.starts_with("CTE ") => {
                Value::Text(format!("CTE {}", self.name(&label["CTE ".len()..])))
            }
            Value::Text(text) => Value::Text(self.expression(text)),
        }
    }

    /// A key or a title.
    fn words(&mut self, text: &str) -> String {
        let word = |word: &str| match self.knows("plan", word) {
            true => word.to_owned(),
            false => self.name(word).replace("name", "Name"),
        };
        text.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
    }

    /// The planner's settings explain a plan. Others, such as `search_path`, may hold names.
    fn settings(&mut self, settings: &Object) -> Object {
        let mut masked = Object::at(settings.line);
        for (name, value) in &settings.fields {
            let text = value.plain();
            let is_known = name.split('_').all(|word| self.knows("setting", word));
            let amount = text.trim_end_matches(['k', 'M', 'G', 'B']);
            if is_known && (amount.parse::<f64>().is_ok() || matches!(text.as_str(), "on" | "off")) {
                masked.push(name, value.clone());
            } else {
                let name = if is_known { name.clone() } else { self.name(name) };
                masked.push(&name, format!("text{}", self.constant(&format!("'{text}'"))).as_str());
            }
        }
        masked
    }

    fn expression(&mut self, text: &str) -> String {
        let (mut masked, mut rest) = (String::new(), text);
        // Whether the words are those of a type, as after `::`.
        let mut in_type = false;
        while let Some(first) = rest.chars().next() {
            let is_word = |letter: char| letter.is_alphanumeric() || letter == '_' || !letter.is_ascii();
            let length = match first {
                '\'' | '"' => quoted_length(rest, first),
                '0'..='9' => rest.find(|letter| !is_word(letter) && letter != '.').unwrap_or(rest.len()),
                _ if is_word(first) => rest.find(|letter| !is_word(letter) && letter != '$').unwrap_or(rest.len()),
                _ => first.len_utf8(),
            };
            let (token, after) = rest.split_at(length);
            let is_type = in_type && self.knows("type", token);
            let numbers_plan = ["Plan ", "$"].iter().any(|before| masked.ends_with(before)) && token.len() <= 4;
            let is_plan_column =
                masked.ends_with(").") && token.strip_prefix("col").is_some_and(|n| n.parse::<u8>().is_ok());
            match first {
                '\'' => masked += &format!("'text{}'", self.constant(token)),
                '"' => masked += &self.name(&token[1..].strip_suffix('"').unwrap_or(&token[1..]).replace("\"\"", "\"")),
                '0'..='9' if !numbers_plan => masked += &self.constant(token).to_string(),
                _ if !is_word(first) || first.is_ascii_digit() || is_type || is_plan_column => masked += token,
                _ if self.knows("keyword", token) || after.starts_with('(') && self.knows("function", token) => {
                    masked += token
                }
                _ => masked += &self.name(token),
            }
            in_type = masked.ends_with("::") || in_type && (is_type || first == ' ');
            rest = after;
        }
        masked
    }
}

/// Up to and with the closing quote, or all of a text that was cut off.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut end = 0;
    while text[end..].starts_with(quote) {
        let Some(length) = text[end + 1..].find(quote) else { return text.len() };
        end += length + 2;
    }
    end
}
