//! Attaching and detaching partitions.

use fanin_syntax::ast::PartitionBound;

use super::Definer;
use super::index::index_for;
use crate::bail;
use crate::catalog::{Index, ObjectId, Table};
use crate::session::write::check::outside_bounds;
use crate::sql::ddl;
use crate::types::Result;

/// Writing and planning recurse over the levels of partitions.
const MAX_LEVELS: usize = 32;

impl Definer<'_> {
    fn ancestors(&self, table: &Table) -> usize {
        std::iter::successors(table.parent, |id| self.catalog.table(*id).ok()?.parent).count()
    }

    pub(super) async fn attach(&mut self, parent: ObjectId, id: ObjectId, spec: &PartitionBound) -> Result<()> {
        let (parent, family) = (self.catalog.table(parent)?.clone(), self.family(id)?);
        let (parent_name, name) = (&parent.name, &family[0].name);
        let Some(partitioning) = &parent.partitioning else {
            bail!(INVALID_OBJECT_DEFINITION, "\"{parent_name}\" is not partitioned")
        };
        if parent.has_shards || family[0].distribution.is_some() {
            bail!(WRONG_OBJECT_TYPE, "cannot attach \"{name}\" to \"{parent_name}\" while either is cut into shards");
        } else if family[0].parent.is_some() {
            bail!(WRONG_OBJECT_TYPE, "\"{name}\" is already a partition");
        } else if family.iter().any(|member| member.id == parent.id) {
            bail!(DUPLICATE_TABLE, "circular inheritance not allowed");
        } else if family.iter().any(|member| self.ancestors(member) + self.ancestors(&parent) >= MAX_LEVELS) {
            bail!(PROGRAM_LIMIT_EXCEEDED, "a table can have at most {MAX_LEVELS} levels of partitions");
        }
        check_shape(&parent, &family[0])?;
        let bound = ddl::bound(self.context(), partitioning, spec, self.environment)?;
        let default = partitioning.default_partition().map(|place| partitioning.partitions[place].0);
        let part = |index: &Index| Index { parent: Some(index.name.clone()), ..index_for(index, &parent, &family[0]) };
        let indexes: Vec<_> = parent.indexes.iter().map(part).collect();
        let before = self.catalog.clone();
        let name_of = |id| before.table(id).map(|table| table.name.clone()).unwrap_or_default();
        self.catalog.update(parent.id, |parent| {
            parent.partitioning.as_mut().map_or(Ok(()), |it| it.add(id, bound, &name_of))
        })??;
        self.catalog.update(id, |partition| partition.parent = Some(parent.id))?;
        if self.has_stray_rows(id).await? {
            bail!(CHECK_VIOLATION, "partition constraint of relation \"{name}\" is violated by some row");
        } else if let Some(default) = default
            && self.has_stray_rows(default).await?
        {
            bail!(
                CHECK_VIOLATION,
                "updated partition constraint for default partition \"{}\" would be violated by some row",
                name_of(default)
            );
        }
        for index in indexes {
            self.add_index(id, index).await?;
        }
        for owner in self.catalog.lineage(&parent) {
            for key in &owner.foreign_keys {
                self.verify_foreign_key(owner, key, self.catalog.table(id)?).await?;
            }
        }
        self.spread_partition(id).await
    }

    /// Whether a partition holds rows that its bounds exclude. As in PostgreSQL, a served table is taken on trust.
    async fn has_stray_rows(&self, id: ObjectId) -> Result<bool> {
        for table in self.family(id)? {
            for group in &table.heap.groups {
                if outside_bounds(&self.catalog, &table, &group.fetch().await?.live(), self.environment)?.is_some() {
                    return Ok(true);
                }
                self.executor.pacer().pause().await;
            }
        }
        Ok(false)
    }

    pub(super) fn detach(&mut self, parent: &Table, table: &Table) -> Result<()> {
        if table.parent != Some(parent.id) {
            bail!(UNDEFINED_TABLE, "relation \"{}\" is not a partition of relation \"{}\"", table.name, parent.name);
        }
        if table.is_shard {
            bail!(WRONG_OBJECT_TYPE, "cannot detach \"{}\", which is a shard of \"{}\"", table.name, parent.name);
        }
        let distribution = self.catalog.distribution(table).cloned();
        self.leave_parent(table)?;
        self.catalog.update(table.id, |table| {
            (table.parent, table.distribution) = (None, distribution);
            table.foreign_keys.extend(parent.foreign_keys.iter().cloned());
            table.indexes.iter_mut().for_each(|index| index.parent = None);
        })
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
