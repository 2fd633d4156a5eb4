//! psql's variables, and their replacement in a script.

use std::collections::BTreeMap;

use crate::sql::{MAX_STATEMENT_BYTES, lexeme, too_long};
use crate::types::Result;

pub type Variables = BTreeMap<String, String>;

/// How deeply one variable's value may lead to another's.
const MAX_DEPTH: usize = 4;

pub fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii()
}

fn name_at(text: &str) -> &str {
    text.split(|c| !is_name_part(c)).next().unwrap_or("")
}

/// The replacements in one statement or command. A few lines could otherwise ask for terabytes.
#[derive(Default)]
pub struct Substitution {
    bytes_read: usize,
}

impl Substitution {
    /// The value and length of `:name`, `:'name'`, `:"name"` or `:{?name}`, if the text starts with one that is set.
    pub fn at_start(&mut self, text: &str, variables: &Variables) -> Result<Option<(String, usize)>> {
        let Some(text) = text.strip_prefix(':') else { return Ok(None) };
        if let Some(text) = text.strip_prefix("{?") {
            let name = name_at(text);
            let answer = if variables.contains_key(name) { "TRUE" } else { "FALSE" };
            return Ok(text[name.len()..].starts_with('}').then(|| (answer.into(), name.len() + 4)));
        }
        let Some(quote) = ["'", "\""].into_iter().find(|quote| text.starts_with(quote)) else {
            let name = name_at(text);
            return Ok(self.expand(name, variables, &mut Vec::new())?.map(|value| (value, name.len() + 1)));
        };
        let name = name_at(&text[1..]);
        let Some(value) = variables.get(name).filter(|_| text[1 + name.len()..].starts_with(quote)) else {
            return Ok(None);
        };
        let doubled = self.read(value)?.replace(quote, &quote.repeat(2));
        Ok(Some((format!("{quote}{doubled}{quote}"), name.len() + 3)))
    }

    /// A variable's value, with the plain variables in it replaced too, short of one that leads back to itself.
    fn expand<'a>(
        &mut self,
        name: &'a str,
        variables: &'a Variables,
        within: &mut Vec<&'a str>,
    ) -> Result<Option<String>> {
        let Some(value) = variables.get(name).filter(|_| !within.contains(&name) && within.len() < MAX_DEPTH) else {
            return Ok(None);
        };
        let mut rest = self.read(value)?;
        let mut expanded = String::new();
        within.push(name);
        while rest.contains(':') {
            let inner = rest.strip_prefix(':').map_or("", name_at);
            let replaced = if inner.is_empty() { None } else { self.expand(inner, variables, within)? };
            let length = if replaced.is_some() { inner.len() + 1 } else { plain_length(rest) };
            expanded.push_str(replaced.as_deref().unwrap_or(&rest[..length]));
            rest = &rest[length..];
        }
        within.pop();
        Ok(Some(expanded + rest))
    }

    fn read<'a>(&mut self, value: &'a str) -> Result<&'a str> {
        // A replacement is work even if it is short.
        self.bytes_read += value.len().max(32);
        if self.bytes_read > MAX_STATEMENT_BYTES {
            return Err(too_long("the text that these variables stand for", MAX_STATEMENT_BYTES));
        }
        Ok(value)
    }
}

/// The length of the first lexeme, and of those after it up to one that may be a variable.
fn plain_length(text: &str) -> usize {
    let mut length = lexeme(text).0;
    while length < text.len() && !text[length..].starts_with(':') {
        length += lexeme(&text[length..]).0;
    }
    length
}
