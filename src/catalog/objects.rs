//! The catalog's objects by id, and the index that finds them by name or by what they depend on.
//!
//! Both are persistent trees: a copy takes constant time, and a change copies one path. So each statement can work on
//! a copy, and pays only for the objects that it touches.

use std::cell::Cell;
use std::rc::Rc;

use rpds::{RedBlackTreeMap, RedBlackTreeSet, Vector};
use serde::{Deserialize, Serialize};

use super::{Edit, Sequence, Server, Table, UserFunction, UserType, View, sequences_of};
use crate::storage::GroupIds;
use crate::types::{Error, Result, Type};

/// Names an object for its whole life, whatever it is renamed to. PostgreSQL calls it an OID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ObjectId(pub u32);

#[derive(Clone, Debug)]
pub enum Object {
    Schema(Rc<String>),
    /// With its indexes and its rows.
    Table(Rc<Table>),
    View(Rc<View>),
    Sequence(Rc<Sequence>),
    Server(Rc<Server>),
    Type(Rc<UserType>),
    Function(Rc<UserFunction>),
    /// A class and a name.
    Kept(Rc<(&'static str, String)>),
}

/// A way to find objects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Schema(String),
    /// A schema and a name. Tables, views, indexes and sequences share these.
    Relation(String, String),
    Server(String),
    Type(String, String),
    /// Those above find one object each, and those below any number.
    AnyServer,
    RealServer,
    /// The tables that have statistics, but for the shards of distributed ones.
    Analysed,
    /// The temporary tables of a schema that last, or whose rows last, for one transaction.
    OnCommit(String),
    Function(String, String),
    Kept(&'static str, String),
    /// The types and functions of a schema.
    InSchema(String),
    /// What reads a relation, draws from a sequence or has a column of a type.
    DependsOn(ObjectId),
    Inherits(ObjectId),
    /// The tables that have a foreign key to this one.
    References(ObjectId),
    /// The foreign tables of a server.
    OnServer(String),
    /// The foreign tables that have this schema and this name on their shards.
    Serves(String, String),
}

/// The types of the catalog that a type is, or holds.
fn user_types(ty: Type) -> Vec<ObjectId> {
    let Some(declaration) = ty.declaration() else { return Vec::new() };
    declaration
        .fields
        .iter()
        .flat_map(|(_, field)| user_types(*field))
        .chain((declaration.id != 0).then_some(ObjectId(declaration.id)))
        .collect()
}

impl Object {
    fn keys(&self) -> Vec<Key> {
        match self {
            Object::Schema(name) => vec![Key::Schema(name.to_string())],
            Object::Sequence(sequence) => vec![Key::Relation(sequence.schema.clone(), sequence.name.clone())],
            Object::Server(server) => [Key::Server(server.name.clone()), Key::AnyServer]
                .into_iter()
                .chain(server.is_real().then_some(Key::RealServer))
                .collect(),
            Object::Type(own) => {
                let used = user_types(own.ty)
                    .into_iter()
                    .filter(|id| *id != own.id)
                    .chain(own.domain.iter().flat_map(|domain| domain.parent));
                used.map(Key::DependsOn)
                    .chain([Key::Type(own.schema.clone(), own.name.clone()), Key::InSchema(own.schema.clone())])
                    .collect()
            }
            Object::Function(own) => {
                let used = own.inputs.iter().chain(own.outputs.iter().map(|(_, ty)| ty)).flat_map(|ty| user_types(*ty));
                used.map(Key::DependsOn)
                    .chain([
                        Key::Function(own.schema.clone(), own.definition.name.text.clone()),
                        Key::InSchema(own.schema.clone()),
                    ])
                    .collect()
            }
            Object::Kept(kept) => vec![Key::Kept(kept.0, kept.1.clone()), Key::Kept(kept.0, String::new())],
            Object::View(view) => {
                let reads = view.reads.values().map(|(id, _)| Key::DependsOn(*id));
                reads.chain([Key::Relation(view.schema.clone(), view.name.clone())]).collect()
            }
            Object::Table(table) => {
                let names = table.indexes.iter().map(|index| &index.name).chain([&table.name]);
                let mut keys: Vec<_> = names.map(|name| Key::Relation(table.schema.clone(), name.clone())).collect();
                for column in &table.columns {
                    let drawn = column.default.iter().flat_map(sequences_of).chain(column.sequence);
                    keys.extend(drawn.chain(column.domain).chain(user_types(column.ty)).map(Key::DependsOn));
                }
                let reads = table.view.iter().flat_map(|view| view.reads.values().map(|(id, _)| *id));
                keys.extend(reads.chain(table.foreign.iter().flat_map(|foreign| foreign.source)).map(Key::DependsOn));
                keys.extend(
                    table
                        .on_commit
                        .filter(|action| *action != "preserve rows")
                        .map(|_| Key::OnCommit(table.schema.clone())),
                );
                keys.extend((table.statistics.is_some() && !table.is_shard).then_some(Key::Analysed));
                keys.extend(table.inherits.iter().copied().map(Key::Inherits));
                keys.extend(table.foreign_keys.iter().map(|key| Key::References(key.table)));
                if let Some(foreign) = &table.foreign {
                    keys.push(Key::OnServer(foreign.server.clone()));
                    keys.push(Key::Serves(foreign.remote_schema.clone(), foreign.remote_name.clone()));
                }
                keys
            }
        }
    }

    /// Versions are immutable, so their addresses tell them apart.
    fn version(&self) -> *const () {
        match self {
            Object::Schema(object) => Rc::as_ptr(object).cast(),
            Object::Table(object) => Rc::as_ptr(object).cast(),
            Object::View(object) => Rc::as_ptr(object).cast(),
            Object::Sequence(object) => Rc::as_ptr(object).cast(),
            Object::Type(object) => Rc::as_ptr(object).cast(),
            Object::Function(object) => Rc::as_ptr(object).cast(),
            Object::Kept(object) => Rc::as_ptr(object).cast(),
            Object::Server(object) => Rc::as_ptr(object).cast(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Objects {
    by_id: RedBlackTreeMap<ObjectId, Object>,
    by_key: RedBlackTreeSet<(Key, ObjectId)>,
    /// The objects that this copy has changed, each as it was before.
    originals: RedBlackTreeMap<ObjectId, Option<Object>>,
    /// For the tables among them whose rows alone have changed, how. Only a workload's sessions keep these.
    edits: RedBlackTreeMap<ObjectId, Vector<Edit>>,
    /// Those of them that were changed since [`Objects::take_recent`].
    recent: Vec<ObjectId>,
    /// All copies share it, so that no id is given out twice.
    pub last_id: Rc<Cell<u32>>,
    pub tables: usize,
    pub servers: usize,
    /// Of the tables' rows that this process holds.
    pub bytes: u64,
}

impl Objects {
    pub fn new_id(&self) -> ObjectId {
        self.last_id.set(self.last_id.get() + 1);
        ObjectId(self.last_id.get())
    }

    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.by_id.get(&id)
    }

    /// The entries of the index from this key on, in order.
    pub fn starting_at(&self, key: Key) -> impl Iterator<Item = &(Key, ObjectId)> {
        self.by_key.range((key, ObjectId(0))..)
    }

    /// The objects that have this key, oldest first.
    pub fn find(&self, key: Key) -> impl Iterator<Item = ObjectId> {
        self.by_key.range((key.clone(), ObjectId(0))..=(key, ObjectId(u32::MAX))).map(|(_, id)| *id)
    }

    /// Adds, replaces or removes an object, and notes the change.
    pub fn set(&mut self, id: ObjectId, object: Option<Object>) {
        let original = self.replace(id, object);
        if !self.originals.contains_key(&id) {
            self.originals.insert_mut(id, original);
        }
        self.edits.remove_mut(&id);
        self.recent.push(id);
    }

    /// Replaces a table with one that differs only by these edits.
    pub fn edit(&mut self, table: Rc<Table>, edits: &[Edit]) {
        let id = table.id;
        let earlier = self.edits.get(&id).cloned().or_else(|| (!self.originals.contains_key(&id)).then(Vector::new));
        self.set(id, Some(Object::Table(table)));
        if let Some(mut all) = earlier {
            edits.iter().for_each(|edit| all.push_back_mut(edit.clone()));
            self.edits.insert_mut(id, all);
        }
    }

    /// Gives a copy in which only the edits of these tables count as changes. Here they no longer do.
    pub fn split_off(&mut self, tables: &[ObjectId]) -> Objects {
        let mut part = Objects { originals: RedBlackTreeMap::new(), ..self.clone() };
        for id in tables.iter().filter(|id| part.edits.contains_key(id)) {
            self.originals.get(id).into_iter().for_each(|original| part.originals.insert_mut(*id, original.clone()));
            self.originals.remove_mut(id);
            self.edits.remove_mut(id);
        }
        part
    }

    /// Takes another copy's version of an object, unless this one has changed it. That is no change of its own.
    pub fn adopt(&mut self, other: &Objects, id: ObjectId) {
        let version = |objects: &Objects| objects.get(id).map(Object::version);
        if !self.originals.contains_key(&id) && version(self) != version(other) && other.get(id).is_some() {
            self.replace(id, other.get(id).cloned());
        }
    }

    fn replace(&mut self, id: ObjectId, new: Option<Object>) -> Option<Object> {
        let old = self.get(id).cloned();
        let [old_keys, new_keys] = [&old, &new].map(|object| object.as_ref().map(Object::keys).unwrap_or_default());
        if old_keys != new_keys {
            old_keys.into_iter().for_each(|key| _ = self.by_key.remove_mut(&(key, id)));
            new_keys.into_iter().for_each(|key| self.by_key.insert_mut((key, id)));
        }
        if let Some(Object::Table(table)) = &old {
            (self.tables, self.bytes) = (self.tables - 1, self.bytes - table.heap.bytes_here());
        }
        if let Some(Object::Table(table)) = &new {
            (self.tables, self.bytes) = (self.tables + 1, self.bytes + table.heap.bytes_here());
        }
        let servers = |object: &Option<Object>| usize::from(matches!(object, Some(Object::Server(_))));
        self.servers = self.servers + servers(&new) - servers(&old);
        match new {
            Some(object) => self.by_id.insert_mut(id, object),
            None => _ = self.by_id.remove_mut(&id),
        }
        old
    }

    pub fn changed(&self) -> impl Iterator<Item = ObjectId> {
        self.originals.keys().copied()
    }

    pub fn take_recent(&mut self) -> Vec<ObjectId> {
        std::mem::take(&mut self.recent)
    }

    /// These objects with the changes that a copy of an earlier version has made. It fails if one of those was also
    /// changed here meanwhile, unless its edits can be made again, or if a name was taken.
    ///
    /// With `unseen`, the changes stay pending, and the tables in that list stay just as they are in the copy.
    pub fn with_changes_of(&self, copy: &Objects, unseen: Option<&[ObjectId]>, ids: &GroupIds) -> Result<Objects> {
        let conflict = Error::concurrent_update;
        let pending = if unseen.is_some() { copy } else { self };
        let mut merged = Objects { originals: pending.originals.clone(), edits: pending.edits.clone(), ..self.clone() };
        let unseen_ids = unseen.unwrap_or_default();
        for (id, original) in &copy.originals {
            let (theirs, mut ours) = (self.get(*id), copy.get(*id).cloned());
            if theirs.map(Object::version) != original.as_ref().map(Object::version) && !unseen_ids.contains(id) {
                let (Some(Object::Table(latest)), Some(Object::Table(own)), Some(edits)) =
                    (theirs, &ours, copy.edits.get(id))
                else {
                    return Err(conflict());
                };
                ours = Some(Object::Table(Rc::new(latest.replay(own, edits.iter(), ids)?.ok_or_else(conflict)?)));
                if unseen.is_some() {
                    merged.originals.insert_mut(*id, theirs.cloned());
                }
            }
            merged.replace(*id, ours);
        }
        unseen_ids.iter().for_each(|id| merged.adopt(copy, *id));
        let mut keys = copy
            .changed()
            .filter(|id| !copy.edits.contains_key(id))
            .filter_map(|id| copy.get(id))
            .flat_map(Object::keys);
        if keys.any(|key| key < Key::AnyServer && merged.find(key).nth(1).is_some()) {
            Err(conflict())
        } else {
            Ok(merged)
        }
    }
}
