//! The statements that define things. A [`Definer`] edits a copy of the catalog.

mod alter;
mod constraint;
mod create;
mod drop;
mod import;
mod partition;
mod server;

use std::rc::Rc;

use sqlparser::ast;

use super::Session;
use super::task::Task;
use super::write::Writer;
use crate::bail;
use crate::catalog::{Catalog, Table};
use crate::expr::Environment;
use crate::sql::statement::{CreateTable, Definition, Name};
use crate::sql::{BoundQuery, Context, truncate_name};
use crate::types::Result;

struct Definer<'a> {
    session: &'a Session,
    sql: &'a str,
    environment: &'a Environment,
    notices: &'a mut Vec<String>,
    catalog: Catalog,
}

impl Task<'_> {
    fn definer(&mut self) -> Definer<'_> {
        let (session, notices) = (&*self.session, &mut self.record.notices);
        Definer { session, sql: self.sql, environment: &self.environment, notices, catalog: session.catalog.clone() }
    }

    pub(super) async fn define(&mut self, definition: &Definition) -> Result<()> {
        let mut definer = self.definer();
        match definition {
            Definition::CreateTable(table) => definer.create_table(table).await?,
            Definition::CreateIndex(index) => definer.create_index(index).await?,
            Definition::CreateView { name, columns, query, sql, replace } => {
                definer.create_view(name, columns, query, sql, *replace)?
            }
            Definition::CreateServer { name, options, if_not_exists } => {
                definer.create_server(name, options, *if_not_exists)?
            }
            Definition::AlterServer { name, changes } => definer.alter_server(name, changes)?,
            Definition::AlterTable { name, if_exists, only, changes } => {
                definer.alter_table(name, *if_exists, *only, changes).await?
            }
            Definition::Drop { kind, names, if_exists, cascade } => definer.drop(*kind, names, *if_exists, *cascade)?,
            Definition::Truncate { tables, restart_identity } => definer.truncate(tables, *restart_identity)?,
            Definition::Import(import) => definer.import(import).await?,
            Definition::Formality { server, notice, .. } => {
                if let Some(server) = server {
                    definer.catalog.server(&server.text).map_err(|error| server.blame(error))?;
                }
                definer.notices.push(notice.to_string());
            }
        }
        let catalog = definer.catalog;
        self.adopt(catalog).await
    }

    pub(super) async fn create_table_as(
        &mut self,
        table: &CreateTable,
        names: &[Name],
        query: &ast::Query,
        with_data: bool,
    ) -> Result<()> {
        let BoundQuery { query, fields, .. } = self.bind(self.source(), query)?;
        let mut definer = self.definer();
        if definer.is_taken(&table.name, table.if_not_exists)? {
            return Ok(());
        }
        definer.add_table(Table::new(&table.name.text, &create::rename_fields(fields, names)?))?;
        definer.set_parameters(&table.name.text, &table.parameters, true)?;
        let catalog = definer.catalog;
        let table = catalog.table(&table.name.text)?.clone();
        let mut writer = Writer::new(catalog, &table, &self.session.executor, &self.environment)?;
        if with_data {
            self.open(self.source(), query, None)?;
        }
        while let Some(batch) = self.next().await? {
            writer.insert(&batch)?;
            self.record.row_count += batch.rows as u64;
        }
        self.adopt(writer.finish().await?).await
    }
}

impl Definer<'_> {
    fn context(&self) -> Context<'_> {
        self.session.context(&self.catalog, self.sql, &[])
    }

    fn table(&self, name: &Name) -> Result<Rc<Table>> {
        self.catalog.table(&name.text).cloned().map_err(|error| name.blame(error))
    }

    /// A table and its partitions, as they are now.
    fn family(&self, name: &str) -> Result<Vec<Rc<Table>>> {
        Ok(self.catalog.family(self.catalog.table(name)?).into_iter().cloned().collect())
    }

    /// Whether IF NOT EXISTS skips a statement.
    fn is_taken(&mut self, Name { text: name, .. }: &Name, if_not_exists: bool) -> Result<bool> {
        let taken = self.catalog.has_relation(name);
        if taken && !if_not_exists {
            bail!(DUPLICATE_TABLE, "relation \"{name}\" already exists");
        } else if taken {
            self.notices.push(format!("relation \"{name}\" already exists, skipping"));
        }
        Ok(taken)
    }
}

/// A name as PostgreSQL makes it up, such as `t_a_idx`, with a number if that is taken.
fn choose_name(table: &str, columns: &[&str], kind: &str, taken: &dyn Fn(&str) -> bool) -> String {
    const MAX_BYTES: usize = 63;
    let mut number = 0;
    loop {
        let suffix = if number == 0 { format!("_{kind}") } else { format!("_{kind}{number}") };
        let mut name = [&[table], columns].concat().join("_");
        truncate_name(&mut name, MAX_BYTES - suffix.len());
        name += &suffix;
        if !taken(&name) {
            return name;
        }
        number += 1;
    }
}
