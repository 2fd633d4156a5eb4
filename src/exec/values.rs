//! Values Scan: the rows of a VALUES list.

use async_trait::async_trait;

use super::{NodeContext, Operator};
use crate::batch::{BATCH_ROWS, Batch, ColumnBuilder};
use crate::expr::{Evaluator, Expr};
use crate::plan::Plan;
use crate::runtime::Work;
use crate::types::{Result, Type};

pub(super) struct Values {
    ctx: NodeContext,
    types: Vec<Type>,
    rows: Vec<Vec<Expr>>,
    rows_read: usize,
}

impl Values {
    pub fn new(plan: &Plan, rows: &[Vec<Expr>], ctx: NodeContext) -> Values {
        Values { ctx, types: plan.columns.iter().map(|(_, ty)| *ty).collect(), rows: rows.to_vec(), rows_read: 0 }
    }
}

#[async_trait(?Send)]
impl Operator for Values {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let Some(rows) = self.rows[self.rows_read..].chunks(BATCH_ROWS).next() else { return Ok(None) };
        self.rows_read += rows.len();
        self.ctx.charge(Work::Copy, (rows.len() * self.types.len()) as u64);
        let mut columns: Vec<_> = self.types.iter().map(|ty| ColumnBuilder::with_capacity(*ty, rows.len())).collect();
        for row in rows {
            for (column, expr) in columns.iter_mut().zip(row) {
                match expr {
                    Expr::Literal(value, _) => column.push(value),
                    _ => column.push(&Evaluator::scalar(expr, self.ctx.environment())?),
                }
            }
        }
        Ok(Some(Batch::new(columns.into_iter().map(ColumnBuilder::finish).collect::<Result<_>>()?, rows.len())))
    }

    fn reset(&mut self) {
        self.rows_read = 0;
    }
}
