//! Says what the runs mean.

pub mod cause;
pub mod citus;
pub mod consequences;
pub mod verdict;
