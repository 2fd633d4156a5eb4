//! The one wrapper around every operator: it filters, projects, runs InitPlans, keeps time and yields.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::init_plan::InitNode;
use super::late::LateColumn;
use super::rows::no_rows;
use super::runtime_filter::RuntimeFilter;
use super::shape::Shape;
use super::{Answer, Changed, NodeContext, Operator};
use crate::batch::Batch;
use crate::expr::ColumnId;
use crate::plan::Among;
use crate::plan::{Operation, Plan};
use crate::runtime::Work;
use crate::types::Result;

pub struct Node {
    operator: Box<dyn Operator>,
    ctx: NodeContext,
    shape: Shape,
    init_plans: Vec<InitNode>,
    parameters: BTreeSet<ColumnId>,
    /// Whether it reads a share of a parallel scan, which is another share each time.
    partial: bool,
    /// Whether the other participants of its Gather count on it to run again whenever they do.
    exchanges: bool,
    /// A leaf's rows count as the statement's progress.
    is_leaf: bool,
    phase: Phase,
    /// What is left of a batch that had to be shaped in pieces, last piece first.
    pieces: Vec<Batch>,
}

/// Where a node is in one pass over its rows, which EXPLAIN calls a loop.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Unread,
    BeforeFirstRow,
    Reading,
    Finished,
}

impl Node {
    pub(super) fn new(
        plan: &Plan,
        operator: Box<dyn Operator>,
        init_plans: Vec<InitNode>,
        ctx: NodeContext,
    ) -> Result<Node> {
        Ok(Node {
            operator,
            ctx,
            shape: Shape::new(plan)?,
            init_plans,
            parameters: plan.parameters(),
            partial: is_partial(plan),
            exchanges: exchanges(plan),
            is_leaf: plan.children.is_empty(),
            phase: Phase::Unread,
            pieces: Vec::new(),
        })
    }

    /// For a node whose operator has been given its filter.
    pub(super) fn with_shape(self, shape: Shape) -> Node {
        Node { shape, ..self }
    }

    /// Whether a rescan could give other rows than last time.
    pub fn depends_on(&self, changed: &Changed) -> bool {
        self.partial || self.exchanges || !self.parameters.is_disjoint(changed)
    }

    pub fn has_parameters(&self) -> bool {
        !self.parameters.is_empty()
    }

    pub fn is_partial(&self) -> bool {
        self.partial
    }

    /// Whether the other participants of its Gather wait for it to be read.
    pub fn exchanges(&self) -> bool {
        self.exchanges
    }

    /// Lets this node, or one below it, drop the rows whose value in this output column fails the runtime filter.
    pub(super) fn push_filter(&mut self, output: usize, filter: &Rc<RuntimeFilter>) {
        // Whoever watches the rows should see them meet in the join.
        if let Some(column) = self.shape.source_of(output).filter(|_| !self.ctx.context().row_log.is_recording())
            && !self.operator.pass_on(column, filter)
        {
            self.shape.add_runtime_filter(column, filter);
        }
    }

    /// See [`Operator::defer`].
    pub(super) fn defer(&mut self, output: usize) -> Option<LateColumn> {
        self.operator.defer(self.shape.sole_use(output).filter(|_| !self.ctx.is_watched())?)
    }

    pub async fn start(&mut self) -> Result<()> {
        for init_plan in &mut self.init_plans {
            init_plan.start().await?;
        }
        self.operator.start().await
    }

    /// The next batch, which is never empty.
    pub fn next(&mut self) -> impl Future<Output = Result<Option<Batch>>> {
        self.pull(true)
    }

    /// The batch that `ask` found ready. It is empty if the filter left nothing, since to try another might be to wait.
    pub(super) fn next_ready(&mut self) -> impl Future<Output = Result<Option<Batch>>> {
        self.pull(false)
    }

