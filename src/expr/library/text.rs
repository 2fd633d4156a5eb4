//! Functions of text, in the C collation: lengths count characters, and only ASCII letters change case.

use std::fmt::Write;

use arrow_array::PrimitiveArray;

use super::Kernel::{Batch, Bool, Int, Text};
use super::types::*;
use super::{Kernel, Overload, Row, overload};
use crate::bail;
use crate::batch::{Column, reserve_text, visible_bytes, with_case};
use crate::expr::{quote_ident, quote_literal};
use crate::types::text::{byte_offset, count_characters, find_byte, push, same_bytes};
use crate::types::{Error, Result, SqlState, Type, Value};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("||", &[TEXT, TEXT], TEXT, Text(|row, out| append(out, &[row.text(0), row.text(1)]))),
    overload("concat", &[ANY], TEXT, Text(|row, out| join(row, 0, "", out))).variadic().sees_nulls().stable(),
    overload("concat_ws", &[TEXT, ANY], TEXT, Kernel::Value(concat_ws)).variadic().sees_nulls().stable(),
    overload("format", &[TEXT, ANY], TEXT, Kernel::Value(format)).optional(1).variadic().sees_nulls().stable(),
    overload("length", &[TEXT], INT4, LENGTH),
    overload("char_length", &[TEXT], INT4, LENGTH),
    overload("character_length", &[TEXT], INT4, LENGTH),
    overload("octet_length", &[TEXT], INT4, OCTET_LENGTH),
    overload("octet_length", &[CHAR], INT4, OCTET_LENGTH),
    overload("bit_length", &[TEXT], INT4, Int(|row| Ok(row.text(0).len() as i64 * 8))),
    overload("upper", &[TEXT], TEXT, Batch(|call| Ok(Column::Text(with_case(call.text_array(0), true))))),
    overload("lower", &[TEXT], TEXT, LOWER),
    overload("casefold", &[TEXT], TEXT, LOWER),
    overload("initcap", &[TEXT], TEXT, Text(initcap)),
    overload("substr", &[TEXT, INT4, INT4], TEXT, Text(substring)).optional(1),
    overload("substring", &[TEXT, INT4, INT4], TEXT, Text(substring)).optional(1),
    overload("overlay", &[TEXT, TEXT, INT4, INT4], TEXT, Text(overlay)).optional(1),
    overload("left", &[TEXT, INT4], TEXT, Text(|row, out| append(out, &[split_at(row.text(0), row.int(1)).0]))),
    overload("right", &[TEXT, INT4], TEXT, Text(right)),
    overload("strpos", &[TEXT, TEXT], INT4, POSITION),
    overload("position", &[TEXT, TEXT], INT4, POSITION),
    overload("starts_with", &[TEXT, TEXT], BOOL, STARTS_WITH),
    overload("^@", &[TEXT, TEXT], BOOL, STARTS_WITH),
    overload("btrim", &[TEXT, TEXT], TEXT, Text(|row, out| trim(row, true, true, out))).optional(1),
    overload("ltrim", &[TEXT, TEXT], TEXT, Text(|row, out| trim(row, true, false, out))).optional(1),
    overload("rtrim", &[TEXT, TEXT], TEXT, Text(|row, out| trim(row, false, true, out))).optional(1),
    overload("lpad", &[TEXT, INT4, TEXT], TEXT, Text(|row, out| pad(row, true, out))).optional(1),
    overload("rpad", &[TEXT, INT4, TEXT], TEXT, Text(|row, out| pad(row, false, out))).optional(1),
    overload("repeat", &[TEXT, INT4], TEXT, Text(|row, out| repeat(row.text(0), row.int(1), out))),
    overload("reverse", &[TEXT], TEXT, Text(reverse)),
    overload("replace", &[TEXT, TEXT, TEXT], TEXT, Text(replace)),
    overload("translate", &[TEXT, TEXT, TEXT], TEXT, Text(translate)),
    overload("split_part", &[TEXT, TEXT, INT4], TEXT, Text(split_part)),
    overload("string_to_array", &[TEXT, TEXT, TEXT], TEXT_ARRAY, Kernel::Value(split)).optional(1).sees_nulls(),
    overload("string_to_table", &[TEXT, TEXT, TEXT], TEXT, Kernel::Value(split)).optional(1).sees_nulls().returns_set(),
    overload("ascii", &[TEXT], INT4, Int(|row| Ok(row.text(0).chars().next().map_or(0, u32::from).into()))),
    overload("chr", &[INT4], TEXT, Text(chr)),
    overload("md5", &[TEXT], TEXT, Text(|row, out| super::bytea::md5(row.text(0).as_bytes(), out))),
    overload("to_hex", &[INT4], TEXT, Text(|row, out| print(out, format_args!("{:x}", row.int(0) as i32)))),
    overload("to_hex", &[INT8], TEXT, Text(|row, out| print(out, format_args!("{:x}", row.int(0))))),
    overload("to_oct", &[INT4], TEXT, Text(|row, out| print(out, format_args!("{:o}", row.int(0) as i32)))),
    overload("to_oct", &[INT8], TEXT, Text(|row, out| print(out, format_args!("{:o}", row.int(0))))),
    overload("to_bin", &[INT4], TEXT, Text(|row, out| print(out, format_args!("{:b}", row.int(0) as i32)))),
    overload("to_bin", &[INT8], TEXT, Text(|row, out| print(out, format_args!("{:b}", row.int(0))))),
    overload("quote_ident", &[TEXT], TEXT, Text(|row, out| append(out, &[&quote_ident(row.text(0))]))),
    overload("quote_literal", &[ANY], TEXT, QUOTE),
    overload("quote_nullable", &[ANY], TEXT, QUOTE).sees_nulls(),
];

