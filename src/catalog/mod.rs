//! What a session knows: tables, partitions, foreign servers, views, statistics and settings.
#![allow(unused_variables)]

mod settings;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
pub use settings::*;

use crate::expr::Expr;
use crate::storage::Heap;
use crate::types::{Result, Type, Value};

/// Cheap to clone, so a statement changes a copy and a failure leaves the original.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub tables: BTreeMap<String, Rc<Table>>,
    pub servers: BTreeMap<String, Rc<Server>>,
}

impl Catalog {
    pub fn table(&self, name: &str) -> Result<&Rc<Table>> {
        todo!()
    }
    /// The table that holds a table's rows: itself, unless it is a foreign table that serves a local one.
    pub fn backing<'a>(&'a self, table: &'a Rc<Table>) -> &'a Rc<Table> {
        todo!()
    }
    /// Bytes of stored rows, which count against the memory limit.
    pub fn bytes(&self) -> u64 {
        todo!()
    }
    /// Creates or replaces a plain table with these rows, as a shard does when it is loaded.
    pub fn store(&mut self, name: &str, columns: &[(String, Type)], heap: Heap) {
        todo!()
    }
}

#[derive(Clone, Debug)]
pub struct Table {
    pub name: String,
    /// A partition has its parent's columns, though an attached one may have them in another order.
    pub columns: Vec<TableColumn>,
    /// Empty in a partitioned table. A simulated foreign table keeps its rows here too, and its shard gets a copy.
    pub heap: Heap,
    pub foreign: Option<Foreign>,
    pub partitioning: Option<Partitioning>,
    pub parent: Option<String>,
    pub indexes: Vec<Index>,
    /// `None` until ANALYZE.
    pub statistics: Option<Rc<Statistics>>,
    pub parallel_workers: Option<u32>,
}

impl Table {
    /// The heap pages that the rows would fill in PostgreSQL.
    pub fn pages(&self) -> f64 {
        todo!()
    }
}

#[derive(Clone, Debug)]
pub struct TableColumn {
    pub name: String,
    pub ty: Type,
    pub not_null: bool,
}

#[derive(Clone, Debug)]
pub struct Index {
    pub name: String,
    /// Positions in the table's columns.
    pub columns: Vec<usize>,
    pub unique: bool,
}

#[derive(Clone, Debug)]
pub struct Foreign {
    pub server: String,
    /// The table's name on the shard.
    pub remote_name: String,
    /// These beat the server's.
    pub fetch_size: Option<u32>,
    pub async_capable: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    pub name: String,
    pub url: Option<String>,
    pub fetch_size: u32,
    pub async_capable: bool,
    pub parallel_commit: bool,
    pub use_remote_estimate: bool,
    pub fdw_startup_cost: f64,
    pub fdw_tuple_cost: f64,
    pub rtt: Duration,
    pub jitter: Duration,
    pub bits_per_second: Option<u64>,
    pub row_time: Duration,
    pub fail: Option<Fault>,
}

/// The `fail` option: `error after 500 rows`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub after: FaultMoment,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    Error,
    Disconnect,
    Hang,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultMoment {
    Rows(u64),
    Time(Duration),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Partitioning {
    pub strategy: Strategy,
    /// Over the table's columns, where `ColumnId(n)` is the column at position `n`.
    pub key: Vec<Expr>,
    /// Names and bounds, in the order in which PostgreSQL lists them under an Append.
    pub partitions: Vec<(String, Bound)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strategy {
    Range,
    List,
    Hash,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Bound {
    Range { from: Vec<Edge>, to: Vec<Edge> },
    List(Vec<Value>),
    Hash { modulus: u32, remainder: u32 },
    Default,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edge {
    Min,
    Value(Value),
    Max,
}

impl Partitioning {
    /// The position in `partitions` of the one that holds this key.
    pub fn locate(&self, key: &[Value]) -> Option<usize> {
        todo!()
    }
}

#[derive(Clone, Debug)]
pub struct Statistics {
    pub rows: f64,
    pub pages: f64,
    pub columns: Vec<ColumnStatistics>,
}

/// A row of `pg_stats`.
#[derive(Clone, Debug)]
pub struct ColumnStatistics {
    pub null_fraction: f64,
    pub width: u32,
    /// A count, or if negative a share of the rows.
    pub distinct: f64,
    pub most_common: Vec<(Value, f64)>,
    pub histogram: Vec<Value>,
    pub correlation: f64,
}
