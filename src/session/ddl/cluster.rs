//! The functions that make servers and distribute tables over them. Most have the names that they have in Citus.

use std::rc::Rc;

use fanin_syntax::ast::{Name, OptionChange};

use super::Definer;
use crate::bail;
use crate::batch::Column;
use crate::catalog::{Distribution, Layout, Options, Relation, Server, Table, units};
use crate::kernel::{Order, sort_rows};
use crate::session::task::Task;
use crate::sql::ShowSetting;
use crate::types::{Array, Result, Type, Value, sort_by};

const DEFAULT_SERVERS: usize = 4;
const MOST_SERVERS: usize = 1024;
const MOST_SHARDS: usize = 4096;

/// About how many keys are looked at to find ranges of equal size.
const SAMPLED_KEYS: u64 = 2_000_000;

/// By name. Those that were NULL are left out.
struct Arguments(Options);

impl Arguments {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    fn need(&self, name: &str) -> Result<&str> {
        let Some(value) = self.get(name) else { bail!(NULL_VALUE_NOT_ALLOWED, "{name} cannot be NULL") };
        Ok(value)
    }
}

fn count(name: &str, value: &str, most: usize) -> Result<usize> {
    match value.trim().parse() {
        Ok(count) if (1..=most).contains(&count) => Ok(count),
        _ => bail!(INVALID_PARAMETER_VALUE, "{name} must be a whole number from 1 to {most}, and not {value}"),
    }
}

impl Task<'_> {
    /// Carries out all the calls that the statement made, or none.
    pub(in crate::session) async fn lay_out_cluster(&mut self, calls: Vec<Vec<Value>>) -> Result<()> {
        self.check_not_read_only()?;
        let mut definer = self.definer();
        for call in &calls {
            let given = call[1..].chunks(2).filter(|pair| !pair[1].is_null());
            let arguments = Arguments(given.map(|pair| (pair[0].text().into(), pair[1].text().into())).collect());
            definer.call(call[0].text(), arguments).await?;
        }
        let (mut catalog, plain) = (definer.catalog, definer.plain);
        self.record.plain_sql = Some(plain.unwrap_or_default());
        // Autovacuum would soon analyse each shard, and without that the planner knows nothing of a foreign table.
        for id in catalog.changed().collect::<Vec<_>>() {
            let is_new = |table: &&Rc<Table>| table.statistics.is_none() && catalog.distribution(table).is_some();
            let has_rows = |table: &&Rc<Table>| catalog.holders(table).iter().any(|it| !it.heap.groups.is_empty());
            if let Some(table) = catalog.table(id).ok().filter(is_new).filter(has_rows) {
                let statistics = Rc::new(self.statistics(&catalog, table).await?);
                catalog.update(id, |table| table.statistics = Some(statistics))?;
            }
        }
        self.load_shards_and_keep(catalog).await
    }
}

