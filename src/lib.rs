//! A SQL executor that you can watch.
//!
//! An [`Engine`] is a database. It runs PostgreSQL scripts on a real or a virtual [clock](model::Clock), and gives a
//! [record](model::Record) of each statement: its rows, its plan, and a trace of who worked and who waited.
//!
//! ```
//! use std::{future::pending, rc::Rc};
//!
//! use fanin::{Engine, host::native::NativeHost, model::Clock};
//!
//! let mut engine = Engine::new(Rc::new(NativeHost::default()), Clock::Virtual, 0);
//! let mut records = Vec::new();
//! futures::executor::block_on(engine.run("SELECT 6 * 7", &mut records, Box::pin(pending()))).unwrap();
//! assert_eq!(records[0].rows, [[Some("42".to_owned())]]);
//! ```
//!
//! `docs/internals/architecture.md` follows one query through the source.

#![warn(missing_docs)]

pub use fanin_model as model;
pub use host::engine::Engine;

// The layers, from the bottom up. Each imports only from those before it, which `tests/engine/layers.rs` checks.
// The hidden ones are public for the command, the tests and the fuzzers, and may change in any release.

#[doc(hidden)]
pub mod types;

#[doc(hidden)]
pub mod batch;

mod expr;

mod storage;

mod kernel;

mod catalog;

mod plan;

mod sql;

mod planner;

#[doc(hidden)]
pub mod wire;

#[doc(hidden)]
pub mod runtime;

mod exec;

mod worker;

#[doc(hidden)]
pub mod database;

#[doc(hidden)]
pub mod session;

mod shard;

mod workload;

pub mod scenario;

pub mod host;
