//! From what a query means to how it runs, with PostgreSQL's estimates and costs.
//!
//! The stages are `rewrite`, `paths` (which draws on `estimate` and `cost`) and `finish`; `display` shows the result.
//! `docs/planner.md` says where and why they differ from PostgreSQL's.

mod cost;
mod display;
mod estimate;
mod exprs;
mod finish;
mod paths;
mod rewrite;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use tree::{Block, Grouping, Op};

use crate::catalog::{Catalog, Settings};
use crate::expr::{ColumnId, Environment, Expr};
use crate::plan::logical::{Columns, Query};
use crate::plan::{NodeId, Plan};
use crate::types::Result;

/// A plan, with what is needed to show it.
pub struct Planned {
    /// Its output is the query's result, in order.
    pub root: Plan,
    /// How many joins had to be planned.
    pub joins: u64,
    /// By node id.
    notes: Vec<Note>,
    columns: Columns,
    parameters: Vec<ColumnId>,
    cte_names: BTreeMap<u32, String>,
    /// Children of Appends that the statement's parameters rule out.
    removed: BTreeSet<NodeId>,
    pruned: Vec<fanin_model::Pruned>,
}

/// What is known about a node that the executor has no use for.
#[derive(Clone, Default)]
struct Note {
    /// For each table that a scan reads, the rank of its claim to its alias.
    ranks: Vec<(u32, u32)>,
    /// The rank and the alias of the partitioned table that an Append reads.
    parent: Option<((u32, u32), String)>,
    disabled: bool,
    inner_unique: bool,
    keeps_order: bool,
    index_conditions: Vec<Expr>,
    /// Of a foreign scan: each table's columns, and what the shard does besides joining and filtering them.
    table_columns: Vec<Vec<ColumnId>>,
    pushed_grouping: Option<Rc<Grouping>>,
    is_limited: bool,
    async_capable: bool,
    /// Its `Relations`, with a placeholder for each table.
    relations: Option<String>,
    why_sync: Option<&'static str>,
    /// Why something that would be faster is not done.
    why: Vec<&'static str>,
}

pub fn plan(query: Query, catalog: &Catalog, settings: &Settings) -> Result<Planned> {
    let Query { root, output, mut columns, parameters } = query;
    let output: Vec<ColumnId> = output.into_iter().map(|(_, id)| id).collect();
    let (mut block, cte_names) = rewrite::lower(root, &output, &parameters, &mut columns)?;
    rewrite::rewrite(&mut block, &mut columns);
    let joins = count_joins(&block);
    let mut planner = paths::Planner::new(catalog, settings, &mut columns, &parameters, joins > 0);
    let mut root = planner.block(&block, false)?;
    let pruned = planner.pruned;
    let notes = finish::finish(&mut root, planner.notes, settings, planner.considered_workers);
    Ok(Planned { root, joins, notes, columns, parameters, cte_names, removed: BTreeSet::new(), pruned })
}

fn count_joins(block: &Block) -> u64 {
    let own = block.root.descendants().iter().filter(|node| matches!(node.op, Op::Join(_))).count();
    own as u64 + block.init_blocks.iter().map(|(_, block)| count_joins(block)).sum::<u64>()
}

impl Planned {
    /// Takes note of the statement's parameters, so that the display leaves out the partitions that they rule out.
    pub fn apply_parameters(&mut self, environment: &Environment) -> Result<()> {
        self.removed.clear();
        for node in self.root.nodes() {
            if let Some(pruning) = node.operation.pruning().filter(|pruning| pruning.at_start) {
                let children = node.children.iter().zip(pruning.survivors(environment)?);
                self.removed.extend(children.filter(|(_, survives)| !survives).map(|(child, _)| child.id));
            }
        }
        Ok(())
    }
}
