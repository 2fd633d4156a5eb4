//! A session's shards, and the handing of foreign tables' rows to them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};
use std::time::Duration;

use futures::future::try_join_all;
use litemap::LiteMap;

use super::Ending;
use super::keeper::DepotLink;
use super::link::{ShardLink, name_server};
use super::shard::{Address, Shard, address, served_groups};
use crate::batch::Batch;
use crate::catalog::{Catalog, Foreign, ObjectId, Server, Settings, Table, is_local_host};
use crate::runtime::{Host, Machine, Pacer, Sharing};
use crate::storage::{Heap, Keeper};
use crate::types::{Error, Result, SqlState, Type};
use crate::wire::{self, Request};

const QUERY_FETCH_SIZE: u32 = 1000;

pub struct Shards {
    host: Rc<dyn Host>,
    pacer: Pacer,
    by_server: RefCell<LiteMap<String, Rc<Shard>>>,
    /// The row groups of each foreign table after the last write, so that a write loads only the tables it changed.
    written: RefCell<LiteMap<ObjectId, (Address, Vec<u64>)>>,
    /// The tables that have changed since then without their shards being told.
    pending: RefCell<Vec<ObjectId>>,
    /// Between BEGIN and its end, the servers that have been sent START, in that order.
    block: RefCell<Option<Vec<Started>>>,
    /// Whether the planner opened that block, so that it ends with the statement.
    is_block_implicit: Cell<bool>,
    /// Of the last block that was begun.
    pub ending: RefCell<Ending>,
    /// The copies of reference tables that shards have been sent.
    copies: RefCell<LiteMap<Address, ObjectId>>,
    /// Whether shards are given their tables' indexes and statistics.
    sends_designs: Cell<bool>,
    keeper: RefCell<Option<Rc<dyn Keeper>>>,
}

type Started = (Rc<Server>, Weak<ShardLink>);

impl Shards {
    pub fn new(host: Rc<dyn Host>, pacer: Pacer) -> Shards {
        let (by_server, written, pending, block, is_block_implicit, sends_designs) = Default::default();
        let (ending, copies, keeper) = Default::default();
        Shards {
            host,
            pacer,
            ending,
            copies,
            by_server,
            written,
            pending,
            block,
            is_block_implicit,
            sends_designs,
            keeper,
        }
    }

    pub fn begin_statement(&self, settings: &Settings) {
        self.abandon_implicit_block();
        self.sends_designs.set(settings.is_postgres());
    }

    /// Makes the remote transactions that the planner starts last until the plan has run.
    pub(super) fn begin_implicit_block(&self) {
        if !self.is_in_block() {
            self.begin_block();
            self.is_block_implicit.set(true);
        }
    }

    pub fn is_in_implicit_block(&self) -> bool {
        self.is_block_implicit.get()
    }

    pub fn abandon_implicit_block(&self) {
        if self.is_in_implicit_block() {
            self.abandon_block();
        }
    }

    /// From now on each server keeps its transaction, and so its snapshot, from one statement to the next.
    pub fn begin_block(&self) {
        self.block.replace(Some(Vec::new()));
        self.ending.take();
    }

    pub fn is_in_block(&self) -> bool {
        self.block.borrow().is_some()
    }

    /// Whether a statement must send START on this link.
    pub(super) fn needs_start(&self, server: &Rc<Server>, link: &Rc<ShardLink>) -> Result<bool> {
        let Some(block) = &mut *self.block.borrow_mut() else { return Ok(true) };
        match block.iter().position(|(started, _)| started.name == server.name) {
            Some(at) if block[at].1.as_ptr() == Rc::as_ptr(link) => return Ok(false),
            Some(_) if server.is_real() => {
                let message = "the connection was lost, and the transaction's snapshot with it";
                return Err(name_server(Error::new(SqlState::CONNECTION_FAILURE, message), server));
            }
            // A new connection to a simulated shard is given the same versions of the rows.
            lost => drop(lost.map(|at| block.remove(at))),
        }
        block.push((server.clone(), Rc::downgrade(link)));
        Ok(true)
    }

    /// The links that have a transaction to end.
    pub(super) fn end_block(&self) -> Vec<(Rc<Server>, Rc<ShardLink>)> {
        self.is_block_implicit.set(false);
        let started = self.block.take().into_iter().flatten();
        started.filter_map(|(server, link)| Some((server, link.upgrade().filter(|link| !link.is_claimed())?))).collect()
    }

    /// After an error: sends ABORT, and waits for no reply.
    pub fn abandon_block(&self) {
        for (_, link) in self.end_block() {
            wire::encode(&Request::Abort, None).into_iter().for_each(|frame| link.send(frame));
            link.release();
        }
    }

    pub(super) fn link(&self, server: &Server) -> Result<Rc<ShardLink>> {
        Ok(self.shard(server)?.link.clone())
    }

