//! One aggregate call: the way from input rows, through FILTER, DISTINCT and ORDER BY, into its accumulator.

use std::collections::BTreeSet;
use std::ops::Range;

use super::keys::row_numbers;
use crate::batch::{BATCH_ROWS, Batch, Column, values_at};
use crate::exec::NodeContext;
use crate::exec::distinct::DistinctKeys;
use crate::exec::expressions::{Condition, Expressions};
use crate::exec::rows::{RowBuffer, sort};
use crate::exec::work::charge_distinct;
use crate::expr::{AggregateCall, AggregateFunction, ColumnId, Expr, SortKey};
use crate::kernel::Order;
use crate::kernel::accumulate::{Accumulator, Groups};
use crate::runtime::{Reservation, Work};
use crate::types::{Error, Result, Type};

/// With more groups than this, their states no longer stay in the cache.
const MANY_GROUPS: usize = 20_000;

/// What is fixed about a call.
pub(in crate::exec) struct Call {
    call: AggregateCall,
    /// The input columns that `inputs` reads, so that FILTER copies no others.
    reads: Vec<usize>,
    filter: Option<Condition>,
    /// The arguments, and then the sort keys.
    inputs: Expressions,
    orders: Vec<Order>,
    distinct: bool,
    /// Whether the inputs are partial states.
    merges: bool,
    /// Whether the rows may wait until the end, to be added a group at a time.
    may_regroup: bool,
}

impl Call {
    pub fn new(call: &AggregateCall, layout: &[ColumnId]) -> Result<Call> {
        let order = significant_order(call);
        let inputs: Vec<&Expr> = call.arguments.iter().chain(order.iter().map(|key| &key.expr)).collect();
        Ok(Call {
            filter: call.filter.as_ref().map(|filter| Condition::new(filter, layout)).transpose()?,
            orders: order.iter().map(Order::of).collect(),
            distinct: call.distinct && !matches!(call.function, AggregateFunction::Min | AggregateFunction::Max),
            merges: false,
            ..Call::reading(call, &inputs, layout)?
        })
    }

    /// The call in a Finalize Aggregate, which reads these columns of states.
    pub fn merging(call: &AggregateCall, states: &[ColumnId], layout: &[ColumnId]) -> Result<Call> {
        let types = call.state_types().ok_or_else(|| Error::internal("this aggregate cannot be split"))?;
        let states: Vec<Expr> = states.iter().zip(types).map(|(id, ty)| Expr::Column(*id, ty)).collect();
        Call::reading(call, &states.iter().collect::<Vec<_>>(), layout)
    }

    fn reading(call: &AggregateCall, inputs: &[&Expr], layout: &[ColumnId]) -> Result<Call> {
        let read: BTreeSet<ColumnId> = inputs.iter().flat_map(|input| input.columns()).collect();
        let (reads, ids): (_, Vec<ColumnId>) =
            layout.iter().copied().enumerate().filter(|(_, id)| read.contains(id)).unzip();
        Ok(Call {
            call: call.clone(),
            reads,
            filter: None,
            inputs: Expressions::new(inputs.iter().copied(), &ids)?,
            orders: Vec::new(),
            distinct: false,
            merges: true,
            may_regroup: false,
        })
    }

    /// For groups whose rows come in no order. States that grow are far apart in memory, and are best filled one by one.
    pub fn hashed(self) -> Call {
        Call {
            may_regroup: grows(&self.call) && !self.merges && self.call.function != AggregateFunction::AnyValue,
            ..self
        }
    }

    fn argument_count(&self) -> usize {
        self.inputs.types().len() - self.orders.len()
    }
}

/// Whether a state takes more memory the more rows it has had.
fn grows(call: &AggregateCall) -> bool {
    call.keeps_rows() || call.function == AggregateFunction::StringAgg
}

/// The order in which the rows must be added, where that can change the result.
fn significant_order(call: &AggregateCall) -> Vec<SortKey> {
    if call.function != AggregateFunction::StringAgg && !call.ty.is_float() && !call.keeps_rows() || call.sorts_itself()
    {
        return Vec::new();
    }
    // PostgreSQL finds distinct arguments by sorting them, and people rely on the order that results.
    let arguments = call.arguments.iter().filter(|_| call.distinct);
    let implied = arguments.map(|expr| SortKey { expr: expr.clone(), descending: false, nulls_first: false });
    call.order.iter().cloned().chain(implied).collect()
}

/// The progress of a call over some groups.
pub(in crate::exec) struct Running {
    ctx: NodeContext,
    accumulator: Accumulator,
    reservation: Reservation,
    /// For DISTINCT: the arguments seen so far, each with its group.
    seen: Option<DistinctKeys>,
    /// For ORDER BY, or for regrouping: the inputs, and then their groups, which wait to be sorted.
    deferred: RowBuffer,
    groups: usize,
    grows: bool,
}

fn group_column(groups: &Groups) -> Option<Column> {
    groups.ids().map(|ids| Column::Int32(ids.iter().map(|&id| id as i32).collect::<Vec<_>>().into()))
}