impl Definer<'_> {
    async fn call(&mut self, function: &str, mut arguments: Arguments) -> Result<()> {
        match function {
            "create_servers" => {
                let count = count("count", arguments.need("count")?, MOST_SERVERS)?;
                arguments.0.retain(|(name, _)| name != "count");
                self.create_servers(count, arguments.0)
            }
            "alter_servers" => self.alter_servers(&arguments.0),
            "citus_add_node" | "master_add_node" => match (arguments.need("nodename")?, arguments.need("nodeport")?) {
                (name, "5432") => self.add_server(name, Vec::new()),
                (name, port) => self.add_server(&format!("{name}_{port}"), Vec::new()),
            },
            "rebalance_table_shards" | "citus_rebalance_start" => self.rebalance(arguments.get("relation")).await,
            "recover_prepared_transactions" => self.commit_prepared(),
            "citus_set_coordinator_host" | "truncate_local_data_after_distributing_table" => Ok(()),
            _ => self.call_on(function, &self.named_table(arguments.need("table_name")?)?, &arguments).await,
        }
    }

    async fn call_on(&mut self, function: &str, table: &Rc<Table>, arguments: &Arguments) -> Result<()> {
        let name = &table.name;
        match (function, &table.distribution) {
            ("create_distributed_table" | "create_reference_table", Some(_)) => {
                bail!(INVALID_TABLE_DEFINITION, "table \"{name}\" is already distributed")
            }
            ("create_reference_table", None) if table.partitioning.is_some() => {
                bail!(FEATURE_NOT_SUPPORTED, "the partitioned table \"{name}\" cannot be a reference table")
            }
            ("create_reference_table", None) => {
                self.servers()?;
                self.distribute(vec![(table.id, Some(Distribution::Reference))]).await
            }
            ("create_distributed_table", None) => {
                let key = arguments.need("distribution_column")?.to_owned();
                let is_ranged = match arguments.get("distribution_type") {
                    None => arguments.get("split_points").is_some(),
                    Some(kind @ ("hash" | "range")) => kind == "range",
                    Some(other) => {
                        bail!(INVALID_PARAMETER_VALUE, "a table is distributed by hash or range, not by {other}")
                    }
                };
                let layout = self.choose_layout(table, &key, is_ranged, arguments).await?;
                self.distribute(vec![(table.id, Some(Distribution::Sharded { key, layout }))]).await
            }
            ("undistribute_table", Some(_)) => self.distribute(vec![(table.id, None)]).await,
            ("alter_distributed_table", Some(Distribution::Sharded { key: old_key, layout: old })) => {
                let key = arguments.get("distribution_column").unwrap_or(old_key).to_owned();
                let is_ranged = old.splits.is_some() || arguments.get("split_points").is_some();
                let layout = self.choose_layout(table, &key, is_ranged, arguments).await?;
                let cascades = arguments.get("cascade_to_colocated").and_then(units::boolean) != Some(false);
                if cascades && key == *old_key && arguments.get("colocate_with").is_none() {
                    return self.lay_out_colocated(table, layout).await;
                }
                self.distribute(vec![(table.id, Some(Distribution::Sharded { key, layout }))]).await
            }
            ("isolate_tenant_to_new_shard", Some(Distribution::Sharded { key, layout })) => {
                let (mut layout, written) = (layout.clone(), arguments.need("tenant_id")?);
                let tenant = Value::read(written, key_type(table, key)?, &self.environment.formats)?;
                let server = match arguments.get("server") {
                    Some(name) if self.servers()?.iter().any(|known| known == name) => name.to_owned(),
                    Some(name) => bail!(UNDEFINED_OBJECT, "there is no simulated server \"{name}\""),
                    None => by_load(self.servers()?, &layout).remove(0).1,
                };
                layout.isolated.retain(|(other, _)| *other != tenant);
                layout.isolated.push((tenant, server));
                self.lay_out_colocated(table, layout).await
            }
            (_, Some(_)) => bail!(WRONG_OBJECT_TYPE, "\"{name}\" is a reference table, which has no shard key"),
            (_, None) => bail!(WRONG_OBJECT_TYPE, "table \"{name}\" is not distributed"),
        }
    }

    fn commit_prepared(&mut self) -> Result<()> {
        for table in self.catalog.clone().tables() {
            if let Some(heap) = table.in_doubt.clone() {
                self.catalog.update(table.id, |table| (table.heap, table.in_doubt) = (heap, None))?;
            }
        }
        Ok(())
    }

    fn named_table(&self, written: &str) -> Result<Rc<Table>> {
        let Relation::Table(table) = self.context().regclass(written)? else {
            bail!(WRONG_OBJECT_TYPE, "\"{written}\" is not a table")
        };
        if let Some(obstacle) = self.catalog.obstacle_to_distributing(table) {
            bail!(WRONG_OBJECT_TYPE, "cannot distribute \"{}\", because it {obstacle}", table.name)
        }
        table.refusal.clone().map_or(Ok(table.clone()), Err)
    }

    /// The names of the simulated servers. If there are none, it makes some.
    fn servers(&mut self) -> Result<Vec<String>> {
        if self.catalog.simulated_servers().next().is_none() {
            self.create_servers(DEFAULT_SERVERS, Vec::new())?;
        }
        Ok(self.catalog.simulated_servers().map(|server| server.name.clone()).collect())
    }

    fn create_servers(&mut self, count: usize, options: Options) -> Result<()> {
        let free = (1..).map(|number| format!("s{number}")).filter(|name| self.catalog.server_id(name).is_none());
        free.take(count).collect::<Vec<_>>().iter().try_for_each(|name| self.add_server(name, options.clone()))
    }

    fn add_server(&mut self, name: &str, mut options: Options) -> Result<()> {
        if options.iter().all(|(name, _)| name != "async_capable") {
            options.push(("async_capable".into(), "true".into()));
        }
        if self.catalog.server_count() >= MOST_SERVERS {
            bail!(PROGRAM_LIMIT_EXCEEDED, "these functions make no more than {MOST_SERVERS} servers");
        } else if self.catalog.server_id(name).is_none() {
            let server = Server::new(name, options, self.notices)?;
            self.write_plain_server(&server, None);
            self.catalog.set_server(server);
        }
        Ok(())
    }

    fn alter_servers(&mut self, options: &Options) -> Result<()> {
        for server in self.catalog.clone().simulated_servers() {
            let change = |(name, value): &(String, String)| {
                let is_set = server.options.iter().any(|(known, _)| known == name);
                let name = Name { text: name.clone(), ..Name::default() };
                if is_set { OptionChange::Set(name, value.clone()) } else { OptionChange::Add(name, value.clone()) }
            };
            let name = Name { text: server.name.clone(), ..Name::default() };
            self.alter_server(&name, &options.iter().map(change).collect::<Vec<_>>())?;
            self.write_plain_server(server, Some(options));
        }
        Ok(())
    }

    async fn choose_layout(
        &mut self,
        table: &Rc<Table>,
        key: &str,
        is_ranged: bool,
        arguments: &Arguments,
    ) -> Result<Layout> {
        let (ty, servers) = (key_type(table, key)?, self.servers()?);
        let wanted = arguments.get("shard_count").map(|value| count("shard_count", value, MOST_SHARDS)).transpose()?;
        let (partner, points) = (arguments.get("colocate_with").unwrap_or("default"), arguments.get("split_points"));
        if !matches!(partner, "default" | "none") {
            let partner = self.named_table(partner)?;
            let Some(layout) = layout_for(&partner, ty) else {
                bail!(DATATYPE_MISMATCH, "\"{}\" is not distributed by a key of type {ty}", partner.name)
            };
            if wanted.is_some() || points.is_some() {
                bail!(
                    INVALID_PARAMETER_VALUE,
                    "a table that is co-located has its partner's shards, and none of its own"
                );
            }
            return Ok(layout.clone());
        }
        let setting = self.configuration.show("citus.shard_count").ok().filter(|value| !value.is_empty());
        let own = layout_for(table, ty).map(|layout| layout.servers.len());
        let usual = setting.map(|value| count("citus.shard_count", &value, MOST_SHARDS)).transpose()?;
        let shards = wanted.or(own).or(usual).unwrap_or(servers.len());
        let others = self.catalog.tables().filter(|other| other.id != table.id && partner == "default" && !is_ranged);
        let is_like = |it: &&Layout| it.splits.is_none() && it.servers.len() == shards;
        if let Some(layout) = others.filter_map(|other| layout_for(other, ty)).find(is_like).filter(|_| own.is_none()) {
            return Ok(layout.clone());
        }
        let mut splits = match points {
            _ if !is_ranged => None,
            None => Some(self.even_splits(table, key, shards).await?),
            Some(points) => {
                Some(Array::load(&Value::read(points, ty.array(), &self.environment.formats)?, ty.array())?.elements)
            }
        };
        if let Some(splits) = &mut splits {
            splits.retain(|value| !value.is_null());
            sort_by(splits, |a, b| a.compare(b, ty));
            splits.dedup_by(|a, b| a.compare(b, ty).is_eq());
        }
        let shards = splits.as_ref().map_or(shards, |splits| splits.len() + 1);
        let isolated = layout_for(table, ty).map_or(Vec::new(), |layout| layout.isolated.clone());
        Ok(Layout { servers: servers.into_iter().cycle().take(shards).collect(), splits, isolated })
    }

    /// The keys that cut a table's rows into ranges of about equal size.
    async fn even_splits(&self, table: &Rc<Table>, key: &str, shards: usize) -> Result<Vec<Value>> {
        let (holders, ty, mut keys) = (self.catalog.holders(table), key_type(table, key)?, Vec::new());
        let step = 1 + holders.iter().map(|holder| holder.heap.rows()).sum::<u64>() / SAMPLED_KEYS;
        let mut memory = self.executor.memory().reservation();
        for (holder, position) in holders.into_iter().filter_map(|holder| Some((holder, holder.position(key)?))) {
            for group in &holder.heap.groups {
                let column = group.fetch().await?.live().columns.swap_remove(position);
                let rows = (0..column.len() as u32).step_by(step as usize).filter(|row| !column.is_null(*row as usize));
                keys.push(column.take(&rows.collect::<Vec<_>>()));
                memory.grow(2 * keys[keys.len() - 1].bytes())?;
            }
        }
        if keys.iter().all(Column::is_empty) {
            bail!(
                INVALID_PARAMETER_VALUE,
                "\"{}\" has no keys from which to choose ranges, so it needs split_points",
                table.name
            );
        }
        let keys = Column::concat(&keys)?;
        let order = sort_rows(std::slice::from_ref(&keys), &[Order::ascending(ty)], keys.len());
        Ok((1..shards)
            .map(|shard| keys.value(order[(shard as u64 * order.len() as u64 / shards as u64) as usize] as usize))
            .collect())
    }

    /// Gives a new layout to a table, and to those that have its old one.
    async fn lay_out_colocated(&mut self, table: &Table, layout: Layout) -> Result<()> {
        let Some(Distribution::Sharded { key, layout: old }) = &table.distribution else { return Ok(()) };
        let ty = key_type(table, key)?;
        let change = |other: &Rc<Table>| match &other.distribution {
            Some(Distribution::Sharded { key, .. }) if layout_for(other, ty) == Some(old) => {
                Some((other.id, Some(Distribution::Sharded { key: key.clone(), layout: layout.clone() })))
            }
            _ => None,
        };
        self.distribute(self.catalog.tables().filter_map(change).collect()).await
    }

    /// Moves as few whole shards as it takes to give every server as many.
    async fn rebalance(&mut self, only: Option<&str>) -> Result<()> {
        let ids: Vec<_> = match only {
            Some(name) => vec![self.named_table(name)?.id],
            None => self.catalog.tables().filter(|table| table.distribution.is_some()).map(|table| table.id).collect(),
        };
        for id in ids {
            let table = self.catalog.table(id)?.clone();
            let Some(Distribution::Sharded { layout: old, .. }) = &table.distribution else { continue };
            let (mut layout, servers) = (old.clone(), self.servers()?);
            while let [(least, emptiest), .., (most, fullest)] = &by_load(servers.clone(), &layout)[..]
                && most - least > 1
                && let Some(shard) = layout.servers.iter().rposition(|server| server == fullest)
            {
                layout.servers[shard].clone_from(emptiest);
            }
            if layout != *old {
                self.lay_out_colocated(&table, layout).await?;
            }
        }
        Ok(())
    }
}

fn key_type(table: &Table, key: &str) -> Result<Type> {
    let Some(position) = table.position(key) else {
        bail!(UNDEFINED_COLUMN, "column \"{key}\" of relation \"{}\" does not exist", table.name)
    };
    let ty = table.columns[position].ty;
    ty.check_comparable("ordering").map(|()| ty.base())
}

/// The table's layout, if its shard key has this type.
fn layout_for(table: &Table, ty: Type) -> Option<&Layout> {
    let Some(Distribution::Sharded { key, layout }) = &table.distribution else { return None };
    (key_type(table, key).ok()? == ty).then_some(layout)
}

/// The servers with their numbers of shards, the emptiest first.
fn by_load(servers: Vec<String>, layout: &Layout) -> Vec<(usize, String)> {
    let placed = || layout.servers.iter().chain(layout.isolated.iter().map(|(_, server)| server));
    let mut loads: Vec<_> =
        servers.into_iter().map(|name| (placed().filter(|it| **it == name).count(), name)).collect();
    sort_by(&mut loads, |a, b| a.0.cmp(&b.0));
    loads
}
