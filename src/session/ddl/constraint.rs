//! Defaults, constraints and indexes. Each is added to a table and all its partitions, and tested on their rows.

use fanin_syntax::ast::{CreateIndex, Element, Name};

use super::create::index_for;
use super::{Definer, choose_name};
use crate::bail;
use crate::catalog::{Check, ColumnDefault, Index, KeyConstraint, ObjectId, Sequence, Table, TableColumn};
use crate::expr::{ColumnId, Expr};
use crate::session::write::check::{Broken, RowChecks};
use crate::session::write::unique::find_duplicate;
use crate::sql::{Context, check_collation, ddl};
use crate::types::{Error, Result, SqlState, sort_by};

pub fn position_of(table: &Table, column: &Name) -> Result<usize> {
    Ok(Context::column_list(table, std::slice::from_ref(column))?[0])
}

impl Definer<'_> {
    /// Changes a column in a table and in its partitions.
    pub(super) fn change_column(
        &mut self,
        table: ObjectId,
        column: &Name,
        change: &dyn Fn(&mut TableColumn),
    ) -> Result<()> {
        for member in self.family(table)? {
            let position = position_of(&member, column)?;
            self.catalog.update(member.id, |member| change(&mut member.columns[position]))?;
        }
        Ok(())
    }

    pub(super) async fn add_constraint(&mut self, id: ObjectId, element: &Element) -> Result<()> {
        let table = self.catalog.table(id)?.clone();
        match element {
            Element::Column(..) | Element::Like { .. } => Ok(()),
            Element::Collation(name) => check_collation(name),
            Element::Options(column, changes) => self.alter_column_options(&table, column, changes),
            Element::NotNull(column, required) => {
                let position = position_of(&table, column)?;
                if !required && table.primary_key().is_some_and(|key| key.columns.contains(&position)) {
                    bail!(INVALID_TABLE_DEFINITION, "column \"{}\" is in a primary key", column.text);
                }
                self.change_column(id, column, &|column| column.not_null = *required)?;
                self.verify_rows(id).await
            }
            Element::Default(column, value) => {
                let definition = &table.columns[position_of(&table, column)?];
                let value = value.as_ref().map(|value| ddl::default(self.context(), definition, value)).transpose()?;
                self.change_column(id, column, &|column| column.default = value.clone().map(ColumnDefault::Expr))
            }
            Element::Identity { column, always, start, increment } => {
                if !table.columns[position_of(&table, column)?].ty.is_integer() {
                    bail!(INVALID_PARAMETER_VALUE, "identity column type must be smallint, integer, or bigint");
                } else if *increment == 0 {
                    bail!(INVALID_PARAMETER_VALUE, "INCREMENT must not be zero");
                }
                let (sequence, name) = (self.catalog.new_id(), self.relation_name(&table, &[&column.text], "seq"));
                let (schema, start) = (table.schema.clone(), start.unwrap_or(increment.signum()));
                self.catalog.set_sequence(
                    sequence,
                    Sequence { schema, name, start, increment: *increment, used: Default::default() },
                );
                let default = ColumnDefault::Sequence { id: sequence, always: *always };
                self.change_column(id, column, &|column| {
                    (column.default, column.not_null) = (Some(default.clone()), true)
                })
            }
            Element::Check { name: given, condition } => {
                let condition = ddl::check(self.context(), &table, condition)?;
                self.add_check(&table, given.as_ref(), condition)?;
                self.verify_rows(id).await
            }
            Element::Key { name: given, kind, columns } => {
                if let Some(given) = given {
                    self.is_taken(&table.schema, &given.text, false)?;
                }
                let (name, columns) = (
                    given.as_ref().map_or(String::new(), |name| name.text.clone()),
                    Context::column_list(&table, columns)?,
                );
                self.add_index(id, Index { name, columns, unique: true, constraint: Some(*kind), parent: None }).await
            }
        }
    }

    fn add_check(&mut self, table: &Table, given: Option<&Name>, condition: Expr) -> Result<()> {
        let taken = |name: &str| table.checks.iter().any(|check| check.name == name);
        let read: Vec<_> = condition.columns().iter().map(|id| table.columns[id.0 as usize].name.as_str()).collect();
        let name = match given {
            Some(Name { text: name, .. }) if taken(name) => {
                bail!(DUPLICATE_OBJECT, "constraint \"{name}\" for relation \"{}\" already exists", table.name)
            }
            Some(name) => name.text.clone(),
            None => choose_name(&table.name, if read.len() == 1 { &read } else { &[] }, "check", &taken),
        };
        let check = Check { name, condition };
        for member in self.family(table.id)? {
            let mut checks = member.checks.clone();
            checks.push(check.moved(&table.positions_in(&member)));
            // PostgreSQL tests them in the order of their names.
            sort_by(&mut checks, |a, b| a.name.cmp(&b.name));
            self.catalog.update(member.id, |member| member.checks = checks)?;
        }
        Ok(())
    }

    /// Tests the stored rows against NOT NULL and CHECK.
    pub(super) async fn verify_rows(&self, id: ObjectId) -> Result<()> {
        for table in self.family(id)?.iter().filter(|table| !table.heap.groups.is_empty()) {
            let (checks, name) = (RowChecks::new(table)?, &table.name);
            for group in &table.heap.groups {
                match checks.find(table, &group.batch, self.environment)? {
                    Some((_, Broken::NotNull(column))) => {
                        bail!(NOT_NULL_VIOLATION, "column \"{column}\" of relation \"{name}\" contains null values")
                    }
                    Some((_, Broken::Check(check))) => {
                        bail!(
                            CHECK_VIOLATION,
                            "check constraint \"{check}\" of relation \"{name}\" is violated by some row"
                        )
                    }
                    None => self.executor.pacer().pause().await,
                }
            }
        }
        Ok(())
    }

    pub(super) async fn create_index(&mut self, definition: &CreateIndex) -> Result<()> {
        let table = self.table(&definition.table)?;
        if let Some(name) = &definition.name
            && self.is_taken(&table.schema, &name.text, definition.if_not_exists)?
        {
            return Ok(());
        }
        self.notices.extend(definition.unmodelled.map(|what| format!("fanin does not model {what}; it has no effect")));
        let columns = definition.columns.iter().map(|column| position_of(&table, column)).collect::<Result<_>>()?;
        let name = definition.name.as_ref().map_or(String::new(), |name| name.text.clone());
        if table.foreign.is_none() && !definition.unique && self.catalog.reads_a_shard(&table) {
            self.notices
                .push(format!("the foreign partitions of \"{}\" get no index, so no shard has this one", table.name));
        }
        self.add_index(table.id, Index { name, columns, unique: definition.unique, ..Index::default() }).await
    }

    /// Adds an index to a table, and one like it to each partition. An index without a name is given one.
    pub(super) async fn add_index(&mut self, table: ObjectId, index: Index) -> Result<()> {
        let primary = index.constraint == Some(KeyConstraint::Primary);
        let mut pending = vec![(table, index)];
        while let Some((id, mut index)) = pending.pop() {
            let table = self.catalog.table(id)?.clone();
            let name = &table.name;
            if table.foreign.is_some() {
                match (&index.parent, index.unique) {
                    (Some(_), false) => continue,
                    (Some(_), true) => bail!(
                        WRONG_OBJECT_TYPE,
                        "a table with a unique index cannot have the foreign partition \"{name}\""
                    ),
                    (None, _) => {
                        bail!(WRONG_OBJECT_TYPE, "cannot create an index or a key on the foreign table \"{name}\"")
                    }
                }
            }
            let matches =
                |own: &Index| own.parent.is_none() && own.columns == index.columns && own.unique == index.unique;
            if let Some(own) = table.indexes.iter().position(matches).filter(|_| index.parent.is_some()) {
                self.catalog.update(id, |table| table.indexes[own].parent = index.parent)?;
                continue;
            }
            self.check_index(&table, &mut index).await?;
            for (partition, _) in table.partitioning.iter().flat_map(|partitioning| &partitioning.partitions).rev() {
                let part = index_for(&index, &table, self.catalog.table(*partition)?);
                pending.push((*partition, Index { parent: Some(index.name.clone()), ..part }));
            }
            self.catalog.update(id, |table| {
                index.columns.iter().for_each(|column| table.columns[*column].not_null |= primary);
                table.indexes.push(index);
            })?;
        }
        if primary { self.verify_rows(table).await } else { Ok(()) }
    }

    async fn check_index(&self, table: &Table, index: &mut Index) -> Result<()> {
        if index.name.is_empty() {
            let names: Vec<_> = index.columns.iter().map(|column| table.columns[*column].name.as_str()).collect();
            let (names, kind) = match index.constraint {
                Some(KeyConstraint::Primary) => (&[][..], "pkey"),
                Some(KeyConstraint::Unique) => (&names[..], "key"),
                None => (&names[..], "idx"),
            };
            index.name = self.relation_name(table, names, kind);
        }
        if !index.unique {
            return Ok(());
        }
        let is_indexed = |key: &Expr| matches!(key, Expr::Column(ColumnId(column), _) if index.columns.contains(&(*column as usize)));
        if index.constraint == Some(KeyConstraint::Primary) && table.primary_key().is_some() {
            bail!(INVALID_TABLE_DEFINITION, "multiple primary keys for table \"{}\" are not allowed", table.name);
        } else if table.partitioning.as_ref().is_some_and(|partitioning| !partitioning.key.iter().all(is_indexed)) {
            bail!(
                FEATURE_NOT_SUPPORTED,
                "unique constraint on partitioned table must include all partitioning columns"
            );
        }
        find_duplicate(table, index, &[], &table.heap.groups, self.executor).await?.map_or(Ok(()), |key| {
            Err(Error::new(SqlState::UNIQUE_VIOLATION, format!("could not create unique index \"{}\"", index.name))
                .with_detail(format!("Key {key} is duplicated.")))
        })
    }
}
