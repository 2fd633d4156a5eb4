//! ProjectSet: `generate_series` and `unnest` in a select list. Several series run side by side, and the shorter end in NULLs.

use async_trait::async_trait;

use super::expressions::Expressions;
use super::rows::rows_per_batch;
use super::series::Sequence;
use super::{Node, NodeContext, Operator};
use crate::batch::{Batch, Column, ColumnBuilder};
use crate::expr::Expr;
use crate::plan::Plan;
use crate::runtime::Work;
use crate::types::{Array, Result, Type, Zone};

pub(super) struct ProjectSet {
    ctx: NodeContext,
    children: Vec<Node>,
    /// The arguments and the type of each series.
    series: Vec<(Expressions, Type)>,
    input: Option<Input>,
}

struct Input {
    batch: Batch,
    arguments: Vec<Vec<Column>>,
    row: usize,
    /// The series of that row, once they have begun.
    sequences: Vec<Sequence>,
}

impl ProjectSet {
    pub fn new(plan: &Plan, series: &[Vec<Expr>], children: Vec<Node>, ctx: NodeContext) -> Result<ProjectSet> {
        let layout = plan.children[0].output_ids();
        let series = series.iter().zip(&plan.columns[layout.len()..]);
        let series = series.map(|(arguments, (_, ty))| Ok((Expressions::new(arguments, &layout)?, *ty)));
        Ok(ProjectSet { ctx, children, series: series.collect::<Result<_>>()?, input: None })
    }
}

impl Input {
    /// Expands a lone `unnest`, whose arrays are usually short, and so are better not made a column each.
    fn unnest(&mut self, ty: Type) -> Result<Batch> {
        let (most, arrays) = (rows_per_batch(&self.batch.columns), &self.arguments[0][0]);
        let (mut sources, mut elements) = (Vec::new(), ColumnBuilder::with_capacity(ty, most));
        while sources.len() < most && self.row < self.batch.rows {
            let mut rest = match (self.sequences.pop(), arrays) {
                (Some(Sequence::Elements(rest)), _) => rest,
                (_, Column::Text(texts)) if !arrays.is_null(self.row) => {
                    Array::load_text(texts.value(self.row), ty.array())?.elements.into_iter()
                }
                _ => Default::default(),
            };
            for element in rest.by_ref().take(most - sources.len()) {
                elements.push(&element);
                sources.push(self.row as u32);
            }
            if rest.len() == 0 { self.row += 1 } else { self.sequences.push(Sequence::Elements(rest)) }
        }
        let mut batch = self.batch.try_take(&sources)?;
        batch.columns.push(elements.finish()?);
        Ok(batch)
    }

    /// Expands rows until the output is full or the input is used up.
    fn expand(&mut self, types: &[Type], zone: &Zone) -> Result<Batch> {
        if matches!(&self.arguments[..], [arguments] if arguments.len() == 1) {
            return self.unnest(types[0]);
        }
        let most = rows_per_batch(&self.batch.columns);
        let mut sources: Vec<u32> = Vec::new();
        let mut parts = vec![Vec::new(); types.len()];
        while sources.len() < most && self.row < self.batch.rows {
            for (arguments, ty) in self.arguments.iter().zip(types).skip(self.sequences.len()) {
                let values: Vec<_> = arguments.iter().map(|argument| argument.value(self.row)).collect();
                self.sequences.push(Sequence::new(&values, *ty, zone)?);
            }
            let room = most - sources.len();
            let taken = self.sequences.iter_mut().zip(types).map(|(sequence, ty)| sequence.take(room, *ty));
            let taken = taken.collect::<Result<Vec<_>>>()?;
            let rows = taken.iter().map(Column::len).max().unwrap_or(0);
            for ((parts, values), ty) in parts.iter_mut().zip(taken).zip(types) {
                let missing = rows - values.len();
                parts.push(values);
                parts.extend((missing > 0).then(|| Column::nulls_of(*ty, missing)));
            }
            sources.resize(sources.len() + rows, self.row as u32);
            if rows < room {
                self.row += 1;
                self.sequences.clear();
            }
        }
        let mut batch = self.batch.try_take(&sources)?;
        for parts in parts {
            batch.columns.push(Column::concat(&parts)?);
        }
        Ok(batch)
    }
}

#[async_trait(?Send)]
impl Operator for ProjectSet {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let input = match &mut self.input {
            Some(input) if input.row < input.batch.rows => input,
            _ => {
                let Some(batch) = self.children[0].next().await? else { return Ok(None) };
                let arguments = self.series.iter().map(|(arguments, _)| arguments.evaluate(&batch, &self.ctx));
                let arguments = arguments.collect::<Result<_>>()?;
                self.input.insert(Input { batch, arguments, row: 0, sequences: Vec::new() })
            }
        };
        let batch = input
            .expand(&self.series.iter().map(|(_, ty)| *ty).collect::<Vec<_>>(), &self.ctx.environment().formats.zone)?;
        self.ctx.charge(Work::Copy, (batch.rows * batch.columns.len()) as u64);
        Ok(Some(batch))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.input = None;
    }
}
