//! Cuts a script into statements and backslash commands as psql does, replacing variables on the way.

use std::cell::Cell;

use super::variables::{Substitution, Variables};
use crate::lexer::{Kind, UNTERMINATED_STRING, token_at, tokens};
use crate::{Error, Result};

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

    /// The offset in the script of an offset in the SQL.
    pub fn locate(&self, offset: usize) -> usize {
        match self.origins[..self.origins.partition_point(|origin| origin.in_sql <= offset)].last() {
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
    /// The offset and the column that `place` last gave. A long line is then not counted from its start each time.
    last_place: Cell<(usize, usize)>,
    open_parentheses: usize,
    /// Inside a function's BEGIN ATOMIC, how many ENDs are due.
    open_blocks: usize,
    buffer: Buffer,
    substitution: Substitution,
}

impl<'a> Script<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let (last_place, buffer, substitution) = Default::default();
        Script { text, offset: 0, line_starts, last_place, open_parentheses: 0, open_blocks: 0, buffer, substitution }
    }

    /// How far it has been read.
    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start <= offset) as u32
    }

    /// The line and the column of an offset. Both count from 1, and the column counts characters.
    pub fn place(&self, offset: usize) -> (u32, u32) {
        let line = self.line(offset);
        let known = Some(self.last_place.get()).filter(|(known, _)| self.line(*known) == line);
        let (from, before) = known.unwrap_or((self.line_starts[line as usize - 1], 0));
        let between = self.text.get(from.min(offset)..from.max(offset)).map_or(0, |text| text.chars().count());
        let before = if offset < from { before.saturating_sub(between) } else { before + between };
        self.last_place.set((offset, before));
        (line, before as u32 + 1)
    }

    pub fn share_before(&self, offset: usize) -> f64 {
        offset as f64 / self.text.len().max(1) as f64
    }

    pub fn take_buffer(&mut self) -> Buffer {
        (self.open_parentheses, self.open_blocks, self.substitution) = Default::default();
        let mut buffer = std::mem::take(&mut self.buffer);
        buffer.sql.truncate(buffer.sql.trim_end().len());
        buffer
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// Reads on to the end of a statement, a backslash command or the end of the script.
    pub fn next(&mut self, variables: &Variables) -> Result<Item> {
        loop {
            let rest = self.rest();
            if let Some((value, length)) = self.substitution.at_start(rest, variables)? {
                self.buffer.push(&value, self.offset, false);
                self.offset += length;
                continue;
            }
            let (length, blank) = match rest.as_bytes() {
                [] if self.buffer.sql.is_empty() => return Ok(Item::End),
                [] => return Ok(Item::Statement),
                [b';', ..] if self.open_parentheses == 0 && self.open_blocks == 0 => {
                    self.offset += 1;
                    self.buffer.terminated = true;
                    return Ok(Item::Statement);
                }
                [b'\\', b'\\', ..] => {
                    self.offset += 2;
                    continue;
                }
                [b'\\', ..] => {
                    let name = rest[1..].split(|c: char| c.is_whitespace() || c == '\\').next().unwrap_or("");
                    let offset = self.offset;
                    self.offset += 1 + name.len();
                    return Ok(Item::Command { name: name.into(), offset });
                }
                [b'(', ..] => {
                    self.open_parentheses += 1;
                    (1, false)
                }
                [b')', ..] => {
                    self.open_parentheses = self.open_parentheses.saturating_sub(1);
                    (1, false)
                }
                _ => {
                    let token = token_at(rest, 0);
                    if token.kind == Kind::Word {
                        self.count_blocks(&rest[token.span.range()]);
                    }
                    (token.span.end as usize, token.is_blank())
                }
            };
            if !(blank && self.buffer.sql.is_empty()) {
                self.buffer.push(&rest[..length], self.offset, true);
            }
            self.offset += length;
        }
    }

    fn count_blocks(&mut self, word: &str) {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
        let follows_begin =
            || self.buffer.sql.split_whitespace().next_back().is_some_and(|last| last.eq_ignore_ascii_case("begin"));
        self.open_blocks += usize::from(is("atomic") && follows_begin() || self.open_blocks > 0 && is("case"));
        self.open_blocks -= usize::from(self.open_blocks > 0 && is("end"));
    }

    /// Whether only comments and backslash commands that send nothing are left.
    pub fn has_no_more_sql(&self) -> bool {
        let mut rest = self.rest();
        loop {
            let token = token_at(rest, 0);
            rest = match rest.strip_prefix('\\') {
                Some(command) if !command.starts_with(['g', 'i', 'w']) && !command.starts_with("copy") => {
                    command.split_once('\n').map_or("", |(_, after)| after)
                }
                _ if token.is_blank() || rest.starts_with(';') => &rest[token.span.end as usize..],
                _ => return rest.is_empty(),
            };
        }
    }

    pub fn rest_of_line(&mut self) -> &'a str {
        let line = self.rest().split_inclusive('\n').next().unwrap_or("");
        self.offset += line.len();
        line
    }

    /// The lines that follow COPY … FROM STDIN, up to `\.`.
    pub fn copy_data(&mut self) -> &'a str {
        self.lines_until(|line| line.trim_end_matches(['\r', '\n']) == "\\.").0
    }

    /// The lines up to one that holds only this command. `None` if there is no such line.
    pub fn block_until(&mut self, command: &str) -> Option<&'a str> {
        let (lines, is_closed) = self.lines_until(|line| line.trim() == command);
        is_closed.then_some(lines)
    }

    /// From the next line on. Also tells whether the last line was found.
    fn lines_until(&mut self, is_last: impl Fn(&str) -> bool) -> (&'a str, bool) {
        if !self.text[..self.offset].ends_with('\n') {
            self.rest_of_line();
        }
        let start = self.offset;
        loop {
            let end = self.offset;
            let line = self.rest_of_line();
            if line.is_empty() || is_last(line) {
                return (&self.text[start..end], !line.is_empty());
            }
        }
    }

    /// Whether the data had its closing line.
    fn skip_copy_data(&mut self) -> bool {
        self.copy_data();
        self.text[..self.offset].trim_end().ends_with("\n\\.")
    }

    /// The arguments of a backslash command, which end with the line or at the next backslash.
    pub fn arguments(&mut self, variables: &Variables) -> Result<Vec<String>> {
        let (mut arguments, mut current) = (Vec::new(), None::<String>);
        let mut substitution = Substitution::default();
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
                    let end = line[1..].find('"').ok_or_else(|| Error::syntax(UNTERMINATED_STRING))?;
                    (line[..end + 2].into(), end + 2)
                }
                '`' => return Err(Error::unsupported("a shell command in backquotes")),
                _ => substitution.at_start(rest, variables)?.unwrap_or_else(|| (first.into(), first.len_utf8())),
            };
            current.get_or_insert_default().push_str(&part);
            self.offset += length;
        }
        arguments.extend(current);
        Ok(arguments)
    }
}

