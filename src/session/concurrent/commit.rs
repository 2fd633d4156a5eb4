//! Commits one server's part of a transaction at a time, since that is how other sessions come to see it.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;

use crate::catalog::{Catalog, Server};
use crate::database::Lock;
use crate::exec::CommitWatcher;
use crate::runtime::{COORDINATOR, Clock, Work};
use crate::session::Session;

pub struct Publisher<'a> {
    pub session: &'a Session,
    /// The changes that have yet to be committed.
    pub left: RefCell<Catalog>,
}

impl CommitWatcher for Publisher<'_> {
    fn committing(&self, server: &Server) {
        self.session.concurrency.iter().for_each(|concurrency| concurrency.is_committing.set(true));
        self.session.commit_part(&mut self.left.borrow_mut(), &server.name);
    }

    fn committed(&self, server: &Server) {
        let (Session { concurrency, database, executor, .. }, machine) =
            (self.session, self.left.borrow().server_id(&server.name));
        let is_there = |lock: Lock| lock.machine == machine;
        concurrency.iter().for_each(|it| database.locks.release(it.owner(), 0, &is_there, executor.pacer().now()));
    }
}

impl Session {
    /// Commits the rows that a server holds, and takes them out of `changed`. If they cannot be, they stay, and the
    /// commit of the rest gives the error.
    pub(in crate::session) fn commit_part(&self, changed: &mut Catalog, server: &str) {
        let (mut rest, machine) = (changed.clone(), changed.server_id(server));
        if let (Some(concurrency), Ok(())) = (&self.concurrency, self.database.commit(&rest.split_off(server))) {
            self.database
                .locks
                .note_commit(concurrency.owner(), self.database.commits(), &|lock| lock.machine == machine);
            *changed = rest;
        }
    }

    pub(in crate::session) fn note_commit(&self) {
        self.concurrency
            .iter()
            .for_each(|it| self.database.locks.note_commit(it.owner(), self.database.commits(), &|_| true));
    }

    /// Leaves a server's part prepared, with its locks. It is committed when the next recovery finds it.
    pub(in crate::session) fn leave_prepared(&self, changed: &mut Catalog, server: &str) {
        let Some(concurrency) = &self.concurrency else { return };
        let owner = self.database.locks.prepare(concurrency.owner(), changed.server_id(server));
        let (part, database, interval) =
            (changed.split_off(server), self.database.clone(), self.settings().recovery_interval);
        let recover = async move |clock: Rc<dyn Clock>| {
            clock.sleep_until(clock.now() + interval).await;
            // Its locks have kept its rows as they were, so only a change to a table's definition can be in the way.
            let _ = database.commit(&part);
            database.locks.note_commit(owner, database.commits(), &|_| true);
            database.locks.end(owner, clock.now());
        };
        self.host.start_client(
            concurrency.sharing.clone(),
            Box::new(move |host| async move { recover(host.clock()).await }.boxed_local()),
        );
    }

    /// Waits until the coordinator's own changes are on its disk.
    pub(in crate::session) async fn flush_log(&self, changed: &Catalog) {
        let (Some(concurrency), pacer) = (&self.concurrency, self.executor.pacer()) else { return };
        if changed.changed().next().is_some() && self.configuration.waits_for_flush() {
            let length = Duration::from_nanos(pacer.price(Work::Commit) as u64);
            pacer.clock().sleep_until(concurrency.sharing.flush(COORDINATOR, pacer.now(), length)).await;
        }
    }
}
