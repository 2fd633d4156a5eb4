//! The only code that knows a platform: a simulator, a browser, or an operating system.

#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod browser;
pub(crate) mod engine;
mod mux;
#[cfg(not(target_arch = "wasm32"))]
pub mod native;
#[doc(hidden)]
pub mod sim;
mod timers;

#[doc(hidden)]
pub use mux::{Content, Packet};
