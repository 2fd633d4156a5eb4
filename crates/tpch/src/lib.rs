//! TPC-H for fanin: its tables as CSV, a script that loads them, and its 22 queries.
//!
//! Rows and query templates come from the `tpchgen` crate. Generation needs a text pool of 300 MiB, so in a browser
//! this crate is a wasm module of its own, in a worker that is thrown away afterwards.
//!
//! TPC-H is a trademark of the Transaction Processing Performance Council. Times taken with this data are not TPC-H
//! results.

mod queries;
mod script;
mod table;

pub use queries::{QUERIES, query};
pub use script::setup_script;
pub use table::{PREFIX, TableFile, parse_scale};
