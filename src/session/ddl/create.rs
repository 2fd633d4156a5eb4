//! CREATE SCHEMA, TABLE and VIEW. A table starts with bare columns, and gains the rest as ALTER TABLE would add it.

use std::rc::Rc;

use fanin_syntax::ast::{self, CreateTable, Element, Name, Options, QualifiedName};

use super::Definer;
use super::server::apply;
use crate::bail;
use crate::catalog::{
    ColumnDefault, Foreign, Index, ObjectId, Partitioning, Relation, Strategy, Table, TableColumn, View,
};
use crate::sql::{At, ddl, resolve_type};
use crate::types::{Error, Result, SqlState, Type};

pub const MAX_COLUMNS: usize = 1600;

/// Partitions count too.
const MAX_TABLES: usize = 20_000;

const UNMODELLED_PARAMETERS: [&str; 6] =
    ["fillfactor", "autovacuum_", "toast", "vacuum_", "log_autovacuum_", "user_catalog_table"];

/// Gives a query's first columns the names that the statement lists.
pub fn rename_fields(mut fields: Vec<(String, Type)>, names: &[Name]) -> Result<Vec<(String, Type)>> {
    if let Some(extra) = names.get(fields.len()) {
        return Err(Error::new(SqlState::SYNTAX_ERROR, "too many column names were specified").at(extra.span));
    }
    fields.iter_mut().zip(names).for_each(|(field, name)| field.0.clone_from(&name.text));
    Ok(fields)
}

fn check_columns(names: Vec<&String>) -> Result<()> {
    if names.len() > MAX_COLUMNS {
        bail!(PROGRAM_LIMIT_EXCEEDED, "tables can have at most {MAX_COLUMNS} columns");
    }
    match (0..names.len()).find(|number| names[..*number].contains(&names[*number])) {
        Some(number) => bail!(DUPLICATE_COLUMN, "column \"{}\" specified more than once", names[number]),
        None => Ok(()),
    }
}

