//! Aggregate, HashAggregate and GroupAggregate, whole or as the partial or the final half of one.
//!
//! They differ only in how rows get their group numbers, and in when groups are known to be complete.

mod call;
mod keys;
mod sets;

use std::ops::Range;
use std::rc::Rc;

use async_trait::async_trait;
pub(super) use call::{Call, Running};
use keys::{Keys, Numbering};
pub(super) use sets::GroupingSets;

use super::rows::{Held, RowBuffer, Runs, no_rows};
use super::runtime_filter::RuntimeFilter;
use super::work::HashTable;
use super::{Changed, Node, NodeContext, Operator};
use crate::batch::{BATCH_ROWS, Batch, set_rows};
use crate::expr::{ColumnId, Expr};
use crate::kernel::accumulate::Groups;
use crate::plan::logical::{ColumnSet, columns_of};
use crate::plan::{self, AggregateMode, Plan, call_expressions};
use crate::runtime::Work;
use crate::types::{Result, Type};

/// A partial aggregate finds so many groups before it asks whether it is saving its Finalize Aggregate any rows.
const TRIAL_GROUPS: usize = 100_000;

pub(super) struct Aggregate {
    ctx: NodeContext,
    children: Vec<Node>,
    parameters: Changed,
    keys: Keys,
    /// For each key, the input column that it merely repeats.
    key_sources: Vec<Option<usize>>,
    calls: Vec<Call>,
    result_types: Vec<Type>,
    partial: bool,
    /// Present if the input is sorted by the keys.
    runs: Option<Runs>,
    /// With sorted input, the last group so far, which the next batch may continue.
    open: Option<Table>,
    /// The groups that are being handed up, and how many have been.
    complete: Option<Complete>,
    groups_read: usize,
    /// Whether a partial aggregate has found so few rows alike that it now makes each row a group of its own.
    passes_rows: bool,
}

/// Groups that are still taking rows.
struct Table {
    groups: usize,
    keys: RowBuffer,
    calls: Vec<Running>,
}

struct Complete {
    groups: usize,
    keys: Option<Held>,
    calls: Vec<Running>,
}

impl Complete {
    fn held_keys(&self, groups: &Range<usize>) -> Batch {
        self.keys.as_ref().map_or_else(no_rows, |keys| keys.batch.slice(groups.start, groups.len()))
    }
}

impl Table {
    fn new(calls: &[Call], ctx: &NodeContext) -> Table {
        Table {
            groups: 0,
            keys: RowBuffer::new(ctx),
            calls: calls.iter().map(|call| Running::new(call, ctx)).collect(),
        }
    }

    fn add_groups(&mut self, keys: Batch) -> Result<()> {
        if keys.rows == 0 {
            return Ok(());
        }
        self.groups += keys.rows;
        self.keys.push(keys)?;
        self.calls.iter_mut().try_for_each(|running| running.resize(self.groups))
    }

    fn add_rows(&mut self, calls: &[Call], batch: &Batch, groups: &Groups) -> Result<()> {
        self.calls.iter_mut().zip(calls).try_for_each(|(running, call)| running.add(call, batch, groups))
    }

    /// Adds sorted rows, of which those at `starts` begin new groups.
    fn add_runs(&mut self, calls: &[Call], batch: &Batch, keys: &Batch, starts: &[u32]) -> Result<()> {
        let mut ids = vec![0; batch.rows];
        starts.iter().for_each(|&row| ids[row as usize] = 1);
        let mut groups = self.groups as u32;
        for id in &mut ids {
            groups += *id;
            *id = groups - 1;
        }
        self.add_groups(keys.take(starts))?;
        self.add_rows(calls, batch, &Groups::each(ids))
    }

    async fn complete(mut self, calls: &[Call]) -> Result<Complete> {
        for (running, call) in self.calls.iter_mut().zip(calls) {
            running.complete(call).await?;
        }
        Ok(Complete { groups: self.groups, keys: self.keys.take().await?, calls: self.calls })
    }
}

fn calls_of(aggregate: &plan::Aggregate, layout: &[ColumnId]) -> Result<Vec<Call>> {
    let call = |(position, call): (usize, _)| match &aggregate.mode {
        AggregateMode::Finalize(states) => Call::merging(call, &states[position], layout),
        _ if aggregate.sorted => Call::new(call, layout),
        _ => Call::new(call, layout).map(Call::hashed),
    };
    aggregate.calls.iter().enumerate().map(call).collect()
}

/// The input's columns whose values are needed for every row: those of the calls, and perhaps those of the keys.
fn read_early(aggregate: &plan::Aggregate, with_keys: bool) -> ColumnSet {
    columns_of(aggregate.calls.iter().flat_map(call_expressions).chain(aggregate.keys.iter().filter(|_| with_keys)))
}

impl Aggregate {
    pub fn new(
        plan: &Plan,
        aggregate: &plan::Aggregate,
        mut children: Vec<Node>,
        ctx: NodeContext,
    ) -> Result<Aggregate> {
        let layout = plan.children[0].output_ids();
        let keys = Keys::new(&aggregate.keys, &layout, &read_early(aggregate, aggregate.sorted), &mut children[0])?;
        let source = |key: &Expr| layout.iter().position(|column| matches!(key, Expr::Column(id, _) if id == column));
        Ok(Aggregate {
            key_sources: aggregate.keys.iter().map(source).collect(),
            ctx,
            children,
            parameters: plan.parameters(),
            calls: calls_of(aggregate, &layout)?,
            result_types: aggregate.calls.iter().map(|call| call.ty).collect(),
            partial: aggregate.mode == AggregateMode::Partial,
            runs: (aggregate.sorted && !aggregate.keys.is_empty()).then(|| Runs::new(keys.direct.types())),
            keys,
            open: None,
            complete: None,
            groups_read: 0,
            passes_rows: false,
        })
    }

