//! The only code that knows a platform: a simulator, a browser, or an operating system.

#[cfg(target_arch = "wasm32")]
pub mod browser;
pub mod engine;
#[cfg(not(target_arch = "wasm32"))]
pub mod native;
pub mod sim;
mod timers;
mod trunk;
