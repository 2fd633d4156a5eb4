//! Append, Parallel Append and Merge Append, over partitions or the branches of a UNION ALL.

use std::rc::Rc;

use super::partitions::Scheme;
use super::path::{Equalities, best};
use super::project::want_before;
use super::{Path, Planner, Relation, Want};
use crate::expr::{ColumnId, Expr, SortKey};
use crate::plan::Among;
use crate::plan::logical::Node;
use crate::plan::{Operation, Pruning};
use crate::planner::cost::Cost;
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::{as_column, columns_of};
use crate::types::{Result, sort_by};

/// An Append handles a row for half of what other nodes do, since it neither filters nor projects.
const APPEND_SHARE: f64 = 0.5;

/// Relations with the same output, whose rows together are another's.
#[derive(Clone)]
pub struct Parts {
    pub scheme: Option<Scheme>,
    /// The rank and the alias of the partitioned table, if the parts are simply its rows.
    pub parent: Option<((u32, u32), String)>,
    /// Each with the position of its partition.
    pub members: Vec<(usize, Relation)>,
    /// Whether the relation has other paths too, which may yet turn out to be the better ones.
    pub has_rivals: bool,
}

impl Parts {
    pub fn without_members(&self) -> Parts {
        Parts { scheme: self.scheme.clone(), parent: self.parent.clone(), members: Vec::new(), has_rivals: false }
    }
}

/// A path for each member, with the position of its partition.
type Children = Vec<(usize, Rc<Path>)>;

/// The partitions that a child belongs to, as [`Pruning`] lists them.
type Partitions = Vec<(usize, usize)>;

