//! What work costs on the virtual clock.
//!
//! The figures describe fanin in Chromium, not PostgreSQL, which spends far longer on a row. Those for rows and joins
//! are a least-squares fit, rounded, to the logarithms of measured times: the operator queries, and TPC-H at scales 0.1
//! and 1. `./dev bench costs` shows how well they hold.

use std::time::Duration;

/// A kind of work. Each says what its unit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Parsing and planning a statement.
    Statement,
    /// Planning one join: sampling its inputs, and searching the orders.
    Join,
    /// One node handing up one batch.
    Batch,
    /// One operator or function applied to one row. Scenarios made from pasted plans count on this figure.
    Expression,
    /// One value made, copied or moved.
    Copy,
    /// One row added to one aggregate.
    Accumulate,
    /// One row looked up in a hash table.
    HashProbe,
    /// One row put in a hash table.
    HashInsert,
    /// One comparison of two rows, in a sort, a merge or an index.
    Compare,
    /// One message sent, or one received.
    Message,
    /// One message written to a ring in shared memory, or one read.
    RingMessage,
    /// One byte written to a message, or read from one.
    Byte,
}

impl Work {
    fn picoseconds(self) -> u64 {
        match self {
            Work::Statement => 50_000_000,
            Work::Join => 1_000_000_000,
            Work::Batch => 500_000,
            Work::Expression => 2_000,
            Work::Copy => 6_000,
            Work::Accumulate => 1_000,
            Work::HashProbe => 5_000,
            Work::HashInsert => 30_000,
            Work::Compare => 10_000,
            Work::Message => 8_000_000,
            Work::RingMessage => 3_000_000,
            Work::Byte => 500,
        }
    }

    pub fn cost(self, units: u64) -> Duration {
        Duration::from_nanos(self.picoseconds().saturating_mul(units) / 1000)
    }
}
