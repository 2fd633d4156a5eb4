//! A session's shards, and the copying of foreign tables' rows to them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};

use futures::future::try_join_all;
use litemap::LiteMap;

use super::Ending;
use super::design::Design;
use super::link::{ShardLink, name_server};
use crate::batch::Batch;
use crate::catalog::{Catalog, Foreign, Growth, ObjectId, Server, Settings, Table, is_local_host};
use crate::runtime::{Host, Machine, Pacer, Prices};
use crate::storage::RowGroup;
use crate::types::{Error, Result, SqlState, Type, sort_by};
use crate::wire::{self, Reply, Request};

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
}

/// A server, and a schema and a table there.
type Address = [String; 3];

fn address(foreign: &Foreign) -> Address {
    [&foreign.server, &foreign.remote_schema, &foreign.remote_name].map(String::clone)
}

type Started = (Rc<Server>, Weak<ShardLink>);

/// A shard starts empty, so one whose link is replaced is loaded again.
struct Shard {
    link: Rc<ShardLink>,
    tables: RefCell<LiteMap<Address, Contents>>,
    is_signed_in: Cell<bool>,
    machine: Machine,
    /// What it was last told by `Simulate`.
    simulated: RefCell<(Prices, LiteMap<[String; 2], Growth>)>,
}

/// Row groups never change, so their ids identify a table's rows.
#[derive(Clone)]
struct Contents {
    columns: Vec<(String, Type)>,
    groups: Vec<u64>,
    design: Design,
}

impl Shards {
    pub fn new(host: Rc<dyn Host>, pacer: Pacer) -> Shards {
        let (by_server, written, pending, block, is_block_implicit, sends_designs) = Default::default();
        let (ending, copies) = Default::default();
        Shards { host, pacer, ending, copies, by_server, written, pending, block, is_block_implicit, sends_designs }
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
            // A simulated shard is loaded again with the same rows.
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
        let machine = self.machine(server);
        let can_serve = |shard: &&Rc<Shard>| shard.machine == machine && shard.link.can_serve(server);
        if let Some(shard) = self.by_server.borrow().get(&server.name).filter(can_serve) {
            return Ok(shard.clone());
        }
        let link = match server.is_real() {
            true => self.host.connect_real(server.url.as_deref(), server.shard.as_deref()),
            false => self.host.connect_on(server.url.as_deref(), &machine),
        };
        let link = Rc::new(ShardLink::new(link.map_err(|error| name_server(error, server))?, server));
        let simulated = (Prices::fanin(), LiteMap::new()).into();
        let shard =
            Rc::new(Shard { link, tables: RefCell::default(), is_signed_in: Cell::new(false), machine, simulated });
        self.by_server.borrow_mut().insert(server.name.clone(), shard.clone());
        Ok(shard)
    }

    /// Simulated PostgreSQL servers that name the same host share its cores.
    fn machine(&self, server: &Server) -> Machine {
        const USUAL_CORES: u32 = 8;
        let [host, address, ..] = server.address();
        match host.or(address).filter(|_| self.pacer.prices().are_postgres()) {
            Some(host) if is_local_host(host) => Machine::Coordinators,
            Some(host) => Machine::Named { host: host.into(), cores: server.cores.unwrap_or(USUAL_CORES) },
            None => Machine::Own,
        }
    }

    /// Closes links that were abandoned in the middle of a request, which also stops their shards' work.
    pub fn close_abandoned(&self) {
        self.by_server.borrow_mut().retain(|_, shard| !shard.link.is_claimed());
    }

    /// Leaves these changes for the next write to load.
    pub fn defer(&self, objects: impl IntoIterator<Item = ObjectId>) {
        self.pending.borrow_mut().extend(objects);
    }

    /// After a write to these objects: loads the foreign tables whose rows changed, and frees what was dropped.
    pub async fn load_changes(&self, catalog: &Catalog, mut objects: Vec<ObjectId>) -> Result<()> {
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

    /// Brings the shards' copies of these foreign tables up to date, all servers at once. A real server has its own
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
            let shard = self.shard(server)?;
            if server.is_real() {
                return shard.sign_in().await.map_err(|error| name_server(error, server));
            }
            for (foreign, table) in &tables {
                let design =
                    if self.sends_designs.get() { Design::of(catalog.backing(table)) } else { Design::default() };
                shard
                    .load(address(foreign), catalog, table, design)
                    .await
                    .map_err(|error| name_server(error, server))?;
            }
            if self.host.is_simulated() {
                shard
                    .simulate(self.pacer.prices(), catalog, &tables)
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
        let ask = async |request| shard.exchange(&request, None).await.map_err(|error| name_server(error, server));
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
            if let Some(shard) = shard.filter(|shard| !is_used && shard.tables.borrow_mut().remove(wanted).is_some()) {
                // If this fails the link is closed, which frees the table just as well.
                let _ = shard.exchange_in(schema, &Request::Drop { table: table.clone() }).await;
            }
        }
        self.close_abandoned();
    }
}

