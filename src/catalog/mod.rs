//! What a database holds: schemas, tables with their rows, views, sequences and foreign servers.

mod counters;
mod objects;
mod partition;
mod placement;
mod remote_text;
mod server;
mod settings;
mod statistics;
mod table;
pub mod units;

use std::rc::Rc;

pub use counters::Counters;
use fanin_syntax::ast::ObjectKind;
pub use fanin_syntax::ast::{KeyConstraint, Strategy};
pub use objects::ObjectId;
use objects::{Key, Object, Objects};
pub use partition::{Bound, Edge, Partitioning};
pub use remote_text::{RemoteColumn, TextKind};
#[cfg(not(target_arch = "wasm32"))]
pub use server::check_postgres_url;
pub use server::{Fault, FaultKind, FaultMoment, Foreign, Options, Server};
pub use settings::{GatherTransport, Protocol, Settings};
pub use statistics::{ColumnStatistics, Statistics, summarize};
pub use table::{Check, ColumnDefault, Index, Reads, Sequence, Table, TableColumn, TableRef, View, move_columns};

use crate::storage::GroupIds;
use crate::types::{Error, Result, SqlState};

/// One version of a database. A copy takes constant time, so a statement changes a copy and a failure leaves the original.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    objects: Objects,
    pub group_ids: GroupIds,
    remote_columns: remote_text::RemoteColumns,
}

/// What a name in a schema can stand for.
#[derive(Clone, Copy)]
pub enum Relation<'a> {
    Table(&'a Rc<Table>),
    View(&'a View),
    /// With the table that it is on.
    Index(&'a Table, &'a Index),
    Sequence(ObjectId, &'a Sequence),
}

impl<'a> Relation<'a> {
    /// An index has its table's.
    pub fn id(&self) -> ObjectId {
        match *self {
            Relation::Table(table) => table.id,
            Relation::View(View { id, .. }) | Relation::Index(Table { id, .. }, _) => *id,
            Relation::Sequence(id, _) => id,
        }
    }

    pub fn name(&self) -> &'a str {
        match *self {
            Relation::Table(table) => &table.name,
            Relation::View(View { name, .. })
            | Relation::Index(_, Index { name, .. })
            | Relation::Sequence(_, Sequence { name, .. }) => name,
        }
    }

    /// A sequence has none, since it comes and goes with its column.
    pub fn kind(&self) -> Option<ObjectKind> {
        match self {
            Relation::Table(table) if table.foreign.is_some() => Some(ObjectKind::ForeignTable),
            Relation::Table(_) => Some(ObjectKind::Table),
            Relation::View(_) => Some(ObjectKind::View),
            Relation::Index(..) => Some(ObjectKind::Index),
            Relation::Sequence(..) => None,
        }
    }

    pub fn has_rows(&self) -> bool {
        matches!(self, Relation::Table(_) | Relation::View(_))
    }
}

/// Finding things.
impl Catalog {
    pub fn schema_id(&self, name: &str) -> Option<ObjectId> {
        self.objects.find(Key::Schema(name.into())).next()
    }

    pub fn check_schema(&self, name: &str) -> Result<()> {
        let missing = || Error::new(SqlState::INVALID_SCHEMA_NAME, format!("schema \"{name}\" does not exist"));
        self.schema_id(name).map(drop).ok_or_else(missing)
    }

    pub fn relation(&self, schema: &str, name: &str) -> Option<Relation<'_>> {
        match self.relation_by_id(self.objects.find(Key::Relation(schema.into(), name.into())).next()?)? {
            Relation::Table(table) if table.name != name => {
                Some(Relation::Index(table, table.indexes.iter().find(|index| index.name == name)?))
            }
            found => Some(found),
        }
    }

    pub fn relation_by_id(&self, id: ObjectId) -> Option<Relation<'_>> {
        match self.objects.get(id)? {
            Object::Table(table) => Some(Relation::Table(table)),
            Object::View(view) => Some(Relation::View(view)),
            Object::Sequence(sequence) => Some(Relation::Sequence(id, sequence)),
            Object::Schema(_) | Object::Server(_) => None,
        }
    }

    /// In the order of their names.
    pub fn relations_in<'a>(&'a self, schema: &'a str) -> impl Iterator<Item = Relation<'a>> {
        self.objects.starting_at(Key::Relation(schema.into(), String::new())).map_while(move |(key, _)| match key {
            Key::Relation(own, name) if own == schema => self.relation(schema, name),
            _ => None,
        })
    }

    pub fn schemas(&self) -> impl Iterator<Item = &String> {
        let entries = self.objects.starting_at(Key::Schema(String::new()));
        entries.map_while(|(key, _)| if let Key::Schema(name) = key { Some(name) } else { None })
    }

    pub fn table(&self, id: ObjectId) -> Result<&Rc<Table>> {
        if let Some(Object::Table(table)) = self.objects.get(id) {
            Ok(table)
        } else {
            Err(Error::internal("a table is missing"))
        }
    }

    pub fn sequence(&self, id: ObjectId) -> Result<&Sequence> {
        if let Some(Object::Sequence(sequence)) = self.objects.get(id) {
            Ok(sequence)
        } else {
            Err(Error::internal("a sequence is missing"))
        }
    }

    pub fn server_id(&self, name: &str) -> Option<ObjectId> {
        self.objects.find(Key::Server(name.into())).next()
    }

    pub fn server(&self, name: &str) -> Result<&Rc<Server>> {
        match self.server_id(name).and_then(|id| self.objects.get(id)) {
            Some(Object::Server(server)) => Ok(server),
            _ => Err(Error::new(SqlState::UNDEFINED_OBJECT, format!("server \"{name}\" does not exist"))),
        }
    }

    /// The views that read a relation, or the tables that draw from a sequence.
    pub fn dependents(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.objects.find(Key::DependsOn(id))
    }

    pub fn tables_on(&self, server: &str) -> impl Iterator<Item = ObjectId> {
        self.objects.find(Key::OnServer(server.into()))
    }

    /// The foreign tables that have this name on their shards.
    pub fn tables_serving(&self, schema: &str, name: &str) -> impl Iterator<Item = &Rc<Table>> {
        self.objects.find(Key::Serves(schema.into(), name.into())).filter_map(|id| self.table(id).ok())
    }

    pub fn table_count(&self) -> usize {
        self.objects.tables
    }

    /// Bytes of stored rows, which count against the memory limit.
    pub fn bytes(&self) -> u64 {
        self.objects.bytes
    }
}

