//! The statements that write rows: INSERT, UPDATE, DELETE, MERGE and COPY.

use super::Parser;
use crate::ast::{
    Action, Assignment, Copy, CopySubject, Insert, Name, OnConflict, Options, Statement, When, With, Write,
    WrittenColumn,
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
        if verb != "update" {
            self.expect(if verb == "delete" { "from" } else { "into" })?;
        }
        let (table, only) = if verb == "insert" { (self.qualified_name()?, false) } else { self.relation()? };
        let has_alias = self.eat("as") || (verb != "insert" && self.sees_name() && !self.sees("set"));
        let alias = has_alias.then(|| self.name()).transpose()?;
        let mut action = match verb {
            "insert" => Action::Insert(self.insert()?),
            "update" => Action::Update(self.assignments()?),
            _ => Action::Delete,
        };
        let from = match verb {
            "merge" => self.expect("using").and_then(|()| self.joined_tables()).map(|source| vec![source])?,
            "update" | "delete" if self.eat(if verb == "update" { "from" } else { "using" }) => {
                self.list(Self::joined_tables)?
            }
            _ => Vec::new(),
        };
        let condition = match verb {
            "insert" => Spanned::default(),
            "merge" if !self.sees("on") => return Err(self.unexpected()),
            "merge" => self.condition("on")?,
            _ if self.eat_lacking("where current of") => self.name().map(|_| Spanned::default())?,
            _ => self.condition("where")?,
        };
        if verb == "merge" {
            action = Action::Merge(self.merge_clauses()?);
        }
        let returning = self.after("returning", |parser| {
            if parser.eat("with") {
                parser.lacks("RETURNING WITH", parser.previous);
                parser.bracketed_list(|parser| parser.expect_any(&["old as", "new as"]).and_then(|_| parser.name()))?;
            }
            parser.list(Self::target)
        })?;
        Ok(Box::new(Write {
            with,
            table,
            only,
            alias,
            action,
            from,
            condition,
            returning: returning.unwrap_or_default(),
        }))
    }

    /// The column that INSERT or SET gives a value.
    fn written_column(&mut self) -> Result<WrittenColumn> {
        Ok(WrittenColumn { name: self.name()?, path: self.path()? })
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
        let keys: Vec<_> = self.optional_list(Self::index_key)?.into_iter().map(|(key, _)| key).collect();
        let constraint = if keys.is_empty() { self.after("on constraint", Self::name)? } else { None };
        let predicate = if keys.is_empty() { None } else { self.condition("where")?.value };
        self.expect("do")?;
        let (assignments, condition) = match self.expect_any(&["nothing", "update"])? {
            "nothing" => (Vec::new(), None),
            _ if keys.is_empty() && constraint.is_none() => {
                return Err(Error::syntax("ON CONFLICT DO UPDATE requires inference specification or constraint name")
                    .at(self.previous));
            }
            _ => (self.assignments()?, self.condition("where")?.value),
        };
        Ok(OnConflict { keys, predicate, constraint, assignments, condition })
    }

    fn assignments(&mut self) -> Result<Vec<Assignment>> {
        self.expect("set")?;
        self.list(|parser| {
            let value = |parser: &mut Self| parser.expect("=").and_then(|()| parser.expr());
            Ok(match parser.sees("(") {
                true => Assignment::Several(parser.bracketed_list(Self::written_column)?, value(parser)?),
                false => Assignment::One(parser.written_column()?, value(parser)?),
            })
        })
    }

    fn merge_clauses(&mut self) -> Result<Vec<When>> {
        let mut clauses = Vec::new();
        while clauses.is_empty() || self.sees("when") {
            self.expect("when")?;
            let case =
                self.expect_any(&["matched", "not matched by source", "not matched by target", "not matched"])?;
            let (has_target, has_source) =
                (matches!(case, "matched" | "not matched by source"), case != "not matched by source");
            let condition = self.condition("and")?.value;
            self.expect("then")?;
            let action = match self.expect_any(if has_target {
                &["update", "delete", "do nothing"]
            } else {
                &["insert", "do nothing"]
            })? {
                "update" => Some(Action::Update(self.assignments()?)),
                "insert" => Some(Action::Insert(self.insert()?)),
                "delete" => Some(Action::Delete),
                _ => None,
            };
            clauses.push(When { has_target, has_source, condition, action });
        }
        Ok(clauses)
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
