//! One layout: it is built from the checkpoint, run, and described.

use fanin_model::{ErrorReport, Record};

use crate::advice::{Cell, Layout, TIE, WideWrite};
use crate::findings::cause::Examiner;
use crate::findings::{citus, consequences};
use crate::layout::{Candidate, Place};
use crate::study::Study;
use crate::trial::load::{Load, MOST_CLIENTS};
use crate::trial::measure::Demand;
use crate::trial::replay::Replay;
use crate::{Cluster, Database, Keep, Outcome, Result, Stop};

pub struct Tried {
    pub candidate: Candidate,
    pub layout: Layout,
    /// The mean transaction's.
    pub demand: Demand,
    pub is_contended: bool,
    /// The table that its most wasteful join would have copied.
    pub wanted_copy: Option<usize>,
    load: Load,
}

/// By row of the grid.
pub type Records = Vec<Result<Record, ErrorReport>>;

impl Tried {
    pub fn one_machine(study: &Study) -> Tried {
        let (candidate, peak) = (Candidate::one_machine(&study.schema), &study.peak);
        let layout = Layout {
            name: candidate.name.clone(),
            tables: consequences::placements(&study.schema, &candidate.places),
            tps: peak.tps,
            clients: peak.workload.clients,
            bottleneck: peak.workload.bottleneck.replace("the coordinator", "the machine"),
            cells: study
                .rows
                .iter()
                .map(|row| Cell { ms: study.record(row).elapsed_ms, ratio: 1.0, ..Cell::default() })
                .collect(),
            ..Layout::default()
        };
        let (demand, load) = (study.load.mean(), study.load.clone());
        Tried { candidate, layout, demand, is_contended: peak.is_contended, wanted_copy: None, load }
    }

    /// `None` if its machines could not come near `best_tps`, and it is not wanted anyway.
    pub async fn run(
        database: &mut impl Database,
        study: &Study,
        cluster: &Cluster,
        mut candidate: Candidate,
        id: usize,
        (best_tps, is_wanted): (f64, bool),
    ) -> Result<Option<(Tried, Records)>> {
        let (schema, sql) = (&study.schema, candidate.sql(&study.schema, cluster, cluster.shards));
        let built = build(database, &sql).await?;
        if let Some(error) = built.error {
            return Err(Stop::Refused(format!("a layout could not be made ({}): {}", candidate.name, error.message)));
        }
        let (after, is_own) = (database.tables().await?, !candidate.written.is_empty());
        if is_own {
            let place = |(at, table): (usize, &fanin_model::TableSummary)| {
                after.iter().find(|now| now.sql == table.sql).map_or(Place::Local, |now| Place::of(now, at, schema))
            };
            candidate.places = schema.tables.iter().enumerate().map(place).collect();
        }
        let replay =
            Replay::run(database, &study.baseline, &study.rows, &study.load.weights, &candidate.places).await?;
        let mut load = Load { demands: replay.demands.clone(), runs: 0, ..study.load.clone() };
        replay.failures.keys().for_each(|transaction| load.weights[*transaction] = 0.0);
        if load.ceiling() < (1.0 - TIE) * best_tps && !is_wanted {
            return Ok(None);
        } else if load.ceiling() < best_tps / 2.0 {
            load.brevity = 3.0;
        }
        let peak = load.peak(database).await?;
        let (cells, wanted_copy) = cells(study, cluster, &candidate, &replay, &load.failures);
        let lost_constraints = consequences::lost_constraints(schema, &after);
        let layout = Layout {
            id,
            name: candidate.name.clone(),
            is_own,
            tables: consequences::placements(schema, &candidate.places),
            tps: peak.tps,
            clients: peak.workload.clients,
            bottleneck: peak.workload.bottleneck.clone(),
            failing_share: study.load.weights.iter().zip(&load.weights).map(|(all, here)| all - here).sum(),
            skew: consequences::skew(schema, &candidate.places, &study.spreads, &after, &peak.workload),
            multi_shard_writes: wide_writes(study, &replay),
            cells,
            sql,
            postgres_fdw: after_the_database(&database.export(&built.records).await?),
            citus: citus::ddl(schema, &candidate, &lost_constraints),
            lost_constraints,
            ..Layout::default()
        };
        Ok(Some((
            Tried { candidate, layout, demand: load.mean(), is_contended: peak.is_contended, wanted_copy, load },
            replay.records,
        )))
    }

