//! Rows that a shard holds. The coordinator has only a ticket for each group, and the shard frees the group when the
//! last snapshot with that ticket is dropped. So a rollback or a savepoint covers the whole cluster.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::ComputedKey;
use crate::batch::Batch;
use crate::types::{Error, Result};

/// Databases may share their shards' process, so no two deposits of this process have one ticket.
static LAST_TICKET: AtomicU64 = AtomicU64::new(0);

/// A table and its parent are sampled apart, so a group may be glimpsed in a few ways.
const MOST_GLIMPSES: usize = 4;

/// The rows of a deposit, less some.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    pub ticket: u64,
    pub deleted: Vec<u32>,
}

/// What a shard does with its rows, apart from queries. Both ends run the same build.
#[derive(Serialize, Deserialize)]
pub enum DepotRequest {
    /// Carries the rows. This and the next two get no reply.
    Keep {
        ticket: u64,
    },
    Merge {
        ticket: u64,
        parts: Vec<Version>,
        positions: Option<Vec<usize>>,
    },
    Free {
        ticket: u64,
    },
    /// Only asks for a reply, which shows that all before it is done.
    Sync,
    /// Some rows, or all.
    Take {
        ticket: u64,
        rows: Option<Vec<u32>>,
    },
    /// Carries keys. Each row of the reply is a match: a place in `groups`, a row there, and the number of the key.
    Find {
        key: ComputedKey,
        groups: Vec<Version>,
        are_distinct: bool,
    },
    /// Computes the keys of added rows. If they must be unique, the reply has one that is not.
    Check {
        key: ComputedKey,
        is_unique: bool,
        existing: Vec<Version>,
        added: Vec<Version>,
    },
}

/// The way to a shard's rows.
#[async_trait(?Send)]
pub trait Keeper {
    /// Sends a request that gets no reply.
    fn tell(&self, request: &DepotRequest, rows: Option<&Batch>) -> Result<()>;

    async fn ask(&self, request: &DepotRequest, rows: Option<&Batch>) -> Result<Option<Batch>>;

    /// Waits until the shard has done all that it was told.
    async fn settle(&self) -> Result<()>;

    /// The same, but only if many bytes are on their way.
    async fn await_credit(&self) -> Result<()>;

    /// Fails if the shard has no room for so many more bytes.
    fn check_room(&self, bytes: u64) -> Result<()>;

    fn count_bytes(&self, change: i64);

    fn has_failed(&self) -> bool;
}

pub struct Deposit {
    pub ticket: u64,
    pub keeper: Rc<dyn Keeper>,
    pub(super) bytes: u64,
    /// The few rows that the planner has sampled, by their numbers.
    glimpses: RefCell<Vec<(Vec<u32>, Batch)>>,
}

impl Deposit {
    pub(super) fn new(keeper: &Rc<dyn Keeper>, bytes: u64) -> Result<Deposit> {
        keeper.check_room(bytes).map(|()| Deposit::in_exchange(keeper, bytes))
    }

    /// It needs no room, since it replaces others. A shard that is full must be able to delete.
    pub(super) fn in_exchange(keeper: &Rc<dyn Keeper>, bytes: u64) -> Deposit {
        keeper.count_bytes(bytes as i64);
        let ticket = LAST_TICKET.fetch_add(1, Ordering::Relaxed);
        Deposit { ticket, keeper: keeper.clone(), bytes, glimpses: RefCell::default() }
    }

    pub(super) async fn take(&self, rows: Option<Vec<u32>>) -> Result<Batch> {
        let rows = self.keeper.ask(&DepotRequest::Take { ticket: self.ticket, rows }, None).await?;
        rows.ok_or_else(|| Error::internal("a shard has sent no rows"))
    }

    /// These rows, if they have been fetched for the planner, which cannot wait for them.
    pub fn glimpse(&self, rows: &[u32]) -> Option<Batch> {
        self.glimpses.borrow().iter().find(|(known, _)| known == rows).map(|(_, batch)| batch.clone())
    }

    pub async fn fetch_glimpse(&self, rows: Vec<u32>) -> Result<()> {
        if self.glimpse(&rows).is_none() {
            let batch = self.take(Some(rows.clone())).await?;
            let mut glimpses = self.glimpses.borrow_mut();
            glimpses.truncate(MOST_GLIMPSES - 1);
            glimpses.insert(0, (rows, batch));
        }
        Ok(())
    }
}

impl Drop for Deposit {
    fn drop(&mut self) {
        self.keeper.count_bytes(-(self.bytes as i64));
        // If the shard is lost, so are the rows.
        let _ = self.keeper.tell(&DepotRequest::Free { ticket: self.ticket }, None);
    }
}

impl fmt::Debug for Deposit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.ticket.fmt(out)
    }
}
