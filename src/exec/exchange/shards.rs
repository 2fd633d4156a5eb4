//! A broadcast or a repartition to shards, where the rows become tables for the rest of the transaction.
//!
//! A shard may open no connection. So for rows that go from shard to shard, this process plays the switch between
//! them: it passes the frames on, and the simulated coordinator spends no time and no bandwidth on that.

use std::rc::Rc;

use async_trait::async_trait;
use fanin_model::Transfer;

use super::Outlet;
use crate::batch::{BATCH_ROWS, Batch, partition_hashes};
use crate::catalog::Strategy;
use crate::exec::NodeContext;
use crate::exec::remote::{Cargo, Connection};
use crate::exec::statement::Coordinator;
use crate::exec::work::receiving;
use crate::expr::Evaluator;
use crate::plan::{Plan, Shipment};
use crate::runtime::{Reservation, milliseconds};
use crate::types::{Result, Type};
use crate::wire::Request;

pub struct ToShards {
    ctx: NodeContext,
    coordinator: Rc<Coordinator>,
    shipment: Shipment,
    key: Vec<Evaluator>,
    types: Vec<Type>,
    /// One for each of the shipment's targets.
    parcels: Vec<Parcel>,
    held: Reservation,
    /// The id of the last message's rows. No two exchanges share one.
    last_group: u64,
}

/// The rows that wait until there are enough for a message, and what has been sent before them.
#[derive(Default)]
struct Parcel {
    batches: Vec<Batch>,
    rows: usize,
    /// Of those rows, the ones that have to cross the network.
    cargo: Cargo,
    groups: Vec<u64>,
}

impl ToShards {
    pub fn new(input: &Plan, shipment: &Shipment, coordinator: Rc<Coordinator>, ctx: NodeContext) -> Result<ToShards> {
        let layout: Vec<_> = input.output.iter().map(|(id, _)| *id).collect();
        let key = shipment.routing.iter().flat_map(|(key, _)| key).map(|part| Evaluator::new(part, &layout));
        let growth = shipment.growth.clone().filter(|_| ctx.context().meters.scale_of(input.id) > 1.0);
        Ok(ToShards {
            key: key.collect::<Result<_>>()?,
            types: input.output.iter().map(|(_, expr)| expr.ty()).collect(),
            parcels: shipment.targets.iter().map(|_| Parcel::default()).collect(),
            shipment: Shipment { growth, ..shipment.clone() },
            held: ctx.reservation(),
            last_group: u64::from(shipment.number) << 32,
            coordinator,
            ctx,
        })
    }

    /// An amount as it would be at the tables' pretend sizes.
    fn scaled(&self, amount: u64) -> u64 {
        self.shipment.growth.as_ref().map_or(amount, |growth| (amount as f64 * growth.rows) as u64)
    }

    /// The rows for each target. Those of a partition that nobody reads are dropped.
    fn divide(&self, rows: &Batch) -> Result<Vec<Batch>> {
        let Some((key, partitioning)) = &self.shipment.routing else {
            return Ok(vec![rows.clone(); self.parcels.len()]);
        };
        let columns =
            self.key.iter().map(|part| part.evaluate(rows, self.ctx.environment())).collect::<Result<Vec<_>>>()?;
        let places: Vec<_> = match partitioning.strategy {
            Strategy::Hash => {
                let types: Vec<_> = key.iter().map(|part| part.ty()).collect();
                partition_hashes(&columns, &types).into_iter().map(|hash| partitioning.locate_hash(hash)).collect()
            }
            _ => (0..rows.rows)
                .map(|row| partitioning.locate(&Vec::from_iter(columns.iter().map(|it| it.value(row)))))
                .collect(),
        };
        let mut by_place = vec![Vec::new(); partitioning.partitions.len()];
        places
            .into_iter()
            .zip(0..)
            .for_each(|(place, row)| place.into_iter().for_each(|place| by_place[place].push(row)));
        Ok(self.shipment.targets.iter().map(|(_, place)| rows.take(&by_place[*place])).collect())
    }

