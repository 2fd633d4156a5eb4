//! Plans as plain data: the logical one that the binder writes, and the physical one that the executor runs.

pub mod logical;
mod parameters;
mod physical;

pub use physical::*;