impl Running {
    pub fn new(call: &Call, ctx: &NodeContext) -> Running {
        Running {
            ctx: ctx.clone(),
            accumulator: Accumulator::of(&call.call),
            reservation: ctx.reservation(),
            seen: None,
            deferred: RowBuffer::new(ctx),
            groups: 0,
            grows: grows(&call.call),
        }
    }

    pub fn resize(&mut self, groups: usize) -> Result<()> {
        self.groups = groups;
        self.accumulator.resize(groups);
        self.reserve()
    }

    pub fn add(&mut self, call: &Call, batch: &Batch, groups: &Groups) -> Result<()> {
        let input = batch.project(&call.reads);
        match &call.filter {
            Some(filter) => {
                let passed = filter.select(batch, &self.ctx)?;
                self.add_filtered(call, &input.filter(&passed), &groups.select(&passed))
            }
            None => self.add_filtered(call, &input, groups),
        }
    }

    fn add_filtered(&mut self, call: &Call, input: &Batch, groups: &Groups) -> Result<()> {
        call.inputs.evaluate_in_pieces(input, &self.ctx.clone(), &mut |rows, inputs| {
            let part = (rows.len() < input.rows).then(|| groups.take(&rows.map(|row| row as u32).collect::<Vec<_>>()));
            self.add_evaluated(call, inputs, part.as_ref().unwrap_or(groups))
        })
    }

    fn add_evaluated(&mut self, call: &Call, inputs: Batch, groups: &Groups) -> Result<()> {
        if !call.distinct {
            return self.add_distinct(call, inputs, groups);
        }
        let mut keys = inputs.columns[..call.argument_count()].to_vec();
        keys.extend(group_column(groups));
        let seen = self.seen.get_or_insert_with(|| {
            let mut types = call.inputs.types()[..call.argument_count()].to_vec();
            types.resize(keys.len(), Type::Int4);
            DistinctKeys::new(&types, &self.ctx)
        });
        let new_rows = seen.insert(&keys, inputs.rows)?.new_rows;
        charge_distinct(call.inputs.types()[0], inputs.rows, seen.len(), self.groups, &self.ctx);
        self.add_distinct(call, inputs.take(&new_rows), &groups.take(&new_rows))
    }

    fn add_distinct(&mut self, call: &Call, mut inputs: Batch, groups: &Groups) -> Result<()> {
        if call.orders.is_empty() && !(call.may_regroup && self.groups > MANY_GROUPS) {
            return self.accumulate(call, &inputs.columns, groups);
        }
        inputs.columns.extend(group_column(groups));
        self.deferred.push(inputs)
    }

    fn accumulate(&mut self, call: &Call, arguments: &[Column], groups: &Groups) -> Result<()> {
        if call.merges {
            return self.merge(arguments, groups);
        }
        self.ctx.charge(Work::Accumulate, groups.rows() as u64);
        self.accumulator.update(groups, arguments)?;
        self.reserve()
    }

    /// Ends the input: the rows that waited are sorted and added.
    pub async fn complete(&mut self, call: &Call) -> Result<()> {
        self.seen = None;
        let Some(deferred) = self.deferred.take().await? else { return Ok(()) };
        let (inputs, ids) = deferred.batch.columns.split_at(call.inputs.types().len());
        let (arguments, keys) = inputs.split_at(call.argument_count());
        let (keys, orders) =
            ([ids, keys].concat(), [&vec![Order::ascending(Type::Int4); ids.len()], &call.orders[..]].concat());
        for rows in sort(&keys, &orders, deferred.batch.rows, &self.ctx).await?.chunks(BATCH_ROWS) {
            let groups = match ids.first() {
                Some(ids) => Groups::each(values_at(row_numbers(ids), rows)),
                None => Groups::one(rows.len()),
            };
            self.accumulate(call, &arguments.iter().map(|argument| argument.take(rows)).collect::<Vec<_>>(), &groups)?;
            self.ctx.pause().await;
        }
        Ok(())
    }

    /// Adds rows of the columns that `state` gives.
    pub fn merge(&mut self, states: &[Column], groups: &Groups) -> Result<()> {
        self.ctx.charge(Work::Accumulate, groups.rows() as u64);
        self.accumulator.merge(groups, states)?;
        self.reserve()
    }

    /// See [`Accumulator::absorb`].
    pub fn absorb(&mut self, steps: &[[u32; 2]]) -> Result<()> {
        for steps in steps.chunks(if self.grows { 1 } else { BATCH_ROWS }) {
            self.accumulator.absorb(steps)?;
            self.reserve()?;
        }
        Ok(())
    }

    pub fn state(&self, groups: Range<usize>) -> Result<Vec<Column>> {
        self.accumulator.state(groups)
    }

    pub fn finish(&self, groups: Range<usize>) -> Result<Column> {
        self.accumulator.finish(groups)
    }

    fn reserve(&mut self) -> Result<()> {
        self.reservation.resize(self.accumulator.bytes())
    }
}
