//! What is left when a commit on shards goes wrong: the writes of some shards only, or a transaction in doubt.

use std::rc::Rc;

use super::concurrent::Publisher;
use super::task::Task;
use crate::catalog::{Catalog, ObjectId, Table};
use crate::exec::{CommitWatcher, Ending};
use crate::types::{Error, Result, SqlState};

fn has_same_rows(a: &Table, b: &Table) -> bool {
    a.heap.groups.iter().map(|group| group.id).eq(b.heap.groups.iter().map(|group| group.id))
}

fn has_same_columns(a: &Table, b: &Table) -> bool {
    a.columns.iter().map(|column| column.ty).eq(b.columns.iter().map(|column| column.ty))
}

/// The tables whose rows these servers hold and a transaction has changed, each as it was and as it would be.
fn changed_on<'a>(servers: &[String], before: &'a Catalog, after: &'a Catalog) -> Vec<[&'a Rc<Table>; 2]> {
    let held = servers.iter().flat_map(|server| after.held_by(server));
    let pairs = held.filter_map(|id| Some([before.table(id).ok()?, after.table(id).ok()?]));
    pairs.filter(|[old, new]| has_same_columns(old, new) && !has_same_rows(old, new)).collect()
}

impl Task<'_> {
    pub(super) async fn end_on_shards(&mut self, commits: bool) -> Result<()> {
        if !self.session.executor.shards().is_in_block() {
            return Ok(());
        }
        self.begin_errand();
        let Some(errand) = &self.errand else { return Ok(()) };
        let changes = self.committing.clone().filter(|_| self.session.concurrency.is_some());
        let publisher = changes.map(|changes| Publisher { session: self.session, left: changes.into() });
        let watcher = publisher.as_ref().map(|publisher| publisher as &dyn CommitWatcher);
        let outcome = errand.transaction.end(commits, self.session.settings().two_phase_commit, watcher).await;
        if let Some(Publisher { left, .. }) = publisher {
            self.committing = Some(left.into_inner());
        }
        self.end_errand();
        outcome
    }

    /// Gives the changes to keep. Those of a server that has not been told to commit stay out of sight.
    pub(super) async fn commit_on_shards(&mut self, changed: Catalog) -> Result<Catalog> {
        self.committing = self.session.executor.shards().is_in_block().then(|| changed.clone());
        self.end_on_shards(true).await?;
        let Some(mut kept) = self.committing.take() else { return Ok(changed) };
        let (in_doubt, before) =
            (self.session.executor.shards().ending.take().in_doubt, self.session.database.snapshot().catalog);
        if let Some(concurrency) = &self.session.concurrency {
            concurrency.is_committing.set(true);
            in_doubt.iter().for_each(|server| self.session.leave_prepared(&mut kept, server));
            return Ok(kept);
        }
        for [old, new] in changed_on(&in_doubt, &before, &changed) {
            kept.update(new.id, |table| (table.heap, table.in_doubt) = (old.heap.clone(), Some(new.heap.clone())))?;
        }
        if !in_doubt.is_empty() {
            self.notice(format!(
                "the transaction has committed, but {} could not be told. Its changes there stay prepared, and keep their \
                locks, until recover_prepared_transactions() is called",
                in_doubt.join(", ")
            ));
        }
        Ok(kept)
    }

    /// After a commit that has failed, keeps the writes of the shards that had committed, and adds that to the error.
    pub(super) fn keep_damage(&mut self, error: Error) -> Error {
        let Some(mut changed) = self.committing.take() else { return error };
        let Ending { written, committed, .. } = self.session.executor.shards().ending.take();
        let (kept, lost): (Vec<_>, Vec<_>) = written.into_iter().partition(|server| committed.contains(server));
        // A cancel that meets no fault must leave nothing half done.
        if kept.is_empty() || !lost.iter().any(|name| changed.server(name).is_ok_and(|server| server.fails_at_commit()))
        {
            return error;
        }
        if self.session.concurrency.is_some() {
            kept.iter().for_each(|server| self.session.commit_part(&mut changed, server));
        } else {
            let before = self.session.database.snapshot().catalog;
            let mut damaged = before.clone();
            for [_, new] in changed_on(&kept, &before, &changed) {
                let _ = damaged.update(new.id, |table| table.heap = new.heap.clone());
            }
            self.session.executor.shards().defer(damaged.take_recent());
            self.record.has_effects |= self.session.database.commit(&damaged).is_ok();
        }
        error
            .with_detail(format!(
                "The write is half done. It had been committed on {}, and was rolled back on {} and on the coordinator.",
                kept.join(", "),
                lost.join(", ")
            ))
            .with_hint("With fanin.two_phase_commit on, no shard commits until all have prepared.")
    }

    /// Refuses to change or drop a table that a prepared transaction has changed.
    pub(super) fn check_unlocked(&self, changed: &Catalog, tables: &[ObjectId]) -> Result<()> {
        let locked =
            tables.iter().filter_map(|id| self.session.catalog().table(*id).ok()).filter(|it| it.in_doubt.is_some());
        for old in locked {
            let is_allowed =
                |new: &Rc<Table>| new.in_doubt.is_none() || has_same_rows(old, new) && has_same_columns(old, new);
            if !changed.table(old.id).is_ok_and(is_allowed) {
                return Err(Error::new(
                    SqlState::LOCK_NOT_AVAILABLE,
                    format!("could not obtain lock on relation \"{}\"", old.name),
                )
                .with_detail("A prepared transaction holds it, and is waiting to be told whether to commit.")
                .with_hint("Call recover_prepared_transactions()."));
            }
        }
        Ok(())
    }
}
