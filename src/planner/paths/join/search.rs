//! The order of joins: every connected order while there are few, and otherwise the smallest result first.

use std::rc::Rc;

use litemap::LiteMap;

use super::Problem;
use super::graph::{Graph, Leaves};
use super::lookup::Lookups;
use super::methods::Pair;
use crate::plan::JoinKind;
use crate::planner::paths::{Planner, Relation, Want};
use crate::types::{Error, Result, sort_by};

/// The most pairs of sets that the exhaustive search will cost.
const MOST_PAIRS: usize = 2500;
const MOST_INPUTS: usize = 12;

/// Which sets are worth joining.
struct Connections<'a> {
    graph: &'a Graph,
    neighbours: Vec<Leaves>,
}

impl<'a> Connections<'a> {
    fn new(graph: &'a Graph) -> Self {
        let mut neighbours = vec![Leaves::default(); graph.leaves.len()];
        let classes = graph.classes.iter().filter(|class| class.is_simple).map(|class| class.leaves);
        for linked in classes.chain(graph.clauses.iter().map(|clause| clause.leaves)) {
            linked.iter().for_each(|leaf| neighbours[leaf] = neighbours[leaf].with(linked));
        }
        // Inputs that no chain of conditions links have to meet in a cross product somewhere.
        let free: Vec<usize> = (0..neighbours.len()).filter(|leaf| graph.leaves[*leaf].attachment.is_none()).collect();
        let component = |start: usize| {
            let grow = |set: &Leaves| {
                Some(set.iter().fold(*set, |all, leaf| all.with(neighbours[leaf]))).filter(|all| all != set)
            };
            std::iter::successors(Some(Leaves::only(start)), grow).last().unwrap_or_default()
        };
        let components: Vec<Leaves> = free.iter().map(|leaf| component(*leaf)).collect();
        for (leaf, component) in free.iter().zip(components) {
            let strangers = free.iter().filter(|other| !component.has(**other));
            neighbours[*leaf] = strangers.fold(neighbours[*leaf], |all, other| all.with(Leaves::only(*other)));
        }
        Connections { graph, neighbours }
    }

    /// The two sets as outer and inner, if they may be joined at all.
    fn legal(&self, a: Leaves, b: Leaves) -> Option<(Leaves, Leaves)> {
        match (self.graph.attachment(a), self.graph.attachment(b)) {
            _ if a.meets(b) => None,
            (None, None) => Some((a, b)),
            (None, Some(attachment)) => a.covers(attachment.requires).then_some((a, b)),
            (Some(attachment), None) => b.covers(attachment.requires).then_some((b, a)),
            (Some(_), Some(_)) => None,
        }
    }

    fn connected(&self, a: Leaves, b: Leaves) -> Option<(Leaves, Leaves)> {
        let (outer, inner) = self.legal(a, b)?;
        (self.graph.is_attached(inner) || inner.iter().any(|leaf| self.neighbours[leaf].meets(outer)))
            .then_some((outer, inner))
    }

    /// Every connected pair, smaller results first; `None` if there are too many, or they never take in all inputs.
    fn all_pairs(&self, is_postgres: bool) -> Option<Vec<(Leaves, Leaves)>> {
        let count = Some(self.neighbours.len()).filter(|count| *count <= MOST_INPUTS)?;
        let mut levels: Vec<Vec<Leaves>> = vec![Vec::new(), (0..count).map(Leaves::only).collect()];
        let mut pairs = Vec::new();
        for size in 2..=count {
            let mut level = Vec::new();
            for smaller in 1..=size / 2 {
                for (at, &a) in levels[size - smaller].iter().enumerate() {
                    let others = &levels[smaller][if 2 * smaller < size { 0 } else { at + 1 }..];
                    for pair in others.iter().filter_map(|b| self.connected(a, *b)) {
                        pairs.push(pair);
                        level.push(pair.0.with(pair.1));
                    }
                }
            }
            if pairs.len() > MOST_PAIRS {
                return None;
            }
            // Of paths that cost the same the first is kept, so PostgreSQL's order of trying them matters.
            if !is_postgres {
                sort_by(&mut level, Ord::cmp);
            }
            let mut seen = LiteMap::new_vec();
            level.retain(|set| seen.insert(*set, ()).is_none());
            levels.push(level);
        }
        (!levels[count].is_empty()).then_some(pairs)
    }