const LOWER: Kernel = Batch(|call| Ok(Column::Text(with_case(call.text_array(0), false))));
const LENGTH: Kernel = Batch(|call| {
    let array = call.text_array(0);
    if !visible_bytes(array).is_ascii() {
        return call.ints(|row| Ok(length(row.text(0))));
    }
    let lengths = array.value_offsets().iter().zip(&array.value_offsets()[1..]).map(|(start, end)| end - start);
    Ok(Column::Int32(PrimitiveArray::new(lengths.collect(), call.nulls.clone())))
});
const OCTET_LENGTH: Kernel = Int(|row| Ok(row.text(0).len() as i64));
const STARTS_WITH: Kernel = Bool(|row| Ok(row.text(0).starts_with(row.text(1))));
const POSITION: Kernel = Int(|row| {
    Ok(split_once(row.text(0), row.text(1)).map_or(row.text(1).is_empty().into(), |(before, _)| length(before) + 1))
});
const QUOTE: Kernel = Text(|row, out| match row.value(0) {
    // These two go by way of a cast to text, rather than the output function.
    Value::Bool(value) => print(out, format_args!("'{value}'")),
    Value::Text(text) if row.call.types[0].base() == CHAR => append(out, &[&quote_literal(text.trim_end_matches(' '))]),
    _ => append(out, &[&literal_or_null(row, 0)]),
});

#[inline(never)]
pub(super) fn append(out: &mut String, pieces: &[&str]) -> Result<()> {
    for piece in pieces.iter().filter(|piece| !piece.is_empty()) {
        if piece.len() > out.capacity() - out.len() {
            reserve_text(out, pieces.iter().map(|piece| piece.len() as u64).sum())?;
        }
        push(out, piece);
    }
    Ok(())
}

fn print(out: &mut String, arguments: std::fmt::Arguments) -> Result<()> {
    out.write_fmt(arguments).map_err(|_| Error::internal("text could not be written"))
}

fn length(text: &str) -> i64 {
    count_characters(text) as i64
}

/// Splits after so many characters, counted from the end if negative.
fn split_at(text: &str, characters: i64) -> (&str, &str) {
    let characters = if characters < 0 { (length(text) + characters).max(0) } else { characters };
    text.split_at(byte_offset(text, usize::try_from(characters).unwrap_or(usize::MAX)))
}

fn right(row: &Row, out: &mut String) -> Result<()> {
    append(out, &[if row.int(1) == 0 { "" } else { split_at(row.text(0), -row.int(1)).1 }])
}

fn substring(row: &Row, out: &mut String) -> Result<()> {
    let (start, count) = (row.int(1), row.int_or(2, 1 << 40));
    if count < 0 {
        bail!(SUBSTRING_ERROR, "negative substring length not allowed");
    }
    let (text, end) = (row.text(0), (start + count - 1).clamp(0, i32::MAX.into()) as usize);
    let head = &text[..byte_offset(text, end)];
    append(out, &[&head[byte_offset(head, start.max(1) as usize - 1)..]])
}

fn overlay(row: &Row, out: &mut String) -> Result<()> {
    let (text, insert, start) = (row.text(0), row.text(1), row.int(2));
    if start <= 0 {
        bail!(SUBSTRING_ERROR, "negative substring length not allowed");
    }
    let resume = (start - 1 + row.int_or(3, length(insert))).max(0);
    append(out, &[split_at(text, start - 1).0, insert, split_at(text, resume).1])
}

