//! A script's statements as tokens with their places, so that one of them can be rewritten.

use std::ops::Range;

use fanin_syntax::lexer::{Kind, Token, token_at};

pub struct Statement<'a> {
    script: &'a str,
    /// Without blanks and the closing semicolon.
    tokens: Vec<Token>,
    pub range: Range<usize>,
}

/// A backslash command ends with its line, and belongs to the statement that it interrupts.
pub fn statements(script: &str) -> Vec<Statement<'_>> {
    let (mut all, mut tokens, mut at) = (Vec::new(), Vec::<Token>::new(), 0);
    while at < script.len() {
        let token = token_at(script, at);
        let text = &script[token.span.range()];
        at = token.span.end as usize;
        if text == "\\" {
            tokens.extend([token, token_at(script, at)]);
            at = line_end(script, at);
        } else if text != ";" && !token.is_blank() {
            tokens.push(token);
        }
        if let Some(first) = tokens.first().filter(|_| matches!(text, ";" | "\\") || at == script.len()) {
            let mut statement =
                Statement { script, range: first.span.start as usize..at, tokens: std::mem::take(&mut tokens) };
            if statement.has("copy") && statement.has("stdin") {
                at = script[at..].find("\n\\.").map_or(script.len(), |end| at + end + 3);
                statement.range.end = at;
            }
            all.push(statement);
        }
    }
    all
}

pub fn line_end(script: &str, from: usize) -> usize {
    script[from..].find('\n').map_or(script.len(), |end| from + end)
}

impl<'a> Statement<'a> {
    /// Empty beyond the end.
    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| &self.script[token.span.range()])
    }

    /// What a name or a string stands for.
    pub fn value(&self, at: usize) -> Option<String> {
        self.tokens.get(at)?.value(self.script)
    }

    /// Whether these words stand from this place on. They are parted by spaces, and `a|b` is either.
    pub fn reads(&self, at: usize, words: &str) -> bool {
        words.split(' ').zip(at..).all(|(word, at)| word.split('|').any(|it| self.text(at).eq_ignore_ascii_case(it)))
    }

    pub fn find(&self, words: &str) -> Option<usize> {
        (0..self.tokens.len()).find(|at| self.reads(*at, words))
    }

    pub fn has(&self, words: &str) -> bool {
        self.find(words).is_some()
    }

    /// The bytes of the one token or psql variable at a place, if a comma or a bracket follows it.
    pub fn argument(&self, at: usize) -> Option<Range<usize>> {
        let last = at + usize::from(self.text(at) == ":");
        self.reads(last + 1, ",|)").then(|| self.tokens[at].span.start as usize..self.tokens[last].span.end as usize)
    }

    /// The name in `:name` or `:'name'`.
    pub fn variable(&self, at: usize) -> Option<&'a str> {
        let is_name = matches!(self.tokens.get(at + 1)?.kind, Kind::Word | Kind::String);
        (is_name && self.text(at) == ":").then(|| self.text(at + 1).trim_matches('\''))
    }
}
