//! Finds where quotes and comments end, for those who must step over them without parsing.

/// The length in bytes of the first word, quoted text, comment, run of spaces or other character, and whether it is
/// blank to the parser. Something that is never closed runs to the end, and is not blank.
pub fn lexeme(text: &str) -> (usize, bool) {
    let until = |end: fn(char) -> bool| text.find(end).unwrap_or(text.len());
    match text.as_bytes() {
        [] => (0, true),
        [b'-', b'-', ..] => (until(|c| c == '\n'), true),
        [b'/', b'*', ..] => comment(text.as_bytes()).map_or((text.len(), false), |length| (length, true)),
        [b'\'' | b'"', ..] => (quoted(text.as_bytes(), false), false),
        [b'e' | b'E', rest @ ..] if rest.starts_with(b"'") => (1 + quoted(rest, true), false),
        [b'$', ..] => (dollar_quoted(text).unwrap_or(1), false),
        [b':', b':', ..] => (2, false),
        [first, ..] if first.is_ascii_whitespace() => (until(|c| !c.is_ascii_whitespace()), true),
        [first, ..] if is_word_part(*first as char) => (until(|c| !is_word_part(c) && c != '$'), false),
        _ => (1, false),
    }
}

pub fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii()
}

/// Comments nest.
fn comment(text: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        (depth, at) = match text.get(at..at + 2)? {
            b"/*" => (depth + 1, at + 2),
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Some(at)
}

fn quoted(text: &[u8], backslash_escapes: bool) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        if byte == text[0] && text.get(at + 1) != Some(&byte) {
            return at + 1;
        }
        at += if byte == text[0] || (backslash_escapes && byte == b'\\') { 2 } else { 1 };
    }
    text.len()
}

fn dollar_quoted(text: &str) -> Option<usize> {
    let end = 1 + text[1..].find(|c| !is_word_part(c))?;
    if text.as_bytes()[end] != b'$' || text.as_bytes()[1].is_ascii_digit() {
        return None;
    }
    let (tag, body) = text.split_at(end + 1);
    Some(body.find(tag).map_or(text.len(), |length| length + 2 * tag.len()))
}
