//! What a database holds: schemas, tables with their rows, views, sequences and foreign servers.

mod constraint;
mod counters;
mod distribution;
mod edits;
mod estimates;
mod objects;
mod pairing;
mod partition;
mod placement;
mod pretence;
mod remote_text;
mod sequence;
mod server;
mod settings;
mod statistics;
mod table;
pub mod units;
mod user;

use std::cell::RefCell;
use std::rc::Rc;

pub use constraint::{Check, ForeignKey, Index, Unmodelled, move_columns};
pub use counters::Counters;
pub use distribution::{Distribution, Layout};
pub use edits::Edit;
pub use estimates::Question;
use fanin_syntax::ast::ObjectKind;
pub use fanin_syntax::ast::{KeyConstraint, Strategy};
pub use objects::ObjectId;
use objects::{Key, Object, Objects};
pub use partition::{Bound, Edge, Partitioning};
pub use pretence::{Growth, Pretence};
pub use remote_text::{RemoteColumn, TextKind};
pub use sequence::{Sequence, sequences_of};
#[cfg(not(target_arch = "wasm32"))]
pub use server::check_postgres_url;
pub use server::is_local_host;
pub use server::{Fault, FaultKind, FaultMoment, Foreign, Options, Server};
pub use settings::{ConstraintExclusion, DebugParallel, Engine, GatherTransport, Protocol, Settings};
pub use statistics::{ColumnStatistics, Statistics, summarize};
pub use table::{DirectModify, Generation, Reads, RowMark, Table, TableColumn, TableRef, View};
pub use user::{Domain, UserFunction, UserType};

use crate::storage::{GroupIds, Heap};
use crate::types::{Error, Result, SqlState};

/// One version of a database. A copy takes constant time, so a statement changes a copy and a failure leaves the original.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    objects: Objects,
    pub group_ids: GroupIds,
    remote_columns: remote_text::RemoteColumns,
    inquiry: Option<Rc<RefCell<estimates::Inquiry>>>,
}