#[derive(Clone, Copy, PartialEq)]
enum Manner<'a> {
    InTurn,
    /// In turn, which happens to give this order.
    Ordered(&'a [SortKey]),
    Merged(&'a [SortKey]),
    Partial,
}

impl Planner<'_> {
    pub(super) fn union_all(
        &mut self,
        inputs: &[Node],
        columns: &[ColumnId],
        branches: &[Vec<Expr>],
        want: &Want,
    ) -> Result<Relation> {
        let wanted: Vec<ColumnId> = columns.iter().copied().filter(|id| want.columns.contains(id)).collect();
        let member_want = Want { member: true, ..want.clone() };
        let (mut members, mut distinct) = (Vec::new(), vec![0.0; wanted.len()]);
        for (input, branch) in inputs.iter().zip(branches) {
            let all = columns.iter().copied().zip(branch.iter().cloned());
            let output: Vec<_> = all.filter(|(id, _)| want.columns.contains(id)).collect();
            let relation = self.plan(input, &want_before(&output, &member_want))?;
            if relation.rows > 0.0 {
                for (sum, (_, value)) in distinct.iter_mut().zip(&output) {
                    *sum += self.estimator.groups(std::slice::from_ref(value), relation.rows);
                }
                members.push((members.len(), self.project(relation, &output, &member_want)));
            }
        }
        let relation = match members.is_empty() {
            true => self.nothing(&wanted, want),
            false => self.append(Parts { scheme: None, parent: None, members, has_rivals: false }, Rc::default(), want),
        };
        let described: Vec<_> = wanted.into_iter().zip(distinct.into_iter().map(Some)).collect();
        self.estimator.describe_derived(&described, relation.rows);
        Ok(relation)
    }

    /// There is at least one member.
    pub(super) fn append(&mut self, parts: Parts, equalities: Rc<Equalities>, want: &Want) -> Relation {
        let sum = |of: fn(&Relation) -> f64| parts.members.iter().map(|(_, member)| of(member)).sum();
        let mut relation = Relation { equalities, ..Relation::new(sum(|it| it.rows), sum(|it| it.ceiling), want) };
        self.add_appends(&mut relation, parts, want);
        relation
    }

    pub(super) fn add_appends(&mut self, relation: &mut Relation, parts: Parts, want: &Want) {
        if let [(_, only)] = &parts.members[..] {
            Rc::make_mut(&mut relation.equalities).extend(&only.equalities);
            only.all_paths().for_each(|path| relation.add(path.clone()));
            if self.is_pipelined() && self.settings.enable_one_shard && only.remote.is_some() {
                relation.remote.clone_from(&only.remote);
            }
        } else {
            let shares: &[f64] = if want.fast_start { &[1.0, 0.0] } else { &[1.0] };
            for &share in shares {
                let children = parts.members.iter().map(|(at, member)| (*at, member.best_for(share).clone()));
                relation.add(self.append_path(&parts, children.collect(), Manner::InTurn));
                for order in &want.orders {
                    self.add_ordered_append(relation, &parts, order, share, want);
                }
            }
            // PostgreSQL also keeps an order that comes by itself, such as that of each partition's groups.
            let unasked =
                parts.members[0].1.paths.iter().filter(|_| self.settings.is_postgres() && want.orders.is_empty());
            for path in unasked {
                self.add_ordered_append(relation, &parts, &path.order, 1.0, &Want::default());
            }
            // At an exchange all must meet, which they cannot once some are sending another child's rows.
            let is_independent =
                |path: &&Rc<Path>| !path.contains(&|it| matches!(it, Operation::Exchange(Among::Workers)));
            let partial = parts
                .members
                .iter()
                .map(|(at, member)| Some((*at, member.cheapest_partial().filter(is_independent)?.clone())));
            if let Some(children) = partial.collect() {
                relation.add(self.append_path(&parts, children, Manner::Partial));
            }
        }
        relation.parts = Some(Rc::new(parts));
    }

    /// As in PostgreSQL, this is tried only if some member has the order without a sort.
    fn add_ordered_append(
        &mut self,
        relation: &mut Relation,
        parts: &Parts,
        order: &[SortKey],
        share: f64,
        want: &Want,
    ) {
        let order = relation.equalities.essential(order);
        let yields = parts.members[0].1.yields();
        let presorted =
            |member: &Relation| best(member.paths.iter().filter(|path| member.is_sorted(path, &order)), share).cloned();
        if order.is_empty()
            || !columns_of(order.iter().map(|key| &key.expr)).is_subset(&yields)
            || !parts.members.iter().any(|(_, member)| presorted(member).is_some())
        {
            return;
        }
        let sort = |member: &Relation| Rc::new(self.sort(member.cheapest(), &order, want.sorted_bound.as_ref()));
        let mut children: Children =
            parts.members.iter().map(|(at, member)| (*at, presorted(member).unwrap_or_else(|| sort(member)))).collect();
        let same = |a: &Expr, b: &Expr| relation.equalities.classes.same(a, b);
        let backward = parts.scheme.as_ref().and_then(|scheme| scheme.follows(&order, parts, &same));
        if backward == Some(true) {
            children.reverse();
        }
        // A merge would compare here what the servers have sorted in their own ways.
        if self.insists && backward.is_none() {
            return;
        }
        let manner = if backward.is_some() { Manner::Ordered(&order) } else { Manner::Merged(&order) };
        relation.add(self.append_path(parts, children, manner));
    }

    fn append_path(&self, parts: &Parts, children: Children, manner: Manner) -> Path {
        let columns = children[0].1.output_ids();
        let mut pruning = parts.scheme.as_ref().and_then(Scheme::pruning);
        let (prunes_here, mut flat) = (pruning.is_some(), Vec::new());
        for (at, child) in children {
            flat.extend(self.flattened(Vec::from_iter(prunes_here.then_some((0, at))), child, manner, &mut pruning));
        }
        let mut children = flat;
        let parallel = manner == Manner::Partial && self.settings.enable_parallel_append;
        let mut workers = children.iter().map(|(_, child)| child.workers).max().unwrap_or(0);
        if parallel {
            workers = workers.max(children.len().ilog2() + 1).min(self.settings.max_parallel_workers_per_gather);
            // The longest jobs start first.
            sort_by(&mut children, |(_, a), (_, b)| b.cost.total.total_cmp(&a.cost.total));
        }
        let (child_partitions, children): (Vec<_>, Vec<Rc<Path>>) = children.into_iter().unzip();
        let share = |child: &Path| self.costs.parallel_divisor(child.workers) / self.costs.parallel_divisor(workers);
        let rows = children
            .iter()
            .map(|child| if parallel { clamp_rows(child.rows * share(child)) } else { child.rows })
            .sum();
        let mut cost = children.iter().fold(Cost::default(), |sum, child| sum.and(child.cost));
        let pruning = pruning.map(|pruning| Pruning { child_partitions, ..pruning });
        let (operation, order) = match manner {
            Manner::Merged(keys) => {
                cost = self.costs.merge(cost, children.len() as f64, rows);
                (Operation::MergeAppend { keys: keys.to_vec(), pruning }, keys)
            }
            Manner::Ordered(keys) => (Operation::Append { parallel, pruning }, keys),
            Manner::InTurn | Manner::Partial => {
                let first = children.iter().take(if parallel { workers as usize } else { 1 });
                cost.startup = first.map(|child| child.cost.startup).fold(f64::INFINITY, f64::min);
                (Operation::Append { parallel, pruning }, &[][..])
            }
        };
        let cost = cost.plus(0.0, APPEND_SHARE * self.settings.cpu_tuple_cost * rows);
        let bytes: f64 = children.iter().map(|child| f64::from(child.width) * child.rows).sum();
        let width = (bytes / children.iter().map(|child| child.rows).sum::<f64>()).round() as u32;
        let mut path =
            Path { order: order.to_vec(), workers, width, ..self.path(operation, children, columns, cost, rows) };
        path.note.parent = parts.parent.clone();
        path.note.keeps_order = !order.is_empty();
        path
    }

    /// A child that is itself a plain Append gives up its own children, and adds its steps to `pruning`.
    fn flattened(
        &self,
        partitions: Partitions,
        child: Rc<Path>,
        manner: Manner,
        pruning: &mut Option<Pruning>,
    ) -> Vec<(Partitions, Rc<Path>)> {
        let merges = match (&*child.operation, manner) {
            (Operation::Append { .. }, Manner::InTurn | Manner::Partial) => true,
            (Operation::Append { .. }, _) => child.note.keeps_order,
            (Operation::MergeAppend { .. }, Manner::Merged(_)) => true,
            _ => false,
        };
        let is_plain =
            child.output.iter().map(|(_, expr)| as_column(expr)).eq(child.columns.iter().map(|id| Some(*id)))
                && child.output_ids() == child.columns;
        let nested = child.operation.pruning();
        let prunes_alike =
            |nested: &Pruning| self.settings.is_postgres() && pruning.iter().all(|own| own.at_start == nested.at_start);
        if !(merges
            && is_plain
            && child.filter.is_empty()
            && child.init_plans.is_empty()
            && nested.is_none_or(prunes_alike))
        {
            return vec![(partitions, child)];
        }
        let mut flat: Vec<_> = child.children.iter().map(|it| (partitions.clone(), it.clone())).collect();
        if let Some(nested) = nested {
            let blank = Pruning { steps: Vec::new(), child_partitions: Vec::new(), at_start: nested.at_start };
            let steps = &mut pruning.get_or_insert(blank).steps;
            for ((partitions, _), more) in flat.iter_mut().zip(&nested.child_partitions) {
                partitions.extend(more.iter().map(|(step, at)| (steps.len() + step, *at)));
            }
            steps.extend(nested.steps.iter().cloned());
        }
        flat
    }
}
