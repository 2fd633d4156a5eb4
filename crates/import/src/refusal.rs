//! The ways to say no.

use crate::protocol::{Choice, Refusal};
use fanin_syntax::quote_literal;

pub type Result<T> = std::result::Result<T, Box<Refusal>>;

#[cold]
fn refusal(sqlstate: &str, message: String) -> Box<Refusal> {
    Box::new(Refusal { sqlstate: sqlstate.into(), message, hint: None, choices: Vec::new() })
}

pub fn malformed(message: impl Into<String>) -> Box<Refusal> {
    refusal("22P04", message.into())
}

pub fn bad_value(message: String) -> Box<Refusal> {
    refusal("22P02", message)
}

pub fn bad_option(message: String) -> Box<Refusal> {
    refusal("22023", message)
}

pub fn bad_encoding(message: String) -> Box<Refusal> {
    refusal("22021", message)
}

pub fn too_large() -> Box<Refusal> {
    refusal("54000", "the file holds more than 1 GB, which is the most that can be imported at once".into())
}

pub fn too_long(most_bytes: usize) -> Box<Refusal> {
    refusal("54000", format!("it is longer than {} MB; load large data with COPY", most_bytes >> 20))
}

/// Adds the ways out: each an option, its value, and what the file then means.
pub fn ask<'a>(
    mut refusal: Box<Refusal>,
    choices: impl IntoIterator<Item = (&'a str, impl ToString, impl ToString)>,
) -> Box<Refusal> {
    let mut hints = Vec::new();
    for (option, value, meaning) in choices {
        let (value, meaning) = (value.to_string(), meaning.to_string());
        hints.push(format!("{} {} ({meaning})", option.to_uppercase(), quote_literal(&value)));
        refusal.choices.push(Choice { option: option.into(), value, meaning });
    }
    refusal.hint = Some(format!("Give the option {}.", hints.join(" or ")));
    refusal
}

/// A file's text as messages show it: quoted, short, and unable to drive a terminal.
pub fn shown(text: &[u8]) -> String {
    const MOST: usize = 60;
    let text = String::from_utf8_lossy(&text[..text.len().min(MOST * 8)]);
    let short: String = text.chars().take(MOST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("\"{short}{}\"", if text.chars().nth(MOST).is_some() { "…" } else { "" })
}

/// "line 3", or "lines 3 to 5".
pub fn lines(first: u32, last: u32) -> String {
    if first == last { format!("line {first}") } else { format!("lines {first} to {last}") }
}
