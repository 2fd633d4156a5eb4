//! BEGIN, COMMIT, ROLLBACK and savepoints, and the transaction of its own that any other statement runs in.

use std::cell::RefCell;
use std::rc::Rc;

use fanin_syntax::ast::{Name, QualifiedName, Statement, TransactionModes};

use super::Session;
use super::settings::Configuration;
use super::task::Task;
use super::write::references::Deferral;
use crate::bail;
use crate::catalog::Catalog;
use crate::database::Snapshot;
use crate::types::{Error, Result, SqlState};

/// What is kept between BEGIN and its end. The changes themselves are in the session's snapshot.
pub(super) struct Transaction {
    /// The settings that ROLLBACK brings back.
    configuration: Configuration,
    /// Those that COMMIT keeps: the ones without the effect of SET LOCAL.
    pub lasting: Configuration,
    pub now: i64,
    pub deferral: Rc<RefCell<Deferral>>,
    savepoints: Vec<Savepoint>,
    /// Whether an error has left it waiting for ROLLBACK.
    has_failed: bool,
    /// Whether a statement has read or written. REPEATABLE READ keeps the snapshot of the first that does.
    pub has_snapshot: bool,
}

/// A snapshot shares all that has not changed since, so a savepoint costs next to nothing.
#[derive(Clone)]
struct Savepoint {
    name: String,
    snapshot: Snapshot,
    configuration: Configuration,
    lasting: Configuration,
    deferral: Deferral,
    locks: usize,
}

impl Transaction {
    pub fn has_savepoints(&self) -> bool {
        !self.savepoints.is_empty()
    }

    fn find(&self, name: &Name) -> Result<usize> {
        let missing = || Error::new(SqlState(*b"3B001"), format!("savepoint \"{}\" does not exist", name.text));
        self.savepoints.iter().rposition(|savepoint| savepoint.name == name.text).ok_or_else(missing)
    }
}

fn block<'a>(transaction: &'a mut Option<Transaction>, command: &str) -> Result<&'a mut Transaction> {
    transaction
        .as_mut()
        .ok_or_else(|| Error::new(SqlState(*b"25P01"), format!("{command} can only be used in transaction blocks")))
}