fn initcap(row: &Row, out: &mut String) -> Result<()> {
    let start = out.len();
    append(out, &[row.text(0)])?;
    let text = &mut out[start..];
    text.make_ascii_lowercase();
    for at in 0..text.len() {
        let starts_word = at == 0 || !text.as_bytes()[at - 1].is_ascii_alphanumeric();
        if let Some(letter) = text.get_mut(at..=at).filter(|_| starts_word) {
            letter.make_ascii_uppercase();
        }
    }
    Ok(())
}

fn trim(row: &Row, start: bool, end: bool, out: &mut String) -> Result<()> {
    let (text, unwanted) = (row.text(0), row.text_or(1, " "));
    let text = if start { text.trim_start_matches(|c| unwanted.contains(c)) } else { text };
    append(out, &[if end { text.trim_end_matches(|c| unwanted.contains(c)) } else { text }])
}

fn repeat(text: &str, times: i64, out: &mut String) -> Result<()> {
    let bytes = text.len() as u64 * times.max(0) as u64;
    reserve_text(out, bytes)?;
    let (start, end) = (out.len(), out.len() + bytes as usize);
    out.push_str(if bytes > 0 { text } else { "" });
    while out.len() < end {
        out.extend_from_within(start..out.len().min(start + end - out.len()));
    }
    Ok(())
}

fn pad(row: &Row, on_left: bool, out: &mut String) -> Result<()> {
    let (width, fill) = (row.int(1).max(0), row.text_or(2, " "));
    let text = split_at(row.text(0), width).0;
    let (missing, fill_length) = (width - length(text), length(fill).max(1));
    append(out, &[if on_left { "" } else { text }])?;
    repeat(fill, missing / fill_length, out)?;
    append(out, &[split_at(fill, missing % fill_length).0, if on_left { text } else { "" }])
}

fn reverse(row: &Row, out: &mut String) -> Result<()> {
    out.extend(row.text(0).chars().rev());
    Ok(())
}

fn replace(row: &Row, out: &mut String) -> Result<()> {
    let (mut rest, from, to) = (row.text(0), row.text(1), row.text(2));
    while let Some((before, after)) = split_once(rest, from) {
        append(out, &[before, to])?;
        rest = after;
    }
    append(out, &[rest])
}

/// Most separators are one character, and are found before a general search would have been set up.
#[inline(always)]
fn split_once<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    match separator.as_bytes() {
        [] => None,
        [only] => find_byte(text.as_bytes(), *only).map(|at| (&text[..at], &text[at + 1..])),
        _ => split_at_long(text, separator),
    }
}

/// Looks for the separator's first byte, unless that keeps coming without the rest.
fn split_at_long<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let mut at = 0;
    for _ in 0..8 {
        at += find_byte(&text.as_bytes()[at..], separator.as_bytes()[0])?;
        if same_bytes(text.as_bytes()[at..].get(..separator.len())?, separator.as_bytes()) {
            return Some((&text[..at], &text[at + separator.len()..]));
        }
        at += 1;
    }
    text.split_once(separator)
}

fn translate(row: &Row, out: &mut String) -> Result<()> {
    let (from, to) = (row.text(1), row.text(2));
    let translated = |c| from.chars().position(|other| other == c).map_or(Some(c), |place| to.chars().nth(place));
    out.extend(row.text(0).chars().filter_map(translated));
    Ok(())
}

fn split_part(row: &Row, out: &mut String) -> Result<()> {
    let (text, separator, place) = (row.text(0), row.text(1), row.int(2));
    let part = match place {
        0 => bail!(INVALID_PARAMETER_VALUE, "field position must not be zero"),
        _ if separator.is_empty() => (place.abs() == 1).then_some(text),
        1.. => (1..place)
            .try_fold(text, |rest, _| Some(split_once(rest, separator)?.1))
            .map(|rest| split_once(rest, separator).map_or(rest, |parts| parts.0)),
        _ => usize::try_from(text.split(separator).count() as i64 + place)
            .ok()
            .and_then(|n| text.split(separator).nth(n)),
    };
    append(out, &[part.unwrap_or("")])
}

fn chr(row: &Row, out: &mut String) -> Result<()> {
    match (row.int(0), char::from_u32(row.int(0) as u32)) {
        (..0, _) => bail!(INVALID_PARAMETER_VALUE, "character number must be positive"),
        (0, _) => bail!(PROGRAM_LIMIT_EXCEEDED, "null character not permitted"),
        (code @ 0x11_0000.., _) => bail!(PROGRAM_LIMIT_EXCEEDED, "requested character too large for encoding: {code}"),
        (code, None) => bail!(PROGRAM_LIMIT_EXCEEDED, "requested character not valid for encoding: {code}"),
        (_, Some(character)) => out.push(character),
    }
    Ok(())
}

