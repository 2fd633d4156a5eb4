//! Regular expressions and SIMILAR TO, by translation to the `regex-lite` crate.
//!
//! Matching takes linear time, so back references and lookaround are refused. Where several alternatives match at one
//! place the first is taken, where PostgreSQL takes the longest; whether there is a match is never affected.

use regex_lite::{Captures, Regex, RegexBuilder};

use super::Kernel::{Batch, Text};
use super::like::escape_character;
use super::text::append;
use super::types::*;
use super::{Call, Overload, Row, overload};
use crate::bail;
use crate::batch::Column;
use crate::types::text::byte_offset;
use crate::types::{Error, Result, Value};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("~", &[TEXT, TEXT], BOOL, Batch(|call| test(call, "", true))),
    overload("~", &[CHAR, TEXT], BOOL, Batch(|call| test(call, "", true))),
    overload("!~", &[TEXT, TEXT], BOOL, Batch(|call| test(call, "", false))),
    overload("!~", &[CHAR, TEXT], BOOL, Batch(|call| test(call, "", false))),
    overload("~*", &[TEXT, TEXT], BOOL, Batch(|call| test(call, "i", true))),
    overload("~*", &[CHAR, TEXT], BOOL, Batch(|call| test(call, "i", true))),
    overload("!~*", &[TEXT, TEXT], BOOL, Batch(|call| test(call, "i", false))),
    overload("!~*", &[CHAR, TEXT], BOOL, Batch(|call| test(call, "i", false))),
    overload("regexp_like", &[TEXT, TEXT, TEXT], BOOL, Batch(|call| test(call, "", true))).optional(1),
    overload("regexp_replace", &[TEXT, TEXT, TEXT, TEXT], TEXT, Batch(replace)).optional(1),
    overload("regexp_replace", &[TEXT, TEXT, TEXT, INT4, INT4, TEXT], TEXT, Batch(replace)).optional(2),
    overload("regexp_count", &[TEXT, TEXT, INT4, TEXT], INT4, Batch(count)).optional(2),
    overload("regexp_substr", &[TEXT, TEXT, INT4, INT4, TEXT, INT4], TEXT, Batch(nth_match)).optional(4),
    overload("substring", &[TEXT, TEXT], TEXT, Batch(substring)),
    overload("similar_to_escape", &[TEXT, TEXT], TEXT, Text(similar_to_escape)).optional(1),
];

/// The pattern last compiled, which is usually that of every row.
#[derive(Default)]
struct Cache(Option<(String, String, Regex)>);

impl Cache {
    fn get(&mut self, pattern: &str, flags: &str) -> Result<&Regex> {
        let entry = match self.0.take().filter(|entry| entry.0 == pattern && entry.1 == flags) {
            Some(entry) => entry,
            None => (pattern.to_owned(), flags.to_owned(), compile(pattern, flags)?),
        };
        Ok(&self.0.insert(entry).2)
    }
}

fn compile(pattern: &str, flags: &str) -> Result<Regex> {
    let mut builder =
        RegexBuilder::new(&if flags.contains('q') { regex_lite::escape(pattern) } else { translate(pattern)? });
    builder.dot_matches_new_line(true);
    for flag in flags.chars() {
        match flag {
            'i' | 'c' => builder.case_insensitive(flag == 'i'),
            'x' | 't' => builder.ignore_whitespace(flag == 'x'),
            'n' | 'm' | 's' | 'p' | 'w' => {
                builder.multi_line(matches!(flag, 'n' | 'm' | 'w')).dot_matches_new_line(matches!(flag, 's' | 'w'))
            }
            'g' | 'q' => continue,
            _ => bail!(INVALID_PARAMETER_VALUE, "invalid regular expression option: \"{flag}\""),
        };
    }
    builder.build().or_else(|why| bail!(INVALID_REGULAR_EXPRESSION, "invalid regular expression: {why}"))
}

/// Rewrites the parts of PostgreSQL's syntax that the crate spells differently.
fn translate(pattern: &str) -> Result<String> {
    let mut out = String::new();
    let mut rest = pattern;
    // Where the members of the bracket expression being read begin.
    let mut members = None;
    while let Some(character) = rest.chars().next() {
        let mut after = &rest[character.len_utf8()..];
        match (character, members) {
            ('\\', _) => {
                let escaped = after.chars().next().unwrap_or('\0');
                after = after.get(escaped.len_utf8()..).unwrap_or("");
                match escaped {
                    '1'..='9' => return Err(Error::unsupported("a back reference in a regular expression")),
                    'y' => out.push_str(r"\b"),
                    'Y' => out.push_str(r"\B"),
                    'm' => out.push_str(r"\b{start}"),
                    'M' => out.push_str(r"\b{end}"),
                    'Z' => out.push_str(r"\z"),
                    'b' => out.push('\x08'),
                    'B' => out.push_str(r"\\"),
                    _ if escaped.is_ascii_alphanumeric() || escaped == '\0' => {
                        out.push_str(&rest[..rest.len() - after.len()])
                    }
                    _ => out.push_str(&regex_lite::escape(escaped.encode_utf8(&mut [0; 4]))),
                }
            }
            ('(', None) if ["?=", "?!", "?<=", "?<!"].iter().any(|start| after.starts_with(start)) => {
                return Err(Error::unsupported("lookahead or lookbehind in a regular expression"));
            }
            ('{', None) if !after.starts_with(|c: char| c.is_ascii_digit()) => out.push_str(r"\{"),
            ('[', None) => {
                out.push('[');
                members = Some(after.strip_prefix('^').unwrap_or(after).len());
            }
            ('[', Some(_)) if after.starts_with(':') && after.contains(":]") => {
                after = after.split_once(":]").map_or(after, |(_, after)| after);
                out.push_str(&rest[..rest.len() - after.len()]);
            }
            (']', Some(first)) if rest.len() != first => {
                out.push(']');
                members = None;
            }
            ('[' | ']' | '&' | '~', Some(_)) => out.extend(['\\', character]),
            _ => out.push(character),
        }
        rest = after;
    }
    Ok(out)
}

