//! From what a query means to how it runs, with PostgreSQL's estimates and costs.
//!
//! The stages are `rewrite`, `paths` (which draws on `estimate` and `cost`) and `finish`; `display` shows the result.
//! `docs/internals/planner.md` says where and why they differ from PostgreSQL's.

mod column_map;
mod cost;
mod display;
mod estimate;
mod exprs;
mod finish;
mod paths;
mod remote_text;
mod rewrite;
mod scale;

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::plan::logical::{Block, Grouping, Node, Op, Places};

use crate::catalog::{Catalog, Protocol, Settings, Table, TextKind};
use crate::expr::{ColumnId, Environment, Expr};
use crate::plan::logical::{Columns, Condition, Query};
use crate::plan::{NodeId, Plan, Scale};
use crate::types::{Error, Result};

/// The name of the parameter that says how many rows of a cursor will be read.
pub const CURSOR_COUNT: &str = "cursor count";

/// A plan, with what is needed to show it.
pub struct Planned {
    /// Its output is the query's result, in order.
    pub root: Plan,
    /// How many joins had to be planned.
    pub joins: u64,
    /// By node id. It is empty unless a table has a pretend size.
    pub scales: Vec<Scale>,
    /// The real tables whose text was taken to be bytewise, since their servers have not been asked.
    pub undescribed: Vec<Rc<Table>>,
    is_postgres: bool,
    /// By node id.
    notes: Vec<Note>,
    columns: Columns,
    parameters: Vec<ColumnId>,
    origins: rewrite::Origins,
    /// Children of Appends that the statement's parameters rule out.
    removed: BTreeSet<NodeId>,
    pruned: Vec<fanin_model::Pruned>,
    conditions: Vec<Condition>,
}

/// What is known about a node that the executor has no use for.
#[derive(Clone, Default)]
struct Note {
    /// The clause for which the node was made.
    places: Option<Places>,
    /// For each table that a scan reads, the rank of its claim to its alias.
    ranks: Vec<(u32, u32)>,
    /// The rank and the alias of the partitioned table that an Append reads.
    parent: Option<((u32, u32), String)>,
    reading: Option<ScanSize>,
    /// Of an aggregate, before HAVING.
    groups: Option<f64>,
    /// Whether an OFFSET 0 stands above it, which keeps the work above that out of workers.
    is_fenced: bool,
    disabled: bool,
    inner_unique: bool,
    keeps_order: bool,
    /// What an index or a shard checks for a scan.
    index_conditions: Vec<Expr>,
    /// PostgreSQL's name for the node, where the operation alone does not tell it.
    title: Option<&'static str>,
    /// The keys that are enough to tell an aggregate's groups apart, if it has more.
    group_keys: Vec<Expr>,
    /// For the top node of a subquery in FROM: its alias, and whether the query reads all that it makes.
    level: Option<(String, bool)>,
    /// The alias of a Subquery Scan.
    subquery: Option<String>,
    /// The number of the InitPlan or SubPlan whose top node this is; 0 if they are numbered as they are shown.
    number: u32,
    /// Of a scan: each table's columns, and what its shard does besides joining and filtering them.
    table_columns: Vec<Vec<ColumnId>>,
    pushed_grouping: Option<Rc<Grouping>>,
    /// The whole of that query, if a pretend size may bear on it.
    remote: Option<Rc<paths::Remote>>,
    pushed_outputs: Vec<(ColumnId, Expr)>,
    is_limited: bool,
    async_capable: bool,
    /// Its `Relations`, with a placeholder for each table.
    relations: Option<String>,
    why_sync: Option<&'static str>,
    /// Why something that would be faster is not done.
    why: Vec<String>,
}

/// What decides how many workers a scan gets.
#[derive(Clone, Copy)]
struct ScanSize {
    /// Those of its table.
    rows: f64,
    /// By PostgreSQL's rule, or by the table's `parallel_workers` if that is requested.
    deserved: u32,
    is_requested: bool,
}

