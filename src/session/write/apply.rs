//! Applies what a [`Writer`] has gathered to its catalog, and follows the foreign keys from there.

use std::collections::VecDeque;
use std::rc::Rc;

use arrow_buffer::BooleanBuffer;
use fanin_syntax::ast::ReferentialAction;
use litemap::LiteMap;

use super::references::{Removed, Suspects};
use super::writer::{Replacement, Target};
use super::{Writer, unique};
use crate::batch::{Batch, set_rows};
use crate::catalog::{Catalog, Edit, ObjectId, Table};
use crate::runtime::Work;
use crate::storage::Heap;
use crate::types::{Error, Result, SqlState};

impl Writer {
    pub async fn finish(mut self) -> Result<Catalog> {
        self.apply_all().await.map(|()| self.catalog)
    }

    pub async fn apply_all(&mut self) -> Result<()> {
        let (mut removed, mut suspects) = (VecDeque::new(), Vec::new());
        self.apply(&mut removed, &mut suspects).await?;
        while let Some(rows) = removed.pop_front() {
            let before = self.catalog.clone();
            for (table, key) in before.lineage(&rows.table).flat_map(|table| before.references_to(table.id)) {
                suspects.extend(self.act_on(&self.catalog.table(table.id)?.clone(), key, &rows).await?);
                if key.on_update != ReferentialAction::NoAction || key.on_delete != ReferentialAction::NoAction {
                    self.apply(&mut removed, &mut suspects).await?;
                }
            }
        }
        for suspects in suspects {
            match self
                .rules
                .deferral
                .as_ref()
                .filter(|deferral| suspects.is_deferred(&self.catalog, &deferral.borrow()))
            {
                Some(deferral) => deferral.borrow_mut().suspects.push(suspects),
                None => suspects.check(&self.catalog, &self.executor).await?,
            }
        }
        Ok(())
    }

    fn keeps_edits(&self) -> bool {
        self.executor.shards().sharing().is_some()
    }

    fn set_heap(&mut self, table: ObjectId, heap: Heap, edits: Vec<Edit>) -> Result<()> {
        if !self.keeps_edits() {
            return self.catalog.update(table, |table| table.heap = heap);
        }
        self.catalog.edit(table, heap, &edits)?;
        self.edits.entry(table).or_default().extend(edits);
        Ok(())
    }

    fn enforces_keys(&self, table: &Table) -> bool {
        self.rules.fires_triggers && !table.ignores_foreign_keys
    }

    async fn apply(&mut self, removed: &mut VecDeque<Removed>, suspects: &mut Vec<Suspects>) -> Result<()> {
        let replaced = self.removed_rows().await?;
        self.apply_deletions().await?;
        self.target_numbers.clear();
        for Target { table, rows, .. } in std::mem::take(&mut self.targets) {
            let (ids, added) = (self.catalog.group_ids.clone(), rows.finish(&self.catalog.group_ids)?);
            if added.is_empty() {
                continue;
            }
            let table = self.catalog.table(table.id)?;
            let stored = match table.heap.keeper() {
                Some(keeper) => Heap::hand_over(&added, keeper).await?.groups,
                None => added.clone(),
            };
            for index in &table.indexes {
                if let Some(key) =
                    unique::check_added(table, index, &table.heap.groups, &stored, &self.executor).await?
                {
                    let message = format!("duplicate key value violates unique constraint \"{}\"", index.name);
                    return Err(Error::new(SqlState::UNIQUE_VIOLATION, message)
                        .with_detail(format!("Key {key} already exists.")));
                }
            }
            for owner in self.catalog.lineage(table).filter(|_| self.enforces_keys(table)) {
                for key in &owner.foreign_keys {
                    let mut new = Suspects::new(owner, key, false);
                    // Old rows may break a key that is NOT VALID, and may go on doing so.
                    for old in replaced
                        .iter()
                        .filter(|old| key.attributes.not_valid && old.table.id == table.id && old.new.is_some())
                    {
                        new.add_referencing(&self.catalog, key, table, &old.old)?;
                    }
                    new.excuse();
                    added.iter().try_for_each(|group| new.add_referencing(&self.catalog, key, table, &group.batch))?;
                    suspects.push(new);
                }
            }
            let mut heap = table.heap.clone();
            stored.into_iter().try_for_each(|group| heap.push(group, &ids))?;
            self.set_heap(table.id, heap, added.into_iter().map(Edit::Added).collect())?;
            self.executor.pacer().pause().await;
        }
        removed.extend(replaced);
        Ok(())
    }

