//! DROP and TRUNCATE.

use std::collections::BTreeSet;

use fanin_syntax::ast::{ObjectKind, QualifiedName};

use super::Definer;
use crate::bail;
use crate::catalog::{ColumnDefault, ObjectId, Relation, Table};
use crate::storage::Heap;
use crate::types::{Error, Result, SqlState};

impl Definer<'_> {
    /// What has this name among the things that share names with those of the kind. An index has its table's id.
    fn find(&self, kind: ObjectKind, name: &QualifiedName) -> Option<(Option<ObjectKind>, ObjectId)> {
        match kind {
            ObjectKind::Schema => Some((Some(kind), self.catalog.schema_id(&name.text)?)),
            ObjectKind::Server => Some((Some(kind), self.catalog.server_id(&name.text)?)),
            _ => self.context().relation(name).map(|relation| (relation.kind(), relation.id())),
        }
    }

    /// The other views that read these relations, directly or not.
    pub(super) fn dependent_views(&self, relations: &[ObjectId]) -> Vec<ObjectId> {
        let (mut reached, mut all) = (BTreeSet::from_iter(relations.iter().copied()), relations.to_vec());
        for next in 0.. {
            let Some(&id) = all.get(next) else { break };
            let views = self
                .catalog
                .dependents(id)
                .filter(|id| matches!(self.catalog.relation_by_id(*id), Some(Relation::View(_))));
            all.extend(views.filter(|view| reached.insert(*view)));
        }
        all.split_off(relations.len())
    }

    pub(super) fn drop_objects(
        &mut self,
        kind: ObjectKind,
        names: &[QualifiedName],
        if_exists: bool,
        cascade: bool,
    ) -> Result<()> {
        let (noun, mut found) = (kind.noun(), Vec::new());
        for name in names {
            let missing = match kind {
                ObjectKind::Table | ObjectKind::View => SqlState::UNDEFINED_TABLE,
                ObjectKind::Schema => SqlState::INVALID_SCHEMA_NAME,
                _ => SqlState::UNDEFINED_OBJECT,
            };
            match self.find(kind, name) {
                Some((actual, id)) if actual == Some(kind) => found.push((id, name.text.as_str())),
                Some((actual, _)) => {
                    let article = if kind == ObjectKind::Index { "an" } else { "a" };
                    let mut error =
                        Error::new(SqlState::WRONG_OBJECT_TYPE, format!("\"{}\" is not {article} {noun}", name.text));
                    error.hint = actual.map(|actual| format!("Use {} to remove it.", actual.drop_command()));
                    return Err(error.at(name.span));
                }
                None if if_exists => self.notices.push(format!("{noun} \"{}\" does not exist, skipping", name.text)),
                None => {
                    return Err(Error::new(missing, format!("{noun} \"{}\" does not exist", name.text)).at(name.span));
                }
            }
        }
        if kind == ObjectKind::Index {
            return found.iter().try_for_each(|(table, name)| self.drop_index(*table, name, false));
        }
        let (mut dropped, mut dependents) = (Vec::new(), Vec::new());
        for &(id, name) in &found {
            match kind {
                ObjectKind::Server => dependents.extend(self.catalog.tables_on(name)),
                ObjectKind::Schema => {
                    dependents.extend(self.catalog.relations_in(name).filter(Relation::has_rows).map(|it| it.id()))
                }
                _ => {}
            }
            dropped.push(id);
        }
        let family =
            |id: &ObjectId| self.family(*id).map_or(vec![*id], |family| family.iter().map(|table| table.id).collect());
        let mut dropped: Vec<_> = dropped.iter().chain(&dependents).flat_map(family).collect();
        let views = self.dependent_views(&dropped);
        dependents.extend(&views);
        dropped.extend(views);
        let describe =
            |id| self.catalog.relation_by_id(id).and_then(|it| Some(format!("{} {}", it.kind()?.noun(), it.name())));
        let dependents: Vec<_> = dependents.into_iter().filter_map(describe).collect();
        if !dependents.is_empty() && !cascade {
            let names: Vec<_> = found.iter().map(|(_, name)| *name).collect();
            let message = format!("cannot drop {noun} {} because other objects depend on it", names.join(", "));
            return Err(Error::new(SqlState::DEPENDENT_OBJECTS_STILL_EXIST, message)
                .with_detail(format!("These depend on it: {}.", dependents.join(", ")))
                .with_hint("Use DROP ... CASCADE to drop the dependent objects too."));
        }
        self.notices.extend(dependents.iter().map(|dependent| format!("drop cascades to {dependent}")));
        for id in dropped {
            let table = self.catalog.table(id).ok().cloned();
            self.catalog.remove(id);
            if let Some(table) = table {
                self.leave_parent(&table)?;
                self.drop_unused_sequences(&table);
            }
        }
        Ok(())
    }

    /// Takes a partition off its parent's list, unless the parent is gone too.
    pub(super) fn leave_parent(&mut self, table: &Table) -> Result<()> {
        let Some(parent) = table.parent.filter(|parent| self.catalog.table(*parent).is_ok()) else { return Ok(()) };
        self.catalog.update(parent, |parent| {
            parent.partitioning.iter_mut().for_each(|it| it.partitions.retain(|(id, _)| *id != table.id))
        })
    }

    /// Drops the sequences that a table had, if no table draws from them any longer.
    pub(super) fn drop_unused_sequences(&mut self, before: &Table) {
        for column in &before.columns {
            if let Some(ColumnDefault::Sequence { id, .. }) = column.default
                && self.catalog.dependents(id).next().is_none()
            {
                self.catalog.remove(id);
            }
        }
    }

    /// Drops an index with its parts on partitions.
    pub(super) fn drop_index(&mut self, table: ObjectId, name: &str, as_constraint: bool) -> Result<()> {
        let family = self.family(table)?;
        let Some(index) = family[0].indexes.iter().find(|index| index.name == name) else { return Ok(()) };
        if let Some(parent) = &index.parent {
            bail!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop index {name} because index {parent} requires it");
        } else if index.constraint.is_some() && !as_constraint {
            let table = &family[0].name;
            bail!(
                DEPENDENT_OBJECTS_STILL_EXIST,
                "cannot drop index {name} because constraint {name} on table {table} requires it"
            );
        }
        let mut dropped = BTreeSet::new();
        for member in &family {
            let goes = |own: &str, parent: &Option<String>| match member.parent.zip(parent.clone()) {
                Some(parent) if member.id != table => dropped.contains(&parent),
                _ => member.id == table && own == name,
            };
            let (gone, kept): (Vec<_>, _) =
                member.indexes.iter().cloned().partition(|index| goes(&index.name, &index.parent));
            dropped.extend(gone.into_iter().map(|index| (member.id, index.name)));
            self.catalog.update(member.id, |member| member.indexes = kept)?;
        }
        Ok(())
    }

    pub(super) fn truncate(&mut self, names: &[QualifiedName], restart_identity: bool) -> Result<()> {
        for name in names {
            for member in self.family(self.table(name)?.id)? {
                for holder in self.family(self.catalog.backing(&member).id)? {
                    self.catalog.check_writable(&holder)?;
                    self.catalog
                        .update(holder.id, |holder| (holder.heap, holder.statistics) = (Heap::default(), None))?;
                }
                self.catalog.update(member.id, |member| member.statistics = None)?;
                for column in member.columns.iter().filter(|_| restart_identity) {
                    if let Some(ColumnDefault::Sequence { id, .. }) = column.default {
                        let restarted = self.catalog.sequence(id)?.restarted();
                        self.catalog.set_sequence(id, restarted);
                    }
                }
            }
        }
        Ok(())
    }
}
