//! One connection's shard, and which versions of its tables that connection reads.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::time::Duration;

use litemap::LiteMap;

use super::design::Design;
use super::link::ShardLink;
use crate::batch::Batch;
use crate::catalog::{Catalog, Foreign, Growth, Table};
use crate::runtime::{Machine, Prices};
use crate::storage::RowGroup;
use crate::types::{Result, Type, sort_by};
use crate::wire::{self, Reply, Request};

/// A server, and a schema and a table there.
pub type Address = [String; 3];

pub fn address(foreign: &Foreign) -> Address {
    [&foreign.server, &foreign.remote_schema, &foreign.remote_name].map(String::clone)
}

/// A new connection knows no table, so one that replaces another is told of them again.
pub struct Shard {
    pub link: Rc<ShardLink>,
    tables: RefCell<LiteMap<Address, Contents>>,
    is_signed_in: Cell<bool>,
    pub machine: Machine,
    simulated: RefCell<Simulated>,
}

/// What a shard was last told by `Simulate`.
#[derive(Clone, PartialEq)]
struct Simulated {
    prices: Prices,
    row_time: Duration,
    samples: LiteMap<[String; 2], Growth>,
}

/// Row groups never change, so their ids identify a table's rows.
#[derive(Clone)]
struct Contents {
    columns: Vec<(String, Type)>,
    groups: Vec<u64>,
    origins: Vec<u64>,
    design: Design,
    has_design: bool,
    /// The versions of the tables that it was made from.
    sources: Vec<Weak<Table>>,
}

impl Shard {
    pub fn new(link: ShardLink, machine: Machine) -> Shard {
        let simulated = Simulated { prices: Prices::fanin(), row_time: Duration::ZERO, samples: LiteMap::new() }.into();
        Shard { link: Rc::new(link), tables: RefCell::default(), is_signed_in: Cell::new(false), machine, simulated }
    }

    pub async fn drop_table(&self, address: &Address) {
        if self.tables.borrow_mut().remove(address).is_some() {
            // If this fails the link is closed, which frees the table just as well.
            let _ = self.tell_in(&address[1], &Request::Drop { table: address[2].clone() }).await;
        }
    }

    pub async fn sign_in(&self) -> Result<()> {
        if !self.is_signed_in.replace(true) {
            self.ask(&Request::Connect).await?;
        }
        Ok(())
    }

    pub async fn load(&self, address: Address, catalog: &Catalog, table: &Rc<Table>, sends_design: bool) -> Result<()> {
        // Versions are immutable, so a table that is the same object needs no closer look.
        let holders = catalog.holders(table).into_iter().chain([catalog.backing(table)]);
        let sources: Vec<_> = holders.map(Rc::downgrade).collect();
        let is_same = |held: &Contents| {
            held.has_design == sends_design
                && held.sources.iter().map(Weak::as_ptr).eq(sources.iter().map(Weak::as_ptr))
        };
        if self.tables.borrow().get(&address).is_some_and(is_same) {
            return Ok(());
        }
        let design = if sends_design { Design::of(catalog.backing(table)) } else { Design::default() };
        let contents = Contents {
            columns: catalog
                .backing(table)
                .columns
                .iter()
                .map(|column| (column.remote_name().into(), column.ty))
                .collect(),
            groups: served_groups(catalog, table).map(|(_, group)| group.id).collect(),
            origins: served_groups(catalog, table).map(|(_, group)| group.origin).collect(),
            design,
            has_design: sends_design,
            sources,
        };
        let held = self.tables.borrow().get(&address).filter(|held| held.columns == contents.columns).cloned();
        if held.as_ref().is_none_or(|held| held.groups != contents.groups) {
            self.store(&address, catalog, table, &contents, held.as_ref()).await?;
        }
        if held.map(|held| held.design).unwrap_or_default() != contents.design {
            self.tell_in(&address[1], &contents.design.request(&address[2])).await?;
        }
        self.tables.borrow_mut().insert(address, contents);
        Ok(())
    }

