//! Cuts a script into statements and backslash commands as psql does, replacing variables on the way.

use std::collections::BTreeMap;

use crate::bail;
use crate::model::Place;
use crate::sql::lexeme;
use crate::types::Result;

pub type Variables = BTreeMap<String, String>;

/// SQL that has been gathered, and where each part of it came from.
#[derive(Clone, Default)]
pub struct Buffer {
    pub sql: String,
    /// Whether a semicolon ended it.
    pub terminated: bool,
    origins: Vec<Origin>,
}

#[derive(Clone, Copy)]
struct Origin {
    in_sql: usize,
    in_script: usize,
    /// Otherwise the text stands for whatever is at `in_script`, such as a variable's name.
    copied: bool,
}

impl Buffer {
    /// SQL that is not in the script itself, but was made by what is at this offset.
    pub fn generated(sql: String, in_script: usize) -> Buffer {
        Buffer { sql, terminated: false, origins: vec![Origin { in_sql: 0, in_script, copied: false }] }
    }

    fn push(&mut self, text: &str, in_script: usize, copied: bool) {
        let in_sql = self.sql.len();
        let continues = |last: &Origin| last.copied && last.in_script + (in_sql - last.in_sql) == in_script;
        if !(copied && self.origins.last().is_some_and(continues)) {
            self.origins.push(Origin { in_sql, in_script, copied });
        }
        self.sql.push_str(text);
    }

    /// The offset in the script of a line and column of the SQL.
    pub fn locate(&self, (line, column): (u32, u32)) -> usize {
        let start: usize = self.sql.split_inclusive('\n').take(line.saturating_sub(1) as usize).map(str::len).sum();
        let before = self.sql[start..].chars().take(column.saturating_sub(1) as usize);
        let offset = start + before.map(char::len_utf8).sum::<usize>();
        match self.origins.iter().rfind(|origin| origin.in_sql <= offset) {
            Some(origin) if origin.copied => origin.in_script + offset - origin.in_sql,
            Some(origin) => origin.in_script,
            None => 0,
        }
    }
}

pub enum Item {
    /// The buffer holds a whole statement.
    Statement,
    /// A backslash command, whose arguments are still to be read.
    Command {
        name: String,
        offset: usize,
    },
    End,
}

pub struct Script<'a> {
    text: &'a str,
    offset: usize,
    line_starts: Vec<usize>,
    open_parentheses: usize,
    buffer: Buffer,
}

impl<'a> Script<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Script { text, offset: 0, line_starts, open_parentheses: 0, buffer: Buffer::default() }
    }

    pub fn place(&self, offset: usize) -> Place {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        let before = self.text.get(self.line_starts[line - 1]..offset).unwrap_or("");
        Place { line: line as u32, column: before.chars().count() as u32 + 1 }
    }

    pub fn share_before(&self, offset: usize) -> f64 {
        offset as f64 / self.text.len().max(1) as f64
    }

    pub fn take_buffer(&mut self) -> Buffer {
        self.open_parentheses = 0;
        let mut buffer = std::mem::take(&mut self.buffer);
        buffer.sql.truncate(buffer.sql.trim_end().len());
        buffer
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// Reads on to the end of a statement, a backslash command or the end of the script.
    pub fn next(&mut self, variables: &Variables) -> Item {
        loop {
            let rest = self.rest();
            if let Some((value, length)) = variable(rest, variables) {
                self.buffer.push(&value, self.offset, false);
                self.offset += length;
                continue;
            }
            let (length, blank) = match rest.as_bytes() {
                [] if self.buffer.sql.is_empty() => return Item::End,
                [] => return Item::Statement,
                [b';', ..] if self.open_parentheses == 0 => {
                    self.offset += 1;
                    self.buffer.terminated = true;
                    return Item::Statement;
                }
                [b'\\', b'\\', ..] => {
                    self.offset += 2;
                    continue;
                }
                [b'\\', ..] => {
                    let name = rest[1..].split(|c: char| c.is_whitespace() || c == '\\').next().unwrap_or("");
                    let offset = self.offset;
                    self.offset += 1 + name.len();
                    return Item::Command { name: name.into(), offset };
                }
                [b'(', ..] => {
                    self.open_parentheses += 1;
                    (1, false)
                }
                [b')', ..] => {
                    self.open_parentheses = self.open_parentheses.saturating_sub(1);
                    (1, false)
                }
                _ => lexeme(rest),
            };
            if !(blank && self.buffer.sql.is_empty()) {
                self.buffer.push(&rest[..length], self.offset, true);
            }
            self.offset += length;
        }
    }

    pub fn rest_of_line(&mut self) -> &'a str {
        let line = self.rest().split_inclusive('\n').next().unwrap_or("");
        self.offset += line.len();
        line
    }

    /// The lines that follow COPY … FROM STDIN, up to `\.`.
    pub fn copy_data(&mut self) -> &'a str {
        if !self.text[..self.offset].ends_with('\n') {
            self.rest_of_line();
        }
        let start = self.offset;
        loop {
            let end = self.offset;
            let line = self.rest_of_line();
            if line.is_empty() || line.trim_end_matches(['\r', '\n']) == "\\." {
                return &self.text[start..end];
            }
        }
    }

    /// The arguments of a backslash command, which end with the line or at the next backslash.
    pub fn arguments(&mut self, variables: &Variables) -> Result<Vec<String>> {
        let (mut arguments, mut current) = (Vec::new(), None::<String>);
        while let Some(first) = self.rest().chars().next().filter(|c| !matches!(c, '\n' | '\\')) {
            let rest = self.rest();
            let (part, length) = match first {
                _ if first.is_whitespace() => {
                    arguments.extend(current.take());
                    self.offset += first.len_utf8();
                    continue;
                }
                '\'' => quoted_argument(rest)?,
                '"' => {
                    let line = rest.lines().next().unwrap_or("");
                    let Some(end) = line[1..].find('"') else { bail!(SYNTAX_ERROR, "unterminated quoted string") };
                    (line[..end + 2].into(), end + 2)
                }
                '`' => bail!(FEATURE_NOT_SUPPORTED, "a shell command in backquotes is not supported"),
                _ => variable(rest, variables).unwrap_or_else(|| (first.into(), first.len_utf8())),
            };
            current.get_or_insert_default().push_str(&part);
            self.offset += length;
        }
        arguments.extend(current);
        Ok(arguments)
    }
}