fn test(call: &Call, flags: &'static str, wanted: bool) -> Result<Column> {
    let mut cache = Cache::default();
    call.bools(|row| Ok(cache.get(row.text(1), row.text_or(2, flags))?.is_match(row.text(0)) == wanted))
}

fn group(captures: Option<Captures>, number: usize) -> Value {
    captures
        .and_then(|captures| captures.get(number))
        .map_or(Value::Null, |found| Value::Text(found.as_str().to_owned()))
}

/// The first parenthesised part of the match, or else all of it.
fn substring(call: &Call) -> Result<Column> {
    let mut cache = Cache::default();
    call.values(&mut |row| {
        let regex = cache.get(row.text(1), "")?;
        Ok(group(regex.captures(row.text(0)), usize::from(regex.captures_len() > 1)))
    })
}

/// An argument that counts from 1, as a count from 0.
fn ordinal(row: &Row, argument: usize, name: &str) -> Result<usize> {
    match row.int_or(argument, 1) {
        value @ ..1 => bail!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"{name}\": {value}"),
        value => Ok(value as usize - 1),
    }
}

/// The successive matches from a character on. Unlike the crate's own, an empty match may follow straight on another.
fn matches<'a>(regex: &'a Regex, text: &'a str, start: usize) -> impl Iterator<Item = Captures<'a>> {
    let mut from = (start == 0 || start <= text.chars().count()).then(|| byte_offset(text, start));
    std::iter::from_fn(move || {
        let captures = regex.captures_at(text, from?)?;
        let whole = captures.get(0)?;
        let step = if whole.is_empty() { text[whole.end()..].chars().next().map(char::len_utf8) } else { Some(0) };
        from = step.map(|step| whole.end() + step);
        Some(captures)
    })
}

fn count(call: &Call) -> Result<Column> {
    let mut cache = Cache::default();
    call.ints(|row| {
        Ok(matches(cache.get(row.text(1), row.text_or(3, ""))?, row.text(0), ordinal(row, 2, "start")?).count() as i64)
    })
}

fn nth_match(call: &Call) -> Result<Column> {
    let mut cache = Cache::default();
    call.values(&mut |row| {
        let regex = cache.get(row.text(1), row.text_or(4, ""))?;
        let found = matches(regex, row.text(0), ordinal(row, 2, "start")?).nth(ordinal(row, 3, "n")?);
        Ok(group(found, if regex.captures_len() > 1 { row.int_or(5, 0) as usize } else { 0 }))
    })
}

fn replace(call: &Call) -> Result<Column> {
    let mut cache = Cache::default();
    call.texts(|row, out| {
        // One overload has a start, and then which match to replace, or 0 for all of them.
        let has_start = call.types.get(3) == Some(&INT4);
        let (text, flags) = (row.text(0), row.text_or(if has_start { 5 } else { 3 }, ""));
        let start = if has_start { ordinal(row, 3, "start")? } else { 0 };
        let (skipped, most) = match row.int_or(4, i64::from(!flags.contains('g'))) {
            0 => (0, usize::MAX),
            _ => (ordinal(row, 4, "n")?, 1),
        };
        let mut copied = 0;
        for captures in matches(cache.get(row.text(1), flags)?, text, start).skip(skipped).take(most) {
            let Some(whole) = captures.get(0) else { continue };
            append(out, &[&text[copied..whole.start()]])?;
            copied = whole.end();
            let mut template = row.text(2);
            while let Some((before, after)) = template.split_once('\\') {
                let (insert, used) = match after.bytes().next() {
                    Some(digit @ b'1'..=b'9') => {
                        (captures.get(usize::from(digit - b'0')).map_or("", |part| part.as_str()), 1)
                    }
                    Some(b'&') => (whole.as_str(), 1),
                    next => ("\\", usize::from(next == Some(b'\\'))),
                };
                append(out, &[before, insert])?;
                template = &after[used..];
            }
            append(out, &[template])?;
        }
        append(out, &[&text[copied..]])
    })
}

/// Rewrites a pattern of SIMILAR TO as a regular expression.
fn similar_to_escape(row: &Row, out: &mut String) -> Result<()> {
    let escape = escape_character(row.text_or(1, "\\"))?;
    let (mut is_escaped, mut brackets) = (false, 0u32);
    out.push_str("^(?:");
    for character in row.text(0).chars() {
        match character {
            _ if std::mem::take(&mut is_escaped) => out.extend(['\\', character]),
            _ if Some(character) == escape => is_escaped = true,
            '\\' => out.push_str(r"\\"),
            '[' | ']' => {
                brackets = if character == '[' { brackets + 1 } else { brackets.saturating_sub(1) };
                out.push(character);
            }
            _ if brackets > 0 => out.push(character),
            '%' => out.push_str(".*"),
            '_' => out.push('.'),
            '(' => out.push_str("(?:"),
            '.' | '^' | '$' => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out.push_str(")$");
    Ok(())
}
