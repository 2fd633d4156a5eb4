//! A session's links to its shards, and the copying of foreign tables' rows to them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::task::{Context, Waker};

use futures::future::try_join_all;

use crate::batch::Batch;
use crate::catalog::{Catalog, Server, Table};
use crate::runtime::{Host, Link, receive};
use crate::storage::RowGroup;
use crate::types::{Error, Result, Type};
use crate::wire::{self, Reply, Request};

pub struct Shards {
    host: Rc<dyn Host>,
    links: RefCell<BTreeMap<String, Rc<ShardLink>>>,
    /// What each foreign table held after the last write, so that a write loads only the tables it changed.
    written: RefCell<BTreeMap<String, Contents>>,
}

/// A link to one shard, and what the shard is known to hold.
pub struct ShardLink {
    pub link: Rc<dyn Link>,
    url: Option<String>,
    tables: RefCell<BTreeMap<String, Contents>>,
    /// Set while a request may be unanswered. A link that is left so is replaced, and its shard loaded again.
    pub in_use: Cell<bool>,
}

/// Row groups never change, so their ids identify a table's rows.
#[derive(Clone, PartialEq)]
struct Contents {
    columns: Vec<(String, Type)>,
    groups: Vec<u64>,
}

struct Load<'a> {
    remote_name: &'a str,
    contents: Contents,
    groups: &'a [Rc<RowGroup>],
}

impl Shards {
    pub fn new(host: Rc<dyn Host>) -> Shards {
        Shards { host, links: RefCell::default(), written: RefCell::default() }
    }

    /// The server's link, opened if there is none that works.
    pub fn link(&self, server: &Server) -> Result<Rc<ShardLink>> {
        if let Some(link) = self.links.borrow().get(&server.name).filter(|link| link.serves(server)) {
            return Ok(link.clone());
        }
        let link = self.host.connect(server.url.as_deref()).map_err(|error| name_server(error, server))?;
        let link =
            Rc::new(ShardLink { link, url: server.url.clone(), tables: RefCell::default(), in_use: false.into() });
        self.links.borrow_mut().insert(server.name.clone(), link.clone());
        Ok(link)
    }

    /// Closes links that were abandoned in the middle of a request, which also stops their shards' work.
    pub fn close_abandoned(&self) {
        self.links.borrow_mut().retain(|_, link| !link.in_use.get());
    }

    /// After a write: loads the foreign tables whose rows changed, and frees what was dropped.
    pub async fn load_changes(&self, catalog: &Catalog) -> Result<()> {
        self.links.borrow_mut().retain(|name, _| catalog.servers.contains_key(name));
        let changed = |table: &&Rc<Table>| {
            let groups = catalog.backing(table).heap.groups.iter().map(|group| group.id);
            groups.ne(self.written.borrow().get(&table.name).iter().flat_map(|was| was.groups.iter().copied()))
        };
        let tables: Vec<_> = catalog.tables.values().filter(|table| table.foreign.is_some()).filter(changed).collect();
        self.load(catalog, &tables).await?;
        let dropped = self.written.borrow().keys().any(|name| !catalog.tables.contains_key(name));
        if dropped {
            self.written.borrow_mut().retain(|name, _| catalog.tables.contains_key(name));
            self.drop_unused(catalog).await;
        }
        self.written.borrow_mut().extend(tables.iter().map(|table| (table.name.clone(), contents(catalog, table))));
        Ok(())
    }

    /// Brings the shards' copies of these foreign tables up to date, all servers at once.
    pub async fn load(&self, catalog: &Catalog, tables: &[&Rc<Table>]) -> Result<()> {
        let mut by_server: BTreeMap<&str, Vec<Load>> = BTreeMap::new();
        for table in tables {
            let Some(foreign) = &table.foreign else { continue };
            by_server.entry(&foreign.server).or_default().push(Load {
                remote_name: &foreign.remote_name,
                contents: contents(catalog, table),
                groups: &catalog.backing(table).heap.groups,
            });
        }
        try_join_all(by_server.into_iter().map(|(name, loads)| async move {
            let server = server(catalog, name)?;
            let link = self.link(server)?;
            for load in loads {
                link.load(load).await.map_err(|error| name_server(error, server))?;
            }
            Ok::<(), Error>(())
        }))
        .await?;
        Ok(())
    }

    async fn drop_unused(&self, catalog: &Catalog) {
        let foreign = catalog.tables.values().filter_map(|table| table.foreign.as_ref());
        let used: std::collections::BTreeSet<_> = foreign.map(|it| (&it.server, &it.remote_name)).collect();
        let links = self.links.borrow().clone();
        for (server, link) in links.iter().filter(|(_, link)| !link.in_use.get()) {
            let held: Vec<String> = link.tables.borrow().keys().cloned().collect();
            for table in held.into_iter().filter(|table| !used.contains(&(server, table))) {
                link.tables.borrow_mut().remove(&table);
                // A link that fails here is closed below, which frees the table just as well.
                let _ = link.exchange(&Request::Drop { table }, None).await;
            }
        }
        self.close_abandoned();
    }
}

impl ShardLink {
    fn serves(&self, server: &Server) -> bool {
        // Nothing is due, so anything to receive means that the link has failed.
        let quiet = || self.link.poll_receive(&mut Context::from_waker(Waker::noop())).is_pending();
        self.url == server.url && !self.in_use.get() && quiet()
    }

    async fn load(&self, Load { remote_name, contents, groups }: Load<'_>) -> Result<()> {
        let held = self.tables.borrow().get(remote_name).cloned();
        if held.as_ref() == Some(&contents) {
            return Ok(());
        }
        let held = held.filter(|held| held.columns == contents.columns).map_or(Vec::new(), |held| held.groups);
        for group in groups.iter().filter(|group| !held.contains(&group.id)) {
            self.exchange(&Request::Group { id: group.id }, Some(&group.batch)).await?;
        }
        let Contents { columns, groups } = contents.clone();
        self.exchange(&Request::Store { table: remote_name.to_owned(), columns, groups }, None).await?;
        self.tables.borrow_mut().insert(remote_name.to_owned(), contents);
        Ok(())
    }

    /// One request and its reply, with no simulated delay.
    async fn exchange(&self, request: &Request, rows: Option<&Batch>) -> Result<()> {
        self.in_use.set(true);
        self.link.send(wire::encode(request, rows)?);
        let (Reply { error, .. }, _) = wire::decode(receive(&*self.link).await?.bytes)?;
        self.in_use.set(error.is_some());
        error.map_or(Ok(()), Err)
    }
}

fn contents(catalog: &Catalog, table: &Rc<Table>) -> Contents {
    let backing = catalog.backing(table);
    Contents {
        columns: backing.columns.iter().map(|column| (column.name.clone(), column.ty)).collect(),
        groups: backing.heap.groups.iter().map(|group| group.id).collect(),
    }
}

pub(super) fn server<'a>(catalog: &'a Catalog, name: &str) -> Result<&'a Rc<Server>> {
    catalog.servers.get(name).ok_or_else(|| Error::internal(format!("server \"{name}\" is not in the catalog")))
}

/// Says which shard a failure of a link belongs to.
pub(super) fn name_server(mut error: Error, server: &Server) -> Error {
    let address = server.url.as_ref().map_or(String::new(), |url| format!(" at {url}"));
    error.message = format!("server \"{}\"{address}: {}", server.name, error.message);
    error
}
