//! A tree of joins, flattened into inputs and the conditions between them.
//!
//! Inner joins can be made in any order. The right side of any other join stays one input, which is *attached* to a
//! set of inputs that has all that its conditions read.

use crate::expr::{ColumnId, Expr, SortKey};
use crate::plan::JoinKind;
use crate::plan::logical::{ColumnSet, Join, Node, Op, TableScan, mark_of};
use crate::planner::column_map::ColumnMap;
use crate::planner::exprs::{Classes, as_equality, as_equality_between, columns_of, equal, is_fixed};

/// A set of a graph's inputs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leaves(u128);

impl Leaves {
    pub fn only(leaf: usize) -> Leaves {
        Leaves(1 << leaf)
    }

    pub fn with(self, other: Leaves) -> Leaves {
        Leaves(self.0 | other.0)
    }

    pub fn has(self, leaf: usize) -> bool {
        self.meets(Leaves::only(leaf))
    }

    pub fn meets(self, other: Leaves) -> bool {
        self.0 & other.0 != 0
    }

    pub fn covers(self, other: Leaves) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn single(self) -> Option<usize> {
        self.0.is_power_of_two().then(|| self.0.trailing_zeros() as usize)
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let rest = std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.take_while(|bits| *bits != 0).map(|bits| bits.trailing_zeros() as usize)
    }
}

pub struct Leaf {
    pub node: Node,
    pub columns: ColumnSet,
    pub attachment: Option<Attachment>,
}

pub struct Attachment {
    pub join: Join,
    /// The inputs that the outer side must have.
    pub requires: Leaves,
    /// Their columns that the input itself reads.
    pub parameters: Vec<ColumnId>,
}

impl Attachment {
    pub fn stops_at_first_match(&self) -> bool {
        matches!(self.join.kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark { .. })
    }
}

pub struct Clause {
    pub condition: Expr,
    pub leaves: Leaves,
}

/// Expressions that are all equal, each over one input.
pub struct Class {
    pub members: Vec<(Expr, usize)>,
    pub leaves: Leaves,
    /// Whether no input has two members. One equality for each join is then enough, and `clauses` has none of them.
    pub is_simple: bool,
}

#[derive(Default)]
pub struct Graph {
    pub leaves: Vec<Leaf>,
    pub clauses: Vec<Clause>,
    pub classes: Vec<Class>,
    pub columns: ColumnSet,
    owners: ColumnMap<usize>,
    /// For each column, the inputs that must be joined before it can be dropped; `None` if the parent reads it.
    lifetimes: ColumnMap<Option<Leaves>>,
}

impl Graph {
    pub fn new(root: &Node, wanted: &ColumnSet) -> Graph {
        let mut graph = Graph::default();
        match &root.op {
            Op::Join(join) if join.kind == JoinKind::Full => {
                let left = graph.add_leaf(&root.inputs[0], None);
                graph.attach(&root.inputs[1], join.clone(), left);
            }
            _ => _ = graph.flatten(root, u128::BITS as usize),
        }
        graph.columns = graph.owners.keys().copied().collect();
        graph.find_classes();
        graph.find_lifetimes(wanted);
        graph
    }

    /// Adds the tree as at most `room` inputs.
    fn flatten(&mut self, node: &Node, room: usize) -> Leaves {
        let (conditions, leaves) = match &node.op {
            Op::Filter(conditions) if room > 1 && is_join_filter(node, conditions) => {
                (conditions, self.flatten(&node.inputs[0], room))
            }
            Op::Join(join) if room > 1 && join.kind == JoinKind::Inner => {
                let reserved = node.inputs[1].descendants().len().min(room / 2);
                let left = self.flatten(&node.inputs[0], room - reserved);
                (&join.conditions, left.with(self.flatten(&node.inputs[1], reserved)))
            }
            Op::Join(join) if room > 1 && join.kind != JoinKind::Full => {
                let left = self.flatten(&node.inputs[0], room - 1);
                return left.with(self.attach(&node.inputs[1], join.clone(), left));
            }
            _ if self.read_by(&node.free_columns()) == Leaves::default() => return self.add_leaf(node, None),
            _ => {
                return self.attach(
                    node,
                    Join { kind: JoinKind::Inner, conditions: Vec::new(), guard: None },
                    Leaves::default(),
                );
            }
        };
        for condition in conditions {
            let read = self.read_by(&condition.columns());
            // What reads one input has been pushed down if it could be, so it belongs where the query put it.
            let stays = condition.is_volatile() || read.iter().count() < 2 && !self.is_attached(read);
            self.clauses
                .push(Clause { condition: condition.clone(), leaves: if stays { read.with(leaves) } else { read } });
        }
        leaves
    }

