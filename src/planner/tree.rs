//! The query as the planner rewrites it: one kind of node, so that a pass can walk it without knowing every operator.
//!
//! Unlike in the bound query, an id may be yielded at several places, with one meaning: a grouping key keeps its
//! input's id, and every partition yields its parent's ids. Conditions and orderings then need no translation.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::catalog::Table;
use crate::expr::{AggregateCall, ColumnId, Expr, FrameBound, SortKey, Window, WindowCall, WindowFunction};
use crate::plan::{InitResult, JoinKind, SetOperation};

pub type ColumnSet = BTreeSet<ColumnId>;

/// The parts of the statement that a node carries out.
pub type Places = Rc<[fanin_syntax::Span]>;

/// A query that runs on its own: the statement, an InitPlan or a CTE.
pub struct Block {
    pub root: Node,
    pub output: Vec<(ColumnId, Expr)>,
    /// Each may read those before it.
    pub init_blocks: Vec<(InitResult, Block)>,
}

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub inputs: Vec<Node>,
    pub places: Option<Places>,
}

#[derive(Clone)]
pub enum Op {
    Scan(TableScan),
    Values {
        columns: Vec<ColumnId>,
        rows: Vec<Vec<Expr>>,
    },
    Series {
        alias: String,
        column: ColumnId,
        arguments: Vec<Expr>,
    },
    CteScan(CteScan),
    ProjectSet(Vec<(ColumnId, Vec<Expr>)>),
    Filter(Vec<Expr>),
    Compute(Vec<(ColumnId, Expr)>),
    /// Its inputs are the outer query and the subquery. Unnesting turns every one into a join.
    Subquery(Subquery),
    /// The right input may read the left one's columns.
    Join(Join),
    Aggregate(Grouping),
    Window {
        window: Box<Window>,
        calls: Vec<(ColumnId, WindowCall)>,
    },
    DistinctOn {
        on: Vec<Expr>,
        order: Vec<SortKey>,
    },
    Sort(Vec<SortKey>),
    Limit {
        limit: Option<Expr>,
        offset: Option<Expr>,
    },
    /// `branches` has, for each input, what it gives for each of `columns`.
    Combine {
        how: Combination,
        columns: Vec<ColumnId>,
        branches: Vec<Vec<Expr>>,
    },
    /// A CTE that reads an outer query's columns. Its inputs are the definition and the body.
    With {
        cte: u32,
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
    pub row_id: Option<ColumnId>,
    pub conditions: Vec<Expr>,
}

#[derive(Clone)]
pub struct CteScan {
    pub cte: u32,
    pub name: String,
    pub alias: String,
    pub columns: Vec<ColumnId>,
    pub work_table: bool,
}

#[derive(Clone)]
pub struct Subquery {
    pub question: Question,
    pub result: ColumnId,
    pub guard: Option<Expr>,
}

#[derive(Clone)]
pub enum Question {
    Scalar(Expr),
    Exists,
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
            Op::CteScan(_) => {}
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
            Op::Aggregate(Grouping { keys, calls, having, .. }) => {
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
        super::exprs::columns_of(self.expressions())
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
            Op::Window { calls, .. } => ids(calls),
            Op::Filter(_) | Op::DistinctOn { .. } | Op::Sort(_) | Op::Limit { .. } | Op::With { .. } => Vec::new(),
        }
    }
}

pub fn mark_of(kind: &JoinKind) -> Option<ColumnId> {
    match kind {
        JoinKind::Mark { mark, .. } | JoinKind::MarkIn { mark } => Some(*mark),
        _ => None,
    }
}

impl Node {
    pub fn new(op: Op, inputs: Vec<Node>) -> Node {
        Node { op, inputs, places: None }
    }

    pub fn leaf(op: Op) -> Node {
        Node::new(op, Vec::new())
    }

    /// What a SELECT without FROM reads.
    pub fn one_row() -> Node {
        Node::leaf(Op::Values { columns: Vec::new(), rows: vec![Vec::new()] })
    }

    pub fn is_one_row(&self) -> bool {
        matches!(&self.op, Op::Values { columns, rows } if columns.is_empty() && rows.len() == 1)
    }

    pub fn under(self, op: Op) -> Node {
        Node::new(op, vec![self])
    }

    pub fn filter(mut self, conditions: Vec<Expr>) -> Node {
        if let Op::Filter(own) = &mut self.op {
            own.extend(conditions);
            return self;
        }
        if conditions.is_empty() { self } else { self.under(Op::Filter(conditions)) }
    }

    pub fn compute(self, columns: Vec<(ColumnId, Expr)>) -> Node {
        if columns.is_empty() { self } else { self.under(Op::Compute(columns)) }
    }

    pub fn join(self, kind: JoinKind, right: Node, conditions: Vec<Expr>) -> Node {
        Node::new(Op::Join(Join { kind, conditions, guard: None }), vec![self, right])
    }

    /// Moves the node out, for a pass that rebuilds the tree in place.
    pub fn take(&mut self) -> Node {
        std::mem::replace(self, Node::leaf(Op::Filter(Vec::new())))
    }

    /// Replaces the node with a function of itself.
    pub fn update(&mut self, change: impl FnOnce(Node) -> Node) {
        *self = change(self.take());
    }

    /// The node and everything below it, parents first.
    pub fn descendants(&self) -> Vec<&Node> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(&node) = all.get(next) {
            all.extend(&node.inputs);
            next += 1;
        }
        all
    }

    pub fn any_expression(&self, test: &dyn Fn(&Expr) -> bool) -> bool {
        self.descendants().iter().any(|node| node.op.expressions().into_iter().any(test))
    }

    /// The columns that a parent can read.
    pub fn yields(&self) -> ColumnSet {
        let (mut columns, mut stack) = (ColumnSet::new(), vec![self]);
        while let Some(node) = stack.pop() {
            columns.extend(node.op.defines());
            stack.extend(match &node.op {
                Op::Aggregate(_) | Op::Combine { .. } => &[],
                Op::With { .. } => &node.inputs[1..],
                Op::Join(Join {
                    kind: JoinKind::Inner | JoinKind::Left | JoinKind::Full | JoinKind::Single, ..
                }) => &node.inputs[..],
                _ => &node.inputs[..node.inputs.len().min(1)],
            });
        }
        columns
    }

    /// The columns that the subtree reads from outside itself.
    pub fn free_columns(&self) -> ColumnSet {
        let nodes = self.descendants();
        let mut free: ColumnSet = nodes.iter().flat_map(|node| node.op.reads()).collect();
        for id in nodes.iter().flat_map(|node| node.op.defines()) {
            free.remove(&id);
        }
        free
    }
}
