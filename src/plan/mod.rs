//! Plans as plain data: the logical one that the binder writes, and the physical one that the executor runs.

mod flow;
pub mod logical;
mod parameters;
mod physical;
mod pruning;
mod scale;
pub(crate) mod value_set;

pub use flow::Flow;
pub(crate) use parameters::call_expressions;
pub use parameters::work_table_parameter;
pub use physical::*;
pub(crate) use pruning::matching_partitions;
pub use pruning::{Pruning, PruningStep};
pub use scale::Scale;
