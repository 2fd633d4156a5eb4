//! What a query means, before anything is decided about how to run it.

use std::collections::BTreeSet;
use std::rc::Rc;

use fanin_syntax::Span;

use super::SetOperation;
use crate::catalog::Table;
use crate::expr::{AggregateCall, ColumnId, Expr, SortKey, Window, WindowCall};
use crate::types::Type;

/// A bound query.
#[derive(Clone, Debug)]
pub struct Query {
    pub root: Logical,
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
    pub columns: BTreeSet<ColumnId>,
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

/// Each column is defined by exactly one node. Views, and CTEs that are read once, are already inlined.
#[derive(Clone, Debug)]
pub enum Logical {
    /// Changes nothing. It says which parts of the statement the node carries out.
    Written {
        node: Box<Logical>,
        places: Rc<[Span]>,
    },
    /// One id for each of the table's columns. `row_id` asks for a `bigint` that tells UPDATE and DELETE where a
    /// row is stored: its group's id times 2^32, plus its position there. A foreign table is then read locally.
    Scan {
        table: Rc<Table>,
        alias: String,
        columns: Vec<ColumnId>,
        row_id: Option<ColumnId>,
    },
    /// A SELECT without FROM reads one row of no columns.
    Values {
        columns: Vec<ColumnId>,
        rows: Vec<Vec<Expr>>,
    },
    /// `generate_series` in FROM, with start, stop and perhaps a step; or `unnest`, with an array.
    Series {
        alias: String,
        column: ColumnId,
        arguments: Vec<Expr>,
    },
    /// The same in a select list: adds a column for each call, stepping them together.
    ProjectSet {
        input: Box<Logical>,
        series: Vec<(ColumnId, Vec<Expr>)>,
    },
    Filter {
        input: Box<Logical>,
        condition: Expr,
    },
    /// Adds columns; those of the input stay visible. The planner drops what nobody reads.
    Compute {
        input: Box<Logical>,
        columns: Vec<(ColumnId, Expr)>,
    },
    /// The right side may read the left side's columns (LATERAL). RIGHT JOIN is written as `Left`, sides swapped.
    Join {
        kind: JoinKind,
        left: Box<Logical>,
        right: Box<Logical>,
        condition: Option<Expr>,
    },
    /// A subquery in an expression: adds `result` to each input row, whose columns the subquery may read.
    /// Where `guard` is not true the expression does not need the result, and the subquery must not fail.
    Subquery {
        input: Box<Logical>,
        subquery: Box<Logical>,
        kind: SubqueryKind,
        result: ColumnId,
        guard: Option<Expr>,
    },
    /// Yields only its keys and aggregates. DISTINCT is this, without aggregates.
    Aggregate {
        input: Box<Logical>,
        keys: Vec<(ColumnId, Expr)>,
        aggregates: Vec<(ColumnId, AggregateCall)>,
        /// Whether it stands for DISTINCT or UNION.
        is_distinct: bool,
    },
    /// Adds a column for each call.
    Window {
        input: Box<Logical>,
        window: Box<Window>,
        calls: Vec<(ColumnId, WindowCall)>,
    },
    /// The first row by `order` for each value of `on`, in that order. `order` starts with all of `on`.
    DistinctOn {
        input: Box<Logical>,
        on: Vec<Expr>,
        order: Vec<SortKey>,
    },
    Sort {
        input: Box<Logical>,
        keys: Vec<SortKey>,
    },
    /// Both are `bigint`.
    Limit {
        input: Box<Logical>,
        limit: Option<Expr>,
        offset: Option<Expr>,
    },
    /// UNION ALL. Each branch lists its own columns, already of the result's types. UNION is an `Aggregate` above.
    Union {
        columns: Vec<ColumnId>,
        branches: Vec<Branch>,
    },
    SetOp {
        operation: SetOperation,
        all: bool,
        columns: Vec<ColumnId>,
        left: Box<Branch>,
        right: Box<Branch>,
    },
    /// Computes a CTE once, as far as it is read, for the `CteScan`s in `body`.
    With {
        cte: u32,
        name: String,
        definition: Box<Branch>,
        body: Box<Logical>,
    },
    CteScan {
        cte: u32,
        name: String,
        alias: String,
        columns: Vec<ColumnId>,
    },
    /// WITH RECURSIVE. `step` reads the previous round's rows through a `WorkTableScan`.
    RecursiveUnion {
        cte: u32,
        all: bool,
        columns: Vec<ColumnId>,
        seed: Box<Branch>,
        step: Box<Branch>,
    },
    WorkTableScan {
        cte: u32,
        name: String,
        alias: String,
        columns: Vec<ColumnId>,
    },
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub plan: Logical,
    pub columns: Vec<ColumnId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Full,
}

#[derive(Clone, Debug)]
pub enum SubqueryKind {
    /// This column of its only row, or NULL if it has none.
    Scalar(ColumnId),
    Exists,
    /// IN and ANY: the three-valued OR of this test over its rows. ALL is NOT ANY of the negated test.
    Any(Expr),
}
