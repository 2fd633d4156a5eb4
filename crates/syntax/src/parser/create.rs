//! CREATE of anything but a table: schemas, indexes, views and servers.

use std::rc::Rc;

use super::Parser;
use crate::ast::{CreateIndex, Definition, Import, Name, OptionChange, Statement};
use crate::lexer::Kind;
use crate::{Error, Result};

/// The first words of all that PostgreSQL can create, alter or drop.
const OBJECTS: &str = "access method, aggregate, cast, collation, constraint trigger, conversion, database, \
    default conversion, default privileges, domain, event trigger, extension, foreign data wrapper, function, group, \
    index, language, large object, materialized view, operator, owned, policy, procedural language, procedure, \
    publication, recursive view, role, routine, rule, schema, sequence, statistics, subscription, system, tablespace, \
    text search, transform, trigger, trusted, type, user, view";

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<Statement> {
        let replace = self.eat("or replace");
        self.persistence();
        let objects = [
            "view",
            "table",
            "foreign table",
            "index",
            "unique index",
            "schema",
            "server",
            "extension",
            "user mapping",
        ];
        Ok(Statement::Define(match self.eat_any(&objects[..if replace { 1 } else { objects.len() }]) {
            Some("view") => self.create_view(replace)?,
            Some("table") => return self.create_table(false),
            Some("foreign table") => return self.create_table(true),
            Some("schema") => self.create_schema()?,
            Some("server") => self.create_server()?,
            Some("extension") => {
                self.eat("if not exists");
                let name = self.name()?;
                self.skip_until(&[";"]).map(|()| Definition::CreateExtension(name))?
            }
            Some("user mapping") => self.user_mapping("CREATE USER MAPPING")?,
            Some(index) => Definition::CreateIndex(self.create_index(index == "unique index")?),
            None => return self.other_object("create"),
        }))
    }

    /// TEMPORARY or UNLOGGED. Neither changes anything, since nothing is logged or outlasts the process.
    pub(super) fn persistence(&mut self) {
        self.eat_any(&[
            "temporary",
            "temp",
            "local temporary",
            "local temp",
            "global temporary",
            "global temp",
            "unlogged",
        ]);
    }

    pub(super) fn other_object<T>(&mut self, verb: &str) -> Result<T> {
        match OBJECTS.split(", ").find(|words| self.sees(words)) {
            Some(words) => self.other_statement(&format!("{verb} {words}")),
            None => Err(self.unexpected()),
        }
    }

    fn create_schema(&mut self) -> Result<Definition> {
        let if_not_exists = self.eat("if not exists");
        let name = (!self.sees("authorization")).then(|| self.name()).transpose()?;
        let owner = self.after("authorization", Self::label)?;
        if matches!(self.word(0), "create" | "grant") {
            return Err(Error::unsupported("CREATE SCHEMA with statements inside it").at(self.token.span));
        }
        Ok(Definition::CreateSchema { name: name.or(owner).unwrap_or_default(), if_not_exists })
    }

    pub(super) fn user_mapping(&mut self, command: &'static str) -> Result<Definition> {
        let if_exists = self.eat_any(&["if not exists", "if exists"]) == Some("if exists");
        self.expect("for").and_then(|()| self.label())?;
        self.expect("server")?;
        let server = self.name()?;
        self.foreign_options().map(|_| Definition::UserMapping { command, server, if_exists })
    }

    fn create_server(&mut self) -> Result<Definition> {
        let (if_not_exists, name) = (self.eat("if not exists"), self.name()?);
        self.after("type", Self::string)?;
        self.after("version", Self::value)?;
        self.expect("foreign data wrapper")?;
        Ok(Definition::CreateServer { name, wrapper: self.name()?, options: self.foreign_options()?, if_not_exists })
    }

    /// OPTIONS, if it comes next.
    pub(super) fn foreign_options(&mut self) -> Result<Vec<OptionChange>> {
        let change = |parser: &mut Self| {
            let verb = if parser.peek(1).kind == Kind::String { None } else { parser.eat_any(&["add", "set", "drop"]) };
            Ok(match verb {
                Some("drop") => OptionChange::Drop(parser.label()?),
                Some("set") => OptionChange::Set(parser.label()?, parser.string()?),
                _ => OptionChange::Add(parser.label()?, parser.string()?),
            })
        };
        if self.eat("options") { self.bracketed_list(change) } else { Ok(Vec::new()) }
    }

    pub(super) fn import(&mut self) -> Result<Definition> {
        self.expect("foreign schema")?;
        let (remote_schema, choice) = (self.name()?.text, self.eat_any(&["limit to", "except"]));
        let listed =
            if choice.is_some() { self.bracketed_list(|parser| Ok(parser.relation()?.0))? } else { Vec::new() };
        let server = self.expect("from server").and_then(|()| self.name())?;
        let schema = self.expect("into").and_then(|()| self.name())?;
        let span = self.token.span;
        if !self.foreign_options()?.is_empty() {
            self.lacks("IMPORT FOREIGN SCHEMA with OPTIONS", span);
        }
        Ok(Definition::Import(Import {
            server,
            remote_schema,
            schema,
            listed,
            only_listed: choice == Some("limit to"),
        }))
    }

    fn create_view(&mut self, replace: bool) -> Result<Definition> {
        let (name, columns) = (self.qualified_name()?, self.optional_list(Self::name)?);
        if self.eat("with") {
            self.lacks("a view with options", self.previous);
            self.options()?;
        }
        self.expect("as")?;
        let query = Rc::from(self.query()?);
        if self.eat("with") {
            self.lacks("WITH CHECK OPTION", self.previous);
            self.eat_any(&["cascaded", "local"]);
            self.expect("check option")?;
        }
        Ok(Definition::CreateView { name, columns, query, replace })
    }

    fn create_index(&mut self, unique: bool) -> Result<CreateIndex> {
        self.eat("concurrently");
        let if_not_exists = self.eat("if not exists");
        let name = (if_not_exists || !self.sees("on")).then(|| self.name()).transpose()?;
        self.expect("on")?;
        self.eat_lacking("only");
        let table = self.relation()?.0;
        if let Some(method) = self.after("using", Self::name)?.filter(|method| method.text != "btree") {
            self.lacks(&format!("the index method \"{}\"", method.text), method.span);
        }
        let (columns, reordered): (_, Vec<_>) = self.bracketed_list(Self::index_key)?.into_iter().unzip();
        let mut unmodelled = reordered.contains(&true).then_some("an index's sort order");
        if self.after("include", |parser| parser.bracketed_list(Self::index_key))?.is_some() {
            unmodelled = Some("INCLUDE");
        }
        self.nulls_distinct();
        if self.after("with", Self::options)?.is_some() {
            unmodelled = Some("an index's storage parameters");
        }
        self.tablespace("tablespace")?;
        if self.sees("where") {
            self.lacks("a partial index", self.token.span);
            self.condition("where")?;
        }
        Ok(CreateIndex { name, table, columns, unique, if_not_exists, unmodelled })
    }

    /// A key's column, and whether its order is other than the default.
    pub(super) fn index_key(&mut self) -> Result<(Name, bool)> {
        let column = if self.sees_name() && !matches!(self.word(1), "(" | ".") {
            self.name()?
        } else {
            self.lacks("an index on an expression", self.token.span);
            self.operand().map(|_| Name::default())?
        };
        self.collation_and_operator_class()?;
        let descending = self.eat_any(&["asc", "desc"]) == Some("desc");
        Ok((column, self.nulls_first() == Some(true) || descending))
    }

    /// What may follow the key of an index or of a partitioned table.
    pub(super) fn collation_and_operator_class(&mut self) -> Result<()> {
        if self.eat_lacking("collate") {
            self.qualified_name()?;
        }
        if self.sees_name() && !self.sees("nulls first") && !self.sees("nulls last") {
            self.lacks("an operator class", self.token.span);
            self.qualified_name()?;
            self.sees("(").then(|| self.options()).transpose()?;
        }
        Ok(())
    }

    pub(super) fn nulls_distinct(&mut self) {
        if !self.eat_lacking("nulls not distinct") {
            self.eat("nulls distinct");
        }
    }

    pub(super) fn tablespace(&mut self, words: &str) -> Result<()> {
        self.eat_lacking(words).then(|| self.name()).transpose().map(drop)
    }
}
