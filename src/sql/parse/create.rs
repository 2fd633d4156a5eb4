//! Reads CREATE of anything but a table: indexes, views and servers.

use super::{Parser, tokens};
use crate::catalog::Options;
use crate::sql::statement::{CreateIndex, Definition, Import, Name, Statement};
use crate::types::{Error, Result, SqlState};

/// The first words of the other things that PostgreSQL can create, alter and drop.
const OTHER_OBJECTS: [&str; 28] = [
    "aggregate",
    "cast",
    "collation",
    "database",
    "domain",
    "event trigger",
    "extension",
    "foreign data wrapper",
    "function",
    "group",
    "index",
    "language",
    "materialized view",
    "operator",
    "policy",
    "procedure",
    "publication",
    "recursive view",
    "role",
    "rule",
    "schema",
    "sequence",
    "statistics",
    "system",
    "trigger",
    "type",
    "user",
    "view",
];

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<Statement> {
        let replace = self.eat("or replace");
        // Everything lasts as long as the session, and nothing is logged.
        self.eat_any(&["temporary", "temp", "unlogged"]);
        let objects =
            ["table", "foreign table", "index", "unique index", "server", "extension", "user mapping", "view"];
        let definition = match self.eat_any(if replace { &["view"] } else { &objects }) {
            Some("table") => return self.create_table(false),
            Some("foreign table") => return self.create_table(true),
            Some("view") => self.create_view(replace)?,
            Some("server") => self.create_server()?,
            Some("extension") => {
                self.eat("if not exists");
                let name = self.name()?;
                if name.text != "postgres_fdw" {
                    return Err(name.blame(Error::unsupported(format!("the extension \"{}\"", name.text))));
                }
                self.formality("CREATE EXTENSION", None, "postgres_fdw is built in, and its shards are simulated")
            }
            Some("user mapping") => self.user_mapping("CREATE USER MAPPING")?,
            Some(index) => Definition::CreateIndex(self.create_index(index == "unique index")?),
            None => return Err(self.other_object("CREATE")),
        };
        Ok(Statement::Define(definition))
    }

    pub(super) fn other_object(&self, verb: &str) -> Error {
        match OTHER_OBJECTS.iter().find(|words| self.sees(words)) {
            Some(words) => self.unsupported(&format!("{verb} {}", words.to_ascii_uppercase())),
            None => self.unexpected(),
        }
    }

    /// Passes over the rest of a statement that has no effect.
    pub(super) fn formality(
        &mut self,
        command: &'static str,
        server: Option<Name>,
        notice: &'static str,
    ) -> Definition {
        while !self.at_end() {
            self.inner.advance_token();
        }
        Definition::Formality { command, server, notice }
    }

    pub(super) fn user_mapping(&mut self, command: &'static str) -> Result<Definition> {
        let optional = self.eat_any(&["if not exists", "if exists"]) == Some("if exists");
        self.expect("for")?;
        self.label()?;
        self.expect("server")?;
        let server = (!optional).then_some(self.name()?);
        Ok(self.formality(
            command,
            server,
            "the mapping has no effect: a simulated shard has no users, and a real one's is in its url",
        ))
    }

    fn create_server(&mut self) -> Result<Definition> {
        let if_not_exists = self.eat("if not exists");
        let name = self.name()?;
        for label in ["type", "version"] {
            if self.eat(label) {
                self.string()?;
            }
        }
        self.expect("foreign data wrapper")?;
        let wrapper = self.name()?;
        if wrapper.text != "postgres_fdw" {
            let message = format!("foreign-data wrapper \"{}\" does not exist", wrapper.text);
            let error = Error::new(SqlState::UNDEFINED_OBJECT, message).with_hint("The only wrapper is postgres_fdw.");
            return Err(wrapper.blame(error));
        }
        Ok(Definition::CreateServer { name, options: self.foreign_options()?, if_not_exists })
    }

    pub(super) fn import(&mut self) -> Result<Definition> {
        let schema = self.name()?.text;
        let choice = self.eat_any(&["limit to", "except"]);
        let listed = if choice.is_some() { self.parenthesized(Self::name)? } else { Vec::new() };
        self.expect("from server")?;
        let server = self.name()?;
        self.expect("into")?;
        let into = self.name()?;
        if into.text != "public" {
            let message = format!("schema \"{}\" does not exist", into.text);
            return Err(into.blame(Error::new(SqlState::INVALID_SCHEMA_NAME, message)));
        }
        if self.sees("options") {
            return Err(self.unsupported("IMPORT FOREIGN SCHEMA with OPTIONS"));
        }
        Ok(Definition::Import(Import { server, schema, listed, only_listed: choice == Some("limit to") }))
    }

    pub(super) fn foreign_options(&mut self) -> Result<Options> {
        let mut options = Options::new();
        if self.eat("options") {
            for (name, value) in self.parenthesized(|parser| Ok((parser.label()?, parser.string()?)))? {
                if options.iter().any(|(other, _)| *other == name.text) {
                    let message = format!("option \"{}\" provided more than once", name.text);
                    return Err(name.blame(Error::new(SqlState::DUPLICATE_OBJECT, message)));
                }
                options.push((name.text, value));
            }
        }
        Ok(options)
    }

    fn create_view(&mut self, replace: bool) -> Result<Definition> {
        let (name, columns) = (self.relation()?, self.optional_names()?);
        if self.sees("with") {
            return Err(self.unsupported("a view with options"));
        }
        self.expect("as")?;
        let start = tokens::offset(self.sql, self.peek().span.start);
        let query = self.query()?;
        if self.sees("with") {
            return Err(self.unsupported("WITH CHECK OPTION"));
        }
        Ok(Definition::CreateView { name, columns, query, sql: self.sql[start..].into(), replace })
    }

    fn create_index(&mut self, unique: bool) -> Result<CreateIndex> {
        self.eat("concurrently");
        let if_not_exists = self.eat("if not exists");
        let name = if self.sees("on") && !if_not_exists { None } else { Some(self.name()?) };
        self.expect("on")?;
        self.refuse(&["only"])?;
        let table = self.relation()?;
        let mut unmodelled = None;
        if self.eat("using") && !self.eat("btree") {
            return Err(self.unsupported(&format!("the index method \"{}\"", self.word(0))));
        }
        let keys = self.parenthesized(|parser| {
            if parser.sees("(") || parser.word(1) == "(" {
                return Err(parser.unsupported("an index on an expression"));
            }
            let column = parser.name()?;
            let descending = parser.eat_any(&["asc", "desc"]) == Some("desc");
            let reordered = parser.eat_any(&["nulls first", "nulls last"]) == Some("nulls first") || descending;
            parser.refuse(&["collate"])?;
            if parser.sees_name() {
                return Err(parser.unsupported("an operator class"));
            }
            Ok((column, reordered))
        })?;
        if keys.iter().any(|(_, reordered)| *reordered) {
            unmodelled = Some("an index's sort order");
        }
        if self.eat("include") {
            self.parenthesized(Self::name)?;
            unmodelled = Some("INCLUDE");
        }
        self.refuse(&["nulls not distinct", "tablespace"])?;
        if self.eat("with") {
            self.parenthesized(Self::option)?;
            unmodelled = Some("an index's storage parameters");
        }
        if self.sees("where") {
            return Err(self.unsupported("a partial index"));
        }
        let columns = keys.into_iter().map(|(column, _)| column).collect();
        Ok(CreateIndex { name, table, columns, unique, if_not_exists, unmodelled })
    }
}
