//! Turns a plan into a tree of running nodes.

use std::rc::Rc;

use litemap::LiteMap;

use super::aggregate::{Aggregate, GroupingSets};
use super::append::{Append, Entry};
use super::context::Context;
use super::cte::{Cte, CteScan};
use super::exchange::{Exchange, ToShards, ToWorkers};
use super::foreign_scan::ForeignScan;
use super::gather::{Gather, GatherMerge};
use super::incremental_sort::IncrementalSort;
use super::index_scan::{BitmapIndexScan, CombinedBitmapScan, IndexScan};
use super::init_plan::InitNode;
use super::join::{Hash, HashJoin, MergeJoin, NestedLoop};
use super::limit::Limit;
use super::materialize::Materialize;
use super::memoize::Memoize;
use super::merge_append::MergeAppend;
use super::partitions::Partitions;
use super::project_set::ProjectSet;
use super::recursive_union::{RecursiveUnion, WorkTable, WorkTableScan};
use super::result::ResultNode;
use super::scan::SeqScan;
use super::series::Series;
use super::set_op::SetOp;
use super::shape::Shape;
use super::sort::Sort;
use super::stages::{Staged, Stages};
use super::statement::Coordinator;
use super::sub_plan::SubPlan;
use super::unique::Unique;
use super::values::Values;
use super::window::WindowAgg;
use super::{Node, NodeContext, Operator};
use crate::plan::Among;
use crate::plan::{Access, InitPlan, InitResult, Operation, Plan};
use crate::types::{Error, Result};

/// Which process a tree is built for.
pub enum Role {
    Coordinator(Rc<Coordinator>),
    Worker { number: u32 },
}

pub fn build(plan: &Plan, context: &Rc<Context>, role: &Role) -> Result<Node> {
    Builder { context, role, ctes: LiteMap::new(), work_tables: LiteMap::new() }.node(plan)
}

struct Builder<'a> {
    context: &'a Rc<Context>,
    role: &'a Role,
    ctes: LiteMap<u32, Rc<Cte>>,
    work_tables: LiteMap<u32, WorkTable>,
}

