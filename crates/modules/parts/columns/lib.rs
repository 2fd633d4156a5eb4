//! The layers that compute on columns, which are compiled for speed.

pub use fanin_model as model;

#[path = "../../../../src/types/mod.rs"]
pub mod types;

#[path = "../../../../src/batch/mod.rs"]
pub mod batch;

#[path = "../../../../src/expr/mod.rs"]
pub mod expr;

#[path = "../../../../src/storage/mod.rs"]
pub mod storage;

#[path = "../../../../src/kernel/mod.rs"]
pub mod kernel;