    fn add_leaf(&mut self, node: &Node, attachment: Option<Attachment>) -> Leaves {
        let mut columns = node.yields();
        columns.extend(attachment.iter().flat_map(|attachment| mark_of(&attachment.join.kind)));
        self.owners.extend(columns.iter().map(|id| (*id, self.leaves.len())));
        self.leaves.push(Leaf { node: node.clone(), columns, attachment });
        Leaves::only(self.leaves.len() - 1)
    }

    /// `left` is what the query joins the input to.
    fn attach(&mut self, node: &Node, join: Join, left: Leaves) -> Leaves {
        let parameters: ColumnSet = node.free_columns().into_iter().filter(|id| self.owners.contains_key(id)).collect();
        let mut requires = self.read_by(&(&parameters | &Op::Join(join.clone()).reads()));
        // A single join can fail, so it must not see rows that the query would have dropped first.
        let is_movable = join.kind != JoinKind::Single && !node.any_expression(&Expr::is_volatile);
        if !is_movable || requires == Leaves::default() {
            requires = requires.with(left);
        }
        self.add_leaf(node, Some(Attachment { join, requires, parameters: parameters.into_iter().collect() }))
    }

    fn read_by(&self, columns: &ColumnSet) -> Leaves {
        columns
            .iter()
            .filter_map(|id| self.owners.get(id))
            .fold(Leaves::default(), |all, leaf| all.with(Leaves::only(*leaf)))
    }

    pub fn is_full_join(&self) -> bool {
        self.leaves.iter().flat_map(|leaf| &leaf.attachment).any(|attachment| attachment.join.kind == JoinKind::Full)
    }

    /// How the set is joined, if it is one attached input.
    pub fn attachment(&self, set: Leaves) -> Option<&Attachment> {
        self.leaves[set.single()?].attachment.as_ref()
    }

    /// The scan, if the set is one input that is no more than that.
    pub fn table(&self, set: Leaves) -> Option<&TableScan> {
        if let Op::Scan(scan) = &self.leaves[set.single()?].node.op { Some(scan) } else { None }
    }

    pub fn is_attached(&self, set: Leaves) -> bool {
        self.attachment(set).is_some()
    }

    fn find_classes(&mut self) {
        let mut classes = Classes::default();
        let owner = |expr: &Expr| Some(self.read_by(&expr.columns())).filter(|set| !self.is_attached(*set))?.single();
        let as_link = |clause: &Clause| {
            let (a, b) = as_equality(&clause.condition)?;
            (owner(a)? != owner(b)?).then(|| (a.clone(), b.clone()))
        };
        let links: Vec<Option<(Expr, Expr)>> = self.clauses.iter().map(as_link).collect();
        links.iter().flatten().for_each(|(a, b)| classes.unite(a, b));
        let mut found = Vec::new();
        for class in &classes.0 {
            let members: Vec<(Expr, usize)> =
                class.iter().filter_map(|member| Some((member.clone(), owner(member)?))).collect();
            let leaves = self.read_by(&columns_of(class));
            found.push(Class { is_simple: leaves.iter().count() == members.len(), members, leaves });
        }
        let is_implied = |link: &Option<(Expr, Expr)>| {
            link.as_ref().and_then(|(a, _)| classes.position(a)).is_some_and(|class| found[class].is_simple)
        };
        let mut links = links.iter();
        self.clauses.retain(|_| !links.next().is_some_and(is_implied));
        self.classes = found;
    }

    fn find_lifetimes(&mut self, wanted: &ColumnSet) {
        let mut uses: Vec<(ColumnSet, Leaves)> = Vec::new();
        uses.extend(self.clauses.iter().map(|clause| (clause.condition.columns(), clause.leaves)));
        uses.extend(
            self.classes.iter().map(|class| (columns_of(class.members.iter().map(|(it, _)| it)), class.leaves)),
        );
        for (at, leaf) in self.leaves.iter().enumerate() {
            if let Some(Attachment { join, requires, parameters }) = &leaf.attachment {
                let read = Op::Join(join.clone()).reads().into_iter().chain(parameters.iter().copied());
                uses.push((read.collect(), requires.with(Leaves::only(at))));
            }
        }
        for (columns, leaves) in uses {
            for id in columns.intersection(&self.columns) {
                self.lifetimes
                    .entry(*id)
                    .and_modify(|all| *all = all.map(|all| all.with(leaves)))
                    .or_insert(Some(leaves));
            }
        }
        self.lifetimes.extend(wanted.intersection(&self.columns).map(|id| (*id, None)));
    }

