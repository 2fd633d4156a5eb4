//! `json`, which keeps the text that it was given, and the reader that it shares with `jsonb`.
//!
//! No tree is built. A document is taken apart one level at a time, into slices of its text.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

pub use super::json_write::{aggregate, join, push_string, quoted, write};
use super::{Definition, Error, Kind, Result, SqlState, Type, Value, jsonb, key, text};

pub const JSON: Definition = Definition {
    name: "json",
    is_ordered: false,
    input: |text, _, _| Json::parse(text).map(|_| Value::Text(text.into())),
    ..Definition::PLAIN
};

/// Text that is known to be one JSON value, without space around it.
#[derive(Clone, Copy, PartialEq)]
pub struct Json<'a>(pub &'a str);

/// A key of an object, with its value.
pub type Member<'a> = (Cow<'a, str>, Json<'a>);

pub fn is_binary(ty: Type) -> bool {
    ty.kind() == Kind::Jsonb
}

/// JSON text as a value of the type `json` or `jsonb`.
pub fn store(text: &str, ty: Type) -> Result<Value> {
    if is_binary(ty) { jsonb::store(Json(text.trim_ascii())) } else { Ok(Value::Text(text.into())) }
}

/// The text of a stored `json` or `jsonb`.
pub fn text_of(stored: &str, ty: Type) -> &str {
    if is_binary(ty) { key::split(stored).1 } else { stored }
}

fn invalid(cause: serde_json::Error) -> Error {
    Error::new(SqlState::INVALID_TEXT_REPRESENTATION, "invalid input syntax for type json")
        .with_detail(format!("The parser reports: {cause}."))
}

impl<'a> Json<'a> {
    pub const NULL: Json<'static> = Json("null");

    pub fn parse(text: &'a str) -> Result<Json<'a>> {
        serde_json::from_str(text).map(|raw: &RawValue| Json(raw.get())).map_err(invalid)
    }

    pub fn load(stored: &'a str, ty: Type) -> Json<'a> {
        Json(text_of(stored, ty).trim_ascii())
    }

    /// What `json_typeof` calls it.
    pub fn kind(self) -> &'static str {
        match self.0.as_bytes().first() {
            Some(b'{') => "object",
            Some(b'[') => "array",
            Some(b'"') => "string",
            Some(b't' | b'f') => "boolean",
            Some(b'n') => "null",
            _ => "number",
        }
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_scalar(self) -> bool {
        !self.is_object() && !self.is_array()
    }

    /// An array's elements, or an object's keys and values by turns. A scalar has none.
    pub fn parts(self) -> Result<Vec<Json<'a>>> {
        if self.is_scalar() {
            return Ok(Vec::new());
        }
        serde_json::Deserializer::from_str(self.0).deserialize_any(Parts).map_err(invalid)
    }

    /// An object's members, as they were written. Anything else has none.
    pub fn members(self) -> Result<Vec<Member<'a>>> {
        let parts = if self.is_object() { self.parts()? } else { Vec::new() };
        parts.as_chunks().0.iter().map(|[key, value]| Ok((key.text()?, *value))).collect()
    }

    /// The characters that a string stands for. Anything else stands for itself.
    pub fn text(self) -> Result<Cow<'a, str>> {
        if !self.is_string() {
            return Ok(self.0.into());
        }
        if text::find_byte(self.0.as_bytes(), b'\\').is_none() {
            return Ok(self.0[1..self.0.len() - 1].into());
        }
        self.unescaped()
    }

    #[cold]
    fn unescaped(self) -> Result<Cow<'a, str>> {
        let text: String = serde_json::from_str(self.0).map_err(invalid)?;
        if text.contains('\0') {
            return Err(Error::new(SqlState::UNTRANSLATABLE_CHARACTER, "unsupported Unicode escape sequence")
                .with_detail("\\u0000 cannot be converted to text."));
        }
        Ok(text.into())
    }

    /// Of several members with one key, the last counts.
    pub fn field(self, name: &str) -> Result<Option<Json<'a>>> {
        let (bytes, mut at, mut found) = (self.0.as_bytes(), 1, None);
        let skip = |mut at: usize| {
            while let Some(b',' | b':' | ..=b' ') = bytes.get(at) {
                at += 1;
            }
            at
        };
        while self.is_object()
            && let key_start = skip(at)
            && bytes.get(key_start) == Some(&b'"')
        {
            let (key_end, has_escapes) = end_of_string(bytes, key_start);
            let start = skip(key_end);
            at = end_of_value(bytes, start);
            let is_wanted = match has_escapes {
                true => Json(&self.0[key_start..key_end]).unescaped()? == name,
                false => {
                    key_end - key_start == name.len() + 2
                        && bytes[key_start + 1..].iter().zip(name.bytes()).all(|(a, b)| *a == b)
                }
            };
            if is_wanted {
                found = Some(Json(&self.0[start..at]));
            }
        }
        Ok(found)
    }

    /// A negative index counts from the end.
    pub fn element(self, index: i64) -> Result<Option<Json<'a>>> {
        let elements = if self.is_array() { self.parts()? } else { Vec::new() };
        let place = usize::try_from(if index < 0 { index + elements.len() as i64 } else { index });
        Ok(place.ok().and_then(|place| elements.get(place).copied()))
    }

    /// The scalars and the punctuation in order, for work that needs no levels.
    pub fn tokens(self) -> impl Iterator<Item = Json<'a>> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            rest = rest.trim_ascii_start();
            let end = match rest.as_bytes().first()? {
                b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
                _ => end_of_value(rest.as_bytes(), 0),
            };
            let token = Json(&rest[..end]);
            rest = &rest[end..];
            Some(token)
        })
    }
}

/// Just past the closing quote of the string that starts here, and whether it holds a backslash.
#[inline(always)]
fn end_of_string(bytes: &[u8], start: usize) -> (usize, bool) {
    let (mut at, mut has_escapes) = (start + 1, false);
    while let Some(&byte) = bytes.get(at).filter(|byte| **byte != b'"') {
        if byte == b'\\' {
            (at, has_escapes) = (at + 1, true);
        }
        at += 1;
    }
    (bytes.len().min(at + 1), has_escapes)
}

/// Just past the value that starts here, with all that it holds.
fn end_of_value(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 0;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' if depth == 0 => return end_of_string(bytes, at).0,
            b'"' => at = end_of_string(bytes, at).0 - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return at + 1,
            b'}' | b']' | b',' | ..=b' ' if depth == 0 => break,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at
}

struct Parts;

impl<'a> Visitor<'a> for Parts {
    type Value = Vec<Json<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut parts = Vec::new();
        while let Some(element) = array.next_element::<&RawValue>()? {
            parts.push(Json(element.get()));
        }
        Ok(parts)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut parts = Vec::new();
        while let Some((key, value)) = object.next_entry::<&RawValue, &RawValue>()? {
            parts.extend([Json(key.get()), Json(value.get())]);
        }
        Ok(parts)
    }
}
