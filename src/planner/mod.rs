//! From what a query means to how it runs.
#![allow(unused_variables)]

use fanin_model as model;

use crate::catalog::{Catalog, Settings};
use crate::plan::{Plan, logical};
use crate::types::Result;

/// A plan, with what is needed to show it.
pub struct Planned {
    /// Its output is the query's result, in order.
    pub root: Plan,
}

impl Planned {
    /// The plan as EXPLAIN shows it. `actuals` are indexed by node id.
    pub fn display(&self, actuals: Option<&[model::Actual]>, verbose: bool) -> model::Plan {
        todo!()
    }
}

pub fn plan(query: logical::Query, catalog: &Catalog, settings: &Settings) -> Result<Planned> {
    todo!()
}
