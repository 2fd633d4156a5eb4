//! What each node of a plan costs PostgreSQL for each of its rows.

use super::{comparing, doublings_beyond_cache, handling, is_numeric, receiving};
use crate::catalog::{Catalog, Settings, Table};
use crate::expr::{AggregateCall, AggregateFunction, Expr};
use crate::plan::logical::columns_of;
use crate::plan::{Access, Aggregate, AggregateMode, Among, Flow, InitPlan, InitResult, Operation, Plan, Scale, Scan};
use crate::runtime::{Prices, Work};
use crate::types::Type;
use crate::wire::Tariff;

const PAGE_BYTES: f64 = 8192.0;

/// By node id. Under fanin's own prices they are all free, and only carry the scales.
pub fn tariffs(root: &Plan, scales: &[Scale], catalog: &Catalog, settings: &Settings, prices: &Prices) -> Vec<Tariff> {
    let (nodes, pricer) = (root.nodes(), Pricer { catalog, settings, prices });
    let mut all: Vec<Tariff> = nodes.iter().map(|node| pricer.tariff(node)).collect();
    all.iter_mut().zip(scales).for_each(|(tariff, scale)| tariff.scale = *scale);
    all[0].flow = Flow::RowForRow;
    for node in nodes {
        for (position, child) in node.children.iter().enumerate() {
            let tariff = &mut all[child.id as usize];
            (tariff.parent, tariff.flow) = (Some(node.id), node.flow_from(position));
            tariff.handed_up = pricer.reading(node, position);
        }
        if let Operation::Gather { workers, .. } = node.operation {
            let participants = f64::from(workers + u32::from(settings.parallel_leader_participation));
            for below in node.nodes() {
                pricer.in_parallel(below, f64::from(workers), participants, &mut all[below.id as usize]);
            }
        }
        let is_hashed = |init: &InitPlan| init.call.as_ref().is_some_and(|call| !call.hash_keys.is_empty());
        for init in node
            .init_plans
            .iter()
            .filter(|it| matches!(it.result, InitResult::Exists(_) | InitResult::Cte(_)) && !is_hashed(it))
        {
            all[init.plan.id as usize].flow = Flow::UntilSatisfied;
        }
    }
    // The coordinator does nothing to rows that go from shard to shard.
    for node in root
        .nodes()
        .into_iter()
        .filter(|it| matches!(&it.operation, Operation::Exchange(Among::Shards(it)) if it.is_direct))
    {
        for Plan { id, .. } in node.children[0].nodes() {
            let Tariff { parent, flow, scale, .. } = all[*id as usize];
            all[*id as usize] = Tariff { parent, flow, scale, ..Tariff::default() };
        }
    }
    all.iter_mut().filter(|_| !settings.is_postgres()).for_each(|tariff| tariff.flow = Flow::Whole);
    all
}

struct Pricer<'a> {
    catalog: &'a Catalog,
    settings: &'a Settings,
    prices: &'a Prices,
}