impl Builder<'_> {
    fn node(&mut self, plan: &Plan) -> Result<Node> {
        let ctx = NodeContext::new(self.context.clone(), plan.id);
        let init_plans: Vec<_> = plan.init_plans.iter().map(|it| self.init_plan(it, &ctx)).collect::<Result<_>>()?;
        let children = plan.children.iter().map(|child| self.node(child)).collect::<Result<_>>()?;
        let per_row = |init: &InitNode| match init {
            InitNode::SubPlan { plan, once: None, .. } => Some(plan.clone()),
            _ => None,
        };
        let sub_plans: Vec<Rc<SubPlan>> = init_plans.iter().filter_map(per_row).collect();
        let operator = self.operator(plan, children, &sub_plans, ctx.clone())?;
        match Stages::new(&plan.filter, plan.output.iter().map(|(_, expr)| expr), plan.column_ids(), &sub_plans)? {
            Some(stages) => {
                let shape = Shape::projecting(&stages.layout, None, plan)?;
                let operator = Box::new(Staged::new(operator, stages, ctx.clone()));
                Ok(Node::new(plan, operator, init_plans, ctx)?.with_shape(shape))
            }
            None => Node::new(plan, operator, init_plans, ctx),
        }
    }

    fn init_plan(&mut self, init: &InitPlan, ctx: &NodeContext) -> Result<InitNode> {
        let InitPlan { plan, result, call } = init;
        let node = self.node(plan)?;
        if let Some(call) = call {
            let plan = Rc::new(SubPlan::new(init, call, node, ctx)?);
            let once = if call.per_row { None } else { Some((Stages::alone(&plan)?, ctx.clone())) };
            return Ok(InitNode::SubPlan { plan, once, stale: true });
        }
        Ok(match *result {
            InitResult::Scalar(parameter) | InitResult::Exists(parameter) => {
                let exists = matches!(result, InitResult::Exists(_));
                InitNode::Parameter { node: Box::new(node), parameter, exists, stale: true }
            }
            InitResult::Exchange(_) => InitNode::Exchange { node: Box::new(node), is_done: false },
            InitResult::Cte(id) => {
                let cte = Rc::new(Cte::new(node, &NodeContext::new(self.context.clone(), plan.id)));
                self.ctes.insert(id, cte.clone());
                InitNode::Cte { cte, parameter: result.parameter() }
            }
        })
    }

    #[inline(never)]
    fn operator(
        &mut self,
        plan: &Plan,
        children: Vec<Node>,
        sub_plans: &[Rc<SubPlan>],
        ctx: NodeContext,
    ) -> Result<Box<dyn Operator>> {
        Ok(match &plan.operation {
            Operation::Result { one_time_filter } => Box::new(ResultNode::new(one_time_filter, children, ctx)),
            Operation::Values { rows } => Box::new(Values::new(plan, rows, ctx)),
            Operation::Series { arguments, .. } => Box::new(Series::new(plan, arguments, ctx)),
            Operation::ProjectSet { series } => Box::new(ProjectSet::new(plan, series, children, ctx)?),
            Operation::Scan(scan) => match &scan.access {
                Access::Sequential => Box::new(SeqScan::new(plan, scan, ctx)),
                Access::Bitmaps => Box::new(CombinedBitmapScan::new(plan, scan, ctx)),
                Access::Index { lookup, .. } | Access::Bitmap(lookup) => {
                    Box::new(IndexScan::new(plan, scan, lookup, ctx))
                }
            },
            Operation::BitmapIndexScan(_) | Operation::BitmapAnd | Operation::BitmapOr => Box::new(BitmapIndexScan),
            Operation::Exchange(Among::Shards(shipment)) => {
                let outlet = ToShards::new(&plan.children[0], shipment, self.coordinator()?, ctx.clone())?;
                Box::new(Exchange::new(children, Box::new(outlet), ctx))
            }
            Operation::ForeignScan(scan) => Box::new(ForeignScan::new(plan, scan, self.coordinator()?, ctx)),
            Operation::Append { parallel, pruning } => {
                let is_async = |child: &Plan| matches!(&child.operation, Operation::ForeignScan(s) if s.asynchronous);
                let entry = match self.role {
                    _ if !parallel => Entry::Front(0),
                    Role::Worker { number } => Entry::Front(*number as usize),
                    Role::Coordinator(_) => Entry::Back,
                };
                let partitions = Partitions::new(children, pruning, ctx.clone());
                Box::new(Append::new(partitions, plan.children.iter().map(is_async).collect(), entry, ctx))
            }
            Operation::Gather { workers, merge_keys, single_copy } => {
                let gather = Gather::new(&plan.children[0], *workers, *single_copy, children, self.coordinator()?, ctx);
                if merge_keys.is_empty() { Box::new(gather) } else { Box::new(GatherMerge::new(gather, merge_keys)?) }
            }
            Operation::Exchange(_) | Operation::ParallelHash => {
                Box::new(Exchange::new(children, Box::new(ToWorkers::new(plan, &ctx)?), ctx))
            }
            Operation::Limit { limit, offset } => Box::new(Limit::new(limit, offset, children, ctx)),
            Operation::CteScan { cte, positions, .. } => {
                let cte = self.ctes.get(cte).ok_or_else(|| Error::internal("a CTE is scanned outside its scope"))?;
                Box::new(CteScan::new(cte.clone(), positions))
            }
            Operation::RecursiveUnion { cte, all } => {
                let work_table = self.work_tables.entry(*cte).or_default().clone();
                Box::new(RecursiveUnion::new(plan, *cte, *all, work_table, children, ctx))
            }
            Operation::WorkTableScan { cte, positions, .. } => {
                Box::new(WorkTableScan::new(self.work_tables.entry(*cte).or_default().clone(), positions))
            }
            Operation::MergeAppend { keys, pruning } => {
                Box::new(MergeAppend::new(plan, keys, Partitions::new(children, pruning, ctx.clone()), ctx)?)
            }
            Operation::Aggregate(aggregate) if !aggregate.sets.is_empty() => {
                Box::new(GroupingSets::new(plan, aggregate, children, ctx)?)
            }
            Operation::Aggregate(aggregate) => Box::new(Aggregate::new(plan, aggregate, children, ctx)?),
            Operation::Memoize { keys } => Box::new(Memoize::new(keys, children, ctx)),
            Operation::Sort { keys, presorted: presorted @ 1.., .. } => {
                Box::new(IncrementalSort::new(plan, keys, *presorted, children, ctx)?)
            }
            Operation::Sort { keys, limit, .. } => Box::new(Sort::new(plan, keys, limit, children, ctx)?),
            Operation::Unique { keys } => Box::new(Unique::new(plan, keys, children, ctx)?),
            Operation::Materialize => Box::new(Materialize::new(children, &ctx)),
            Operation::Hash => Box::new(Hash(children)),
            Operation::HashJoin(join) => Box::new(HashJoin::new(plan, join, children, sub_plans, ctx)?),
            Operation::MergeJoin(join) => Box::new(MergeJoin::new(plan, join, children, sub_plans, ctx)?),
            Operation::NestedLoop { join, parameters, .. } => {
                Box::new(NestedLoop::new(plan, join, parameters, children, sub_plans, ctx)?)
            }
            Operation::WindowAgg { window, calls, streams, run_condition } => {
                Box::new(WindowAgg::new(plan, window, calls, children, ctx)?.streaming(
                    *streams,
                    run_condition.as_ref(),
                    plan,
                )?)
            }
            Operation::SetOp { operation, all, .. } => Box::new(SetOp::new(plan, *operation, *all, children, ctx)),
        })
    }

    fn coordinator(&self) -> Result<Rc<Coordinator>> {
        match self.role {
            Role::Coordinator(coordinator) => Ok(coordinator.clone()),
            Role::Worker { .. } => Err(Error::internal("a worker cannot reach shards or other workers")),
        }
    }
}
