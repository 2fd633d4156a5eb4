//! The native integration tests. They are one binary, since each binary costs a link.

mod command;
#[path = "../contract/mod.rs"]
mod contract;
mod differential;
mod expressions;
mod faults;
mod gather;
mod protocols;
mod real_servers;
mod golden;
mod serve;
mod support;
mod transports;
mod forced_parallel;
mod tpch;
mod operators;
