//! A session that runs beside others, in a workload: its snapshots, its row locks and its commits.
//!
//! A statement runs on its snapshot as any does, and only then locks the rows that it has changed. If one of them has
//! changed since the snapshot, READ COMMITTED runs the statement again, and REPEATABLE READ fails. A shard's
//! transaction is always REPEATABLE READ, as in postgres_fdw.
//!
//! A request reaches a simulated shard at once, and the whole round trip is spent on its reply. So a shard's snapshot
//! is taken, and its commit is seen, when the request leaves. Its locks are taken and released when the reply is back.

mod clients;
mod commit;
mod keys;
mod waiting;

use std::cell::Cell;
use std::rc::Rc;

use fanin_syntax::ast;
use futures::future::LocalBoxFuture;
use litemap::LiteMap;

pub(super) use self::commit::Publisher;
use super::Session;
use super::query::Source;
use super::task::Task;
use super::write::Writer;
use crate::catalog::{Catalog, ObjectId, Server};
use crate::database::{Owner, Snapshot};
use crate::runtime::{Sharing, Work};
use crate::types::{Error, Result};

pub(super) struct Concurrency {
    pub sharing: Rc<Sharing>,
    /// For each server whose transaction has begun, the number of commits in its snapshot.
    snapshots: LiteMap<ObjectId, u64>,
    /// Whether a shard has been told to commit, so that it is too late for a timeout.
    pub is_committing: Rc<Cell<bool>>,
    /// The words for the lock that it is waiting for.
    awaited: Option<String>,
    steps: &'static Steps,
}

type Step<'a> = LocalBoxFuture<'a, Result<()>>;

/// What a statement does only in a workload. Other code calls it through these pointers, so that a browser need not
/// download it before then.
pub(super) struct Steps {
    pub start_on_shards: for<'a> fn(&'a mut Task) -> Step<'a>,
    pub run_locking: for<'a> fn(&'a mut Task, Source<'a>, &'a ast::Query) -> Step<'a>,
    lock_edits: for<'a> fn(&'a mut Task, &'a mut Writer, bool) -> Step<'a>,
}

const STEPS: Steps = Steps {
    start_on_shards: |task| Box::pin(task.start_on_shards()),
    run_locking: |task, source, syntax| Box::pin(task.run_locking(source, syntax)),
    lock_edits: |task, writer, has_arbiter| Box::pin(task.lock_edits(writer, has_arbiter)),
};

impl Concurrency {
    fn owner(&self) -> Owner {
        self.sharing.client
    }

    /// Gives this snapshot to each of these servers that has none yet.
    fn note_snapshots(&mut self, started: &[Rc<Server>], snapshot: &Snapshot) {
        for id in started.iter().filter_map(|server| snapshot.catalog.server_id(&server.name)) {
            self.snapshots.entry(id).or_insert(snapshot.commits);
        }
    }
}

impl Session {
    /// The tables whose shards have a snapshot already, and so must not see later commits.
    pub(super) fn tables_with_snapshots(&mut self) -> Vec<ObjectId> {
        let Some(concurrency) = &mut self.concurrency else { return Vec::new() };
        let (catalog, started) = (&self.snapshot.catalog, self.executor.shards().started());
        concurrency.note_snapshots(&started, &self.snapshot);
        started.iter().flat_map(|server| catalog.held_by(&server.name)).collect()
    }

    /// How many locks it holds.
    pub(super) fn lock_count(&self) -> usize {
        self.concurrency.as_ref().map_or(0, |it| self.database.locks.count(it.owner()))
    }

    pub(super) fn release_locks_after(&self, kept: usize) {
        let now = self.executor.pacer().now();
        self.concurrency.iter().for_each(|it| self.database.locks.release(it.owner(), kept, &|_| true, now));
    }

    pub(super) fn begin_concurrent_statement(&self) -> Result<()> {
        let Some(concurrency) = &self.concurrency else { return Ok(()) };
        self.database.locks.begin(concurrency.owner(), self.snapshot.commits);
        if self.configuration.isolation() == Some("serializable") {
            return Err(Error::unsupported("SERIALIZABLE in a workload").with_hint("Use REPEATABLE READ."));
        }
        Ok(())
    }

    /// Gives up whatever a statement, or with it its transaction, has held.
    pub(super) fn end_concurrent_statement(&mut self) {
        let (Some(concurrency), pacer) = (&mut self.concurrency, self.executor.pacer()) else { return };
        pacer.set_free(false);
        concurrency.is_committing.set(false);
        concurrency.awaited = None;
        self.database.locks.stop_waiting(concurrency.owner(), pacer.now());
        if self.transaction.is_none() {
            self.database.locks.end(concurrency.owner(), pacer.now());
            concurrency.sharing.leave_pools(pacer.now());
            concurrency.snapshots.clear();
        }
    }
}

impl Task<'_> {
    pub(super) fn concurrent_steps(&self) -> Option<&'static Steps> {
        Some(self.session.concurrency.as_ref()?.steps)
    }

    /// Applies a statement's writes, and gives the catalog with them once it has their locks.
    pub(super) async fn finish_writing(&mut self, mut writer: Writer, has_arbiter: bool) -> Result<Catalog> {
        if let Some(steps) = self.concurrent_steps() {
            (steps.lock_edits)(self, &mut writer, has_arbiter).await?;
        }
        writer.finish().await
    }

    /// Starts the running query. Each shard that it is the first to use takes its snapshot only now, after START.
    async fn start_on_shards(&mut self) -> Result<()> {
        let Session { concurrency: Some(concurrency), snapshot, database, executor, .. } = &mut *self.session else {
            return Ok(());
        };
        let Some(running) = self.running.as_mut().filter(|it| it.execution.servers().next().is_some()) else {
            return Ok(());
        };
        concurrency.note_snapshots(&executor.shards().started(), snapshot);
        running.execution.start().await?;
        let latest = database.snapshot();
        // A writer that has begun knows its rows by their places in the snapshot that it has.
        for server in running.execution.servers().filter(|_| self.own_catalog.is_none()) {
            let Some(id) = snapshot.catalog.server_id(server).filter(|id| !concurrency.snapshots.contains_key(id))
            else {
                continue;
            };
            concurrency.snapshots.insert(id, latest.commits);
            if latest.commits != snapshot.commits {
                snapshot.catalog.adopt(&latest.catalog, server);
            }
        }
        running.execution.read_shards_as_of(self.own_catalog.as_ref().unwrap_or(&snapshot.catalog)).await
    }

    /// Forgets a statement that has found one of its rows changed, so that it can run again with the locks it has.
    /// PostgreSQL would only test the new version of the row, so the rest of the work is free.
    pub(super) fn prepare_to_run_again(&mut self) -> Result<()> {
        let pacer = self.session.executor.pacer();
        pacer.charge(Work::HeapFetch, 1);
        pacer.set_free(true);
        (self.writer, self.outgoing, self.own_catalog) = (None, None, None);
        self.session.take_snapshot()
    }
}
