//! Cuts text into tokens, by the chapter "Lexical Structure" of PostgreSQL's manual.
//!
//! It never fails, so that it can also step through a script that is half typed. A damaged token names its flaw.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Space,
    Comment,
    /// A keyword, or a name without quotes.
    Word,
    /// `"a"` or `U&"a"`.
    QuotedName,
    /// `'a'`, `E'a'`, `N'a'`, `U&'a'` or `$$a$$`.
    String,
    /// `B'1'` or `X'f'`.
    BitString,
    Number,
    /// `$1`.
    Parameter,
    Operator,
    /// Brackets, commas, `::` and any other character.
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    /// What is wrong with it, in PostgreSQL's words. A token that is never closed runs to the end of the text.
    pub flaw: Option<&'static str>,
}

impl Token {
    /// The name or the string that it stands for in a text.
    pub fn value(&self, text: &str) -> Option<String> {
        let written = &text[self.span.range()];
        match (self.kind, self.flaw) {
            (Kind::Word, _) => Some(written.to_ascii_lowercase()),
            (Kind::String | Kind::QuotedName, None) => crate::literal::value(written, self.kind, b'\\').ok(),
            _ => None,
        }
    }

    /// Whether the parser skips it.
    pub fn is_blank(&self) -> bool {
        matches!(self.kind, Kind::Space | Kind::Comment) && self.flaw.is_none()
    }
}

/// Every token of a text with its own text, blank ones included.
pub fn tokens(text: &str) -> impl Iterator<Item = (Token, &str)> {
    let next = |token: &Token| Some(token_at(text, token.span.end as usize));
    let all = std::iter::successors(Some(token_at(text, 0)), next);
    all.take_while(|token| token.kind != Kind::End).map(|token| (token, &text[token.span.range()]))
}

/// The token that starts at this byte.
pub fn token_at(text: &str, start: usize) -> Token {
    let rest = &text.as_bytes()[start..];
    let closed = |length: Option<usize>, flaw| length.map_or((rest.len(), Some(flaw)), |length| (length, None));
    let in_quotes = |prefix: usize, has_escapes: bool, flaw| {
        closed(quoted_length(&rest[prefix..], has_escapes).map(|length| prefix + length), flaw)
    };
    let (kind, (length, flaw)) = match rest {
        [] => (Kind::End, (0, None)),
        [b'-', b'-', ..] => (Kind::Comment, (run(rest, |byte| !matches!(byte, b'\n' | b'\r')), None)),
        [b'/', b'*', ..] => (Kind::Comment, closed(comment_length(rest), "unterminated /* comment")),
        [b'\'', ..] => (Kind::String, in_quotes(0, false, UNTERMINATED_STRING)),
        [b'e' | b'E', b'\'', ..] => (Kind::String, in_quotes(1, true, UNTERMINATED_STRING)),
        [b'n' | b'N', b'\'', ..] => (Kind::String, in_quotes(1, false, UNTERMINATED_STRING)),
        [b'u' | b'U', b'&', b'\'', ..] => (Kind::String, in_quotes(2, false, UNTERMINATED_STRING)),
        [b'b' | b'B' | b'x' | b'X', b'\'', ..] => {
            (Kind::BitString, in_quotes(1, false, "unterminated bit string literal"))
        }
        [b'"', ..] => (Kind::QuotedName, in_quotes(0, false, UNTERMINATED_NAME)),
        [b'u' | b'U', b'&', b'"', ..] => (Kind::QuotedName, in_quotes(2, false, UNTERMINATED_NAME)),
        [b'$', b'0'..=b'9', ..] => {
            let length = 1 + run(&rest[1..], |byte| byte.is_ascii_digit());
            (Kind::Parameter, with_junk(rest, length, "trailing junk after parameter"))
        }
        [b'$', ..] => dollar_tag(&text[start..]).map_or((Kind::Punctuation, (1, None)), |tag| {
            let length = text[start + tag.len()..].find(tag).map(|inside| inside + 2 * tag.len());
            (Kind::String, closed(length, "unterminated dollar-quoted string"))
        }),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            (Kind::Number, with_junk(rest, number_length(rest), "trailing junk after numeric literal"))
        }
        [b':', b':' | b'=', ..] | [b'.', b'.', ..] => (Kind::Punctuation, (2, None)),
        [first, ..] if is_space(*first) => (Kind::Space, (run(rest, is_space), None)),
        [first, ..] if is_word_part(*first as char) => (Kind::Word, (word_length(rest), None)),
        [first, ..] if is_operator_part(*first) => (Kind::Operator, (operator_length(rest), None)),
        _ => (Kind::Punctuation, (1, None)),
    };
    Token { kind, span: Span { start: start as u32, end: (start + length) as u32 }, flaw }
}

