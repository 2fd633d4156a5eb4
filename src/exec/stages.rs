//! Expressions that call SubPlans. An expression cannot wait, so each SubPlan's results are first added to the rows as
//! a column. Conditions are checked one by one between those steps, so a SubPlan sees only the rows that are left.

use std::rc::Rc;

use async_trait::async_trait;

use super::expressions::{Condition, Expressions};
use super::sub_plan::SubPlan;
use super::{Answer, Changed, NodeContext, Operator};
use crate::batch::{BATCH_ROWS, Batch, Column, set_rows, values_at};
use crate::expr::{ColumnId, Expr};
use crate::types::{Result, Value};

pub(super) struct Stages {
    /// The input's columns, then those that the stages add.
    pub layout: Vec<ColumnId>,
    stages: Vec<Stage>,
}

enum Stage {
    Filter(Condition),
    Call { plan: Rc<SubPlan>, guard: Option<Condition>, inputs: Expressions },
}

impl Stages {
    /// Stages that check the conditions, and leave the rows with all that the values need. `None` if no SubPlan is called.
    pub fn new<'a>(
        conditions: &[Expr],
        values: impl IntoIterator<Item = &'a Expr>,
        layout: Vec<ColumnId>,
        plans: &[Rc<SubPlan>],
    ) -> Result<Option<Stages>> {
        if plans.is_empty() {
            return Ok(None);
        }
        let (width, mut stages) = (layout.len(), Stages { layout, stages: Vec::new() });
        for condition in conditions {
            stages.provide(condition, plans)?;
            stages.stages.push(Stage::Filter(Condition::new(condition, &stages.layout)?));
        }
        values.into_iter().try_for_each(|value| stages.provide(value, plans))?;
        Ok((stages.layout.len() > width).then_some(stages))
    }

    /// For a SubPlan that needs no row.
    pub fn alone(plan: &Rc<SubPlan>) -> Result<Stages> {
        let mut stages = Stages { layout: Vec::new(), stages: Vec::new() };
        stages.call(plan).map(|()| stages)
    }

    fn provide(&mut self, expr: &Expr, plans: &[Rc<SubPlan>]) -> Result<()> {
        let read = expr.columns();
        for plan in plans {
            if read.contains(&plan.result) && !self.layout.contains(&plan.result) {
                plan.call.inputs().try_for_each(|input| self.provide(input, plans))?;
                self.call(plan)?;
            }
        }
        Ok(())
    }

    fn call(&mut self, plan: &Rc<SubPlan>) -> Result<()> {
        let guard = plan.call.guard.as_ref().map(|guard| Condition::new(guard, &self.layout)).transpose()?;
        let inputs = plan.call.arguments.iter().map(|(_, value)| value).chain(&plan.call.hash_keys);
        self.stages.push(Stage::Call { plan: plan.clone(), guard, inputs: Expressions::new(inputs, &self.layout)? });
        self.layout.push(plan.result);
        Ok(())
    }

    /// The rows that pass, and their positions in the input.
    pub async fn apply(&self, mut batch: Batch, ctx: &NodeContext) -> Result<(Batch, Vec<u32>)> {
        let mut positions: Vec<u32> = (0..batch.rows as u32).collect();
        for stage in &self.stages {
            match stage {
                _ if batch.rows == 0 => break,
                Stage::Filter(condition) => {
                    let passed = set_rows(&condition.select(&batch, ctx)?);
                    (batch, positions) = (batch.take(&passed), values_at(&positions, &passed));
                }
                Stage::Call { plan, guard, inputs } => {
                    let wanted = match guard {
                        Some(guard) => set_rows(&guard.select(&batch, ctx)?),
                        None => (0..batch.rows as u32).collect(),
                    };
                    let mut results = vec![Value::Null; batch.rows];
                    if !wanted.is_empty() {
                        let inputs = Batch::new(inputs.evaluate(&batch.take(&wanted), ctx)?, wanted.len());
                        for (row, result) in wanted.iter().zip(Box::pin(plan.results(inputs)).await?) {
                            results[*row as usize] = result;
                        }
                    }
                    batch.columns.push(Column::from_values(&results, plan.ty));
                }
            }
        }
        Ok((batch, positions))
    }
}

/// The rows with the results that these stages, if there are any, add.
pub(super) async fn with_results(stages: &Option<Stages>, batch: Batch, ctx: &NodeContext) -> Result<Batch> {
    match stages {
        Some(stages) => Ok(Box::pin(stages.apply(batch, ctx)).await?.0),
        None => Ok(batch),
    }
}

/// An operator whose node calls SubPlans in its filter or its output. This applies the filter in the node's place.
pub(super) struct Staged {
    operator: Box<dyn Operator>,
    stages: Stages,
    ctx: NodeContext,
    rest: Option<Batch>,
    /// How many rows to take at once. It starts at 1, since a Limit above may want no more.
    stride: usize,
}

impl Staged {
    pub fn new(operator: Box<dyn Operator>, stages: Stages, ctx: NodeContext) -> Staged {
        Staged { operator, stages, ctx, rest: None, stride: 1 }
    }
}

#[async_trait(?Send)]
impl Operator for Staged {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let batch = if self.rest.is_some() { self.rest.take() } else { self.operator.next().await? };
        let Some(batch) = batch else { return Ok(None) };
        let rows = batch.rows.min(self.stride);
        self.rest = (rows < batch.rows).then(|| batch.slice(rows, batch.rows - rows));
        self.stride = (self.stride + rows.div_ceil(4)).min(BATCH_ROWS);
        let (passed, _) = self.stages.apply(batch.slice(0, rows), &self.ctx).await?;
        self.ctx.count(|actual| actual.rows_removed += (rows - passed.rows) as u64);
        self.ctx.meter().inspect(|meter| meter.removed_early(rows - passed.rows, self.ctx.pacer()));
        Ok(Some(passed))
    }

    async fn start(&mut self) -> Result<()> {
        self.operator.start().await
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        (self.rest, self.stride) = (None, 1);
        self.operator.rescan(changed).await
    }

    async fn close(&mut self) -> Result<()> {
        self.operator.close().await
    }

    async fn ask(&mut self) -> Result<Answer> {
        if self.rest.is_some() { Ok(Answer::Ready) } else { self.operator.ask().await }
    }
}
