//! The coordinator's side of its shards.
//!
//! `shards` and `link` last as long as the session. `transaction` and `connection` last for one statement.

mod commit;
mod connection;
mod design;
mod errand;
mod estimates;
mod keeper;
mod link;
mod log;
mod network;
mod outgoing;
mod protocol;
mod shard;
mod shards;
mod tail;
mod transaction;
mod trip;

pub use commit::{CommitWatcher, Ending};
pub use connection::Connection;
pub use errand::Errand;
pub use network::Cargo;
pub use outgoing::{Outgoing, Tally};
pub use protocol::Demand;
pub use shards::Shards;
pub use transaction::Transaction;
pub use trip::{Inbox, injected_fault};
