//! The native integration tests. They are one binary, since each binary costs a link.

mod command;
#[path = "../contract/mod.rs"]
mod contract;
mod differential;
mod expressions;
mod faults;
mod forced_parallel;
mod gather;
mod golden;
mod operators;
mod planner;
mod protocols;
mod real_servers;
mod serve;
mod sql;
mod support;
mod tpch;
mod transports;