    /// Joins, again and again, the two sets whose result is the smallest.
    fn greedy_pairs(&self, rows: &dyn Fn(Leaves) -> f64) -> Option<Vec<(Leaves, Leaves)>> {
        let mut sets: Vec<Leaves> = (0..self.neighbours.len()).map(Leaves::only).collect();
        let (mut pairs, mut known) = (Vec::new(), LiteMap::new_vec());
        while sets.len() > 1 {
            let all = || sets.iter().enumerate().flat_map(|(at, a)| sets[at + 1..].iter().map(move |b| (*a, *b)));
            let mut candidates: Vec<_> = all().filter_map(|(a, b)| self.connected(a, b)).collect();
            if candidates.is_empty() {
                candidates.extend(all().filter_map(|(a, b)| self.legal(a, b)));
            }
            let sized = candidates
                .into_iter()
                .map(|(a, b)| (*known.entry(a.with(b)).or_insert_with(|| rows(a.with(b))), (a, b)));
            let (_, (outer, inner)) = sized.min_by(|a, b| a.0.total_cmp(&b.0))?;
            sets.retain(|set| *set != outer && *set != inner);
            sets.push(outer.with(inner));
            pairs.push((outer, inner));
        }
        Some(pairs)
    }
}

impl Planner<'_> {
    pub(super) fn search(&mut self, problem: &Problem) -> Result<Relation> {
        let Problem { graph, sizes, want, .. } = problem;
        let connections = Connections::new(graph);
        let is_postgres = self.settings.is_postgres();
        let pairs =
            connections.all_pairs(is_postgres).or_else(|| connections.greedy_pairs(&|set| sizes.rows(graph, set)));
        let pairs = pairs.ok_or_else(|| Error::internal("no order of joins is possible"))?;
        let mut relations = LiteMap::new_vec();
        problem.inputs.iter().enumerate().for_each(|(at, input)| _ = relations.insert(Leaves::only(at), input.clone()));
        let want_of = |set| Want {
            orders: graph.orders_within(set, &want.orders, is_postgres),
            keys: if is_postgres { graph.keys_beyond(set, &want.keys) } else { Vec::new() },
            fast_start: want.fast_start,
            ..Want::default()
        };
        let (mut lookups, mut gathered, mut last) = (Lookups::default(), Vec::new(), Leaves::default());
        for (outer, inner) in pairs {
            // All the pairs that make a set come before any that uses it.
            for side in [outer, inner].into_iter().filter(|side| side.single().is_none()) {
                if let Err(place) = gathered.binary_search(&side) {
                    gathered.insert(place, side);
                    relations.entry(side).and_modify(|relation| self.add_gathers(relation, &want_of(side)));
                }
            }
            last = outer.with(inner);
            let known = relations.remove(&last);
            let (pair, inner_want) = (pair_of(problem, outer, inner, &relations), want_of(last));
            let mut joined = known.unwrap_or_else(|| {
                let rows = match is_postgres && !graph.is_full_join() {
                    true => sizes.rows_of_pair(&self.estimator, graph, &pair, [outer, inner]),
                    false => sizes.rows(graph, last),
                };
                Relation { equalities: problem.equalities.clone(), ..Relation::new(rows, f64::INFINITY, want) }
            });
            self.add_joins(&mut joined, &pair, &inner_want, &mut lookups)?;
            if !graph.is_attached(inner) {
                self.add_joins(&mut joined, &pair_of(problem, inner, outer, &relations), &inner_want, &mut lookups)?;
            }
            if joined.paths.is_empty() {
                return Err(Error::internal("no method can make one of the joins"));
            }
            relations.insert(last, joined);
        }
        let mut relation = relations.remove(&last).ok_or_else(|| Error::internal("a join has one input"))?;
        // As in PostgreSQL, a join that can be made partition by partition is, once that is enabled.
        if let Some(parts) = relation.parts.clone().filter(|parts| !parts.has_rivals) {
            relation = relation.like(want);
            self.add_appends(&mut relation, Rc::unwrap_or_clone(parts), &want_of(last));
        }
        self.forgo_pulling(&mut relation, &want_of(last));
        self.add_gathers(&mut relation, &want_of(last));
        Ok(relation)
    }
}

fn pair_of<'a>(
    problem: &'a Problem,
    outer: Leaves,
    inner: Leaves,
    relations: &'a LiteMap<Leaves, Relation>,
) -> Pair<'a> {
    let graph = &problem.graph;
    let mut pair = Pair {
        outer: &relations[&outer],
        inner: &relations[&inner],
        outer_table: graph.table(outer),
        inner_table: graph.table(inner),
        kind: JoinKind::Inner,
        conditions: graph.between(outer, inner),
        filter: Vec::new(),
        guard: None,
        parameters: &[],
        shares: None,
        output: graph.needed(outer.with(inner)),
    };
    if let (Some(attachment), Some(at)) = (graph.attachment(inner), inner.single()) {
        (pair.parameters, pair.guard) = (&attachment.parameters, attachment.join.guard.as_ref());
        if attachment.join.kind != JoinKind::Inner {
            pair.kind = attachment.join.kind.clone();
            pair.filter = std::mem::replace(&mut pair.conditions, attachment.join.conditions.clone());
            pair.shares = Some(problem.sizes.matches[at]);
        }
    }
    pair
}
