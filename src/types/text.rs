//! `text`, `varchar(n)` and `char(n)`, and quick ways to compare and copy text.

use std::cmp::Ordering;
use std::mem::MaybeUninit;

use super::{Category, Definition, Kind, Result, Storage, Type, Value, key};
use crate::bail;

pub const UNKNOWN: Definition = Definition { name: "unknown", category: Category::Unknown, ..Definition::PLAIN };
pub const TEXT: Definition = Definition { name: "text", category: Category::Text, ..Definition::PLAIN };
/// A type that fanin lacks. Its values are kept as they were written.
pub const OPAQUE: Definition = Definition { name: "opaque", is_ordered: false, ..Definition::PLAIN };
pub const CHAR: Definition =
    Definition { name: "bpchar", long_name: Some("character"), storage: Storage::PaddedText, ..VARCHAR };
pub const VARCHAR: Definition = Definition {
    name: "varchar",
    long_name: Some("character varying"),
    check_parameters: check_length,
    input: |text, ty, _| {
        let mut fitted = String::new();
        fit(text, ty, false, &mut fitted).map(|()| Value::Text(fitted))
    },
    ..TEXT
};

fn check_length(kind: Kind, parameters: &[i64]) -> Result<()> {
    const MAX_LENGTH: i64 = 10_485_760;
    let name = if kind == Kind::Char { "char" } else { "varchar" };
    match parameters {
        [1..=MAX_LENGTH] => Ok(()),
        [..1] => bail!(INVALID_PARAMETER_VALUE, "length for type {name} must be at least 1"),
        [_] => bail!(INVALID_PARAMETER_VALUE, "length for type {name} cannot exceed {MAX_LENGTH}"),
        _ => bail!(INVALID_PARAMETER_VALUE, "invalid type modifier"),
    }
}

impl Storage {
    /// The part of stored text that decides its order and its equality.
    #[inline(always)]
    pub fn compared(self, text: &str) -> &str {
        if self == Storage::Text { text } else { self.trimmed(text) }
    }

    fn trimmed(self, text: &str) -> &str {
        match self {
            Storage::PaddedText => unpad(text),
            Storage::KeyedText => key::split(text).0,
            _ => text,
        }
    }
}

/// A `char(n)` value without the spaces that pad it.
pub fn unpad(text: &str) -> &str {
    &text[..unpad_bytes(text.as_bytes()).len()]
}

#[inline]
pub fn unpad_bytes(mut bytes: &[u8]) -> &[u8] {
    while let Some((rest, last)) = bytes.split_last_chunk() {
        let others = u64::from_le_bytes(*last) ^ u64::from_le_bytes([b' '; 8]);
        if others != 0 {
            return &bytes[..bytes.len() - others.leading_zeros() as usize / 8];
        }
        bytes = rest;
    }
    while let [rest @ .., b' '] = bytes {
        bytes = rest;
    }
    bytes
}

/// `a.cmp(b)`, eight bytes at a time. WebAssembly's `memcmp` takes one.
#[inline(always)]
pub fn compare_bytes(a: &[u8], b: &[u8]) -> Ordering {
    match (a.first(), b.first()) {
        (Some(a), Some(b)) if a != b => a.cmp(b),
        _ => compare_words(a, b),
    }
}

fn compare_words(a: &[u8], b: &[u8]) -> Ordering {
    let mut same = 0;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        if a != b {
            return u64::from_be_bytes(*a).cmp(&u64::from_be_bytes(*b));
        }
        same += 8;
    }
    a[same..].iter().cmp(&b[same..])
}

/// `a == b`, likewise, and quickest where that is so.
#[inline(always)]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    let differing = |a: &[u8; 8], b: &[u8; 8]| u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
    let (Some(a_end), Some(b_end)) = (a.last_chunk(), b.last_chunk()) else { return a.iter().eq(b) };
    let mut words = a.as_chunks().0.iter().zip(b.as_chunks().0);
    a.len() == b.len() && differing(a_end, b_end) == 0 && words.all(|(a, b)| differing(a, b) == 0)
}

/// Copies `bytes` into spare capacity of the same length.
#[inline(always)]
pub fn fill(room: &mut [MaybeUninit<u8>], bytes: &[u8]) {
    // SAFETY: the two types have the same layout, and the slice is only read.
    room.copy_from_slice(unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) });
}

