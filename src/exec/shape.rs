//! A node's filter and output list, which turn what its operator yields into what its parent gets.

use std::rc::Rc;

use super::NodeContext;
use super::expressions::{Condition, Expressions};
use super::rows::no_rows;
use super::runtime_filter::RuntimeFilter;
use crate::batch::{Batch, set_rows, values_at};
use crate::expr::{ColumnId, Expr};
use crate::plan::Plan;
use crate::plan::logical::columns_of;
use crate::runtime::Work;
use crate::types::Result;

pub(super) struct Shape {
    /// Each with the column that it tests.
    runtime_filters: Vec<(usize, Rc<RuntimeFilter>)>,
    /// For each output, the column that it merely repeats.
    sources: Vec<Option<usize>>,
    /// The columns that the filter or a computed output reads.
    examined: Vec<usize>,
    filter: Option<Condition>,
    /// The columns that the filter reads, if there are any and it may be applied to a row twice.
    tested: Option<Vec<usize>>,
    /// The columns that the output reads. Only these are worth filtering.
    kept: Vec<usize>,
    /// `None` if the output is just the kept columns.
    output: Option<Expressions>,
    /// Whether there is no filter, and the output is the first columns in their order.
    is_plain: bool,
}

impl Shape {
    pub fn new(plan: &Plan) -> Result<Shape> {
        let layout = plan.column_ids();
        let filter = Expr::all(plan.filter.clone()).map(|all| Condition::new(&all, &layout)).transpose()?;
        Shape::projecting(&layout, filter, plan)
    }

    /// Makes the plan's output of rows that have this layout.
    pub fn projecting(layout: &[ColumnId], filter: Option<Condition>, plan: &Plan) -> Result<Shape> {
        let position = |id: &ColumnId| layout.iter().position(|column| column == id);
        let plain =
            plan.output.iter().map(|(_, expr)| if let Expr::Column(id, _) = expr { position(id) } else { None });
        let sources: Vec<_> = plain.collect();
        let computed =
            plan.output.iter().zip(&sources).filter(|(_, source)| source.is_none()).map(|((_, expr), _)| expr);
        let examined = columns_of(computed.chain(&plan.filter)).iter().filter_map(position).collect();
        let tested: Vec<usize> = columns_of(&plan.filter).iter().filter_map(position).collect();
        let tested = Some(tested).filter(|tested| !tested.is_empty() && !plan.filter.iter().any(Expr::is_volatile));
        let (kept, output) = match sources.iter().copied().collect::<Option<Vec<_>>>() {
            Some(kept) => (kept, None),
            None => {
                let read = columns_of(plan.output.iter().map(|(_, expr)| expr));
                let kept: Vec<usize> = read.iter().filter_map(position).collect();
                let kept_ids: Vec<ColumnId> = kept.iter().map(|&at| layout[at]).collect();
                (kept, Some(Expressions::new(plan.output.iter().map(|(_, expr)| expr), &kept_ids)?))
            }
        };
        let is_plain = filter.is_none() && output.is_none() && kept.iter().copied().eq(0..kept.len());
        Ok(Shape { runtime_filters: Vec::new(), sources, examined, filter, tested, kept, output, is_plain })
    }

    /// Whether a batch with so many columns is handed up just as it is.
    pub fn passes_whole(&self, columns: usize) -> bool {
        self.is_plain && self.kept.len() == columns
    }

    pub fn source_of(&self, output: usize) -> Option<usize> {
        self.sources[output]
    }

    /// The same, if nothing else here reads that column.
    pub fn sole_use(&self, output: usize) -> Option<usize> {
        let repeats = self.sources.iter().filter(|source| **source == self.sources[output]).count();
        self.sources[output].filter(|column| repeats == 1 && !self.examined.contains(column))
    }

    pub fn add_runtime_filter(&mut self, column: usize, filter: &Rc<RuntimeFilter>) {
        self.runtime_filters.push((column, filter.clone()));
    }

    /// Drops the rows that a join above has no use for, and tells whether those that are left have passed the filter too.
    pub fn push_filter(&self, input: Batch, ctx: &NodeContext) -> (Batch, bool) {
        let narrow =
            |rows, (column, filter): &(usize, Rc<RuntimeFilter>)| filter.narrow(&input.columns[*column], rows, ctx);
        let rows = (input.rows > 0).then(|| self.runtime_filters.iter().fold(None, narrow)).flatten();
        let Some(rows) = rows.filter(|rows| rows.len() < input.rows) else { return (input, false) };
        ctx.count(|actual| actual.rows_removed_by_join_keys += (input.rows - rows.len()) as u64);
        let passed = self.filter_among(&input, &rows, ctx);
        let rows = passed.as_ref().unwrap_or(&rows);
        ctx.charge(Work::Copy, (rows.len() * input.columns.len()) as u64);
        (input.take(rows), passed.is_some())
    }

    /// Each scattered value is a read from memory of its own, so only those that the filter tests are fetched for it.
    /// If it fails, it is left to `apply`.
    fn filter_among(&self, input: &Batch, rows: &[u32], ctx: &NodeContext) -> Option<Vec<u32>> {
        let (filter, tested) = self.filter.as_ref().zip(self.tested.as_ref()).filter(|_| !ctx.is_watched())?;
        let fetched = input.project(tested).take(rows);
        ctx.charge(Work::Copy, (rows.len() * tested.len()) as u64);
        // The first stands in for each column that is not read.
        let place = |column: usize| tested.iter().position(|own| *own == column).unwrap_or(0);
        let passed = filter.select(&fetched.project(&Vec::from_iter((0..input.columns.len()).map(place))), ctx).ok()?;
        ctx.count(|actual| actual.rows_removed += (rows.len() - passed.count_set_bits()) as u64);
        Some(values_at(rows, &set_rows(&passed)))
    }

    /// How many of these rows must be read for so many to pass. `ahead` is how far it is worth looking.
    pub fn rows_needed(&self, input: &Batch, wanted: usize, ahead: usize, ctx: &NodeContext) -> usize {
        let window = input.rows.min(wanted.max(ahead));
        let filter = self.filter.as_ref().filter(|filter| window > wanted && !filter.is_volatile());
        match filter.map(|filter| filter.peek(&input.slice(0, window), ctx)) {
            Some(Ok(passed)) => passed.set_indices().nth(wanted - 1).map_or(window, |last| last + 1),
            _ => window.min(wanted),
        }
    }

    /// `None` if no row is left.
    pub fn apply(&self, input: &Batch, is_filtered: bool, ctx: &NodeContext) -> Result<Option<Batch>> {
        if input.rows == 0 {
            return Ok(None);
        }
        let mut batch = input.project(&self.kept);
        if let Some(filter) = self.filter.as_ref().filter(|_| !is_filtered) {
            let passed = filter.select(input, ctx)?;
            batch = match passed.count_set_bits() {
                0 => no_rows(),
                rows if rows == input.rows => batch,
                rows => {
                    ctx.charge(Work::Copy, (rows * self.kept.len()) as u64);
                    batch.filter(&passed)
                }
            };
        }
        ctx.meter().inspect(|meter| meter.passed(batch.rows, ctx.pacer()));
        if let Some(output) = self.output.as_ref().filter(|_| batch.rows > 0) {
            batch.columns = output.evaluate_at_once(&batch, ctx)?;
        }
        ctx.count(|actual| actual.rows_removed += (input.rows - batch.rows) as u64);
        Ok((batch.rows > 0).then_some(batch))
    }
}
