//! Indexes, and the keys that they enforce.

use fanin_syntax::ast::{CreateIndex, QualifiedName};

use super::Definer;
use crate::bail;
use crate::catalog::{Distribution, Index, KeyConstraint, ObjectId, Relation, Table, move_columns};
use crate::expr::Expr;
use crate::session::write::unique::check_added;
use crate::sql::ddl;
use crate::types::{Error, Result, SqlState};

/// The same index, yet unnamed, on another table that has the columns.
pub fn index_for(index: &Index, from: &Table, to: &Table) -> Index {
    let (positions, mut index) = (from.positions_in(to), Index { name: String::new(), parent: None, ..index.clone() });
    index.expressions_mut().for_each(|expr| *expr = move_columns(expr, &positions));
    index
}

impl Definer<'_> {
    pub(super) async fn create_index(&mut self, definition: &CreateIndex) -> Result<()> {
        let (table, name) =
            (self.table(&definition.table)?, definition.name.as_ref().map_or(String::new(), |name| name.text.clone()));
        if !name.is_empty() && self.is_taken(&table.schema, &name, definition.if_not_exists)? {
            return Ok(());
        }
        if let Some(what) =
            if definition.is_btree { definition.unmodelled } else { Some("indexes that are not B-trees") }
        {
            self.pass_over(what);
        }
        self.only = definition.only;
        let is_by_hand = |member: &&std::rc::Rc<Table>| member.foreign.is_some() && !member.is_shard;
        if table.foreign.is_none() && !definition.unique && self.catalog.family(&table).iter().any(is_by_hand) {
            self.notices
                .push(format!("the foreign partitions of \"{}\" get no index, so no shard has this one", table.name));
        }
        let mut index = Index {
            name,
            is_btree: definition.is_btree,
            unique: definition.unique,
            nulls_equal: definition.nulls_equal,
            ..Index::default()
        };
        let keys = definition.keys.iter().map(|key| ddl::index_key(self.context(), &table, key)).collect::<Result<_>>();
        let bound = keys.and_then(|keys| {
            Ok((
                keys,
                definition.predicate.as_ref().map(|it| ddl::index_predicate(self.context(), &table, it)).transpose()?,
            ))
        });
        match self.leniently(bound)? {
            Ok(parts) => (index.keys, index.predicate) = parts,
            Err(reason) => return self.keep_index(&table, index, &reason),
        }
        self.add_index(table.id, index).await
    }

    /// An index that fanin cannot build. It is never searched, and if it is unique, no row can be added.
    fn keep_index(&mut self, table: &Table, mut index: Index, reason: &Error) -> Result<()> {
        self.name_index(table, &mut index);
        if !index.unique {
            self.pass_over("indexes on what fanin cannot compute or compare");
        } else if self.is_restoring() || self.family(table.id)?.iter().all(|member| member.heap.groups.is_empty()) {
            self.keep_unmodelled(
                table.id,
                if index.constraint.is_some() { "constraint" } else { "index" },
                &index.name,
                &["insert", "update"],
                Some(reason),
            )?;
        } else {
            return Err(reason.clone());
        }
        self.catalog.update(table.id, |table| table.indexes.push(Index { unique: false, is_btree: false, ..index }))
    }

    /// Adds an index to a table, and one like it to each partition. An index without a name is given one.
    pub(super) async fn add_index(&mut self, table: ObjectId, index: Index) -> Result<()> {
        let comparable =
            index.keys.iter().filter(|_| index.is_btree).try_for_each(|key| key.ty().check_comparable("ordering"));
        if let Err(reason) = self.leniently(comparable)? {
            return self.keep_index(&self.catalog.table(table)?.clone(), index, &reason);
        }
        let is_exported = self.catalog.table(table).is_ok_and(|it| it.has_shards && it.parent.is_none());
        let (primary, mut pending) = (index.constraint == Some(KeyConstraint::Primary), vec![(table, index)]);
        while let Some((id, mut index)) = pending.pop() {
            let table = self.catalog.table(id)?.clone();
            let name = &table.name;
            match (table.foreign.is_some() && !table.is_shard, &index.parent, index.unique) {
                (false, ..) => {}
                (_, Some(_), false) => continue,
                (_, Some(_), true) => {
                    bail!(WRONG_OBJECT_TYPE, "a table with a unique index cannot have the foreign partition \"{name}\"")
                }
                _ => bail!(WRONG_OBJECT_TYPE, "cannot create an index or a key on the foreign table \"{name}\""),
            }
            let matches = |own: &Index| {
                own.parent.is_none()
                    && (&own.keys, &own.predicate, own.unique) == (&index.keys, &index.predicate, index.unique)
            };
            if let Some(own) = table.indexes.iter().position(matches).filter(|_| index.parent.is_some()) {
                self.catalog.update(id, |table| table.indexes[own].parent = index.parent)?;
                continue;
            }
            self.name_index(&table, &mut index);
            self.check_index(&table, &index).await?;
            if table.is_shard && table.foreign.is_some() && is_exported {
                self.write_plain_index(&table, &index);
            }
            for (partition, _) in table.partitioning.iter().filter(|_| !self.only).flat_map(|it| &it.partitions).rev() {
                pending.push((
                    *partition,
                    Index {
                        parent: Some(index.name.clone()),
                        ..index_for(&index, &table, self.catalog.table(*partition)?)
                    },
                ));
            }
            self.catalog.update(id, |table| {
                index.columns().into_iter().flatten().for_each(|column| table.columns[column].not_null |= primary);
                table.indexes.push(index);
            })?;
        }
        if primary { self.verify_rows(table).await } else { Ok(()) }
    }

    fn name_index(&self, table: &Table, index: &mut Index) {
        let word = |key: &Expr| match key {
            Expr::Column(id, _) => table.columns[id.0 as usize].name.as_str(),
            Expr::Call(function, ..) if function.name().starts_with(char::is_lowercase) => function.name(),
            _ => "expr",
        };
        let names: Vec<_> = index.keys.iter().map(word).collect();
        let (names, kind) = match index.constraint {
            Some(KeyConstraint::Primary) => (&[][..], "pkey"),
            Some(KeyConstraint::Unique) => (&names[..], "key"),
            None => (&names[..], "idx"),
        };
        if index.name.is_empty() {
            index.name = self.relation_name(table, names, kind);
        }
    }

    async fn check_index(&self, table: &Table, index: &Index) -> Result<()> {
        let is_indexed = |key: &Expr| matches!(key, Expr::Column(..)) && index.keys.contains(key);
        if index.constraint == Some(KeyConstraint::Primary) && table.primary_key().is_some() {
            bail!(INVALID_TABLE_DEFINITION, "multiple primary keys for table \"{}\" are not allowed", table.name);
        } else if let Some(Distribution::Sharded { key, .. }) = self.catalog.distribution(table)
            && index.unique
            && !index.has_column(table, key)
        {
            bail!(FEATURE_NOT_SUPPORTED, "unique constraint on distributed table must include its shard key \"{key}\"");
        } else if index.unique
            && table.partitioning.as_ref().is_some_and(|partitioning| !partitioning.key.iter().all(is_indexed))
        {
            bail!(
                FEATURE_NOT_SUPPORTED,
                "unique constraint on partitioned table must include all partitioning columns"
            );
        }
        check_added(table, index, &[], &table.heap.groups, self.executor).await?.map_or(Ok(()), |key| {
            Err(Error::new(SqlState::UNIQUE_VIOLATION, format!("could not create unique index \"{}\"", index.name))
                .with_detail(format!("Key {key} is duplicated.")))
        })
    }

    pub(super) fn attach_index(&mut self, parent: &QualifiedName, part: &QualifiedName) -> Result<()> {
        let table_of = |name: &QualifiedName| match self.context().relation(name) {
            Some(Relation::Index(table, _)) => Ok((table.id, table.parent)),
            _ => bail!(UNDEFINED_TABLE, "index \"{name}\" does not exist"),
        };
        let ((whole, _), (table, its_parent)) = (table_of(parent)?, table_of(part)?);
        if its_parent != Some(whole) {
            bail!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "cannot attach index \"{part}\" as a partition of index \"{parent}\""
            );
        }
        self.catalog.update(table, |table| {
            table
                .indexes
                .iter_mut()
                .filter(|index| index.name == part.text)
                .for_each(|index| index.parent = Some(parent.text.clone()))
        })
    }
}