    fn shard(&self, server: &Server) -> Result<Rc<Shard>> {
        let machine = self.machine(server, self.sharing().is_some());
        let can_serve = |shard: &&Rc<Shard>| shard.machine == machine && shard.link.can_serve(server);
        if let Some(shard) = self.by_server.borrow().get(&server.name).filter(can_serve) {
            return Ok(shard.clone());
        }
        let link = match server.is_real() {
            true => self.host.connect_real(server.url.as_deref(), server.shard.as_deref()),
            false => self.host.connect_on(server.url.as_deref(), &machine),
        };
        let shard =
            Rc::new(Shard::new(ShardLink::new(link.map_err(|error| name_server(error, server))?, server), machine));
        self.by_server.borrow_mut().insert(server.name.clone(), shard.clone());
        Ok(shard)
    }

    /// Simulated PostgreSQL servers that name the same host share its cores. In a workload, so do a server's sessions.
    pub fn machine(&self, server: &Server, is_shared: bool) -> Machine {
        const USUAL_CORES: u32 = 8;
        match server.host().filter(|_| is_shared || self.pacer.prices().are_postgres()) {
            Some(host) if is_local_host(host) => Machine::Coordinators,
            None if !is_shared => Machine::Own,
            host => {
                Machine::Named { host: host.unwrap_or(&server.name).into(), cores: server.cores.unwrap_or(USUAL_CORES) }
            }
        }
    }

    pub fn sharing(&self) -> Option<&Rc<Sharing>> {
        self.host.sharing()
    }

    /// The servers that have been sent START since BEGIN.
    pub fn started(&self) -> Vec<Rc<Server>> {
        self.block.borrow().iter().flatten().map(|(server, _)| server.clone()).collect()
    }

    /// Closes links that were abandoned in the middle of a request, which also stops their shards' work.
    pub fn close_abandoned(&self) {
        self.by_server.borrow_mut().retain(|_, shard| !shard.link.is_claimed());
    }

    /// Leaves these changes for the next write to load.
    pub fn defer(&self, objects: impl IntoIterator<Item = ObjectId>) {
        self.pending.borrow_mut().extend(objects.into_iter().filter(|_| self.sharing().is_none()));
    }

    /// After a write to these objects: loads the foreign tables whose rows changed, and frees what was dropped.
    pub async fn load_changes(&self, catalog: &mut Catalog, mut objects: Vec<ObjectId>) -> Result<()> {
        if self.sharing().is_some() {
            // Others will have written again before these tables are next read.
            return Ok(());
        }
        self.hand_over(catalog, &objects).await?;
        let catalog = &*catalog;
        objects.extend(self.pending.take());
        if objects.iter().any(|id| catalog.relation_by_id(*id).is_none()) {
            self.by_server.borrow_mut().retain(|name, _| catalog.server_id(name).is_some());
        }
        let (mut changed, mut left) = (LiteMap::new_vec(), Vec::new());
        let is_current = |at: &Address, id| {
            let table = catalog.table(id).ok().filter(|table| table.is_reference());
            table.is_some_and(|table| table.copy_on(&at[0]).foreign.as_ref().map(address).as_ref() == Some(at))
        };
        self.copies.borrow_mut().retain(|at, id| {
            let is_kept = !objects.contains(id) || is_current(at, *id);
            left.extend((!is_kept).then(|| at.clone()));
            is_kept
        });
        for id in BTreeSet::from_iter(objects) {
            let (table, mut written) = (catalog.table(id).ok(), self.written.borrow_mut());
            let now = table.and_then(|table| table.foreign.as_ref()).map(address);
            if written.get(&id).is_some_and(|(before, _)| Some(before) != now.as_ref()) {
                left.extend(written.remove(&id).map(|(before, _)| before));
            }
            // Its rows may also be those of a foreign table that serves it, or that serves one of its ancestors.
            let local = table.filter(|_| now.is_none()).into_iter().flat_map(|table| catalog.lineage(table));
            for served in local.flat_map(|it| catalog.tables_serving(&it.schema, &it.name)).chain(table) {
                let Some(foreign) = served.foreign.as_ref().filter(|_| !catalog.is_real(served)) else { continue };
                let groups: Vec<_> = served_groups(catalog, served).map(|(_, group)| group.id).collect();
                // Its design may have changed instead, which loading finds out.
                let may_be_redesigned = self.sends_designs.get() && !groups.is_empty();
                if may_be_redesigned || written.get(&served.id).map_or(&[][..], |(_, before)| before) != groups {
                    changed.insert(served.id, (served, (address(foreign), groups)));
                }
            }
        }
        self.load(catalog, &changed.values().map(|(table, _)| *table).collect::<Vec<_>>()).await?;
        for (id, (_, contents)) in changed {
            self.written.borrow_mut().insert(id, contents);
        }
        if !left.is_empty() {
            self.drop_unused(catalog, left).await;
        }
        Ok(())
    }

