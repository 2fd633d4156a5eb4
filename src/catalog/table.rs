//! Tables with their columns, constraints and indexes, and views.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use fanin_syntax::{ast, quote_ident};
use serde::{Deserialize, Serialize};

use super::{Foreign, KeyConstraint, ObjectId, Partitioning, Statistics};
use crate::expr::{ColumnId, Expr};
use crate::storage::Heap;
use crate::types::Type;

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub id: ObjectId,
    pub schema: String,
    pub name: String,
    /// A partition has its parent's columns, though an attached one may have them in another order.
    pub columns: Vec<TableColumn>,
    /// Empty in a partitioned table. A simulated foreign table keeps its rows here too, and its shard gets a copy.
    pub heap: Heap,
    pub foreign: Option<Foreign>,
    pub partitioning: Option<Partitioning>,
    pub parent: Option<ObjectId>,
    /// A partition has one of its own for each of its parent's, unless it is foreign.
    pub indexes: Vec<Index>,
    /// A partition has its parent's too.
    pub checks: Vec<Check>,
    /// `None` until ANALYZE.
    pub statistics: Option<Rc<Statistics>>,
    pub parallel_workers: Option<u32>,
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

    /// The heap pages that the rows would fill in PostgreSQL.
    pub fn pages(&self) -> f64 {
        self.heap.pages()
    }

    pub fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|candidate| candidate.name == column)
    }

    /// Where each of this table's columns is in a relative that has the same ones, such as its parent.
    pub fn positions_in(&self, relative: &Table) -> Vec<usize> {
        let find = |(own, column): (usize, &TableColumn)| match relative.columns.get(own) {
            Some(theirs) if theirs.name == column.name => own,
            _ => relative.position(&column.name).unwrap_or(own),
        };
        self.columns.iter().enumerate().map(find).collect()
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
    pub default: Option<ColumnDefault>,
    /// From ALTER TABLE … SET STATISTICS.
    pub statistics_target: Option<u32>,
    /// The option `column_name`, which only a real server has a use for.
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
            statistics_target: None,
            column_name: None,
        }
    }

    /// Its name on a real server.
    pub fn remote_name(&self) -> &str {
        self.column_name.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Debug)]
pub enum ColumnDefault {
    Expr(Expr),
    /// A `serial` or identity column, which `always` refuses other values.
    Sequence {
        id: ObjectId,
        always: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Sequence {
    pub schema: String,
    pub name: String,
    pub start: i64,
    pub increment: i64,
    /// How many values have been handed out. As in PostgreSQL, all sessions share it, and no rollback takes one back.
    pub used: Rc<Cell<i64>>,
}

impl Sequence {
    pub fn restarted(&self) -> Sequence {
        Sequence { used: Rc::default(), ..self.clone() }
    }
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    /// `ColumnId(n)` is the column at position `n`.
    pub condition: Expr,
}

#[derive(Clone, Debug, Default)]
pub struct Index {
    pub name: String,
    /// Positions in the table's columns.
    pub columns: Vec<usize>,
    pub unique: bool,
    pub constraint: Option<KeyConstraint>,
    /// The index of the partitioned table that this one is part of.
    pub parent: Option<String>,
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
}

/// The tables and views that a query reads, by the schemas and names that it writes for them.
pub type Reads = BTreeMap<(Option<String>, String), ObjectId>;

impl Check {
    /// The same constraint for columns that are now at these positions.
    pub fn moved(&self, positions: &[usize]) -> Check {
        Check { name: self.name.clone(), condition: move_columns(&self.condition, positions) }
    }
}

/// An expression over a table's columns, when those are now at these positions.
pub fn move_columns(expr: &Expr, positions: &[usize]) -> Expr {
    expr.clone().replace(&mut |part| match part {
        Expr::Column(id, ty) => Some(Expr::Column(ColumnId(positions[id.0 as usize] as u32), *ty)),
        _ => None,
    })
}
