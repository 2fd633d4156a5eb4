//! Reads a script as psql does: its comments, backslash commands and variables, and the tokens of each statement.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::statement::{self, Token, UNKNOWN};
use super::traced::Traced;
use super::{connection, is_password_key};
use crate::lexer::{Kind, dollar_tag, is_word_part, quoted_length, token_at};
use crate::psql::Reference;

/// How deeply strings, comments and variables are followed into one another.
const MOST_DEPTH: usize = 8;
/// How much text variables and `format` may add, since a few lines could otherwise ask for terabytes.
const MOST_ADDED_BYTES: usize = 1 << 20;
const SHORT_BYTES: usize = 200;
/// A longer statement is read in parts, so that a large INSERT takes little memory.
const MOST_TOKENS: usize = 10_000;
/// Whatever holds a password, or sets a variable to one, has one of these.
const SIGNS: [&str; 6] = ["pass", "pw", "secret", "://", "\\set", "\\gset"];

#[derive(Default)]
pub struct Reader {
    found: Vec<Range<usize>>,
    /// Every value that each variable was given, in order.
    variables: BTreeMap<String, Vec<Traced>>,
    depth: usize,
    added_bytes: usize,
    /// How many passwords came from a column or a function, whose value only running the script would tell.
    pub untraced: usize,
}

/// In order, and apart from each other.
pub fn passwords(text: &str) -> Vec<Range<usize>> {
    if !has_sign(text) {
        return Vec::new();
    }
    let (script, mut reader) = (Traced::script(text), Reader::default());
    reader.read(&script);
    if !reader.variables.is_empty() {
        // A variable may be used above the line that sets it.
        reader.read(&script);
        reader.hide_variables();
    }
    merged(reader.found)
}

fn has_sign(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    SIGNS.iter().any(|sign| text.contains(sign))
}

fn merged(ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let mut merged: Vec<Range<usize>> = Vec::new();
    for (start, end) in ranges.into_iter().map(|range| (range.start, range.end)).collect::<BTreeSet<_>>() {
        match merged.last_mut().filter(|last| last.end >= start) {
            Some(last) => last.end = last.end.max(end),
            None => merged.push(start..end),
        }
    }
    merged
}

/// Whether a variable's name alone says that it is a password. `\set pass 2` and `\set pw on` are something else.
fn is_named_as_password(name: &str, value: &str) -> bool {
    let is_short = |word: &str| ["pass", "pw", "secret"].iter().any(|short| word.eq_ignore_ascii_case(short));
    let is_setting = value.parse::<f64>().is_ok() || ["on", "off", "true", "false"].contains(&value);
    let mut words = name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.clone().next_back().is_some_and(is_password_key)
        || !is_setting && words.any(|word| is_password_key(word) || is_short(word))
}

impl Reader {
    pub fn hide(&mut self, password: &Traced) {
        self.found.extend(password.sources());
        self.untraced += usize::from(password.text.contains(UNKNOWN));
    }

    /// Whether a copy of this value may still be made. The script's own statements may always use a short one.
    pub fn affords(&mut self, value: &Traced) -> bool {
        self.added_bytes = self.added_bytes.saturating_add(value.text.len() + 1);
        self.added_bytes < MOST_ADDED_BYTES || self.depth == 1 && value.text.len() <= SHORT_BYTES
    }

    /// Reads a script, or a string or a comment within one.
    pub fn read(&mut self, text: &Traced) {
        if has_sign(&text.text) {
            self.deeper(|reader| {
                let mut tokens = Vec::new();
                reader.scan(text, &mut tokens);
                reader.finish(&mut tokens);
            });
        }
    }

    fn deeper(&mut self, read: impl FnOnce(&mut Reader)) {
        if self.depth < MOST_DEPTH {
            self.depth += 1;
            read(self);
            self.depth -= 1;
        }
    }

    /// Ends a statement, and returns its named columns.
    fn finish(&mut self, tokens: &mut Vec<Token>) -> Vec<(String, Traced)> {
        statement::read(&std::mem::take(tokens), self)
    }

