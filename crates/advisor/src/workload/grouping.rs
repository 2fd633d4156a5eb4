//! Puts statements together into transactions, and counts the transactions of each shape.

use std::collections::BTreeMap;

use fanin_model::Random;
use fanin_syntax::lexer::{Kind, tokens};

use super::{Entry, Form};
use crate::sql::{first_word, on_one_line, shape};

/// Of a shape that is seen more often, so many are picked at random.
const MOST_EXAMPLES: usize = 1000;

#[derive(Default)]
pub struct Groups {
    /// In the order first seen.
    groups: Vec<Group>,
    places: BTreeMap<String, usize>,
    /// The transaction that each session has under way.
    open: BTreeMap<String, Vec<String>>,
}

#[derive(Default)]
struct Group {
    examples: Vec<Vec<String>>,
    seen: usize,
    calls: f64,
    ms: f64,
}

impl Groups {
    pub fn add_from(&mut self, session: &str, statement: &str) {
        let (word, statement) = (first_word(statement), tidy(statement));
        let ends =
            matches!(&*word, "commit" | "end" | "abort") || word == "rollback" && !shape(&statement).contains(" to ");
        match self.open.get_mut(session) {
            Some(open) => open.push(statement),
            None if matches!(&*word, "begin" | "start") => drop(self.open.insert(session.into(), vec![statement])),
            None => self.add(vec![statement], 1.0, 0.0),
        }
        if ends && let Some(statements) = self.open.remove(session) {
            self.add(statements, 1.0, 0.0);
        }
    }

    /// A statement that was called so often, and took so long in all.
    pub fn add_counted(&mut self, statement: &str, calls: f64, ms: f64) {
        self.add(vec![tidy(statement)], calls, ms);
    }

    fn add(&mut self, statements: Vec<String>, calls: f64, ms: f64) {
        let mut shapes: Vec<_> = statements.iter().map(|statement| shape(statement)).collect();
        shapes.dedup();
        let place = *self.places.entry(shapes.join(";")).or_insert(self.groups.len());
        self.groups.resize_with(self.groups.len().max(place + 1), Group::default);
        let group = &mut self.groups[place];
        (group.seen, group.calls, group.ms) = (group.seen + 1, group.calls + calls, group.ms + ms);
        if group.examples.len() < MOST_EXAMPLES {
            group.examples.push(statements);
        } else if let Some(replaced) = group.examples.get_mut(Random(group.seen as u64).below(group.seen)) {
            *replaced = statements;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.open.is_empty()
    }

    /// A transaction that its file does not end is taken to commit.
    pub fn entries(mut self, file: &str) -> Vec<Entry> {
        for mut statements in std::mem::take(&mut self.open).into_values() {
            statements.push("COMMIT".into());
            self.add(statements, 1.0, 0.0);
        }
        let sum = |part: fn(&Group) -> f64| self.groups.iter().map(part).sum::<f64>().max(f64::MIN_POSITIVE);
        let (calls, ms, is_alone) = (sum(|group| group.calls), sum(|group| group.ms), self.groups.len() == 1);
        let entry = |(group, number): (Group, usize)| Entry {
            name: if is_alone { file.into() } else { format!("{file} #{number}") },
            weight: group.calls,
            importance: (group.calls / calls).max(group.ms / ms),
            form: Form::Examples(group.examples),
        };
        self.groups.into_iter().zip(1..).filter(|(group, _)| group.calls > 0.0).map(entry).collect()
    }
}

/// On one line, without PREPARE, and without the two forms in which `pg_stat_statements` writes what is no SQL:
/// `interval $1` and `extract($1 FROM …)`.
fn tidy(statement: &str) -> String {
    let (line, mut tidied) = (on_one_line(statement), String::new());
    let mut is_heading = first_word(&line) == "prepare";
    let ending = |text: &str, words: &[&str]| {
        let text = text.trim_end().to_ascii_lowercase();
        let stands_alone = |before: &str| !before.ends_with(fanin_syntax::lexer::is_word_part);
        words.iter().find_map(|word| text.strip_suffix(word).filter(|before| stands_alone(before)).map(str::len))
    };
    let types = ["interval", "date", "timestamp", "timestamptz", "time", "timestamp with time zone", "uuid"];
    for (token, text) in tokens(&line) {
        let start = tidied.char_indices().nth_back(40).map_or(0, |(at, _)| at);
        match token.kind {
            _ if is_heading => is_heading = !text.eq_ignore_ascii_case("as"),
            Kind::Parameter if ending(&tidied[start..], &["extract(", "extract ("]).is_some() => tidied += "day",
            Kind::Parameter => match ending(&tidied[start..], &types) {
                Some(at) => {
                    let type_name = tidied.split_off(start + at);
                    tidied.extend([text, "::", type_name.trim_end()]);
                }
                None => tidied += text,
            },
            _ => tidied += text,
        }
    }
    tidied.trim().trim_end_matches(';').into()
}
