//! The committed state that sessions share.
//!
//! A session works on a snapshot, which nobody else sees. To commit is to write the objects that it changed into the
//! database, so two sessions that write different tables never disturb each other. The sessions of a workload also
//! lock the rows that they write, and so can change one table together. Of any other two that have changed one table,
//! the first to commit wins, and the other gets error 40001.

mod locks;

use std::cell::{Cell, RefCell};

pub use locks::{Lock, Locks, Mode, Owner};

use crate::catalog::{Catalog, ObjectId};
use crate::types::Result;

pub struct Database {
    committed: RefCell<Catalog>,
    commits: Cell<u64>,
    pub locks: Locks,
}

/// The database as one session sees it: some committed version, and the session's own changes on top.
#[derive(Clone)]
pub struct Snapshot {
    pub catalog: Catalog,
    /// How many commits it has seen.
    pub commits: u64,
}

impl Default for Database {
    /// It holds only the schema `public`.
    fn default() -> Database {
        let database = Database { committed: RefCell::default(), commits: Cell::new(0), locks: Locks::default() };
        let mut first = database.snapshot().catalog;
        first.add_schema("public");
        database.commit(&first).expect("nobody else has committed yet");
        database
    }
}

impl Database {
    /// Another database that begins as this one is now.
    pub fn branch(&self) -> Database {
        Database { committed: self.committed.clone(), commits: self.commits.clone(), locks: Locks::default() }
    }

    /// Makes this one what a branch of it has become.
    pub fn catch_up_with(&self, branch: &Database) {
        self.committed.replace(branch.committed.borrow().clone());
        self.commits.set(branch.commits.get());
    }

    pub fn commits(&self) -> u64 {
        self.commits.get()
    }

    /// It takes constant time, however large the database is.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { catalog: self.committed.borrow().clone(), commits: self.commits.get() }
    }

    /// Lets a snapshot see what others have committed since it was taken, as READ COMMITTED does for each statement.
    /// Their changes to the tables in `unseen` stay out of sight.
    pub fn refresh(&self, snapshot: &mut Snapshot, unseen: &[ObjectId]) -> Result<()> {
        if snapshot.commits != self.commits.get() {
            let catalog = self.committed.borrow().with_changes_of(&snapshot.catalog, Some(unseen))?;
            *snapshot = Snapshot { catalog, commits: self.commits.get() };
        }
        Ok(())
    }

    /// Makes all of a snapshot's changes, or none of them.
    pub fn commit(&self, changed: &Catalog) -> Result<()> {
        if changed.changed().next().is_none() {
            return Ok(());
        }
        let merged = self.committed.borrow().with_changes_of(changed, None)?;
        self.committed.replace(merged);
        self.commits.set(self.commits.get() + 1);
        Ok(())
    }
}
