//! pgbench's script language and its options. Nothing here knows a database or a clock.
//!
//! A [`Script`] is read once. Each client then steps through it with a [`State`] of its own, and is told what to do.
//!
//! ```
//! use fanin_pgbench::{Action, Script, State};
//!
//! let script = Script::read("\\set id 6 * 7\nSELECT :id;").unwrap();
//! let action = State::new(0).step(&script, &mut 0).unwrap();
//! assert!(matches!(action, Some(Action::Send { sql, .. }) if sql == "SELECT 42"));
//! ```

mod distribution;
mod evaluate;
mod expression;
mod options;
mod script;
mod state;
mod value;

pub use distribution::{normal, unit};
pub use options::{Length, Options};
pub use script::{Capture, Flaw, Script};
pub use state::{Action, State};

/// An error is its message.
type Result<T> = std::result::Result<T, String>;
