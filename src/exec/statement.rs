//! One plan being run by the coordinator, from START to COMMIT.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use fanin_model::{Actual, LaneKind, Queue, Trace, Transfer};
use litemap::LiteMap;

use super::build::{Role, build};
use super::context::Context;
use super::gather::{Pool, Relay, ScanScheduler, WorkerLanes};
use super::peers::{Mailbox, Peers};
use super::profile::Profile;
use super::remote::{Connection, Transaction};
use super::row_log::{LoggedRow, RowLog};
use super::scan::Tables;
use super::work::{Meters, tariffs};
use super::{Executor, Node, NodeContext};
use crate::batch::Batch;
use crate::catalog::{Catalog, ObjectId, Settings};
use crate::expr::Environment;
use crate::plan::{NodeId, Operation, Plan};
use crate::planner::Planned;
use crate::runtime::{Gauge, Pacer, QueueRecorder};
use crate::storage::RowGroup;
use crate::types::{Error, Result, Type};

/// What only the coordinator's operators can reach.
pub struct Coordinator {
    pub catalog: Catalog,
    pub settings: Settings,
    pub transaction: Transaction,
    pub pool: Rc<Pool>,
    /// For each parallel scan whose Gather has been launched.
    pub schedulers: RefCell<LiteMap<NodeId, ScanScheduler>>,
    /// For each node below such a Gather.
    pub relays: RefCell<LiteMap<NodeId, Rc<Relay>>>,
    pub workers: RefCell<WorkerLanes>,
    /// Where the batch comes from that a foreign scan has just handed to an exchange.
    pub last_relayed: Cell<Option<Rc<Connection>>>,
    /// By exchange, and by the servers at the two ends.
    pub transfers: RefCell<LiteMap<(NodeId, [String; 2]), Transfer>>,
    queues: Rc<RefCell<QueueRecorder>>,
    pacer: Pacer,
}

impl Coordinator {
    fn relay(&self, node: NodeId) -> Result<Rc<Relay>> {
        self.relays.borrow().get(&node).cloned().ok_or_else(|| Error::internal("an exchange has no Gather"))
    }

    /// Starts recording the depth of a queue that the operator at `ctx` reads.
    pub fn gauge(&self, queue: Queue, ctx: &NodeContext) -> Gauge {
        Gauge::new(&self.queues, queue, ctx.context().profile.origin())
    }

    /// Spends `fanin.row_time` on rows that came from a shard or a worker.
    pub async fn digest(&self, batch: Option<&Batch>, ctx: &NodeContext) {
        if let Some(batch) = batch.filter(|_| !self.settings.row_time.is_zero()) {
            let rows = batch.rows as f64 * ctx.meter().map_or(1.0, |meter| meter.tariff.scale.yielded);
            let length = self.settings.row_time.saturating_mul(rows as u32);
            match self.transaction.shards().sharing() {
                Some(_) => self.pacer.clock().charge(length),
                None => self.pacer.clock().sleep_until(self.pacer.now() + length).await,
            }
        }
    }
}

#[async_trait(?Send)]
impl Tables for Coordinator {
    async fn whole(&self, _: &NodeContext, table: ObjectId) -> Result<Vec<Rc<RowGroup>>> {
        let mut groups = self.catalog.backing(self.catalog.table(table)?).heap.groups.clone();
        for group in groups.iter_mut().filter(|group| group.deposit.is_some()) {
            *group = group.fetch().await?;
        }
        Ok(groups)
    }

    async fn share(&self, ctx: &NodeContext) -> Result<Option<Rc<RowGroup>>> {
        let mut schedulers = self.schedulers.borrow_mut();
        let scheduler =
            schedulers.get_mut(&ctx.node()).ok_or_else(|| Error::internal("a parallel scan has no Gather"))?;
        Ok(scheduler.take_for_leader())
    }
}

#[async_trait(?Send)]
impl Peers for Coordinator {
    fn mailbox(&self, node: NodeId) -> Result<Rc<Mailbox>> {
        Ok(self.relay(node)?.mailbox.clone())
    }

