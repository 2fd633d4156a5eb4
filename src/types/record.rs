//! Row values. One is stored as its text, `(1,"a b",)`, after the sort keys of its fields.

use super::{Definition, Error, Formats, Result, SqlState, Storage, Type, Value, key, text};
use crate::bail;

pub const RECORD: Definition = Definition {
    name: "record",
    storage: Storage::KeyedText,
    input: |text, ty, formats| Ok(Record::parse(text, ty, formats)?.store(ty)),
    output: |value, ty, formats, out| match (*formats != Formats::default()).then(|| Record::load(value, ty)) {
        Some(Ok(record)) => record.write(ty, formats, out),
        _ => out.push_str(key::split(value.text()).1),
    },
    hash: |value, ty| {
        let values = Record::load(value, ty).map(|record| record.0).unwrap_or_default();
        let hashes = values.iter().zip(types(ty)).map(|(value, ty)| value.hash(ty).unwrap_or(0));
        hashes.fold(0, |all: u64, hash| all.wrapping_mul(31).wrapping_add(hash))
    },
    ..Definition::PLAIN
};

/// A value for each field.
pub struct Record(pub Vec<Value>);

fn types(record: Type) -> impl Iterator<Item = Type> {
    record.fields().unwrap_or_default().iter().map(|(_, ty)| *ty)
}

impl Record {
    /// Reads a stored value of the record type `ty`.
    pub fn load(stored: &Value, ty: Type) -> Result<Record> {
        Record::parse(key::split(stored.text()).1, ty, &Formats::default())
    }

    /// Reads only one field of it.
    pub fn field(stored: &Value, position: usize, ty: Type) -> Result<Value> {
        let text = split(key::split(stored.text()).1).and_then(|texts| texts.into_iter().nth(position)?);
        text.map_or(Ok(Value::Null), |text| Value::parse(&text, ty))
    }

    pub fn store(&self, ty: Type) -> Value {
        let (mut key, mut text) = (String::new(), String::new());
        self.0.iter().zip(types(ty)).for_each(|(value, ty)| key::push(value, ty, &mut key));
        self.write(ty, &Formats::default(), &mut text);
        key::keyed(key, &text)
    }

    fn write(&self, ty: Type, formats: &Formats, out: &mut String) {
        out.push('(');
        for (position, (value, ty)) in self.0.iter().zip(types(ty)).enumerate() {
            let mut text = String::new();
            value.write(ty, formats, &mut text);
            out.extend((position > 0).then_some(','));
            if text.is_empty() && !value.is_null()
                || text.contains(|c| matches!(c, ' ' | '\t'..='\r' | '(' | ')' | ',' | '"' | '\\'))
            {
                text = format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\"\""));
            }
            out.push_str(&text);
        }
        out.push(')');
    }

    fn parse(input: &str, ty: Type, formats: &Formats) -> Result<Record> {
        let Some(fields) = ty.fields() else {
            bail!(FEATURE_NOT_SUPPORTED, "input of anonymous composite types is not implemented")
        };
        let texts = split(input).filter(|texts| texts.len() == fields.len().max(1)).ok_or_else(|| {
            Error::new(SqlState::INVALID_TEXT_REPRESENTATION, format!("malformed record literal: \"{input}\""))
        })?;
        let read =
            |(text, ty): (Option<String>, Type)| text.map_or(Ok(Value::Null), |text| Value::read(&text, ty, formats));
        texts.into_iter().zip(types(ty)).map(read).collect::<Result<_>>().map(Record)
    }
}

/// The text of each field. One with nothing at all is NULL.
fn split(input: &str) -> Option<Vec<Option<String>>> {
    let mut characters = text::trim_space(input).strip_prefix('(')?.chars().peekable();
    let (mut texts, mut field, mut is_quoted) = (Vec::new(), None::<String>, false);
    loop {
        let kept = match characters.next()? {
            end @ (',' | ')') if !is_quoted => {
                texts.push(field.take());
                if end == ')' {
                    return characters.next().is_none().then_some(texts);
                }
                continue;
            }
            '\\' => Some(characters.next()?),
            '"' => characters.next_if(|next| is_quoted && *next == '"').or_else(|| {
                is_quoted = !is_quoted;
                None
            }),
            other => Some(other),
        };
        field.get_or_insert_default().extend(kept);
    }
}
