//! A recursive-descent parser for PostgreSQL 18's grammar.
//!
//! It reads each token once, looks at most three tokens ahead and never goes back, so its time is linear. This file
//! holds the tools for reading tokens, and each other file holds one part of the grammar.
//!
//! A clause that fanin cannot run is still read, but gets no place in the tree: [`Parser::lacks`] notes it, and the
//! statement is refused by that name once it is known to be valid SQL.

mod alter;
mod call;
mod command;
mod constraint;
mod create;
mod expr;
mod from;
mod function;
mod object;
mod operand;
mod query;
mod table;
mod types;
mod write;

use crate::ast::{Expr, ExprKind, Name, Options, QualifiedName, Statement, TypeName};
use crate::keywords::{Class, class};
use crate::lexer::{Kind, Token, token_at};
use crate::literal::{self, MAX_NAME_BYTES, truncate_name};
use crate::{Error, Result, Span, Spanned};

/// The longest statement, once its variables are replaced.
pub const MAX_STATEMENT_BYTES: usize = 64 << 20;
/// How deep a tree may be. Reading it and dropping it both recurse, on a browser's small stack.
const MAX_DEPTH: usize = 500;
/// The most links in a chain of AND, OR, UNION or JOIN.
const MAX_CHAIN: usize = 2500;

/// Parses one statement, which may end in a semicolon.
pub fn parse(sql: &str) -> Result<Statement> {
    parse_whole(sql, |parser| parser.statement())
}

/// Parses a type's name, such as `numeric(15,2)`.
pub fn parse_type(text: &str) -> Result<TypeName> {
    parse_whole(text, |parser| parser.type_name())
}

/// Parses the name of a relation, in which even a reserved word needs no quotes.
pub fn parse_name(text: &str) -> Result<QualifiedName> {
    parse_whole(text, |parser| {
        parser.label().and_then(|first| parser.dotted(first)).and_then(|parts| parser.qualify(parts))
    })
}

fn parse_whole<T>(sql: &str, read: fn(&mut Parser) -> Result<T>) -> Result<T> {
    if sql.len() > MAX_STATEMENT_BYTES {
        return Err(Error::too_long("the statement", MAX_STATEMENT_BYTES));
    } else if sql.contains('\0') {
        return Err(literal::invalid_byte(0));
    }
    let mut parser = Parser {
        sql,
        folded: &sql.to_ascii_lowercase(),
        token: next_token(sql, 0),
        previous: Span::default(),
        depth: 0,
        deepest: 0,
        target_depth: None,
        highest_parameter: 0,
        lacking: None,
        into: None,
    };
    let parsed = read(&mut parser)?;
    parser.eat(";");
    if parser.token.kind != Kind::End {
        return Err(parser.unexpected());
    }
    if let Some(table) = parser.into {
        return Err(Error::syntax("SELECT ... INTO is not allowed here").at(table.span));
    }
    parser.lacking.map_or(Ok(parsed), Err)
}

/// The first token from this byte on that is not blank.
fn next_token(sql: &str, at: u32) -> Token {
    let mut token = token_at(sql, at as usize);
    while token.is_blank() {
        token = token_at(sql, token.span.end as usize);
    }
    if token.kind == Kind::String {
        literal::join_parts(sql, &mut token);
    }
    token
}

