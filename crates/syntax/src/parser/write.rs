//! The statements that write rows: INSERT, UPDATE, DELETE, MERGE and COPY.

use super::Parser;
use crate::ast::{
    Action, Assignment, Copy, CopySubject, ExprKind, Insert, Name, OnConflict, Options, Statement, With, Write,
};
use crate::{Error, Result, Spanned};

impl Parser<'_> {
    pub(super) fn query_or_write(&mut self) -> Result<Statement> {
        let with = self.with()?;
        match self.eat_any(&["insert", "update", "delete", "merge"]) {
            Some(verb) => Ok(Statement::Write(self.write(verb, with.value)?)),
            None => Ok(Statement::Query(self.query_after(with)?)),
        }
    }

    fn write(&mut self, verb: &str, with: With) -> Result<Box<Write>> {
        let start = self.previous;
        if verb != "update" {
            self.expect(if verb == "delete" { "from" } else { "into" })?;
        }
        let (table, only) = if verb == "insert" { (self.qualified_name()?, false) } else { self.relation()? };
        if only {
            self.lacks("ONLY", table.span);
        }
        let has_alias = self.eat("as") || (verb != "insert" && self.sees_name() && !self.sees("set"));
        let alias = has_alias.then(|| self.name()).transpose()?;
        let (action, has_more_tables) = match verb {
            "insert" => (Action::Insert(self.insert()?), false),
            "update" => (Action::Update(self.assignments()?), self.eat("from")),
            "delete" => (Action::Delete, self.eat("using")),
            _ => {
                self.lacks("MERGE", start);
                (self.merge().map(|()| Action::Delete)?, false)
            }
        };
        let from = if has_more_tables { self.list(Self::joined_tables)? } else { Vec::new() };
        let condition = match verb {
            "insert" | "merge" => Spanned::default(),
            _ if self.eat_lacking("where current of") => self.name().map(|_| Spanned::default())?,
            _ => self.condition("where")?,
        };
        let returning = self.after("returning", |parser| {
            if parser.eat("with") {
                parser.lacks("RETURNING WITH", parser.previous);
                parser.bracketed_list(|parser| parser.expect_any(&["old as", "new as"]).and_then(|_| parser.name()))?;
            }
            parser.list(Self::target)
        })?;
        Ok(Box::new(Write { with, table, alias, action, from, condition, returning: returning.unwrap_or_default() }))
    }

    /// The column that INSERT or SET gives a value.
    fn written_column(&mut self) -> Result<Name> {
        if matches!(self.word(1), "[" | ".") {
            self.lacks("writing to a part of a column's value", self.token.span);
            return self.operand().map(|_| Name::default());
        }
        self.name()
    }

    fn insert(&mut self) -> Result<Insert> {
        let is_query = matches!(self.word(1), "select" | "with" | "table" | "(") || self.sees("( values (");
        let columns = if is_query { Vec::new() } else { self.optional_list(Self::written_column)? };
        let overriding = self.eat("overriding system value") || self.eat_lacking("overriding user value");
        let source = if columns.is_empty() && self.eat("default values") { None } else { Some(self.query()?) };
        let on_conflict = self.after("on", Self::on_conflict)?.map(Box::new);
        Ok(Insert { columns, source, overriding, on_conflict })
    }

    fn on_conflict(&mut self) -> Result<OnConflict> {
        self.expect("conflict")?;
        let columns: Vec<_> = self.optional_list(Self::index_key)?.into_iter().map(|(column, _)| column).collect();
        let constraint = if columns.is_empty() { self.after("on constraint", Self::name)? } else { None };
        if !columns.is_empty() && self.sees("where") {
            self.lacks("a partial index in ON CONFLICT", self.token.span);
            self.condition("where")?;
        }
        self.expect("do")?;
        if self.expect_any(&["nothing", "update"])? == "nothing" {
            return Ok(OnConflict { columns, constraint, assignments: Vec::new(), condition: None });
        }
        Ok(OnConflict {
            columns,
            constraint,
            assignments: self.assignments()?,
            condition: self.condition("where")?.value,
        })
    }

    fn assignments(&mut self) -> Result<Vec<Assignment>> {
        self.expect("set")?;
        Ok(self.list(Self::assignment)?.into_iter().flatten().collect())
    }

    /// `a = 1` or `(a, b) = (1, 2)`.
    fn assignment(&mut self) -> Result<Vec<Assignment>> {
        let is_row = self.sees("(");
        let mut columns =
            if is_row { self.bracketed_list(Self::written_column)? } else { vec![self.written_column()?] };
        self.expect("=")?;
        let source = self.expr()?;
        match source.value {
            _ if !is_row => Ok(vec![(columns.remove(0), source)]),
            ExprKind::Row(values) if values.iter().all(|value| !matches!(value.value, ExprKind::Star(_))) => {
                if values.len() != columns.len() {
                    return Err(Error::syntax("number of columns does not match number of values").at(source.span));
                }
                Ok(columns.into_iter().zip(values).collect())
            }
            _ => {
                self.lacks("setting several columns from anything but a list of values", source.span);
                Ok(Vec::new())
            }
        }
    }

    fn merge(&mut self) -> Result<()> {
        self.expect("using").and_then(|()| self.joined_tables())?;
        self.expect("on").and_then(|()| self.expr())?;
        self.expect("when")?;
        loop {
            self.expect_any(&["matched", "not matched by source", "not matched by target", "not matched"])?;
            self.condition("and")?;
            self.expect("then")?;
            match self.expect_any(&["update", "insert", "delete", "do nothing"])? {
                "update" => drop(self.assignments()?),
                "insert" => drop(self.insert()?),
                _ => {}
            }
            if !self.eat("when") {
                return Ok(());
            }
        }
    }

    pub(super) fn copy(&mut self) -> Result<Copy> {
        self.eat_lacking("binary");
        let subject = match self.sees("(").then(|| self.bracketed(Self::query_or_write)).transpose()? {
            None => CopySubject::Table(self.qualified_name()?, self.optional_list(Self::name)?),
            Some(Statement::Query(query)) => CopySubject::Query(query),
            Some(_) => return Err(Error::unsupported("COPY of an INSERT, UPDATE or DELETE")),
        };
        let from = matches!(subject, CopySubject::Table(..)) && self.eat("from");
        if !from {
            self.expect("to")?;
        }
        self.eat_lacking("program");
        let file = self.eat_any(&["stdin", "stdout"]).is_none().then(|| self.string()).transpose()?;
        self.eat("with");
        let options = if self.sees("(") { self.options()? } else { self.old_copy_options()? };
        if from && self.sees("where") {
            self.lacks("WHERE in COPY", self.token.span);
            self.condition("where")?;
        }
        Ok(Copy { subject, from, file, options })
    }

    /// The options without brackets: `CSV HEADER DELIMITER ';'`.
    fn old_copy_options(&mut self) -> Result<Options> {
        let words = [
            "csv",
            "binary",
            "header",
            "freeze",
            "delimiter",
            "using delimiters",
            "null",
            "quote",
            "escape",
            "encoding",
        ];
        let mut options = Options::new();
        loop {
            if self.eat_lacking("force") {
                self.expect_any(&["quote", "not null", "null"])?;
                if !self.eat("*") {
                    self.list(Self::name)?;
                }
                continue;
            }
            let span = self.token.span;
            let (name, value) = match self.eat_any(&words) {
                None => return Ok(options),
                Some(format @ ("csv" | "binary")) => ("format", Some(format.into())),
                Some(flag @ ("header" | "freeze")) => (flag, None),
                Some(name) => {
                    self.eat("as");
                    (if name == "using delimiters" { "delimiter" } else { name }, Some(self.string()?))
                }
            };
            options.push((Name { text: name.into(), span }, value));
        }
    }
}
