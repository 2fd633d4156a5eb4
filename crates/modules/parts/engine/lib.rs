//! The layers that spend their time on batches and not on rows, which are compiled for size.

pub use fanin_model as model;
pub use fanin_part_columns::{bail, batch, types};
use fanin_part_columns::{expr, kernel, storage};
pub use host::engine::Engine;

#[path = "../../../../src/catalog/mod.rs"]
mod catalog;

#[path = "../../../../src/plan/mod.rs"]
mod plan;

#[path = "../../../../src/sql/mod.rs"]
mod sql;

#[path = "../../../../src/planner/mod.rs"]
mod planner;

#[path = "../../../../src/wire/mod.rs"]
pub mod wire;

#[path = "../../../../src/runtime/mod.rs"]
pub mod runtime;

#[path = "../../../../src/exec/mod.rs"]
mod exec;

#[path = "../../../../src/worker/mod.rs"]
mod worker;

#[path = "../../../../src/database/mod.rs"]
pub mod database;

#[path = "../../../../src/session/mod.rs"]
pub mod session;

#[path = "../../../../src/shard/mod.rs"]
mod shard;

#[path = "../../../../src/workload/mod.rs"]
mod workload;

#[path = "../../../../src/scenario/mod.rs"]
pub mod scenario;

#[path = "../../../../src/host/mod.rs"]
pub mod host;