impl Shard {
    async fn sign_in(&self) -> Result<()> {
        if !self.is_signed_in.replace(true) {
            self.exchange(&Request::Connect, None).await?;
        }
        Ok(())
    }

    async fn load(&self, address: Address, catalog: &Catalog, table: &Rc<Table>, design: Design) -> Result<()> {
        let contents = Contents {
            columns: catalog
                .backing(table)
                .columns
                .iter()
                .map(|column| (column.remote_name().into(), column.ty))
                .collect(),
            groups: served_groups(catalog, table).map(|(_, group)| group.id).collect(),
            design,
        };
        let held = self.tables.borrow().get(&address).filter(|held| held.columns == contents.columns).cloned();
        let (held_groups, held_design) = held.map(|held| (held.groups, held.design)).unzip();
        if held_groups.as_ref() != Some(&contents.groups) {
            self.store(&address, catalog, table, &contents, held_groups.into_iter().flatten().collect()).await?;
        }
        if held_design.unwrap_or_default() != contents.design {
            self.exchange_in(&address[1], &contents.design.request(&address[2])).await?;
        }
        self.tables.borrow_mut().insert(address, contents);
        Ok(())
    }

    /// `held` are the row groups that the shard already has.
    async fn store(
        &self,
        address: &Address,
        catalog: &Catalog,
        table: &Rc<Table>,
        contents: &Contents,
        mut held: Vec<u64>,
    ) -> Result<()> {
        sort_by(&mut held, Ord::cmp);
        for (holder, group) in served_groups(catalog, table).filter(|(_, group)| held.binary_search(&group.id).is_err())
        {
            // An attached partition may have its parent's columns in another order.
            let position = |(name, _): &(String, Type)| holder.columns.iter().position(|column| column.name == *name);
            let positions: Vec<usize> = contents.columns.iter().filter_map(position).collect();
            self.exchange(&Request::Group { id: group.id }, Some(&group.batch.project(&positions))).await?;
        }
        let Contents { columns, groups, .. } = contents.clone();
        self.exchange_in(&address[1], &Request::Store { table: address[2].clone(), columns, groups }).await
    }

    /// Tells the shard of any change in the prices, or in the pretend sizes of these tables.
    async fn simulate(&self, prices: Prices, catalog: &Catalog, tables: &[(&Foreign, &Rc<Table>)]) -> Result<()> {
        let mut now = (prices, self.simulated.borrow().1.clone());
        for (foreign, table) in tables {
            let name = [foreign.remote_schema.clone(), foreign.remote_name.clone()];
            match catalog.growth(catalog.backing(table)).or_else(|| catalog.growth(table)) {
                Some(growth) => drop(now.1.insert(name, growth)),
                None => drop(now.1.remove(&name)),
            }
        }
        if now != *self.simulated.borrow() {
            let samples = now.1.iter().map(|(name, growth)| (name.clone(), growth.clone())).collect();
            self.exchange(&Request::Simulate { prices: now.0.to_list(), samples }, None).await?;
            self.simulated.replace(now);
        }
        Ok(())
    }

    async fn exchange_in(&self, schema: &str, request: &Request) -> Result<()> {
        if schema != "public" {
            self.exchange(&Request::Schema { name: schema.into() }, None).await?;
        }
        self.exchange(request, None).await.map(drop)
    }

    /// One request and its reply, with no simulated delay.
    async fn exchange(&self, request: &Request, rows: Option<&Batch>) -> Result<Option<Batch>> {
        self.link.claim();
        match rows {
            Some(rows) => self.link.send_rows(request, rows)?,
            None => self.link.send(wire::encode(request, None)?),
        }
        let (Reply { error, .. }, rows) = wire::decode(self.link.reply().await?.bytes)?;
        error.map_or(Ok(()), Err)?;
        self.link.release();
        Ok(rows)
    }
}

/// The row groups that a foreign table serves, each with the table or partition that holds it.
fn served_groups<'a>(catalog: &'a Catalog, table: &'a Rc<Table>) -> impl Iterator<Item = (&'a Table, &'a RowGroup)> {
    let holders = catalog.holders(table).into_iter();
    holders.flat_map(|holder| holder.heap.groups.iter().map(move |group| (&**holder, &**group)))
}
