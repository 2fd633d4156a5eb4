//! Exchanges that feed shards, and what they cost.
//!
//! Under `pipelined` a cost stands for elapsed time, so work that servers do side by side is divided among them.

use std::rc::Rc;

use super::append::Parts;
use super::partitions::Scheme;
use super::remote::{Remote, Source};
use super::{Path, Planner, Relation, Want};
use crate::catalog::{Partitioning, Server, Table};
use crate::expr::Expr;
use crate::plan::{Among, InitPlan, InitResult, Operation, Plan, Shipment};
use crate::planner::cost::Cost;
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::as_column;

/// `fdw_tuple_cost` is 0.2, and it takes about 200 ns to receive a row.
const COST_OF_A_SECOND: f64 = 1e6;

/// Each server with the position of the partition that it gets.
pub type Targets = Vec<(Rc<Server>, usize)>;

fn servers_of(remotes: &[&Remote]) -> Vec<Rc<Server>> {
    let mut servers: Vec<Rc<Server>> = Vec::new();
    for remote in remotes {
        if servers.iter().all(|known| known.name != remote.server.name) {
            servers.push(remote.server.clone());
        }
    }
    servers
}

impl Planner<'_> {
    /// How many servers hold the table that this one is a partition of.
    pub(super) fn spread_of(&self, table: &Table) -> f64 {
        let parent = table.parent.filter(|_| self.is_pipelined()).and_then(|id| self.catalog.table(id).ok());
        let partitions = parent.and_then(|parent| parent.partitioning.as_ref()).map_or(1, |it| it.partitions.len());
        self.catalog.server_count().clamp(1, partitions.max(1)) as f64
    }

    /// For bytes that so many servers' `links` share, and that pass the coordinator so many times.
    pub(super) fn on_the_wire(&self, bytes: f64, server: &Server, links: f64, passes: f64) -> f64 {
        let seconds =
            |rate: Option<u64>| rate.filter(|_| self.is_pipelined()).map_or(0.0, |rate| 8.0 * bytes / rate as f64);
        COST_OF_A_SECOND
            * (seconds(server.bits_per_second) / links).max(seconds(self.settings.bits_per_second()) * passes)
    }

    /// A relation as each of these shards reads it after a broadcast.
    pub(super) fn broadcast_to(&mut self, relation: &Relation, readers: &[&Remote]) -> Option<Remote> {
        let targets: Targets = servers_of(readers).into_iter().map(|server| (server, 0)).collect();
        let feed = self.feed(relation, &targets, None)?;
        let share = readers[0].spread / readers.len() as f64;
        Some(Remote { async_capable: false, ..self.reading(&feed, &targets[0], relation.rows, share) })
    }

    /// A relation after its rows have been hashed by a key over the servers of these queries.
    pub(super) fn rehashed(&mut self, relation: &Relation, key: &Expr, among: &[&Remote]) -> Option<Relation> {
        let targets: Targets = servers_of(among).into_iter().zip(0..).collect();
        let scheme = Scheme::hashed(key.without_relabel().clone(), targets.len() as u32);
        (targets.len() > 1).then(|| self.repartitioned(relation, scheme, &targets))?
    }

    pub(super) fn repartitioned(&mut self, relation: &Relation, scheme: Scheme, targets: &Targets) -> Option<Relation> {
        let yields = relation.yields();
        let is_yielded = |part: &Expr| as_column(part).is_some_and(|id| yields.contains(&id));
        if !self.settings.enable_repartition || !scheme.key.iter().all(is_yielded) {
            return None;
        }
        let feed = self.feed(relation, targets, Some((scheme.key.clone(), scheme.partitioning().clone())))?;
        let (count, want) = (targets.len() as f64, Want { member: true, ..Want::default() });
        let (rows, spread) = (
            clamp_rows(relation.rows / scheme.partitioning().partitions.len() as f64),
            count.min(self.catalog.server_count() as f64),
        );
        let mut parts = Parts { scheme: Some(scheme), parent: None, members: Vec::new(), has_rivals: false };
        for target in targets {
            let mut member = Relation { rows, ..relation.like(&want) };
            let remote = Remote { spread, ..self.reading(&feed, target, rows, spread / count) };
            self.add_foreign_paths(&mut member, remote, &want);
            parts.members.push((target.1, member));
        }
        Some(self.append(parts, relation.equalities.clone(), &Want::default()))
    }

    /// A query for what an exchange leaves on a server. It bears this share of the exchange's cost.
    fn reading(&self, feed: &Rc<Path>, (server, partition): &(Rc<Server>, usize), rows: f64, share: f64) -> Remote {
        let number =
            if let Operation::Exchange(Among::Shards(shipment)) = &*feed.operation { shipment.number } else { 0 };
        let (columns, cost) =
            (feed.children[0].output_ids(), Cost::new(feed.cost.total * share, self.settings.cpu_tuple_cost * rows));
        let from = Source::Exchanged { number, partition: *partition, columns: columns.clone() };
        Remote { feeds: vec![feed.clone()], ..self.remote(from, server, &columns, cost, rows) }
    }

    /// An exchange runs once, before the rest of the plan. Nothing follows a real server's text through one.
    pub(super) fn may_exchange(&self, rows: &Path) -> bool {
        let forbids = |operation: &Operation| match operation {
            Operation::CteScan { .. } | Operation::WorkTableScan { .. } => true,
            Operation::ForeignScan(scan) => scan.modified_rows.is_some(),
            _ => false,
        };
        self.correlated.is_empty()
            && !self.catalog.has_real_server()
            && !rows.contains(&forbids)
            && !rows.is_volatile()
            && !rows.output.is_empty()
    }

    fn feed(
        &mut self,
        relation: &Relation,
        targets: &Targets,
        routing: Option<(Vec<Expr>, Partitioning)>,
    ) -> Option<Rc<Path>> {
        let server = &targets.first().filter(|_| self.may_exchange(relation.cheapest()))?.0;
        let as_it_leaves = |planner: &Planner, remote: &Remote, _| {
            let is_ready = remote.local.is_empty() && remote.output.iter().all(|(_, expr)| as_column(expr).is_some());
            if is_ready { Some(remote.clone()) } else { planner.derived(remote, None) }
        };
        let (receivers, rows) = (targets.len().min(self.catalog.server_count()) as f64, relation.rows);
        // The share of the rows that the busiest server receives, and how many times a row is received.
        let (share, copies) = match &routing {
            Some((key, _)) => {
                ((self.estimator.bucket_rows(key.iter(), rows) / rows.max(1.0)).clamp(1.0 / receivers, 1.0), 1.0)
            }
            None => (1.0, receivers),
        };
        let (each, startup) = (server.fdw_tuple_cost, COST_OF_A_SECOND * server.rtt.as_secs_f64());
        let cost_of = |planner: &Planner, input: &Path, senders: f64, making: f64, passes: f64| {
            let wire = planner.on_the_wire(
                rows * f64::from(input.width),
                server,
                (1.0 / share).min(senders / copies).max(1.0),
                passes,
            );
            making + each * rows * (0.5 / senders + share) + wire
        };
        let pulled = relation.cheapest().clone();
        let (mut input, mut cost, mut is_direct) =
            (pulled.clone(), cost_of(self, &pulled, 1.0, pulled.cost.total, copies), false);
        if let Some(on_shards) = self.on_shards(relation, relation, &Want::default(), &|_, _| true, &as_it_leaves) {
            let remotes = on_shards.remotes();
            let making =
                startup + remotes.iter().map(|it| it.server.fdw_startup_cost + it.cost.total / it.spread).sum::<f64>();
            let direct = cost_of(self, on_shards.cheapest(), servers_of(&remotes).len() as f64, making, 0.0);
            if direct < cost + startup && self.may_exchange(on_shards.cheapest()) {
                (input, cost, is_direct) =
                    (relayed(on_shards.cheapest(), copies * (1.0 - 1.0 / receivers)), direct, true);
            }
        }
        let targets = targets.iter().map(|(server, partition)| (server.name.clone(), *partition)).collect();
        let shipment = Shipment { number: self.new_remote_name(), targets, routing, is_direct, growth: None };
        let (width, operation) = (input.width, Operation::Exchange(Among::Shards(Box::new(shipment))));
        Some(Rc::new(Path {
            parallel_safe: false,
            width,
            ..self.path(operation, vec![input], Vec::new(), Cost::new(cost, 0.0), rows)
        }))
    }

    /// The plan for a path, which first runs the exchanges that its foreign scans read.
    pub(super) fn adopt_with_exchanges(&mut self, path: Rc<Path>) -> Plan {
        let enclosing = std::mem::take(&mut self.feeds);
        let mut plan = self.adopt(path);
        for feed in std::mem::replace(&mut self.feeds, enclosing) {
            let Operation::Exchange(Among::Shards(shipment)) = &*feed.operation else { continue };
            let number = shipment.number;
            if !plan.init_plans.iter().any(|known| matches!(known.result, InitResult::Exchange(it) if it == number)) {
                let result = InitResult::Exchange(number);
                plan.init_plans.push(InitPlan { plan: self.adopt_with_exchanges(feed), result, call: None });
            }
        }
        plan
    }
}

/// The same foreign scans, whose rows now go to other shards.
fn relayed(path: &Rc<Path>, copies: f64) -> Rc<Path> {
    let mut path = Path::clone(path);
    if let Operation::ForeignScan(scan) = Rc::make_mut(&mut path.operation) {
        scan.relayed = Some(copies);
    }
    path.children.iter_mut().for_each(|child| *child = relayed(child, copies));
    Rc::new(path)
}
