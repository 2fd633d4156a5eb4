//! One way to make a relation's rows, and the set of ways that are worth keeping.

use std::rc::Rc;

use super::append::Parts;
use super::remote::Remote;
use crate::expr::{ColumnId, Expr, SortKey};
use crate::plan::logical::{ColumnSet, Node};
use crate::plan::{InitPlan, Operation};
use crate::planner::Note;
use crate::planner::cost::Cost;
use crate::planner::exprs::{Classes, reads_any};

/// A plan in the making. Rival paths share their children.
#[derive(Clone)]
pub struct Path {
    pub operation: Rc<Operation>,
    pub children: Vec<Rc<Path>>,
    pub columns: Vec<ColumnId>,
    pub filter: Vec<Expr>,
    pub output: Vec<(ColumnId, Expr)>,
    pub init_plans: Vec<Rc<InitPlan>>,
    /// The exchanges whose rows a foreign scan reads.
    pub feeds: Vec<Rc<Path>>,
    pub cost: Cost,
    /// In a partial path, the rows of one participant.
    pub rows: f64,
    pub width: u32,
    pub order: Vec<SortKey>,
    /// If not zero the path is partial: it yields all rows only if the participants of a Gather run it together.
    pub workers: u32,
    /// Whether a worker could run it.
    pub parallel_safe: bool,
    pub note: Note,
}

impl Path {
    pub fn output_ids(&self) -> Vec<ColumnId> {
        self.output.iter().map(|(id, _)| *id).collect()
    }

    /// Whether it or a path below it passes the test.
    pub fn contains(&self, test: &dyn Fn(&Operation) -> bool) -> bool {
        test(&self.operation) || self.children.iter().any(|child| child.contains(test))
    }

    pub fn reads_any(&self, columns: &ColumnSet) -> bool {
        let own = self.filter.iter().chain(self.output.iter().map(|(_, expr)| expr));
        self.operation.expressions().into_iter().chain(own).any(|expr| reads_any(expr, columns))
            || self.children.iter().any(|child| child.reads_any(columns))
    }

    pub fn is_volatile(&self) -> bool {
        let own = self.filter.iter().chain(self.output.iter().map(|(_, expr)| expr));
        self.operation.expressions().into_iter().chain(own).any(Expr::is_volatile)
            || self.children.iter().any(|it| it.is_volatile())
    }

    pub fn reads_a_shard(&self) -> bool {
        self.contains(&|operation| matches!(operation, Operation::ForeignScan(_)))
    }

    fn merit(&self) -> Merit<'_> {
        Merit { cost: self.cost, order: &self.order, parallel_safe: self.parallel_safe }
    }
}

/// What a parent asks of a node.
#[derive(Clone, Default)]
pub struct Want {
    /// The node yields at least those of these columns that it has.
    pub columns: ColumnSet,
    /// Orders that would spare the parent a sort.
    pub orders: Vec<Vec<SortKey>>,
    /// A merge join or a grouping above could use rows that are sorted by these, whichever comes first.
    pub keys: Vec<Expr>,
    /// Whether only some of the rows may be read, so that a quick start is worth something.
    pub fast_start: bool,
    /// No more rows than this will be read.
    pub bound: Option<Expr>,
    /// No more rows than this will be read once they are in the one order of `orders`.
    pub sorted_bound: Option<Expr>,
    /// Whether it is a child of an Append, whose Gather goes above that.
    pub member: bool,
}

impl Want {
    pub fn columns(columns: ColumnSet) -> Want {
        Want { columns, ..Want::default() }
    }

    /// For the input of a node that keeps the order of rows but not their number, and reads these columns too.
    pub fn through(&self, reads: &ColumnSet) -> Want {
        Want {
            orders: self.orders.clone(),
            keys: self.keys.clone(),
            fast_start: self.fast_start,
            ..Want::columns(&self.columns | reads)
        }
    }
}

/// What holds in every row of a relation, and lets one order stand in for another.
#[derive(Clone, Default)]
pub struct Equalities {
    pub classes: Classes,
    /// Expressions that have one value.
    pub constants: Vec<Expr>,
}

impl Equalities {
    pub fn extend(&mut self, other: &Equalities) {
        self.constants.extend(other.constants.iter().cloned());
        for class in &other.classes.0 {
            class.iter().for_each(|member| self.classes.unite(&class[0], member));
        }
    }

    /// The keys that can still tell rows apart, given those before them.
    pub fn essential(&self, order: &[SortKey]) -> Vec<SortKey> {
        let mut kept: Vec<SortKey> = Vec::new();
        for key in order {
            let is_settled = |member: &Expr| {
                matches!(member, Expr::Literal(..))
                    || self.constants.contains(member)
                    || kept.iter().any(|earlier| earlier.expr == *member)
            };
            if !self.classes.members(&key.expr).iter().any(is_settled) {
                kept.push(key.clone());
            }
        }
        kept
    }

    /// Whether rows in the first order are also in the second. Both have only essential keys.
    pub fn implies(&self, order: &[SortKey], wanted: &[SortKey]) -> bool {
        order.len() >= wanted.len() && self.shared(order, wanted) == wanted.len()
    }

    /// How many of their first keys two such orders have in common.
    pub fn shared(&self, order: &[SortKey], wanted: &[SortKey]) -> usize {
        let agree = |(a, b): &(&SortKey, &SortKey)| {
            (a.descending, a.nulls_first) == (b.descending, b.nulls_first) && self.classes.same(&a.expr, &b.expr)
        };
        order.iter().zip(wanted).take_while(agree).count()
    }