/// Without a separator each character is a piece. A piece that equals the third argument is NULL.
fn split(row: &Row) -> Result<Value> {
    if row.is_null(0) {
        return Ok(Value::Null);
    }
    let text = row.text(0);
    let pieces = match (!row.is_null(1)).then(|| row.text(1)) {
        _ if text.is_empty() => Vec::new(),
        None => text.split_inclusive(|_| true).collect(),
        Some("") => vec![text],
        Some(separator) => text.split(separator).collect(),
    };
    let null = (row.count() > 2 && !row.is_null(2)).then(|| row.text(2));
    row.list(
        pieces
            .into_iter()
            .map(|piece| if Some(piece) == null { Value::Null } else { Value::Text(piece.into()) })
            .collect(),
    )
}

/// Appends the arguments from `first` on that are not NULL.
fn join(row: &Row, first: usize, separator: &str, out: &mut String) -> Result<()> {
    for (written, argument) in (first..row.count()).filter(|&argument| !row.is_null(argument)).enumerate() {
        if written > 0 && !separator.is_empty() {
            append(out, &[separator])?;
        }
        match row.call.types[argument] {
            Type::Text | Type::Varchar(_) | Type::Char(_) => append(out, &[row.text(argument)])?,
            _ => row.write(argument, out),
        }
    }
    Ok(())
}

fn concat_ws(row: &Row) -> Result<Value> {
    let mut out = String::new();
    join(row, 1, row.text(0), &mut out)?;
    Ok(if row.is_null(0) { Value::Null } else { Value::Text(out) })
}

fn printed(row: &Row, argument: usize) -> Option<String> {
    let mut text = String::new();
    row.write(argument, &mut text);
    (!row.is_null(argument)).then_some(text)
}

fn literal_or_null(row: &Row, argument: usize) -> String {
    printed(row, argument).map_or_else(|| "NULL".to_owned(), |text| quote_literal(&text))
}

/// Each specifier is `%[position$][-][width]type`.
fn format(row: &Row) -> Result<Value> {
    if row.is_null(0) {
        return Ok(Value::Null);
    }
    let bad = |message: String| {
        Error::new(SqlState::INVALID_PARAMETER_VALUE, message).with_hint("For a single \"%\" use \"%%\".")
    };
    let (mut rest, mut out, mut next) = (row.text(0), String::new(), 1);
    while let Some((before, after)) = rest.split_once('%') {
        out.push_str(before);
        rest = after;
        if let Some(after) = rest.strip_prefix('%') {
            out.push('%');
            rest = after;
            continue;
        }
        let position = take_position(&mut rest);
        let on_right = rest.starts_with('-');
        rest = rest.trim_start_matches('-');
        let mut take_argument = |position: Option<usize>| {
            let argument = position.unwrap_or(next);
            next = argument + 1;
            match argument {
                0 => bail!(INVALID_PARAMETER_VALUE, "format specifies argument 0, but arguments are numbered from 1"),
                _ if argument >= row.count() => bail!(INVALID_PARAMETER_VALUE, "too few arguments for format()"),
                _ => Ok(argument),
            }
        };
        let width = match rest.strip_prefix('*') {
            Some(after) => {
                rest = after;
                let width = printed(row, take_argument(take_position(&mut rest))?);
                width.map_or(Ok(0), |width| crate::types::integer::parse(&width, INT4))?
            }
            None => take_number(&mut rest).unwrap_or(0) as i64,
        };
        let text = match rest.chars().next() {
            Some('s') => printed(row, take_argument(position)?).unwrap_or_default(),
            Some('L') => literal_or_null(row, take_argument(position)?),
            Some('I') => match printed(row, take_argument(position)?) {
                Some(name) => quote_ident(&name),
                None => bail!(NULL_VALUE_NOT_ALLOWED, "null values cannot be formatted as an SQL identifier"),
            },
            Some(other) => return Err(bad(format!("unrecognized format() type specifier \"{other}\""))),
            None => return Err(bad("unterminated format() type specifier".to_owned())),
        };
        rest = &rest[1..];
        let (before, after) = if on_right || width < 0 { (text.as_str(), "") } else { ("", text.as_str()) };
        append(&mut out, &[before])?;
        repeat(" ", width.abs() - length(&text), &mut out)?;
        append(&mut out, &[after])?;
    }
    Ok(Value::Text(out + rest))
}

fn take_number(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(i32::MAX) as usize)
}

/// Takes `3$`, if that comes next.
fn take_position(rest: &mut &str) -> Option<usize> {
    let mut after = *rest;
    let position = take_number(&mut after)?;
    *rest = after.strip_prefix('$')?;
    Some(position)
}
