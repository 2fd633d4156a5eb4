//! What a simulated shard's planner is told about a table, so that it chooses the plan that PostgreSQL would.

use std::rc::Rc;

use crate::catalog::{Index, Statistics, Table};
use crate::expr::quote_ident;
use crate::wire::Request;

#[derive(Clone, Default)]
pub struct Design {
    /// As SQL, which the shard checks by binding it.
    indexes: Vec<String>,
    statistics: Option<Rc<Statistics>>,
    awaits_vacuum: bool,
}

impl Design {
    /// `table` is the one that holds the rows.
    pub fn of(table: &Table) -> Design {
        let definition = |index: &Index| index.definition(table, &quote_ident(&table.name));
        Design {
            indexes: table.indexes.iter().filter(|index| index.is_btree).map(definition).collect(),
            statistics: table.statistics.clone().filter(|statistics| statistics.fit(&table.columns)),
            awaits_vacuum: table.awaits_vacuum,
        }
    }

    pub fn request(&self, table: &str) -> Request {
        let statistics = self.statistics.as_deref().cloned();
        Request::Describe {
            table: table.into(),
            indexes: self.indexes.clone(),
            statistics,
            awaits_vacuum: self.awaits_vacuum,
        }
    }
}

/// Only ANALYZE makes new statistics, so they need not be compared value by value.
impl PartialEq for Design {
    fn eq(&self, other: &Design) -> bool {
        self.indexes == other.indexes
            && self.awaits_vacuum == other.awaits_vacuum
            && self.statistics.as_ref().map(Rc::as_ptr) == other.statistics.as_ref().map(Rc::as_ptr)
    }
}
