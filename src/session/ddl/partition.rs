//! Attaching and detaching partitions.

use std::rc::Rc;

use super::Definer;
use super::create::index_for;
use crate::bail;
use crate::catalog::{Index, Table};
use crate::session::write::check::outside_bounds;
use crate::sql::ddl;
use crate::sql::statement::BoundSpec;
use crate::types::Result;

/// Writing and planning recurse over the levels of partitions.
const MAX_LEVELS: usize = 32;

impl Definer<'_> {
    fn ancestors(&self, table: &Table) -> usize {
        std::iter::successors(table.parent.as_ref(), |name| self.catalog.tables.get(*name)?.parent.as_ref()).count()
    }

    pub(super) async fn attach(&mut self, parent_name: &str, name: &str, spec: &BoundSpec) -> Result<()> {
        let (parent, family) = (self.catalog.table(parent_name)?.clone(), self.family(name)?);
        let Some(partitioning) = &parent.partitioning else {
            bail!(INVALID_OBJECT_DEFINITION, "\"{parent_name}\" is not partitioned")
        };
        if family[0].parent.is_some() {
            bail!(WRONG_OBJECT_TYPE, "\"{name}\" is already a partition");
        } else if family.iter().any(|member| member.name == parent_name) {
            bail!(DUPLICATE_TABLE, "circular inheritance not allowed");
        } else if family.iter().any(|member| self.ancestors(member) + self.ancestors(&parent) >= MAX_LEVELS) {
            bail!(PROGRAM_LIMIT_EXCEEDED, "a table can have at most {MAX_LEVELS} levels of partitions");
        }
        check_shape(&parent, &family[0])?;
        let bound = ddl::bound(self.context(), partitioning, spec, self.environment)?;
        let default = partitioning.default_partition().map(|place| partitioning.partitions[place].0.clone());
        let part = |index: &Index| Index { parent: Some(index.name.clone()), ..index_for(index, &parent, &family[0]) };
        let indexes: Vec<_> = parent.indexes.iter().map(part).collect();
        // While it is held here, changing the parent would copy its whole list of partitions.
        drop(parent);
        if let Some(partitioning) = &mut self.catalog.table_mut(parent_name)?.partitioning {
            partitioning.add(name, bound)?;
        }
        self.catalog.table_mut(name)?.parent = Some(parent_name.into());

        if self.has_stray_rows(name).await? {
            bail!(CHECK_VIOLATION, "partition constraint of relation \"{name}\" is violated by some row");
        } else if let Some(default) = default
            && self.has_stray_rows(&default).await?
        {
            bail!(
                CHECK_VIOLATION,
                "updated partition constraint for default partition \"{default}\" would be violated by some row"
            );
        }
        for index in indexes {
            self.add_index(name, index).await?;
        }
        Ok(())
    }

    /// Whether a partition holds rows that its bounds exclude. As in PostgreSQL, a served table is taken on trust.
    async fn has_stray_rows(&self, name: &str) -> Result<bool> {
        for table in self.family(name)? {
            for group in &table.heap.groups {
                if outside_bounds(self.catalog, &table, &group.batch, self.environment)?.is_some() {
                    return Ok(true);
                }
                self.executor.pacer().pause().await;
            }
        }
        Ok(false)
    }

    pub(super) fn detach(&mut self, parent: &str, table: &Rc<Table>) -> Result<()> {
        if table.parent.as_deref() != Some(parent) {
            bail!(UNDEFINED_TABLE, "relation \"{}\" is not a partition of relation \"{parent}\"", table.name);
        }
        if let Some(partitioning) = &mut self.catalog.table_mut(parent)?.partitioning {
            partitioning.partitions.retain(|(name, _)| *name != table.name);
        }
        let table = self.catalog.table_mut(&table.name)?;
        table.parent = None;
        table.indexes.iter_mut().for_each(|index| index.parent = None);
        Ok(())
    }
}

/// A partition has its parent's columns, in any order, and its constraints.
fn check_shape(parent: &Table, child: &Table) -> Result<()> {
    let name = &child.name;
    if let Some(extra) = child.columns.iter().find(|column| parent.position(&column.name).is_none()) {
        bail!(
            DATATYPE_MISMATCH,
            "table \"{name}\" contains column \"{}\" not found in parent \"{}\"",
            extra.name,
            parent.name
        );
    }
    for wanted in &parent.columns {
        let column = &wanted.name;
        match child.position(column).map(|position| &child.columns[position]) {
            None => bail!(DATATYPE_MISMATCH, "child table is missing column \"{column}\""),
            Some(own) if own.ty != wanted.ty => {
                bail!(DATATYPE_MISMATCH, "child table \"{name}\" has different type for column \"{column}\"")
            }
            Some(own) if wanted.not_null && !own.not_null => {
                bail!(DATATYPE_MISMATCH, "column \"{column}\" in child table \"{name}\" must be marked NOT NULL")
            }
            Some(_) => {}
        }
    }
    let positions = parent.positions_in(child);
    let is_missing = |wanted: &&crate::catalog::Check| {
        let wanted = wanted.moved(&positions);
        !child.checks.iter().any(|own| own.name == wanted.name && own.condition == wanted.condition)
    };
    match parent.checks.iter().find(is_missing) {
        Some(check) => bail!(DATATYPE_MISMATCH, "child table is missing constraint \"{}\"", check.name),
        None => Ok(()),
    }
}
