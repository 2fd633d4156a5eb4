//! Where a table's rows live: in its partitions, on a shard, or in a local table that a shard serves.

use std::rc::Rc;

use super::objects::Key;
use super::{Catalog, Foreign, ObjectId, Relation, Table};
use crate::types::{Error, Result, SqlState};

impl Catalog {
    /// The table that holds a table's rows: itself, unless it is a foreign table that serves a local one.
    pub fn backing<'a>(&'a self, table: &'a Rc<Table>) -> &'a Rc<Table> {
        if let Some(source) = table.foreign.as_ref().and_then(|foreign| self.table(foreign.source?).ok()) {
            return source;
        }
        let is_here = |foreign: &&Foreign| {
            let names_itself = foreign.remote_name == table.name && foreign.remote_schema == table.schema;
            !names_itself && self.server(&foreign.server).is_ok_and(|server| server.points_back())
        };
        let served =
            table.foreign.as_ref().filter(is_here).and_then(|it| self.relation(&it.remote_schema, &it.remote_name));
        match served {
            Some(Relation::Table(served)) if served.foreign.is_none() => served,
            _ => table,
        }
    }

    /// Whether a table's rows are on a real PostgreSQL server, and so not here.
    pub fn is_real(&self, table: &Table) -> bool {
        table.foreign.as_ref().is_some_and(|foreign| self.server(&foreign.server).is_ok_and(|server| server.is_real()))
    }

    pub fn has_servers(&self) -> bool {
        self.objects.find(Key::AnyServer).next().is_some()
    }

    pub fn has_real_server(&self) -> bool {
        self.objects.find(Key::RealServer).next().is_some()
    }

    pub fn reads_a_shard(&self, table: &Rc<Table>) -> bool {
        self.has_servers() && self.family(table).iter().any(|member| member.foreign.is_some())
    }

    /// Refuses a write to a table on a real server.
    pub fn check_writable(&self, table: &Table) -> Result<()> {
        if self.is_real(table) {
            let message =
                format!("foreign table \"{}\" is on a real PostgreSQL server, which is read-only", table.name);
            return Err(Error::new(SqlState::READ_ONLY_SQL_TRANSACTION, message));
        }
        Ok(())
    }

    /// Two foreign tables that keep their own rows under one name on one shard would overwrite each other there.
    pub fn check_remote_name(&self, table: &Rc<Table>, matters: &dyn Fn(&Table) -> bool) -> Result<()> {
        let keeps_rows = Rc::ptr_eq(self.backing(table), table) && !self.is_real(table);
        let Some(Foreign { server, remote_schema, remote_name, .. }) = table.foreign.as_ref().filter(|_| keeps_rows)
        else {
            return Ok(());
        };
        let address =
            |name: &str| self.server(name).ok().filter(|server| !server.points_back()).map(|server| server.address());
        let is_same_database =
            |other: &str| other == server || address(server).is_some_and(|own| Some(own) == address(other));
        let clashes = |other: &Foreign| other.source.is_none() && is_same_database(&other.server);
        let mut others =
            self.tables_serving(remote_schema, remote_name).filter(|other| other.id != table.id && matters(other));
        others.find(|other| other.foreign.as_ref().is_some_and(clashes)).map_or(Ok(()), |other| {
            let pair = format!("\"{}\" and \"{}\"", other.name, table.name);
            Err(Error::unsupported(format!("sharing a simulated shard's table between {pair}")).with_hint(format!(
                "Create a local table \"{remote_name}\" for both to serve, and give their servers no address."
            )))
        })
    }

    /// The tables that hold the rows of a table and its partitions.
    pub fn holders<'a>(&'a self, table: &'a Rc<Table>) -> Vec<&'a Rc<Table>> {
        let leaves = self.family(table).into_iter().filter(|member| member.partitioning.is_none());
        leaves.flat_map(|leaf| self.family(self.backing(leaf))).collect()
    }

    /// The tables that hold the rows of a server's foreign tables.
    pub fn held_by(&self, server: &str) -> Vec<ObjectId> {
        let foreign = self.tables_on(server).filter_map(|id| self.table(id).ok());
        foreign.flat_map(|table| self.holders(table)).map(|holder| holder.id).collect()
    }

    /// A table and all its partitions at any depth, parents first and in the order of their bounds.
    pub fn family<'a>(&'a self, table: &'a Rc<Table>) -> Vec<&'a Rc<Table>> {
        let (mut family, mut pending) = (Vec::new(), vec![table]);
        while let Some(table) = pending.pop() {
            family.push(table);
            let partitions = table.partitioning.iter().flat_map(|partitioning| &partitioning.partitions);
            pending.extend(partitions.rev().filter_map(|(id, _)| self.table(*id).ok()));
        }
        family
    }
}
