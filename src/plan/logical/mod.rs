//! What a query means, before anything is decided about how to run it. The binder writes this tree, and the planner
//! rewrites it.
//!
//! The binder defines each column in exactly one node. After rewriting, an id may be yielded at several places, with
//! one meaning: a grouping key keeps its input's id, and every partition yields its parent's ids. Conditions and
//! orderings then need no translation.

mod node;
mod operator;
mod sub_query;

use std::collections::BTreeSet;
use std::rc::Rc;

use fanin_syntax::Span;
pub use node::{Level, Node};
pub use operator::*;
pub use sub_query::*;

use super::InitResult;
use crate::expr::{ColumnId, Expr};
use crate::types::Type;

pub type ColumnSet = BTreeSet<ColumnId>;

pub fn columns_of<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> ColumnSet {
    let mut columns = ColumnSet::new();
    exprs.into_iter().for_each(|expr| expr.visit_columns(&mut |id| _ = columns.insert(id)));
    columns
}

/// The parts of the statement that a node carries out.
pub type Places = Rc<[Span]>;

/// A query that runs on its own: the statement, an InitPlan or a CTE.
pub struct Block {
    pub root: Node,
    pub output: Vec<(ColumnId, Expr)>,
    /// Each may read those before it.
    pub init_blocks: Vec<(InitResult, Block)>,
}

/// A bound query. Views, and CTEs that are read once, are already inlined.
#[derive(Clone)]
pub struct Query {
    pub root: Node,
    /// The result's columns, with their headings. An id may repeat.
    pub output: Vec<(String, ColumnId)>,
    pub columns: Columns,
    /// `$1`, `$2`… which the session puts in the environment.
    pub parameters: Vec<ColumnId>,
    pub conditions: Vec<Condition>,
}

/// Where one conjunct of WHERE, ON or HAVING was written, with its keyword, and the columns that it reads.
#[derive(Clone, Debug)]
pub struct Condition {
    pub columns: ColumnSet,
    pub places: [Span; 2],
}

/// Every column of a statement, by id.
#[derive(Clone, Debug, Default)]
pub struct Columns(Vec<ColumnInfo>);

#[derive(Clone, Debug)]
pub struct ColumnInfo {
    pub name: String,
    pub ty: Type,
}

impl Columns {
    pub fn add(&mut self, name: impl Into<String>, ty: Type) -> ColumnId {
        self.0.push(ColumnInfo { name: name.into(), ty });
        ColumnId(self.0.len() as u32 - 1)
    }

    pub fn get(&self, id: ColumnId) -> &ColumnInfo {
        &self.0[id.0 as usize]
    }

    pub fn rename(&mut self, id: ColumnId, name: &str) {
        name.clone_into(&mut self.0[id.0 as usize].name);
    }

    pub fn reference(&self, id: ColumnId) -> Expr {
        Expr::Column(id, self.get(id).ty)
    }
}
