//! The committed state that sessions share.
//!
//! A session works on a snapshot, which nobody else sees. To commit is to write the objects that it changed into the
//! database, so two sessions that write different tables never disturb each other. Where both have changed one table,
//! the first to commit wins, and the other gets error 40001.

use std::cell::{Cell, RefCell};

use crate::catalog::Catalog;
use crate::types::Result;

#[derive(Clone)]
pub struct Database {
    committed: RefCell<Catalog>,
    commits: Cell<u64>,
}

/// The database as one session sees it: some committed version, and the session's own changes on top.
#[derive(Clone)]
pub struct Snapshot {
    pub catalog: Catalog,
    /// How many commits it has seen.
    commits: u64,
}

impl Default for Database {
    /// It holds only the schema `public`.
    fn default() -> Database {
        let database = Database { committed: RefCell::default(), commits: Cell::new(0) };
        let mut first = database.snapshot().catalog;
        first.add_schema("public");
        database.commit(&first).expect("nobody else has committed yet");
        database
    }
}

impl Database {
    /// It takes constant time, however large the database is.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { catalog: self.committed.borrow().clone(), commits: self.commits.get() }
    }

    /// Lets a snapshot see what others have committed since it was taken, as READ COMMITTED does for each statement.
    pub fn refresh(&self, snapshot: &mut Snapshot) -> Result<()> {
        if snapshot.commits != self.commits.get() {
            let catalog = self.committed.borrow().with_changes_of(&snapshot.catalog, true)?;
            *snapshot = Snapshot { catalog, commits: self.commits.get() };
        }
        Ok(())
    }

    /// Makes all of a snapshot's changes, or none of them.
    pub fn commit(&self, changed: &Catalog) -> Result<()> {
        let merged = self.committed.borrow().with_changes_of(changed, false)?;
        self.committed.replace(merged);
        self.commits.set(self.commits.get() + 1);
        Ok(())
    }
}
