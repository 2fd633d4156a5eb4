//! ProjectSet: `generate_series` and `unnest` in a select list. Several series run side by side, and the shorter end in NULLs.

use async_trait::async_trait;

use super::expressions::Expressions;
use super::rows::rows_per_batch;
use super::series::Sequence;
use super::{Node, NodeContext, Operator};
use crate::batch::{Batch, Column};
use crate::expr::Expr;
use crate::kernel::{Unnested, unnest};
use crate::plan::Plan;
use crate::plan::logical::columns_of;
use crate::runtime::Work;
use crate::types::{Result, Type, Zone};

pub(super) struct ProjectSet {
    ctx: NodeContext,
    children: Vec<Node>,
    /// The arguments and the type of each series.
    arguments: Vec<Expressions>,
    types: Vec<Type>,
    /// Whether the only series is the elements of an array. Arrays are usually short, so are not made a column each.
    unnests: bool,
    /// The input's columns that the node reads. To repeat an unread array for each of its elements would be quadratic.
    repeated: Vec<usize>,
    /// Where each column is, among the repeated ones and the series. The first series stands in for any that is unread.
    arrangement: Vec<usize>,
    input: Option<Input>,
}

struct Input {
    /// The columns to repeat.
    batch: Batch,
    arguments: Vec<Vec<Column>>,
    row: usize,
    /// The series of that row, once they have begun.
    sequences: Vec<Sequence>,
    /// Elements of the rows before it, and how many of them have been handed on.
    unnested: Option<(Unnested, usize)>,
}

impl ProjectSet {
    pub fn new(plan: &Plan, series: &[Vec<Expr>], children: Vec<Node>, ctx: NodeContext) -> Result<ProjectSet> {
        let layout = plan.children[0].output_ids();
        let read = columns_of(plan.filter.iter().chain(plan.output.iter().map(|(_, expr)| expr)));
        let reads_all = ctx.is_watched() || !plan.init_plans.is_empty();
        let repeated: Vec<usize> = (0..layout.len()).filter(|at| reads_all || read.contains(&layout[*at])).collect();
        let place = |at: usize| {
            repeated.iter().position(|kept| *kept == at).unwrap_or(repeated.len() + at.saturating_sub(layout.len()))
        };
        Ok(ProjectSet {
            ctx,
            children,
            arguments: series.iter().map(|arguments| Expressions::new(arguments, &layout)).collect::<Result<_>>()?,
            types: plan.columns[layout.len()..].iter().map(|(_, ty)| *ty).collect(),
            unnests: matches!(series, [arguments] if arguments[0].ty().element().is_some()),
            arrangement: (0..plan.columns.len()).map(place).collect(),
            repeated,
            input: None,
        })
    }
}

impl Input {
    fn unnest(&mut self, ty: Type) -> Result<Batch> {
        let (unnested, start) = match self.unnested.take() {
            Some(rest) => rest,
            None => (unnest(&self.arguments[0][0], &mut self.row, ty)?, 0),
        };
        let end = unnested.sources.len().min(start + rows_per_batch(&self.batch.columns));
        let mut batch = self.batch.try_take(&unnested.sources[start..end])?;
        batch.columns.push(unnested.elements.slice(start, end - start));
        self.unnested = (end < unnested.sources.len()).then_some((unnested, end));
        Ok(batch)
    }

    /// Expands rows until the output is full or the input is used up.
    fn expand(&mut self, types: &[Type], zone: &Zone) -> Result<Batch> {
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
            Some(input) if input.row < input.batch.rows || input.unnested.is_some() => input,
            _ => {
                let Some(batch) = self.children[0].next().await? else { return Ok(None) };
                let arguments = self.arguments.iter().map(|arguments| arguments.evaluate(&batch, &self.ctx));
                let (arguments, batch) = (arguments.collect::<Result<_>>()?, batch.project(&self.repeated));
                self.input.insert(Input { batch, arguments, row: 0, sequences: Vec::new(), unnested: None })
            }
        };
        let batch = match self.unnests {
            true => input.unnest(self.types[0])?,
            false => input.expand(&self.types, &self.ctx.environment().formats.zone)?,
        };
        self.ctx.charge(Work::Copy, (batch.rows * batch.columns.len()) as u64);
        Ok(Some(batch.project(&self.arrangement)))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.input = None;
    }
}
