//! An aggregate with grouping sets. It reads its input once, into a table of groups for each set.

use std::collections::VecDeque;

use async_trait::async_trait;

use super::{Call, Complete, Table};
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::exec::distinct::DistinctKeys;
use crate::exec::expressions::Expressions;
use crate::exec::{Node, NodeContext, Operator};
use crate::kernel::accumulate::Groups;
use crate::plan::{Aggregate, Plan};
use crate::runtime::Work;
use crate::types::{Result, Type, Value};

pub(in crate::exec) struct GroupingSets {
    ctx: NodeContext,
    children: Vec<Node>,
    keys: Expressions,
    calls: Vec<Call>,
    sets: Vec<Vec<usize>>,
    /// The last sets' groups, which are yet to be handed up, and how many of the first of those have been.
    complete: Option<VecDeque<Complete>>,
    groups_read: usize,
}

impl GroupingSets {
    pub fn new(plan: &Plan, aggregate: &Aggregate, children: Vec<Node>, ctx: NodeContext) -> Result<GroupingSets> {
        let layout = plan.children[0].output_ids();
        Ok(GroupingSets {
            ctx,
            children,
            keys: Expressions::new(&aggregate.keys, &layout)?,
            calls: aggregate.calls.iter().map(|call| Call::new(call, &layout)).collect::<Result<_>>()?,
            sets: aggregate.sets.iter().map(|set| set.keys.clone()).collect(),
            complete: None,
            groups_read: 0,
        })
    }

    async fn read_input(&mut self) -> Result<VecDeque<Complete>> {
        let mut tables = Vec::new();
        for set in &self.sets {
            let types: Vec<Type> = set.iter().map(|key| self.keys.types()[*key]).collect();
            let mut table = Table::new(&self.calls, &self.ctx);
            // The empty set has its one group even if there are no rows.
            table.add_groups(Batch::new(Vec::new(), usize::from(set.is_empty())))?;
            tables.push((table, (!set.is_empty()).then(|| DistinctKeys::new(&types, &self.ctx))));
        }
        while let Some(batch) = self.children[0].next().await? {
            let all_keys = Batch::new(self.keys.evaluate(&batch, &self.ctx)?, batch.rows);
            for (set, (table, distinct)) in self.sets.iter().zip(&mut tables) {
                let mut groups = Groups::one(batch.rows);
                if let Some(distinct) = distinct {
                    let keys = all_keys.project(set);
                    let inserted = distinct.insert(&keys.columns, keys.rows)?;
                    table.add_groups(keys.take(&inserted.new_rows))?;
                    groups = Groups::each(inserted.ids);
                }
                table.add_rows(&self.calls, &batch, &groups)?;
                self.ctx.pause().await;
            }
        }
        let mut complete = VecDeque::new();
        for (table, _) in tables {
            complete.push_back(table.complete(&self.calls).await?);
        }
        Ok(complete)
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
        let Some(complete) = remaining.front() else { return Ok(None) };
        let (number, groups) =
            (self.sets.len() - remaining.len(), self.groups_read..complete.groups.min(self.groups_read + BATCH_ROWS));
        self.groups_read = groups.end;
        let mut columns: Vec<Column> = self.keys.types().iter().map(|ty| Column::nulls_of(*ty, groups.len())).collect();
        for (key, values) in self.sets[number].iter().zip(complete.keys.iter().flat_map(|keys| &keys.batch.columns)) {
            columns[*key] = values.slice(groups.start, groups.len());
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
