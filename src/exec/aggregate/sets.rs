//! An aggregate with grouping sets. It reads its input once.
//!
//! A set that lies within another, as those of ROLLUP and CUBE do, is then made from that one's groups, which are fewer
//! than the rows. That needs calls whose states can be merged.

use std::collections::VecDeque;
use std::ops::Range;

use async_trait::async_trait;

use super::keys::{Keys, Numbering};
use super::{Call, Complete, Table, calls_of, read_early};
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::exec::distinct::DistinctKeys;
use crate::exec::{Node, NodeContext, Operator};
use crate::expr::{AggregateCall, Expr};
use crate::kernel::accumulate::Groups;
use crate::plan::{Aggregate, Plan};
use crate::runtime::Work;
use crate::types::{Result, Type, Value, sort_by};

pub(in crate::exec) struct GroupingSets {
    ctx: NodeContext,
    children: Vec<Node>,
    keys: Keys,
    key_types: Vec<Type>,
    calls: Vec<Call>,
    sets: Vec<Vec<usize>>,
    /// The sets' numbers: those that are made from the input, and the others, largest first.
    roots: Vec<usize>,
    derived: Vec<usize>,
    /// The last sets' groups, which are yet to be handed up, and how many of the first of those have been.
    complete: Option<VecDeque<Complete>>,
    groups_read: usize,
}

/// The groups of one set, while they take rows.
struct Filling {
    table: Table,
    /// The empty set has none.
    distinct: Option<DistinctKeys>,
}

impl Filling {
    fn number(&mut self, keys: &Batch) -> Result<Groups> {
        let Some(distinct) = &mut self.distinct else { return Ok(Groups::one(keys.rows)) };
        let inserted = distinct.insert(&keys.columns, keys.rows)?;
        self.table.add_groups(keys.take(&inserted.new_rows))?;
        Ok(Groups::each(inserted.ids))
    }
}

fn holds(set: &[usize], other: &[usize]) -> bool {
    other.iter().all(|key| set.contains(key))
}

impl GroupingSets {
    pub fn new(plan: &Plan, aggregate: &Aggregate, mut children: Vec<Node>, ctx: NodeContext) -> Result<GroupingSets> {
        let sets: Vec<Vec<usize>> = aggregate.sets.iter().map(|set| set.keys.clone()).collect();
        let mut by_size: Vec<usize> = (0..sets.len()).collect();
        sort_by(&mut by_size, |a, b| sets[*b].len().cmp(&sets[*a].len()));
        let (mut roots, mut derived) = (Vec::<usize>::new(), Vec::new());
        let may_derive = aggregate.calls.iter().all(AggregateCall::splits_exactly);
        for set in by_size {
            let is_held = may_derive && roots.iter().any(|root| holds(&sets[*root], &sets[set]));
            if is_held { derived.push(set) } else { roots.push(set) }
        }
        let layout = plan.children[0].output_ids();
        Ok(GroupingSets {
            ctx,
            keys: Keys::new(&aggregate.keys, &layout, &read_early(aggregate, roots.len() > 1), &mut children[0])?,
            key_types: aggregate.keys.iter().map(Expr::ty).collect(),
            children,
            calls: calls_of(aggregate, &layout)?,
            sets,
            roots,
            derived,
            complete: None,
            groups_read: 0,
        })
    }

    /// Whether the set alone reads the input. It then has all the keys, and they may come late.
    fn is_numbered(&self, set: usize) -> bool {
        self.roots == [set] && !self.key_types.is_empty()
    }

    fn keys_of(&self, set: usize, complete: &Complete, groups: &Range<usize>) -> Result<Batch> {
        let held = complete.held_keys(groups);
        if self.is_numbered(set) { self.keys.values(&held, &self.ctx) } else { Ok(held) }
    }

    fn begin(&self, set: usize) -> Result<Filling> {
        let types: Vec<Type> = self.sets[set].iter().map(|key| self.key_types[*key]).collect();
        let mut table = Table::new(&self.calls, &self.ctx);
        // The empty set has its one group even if there are no rows.
        table.add_groups(Batch::new(Vec::new(), usize::from(types.is_empty())))?;
        Ok(Filling { table, distinct: (!types.is_empty()).then(|| DistinctKeys::new(&types, &self.ctx)) })
    }

