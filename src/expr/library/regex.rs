//! The functions and operators that take a regular expression, and SIMILAR TO.

use std::ops::Range;

use super::Kernel::{Batch, Text};
use super::like::escape_character;
use super::text::append;
use super::types::*;
use super::{Call, Overload, Row, overload};
use crate::bail;
use crate::batch::Column;
use crate::expr::regex::{Options, Regex};
use crate::types::text::{byte_offset, same_bytes};
use crate::types::{Array, Record, Result, Value};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("~", &[TEXT, TEXT], BOOL, Batch(|call| test(call, "", true))),
    overload("~", &[CHAR, TEXT], BOOL, Batch(|call| test(call, "", true))),
    overload("!~", &[TEXT, TEXT], BOOL, Batch(|call| test(call, "", false))),
    overload("!~", &[CHAR, TEXT], BOOL, Batch(|call| test(call, "", false))),
    overload("~*", &[TEXT, TEXT], BOOL, Batch(|call| test(call, "i", true))),
    overload("~*", &[CHAR, TEXT], BOOL, Batch(|call| test(call, "i", true))),
    overload("!~*", &[TEXT, TEXT], BOOL, Batch(|call| test(call, "i", false))),
    overload("!~*", &[CHAR, TEXT], BOOL, Batch(|call| test(call, "i", false))),
    overload("regexp_like", &[TEXT, TEXT, TEXT], BOOL, Batch(|call| test(call, "", true))).optional(1).named(PLAIN),
    overload("regexp_replace", &[TEXT, TEXT, TEXT, TEXT], TEXT, Batch(replace))
        .optional(1)
        .named("string pattern replacement flags"),
    overload("regexp_replace", &[TEXT, TEXT, TEXT, INT4, INT4, TEXT], TEXT, Batch(replace))
        .optional(2)
        .named("string pattern replacement start N flags"),
    overload("regexp_count", &[TEXT, TEXT, INT4, TEXT], INT4, Batch(count))
        .optional(2)
        .named("string pattern start flags"),
    overload("regexp_substr", &[TEXT, TEXT, INT4, INT4, TEXT, INT4], TEXT, Batch(nth_text))
        .optional(4)
        .named("string pattern start N flags subexpr"),
    overload("regexp_instr", &[TEXT, TEXT, INT4, INT4, INT4, TEXT, INT4], INT4, Batch(nth_position))
        .optional(5)
        .named("string pattern start N endoption flags subexpr"),
    overload("regexp_match", &[TEXT, TEXT, TEXT], TEXT_ARRAY, Batch(first_groups)).optional(1).named(PLAIN),
    overload("regexp_matches", &[TEXT, TEXT, TEXT], ANY, Batch(all_groups))
        .optional(1)
        .named(PLAIN)
        .columns(&[("regexp_matches", TEXT_ARRAY)]),
    overload(
        "regexp_split_to_array",
        &[TEXT, TEXT, TEXT],
        TEXT_ARRAY,
        Batch(|call| split(call, "regexp_split_to_array")),
    )
    .optional(1)
    .named(PLAIN),
    overload("regexp_split_to_table", &[TEXT, TEXT, TEXT], TEXT, Batch(|call| split(call, "regexp_split_to_table")))
        .optional(1)
        .named(PLAIN)
        .returns_set(),
    overload("substring", &[TEXT, TEXT], TEXT, Batch(substring)),
    overload("substring", &[TEXT, TEXT, TEXT], TEXT, Batch(substring)),
    overload("similar_to_escape", &[TEXT, TEXT], TEXT, Text(similar_to_escape)).optional(1),
];

const PLAIN: &str = "string pattern flags";

/// The pattern last compiled, which is usually that of every row.
#[derive(Default)]
struct Cache(Option<(String, Options, Regex)>);

impl Cache {
    fn get(&mut self, pattern: &str, options: Options) -> Result<&Regex> {
        self.0.take_if(|entry| !same_bytes(entry.0.as_bytes(), pattern.as_bytes()) || entry.1 != options);
        match &mut self.0 {
            Some((.., regex)) => Ok(regex),
            empty => Ok(&empty.insert((pattern.to_owned(), options, Regex::new(pattern, options)?)).2),
        }
    }
}

