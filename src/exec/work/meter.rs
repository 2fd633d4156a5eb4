//! One node's running account of its work.

use std::cell::Cell;

use crate::plan::{Flow, NodeId};
use crate::runtime::Pacer;
use crate::wire::Tariff;

/// A node that cannot know how many rows it will need asks for this share of what it has had. So it reads exactly as
/// far as PostgreSQL among the first so many rows, and later at most that share further.
const READ_AHEAD: u64 = 32;

/// By node id. There are none while fanin's own engine runs at its real size.
#[derive(Default)]
pub struct Meters(Vec<Meter>);

pub struct Meter {
    pub tariff: Tariff,
    /// What the node's work is multiplied by at the moment.
    scale: Cell<f64>,
    /// The most rows that the node needs of its children for now, and that its client needs of it, if it is the root.
    needs: Cell<usize>,
    client_needs: Cell<usize>,
    /// Work on the operator's latest batch. It is paid row by row, as the rows are used.
    owed: Cell<f64>,
    owed_for_each: Cell<f64>,
    rows_handed_up: Cell<u64>,
}

impl Meters {
    pub fn new(tariffs: &[Tariff]) -> Meters {
        let meter = |tariff: &Tariff| Meter {
            tariff: tariff.clone(),
            scale: tariff.scale.read.into(),
            needs: usize::MAX.into(),
            client_needs: usize::MAX.into(),
            owed: Cell::default(),
            owed_for_each: Cell::default(),
            rows_handed_up: Cell::default(),
        };
        Meters(tariffs.iter().map(meter).collect())
    }

    pub(in crate::exec) fn get(&self, node: NodeId) -> Option<&Meter> {
        self.0.get(node as usize)
    }

    pub fn tariffs(&self) -> Vec<Tariff> {
        self.0.iter().map(|meter| meter.tariff.clone()).collect()
    }

    /// How many rows each row of this node stands for.
    pub fn scale_of(&self, node: NodeId) -> f64 {
        self.get(node).map_or(1.0, |meter| meter.tariff.scale.passed)
    }

    /// The most rows that a node may hand up next. It passes the same on to its children.
    pub(in crate::exec) fn rows_wanted(&self, node: NodeId) -> usize {
        let Some(meter) = self.get(node) else { return usize::MAX };
        let parent = meter.tariff.parent.and_then(|parent| self.get(parent));
        let wanted = match (meter.tariff.flow, parent.map_or(meter.client_needs.get(), |parent| parent.needs.get())) {
            (Flow::Whole, _) | (Flow::Streaming, usize::MAX) => usize::MAX,
            (Flow::RowForRow, needed) => needed,
            _ => (meter.rows_handed_up.get() / READ_AHEAD).clamp(1, u32::MAX.into()) as usize,
        };
        meter.needs.set(wanted);
        meter.scale.set(meter.tariff.scale.read);
        wanted
    }
}

impl Meter {
    pub fn scale(&self) -> f64 {
        self.scale.get()
    }

    /// For a Limit, which needs fewer rows than it is asked for, and skips some.
    pub fn need(&self, rows: impl FnOnce(usize) -> usize) {
        self.needs.set(rows(self.needs.get()));
    }

    pub fn set_client_needs(&self, rows: usize) {
        self.client_needs.set(rows);
    }

    /// Notes work that is spread over the rows of the batch that the operator is about to yield.
    pub fn owe(&self, nanoseconds: f64) {
        self.owed.set(self.owed.get() + nanoseconds);
    }

    pub fn yielded(&self, rows: usize) {
        self.owed_for_each.set(if rows > 0 { self.owed.take() / rows as f64 } else { 0.0 });
    }

    /// Some of the operator's rows are about to be filtered.
    pub fn filtering(&self, rows: usize, pacer: &Pacer) {
        self.pay(self.tariff.scale.yielded, (self.tariff.yielded + self.owed_for_each.get()) * rows as f64, pacer);
    }

    /// For rows that a SubPlan rejected before the node's wrapper saw them.
    pub fn removed_early(&self, rows: usize, pacer: &Pacer) {
        pacer.spend(self.tariff.scale.yielded * self.tariff.yielded * rows as f64);
    }

    pub fn passed(&self, rows: usize, pacer: &Pacer) {
        self.pay(self.tariff.scale.passed, self.tariff.passed * rows as f64, pacer);
    }

    /// This is the parent's work.
    pub fn handed_up(&self, rows: usize, pacer: &Pacer) {
        self.rows_handed_up.set(self.rows_handed_up.get() + rows as u64);
        self.pay(self.tariff.scale.passed, self.tariff.handed_up * rows as f64, pacer);
    }

    pub fn rewind(&self) {
        self.rows_handed_up.set(0);
    }

    fn pay(&self, scale: f64, nanoseconds: f64, pacer: &Pacer) {
        self.scale.set(scale);
        pacer.spend(scale * nanoseconds);
    }
}
