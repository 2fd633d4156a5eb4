//! BEGIN, COMMIT and ROLLBACK, and the transaction of its own that any other statement runs in.

use super::Session;
use super::settings::Configuration;
use super::task::Task;
use crate::catalog::Catalog;
use crate::types::Result;

/// What is kept between BEGIN and its end. The changes themselves are in the session's snapshot.
pub(super) struct Transaction {
    /// The settings that ROLLBACK brings back.
    configuration: Configuration,
    /// Those that COMMIT keeps: the ones without the effect of SET LOCAL.
    pub lasting: Configuration,
    pub now: i64,
}

impl Task<'_> {
    pub(super) fn begin(&mut self, isolation: Option<&str>) {
        let session = &mut *self.session;
        if session.transaction.is_some() {
            return self.notice("there is already a transaction in progress");
        }
        let (configuration, lasting) = (session.configuration.clone(), session.configuration.clone());
        session.transaction = Some(Transaction { configuration, lasting, now: self.environment.now });
        session.configuration.isolate(isolation);
        session.executor.shards().begin_block();
    }

    /// The shards that the transaction has read are told first, which is this statement's time.
    pub(super) async fn end(&mut self, commits: bool) -> Result<()> {
        if self.session.transaction.is_none() {
            self.notice("there is no transaction in progress");
        }
        let session = &mut *self.session;
        let (trace, outcome) = session.executor.end_block(session.settings(), commits).await;
        self.record.trace = trace;
        outcome?;
        if !commits {
            self.record.has_effects = session.roll_back();
            return Ok(());
        }
        session.commit(session.catalog().clone())?;
        if let Some(transaction) = session.transaction.take() {
            session.configuration = transaction.lasting;
        }
        Ok(())
    }

    /// Keeps the changes that the statement has made to a copy of the catalog. Outside a transaction it commits them.
    pub(super) fn keep(&mut self, mut changed: Catalog) -> Result<()> {
        self.session.executor.shards().defer(changed.take_recent());
        self.record.has_effects = true;
        match self.session.transaction {
            Some(_) => self.session.snapshot.catalog = changed,
            None => self.session.commit(changed)?,
        }
        Ok(())
    }

    /// The same, once the simulated shards have been sent their new rows. That is no part of the statement's time.
    pub(super) async fn load_shards_and_keep(&mut self, mut changed: Catalog) -> Result<()> {
        self.stop_clock();
        let tables = changed.take_recent();
        self.session.executor.shards().load_changes(&changed, tables).await?;
        self.keep(changed)
    }
}

impl Session {
    /// Chooses what the next statement sees.
    pub(super) fn take_snapshot(&mut self) -> Result<()> {
        if self.transaction.is_some() && self.configuration.repeats_reads() {
            return Ok(());
        }
        self.database.refresh(&mut self.snapshot)
    }

    pub(super) fn commit(&mut self, changed: Catalog) -> Result<()> {
        self.database.commit(&changed)?;
        self.snapshot = self.database.snapshot();
        Ok(())
    }

    /// Whether there was a transaction to roll back.
    pub(super) fn roll_back(&mut self) -> bool {
        let Some(Transaction { configuration, .. }) = self.transaction.take() else { return false };
        self.executor.shards().abandon_block();
        self.executor.shards().defer(self.catalog().changed());
        (self.snapshot, self.configuration) = (self.database.snapshot(), configuration);
        true
    }
}
