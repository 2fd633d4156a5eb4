//! SubPlan: a subquery that is run for each row, or run once into a hash table that is searched for each row.

use futures::lock::Mutex;

use super::expressions::Expressions;
use super::init_plan::only_value;
use super::join::InnerKeys;
use super::rows::RowBuffer;
use super::{Changed, Node, NodeContext};
use crate::batch::{Batch, Column};
use crate::expr::{ColumnId, Expr};
use crate::kernel::{JoinTable, JoinTableBuilder};
use crate::plan::{InitPlan, InitResult, SubPlanCall};
use crate::runtime::{Reservation, Work};
use crate::types::{Result, Type, Value};

pub(super) struct SubPlan {
    pub call: SubPlanCall,
    pub result: ColumnId,
    pub ty: Type,
    is_scalar: bool,
    arguments: Changed,
    test: Option<Expressions>,
    output_types: Vec<Type>,
    /// The calling node's.
    ctx: NodeContext,
    /// The lock is never contended. It lets the node that owns the plan share it with the expressions that call it.
    pub state: Mutex<State>,
}

pub(super) struct State {
    pub node: Node,
    table: Option<Table>,
}

struct Table {
    keys: JoinTable,
    /// `None` if the subquery has no rows.
    rows: Option<InnerKeys>,
    _reservation: Reservation,
}

impl SubPlan {
    pub fn new(init: &InitPlan, call: &SubPlanCall, node: Node, ctx: &NodeContext) -> Result<SubPlan> {
        let output_types: Vec<Type> = init.plan.output.iter().map(|(_, expr)| expr.ty()).collect();
        let is_scalar = matches!(init.result, InitResult::Scalar(_));
        Ok(SubPlan {
            call: call.clone(),
            result: init.result.parameter(),
            ty: if is_scalar { output_types[0] } else { Type::Bool },
            is_scalar,
            arguments: call.arguments.iter().map(|(id, _)| *id).collect(),
            test: call.test.as_ref().map(|test| Expressions::new([test], &init.plan.output_ids())).transpose()?,
            output_types,
            ctx: ctx.clone(),
            state: Mutex::new(State { node, table: None }),
        })
    }

    /// The results for rows that have the arguments, and then the hash keys, as their columns.
    pub async fn results(&self, inputs: Batch) -> Result<Vec<Value>> {
        let State { node, table } = &mut *self.state.lock().await;
        let keys = &inputs.columns[self.arguments.len()..];
        if keys.is_empty() {
            let mut results = Vec::new();
            for row in 0..inputs.rows {
                self.restart(node, &inputs, row).await?;
                results.push(if self.is_scalar { only_value(node).await? } else { self.search(node).await? });
            }
            return Ok(results);
        }
        let table = match table {
            Some(table) => table,
            None => {
                self.restart(node, &inputs, 0).await?;
                table.insert(self.build(node).await?)
            }
        };
        self.ctx.charge(Work::HashProbe, inputs.rows as u64);
        self.ctx.charge(Work::GroupLookup, inputs.rows as u64);
        let mut results: Vec<Value> = table.keys.probe(keys, inputs.rows).any().into_iter().map(Value::Bool).collect();
        if let (Some(rows), Some(_)) = (&table.rows, &self.test) {
            let doubted = match keys {
                [key] => (0..inputs.rows).filter(|row| rows.has_null() || key.is_null(*row)).collect(),
                _ => {
                    let types: Vec<Type> = self.call.hash_keys.iter().map(Expr::ty).collect();
                    rows.doubts(&Batch::new(keys.to_vec(), inputs.rows), &types, &self.ctx).await
                }
            };
            for row in doubted {
                if results[row] == Value::Bool(false) {
                    results[row] = Value::Null;
                }
            }
        }
        Ok(results)
    }

    async fn restart(&self, node: &mut Node, inputs: &Batch, row: usize) -> Result<()> {
        for ((id, _), column) in self.call.arguments.iter().zip(&inputs.columns) {
            self.ctx.environment().set(*id, Ok(column.value(row)));
        }
        node.rescan(&self.arguments).await
    }

    /// EXISTS or ANY, which stop at the first row that will do.
    async fn search(&self, node: &mut Node) -> Result<Value> {
        let mut answer = Value::Bool(false);
        while let Some(batch) = node.next().await? {
            let Some(test) = &self.test else { return Ok(Value::Bool(true)) };
            let outcomes: Column = test.evaluate(&batch, &self.ctx)?.remove(0);
            for row in 0..batch.rows {
                match outcomes.value(row) {
                    Value::Bool(false) => {}
                    Value::Null => answer = Value::Null,
                    found => return Ok(found),
                }
            }
        }
        Ok(answer)
    }

    async fn build(&self, node: &mut Node) -> Result<Table> {
        let mut builder = JoinTableBuilder::new(&self.output_types, 0);
        let (mut rows, mut reservation) = (RowBuffer::new(&self.ctx), self.ctx.reservation());
        while let Some(batch) = node.next().await? {
            builder.push(&batch.columns, batch.rows);
            while builder.step() {
                self.ctx.pause().await;
            }
            self.ctx.charge(Work::HashInsert, batch.rows as u64);
            self.ctx.charge(Work::GroupInsert, batch.rows as u64);
            reservation.resize(builder.bytes())?;
            rows.push(batch)?;
        }
        let (keys, _) = builder.finish(vec![false; self.output_types.len()], async || self.ctx.pause().await).await;
        Ok(Table { keys, rows: rows.take().await?.map(InnerKeys::new).transpose()?, _reservation: reservation })
    }

    /// Says whether the same row could now have another result.
    pub async fn rescan(&self, changed: &Changed) -> Result<bool> {
        let state = &mut *self.state.lock().await;
        let reads = |expr: &Expr| !expr.columns().is_disjoint(changed);
        if state.node.depends_on(changed) || self.call.arguments.iter().any(|(_, value)| reads(value)) {
            state.table = None;
            state.node.rescan(changed).await?;
            return Ok(true);
        }
        Ok(self.call.inputs().chain(&self.call.test).any(reads))
    }
}