    async fn pool_matches(&self, ctx: &NodeContext, matches: Batch) -> Result<Option<Batch>> {
        self.relay(ctx.node())?.pool_matches(ctx.node(), &matches)
    }
}

pub struct Measurements {
    /// By node id.
    pub actuals: Vec<Actual>,
    pub trace: Trace,
    /// Present under `fanin.trace_rows`.
    pub rows: Option<Vec<LoggedRow>>,
}

/// A running plan. [`Execution::finish`] ends it in good order, and dropping it aborts it.
pub struct Execution {
    root: Node,
    context: Rc<Context>,
    coordinator: Rc<Coordinator>,
    executor: Executor,
    foreign_tables: Vec<(ObjectId, String)>,
    types: Vec<Type>,
    planning: Duration,
    started: bool,
    failure: Option<Error>,
    /// When the plan was closed, before its shards committed.
    executed_ms: Option<f64>,
    trace: Trace,
}

impl Execution {
    pub(super) fn new(
        executor: &Executor,
        planned: &Planned,
        catalog: &Catalog,
        settings: &Settings,
        environment: Rc<Environment>,
    ) -> Result<Execution> {
        let (plan, pacer) = (&planned.root, executor.pacer.clone());
        let scales = &planned.scales[..];
        let meters = match settings.is_postgres() || !scales.is_empty() {
            true => Meters::new(&tariffs(plan, scales, catalog, settings, &pacer.prices())),
            false => Meters::default(),
        };
        let profile = Rc::new(Profile::new(pacer.clone(), plan));
        let coordinator = Rc::new(Coordinator {
            catalog: catalog.clone(),
            settings: settings.clone(),
            transaction: Transaction::new(
                executor.shards.clone(),
                settings,
                executor.seed,
                pacer.clone(),
                profile.clone(),
            ),
            pool: executor.pool.clone(),
            schedulers: RefCell::default(),
            relays: RefCell::default(),
            workers: RefCell::default(),
            last_relayed: Cell::default(),
            transfers: RefCell::default(),
            queues: Rc::default(),
            pacer: pacer.clone(),
        });
        let (memory, progress) = (executor.memory.clone(), executor.progress.clone());
        let (tables, peers) = (coordinator.clone(), coordinator.clone());
        let row_log = RowLog::new(settings);
        let context =
            Rc::new(Context { environment, pacer, memory, profile, progress, tables, peers, meters, row_log });
        context.progress.expect(rows_expected(plan, catalog));
        Ok(Execution {
            root: build(plan, &context, &Role::Coordinator(coordinator.clone()))?,
            context,
            coordinator,
            executor: executor.clone(),
            foreign_tables: foreign_scans(plan),
            types: plan.output.iter().map(|(_, expr)| expr.ty()).collect(),
            planning: Duration::ZERO,
            started: false,
            failure: None,
            executed_ms: None,
            trace: Trace {
                protocol: settings.protocol.name().to_owned(),
                cores: executor.host.cores(),
                ..Trace::default()
            },
        })
    }

    /// Opens the trace with the time that parsing and planning took.
    pub fn trace_offset(&mut self, planning: Duration) {
        self.planning = planning;
    }

    /// For a client that wants no plan.
    pub fn stop_timing_nodes(&self) {
        self.context.profile.stop_timing_nodes();
    }

    pub(super) fn context(&self) -> &Context {
        &self.context
    }

    /// Those of the result.
    pub(super) fn types(&self) -> &[Type] {
        &self.types
    }

    /// For a cursor: no more rows than this are needed for now.
    pub fn need(&self, rows: usize) {
        self.context.meters.get(0).inspect(|root| root.set_client_needs(rows));
    }

    pub async fn next(&mut self) -> Result<Option<Batch>> {
        let batch = self.pull().await.inspect_err(|error| self.failure = Some(error.clone()))?;
        if batch.is_some() {
            self.trace.last_row_ms = Some(self.context.profile.now_ms());
            self.trace.first_row_ms = self.trace.first_row_ms.or(self.trace.last_row_ms);
        }
        Ok(batch)
    }

