//! The executor: one operator a file, each inside the same [`Node`] wrapper.
//!
//! Start with `operator`, then read `append` and `gather`. No operator spawns a task, reads a clock or knows its
//! platform, so the same code runs on real workers and sockets and on simulated ones.

mod append;
mod build;
mod context;
mod cte;
mod executor;
mod foreign_scan;
mod gather;
mod init_plan;
mod limit;
mod node;
mod operator;
mod partitions;
mod profile;
mod remote;
mod result;
mod scan;
mod shape;
mod statement;

pub(crate) use build::{Role, build};
pub(crate) use context::{Context, Site};
pub use executor::Executor;
pub(crate) use node::Node;
pub(crate) use operator::{Answer, Changed, Operator};
pub(crate) use profile::Profile;
pub(crate) use scan::Tables;
pub use statement::{Execution, Measurements};
