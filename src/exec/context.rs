//! What the operators of one statement share within one process, and each operator's handle on it.

use std::cell::Cell;
use std::rc::Rc;

use fanin_model::{Actual, State};

use super::peers::Peers;
use super::profile::{ActivityGuard, Profile};
use super::row_log::RowLog;
use super::scan::Tables;
use super::work::{Meter, Meters};
use crate::expr::Environment;
use crate::plan::NodeId;
use crate::runtime::{Memory, Pacer, Reservation, Work};

pub struct Context {
    pub environment: Rc<Environment>,
    pub pacer: Pacer,
    pub memory: Memory,
    pub profile: Rc<Profile>,
    pub progress: Rc<RowProgress>,
    pub tables: Rc<dyn Tables>,
    pub peers: Rc<dyn Peers>,
    pub meters: Meters,
    pub row_log: RowLog,
}

/// How many rows the leaves of the running plan have read, out of about how many.
#[derive(Default)]
pub struct RowProgress {
    done: Cell<u64>,
    expected: Cell<u64>,
}

impl RowProgress {
    pub fn expect(&self, rows: u64) {
        self.done.set(0);
        self.expected.set(rows);
    }

    pub fn advance(&self, rows: u64) {
        self.done.set(self.done.get() + rows);
    }

    pub fn get(&self) -> (u64, u64) {
        (self.done.get(), self.expected.get())
    }
}

/// The statement's context as one operator sees it. Work, memory and waits that go through it count for its plan node.
#[derive(Clone)]
pub struct NodeContext {
    context: Rc<Context>,
    node: NodeId,
}

impl NodeContext {
    pub fn new(context: Rc<Context>, node: NodeId) -> NodeContext {
        NodeContext { context, node }
    }

    /// The context of another node, for an operator that does that node's work.
    pub fn of(&self, node: NodeId) -> NodeContext {
        NodeContext::new(self.context.clone(), node)
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn node(&self) -> NodeId {
        self.node
    }

    pub fn environment(&self) -> &Environment {
        &self.context.environment
    }

    pub fn pacer(&self) -> &Pacer {
        &self.context.pacer
    }

    pub fn reservation(&self) -> Reservation {
        self.context.memory.reservation().reporting_to(self.context.profile.peak(self.node))
    }

    pub fn charge(&self, work: Work, units: u64) {
        self.report(work, units as f64);
    }

    /// The same, for an amount that need not be whole.
    pub fn report(&self, work: Work, units: f64) {
        self.spend(self.pacer().price(work) * units);
    }

    pub(super) fn spend(&self, nanoseconds: f64) {
        self.pacer().spend(nanoseconds * self.meter().map_or(1.0, Meter::scale));
    }

    pub(super) fn meter(&self) -> Option<&Meter> {
        self.context.meters.get(self.node)
    }

    /// `None` if nobody pays for PostgreSQL's work, so that it need not be counted.
    pub(super) fn postgres_meter(&self) -> Option<&Meter> {
        self.meter().filter(|_| self.pacer().prices().are_postgres())
    }

    /// Whether its rows are shown one by one, or priced as PostgreSQL or a pretend size would have them. It may then take no short cut.
    pub(super) fn is_watched(&self) -> bool {
        self.context.row_log.is_recording() || self.meter().is_some()
    }

    /// For long loops that pull no child. Pulling a child pauses by itself.
    pub async fn pause(&self) {
        self.context.pacer.pause().await;
    }

    /// Adds to the node's counters in EXPLAIN ANALYZE.
    pub fn count(&self, update: impl FnOnce(&mut Actual)) {
        self.context.profile.count(self.node, update);
    }

    /// Awaits something that another process has to do.
    pub async fn wait<T>(&self, state: State, event: impl Future<Output = T>) -> T {
        self.context.profile.wait(state, Some(self.node), event).await
    }

    pub(super) fn visit(&self, before_first_row: bool) -> Option<ActivityGuard<'_>> {
        self.context.profile.visit(self.node, before_first_row)
    }
}