    /// Whether a condition on these inputs has been applied once the set is joined.
    pub fn applies(&self, set: Leaves, leaves: Leaves) -> bool {
        set.covers(leaves) && set.single().is_none()
    }

    /// The columns that the join of these inputs must yield.
    pub fn needed(&self, set: Leaves) -> Vec<ColumnId> {
        let is_needed = |(id, until): &(&ColumnId, &Option<Leaves>)| {
            set.has(self.owners[id]) && until.is_none_or(|leaves| !self.applies(set, leaves))
        };
        self.lifetimes.iter().filter(is_needed).map(|(id, _)| *id).collect()
    }

    /// The conditions that can first be applied when these sets are joined, apart from an attachment's own.
    pub fn between(&self, a: Leaves, b: Leaves) -> Vec<Expr> {
        let mut conditions = Vec::new();
        for class in self.classes.iter().filter(|class| class.is_simple) {
            let member = |set: Leaves| class.members.iter().find(|(_, leaf)| set.has(*leaf)).map(|(it, _)| it.clone());
            conditions.extend(member(a).zip(member(b)).map(|(a, b)| equal(a, b)));
        }
        let is_new = |clause: &&Clause| {
            a.with(b).covers(clause.leaves) && !self.applies(a, clause.leaves) && !self.applies(b, clause.leaves)
        };
        conditions.extend(self.clauses.iter().filter(is_new).map(|clause| clause.condition.clone()));
        conditions
    }

    /// The expression and all that a class makes equal to it.
    pub fn equals<'a>(&'a self, expr: &'a Expr) -> Vec<&'a Expr> {
        let class =
            self.classes.iter().find(|class| class.is_simple && class.members.iter().any(|(member, _)| member == expr));
        class.map_or(vec![expr], |class| class.members.iter().map(|(member, _)| member).collect())
    }

    /// Those of the orders that the join of these inputs can have, in its own columns. With `even_part`, their first
    /// keys will do.
    pub fn orders_within(&self, set: Leaves, orders: &[Vec<SortKey>], even_part: bool) -> Vec<Vec<SortKey>> {
        let within = |key: &SortKey| {
            let is_own = |expr: &&Expr| set.covers(self.read_by(&expr.columns()));
            Some(SortKey { expr: self.equals(&key.expr).into_iter().find(is_own)?.clone(), ..*key })
        };
        let start = |order: &Vec<SortKey>| {
            let start: Vec<SortKey> = order.iter().map_while(within).collect();
            (start.len() == order.len() || even_part && !start.is_empty()).then_some(start)
        };
        orders.iter().filter_map(start).collect()
    }

    /// The expressions by which a later join could merge the set, and what stands in it for the parent's `keys`.
    pub fn keys_beyond(&self, set: Leaves, keys: &[Expr]) -> Vec<Expr> {
        let classes = self.classes.iter().filter(|class| !set.covers(class.leaves)).flat_map(|class| &class.members);
        let waiting = |at: &usize| !set.has(*at) || set.single().is_some();
        let attached =
            (0..self.leaves.len()).filter(waiting).flat_map(|at| self.attachment_keys(at)).flat_map(|(a, b)| [a, b]);
        let all = classes.map(|(member, _)| member).chain(attached).chain(keys.iter().flat_map(|key| self.equals(key)));
        all.filter(|key| set.covers(self.read_by(&key.columns()))).cloned().collect()
    }

    /// The equalities of an attached input's join, each as its outer and its inner side.
    pub fn attachment_keys(&self, at: usize) -> Vec<(&Expr, &Expr)> {
        let leaf = &self.leaves[at];
        let Some(attachment) = &leaf.attachment else { return Vec::new() };
        let outer = &self.columns - &leaf.columns;
        attachment.join.conditions.iter().filter_map(|it| as_equality_between(it, &outer, &leaf.columns)).collect()
    }

    /// The expressions of an input that are compared for equality with another's.
    pub fn join_keys(&self, at: usize) -> Vec<&Expr> {
        let members = self.classes.iter().flat_map(|class| &class.members).map(|(member, _)| member);
        let attached = (0..self.leaves.len()).flat_map(|leaf| self.attachment_keys(leaf)).flat_map(|(a, b)| [a, b]);
        members.chain(attached).filter(|key| self.read_by(&key.columns()) == Leaves::only(at)).collect()
    }
}

/// Whether the filter is over a join that can be flattened, and has no condition that is checked only once.
pub fn is_join_filter(node: &Node, conditions: &[Expr]) -> bool {
    let columns = node.yields();
    matches!(&node.inputs[0].op, Op::Join(join) if join.kind != JoinKind::Full)
        && !conditions.iter().any(|condition| is_fixed(condition, &columns))
}
