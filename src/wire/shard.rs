//! What a coordinator and a shard say to each other. Each request gets one reply.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::catalog::Growth;
pub use crate::catalog::{ColumnStatistics, Statistics};
use crate::storage::Version;
use crate::types::{Error, Type, Value};

/// The commands that postgres_fdw sends, and a few of fanin's own, such as those that load a simulated shard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Has a real server signed in to, so that the handshake is no part of a query's time.
    Connect,
    Start,
    Declare {
        cursor: u32,
        sql: String,
        parameters: Vec<(Value, Type)>,
        /// What a real server's text is read as.
        types: Vec<Type>,
    },
    /// The reply carries the rows, unless there are none.
    Fetch {
        cursor: u32,
        rows: u32,
    },
    Close {
        cursor: u32,
    },
    /// Closes a cursor, and lets the shard answer its earlier FETCHes with no rows. PostgreSQL has no such command.
    Cancel {
        cursor: u32,
    },
    Commit,
    Abort,
    /// Carries a row group, for the next `Store` to name.
    Group {
        id: u64,
    },
    /// Creates or replaces a table, out of groups that it had before and groups just sent.
    Store {
        table: String,
        columns: Vec<(String, Type)>,
        groups: Vec<u64>,
    },
    Drop {
        table: String,
    },
    /// The schema of the next `Store`, `Drop` or `Describe`, which is otherwise `public`.
    Schema {
        name: String,
    },
    /// Has a simulated shard work at its coordinator's prices, and tells it which of its tables are samples.
    Simulate {
        prices: Vec<f64>,
        row_time: Duration,
        samples: Vec<([String; 2], Growth)>,
    },
    /// Replaces what the planner knows of a table. That lasts for as long as the table keeps its columns.
    Describe {
        table: String,
        /// A CREATE INDEX for each.
        indexes: Vec<String>,
        statistics: Option<Statistics>,
        awaits_vacuum: bool,
    },
    /// The reply carries one row of four `float8`s: the query's startup cost, total cost, rows and width.
    Explain {
        sql: String,
    },
    /// A whole UPDATE or DELETE. The shard finds its rows with `sql`, and pays for changing each. The reply carries
    /// them, since it is the coordinator that decides which versions of the rows a snapshot sees.
    Modify {
        command: WriteCommand,
        cursor: u32,
        sql: String,
        parameters: Vec<(Value, Type)>,
        row_ns: f64,
    },
    /// Any other command of a write. On the virtual clock, one may stand for a run of them.
    Write {
        command: WriteCommand,
        work_ns: f64,
    },
    /// Like `Group`, for rows from an exchange, which the shard pays to take in.
    Receive {
        id: u64,
        work_ns: f64,
    },
    /// Like `Store`, for such rows. The table lasts until the transaction ends.
    Collect {
        table: String,
        columns: Vec<(String, Type)>,
        groups: Vec<u64>,
        growth: Option<Growth>,
    },
    /// Like `Group`, for new versions of groups that the table has or was just sent: an id, an origin and the deleted rows.
    Mark {
        groups: Vec<(u64, u64, Vec<u32>)>,
    },
    /// Like `Group`, for groups that the shard owns, by their ids.
    Claim {
        groups: Vec<(u64, Version)>,
    },
    /// Turns the link into one for [`DepotRequest`](crate::storage::DepotRequest)s. Only a host's own shards allow it.
    OpenDepot,
    /// Neither this nor the next request gets a reply, or costs any time. Only a simulated link allows it.
    Quietly,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum WriteCommand {
    Prepare,
    Insert,
    Update,
    Delete,
    Deallocate,
    PrepareTransaction,
    CommitPrepared,
    RollbackPrepared,
}

impl Request {
    pub fn command(&self) -> &'static str {
        match self {
            Request::Connect => "CONNECT",
            Request::Start => "START",
            Request::Declare { .. } => "DECLARE",
            Request::Fetch { .. } => "FETCH",
            Request::Close { .. } => "CLOSE",
            Request::Cancel { .. } => "CANCEL",
            Request::Commit => "COMMIT",
            Request::Abort => "ABORT",
            Request::Group { .. } | Request::Schema { .. } | Request::Store { .. } => "COPY",
            Request::Mark { .. } | Request::Claim { .. } | Request::OpenDepot | Request::Quietly => "COPY",
            Request::Receive { .. } | Request::Collect { .. } => "RECEIVE",
            Request::Simulate { .. } => "SET",
            Request::Drop { .. } => "DROP",
            Request::Describe { .. } => "ANALYZE",
            Request::Explain { .. } => "EXPLAIN",
            Request::Modify { command, .. } | Request::Write { command, .. } => match command {
                WriteCommand::Prepare => "PREPARE",
                WriteCommand::Insert => "INSERT",
                WriteCommand::Update => "UPDATE",
                WriteCommand::Delete => "DELETE",
                WriteCommand::Deallocate => "DEALLOCATE",
                WriteCommand::PrepareTransaction => "PREPARE TRANSACTION",
                WriteCommand::CommitPrepared => "COMMIT PREPARED",
                WriteCommand::RollbackPrepared => "ROLLBACK PREPARED",
            },
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub error: Option<Error>,
    /// How long the shard worked on the request.
    pub busy: Duration,
}
