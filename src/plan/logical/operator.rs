//! The operators of relational algebra, as SQL needs them.

use std::rc::Rc;

use super::{ColumnSet, columns_of};
use crate::catalog::Table;
use crate::expr::{AggregateCall, ColumnId, Expr, FrameBound, SortKey, Window, WindowCall, WindowFunction};
use crate::plan::{JoinKind, SetOperation};

#[derive(Clone)]
pub enum Op {
    Scan(TableScan),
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
    CteScan(CteScan),
    /// The same functions in a select list. It adds a column for each call, and steps them together.
    ProjectSet(Vec<(ColumnId, Vec<Expr>)>),
    Filter(Vec<Expr>),
    /// Adds columns. Those of the input stay visible, and the planner drops what nobody reads.
    Compute(Vec<(ColumnId, Expr)>),
    /// Its inputs are the outer query and the subquery. Unnesting turns every one into a join or a SubPlan.
    Subquery(Subquery),
    /// The right input may read the left one's columns.
    Join(Join),
    /// Yields only its keys and aggregates. DISTINCT is this, without aggregates.
    Aggregate(Grouping),
    /// Groups by each set of keys, and leaves the others NULL. It also yields `number`, which counts the sets from 1.
    GroupingSets {
        grouping: Grouping,
        sets: Vec<Vec<usize>>,
        number: ColumnId,
    },
    Window {
        window: Box<Window>,
        calls: Vec<(ColumnId, WindowCall)>,
    },
    /// The first row by `order` for each value of `on`. `order` starts with all of `on`.
    DistinctOn {
        on: Vec<Expr>,
        order: Vec<SortKey>,
    },
    Sort(Vec<SortKey>),
    Limit {
        limit: Option<Expr>,
        offset: Option<Expr>,
    },
    /// The top of a `security_barrier` view. Only leakproof conditions may see the rows that its input rejects.
    Barrier,
    /// `branches` has, for each input, what it gives for each of `columns`.
    Combine {
        how: Combination,
        columns: Vec<ColumnId>,
        branches: Vec<Vec<Expr>>,
    },
    /// Computes a CTE once, as far as it is read. Its inputs are the definition and the body.
    With {
        cte: u32,
        name: String,
        output: Vec<(ColumnId, Expr)>,
    },
}

#[derive(Clone)]
pub struct TableScan {
    pub table: Rc<Table>,
    pub alias: String,
    /// Numbers the statement's scans. Where aliases clash, the lowest keeps its own.
    pub source: u32,
    /// Numbers the partitions and copies that the planner makes of one scan, likewise.
    pub copy: u32,
    pub columns: Vec<ColumnId>,
    /// A `bigint` that tells UPDATE and DELETE where a row is stored: its group's id times 2^32, plus its position.
    pub row_id: Option<ColumnId>,
    pub conditions: Vec<Expr>,
}

#[derive(Clone)]
pub struct CteScan {
    pub cte: u32,
    pub name: String,
    pub alias: String,
    pub columns: Vec<ColumnId>,
    /// Whether it is the step of WITH RECURSIVE reading the previous round's rows.
    pub work_table: bool,
}

#[derive(Clone)]
pub struct Subquery {
    pub question: Question,
    pub result: ColumnId,
    /// Where this is not true, the expression does not need the result, and the subquery must not fail.
    pub guard: Option<Expr>,
}

#[derive(Clone)]
pub enum Question {
    /// The value in its only row, or NULL if it has none.
    Scalar(Expr),
    Exists,
    /// IN and ANY: the three-valued OR of this test over its rows. ALL is NOT ANY of the negated test.
    Any(Expr),
}

#[derive(Clone)]
pub struct Join {
    /// Never one of the `Right` kinds. The one condition of a `MarkIn` is `outer = inner`.
    pub kind: JoinKind,
    pub conditions: Vec<Expr>,
    pub guard: Option<Expr>,
}