impl Pricer<'_> {
    fn of(&self, work: Work) -> f64 {
        self.prices.of(work)
    }

    fn tariff(&self, node: &Plan) -> Tariff {
        let memory = self.settings.work_mem as f64;
        let mut tariff = Tariff { passed: self.of(Work::Row), memory, builders: 1.0, ..Tariff::default() };
        let types = || node.columns.iter().map(|(_, ty)| *ty);
        tariff.yielded = match &node.operation {
            Operation::Scan(scan) => {
                let table = self.catalog.table(scan.table.id).map(|table| self.catalog.backing(table));
                table.map_or(0.0, |table| self.scan(node, scan, table, &mut tariff))
            }
            Operation::ForeignScan(_) => {
                tariff.received = receiving(self.prices, types());
                self.tuple(&mut types())
            }
            Operation::Series { .. } | Operation::CteScan { .. } | Operation::WorkTableScan { .. } => {
                self.of(Work::StoreTuple) + self.tuple(&mut types())
            }
            Operation::HashJoin(_) | Operation::MergeJoin(_) | Operation::NestedLoop { .. } => {
                self.of(Work::JoinMatch) + self.tuple(&mut types())
            }
            Operation::Aggregate(aggregate) => {
                tariff.memory *= self.settings.hash_mem_multiplier;
                let group = if aggregate.sorted { self.of(Work::SortedGroup) } else { 0.0 };
                group + aggregate.calls.iter().map(|call| self.finishing(call)).sum::<f64>() + self.tuple(&mut types())
            }
            Operation::MergeAppend { .. } => self.merging(node.children.len()),
            Operation::Gather { workers, merge_keys, .. } if !merge_keys.is_empty() => {
                self.merging(*workers as usize + 1)
            }
            Operation::Hash | Operation::ParallelHash => {
                (tariff.passed, tariff.memory) = (0.0, memory * self.settings.hash_mem_multiplier);
                0.0
            }
            _ => 0.0,
        };
        let computes = node.output.iter().any(|(_, expr)| !matches!(expr, Expr::Column(..)));
        tariff.yielded += if node.filter.is_empty() { 0.0 } else { self.of(Work::Evaluation) };
        tariff.passed += if computes { self.of(Work::Evaluation) } else { 0.0 };
        tariff
    }

    /// What changes below a Gather. The leader has mapped its pages before, so only the workers' share pays for that.
    fn in_parallel(&self, node: &Plan, workers: f64, participants: f64, tariff: &mut Tariff) {
        let mapping = self.of(Work::WorkerPage) * workers / participants;
        match &node.operation {
            Operation::ParallelHash => tariff.builders = participants,
            Operation::Scan(Scan { access: Access::Sequential, parallel: true, .. }) => {
                tariff.yielded += mapping / tariff.rows_per_page.max(1.0)
            }
            _ => tariff.mapping = mapping,
        }
    }

    /// What a node does with each row of this child.
    fn reading(&self, node: &Plan, child: usize) -> f64 {
        let columns = || self.tuple(&mut node.children[child].output.iter().map(|(_, expr)| expr.ty()));
        match &node.operation {
            Operation::Hash => self.of(Work::JoinInsert) + columns(),
            Operation::ParallelHash => self.of(Work::SharedInsert) + columns(),
            Operation::HashJoin(join) if child == 0 => {
                self.of(Work::JoinProbe) + self.hashing(&mut join.keys.iter().map(|key| key.outer.ty()))
            }
            Operation::MergeJoin(join) => {
                let keys = join.keys.iter().map(|key| self.of(comparing(key.outer.ty(), false)));
                self.of(Work::MergeRow) + keys.sum::<f64>()
            }
            Operation::Aggregate(aggregate) => self.aggregating(aggregate) * aggregate.sets.len().max(1) as f64,
            Operation::Unique { keys } => self.boundaries(&mut keys.iter()),
            Operation::SetOp { .. } | Operation::RecursiveUnion { all: false, .. } => {
                self.of(Work::GroupLookup) + self.hashing(&mut node.columns.iter().map(|(_, ty)| *ty))
            }
            Operation::Sort { .. } => columns(),
            Operation::Materialize | Operation::Memoize { .. } | Operation::RecursiveUnion { .. } => {
                self.of(Work::StoreTuple) + columns()
            }
            Operation::WindowAgg { window, calls, .. } => {
                let keys =
                    self.boundaries(&mut window.partition.iter().chain(window.order.iter().map(|key| &key.expr)));
                self.of(Work::WindowRow) + self.of(Work::WindowCall) * calls.len() as f64 + keys + 2.0 * columns()
            }
            _ => 0.0,
        }
    }

    /// A tuple is taken apart from its first column on: as far as the filter reads, and further only if it passes.
    fn scan(&self, node: &Plan, scan: &Scan, table: &std::rc::Rc<Table>, tariff: &mut Tariff) -> f64 {
        let (filtered, mut for_filter, mut for_output) = (columns_of(&node.filter), 0, 0);
        for (position, (id, _)) in scan.positions.iter().zip(&node.columns) {
            for_output = for_output.max(position + 1);
            for_filter = for_filter.max(if filtered.contains(id) { position + 1 } else { 0 });
        }
        let deforming = |count: usize| self.tuple(&mut table.columns.iter().take(count).map(|column| column.ty));
        let bytes = table.pages() * PAGE_BYTES * self.catalog.row_growth(table);
        let reading = self.of(Work::PageRead) * (1.0 - self.settings.shared_buffers as f64 / bytes).max(0.0);
        tariff.pages = table.pages().max(1.0);
        tariff.rows_per_page = (table.heap.rows() as f64 / tariff.pages).max(1.0);
        tariff.other_page =
            self.of(Work::RandomPage) + self.of(Work::PageMiss) * doublings_beyond_cache(bytes) + reading;
        if matches!(scan.access, Access::Bitmap(_) | Access::Bitmaps) {
            tariff.other_page += self.of(Work::BitmapPage);
        }
        tariff.far_search = self.of(Work::IndexMiss) * doublings_beyond_cache(bytes);
        tariff.passed += deforming(for_output) - deforming(for_filter);
        let finding = match &scan.access {
            Access::Sequential => self.of(Work::Tuple) + (self.of(Work::Page) + reading) / tariff.rows_per_page,
            Access::Index { only: true, .. } => {
                (tariff.other_page, tariff.pages, tariff.passed) = (0.0, 0.0, self.of(Work::Row));
                return self.of(Work::IndexTuple) + self.tuple(&mut node.columns.iter().map(|(_, ty)| *ty));
            }
            Access::Index { .. } => self.of(Work::IndexTuple) + self.of(Work::HeapFetch),
            Access::Bitmap(_) => self.of(Work::BitmapTuple),
            // Each of its indexes has paid the other half, for its own entries.
            Access::Bitmaps => self.of(Work::BitmapTuple) / 2.0,
        };
        finding + deforming(for_filter)
    }

    fn aggregating(&self, aggregate: &Aggregate) -> f64 {
        let grouping = match aggregate {
            Aggregate { keys, .. } if keys.is_empty() => 0.0,
            Aggregate { keys, sorted: true, .. } => self.boundaries(&mut keys.iter()),
            Aggregate { keys, .. } => self.of(Work::GroupLookup) + self.hashing(&mut keys.iter().map(Expr::ty)),
        };
        // States are combined, and those of `numeric` first read from their serial form.
        let repeats = if matches!(aggregate.mode, AggregateMode::Finalize(_)) { 3.0 } else { 1.0 };
        self.of(Work::AggregateRow)
            + grouping
            + repeats * aggregate.calls.iter().map(|call| self.transition(call)).sum::<f64>()
    }

    fn transition(&self, call: &AggregateCall) -> f64 {
        use AggregateFunction::*;
        let ty = call.arguments.first().map_or(Type::Int4, Expr::ty);
        match call.function {
            Min | Max if ty.fixed_width().is_none() => self.of(Work::Transition) + self.of(comparing(ty, false)),
            Sum | Avg if is_numeric(ty) => self.of(Work::NumericTransition),
            Avg => 2.0 * self.of(Work::Transition),
            StddevSamp | StddevPop | VarSamp | VarPop if is_numeric(ty) => {
                2.0 * self.of(Work::NumericTransition) + self.of(Work::NumericMultiply)
            }
            StddevSamp | StddevPop | VarSamp | VarPop => 3.0 * self.of(Work::Transition),
            _ if call.function == StringAgg || call.keeps_rows() => self.of(Work::TextFunction),
            _ => self.of(Work::Transition),
        }
    }

    fn finishing(&self, call: &AggregateCall) -> f64 {
        match call.function {
            _ if !is_numeric(call.ty) => self.of(Work::Transition),
            AggregateFunction::Min | AggregateFunction::Max => self.of(Work::NumericAdd),
            AggregateFunction::Sum => self.of(Work::NumericState),
            _ => self.of(Work::NumericState) + self.of(Work::NumericDivide),
        }
    }

    fn merging(&self, sources: usize) -> f64 {
        self.of(Work::MergeCompare) * libm::log2(2.0 * sources as f64)
    }

    fn tuple(&self, types: &mut dyn Iterator<Item = Type>) -> f64 {
        types.map(|ty| self.of(handling(ty))).sum()
    }

    /// Hashing each key, and testing it for equality.
    fn hashing(&self, keys: &mut dyn Iterator<Item = Type>) -> f64 {
        let key = |ty: Type| match ty.fixed_width() {
            Some(_) => self.of(Work::Operator),
            None => self.of(if is_numeric(ty) { Work::NumericHash } else { Work::TextHash }),
        };
        keys.map(key).sum()
    }

    fn boundaries(&self, keys: &mut dyn Iterator<Item = &Expr>) -> f64 {
        keys.map(|key| self.of(Work::Operator) + self.of(comparing(key.ty(), true))).sum()
    }
}