    async fn connection(&self, target: usize) -> Result<Rc<Connection>> {
        let Coordinator { transaction, catalog, .. } = &*self.coordinator;
        transaction.connection(catalog, &self.shipment.targets[target].0, Some(self.ctx.node())).await
    }

    async fn post(&mut self, target: usize) -> Result<()> {
        let (connection, node, parcel) =
            (self.connection(target).await?, Some(self.ctx.node()), &mut self.parcels[target]);
        if std::mem::take(&mut parcel.rows) == 0 {
            return Ok(());
        }
        let rows = Batch::concat(&std::mem::take(&mut parcel.batches))?;
        let cargo = Cargo { relayed: self.shipment.is_direct.then_some(1.0), ..std::mem::take(&mut parcel.cargo) };
        self.last_group += 1;
        parcel.groups.push(self.last_group);
        connection.await_credit(self.scaled(self.coordinator.settings.read_ahead), node).await?;
        let work_ns =
            receiving(&self.ctx.pacer().prices(), self.types.iter().copied()) * self.scaled(rows.rows as u64) as f64;
        connection.send_with(Request::Receive { id: self.last_group, work_ns }, Some(&rows), cargo, node, None).await
    }

    fn note_transfer(&self, from: &Connection, to: &str, rows: &Batch) {
        let (now_ms, node) = (self.ctx.context().profile.now_ms(), self.ctx.node());
        let (from, half_trip_ms) = (&from.server().name, milliseconds(from.server().rtt) / 2.0);
        let mut transfers = self.coordinator.transfers.borrow_mut();
        let transfer = transfers.entry((node, [from.clone(), to.into()])).or_insert_with(|| Transfer {
            node,
            from: from.clone(),
            to: to.into(),
            start_ms: now_ms - half_trip_ms,
            ..Transfer::default()
        });
        transfer.end_ms = now_ms + half_trip_ms;
        transfer.rows += self.scaled(rows.rows as u64);
        transfer.bytes += self.scaled(rows.bytes());
    }
}

#[async_trait(?Send)]
impl Outlet for ToShards {
    async fn send(&mut self, rows: Batch) -> Result<()> {
        let source = self.coordinator.last_relayed.take().filter(|_| self.shipment.is_direct);
        self.ctx.count(|actual| {
            (actual.rows, actual.bytes) = (actual.rows + rows.rows as u64, actual.bytes + rows.bytes())
        });
        if source.is_none() {
            self.ctx.charge_sending(self.scaled(rows.rows as u64), self.types.iter().copied());
        }
        for (target, rows) in self.divide(&rows)?.into_iter().enumerate().filter(|(_, rows)| rows.rows > 0) {
            let server = &self.shipment.targets[target].0;
            if source.as_ref().is_none_or(|source| source.server().name != *server) {
                source.iter().for_each(|source| self.note_transfer(source, server, &rows));
                self.parcels[target].cargo.rows += self.scaled(rows.rows as u64);
                self.parcels[target].cargo.bytes += self.scaled(rows.bytes());
            }
            self.parcels[target].rows += rows.rows;
            self.parcels[target].batches.push(rows);
            if self.parcels[target].rows >= BATCH_ROWS / 4 {
                self.post(target).await?;
            }
        }
        self.held.resize(self.parcels.iter().flat_map(|parcel| &parcel.batches).map(Batch::bytes).sum())
    }

    async fn finish(&mut self) -> Result<Vec<Batch>> {
        let columns: Vec<_> = self.types.iter().zip(1..).map(|(ty, number)| (format!("c{number}"), *ty)).collect();
        for target in 0..self.parcels.len() {
            self.post(target).await?;
            let (connection, node) = (self.connection(target).await?, Some(self.ctx.node()));
            let table = Shipment::table_name(self.shipment.number, self.shipment.targets[target].1);
            let groups = std::mem::take(&mut self.parcels[target].groups);
            let (columns, growth) = (columns.clone(), self.shipment.growth.clone());
            connection.call(Request::Collect { table, columns, groups, growth }, node).await?;
        }
        self.held.resize(0).map(|()| Vec::new())
    }
}