#[derive(Clone, Default)]
pub struct Grouping {
    pub keys: Vec<(ColumnId, Expr)>,
    pub calls: Vec<(ColumnId, AggregateCall)>,
    pub having: Vec<Expr>,
    /// Whether it stands for a correlated subquery, of whose groups the outer query may need only a few.
    pub decorrelated: bool,
    /// Whether it stands for DISTINCT or UNION.
    pub is_distinct: bool,
    /// Whether its query calls GROUPING.
    pub has_masks: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Combination {
    UnionAll,
    SetOp { operation: SetOperation, all: bool },
    Recursive { cte: u32, all: bool },
}

/// Lists an operator's expressions. It is a macro so that one list serves shared and mutable references.
macro_rules! expressions {
    ($op:expr, $($mutable:tt)?) => {{
        let mut all = Vec::new();
        macro_rules! keys {
            ($keys:expr) => { for SortKey { expr, .. } in $keys { all.push(expr) } };
        }
        macro_rules! call {
            ($call:expr) => {{
                let AggregateCall { arguments, filter, order, .. } = $call;
                all.extend(arguments);
                all.extend(filter);
                keys!(order);
            }};
        }
        match $op {
            Op::Scan(TableScan { conditions: list, .. }) | Op::Series { arguments: list, .. } | Op::Filter(list) => {
                all.extend(list)
            }
            Op::Values { rows: lists, .. } | Op::Combine { branches: lists, .. } => for list in lists { all.extend(list) },
            Op::CteScan(_) | Op::Barrier => {}
            Op::ProjectSet(series) => for (_, arguments) in series { all.extend(arguments) },
            Op::Compute(columns) | Op::With { output: columns, .. } => for (_, expr) in columns { all.push(expr) },
            Op::Subquery(Subquery { question, guard, .. }) => {
                all.extend(guard);
                if let Question::Scalar(expr) | Question::Any(expr) = question {
                    all.push(expr);
                }
            }
            Op::Join(Join { kind, conditions, guard }) => {
                all.extend(conditions);
                all.extend(guard);
                if let JoinKind::Mark { test, .. } = kind {
                    all.extend(test);
                }
            }
            Op::Aggregate(Grouping { keys, calls, having, .. })
            | Op::GroupingSets { grouping: Grouping { keys, calls, having, .. }, .. } => {
                for (_, key) in keys { all.push(key) }
                for (_, call) in calls { call!(call) }
                all.extend(having);
            }
            Op::Window { window, calls } => {
                let Window { partition, order, start, end, .. } = & $($mutable)? **window;
                all.extend(partition);
                keys!(order);
                for bound in [start, end] {
                    if let FrameBound::Preceding(offset) | FrameBound::Following(offset) = bound {
                        all.push(offset);
                    }
                }
                for (_, WindowCall { function, arguments, .. }) in calls {
                    all.extend(arguments);
                    if let WindowFunction::Aggregate(call) = function {
                        call!(& $($mutable)? **call);
                    }
                }
            }
            Op::DistinctOn { on, order } => {
                all.extend(on);
                keys!(order);
            }
            Op::Sort(order) => keys!(order),
            Op::Limit { limit, offset } => {
                all.extend(limit);
                all.extend(offset);
            }
        }
        all
    }};
}

impl TableScan {
    pub fn new(table: &Rc<Table>, alias: &str, columns: Vec<ColumnId>, row_id: Option<ColumnId>) -> TableScan {
        TableScan { table: table.clone(), alias: alias.into(), source: 0, copy: 0, columns, row_id, conditions: vec![] }
    }

    /// Its claim to its alias: the lower the better.
    pub fn rank(&self) -> (u32, u32) {
        (self.source, self.copy)
    }
}

impl Op {
    pub fn expressions(&self) -> Vec<&Expr> {
        expressions!(self,)
    }

    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        expressions!(self, mut)
    }

    /// The columns that the operator's own expressions read.
    pub fn reads(&self) -> ColumnSet {
        columns_of(self.expressions())
    }

    /// The columns that the operator itself brings into being.
    pub fn defines(&self) -> Vec<ColumnId> {
        fn ids<T>(columns: &[(ColumnId, T)]) -> Vec<ColumnId> {
            columns.iter().map(|(id, _)| *id).collect()
        }
        match self {
            Op::Scan(scan) => scan.columns.iter().copied().chain(scan.row_id).collect(),
            Op::Values { columns, .. } | Op::Combine { columns, .. } | Op::CteScan(CteScan { columns, .. }) => {
                columns.clone()
            }
            Op::Series { column, .. } | Op::Subquery(Subquery { result: column, .. }) => vec![*column],
            Op::ProjectSet(series) => ids(series),
            Op::Compute(columns) => ids(columns),
            Op::Join(join) => mark_of(&join.kind).into_iter().collect(),
            Op::Aggregate(grouping) => [ids(&grouping.keys), ids(&grouping.calls)].concat(),
            Op::GroupingSets { grouping, number, .. } => {
                [ids(&grouping.keys), ids(&grouping.calls), vec![*number]].concat()
            }
            Op::Window { calls, .. } => ids(calls),
            Op::Filter(_) | Op::DistinctOn { .. } | Op::Sort(_) | Op::Limit { .. } | Op::With { .. } | Op::Barrier => {
                Vec::new()
            }
        }
    }
}

pub fn mark_of(kind: &JoinKind) -> Option<ColumnId> {
    match kind {
        JoinKind::Mark { mark, .. } | JoinKind::MarkIn { mark } => Some(*mark),
        _ => None,
    }
}
