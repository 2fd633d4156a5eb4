//! One statement's remote transactions: a START on each connection that it uses, and a COMMIT or ABORT at the end.
//! After BEGIN they last until the session's own transaction ends.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use fanin_model::State;
use litemap::LiteMap;

use super::link::ShardLink;
use super::network::{Cargo, Conditions, Network};
use super::trip::Route;
use super::{Connection, Shards};
use crate::catalog::{Catalog, Protocol, Server, Settings};
use crate::exec::profile::Profile;
use crate::plan::NodeId;
use crate::runtime::{COORDINATOR, Interface, Pacer, Work};
use crate::types::{Error, Result, SqlState};
use crate::wire::Request;

/// postgres_fdw signs in, and then sets five settings one by one.
const TRIPS_TO_CONNECT: u64 = 6;

pub struct Transaction {
    pub(super) shards: Rc<Shards>,
    pub(super) protocol: Protocol,
    seed: u64,
    pub(super) pacer: Pacer,
    profile: Rc<Profile>,
    by_server: RefCell<LiteMap<String, Rc<Connection>>>,
    in_order_of_use: RefCell<Vec<Rc<Connection>>>,
    cursors: Cell<u32>,
    bits_per_second: Option<u64>,
    max_connections: u32,
    /// By machine. A workload has its own, which outlast the statement.
    interfaces: RefCell<LiteMap<String, Rc<Interface>>>,
}

impl Transaction {
    pub fn new(shards: Rc<Shards>, settings: &Settings, seed: u64, pacer: Pacer, profile: Rc<Profile>) -> Transaction {
        let (by_server, in_order_of_use, cursors, interfaces) = Default::default();
        let Settings { protocol, max_connections, .. } = *settings;
        let bits_per_second = settings.bits_per_second();
        Transaction {
            shards,
            protocol,
            seed,
            pacer,
            profile,
            by_server,
            in_order_of_use,
            cursors,
            bits_per_second,
            max_connections,
            interfaces,
        }
    }

    /// The server's connection. Its first user pays for START.
    pub async fn connection(&self, catalog: &Catalog, name: &str, node: Option<NodeId>) -> Result<Rc<Connection>> {
        self.open(catalog, name, node, true).await
    }

    /// Unless it `may_fail`, a new connection passes over its server's `fail` option.
    pub(super) async fn open(
        &self,
        catalog: &Catalog,
        name: &str,
        node: Option<NodeId>,
        may_fail: bool,
    ) -> Result<Rc<Connection>> {
        if let Some(connection) = self.by_server.borrow().get(name) {
            return Ok(connection.clone());
        }
        let server = catalog.server(name)?;
        self.admit(server, node).await?;
        let link = self.shards.link(server)?;
        let needs_start = self.shards.needs_start(server, &link)?;
        let is_new = link.take_newness() && self.shards.sharing().is_some_and(|it| !it.resources.begins_connected);
        let connection = self.connect(server, link);
        if !may_fail {
            connection.spend_fault();
        }
        if is_new && server.pool_size.is_none() && !self.protocol.pipelines() {
            connection
                .send_with(Request::Connect, None, Cargo { trips: TRIPS_TO_CONNECT, ..Cargo::default() }, node, None)
                .await?;
            connection.make_way(node).await?;
        }
        if needs_start {
            connection.call(Request::Start, node).await?;
        }
        Ok(connection)
    }

    /// In a workload, a session waits for a connection of the server's pool, or else keeps one of its own.
    async fn admit(&self, server: &Server, node: Option<NodeId>) -> Result<()> {
        let Some(sharing) = self.shards.sharing() else { return Ok(()) };
        let most = server.max_connections.unwrap_or(self.max_connections);
        match server.pool_size {
            Some(size) => {
                let joining = sharing.join_pool(&server.name, size.min(most) as usize, &**self.pacer.clock());
                self.profile.wait(State::Blocked, node, joining).await
            }
            None if sharing.connect(&server.name, most as usize) => {}
            None => {
                let message =
                    format!("could not connect to server \"{}\": sorry, too many clients already", server.name);
                return Err(Error::new(SqlState::UNABLE_TO_CONNECT, message));
            }
        }
        Ok(())
    }

    fn interface(&self, machine: &str, bits_per_second: Option<u64>) -> Rc<Interface> {
        let interfaces = match self.shards.sharing() {
            Some(sharing) => &sharing.resources.interfaces,
            None if bits_per_second.is_none() => return Interface::new(machine, None),
            None => &self.interfaces,
        };
        interfaces
            .borrow_mut()
            .entry(machine.into())
            .or_insert_with(|| Interface::new(machine, bits_per_second))
            .clone()
    }

    /// Takes over the remote transactions that have been open since BEGIN, in order to end them.
    pub(super) fn end_block(&self) {
        self.shards.end_block().into_iter().for_each(|(server, link)| drop(self.connect(&server, link)));
    }

    /// A server that the planner asked has a transaction to end, even if the plan does not read it.
    fn end_implicit_block(&self) {
        if self.shards.is_in_implicit_block() {
            self.end_block();
        }
    }

    fn connect(&self, server: &Rc<Server>, link: Rc<ShardLink>) -> Rc<Connection> {
        let flush = Duration::from_nanos(self.pacer.price(Work::Commit) as u64);
        let conditions = Conditions {
            interfaces: [
                self.interface(server.host().unwrap_or(&server.name), server.bits_per_second),
                self.interface(COORDINATOR, self.bits_per_second),
            ],
            seed: self.seed,
            began: self.profile.origin(),
            // postgres_fdw's cursors and a transaction's snapshot live on one server.
            may_hedge: self.protocol.pipelines() && !self.shards.is_in_block(),
            sharing: self.shards.sharing().map(|sharing| (sharing.clone(), flush)),
        };
        let network = Network::new(server.clone(), conditions);
        let (clock, half_trip_ns) = (self.pacer.clock().clone(), self.pacer.price(Work::Trip) / 2.0);
        let route = Route { server: server.clone(), link, network: network.into(), clock, half_trip_ns };
        let connection = Rc::new(Connection::new(route, self.protocol, self.pacer.clone(), self.profile.clone()));
        self.by_server.borrow_mut().insert(server.name.clone(), connection.clone());
        self.in_order_of_use.borrow_mut().push(connection.clone());
        connection
    }

    pub fn shards(&self) -> &Shards {
        &self.shards
    }

    pub fn new_cursor(&self) -> u32 {
        self.cursors.set(self.cursors.get() + 1);
        self.cursors.get()
    }

    pub fn cursors(&self) -> u32 {
        self.cursors.get()
    }

    pub fn connections(&self) -> Vec<Rc<Connection>> {
        self.in_order_of_use.borrow().clone()
    }

    /// One connection after another, except that those with `parallel_commit` are not waited for until the end.
    pub async fn commit(&self) -> Result<()> {
        self.end_implicit_block();
        let connections = self.connections();
        for connection in connections.iter().filter(|_| !self.shards.is_in_block()) {
            match connection.server().parallel_commit {
                true => connection.send(Request::Commit, None, None).await?,
                false => connection.call(Request::Commit, None).await?,
            }
        }
        for connection in &connections {
            connection.make_way(None).await?;
            connection.release();
        }
        Ok(())
    }

    /// Leaves the remote transactions open for whoever comes next.
    pub fn release(&self) {
        self.connections().iter().for_each(|connection| connection.release());
    }

    pub async fn abort(&self) {
        self.end_implicit_block();
        for connection in self.connections() {
            connection.abort().await;
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if !self.in_order_of_use.get_mut().is_empty() {
            self.shards.close_abandoned();
        }
    }
}
