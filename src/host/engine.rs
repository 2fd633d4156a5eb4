//! A database on one of the two clocks: what the command and the JavaScript API are built on.

use std::rc::Rc;
use std::time::Duration;

use fanin_model::{Clock, ErrorReport, Record, ServerSummary, TableSummary};
use futures::future::LocalBoxFuture;

use super::sim::Simulation;
use crate::catalog::Counters;
use crate::runtime::Host;
use crate::scenario::{Observer, ProgressHandle, Runner};
use crate::session::Session;

/// Simulated time in which workers and shards finish whatever they were left doing.
const LULL: Duration = Duration::from_secs(3600);

/// A session on a database, with the variables and print options that psql would keep beside it. It stays on one thread.
pub struct Engine {
    runner: Runner,
    simulation: Option<Rc<Simulation>>,
    /// The real one, even on the virtual clock.
    host: Rc<dyn Host>,
    seed: u64,
    /// A runner that never runs, and only keeps its state.
    checkpoint: Option<(Runner, Counters)>,
}

/// A new simulation if the clock is virtual, and the host that a session then sees.
fn machine(host: &Rc<dyn Host>, clock: Clock) -> (Option<Rc<Simulation>>, Rc<dyn Host>) {
    let simulation = (clock == Clock::Virtual).then(|| Rc::new(Simulation::new(host.clone())));
    (simulation.clone(), simulation.map_or(host.clone(), |simulation| simulation))
}

impl Engine {
    /// An empty database. On the virtual clock the host supplies only files and an event loop.
    pub fn new(host: Rc<dyn Host>, clock: Clock, seed: u64) -> Engine {
        let (simulation, seen) = machine(&host, clock);
        Engine {
            runner: Runner::new(Session::new(Rc::default(), seen, clock, seed)),
            simulation,
            host,
            seed,
            checkpoint: None,
        }
    }

    /// Another session on the same database, with settings, variables and a transaction of its own.
    /// It is not yet stable: sessions see each other's temporary tables, and SERIALIZABLE acts as REPEATABLE READ.
    #[doc(hidden)]
    pub fn connect(&self, seed: u64) -> Engine {
        Engine {
            runner: Runner::new(self.runner.session().connect(seed)),
            simulation: self.simulation.clone(),
            host: self.host.clone(),
            seed,
            checkpoint: None,
        }
    }

    /// Notes the tables, settings and variables as they are, for [`Engine::restore`]. Inside a transaction it cannot,
    /// and gives `false`.
    pub fn checkpoint(&mut self) -> bool {
        let session = self.runner.session();
        self.checkpoint = session
            .branch(self.host.clone(), self.seed)
            .map(|kept| (self.runner.on(kept), Counters::of(session.catalog())));
        self.checkpoint.is_some()
    }

    /// Goes back to the checkpoint, with new connections and workers. It gives `false` if there is none, or if its
    /// shards have lost their rows.
    pub fn restore(&mut self) -> bool {
        let Some((kept, counters)) = &self.checkpoint else { return false };
        if kept.session().catalog().tables().filter_map(|table| table.heap.keeper()).any(|keeper| keeper.has_failed()) {
            return false;
        }
        let (simulation, seen) = machine(&self.host, kept.session().clock());
        let Some(session) = kept.session().branch(seen, self.seed) else { return false };
        (self.runner, self.simulation) = (kept.on(session), simulation);
        counters.rewind();
        true
    }

    /// Says which file the following scripts come from. `\ir` starts from its directory.
    pub fn set_script_path(&mut self, path: &str) {
        self.runner.set_path(path);
    }

    /// Every table and view, by schema and name. Partitions follow their parent.
    pub fn tables(&self) -> Vec<TableSummary> {
        self.runner.session().tables()
    }

    /// The simulated servers, oldest first.
    pub fn servers(&self) -> Vec<ServerSummary> {
        self.runner.session().servers()
    }

    /// Sets a psql variable.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.runner.set_variable(name, value);
    }

    /// As psql's `\d`: the list of relations, or the columns of one. `None` if it does not exist.
    pub fn describe(&self, relation: Option<&str>) -> Option<Record> {
        self.runner.session().describe(relation)
    }

    /// A handle that can be read while a script runs.
    pub fn progress(&self) -> ProgressHandle {
        self.runner.progress()
    }

    /// Ends the workers, and with them their copies of rows. The next parallel query starts as the first did.
    pub async fn dismiss_workers(&mut self) {
        let executor = self.runner.session().executor();
        executor.dismiss_workers();
        if let Some(simulation) = &self.simulation {
            let pacer = executor.pacer();
            simulation.run(pacer.clock().sleep_until(pacer.now() + LULL)).await;
        }
    }

    /// Runs a script up to its first error, or until `cancel` ends. Either way the database can run another.
    pub async fn run(
        &mut self,
        script: &str,
        observer: &mut dyn Observer,
        cancel: LocalBoxFuture<'_, ()>,
    ) -> Result<(), ErrorReport> {
        let work = self.runner.run(script, observer, cancel);
        match &self.simulation {
            Some(simulation) => simulation.run(work).await,
            None => work.await,
        }
    }
}
