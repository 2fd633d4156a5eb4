//! The two forms of a connection string: a url, and pairs such as `host=db password='a b'`.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::is_password_key;
use crate::lexer::is_word_part;

/// The passwords at the start of a text, and how far the search for more connection strings may skip.
#[derive(Default)]
pub struct Connection {
    pub length: usize,
    pub passwords: Vec<Range<usize>>,
}

/// `is_alone` says that nothing stands before it in its string or comment, so that it is not a part of some SQL.
pub fn read(text: &str, is_alone: bool) -> Connection {
    let scheme = word_length(text);
    if text[scheme..].starts_with("://") { url(text, scheme + 3, is_alone) } else { pairs(text, is_alone) }
}

fn word_length(text: &str) -> usize {
    text.find(|c| !is_word_part(c)).unwrap_or(text.len())
}

/// A careless password may hold `/` and `@`, and in a url that stands alone even quotes and spaces.
fn url(text: &str, start: usize, is_alone: bool) -> Connection {
    let is_end = |c: char| c == '\n' || !is_alone && (c.is_whitespace() || matches!(c, '\'' | '"'));
    let mut rest = text[start..].char_indices().map(|(at, c)| (start + at, c));
    let mut end = rest.find(|(at, c)| is_end(*c) || text[*at..].starts_with("://")).map_or(text.len(), |(at, _)| at);
    if text[end..].starts_with("://") {
        end = text[..end].trim_end_matches(is_word_part).len();
    }
    let after_user = after_user(&text[start..end]).map(|found| start + found.start..start + found.end);
    let mut passwords = Vec::from_iter(after_user);
    let mut at = text[start..end].find('?').map_or(end, |query| start + query + 1);
    for parameter in text[at..end].split('&') {
        if let Some((key, _)) = parameter.split_once('=')
            && is_password_key(&percent_decode_str(key).decode_utf8_lossy())
        {
            passwords.push(at + key.len() + 1..at + parameter.len());
        }
        at += parameter.len() + 1;
    }
    Connection { length: if passwords.is_empty() { start } else { end }, passwords }
}

/// The password in `user:password@host`.
fn after_user(url: &str) -> Option<Range<usize>> {
    let (colon, at) = (url.find(':')?, url.rfind('@')?);
    let after_digits = url[colon + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
    let is_listed = after_digits.starts_with(',') && url[..at].contains('?');
    let is_port =
        after_digits.len() < url.len() - colon - 1 && (after_digits.starts_with(['/', '?', ' ']) || is_listed);
    (colon < at && !is_port && !url[..colon].contains(['/', '?', '[', ' '])).then_some(colon + 1..at)
}

/// In SQL, one `a = b` never follows another without a comma or a keyword between them.
fn pairs(text: &str, is_alone: bool) -> Connection {
    let (mut found, mut count, mut start) = (Connection::default(), 0, 0);
    while let Some((key, equals)) = key(&text[start..]) {
        let (is_secret, after) = (is_password_key(key), &text[start + equals..]);
        // libpq would take the next pair for the value of an empty one, which is not what its author meant.
        let is_empty = !is_secret && after.starts_with(' ') && self::key(after.trim_start()).is_some();
        let from = text.len() - after.trim_start().len();
        let is_odbc = text[..start].trim_end().ends_with(';');
        let (value, length) = if is_empty { (0..0, 0) } else { value(&text[from..], is_secret, is_odbc) };
        found.passwords.extend(is_secret.then_some(from + value.start..from + value.end));
        (found.length, count) = (from + length, count + 1);
        let rest = &text[found.length..];
        start = text.len()
            - rest.trim_start_matches(|c: char| c.is_whitespace() || ";&".contains(c) || is_alone && c == ',').len();
        if start == found.length && !is_empty {
            break;
        }
    }
    if count == 1 && !is_alone && key(text).is_none_or(|(key, _)| key != "PGPASSWORD") {
        return Connection::default();
    }
    found
}

/// The word before an equals sign, and the length of both.
fn key(text: &str) -> Option<(&str, usize)> {
    let (key, rest) = text.split_at(word_length(text));
    let value = rest.trim_start().strip_prefix('=').filter(|_| !key.is_empty())?;
    Some((key, text.len() - value.len()))
}

/// Where a value lies without its quotes, and its length with them.
fn value(text: &str, is_secret: bool, is_odbc: bool) -> (Range<usize>, usize) {
    let closing = match text.chars().next() {
        Some(quote @ ('\'' | '"')) => Some(quote),
        Some('{') if is_odbc => Some('}'),
        _ => None,
    };
    let is_end = |c: char| match closing {
        Some(closing) => c == closing,
        None if is_secret && is_odbc => matches!(c, ';' | '\n'),
        // Another value also ends where SQL would go on, since it may hold a string that is still to be read.
        None => c.is_whitespace() || !is_secret && ";&'\"($".contains(c),
    };
    let start = usize::from(closing.is_some());
    let mut letters = text.char_indices().skip(start).peekable();
    while let Some((at, letter)) = letters.next() {
        let is_doubled = Some(letter) == closing && letters.peek().is_some_and(|(_, next)| *next == letter);
        if letter == '\\' || is_doubled {
            letters.next();
        } else if is_end(letter) {
            // A comma between hosts is a part of the value, and one after them is not.
            let has_comma = closing.is_none() && !is_secret && text[..at].ends_with(',');
            return (start..at, at + start - usize::from(has_comma));
        }
    }
    (start..text.len(), text.len())
}
