//! Reads CREATE TABLE: columns, constraints and partitions.

use super::Parser;
use crate::bail;
use crate::catalog::{KeyConstraint, Sequence, Strategy};
use crate::sql::statement::{BoundSpec, CreateTable, Definition, Element, Name, Statement};
use crate::types::{Result, Type};

impl Parser<'_> {
    pub(super) fn create_table(&mut self, foreign: bool) -> Result<Statement> {
        let if_not_exists = self.eat("if not exists");
        let mut table = Box::new(CreateTable {
            name: self.relation()?,
            if_not_exists,
            elements: Vec::new(),
            partition_of: None,
            partition_by: None,
            parameters: Vec::new(),
            server: None,
        });
        let only_names = self.sees("(") && self.word(1) != ")" && matches!(self.word(2), "," | ")");
        if !foreign && (only_names || self.sees("as") || self.sees("with")) {
            let columns = self.optional_names()?;
            table.parameters = self.storage_parameters()?;
            self.expect("as")?;
            self.refuse(&["execute"])?;
            let query = self.query()?;
            let with_data = self.eat_any(&["with data", "with no data"]) != Some("with no data");
            return Ok(Statement::CreateTableAs { table, columns, query, with_data });
        }
        if self.eat("partition of") {
            let parent = self.relation()?;
            if self.sees("(") {
                table.elements = self.parenthesized(|parser| parser.element(false))?.into_iter().flatten().collect();
            }
            table.partition_of = Some((parent, self.bound()?));
        } else if !self.eat("( )") {
            table.elements = self.parenthesized(|parser| parser.element(true))?.into_iter().flatten().collect();
        }
        self.refuse(&["inherits"])?;
        if foreign {
            self.expect("server")?;
            table.server = Some((self.name()?, self.foreign_options()?));
        } else {
            if self.eat("partition by") {
                table.partition_by = Some((self.strategy()?, self.parenthesized(Self::expr)?));
            }
            table.parameters = self.storage_parameters()?;
        }
        Ok(Statement::Define(Definition::CreateTable(table)))
    }

    pub(super) fn storage_parameters(&mut self) -> Result<Vec<(Name, Option<String>)>> {
        self.eat("using heap");
        let parameters = if self.eat("with") { self.parenthesized(Self::option)? } else { Vec::new() };
        self.refuse(&["using", "on commit", "tablespace"])?;
        Ok(parameters)
    }

    fn strategy(&mut self) -> Result<Strategy> {
        let name = self.label()?;
        match name.text.as_str() {
            "range" => Ok(Strategy::Range),
            "list" => Ok(Strategy::List),
            "hash" => Ok(Strategy::Hash),
            other => bail!(INVALID_PARAMETER_VALUE, "unrecognized partitioning strategy \"{other}\""),
        }
    }

    pub(super) fn bound(&mut self) -> Result<BoundSpec> {
        if self.eat("default") {
            return Ok(BoundSpec::Default);
        }
        self.expect("for values")?;
        if self.eat("in") {
            return Ok(BoundSpec::List(self.parenthesized(Self::expr)?));
        }
        if self.eat("from") {
            let from = self.parenthesized(Self::expr)?;
            self.expect("to")?;
            return Ok(BoundSpec::Range(from, self.parenthesized(Self::expr)?));
        }
        self.expect("with")?;
        let parts = self.parenthesized(|parser| Ok((parser.label()?.text, parser.integer()?)))?;
        let part = |name: &str| parts.iter().find(|part| part.0 == name && parts.len() == 2).map(|part| part.1);
        match (part("modulus"), part("remainder")) {
            (Some(..1 | 0x8000_0000..), _) => {
                bail!(INVALID_TABLE_DEFINITION, "modulus for hash partition must be an integer value greater than zero")
            }
            (Some(modulus), Some(remainder)) if (0..modulus).contains(&remainder) => {
                Ok(BoundSpec::Hash { modulus: modulus as u32, remainder: remainder as u32 })
            }
            (Some(_), Some(_)) => {
                bail!(INVALID_TABLE_DEFINITION, "remainder for hash partition must be less than modulus")
            }
            _ => bail!(SYNTAX_ERROR, "a hash partition needs a modulus and a remainder"),
        }
    }

    /// A column, which in a partition has no type, or a constraint of the table.
    pub(super) fn element(&mut self, typed: bool) -> Result<Vec<Element>> {
        if self.eat("like") {
            return Ok(vec![self.like()?]);
        }
        if !self.sees_name() || self.sees("exclude using") || self.sees("exclude (") {
            return Ok(vec![self.constraint(None)?.ok_or_else(|| self.unexpected())?]);
        }
        let column = self.name()?;
        let mut elements = Vec::new();
        let serial = match self.word(0) {
            "smallserial" | "serial2" => Some(Type::Int2),
            "serial" | "serial4" => Some(Type::Int4),
            "bigserial" | "serial8" => Some(Type::Int8),
            _ => None,
        };
        if !typed {
            self.eat("with options");
        } else if let Some(ty) = serial {
            self.inner.advance_token();
            let sequence = Sequence { start: 1, increment: 1, used: 0 };
            elements.push(Element::Column(column.clone(), ty));
            elements.push(Element::Identity { column: column.clone(), sequence, always: false });
        } else {
            elements.push(Element::Column(column.clone(), self.data_type()?));
        }
        if self.eat("options") {
            elements.push(Element::Options(column.clone(), self.parenthesized(Self::option_change)?));
        }
        if self.eat("collate") {
            let collation = self.label()?;
            crate::sql::check_collation(&collation.text).map_err(|error| collation.blame(error))?;
        }
        while let Some(constraint) = self.constraint(Some(&column))? {
            elements.push(constraint);
        }
        Ok(elements)
    }

    fn like(&mut self) -> Result<Element> {
        let table = self.relation()?;
        let (mut defaults, mut constraints, mut indexes) = (false, false, false);
        while let Some(choice) = self.eat_any(&["including", "excluding"]) {
            let wanted = choice == "including";
            match self.eat_any(&["all", "defaults", "constraints", "indexes", "comments", "storage", "statistics"]) {
                Some("all") => (defaults, constraints, indexes) = (wanted, wanted, wanted),
                Some("defaults") => defaults = wanted,
                Some("constraints") => constraints = wanted,
                Some("indexes") => indexes = wanted,
                Some(_) => {}
                None => return Err(self.unsupported("this option of LIKE")),
            }
        }
        Ok(Element::Like { table, defaults, constraints, indexes })
    }

    /// A constraint of a column, or else of the table.
    fn constraint(&mut self, column: Option<&Name>) -> Result<Option<Element>> {
        let name = if self.eat("constraint") { Some(self.name()?) } else { None };
        if self.sees("references") || self.sees("foreign key") {
            return Err(self.unsupported("a foreign key").with_hint("Leave it out: it changes no query's answer."));
        }
        self.refuse(&["exclude"])?;
        let kinds = ["check", "primary key", "unique", "not null", "null", "default", "generated"];
        let element = match (self.eat_any(&kinds[..if column.is_some() { kinds.len() } else { 3 }]), column) {
            (Some("check"), _) => {
                self.expect("(")?;
                let condition = Box::new(self.expr()?);
                self.expect(")")?;
                Element::Check { name, condition }
            }
            (Some(key @ ("primary key" | "unique")), _) => {
                self.refuse(&["nulls not distinct", "using index"])?;
                let kind = if key == "unique" { KeyConstraint::Unique } else { KeyConstraint::Primary };
                let columns =
                    column.map_or_else(|| self.parenthesized(Self::name), |column| Ok(vec![column.clone()]))?;
                Element::Key { name, kind, columns }
            }
            (Some("default"), Some(column)) => Element::Default(column.clone(), Some(Box::new(self.expr()?))),
            (Some("generated"), Some(column)) => self.identity(column)?,
            (Some(null), Some(column)) => Element::NotNull(column.clone(), null == "not null"),
            _ if name.is_some() => return Err(self.unexpected()),
            _ => return Ok(None),
        };
        self.eat_any(&["not deferrable", "initially immediate"]);
        self.refuse(&["deferrable", "initially deferred", "not valid", "not enforced", "no inherit", "include"])?;
        Ok(Some(element))
    }

    fn identity(&mut self, column: &Name) -> Result<Element> {
        let always = self.eat("always");
        self.expect(if always { "as" } else { "by default as" })?;
        if self.sees("(") {
            return Err(self.unsupported("a generated column"));
        }
        self.expect("identity")?;
        let (mut start, mut increment) = (None, 1);
        if self.eat("(") {
            while !self.eat(")") {
                match self.eat_any(&["start with", "start", "increment by", "increment", "cache"]) {
                    Some("start with" | "start") => start = Some(self.integer()?),
                    Some("cache") => drop(self.integer()?),
                    Some(_) => increment = self.integer()?,
                    None if self.sees_name() => return Err(self.unsupported("this option of a sequence")),
                    None => return Err(self.unexpected()),
                }
            }
        }
        if increment == 0 {
            bail!(INVALID_PARAMETER_VALUE, "INCREMENT must not be zero");
        }
        let sequence = Sequence { start: start.unwrap_or(increment.signum()), increment, used: 0 };
        Ok(Element::Identity { column: column.clone(), sequence, always })
    }
}
