//! Spares a decorrelated aggregate the groups that the outer query will not ask for.
//!
//! If a key is joined to a table of which few rows are wanted, a semi join with that table goes below the aggregate.

use super::graph::Graph;
use crate::expr::Expr;
use crate::plan::JoinKind;
use crate::plan::logical::{Node, Op};
use crate::planner::exprs::{as_column, equal};
use crate::planner::paths::{Planner, Relation};

/// The largest share of a table's rows that is worth reading the table a second time for.
const MOST_KEPT: f64 = 0.2;

pub fn applies(node: &Node) -> bool {
    matches!(&node.op, Op::Aggregate(grouping) if grouping.decorrelated)
}

impl Planner<'_> {
    pub(super) fn reduce_aggregate(&self, graph: &mut Graph, at: usize, inputs: &[Option<Relation>]) {
        let leaf = &graph.leaves[at];
        let Op::Aggregate(grouping) = &leaf.node.op else { return };
        let keeps_only_matches = leaf.attachment.as_ref().is_none_or(|it| it.join.kind != JoinKind::Full);
        if !grouping.decorrelated || !keeps_only_matches {
            return;
        }
        let mut best: Option<(f64, Node, Expr)> = None;
        for (id, key) in &grouping.keys {
            let column = self.columns.reference(*id);
            let attached = graph.attachment_keys(at).into_iter().find(|(_, inner)| **inner == column);
            for (source, value) in sources_of(graph, attached.map_or(&column, |(outer, _)| outer)) {
                let node = &graph.leaves[source].node;
                if let Some(kept) =
                    inputs[source].as_ref().and_then(|input| self.share_kept(node, value, input, &leaf.node))
                    && best.as_ref().is_none_or(|(least, ..)| kept < *least)
                {
                    best = Some((kept, node.clone(), equal(key.clone(), value.clone())));
                }
            }
        }
        if let Some((_, mut table, condition)) = best {
            if let Op::Scan(scan) = &mut table.op {
                scan.copy += 1;
            }
            graph.leaves[at].node.inputs[0].update(|input| input.join(JoinKind::Semi, table, vec![condition]));
        }
    }

    /// `None` unless the node is a local scan that is cheap beside the aggregate, and selective.
    fn share_kept(&self, node: &Node, value: &Expr, input: &Relation, aggregate: &Node) -> Option<f64> {
        let Op::Scan(scan) = &node.op else { return None };
        let all_rows = self.estimator.facts(value)?.all_rows;
        let mut aggregated = 0.0;
        for node in aggregate.descendants() {
            if let Op::Scan(scan) = &node.op {
                aggregated +=
                    self.catalog.family(&scan.table).iter().map(|it| self.estimator.table_size(it).rows).sum::<f64>();
            }
        }
        let is_repeatable = !scan.conditions.iter().any(Expr::is_volatile) && !input.cheapest().reads_a_shard();
        let kept = input.rows / all_rows.max(1.0);
        (is_repeatable && kept <= MOST_KEPT && all_rows <= aggregated).then_some(kept)
    }
}

/// The inputs that must have the value for a row to survive, each with its expression for it.
fn sources_of<'a>(graph: &'a Graph, value: &'a Expr) -> Vec<(usize, &'a Expr)> {
    let equals = graph.equals(value);
    let mut sources = Vec::new();
    for (at, leaf) in graph.leaves.iter().enumerate() {
        match &leaf.attachment {
            None => {
                let is_own = |it: &&&Expr| as_column(it.without_relabel()).is_some_and(|id| leaf.columns.contains(&id));
                sources.extend(equals.iter().filter(is_own).map(|own| (at, *own)));
            }
            Some(attachment) if attachment.join.kind == JoinKind::Semi && attachment.parameters.is_empty() => {
                let keys = graph.attachment_keys(at).into_iter().filter(|(outer, _)| equals.contains(outer));
                sources.extend(keys.map(|(_, inner)| (at, inner)));
            }
            Some(_) => {}
        }
    }
    sources
}