pub(crate) const UNTERMINATED_STRING: &str = "unterminated quoted string";
const UNTERMINATED_NAME: &str = "unterminated quoted identifier";

pub fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii()
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn is_operator_part(byte: u8) -> bool {
    b"+-*/<>=~!@#%^&|`?".contains(&byte)
}

/// How many of the first bytes pass the test.
fn run(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|byte| !test(*byte)).unwrap_or(text.len())
}

fn word_length(text: &[u8]) -> usize {
    run(text, |byte| is_word_part(byte as char) || byte == b'$')
}

/// A word may not follow a number without a space.
fn with_junk(text: &[u8], length: usize, flaw: &'static str) -> (usize, Option<&'static str>) {
    match text.get(length) {
        Some(next) if is_word_part(*next as char) => (length + word_length(&text[length..]), Some(flaw)),
        _ => (length, None),
    }
}

/// Comments nest.
fn comment_length(text: &[u8]) -> Option<usize> {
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

/// The length of the quoted text at the start, with its quotes. A quote inside is doubled.
pub(crate) fn quoted_length(text: &[u8], has_escapes: bool) -> Option<usize> {
    let mut at = 1;
    loop {
        let byte = *text.get(at)?;
        if byte == text[0] && text.get(at + 1) != Some(&byte) {
            return Some(at + 1);
        }
        at += if byte == text[0] || (has_escapes && byte == b'\\') { 2 } else { 1 };
    }
}

/// The `$tag$` at the start, if there is one.
pub(crate) fn dollar_tag(text: &str) -> Option<&str> {
    let end = 1 + text.strip_prefix('$')?.find(|c| !is_word_part(c))?;
    text[end..].starts_with('$').then(|| &text[..=end])
}

fn number_length(text: &[u8]) -> usize {
    // One underscore may stand before any digit but the first.
    let digits = |start: usize, radix: u32| {
        let is_digit = |at: usize| text.get(at).is_some_and(|byte| char::from(*byte).is_digit(radix));
        let mut at = start;
        while is_digit(at) || (text.get(at) == Some(&b'_') && is_digit(at + 1) && (at > start || radix != 10)) {
            at += 1;
        }
        at
    };
    let radix = match text {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 10,
    };
    if radix != 10 && digits(2, radix) > 2 {
        return digits(2, radix);
    }
    let mut end = digits(0, 10);
    if text[end..].starts_with(b".") && !text[end..].starts_with(b"..") {
        end = digits(end + 1, 10);
    }
    match text[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits(end + 1, 10),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2, 10),
        _ => end,
    }
}

/// A run of operator characters is one operator, up to a comment. But `a<-1` compares: an operator ends in a sign only
/// if it has a character that standard SQL lacks.
fn operator_length(text: &[u8]) -> usize {
    const LONGEST: usize = 64;
    let goes_on = |at: usize| is_operator_part(text[at]) && !matches!(text[at..], [b'-', b'-', ..] | [b'/', b'*', ..]);
    let operator = &text[..(0..text.len().min(LONGEST)).take_while(|at| goes_on(*at)).count()];
    if operator.iter().any(|byte| b"~!@#%^&|`?".contains(byte)) {
        return operator.len();
    }
    operator.iter().rposition(|byte| !matches!(byte, b'+' | b'-')).map_or(1, |last| last + 1)
}

/// A warning, if a word holds what word processors and web pages put for a space or a quote.
pub fn lookalike(sql: &str) -> Option<String> {
    let describe = |c| match c {
        '\u{a0}' | '\u{2000}'..='\u{200b}' | '\u{202f}' | '\u{3000}' | '\u{feff}' => {
            Some("a no-break or other unusual space")
        }
        '‘' | '’' | '“' | '”' => Some("a curly quote"),
        _ => None,
    };
    if sql.is_ascii() {
        return None;
    }
    tokens(sql).filter(|(token, _)| matches!(token.kind, Kind::Word | Kind::Number)).find_map(|(_, word)| {
        let found = word.chars().find_map(describe)?;
        Some(format!("\"{word}\" holds {found}, which SQL reads as part of a name"))
    })
}
