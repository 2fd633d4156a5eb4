//! The native integration tests. They are one binary, since each binary costs a link.

mod command;
#[path = "../contract/mod.rs"]
mod contract;
mod corners;
mod critical_path;
mod crowd;
mod differential;
mod explain;
mod expressions;
mod faults;
mod forced_parallel;
mod fuzzed;
mod gather;
mod golden;
mod grammar;
mod imports;
mod includes;
mod layers;
mod lessons;
mod operators;
mod own_database;
mod parallel_joins;
mod planner;
mod postgres_fdw;
mod postgres_plans;
mod prices;
mod protocols;
mod real_servers;
mod serve;
mod sessions;
mod sql;
mod support;
mod sweeps;
mod terminal;
mod tpch;
mod transports;
