//! Some of a lesson's words, with the condition under which they are said and the figures that they quote.

use super::{Figures, Value};
use fanin_model::format::counted;

/// `[condition] Text with {figures} and `code`.`
#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    pub condition: Option<String>,
    pub text: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece<'a> {
    Words(&'a str),
    Code(&'a str),
    Figure(String),
}

impl Passage {
    pub fn read(text: &str, line: u32) -> Passage {
        match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((condition, text)) => Passage { condition: Some(condition.into()), text: text.trim().into(), line },
            None => Passage { condition: None, text: text.into(), line },
        }
    }

    /// Whether it may be said of this run: its condition holds, and the run has every figure that it quotes.
    pub fn applies(&self, figures: &Figures) -> bool {
        let is_missing = |formula| matches!(figure(formula, figures), Ok((Value::Missing, _)));
        (self.condition.is_none() || self.holds(figures)) && !self.formulas().any(is_missing)
    }

    pub(super) fn is_otherwise(&self) -> bool {
        self.condition.as_deref().map(str::trim) == Some("otherwise")
    }

    pub fn holds(&self, figures: &Figures) -> bool {
        self.condition.as_ref().is_some_and(|condition| figures.evaluate(condition) == Ok(Value::Truth(true)))
    }

    fn formulas(&self) -> impl Iterator<Item = &str> {
        parts(&self.text).filter_map(formula_in)
    }

    /// A formula that cannot be worked out stays as it was written.
    pub fn pieces(&self, figures: &Figures) -> Vec<Piece<'_>> {
        let piece = |part| match formula_in(part).map(|formula| figure(formula, figures)) {
            Some(Ok((Value::Number(count, _), Some(noun)))) => Piece::Figure(counted(count.round() as u64, noun)),
            Some(Ok((missing, Some(noun)))) => Piece::Figure(format!("{missing} {noun}s")),
            Some(Ok((value, None))) => Piece::Figure(value.to_string()),
            _ => between(part, '`', '`').map_or(Piece::Words(part), Piece::Code),
        };
        parts(&self.text).map(piece).collect()
    }

    /// Its words alone, without figures or code.
    pub fn prose(&self) -> impl Iterator<Item = &str> {
        parts(&self.text).filter(|part| !part.starts_with(['{', '`']))
    }

    /// As plain text.
    pub fn filled(&self, figures: &Figures) -> String {
        let text = |piece| match piece {
            Piece::Words(text) | Piece::Code(text) => text.to_owned(),
            Piece::Figure(text) => text,
        };
        self.pieces(figures).into_iter().map(text).collect()
    }

    pub(crate) fn mistake_in_condition(&self, figures: &Figures) -> Option<String> {
        let condition = self.condition.as_ref()?;
        match figures.evaluate(condition) {
            Ok(Value::Truth(_) | Value::Missing) => None,
            Ok(_) => Some(format!("[{condition}] is not true or false")),
            Err(cause) => Some(format!("in [{condition}], {cause}")),
        }
    }

    pub(crate) fn mistake_in_text(&self, figures: &Figures) -> Option<String> {
        self.formulas().find_map(|formula| Some(format!("in {{{formula}}}, {}", figure(formula, figures).err()?)))
    }
}

/// The value of a formula, and the noun that it counts if it ends in one: `after.shipped row`.
fn figure<'a>(formula: &'a str, figures: &Figures) -> Result<(Value, Option<&'a str>), String> {
    figures.evaluate(formula).map(|value| (value, None)).or_else(|cause| {
        let parts = formula.rsplit_once(' ').filter(|(_, noun)| noun.chars().all(char::is_alphabetic));
        match parts.map(|(count, noun)| (figures.evaluate(count), noun)) {
            Some((Ok(count @ (Value::Number(..) | Value::Missing)), noun)) => Ok((count, Some(noun))),
            _ => Err(cause),
        }
    })
}

/// Cuts a text into `{formulas}`, `` `code` `` and the words between them.
fn parts(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let closer = match text.chars().next()? {
            '{' => Some('}'),
            '`' => Some('`'),
            _ => None,
        };
        let end = match closer {
            Some(closer) => text[1..].find(closer).map(|at| at + 2),
            None => text.find(['{', '`']),
        };
        let part;
        (part, text) = text.split_at(end.unwrap_or(text.len()));
        Some(part)
    })
}

fn formula_in(part: &str) -> Option<&str> {
    between(part, '{', '}')
}

fn between(part: &str, opener: char, closer: char) -> Option<&str> {
    part.strip_prefix(opener)?.strip_suffix(closer)
}
