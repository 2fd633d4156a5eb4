//! A SQL executor that you can watch.
//!
//! The modules are layers, listed from the bottom up; each imports only from those before it.
//! `docs/architecture.md` follows one query through them.

pub use fanin_model as model;

pub mod types;

pub mod batch;

pub mod expr;

pub mod storage;

pub mod catalog;

pub mod kernel;

pub mod plan;

pub mod sql;

pub mod planner;

pub mod wire;

pub mod runtime;

pub mod exec;

pub mod worker;

pub mod session;

pub mod shard;

pub mod scenario;

pub mod host;

pub use host::engine::Engine;
