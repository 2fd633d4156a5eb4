//! CREATE TABLE, with its columns and partitions.

use super::Parser;
use crate::ast::{CreateTable, Definition, Element, PartitionBound, Statement, Strategy, TypeName};
use crate::{Error, Result};

impl Parser<'_> {
    pub(super) fn create_table(&mut self, noun: &str, is_temporary: bool) -> Result<Statement> {
        let (is_foreign, materialized, if_not_exists) =
            (noun == "foreign table", noun == "materialized view", self.eat("if not exists"));
        let mut table =
            Box::new(CreateTable { name: self.new_name(is_temporary)?, if_not_exists, ..CreateTable::default() });
        let has_only_names = self.sees("(") && self.word(1) != ")" && matches!(self.word(2), "," | ")");
        if materialized || !is_foreign && (has_only_names || !matches!(self.word(0), "(" | "partition" | "of")) {
            return self.create_table_as(table, materialized);
        } else if self.eat("partition") {
            self.expect("of")?;
            let parent = self.qualified_name()?;
            table.elements = self.elements(false)?;
            table.partition_of = Some((parent, self.partition_bound()?));
        } else if self.eat("of") {
            table.of_type = Some(TypeName { name: self.qualified_name()?, ..TypeName::default() });
            table.elements = self.elements(false)?;
        } else if !self.sees("(") {
            return Err(self.unexpected());
        } else if !self.eat("( )") {
            table.elements = self.elements(true)?;
        }
        table.inherits =
            self.after("inherits", |parser| parser.bracketed_list(Self::qualified_name))?.unwrap_or_default();
        if is_foreign {
            self.expect("server")?;
            table.server = Some((self.name()?, self.foreign_options()?));
        } else {
            let key = |parser: &mut Self| {
                parser.operand().and_then(|key| parser.collation_and_operator_class().map(|()| key))
            };
            if self.eat("partition") {
                table.partition_by = Some((self.strategy()?, self.bracketed_list(key)?));
            }
            self.storage(&mut table)?;
        }
        Ok(Statement::Define(Definition::CreateTable(table)))
    }

    fn create_table_as(&mut self, mut table: Box<CreateTable>, materialized: bool) -> Result<Statement> {
        let columns = self.optional_list(Self::name)?;
        self.storage(&mut table)?;
        self.expect("as")?;
        if self.sees("execute") {
            return self.other_statement("create table as execute");
        }
        let (query, with_data) = (self.query()?.into(), self.with_data());
        let refusal = self.lacking.take_if(|_| materialized);
        Ok(Statement::CreateTableAs { table, columns, query, with_data, materialized, refusal })
    }

    pub(super) fn with_data(&mut self) -> bool {
        self.eat_any(&["with data", "with no data"]) != Some("with no data")
    }

    fn storage(&mut self, table: &mut CreateTable) -> Result<()> {
        self.after("using", Self::name)?;
        self.eat("without oids");
        table.parameters = self.after("with", Self::options)?.unwrap_or_default();
        table.on_commit =
            self.after("on commit", |parser| parser.expect_any(&["drop", "delete rows", "preserve rows"]))?;
        self.tablespace("tablespace")
    }

    fn strategy(&mut self) -> Result<Strategy> {
        self.expect("by")?;
        let name = self.name()?;
        match name.text.to_ascii_lowercase().as_str() {
            "range" => Ok(Strategy::Range),
            "list" => Ok(Strategy::List),
            "hash" => Ok(Strategy::Hash),
            other => Err(Error::new(b"22023", format!("unrecognized partitioning strategy \"{other}\"")).at(name.span)),
        }
    }

    pub(super) fn partition_bound(&mut self) -> Result<PartitionBound> {
        if self.eat("default") {
            return Ok(PartitionBound::Default);
        }
        self.expect("for values")?;
        match self.expect_any(&["in", "from", "with"])? {
            "in" => Ok(PartitionBound::List(self.bracketed_list(Self::expr)?)),
            "from" => {
                let from = self.bracketed_list(Self::expr)?;
                self.expect("to")?;
                Ok(PartitionBound::Range(from, self.bracketed_list(Self::expr)?))
            }
            _ => {
                let parts = self.bracketed_list(|parser| Ok((parser.label()?.text, parser.integer()?)))?;
                let part = |name: &str| parts.iter().find(|part| part.0 == name && parts.len() == 2).map(|part| part.1);
                let bound = part("modulus").zip(part("remainder"));
                let bound = bound.map(|(modulus, remainder)| PartitionBound::Hash { modulus, remainder });
                bound.ok_or_else(|| Error::syntax("a hash partition needs a modulus and a remainder"))
            }
        }
    }

    /// The columns and constraints in brackets, if there are any. A partition's columns have no types.
    fn elements(&mut self, has_types: bool) -> Result<Vec<Element>> {
        let element: fn(&mut Self) -> _ = match has_types {
            true => |parser| if parser.eat("like") { Ok(vec![parser.like()?]) } else { parser.element(true) },
            false => |parser| parser.element(false),
        };
        Ok(self.optional_list(element)?.into_iter().flatten().collect())
    }

    /// A column with its constraints, or a constraint of the table.
    pub(super) fn element(&mut self, has_type: bool) -> Result<Vec<Element>> {
        let mut elements = Vec::new();
        if !self.sees_name() || self.sees("exclude using") || self.sees("exclude (") {
            return self.table_constraint(&mut elements).map(|()| elements);
        }
        let column = self.name()?;
        if has_type {
            let mut ty = self.type_name()?;
            let integer = match ty.name.text.as_str() {
                "smallserial" | "serial2" => Some("int2"),
                "serial" | "serial4" => Some("int4"),
                "bigserial" | "serial8" => Some("int8"),
                _ => None,
            };
            ty.name.text = integer.map_or(ty.name.text, String::from);
            elements.push(Element::Column(column.clone(), ty));
            elements.extend(integer.map(|_| Element::Serial(column.clone())));
            // These say how PostgreSQL stores long values, which changes no answer.
            self.after("storage", Self::label)?;
            self.after("compression", Self::label)?;
        } else {
            self.eat("with options");
        }
        if self.sees("options") {
            elements.push(Element::Options(column.clone(), self.foreign_options()?));
        }
        while self.column_constraint(&column, &mut elements)? {}
        Ok(elements)
    }

    fn like(&mut self) -> Result<Element> {
        let table = self.qualified_name()?;
        let parts = [
            "defaults",
            "constraints",
            "indexes",
            "identity",
            "comments",
            "compression",
            "generated",
            "statistics",
            "storage",
        ];
        let mut included = Vec::new();
        while let Some(choice) = self.eat_any(&["including", "excluding"]) {
            let named = if self.eat("all") { parts.to_vec() } else { vec![self.expect_any(&parts)?] };
            included.retain(|part| !named.contains(part));
            included.extend(named.into_iter().filter(|_| choice == "including"));
        }
        Ok(Element::Like(table, included))
    }
}
