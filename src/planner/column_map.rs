//! A small map whose keys are columns.

use std::ops::{Deref, DerefMut};

use litemap::LiteMap;

use crate::expr::ColumnId;

/// A `LiteMap` that is filled an entry at a time. Its own way compiles a sort anew for each caller, into the download.
#[derive(Clone)]
pub struct ColumnMap<V>(LiteMap<ColumnId, V>);

impl<V> ColumnMap<V> {
    pub fn new() -> Self {
        ColumnMap(LiteMap::new())
    }

    pub fn extend(&mut self, entries: impl IntoIterator<Item = (ColumnId, V)>) {
        entries.into_iter().for_each(|(id, value)| drop(self.0.insert(id, value)));
    }
}

impl<V> Default for ColumnMap<V> {
    fn default() -> Self {
        ColumnMap::new()
    }
}

impl<V> FromIterator<(ColumnId, V)> for ColumnMap<V> {
    fn from_iter<I: IntoIterator<Item = (ColumnId, V)>>(entries: I) -> Self {
        let mut map = ColumnMap::new();
        map.extend(entries);
        map
    }
}

impl<V> IntoIterator for ColumnMap<V> {
    type Item = (ColumnId, V);
    type IntoIter = std::vec::IntoIter<(ColumnId, V)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_tuple_vec().into_iter()
    }
}

impl<V> Deref for ColumnMap<V> {
    type Target = LiteMap<ColumnId, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<V> DerefMut for ColumnMap<V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
