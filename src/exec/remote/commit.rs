//! Commits a transaction that has written to shards: in one phase, as postgres_fdw does, or in two.

use std::rc::Rc;

use super::{Cargo, Connection, Transaction};
use crate::catalog::{FaultMoment, Server};
use crate::types::Result;
use crate::wire::{Request, WriteCommand};

/// What has become of a transaction's writes, by the names of their servers.
#[derive(Clone, Default)]
pub struct Ending {
    pub written: Vec<String>,
    /// Whether it has written a reference table, whose copies must never differ.
    pub needs_two_phases: bool,
    /// Those on which it has prepared a statement.
    pub has_prepared: Vec<String>,
    pub committed: Vec<String>,
    /// Those that have prepared, and have not been told to commit.
    pub in_doubt: Vec<String>,
}

/// Told as each server commits, for other sessions see one server's part before the next one's.
pub trait CommitWatcher {
    /// The request is leaving, and cannot fail.
    fn committing(&self, server: &Server);

    fn committed(&self, server: &Server);
}

fn command(command: WriteCommand) -> Request {
    Request::Write { command, work_ns: 0.0 }
}

fn not_done<'a>(all: &'a [Rc<Connection>], done: &'a [Rc<Connection>]) -> impl Iterator<Item = &'a Rc<Connection>> {
    all.iter().filter(|it| !done.iter().any(|other| Rc::ptr_eq(it, other)))
}

impl Transaction {
    /// Commits or aborts on the shards that have been used since BEGIN.
    pub async fn end(&self, commits: bool, in_two_phases: bool, watcher: Option<&dyn CommitWatcher>) -> Result<()> {
        self.end_block();
        let watcher = watcher.filter(|_| self.connections().iter().all(|it| it.server().fail.is_none()));
        let Ending { written, needs_two_phases, has_prepared, .. } = self.shards.ending.borrow().clone();
        let outcome = match commits {
            false => Ok(()),
            true if written.is_empty() => self.commit().await,
            true => self.commit_writes(&written, in_two_phases || needs_two_phases, watcher).await,
        };
        if !commits || outcome.is_err() && written.is_empty() {
            self.abort().await;
            // postgres_fdw does not know which prepared statements an abort has left, and so deallocates them all.
            let left: Vec<_> =
                self.connections().into_iter().filter(|it| has_prepared.contains(&it.server().name)).collect();
            let _ = self.round(&left, false, None, &|_| (command(WriteCommand::Deallocate), None)).await;
        }
        outcome
    }

    /// One-phase commit is two-phase commit without its first round. So a failure comes too late for those before it.
    async fn commit_writes(
        &self,
        written: &[String],
        in_two_phases: bool,
        watcher: Option<&dyn CommitWatcher>,
    ) -> Result<()> {
        let has_written = |connection: &Connection| written.contains(&connection.server().name);
        let prepares = |connection: &Connection| in_two_phases && has_written(connection);
        let first_round = |connection: &Connection| {
            let request =
                if prepares(connection) { command(WriteCommand::PrepareTransaction) } else { Request::Commit };
            (request, has_written(connection).then_some(FaultMoment::Commit))
        };
        let connections = self.connections();
        let (done, outcome) =
            self.round(&connections, !in_two_phases, watcher.filter(|_| !in_two_phases), &first_round).await;
        let prepared: Vec<_> = done.iter().filter(|connection| prepares(connection)).cloned().collect();
        if outcome.is_err() {
            for connection in not_done(&connections, &done) {
                connection.abort().await;
            }
            // The first error is the one to report.
            let _ = self.round(&prepared, false, None, &|_| (command(WriteCommand::RollbackPrepared), None)).await;
            return outcome;
        }
        // The decision stands, so a server that is lost now stops none of the others.
        let mut left = &prepared[..];
        let second_round = |_: &Connection| (command(WriteCommand::CommitPrepared), Some(FaultMoment::Prepared));
        while !left.is_empty() {
            let together = if left.iter().all(|it| self.overlaps_commits(it)) { left.len() } else { 1 };
            let (done, _) = self.round(&left[..together], false, watcher, &second_round).await;
            let lost = not_done(&left[..together], &done);
            self.shards.ending.borrow_mut().in_doubt.extend(lost.map(|it| it.server().name.clone()));
            left = &left[together..];
        }
        Ok(())
    }

    fn overlaps_commits(&self, connection: &Connection) -> bool {
        connection.server().parallel_commit || self.protocol.pipelines()
    }

    /// Sends each a command, until one fails. Gives those that carried it out, and the first error.
    async fn round(
        &self,
        connections: &[Rc<Connection>],
        is_final: bool,
        watcher: Option<&dyn CommitWatcher>,
        request_for: &dyn Fn(&Connection) -> (Request, Option<FaultMoment>),
    ) -> (Vec<Rc<Connection>>, Result<()>) {
        let (mut done, mut outcome, mut overlapping) = (Vec::new(), Ok(()), Vec::new());
        let mut note = |connection: &Rc<Connection>, answer: Result<()>| {
            if answer.is_ok() {
                self.shards.ending.borrow_mut().committed.extend(is_final.then(|| connection.server().name.clone()));
                done.push(connection.clone());
                watcher.inspect(|it| it.committed(connection.server()));
            }
            answer
        };
        for connection in connections {
            let (request, step) = request_for(connection);
            watcher.inspect(|it| it.committing(connection.server()));
            outcome = connection.send_with(request, None, Cargo { step, ..Cargo::default() }, None, None).await;
            match outcome {
                Ok(()) if self.overlaps_commits(connection) => overlapping.push(connection),
                Ok(()) => outcome = note(connection, connection.await_replies(0, None).await),
                Err(_) => {}
            }
            if outcome.is_err() {
                break;
            }
        }
        for connection in overlapping {
            outcome = outcome.and(note(connection, connection.await_replies(0, None).await));
        }
        done.iter().for_each(|connection| connection.release());
        (done, outcome)
    }
}
