//! DROP and TRUNCATE.

use std::collections::BTreeSet;

use super::Definer;
use crate::bail;
use crate::catalog::ColumnDefault;
use crate::sql::statement::{Name, ObjectKind};
use crate::storage::Heap;
use crate::types::{Error, Result, SqlState};

impl Definer<'_> {
    fn kind_of(&self, name: &str) -> Option<ObjectKind> {
        match self.catalog.tables.get(name) {
            Some(table) if table.foreign.is_some() => Some(ObjectKind::ForeignTable),
            Some(_) => Some(ObjectKind::Table),
            None if self.catalog.views.contains_key(name) => Some(ObjectKind::View),
            None => self.catalog.index(name).map(|_| ObjectKind::Index),
        }
    }

    /// The other views that read these relations, directly or not.
    pub(super) fn dependent_views(&self, relations: &[String]) -> Vec<String> {
        let (mut reached, mut views) = (relations.iter().collect::<BTreeSet<_>>(), Vec::new());
        while let Some((name, _)) = self
            .catalog
            .views
            .iter()
            .find(|(name, view)| !reached.contains(name) && view.reads.iter().any(|read| reached.contains(read)))
        {
            reached.insert(name);
            views.push(name.clone());
        }
        views
    }

    pub(super) fn drop_objects(
        &mut self,
        kind: ObjectKind,
        names: &[Name],
        if_exists: bool,
        cascade: bool,
    ) -> Result<()> {
        let (noun, mut found) = (kind.noun(), Vec::new());
        for name in names {
            let text = &name.text;
            let actual = if kind == ObjectKind::Server {
                self.catalog.servers.get(text).map(|_| kind)
            } else {
                self.kind_of(text)
            };
            let state = if matches!(kind, ObjectKind::Table | ObjectKind::View) {
                SqlState::UNDEFINED_TABLE
            } else {
                SqlState::UNDEFINED_OBJECT
            };
            match actual {
                Some(actual) if actual == kind => found.push(text.clone()),
                Some(actual) => {
                    let article = if kind == ObjectKind::Index { "an" } else { "a" };
                    let hint = format!("Use DROP {} to remove it.", actual.noun().to_ascii_uppercase());
                    return Err(name.blame(
                        Error::new(SqlState::WRONG_OBJECT_TYPE, format!("\"{text}\" is not {article} {noun}"))
                            .with_hint(hint),
                    ));
                }
                None if if_exists => self.notices.push(format!("{noun} \"{text}\" does not exist, skipping")),
                None => return Err(name.blame(Error::new(state, format!("{noun} \"{text}\" does not exist")))),
            }
        }
        if kind == ObjectKind::Index {
            return found.iter().try_for_each(|name| self.drop_index(name, false));
        }
        let (mut relations, mut dependents) = (Vec::new(), Vec::new());
        for name in &found {
            match kind {
                ObjectKind::Server => {
                    let tables = self
                        .catalog
                        .tables
                        .values()
                        .filter(|table| table.foreign.as_ref().is_some_and(|foreign| foreign.server == *name));
                    relations.extend(tables.map(|table| table.name.clone()));
                    dependents = relations.iter().map(|name| format!("foreign table {name}")).collect();
                    self.catalog.servers.remove(name);
                }
                ObjectKind::View => relations.push(name.clone()),
                _ => relations.extend(self.family(name)?.iter().map(|table| table.name.clone())),
            }
        }
        let views = self.dependent_views(&relations);
        dependents.extend(views.iter().map(|name| format!("view {name}")));
        if !dependents.is_empty() && !cascade {
            let message = format!("cannot drop {noun} {} because other objects depend on it", found.join(", "));
            return Err(Error::new(SqlState::DEPENDENT_OBJECTS_STILL_EXIST, message)
                .with_detail(format!("These depend on it: {}.", dependents.join(", ")))
                .with_hint("Use DROP ... CASCADE to drop the dependent objects too."));
        }
        self.notices.extend(dependents.iter().map(|dependent| format!("drop cascades to {dependent}")));
        relations.iter().chain(&views).for_each(|name| self.remove(name));
        self.drop_unused_sequences();
        Ok(())
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.catalog.views.remove(name);
        let parent = self.catalog.tables.remove(name).and_then(|table| table.parent.clone());
        if let Some(partitioning) =
            parent.and_then(|parent| self.catalog.table_mut(&parent).ok()?.partitioning.as_mut())
        {
            partitioning.partitions.retain(|(partition, _)| partition != name);
        }
    }

    pub(super) fn drop_unused_sequences(&mut self) {
        let defaults =
            self.catalog.tables.values().flat_map(|table| &table.columns).filter_map(|column| column.default.as_ref());
        let used: BTreeSet<_> = defaults
            .filter_map(|default| if let ColumnDefault::Sequence { name, .. } = default { Some(name) } else { None })
            .collect();
        self.catalog.sequences.retain(|name, _| used.contains(name));
    }

    /// Drops an index with its parts on partitions.
    pub(super) fn drop_index(&mut self, name: &str, as_constraint: bool) -> Result<()> {
        let Some((table, index)) = self.catalog.index(name) else { return Ok(()) };
        if let Some(parent) = &index.parent {
            bail!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop index {name} because index {parent} requires it");
        } else if index.constraint.is_some() && !as_constraint {
            bail!(
                DEPENDENT_OBJECTS_STILL_EXIST,
                "cannot drop index {name} because constraint {name} on table {} requires it",
                table.name
            );
        }
        let mut dropped = BTreeSet::from([name.to_string()]);
        for member in self.family(&table.name)? {
            let indexes = &mut self.catalog.table_mut(&member.name)?.indexes;
            for index in indexes.iter() {
                if index.parent.as_ref().is_some_and(|parent| dropped.contains(parent)) {
                    dropped.insert(index.name.clone());
                }
            }
            indexes.retain(|index| !dropped.contains(&index.name));
        }
        Ok(())
    }

    pub(super) fn truncate(&mut self, names: &[Name], restart_identity: bool) -> Result<()> {
        for name in names {
            for member in self.family(&self.table(name)?.name)? {
                for holder in self.family(&self.catalog.backing(&member).name)? {
                    self.catalog.check_writable(&holder)?;
                    let holder = self.catalog.table_mut(&holder.name)?;
                    (holder.heap, holder.statistics) = (Heap::default(), None);
                }
                self.catalog.table_mut(&member.name)?.statistics = None;
                for column in member.columns.iter().filter(|_| restart_identity) {
                    if let Some(ColumnDefault::Sequence { name, .. }) = &column.default {
                        self.catalog.sequences.entry(name.clone()).and_modify(|sequence| sequence.used = 0);
                    }
                }
            }
        }
        Ok(())
    }
}