    async fn pull(&mut self) -> Result<Option<Batch>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        if !self.started {
            // Loading a simulated shard is no part of the query, so time starts after it.
            self.read_shards_as_of(&self.coordinator.catalog).await?;
            self.start().await?;
        }
        self.root.next().await
    }

    /// Sends START to the plan's servers.
    pub async fn start(&mut self) -> Result<()> {
        self.started = true;
        self.context.profile.restart(self.planning);
        self.context.memory.take_peak();
        self.root.start().await
    }

    /// Has the shards serve this catalog's versions of the plan's foreign tables.
    pub async fn read_shards_as_of(&self, catalog: &Catalog) -> Result<()> {
        let tables = self.foreign_tables.iter().map(|(id, server)| Ok(catalog.table(*id)?.copy_on(server)));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        self.executor.shards.load(catalog, &Vec::from_iter(&tables)).await
    }

    /// The names of the servers that it reads, some perhaps twice.
    pub fn servers(&self) -> impl Iterator<Item = &String> {
        self.foreign_tables.iter().map(|(_, server)| server)
    }

    pub fn transaction(&self) -> &Transaction {
        &self.coordinator.transaction
    }

    /// How many rows each row of the result stands for.
    pub fn scale(&self) -> f64 {
        self.context.meters.scale_of(0)
    }

    /// Notes an error that its reader has met, so that it will be aborted.
    pub fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    /// Closes the plan and commits on its shards, or aborts there if it failed.
    pub async fn finish(&mut self) -> Result<()> {
        if self.started && self.failure.is_none() {
            self.failure = self.root.close().await.err();
        }
        self.executed_ms = Some(self.context.profile.now_ms());
        let transaction = &self.coordinator.transaction;
        if self.failure.is_none() {
            self.failure = transaction.commit().await.err();
        }
        let Some(error) = &self.failure else { return Ok(()) };
        transaction.abort().await;
        Err(error.clone())
    }

    /// The error that ended the plan, which is known while its shards are still being aborted.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Ends the plan at once, without a word to its shards, and gives what was measured so far.
    pub fn abort(self) -> Measurements {
        self.coordinator.transaction.connections().iter().for_each(|connection| connection.give_up());
        self.measure()
    }

    pub fn measure(self) -> Measurements {
        let executed_ms = self.executed_ms.unwrap_or_else(|| self.context.profile.now_ms());
        let Execution { root, context, coordinator, executor, mut trace, .. } = self;
        drop(root);
        let (actuals, lane, total_ms) = context.profile.finish();
        (trace.executed_ms, trace.total_ms) = (executed_ms, total_ms);
        trace.lanes.push(lane.finish(LaneKind::Coordinator, "coordinator".to_owned()));
        for connection in coordinator.transaction.connections() {
            connection.write_to(&mut trace, executor.host.is_simulated());
        }
        coordinator.workers.take().write_to(&mut trace);
        coordinator.queues.take().write_to(&mut trace);
        trace.transfers = coordinator.transfers.take().into_iter().map(|(_, transfer)| transfer).collect();
        trace.peak_memory_bytes = context.memory.take_peak();
        Measurements { actuals, trace, rows: context.row_log.take() }
    }
}

/// The tables that a plan reads on shards, each with its server.
fn foreign_scans(plan: &Plan) -> Vec<(ObjectId, String)> {
    let scans = plan.nodes().into_iter().filter_map(|node| match &node.operation {
        Operation::ForeignScan(scan) => Some(scan),
        _ => None,
    });
    scans.flat_map(|scan| scan.tables.iter().map(|(table, _)| (table.id, scan.server.clone()))).collect()
}

/// About how many rows the plan's leaves will read.
fn rows_expected(plan: &Plan, catalog: &Catalog) -> u64 {
    let rows = plan.nodes().into_iter().map(|node| match &node.operation {
        Operation::Scan(scan) => catalog.table(scan.table.id).map_or(0, |table| table.heap.rows()),
        _ if node.children.is_empty() => node.estimate.rows as u64,
        _ => 0,
    });
    rows.fold(0, u64::saturating_add)
}
