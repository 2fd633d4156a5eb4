//! What a real server's columns really are, where fanin holds them as text.

use std::cell::RefCell;
use std::rc::Rc;

use litemap::LiteMap;

use super::{Catalog, Table};
use crate::types::Type;

/// How far fanin, which compares bytes, can be trusted with a column. Each kind allows less than the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum TextKind {
    #[default]
    Bytewise,
    /// Its order is that of its bytes in Windows-1252, which a Sort can follow.
    Windows1252,
    /// Its collation or its encoding has another order, and other ideas of letters, but only equal bytes are equal.
    Collated,
    /// Its collation can find different bytes equal.
    Nondeterministic,
    /// It has a type that fanin lacks, so fanin knows only how it prints. Its cast to text gives the same.
    Opaque,
    /// The same, but its cast to text gives something else, as that of `inet` does.
    OpaqueWithOwnCast,
}

/// A column as its server describes it.
#[derive(Clone, Copy, Debug)]
pub struct RemoteColumn {
    pub kind: TextKind,
    /// Whether it is a `character(n)`.
    pub is_padded: bool,
}

/// A server's address, and a schema and a table there.
type Place = [String; 4];

/// The descriptions that sessions have asked for. They are facts about the servers, so ROLLBACK keeps them.
#[derive(Clone, Debug, Default)]
pub struct RemoteColumns(Rc<RefCell<LiteMap<Place, LiteMap<String, RemoteColumn>>>>);

impl Catalog {
    fn place_of(&self, table: &Table) -> Option<Place> {
        let foreign = table.foreign.as_ref()?;
        let server = self.server(&foreign.server).ok().filter(|server| server.is_real())?;
        let [url, shard] = [&server.url, &server.shard].map(|option| option.clone().unwrap_or_default());
        Some([url, shard, foreign.remote_schema.clone(), foreign.remote_name.clone()])
    }

    /// Whether a table is on a real server, and has text that the server has yet to describe.
    pub fn is_undescribed(&self, table: &Table) -> bool {
        self.place_of(table).is_some_and(|place| !self.remote_columns.0.borrow().contains_key(&place))
            && table.columns.iter().any(|column| column.ty.is_text())
    }

    pub fn describe(&self, table: &Table, columns: LiteMap<String, RemoteColumn>) {
        self.remote_columns.0.borrow_mut().extend(self.place_of(table).map(|place| (place, columns)));
    }

    pub fn text_kind(&self, table: &Table, position: usize) -> TextKind {
        let (own, described) = (&table.columns[position], self.remote_columns.0.borrow());
        let remote = self.place_of(table).and_then(|place| described.get(&place)?.get(own.remote_name()).copied());
        match remote.filter(|_| own.ty.is_text()) {
            None => TextKind::Bytewise,
            Some(remote) if remote.is_padded == matches!(own.ty, Type::Char(_)) => remote.kind,
            Some(_) => TextKind::OpaqueWithOwnCast,
        }
    }
}
