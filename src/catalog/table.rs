//! Tables with their columns, constraints and indexes, and views.

use std::fmt;
use std::rc::Rc;

use fanin_syntax::{ast, quote_ident};
use litemap::LiteMap;
use serde::{Deserialize, Serialize};

use super::{
    Check, Distribution, Foreign, ForeignKey, Index, KeyConstraint, ObjectId, Partitioning, Pretence, Statistics,
    Unmodelled,
};
use crate::expr::{ColumnId, Expr};
use crate::storage::Heap;
use crate::types::{Error, Formats, Type};

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub id: ObjectId,
    pub schema: String,
    pub name: String,
    /// A partition has its parent's columns, though an attached one may have them in another order.
    pub columns: Vec<TableColumn>,
    /// Empty in a partitioned table. A simulated foreign table lists its row groups here too, wherever they are held.
    pub heap: Heap,
    /// The rows that it will have once a prepared transaction commits. Until then, that holds a lock on it.
    pub in_doubt: Option<Heap>,
    pub foreign: Option<Foreign>,
    pub partitioning: Option<Partitioning>,
    pub parent: Option<ObjectId>,
    pub distribution: Option<Distribution>,
    /// Whether distributing a table made it, and whether that made its partitions.
    pub is_shard: bool,
    pub has_shards: bool,
    /// A partition has one of its own for each of its parent's, unless it is foreign and no shard.
    pub indexes: Vec<Index>,
    /// A partition has its parent's too.
    pub checks: Vec<Check>,
    /// Those of its ancestors hold for it too.
    pub foreign_keys: Vec<ForeignKey>,
    /// Those that its distribution, or another table's, keeps from being enforced.
    pub idle_keys: Vec<ForeignKey>,
    /// After DISABLE TRIGGER ALL.
    pub ignores_foreign_keys: bool,
    pub unmodelled: Vec<Unmodelled>,
    /// The tables that it INHERITS from, and whose readers see its rows.
    pub inherits: Vec<ObjectId>,
    /// What ON COMMIT says of a temporary table.
    pub on_commit: Option<&'static str>,
    /// For a materialized view.
    pub view: Option<Rc<View>>,
    /// Why its rows cannot be read.
    pub refusal: Option<Error>,
    /// `None` until ANALYZE.
    pub statistics: Option<Rc<Statistics>>,
    /// Whether it has `autovacuum_enabled = false` and has yet to be vacuumed, so that no page is all visible.
    pub awaits_vacuum: bool,
    pub parallel_workers: Option<u32>,
    /// Set if its rows are a sample of a larger table.
    pub pretence: Option<Pretence>,
    /// Set only in a copy that one scan holds.
    pub row_mark: Option<RowMark>,
}

/// What a statement does to the rows that a scan finds, which a shard has to be told.
#[derive(Clone, Debug)]
pub enum RowMark {
    /// Nothing, but it locks or changes the rows that they are joined to.
    Reference,
    Share,
    Update,
    /// The shard may be sent the whole UPDATE or DELETE.
    Direct(Rc<DirectModify>),
}

/// Its columns are those of the query that finds the rows.
#[derive(Debug)]
pub struct DirectModify {
    /// Empty for DELETE.
    pub assignments: Vec<(ColumnId, Expr)>,
    pub returning: Vec<ColumnId>,
    /// The statement's `$1`, `$2`…
    pub parameters: Vec<ColumnId>,
}

impl Table {
    /// An empty table without constraints.
    pub fn new(id: ObjectId, schema: &str, name: &str, columns: &[(String, Type)]) -> Table {
        let columns = columns.iter().map(|(name, ty)| TableColumn::new(name, *ty)).collect();
        Table { id, schema: schema.into(), name: name.into(), columns, ..Table::default() }
    }

    pub fn reference(&self) -> TableRef {
        TableRef { id: self.id, schema: self.schema.clone(), name: self.name.clone() }
    }

    pub fn marked(self: &Rc<Table>, row_mark: Option<RowMark>) -> Rc<Table> {
        if row_mark.is_none() { self.clone() } else { Rc::new(Table { row_mark, ..Table::clone(self) }) }
    }

    /// Its schema and its name on its server, as SQL.
    pub fn remote_sql_name(&self) -> String {
        let (schema, name) =
            self.foreign.as_ref().map_or((&self.schema, &self.name), |it| (&it.remote_schema, &it.remote_name));
        format!("{}.{}", quote_ident(schema), quote_ident(name))
    }

    /// The heap pages that the rows would fill in PostgreSQL.
    pub fn pages(&self) -> f64 {
        self.heap.pages()
    }

