//! Defaults and constraints. Each is added to a table and all its partitions, and tested on their rows.

use fanin_syntax::ast::{self, Element, Name, SequenceOptions};

use super::{Definer, choose_name};
use crate::bail;
use crate::catalog::{Check, Generation, Index, ObjectId, Relation, Table, TableColumn};
use crate::session::write::check::{Broken, RowChecks};
use crate::sql::{Context, ddl};
use crate::types::{Error, Result, Type, sort_by};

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
            Element::Column(..) | Element::Like(..) => Ok(()),
            Element::Collation(column, name) => match self.leniently(self.context().collation(name))? {
                Ok(name) => self.change_column(id, column, &|column| column.collation.clone_from(&name)),
                // fanin could not even tell which values are equal.
                Err(_) => {
                    let ty = Type::opaque(&format!("text COLLATE {}", name.text))?;
                    self.change_column(id, column, &|column| (column.ty, column.declared) = (ty, ty))
                }
            },
            Element::Options(column, changes) => self.alter_column_options(&table, column, changes),
            Element::NotNull(column, required) => {
                let position = position_of(&table, column)?;
                if !required && table.primary_key().is_some_and(|key| key.reads(position)) {
                    bail!(INVALID_TABLE_DEFINITION, "column \"{}\" is in a primary key", column.text);
                }
                self.change_column(id, column, &|column| column.not_null = *required)?;
                self.verify_rows(id).await
            }
            Element::Default(column, value) => self.set_default(&table, column, value.as_ref()),
            Element::Serial(column) => self.number_column(&table, column, None, &SequenceOptions::default()),
            Element::Identity { column, always, options } => {
                self.number_column(&table, column, Some(Generation::Identity { always: *always }), options)
            }
            Element::Generated { column, value, is_stored } => {
                for member in self.family(id)? {
                    let position = position_of(&member, column)?;
                    let (definition, what) = (
                        &member.columns[position],
                        format!("generated column \"{}\" of \"{}\"", column.text, member.name),
                    );
                    let value = self.or_refused(
                        ddl::generated(self.context(), &member, definition, value),
                        what,
                        definition.ty,
                    )?;
                    self.catalog.update(member.id, |member| {
                        let column = &mut member.columns[position];
                        (column.default, column.generation, column.is_virtual) =
                            (Some(value), Some(Generation::Computed), !is_stored)
                    })?;
                }
                Ok(())
            }
            Element::Check { name, condition, not_valid, is_inherited } => {
                self.add_check(&table, name.as_ref(), condition, *is_inherited, *not_valid)?;
                if *not_valid { Ok(()) } else { self.verify_rows(id).await }
            }
            Element::Key { name, kind, columns, nulls_equal } => {
                let name = name.as_ref().map_or(String::new(), |name| name.text.clone());
                self.is_taken(&table.schema, &name, false)?;
                let keys =
                    Context::column_list(&table, columns)?.into_iter().map(|position| table.column(position)).collect();
                self.add_index(
                    id,
                    Index {
                        name,
                        keys,
                        is_btree: true,
                        unique: true,
                        nulls_equal: *nulls_equal,
                        constraint: Some(*kind),
                        ..Index::default()
                    },
                )
                .await
            }
            Element::KeyFromIndex { name, kind, index } => {
                let Some(old) = table.indexes.iter().find(|own| own.name == index.text) else {
                    bail!(UNDEFINED_OBJECT, "index \"{}\" does not exist", index.text)
                };
                if !old.unique || old.predicate.is_some() || old.columns().is_none() {
                    bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a unique index on whole columns of all rows", old.name);
                }
                let name = name.as_ref().unwrap_or(index).text.clone();
                self.catalog.update(id, |table| table.indexes.retain(|own| own.name != old.name))?;
                self.is_taken(&table.schema, &name, false)?;
                self.add_index(id, Index { name, constraint: Some(*kind), ..old.clone() }).await
            }
            Element::ForeignKey(key) => self.add_foreign_key(&table, key).await,
            Element::Exclusion(_) if !table.heap.groups.is_empty() && !self.is_restoring() => {
                Err(Error::unsupported("an exclusion constraint"))
            }
            Element::Exclusion(name) => {
                let name = name.as_ref().map_or_else(|| format!("{}_excl", table.name), |name| name.text.clone());
                self.keep_unmodelled(
                    id,
                    "constraint",
                    &name,
                    &["insert", "update"],
                    Some(&Error::unsupported("EXCLUDE")),
                )
            }
        }
    }

    /// Without a value, it also makes an identity column or a generated one plain.
    fn set_default(&mut self, table: &Table, column: &Name, value: Option<&ast::Expr>) -> Result<()> {
        let definition = &table.columns[position_of(table, column)?];
        if value.is_some() && definition.generation.is_some() || definition.refusal().is_some() {
            bail!(
                SYNTAX_ERROR,
                "column \"{}\" of relation \"{}\" is a generated or identity column",
                column.text,
                table.name
            );
        }
        let what = format!("the default of column \"{}\" of \"{}\"", column.text, table.name);
        let value = value
            .map(|value| self.or_refused(ddl::default(self.context(), definition, value), what, definition.ty))
            .transpose()?;
        self.change_column(table.id, column, &|column| (column.default, column.generation) = (value.clone(), None))
    }

    fn add_check(
        &mut self,
        table: &Table,
        given: Option<&Name>,
        written: &ast::Expr,
        is_inherited: bool,
        not_valid: bool,
    ) -> Result<()> {
        let what = given.map_or("a check constraint".into(), |name| format!("constraint \"{}\"", name.text))
            + &format!(" on \"{}\"", table.name);
        let condition = self.or_refused(ddl::check(self.context(), table, written), what, Type::Bool)?;
        let taken = |name: &str| table.checks.iter().any(|check| check.name == name);
        let read: Vec<_> = condition.columns().iter().map(|id| table.columns[id.0 as usize].name.as_str()).collect();
        let name = match given {
            // It repeats one that it inherits.
            Some(name) if taken(&name.text) && !table.inherits.is_empty() => return Ok(()),
            Some(Name { text: name, .. }) if taken(name) => {
                bail!(DUPLICATE_OBJECT, "constraint \"{name}\" for relation \"{}\" already exists", table.name)
            }
            Some(name) => name.text.clone(),
            None => choose_name(&table.name, if read.len() == 1 { &read } else { &[] }, "check", &taken),
        };
        let check = Check { name, condition, is_inherited, not_valid };
        for member in self.family(table.id)?.iter().filter(|member| is_inherited || member.id == table.id) {
            let mut checks = member.checks.clone();
            checks.push(check.moved(&table.positions_in(member)));
            // PostgreSQL tests them in the order of their names.
            sort_by(&mut checks, |a, b| a.name.cmp(&b.name));
            self.catalog.update(member.id, |member| member.checks = checks)?;
        }
        Ok(())
    }

    /// Tests the stored rows against NOT NULL, CHECK and their columns' domains.
    pub(super) async fn verify_rows(&self, id: ObjectId) -> Result<()> {
        for table in self.family(id)?.iter().filter(|table| !table.heap.groups.is_empty()) {
            let valid = Table {
                checks: table.checks.iter().filter(|check| !check.not_valid).cloned().collect(),
                ..Table::clone(table)
            };
            let (checks, name) = (RowChecks::new(&self.catalog, &valid, self.is_restoring())?, &table.name);
            for group in &table.heap.groups {
                match checks.find(table, &group.fetch().await?.live(), self.environment)? {
                    Some((_, Broken::NotNull(column) | Broken::Domain(column, None))) => {
                        bail!(NOT_NULL_VIOLATION, "column \"{column}\" of relation \"{name}\" contains null values")
                    }
                    Some((_, Broken::Check(check) | Broken::Domain(_, Some(check)))) => bail!(
                        CHECK_VIOLATION,
                        "check constraint \"{check}\" of relation \"{name}\" is violated by some row"
                    ),
                    None => self.executor.pacer().pause().await,
                }
            }
        }
        Ok(())
    }

    /// VALIDATE CONSTRAINT.
    pub(super) async fn validate(&mut self, id: ObjectId, name: &str) -> Result<()> {
        let table = self.catalog.table(id)?.clone();
        match table.foreign_keys.iter().position(|key| key.name == name) {
            Some(place) => self
                .verify_foreign_key(&table, &table.foreign_keys[place], &table)
                .await
                .and_then(|()| self.catalog.update(id, |table| table.foreign_keys[place].attributes.not_valid = false)),
            None if table.checks.iter().any(|check| check.name == name) => {
                for member in self.family(id)? {
                    self.catalog.update(member.id, |member| {
                        member.checks.iter_mut().for_each(|check| check.not_valid &= check.name != name)
                    })?;
                }
                self.verify_rows(id).await
            }
            None => bail!(UNDEFINED_OBJECT, "constraint \"{name}\" of relation \"{}\" does not exist", table.name),
        }
    }

    pub(super) fn rename_constraint(&mut self, table: &Table, old: &str, new: &str) -> Result<()> {
        let has = |name: &str| {
            table.checks.iter().any(|it| it.name == name) || table.foreign_keys.iter().any(|it| it.name == name)
        };
        if has(new) {
            bail!(DUPLICATE_OBJECT, "constraint \"{new}\" for relation \"{}\" already exists", table.name);
        } else if let Some(index) = table.indexes.iter().find(|index| index.name == old && index.constraint.is_some()) {
            return self.rename(Relation::Index(&self.catalog.table(table.id)?.clone(), index), &table.schema, new);
        } else if !has(old) {
            bail!(UNDEFINED_OBJECT, "constraint \"{old}\" for table \"{}\" does not exist", table.name);
        }
        for member in self.family(table.id)? {
            self.catalog.update(member.id, |member| {
                let names = member
                    .checks
                    .iter_mut()
                    .map(|it| &mut it.name)
                    .chain(member.foreign_keys.iter_mut().map(|it| &mut it.name));
                names.filter(|name| *name == old).for_each(|name| *name = new.into())
            })?;
        }
        Ok(())
    }

    pub(super) fn drop_constraint(&mut self, table: &Table, name: &str, if_exists: bool) -> Result<()> {
        let has_check = |table: &Table| table.checks.iter().any(|check| check.name == name);
        let missing = format!("constraint \"{name}\" of relation \"{}\" does not exist", table.name);
        if table.indexes.iter().any(|index| index.name == name && index.constraint.is_some()) {
            self.drop_index(table.id, name, true)?;
        } else if table.parent.is_some_and(|parent| self.catalog.table(parent).is_ok_and(|parent| has_check(parent))) {
            bail!(
                INVALID_TABLE_DEFINITION,
                "cannot drop inherited constraint \"{name}\" of relation \"{}\"",
                table.name
            );
        } else if has_check(table) {
            for member in self.family(table.id)? {
                self.catalog.update(member.id, |member| member.checks.retain(|check| check.name != name))?;
            }
        } else if table.foreign_keys.iter().chain(&table.idle_keys).any(|key| key.name == name)
            || table.unmodelled.iter().any(|it| it.noun == "constraint" && it.name == name)
        {
            self.catalog.update(table.id, |table| {
                table.foreign_keys.retain(|key| key.name != name);
                table.idle_keys.retain(|key| key.name != name);
                table.unmodelled.retain(|it| it.noun != "constraint" || it.name != name);
            })?;
        } else if if_exists {
            self.notices.push(format!("{missing}, skipping"));
        } else {
            bail!(UNDEFINED_OBJECT, "{missing}");
        }
        Ok(())
    }
}
