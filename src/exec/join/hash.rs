//! Hash Join: the inner side is read into a table, through which the outer side then streams.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use async_trait::async_trait;

use super::joiner::Joiner;
use super::unknown::InnerKeys;
use super::{INNER, OUTER};
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::exec::expressions::Expressions;
use crate::exec::late::LateColumn;
use crate::exec::rows::{Held, RowBuffer, no_rows};
use crate::exec::runtime_filter::RuntimeFilter;
use crate::exec::stages::{Stages, with_results};
use crate::exec::sub_plan::SubPlan;
use crate::exec::work::HashTable;
use crate::exec::{Changed, Node, NodeContext, Operator};
use crate::expr::Expr;
use crate::kernel::{JoinTable, JoinTableBuilder, KeyFilter};
use crate::plan::logical::columns_of;
use crate::plan::{Join, JoinKind, Plan};
use crate::runtime::{Reservation, Work};
use crate::types::{Result, Type};
use crate::wire::Subject;

/// Below this many rows a runtime filter saves nothing worth the departure from PostgreSQL's row counts.
const MIN_ROWS_FOR_FILTER: f64 = (4 * BATCH_ROWS) as f64;

pub(in crate::exec) struct HashJoin {
    ctx: NodeContext,
    /// The Hash node's, which is where EXPLAIN shows the table's work and memory.
    build_ctx: NodeContext,
    children: Vec<Node>,
    outer_keys: Expressions,
    inner_keys: Expressions,
    inner_key_columns: Changed,
    /// For each side, the SubPlans that its keys call.
    key_stages: [Option<Stages>; 2],
    nulls_equal: Vec<bool>,
    expected_rows: usize,
    /// Whether this is `x IN (subquery)`, in which a NULL key might equal anything.
    three_valued: bool,
    joiner: Joiner,
    /// Each with the key that it is for.
    runtime_filters: Vec<(usize, Rc<RuntimeFilter>)>,
    /// For each output of the outer side, whether the join only passes it on.
    is_unread: Vec<bool>,
    /// The inner rows, for whoever is handed their numbers.
    late_rows: Rc<RefCell<Batch>>,
    built: Option<Built>,
    /// Whether to see that there is an outer row before building the table, and the batch that was seen.
    looks_first: bool,
    first_outer: Option<Batch>,
    /// Once the outer side has ended, the inner rows that are yet to be looked over.
    leftovers: Option<Range<usize>>,
}

struct Built {
    table: JoinTable,
    rows: Option<Held>,
    has_null_key: bool,
    /// For an IN of several columns.
    keys: Option<InnerKeys>,
    /// The table as PostgreSQL would have it, if its work is counted.
    counted: Option<HashTable>,
    _reservation: Reservation,
}

impl HashJoin {
    pub fn new(
        plan: &Plan,
        join: &Join,
        children: Vec<Node>,
        sub_plans: &[Rc<SubPlan>],
        ctx: NodeContext,
    ) -> Result<HashJoin> {
        let keys = |side: usize| {
            let keys = || join.keys.iter().map(move |key| if side == OUTER { &key.outer } else { &key.inner });
            let layout = plan.children[side].output_ids();
            let stages = Stages::new(&[], keys(), layout.clone(), sub_plans)?;
            Expressions::new(keys(), stages.as_ref().map_or(&layout, |it| &it.layout)).map(|keys| (keys, stages))
        };
        let ((outer_keys, outer_stages), (inner_keys, inner_stages)) = (keys(OUTER)?, keys(INNER)?);
        let read = columns_of(plan.operation.expressions());
        let mut operator = HashJoin {
            is_unread: plan.children[OUTER]
                .output
                .iter()
                .map(|(id, _)| !read.contains(id) && sub_plans.is_empty())
                .collect(),
            late_rows: Rc::new(no_rows().into()),
            build_ctx: ctx.of(plan.children[INNER].id),
            children,
            outer_keys,
            inner_keys,
            key_stages: [outer_stages, inner_stages],
            inner_key_columns: join.keys.iter().flat_map(|key| key.inner.columns()).collect(),
            nulls_equal: join.keys.iter().map(|key| key.nulls_equal).collect(),
            expected_rows: plan.children[INNER].estimate.rows as usize,
            three_valued: matches!(join.kind, JoinKind::MarkIn { .. }),
            joiner: Joiner::new(plan, join, sub_plans, &ctx)?,
            runtime_filters: Vec::new(),
            built: None,
            looks_first: false,
            first_outer: None,
            leftovers: None,
            ctx,
        };
        // PostgreSQL looks if that is cheap. Before a runtime filter is made, it is worth it only to spare round trips.
        let [outer, inner] = [OUTER, INNER].map(|side| &plan.children[side]);
        let is_cheap =
            operator.joiner.keeps_unmatched_outer() || outer.estimate.startup_cost < inner.estimate.total_cost;
        // The participants of a Parallel Hash must all come to build it, whether or not they have outer rows.
        let is_alone = !join.filters_outer && !operator.children[OUTER].is_partial();
        operator.looks_first = (inner.reads_a_shard() || is_alone) && is_cheap && !operator.joiner.has_leftovers();
        if join.filters_outer {
            operator.add_runtime_filters(plan, join);
        }
        Ok(operator)
    }

