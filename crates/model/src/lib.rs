//! What a run leaves behind, as plain data: records, displayed plans and traces.
//!
//! The engine writes these and the page draws them. Nothing here knows Arrow, SQL's grammar or a platform.

mod chrome;
pub mod critical;
pub mod explain;
pub mod format;
pub mod plan;
mod random;
pub mod record;
pub mod rows;
pub mod tables;
mod trace;
pub mod workload;

pub use chrome::chrome_trace;
pub use plan::{Actual, Detail, Estimate, Plan, PlanNode, Property, Pruned, Server, Setting, WorkerShare};
pub use random::Random;
pub use record::{Clock, Engine, ErrorReport, Field, Place, PlainSql, Progress, Record};
pub use tables::{ColumnSummary, KeySummary, ServerSummary, TableSummary};
pub use trace::{Depth, Lane, LaneKind, Queue, Span, State, Totals, Trace, Transfer};
