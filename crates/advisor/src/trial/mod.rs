//! Runs the workload on the virtual clock: its statements one at a time, and then all together.

pub mod baseline;
pub mod load;
pub mod measure;
pub mod replay;
