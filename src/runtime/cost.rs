//! What work costs on the virtual clock.
//!
//! The figures are round numbers of the size that fanin's own loops and a browser's messages have on a laptop.
//! They describe fanin, not PostgreSQL, which spends far longer on a row.

use std::time::Duration;

/// A kind of work. Each says what its unit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Parsing and planning a statement.
    Statement,
    /// One node handing up one batch.
    Batch,
    /// One operator or function applied to one row.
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
            Work::Batch => 500_000,
            Work::Expression => 1_000,
            Work::Copy => 2_000,
            Work::Accumulate => 1_000,
            Work::HashProbe => 8_000,
            Work::HashInsert => 15_000,
            Work::Compare => 4_000,
            Work::Message => 8_000_000,
            Work::RingMessage => 3_000_000,
            Work::Byte => 500,
        }
    }

    pub fn cost(self, units: u64) -> Duration {
        Duration::from_nanos(self.picoseconds().saturating_mul(units) / 1000)
    }
}