struct Parser<'a> {
    sql: &'a str,
    /// The same text in lower case, against which keywords are matched.
    folded: &'a str,
    /// The next token to be read, and the place of the last one that was.
    token: Token,
    previous: Span,
    /// How far down the tree the parser is, and how far down the current expression has reached.
    depth: usize,
    deepest: usize,
    /// The depth of the select list's entry that is being read.
    target_depth: Option<usize>,
    highest_parameter: usize,
    /// The refusal of the first clause that has no place in the tree.
    lacking: Option<Box<Error>>,
    /// The table that SELECT INTO names.
    into: Option<QualifiedName>,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Token {
        (0..ahead).fold(self.token, |token, _| next_token(self.sql, token.span.end))
    }

    /// The keyword, operator or punctuation that is this far ahead. Any other token gives an empty text.
    fn word(&self, ahead: usize) -> &'a str {
        let token = self.peek(ahead);
        if matches!(token.kind, Kind::Word | Kind::Operator | Kind::Punctuation) {
            &self.folded[token.span.range()]
        } else {
            ""
        }
    }

    fn advance(&mut self) -> Span {
        (self.previous, self.token) = (self.token.span, self.peek(1));
        self.previous
    }

    fn at_end(&self) -> bool {
        self.token.kind == Kind::End || self.sees(";")
    }

    /// Whether these words, with spaces between them, come next.
    fn sees(&self, words: &str) -> bool {
        let first = self.word(0);
        if words.as_bytes().first() != first.as_bytes().first() {
            return false;
        }
        match words.strip_prefix(first) {
            Some("") => true,
            Some(rest) if rest.starts_with(' ') => {
                (1..).zip(rest[1..].split(' ')).all(|(ahead, word)| self.word(ahead) == word)
            }
            _ => false,
        }
    }

    /// Reads these words if they come next.
    fn eat(&mut self, words: &str) -> bool {
        let seen = self.sees(words);
        if seen {
            words.split(' ').for_each(|_| _ = self.advance());
        }
        seen
    }

    fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|words| self.eat(words))
    }

    fn expect(&mut self, words: &str) -> Result<()> {
        if words.split(' ').all(|word| self.eat(word)) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn expect_any(&mut self, choices: &[&'static str]) -> Result<&'static str> {
        self.eat_any(choices).ok_or_else(|| self.unexpected())
    }

    /// Reads something if these words introduce it.
    fn after<T>(&mut self, words: &str, read: fn(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(words) { read(self).map(Some) } else { Ok(None) }
    }

    /// A syntax error at the next token.
    fn unexpected(&self) -> Box<Error> {
        let (problem, span) = (self.token.flaw.unwrap_or("syntax error"), self.token.span);
        let near: String = self.sql[span.range()].chars().take_while(|c| *c != '\n').take(100).collect();
        let place = if near.is_empty() { "at end of input".into() } else { format!("at or near \"{near}\"") };
        Error::syntax(format!("{problem} {place}")).at(span)
    }

    /// Notes that the statement uses something that fanin lacks.
    fn lacks(&mut self, feature: &str, span: Span) {
        self.refuse(Error::unsupported(feature).at(span));
    }

    fn refuse(&mut self, error: Box<Error>) {
        self.lacking.get_or_insert(error);
    }

    /// Reads an expression that is stored for later. If fanin lacks a part of it, it is refused only then.
    fn stored(&mut self, read: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let before = self.lacking.take();
        let Spanned { value, span } = read(self)?;
        Ok(Spanned { value: std::mem::replace(&mut self.lacking, before).map_or(value, ExprKind::Refused), span })
    }

    /// Reads these words if they come next, and notes that fanin lacks what they say.
    fn eat_lacking(&mut self, words: &str) -> bool {
        let (span, eaten) = (self.token.span, self.eat(words));
        if eaten {
            self.lacks(&words.to_ascii_uppercase(), span);
        }
        eaten
    }

    /// Steps over tokens, and over whole brackets, up to one of `ends` or the end of the statement.
    fn skip_until(&mut self, ends: &[&str]) -> Result<()> {
        let mut open = 0;
        while self.token.kind != Kind::End && (open > 0 || !(self.sees(")") || ends.contains(&self.word(0)))) {
            if self.token.flaw.is_some() {
                return Err(self.unexpected());
            }
            open += i32::from(self.sees("(")) - i32::from(self.sees(")"));
            self.advance();
        }
        if open > 0 { Err(self.unexpected()) } else { Ok(()) }
    }

    /// Goes one level down the tree. The caller comes back up, unless it fails.
    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        self.reach(self.depth)
    }

    fn reach(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH { Err(Error::too_complex("is nested too deeply").at(self.token.span)) } else { Ok(()) }
    }

    fn check_chain(&self, links: usize) -> Result<()> {
        let error = || Error::too_complex(&format!("chains more than {MAX_CHAIN} operators")).at(self.previous);
        if links > MAX_CHAIN { Err(error()) } else { Ok(()) }
    }

    /// Gives a value the place of all that has been read from `start` on.
    fn since<T>(&self, start: Span, value: T) -> Spanned<T> {
        Spanned { value, span: start.to(self.previous) }
    }

    /// One item or more, with commas between.
    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list that may be empty, and the bracket that closes it.
    fn list_until<T>(&mut self, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let members = if self.sees(close) { Vec::new() } else { self.list(item)? };
        self.expect(close).map(|()| members)
    }

    fn bracketed<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inside = read(self)?;
        self.expect(")")?;
        Ok(inside)
    }

    fn bracketed_list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.bracketed(|parser| parser.list(item))
    }

    /// A list in brackets, if a bracket comes next.
    fn optional_list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.sees("(") { self.bracketed_list(item) } else { Ok(Vec::new()) }
    }

    /// Whether a name comes next: a quoted one, a plain word, or a keyword of the class that is allowed here.
    fn sees_name_or(&self, allowed: Class) -> bool {
        self.token.kind == Kind::QuotedName
            || self.token.kind == Kind::Word && [Class::Plain, allowed].contains(&class(self.word(0)))
    }

    fn sees_name(&self) -> bool {
        self.sees_name_or(Class::ColumnName)
    }

    /// The name of a column, a table or the like.
    fn name(&mut self) -> Result<Name> {
        if self.sees_name() { self.label() } else { Err(self.unexpected()) }
    }

    /// A name in a place where even a reserved word is one.
    fn label(&mut self) -> Result<Name> {
        let span = self.token.span;
        let mut text = match self.token.kind {
            Kind::Word => self.folded[self.advance().range()].to_owned(),
            _ => self.quoted(Kind::QuotedName)?,
        };
        if text.is_empty() {
            return Err(Error::syntax("zero-length delimited identifier at or near \"\"\"\"").at(span));
        }
        truncate_name(&mut text, MAX_NAME_BYTES);
        Ok(Name { text, span })
    }

    fn qualified_name(&mut self) -> Result<QualifiedName> {
        let first = self.name()?;
        let parts = self.dotted(first)?;
        self.qualify(parts)
    }

    /// A name, and those that follow it after periods.
    fn dotted(&mut self, first: Name) -> Result<Vec<Name>> {
        let mut parts = vec![first];
        while !self.sees(". *") && self.eat(".") {
            parts.push(self.label()?);
        }
        Ok(parts)
    }

    fn qualify(&mut self, mut parts: Vec<Name>) -> Result<QualifiedName> {
        let span = parts[0].span.to(self.previous);
        match parts.len() {
            3 => self.lacks("a name that starts with its database's", span),
            4.. => return Err(Error::syntax("improper qualified name (too many dotted names)").at(span)),
            _ => {}
        }
        let text = parts.pop().unwrap_or_default().text;
        Ok(QualifiedName { schema: parts.pop().map(|schema| schema.text), text, span })
    }

    fn string(&mut self) -> Result<String> {
        self.quoted(Kind::String)
    }

    /// The value of a string or a quoted name.
    fn quoted(&mut self, kind: Kind) -> Result<String> {
        if self.token.kind != kind || self.token.flaw.is_some() {
            return Err(self.unexpected());
        }
        let (span, mut escape) = (self.advance(), b'\\');
        if self.folded[span.range()].starts_with("u&") && self.eat("uescape") {
            escape = match self.sql.as_bytes()[self.token.span.range()] {
                [b'\'', byte, b'\'']
                    if byte.is_ascii_graphic() && !byte.is_ascii_hexdigit() && !b"+'\"".contains(&byte) =>
                {
                    byte
                }
                _ => return Err(Error::syntax("invalid Unicode escape character").at(self.token.span)),
            };
            self.advance();
        }
        literal::value(&self.sql[span.range()], kind, escape).map_err(|error| error.at(span))
    }

    /// A number without its underscores, perhaps after a sign.
    fn number(&mut self) -> Result<String> {
        let is_negative = self.eat_any(&["-", "+"]) == Some("-");
        if self.token.kind != Kind::Number || self.token.flaw.is_some() {
            return Err(self.unexpected());
        }
        let digits = self.sql[self.advance().range()].replace('_', "");
        Ok(if is_negative { format!("-{digits}") } else { digits })
    }

    fn integer(&mut self) -> Result<i64> {
        let error = self.unexpected();
        self.number()?.parse().map_err(|_| error)
    }

    /// The value of a setting or an option: a word, a string or a number.
    fn value(&mut self) -> Result<String> {
        match self.token.kind {
            Kind::Word | Kind::QuotedName => Ok(self.label()?.text),
            Kind::String => self.string(),
            _ => self.number(),
        }
    }

    /// A setting's name, such as `fanin.cores`.
    fn dotted_name(&mut self) -> Result<Name> {
        let first = self.label()?;
        let (start, parts) = (first.span, self.dotted(first)?);
        Ok(Name {
            text: parts.into_iter().map(|part| part.text).collect::<Vec<_>>().join("."),
            span: start.to(self.previous),
        })
    }

    /// In brackets, each as `name`, `name value` or `name = value`.
    fn options(&mut self) -> Result<Options> {
        self.bracketed_list(|parser| {
            let name = parser.dotted_name()?;
            if parser.eat("*") || !parser.optional_list(Self::value)?.is_empty() {
                parser.lacks(&format!("the option {}", name.text.to_ascii_uppercase()), name.span);
            }
            let has_value = parser.eat("=") || !(parser.sees(",") || parser.sees(")"));
            Ok((name, has_value.then(|| parser.value()).transpose()?))
        })
    }
}
