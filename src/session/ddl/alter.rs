//! ALTER TABLE.

use std::rc::Rc;

use fanin_syntax::ast::{Element, Name, QualifiedName, TableChange};

use super::Definer;
use super::constraint::position_of;
use super::create::MAX_COLUMNS;
use crate::bail;
use crate::batch::{Batch, Column};
use crate::catalog::{ColumnDefault, Foreign, Sequence, Table, TableColumn, move_columns};
use crate::expr::{ColumnId, Evaluator, Expr};
use crate::session::write::next_numbers;
use crate::sql::resolve_type;
use crate::types::{Error, Result, Type};

impl Definer<'_> {
    pub(super) async fn alter_table(
        &mut self,
        written: &QualifiedName,
        if_exists: bool,
        only: bool,
        changes: &[TableChange],
    ) -> Result<()> {
        if if_exists && self.context().relation(written).is_none() {
            self.notices.push(format!("relation \"{}\" does not exist, skipping", written.text));
            return Ok(());
        }
        let original = self.table(written)?;
        for change in changes {
            let table = self.catalog.table(original.id)?.clone();
            let (id, name) = (table.id, &table.name);
            match change {
                TableChange::Attach(partition, bound) => self.attach(id, self.table(partition)?.id, bound).await?,
                TableChange::Detach(partition) => self.detach(&table, &*self.table(partition)?)?,
                TableChange::Parameters(parameters, set) => self.set_parameters(id, parameters, *set)?,
                TableChange::Options(changes) => self.alter_foreign_options(id, changes)?,
                TableChange::Rename(new_name) => self.rename(&table, &table.schema, &new_name.text)?,
                TableChange::SetSchema(schema) => self.rename(&table, &schema.text, name)?,
                _ if only && self.family(id)?.len() > 1 => {
                    return Err(Error::unsupported("ALTER TABLE ONLY on a table with partitions"));
                }
                TableChange::Statistics(_, target @ ..-1) => {
                    bail!(INVALID_PARAMETER_VALUE, "statistics target {target} is too low")
                }
                TableChange::Statistics(column, target) => self.change_column(id, column, &|column| {
                    column.statistics_target = (*target.min(&10_000)).try_into().ok()
                })?,
                TableChange::Add { elements, if_not_exists } => self.add(&table, elements, *if_not_exists).await?,
                TableChange::DropColumn { column, if_exists: true } if table.position(&column.text).is_none() => {
                    self.notices
                        .push(format!("column \"{}\" of relation \"{name}\" does not exist, skipping", column.text));
                }
                TableChange::DropColumn { column, .. } => self.drop_column(&table, column)?,
                TableChange::DropConstraint { name, if_exists } => {
                    self.drop_constraint(&table, &name.text, *if_exists)?
                }
                TableChange::RenameColumn(column, new_name) => {
                    self.check_reshaping(&table, Some(new_name))?;
                    self.change_column(id, column, &|column| column.name.clone_from(&new_name.text))?;
                }
            }
        }
        self.drop_unused_sequences(&original);
        Ok(())
    }

    /// A view is bound afresh whenever it is read, so the columns that it reads must go on meaning the same.
    fn check_reshaping(&self, table: &Table, new_column: Option<&Name>) -> Result<()> {
        if table.parent.is_some() {
            bail!(WRONG_OBJECT_TYPE, "cannot add, drop or rename a column of the partition \"{}\"", table.name);
        } else if let Some(column) = new_column.filter(|column| table.position(&column.text).is_some()) {
            bail!(DUPLICATE_COLUMN, "column \"{}\" of relation \"{}\" already exists", column.text, table.name);
        }
        let family: Vec<_> = self.family(table.id)?.iter().map(|member| member.id).collect();
        match self.dependent_views(&family).first().and_then(|view| self.catalog.relation_by_id(*view)) {
            Some(view) => Err(Error::unsupported(format!(
                "changing the columns of a table that the view \"{}\" reads",
                view.name()
            ))),
            None => Ok(()),
        }
    }

    /// Gives a table another name or another schema. Its indexes and its sequences go with it to the schema.
    fn rename(&mut self, table: &Table, schema: &str, name: &str) -> Result<()> {
        self.catalog.check_schema(schema)?;
        self.is_taken(schema, name, false)?;
        if schema != table.schema {
            for index in &table.indexes {
                self.is_taken(schema, &index.name, false)?;
            }
            for column in table.columns.iter().filter(|_| table.parent.is_none()) {
                let Some(ColumnDefault::Sequence { id, .. }) = column.default else { continue };
                let moved = Sequence { schema: schema.into(), ..self.catalog.sequence(id)?.clone() };
                self.is_taken(schema, &moved.name, false)?;
                self.catalog.set_sequence(id, moved);
            }
        }
        let mut renamed = Table { schema: schema.into(), name: name.into(), ..table.clone() };
        let foreign = |old: &Foreign| Foreign::new(&renamed, &old.server, old.options.clone(), &mut Vec::new());
        renamed.foreign = table.foreign.as_ref().map(foreign).transpose()?;
        self.catalog.set_table(renamed);
        self.check_remote_name(table.id)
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
            // The rows need their values, from the default, before a constraint is tested on them.
            let defaults;
            (defaults, constraints) =
                elements.iter().partition(|element| matches!(element, Element::Default(..) | Element::Identity { .. }));
            self.add_column(table, column, resolve_type(ty)?, &defaults).await?;
        }
        for constraint in constraints {
            self.add_constraint(table.id, constraint).await?;
        }
        Ok(())
    }

    async fn add_column(&mut self, table: &Table, column: &Name, ty: Type, defaults: &[&Element]) -> Result<()> {
        self.check_reshaping(table, Some(column))?;
        if table.columns.len() == MAX_COLUMNS {
            bail!(PROGRAM_LIMIT_EXCEEDED, "tables can have at most {MAX_COLUMNS} columns");
        }
        for member in self.family(table.id)? {
            self.catalog.update(member.id, |member| member.columns.push(TableColumn::new(&column.text, ty)))?;
        }
        for default in defaults {
            self.add_constraint(table.id, default).await?;
        }
        let mut memory = self.executor.memory().reservation();
        for member in self.family(table.id)? {
            let (column, mut groups) = (&member.columns[member.columns.len() - 1], Vec::new());
            for group in &member.heap.groups {
                let mut batch = group.batch.clone();
                let values = match &column.default {
                    Some(ColumnDefault::Expr(default)) => {
                        Evaluator::new(default, &[])?.evaluate(&Batch::new(Vec::new(), batch.rows), self.environment)?
                    }
                    _ => next_numbers(&self.catalog, column, &Column::nulls_of(ty, batch.rows), None)?,
                };
                memory.grow(values.bytes())?;
                batch.columns.push(values);
                groups.push(self.catalog.group_ids.group(batch));
                self.executor.pacer().pause().await;
            }
            self.catalog.update(member.id, |member| (member.heap.groups, member.statistics) = (groups, None))?;
        }
        Ok(())
    }

    /// The indexes and checks that read the column go with it.
    fn drop_column(&mut self, table: &Table, column: &Name) -> Result<()> {
        self.check_reshaping(table, None)?;
        let ids = self.catalog.group_ids.clone();
        for member in self.family(table.id)? {
            let dropped = position_of(&member, column)?;
            let reads = |expr: &Expr| expr.columns().contains(&ColumnId(dropped as u32));
            let kept: Vec<_> = (0..member.columns.len()).filter(|position| *position != dropped).collect();
            let moved: Vec<_> =
                (0..member.columns.len()).map(|position| position - usize::from(position > dropped)).collect();
            let mut table = Table::clone(&member);
            for key in table.partitioning.iter_mut().flat_map(|partitioning| &mut partitioning.key) {
                if reads(key) {
                    bail!(
                        INVALID_TABLE_DEFINITION,
                        "cannot drop column \"{}\" because it is part of the partition key of relation \"{}\"",
                        column.text,
                        member.name
                    );
                }
                *key = move_columns(key, &moved);
            }
            table.columns.remove(dropped);
            table.checks = member
                .checks
                .iter()
                .filter(|check| !reads(&check.condition))
                .map(|check| check.moved(&moved))
                .collect();
            table.indexes.retain(|index| !index.columns.contains(&dropped));
            table
                .indexes
                .iter_mut()
                .flat_map(|index| &mut index.columns)
                .for_each(|position| *position = moved[*position]);
            table.heap.groups.iter_mut().for_each(|group| *group = ids.group(group.batch.project(&kept)));
            if let Some(statistics) = &mut table.statistics {
                Rc::make_mut(statistics).columns.remove(dropped);
            }
            self.catalog.set_table(table);
        }
        Ok(())
    }

    fn drop_constraint(&mut self, table: &Table, name: &str, if_exists: bool) -> Result<()> {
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
        } else if if_exists {
            self.notices.push(format!("{missing}, skipping"));
        } else {
            bail!(UNDEFINED_OBJECT, "{missing}");
        }
        Ok(())
    }
}