    fn scan(&mut self, script: &Traced, tokens: &mut Vec<Token>) {
        let text = script.text.as_str();
        let first = text.len() - text.trim_start().len();
        let (mut at, mut no_connection_until, mut is_damaged) = (first, 0, false);
        while at < text.len() {
            let rest = &text[at..];
            if at >= no_connection_until && rest.starts_with(is_word_part) {
                let connection = connection::read(rest, at == first);
                no_connection_until = at + connection.length;
                if !connection.passwords.is_empty() {
                    connection
                        .passwords
                        .iter()
                        .for_each(|found| self.hide(&script.slice(at + found.start..at + found.end)));
                    at = no_connection_until;
                    continue;
                }
            }
            at = match rest.as_bytes() {
                [b'-', b'-', ..] | [b'/', b'*', ..] => self.comment(script, at),
                [b'\\', ..] => self.command(script, at, tokens),
                [b';', ..] => {
                    let has_data = reads_stdin(tokens);
                    self.finish(tokens);
                    if has_data { self.copy_data(script, at + 1) } else { at + 1 }
                }
                [b',', ..] if tokens.len() > MOST_TOKENS => {
                    self.finish(tokens);
                    at + 1
                }
                [b':', ..] if Reference::read(rest).is_some() => self.substitute(script, at, tokens),
                [first, ..] if first.is_ascii_whitespace() => at + 1,
                // In prose, "the password's length" opens no string.
                [b'\'', b's', b' ', ..] if self.depth > 1 && text[..at].ends_with("password") => at + 1,
                _ => {
                    let (token, end, is_sound) = token(script, at);
                    tokens.push(token);
                    is_damaged |= !is_sound;
                    if !is_sound && text[end..].starts_with('\n') {
                        self.finish(tokens);
                    }
                    end
                }
            };
        }
        if is_damaged {
            self.salvage(script);
        }
    }

    /// A comment may be SQL that was put aside, over several lines. Like the next few, this returns where it ends.
    fn comment(&mut self, script: &Traced, mut at: usize) -> usize {
        let (text, mut inside) = (script.text.as_str(), Traced::default());
        if text[at..].starts_with("/*") {
            let comment = token_at(text, at);
            let (length, is_closed) = (comment.span.range().len(), comment.flaw.is_none());
            inside = script.slice(at + 2..at + length - if is_closed { 2 } else { 0 });
            at += length;
        } else {
            while let Some(line) = text[at..].trim_start_matches([' ', '\t']).strip_prefix("--") {
                let start = text.len() - line.trim_start_matches('-').len();
                at = text[start..].find('\n').map_or(text.len(), |length| start + length + 1);
                inside.append_part(script, start..at);
            }
        }
        self.read(&inside);
        self.salvage(&inside);
        at
    }

    fn copy_data(&mut self, script: &Traced, start: usize) -> usize {
        let end = script.text[start..].find("\n\\.").map_or(script.text.len(), |length| start + length);
        self.salvage(&script.slice(start..end));
        end
    }

    /// Where quotes do not pair up, in prose, data or a mistyped script, any one of them may open a string.
    fn salvage(&mut self, script: &Traced) {
        let mut end = 0;
        for line in script.text.split_inclusive('\n') {
            let mut at = end;
            end += line.len();
            if line.trim_start().starts_with('\\') {
                self.read(&script.slice(at..end));
                continue;
            }
            let mut hidden_until = 0;
            for part in line.split(['\'', '"']) {
                self.read(&script.slice(at..at + part.len()));
                at += part.len();
                let key = part.strip_suffix(' ').unwrap_or_default().trim_end();
                if is_password_key(key) && at >= hidden_until && script.text[at..].starts_with('\'') {
                    let (end, is_closed) = quote_end_in_line(&script.text, at, false);
                    self.hide(&script.slice(at + 1..end - usize::from(is_closed)));
                    hidden_until = end;
                }
                at += 1;
            }
        }
    }

    fn value_of(&mut self, name: &str) -> Option<Traced> {
        let values = self.variables.remove(name)?;
        let value = values.last().filter(|value| self.affords(value)).cloned();
        self.variables.insert(name.to_owned(), values);
        value
    }

    fn substitute(&mut self, script: &Traced, at: usize, tokens: &mut Vec<Token>) -> usize {
        let Some(Reference { name, opening, length }) = Reference::read(&script.text[at..]) else { return at + 1 };
        match (self.value_of(name), opening) {
            (Some(value), "'") => tokens.push(Token { kind: Kind::String, value }),
            (Some(value), "\"") => tokens.push(Token { kind: Kind::QuotedName, value }),
            (Some(value), _) => self.deeper(|reader| reader.scan(&value, tokens)),
            (None, _) => tokens.push(Token { kind: Kind::Word, value: Traced::made_up("unset") }),
        }
        at + length
    }