/// Only two functions have a use for the flag `g`.
fn options(function: &str, flags: &str) -> Result<Options> {
    let mut options = Options::default();
    for flag in flags.chars() {
        match flag {
            'g' if matches!(function, "regexp_replace" | "regexp_matches") => {}
            'g' => bail!(INVALID_PARAMETER_VALUE, "{function}() does not support the \"global\" option"),
            _ if options.set(flag)? => {}
            _ => bail!(INVALID_PARAMETER_VALUE, "invalid regular expression option: \"{flag}\""),
        }
    }
    Ok(options)
}

fn test(call: &Call, flags: &'static str, wanted: bool) -> Result<Column> {
    let mut cache = Cache::default();
    call.bools(|row| {
        let regex = cache.get(row.text(1), options("regexp_like", row.text_or(2, flags))?)?;
        Ok(regex.is_match(row.text(0)) == wanted)
    })
}

fn text_or_null(text: Option<&str>) -> Value {
    text.map_or(Value::Null, |text| Value::Text(text.into()))
}

/// The first parenthesised part of the match, or else all of it. With an escape character, the pattern is SIMILAR TO's.
fn substring(call: &Call) -> Result<Column> {
    let mut cache = Cache::default();
    call.values(&mut |row| {
        let regex = match row.count() {
            2 => cache.get(row.text(1), Options::default())?,
            _ => cache.get(&from_similar(row.text(1), row.text(2))?, Options::default())?,
        };
        Ok(text_or_null(
            regex.find(row.text(0), 0).and_then(|found| regex.captures(row.text(0), found)[regex.groups.min(1)]),
        ))
    })
}

/// An argument that counts from 1, as a count from 0.
fn ordinal(row: &Row, argument: usize, name: &str) -> Result<usize> {
    match row.int_or(argument, 1) {
        value @ ..1 => bail!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"{name}\": {value}"),
        value => Ok(value as usize - 1),
    }
}

/// The successive matches from a character on. An empty match may follow straight on another.
fn matches<'a>(regex: &'a Regex, text: &'a str, start: usize) -> impl Iterator<Item = Range<usize>> {
    let mut from = (start == 0 || start <= text.chars().count()).then(|| byte_offset(text, start));
    std::iter::from_fn(move || {
        let found = regex.find(text, from?)?;
        let step = if found.is_empty() { text[found.end..].chars().next().map(char::len_utf8) } else { Some(0) };
        from = step.map(|step| found.end + step);
        Some(found)
    })
}

fn count(call: &Call) -> Result<Column> {
    let mut cache = Cache::default();
    call.ints(|row| {
        let regex = cache.get(row.text(1), options("regexp_count", row.text_or(3, ""))?)?;
        Ok(matches(regex, row.text(0), ordinal(row, 2, "start")?).count() as i64)
    })
}

/// What a group took of the nth match. The group's number follows the flags, which are the argument `flags`.
fn nth_match<'a>(row: &Row<'a>, cache: &mut Cache, function: &str, flags: usize) -> Result<Option<&'a str>> {
    let (start, skipped, number) = (ordinal(row, 2, "start")?, ordinal(row, 3, "n")?, row.int_or(flags + 1, 0));
    if number < 0 {
        bail!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"subexpr\": {number}");
    }
    let regex = cache.get(row.text(1), options(function, row.text_or(flags, ""))?)?;
    // Without a group in the pattern, the whole match counts as the first.
    let number = if number == 1 && regex.groups == 0 { 0 } else { number as usize };
    Ok(matches(regex, row.text(0), start)
        .nth(skipped)
        .and_then(|found| *regex.captures(row.text(0), found).get(number)?))
}

fn nth_text(call: &Call) -> Result<Column> {
    let mut cache = Cache::default();
    call.values(&mut |row| nth_match(row, &mut cache, "regexp_substr", 4).map(text_or_null))
}

fn nth_position(call: &Call) -> Result<Column> {
    let mut cache = Cache::default();
    call.ints(|row| {
        let (text, is_end) = (row.text(0), row.int_or(4, 0));
        if !matches!(is_end, 0 | 1) {
            bail!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"endoption\": {is_end}");
        }
        // What was taken is a slice of the text, so their addresses give its place.
        let place = |taken: &str| taken.as_ptr().addr() - text.as_ptr().addr() + taken.len() * is_end as usize;
        Ok(nth_match(row, &mut cache, "regexp_instr", 5)?
            .map_or(0, |taken| text[..place(taken)].chars().count() as i64 + 1))
    })
}

