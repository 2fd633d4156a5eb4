//! The native integration tests. They are one binary, since each binary costs a link.

mod command;
#[path = "../contract/mod.rs"]
mod contract;
mod serve;
mod transports;