    fn command(&mut self, script: &Traced, at: usize, tokens: &mut Vec<Token>) -> usize {
        let name = script.text[at + 1..].split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        let start = at + 1 + name.len();
        let (arguments, end) = self.arguments(script, start);
        match (name, &arguments[..]) {
            ("set" | "setenv", [variable, parts @ ..]) => {
                let mut value = Traced::default();
                parts.iter().for_each(|part| value.append(part));
                self.read(&value);
                self.variables.entry(variable.text.clone()).or_default().push(value);
            }
            ("g" | "gx" | "gexec" | "gset", _) => {
                let prefix = arguments.first().map_or("", |prefix| &prefix.text);
                for (column, value) in self.finish(tokens).into_iter().filter(|_| name == "gset") {
                    self.variables.entry(format!("{prefix}{column}")).or_default().push(value);
                }
                return end;
            }
            _ => arguments.iter().for_each(|argument| self.read(argument)),
        }
        // Without quotes, `host=db password=x` is several arguments, which `\set` would run together.
        let line = script.slice(start..end);
        if name != "set" || arguments.len() > 2 && !line.text.contains([':', '\'']) {
            self.read(&line);
        }
        let has_data = name == "copy" && line.text.to_ascii_lowercase().contains("from stdin");
        if has_data { self.copy_data(script, end) } else { end }
    }

    /// A command's arguments end with the line, or at the next backslash.
    fn arguments(&mut self, script: &Traced, mut at: usize) -> (Vec<Traced>, usize) {
        let (mut arguments, mut current) = (Vec::new(), None::<Traced>);
        while let Some(first) = script.text[at..].chars().next().filter(|c| !matches!(c, '\n' | '\\')) {
            let variable = Reference::read(&script.text[at..]);
            let (part, length) =
                match variable.and_then(|found| Some((self.value_of(found.name)?, found.opening, found.length))) {
                    Some((value, "'", length)) => (value.quoted(), length),
                    Some((value, _, length)) => (value, length),
                    None if first.is_whitespace() => {
                        arguments.extend(current.take());
                        at += first.len_utf8();
                        continue;
                    }
                    None if matches!(first, '\'' | '"') => {
                        let (end, is_closed) = quote_end_in_line(&script.text, at, first == '\'');
                        (script.unescaped(at + 1..end - usize::from(is_closed), first, first == '\''), end - at)
                    }
                    None => (script.slice(at..at + first.len_utf8()), first.len_utf8()),
                };
            current.get_or_insert_default().append(&part);
            at += length;
        }
        arguments.extend(current);
        (arguments, at)
    }

    /// If one value of a variable is a password, so are those of other branches of an `\if`, and those in comments.
    fn hide_variables(&mut self) {
        let found = merged(self.found.clone());
        let is_hidden = |source: Range<usize>| {
            found
                .get(found.partition_point(|range| range.end < source.end))
                .is_some_and(|range| range.start <= source.start)
        };
        for (name, values) in std::mem::take(&mut self.variables) {
            // A value that is used as `:name` brings its own quotes.
            let bare = |value: Traced| if value.text.starts_with('\'') { token(&value, 0).0.value } else { value };
            let values: Vec<_> =
                values.into_iter().map(bare).filter(|value| value.sources().next().is_some()).collect();
            if values.iter().any(|value| is_named_as_password(&name, &value.text) || value.sources().all(is_hidden)) {
                values.iter().for_each(|value| self.hide(value));
            }
        }
    }
}

fn reads_stdin(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|first| first.is("copy"))
        && tokens.windows(2).any(|pair| pair[0].is("from") && pair[1].is("stdin"))
}

fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |length| at + length)
}

/// Where the quoted text at `start` ends, and whether it is closed within its line.
fn quote_end_in_line(text: &str, start: usize, has_backslashes: bool) -> (usize, bool) {
    let end = quoted_length(&text.as_bytes()[start..], has_backslashes).map(|length| start + length);
    end.filter(|end| !text[start..*end].contains('\n'))
        .map_or_else(|| (line_end(text, start), false), |end| (end, true))
}

/// The token at `at`, its end, and whether its quotes look right. One that is never closed ends with its line.
fn token(script: &Traced, at: usize) -> (Token, usize, bool) {
    let (text, found) = (script.text.as_str(), token_at(&script.text, at));
    let (kind, end, is_closed) = (found.kind, found.span.end as usize, found.flaw.is_none());
    if !matches!(kind, Kind::String | Kind::QuotedName | Kind::BitString) {
        return (Token { kind, value: script.slice(at..end) }, end, true);
    } else if let Some(tag) = dollar_tag(&text[at..]) {
        return (
            Token { kind, value: script.slice(at + tag.len()..end - if is_closed { tag.len() } else { 0 }) },
            end,
            true,
        );
    }
    let (quote, end) =
        (if kind == Kind::QuotedName { '"' } else { '\'' }, if is_closed { end } else { line_end(text, at) });
    let start = at + text[at..].find(quote).unwrap_or(0) + 1;
    let value = script.unescaped(start..end - usize::from(is_closed), quote, text[at..].starts_with(['e', 'E']));
    (
        Token { kind: if quote == '"' { kind } else { Kind::String }, value },
        end,
        is_closed && !text[end..].starts_with(is_word_part),
    )
}
