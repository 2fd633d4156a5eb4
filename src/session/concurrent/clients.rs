//! What a workload needs of the session that starts it, and of those that it makes.

use std::rc::Rc;
use std::time::Duration;

use fanin_syntax::Span;
use litemap::LiteMap;

use super::{Concurrency, STEPS};
use crate::database::Database;
use crate::runtime::{COORDINATOR, Host, Machine, Usage};
use crate::session::Session;
use crate::types::{Error, Result};

impl Session {
    /// A database for a workload to change, which begins as this session's is now.
    pub(crate) fn lend_database(&mut self) -> Result<Rc<Database>> {
        if self.transaction.is_some() {
            return Err(Error::unsupported("a workload inside a transaction").with_hint("COMMIT first."));
        }
        self.choose_prices();
        self.progress.own.set(Some((0, 0)));
        self.host.simulate_cores(self.settings().cores);
        Ok(Rc::new(self.database.branch()))
    }

    pub(crate) fn keep_database(&mut self, changed: &Database) {
        self.database.catch_up_with(changed);
        self.snapshot = self.database.snapshot();
    }

    pub(crate) fn host(&self) -> &Rc<dyn Host> {
        &self.host
    }

    /// What makes a session for a client of a workload, with this one's settings and prepared statements.
    pub(crate) fn client(&self, database: &Rc<Database>, seed: u64) -> impl FnOnce(Rc<dyn Host>) -> Session + use<> {
        let (database, mut configuration, prepared) =
            (database.clone(), self.configuration.clone(), self.prepared.clone());
        configuration.connection.temporary_schema = format!("pg_temp_{}", self.catalog().new_id().0);
        configuration.connection.locking = Some(Span::default());
        let noted =
            self.databases.iter().filter(|(name, _)| self.database_name.is_empty() || **name == self.database_name);
        // They were tested when ALTER DATABASE noted them.
        noted
            .flat_map(|(_, it)| &it.settings)
            .for_each(|(name, value)| drop(configuration.set(Some(name), value.as_deref())));
        let clock = self.clock;
        move |host| {
            let concurrency = host.sharing().cloned().map(|sharing| Concurrency {
                sharing,
                snapshots: LiteMap::new(),
                is_committing: Rc::default(),
                awaited: None,
                steps: &STEPS,
            });
            let session = Session { configuration, prepared, concurrency, ..Session::new(database, host, clock, seed) };
            session.choose_prices();
            session
        }
    }

    /// The coordinator's machine and each of its servers', with their names and their cores.
    pub(crate) fn machines(&self, usage: &[Usage]) -> Vec<(String, u32, Duration)> {
        let servers = self.catalog().simulated_servers().map(|server| self.executor.shards().machine(server, true));
        let mut machines = Vec::<(String, _, _)>::new();
        for machine in [Machine::Coordinators].into_iter().chain(servers) {
            let name = |machine: &Machine| match machine {
                Machine::Named { host, cores } => (host.clone(), *cores),
                _ => (COORDINATOR.to_owned(), self.host.cores()),
            };
            let used = usage.iter().find(|it| name(&it.machine).0 == name(&machine).0);
            let (name, cores) = name(used.map_or(&machine, |it| &it.machine));
            if machines.iter().all(|(known, ..)| *known != name) {
                machines.push((name, cores, used.map(|it| it.busy).unwrap_or_default()));
            }
        }
        machines
    }

    pub(crate) fn is_in_transaction(&self) -> bool {
        self.transaction.is_some()
    }

    /// The lock that a statement was waiting for when it was dropped.
    pub(crate) fn awaited_lock(&self) -> Option<String> {
        self.concurrency.as_ref()?.awaited.clone()
    }
}
