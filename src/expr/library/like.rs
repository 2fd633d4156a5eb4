//! LIKE and ILIKE.

use std::borrow::Cow;

use arrow_array::{Array, BooleanArray, StringArray};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use memchr::memmem::Finder;

use super::types::*;
use super::{Call, Kernel, Overload, Row, overload};
use crate::bail;
use crate::batch::{Column, pack_pairs};
use crate::types::{Error, Result, SqlState};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("~~", &[TEXT, TEXT], BOOL, LIKE),
    overload("~~", &[CHAR, TEXT], BOOL, LIKE),
    overload("!~~", &[TEXT, TEXT], BOOL, NOT_LIKE),
    overload("!~~", &[CHAR, TEXT], BOOL, NOT_LIKE),
    overload("~~*", &[TEXT, TEXT], BOOL, ILIKE),
    overload("~~*", &[CHAR, TEXT], BOOL, ILIKE),
    overload("!~~*", &[TEXT, TEXT], BOOL, NOT_ILIKE),
    overload("!~~*", &[CHAR, TEXT], BOOL, NOT_ILIKE),
    overload("like_escape", &[TEXT, TEXT], TEXT, Kernel::Text(like_escape)),
];

const LIKE: Kernel = Kernel::Batch(|call| like(call, false, true));
const NOT_LIKE: Kernel = Kernel::Batch(|call| like(call, false, false));
const ILIKE: Kernel = Kernel::Batch(|call| like(call, true, true));
const NOT_ILIKE: Kernel = Kernel::Batch(|call| like(call, true, false));

fn like(call: &Call, ignores_case: bool, wanted: bool) -> Result<Column> {
    let fold = |bytes| if ignores_case { Cow::Owned(<[u8]>::to_ascii_lowercase(bytes)) } else { Cow::Borrowed(bytes) };
    if let (Column::Text(texts), Column::Text(patterns)) = (&*call.arguments[0], &*call.arguments[1])
        && patterns.len() == 1
        && let pattern @ Pattern { is_unfinished: false, .. } = Pattern::new(patterns.value(0), ignores_case)
    {
        let data = fold(crate::batch::visible_bytes(texts));
        let found = pattern.matches_all(texts, &data);
        return Ok(Column::Bool(BooleanArray::new(if wanted { found } else { !&found }, call.nulls.clone())));
    }
    call.bools(|row| {
        let text = if ignores_case { row.text(0).to_ascii_lowercase().into() } else { Cow::from(row.text(0)) };
        let pattern = Pattern::new(row.text(1), ignores_case);
        match pattern.matches(text.as_bytes()) {
            true if pattern.is_unfinished => {
                bail!(INVALID_ESCAPE_SEQUENCE, "LIKE pattern must not end with escape character")
            }
            found => Ok(found == wanted),
        }
    })
}

/// Stands for `_` in a segment. No UTF-8 text holds this byte.
const ANY_CHARACTER: u8 = 0xFF;

/// What lies between one `%` and the next.
struct Segment {
    bytes: Vec<u8>,
    has_wildcard: bool,
}

struct Pattern {
    first: Segment,
    /// With a searcher for each that has no wildcard.
    middle: Vec<(Segment, Option<Finder<'static>>)>,
    /// `None` if there is no `%`.
    last: Option<Segment>,
    /// It ends in an escape character. As in PostgreSQL, that is an error only for a text that gets so far.
    is_unfinished: bool,
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

impl Segment {
    /// What follows the segment, if the text begins with it.
    #[inline]
    fn strip_from_start<'a>(&self, mut text: &'a [u8]) -> Option<&'a [u8]> {
        for &expected in &self.bytes {
            let (&byte, rest) = text.split_first()?;
            text = match expected {
                ANY_CHARACTER => &rest[rest.iter().take_while(|&&byte| is_continuation(byte)).count()..],
                _ if byte == expected => rest,
                _ => return None,
            };
        }
        Some(text)
    }

    #[inline]
    fn strip_from_end<'a>(&self, mut text: &'a [u8]) -> Option<&'a [u8]> {
        for &expected in self.bytes.iter().rev() {
            text = match expected {
                ANY_CHARACTER => &text[..text.iter().rposition(|&byte| !is_continuation(byte))?],
                _ => text.split_last().filter(|(byte, _)| **byte == expected)?.1,
            };
        }
        Some(text)
    }
}

impl Pattern {
    fn new(pattern: &str, ignores_case: bool) -> Pattern {
        let mut pieces = Vec::new();
        let (mut piece, mut is_unfinished) = (Vec::new(), false);
        let mut bytes = pattern.bytes().map(|byte| if ignores_case { byte.to_ascii_lowercase() } else { byte });
        while let Some(byte) = bytes.next() {
            match byte {
                b'%' => pieces.push(std::mem::take(&mut piece)),
                b'_' => piece.push(ANY_CHARACTER),
                b'\\' => match bytes.next() {
                    Some(escaped) => piece.push(escaped),
                    None => {
                        piece.push(ANY_CHARACTER);
                        pieces.push(std::mem::take(&mut piece));
                        is_unfinished = true;
                    }
                },
                _ => piece.push(byte),
            }
        }
        let segment = |bytes: Vec<u8>| Segment { has_wildcard: bytes.contains(&ANY_CHARACTER), bytes };
        let mut segments = pieces.into_iter().map(segment);
        let Some(first) = segments.next() else {
            return Pattern { first: segment(piece), middle: Vec::new(), last: None, is_unfinished };
        };
        let searchable = |segment: Segment| {
            let finder = (!segment.has_wildcard).then(|| Finder::new(&segment.bytes).into_owned());
            (segment, finder)
        };
        let middle = segments.filter(|segment| !segment.bytes.is_empty()).map(searchable).collect();
        Pattern { first, middle, last: Some(segment(piece)), is_unfinished }
    }

