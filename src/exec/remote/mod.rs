//! The coordinator's side of its shards.
//!
//! `shards` and `link` last as long as the session. `transaction` and `connection` last for one statement.

mod connection;
mod design;
mod estimates;
mod link;
mod log;
mod network;
mod protocol;
mod shards;
mod transaction;
mod trip;

pub use connection::Connection;
pub use protocol::Demand;
pub use shards::Shards;
pub use transaction::Transaction;
pub use trip::{Inbox, injected_fault};
