//! What a session keeps from one statement to the next: its links to shards, its workers and its memory budget.

use std::rc::Rc;

use super::Execution;
use super::context::RowProgress;
use super::gather::Pool;
use super::remote::Shards;
use crate::catalog::{Catalog, Settings};
use crate::expr::Environment;
use crate::plan::{Operation, Plan};
use crate::planner::Planned;
use crate::runtime::{Host, Memory, Pacer, Work};
use crate::types::Result;

/// Clones share everything.
#[derive(Clone)]
pub struct Executor {
    pub host: Rc<dyn Host>,
    pub(super) seed: u64,
    pub(super) pacer: Pacer,
    pub(super) memory: Memory,
    pub(super) shards: Rc<Shards>,
    pub(super) pool: Rc<Pool>,
    pub(super) progress: Rc<RowProgress>,
}

impl Executor {
    pub fn new(host: Rc<dyn Host>, seed: u64) -> Executor {
        let pacer = Pacer::new(host.clock());
        Executor {
            seed,
            memory: Memory::new(Settings::default().memory_limit),
            shards: Rc::new(Shards::new(host.clone(), pacer.clone())),
            pool: Rc::new(Pool::new(host.clone())),
            progress: Rc::default(),
            host,
            pacer,
        }
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub fn pacer(&self) -> &Pacer {
        &self.pacer
    }

    /// Rows that the latest plan has read, and about how many it will.
    pub fn progress(&self) -> (u64, u64) {
        self.progress.get()
    }

    /// Frees the workers' copies of the row groups that no longer exist.
    pub fn forget_dropped_rows(&self) -> Result<()> {
        self.pool.forget_dropped_rows()
    }

    pub fn shards(&self) -> &Shards {
        &self.shards
    }

    pub fn charge_planning(&self, planned: &Planned) {
        let is_scan = |node: &&Plan| matches!(node.operation, Operation::Scan(_) | Operation::ForeignScan(_));
        self.pacer.charge(Work::Join, planned.joins);
        self.pacer.charge(Work::Relation, planned.root.nodes().into_iter().filter(is_scan).count() as u64);
    }

    pub fn open(
        &self,
        planned: &Planned,
        catalog: &Catalog,
        settings: &Settings,
        environment: Rc<Environment>,
    ) -> Result<Execution> {
        self.host.simulate_cores(settings.cores);
        Execution::new(self, planned, catalog, settings, environment)
    }
}
