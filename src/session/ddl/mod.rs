//! The statements that define things. A [`Definer`] edits a copy of the catalog, which the session then keeps.

mod alter;
mod cluster;
mod column;
mod constraint;
mod create;
mod distribute;
mod drop;
mod foreign_key;
mod function;
mod import;
mod index;
mod partition;
mod plain_sql;
mod sequence;
mod server;
mod types;
mod view;

use std::cell::RefCell;
use std::rc::Rc;

use fanin_syntax::ast::{Definition, QualifiedName};
use fanin_syntax::{MAX_NAME_BYTES, truncate_name};

use super::loaders::loaders;
use super::restore::NotedDatabase;
use super::sequences::{Drawn, SessionSequences};
use super::settings::Configuration;
use super::summary::Summary;
use super::task::{Task, setting_value};
use crate::bail;
use crate::catalog::{Catalog, ObjectId, Table};
use crate::exec::Executor;
use crate::expr::{Environment, Expr};
use crate::model::PlainSql;
use crate::sql::{At, Context, ddl};
use crate::types::{Error, Result, SqlState, Type};

pub(super) struct Definer<'a> {
    catalog: Catalog,
    configuration: &'a Configuration,
    executor: &'a Executor,
    environment: &'a Environment,
    drawn: &'a Rc<Drawn>,
    notices: &'a mut Vec<String>,
    summary: &'a RefCell<Summary>,
    /// Whether the statement says ONLY, and so leaves partitions alone.
    only: bool,
    /// What an export must run in place of the statement.
    plain: Option<PlainSql>,
}

impl Task<'_> {
    fn definer(&mut self) -> Definer<'_> {
        let session = &*self.session;
        Definer {
            catalog: session.catalog().clone(),
            configuration: &session.configuration,
            executor: &session.executor,
            environment: &self.environment,
            drawn: &session.drawn,
            notices: &mut self.record.notices,
            summary: &session.summary,
            only: false,
            plain: None,
        }
    }

    pub(super) async fn define(&mut self, definition: &Definition) -> Result<()> {
        match definition {
            Definition::PassedOver { what, .. } => self.session.summary().pass_over(what),
            Definition::CreateDatabase { name, collate, ctype } => {
                self.session.databases.insert(
                    name.clone(),
                    NotedDatabase { collate: collate.clone(), ctype: ctype.clone(), settings: Vec::new() },
                );
                self.session.summary().pass_over("databases");
                self.record.has_effects = true;
            }
            Definition::SetDefault { database, setting } => {
                let (name, value) = (setting.name.text.clone(), setting_value(setting));
                match self.session.configuration.clone().set(Some(&name), value.as_deref()) {
                    Ok(_) => self.session.databases.entry(database.clone()).or_default().settings.push((name, value)),
                    Err(_) => self.session.summary().pass_over(&format!("the database's setting {name}")),
                }
            }
            _ => {
                let mut definer = self.definer();
                definer.apply(definition).await?;
                let (catalog, plain) = (definer.catalog, definer.plain);
                self.record.plain_sql = plain;
                // As in PostgreSQL, creating a foreign table does not contact its server.
                return if let Definition::CreateTable(_) = definition {
                    self.keep(catalog)
                } else {
                    self.load_shards_and_keep(catalog).await
                };
            }
        }
        Ok(())
    }
}