/// An array of what the groups took of a match, or of all of it if there are none.
fn groups(regex: &Regex, text: &str, found: Range<usize>) -> Result<Value> {
    let taken: Vec<_> = regex.captures(text, found).into_iter().skip(regex.groups.min(1)).map(text_or_null).collect();
    Ok(Array::new([taken.len()], taken)?.store(TEXT_ARRAY))
}

fn first_groups(call: &Call) -> Result<Column> {
    let mut cache = Cache::default();
    call.values(&mut |row| {
        let regex = cache.get(row.text(1), options("regexp_match", row.text_or(2, ""))?)?;
        regex.find(row.text(0), 0).map_or(Ok(Value::Null), |found| groups(regex, row.text(0), found))
    })
}

fn all_groups(call: &Call) -> Result<Column> {
    let mut cache = Cache::default();
    call.values(&mut |row| {
        let (text, flags) = (row.text(0), row.text_or(2, ""));
        let regex = cache.get(row.text(1), options("regexp_matches", flags)?)?;
        let found = matches(regex, text, 0).take(if flags.contains('g') { usize::MAX } else { 1 });
        row.list(
            found
                .map(|found| Ok(Record(vec![groups(regex, text, found)?]).store(row.element_type())))
                .collect::<Result<_>>()?,
        )
    })
}

/// An empty match does not split at either end of the text, or straight after another match.
fn split(call: &Call, function: &str) -> Result<Column> {
    let mut cache = Cache::default();
    call.values(&mut |row| {
        let regex = cache.get(row.text(1), options(function, row.text_or(2, ""))?)?;
        let (text, mut pieces, mut start) = (row.text(0), Vec::new(), 0);
        for found in matches(regex, text, 0) {
            if found.start < text.len() && found.end > start {
                pieces.push(Value::Text(text[start..found.start].into()));
                start = found.end;
            }
        }
        pieces.push(Value::Text(text[start..].into()));
        row.list(pieces)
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
        let (regex, mut copied) = (cache.get(row.text(1), options("regexp_replace", flags)?)?, 0);
        for found in matches(regex, text, start).skip(skipped).take(most) {
            append(out, &[&text[copied..found.start]])?;
            copied = found.end;
            let mut template = row.text(2);
            let captures = if template.contains('\\') { regex.captures(text, found) } else { Vec::new() };
            let taken = |group: u8| captures.get(usize::from(group)).copied().flatten().unwrap_or("");
            while let Some((before, after)) = template.split_once('\\') {
                let (insert, used) = match after.bytes().next() {
                    Some(digit @ b'1'..=b'9') => (taken(digit - b'0'), 1),
                    Some(b'&') => (taken(0), 1),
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

fn similar_to_escape(row: &Row, out: &mut String) -> Result<()> {
    append(out, &[&from_similar(row.text(0), row.text_or(1, "\\"))?])
}

/// Rewrites a pattern of SIMILAR TO as a regular expression. What stands between two escaped quotes is its group.
fn from_similar(pattern: &str, escape: &str) -> Result<String> {
    let (escape, mut out) = (escape_character(escape)?, "^(?:".to_owned());
    let (mut is_escaped, mut brackets, mut members_start) = (false, 0u32, 0);
    let mut separators = ["){1,1}?(", "){1,1}(?:"].into_iter();
    for character in pattern.chars() {
        match character {
            '"' if is_escaped && brackets == 0 => {
                let Some(separator) = separators.next() else {
                    bail!(
                        INVALID_USE_OF_ESCAPE_CHARACTER,
                        "SQL regular expression may not contain more than two escape-double-quote separators"
                    )
                };
                out.push_str(separator);
            }
            _ if is_escaped => out.extend(['\\', character]),
            _ if Some(character) == escape => {}
            '\\' => out.push_str(r"\\"),
            '[' => {
                out.push('[');
                members_start = if brackets == 0 { out.len() } else { members_start };
                brackets += 1;
            }
            _ if brackets > 0 => {
                // A bracket that comes first is a member.
                brackets -= u32::from(character == ']' && !matches!(&out[members_start..], "" | "^"));
                out.push(character);
            }
            '%' => out.push_str(".*"),
            '_' => out.push('.'),
            '(' => out.push_str("(?:"),
            '.' | '^' | '$' => out.extend(['\\', character]),
            _ => out.push(character),
        }
        is_escaped = !is_escaped && Some(character) == escape;
    }
    Ok(out + ")$")
}