/// What a name in a schema can stand for.
#[derive(Clone, Copy)]
pub enum Relation<'a> {
    Table(&'a Rc<Table>),
    View(&'a View),
    /// With the table that it is on.
    Index(&'a Table, &'a Index),
    Sequence(&'a Sequence),
}

impl<'a> Relation<'a> {
    /// An index has its table's.
    pub fn id(&self) -> ObjectId {
        match *self {
            Relation::Table(table) => table.id,
            Relation::View(View { id, .. }) | Relation::Index(Table { id, .. }, _) => *id,
            Relation::Sequence(sequence) => sequence.id,
        }
    }

    pub fn schema(&self) -> &'a str {
        match self {
            Relation::Table(table) => &table.schema,
            Relation::Index(table, _) => &table.schema,
            Relation::View(view) => &view.schema,
            Relation::Sequence(sequence) => &sequence.schema,
        }
    }

    pub fn name(&self) -> &'a str {
        match *self {
            Relation::Table(table) => &table.name,
            Relation::View(View { name, .. })
            | Relation::Index(_, Index { name, .. })
            | Relation::Sequence(Sequence { name, .. }) => name,
        }
    }

    pub fn kind(&self) -> ObjectKind {
        match self {
            Relation::Table(table) if table.foreign.is_some() => ObjectKind::ForeignTable,
            Relation::Table(table) if table.view.is_some() => ObjectKind::MaterializedView,
            Relation::Table(_) => ObjectKind::Table,
            Relation::View(_) => ObjectKind::View,
            Relation::Index(..) => ObjectKind::Index,
            Relation::Sequence(_) => ObjectKind::Sequence,
        }
    }

    pub fn width(&self) -> usize {
        match self {
            Relation::Table(table) => table.columns.len(),
            Relation::View(view) => view.columns.len(),
            _ => usize::MAX,
        }
    }

    /// The names and types of its columns.
    pub fn fields(&self) -> Vec<(String, crate::types::Type)> {
        match self {
            Relation::Table(table) => table.columns.iter().map(|column| (column.name.clone(), column.ty)).collect(),
            Relation::View(view) => view.columns.clone(),
            _ => Vec::new(),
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
            Object::Sequence(sequence) => Some(Relation::Sequence(sequence)),
            _ => None,
        }
    }

    /// In the order of their names.
    pub fn relations_in<'a>(&'a self, schema: &'a str) -> impl Iterator<Item = Relation<'a>> {
        self.objects.starting_at(Key::Relation(schema.into(), String::new())).map_while(move |(key, _)| match key {
            Key::Relation(own, name) if own == schema => self.relation(schema, name),
            _ => None,
        })
    }

    pub fn tables(&self) -> impl Iterator<Item = &Rc<Table>> {
        let relations = self.schemas().flat_map(|schema| self.relations_in(schema));
        relations.filter_map(|relation| if let Relation::Table(table) = relation { Some(table) } else { None })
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

    fn server_by_id(&self, id: ObjectId) -> Option<&Rc<Server>> {
        if let Object::Server(server) = self.objects.get(id)? { Some(server) } else { None }
    }

    pub fn server(&self, name: &str) -> Result<&Rc<Server>> {
        let missing = || Error::new(SqlState::UNDEFINED_OBJECT, format!("server \"{name}\" does not exist"));
        self.server_id(name).and_then(|id| self.server_by_id(id)).ok_or_else(missing)
    }

    /// What reads a relation, draws from a sequence or has a column of a type.
    pub fn dependents(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.objects.find(Key::DependsOn(id))
    }

    /// The tables that inherit from one.
    pub fn heirs(&self, id: ObjectId) -> impl Iterator<Item = &Rc<Table>> {
        self.objects.find(Key::Inherits(id)).filter_map(|id| self.table(id).ok())
    }

    /// A table, and those that it is a partition of.
    pub fn lineage<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a Table> {
        std::iter::successors(Some(table), |table| self.table(table.parent?).ok().map(|parent| &**parent))
    }

    /// The foreign keys that refer to a table, each with the table that has it.
    pub fn references_to(&self, id: ObjectId) -> impl Iterator<Item = (&Rc<Table>, &ForeignKey)> {
        let tables = self.objects.find(Key::References(id)).filter_map(|id| self.table(id).ok());
        tables.flat_map(move |table| {
            table.foreign_keys.iter().filter(move |key| key.table == id).map(move |key| (table, key))
        })
    }

    pub fn has_foreign_keys(&self) -> bool {
        matches!(self.objects.starting_at(Key::References(ObjectId(0))).next(), Some((Key::References(_), _)))
    }

    pub fn tables_on(&self, server: &str) -> impl Iterator<Item = ObjectId> {
        self.objects.find(Key::OnServer(server.into()))
    }

    /// The foreign tables that have this name on their shards.
    pub fn tables_serving(&self, schema: &str, name: &str) -> impl Iterator<Item = &Rc<Table>> {
        self.objects.find(Key::Serves(schema.into(), name.into())).filter_map(|id| self.table(id).ok())
    }

    pub fn server_count(&self) -> usize {
        self.objects.servers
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

    pub fn set_sequence(&mut self, sequence: Sequence) {
        self.objects.set(sequence.id, Some(Object::Sequence(Rc::new(sequence))));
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

    /// Does what ON COMMIT asks.
    pub fn end_transaction(&mut self, temporary_schema: &str) -> Result<()> {
        for id in self.objects.find(Key::OnCommit(temporary_schema.into())).collect::<Vec<_>>() {
            let Ok(table) = self.table(id) else { continue };
            let (is_dropped, family) =
                (table.on_commit == Some("drop"), self.family(table).iter().map(|it| it.id).collect::<Vec<_>>());
            for member in family {
                if is_dropped {
                    self.remove(member)
                } else if self.table(member)?.heap.rows() > 0 {
                    self.update(member, |table| table.heap = Default::default())?
                }
            }
        }
        Ok(())
    }

    /// The objects that were changed since this was last called.
    pub fn take_recent(&mut self) -> Vec<ObjectId> {
        self.objects.take_recent()
    }

    /// Replaces a table's rows with some that differ by these edits.
    pub fn edit(&mut self, id: ObjectId, heap: Heap, edits: &[Edit]) -> Result<()> {
        let table = Table { heap, ..Table::clone(self.table(id)?) };
        self.objects.edit(Rc::new(table), edits);
        Ok(())
    }

    /// See [`Objects::with_changes_of`].
    pub fn with_changes_of(&self, other: &Catalog, unseen: Option<&[ObjectId]>) -> Result<Catalog> {
        Ok(Catalog { objects: self.objects.with_changes_of(&other.objects, unseen, &self.group_ids)?, ..self.clone() })
    }

    /// Takes the edits of the rows that a server holds out of this copy, to be committed apart.
    pub fn split_off(&mut self, server: &str) -> Catalog {
        Catalog { objects: self.objects.split_off(&self.held_by(server)), ..self.clone() }
    }

    /// Takes a later version of the rows that a server holds.
    pub fn adopt(&mut self, later: &Catalog, server: &str) {
        self.held_by(server).into_iter().for_each(|id| self.objects.adopt(&later.objects, id));
    }
}