    pub async fn p99(
        &self,
        database: &mut impl Database,
        study: &Study,
        cluster: &Cluster,
        rate: f64,
    ) -> Result<Option<f64>> {
        build(database, &self.candidate.sql(&study.schema, cluster, cluster.shards)).await?;
        Load { runs: 0, ..self.load.clone() }.p99(database, self.layout.clients, rate).await
    }

    /// Its throughput in a short run. `None` if it cannot be made with so many shards.
    pub async fn glance(
        &self,
        database: &mut impl Database,
        study: &Study,
        cluster: &Cluster,
        shards: u32,
    ) -> Result<Option<f64>> {
        if build(database, &self.candidate.sql(&study.schema, cluster, shards)).await?.error.is_some() {
            return Ok(None);
        }
        let demands =
            self.load.demands.iter().map(|demand| demand.spread_over(f64::from(shards) / f64::from(cluster.shards)));
        let mut load = Load { demands: demands.collect(), runs: 0, ..self.load.clone() };
        Ok(Some(load.glance(database, if self.is_contended { self.layout.clients } else { MOST_CLIENTS }).await?))
    }
}

async fn build(database: &mut impl Database, sql: &str) -> Result<Outcome> {
    database.restore().await?;
    database.run(sql, Keep::NOTHING).await
}

/// An export begins by asking for an empty database.
fn after_the_database(export: &str) -> String {
    let heading =
        "-- For a copy of the database, as a superuser. Every server is that same database, until you change its host.";
    format!("{heading}\n{}", export.split_once('\n').unwrap_or_default().1)
}

/// `refused` are the transactions that failed only among other clients.
fn cells(
    study: &Study,
    cluster: &Cluster,
    candidate: &Candidate,
    replay: &Replay,
    refused: &[(usize, ErrorReport)],
) -> (Vec<Cell>, Option<usize>) {
    let examiner = Examiner {
        schema: &study.schema,
        families: &study.families,
        places: &candidate.places,
        protocol: cluster.protocol,
    };
    let (mut cells, mut wanted) = (Vec::new(), (0.0, None));
    for (row, record) in study.rows.iter().zip(&replay.records) {
        let refusal = refused.iter().find(|(transaction, _)| *transaction == row.transaction).map(|(_, error)| error);
        let (cell, copy) = match refusal.map_or(record.as_ref(), Err) {
            Ok(record) => examiner.cell(&row.access, study.record(row), record),
            Err(error) => (
                Cell { sqlstate: Some(error.sqlstate.clone()), error: Some(error.message.clone()), ..Cell::default() },
                None,
            ),
        };
        let time = study.load.weights[row.transaction] * cell.ms;
        if copy.is_some() && time > wanted.0 {
            wanted = (time, copy);
        }
        cells.push(cell);
    }
    (cells, wanted.1)
}

fn wide_writes(study: &Study, replay: &Replay) -> Vec<WideWrite> {
    let wide = |(at, machines): (usize, &Vec<usize>)| {
        let most_machines = machines.iter().copied().max().filter(|most| *most > 1)?;
        let share =
            study.load.weights[at] * machines.iter().filter(|count| **count > 1).count() as f64 / machines.len() as f64;
        Some(WideWrite { transaction: study.workload.transactions[at].name.clone(), share, most_machines })
    };
    replay.machines_written.iter().enumerate().filter_map(wide).collect()
}
