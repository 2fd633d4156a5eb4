//! Answers "how should I shard this?" by running a workload on several layouts of a database.
//!
//! [`advise`] reads the `workload`, runs it on one machine, lets `search` propose layouts from what it saw, and gives
//! the likeliest a `trial`. The [`Advice`] ranks them, and [`report`] writes it out.
//!
//! The advisor has no engine of its own. It sends scripts to a [`Database`], as any other client would.

pub mod advice;
mod comparison;
mod database;
mod findings;
mod layout;
mod question;
pub mod report;
mod schema;
mod script;
mod search;
mod sql;
mod study;
mod trial;
mod tried;
mod workload;

pub use advice::Advice;
pub use comparison::{Listener, advise};
pub use database::{Database, Keep, Outcome, Result, Stop};
pub use question::{Cluster, File, Protocol, Question};
pub use workload::MAX_FILE_BYTES;
