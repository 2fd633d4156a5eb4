//! The tables as one machine has them, and which of their columns hold the same kind of key.

use std::collections::BTreeMap;

use fanin_model::{ColumnSummary, KeySummary, TableSummary};

/// A table's place in the schema, and a column's place in that table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Column {
    pub table: usize,
    pub at: usize,
}

pub struct Schema {
    /// Views too, but no partitions.
    pub tables: Vec<TableSummary>,
    /// By schema and name. A partition has its parent's place.
    places: BTreeMap<(String, String), usize>,
}

/// What the advisor needs to know of a type.
#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Number,
    Text,
    Uuid,
    Time,
    Other,
}

impl Sort {
    pub fn of(type_name: &str) -> Sort {
        match type_name.split([' ', '(']).next().unwrap_or_default() {
            _ if type_name.ends_with(']') => Sort::Other,
            "smallint" | "integer" | "bigint" | "numeric" => Sort::Number,
            "text" | "character" => Sort::Text,
            "uuid" => Sort::Uuid,
            "date" | "timestamp" | "timestamptz" => Sort::Time,
            _ => Sort::Other,
        }
    }
}

impl Schema {
    pub fn new(list: Vec<TableSummary>) -> Schema {
        let mut schema = Schema { tables: Vec::new(), places: BTreeMap::new() };
        for table in list {
            let name = (table.schema.clone(), table.name.clone());
            schema.tables.extend((table.depth == 0).then_some(table));
            schema.places.insert(name, schema.tables.len() - 1);
        }
        schema
    }

    pub fn find(&self, schema: Option<&str>, name: &str) -> Option<usize> {
        match schema {
            Some(schema) => self.places.get(&(schema.to_owned(), name.to_owned())).copied(),
            None => self.written(&fanin_syntax::quote_ident(name)),
        }
    }

    /// By its name as a query writes it.
    pub fn written(&self, sql: &str) -> Option<usize> {
        self.tables.iter().position(|table| table.sql == sql)
    }

    pub fn column(&self, table: usize, name: &str) -> Option<Column> {
        Some(Column { table, at: self.tables[table].columns.iter().position(|column| column.name == name)? })
    }

    pub fn columns(&self, table: usize) -> impl Iterator<Item = Column> + use<> {
        (0..self.tables[table].columns.len()).map(move |at| Column { table, at })
    }

    pub fn summary(&self, column: Column) -> &ColumnSummary {
        &self.tables[column.table].columns[column.at]
    }

    pub fn sort(&self, column: Column) -> Sort {
        Sort::of(&self.summary(column).type_name)
    }

    /// Only keys of one type hash alike.
    pub fn have_one_type(&self, a: Column, b: Column) -> bool {
        let name = |column| self.summary(column).type_name.split('(').next();
        name(a) == name(b)
    }

    /// At its pretend size, if it has one.
    pub fn rows(&self, table: usize) -> f64 {
        self.tables[table].row_count.unwrap_or(0) as f64 * self.tables[table].growth
    }

    pub fn bytes(&self, table: usize) -> f64 {
        self.tables[table].bytes as f64 * self.tables[table].growth
    }

    pub fn unique_keys(&self, table: usize) -> impl Iterator<Item = Vec<Column>> {
        let keys = self.tables[table].keys.iter().filter(|key| key.references.is_none());
        keys.map(move |key| key.columns.iter().filter_map(|name| self.column(table, name)).collect())
    }

    /// Each as the pairs of a column and the one that it refers to.
    pub fn foreign_keys(&self, table: usize) -> impl Iterator<Item = Vec<(Column, Column)>> {
        let pairs = move |key: &KeySummary| {
            let (other, referenced) = key.references.as_ref()?;
            let other = self.written(other)?;
            let pair = |(own, its): (&String, &String)| self.column(table, own).zip(self.column(other, its));
            key.columns.iter().zip(referenced).map(pair).collect()
        };
        self.tables[table].keys.iter().filter_map(pairs)
    }

    pub fn is_in_key(&self, column: Column) -> bool {
        self.tables[column.table].keys.iter().any(|key| key.columns.contains(&self.summary(column).name))
    }

    pub fn refers(&self, column: Column) -> bool {
        self.foreign_keys(column.table).flatten().any(|(own, _)| own == column)
    }

    /// By foreign keys, and since many are never declared, by names: `tenant_id` goes with any other `tenant_id`, with
    /// `tenants.id`, and with `order_tenant_id`.
    pub fn families(&self) -> Families {
        let (mut families, mut named) = (Families::default(), BTreeMap::new());
        let all = || (0..self.tables.len()).flat_map(|table| self.columns(table));
        let simple = |column| self.summary(column).name.to_lowercase();
        for column in all().filter(|column| self.sort(*column) != Sort::Other) {
            let (name, table) = (simple(column), self.tables[column.table].name.to_lowercase());
            let plural = table.strip_suffix("ies").map(|stem| format!("{stem}y"));
            let singular = plural.unwrap_or_else(|| table.strip_suffix('s').unwrap_or(&table).to_owned());
            let name = if name == "id" { format!("{singular}_id") } else { name };
            if self.is_in_key(column) && name.ends_with("id") || !matches!(&*name, "name" | "code" | "status" | "type")
            {
                self.unite_alike(&mut families, *named.entry(name).or_insert(column), column);
            }
        }
        for column in all().filter(|column| !self.refers(*column)) {
            let name = simple(column);
            let endings = name.match_indices('_').filter_map(|(at, _)| named.get(&name[at + 1..]));
            let is_key = |key: &&Column| self.unique_keys(key.table).any(|unique| unique == [**key]);
            if let Some(key) = endings.into_iter().find(is_key).filter(|key| key.table != column.table) {
                self.unite_alike(&mut families, *key, column);
            }
        }
        let declared = (0..self.tables.len()).flat_map(|table| self.foreign_keys(table)).flatten();
        declared.for_each(|(own, its)| families.unite(own, its));
        families
    }

    fn unite_alike(&self, families: &mut Families, a: Column, b: Column) {
        if self.sort(a) == self.sort(b) {
            families.unite(a, b);
        }
    }
}

/// Sets of columns that hold the same kind of value, such as all that name a tenant. Each is known by one of them.
#[derive(Clone, Default)]
pub struct Families(BTreeMap<Column, Column>);

impl Families {
    pub fn of(&self, column: Column) -> Column {
        std::iter::successors(Some(column), |column| self.0.get(column).copied()).last().unwrap_or(column)
    }

    pub fn unite(&mut self, a: Column, b: Column) {
        let (a, b) = (self.of(a), self.of(b));
        if a != b {
            self.0.insert(a.max(b), a.min(b));
        }
    }
}
