//! A database on one of the two clocks: what the command and the JavaScript API are built on.

use std::rc::Rc;
use std::time::Duration;

use fanin_model::{Clock, ErrorReport, Record};
use futures::future::LocalBoxFuture;

use super::sim::Simulation;
use crate::runtime::Host;
use crate::scenario::{Observer, ProgressHandle, Runner};
use crate::session::Session;

/// Simulated time in which workers and shards finish whatever they were left doing.
const LULL: Duration = Duration::from_secs(3600);

/// A session on a database, with the variables and print options that psql would keep beside it. It stays on one thread.
pub struct Engine {
    runner: Runner,
    simulation: Option<Rc<Simulation>>,
}

impl Engine {
    /// An empty database. On the virtual clock the host supplies only files and an event loop.
    pub fn new(host: Rc<dyn Host>, clock: Clock, seed: u64) -> Engine {
        let simulation = (clock == Clock::Virtual).then(|| Rc::new(Simulation::new(host.clone())));
        let host = simulation.clone().map_or(host, |simulation| simulation);
        Engine { runner: Runner::new(Session::new(Rc::default(), host, clock, seed)), simulation }
    }

    /// Another session on the same database, with settings, variables and a transaction of its own.
    /// It is not yet stable: sessions see each other's temporary tables, and SERIALIZABLE acts as REPEATABLE READ.
    #[doc(hidden)]
    pub fn connect(&self, seed: u64) -> Engine {
        Engine { runner: Runner::new(self.runner.session().connect(seed)), simulation: self.simulation.clone() }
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
