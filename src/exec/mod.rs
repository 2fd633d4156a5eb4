//! The executor: one operator a file, each inside the same [`Node`] wrapper.
//!
//! Start with `operator`, then read `append` and `gather`. No operator spawns a task, reads a clock or knows its
//! platform, so the same code runs on real workers and sockets and on simulated ones.

mod aggregate;
mod append;
mod build;
mod context;
mod cte;
mod distinct;
mod exchange;
mod executor;
mod expressions;
mod foreign_scan;
mod gather;
mod incremental_sort;
mod index_scan;
mod init_plan;
mod join;
mod late;
mod limit;
mod materialize;
mod memoize;
mod merge_append;
mod node;
mod operator;
mod partitions;
mod peers;
mod profile;
mod project_set;
mod recursive_union;
mod remote;
mod result;
mod row_log;
mod rows;
mod runtime_filter;
mod scan;
mod series;
mod set_op;
mod shape;
mod skipping;
mod sort;
mod stages;
mod statement;
mod sub_plan;
mod unique;
mod values;
mod wait_set;
mod window;
mod work;

pub(crate) use build::{Role, build};
pub(crate) use context::{Context, NodeContext};
pub use executor::Executor;
pub(crate) use node::Node;
pub(crate) use operator::{Answer, Changed, Operator};
pub(crate) use peers::{Mailbox, Peers};
pub(crate) use profile::Profile;
pub use remote::{CommitWatcher, Ending, Errand, Outgoing, Tally, injected_fault};
pub use row_log::{LoggedRow, MOST_STEPS};
pub(crate) use scan::Tables;
pub use statement::{Execution, Measurements};
pub(crate) use work::{Meters, charge_queue};
