//! One kind of node for every operator, so that a pass can walk the tree without knowing them all.

use std::rc::Rc;

use super::{ColumnSet, Combination, Join, Op, Places, columns_of};
use crate::expr::{ColumnId, Expr};
use crate::plan::JoinKind;

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub inputs: Vec<Node>,
    pub places: Option<Places>,
    /// Set on the top node of a subquery in FROM that PostgreSQL would plan apart.
    pub level: Option<Rc<Level>>,
}

#[derive(Clone)]
pub struct Level {
    pub alias: String,
    /// Those of its select list, in order.
    pub columns: Vec<ColumnId>,
    /// How many columns the subquery makes, counting those that it needs only to sort or group.
    pub width: usize,
}

impl Node {
    pub fn new(op: Op, inputs: Vec<Node>) -> Node {
        Node { op, inputs, places: None, level: None }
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

    /// Each branch comes with what it gives for each of `columns`.
    pub fn combine(how: Combination, columns: Vec<ColumnId>, branches: Vec<(Node, Vec<Expr>)>) -> Node {
        let (inputs, branches) = branches.into_iter().unzip();
        Node::new(Op::Combine { how, columns, branches }, inputs)
    }

    /// Notes that this is the plan of a subquery in FROM, which has these columns.
    pub fn mark_level(&mut self, alias: &str, output: &[ColumnId]) {
        let mut top = self;
        while matches!(top.op, Op::Compute(_) | Op::Filter(_)) {
            top = &mut top.inputs[0];
        }
        let (mut hidden, mut node) = (Vec::new(), &*top);
        loop {
            match &node.op {
                Op::Sort(_) | Op::DistinctOn { .. } => hidden.extend(node.op.expressions().into_iter().cloned()),
                Op::Window { window, .. } => {
                    hidden.extend(window.partition.iter().chain(window.order.iter().map(|key| &key.expr)).cloned())
                }
                Op::Limit { .. } | Op::Barrier | Op::ProjectSet(_) | Op::Compute(_) | Op::Filter(_) => {}
                Op::Aggregate(_) | Op::GroupingSets { .. } => break,
                Op::Combine { how: Combination::SetOp { .. }, .. } => break,
                _ if std::ptr::eq(node, top) => return,
                _ => break,
            }
            node = &node.inputs[0];
            if node.level.is_some() {
                break;
            }
        }
        let hides = hidden.iter().any(|key| !matches!(key, Expr::Column(id, _) if output.contains(id)));
        let width = output.len() + usize::from(hides);
        top.level.get_or_insert(Rc::new(Level { alias: alias.into(), columns: output.to_vec(), width }));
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

    /// Visits the node and everything below it, children first.
    pub fn walk_mut(&mut self, visit: &mut dyn FnMut(&mut Node)) {
        self.inputs.iter_mut().for_each(|input| input.walk_mut(visit));
        visit(self);
    }

    pub fn any_expression(&self, test: &dyn Fn(&Expr) -> bool) -> bool {
        self.descendants().iter().any(|node| node.op.expressions().into_iter().any(test))
    }

    /// Every column that an expression of the subtree reads.
    pub fn reads(&self) -> ColumnSet {
        columns_of(self.descendants().iter().flat_map(|node| node.op.expressions()))
    }

    /// The columns that a parent can read.
    pub fn yields(&self) -> ColumnSet {
        let (mut columns, mut stack) = (ColumnSet::new(), vec![self]);
        while let Some(node) = stack.pop() {
            columns.extend(node.op.defines());
            stack.extend(match &node.op {
                Op::Aggregate(_) | Op::GroupingSets { .. } | Op::Combine { .. } => &[],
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
        let mut free = self.reads();
        for id in self.descendants().iter().flat_map(|node| node.op.defines()) {
            free.remove(&id);
        }
        free
    }
}
