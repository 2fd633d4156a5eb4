//! The JSON format. A strict parser would refuse what people paste: text that is cut off, wrapped by mail inside a
//! string, or interrupted by a pager. This one keeps what is there, and names the line.

use super::Document;
use crate::explain::{Object, Value};
use crate::paste::{Line, MAX_NESTING, Paste, ProblemKind, Refusal};

const QUOTES: [char; 3] = ['"', '“', '”'];

pub fn read(lines: &[Line], paste: &mut Paste) -> Result<Option<Document>, Refusal> {
    let text = &lines[0].text;
    let Some(start) = text.find(['[', '{']) else { return Ok(None) };
    let ahead = text[start..].chars().chain(lines.iter().skip(1).take(8).flat_map(|line| line.text.chars()));
    let mut ahead = ahead.filter(|letter| !letter.is_whitespace()).take(16).skip_while(|letter| *letter == '[');
    let opens_object = ahead.next() == Some('{') && ahead.next().is_some_and(|letter| QUOTES.contains(&letter));
    // Before the bracket there may be prose, but not the heading of a node whose filter holds JSON.
    if !opens_object || text[..start].contains(['\'', '(']) && !text.contains("\"Plan\"") {
        return Ok(None);
    }
    let mut parser = Parser { lines, at: 0, rest: &text[start..], paste, has_stopped: false };
    let mut values = Vec::new();
    while !parser.has_stopped && (values.is_empty() || parser.rest.starts_with(['[', '{'])) {
        values.push(parser.value(0)?.unwrap_or(Value::Null));
        parser.rest = parser.rest.trim_start_matches([' ', ',']);
    }
    if !parser.has_stopped && parser.rest.chars().any(char::is_alphanumeric) {
        parser.paste.not_understood(parser.line(), parser.rest);
    }
    Ok(Some(Document { value: Value::List(values), lines: parser.at + 1 }))
}

struct Parser<'a> {
    lines: &'a [Line],
    at: usize,
    /// What is left of the line `at`.
    rest: &'a str,
    paste: &'a mut Paste,
    has_stopped: bool,
}

impl Parser<'_> {
    fn line(&self) -> u32 {
        self.lines[self.at].number
    }

    /// The next character that is not a space or a comma.
    fn peek(&mut self) -> Option<char> {
        while !self.has_stopped {
            self.rest = self.rest.trim_ascii_start().trim_start_matches([' ', '\t', ',']);
            if let Some(letter) = self.rest.chars().next() {
                return Some(letter);
            }
            // A line that is not JSON is passed over only if JSON follows it.
            let mut ahead = (self.at + 1..self.lines.len()).filter(|at| !self.lines[*at].text.trim_ascii().is_empty());
            let goes_on = |at: usize| {
                let text = self.lines[at].text.trim_ascii().trim_end_matches(',');
                text.starts_with(QUOTES)
                    || text.starts_with(['{', '}', '[', ']', ':'])
                    || Value::literal(text).is_some()
            };
            match ahead.next() {
                Some(next) if goes_on(next) || ahead.next().is_some_and(goes_on) => {
                    (self.at, self.rest) = (next, &self.lines[next].text);
                }
                _ => self.stop("the JSON ends here, before its brackets close: the plan is cut off"),
            }
        }
        None
    }

    fn stop(&mut self, message: &str) {
        self.paste.report(ProblemKind::CutOff, self.line(), message);
        self.has_stopped = true;
    }

    fn skip_line(&mut self) {
        // On a long line, such as a whole plan, more than a detail may be lost.
        if self.rest.contains(['{', '}']) || self.rest.contains("Node Type") || self.rest.contains("..") {
            self.paste.report(ProblemKind::CutOff, self.line(), "the JSON is broken here, so nodes may be missing");
        }
        self.paste.not_understood(self.line(), std::mem::take(&mut self.rest));
    }

    /// `None` if there is no value, which has then been reported.
    fn value(&mut self, depth: usize) -> Result<Option<Value>, Refusal> {
        if depth > MAX_NESTING {
            return Err(Refusal::too_deep(self.line()));
        }
        Ok(match self.peek() {
            None => None,
            Some('{') => Some(Value::Object(self.object(depth)?)),
            Some('[') => Some(Value::List(self.list(depth)?)),
            Some(letter) if QUOTES.contains(&letter) => self.string().map(Value::Text),
            Some(_) => self.literal(),
        })
    }

    /// Whether an object or a list goes on. Takes its closing bracket if not.
    fn goes_on(&mut self, closing: char) -> bool {
        match self.peek() {
            None => return false,
            Some(letter) if letter == closing => self.rest = &self.rest[1..],
            Some('}' | ']') => self.stop("this bracket closes nothing that is open, so lines are missing"),
            Some(_) => return true,
        }
        false
    }

    fn object(&mut self, depth: usize) -> Result<Object, Refusal> {
        let mut object = Object::at(self.line());
        self.rest = &self.rest[1..];
        while self.goes_on('}') {
            if let Some(key) = self.key()
                && let Some(value) = self.value(depth + 1)?
            {
                object.fields.push((key, value));
            }
        }
        Ok(object)
    }

    fn key(&mut self) -> Option<String> {
        if self.rest.starts_with(QUOTES) {
            let key = self.string()?;
            if self.peek()? == ':' {
                self.rest = &self.rest[1..];
                return Some(key);
            }
            self.paste.not_understood(self.line(), &key);
        } else {
            self.skip_line();
        }
        None
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Value>, Refusal> {
        let mut items = Vec::new();
        self.rest = &self.rest[1..];
        while self.goes_on(']') {
            items.extend(self.value(depth + 1)?);
        }
        Ok(items)
    }

    fn literal(&mut self) -> Option<Value> {
        let (word, rest) = self.rest.split_at(self.rest.find([',', ']', '}', ' ']).unwrap_or(self.rest.len()));
        let value = if word == "null" { Some(Value::Null) } else { Value::literal(word) };
        match value {
            Some(_) => self.rest = rest,
            None => self.skip_line(),
        }
        value
    }

    fn string(&mut self) -> Option<String> {
        // A word processor curls the quotes around a string, and then any of them may close it.
        let closing: &[char] = if self.rest.starts_with('"') { &['"'] } else { &QUOTES };
        self.rest = self.rest.strip_prefix(QUOTES)?;
        let mut escaped = String::from('"');
        loop {
            let mut is_escaped = false;
            let end = self.rest.char_indices().find(|&(_, letter)| {
                let closes = !is_escaped && closing.contains(&letter);
                is_escaped = !is_escaped && letter == '\\';
                closes
            });
            if let Some((at, quote)) = end {
                escaped += &self.rest[..at];
                self.rest = &self.rest[at + quote.len_utf8()..];
                let decoded = serde_json::from_str(&format!("{}\"", escaped.replace('\t', "\\t")));
                return Some(decoded.unwrap_or_else(|_| escaped[1..].to_owned()));
            }
            escaped += std::mem::take(&mut self.rest).trim_ascii_end();
            // Mail broke the line at a space, unless the next is plainly a line of its own.
            let next = self.lines.get(self.at + 1).map_or("", |line| line.text.trim_ascii_start());
            let is_key = next.strip_prefix('"').is_some_and(|key| key.starts_with(char::is_uppercase));
            if next.is_empty() || is_key || matches!(next.trim_ascii_end(), "}" | "},") {
                self.paste.not_understood(self.line(), &escaped);
                return None;
            }
            escaped.push(' ');
            (self.at, self.rest) = (self.at + 1, next);
        }
    }
}
