//! DROP and TRUNCATE.

use std::collections::BTreeSet;

use fanin_syntax::ast::{Name, ObjectKind, QualifiedName};

use litemap::LiteMap;

use super::Definer;
use crate::bail;
use crate::catalog::{ObjectId, Table, TableColumn, sequences_of};
use crate::storage::Heap;
use crate::types::{Error, Result, SqlState, sort_by};

struct Cascade {
    gone: BTreeSet<ObjectId>,
    /// The tables that stay, but lose a column, a default or a foreign key.
    users: BTreeSet<ObjectId>,
    /// All that only CASCADE allows to go.
    described: Vec<String>,
}

fn sorted(mut names: Vec<&String>) -> Vec<&String> {
    sort_by(&mut names, Ord::cmp);
    names.dedup();
    names
}

fn loses_type(column: &TableColumn, gone: &BTreeSet<ObjectId>) -> bool {
    column.domain.is_some_and(|id| gone.contains(&id))
        || column.ty.find(&|part| part.declaration().is_some_and(|it| gone.contains(&ObjectId(it.id)))).is_some()
}

fn loses_default(column: &TableColumn, gone: &BTreeSet<ObjectId>) -> bool {
    column.default.iter().flat_map(sequences_of).any(|id| gone.contains(&id))
}