/// `now` is the statement's time, which only estimates read.
pub fn plan(query: Query, catalog: &Catalog, settings: &Settings, now: i64) -> Result<Planned> {
    let Query { root, output, mut columns, parameters, conditions } = query;
    let output: Vec<ColumnId> = output.into_iter().map(|(_, id)| id).collect();
    let (mut block, origins) = rewrite::prepare(root, &output, &parameters, &mut columns)?;
    let reads_a_shard = |node: &&Node| matches!(&node.op, Op::Scan(scan) if catalog.reads_a_shard(&scan.table));
    let stays_subplan =
        |node: &Node| settings.protocol != Protocol::Pipelined && node.descendants().iter().any(reads_a_shard);
    let mut sub_planner =
        rewrite::SubPlanner { statement_values: origins.statement_values.clone(), sub_queries: Default::default() };
    // `remote_text` follows text that only a real server can compare through joins, but not through SubPlans.
    let needs_joins = |table: &Rc<Table>| {
        let has_foreign_text =
            |table: &&Rc<Table>| (0..table.columns.len()).any(|at| catalog.text_kind(table, at) != TextKind::Bytewise);
        settings.protocol == Protocol::Pipelined && catalog.reads_a_shard(table)
            || catalog.family(table).iter().any(has_foreign_text)
    };
    let has_sub_plans = settings.is_postgres() && !reads_any_table(&block, &needs_joins);
    rewrite::rewrite(&mut block, &mut columns, &stays_subplan, has_sub_plans.then_some(&mut sub_planner));
    if !settings.is_postgres() {
        rewrite::narrow_ctes(&mut block, &columns);
    }
    let sub_queries = sub_planner.sub_queries;
    let joins = count_joins(&block) + sub_queries.values().map(|it| 1 + count_joins(&it.block)).sum::<u64>();
    let mut search = |settings: &Settings, insists: bool| {
        let estimator = estimate::Estimator::new(catalog, joins > 0, settings.is_postgres(), now);
        let mut planner = paths::Planner::new(catalog, settings, &mut columns, &parameters, &sub_queries, estimator);
        planner.insists = insists;
        planner.changes_rows =
            block.root.descendants().iter().any(|node| matches!(&node.op, Op::Scan(scan) if scan.row_id.is_some()));
        let root = planner.block(&block, false)?;
        let mut root = planner.in_one_worker(root);
        let allowed = remote_text::check(&mut root, &planner.notes, catalog);
        let notes = finish::finish(&mut root, planner.notes, settings, planner.considered_workers);
        Ok::<_, Error>(allowed.map(|()| (root, notes, planner.pruned, planner.undescribed)))
    };
    // If the cheapest plan would handle a real server's value wrongly, one that leaves more to the server may not.
    let (mut root, notes, pruned, undescribed) = match search(settings, false)? {
        Ok(found) => found,
        Err(_) => search(&without_local_order(settings), true)??,
    };
    Ok(Planned {
        scales: scale::scales(
            &mut root,
            &notes,
            catalog,
            parameters.iter().copied().find(|id| columns.get(*id).name == CURSOR_COUNT),
        ),
        root,
        joins,
        undescribed,
        is_postgres: settings.is_postgres(),
        notes,
        columns,
        parameters,
        origins,
        removed: BTreeSet::new(),
        pruned,
        conditions,
    })
}

fn without_local_order(settings: &Settings) -> Settings {
    Settings {
        enable_sort: false,
        enable_mergejoin: false,
        enable_hashjoin: true,
        enable_hashagg: true,
        enable_partitionwise_aggregate: true,
        enable_partitionwise_join: true,
        ..settings.clone()
    }
}

fn reads_any_table(block: &Block, test: &dyn Fn(&Rc<Table>) -> bool) -> bool {
    block.root.descendants().iter().any(|node| matches!(&node.op, Op::Scan(scan) if test(&scan.table)))
        || block.init_blocks.iter().any(|(_, it)| reads_any_table(it, test))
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
