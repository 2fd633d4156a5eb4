//! The coordinator's side of its shards.

mod connection;
mod network;
mod shards;
mod transaction;

pub use connection::{Connection, Inbox};
pub use shards::Shards;
pub use transaction::Transaction;
