//! psql's variables, and their replacement in a script.

use std::collections::BTreeMap;

use crate::lexer::{is_word_part, tokens};
use crate::{Error, MAX_STATEMENT_BYTES, Result};

pub type Variables = BTreeMap<String, String>;

/// How deeply one variable's value may lead to another's.
const MAX_DEPTH: usize = 4;

/// A use of a variable: `:name`, `:'name'`, `:"name"`, or `:{?name}`, which asks whether it is set.
pub struct Reference<'a> {
    pub name: &'a str,
    /// What stands between the colon and the name.
    pub opening: &'static str,
    pub length: usize,
}

impl Reference<'_> {
    /// The one at the start of a text.
    pub fn read(text: &str) -> Option<Reference<'_>> {
        let text = text.strip_prefix(':')?;
        let forms = [("'", "'"), ("\"", "\""), ("{?", "}"), ("", "")];
        let (opening, closing) = forms.into_iter().find(|(opening, _)| text.starts_with(opening))?;
        let name = text[opening.len()..].split(|c| !is_word_part(c)).next().filter(|name| !name.is_empty())?;
        let end = opening.len() + name.len();
        text[end..].starts_with(closing).then_some(Reference { name, opening, length: 1 + end + closing.len() })
    }
}

/// The replacements in one statement or command. A few lines could otherwise ask for terabytes.
#[derive(Default)]
pub struct Substitution {
    bytes_read: usize,
}

impl Substitution {
    /// The value and the length of the reference that starts the text, if its variable is set.
    pub fn at_start(&mut self, text: &str, variables: &Variables) -> Result<Option<(String, usize)>> {
        let Some(Reference { name, opening, length }) = Reference::read(text) else { return Ok(None) };
        let value = match (opening, variables.get(name)) {
            ("{?", value) => Some(if value.is_some() { "TRUE" } else { "FALSE" }.into()),
            ("", _) | (_, None) => self.expand(name, variables, &mut Vec::new())?,
            (quote, Some(value)) => {
                Some(format!("{quote}{}{quote}", self.read(value)?.replace(quote, &quote.repeat(2))))
            }
        };
        Ok(value.map(|value| (value, length)))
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
            let inner = Reference::read(rest).filter(|inner| inner.opening.is_empty()).map_or("", |inner| inner.name);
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
            return Err(Error::too_long("the text that these variables stand for", MAX_STATEMENT_BYTES));
        }
        Ok(value)
    }
}

/// The length of the first token, and of those after it up to one that may be a variable.
fn plain_length(text: &str) -> usize {
    tokens(text).skip(1).find(|(_, written)| *written == ":").map_or(text.len(), |(colon, _)| colon.span.start as usize)
}
