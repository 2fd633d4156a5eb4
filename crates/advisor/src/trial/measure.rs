//! What one run of a statement took from each machine, and how many such runs the machines could bear.

use std::collections::BTreeMap;

use fanin_model::{LaneKind, Record};

/// A server's default.
const SHARD_CORES: f64 = 8.0;
/// fanin reads so many rows in the real time that it takes for a simple statement.
const ROWS_PER_STATEMENT: f64 = 8000.0;

#[derive(Clone, Default)]
pub struct Demand {
    pub elapsed_ms: f64,
    pub coordinator_ms: f64,
    pub shard_ms: BTreeMap<String, f64>,
    /// The real time that it takes to simulate, in simple statements. It sets the length of a run without a clock.
    pub effort: f64,
    /// The part of that which goes on asking more than one shard.
    pub fan_out: f64,
}

impl Demand {
    pub fn of(record: &Record) -> Demand {
        let actuals = record.nodes().into_iter().filter_map(|node| node.actual.as_ref());
        let rows: u64 = actuals.map(|actual| actual.rows + actual.rows_removed).sum();
        let mut demand = Demand {
            elapsed_ms: record.elapsed_ms,
            effort: 1.0 + rows as f64 / ROWS_PER_STATEMENT,
            ..Demand::default()
        };
        let Some(trace) = &record.trace else { return Demand { coordinator_ms: record.elapsed_ms, ..demand } };
        let mut requests = 0.0;
        for lane in &trace.lanes {
            if lane.kind == LaneKind::Connection {
                *demand.shard_ms.entry(lane.name.clone()).or_default() +=
                    lane.spans.iter().map(|span| span.work_ms).sum::<f64>();
                requests += lane.spans.iter().map(|span| f64::from(span.count)).sum::<f64>();
            } else {
                demand.coordinator_ms += lane.totals.working;
            }
        }
        demand.effort += requests / 2.0;
        demand.fan_out = if demand.shard_ms.len() > 1 { requests / 2.0 } else { 0.0 };
        demand
    }

    pub fn add(&mut self, other: &Demand, times: f64) {
        self.elapsed_ms += times * other.elapsed_ms;
        self.coordinator_ms += times * other.coordinator_ms;
        self.effort += times * other.effort;
        self.fan_out += times * other.fan_out;
        other.shard_ms.iter().for_each(|(server, ms)| *self.shard_ms.entry(server.clone()).or_default() += times * ms);
    }

    /// Of the mean transaction, given each kind's demand and weight.
    pub fn mean(demands: &[Demand], weights: &[f64]) -> Demand {
        let (mut mean, total) = (Demand::default(), weights.iter().sum::<f64>().max(f64::MIN_POSITIVE));
        demands.iter().zip(weights).for_each(|(demand, weight)| mean.add(demand, weight / total));
        mean
    }

    /// Roughly what it would be with so many times more shards.
    pub fn spread_over(&self, times: f64) -> Demand {
        let shard_ms = self.shard_ms.iter().map(|(server, ms)| (server.clone(), ms / times)).collect();
        Demand { shard_ms, effort: self.effort + self.fan_out * (times - 1.0), ..self.clone() }
    }

    /// The transactions a second at which the first machine is full, by the utilisation law.
    pub fn capacity(&self, coordinator_cores: f64) -> f64 {
        let busiest =
            self.shard_ms.values().map(|ms| ms / SHARD_CORES).fold(self.coordinator_ms / coordinator_cores, f64::max);
        1000.0 / busiest.max(1e-6)
    }

    /// The same, unless the clients cannot ask for so many, by Little's law.
    pub fn ceiling(&self, coordinator_cores: f64, clients: u32) -> f64 {
        self.capacity(coordinator_cores).min(1000.0 * f64::from(clients) / self.elapsed_ms.max(1e-6))
    }

    /// The share of the work that the shards do.
    pub fn share_on_shards(&self) -> f64 {
        let shards: f64 = self.shard_ms.values().sum();
        shards / (shards + self.coordinator_ms).max(f64::MIN_POSITIVE)
    }
}

/// The servers that a statement spoke to, each once.
pub fn servers(record: &Record) -> impl Iterator<Item = &str> {
    let lanes = record.trace.iter().flat_map(|trace| &trace.lanes);
    lanes.filter(|lane| lane.kind == LaneKind::Connection && !lane.spans.is_empty()).map(|lane| lane.name.as_str())
}

pub fn rows_moved(record: &Record) -> u64 {
    let Some(trace) = record.trace.as_ref().filter(|_| servers(record).next().is_some()) else { return 0 };
    trace.rows_shipped + trace.rows_sent + trace.transfers.iter().map(|transfer| transfer.rows).sum::<u64>()
}