    /// As much of an order as the parent has a use for, if it may sort incrementally.
    pub fn useful(&self, order: &[SortKey], want: &Want) -> Vec<SortKey> {
        let mut order = self.essential(order);
        let is_key = |key: &&SortKey| !key.descending && want.keys.iter().any(|it| self.classes.same(it, &key.expr));
        let sorts = want.orders.iter().map(|wanted| self.shared(&order, &self.essential(wanted)));
        order.truncate(sorts.fold(order.iter().take_while(is_key).count(), usize::max));
        order
    }
}

/// A set of rows, with each path that is the best in some respect. All of them have the same output.
#[derive(Clone)]
pub struct Relation {
    pub rows: f64,
    /// The most rows that there can be, however wrong the estimate is.
    pub ceiling: f64,
    pub paths: Vec<Rc<Path>>,
    pub partial: Vec<Rc<Path>>,
    pub fast_start: bool,
    pub equalities: Rc<Equalities>,
    /// Set for a join that is the inner side of another, which may plan it again with parameters.
    pub tree: Option<Rc<Node>>,
    /// Set if no two rows are alike in these.
    pub unique_on: Option<Vec<Expr>>,
    /// Set if the rows are those of several relations, on each of which later work could be done apart.
    pub parts: Option<Rc<Parts>>,
    /// Set if one shard can make the rows, and so perhaps do later work too.
    pub remote: Option<Rc<Remote>>,
    /// Set if every simulated server can make them, from its copies of reference tables.
    pub replica: Option<Rc<Remote>>,
}

/// The respects in which one path can beat another.
#[derive(Clone, Copy)]
pub struct Merit<'a> {
    pub cost: Cost,
    pub order: &'a [SortKey],
    pub parallel_safe: bool,
}

impl Relation {
    pub fn new(rows: f64, ceiling: f64, want: &Want) -> Relation {
        let (paths, partial, equalities, unique_on) = Default::default();
        Relation {
            rows,
            ceiling,
            paths,
            partial,
            fast_start: want.fast_start,
            equalities,
            unique_on,
            tree: None,
            parts: None,
            remote: None,
            replica: None,
        }
    }

    /// A relation without paths, about whose rows the same is known.
    pub fn like(&self, want: &Want) -> Relation {
        Relation { equalities: self.equalities.clone(), ..Relation::new(self.rows, self.ceiling, want) }
    }

    pub fn all_paths(&self) -> impl Iterator<Item = &Rc<Path>> {
        self.paths.iter().chain(&self.partial)
    }

    pub fn cheapest(&self) -> &Rc<Path> {
        self.best_for(1.0)
    }

    /// The best path if only this share of the rows is read.
    pub fn best_for(&self, share: f64) -> &Rc<Path> {
        best(self.paths.iter(), share).expect("a relation has a path once it is planned")
    }

    pub fn cheapest_partial(&self) -> Option<&Rc<Path>> {
        best(self.partial.iter(), 1.0)
    }

    pub fn output_ids(&self) -> Vec<ColumnId> {
        self.paths[0].output_ids()
    }

    pub fn yields(&self) -> ColumnSet {
        self.paths[0].output.iter().map(|(id, _)| *id).collect()
    }

    pub fn is_sorted(&self, path: &Path, wanted: &[SortKey]) -> bool {
        self.equalities.implies(&self.equalities.essential(&path.order), &self.equalities.essential(wanted))
    }

    /// Keeps the path unless another is as good in every respect, and drops those that it is as good as.
    pub fn add(&mut self, path: impl Into<Rc<Path>>) {
        let path: Rc<Path> = path.into();
        let is_partial = path.workers > 0;
        if !self.admits(path.merit(), is_partial) {
            return;
        }
        let mut rivals = std::mem::take(if is_partial { &mut self.partial } else { &mut self.paths });
        rivals.retain(|rival| !self.beats(path.merit(), rival.merit(), is_partial));
        rivals.push(path);
        *(if is_partial { &mut self.partial } else { &mut self.paths }) = rivals;
    }

    /// Whether such a path would be kept, so that one which would not need never be built.
    pub fn admits(&self, merit: Merit, is_partial: bool) -> bool {
        let rivals = if is_partial { &self.partial } else { &self.paths };
        (!is_partial || merit.parallel_safe) && !rivals.iter().any(|rival| self.beats(rival.merit(), merit, is_partial))
    }

    /// As in PostgreSQL, costs within one per cent count as equal, and other merits then decide.
    fn beats(&self, a: Merit, b: Merit, is_partial: bool) -> bool {
        const FUZZ: f64 = 1.01;
        if !self.equalities.implies(a.order, b.order) || (b.parallel_safe && !a.parallel_safe) {
            return false;
        }
        if a.cost.disabled != b.cost.disabled {
            return a.cost.disabled < b.cost.disabled;
        }
        let starts_later = |a: Cost, b: Cost| !is_partial && a.startup > b.startup * FUZZ;
        if b.cost.total > a.cost.total * FUZZ {
            return !(self.fast_start && starts_later(a.cost, b.cost));
        }
        if a.cost.total > b.cost.total * FUZZ || starts_later(a.cost, b.cost) {
            return false;
        }
        starts_later(b.cost, a.cost)
            || a.order.len() > b.order.len()
            || a.parallel_safe != b.parallel_safe
            || a.cost.total <= b.cost.total * (1.0 + 1e-10)
    }
}

pub fn best<'a>(paths: impl Iterator<Item = &'a Rc<Path>>, share: f64) -> Option<&'a Rc<Path>> {
    paths.min_by(|a, b| a.cost.compare(b.cost, share))
}