    /// `held` is what the connection has been told before.
    async fn store(
        &self,
        address: &Address,
        catalog: &Catalog,
        table: &Rc<Table>,
        contents: &Contents,
        held: Option<&Contents>,
    ) -> Result<()> {
        let [mut ids, mut origins] = held.map_or_else(Default::default, |it| [it.groups.clone(), it.origins.clone()]);
        [&mut ids, &mut origins].into_iter().for_each(|list| sort_by(list, Ord::cmp));
        let (mut marks, mut claims) = (Vec::new(), Vec::new());
        for (holder, group) in served_groups(catalog, table).filter(|(_, group)| ids.binary_search(&group.id).is_err())
        {
            // An attached partition may have its parent's columns in another order.
            let position = |(name, _): &(String, Type)| match holder.id == table.id {
                true => holder.remote_position(name),
                false => holder.position(name),
            };
            let positions: Vec<usize> = contents.columns.iter().filter_map(position).collect();
            let is_as_stored = positions.iter().copied().eq(0..holder.columns.len());
            if let Some(deposit) = group.deposit.as_ref().filter(|_| is_as_stored && self.link.is_the_hosts_own()) {
                deposit.keeper.settle().await?;
                claims.extend(group.version().map(|version| (group.id, version)));
                continue;
            }
            if origins.binary_search(&group.origin).is_err() {
                let mut rows = group.fetch().await?;
                if !is_as_stored {
                    rows = Rc::new(RowGroup::new(group.origin, rows.batch.project(&positions)));
                }
                let is_lent = self.link.lend(&rows);
                self.tell(&Request::Group { id: group.origin }, (!is_lent).then_some(&rows.batch)).await?;
            }
            if group.id != group.origin || origins.binary_search(&group.origin).is_ok() {
                marks.push((group.id, group.origin, group.deleted.clone()));
            }
        }
        if !claims.is_empty() {
            self.tell(&Request::Claim { groups: claims }, None).await?;
        }
        if !marks.is_empty() {
            self.tell(&Request::Mark { groups: marks }, None).await?;
        }
        let Contents { columns, groups, .. } = contents.clone();
        self.tell_in(&address[1], &Request::Store { table: address[2].clone(), columns, groups }).await
    }

    /// Tells the shard of any change in the prices and its time for each row, or in the pretend sizes of these tables.
    pub async fn simulate(
        &self,
        prices: Prices,
        row_time: Duration,
        catalog: &Catalog,
        tables: &[(&Foreign, &Rc<Table>)],
    ) -> Result<()> {
        let mut now = Simulated { prices, row_time, samples: self.simulated.borrow().samples.clone() };
        for (foreign, table) in tables {
            let name = [foreign.remote_schema.clone(), foreign.remote_name.clone()];
            match catalog.growth(catalog.backing(table)).or_else(|| catalog.growth(table)) {
                Some(growth) => drop(now.samples.insert(name, growth)),
                None => drop(now.samples.remove(&name)),
            }
        }
        if now != *self.simulated.borrow() {
            let samples = now.samples.iter().map(|(name, growth)| (name.clone(), growth.clone())).collect();
            self.tell(&Request::Simulate { prices: now.prices.to_list(), row_time, samples }, None).await?;
            self.simulated.replace(now);
        }
        Ok(())
    }

    async fn tell_in(&self, schema: &str, request: &Request) -> Result<()> {
        if schema != "public" {
            self.tell(&Request::Schema { name: schema.into() }, None).await?;
        }
        self.tell(request, None).await
    }

    /// A request that loads the shard. One that shares this process's memory takes it without a reply, and in no time.
    async fn tell(&self, request: &Request, rows: Option<&Batch>) -> Result<()> {
        match self.link.send_quietly(wire::encode(request, rows)?)? {
            Some(unsent) => self.exchange(unsent).await.map(drop),
            None => Ok(()),
        }
    }

    /// One request and its reply, with no simulated delay.
    pub async fn ask(&self, request: &Request) -> Result<Option<Batch>> {
        self.exchange(wire::encode(request, None)?).await
    }

    async fn exchange(&self, frame: Vec<u8>) -> Result<Option<Batch>> {
        self.link.claim();
        self.link.send(frame);
        let (Reply { error, .. }, rows) = wire::decode(self.link.reply().await?.bytes)?;
        error.map_or(Ok(()), Err)?;
        self.link.release();
        Ok(rows)
    }
}

/// The row groups that a foreign table serves, each with the table or partition that holds it.
pub fn served_groups<'a>(
    catalog: &'a Catalog,
    table: &'a Rc<Table>,
) -> impl Iterator<Item = (&'a Table, &'a Rc<RowGroup>)> {
    let holders = catalog.holders(table).into_iter();
    holders.flat_map(|holder| holder.heap.groups.iter().map(move |group| (&**holder, group)))
}