impl Definer<'_> {
    pub(super) fn create_schema(&mut self, name: &str, if_not_exists: bool) -> Result<()> {
        match self.catalog.schema_id(name) {
            None if name.starts_with("pg_") => bail!(RESERVED_NAME, "unacceptable schema name \"{name}\""),
            None => self.catalog.add_schema(name),
            Some(_) if if_not_exists => self.notices.push(format!("schema \"{name}\" already exists, skipping")),
            Some(_) => bail!(DUPLICATE_SCHEMA, "schema \"{name}\" already exists"),
        }
        Ok(())
    }

    pub(super) fn add_table(&mut self, table: Table) -> Result<()> {
        check_columns(table.columns.iter().map(|column| &column.name).collect())?;
        if self.catalog.table_count() >= MAX_TABLES {
            bail!(PROGRAM_LIMIT_EXCEEDED, "a database can have at most {MAX_TABLES} tables and partitions");
        }
        self.catalog.set_table(table);
        Ok(())
    }

    pub(super) async fn create_table(&mut self, definition: &CreateTable) -> Result<()> {
        let Some(schema) = self.place_for(&definition.name, definition.if_not_exists)? else { return Ok(()) };
        let id = self.catalog.new_id();
        let mut table = Table::new(id, &schema, &definition.name.text, &[]);
        if let Some((parent, _)) = &definition.partition_of {
            let parent = self.table(parent)?;
            table.columns =
                parent.columns.iter().map(|column| TableColumn { statistics_target: None, ..column.clone() }).collect();
            table.checks.clone_from(&parent.checks);
        }
        let mut copied_indexes = Vec::new();
        for element in &definition.elements {
            match element {
                Element::Column(column, ty) => table.columns.push(TableColumn::new(&column.text, resolve_type(ty)?)),
                Element::Like { table: model, defaults, constraints, indexes } => {
                    let model = self.table(model)?;
                    copy_columns(&mut table, &model, *defaults, *constraints);
                    copied_indexes.extend(
                        model.indexes.iter().filter(|_| *indexes).map(|index| index_for(index, &model, &table)),
                    );
                }
                _ => {}
            }
        }
        if let Some((server, options)) = &definition.server {
            self.catalog.server(&server.text).at(server.span)?;
            table.foreign = Some(Foreign::new(&table, &server.text, apply(&Vec::new(), options)?, self.notices)?);
        }
        if let Some((strategy, key)) = &definition.partition_by {
            if *strategy == Strategy::List && key.len() > 1 {
                bail!(INVALID_OBJECT_DEFINITION, "cannot use \"list\" partition strategy with more than one column");
            }
            let key = key.iter().map(|key| ddl::partition_key(self.context(), &table, key)).collect::<Result<_>>()?;
            table.partitioning = Some(Partitioning { strategy: *strategy, key, partitions: Vec::new() });
        }
        self.add_table(table)?;
        self.check_remote_name(id)?;
        self.set_parameters(id, &definition.parameters, true)?;
        for index in copied_indexes {
            self.add_index(id, index).await?;
        }
        for element in &definition.elements {
            self.add_constraint(id, element).await?;
        }
        if let Some((parent, bound)) = &definition.partition_of {
            self.attach(self.table(parent)?.id, id, bound).await?;
        }
        Ok(())
    }

    /// Sets storage parameters, or resets them.
    pub(super) fn set_parameters(&mut self, table: ObjectId, parameters: &Options, set: bool) -> Result<()> {
        for (Name { text: name, .. }, value) in parameters {
            let value = value.as_deref().unwrap_or("true");
            if name == "parallel_workers" {
                let workers = value.parse::<u32>().ok().filter(|workers| *workers <= 1024);
                if set && workers.is_none() {
                    bail!(
                        INVALID_PARAMETER_VALUE,
                        "value {value} is not between 0 and 1024 for option \"parallel_workers\""
                    );
                }
                self.catalog.update(table, |table| table.parallel_workers = workers.filter(|_| set))?;
            } else if UNMODELLED_PARAMETERS.iter().any(|prefix| name.starts_with(prefix)) {
                self.notices.push(format!("fanin does not model the storage parameter \"{name}\"; it has no effect"));
            } else {
                bail!(INVALID_PARAMETER_VALUE, "unrecognized parameter \"{name}\"");
            }
        }
        Ok(())
    }

    pub(super) fn create_view(
        &mut self,
        written: &QualifiedName,
        names: &[Name],
        query: &Rc<ast::Query>,
        replace: bool,
    ) -> Result<()> {
        let (bound, schema, name) =
            (self.context().bind(query)?, self.context().creation_schema(written)?, written.text.clone());
        let columns = rename_fields(bound.fields, names)?;
        check_columns(columns.iter().map(|(name, _)| name).collect())?;
        let id = match self.catalog.relation(&schema, &name) {
            Some(Relation::View(old)) if replace => {
                let is_read = |view: &ObjectId| bound.reads.values().any(|read| read == view);
                if !columns.starts_with(&old.columns) {
                    bail!(
                        INVALID_TABLE_DEFINITION,
                        "cannot drop, rename or change the type of a column of view \"{name}\""
                    );
                } else if is_read(&old.id) || self.dependent_views(&[old.id]).iter().any(is_read) {
                    bail!(INVALID_OBJECT_DEFINITION, "view \"{name}\" would read itself");
                }
                old.id
            }
            _ => self.is_taken(&schema, &name, false).map(|_| self.catalog.new_id())?,
        };
        self.catalog.set_view(View {
            id,
            schema,
            name,
            query: query.clone(),
            columns,
            reads: bound.reads,
            formats: self.environment.formats.clone(),
        });
        Ok(())
    }
}

/// LIKE. As in PostgreSQL, a serial column's copy shares its sequence.
fn copy_columns(table: &mut Table, model: &Table, defaults: bool, constraints: bool) {
    let default = |column: &TableColumn| -> Option<ColumnDefault> { column.default.clone().filter(|_| defaults) };
    table.columns.extend(model.columns.iter().map(|column| TableColumn {
        default: default(column),
        column_name: None,
        ..column.clone()
    }));
    if constraints {
        let positions = model.positions_in(table);
        table.checks.extend(model.checks.iter().map(|check| check.moved(&positions)));
    }
}

/// The same index, yet unnamed, on another table that has the columns.
pub fn index_for(index: &Index, from: &Table, to: &Table) -> Index {
    let positions = from.positions_in(to);
    Index {
        name: String::new(),
        columns: index.columns.iter().map(|column| positions[*column]).collect(),
        parent: None,
        ..*index
    }
}