    /// Gives the outer side a runtime filter for each integer key, if it is long and the table will be built only once.
    fn add_runtime_filters(&mut self, plan: &Plan, join: &Join) {
        let outer = &plan.children[OUTER];
        let is_long = outer.nodes().iter().any(|node| node.estimate.rows >= MIN_ROWS_FOR_FILTER);
        let inner_columns = plan.children[INNER].output_ids();
        let is_constant = !self.children[INNER].has_parameters()
            && self.inner_key_columns.iter().all(|id| inner_columns.contains(id));
        if !is_long || !is_constant || self.joiner.keeps_unmatched_outer() {
            return;
        }
        for (number, key) in join.keys.iter().enumerate().filter(|(_, key)| !key.nulls_equal) {
            if let Expr::Column(id, ty) = key.outer
                && (ty.is_integer() || ty.is_datetime())
                && let Some(position) = outer.output.iter().position(|(output, _)| *output == id)
            {
                let filter = Rc::default();
                self.children[OUTER].push_filter(position, &filter);
                self.runtime_filters.push((number, filter));
            }
        }
    }

    async fn build(&mut self) -> Result<Built> {
        let ctx = &self.build_ctx;
        let mut builder = JoinTableBuilder::new(self.inner_keys.types(), self.expected_rows);
        let (mut buffer, mut reservation, mut has_null_key) = (RowBuffer::new(ctx), ctx.reservation(), false);
        let (mut all_keys, mut bytes) = (RowBuffer::new(ctx), 0);
        let (is_part, mut own_keys) = (self.children[INNER].is_partial(), vec![Vec::new(); self.runtime_filters.len()]);
        while let Some(batch) = self.children[INNER].next().await? {
            let batch = with_results(&self.key_stages[INNER], batch, ctx).await?;
            let keys = self.inner_keys.evaluate(&batch, ctx)?;
            has_null_key |= keys.iter().any(|key| key.nulls().is_some());
            builder.push(&keys, batch.rows);
            while builder.step() {
                ctx.pause().await;
            }
            for (own, (key, _)) in own_keys.iter_mut().zip(&self.runtime_filters).filter(|_| is_part) {
                own.push(keys[*key].without_nulls());
            }
            bytes += batch.bytes();
            ctx.charge(Work::HashInsert, batch.rows as u64);
            reservation.resize(builder.bytes())?;
            buffer.push(self.joiner.trim_inner(&batch))?;
            if self.three_valued && keys.len() > 1 {
                all_keys.push(Batch::new(keys, batch.rows))?;
            }
        }
        let (table, order) = builder.finish(self.nulls_equal.clone(), async || ctx.pause().await).await;
        let all_parts = if is_part && !own_keys.is_empty() { pool_keys(own_keys, ctx).await? } else { Vec::new() };
        for (number, (key, runtime_filter)) in self.runtime_filters.iter().enumerate() {
            ctx.pause().await;
            if let Some(filter) = all_parts.get(number).map_or_else(|| table.filter(*key), |all| KeyFilter::of(all)) {
                reservation.grow(filter.bytes())?;
                runtime_filter.fill(filter);
            }
        }
        let counted = HashTable::of_join(buffer.rows(), bytes, ctx);
        let mut rows = buffer.take().await?;
        if let (Some(rows), Some(order)) = (&mut rows, order) {
            for column in &mut rows.batch.columns {
                reorder(column, &order, ctx).await?;
            }
        }
        let keys = all_keys.take().await?.map(InnerKeys::new).transpose()?;
        Ok(Built { table, rows, has_null_key, keys, counted, _reservation: reservation })
    }
}

/// Millions of rows are copied in parts, so that it can yield in between.
async fn reorder(column: &mut Column, order: &[u32], ctx: &NodeContext) -> Result<()> {
    let part_rows = if order.len() > 1 << 21 { 1 << 19 } else { order.len() };
    let (mut copy, mut parts) = (ctx.reservation(), Vec::new());
    copy.grow(column.bytes())?;
    for rows in order.chunks(part_rows) {
        parts.push(column.take(rows));
        ctx.charge(Work::Copy, rows.len() as u64);
        ctx.pause().await;
    }
    // The old rows are freed before the parts are joined.
    *column = parts[0].clone();
    ctx.pause().await;
    Column::concat(&parts).map(|whole| *column = whole)
}

/// A runtime filter must pass the rows that any participant's part of the table may match. This takes the values that
/// this part has for each filter, and gives those that all have.
async fn pool_keys(own: Vec<Vec<Column>>, ctx: &NodeContext) -> Result<Vec<Vec<Column>>> {
    let (mailbox, mut all) = (ctx.context().peers.mailbox(ctx.node())?, vec![Vec::new(); own.len()]);
    for (number, parts) in own.iter().enumerate() {
        let values = if parts.is_empty() { Column::nulls_of(Type::Int8, 0) } else { Column::concat(parts)? };
        let subject = if number + 1 == own.len() { Subject::LastPart } else { Subject::Part };
        mailbox.send_to_all(ctx, subject, Some(Batch::new(vec![values.clone()], values.len()))).await?;
    }
    for (at, part) in mailbox.collect(ctx).await.into_iter().enumerate() {
        ctx.charge(Work::Expression, part.rows as u64);
        all[at % own.len()].extend(part.columns);
    }
    Ok(all)
}

