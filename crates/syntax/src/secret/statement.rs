//! Finds the passwords among a statement's tokens: in its OPTIONS, after PASSWORD, and in the strings that it builds.

use super::is_password_key;
use super::script::Reader;
use super::traced::Traced;
use crate::lexer::Kind;

/// Stands in a string for a part that is known only when the statement runs.
pub const UNKNOWN: &str = "\u{fffc}";
const MOST_NESTING: usize = 16;

pub struct Token {
    pub kind: Kind,
    /// Without its quotes and escapes.
    pub value: Traced,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        !matches!(self.kind, Kind::String | Kind::QuotedName) && self.value.text.eq_ignore_ascii_case(text)
    }
}

/// Returns the strings that it gives a name with AS, for `\gset`.
pub fn read(tokens: &[Token], reader: &mut Reader) -> Vec<(String, Traced)> {
    keyed_values(tokens, reader);
    let (mut strings, mut columns) = (Strings { tokens, at: 0, nesting: 0, reader }, Vec::new());
    let mut is_untraced = false;
    let mut others = Vec::new();
    while strings.at < tokens.len() {
        let (value, untraced) = (strings.expression(), strings.reader.untraced);
        strings.reader.read(&value);
        if let [word, name, ..] = &tokens[strings.at..]
            && word.is("as")
        {
            let text = &name.value.text;
            columns
                .push((if name.kind == Kind::QuotedName { text.clone() } else { text.to_lowercase() }, value.clone()));
        }
        match strings.reader.untraced > untraced {
            true => is_untraced = true,
            false => others.push(value),
        }
    }
    // A password that comes from a column may be any of the statement's other strings, as in a VALUES list.
    if is_untraced {
        others.iter().filter(|value| value.text != UNKNOWN).for_each(|value| reader.hide(value));
    }
    columns
}

/// A string after the word PASSWORD is one in any statement. In OPTIONS and SET, so is whatever was typed for it.
fn keyed_values(tokens: &[Token], reader: &mut Reader) {
    let (mut is_list, mut at) = (tokens.first().is_some_and(|first| first.is("set")), 0);
    while let Some(token) = tokens.get(at) {
        let follows = |text: &str| at > 0 && tokens[at - 1].is(text);
        is_list = token.is("(") && follows("options") || is_list && !token.is(")");
        let may_be_key = token.kind != Kind::String || is_list && (follows("(") || follows(","));
        at += 1;
        if may_be_key && is_password_key(&token.value.text) {
            at += tokens[at..]
                .iter()
                .take_while(|next| is_list && ["=", "=>", ":=", ":", "to"].iter().any(|sign| next.is(sign)))
                .count();
            let is_value = |next: &&Token| next.kind == Kind::String || is_list && !next.is(",") && !next.is(")");
            for part in tokens[at..].iter().take_while(is_value) {
                reader.hide(&part.value);
                at += 1;
            }
        }
    }
}

/// Works out the strings that `||`, `concat` and `format` build, as scripts do for `\gexec` and dblink.
struct Strings<'a> {
    tokens: &'a [Token],
    at: usize,
    nesting: usize,
    reader: &'a mut Reader,
}

impl Strings<'_> {
    fn takes(&mut self, texts: &[&str]) -> bool {
        let rest = &self.tokens[self.at..];
        let is_next = rest.len() >= texts.len() && rest.iter().zip(texts).all(|(token, text)| token.is(text));
        self.at += if is_next { texts.len() } else { 0 };
        is_next
    }

    fn expression(&mut self) -> Traced {
        let mut value = self.term();
        loop {
            if self.takes(&["::"]) || self.takes(&["."]) {
                self.at += usize::from(self.tokens.get(self.at).is_some_and(|name| name.kind == Kind::Word));
            } else if self.takes(&["||"]) {
                value.append(&self.term());
            } else {
                return value;
            }
        }
    }

    fn term(&mut self) -> Traced {
        const FUNCTIONS: [&str; 5] = ["format", "concat", "concat_ws", "quote_literal", "quote_nullable"];
        self.takes(&["pg_catalog", "."]);
        let (tokens, may_nest) = (self.tokens, self.nesting < MOST_NESTING);
        if let Some(function) = FUNCTIONS.into_iter().find(|name| may_nest && self.takes(&[name, "("])) {
            let arguments = self.arguments();
            return self.call(function, &arguments);
        }
        let Some(token) = tokens.get(self.at) else { return Traced::default() };
        if token.kind == Kind::String {
            // Strings on successive lines are one.
            let mut value = Traced::default();
            for part in tokens[self.at..].iter().take_while(|part| part.kind == Kind::String) {
                value.append(&part.value);
                self.at += 1;
            }
            return value;
        }
        self.at += 1;
        if token.kind == Kind::QuotedName {
            // An error message puts these quotes around what it repeats.
            self.reader.read(&token.value);
        }
        Traced::made_up(UNKNOWN)
    }

    /// Up to the closing parenthesis. Of an argument that is more than this can work out, all the strings are joined.
    fn arguments(&mut self) -> Vec<Traced> {
        let (mut arguments, mut current, mut open) = (Vec::new(), Traced::default(), 0);
        self.nesting += 1;
        while self.at < self.tokens.len() && !(open == 0 && self.takes(&[")"])) {
            if open == 0 && self.takes(&[","]) {
                arguments.push(std::mem::take(&mut current));
            } else if self.takes(&["("]) {
                open += 1;
            } else if self.takes(&[")"]) {
                open -= 1;
            } else {
                current.append(&self.expression());
            }
        }
        self.nesting -= 1;
        arguments.push(current);
        arguments
    }

    fn call(&mut self, function: &str, arguments: &[Traced]) -> Traced {
        let mut value = Traced::default();
        let Some((first, rest)) = arguments.split_first() else { return value };
        match function {
            "format" => return self.format(first, rest),
            "concat" => arguments.iter().for_each(|argument| value.append(argument)),
            "concat_ws" => {
                for argument in rest {
                    if !value.text.is_empty() && self.reader.affords(first) {
                        value.append(first);
                    }
                    value.append(argument);
                }
            }
            _ => return first.quoted(),
        }
        value
    }

    fn format(&mut self, template: &Traced, arguments: &[Traced]) -> Traced {
        let (text, mut value) = (template.text.as_str(), Traced::default());
        let (mut at, mut next, mut is_used) = (0, 0, vec![false; arguments.len()]);
        while let Some(percent) = text[at..].find('%').map(|length| at + length) {
            let rest = text[percent + 1..].trim_start_matches(|c: char| c.is_ascii_digit() || "$-".contains(c));
            let letter = text.len() - rest.len();
            if !rest.starts_with(['s', 'I', 'L']) {
                value.append_part(template, at..letter);
                at = letter + usize::from(rest.starts_with('%'));
                continue;
            }
            value.append_part(template, at..percent);
            let position =
                text[percent + 1..letter].split_once('$').and_then(|(number, _)| number.parse::<usize>().ok());
            let index = position.map_or(next, |position| position.saturating_sub(1));
            if let Some(argument) = arguments.get(index).filter(|argument| self.reader.affords(argument)) {
                value.append(&if rest.starts_with('L') { argument.quoted() } else { argument.clone() });
                is_used[index] = true;
            }
            (at, next) = (letter + 1, index.saturating_add(1));
        }
        value.append_part(template, at..text.len());
        arguments.iter().zip(is_used).filter(|(_, is_used)| !is_used).for_each(|(unused, _)| self.reader.read(unused));
        value
    }
}