    /// Gives the host's own shards the new rows of their tables. On the virtual clock they share this process's memory.
    /// A shard at a `url` has only a copy, since that server keeps nothing once a connection ends.
    async fn hand_over(&self, catalog: &mut Catalog, objects: &[ObjectId]) -> Result<()> {
        for id in BTreeSet::from_iter(objects).into_iter().filter(|_| !self.host.is_simulated()) {
            let Some(table) = catalog.table(*id).ok().filter(|it| it.heap.bytes_here() > 0).cloned() else { continue };
            let server = table.foreign.as_ref().map(|foreign| catalog.server(&foreign.server)).transpose()?;
            if server.is_some_and(|server| server.url.is_none() && !server.is_real()) {
                let keeper = table.heap.keeper().cloned().map_or_else(|| self.keeper(), Ok)?;
                let heap = Heap::hand_over(&table.heap.groups, &keeper).await?;
                catalog.update(*id, |table| table.heap = heap)?;
            }
        }
        catalog.take_recent();
        Ok(())
    }

    fn keeper(&self) -> Result<Rc<dyn Keeper>> {
        let working = self.keeper.take().filter(|keeper| !keeper.has_failed());
        let keeper = working.map_or_else(|| DepotLink::open(self.host.connect(None)?), Ok)?;
        Ok(self.keeper.borrow_mut().insert(keeper).clone())
    }

    /// Has the connections read these versions of these foreign tables, all servers at once. A real server has its own
    /// rows, and is only signed in to.
    pub async fn load(&self, catalog: &Catalog, tables: &[&Rc<Table>]) -> Result<()> {
        let mut by_server: LiteMap<&str, Vec<(&Foreign, &Rc<Table>)>> = LiteMap::new();
        for table in tables {
            if let Some(foreign) = &table.foreign {
                by_server.entry(&foreign.server).or_default().push((foreign, table));
                if table.is_reference() {
                    self.copies.borrow_mut().insert(address(foreign), table.id);
                }
            }
        }
        let loads = by_server.into_iter().map(|(name, tables)| async move {
            let server = catalog.server(name)?;
            // In a workload the statement has begun on its connections already.
            let in_use = self
                .by_server
                .borrow()
                .get(name)
                .filter(|it| self.sharing().is_some() && it.link.is_claimed())
                .cloned();
            let shard = in_use.map_or_else(|| self.shard(server), Ok)?;
            if server.is_real() {
                return shard.sign_in().await.map_err(|error| name_server(error, server));
            }
            for (foreign, table) in &tables {
                shard
                    .load(address(foreign), catalog, table, self.sends_designs.get())
                    .await
                    .map_err(|error| name_server(error, server))?;
            }
            if self.host.is_simulated() {
                let row_time = if self.sharing().is_some() { server.row_time } else { Duration::ZERO };
                shard
                    .simulate(self.pacer.prices(), row_time, catalog, &tables)
                    .await
                    .map_err(|error| name_server(error, server))?;
            }
            Ok::<(), Error>(())
        });
        try_join_all(loads).await.map(drop)
    }

    /// Runs a query of fanin's own on a real server, and hands over its rows a few at a time.
    pub async fn query(
        &self,
        server: &Rc<Server>,
        sql: String,
        types: &[Type],
        take: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        // Out of the map meanwhile, so that failing or being dropped closes the link.
        let shard = self.shard(server)?;
        self.by_server.borrow_mut().remove(&server.name);
        let ask = async |request| shard.ask(&request).await.map_err(|error| name_server(error, server));
        if self.needs_start(server, &shard.link)? {
            ask(Request::Start).await?;
        }
        ask(Request::Declare { cursor: 1, sql, parameters: Vec::new(), types: types.to_vec() }).await?;
        while let Some(batch) = ask(Request::Fetch { cursor: 1, rows: QUERY_FETCH_SIZE }).await? {
            wire::has_types(&batch, types).then(|| take(batch)).ok_or_else(wire::corrupt)??;
        }
        ask(if self.is_in_block() { Request::Close { cursor: 1 } } else { Request::Commit }).await?;
        self.by_server.borrow_mut().insert(server.name.clone(), shard);
        Ok(())
    }

    async fn drop_unused(&self, catalog: &Catalog, addresses: Vec<Address>) {
        for wanted @ [server, schema, table] in &addresses {
            self.close_abandoned();
            let is_used = catalog
                .tables_serving(schema, table)
                .any(|it| it.foreign.as_ref().is_some_and(|it| it.server == *server));
            let shard = self.by_server.borrow().get(server).cloned();
            if let Some(shard) = shard.filter(|_| !is_used) {
                shard.drop_table(wanted).await;
            }
        }
        self.close_abandoned();
    }
}