    async fn read_input(&mut self) -> Result<VecDeque<Complete>> {
        let mut fillings = self.roots.iter().map(|set| self.begin(*set)).collect::<Result<Vec<_>>>()?;
        let mut numbering = self.is_numbered(self.roots[0]).then(|| Numbering::new(&self.keys, &self.ctx));
        while let Some(batch) = self.children[0].next().await? {
            let keys = Batch::new(self.keys.direct.evaluate(&batch, &self.ctx)?, batch.rows);
            for (set, filling) in self.roots.iter().zip(&mut fillings) {
                let groups = match &mut numbering {
                    Some(numbering) => Groups::each(numbering.number(&self.keys, &batch, &keys, &mut filling.table)?),
                    None => filling.number(&keys.project(&self.sets[*set]))?,
                };
                filling.table.add_rows(&self.calls, &batch, &groups)?;
                self.ctx.pause().await;
            }
        }
        drop(numbering);
        let mut complete: Vec<Option<Complete>> = self.sets.iter().map(|_| None).collect();
        for (set, filling) in self.roots.iter().zip(fillings) {
            complete[*set] = Some(filling.table.complete(&self.calls).await?);
        }
        for &set in &self.derived {
            let made = complete.iter().enumerate().filter_map(|(number, groups)| Some((number, groups.as_ref()?)));
            let parents = made.filter(|(parent, _)| holds(&self.sets[*parent], &self.sets[set]));
            if let Some((number, parent)) = parents.min_by_key(|(_, parent)| parent.groups) {
                complete[set] = Some(self.derive(set, number, parent).await?);
            }
        }
        Ok(complete.into_iter().flatten().collect())
    }

    async fn derive(&self, set: usize, parent_set: usize, parent: &Complete) -> Result<Complete> {
        let positions =
            self.sets[set].iter().filter_map(|key| self.sets[parent_set].iter().position(|other| other == key));
        let (positions, mut filling): (Vec<usize>, _) = (positions.collect(), self.begin(set)?);
        for start in (0..parent.groups).step_by(BATCH_ROWS) {
            let rows = start..parent.groups.min(start + BATCH_ROWS);
            let groups = filling.number(&self.keys_of(parent_set, parent, &rows)?.project(&positions))?;
            for (running, source) in filling.table.calls.iter_mut().zip(&parent.calls) {
                running.merge(&source.state(rows.clone())?, &groups)?;
            }
            self.ctx.pause().await;
        }
        filling.table.complete(&self.calls).await
    }
}

#[async_trait(?Send)]
impl Operator for GroupingSets {
    async fn next(&mut self) -> Result<Option<Batch>> {
        if self.complete.is_none() {
            self.complete = Some(self.read_input().await?);
        }
        let Some(remaining) = &mut self.complete else { return Ok(None) };
        while remaining.front().is_some_and(|set| set.groups == self.groups_read) {
            remaining.pop_front();
            self.groups_read = 0;
        }
        let Some((remaining, complete)) = self.complete.as_ref().and_then(|all| Some((all, all.front()?))) else {
            return Ok(None);
        };
        let (number, groups) =
            (self.sets.len() - remaining.len(), self.groups_read..complete.groups.min(self.groups_read + BATCH_ROWS));
        self.groups_read = groups.end;
        let mut columns: Vec<Column> = self.key_types.iter().map(|ty| Column::nulls_of(*ty, groups.len())).collect();
        for (key, values) in self.sets[number].iter().zip(self.keys_of(number, complete, &groups)?.columns) {
            columns[*key] = values;
        }
        for running in &complete.calls {
            columns.push(running.finish(groups.clone())?);
        }
        columns.push(Column::repeat(&Value::Int(number as i64 + 1), Type::Int4, groups.len()));
        self.ctx.charge(Work::Copy, (groups.len() * columns.len()) as u64);
        Ok(Some(Batch::new(columns, groups.len())))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        (self.complete, self.groups_read) = (None, 0);
    }
}
