//! The statements that define things. A [`Definer`] edits a copy of the catalog, which the session then keeps.

mod alter;
mod constraint;
mod create;
mod drop;
mod import;
mod partition;
mod server;

use std::rc::Rc;

use fanin_syntax::ast::{self, CreateTable, Definition, QualifiedName};
use fanin_syntax::{MAX_NAME_BYTES, truncate_name};

use super::query::Source;
use super::settings::Configuration;
use super::task::Task;
use super::write::Writer;
use crate::bail;
use crate::catalog::{Catalog, ObjectId, Table};
use crate::exec::Executor;
use crate::expr::Environment;
use crate::sql::{At, BoundQuery, Context};
use crate::types::{Error, Result};

struct Definer<'a> {
    catalog: Catalog,
    configuration: &'a Configuration,
    executor: &'a Executor,
    environment: &'a Environment,
    notices: &'a mut Vec<String>,
}

impl Task<'_> {
    fn definer(&mut self) -> Definer<'_> {
        Definer {
            catalog: self.session.catalog().clone(),
            configuration: &self.session.configuration,
            executor: &self.session.executor,
            environment: &self.environment,
            notices: &mut self.record.notices,
        }
    }

    pub(super) async fn define(&mut self, definition: &Definition) -> Result<()> {
        let mut definer = self.definer();
        definer.apply(definition).await?;
        let catalog = definer.catalog;
        // As in PostgreSQL, creating a foreign table does not contact its server.
        if let Definition::CreateTable(_) = definition {
            self.keep(catalog)
        } else {
            self.load_shards_and_keep(catalog).await
        }
    }

    pub(super) async fn create_table_as(
        &mut self,
        table: &CreateTable,
        names: &[ast::Name],
        query: &ast::Query,
        with_data: bool,
    ) -> Result<()> {
        let BoundQuery { query, fields, .. } = self.bind(Source::default(), query)?;
        let mut definer = self.definer();
        let Some(schema) = definer.place_for(&table.name, table.if_not_exists)? else { return Ok(()) };
        let id = definer.catalog.new_id();
        definer.add_table(Table::new(id, &schema, &table.name.text, &create::rename_fields(fields, names)?))?;
        definer.set_parameters(id, &table.parameters, true)?;
        let (table, catalog) = (definer.catalog.table(id)?.clone(), definer.catalog);
        let mut writer = Writer::new(catalog, &table, &self.session.executor, &self.environment)?;
        if with_data {
            self.open(Source::default(), query, None).await?;
        }
        while let Some(batch) = self.next().await? {
            writer.insert(&batch)?;
            self.record.row_count += batch.rows as u64;
        }
        self.load_shards_and_keep(writer.finish().await?).await
    }
}

impl Definer<'_> {
    async fn apply(&mut self, definition: &Definition) -> Result<()> {
        match definition {
            Definition::CreateTable(table) => self.create_table(table).await?,
            Definition::CreateIndex(index) => self.create_index(index).await?,
            Definition::CreateSchema { name, if_not_exists } => self.create_schema(&name.text, *if_not_exists)?,
            Definition::CreateView { name, columns, query, replace } => {
                self.create_view(name, columns, query, *replace)?
            }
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
            Definition::Truncate { tables, restart_identity } => self.truncate(tables, *restart_identity)?,
            Definition::Import(import) => self.import(import).await?,
            // The rest are accepted so that scripts for PostgreSQL run, though there is nothing to do.
            Definition::CreateExtension(name) if name.text != "postgres_fdw" => {
                return Err(Error::unsupported(format!("the extension \"{}\"", name.text)).at(name.span));
            }
            Definition::CreateExtension(_) => {
                self.notices.push("postgres_fdw is built in, and its shards are simulated".into())
            }
            Definition::Comment => self.notices.push("fanin keeps no comments".into()),
            Definition::UserMapping { server, if_exists, .. } => {
                if !if_exists {
                    self.catalog.server(&server.text).at(server.span)?;
                }
                self.notices.push(
                    "the mapping has no effect: a simulated shard has no users, and a real one's is in its url".into(),
                );
            }
        }
        Ok(())
    }

    fn context(&self) -> Context<'_> {
        self.configuration.context(&self.catalog, &[])
    }

    fn table(&self, name: &QualifiedName) -> Result<Rc<Table>> {
        self.context().table(name).cloned()
    }

    /// A table and its partitions, as they are now.
    fn family(&self, id: ObjectId) -> Result<Vec<Rc<Table>>> {
        Ok(self.catalog.family(self.catalog.table(id)?).into_iter().cloned().collect())
    }

    /// The schema for a new relation; `None` if IF NOT EXISTS skips the statement.
    fn place_for(&mut self, name: &QualifiedName, if_not_exists: bool) -> Result<Option<String>> {
        let schema = self.context().creation_schema(name)?;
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
