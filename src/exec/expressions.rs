//! Expressions that an operator evaluates over its input, with the work booked to it.

use std::cell::OnceCell;
use std::ops::Range;

use arrow_buffer::BooleanBuffer;

use super::NodeContext;
use super::work::ExpressionWork;
use crate::batch::{Batch, Column};
use crate::expr::{ColumnId, Evaluator, Expr};
use crate::runtime::Work;
use crate::types::{Result, SqlState, Type};

#[derive(Default)]
pub(super) struct Expressions {
    evaluators: Vec<Evaluator>,
    types: Vec<Type>,
    operators_per_row: u64,
    /// Those that compute anything, and their layout, from which PostgreSQL's work is counted if it is wanted.
    computing: (Vec<Expr>, Vec<ColumnId>),
    postgres_work: OnceCell<ExpressionWork>,
}

impl Expressions {
    pub fn new<'a>(exprs: impl IntoIterator<Item = &'a Expr>, layout: &[ColumnId]) -> Result<Expressions> {
        let mut expressions = Expressions::default();
        for expr in exprs {
            expressions.push(expr, layout)?;
        }
        Ok(expressions)
    }

    fn push(&mut self, expr: &Expr, layout: &[ColumnId]) -> Result<()> {
        self.evaluators.push(Evaluator::new(expr, layout)?);
        self.types.push(expr.ty());
        self.operators_per_row += expr.operator_count().ceil() as u64;
        if !matches!(expr, Expr::Column(..) | Expr::Literal(..)) {
            self.computing.0.push(expr.clone());
            layout.clone_into(&mut self.computing.1);
        }
        Ok(())
    }

    pub fn types(&self) -> &[Type] {
        &self.types
    }

    fn charge(&self, batch: &Batch, ctx: &NodeContext) {
        ctx.charge(Work::Expression, self.operators_per_row * batch.rows as u64);
        let (exprs, layout) = &self.computing;
        if !exprs.is_empty() && ctx.postgres_meter().is_some() {
            let work = self.postgres_work.get_or_init(|| ExpressionWork::new(exprs, layout, &ctx.pacer().prices()));
            ctx.spend(work.price(batch, ctx.environment()));
        }
    }

    pub fn evaluate(&self, batch: &Batch, ctx: &NodeContext) -> Result<Vec<Column>> {
        self.charge(batch, ctx);
        self.evaluators.iter().map(|evaluator| evaluator.evaluate(batch, ctx.environment())).collect()
    }

    /// For a caller that would rather hand on fewer rows than hold much text.
    pub fn evaluate_at_once(&self, batch: &Batch, ctx: &NodeContext) -> Result<Vec<Column>> {
        self.charge(batch, ctx);
        self.evaluators.iter().map(|evaluator| evaluator.evaluate_at_once(batch, ctx.environment())).collect()
    }

    /// Hands on the values with the rows that they are of: all at once, or a few rows at a time if they are long texts.
    pub fn evaluate_in_pieces(
        &self,
        batch: &Batch,
        ctx: &NodeContext,
        take: &mut dyn FnMut(Range<usize>, Batch) -> Result<()>,
    ) -> Result<()> {
        let (mut start, mut most) = (0, batch.rows);
        while start < batch.rows {
            let rows = most.min(batch.rows - start);
            let piece = (rows < batch.rows).then(|| batch.slice(start, rows));
            match self.evaluate_at_once(piece.as_ref().unwrap_or(batch), ctx) {
                Err(error) if error.state == SqlState::OUT_OF_MEMORY && rows > 1 => most = rows / 2,
                values => {
                    take(start..start + rows, Batch::new(values?, rows))?;
                    start += rows;
                }
            }
        }
        Ok(())
    }
}

pub(super) struct Condition(Expressions);

impl Condition {
    pub fn new(expr: &Expr, layout: &[ColumnId]) -> Result<Condition> {
        Expressions::new([expr], layout).map(Condition)
    }

    /// The rows for which it is true.
    pub fn select(&self, batch: &Batch, ctx: &NodeContext) -> Result<BooleanBuffer> {
        self.0.charge(batch, ctx);
        self.peek(batch, ctx)
    }

    /// The same, for a look ahead that is not the node's work.
    pub fn peek(&self, batch: &Batch, ctx: &NodeContext) -> Result<BooleanBuffer> {
        self.0.evaluators[0].select(batch, ctx.environment())
    }

    pub fn is_volatile(&self) -> bool {
        self.0.computing.0.iter().any(Expr::is_volatile)
    }
}

/// Expressions whose values travel with rows that are kept, as extra columns unless they are columns already.
pub(super) struct Attachments {
    layout: Vec<ColumnId>,
    computed: Expressions,
}

impl Attachments {
    pub fn new(layout: Vec<ColumnId>) -> Result<Attachments> {
        Ok(Attachments { computed: Expressions::new([], &layout)?, layout })
    }

    /// Returns the position that the expression's values will have in a batch from `attach`.
    pub fn add(&mut self, expr: &Expr) -> Result<usize> {
        if let Expr::Column(id, _) = expr
            && let Some(position) = self.layout.iter().position(|column| column == id)
        {
            return Ok(position);
        }
        self.computed.push(expr, &self.layout)?;
        Ok(self.layout.len() + self.computed.types.len() - 1)
    }

    pub fn attach(&self, mut batch: Batch, ctx: &NodeContext) -> Result<Batch> {
        let computed = self.computed.evaluate(&batch, ctx)?;
        batch.columns.extend(computed);
        Ok(batch)
    }

    pub fn detach(&self, batch: &Batch) -> Batch {
        Batch::new(batch.columns[..self.layout.len()].to_vec(), batch.rows)
    }
}