impl Task<'_> {
    pub(super) fn begin(&mut self, modes: TransactionModes) {
        let session = &mut *self.session;
        if session.transaction.is_some() {
            return self.notice("there is already a transaction in progress");
        }
        let (configuration, lasting) = (session.configuration.clone(), session.configuration.clone());
        session.transaction = Some(Transaction {
            configuration,
            lasting,
            now: self.environment.now,
            deferral: Rc::default(),
            savepoints: Vec::new(),
            has_failed: false,
            has_snapshot: false,
        });
        session.configuration.set_modes(modes);
        session.executor.shards().begin_block();
    }

    pub(super) fn set_transaction(&mut self, modes: TransactionModes) {
        match self.session.transaction {
            Some(_) => self.session.configuration.set_modes(modes),
            None => self.notice("SET TRANSACTION can only be used in transaction blocks"),
        }
    }

    pub(super) async fn set_constraints(&mut self, names: &[QualifiedName], deferred: bool) -> Result<()> {
        let Some(Transaction { deferral, .. }) = &self.session.transaction else {
            self.notice("SET CONSTRAINTS can only be used in transaction blocks");
            return Ok(());
        };
        if names.is_empty() {
            deferral.borrow_mut().modes.clear();
            deferral.borrow_mut().modes.insert(None, deferred);
        }
        for name in names {
            deferral.borrow_mut().modes.insert(Some(name.text.clone()), deferred);
        }
        Deferral::settle(deferral, false, self.session.catalog(), &self.session.executor).await
    }

    pub(super) fn savepoint(&mut self, name: &Name) -> Result<()> {
        let locks = self.session.lock_count();
        let Session { transaction, snapshot, configuration, .. } = &mut *self.session;
        let Transaction { savepoints, lasting, deferral, .. } = block(transaction, "SAVEPOINT")?;
        savepoints.push(Savepoint {
            name: name.text.clone(),
            snapshot: snapshot.clone(),
            configuration: configuration.clone(),
            lasting: lasting.clone(),
            deferral: deferral.borrow().clone(),
            locks,
        });
        Ok(())
    }

    pub(super) fn release(&mut self, name: &Name) -> Result<()> {
        let transaction = block(&mut self.session.transaction, "RELEASE SAVEPOINT")?;
        transaction.savepoints.truncate(transaction.find(name)?);
        Ok(())
    }

    pub(super) fn roll_back_to(&mut self, name: &Name) -> Result<()> {
        let session = &mut *self.session;
        let transaction = block(&mut session.transaction, "ROLLBACK TO SAVEPOINT")?;
        let place = transaction.find(name)?;
        transaction.savepoints.truncate(place + 1);
        let Savepoint { snapshot, configuration, lasting, deferral, locks, .. } = transaction.savepoints[place].clone();
        session.executor.shards().defer(session.snapshot.catalog.changed());
        (transaction.lasting, transaction.deferral, transaction.has_failed) =
            (lasting, Rc::new(deferral.into()), false);
        (session.snapshot, session.configuration, self.record.has_effects) = (snapshot, configuration, true);
        session.release_locks_after(locks);
        Ok(())
    }

    pub(super) fn check_not_failed(&self, statement: &Statement) -> Result<()> {
        let is_way_out = matches!(statement, Statement::Commit | Statement::Rollback | Statement::RollbackTo(_));
        if self.session.transaction.as_ref().is_some_and(|transaction| transaction.has_failed) && !is_way_out {
            let message = "current transaction is aborted, commands ignored until end of transaction block";
            return Err(Error::new(SqlState(*b"25P02"), message).with_hint("Use ROLLBACK TO SAVEPOINT, or ROLLBACK."));
        }
        Ok(())
    }

    pub(super) fn check_not_read_only(&self) -> Result<()> {
        if self.session.configuration.is_read_only() {
            bail!(READ_ONLY_SQL_TRANSACTION, "cannot execute {} in a read-only transaction", self.record.command);
        }
        Ok(())
    }

    /// The shards that the transaction has read are told first, which is this statement's time.
    pub(super) async fn end(&mut self, mut commits: bool) -> Result<()> {
        match &mut self.session.transaction {
            None => self.notice("there is no transaction in progress"),
            Some(transaction) if transaction.has_failed => (commits, self.record.command) = (false, "ROLLBACK".into()),
            Some(transaction) if commits => {
                // A failure from here on ends the transaction.
                transaction.savepoints.clear();
                Deferral::settle(&transaction.deferral, true, &self.session.snapshot.catalog, &self.session.executor)
                    .await?;
            }
            Some(_) => {}
        }
        if !commits {
            self.end_on_shards(false).await?;
            self.record.has_effects = self.session.roll_back();
            return Ok(());
        }
        let changed = self.commit_on_shards(self.session.catalog().clone()).await?;
        let session = &mut *self.session;
        session.flush_log(&changed).await;
        session.commit(changed)?;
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
        let tables = changed.take_recent();
        self.check_unlocked(&changed, &tables)?;
        if std::mem::take(&mut self.has_own_block) {
            changed = self.commit_on_shards(changed).await?;
        }
        if self.session.transaction.is_none() {
            self.session.flush_log(&changed).await;
        }
        self.stop_clock();
        self.session.executor.shards().load_changes(&mut changed, tables).await?;
        self.keep(changed)
    }
}

impl Session {
    /// Chooses what the next statement sees.
    pub(super) fn take_snapshot(&mut self) -> Result<()> {
        let unseen = self.tables_with_snapshots();
        if self.transaction.as_ref().is_some_and(|it| it.has_snapshot) && self.configuration.repeats_reads() {
            return Ok(());
        }
        self.database.refresh(&mut self.snapshot, &unseen)
    }

    pub(super) fn commit(&mut self, mut changed: Catalog) -> Result<()> {
        changed.end_transaction(&self.configuration.connection.temporary_schema)?;
        self.database.commit(&changed)?;
        self.note_commit();
        self.snapshot = self.database.snapshot();
        Ok(())
    }

    /// After an error, a transaction waits for ROLLBACK TO if it has a savepoint. Tells if it was rolled back instead.
    pub(super) fn fail(&mut self) -> bool {
        let waiting = self.transaction.as_mut().filter(|transaction| transaction.has_savepoints());
        waiting.map(|transaction| transaction.has_failed = true).is_none() && self.roll_back()
    }

    /// Whether there was a transaction to roll back.
    fn roll_back(&mut self) -> bool {
        let Some(Transaction { configuration, .. }) = self.transaction.take() else { return false };
        self.executor.shards().abandon_block();
        self.executor.shards().defer(self.catalog().changed());
        (self.snapshot, self.configuration) = (self.database.snapshot(), configuration);
        true
    }
}
