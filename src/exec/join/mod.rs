//! The three joins. Each finds, in its own way, the inner rows that an outer row may match; `joiner` does the rest.

mod hash;
mod joiner;
mod merge;
mod nested_loop;
mod picks;
mod unknown;

pub(super) use hash::{Hash, HashJoin};
pub(super) use merge::MergeJoin;
pub(super) use nested_loop::NestedLoop;
pub(super) use unknown::InnerKeys;

const OUTER: usize = 0;
const INNER: usize = 1;
