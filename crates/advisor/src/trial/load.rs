//! Runs the whole workload with many clients, for its throughput or for its latency at a rate.

use fanin_model::ErrorReport;
use fanin_model::workload::{WaitKind, Workload};

use super::measure::Demand;
use crate::database::is_in_data;
use crate::workload::{COUNTER, script_name};
use crate::{Database, Keep, Result, Stop};

const USUAL_CLIENTS: u32 = 64;
pub const MOST_CLIENTS: u32 = 256;
const FEWEST_CLIENTS: u32 = 4;
/// A run is as long as this effort allows on one machine. Every layout gets the same transactions, unless they would
/// take it many times that.
const EFFORT: f64 = 3500.0;
const MOST_EFFORT: f64 = 3.0 * EFFORT;
/// The share of tries that fail, or of time spent on locks, from which fewer clients may get more done.
const CONTENDED: f64 = 0.1;

#[derive(Clone)]
pub struct Load {
    /// By transaction. One that fails here has no weight.
    pub weights: Vec<f64>,
    pub demands: Vec<Demand>,
    pub coordinator_cores: f64,
    /// The mean transaction's effort on one machine.
    pub usual_effort: f64,
    /// How many times shorter than usual the runs are to be.
    pub brevity: f64,
    /// The transactions that have failed in a run, and so lost their weight.
    pub failures: Vec<(usize, ErrorReport)>,
    pub runs: u32,
}

#[derive(Clone, Default)]
pub struct Peak {
    pub tps: f64,
    pub workload: Workload,
    pub is_contended: bool,
}

impl Load {
    pub fn mean(&self) -> Demand {
        Demand::mean(&self.demands, &self.weights)
    }

    /// The throughput that the machines allow, if no transaction waits for another.
    pub fn ceiling(&self) -> f64 {
        self.mean().ceiling(self.coordinator_cores, MOST_CLIENTS)
    }

    /// It begins with enough clients to fill a machine, and takes fewer for as long as that helps.
    pub async fn peak(&mut self, database: &mut impl Database) -> Result<Peak> {
        let mean = self.mean();
        let needs_more =
            mean.ceiling(self.coordinator_cores, USUAL_CLIENTS * 3 / 4) < mean.capacity(self.coordinator_cores);
        let (mut clients, mut best) = (if needs_more { MOST_CLIENTS } else { USUAL_CLIENTS }, Peak::default());
        while let Some(workload) = self.run(database, clients, "").await? {
            let peak = self.judge(workload, clients);
            if peak.tps <= best.tps {
                break;
            }
            (best, clients) =
                (Peak { is_contended: peak.is_contended || best.is_contended, ..peak.clone() }, clients / 4);
            if !peak.is_contended || clients < FEWEST_CLIENTS {
                break;
            }
        }
        Ok(best)
    }

    /// What `clients` would reach, from one short run with as many of them as that has room for.
    pub async fn glance(&mut self, database: &mut impl Database, clients: u32) -> Result<f64> {
        self.brevity = 6.0;
        let room = (self.transactions() / 2.0) as u32;
        let workload = self.run(database, room.clamp(4 * FEWEST_CLIENTS, USUAL_CLIENTS).min(clients), "").await?;
        Ok(workload.map_or(0.0, |workload| self.judge(workload, clients).tps))
    }

    fn transactions(&self) -> f64 {
        (EFFORT / self.usual_effort).min(MOST_EFFORT / self.mean().effort) / self.brevity
    }

    pub async fn p99(&mut self, database: &mut impl Database, clients: u32, rate: f64) -> Result<Option<f64>> {
        Ok(self.run(database, clients, &format!(" -R {rate}")).await?.map(|workload| workload.all.latency_ms.p99))
    }

    /// `None` if no transaction can run.
    async fn run(&mut self, database: &mut impl Database, clients: u32, flags: &str) -> Result<Option<Workload>> {
        self.runs += 1;
        while self.weights.iter().any(|weight| *weight > 0.0) {
            let each = (self.transactions() / f64::from(clients)).max(2.0) as u32;
            let file = |(at, weight): (usize, &f64)| format!(" -f {}@{}", script_name(at), (weight * 1e6).ceil());
            let files: String = self.weights.iter().enumerate().map(file).collect();
            let (seed, counter) = (self.runs, self.runs * 20_000);
            let command = format!(
                "\\workload{files} -c {clients} -t {each} --connected --continue-on-error --max-tries 10 --seed {seed} -D {COUNTER}={counter}{flags}"
            );
            let mut outcome = database.run(&command, Keep::NOTHING).await?;
            let Some(error) = outcome.error else {
                return Ok(outcome.records.pop().and_then(|record| Some(*record.workload?)));
            };
            let is_named =
                |at: &usize| error.detail.as_ref().is_some_and(|it| it.contains(&format!("In {},", script_name(*at))));
            let is_unfinished = |at: &usize| error.message.contains(&format!("script {} ", script_name(*at)));
            let Some(culprit) =
                (0..self.weights.len()).find(|at| self.weights[*at] > 0.0 && (is_named(at) || is_unfinished(at)))
            else {
                return Err(Stop::Refused(format!("the workload could not be run: {}", error.message)));
            };
            self.weights[culprit] = 0.0;
            self.failures.push((culprit, error));
        }
        Ok(None)
    }

    /// A short run errs in two ways, and both are corrected: clients idle at its end, and it draws a rare transaction
    /// too often or not at all.
    fn judge(&self, workload: Workload, clients: u32) -> Peak {
        let Workload { all, errors, duration_s, .. } = &workload;
        // A duplicate key comes of the drawn values. A layout that cannot see it must not gain by that.
        let in_data: u64 = errors.iter().filter(|error| is_in_data(&error.sqlstate)).map(|error| error.count).sum();
        let (done, wasted) = ((all.transactions + in_data) as f64, (all.failed - in_data) as f64);
        let locked: f64 = workload.waits.iter().filter(|wait| wait.kind == WaitKind::Lock).map(|wait| wait.share).sum();
        let is_contended = wasted + all.retries as f64 > CONTENDED * done || locked > 2.0 * CONTENDED;
        let busiest = workload.machines.iter().map(|machine| machine.busy.max(machine.link_busy)).fold(0.0, f64::max);
        let occupied = (done + wasted) * all.latency_ms.mean / 1000.0 / (f64::from(clients) * duration_s);
        // The time of those that failed is not known.
        let used = if wasted > 0.02 * done { 1.0 } else { busiest.max(occupied).min(1.0) };
        let drawn: Vec<_> =
            workload.scripts.iter().map(|it| (it.outcomes.transactions + it.outcomes.failed) as f64).collect();
        let ceiling = |weights| Demand::mean(&self.demands, weights).ceiling(self.coordinator_cores, clients);
        let tps = done / (duration_s * used).max(1e-9) * ceiling(&self.weights) / ceiling(&drawn);
        Peak { tps, workload, is_contended }
    }
}
