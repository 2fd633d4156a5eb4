//! ALTER, DROP and TRUNCATE.

use super::Parser;
use crate::Result;
use crate::ast::{Definition, Element, Name, ObjectKind, TableChange};

/// The first words of the changes to a table that have no tree.
const OTHER_CHANGES: &str = "alter constraint, cluster on, disable, enable, force row level security, inherit, \
    no force row level security, no inherit, not of, of, owner to, rename constraint, replica identity, \
    set access method, set logged, set tablespace, set unlogged, set without, validate constraint";

impl Parser<'_> {
    pub(super) fn alter(&mut self) -> Result<Definition> {
        match self.eat_any(&["table", "foreign table", "server", "user mapping"]) {
            None => self.other_object("alter"),
            Some("user mapping") => self.user_mapping("ALTER USER MAPPING"),
            Some("server") => {
                let name = self.name()?;
                if ["rename to", "owner to", "version"].iter().any(|words| self.eat_lacking(words)) {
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

    fn table_change(&mut self) -> Result<Option<TableChange>> {
        if let Some(words) = OTHER_CHANGES.split(", ").find(|words| self.sees(words)) {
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
                Some("set default") => Element::Default(column, Some(self.expr()?)),
                Some("drop default") => Element::Default(column, None),
                Some(change) => Element::NotNull(column, change == "set not null"),
                None if self.sees("options") => Element::Options(column, self.foreign_options()?),
                None if self.sees("type") || self.sees("set data type") => {
                    return self.other_change("changing a column's type");
                }
                None if matches!(self.word(0), "add" | "drop" | "set" | "reset" | "restart") => {
                    return self.other_change("this form of ALTER COLUMN");
                }
                None => return Err(self.unexpected()),
            };
        Ok(Some(TableChange::Add { elements: vec![element], if_not_exists: false }))
    }

    fn cascades(&mut self) -> bool {
        self.eat_any(&["cascade", "restrict"]) == Some("cascade")
    }

    pub(super) fn drop(&mut self) -> Result<Definition> {
        if self.eat("user mapping") {
            return self.user_mapping("DROP USER MAPPING");
        }
        let Some(kind) = ObjectKind::ALL.into_iter().find(|kind| self.eat(&kind.noun())) else {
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
        let tables = self.list(|parser| {
            parser.eat_lacking("only");
            Ok(parser.relation()?.0)
        })?;
        let restart_identity = self.eat_any(&["restart identity", "continue identity"]) == Some("restart identity");
        self.cascades();
        Ok(Definition::Truncate { tables, restart_identity })
    }
}
