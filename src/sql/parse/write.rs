//! Reads the statements that write rows: INSERT, UPDATE, DELETE and COPY.

use sqlparser::ast;
use sqlparser::tokenizer::Token;

use super::Parser;
use crate::bail;
use crate::sql::statement::{Action, Assignment, Copy, CopySubject, Insert, Name, OnConflict, Write};
use crate::types::{Error, Result};

impl Parser<'_> {
    /// Whether a write comes next, perhaps after a WITH clause.
    pub(super) fn sees_write(&self) -> bool {
        let is_verb = |word: &str| matches!(word, "insert" | "update" | "delete");
        if !self.sees("with") {
            return is_verb(self.word(0));
        }
        let tokens = (self.inner.index()..).map(|index| &self.inner.token_at(index).token);
        let (mut depth, mut before) = (0, "");
        for word in tokens.take_while(|token| **token != Token::EOF).map(super::tokens::text) {
            if depth == 0 && before == ")" && !matches!(word, "as" | ",") {
                return is_verb(word);
            }
            depth += i32::from(word == "(") - i32::from(word == ")");
            before = word;
        }
        false
    }

    pub(super) fn write(&mut self) -> Result<Write> {
        let (mut with, mut recursive) = (Vec::new(), false);
        if self.eat("with") {
            recursive = self.eat("recursive");
            with = self.list(|parser| parser.inner.parse_cte().map_err(|error| parser.convert(error)))?;
        }
        let verb = self.label()?.text;
        match verb.as_str() {
            "insert" => self.expect("into")?,
            "delete" => self.expect("from")?,
            _ => {}
        }
        self.refuse(&["only"])?;
        let table = self.relation()?;
        let aliased = self.eat("as") || (verb != "insert" && self.sees_name() && !self.sees("set"));
        let alias = if aliased { Some(self.name()?) } else { None };
        let (action, more_tables) = match verb.as_str() {
            "insert" => (Action::Insert(self.insert()?), false),
            "update" => (Action::Update(self.assignments()?), self.eat("from")),
            _ => (Action::Delete, self.eat("using")),
        };
        let mut write =
            Write { with, recursive, table, alias, action, from: Vec::new(), condition: None, returning: Vec::new() };
        if more_tables {
            write.from =
                self.list(|parser| parser.inner.parse_table_and_joins().map_err(|error| parser.convert(error)))?;
        }
        if verb != "insert" {
            write.condition = self.condition()?;
        }
        if self.eat("returning") {
            write.returning =
                self.list(|parser| parser.inner.parse_select_item().map_err(|error| parser.convert(error)))?;
        }
        Ok(write)
    }

    fn condition(&mut self) -> Result<Option<ast::Expr>> {
        self.refuse(&["where current of"])?;
        if self.eat("where") { self.expr().map(Some) } else { Ok(None) }
    }

    fn insert(&mut self) -> Result<Insert> {
        let query_follows = matches!(self.word(1), "select" | "with" | "(") || self.sees("( values (");
        let columns = if query_follows { Vec::new() } else { self.optional_names()? };
        self.refuse(&["overriding user value"])?;
        let overriding = self.eat("overriding system value");
        let source = if self.eat("default values") { None } else { Some(self.query()?) };
        let on_conflict = if self.eat("on conflict") { Some(Box::new(self.on_conflict()?)) } else { None };
        Ok(Insert { columns, source, overriding, on_conflict })
    }

    fn on_conflict(&mut self) -> Result<OnConflict> {
        let columns = self.optional_names()?;
        let constraint = if columns.is_empty() && self.eat("on constraint") { Some(self.name()?) } else { None };
        if self.sees("where") {
            return Err(self.unsupported("a partial index in ON CONFLICT"));
        }
        self.expect("do")?;
        if self.eat("nothing") {
            return Ok(OnConflict { columns, constraint, assignments: Vec::new(), condition: None });
        }
        self.expect("update")?;
        if columns.is_empty() && constraint.is_none() {
            bail!(SYNTAX_ERROR, "ON CONFLICT DO UPDATE requires inference specification or constraint name");
        }
        Ok(OnConflict { columns, constraint, assignments: self.assignments()?, condition: self.condition()? })
    }

    fn assignments(&mut self) -> Result<Vec<Assignment>> {
        self.expect("set")?;
        Ok(self.list(Self::assignment)?.into_iter().flatten().collect())
    }

    /// `a = 1` or `(a, b) = (1, 2)`.
    fn assignment(&mut self) -> Result<Vec<Assignment>> {
        let columns = self.optional_names()?;
        if columns.is_empty() {
            let column = self.name()?;
            self.expect("=")?;
            return Ok(vec![(column, self.expr()?)]);
        }
        self.expect("=")?;
        if self.sees("( select") {
            return Err(self.unsupported("setting several columns from one subquery"));
        }
        self.eat("row");
        let values = self.parenthesized(Self::expr)?;
        if values.len() != columns.len() {
            bail!(SYNTAX_ERROR, "number of columns does not match number of values");
        }
        Ok(columns.into_iter().zip(values).collect())
    }

    pub(super) fn copy(&mut self) -> Result<Copy> {
        let subject = if self.eat("(") {
            let query = self.query()?;
            self.expect(")")?;
            CopySubject::Query(query)
        } else {
            CopySubject::Table(self.relation()?, self.optional_names()?)
        };
        let from = matches!(subject, CopySubject::Table(..)) && self.eat("from");
        if !from {
            self.expect("to")?;
        }
        self.refuse(&["program"])?;
        let file = if self.eat(if from { "stdin" } else { "stdout" }) { None } else { Some(self.string()?) };
        if !from && file.is_some() {
            return Err(Error::unsupported("COPY to a file").with_hint("Use COPY … TO STDOUT."));
        }
        self.eat("with");
        let options = if self.sees("(") { self.parenthesized(Self::option)? } else { self.old_copy_options()? };
        if self.sees("where") {
            return Err(self.unsupported("WHERE in COPY"));
        }
        Ok(Copy { subject, from, file, options })
    }

    /// The options without parentheses: `CSV HEADER DELIMITER ';'`.
    fn old_copy_options(&mut self) -> Result<Vec<(Name, Option<String>)>> {
        let mut options = Vec::new();
        loop {
            self.refuse(&["force"])?;
            let at = self.here();
            let (name, value) = match self.eat_any(&["csv", "binary", "header", "delimiter", "null", "quote", "escape"])
            {
                None => return Ok(options),
                Some(format @ ("csv" | "binary")) => ("format", Some(format.into())),
                Some("header") => ("header", None),
                Some(name) => {
                    self.eat("as");
                    (name, Some(self.string()?))
                }
            };
            options.push((Name { text: name.into(), at }, value));
        }
    }
}