/// Whether a prompt should read another line before it runs this text: it ends inside a statement, an `\if` or the
/// data of a COPY.
pub fn needs_more(text: &str) -> bool {
    let (mut script, variables, mut open_branches) = (Script::new(text), Variables::new(), 0);
    loop {
        match script.next(&variables) {
            Ok(Item::End) | Err(_) => return open_branches > 0,
            Ok(Item::Statement) => {
                let Buffer { sql, terminated, .. } = script.take_buffer();
                if !terminated || (reads_stdin(&sql) && !script.skip_copy_data()) {
                    return true;
                }
            }
            Ok(Item::Command { name, .. }) => {
                match name.as_str() {
                    "script" if script.block_until("\\endscript").is_none() => return true,
                    "script" => continue,
                    "if" => open_branches += 1,
                    "endif" => open_branches -= 1,
                    "g" | "gexec" | "gset" | "r" | "reset" | "q" | "quit" => drop(script.take_buffer()),
                    "copy" if reads_stdin(&format!("copy{}", script.rest_of_line())) && !script.skip_copy_data() => {
                        return true;
                    }
                    _ => {}
                }
                if name != "copy" && script.arguments(&variables).is_err() {
                    return false;
                }
            }
        }
    }
}

/// Whether a statement is a COPY whose data follows it in the script.
pub fn reads_stdin(sql: &str) -> bool {
    let mut words =
        tokens(sql).filter(|(token, _)| token.kind == Kind::Word).map(|(_, word)| word.to_ascii_lowercase());
    words.next().is_some_and(|first| first == "copy")
        && words.skip_while(|word| word != "from").nth(1).is_some_and(|word| word == "stdin")
}

/// The statements of a text that has no commands or variables, without their semicolons.
pub fn split(text: &str) -> Vec<&str> {
    let (mut statements, mut start) = (Vec::new(), None);
    for (token, written) in tokens(text).filter(|(token, _)| !token.is_blank()) {
        if written == ";" {
            statements.extend(start.take().map(|start| text[start..token.span.start as usize].trim_end()));
        } else {
            start.get_or_insert(token.span.start as usize);
        }
    }
    statements.extend(start.map(|start| text[start..].trim_end()));
    statements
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
    Err(Error::syntax(UNTERMINATED_STRING))
}
