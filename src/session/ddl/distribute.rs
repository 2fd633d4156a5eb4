//! Moves a table's rows to the shards of a new layout, and keeps the constraints that those can enforce.

use std::rc::Rc;

use litemap::LiteMap;

use super::Definer;
use super::index::index_for;
use crate::bail;
use crate::batch::Batch;
use crate::catalog::{
    Bound, Catalog, Distribution, Edge, Foreign, Index, Layout, ObjectId, Partitioning, Strategy, Table, TableColumn,
};
use crate::session::write::route::{Router, split};
use crate::storage::{GroupWriter, Heap};
use crate::types::Result;

/// The rows on their way to each table that will hold some.
#[derive(Default)]
struct Deal {
    routers: LiteMap<ObjectId, Router>,
    hands: LiteMap<ObjectId, GroupWriter>,
    rows: u64,
    /// Those that went to another machine.
    moved: u64,
}

fn server_of(table: &Table) -> Option<&String> {
    table.foreign.as_ref().map(|foreign| &foreign.server)
}

impl Definer<'_> {
    /// Gives each of these tables its distribution. `None` brings one back to the coordinator.
    pub(super) async fn distribute(&mut self, changes: Vec<(ObjectId, Option<Distribution>)>) -> Result<()> {
        for (id, distribution) in changes {
            let before = self.catalog.clone();
            let (old, mut deal) = (before.table(id)?, Deal::default());
            self.catalog.update(id, |table| table.distribution = distribution.clone())?;
            self.spread(id, &mut deal).await?;
            if old.distribution.is_some() && !old.is_reference() {
                self.notices.push(format!("{} of the {} rows of \"{}\" moved", deal.moved, deal.rows, old.name));
            }
            self.write_plain_layout(&before, old)?;
        }
        self.review_foreign_keys().await
    }

    /// Gives a new partition of a distributed table its shards.
    pub(super) async fn spread_partition(&mut self, id: ObjectId) -> Result<()> {
        match self.catalog.distribution(self.catalog.table(id)?) {
            Some(_) => self.spread(id, &mut Deal::default()).await,
            None => Ok(()),
        }
    }

    /// Cuts a table into shards as its distribution says. In a partitioned table, it cuts each partition.
    async fn spread(&mut self, id: ObjectId, deal: &mut Deal) -> Result<()> {
        let before = self.catalog.clone();
        let table = before.table(id)?;
        let sharding = match before.distribution(table) {
            Some(Distribution::Sharded { key, layout }) => Some((key, layout)),
            _ => None,
        };
        for member in before.family(table).into_iter().filter(|member| !member.is_shard) {
            if member.foreign.is_some() {
                bail!(WRONG_OBJECT_TYPE, "a distributed table cannot have the foreign partition \"{}\"", member.name);
            } else if let Some((key, _)) = sharding {
                self.weaken_keys(member, key)?;
            }
            if member.has_shards || member.partitioning.is_none() && sharding.is_some() {
                self.remove_shards(&before, member)?;
                if let Some((key, layout)) = sharding {
                    self.add_shards(member.id, key, layout).await?;
                }
                self.move_rows(&before, member, deal).await?;
            }
        }
        Ok(())
    }

    /// Two shards cannot see each other's rows, so a unique index without the shard key becomes a plain one.
    fn weaken_keys(&mut self, table: &Table, key: &str) -> Result<()> {
        for (place, index) in table.indexes.iter().enumerate().filter(|(_, it)| it.unique && !it.has_column(table, key))
        {
            if index.parent.is_none() {
                let (name, table) = (&index.name, &table.name);
                self.notices.push(format!(
                    "unique constraint \"{name}\" on \"{table}\" is no longer enforced, because it lacks the shard key \"{key}\""
                ));
            }
            self.catalog.update(table.id, |table| {
                table.indexes[place] = Index { unique: false, constraint: None, ..index.clone() }
            })?;
        }
        Ok(())
    }

    fn remove_shards(&mut self, before: &Catalog, table: &Rc<Table>) -> Result<()> {
        for shard in before.family(table).into_iter().skip(1) {
            if before.dependents(shard.id).next().is_some() || before.references_to(shard.id).next().is_some() {
                bail!(
                    DEPENDENT_OBJECTS_STILL_EXIST,
                    "cannot replace the shard \"{}\", because other objects depend on it",
                    shard.name
                );
            }
            self.catalog.remove(shard.id);
        }
        self.catalog.update(table.id, |table| {
            (table.heap, table.partitioning, table.has_shards) = (Heap::default(), None, false)
        })
    }

    async fn add_shards(&mut self, id: ObjectId, key: &str, layout: &Layout) -> Result<()> {
        let (table, mut parent) = (self.catalog.table(id)?.clone(), id);
        let Some(key) = table.position(key).map(|position| table.column(position)) else {
            bail!(UNDEFINED_COLUMN, "the shard key \"{key}\" of \"{}\" no longer exists", table.name)
        };
        let cut = |catalog: &mut Catalog, id, strategy| {
            let partitioning = Partitioning { strategy, key: vec![key.clone()], partitions: Vec::new() };
            catalog.update(id, |table| (table.partitioning, table.has_shards) = (Some(partitioning), true))
        };
        // The keys that have shards of their own are listed, and a default partition is cut up for the rest.
        if !layout.isolated.is_empty() {
            cut(&mut self.catalog, id, Strategy::List)?;
            for ((value, server), number) in layout.isolated.iter().zip(layout.servers.len() + 1..) {
                self.add_shard(&table, id, &number.to_string(), Bound::List([value.clone()].into()), Some(server))?;
            }
            parent = self.add_shard(&table, id, "rest", Bound::Default, None)?;
        }
        cut(&mut self.catalog, parent, if layout.splits.is_some() { Strategy::Range } else { Strategy::Hash })?;
        for (at, server) in layout.servers.iter().enumerate() {
            let bound = match &layout.splits {
                None => Bound::Hash { modulus: layout.servers.len() as u32, remainder: at as u32 },
                Some(splits) => {
                    let edge = |at: usize, end| [splits.get(at).cloned().map_or(end, Edge::Value)].into();
                    Bound::Range { from: edge(at.wrapping_sub(1), Edge::Min), to: edge(at, Edge::Max) }
                }
            };
            self.add_shard(&table, parent, &(at + 1).to_string(), bound, Some(server))?;
        }
        for (shard, _) in self.catalog.table(id)?.clone().partitioning.iter().flat_map(|it| &it.partitions) {
            for index in &table.indexes {
                self.add_index(*shard, Index { parent: Some(index.name.clone()), ..index_for(index, &table, &table) })
                    .await?;
            }
        }
        Ok(())
    }

    fn add_shard(
        &mut self,
        whole: &Table,
        parent: ObjectId,
        suffix: &str,
        bound: Bound,
        server: Option<&String>,
    ) -> Result<ObjectId> {
        let id = self.catalog.new_id();
        let mut shard = Table {
            columns: whole.columns.iter().map(|column| TableColumn { sequence: None, ..column.clone() }).collect(),
            checks: whole.checks.clone(),
            parent: Some(parent),
            is_shard: true,
            ignores_foreign_keys: whole.ignores_foreign_keys,
            ..Table::new(id, &whole.schema, &self.relation_name(whole, &[], suffix), &[])
        };
        shard.foreign = server.map(|server| Foreign::new(&shard, server, Vec::new(), self.notices)).transpose()?;
        server.iter().try_for_each(|name| self.catalog.server(name).map(drop))?;
        self.add_table(shard)?;
        self.check_remote_name(id)?;
        let add = |parent: &mut Table| {
            parent.partitioning.as_mut().map_or(Ok(()), |it| it.add(id, bound, &|_| whole.name.clone()))
        };
        self.catalog.update(parent, add)?.map(|()| id)
    }

    async fn move_rows(&mut self, before: &Catalog, old: &Rc<Table>, deal: &mut Deal) -> Result<()> {
        let (table, mut memory) = (self.catalog.table(old.id)?.clone(), self.executor.memory().reservation());
        for holder in before.holders(old) {
            for group in &holder.heap.groups {
                memory.grow(group.bytes())?;
                let rows = group.fetch().await?.live();
                self.deal(&table, &rows.project(&table.positions_in(holder)), server_of(holder), deal)?;
                self.executor.pacer().pause().await;
            }
        }
        for (id, hand) in std::mem::take(&mut deal.hands) {
            let groups = hand.finish(&self.catalog.group_ids)?;
            self.catalog.update(id, |holder| holder.heap = Heap { groups })?;
        }
        Ok(())
    }

    /// `from` is the server that had the rows.
    fn deal(&self, table: &Rc<Table>, rows: &Batch, from: Option<&String>, deal: &mut Deal) -> Result<()> {
        let Some(partitioning) = &table.partitioning else {
            deal.rows += rows.rows as u64;
            deal.moved += if server_of(table) == from { 0 } else { rows.rows as u64 };
            return deal.hands.entry(table.id).or_default().write(rows, &self.catalog.group_ids);
        };
        let mut router = deal.routers.remove(&table.id).map_or_else(|| Router::new(table), Ok)?;
        for (place, rows) in split(rows, &router.route_all(rows, self.environment)?) {
            self.deal(self.catalog.table(partitioning.partitions[place].0)?, &rows, from, deal)?;
        }
        deal.routers.insert(table.id, router);
        Ok(())
    }

    /// Sets aside the foreign keys that no machine could check, and takes up those that one now can. So the order in
    /// which tables are distributed does not matter.
    async fn review_foreign_keys(&mut self) -> Result<()> {
        let before = self.catalog.clone();
        for table in before.tables().filter(|table| table.foreign_keys.len() + table.idle_keys.len() > 0) {
            let (mut enforced, mut idle) = (Vec::new(), Vec::new());
            for (place, key) in table.foreign_keys.iter().chain(&table.idle_keys).enumerate() {
                let (name, was_enforced) =
                    (format!("foreign key \"{}\" on \"{}\"", key.name, table.name), place < table.foreign_keys.len());
                let Some(parent) =
                    before.table(key.table).ok().filter(|_| key.columns.iter().all(|it| table.position(it).is_some()))
                else {
                    continue;
                };
                let is_key = |index: &Index| {
                    index.unique
                        && index.keys.len() == key.referenced.len()
                        && key.referenced.iter().all(|it| index.has_column(parent, it))
                };
                let mut obstacle = before.obstacle_to(table, key);
                if obstacle.is_none() && !parent.indexes.iter().any(is_key) {
                    obstacle = Some(format!("the key of \"{}\" that it refers to is not unique", parent.name));
                } else if obstacle.is_none() && !was_enforced {
                    self.catalog.update(table.id, |table| table.foreign_keys.push(key.clone()))?;
                    let checked = if key.attributes.not_valid {
                        Ok(())
                    } else {
                        self.verify_foreign_key(table, key, table).await
                    };
                    self.notices.push(match &checked {
                        Ok(()) => format!("{name} is enforced again"),
                        Err(error) => format!("{name} cannot be enforced again: {}", error.message),
                    });
                    obstacle = checked.err().map(|error| error.message.clone());
                }
                self.notices.extend(
                    obstacle
                        .iter()
                        .filter(|_| was_enforced)
                        .map(|why| format!("{name} is not enforced, because {why}")),
                );
                if obstacle.is_some() { &mut idle } else { &mut enforced }.push(key.clone());
            }
            self.catalog.update(table.id, |table| (table.foreign_keys, table.idle_keys) = (enforced, idle))?;
        }
        Ok(())
    }
}
