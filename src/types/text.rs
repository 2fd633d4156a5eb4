//! The lengths of `varchar(n)` and `char(n)`, and other small facts about text.

use super::{Result, Type};
use crate::bail;

/// A `char(n)` value without the spaces that pad it.
pub fn unpad(text: &str) -> &str {
    &text[..unpad_bytes(text.as_bytes()).len()]
}

#[inline]
pub fn unpad_bytes(mut bytes: &[u8]) -> &[u8] {
    while let [rest @ .., b' '] = bytes {
        bytes = rest;
    }
    bytes
}

/// Drops the white space that input functions ignore.
pub fn trim_space(text: &str) -> &str {
    text.trim_matches(|c| matches!(c, ' ' | '\t'..='\r'))
}

/// The byte at which the first `characters` end, or the length of the text if it has fewer.
#[inline]
pub fn byte_offset(text: &str, characters: usize) -> usize {
    let bytes = text.as_bytes();
    let ascii_end = characters.min(bytes.len());
    if bytes[..ascii_end].is_ascii() {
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
