//! Reads ALTER, DROP and TRUNCATE.

use super::Parser;
use crate::bail;
use crate::sql::statement::{Definition, Element, ObjectKind, OptionChange, TableChange};
use crate::types::Result;

impl Parser<'_> {
    pub(super) fn alter(&mut self) -> Result<Definition> {
        match self.eat_any(&["table", "foreign table", "server", "user mapping"]) {
            None => Err(self.other_object("ALTER")),
            Some("user mapping") => self.user_mapping("ALTER USER MAPPING"),
            Some("server") => {
                let name = self.name()?;
                self.refuse(&["rename to", "owner to", "version"])?;
                self.expect("options")?;
                Ok(Definition::AlterServer { name, changes: self.parenthesized(Self::option_change)? })
            }
            Some(_) => {
                let if_exists = self.eat("if exists");
                let only = self.eat("only");
                let (name, changes) = (self.relation()?, self.list(Self::table_change)?);
                Ok(Definition::AlterTable { name, if_exists, only, changes })
            }
        }
    }

    pub(super) fn option_change(&mut self) -> Result<OptionChange> {
        Ok(match self.eat_any(&["add", "set", "drop"]) {
            Some("drop") => OptionChange::Drop(self.label()?),
            Some("set") => OptionChange::Set(self.label()?, self.string()?),
            _ => OptionChange::Add(self.label()?, self.string()?),
        })
    }

    fn table_change(&mut self) -> Result<TableChange> {
        self.refuse(&["rename constraint", "alter constraint"])?;
        if self.sees("set (") || self.sees("reset (") {
            let set = self.label()?.text == "set";
            return Ok(TableChange::Parameters(self.parenthesized(Self::option)?, set));
        }
        let verbs = [
            "attach partition",
            "detach partition",
            "options",
            "rename to",
            "rename",
            "add",
            "drop constraint",
            "drop",
            "alter",
        ];
        let Some(verb) = self.eat_any(&verbs) else {
            let feature = format!("ALTER TABLE … {}", self.word(0).to_ascii_uppercase());
            return Err(if self.sees_name() { self.unsupported(&feature) } else { self.unexpected() });
        };
        self.eat("column");
        let if_exists = verb.starts_with("drop") && self.eat("if exists");
        let change = match verb {
            "attach partition" => TableChange::Attach(self.relation()?, self.bound()?),
            "detach partition" => {
                let partition = self.relation()?;
                self.eat("concurrently");
                TableChange::Detach(partition)
            }
            "options" => TableChange::Options(self.parenthesized(Self::option_change)?),
            "rename to" => TableChange::Rename(self.name()?),
            "rename" => {
                let column = self.name()?;
                self.expect("to")?;
                TableChange::RenameColumn(column, self.name()?)
            }
            "add" => {
                let if_not_exists = self.eat("if not exists");
                if self.sees("like") {
                    return Err(self.unexpected());
                }
                TableChange::Add { elements: self.element(true)?, if_not_exists }
            }
            "drop constraint" => TableChange::DropConstraint { name: self.name()?, if_exists },
            "drop" => TableChange::DropColumn { column: self.name()?, if_exists },
            _ => self.column_change()?,
        };
        if verb.starts_with("drop") {
            self.eat_any(&["restrict", "cascade"]);
        }
        Ok(change)
    }

    fn column_change(&mut self) -> Result<TableChange> {
        let column = self.name()?;
        let element =
            match self.eat_any(&["set statistics", "set default", "drop default", "set not null", "drop not null"]) {
                Some("set statistics") => {
                    return match if self.eat("default") { -1 } else { self.integer()? } {
                        -1 => Ok(TableChange::Statistics(column, None)),
                        target @ 0.. => Ok(TableChange::Statistics(column, Some(target.min(10_000) as u32))),
                        target => bail!(INVALID_PARAMETER_VALUE, "statistics target {target} is too low"),
                    };
                }
                Some("set default") => Element::Default(column, Some(Box::new(self.expr()?))),
                Some("drop default") => Element::Default(column, None),
                Some(change) => Element::NotNull(column, change == "set not null"),
                None if self.eat("options") => Element::Options(column, self.parenthesized(Self::option_change)?),
                None if self.sees("type") || self.sees("set data type") => {
                    return Err(self.unsupported("changing a column's type"));
                }
                None if self.sees_name() => return Err(self.unsupported("this form of ALTER COLUMN")),
                None => return Err(self.unexpected()),
            };
        Ok(TableChange::Add { elements: vec![element], if_not_exists: false })
    }

    pub(super) fn drop(&mut self) -> Result<Definition> {
        let kind = match self.eat_any(&["table", "foreign table", "view", "index", "server", "user mapping"]) {
            Some("table") => ObjectKind::Table,
            Some("foreign table") => ObjectKind::ForeignTable,
            Some("view") => ObjectKind::View,
            Some("index") => ObjectKind::Index,
            Some("server") => ObjectKind::Server,
            Some(_) => return self.user_mapping("DROP USER MAPPING"),
            None => return Err(self.other_object("DROP")),
        };
        if kind == ObjectKind::Index {
            self.eat("concurrently");
        }
        let if_exists = self.eat("if exists");
        let names = self.list(Self::relation)?;
        Ok(Definition::Drop {
            kind,
            names,
            if_exists,
            cascade: self.eat_any(&["cascade", "restrict"]) == Some("cascade"),
        })
    }

    pub(super) fn truncate(&mut self) -> Result<Definition> {
        self.eat("table");
        self.refuse(&["only"])?;
        let tables = self.list(Self::relation)?;
        let restart_identity = self.eat_any(&["restart identity", "continue identity"]) == Some("restart identity");
        self.eat_any(&["cascade", "restrict"]);
        Ok(Definition::Truncate { tables, restart_identity })
    }
}
