//! Takes a statement's row locks, and waits for those that others hold.

use std::future::{pending, poll_fn};
use std::pin::pin;
use std::rc::Rc;

use fanin_model::workload::{Wait, WaitKind};
use fanin_syntax::ast;
use futures::future::select;
use litemap::LiteMap;

use super::keys::{self, Wanted};
use crate::batch::Batch;
use crate::catalog::Table;
use crate::database::{Locks, Owner};
use crate::runtime::{Clock, Sharing, milliseconds};
use crate::session::locking::{mark_scans, visit_scans};
use crate::session::query::Source;
use crate::session::task::Task;
use crate::session::write::Writer;
use crate::sql::{BoundQuery, Connection, Context};
use crate::types::{Error, Result, SqlState};

impl Task<'_> {
    /// Applies a statement's writes, and locks the rows that they change.
    pub(super) async fn lock_edits(&mut self, writer: &mut Writer, has_arbiter: bool) -> Result<()> {
        let named = writer.named_tables();
        writer.apply_all().await?;
        let mut wanted = Vec::new();
        for (id, edits) in &writer.edits {
            let (catalog, table) = (writer.catalog(), writer.catalog().table(*id)?);
            wanted.extend(keys::for_edits(catalog, table, edits, keys::machine_of(catalog, table, &named))?);
        }
        wanted.iter_mut().for_each(|wanted| wanted.is_new &= !has_arbiter);
        self.lock(&wanted, true).await?;
        if let Some(concurrency) = &self.session.concurrency {
            self.session.database.locks.note_writes(concurrency.owner(), wanted.iter().map(|wanted| wanted.lock));
        }
        Ok(())
    }

    /// Runs a query with FOR UPDATE or FOR SHARE. Its client sees the rows only once they are locked.
    pub(super) async fn run_locking(&mut self, source: Source<'_>, syntax: &ast::Query) -> Result<()> {
        if syntax.locks.iter().any(|lock| lock.impatience == Some("skip locked")) {
            return Err(Error::unsupported("SKIP LOCKED in a workload"));
        }
        let connection =
            &Connection { has_row_ids: true, locking: syntax.locking, ..self.session.configuration.connection.clone() };
        let BoundQuery { mut query, fields, .. } =
            Context { connection, ..self.context(source.parameters) }.bind(syntax)?;
        let mut locked = Vec::new();
        visit_scans(&mut query.root, &syntax.locks, &mut |scan, lock| {
            locked.extend(scan.row_id.zip(lock).map(|(id, lock)| (id, scan.table.clone(), lock)));
        });
        query.output.extend(locked.iter().map(|(id, ..)| ("ctid".into(), *id)));
        self.locks_rows = mark_scans(&mut query.root, &syntax.locks);
        if !self.session.executor.shards().is_in_block() {
            self.session.executor.shards().begin_block();
            self.has_own_block = true;
        }
        self.open(source, query, None).await?;
        let (batches, mut wanted) = (self.remaining_rows().await?, Vec::new());
        for (place, (_, table, lock)) in (fields.len()..).zip(&locked) {
            for (holder, rows) in self.rows_with_ids(table, &batches, place)? {
                let machine = keys::machine_of(self.catalog(), &holder, std::slice::from_ref(table));
                wanted.extend(keys::for_rows(self.catalog(), &holder, &rows, lock.strength, machine)?);
            }
        }
        self.lock(&wanted, locked.iter().all(|(.., lock)| lock.impatience.is_none())).await?;
        if std::mem::take(&mut self.has_own_block) {
            self.end_on_shards(true).await?;
        }
        for batch in &batches {
            self.deliver(&fields, &batch.project(&Vec::from_iter(0..fields.len()))).await?;
        }
        self.end_result(&fields).await
    }

    /// The rows whose ids are in a column of a result, in its order, each run with the table that holds it.
    fn rows_with_ids(&self, table: &Table, result: &[Batch], column: usize) -> Result<Vec<(Rc<Table>, Batch)>> {
        let (catalog, mut groups) = (self.catalog(), LiteMap::new_vec());
        for holder in catalog.holders(catalog.table(table.id)?) {
            holder.heap.groups.iter().for_each(|group| _ = groups.insert(group.id, (holder, group)));
        }
        let ids = result.iter().map(|batch| &batch.columns[column]);
        let ids: Vec<u64> = ids
            .flat_map(|ids| (0..ids.len()).filter(|row| !ids.is_null(*row)).map(|row| ids.int(row) as u64))
            .collect();
        let rows_of = |run: &[u64]| {
            let (holder, group) = groups.get(&(run[0] >> 32))?;
            Some((Rc::clone(holder), group.batch.take(&Vec::from_iter(run.iter().map(|id| *id as u32)))))
        };
        Ok(ids.chunk_by(|a, b| a >> 32 == b >> 32).filter_map(rows_of).collect())
    }

    async fn lock(&mut self, wanted: &[Wanted], waits: bool) -> Result<()> {
        let outcome = self.try_to_lock(wanted, waits).await;
        // The client hears of an error only once postgres_fdw has aborted on its shards.
        if outcome.is_err()
            && !self.must_run_again
            && self.session.transaction.as_ref().is_none_or(|it| !it.has_savepoints())
        {
            self.session.executor.pacer().set_free(false);
            self.end_on_shards(false).await?;
        }
        outcome
    }

    async fn try_to_lock(&mut self, wanted: &[Wanted], waits: bool) -> Result<()> {
        let (database, repeats_reads) = (self.session.database.clone(), self.session.configuration.repeats_reads());
        let mut has_changed = false;
        for wanted @ Wanted { lock, .. } in wanted {
            let Some(concurrency) = &self.session.concurrency else { break };
            let own = lock.machine.and_then(|server| concurrency.snapshots.get(&server).copied());
            let (snapshot, is_fixed) =
                (own.unwrap_or(self.session.snapshot.commits), lock.machine.is_some() || repeats_reads);
            match database.locks.request(concurrency.owner(), *lock, is_fixed.then_some(snapshot)) {
                Some(holder) if waits => self.wait_for(wanted, holder).await?,
                Some(_) => {
                    let message = format!("could not obtain lock on row in relation \"{}\"", wanted.table());
                    return Err(Error::new(SqlState::LOCK_NOT_AVAILABLE, message));
                }
                None => {}
            }
            match database.locks.has_changed(*lock, snapshot) {
                true if is_fixed && wanted.is_new => {
                    let message = format!("duplicate key value violates a unique constraint of \"{}\"", wanted.table());
                    let detail = format!("Key {} already exists.", wanted.key());
                    return Err(Error::new(SqlState::UNIQUE_VIOLATION, message).with_detail(detail));
                }
                true if is_fixed => return Err(Error::concurrent_update()),
                changed => has_changed |= changed,
            }
        }
        self.must_run_again = has_changed;
        self.session.executor.pacer().set_free(false);
        if has_changed { Err(Error::concurrent_update()) } else { Ok(()) }
    }

    async fn wait_for(&mut self, wanted: &Wanted, holder: Owner) -> Result<()> {
        let (settings, clock) = (self.session.settings(), self.session.executor.pacer().clock().clone());
        let (began, lock_timeout, deadlock_timeout) = (clock.now(), settings.lock_timeout, settings.deadlock_timeout);
        let (Some(concurrency), locks) = (&mut self.session.concurrency, &self.session.database.locks) else {
            return Ok(());
        };
        let holder =
            if holder < Locks::FIRST_PREPARED { format!("client {holder}") } else { "a prepared transaction".into() };
        let (place, row, owner) = (wanted.table().into(), Some(wanted.key()), concurrency.owner());
        let wait =
            Wait { kind: WaitKind::Lock, place, start_ms: milliseconds(began), ms: 0.0, row, holder: Some(holder) };
        concurrency.awaited = Some(wait.object());
        // A statement's timeout drops this future, and the wait must count then too.
        let _noting = Noting { wait, sharing: &concurrency.sharing, clock: &*clock };

        let granted = pin!(async {
            clock.sleep_until(poll_fn(|cx| locks.poll_wait(owner, cx)).await).await;
            Ok(())
        });
        let deadlock = pin!(async {
            clock.sleep_until(began + deadlock_timeout).await;
            if !locks.is_deadlocked(owner) {
                pending::<()>().await;
            }
            Err(Error::new(SqlState::DEADLOCK_DETECTED, "deadlock detected"))
        });
        let timeout = pin!(async {
            if lock_timeout.is_zero() {
                pending().await
            } else {
                clock.sleep_until(began + lock_timeout).await
            };
            Err(Error::new(SqlState::LOCK_NOT_AVAILABLE, "canceling statement due to lock timeout"))
        });
        let failure = pin!(async { select(deadlock, timeout).await.factor_first().0 });
        let outcome = select(granted, failure).await.factor_first().0;
        locks.stop_waiting(owner, clock.now());
        concurrency.awaited = None;
        outcome
    }
}

/// Notes a wait when it ends, however it does.
struct Noting<'a> {
    wait: Wait,
    sharing: &'a Sharing,
    clock: &'a dyn Clock,
}

impl Drop for Noting<'_> {
    fn drop(&mut self) {
        self.sharing.note_wait(Wait { ms: milliseconds(self.clock.now()) - self.wait.start_ms, ..self.wait.clone() });
    }
}