    /// The rows that are about to go, for each table to which a foreign key matters.
    async fn removed_rows(&mut self) -> Result<Vec<Removed>> {
        let (replacements, catalog, mut removed) = (std::mem::take(&mut self.replacements), &self.catalog, Vec::new());
        let matters = |table: &Table| {
            catalog.references_to(table.id).next().is_some()
                || table.foreign_keys.iter().any(|key| key.attributes.not_valid)
        };
        for run in replacements.chunk_by(|a, b| a.table.id == b.table.id) {
            let root = &run[0].table;
            for holder in catalog
                .holders(root)
                .into_iter()
                .filter(|holder| self.enforces_keys(holder) && catalog.lineage(holder).any(matters))
            {
                let mut groups = LiteMap::new_vec();
                holder.heap.groups.iter().for_each(|group| _ = groups.insert(group.id, group));
                // The deleted rows, then the updated ones as they were, and as they will be.
                let mut parts = [Vec::new(), Vec::new(), Vec::new()];
                for Replacement { ids, new, .. } in run {
                    let mut by_group = LiteMap::<u64, (Vec<u32>, Vec<u32>)>::new();
                    for (id, place) in (0..ids.len())
                        .map(|place| (ids.int(place) as u64, place as u32))
                        .filter(|(id, _)| groups.contains_key(&(id >> 32)))
                    {
                        let (rows, places) = by_group.entry(id >> 32).or_default();
                        rows.push(id as u32);
                        places.push(place);
                    }
                    for (group, (rows, places)) in by_group {
                        parts[usize::from(new.is_some())].push(groups[&group].take(&rows).await?);
                        parts[2].extend(new.iter().map(|new| new.project(&holder.positions_in(root)).take(&places)));
                    }
                }
                let [deleted, old, new] =
                    parts.map(|parts| (!parts.is_empty()).then(|| Batch::concat(&parts)).transpose());
                removed.extend(
                    [(deleted?, None), (old?, new?)]
                        .into_iter()
                        .filter_map(|(old, new)| Some(Removed { table: holder.clone(), old: old?, new })),
                );
            }
        }
        Ok(removed)
    }

    /// Replaces each group that lost a row.
    async fn apply_deletions(&mut self) -> Result<()> {
        let (deleted, aims) = (std::mem::take(&mut self.deleted), std::mem::take(&mut self.aims));
        let (before, pacer) = (self.catalog.clone(), self.executor.pacer().clone());
        let ids = &before.group_ids;
        for (root, events) in aims.iter().filter(|_| !deleted.is_empty()) {
            for table in before.holders(root) {
                let is_done = !Rc::ptr_eq(table, self.catalog.table(table.id)?);
                if is_done || !table.heap.groups.iter().any(|group| deleted.contains_key(&group.id)) {
                    continue;
                }
                self.rules.check_unmodelled(&before, table, events)?;
                let (mut heap, mut edits) = (Heap::default(), Vec::new());
                for group in &table.heap.groups {
                    let Some(bits) = deleted.get(&group.id) else {
                        heap.push(group.clone(), ids)?;
                        continue;
                    };
                    let rows = set_rows(&BooleanBuffer::new(bits.clone().into(), 0, group.batch.rows));
                    edits.extend(self.keeps_edits().then(|| Edit::Removed(group.batch.take(&rows))));
                    // A copy is not counted against the budget: it is smaller than the group that it replaces, and a
                    // session at its limit must be able to delete.
                    pacer.charge(Work::Copy, (heap.push_without(group, &rows, ids)? * table.columns.len()) as u64);
                    pacer.pause().await;
                }
                self.set_heap(table.id, heap, edits)?;
            }
        }
        Ok(())
    }
}