/// Changing things.
impl Catalog {
    pub fn new_id(&self) -> ObjectId {
        self.objects.new_id()
    }

    pub fn add_schema(&mut self, name: &str) {
        self.objects.set(self.new_id(), Some(Object::Schema(Rc::new(name.into()))));
    }

    pub fn set_table(&mut self, table: Table) {
        self.objects.set(table.id, Some(Object::Table(Rc::new(table))));
    }

    pub fn set_view(&mut self, view: View) {
        self.objects.set(view.id, Some(Object::View(Rc::new(view))));
    }

    pub fn set_sequence(&mut self, id: ObjectId, sequence: Sequence) {
        self.objects.set(id, Some(Object::Sequence(Rc::new(sequence))));
    }

    /// Adds a server, or replaces the one of that name.
    pub fn set_server(&mut self, server: Server) {
        let id = self.server_id(&server.name).unwrap_or_else(|| self.new_id());
        self.objects.set(id, Some(Object::Server(Rc::new(server))));
    }

    pub fn remove(&mut self, id: ObjectId) {
        self.objects.set(id, None);
    }

    /// Replaces a table with a changed copy. The copy shares the row groups.
    pub fn update<T>(&mut self, id: ObjectId, change: impl FnOnce(&mut Table) -> T) -> Result<T> {
        let mut table = Table::clone(self.table(id)?);
        let outcome = change(&mut table);
        self.set_table(table);
        Ok(outcome)
    }

    /// The objects that differ from those of the committed version that this is a copy of.
    pub fn changed(&self) -> impl Iterator<Item = ObjectId> {
        self.objects.changed()
    }

    /// The objects that were changed since this was last called.
    pub fn take_recent(&mut self) -> Vec<ObjectId> {
        self.objects.take_recent()
    }

    /// This version with another's changes, which either stay pending or are committed.
    pub fn with_changes_of(&self, other: &Catalog, stays_pending: bool) -> Result<Catalog> {
        Ok(Catalog { objects: self.objects.with_changes_of(&other.objects, stays_pending)?, ..self.clone() })
    }
}
