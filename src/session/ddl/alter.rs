//! ALTER TABLE, and the renaming of any relation.

use fanin_syntax::ast::{Element, QualifiedName, TableChange};

use super::Definer;
use crate::bail;
use crate::catalog::{Foreign, Relation, Sequence, Table, View};
use crate::types::{Error, Result, SqlState};

impl Definer<'_> {
    pub(super) async fn alter_table(
        &mut self,
        written: &QualifiedName,
        if_exists: bool,
        only: bool,
        changes: &[TableChange],
    ) -> Result<()> {
        let before = self.catalog.clone();
        let Some(relation) = self.configuration.context(&before, &[]).relation(written) else {
            return self.missing("relation", written, if_exists, SqlState::UNDEFINED_TABLE);
        };
        for change in changes {
            self.only = only;
            match (change, relation) {
                (TableChange::PassedOver(what), _) => self.pass_over(what),
                (TableChange::Rename(name), _) => self.rename(relation, relation.schema(), &name.text)?,
                (TableChange::SetSchema(schema), _) => self.rename(relation, &schema.text, relation.name())?,
                (_, Relation::Table(table)) => {
                    self.change_table(&self.catalog.table(table.id)?.clone(), change).await?
                }
                (_, Relation::View(view)) => self.change_view(view, change)?,
                _ => bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", written.text),
            }
        }
        Ok(())
    }

    /// A default of a view's column is only kept.
    fn change_view(&mut self, view: &View, change: &TableChange) -> Result<()> {
        if let TableChange::Add { elements, .. } = change
            && let [Element::Default(column, Some(_))] = &elements[..]
        {
            return self.keep_unmodelled(view.id, "default", &column.text, &["insert", "update"], None);
        }
        Err(Error::unsupported("this change to a view"))
    }

    async fn change_table(&mut self, table: &Table, change: &TableChange) -> Result<()> {
        let (id, name) = (table.id, &table.name);
        match change {
            TableChange::Attach(partition, bound) => {
                self.only = false;
                self.attach(id, self.table(partition)?.id, bound).await?
            }
            TableChange::Detach(partition) => self.detach(table, &*self.table(partition)?)?,
            TableChange::Parameters(parameters, set) => self.set_parameters(id, parameters, *set)?,
            TableChange::Options(changes) => self.alter_foreign_options(id, changes)?,
            TableChange::Statistics(_, target @ ..-1) => {
                bail!(INVALID_PARAMETER_VALUE, "statistics target {target} is too low")
            }
            TableChange::Statistics(column, target) => self.change_column(id, column, &|column| {
                column.statistics_target = (*target.min(&10_000)).try_into().ok()
            })?,
            TableChange::Add { elements, if_not_exists } => self.add(table, elements, *if_not_exists).await?,
            TableChange::DropColumn { column, if_exists: true } if table.position(&column.text).is_none() => {
                self.notices
                    .push(format!("column \"{}\" of relation \"{name}\" does not exist, skipping", column.text));
            }
            TableChange::DropColumn { column, .. } => self.drop_column(table, column)?,
            TableChange::DropConstraint { name, if_exists } => self.drop_constraint(table, &name.text, *if_exists)?,
            TableChange::RenameConstraint(old, new) => self.rename_constraint(table, &old.text, &new.text)?,
            TableChange::RenameColumn(column, new_name) => self.rename_column(table, column, new_name)?,
            TableChange::ColumnType { column, ty, using } => {
                self.change_type(table, column, ty, using.as_ref()).await?
            }
            TableChange::Identity { column, always, options } => {
                self.alter_identity(table, column, *always, options)?
            }
            TableChange::Validate(constraint) => self.validate(id, &constraint.text).await?,
            TableChange::Fires(trigger, is_enabled) => self.set_firing(id, trigger.as_ref(), *is_enabled)?,
            TableChange::PassedOver(_) | TableChange::Rename(_) | TableChange::SetSchema(_) => {}
        }
        Ok(())
    }

    /// Gives a relation another name or another schema. A table's indexes and sequences go with it to the schema.
    pub(super) fn rename(&mut self, relation: Relation, schema: &str, name: &str) -> Result<()> {
        self.catalog.check_schema(schema)?;
        self.is_taken(schema, name, false)?;
        let (schema, name) = (schema.to_owned(), name.to_owned());
        match relation {
            Relation::View(view) => self.catalog.set_view(View { schema, name, ..view.clone() }),
            Relation::Sequence(sequence) => self.catalog.set_sequence(Sequence { schema, name, ..sequence.clone() }),
            Relation::Index(table, index) => {
                for member in self.family(table.id)? {
                    self.catalog.update(member.id, |member| {
                        member
                            .indexes
                            .iter_mut()
                            .flat_map(|own| own.parent.iter_mut().chain([&mut own.name]))
                            .filter(|own| **own == index.name)
                            .for_each(|own| own.clone_from(&name))
                    })?;
                }
            }
            Relation::Table(table) => {
                if schema != table.schema {
                    table.indexes.iter().try_for_each(|index| self.is_taken(&schema, &index.name, false).map(drop))?;
                    for sequence in table.columns.iter().filter_map(|column| column.sequence) {
                        let sequence = self.catalog.sequence(sequence)?.clone();
                        self.rename(Relation::Sequence(&sequence), &schema, &sequence.name)?;
                    }
                }
                let mut renamed = Table { schema, name, ..Table::clone(table) };
                let foreign = |old: &Foreign| {
                    Foreign::new(&renamed, &old.server, old.options.clone(), &mut Vec::new())
                        .map(|new| Foreign { source: old.source, ..new })
                };
                renamed.foreign = table.foreign.as_ref().map(foreign).transpose()?;
                self.catalog.set_table(renamed);
                self.check_remote_name(table.id)?;
            }
        }
        Ok(())
    }

    async fn add(&mut self, table: &Table, elements: &[Element], if_not_exists: bool) -> Result<()> {
        let mut constraints: Vec<_> = elements.iter().collect();
        if let [Element::Column(column, ty), ..] = elements {
            if if_not_exists && table.position(&column.text).is_some() {
                self.notices.push(format!(
                    "column \"{}\" of relation \"{}\" already exists, skipping",
                    column.text, table.name
                ));
                return Ok(());
            }
            let defaults: Vec<_>;
            (defaults, constraints) = elements.iter().partition(|element| {
                matches!(
                    element,
                    Element::Default(..) | Element::Serial(_) | Element::Identity { .. } | Element::Generated { .. }
                )
            });
            self.add_column(table, column, ty, &defaults).await?;
        }
        for constraint in constraints {
            self.add_constraint(table.id, constraint).await?;
        }
        Ok(())
    }
}