impl Definer<'_> {
    async fn apply(&mut self, definition: &Definition) -> Result<()> {
        match definition {
            Definition::CreateTable(table) => self.create_table(table).await?,
            Definition::CreateIndex(index) => self.create_index(index).await?,
            Definition::CreateSchema { name, if_not_exists, elements } => {
                self.create_schema(&name.text, *if_not_exists)?;
                self.fill_schema(&name.text, elements).await?
            }
            Definition::CreateView(view) => self.create_view(view)?,
            Definition::CreateSequence { name, options, if_not_exists } => {
                self.create_sequence(name, options, *if_not_exists)?
            }
            Definition::AlterSequence { name, options, if_exists } => self.alter_sequence(name, options, *if_exists)?,
            Definition::CreateType { name, body } => self.create_type(name, body)?,
            Definition::AlterType { name, change, .. } => self.alter_type(name, change).await?,
            Definition::CreateFunction(noun, function) => self.create_function(noun, function)?,
            Definition::DropFunctions { noun, functions, if_exists, .. } => {
                self.drop_functions(noun, functions, *if_exists)?
            }
            Definition::CreateTrigger(trigger) => self.create_trigger(trigger)?,
            Definition::DropTrigger { trigger, if_exists } => self.drop_trigger(trigger, *if_exists)?,
            Definition::AttachIndex { parent, part } => self.attach_index(parent, part)?,
            Definition::CreateServer { name, wrapper, options, if_not_exists } => {
                self.create_server(&name.text, wrapper, options, *if_not_exists)?
            }
            Definition::AlterServer { name, changes } => self.alter_server(name, changes)?,
            Definition::AlterTable { name, if_exists, only, changes } => {
                self.alter_table(name, *if_exists, *only, changes).await?
            }
            Definition::Drop { kind, names, if_exists, cascade } => {
                self.drop_objects(*kind, names, *if_exists, *cascade)?
            }
            Definition::Truncate { tables, restart_identity, cascade } => {
                self.truncate(tables, *restart_identity, *cascade)?
            }
            Definition::Import(import) => (loaders(&*self.executor.host).await?.import_schema)(self, import).await?,
            // The first is built in, and every PostgreSQL has the second.
            Definition::Keep { class: "extension", name, .. }
                if matches!(name.as_str(), "postgres_fdw" | "plpgsql") => {}
            Definition::Keep { command, class, name } => match self.catalog.kept(class, name) {
                Some(old) if command.starts_with("DROP") => self.catalog.remove(old),
                None if command.starts_with("CREATE") => {
                    self.catalog.keep(class, name);
                    if *class != "collation" {
                        self.keep(format!("{class} {name}"));
                    }
                }
                _ => {}
            },
            Definition::UserMapping { server, if_exists, .. } => {
                if !if_exists && self.catalog.kept("server", &server.text).is_none() {
                    self.catalog.server(&server.text).at(server.span)?;
                }
                self.notices.push(
                    "the mapping has no effect: a simulated shard has no users, and a real one's is in its url".into(),
                );
            }
            Definition::PassedOver { .. } | Definition::CreateDatabase { .. } | Definition::SetDefault { .. } => {}
        }
        Ok(())
    }

    fn pass_over(&self, kind: &str) {
        self.summary.borrow_mut().pass_over(kind);
    }

    fn keep(&self, object: String) {
        self.summary.borrow_mut().keep(object);
    }

    fn is_restoring(&self) -> bool {
        self.configuration.connection.is_restoring
    }

    /// Those of this statement's catalog, which may have new ones.
    fn sequences(&self) -> SessionSequences {
        SessionSequences { catalog: self.catalog.clone(), drawn: self.drawn.clone(), is_read_only: false }
    }

    /// Tells a definition that needs something that fanin lacks from one that is wrong. Those of a dump are never wrong.
    fn leniently<T>(&self, outcome: Result<T>) -> Result<Result<T>> {
        let is_excused =
            |error: &Error| self.is_restoring() && matches!(&error.state.0[..2], b"42" | b"22" | b"0A" | b"54");
        match outcome {
            Err(error) if !error.is_lacking() && !is_excused(&error) => Err(error),
            outcome => Ok(outcome),
        }
    }

    /// The expression, or else one that fails when it is evaluated, and says why.
    fn or_refused(&self, bound: Result<Expr>, what: String, ty: Type) -> Result<Expr> {
        Ok(self.leniently(bound)?.unwrap_or_else(|reason| {
            let message = format!("{what}, in which {}, is not supported", reason.message);
            self.keep(what);
            ddl::refused(&message, ty)
        }))
    }

    /// An error for something that does not exist, or with IF EXISTS a notice.
    fn missing(&mut self, noun: &str, name: &QualifiedName, if_exists: bool, state: SqlState) -> Result<()> {
        let message = format!("{noun} \"{}\" does not exist", name.text);
        if if_exists {
            self.notices.push(format!("{message}, skipping"))
        } else {
            return Err(Error::new(state, message).at(name.span));
        }
        Ok(())
    }

    fn context(&self) -> Context<'_> {
        self.configuration.context(&self.catalog, &[])
    }

    fn table(&self, name: &QualifiedName) -> Result<Rc<Table>> {
        self.context().table(name).cloned()
    }

    /// A table with its partitions and the tables that inherit from it, as they are now. Under ONLY, just the table.
    fn family(&self, id: ObjectId) -> Result<Vec<Rc<Table>>> {
        let table = self.catalog.table(id)?;
        if self.only {
            return Ok(vec![table.clone()]);
        }
        let mut family: Vec<_> = self.catalog.family(table).into_iter().cloned().collect();
        for heir in self.catalog.heirs(id) {
            let more: Vec<_> =
                self.family(heir.id)?.into_iter().filter(|it| family.iter().all(|known| known.id != it.id)).collect();
            family.extend(more);
        }
        Ok(family)
    }

    /// The schema for something new. That of temporary objects is made when it is first needed.
    fn schema_for(&mut self, name: &QualifiedName) -> Result<String> {
        let schema = self.context().creation_schema(name)?;
        if self.catalog.schema_id(&schema).is_none() {
            self.catalog.add_schema(&schema);
        }
        Ok(schema)
    }

    /// The same for a relation; `None` if IF NOT EXISTS skips the statement.
    fn place_for(&mut self, name: &QualifiedName, if_not_exists: bool) -> Result<Option<String>> {
        let schema = self.schema_for(name)?;
        Ok((!self.is_taken(&schema, &name.text, if_not_exists)?).then_some(schema))
    }

    /// Fails if the name is taken, unless IF NOT EXISTS allows that.
    fn is_taken(&mut self, schema: &str, name: &str, if_not_exists: bool) -> Result<bool> {
        let taken = self.catalog.relation(schema, name).is_some();
        if taken && !if_not_exists {
            bail!(DUPLICATE_TABLE, "relation \"{name}\" already exists");
        } else if taken {
            self.notices.push(format!("relation \"{name}\" already exists, skipping"));
        }
        Ok(taken)
    }

    /// A name for a table's index or sequence.
    fn relation_name(&self, table: &Table, columns: &[&str], kind: &str) -> String {
        choose_name(&table.name, columns, kind, &|name| self.catalog.relation(&table.schema, name).is_some())
    }
}

/// A name as PostgreSQL makes it up, such as `t_a_idx`, with a number if that is taken.
fn choose_name(table: &str, columns: &[&str], kind: &str, taken: &dyn Fn(&str) -> bool) -> String {
    let mut number = 0;
    loop {
        let suffix = if number == 0 { format!("_{kind}") } else { format!("_{kind}{number}") };
        let mut name = [&[table], columns].concat().join("_");
        truncate_name(&mut name, MAX_NAME_BYTES - suffix.len());
        name += &suffix;
        if !taken(&name) {
            return name;
        }
        number += 1;
    }
}
