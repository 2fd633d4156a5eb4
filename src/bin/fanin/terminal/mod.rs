//! What the user sees and presses while a script runs.

pub mod interrupt;
pub mod printer;
pub mod progress;
pub mod report;
mod timeline;
