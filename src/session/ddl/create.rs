//! CREATE SCHEMA and CREATE TABLE. A table starts with bare columns, and gains the rest as ALTER TABLE would add it.

use fanin_syntax::ast::{CreateTable, Definition, Element, Name, Options, SequenceOptions};

use super::Definer;
use super::index::index_for;
use super::server::apply;
use crate::bail;
use crate::catalog::Pretence;
use crate::catalog::{Foreign, Generation, ObjectId, Partitioning, Strategy, Table, TableColumn, move_columns};
use crate::sql::{At, ddl};
use crate::types::{Error, Result, Type, Value};

pub const MAX_COLUMNS: usize = 1600;

/// Partitions count too.
const MAX_TABLES: usize = 20_000;

const UNMODELLED_PARAMETERS: [&str; 7] =
    ["fillfactor", "autovacuum_", "toast", "vacuum_", "log_autovacuum_", "user_catalog_table", "oids"];

pub fn check_columns(names: Vec<&String>) -> Result<()> {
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

    /// Creates things with a schema first on the search path.
    pub(super) async fn fill_schema(&mut self, name: &str, elements: &[Definition]) -> Result<()> {
        let mut configuration = self.configuration.clone();
        configuration.search_path.insert(0, name.into());
        let mut inside = Definer {
            catalog: self.catalog.clone(),
            configuration: &configuration,
            notices: self.notices,
            plain: None,
            ..*self
        };
        for element in elements {
            Box::pin(inside.apply(element)).await?;
        }
        self.catalog = inside.catalog;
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
        let fields = match definition.of_type.as_ref().map(|ty| self.context().resolve_type(ty)).transpose()? {
            Some(ty) if ty.fields().is_none() => bail!(WRONG_OBJECT_TYPE, "type {ty} is not a composite type"),
            ty => ty.and_then(|ty| ty.fields()).unwrap_or_default(),
        };
        let mut table = Table::new(id, &schema, &definition.name.text, fields);
        table.on_commit = definition.on_commit;
        for parent in definition.partition_of.iter().map(|(parent, _)| parent).chain(&definition.inherits) {
            let parent = self.table(parent)?;
            if definition.partition_of.is_none() {
                if parent.partitioning.is_some() || parent.parent.is_some() || definition.partition_by.is_some() {
                    bail!(WRONG_OBJECT_TYPE, "cannot mix inheritance with partitions");
                }
                table.inherits.push(parent.id);
            }
            copy_columns(
                &mut table,
                &parent,
                &[
                    "defaults",
                    "generated",
                    "constraints",
                    "inherited",
                    if definition.inherits.is_empty() { "partition" } else { "" },
                ],
            )?;
        }
        let (inherited, mut copied_indexes, mut identities) = (table.columns.len(), Vec::new(), Vec::new());
        for element in &definition.elements {
            match element {
                Element::Column(name, ty) => add_or_merge(&mut table, inherited, self.new_column(name, ty)?)?,
                Element::Like(model, parts) => {
                    let model = self.table(model)?;
                    copy_columns(&mut table, &model, parts)?;
                    copied_indexes.extend(
                        model
                            .indexes
                            .iter()
                            .filter(|_| parts.contains(&"indexes"))
                            .map(|index| index_for(index, &model, &table)),
                    );
                    let numbered = model.columns.iter().filter(|it| {
                        parts.contains(&"identity") && matches!(it.generation, Some(Generation::Identity { .. }))
                    });
                    identities.extend(
                        numbered
                            .map(|column| (Name { text: column.name.clone(), ..Name::default() }, column.generation)),
                    );
                }
                _ => {}
            }
        }
        match &definition.server {
            Some((server, _)) if self.catalog.kept("server", &server.text).is_some() => {
                self.keep(format!("foreign table {}", table.name));
                table.refusal = Some(Error::unsupported(format!(
                    "foreign table \"{}\", whose wrapper is not postgres_fdw,",
                    table.name
                )));
            }
            Some((server, options)) => {
                self.catalog.server(&server.text).at(server.span)?;
                table.foreign = Some(Foreign::new(&table, &server.text, apply(&Vec::new(), options)?, self.notices)?);
            }
            None => {}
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
        for (column, generation) in identities {
            self.number_column(&self.catalog.table(id)?.clone(), &column, generation, &SequenceOptions::default())?;
        }
        // A foreign key may refer to a key that is written after it.
        let (references, others): (Vec<_>, Vec<_>) =
            definition.elements.iter().partition(|element| matches!(element, Element::ForeignKey(_)));
        let is_kept = self.catalog.table(id)?.refusal.is_some();
        for element in others.into_iter().chain(references).filter(|_| !is_kept) {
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
            } else if name == "autovacuum_enabled" {
                let is_off = set && !Value::parse(value, Type::Bool)?.bool();
                // One that has been analysed already counts as vacuumed.
                let awaits = |table: &Table| is_off && (table.awaits_vacuum || table.statistics.is_none());
                self.catalog.update(table, |table| table.awaits_vacuum = awaits(table))?;
            } else if name == "fanin.rows" {
                let rows = value.replace('_', "").parse::<f64>().ok().filter(|rows| (1.0..=1e15).contains(rows));
                if set && rows.is_none() {
                    bail!(INVALID_PARAMETER_VALUE, "value {value} is not between 1 and 1e15 for option \"fanin.rows\"");
                }
                self.catalog.update(table, |table| table.pretence = rows.filter(|_| set).map(Pretence::Rows))?;
            } else if UNMODELLED_PARAMETERS.iter().any(|prefix| name.starts_with(prefix)) {
                self.pass_over("storage parameters");
            } else {
                bail!(INVALID_PARAMETER_VALUE, "unrecognized parameter \"{name}\"");
            }
        }
        Ok(())
    }
}

/// A column that has the name of one of the first, inherited ones is that column.
fn add_or_merge(table: &mut Table, inherited: usize, column: TableColumn) -> Result<()> {
    match table.position(&column.name).filter(|position| *position < inherited) {
        Some(position) if table.columns[position].declared != column.declared => {
            bail!(DATATYPE_MISMATCH, "column \"{}\" has a type conflict", column.name)
        }
        Some(position) => table.columns[position].not_null |= column.not_null,
        None => table.columns.push(column),
    }
    Ok(())
}

/// For LIKE, INHERITS and PARTITION OF. As in PostgreSQL, a serial column's copy shares its sequence.
fn copy_columns(table: &mut Table, model: &Table, parts: &[&str]) -> Result<()> {
    let (first, is_inherited) = (table.columns.len(), parts.contains(&"inherited"));
    for column in &model.columns {
        let part = match column.generation {
            None => "defaults",
            Some(Generation::Computed) => "generated",
            Some(_) => "partition",
        };
        let (default, generation) =
            if parts.contains(&part) { (column.default.clone(), column.generation) } else { (None, None) };
        let copy = TableColumn {
            default,
            generation,
            sequence: None,
            statistics_target: None,
            column_name: None,
            ..column.clone()
        };
        add_or_merge(table, if is_inherited { first } else { 0 }, copy)?;
    }
    let positions = model.positions_in(table);
    table.columns[first..]
        .iter_mut()
        .flat_map(|column| &mut column.default)
        .for_each(|default| *default = move_columns(default, &positions));
    let checks =
        model.checks.iter().filter(|check| parts.contains(&"constraints") && (check.is_inherited || !is_inherited));
    table.checks.extend(checks.map(|check| check.moved(&positions)));
    Ok(())
}