    pub fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|candidate| candidate.name == column)
    }

    /// Finds a column by the name that it has on its server.
    pub fn remote_position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.remote_name() == name)
    }

    /// Where each of this table's columns is in a relative that has the same ones, such as its parent.
    pub fn positions_in(&self, relative: &Table) -> Vec<usize> {
        let find = |(own, column): (usize, &TableColumn)| match relative.columns.get(own) {
            Some(theirs) if theirs.name == column.name => own,
            _ => relative.position(&column.name).unwrap_or(own),
        };
        self.columns.iter().enumerate().map(find).collect()
    }

    /// The column at a position, as the catalog's expressions read it.
    pub fn column(&self, position: usize) -> Expr {
        Expr::Column(ColumnId(position as u32), self.columns[position].ty)
    }

    /// One of its expressions, as its server would read it.
    pub fn expression_sql(&self, expr: &Expr) -> String {
        expr.remote_sql(&|id| quote_ident(self.columns[id.0 as usize].remote_name()))
    }

    /// Every expression that reads its columns.
    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let (defaults, checks) = (
            self.columns.iter_mut().flat_map(|column| &mut column.default),
            self.checks.iter_mut().map(|check| &mut check.condition),
        );
        let keys = self
            .indexes
            .iter_mut()
            .flat_map(Index::expressions_mut)
            .chain(self.partitioning.iter_mut().flat_map(|it| &mut it.key));
        defaults.chain(checks).chain(keys)
    }

    pub fn primary_key(&self) -> Option<&Index> {
        self.indexes.iter().find(|index| index.constraint == Some(KeyConstraint::Primary))
    }
}

/// A table as a plan names it. It displays as SQL does: `public.t`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableRef {
    pub id: ObjectId,
    pub schema: String,
    pub name: String,
}

impl fmt::Display for TableRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", quote_ident(&self.schema), quote_ident(&self.name))
    }
}

#[derive(Clone, Debug)]
pub struct TableColumn {
    pub name: String,
    pub ty: Type,
    /// The type as it was declared, of which `ty` is the plain form.
    pub declared: Type,
    pub not_null: bool,
    /// For a generated column, it reads the others.
    pub default: Option<Expr>,
    pub generation: Option<Generation>,
    /// A virtual generated column is stored like any other, but a foreign table computes it when it is read.
    pub is_virtual: bool,
    /// The sequence that is dropped with it.
    pub sequence: Option<ObjectId>,
    pub domain: Option<ObjectId>,
    /// `None` is the database's.
    pub collation: Option<String>,
    /// From ALTER TABLE … SET STATISTICS.
    pub statistics_target: Option<u32>,
    /// The option `column_name`.
    pub column_name: Option<String>,
}

impl TableColumn {
    pub fn new(name: &str, ty: Type) -> TableColumn {
        TableColumn {
            name: name.into(),
            ty: ty.plain(),
            declared: ty,
            not_null: false,
            default: None,
            generation: None,
            is_virtual: false,
            sequence: None,
            domain: None,
            collation: None,
            statistics_target: None,
            column_name: None,
        }
    }

    /// For a generated column that fanin cannot compute, the reason. It holds NULLs, which must never be read.
    pub fn refusal(&self) -> Option<&Expr> {
        self.default
            .as_ref()
            .filter(|value| self.generation == Some(Generation::Computed) && value.as_call("REFUSED").is_some())
    }

    /// Its name on a real server.
    pub fn remote_name(&self) -> &str {
        self.column_name.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Generation {
    /// With `always`, it refuses other values.
    Identity {
        always: bool,
    },
    Computed,
}

/// A query that is bound afresh wherever it is read.
#[derive(Clone, Debug)]
pub struct View {
    pub id: ObjectId,
    pub schema: String,
    pub name: String,
    pub query: Rc<ast::Query>,
    pub columns: Vec<(String, Type)>,
    pub reads: Reads,
    /// The settings by which its literals are read: those under which it was created.
    pub formats: Formats,
    /// Where it finds its types and functions.
    pub search_path: Vec<String>,
    /// `local` or `cascaded`.
    pub check_option: Option<&'static str>,
    /// Whether it has `security_barrier`.
    pub is_barrier: bool,
    pub unmodelled: Vec<Unmodelled>,
    /// What its query needs that fanin lacks. Its columns are then unknown.
    pub refusal: Option<Error>,
}

/// The tables and views that a query reads, by the schemas and names that it writes for them. Each has the number of
/// columns that it had then, since `*` does not come to mean more.
pub type Reads = LiteMap<(Option<String>, String), (ObjectId, usize)>;
