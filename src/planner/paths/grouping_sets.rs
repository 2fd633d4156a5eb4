//! ROLLUP, CUBE and GROUPING SETS as one Aggregate. PostgreSQL sorts once for each chain of sets in which each holds the
//! next, or else hashes them.

use std::rc::Rc;

use super::grouping::sorts_input;
use super::{Path, Planner, Relation, Want};
use crate::expr::{Expr, SortKey};
use crate::plan::logical::{Grouping, Node};
use crate::plan::{Aggregate, AggregateMode, GroupingSet, Operation};
use crate::planner::cost::Cost;
use crate::planner::exprs::ascending;
use crate::types::{Result, sort_by};

impl Planner<'_> {
    pub(super) fn grouping_sets(
        &mut self,
        node: &Node,
        grouping: &Grouping,
        sets: &[Vec<usize>],
        want: &Want,
    ) -> Result<Relation> {
        let keys: Vec<Expr> = grouping.keys.iter().map(|(_, key)| key.clone()).collect();
        let chains = chains(sets);
        // The smallest set of the first chain leads its order.
        let mut order: Vec<SortKey> = Vec::new();
        for key in chains[0].iter().rev().flat_map(|set| &sets[*set]).map(|at| ascending(&keys[*at])) {
            order.extend((!order.contains(&key) && !key.expr.is_volatile()).then_some(key));
        }
        let below = Want { orders: vec![order.clone()], ..Want::columns(node.op.reads()) };
        let input = self.plan(&node.inputs[0], &below)?;
        let groups_of = |set: &Vec<usize>| {
            self.estimator.groups(&set.iter().map(|at| keys[*at].clone()).collect::<Vec<_>>(), input.rows)
        };
        let groups: Vec<f64> = sets.iter().map(groups_of).collect();
        let (rows, columns) = (groups.iter().sum(), node.op.defines());
        self.estimator.describe_derived(&columns.iter().map(|id| (*id, None)).collect::<Vec<_>>(), rows);

        let mut relation = Relation::new(rows, f64::INFINITY, want);
        let (per_row, per_group) = self.aggregate_work(&Grouping { keys: Vec::new(), ..grouping.clone() });
        let mut add = |input: &Rc<Path>, sorted_chains: usize| {
            let (mut cost, mut bytes) = (input.cost, 0.0);
            let mut planned: Vec<_> = sets.iter().map(|set| GroupingSet { keys: set.clone(), hashed: false }).collect();
            let reading =
                |set: usize| (per_row + self.settings.cpu_operator_cost * sets[set].len() as f64) * input.rows;
            for (position, chain) in chains.iter().enumerate() {
                if position < sorted_chains {
                    let sort = self
                        .costs
                        .sort(Cost::default(), input.rows, input.width, None)
                        .enabled_if(self.settings.enable_sort);
                    cost = if position > 0 { cost.and(sort) } else { cost }.plus(0.0, reading(chain[0]));
                    continue;
                }
                for &set in chain.iter().filter(|set| !sets[**set].is_empty()) {
                    planned[set].hashed = true;
                    bytes += self.table_bytes(input, grouping, groups[set]);
                    cost = cost.plus(0.0, reading(set)).enabled_if(self.settings.enable_hashagg);
                }
            }
            if bytes > self.costs.hash_memory() && self.settings.is_postgres() {
                return;
            }
            let cost = if sorted_chains == 0 { cost.consumed() } else { cost }
                .plus(0.0, (per_group + self.settings.cpu_tuple_cost) * rows);
            let calls = grouping.calls.iter().map(|(_, call)| call.clone()).collect();
            let aggregate =
                Aggregate { mode: AggregateMode::Simple, sorted: false, keys: keys.clone(), calls, sets: planned };
            relation.add(self.path(Operation::Aggregate(aggregate), vec![input.clone()], columns.clone(), cost, rows));
        };
        if !self.settings.is_postgres() {
            add(input.cheapest(), 0);
            return Ok(relation);
        }
        let can_hash = !grouping.calls.iter().any(|(_, call)| sorts_input(call));
        for path in self.in_order(&input, &order, None) {
            if can_hash {
                add(&path, 1);
            }
            add(&path, chains.len());
        }
        if can_hash {
            add(input.cheapest(), 0);
        }
        Ok(relation)
    }
}

/// The sets' positions, in chains that each go from a large set to ever smaller ones within it.
fn chains(sets: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut by_size: Vec<usize> = (0..sets.len()).collect();
    sort_by(&mut by_size, |a, b| sets[*b].len().cmp(&sets[*a].len()).then(sets[*a].cmp(&sets[*b])));
    let mut chains: Vec<Vec<usize>> = Vec::new();
    for set in by_size {
        let holds = |chain: &&mut Vec<usize>| sets[set].iter().all(|key| sets[chain[chain.len() - 1]].contains(key));
        match chains.iter_mut().find(holds) {
            Some(chain) => chain.push(set),
            None => chains.push(vec![set]),
        }
    }
    chains
}
