//! Tables that are spread over servers, as Citus spreads them: cut into shards by a key, or copied to every server.

use std::rc::Rc;

use super::objects::Key;
use super::{Catalog, Foreign, ForeignKey, Index, Server, Table};
use crate::types::Value;

#[derive(Clone, Debug)]
pub enum Distribution {
    /// Its shards are foreign partitions, so whatever works on those works on it.
    Sharded { key: String, layout: Layout },
    /// The table stays on the coordinator, and every simulated server has a copy.
    Reference,
}

/// Which keys go to which server. Tables that have the same layout are co-located.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// One for each shard.
    pub servers: Vec<String>,
    /// Where each range of keys ends and the next begins. `None` if the keys are hashed.
    pub splits: Option<Vec<Value>>,
    /// The keys that have shards of their own, each with its server.
    pub isolated: Vec<(Value, String)>,
}

impl Table {
    pub fn is_reference(&self) -> bool {
        matches!(self.distribution, Some(Distribution::Reference))
    }

    /// A reference table as one server has it.
    pub fn copy_on(self: &Rc<Table>, server: &str) -> Rc<Table> {
        if self.foreign.is_some() {
            return self.clone();
        }
        let remote_name = format!("copy_{}_of_{}", self.id.0, self.name.chars().take(10).collect::<String>());
        let foreign = Foreign {
            server: server.into(),
            remote_name,
            remote_schema: self.schema.clone(),
            source: Some(self.id),
            ..Foreign::default()
        };
        Rc::new(Table { foreign: Some(foreign), ..Table::clone(self) })
    }
}

impl Catalog {
    /// The servers that can be given rows, oldest first.
    pub fn simulated_servers(&self) -> impl Iterator<Item = &Rc<Server>> {
        self.objects.find(Key::AnyServer).filter_map(|id| self.server_by_id(id)).filter(|server| !server.is_real())
    }

    /// A partition has its parent's.
    pub fn distribution<'a>(&'a self, table: &'a Table) -> Option<&'a Distribution> {
        self.lineage(table).find_map(|table| table.distribution.as_ref())
    }

    /// What keeps a table on the coordinator, as the end of a sentence about it.
    pub fn obstacle_to_distributing(&self, table: &Rc<Table>) -> Option<&'static str> {
        let is_by_hand = |member: &&Rc<Table>| member.foreign.is_some() && !member.is_shard;
        match table {
            _ if table.parent.is_some() => Some("is a partition"),
            _ if table.view.is_some() => Some("is a materialized view"),
            _ if table.schema.starts_with("pg_temp") => Some("is temporary"),
            _ if !table.inherits.is_empty() || self.heirs(table.id).next().is_some() => {
                Some("takes part in inheritance")
            }
            _ if self.family(table).iter().any(is_by_hand) => Some("is foreign, or has foreign partitions"),
            _ => None,
        }
    }

    /// Why no one machine could check a foreign key by itself, if that is so.
    pub fn obstacle_to(&self, table: &Table, key: &ForeignKey) -> Option<String> {
        use Distribution::*;
        let parent = self.table(key.table).ok()?;
        let (own, theirs) = (&table.name, &parent.name);
        match (self.distribution(table), self.distribution(parent)) {
            (Some(Sharded { key: ours, layout }), Some(Sharded { key: its, layout: other })) => {
                let pairs_keys = key.columns.iter().zip(&key.referenced).any(|pair| pair == (ours, its));
                match (pairs_keys, layout == other) {
                    (false, _) => Some(format!("it does not link the shard keys of \"{own}\" and \"{theirs}\"")),
                    (_, false) => Some(format!("\"{own}\" and \"{theirs}\" are not co-located")),
                    _ => None,
                }
            }
            (Some(Sharded { .. }), None) => Some(format!("\"{theirs}\" is only on the coordinator")),
            (_, Some(Sharded { .. })) => Some(format!("\"{theirs}\" is distributed and \"{own}\" is not")),
            _ => None,
        }
    }
}

impl Index {
    /// Whether rows with equal keys have equal values in this column too.
    pub fn has_column(&self, table: &Table, name: &str) -> bool {
        table.position(name).is_some_and(|position| self.keys.contains(&table.column(position)))
    }
}