    /// Each middle segment may as well match at its first chance, so nothing is ever tried again.
    #[inline]
    fn matches(&self, text: &[u8]) -> bool {
        let Some(rest) = self.first.strip_from_start(text) else { return false };
        let Some(last) = &self.last else { return rest.is_empty() };
        let after = |rest, (segment, finder): &(Segment, Option<Finder>)| match finder {
            Some(finder) => finder.find(rest).map(|start| &rest[start + segment.bytes.len()..]),
            None => (0..rest.len())
                .filter(|&start| !is_continuation(rest[start]))
                .find_map(|start| segment.strip_from_start(&rest[start..])),
        };
        last.strip_from_end(rest).and_then(|rest| self.middle.iter().try_fold(rest, after)).is_some()
    }

    /// `data` holds the visible bytes of the texts.
    fn matches_all(&self, texts: &StringArray, data: &[u8]) -> BooleanBuffer {
        let offsets = texts.value_offsets();
        let place = |offset: i32| (offset - offsets[0]) as usize;
        let finder = self.middle.iter().find_map(|(_, finder)| finder.as_ref());
        let Some(finder) = finder.filter(|_| self.first.bytes.is_empty()) else {
            let matches = |start, end| self.matches(&data[place(start)..place(end)]);
            return pack_pairs(&offsets[..texts.len()], &offsets[1..], matches);
        };
        // One SIMD search runs through all the rows, and only those that it stops in are looked at.
        let is_whole_pattern = self.middle.len() == 1 && self.last.as_ref().is_some_and(|last| last.bytes.is_empty());
        let mut found = BooleanBufferBuilder::new(texts.len());
        found.append_n(texts.len(), false);
        let mut row = 0;
        while let Some(distance) = finder.find(&data[place(offsets[row])..]) {
            let hit = place(offsets[row]) + distance;
            row += offsets[row + 1..].iter().take_while(|&&end| place(end) <= hit).count();
            let (start, end) = (place(offsets[row]), place(offsets[row + 1]));
            if hit + finder.needle().len() <= end && (is_whole_pattern || self.matches(&data[start..end])) {
                found.set_bit(row, true);
            }
            row += 1;
        }
        found.finish()
    }
}

/// The one character of an ESCAPE clause, if it is not empty.
pub(super) fn escape_character(escape: &str) -> Result<Option<char>> {
    if escape.chars().nth(1).is_some() {
        return Err(Error::new(SqlState::INVALID_ESCAPE_SEQUENCE, "invalid escape string")
            .with_hint("Escape string must be empty or one character."));
    }
    Ok(escape.chars().next())
}

/// Rewrites a pattern so that its escape character is the backslash.
fn like_escape(row: &Row, out: &mut String) -> Result<()> {
    let escape = escape_character(row.text(1))?;
    let mut is_escaped = false;
    for character in row.text(0).chars() {
        let escapes = Some(character) == escape && !is_escaped;
        if character == '\\' && !escapes && !is_escaped {
            out.push('\\');
        }
        out.push(if escapes { '\\' } else { character });
        is_escaped = escapes;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_definition(text: &[char], pattern: &[char]) -> bool {
        match pattern {
            [] => text.is_empty(),
            ['%', rest @ ..] => (0..=text.len()).any(|skipped| by_definition(&text[skipped..], rest)),
            [first, rest @ ..] => {
                text.first().is_some_and(|c| *first == '_' || c == first) && by_definition(&text[1..], rest)
            }
        }
    }

    fn all_words(alphabet: &[char], longest: u32) -> Vec<Vec<char>> {
        let size = alphabet.len();
        let word = |length, number: usize| (0..length).map(|place| alphabet[number / size.pow(place) % size]).collect();
        (0..=longest).flat_map(|length| (0..size.pow(length)).map(move |number| word(length, number))).collect()
    }

    #[test]
    fn every_short_pattern_matches_by_the_definition() {
        let words = all_words(&['a', 'é'], 5);
        let texts = StringArray::from_iter_values(words.iter().map(String::from_iter)).slice(2, words.len() - 2);
        for pattern in all_words(&['a', 'é', '%', '_'], 5) {
            let compiled = Pattern::new(&String::from_iter(&pattern), false);
            let found = compiled.matches_all(&texts, crate::batch::visible_bytes(&texts));
            assert!(found.iter().eq(words[2..].iter().map(|word| by_definition(word, &pattern))), "{pattern:?}");
        }
    }
}