/// Appends text. In WebAssembly a copy of unknown size is a call out of the module, and several times slower than the
/// few fixed copies that cover a short text.
#[inline(never)]
pub fn push(out: &mut String, text: &str) {
    #[inline(always)]
    fn copy_ends<const N: usize>(source: &[u8], bytes: &mut Vec<u8>) {
        let (room, last) = (&mut bytes.spare_capacity_mut()[..source.len()], source.len() - N);
        fill(&mut room[..N], &source[..N]);
        fill(&mut room[last..][..N], &source[last..][..N]);
        // SAFETY: the text is at most twice as long as one copy, so the two have covered it.
        unsafe { bytes.set_len(bytes.len() + source.len()) }
    }
    if out.capacity() - out.len() < text.len() {
        out.reserve(text.len());
    }
    // SAFETY: every arm appends exactly the bytes of `text`, and none can panic half way.
    let (bytes, source) = (unsafe { out.as_mut_vec() }, text.as_bytes());
    match source.len() {
        0 => {}
        1 => copy_ends::<1>(source, bytes),
        2..=4 => copy_ends::<2>(source, bytes),
        5..=8 => copy_ends::<4>(source, bytes),
        9..=16 => copy_ends::<8>(source, bytes),
        17..=32 => copy_ends::<16>(source, bytes),
        33..=64 => copy_ends::<32>(source, bytes),
        _ => bytes.extend_from_slice(source),
    }
}

/// Where a byte first comes. It reads eight at a time, and in short text ends before a general search has been set up.
#[inline(always)]
pub fn find_byte(bytes: &[u8], wanted: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let (words, rest) = bytes.as_chunks::<8>();
    for (number, word) in words.iter().enumerate() {
        let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(wanted));
        let zeros = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        if zeros != 0 {
            return Some(8 * number + zeros.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|byte| *byte == wanted).map(|at| 8 * words.len() + at)
}

/// Drops the white space that input functions ignore.
pub fn trim_space(text: &str) -> &str {
    text.trim_matches(|c| matches!(c, ' ' | '\t'..='\r'))
}

/// Reads whole words, of which the last may overlap the one before.
#[inline(always)]
fn is_ascii(bytes: &[u8]) -> bool {
    let Some(last) = bytes.last_chunk() else { return bytes.iter().all(u8::is_ascii) };
    let bits =
        bytes.as_chunks().0.iter().fold(u64::from_le_bytes(*last), |bits, word| bits | u64::from_le_bytes(*word));
    bits & 0x8080_8080_8080_8080 == 0
}

/// `chars().count()`, which is slow to start. Each byte that is not `10xxxxxx` begins a character.
pub fn count_characters(text: &str) -> usize {
    if is_ascii(text.as_bytes()) {
        return text.len();
    }
    let (words, rest) = text.as_bytes().as_chunks();
    let later = |word: u64| (word & !(word << 1) & 0x8080_8080_8080_8080).count_ones() as usize;
    let last = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    text.len() - later(last) - words.iter().map(|word| later(u64::from_le_bytes(*word))).sum::<usize>()
}

/// The byte at which the first `characters` end, or the length of the text if it has fewer.
#[inline]
pub fn byte_offset(text: &str, characters: usize) -> usize {
    let bytes = text.as_bytes();
    let ascii_end = characters.min(bytes.len());
    if is_ascii(&bytes[..ascii_end]) {
        return ascii_end;
    }
    text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset)
}

/// Appends text cut or padded to the type's length. Only spaces may be cut, unless `truncate` is set.
pub fn fit(text: &str, ty: Type, truncate: bool, out: &mut String) -> Result<()> {
    let (Type::Varchar(Some(length)) | Type::Char(Some(length))) = ty else {
        out.push_str(text);
        return Ok(());
    };
    let (kept, cut) = text.split_at(byte_offset(text, length as usize));
    if !truncate && !unpad(cut).is_empty() {
        bail!(STRING_DATA_RIGHT_TRUNCATION, "value too long for type {ty}");
    }
    out.push_str(kept);
    if matches!(ty, Type::Char(_)) {
        out.extend(std::iter::repeat_n(' ', length as usize - kept.chars().count()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_any_length_is_appended_whole() {
        let (all, mut joined, mut expected) = (String::from_iter('!'..='~'), String::new(), String::new());
        for length in 0..all.len() {
            push(&mut joined, &all[..length]);
            expected += &all[..length];
        }
        assert_eq!(joined, expected);
    }

    #[test]
    fn words_compare_and_unpad_as_bytes_do() {
        let text = |(length, odd): (usize, usize)| (0..length).map(|at| if at == odd { 'x' } else { ' ' }).collect();
        let texts: Vec<String> =
            (0..20).flat_map(|length| (0..=length).map(move |odd| (length, odd))).map(text).collect();
        for a in &texts {
            assert_eq!(unpad(a), a.trim_end());
            assert_eq!(find_byte(a.as_bytes(), b'x'), a.find('x'));
            assert_eq!(count_characters(&a.replace('x', "€")), a.len());
            for b in &texts {
                assert_eq!(compare_bytes(a.as_bytes(), b.as_bytes()), a.cmp(b));
                assert_eq!(same_bytes(a.as_bytes(), b.as_bytes()), a == b);
            }
        }
    }
}
