//! The data structures behind the operators: tables of keys, accumulators, sorting and merging.
//!
//! They work on whole columns and know nothing of plans, clocks or budgets. Long work comes in steps, and whatever
//! grows can say how large it is, so that an operator can yield and reserve memory in between.
//!
//! Operators are compiled for size. A loop that has one caller is marked `inline(never)`, or it would be compiled so too.

pub mod accumulate;
mod compare;
pub mod index;
mod join_table;
mod keys;
mod merge;
mod pairs;
mod quicksort;
mod route;
mod sort;
#[cfg(test)]
mod testing;
mod unnest;
pub mod window;

pub use compare::{Order, compare_cells, compare_rows, mark_changes};
pub use join_table::{JoinTable, JoinTableBuilder, Matches, Span};
pub use keys::{Inserted, KeyFilter, KeyTable};
pub use merge::Merger;
pub use pairs::{Pairs, Progress, gather};
pub use quicksort::quicksort;
pub use route::{Ranges, route};
pub use sort::{Sorter, Threshold, sort_rows};
pub use unnest::{Unnested, unnest};
