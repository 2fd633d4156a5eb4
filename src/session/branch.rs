//! A session that starts where another stands, on a database of its own.

use std::rc::Rc;

use super::Session;
use super::sequences::Drawn;
use crate::runtime::Host;

impl Session {
    /// It shares the rows, so it takes constant time. Its shards are loaded when a statement first needs them.
    /// `None` inside a transaction.
    pub(crate) fn branch(&self, host: Rc<dyn Host>, seed: u64) -> Option<Session> {
        let mut session = Session::new(Rc::new(self.database.branch()), host, self.clock, seed);
        (session.configuration, session.prepared, session.random) =
            (self.configuration.clone(), self.prepared.clone(), self.random);
        (session.databases, session.drawn) = (self.databases.clone(), Rc::new(Drawn::clone(&self.drawn)));
        (session.database_name, session.statements) = (self.database_name.clone(), self.statements);
        self.transaction.is_none().then_some(session)
    }
}
