//! ALTER, DROP and TRUNCATE.

use super::Parser;
use crate::Result;
use crate::ast::{Definition, Element, Name, ObjectKind, TableChange, Trigger};

/// The first words of the changes to a table that have no tree.
const OTHER_CHANGES: &str = "alter constraint, inherit, no inherit, not of, of";

/// Those of the changes that alter no answer, each with what a summary calls them.
const PASSED_OVER: [(&str, &str); 12] = [
    ("owner to", "owners"),
    ("enable row level", "row security"),
    ("disable row level", "row security"),
    ("force row level", "row security"),
    ("no force row level", "row security"),
    ("replica identity", "replication"),
    ("set tablespace", "tablespaces"),
    ("cluster on", STORAGE),
    ("set access method", STORAGE),
    ("set logged", STORAGE),
    ("set unlogged", STORAGE),
    ("set without", STORAGE),
];
const STORAGE: &str = "storage parameters";

impl Parser<'_> {
    pub(super) fn alter(&mut self) -> Result<Definition> {
        if !self.sees("table") && self.only_changes_owner() {
            return self.pass_over(&format!("alter {}", self.word(0)), "owners");
        }
        let objects = [
            "table",
            "foreign table",
            "materialized view",
            "view",
            "sequence",
            "index",
            "type",
            "domain",
            "server",
            "user mapping",
            "database",
        ];
        match self.eat_any(&objects) {
            None => self.other_object("alter"),
            Some("database") => self.alter_database(),
            Some(noun @ ("type" | "domain")) => self.alter_type(noun),
            Some("sequence") => {
                let (if_exists, name, options) =
                    (self.eat("if exists"), self.qualified_name()?, Box::new(self.sequence_options()?));
                if !matches!(self.word(0), "rename" | "set") {
                    return Ok(Definition::AlterSequence { name, options, if_exists });
                }
                Ok(Definition::AlterTable {
                    name,
                    if_exists,
                    only: false,
                    changes: self.table_change()?.into_iter().collect(),
                })
            }
            Some("index") => {
                let (if_exists, name) = (self.eat("if exists"), self.qualified_name()?);
                match self.eat_any(&["attach partition", "rename to"]) {
                    Some("rename to") => Ok(Definition::AlterTable {
                        name,
                        if_exists,
                        only: false,
                        changes: vec![TableChange::Rename(self.name()?)],
                    }),
                    Some(_) => Ok(Definition::AttachIndex { parent: name, part: self.qualified_name()? }),
                    None => self.pass_over("alter index", STORAGE),
                }
            }
            Some("user mapping") => self.user_mapping("ALTER USER MAPPING"),
            Some("server") => {
                let name = self.name()?;
                if ["rename to", "version"].iter().any(|words| self.eat_lacking(words)) {
                    self.value()?;
                } else if !self.sees("options") {
                    return Err(self.unexpected());
                }
                Ok(Definition::AlterServer { name, changes: self.foreign_options()? })
            }
            Some(_) if self.sees("all in") => self.other_statement("alter table all in tablespace"),
            Some(_) => {
                let (if_exists, (name, only)) = (self.eat("if exists"), self.relation()?);
                let changes = self.list(Self::table_change)?.into_iter().flatten().collect();
                Ok(Definition::AlterTable { name, if_exists, only, changes })
            }
        }
    }

    /// Steps over a change that fanin lacks, to the next one.
    fn other_change(&mut self, feature: &str) -> Result<Option<TableChange>> {
        self.lacks(feature, self.token.span);
        self.skip_until(&[",", ";"]).map(|()| None)
    }

    fn passed_change(&mut self, what: &'static str) -> Result<Option<TableChange>> {
        self.skip_until(&[",", ";"]).map(|()| Some(TableChange::PassedOver(what)))
    }

    fn table_change(&mut self) -> Result<Option<TableChange>> {
        if let Some((_, what)) = PASSED_OVER.into_iter().find(|(words, _)| self.sees(words)) {
            return self.passed_change(what);
        } else if let Some(verb) = self.eat_any(&["enable always", "enable replica", "enable", "disable"]) {
            self.expect_any(&["trigger", "rule"])?;
            let name = if self.eat("user") {
                Some(Name::default())
            } else {
                (!self.eat("all")).then(|| self.name()).transpose()?
            };
            return Ok(Some(TableChange::Fires(name, matches!(verb, "enable always" | "enable"))));
        } else if let Some(name) = self.after("validate constraint", Self::name)? {
            return Ok(Some(TableChange::Validate(name)));
        } else if let Some(words) = OTHER_CHANGES.split(", ").find(|words| self.sees(words)) {
            return self.other_change(&format!("ALTER TABLE … {}", words.to_ascii_uppercase()));
        } else if self.sees("options") {
            return Ok(Some(TableChange::Options(self.foreign_options()?)));
        }
        let verbs = [
            "attach partition",
            "detach partition",
            "set schema",
            "set",
            "reset",
            "rename to",
            "rename constraint",
            "rename",
            "add",
            "drop constraint",
            "drop",
            "alter",
        ];
        let verb = self.expect_any(&verbs)?;
        if matches!(verb, "rename" | "add" | "drop" | "alter") {
            self.eat("column");
        }
        let if_exists = verb.starts_with("drop") && self.eat("if exists");
        let change = match verb {
            "attach partition" => TableChange::Attach(self.qualified_name()?, self.partition_bound()?),
            "detach partition" => {
                let partition = self.qualified_name()?;
                _ = self.eat("concurrently") || self.eat_lacking("finalize");
                TableChange::Detach(partition)
            }
            "set schema" => TableChange::SetSchema(self.name()?),
            "set" | "reset" => TableChange::Parameters(self.options()?, verb == "set"),
            "rename to" => TableChange::Rename(self.name()?),
            "rename constraint" => {
                TableChange::RenameConstraint(self.name()?, self.expect("to").and_then(|()| self.name())?)
            }
            "rename" => TableChange::RenameColumn(self.name()?, self.expect("to").and_then(|()| self.name())?),
            "add" => TableChange::Add { if_not_exists: self.eat("if not exists"), elements: self.element(true)? },
            "drop constraint" => TableChange::DropConstraint { name: self.name()?, if_exists },
            "drop" => TableChange::DropColumn { column: self.name()?, if_exists },
            _ => return self.name().and_then(|column| self.column_change(column)),
        };
        if verb.starts_with("drop") {
            self.cascades();
        }
        Ok(Some(change))
    }

    fn column_change(&mut self, column: Name) -> Result<Option<TableChange>> {
        let element =
            match self.eat_any(&["set statistics", "set default", "drop default", "set not null", "drop not null"]) {
                Some("set statistics") => {
                    return Ok(Some(TableChange::Statistics(
                        column,
                        if self.eat("default") { -1 } else { self.integer()? },
                    )));
                }
                Some("set default") => Element::Default(column, Some(self.stored(Self::expr)?)),
                Some("drop default") => Element::Default(column, None),
                Some(change) => Element::NotNull(column, change == "set not null"),
                None if self.sees("options") => Element::Options(column, self.foreign_options()?),
                None if self.eat_any(&["type", "set data type"]).is_some() => {
                    let ty = self.type_name()?;
                    self.after("collate", Self::qualified_name)?;
                    return Ok(Some(TableChange::ColumnType { column, ty, using: self.after("using", Self::expr)? }));
                }
                None if self.eat("add generated") => self.generated(&column)?,
                None if self
                    .eat_any(&[
                        "drop identity if exists",
                        "drop identity",
                        "drop expression if exists",
                        "drop expression",
                    ])
                    .is_some() =>
                {
                    Element::Default(column, None)
                }
                None if matches!(self.word(1), "storage" | "compression" | "(") => return self.passed_change(STORAGE),
                None if self.sees("restart") || self.eat("set") && !self.sees("expression") => {
                    let always = self
                        .eat_any(&["generated always", "generated by default"])
                        .map(|words| words.ends_with("always"));
                    return Ok(Some(TableChange::Identity {
                        column,
                        always,
                        options: Box::new(self.sequence_options()?),
                    }));
                }
                None if matches!(self.word(0), "add" | "drop" | "expression") => {
                    return self.other_change("this form of ALTER COLUMN");
                }
                None => return Err(self.unexpected()),
            };
        Ok(Some(TableChange::Add { elements: vec![element], if_not_exists: false }))
    }

    pub(super) fn cascades(&mut self) -> bool {
        self.eat_any(&["cascade", "restrict"]) == Some("cascade")
    }

    pub(super) fn drop(&mut self) -> Result<Definition> {
        if self.eat("user mapping") {
            return self.user_mapping("DROP USER MAPPING");
        } else if let Some(noun) = self.eat_any(&["function", "procedure", "aggregate", "routine"]) {
            return self.drop_functions(noun);
        } else if let Some(class) = self.eat_any(&["extension", "collation"]) {
            return self.kept_object("drop", class);
        } else if !matches!(self.word(1), "class" | "family") && self.eat("operator") {
            return self.kept_object("drop", "operator");
        } else if let Some(noun) = self.eat_any(&["trigger", "rule"]) {
            let (if_exists, name, table) =
                (self.eat("if exists"), self.name()?, self.expect("on").and_then(|()| self.qualified_name())?);
            self.cascades();
            return Ok(Definition::DropTrigger {
                trigger: Trigger { noun, name, table, events: Vec::new() },
                if_exists,
            });
        }
        let Some(kind) = ObjectKind::ALL.into_iter().find(|kind| self.eat(kind.noun())) else {
            return self.other_object("drop");
        };
        if kind == ObjectKind::Index {
            self.eat("concurrently");
        }
        let if_exists = self.eat("if exists");
        let plain_name = |parser: &mut Self| parser.name().and_then(|name| parser.qualify(vec![name]));
        let is_in_schema = !matches!(kind, ObjectKind::Schema | ObjectKind::Server);
        let names = self.list(if is_in_schema { Self::qualified_name } else { plain_name })?;
        Ok(Definition::Drop { kind, names, if_exists, cascade: self.cascades() })
    }

    pub(super) fn truncate(&mut self) -> Result<Definition> {
        self.eat("table");
        let tables = self.list(Self::relation)?;
        let restart_identity = self.eat_any(&["restart identity", "continue identity"]) == Some("restart identity");
        Ok(Definition::Truncate { tables, restart_identity, cascade: self.cascades() })
    }
}