    async fn read_plain(&mut self) -> Result<Table> {
        let mut table = Table::new(&self.calls, &self.ctx);
        table.add_groups(Batch::new(Vec::new(), 1))?;
        while let Some(batch) = self.children[0].next().await? {
            table.add_rows(&self.calls, &batch, &Groups::one(batch.rows))?;
        }
        Ok(table)
    }

    async fn read_hashed(&mut self) -> Result<Table> {
        let (mut table, mut numbering) = (Table::new(&self.calls, &self.ctx), Numbering::new(&self.keys, &self.ctx));
        let (may_give_up, mut rows_read) = (self.partial && !self.ctx.is_watched(), 0);
        while !self.passes_rows
            && let Some(batch) = self.children[0].next().await?
        {
            numbering.groups.make_room(batch.rows).await;
            self.keys.direct.evaluate_in_pieces(&batch, &self.ctx, &mut |rows, keys| {
                let (input, known) = (batch.slice(rows.start, rows.len()), table.groups);
                let ids = numbering.number(&self.keys, &input, &keys, &mut table)?;
                if let Some(counted) = HashTable::of_groups(table.groups, &keys, &self.result_types, &self.ctx) {
                    counted.charge_lookups(&keys.columns, self.keys.direct.types(), &input, &self.ctx);
                    counted.charge_groups(input.rows, table.groups - known, &self.ctx);
                }
                table.add_rows(&self.calls, &input, &Groups::each(ids))
            })?;
            rows_read += batch.rows as u64;
            self.passes_rows = may_give_up && table.groups > TRIAL_GROUPS && table.groups as u64 > rows_read / 10 * 9;
        }
        Ok(table)
    }

    async fn read_ungrouped(&mut self) -> Result<Option<Table>> {
        let Some(batch) = self.children[0].next().await? else { return Ok(None) };
        let mut table = Table::new(&self.calls, &self.ctx);
        table.add_groups(self.keys.held(&batch, self.keys.direct.evaluate(&batch, &self.ctx)?))?;
        table.add_rows(&self.calls, &batch, &Groups::apart(0..batch.rows))?;
        Ok(Some(table))
    }

    /// Reads until a batch shows that some groups are complete. `None` when there are no more.
    async fn read_sorted(&mut self) -> Result<Option<Table>> {
        while let (Some(batch), Some(runs)) = (self.children[0].next().await?, &mut self.runs) {
            let keys = Batch::new(self.keys.direct.evaluate(&batch, &self.ctx)?, batch.rows);
            let mut starts = set_rows(&runs.starts(&keys.columns, keys.rows, &self.ctx));
            let table = self.open.get_or_insert_with(|| Table::new(&self.calls, &self.ctx));
            let Some(last) = starts.pop().map(|row| row as usize) else {
                table.add_runs(&self.calls, &batch, &keys, &[])?;
                continue;
            };
            table.add_runs(&self.calls, &batch.slice(0, last), &keys, &starts)?;
            let mut open = Table::new(&self.calls, &self.ctx);
            open.add_runs(&self.calls, &batch.slice(last, batch.rows - last), &keys.slice(last, 1), &[0])?;
            return Ok(self.open.replace(open));
        }
        Ok(self.open.take())
    }
}

#[async_trait(?Send)]
impl Operator for Aggregate {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let complete = loop {
            let table = match &self.complete {
                Some(complete) if self.groups_read < complete.groups => break complete,
                _ if self.runs.is_some() => self.read_sorted().await?,
                _ if self.passes_rows => self.read_ungrouped().await?,
                Some(_) => None,
                None if self.key_sources.is_empty() => Some(self.read_plain().await?),
                None => Some(self.read_hashed().await?),
            };
            let Some(table) = table else { return Ok(None) };
            self.complete = Some(table.complete(&self.calls).await?);
            self.groups_read = 0;
        };
        let groups = self.groups_read..complete.groups.min(self.groups_read + BATCH_ROWS);
        self.groups_read = groups.end;
        let mut columns = self.keys.values(&complete.held_keys(&groups), &self.ctx)?.columns;
        for running in &complete.calls {
            match self.partial {
                true => columns.extend(running.state(groups.clone())?),
                false => columns.push(running.finish(groups.clone())?),
            }
        }
        self.ctx.charge(Work::Copy, (groups.len() * columns.len()) as u64);
        Ok(Some(Batch::new(columns, groups.len())))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn pass_on(&mut self, column: usize, filter: &Rc<RuntimeFilter>) -> bool {
        let source = self.key_sources.get(column).copied().flatten();
        source.map(|output| self.children[0].push_filter(output, filter)).is_some()
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        self.groups_read = 0;
        let has_streamed = std::mem::take(&mut self.passes_rows) || self.runs.is_some();
        if has_streamed || self.children[0].depends_on(changed) || !self.parameters.is_disjoint(changed) {
            self.runs.iter_mut().for_each(Runs::reset);
            (self.open, self.complete) = (None, None);
            self.children[0].rescan(changed).await?;
        }
        Ok(())
    }
}
