//! CREATE of anything but a table: schemas, indexes, views and servers.

use super::Parser;
use crate::ast::{
    CreateIndex, CreateView, Cte, Definition, Expr, FromItem, Import, Name, OptionChange, QualifiedName, Source,
    Statement, With,
};
use crate::lexer::Kind;
use crate::{Error, Result};

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<Statement> {
        let replace = self.eat("or replace");
        let is_temporary = self.persistence();
        let replaceable =
            ["view", "recursive view", "function", "procedure", "aggregate", "trigger", "constraint trigger", "rule"];
        let others = [
            "table",
            "foreign table",
            "materialized view",
            "index",
            "unique index",
            "schema",
            "sequence",
            "type",
            "domain",
            "server",
            "extension",
            "collation",
            "user mapping",
            "database",
        ];
        let object = self.eat_any(&replaceable).or_else(|| self.eat_any(if replace { &[] } else { &others }));
        Ok(Statement::Define(match object {
            Some(view @ ("view" | "recursive view")) => self.create_view(replace, is_temporary, view != "view")?,
            Some(table @ ("table" | "foreign table" | "materialized view")) => {
                return self.create_table(table, is_temporary);
            }
            Some(noun @ ("function" | "procedure" | "aggregate")) => self.create_function(noun, replace)?,
            Some("trigger" | "constraint trigger") => self.create_trigger("trigger")?,
            Some("rule") => self.create_trigger("rule")?,
            Some("schema") => self.create_schema()?,
            Some("sequence") => Definition::CreateSequence {
                if_not_exists: self.eat("if not exists"),
                name: self.new_name(is_temporary)?,
                options: Box::new(self.sequence_options()?),
            },
            Some("type") => self.create_type()?,
            Some("domain") => self.create_domain()?,
            Some("database") => self.create_database()?,
            Some("server") => self.create_server()?,
            Some(class @ ("extension" | "collation")) => self.kept_object("create", class)?,
            Some("user mapping") => self.user_mapping("CREATE USER MAPPING")?,
            Some(index) => Definition::CreateIndex(self.create_index(index == "unique index")?),
            None if !matches!(self.word(1), "class" | "family") && self.eat("operator") => {
                self.kept_object("create", "operator")?
            }
            None => self.other_object("create")?,
        }))
    }

    /// Whether it says TEMPORARY. UNLOGGED changes nothing, since nothing is logged.
    pub(super) fn persistence(&mut self) -> bool {
        !self.eat("unlogged")
            && self
                .eat_any(&["temporary", "temp", "local temporary", "local temp", "global temporary", "global temp"])
                .is_some()
    }

    /// What is temporary goes in the schema `pg_temp`.
    pub(super) fn new_name(&mut self, is_temporary: bool) -> Result<QualifiedName> {
        let mut name = self.qualified_name()?;
        if is_temporary && name.schema.get_or_insert("pg_temp".into()) != "pg_temp" {
            return Err(Error::new(b"42P16", "cannot create temporary relation in non-temporary schema").at(name.span));
        }
        Ok(name)
    }

    fn create_schema(&mut self) -> Result<Definition> {
        let if_not_exists = self.eat("if not exists");
        let name = (!self.sees("authorization")).then(|| self.name()).transpose()?;
        let owner = self.after("authorization", Self::label)?;
        let mut elements = Vec::new();
        while self.sees("create") && matches!(self.word(1), "table" | "view" | "index" | "unique" | "sequence") {
            self.advance();
            match self.create()? {
                Statement::Define(element) => elements.push(element),
                _ => return Err(self.unexpected()),
            }
        }
        if matches!(self.word(0), "create" | "grant") {
            return self.other_statement(&format!("{} {} inside create schema", self.word(0), self.word(1)));
        }
        Ok(Definition::CreateSchema { name: name.or(owner).unwrap_or_default(), if_not_exists, elements })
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
        Ok(Definition::Import(Import {
            server,
            remote_schema,
            schema,
            listed,
            options: self.foreign_options()?,
            only_listed: choice == Some("limit to"),
        }))
    }

    fn create_view(&mut self, replace: bool, is_temporary: bool, is_recursive: bool) -> Result<Definition> {
        let (name, columns) = (self.new_name(is_temporary)?, self.optional_list(Self::name)?);
        let options = self.after("with", Self::options)?.unwrap_or_default();
        let option = options.iter().find(|(name, _)| name.text == "check_option");
        let mut check_option =
            option.map(|(_, value)| if value.as_deref() == Some("local") { "local" } else { "cascaded" });
        let barrier = options.iter().find(|(name, _)| name.text == "security_barrier");
        let security_barrier = barrier.map(|(_, value)| value.as_deref().unwrap_or("true").into());
        self.expect("as")?;
        let mut query = self.query()?;
        if is_recursive {
            let (own, span) = (Name { text: name.text.clone(), span: name.span }, query.span);
            let cte =
                Cte { name: own, columns: columns.clone(), materialized: false, statement: Statement::Query(query) };
            let source =
                Source::Table { name: QualifiedName { schema: None, ..name.clone() }, only: false, sample: None };
            query = self.bare(span, self.all_of(FromItem { source, alias: None, span }));
            query.with = With { recursive: true, queries: vec![cte] };
        }
        if self.eat("with") {
            check_option = self.eat_any(&["cascaded", "local"]).or(Some("cascaded"));
            self.expect("check option")?;
        }
        Ok(Definition::CreateView(CreateView {
            name,
            columns,
            query: query.into(),
            replace,
            check_option,
            security_barrier,
            refusal: self.lacking.take(),
        }))
    }

    fn create_index(&mut self, unique: bool) -> Result<CreateIndex> {
        self.eat("concurrently");
        let if_not_exists = self.eat("if not exists");
        let name = (if_not_exists || !self.sees("on")).then(|| self.name()).transpose()?;
        self.expect("on")?;
        let (table, only) = self.relation()?;
        let is_btree = self.after("using", Self::name)?.is_none_or(|method| method.text == "btree");
        let (keys, reordered): (_, Vec<_>) = self.bracketed_list(Self::index_key)?.into_iter().unzip();
        let mut unmodelled = reordered.contains(&true).then_some("the sort orders of indexes");
        if self.after("include", |parser| parser.bracketed_list(Self::index_key))?.is_some() {
            unmodelled = Some("the INCLUDE columns of indexes");
        }
        let nulls_equal = self.nulls_equal();
        if self.after("with", Self::options)?.is_some() {
            unmodelled = Some("storage parameters");
        }
        self.tablespace("tablespace")?;
        let predicate = self.after("where", |parser| parser.stored(Self::expr))?;
        Ok(CreateIndex { name, table, only, keys, predicate, is_btree, unique, nulls_equal, if_not_exists, unmodelled })
    }

    /// A key, and whether its order is other than the default.
    pub(super) fn index_key(&mut self) -> Result<(Expr, bool)> {
        if !matches!(self.token.kind, Kind::Word | Kind::QuotedName) && !self.sees("(") {
            return Err(self.unexpected());
        }
        let key = self.stored(Self::operand)?;
        self.collation_and_operator_class()?;
        let descending = self.eat_any(&["asc", "desc"]) == Some("desc");
        Ok((key, self.nulls_first() == Some(true) || descending))
    }

    /// What may follow the key of an index or of a partitioned table. Neither changes which keys are equal.
    pub(super) fn collation_and_operator_class(&mut self) -> Result<()> {
        self.after("collate", Self::qualified_name)?;
        if self.sees_name() && !self.sees("nulls first") && !self.sees("nulls last") {
            self.qualified_name()?;
            self.sees("(").then(|| self.options()).transpose()?;
        }
        Ok(())
    }

    pub(super) fn nulls_equal(&mut self) -> bool {
        self.eat_any(&["nulls distinct", "nulls not distinct"]) == Some("nulls not distinct")
    }

    pub(super) fn tablespace(&mut self, words: &str) -> Result<()> {
        self.after(words, Self::name).map(drop)
    }
}
