//! Joins: the graph of inputs and conditions, the search for an order, and the methods for one pair.

mod choices;
mod cost;
mod distributed;
mod graph;
mod lateral;
mod lookup;
mod memoize;
mod merge;
mod methods;
mod partitionwise;
mod reduce;
mod search;
mod self_joins;
mod semijoin;
mod size;
mod unused;

use std::rc::Rc;

pub use graph::is_join_filter;
use graph::{Graph, Leaf, Leaves};
use size::Sizes;

use super::path::Equalities;
use super::{Planner, Relation, Want};
use crate::expr::Expr;
use crate::plan::JoinKind;
use crate::plan::logical::{Node, Op, TableScan};
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::ascending;
use crate::planner::rewrite::{push_down, restriction_within};
use crate::types::Result;

/// A tree of joins, with its inputs planned.
struct Problem<'a> {
    graph: Graph,
    want: &'a Want,
    inputs: Vec<Relation>,
    sizes: Sizes,
    /// True of every joined row, and of every part of one.
    equalities: Rc<Equalities>,
}

impl Planner<'_> {
    pub(super) fn joins(&mut self, node: &Node, want: &Want) -> Result<Relation> {
        let mut node = node.clone();
        if self.remove_unused_joins(&mut node, &want.columns) {
            return self.plan(&node, want);
        }
        if self.settings.is_postgres() {
            self.reduce_semi_joins(&mut node);
            lateral::move_conditions_in(&mut node);
            if let Some(simpler) = self.without_self_join(&node, &want.columns) {
                return self.plan(&simpler, want);
            }
        }
        let mut graph = Graph::new(&node, &want.columns);
        let restricted = self.restrict_inputs(&mut graph);
        let mut inputs: Vec<Option<Relation>> = vec![None; graph.leaves.len()];
        // Decorrelated aggregates go last, since the other inputs can tell which of their groups are needed.
        let (last, first): (Vec<usize>, Vec<usize>) =
            (0..inputs.len()).partition(|at| reduce::applies(&graph.leaves[*at].node));
        for at in first.into_iter().chain(last) {
            self.reduce_aggregate(&mut graph, at, &inputs);
            inputs[at] = Some(self.plan_input(&graph, at, want)?);
        }
        let inputs: Vec<Relation> = inputs.into_iter().flatten().collect();
        let is_required = |leaf: &Leaf| {
            leaf.attachment.as_ref().is_none_or(|it| matches!(it.join.kind, JoinKind::Inner | JoinKind::Semi))
        };
        let is_empty = |(leaf, input): (&Leaf, &Relation)| input.rows == 0.0 && is_required(leaf);
        if self.settings.is_postgres() && !graph.is_full_join() && graph.leaves.iter().zip(&inputs).any(is_empty) {
            return Ok(self.nothing(&Vec::from_iter(&graph.columns & &want.columns), want));
        }
        let mut equalities = Equalities::default();
        for class in graph.classes.iter().filter(|class| class.is_simple) {
            equalities.classes.0.push(class.members.iter().map(|(member, _)| member.clone()).collect());
        }
        for (leaf, input) in graph.leaves.iter().zip(&inputs).filter(|_| !graph.is_full_join()) {
            if leaf.attachment.is_none() {
                equalities.extend(&input.equalities);
            }
        }
        let sizes = Sizes::new(&self.estimator, &graph, &inputs, &restricted);
        let problem = Problem { graph, want, inputs, sizes, equalities: Rc::new(equalities) };
        let relation = self.search(&problem)?;
        Ok(Relation { rows: clamp_rows(relation.rows), ..relation })
    }

    /// Gives each table what an OR across tables implies about it. Returns each such condition with its clause.
    fn restrict_inputs(&mut self, graph: &mut Graph) -> Vec<(usize, Expr)> {
        let mut restricted = Vec::new();
        for (position, clause) in graph.clauses.iter().enumerate() {
            for leaf in graph.leaves.iter_mut().filter(|leaf| leaf.attachment.is_none()) {
                if matches!(leaf.node.op, Op::Scan(_))
                    && let Some(implied) = restriction_within(&clause.condition, &leaf.columns, &graph.columns)
                {
                    restricted.push((position, implied.clone()));
                    push_down(&mut leaf.node, vec![implied], self.columns);
                }
            }
        }
        restricted
    }

    fn plan_input(&mut self, graph: &Graph, at: usize, want: &Want) -> Result<Relation> {
        let leaf = &graph.leaves[at];
        let own = Leaves::only(at);
        let mut below = Want { fast_start: want.fast_start, ..Want::columns(graph.needed(own).into_iter().collect()) };

        // Only the order of an outer side survives a join, and an attached input is never that.
        if leaf.attachment.is_none() {
            // postgres_fdw has a shard sort by all the keys or by none.
            let is_foreign = matches!(&leaf.node.op, Op::Scan(scan) if scan.table.foreign.is_some());
            below.orders = graph.orders_within(own, &want.orders, self.settings.is_postgres() && !is_foreign);
        }
        below.keys = graph.keys_beyond(own, &want.keys);
        // An index finds its own use for the keys, but an Append has to be asked for each order.
        let is_asked = |scan: &TableScan| !self.settings.is_postgres() || scan.table.partitioning.is_some();
        if matches!(&leaf.node.op, Op::Scan(scan) if !scan.table.indexes.is_empty() && is_asked(scan))
            || self.asks_within(&leaf.node)
        {
            below.orders.extend(graph.join_keys(at).into_iter().map(|key| vec![ascending(key)]));
        }
        match &leaf.attachment {
            Some(attachment) if !attachment.parameters.is_empty() => {
                below.fast_start |= attachment.stops_at_first_match();
                let mut relation = self.plan_correlated(&leaf.node, &attachment.parameters, &below)?;
                relation.partial.clear();
                // PostgreSQL gives no worker a subquery that reads an outer row.
                let is_subquery =
                    self.settings.is_postgres() && leaf.node.descendants().iter().any(|it| it.level.is_some());
                for path in relation.paths.iter_mut().filter(|_| is_subquery) {
                    Rc::make_mut(path).parallel_safe = false;
                }
                Ok(Relation { parts: None, remote: None, replica: None, ..relation })
            }
            Some(_) if self.settings.is_postgres() && matches!(leaf.node.op, Op::Join(_)) => {
                Ok(Relation { tree: Some(Rc::new(leaf.node.clone())), ..self.plan(&leaf.node, &below)? })
            }
            _ => {
                let mut relation = self.plan(&leaf.node, &below)?;
                if let Some(level) = &leaf.node.level {
                    Self::mark_reordered(&mut relation, level, &want.columns);
                }
                Ok(relation)
            }
        }
    }
}