pub fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii()
}

fn name_at(text: &str) -> &str {
    text.split(|c| !is_name_part(c)).next().unwrap_or("")
}

/// The value and length of `:name`, `:'name'`, `:"name"` or `:{?name}`, if the text starts with one that is set.
fn variable(text: &str, variables: &Variables) -> Option<(String, usize)> {
    let text = text.strip_prefix(':')?;
    if let Some(text) = text.strip_prefix("{?") {
        let name = name_at(text);
        let answer = if variables.contains_key(name) { "TRUE" } else { "FALSE" };
        return text[name.len()..].starts_with('}').then(|| (answer.into(), name.len() + 4));
    }
    let Some(quote) = ["'", "\""].into_iter().find(|quote| text.starts_with(quote)) else {
        let name = name_at(text);
        return Some((expand(name, variables, &mut Vec::new())?, name.len() + 1));
    };
    let name = name_at(&text[1..]);
    let value = variables.get(name).filter(|_| text[1 + name.len()..].starts_with(quote))?;
    Some((format!("{quote}{}{quote}", value.replace(quote, &quote.repeat(2))), name.len() + 3))
}

/// A variable's value, with the plain variables in it replaced too, short of one that leads back to itself.
fn expand<'a>(name: &'a str, variables: &'a Variables, within: &mut Vec<&'a str>) -> Option<String> {
    const MAX_DEPTH: usize = 4;
    let mut rest = variables.get(name).filter(|_| !within.contains(&name) && within.len() < MAX_DEPTH)?.as_str();
    let mut value = String::new();
    within.push(name);
    while !rest.is_empty() {
        let inner = rest.strip_prefix(':').map(name_at);
        let replaced = inner.and_then(|inner| Some((expand(inner, variables, within)?, inner.len() + 1)));
        let length = replaced.as_ref().map_or_else(|| lexeme(rest).0, |(_, length)| *length);
        value.push_str(replaced.as_ref().map_or(&rest[..length], |(text, _)| text));
        rest = &rest[length..];
    }
    within.pop();
    Some(value)
}

fn quoted_argument(text: &str) -> Result<(String, usize)> {
    let mut value = String::new();
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((at, c)) = characters.next().filter(|(_, c)| *c != '\n') {
        match c {
            '\'' if characters.next_if(|(_, next)| *next == '\'').is_none() => return Ok((value, at + 1)),
            '\\' => value.extend(characters.next().map(|(_, escaped)| match escaped {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                other => other,
            })),
            _ => value.push(c),
        }
    }
    bail!(SYNTAX_ERROR, "unterminated quoted string")
}