    async fn pull(&mut self, needs_rows: bool) -> Result<Option<Batch>> {
        if self.phase == Phase::Finished {
            return Ok(None);
        }
        let ctx = self.ctx.clone();
        let visit = ctx.visit(self.phase != Phase::Reading);
        ctx.pause().await;
        self.begin_loop().await?;
        let mut rows_read = 0;
        loop {
            let wanted = ctx.context().meters.rows_wanted(ctx.node());
            let (mut input, is_filtered) = match self.pieces.pop() {
                Some(piece) => (piece, false),
                None => {
                    let Some(batch) = self.operator.next().await? else { break };
                    ctx.charge(Work::Batch, 1);
                    ctx.meter().inspect(|meter| meter.yielded(batch.rows));
                    if self.is_leaf {
                        ctx.context().progress.advance(batch.rows as u64);
                    }
                    self.shape.push_filter(batch, &ctx)
                }
            };
            let most = ctx.context().row_log.rows_at_a_time();
            if most < input.rows {
                ctx.charge(Work::Batch, 1);
                input = self.cut(&input, most);
            }
            if let Some(meter) = ctx.meter() {
                // PostgreSQL would stop at the last row that is wanted, so the rest waits.
                let needed = self.shape.rows_needed(&input, wanted, rows_read, &ctx);
                if needed < input.rows {
                    input = self.cut(&input, needed);
                }
                rows_read += needed;
                meter.filtering(needed, ctx.pacer());
            }
            if let Some(batch) = self.apply_shape(input, is_filtered)? {
                self.phase = Phase::Reading;
                let bytes = batch.bytes();
                ctx.count(|actual| {
                    actual.rows += batch.rows as u64;
                    actual.bytes += bytes;
                });
                drop(visit);
                ctx.meter().inspect(|meter| meter.handed_up(batch.rows, ctx.pacer()));
                return Ok(Some(batch));
            }
            if !needs_rows {
                return Ok(Some(no_rows()));
            }
            ctx.pause().await;
        }
        self.phase = Phase::Finished;
        Ok(None)
    }

    /// Gives the first rows, and keeps the rest for later.
    fn cut(&mut self, input: &Batch, rows: usize) -> Batch {
        self.pieces.push(input.slice(rows, input.rows - rows));
        input.slice(0, rows)
    }

    /// A batch that fails is cut down to its first rows. They may be all that a Limit wants, and then there is no error.
    /// The same keeps the text that is made at once within bounds.
    fn apply_shape(&mut self, mut input: Batch, is_filtered: bool) -> Result<Option<Batch>> {
        if self.shape.passes_whole(input.columns.len()) && !self.ctx.is_watched() {
            return Ok((input.rows > 0).then_some(input));
        }
        loop {
            match self.shape.apply(&input, is_filtered, &self.ctx) {
                Err(_) if input.rows > 1 => {
                    let [first, second] = input.halves();
                    self.pieces.push(second);
                    input = first;
                }
                outcome => {
                    let log = &self.ctx.context().row_log;
                    return outcome.inspect(|output| log.note(self.ctx.node(), &input, output.as_ref()));
                }
            }
        }
    }

    pub async fn ask(&mut self) -> Result<Answer> {
        if !self.pieces.is_empty() {
            return Ok(Answer::Ready);
        }
        let ctx = self.ctx.clone();
        let _visit = ctx.visit(self.phase != Phase::Reading);
        self.begin_loop().await?;
        self.operator.ask().await
    }

    pub async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        self.phase = Phase::Unread;
        self.pieces.clear();
        self.ctx.meter().inspect(|meter| meter.rewind());
        if self.init_plans.is_empty() {
            return self.operator.rescan(changed).await;
        }
        let mut changed = changed.clone();
        for init_plan in &mut self.init_plans {
            init_plan.rescan(&mut changed).await?;
        }
        self.operator.rescan(&changed).await
    }

    pub async fn close(&mut self) -> Result<()> {
        self.operator.close().await?;
        for init_plan in &mut self.init_plans {
            init_plan.close().await?;
        }
        Ok(())
    }

    async fn begin_loop(&mut self) -> Result<()> {
        if self.phase == Phase::Unread {
            self.phase = Phase::BeforeFirstRow;
            self.ctx.count(|actual| actual.loops += 1);
            for init_plan in &mut self.init_plans {
                Box::pin(init_plan.run(self.ctx.environment())).await?;
            }
        }
        Ok(())
    }
}

fn is_partial(plan: &Plan) -> bool {
    match &plan.operation {
        Operation::Scan(scan) => scan.parallel,
        Operation::Gather { .. } | Operation::Exchange(Among::Workers) | Operation::ParallelHash => false,
        _ => plan.children.iter().any(is_partial),
    }
}

fn exchanges(plan: &Plan) -> bool {
    match &plan.operation {
        Operation::Exchange(Among::Workers | Among::Partitions(_) | Among::Ranges(_)) | Operation::ParallelHash => true,
        Operation::Gather { .. } => false,
        _ => plan.children.iter().any(exchanges),
    }
}