/// Below a Gather each participant has seen only a share of the outer rows. The last to finish learns which inner rows
/// the others matched, and gives the leftovers for all. Tells whether that is this one.
async fn pool_matches(joiner: &mut Joiner, ctx: &NodeContext) -> Result<bool> {
    let Some(all) = ctx.context().peers.pool_matches(ctx, joiner.inner_matches()).await? else { return Ok(false) };
    joiner.add_inner_matches(&all)?;
    Ok(true)
}

impl Built {
    fn batch(&self) -> Option<&Batch> {
        self.rows.as_ref().map(|rows| &rows.batch)
    }
}

#[async_trait(?Send)]
impl Operator for HashJoin {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let built = match &mut self.built {
            Some(built) => built,
            None => {
                if self.looks_first {
                    let Some(outer) = self.children[OUTER].next().await? else { return Ok(None) };
                    self.first_outer = Some(outer);
                }
                let built = self.build().await?;
                self.joiner.set_inner(built.batch());
                self.late_rows.replace(self.joiner.inner().clone());
                self.built.insert(built)
            }
        };
        if built.rows.is_none() && !self.joiner.keeps_unmatched_outer() {
            // Other participants have inner rows of their own, and wait for their part of this one's outer rows.
            if self.children[INNER].is_partial() && self.children[OUTER].exchanges() {
                self.children[OUTER].next().await?;
            }
            return Ok(None);
        }
        loop {
            if let Some(leftovers) = &mut self.leftovers {
                return self.joiner.leftovers(leftovers);
            }
            if let Some(batch) = self.joiner.next().await? {
                return Ok(Some(batch));
            }
            let outer =
                if self.first_outer.is_some() { self.first_outer.take() } else { self.children[OUTER].next().await? };
            let Some(outer) = outer else {
                let is_shared = self.joiner.has_leftovers()
                    && self.children[OUTER].is_partial()
                    && !self.children[INNER].is_partial();
                if is_shared && !pool_matches(&mut self.joiner, &self.ctx).await? {
                    return Ok(None);
                }
                self.leftovers = Some(0..built.batch().map_or(0, |batch| batch.rows));
                continue;
            };
            let outer = with_results(&self.key_stages[OUTER], outer, &self.ctx).await?;
            let (keys, rows) = (self.outer_keys.evaluate(&outer, &self.ctx)?, outer.rows);
            self.ctx.charge(Work::HashProbe, rows as u64);
            built.counted.inspect(|table| table.charge_lookups(&keys, self.outer_keys.types(), &outer, &self.ctx));
            self.joiner.begin(outer, built.table.probe(&keys, rows));
            if let Some(inner) = &built.keys {
                self.joiner
                    .doubt(inner.doubts(&Batch::new(keys, rows), self.outer_keys.types(), &self.ctx).await.into_iter());
            } else if self.three_valued && built.rows.is_some() {
                self.joiner.doubt((0..rows).filter(|&row| built.has_null_key || keys[0].is_null(row)));
            }
        }
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn pass_on(&mut self, column: usize, filter: &Rc<RuntimeFilter>) -> bool {
        let source = self.joiner.droppable_source(column);
        source.map(|(child, output)| self.children[child].push_filter(output, filter)).is_some()
    }

    fn defer(&mut self, column: usize) -> Option<LateColumn> {
        match self.joiner.source(column)? {
            (OUTER, output) if self.is_unread[output] && !self.joiner.has_leftovers() => {
                self.children[OUTER].defer(output)
            }
            (OUTER, _) => None,
            (_, position) => {
                self.joiner.defer_inner(position);
                Some(LateColumn { rows: self.late_rows.clone(), position })
            }
        }
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        (self.leftovers, self.first_outer) = (None, None);
        self.runtime_filters.iter().for_each(|(_, filter)| filter.retry());
        if self.children[INNER].depends_on(changed) || !self.inner_key_columns.is_disjoint(changed) {
            self.built = None;
            self.late_rows.replace(no_rows());
            self.children[INNER].rescan(changed).await?;
        }
        self.joiner.set_inner(self.built.as_ref().and_then(Built::batch));
        self.children[OUTER].rescan(changed).await
    }
}

/// Hands its child's rows to the join above, which does the hashing.
pub(in crate::exec) struct Hash(pub Vec<Node>);

#[async_trait(?Send)]
impl Operator for Hash {
    async fn next(&mut self) -> Result<Option<Batch>> {
        self.0[0].next().await
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.0
    }

    fn pass_on(&mut self, column: usize, filter: &Rc<RuntimeFilter>) -> bool {
        self.0[0].push_filter(column, filter);
        true
    }
}