impl Definer<'_> {
    /// What has this name among the things that share names with those of the kind. An index has its table's id.
    fn find(&self, kind: ObjectKind, name: &QualifiedName) -> Option<(ObjectKind, ObjectId)> {
        match kind {
            ObjectKind::Schema => Some((kind, self.catalog.schema_id(&name.text)?)),
            ObjectKind::Server => {
                Some((kind, self.catalog.server_id(&name.text).or(self.catalog.kept("server", &name.text))?))
            }
            ObjectKind::Type | ObjectKind::Domain => self
                .context()
                .user_type(name)
                .map(|it| (if it.domain.is_some() { kind } else { ObjectKind::Type }, it.id)),
            _ => self.context().relation(name).map(|relation| (relation.kind(), relation.id())),
        }
    }

    /// The other views that read these relations, directly or not. Some may be materialized.
    pub(super) fn dependent_views(&self, relations: &[ObjectId]) -> Vec<ObjectId> {
        let (mut reached, mut all) = (BTreeSet::from_iter(relations.iter().copied()), relations.to_vec());
        for next in 0.. {
            let Some(&id) = all.get(next) else { break };
            let views = self
                .catalog
                .dependents(id)
                .filter(|id| self.catalog.table(*id).map_or(true, |table| table.view.is_some()));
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
                ObjectKind::Table | ObjectKind::View | ObjectKind::MaterializedView | ObjectKind::Sequence => {
                    SqlState::UNDEFINED_TABLE
                }
                ObjectKind::Schema => SqlState::INVALID_SCHEMA_NAME,
                _ => SqlState::UNDEFINED_OBJECT,
            };
            match self.find(kind, name) {
                Some((actual, id)) if actual == kind => found.push((id, name.text.as_str())),
                Some((actual, _)) => {
                    let article = if kind == ObjectKind::Index { "an" } else { "a" };
                    let error =
                        Error::new(SqlState::WRONG_OBJECT_TYPE, format!("\"{}\" is not {article} {noun}", name.text));
                    return Err(error
                        .with_hint(format!("Use DROP {} to remove it.", actual.noun().to_ascii_uppercase()))
                        .at(name.span));
                }
                None => self.missing(noun, name, if_exists, missing)?,
            }
        }
        if kind == ObjectKind::Index {
            return found.iter().try_for_each(|(table, name)| self.drop_index(*table, name, false));
        }
        let mut dependents = Vec::new();
        for (_, name) in &found {
            match kind {
                ObjectKind::Server => dependents.extend(self.catalog.tables_on(name)),
                ObjectKind::Schema => dependents.extend(
                    self.catalog
                        .relations_in(name)
                        .filter(|it| it.kind() != ObjectKind::Index)
                        .map(|it| it.id())
                        .chain(self.catalog.others_in(name)),
                ),
                _ => {}
            }
        }
        let Cascade { gone, users, described } = self.cascade(found.iter().map(|(id, _)| *id).collect(), dependents);
        if !described.is_empty() && !cascade {
            let names: Vec<_> = found.iter().map(|(_, name)| *name).collect();
            let message = format!("cannot drop {noun} {} because other objects depend on it", names.join(", "));
            return Err(Error::new(SqlState::DEPENDENT_OBJECTS_STILL_EXIST, message)
                .with_detail(format!("These depend on it: {}.", described.join(", ")))
                .with_hint("Use DROP ... CASCADE to drop the dependent objects too."));
        }
        self.notices.extend(described.iter().map(|dependent| format!("drop cascades to {dependent}")));
        for &id in &gone {
            let table = self.catalog.table(id).ok().cloned();
            self.catalog.remove(id);
            table
                .filter(|table| table.parent.is_some_and(|parent| !gone.contains(&parent)))
                .map_or(Ok(()), |table| self.leave_parent(&table))?;
        }
        users.into_iter().try_for_each(|id| self.forget(id, &gone))
    }

    /// Follows what depends on the named objects.
    fn cascade(&self, named: Vec<ObjectId>, mut dependents: Vec<ObjectId>) -> Cascade {
        let (catalog, mut gone, mut users) = (&self.catalog, BTreeSet::new(), BTreeSet::new());
        let (mut parts, mut described) = (named, Vec::new());
        // The parts of an object go without a word, so they are followed first.
        while let Some((id, is_dependent)) =
            parts.pop().map(|id| (id, false)).or_else(|| dependents.pop().map(|id| (id, true)))
        {
            if !gone.insert(id) {
                continue;
            }
            let relation = catalog.relation_by_id(id).map(|it| format!("{} {}", it.kind().noun(), it.name()));
            let other = || {
                catalog
                    .user_type_by_id(id)
                    .map(|it| format!("type {}", it.name))
                    .or(catalog.function_by_id(id).map(|it| format!("{} {}", it.noun, it.definition.name.text)))
            };
            described.extend(relation.or_else(other).filter(|_| is_dependent).map(|words| (id, words)));
            if let Ok(table) = catalog.table(id) {
                parts.extend(
                    table
                        .partitioning
                        .iter()
                        .flat_map(|it| &it.partitions)
                        .map(|(id, _)| *id)
                        .chain(table.columns.iter().filter_map(|column| column.sequence)),
                );
            }
            dependents.extend(catalog.heirs(id).map(|heir| heir.id));
            users.extend(catalog.references_to(id).map(|(table, _)| table.id));
            for dependent in catalog.dependents(id) {
                match catalog.table(dependent) {
                    Ok(table)
                        if table.view.is_none() && table.foreign.as_ref().is_none_or(|it| it.source != Some(id)) =>
                    {
                        _ = users.insert(dependent)
                    }
                    _ => dependents.push(dependent),
                }
            }
        }
        sort_by(&mut described, Ord::cmp);
        let mut described: Vec<_> = described.into_iter().map(|(_, words)| words).collect();
        users.retain(|id| !gone.contains(id));
        for table in users.iter().filter_map(|id| catalog.table(*id).ok()) {
            let keys = table
                .foreign_keys
                .iter()
                .filter(|key| gone.contains(&key.table))
                .map(|key| format!("constraint {} on table {}", key.name, table.name));
            let columns =
                table.columns.iter().filter(|column| loses_type(column, &gone) || loses_default(column, &gone));
            described.extend(keys.chain(columns.map(|column| {
                format!(
                    "{}column {} of table {}",
                    if loses_type(column, &gone) { "" } else { "default value for " },
                    column.name,
                    table.name
                )
            })));
        }
        Cascade { gone, users, described }
    }

    /// Takes from a table the columns, defaults and foreign keys that needed what has been dropped.
    fn forget(&mut self, id: ObjectId, gone: &BTreeSet<ObjectId>) -> Result<()> {
        self.catalog.update(id, |table| {
            table.foreign_keys.retain(|key| !gone.contains(&key.table));
            for column in &mut table.columns {
                if loses_default(column, gone) {
                    (column.default, column.generation) = (None, None);
                }
                column.sequence.take_if(|own| gone.contains(own));
            }
        })?;
        while let table = self.catalog.table(id)?.clone()
            && let Some(column) = table.columns.iter().find(|column| table.parent.is_none() && loses_type(column, gone))
        {
            self.drop_column(&table, &Name { text: column.name.clone(), ..Name::default() })?;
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
        let names = |columns: Vec<usize>| {
            sorted(columns.into_iter().map(|position| &family[0].columns[position].name).collect())
        };
        let (keys, own) = (
            family[0].indexes.iter().filter(|it| it.unique).filter_map(|it| it.columns().map(names)),
            index.columns().filter(|_| index.unique).map(names),
        );
        if keys.filter(|key| Some(key) == own.as_ref()).count() == 1
            && let Some((child, key)) =
                self.catalog.references_to(table).find(|(_, key)| Some(sorted(key.referenced.iter().collect())) == own)
        {
            bail!(
                DEPENDENT_OBJECTS_STILL_EXIST,
                "cannot drop {name} because constraint {} on table {} depends on it",
                key.name,
                child.name
            );
        }
        self.catalog.update(table, |table| {
            table.unmodelled.retain(|it| it.name != name || matches!(it.noun, "trigger" | "rule"))
        })?;
        let mut dropped = LiteMap::new_vec();
        for member in &family {
            let goes = |own: &str, parent: &Option<String>| match member.parent.zip(parent.clone()) {
                Some(parent) if member.id != table => dropped.contains_key(&parent),
                _ => member.id == table && own == name,
            };
            let (gone, kept): (Vec<_>, _) =
                member.indexes.iter().cloned().partition(|index| goes(&index.name, &index.parent));
            gone.into_iter().for_each(|index| _ = dropped.insert((member.id, index.name), ()));
            self.catalog.update(member.id, |member| member.indexes = kept)?;
        }
        Ok(())
    }

    pub(super) fn truncate(
        &mut self,
        names: &[(QualifiedName, bool)],
        restart_identity: bool,
        cascade: bool,
    ) -> Result<()> {
        let mut tables = Vec::new();
        for (name, only) in names {
            let table = self.table(name)?;
            if *only && table.partitioning.is_some() {
                bail!(WRONG_OBJECT_TYPE, "cannot truncate only a partitioned table");
            }
            tables.extend(if *only { vec![table] } else { self.family(table.id)? });
        }
        for next in 0.. {
            let Some(table) = tables.get(next).cloned() else { break };
            if table.view.is_some() {
                bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", table.name);
            }
            table.unmodelled.iter().try_for_each(|kept| kept.check(&table.name, &["truncate"]))?;
            for (child, _) in self
                .catalog
                .lineage(self.catalog.backing(&table))
                .flat_map(|owner| self.catalog.references_to(owner.id))
            {
                if tables.iter().any(|known| self.catalog.backing(known).id == child.id) {
                    continue;
                }
                if !cascade {
                    let error = Error::new(
                        SqlState::FEATURE_NOT_SUPPORTED,
                        "cannot truncate a table referenced in a foreign key constraint",
                    );
                    return Err(error
                        .with_detail(format!("Table \"{}\" references \"{}\".", child.name, table.name))
                        .with_hint("Truncate both at once, or use TRUNCATE ... CASCADE."));
                }
                tables.extend(self.family(child.id)?);
            }
        }
        for member in tables {
            for holder in self.catalog.family(self.catalog.backing(&member)).into_iter().cloned().collect::<Vec<_>>() {
                self.catalog.check_writable(&holder)?;
                self.catalog.update(holder.id, |holder| (holder.heap, holder.statistics) = (Heap::default(), None))?;
            }
            self.catalog.update(member.id, |member| member.statistics = None)?;
            for id in member.columns.iter().filter(|_| restart_identity).filter_map(|column| column.sequence) {
                let sequence = self.catalog.sequence(id)?;
                self.catalog.set_sequence(sequence.restarted(sequence.start));
            }
        }
        Ok(())
    }
}
