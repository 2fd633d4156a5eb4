//! Counts transactions as they end. Nothing here grows with their number.

use std::time::Duration;

use fanin_model::Trace;
use fanin_model::workload::{
    Failures, Histogram, Outcomes, ScriptOutcomes, SlowTransaction, TimeShare, Wait, WaitKind, Workload,
};
use litemap::LiteMap;

use super::timeline;
use crate::runtime::milliseconds;
use crate::types::{Error, sort_by};

const SLOWEST_KEPT: usize = 8;
const STATEMENTS_KEPT: usize = 100;

/// One run of a script, with all its tries. Its times are the clock's own.
#[derive(Default)]
pub(super) struct Transaction {
    pub client: u32,
    pub script: usize,
    pub due: Duration,
    pub ended: Duration,
    pub tries: u32,
    pub is_skipped: bool,
    pub is_late: bool,
    pub error: Option<Error>,
    pub statements: Vec<(String, Duration, Duration)>,
    pub waits: Vec<Wait>,
    /// Each with the time of its end.
    pub traces: Vec<(Duration, Trace)>,
}

impl Transaction {
    pub fn add_statement(&mut self, sql: String, began: Duration, ended: Duration) {
        if self.statements.len() < STATEMENTS_KEPT {
            self.statements.push((sql, began, ended));
        }
    }

    fn latency(&self) -> Duration {
        self.ended - self.due
    }
}

#[derive(Clone, Default)]
struct Counts {
    outcomes: Outcomes,
    latencies: Histogram,
}

impl Counts {
    fn add(&mut self, transaction: &Transaction) {
        let outcomes = &mut self.outcomes;
        outcomes.retried += u64::from(transaction.tries > 1);
        outcomes.retries += u64::from(transaction.tries.saturating_sub(1));
        if transaction.is_skipped {
            outcomes.skipped += 1;
        } else if transaction.error.is_some() {
            outcomes.failed += 1;
        } else {
            outcomes.transactions += 1;
            outcomes.late += u64::from(transaction.is_late);
            self.latencies.add(milliseconds(transaction.latency()));
        }
    }

    fn outcomes(&self, seconds: f64) -> Outcomes {
        let tps = self.outcomes.transactions as f64 / seconds;
        Outcomes { tps, latency_ms: self.latencies.latency(), ..self.outcomes.clone() }
    }
}

#[derive(Default)]
pub(super) struct Tally {
    began: Duration,
    ended: Duration,
    all: Counts,
    scripts: Vec<(String, u32, Counts)>,
    /// The time of all transactions together, and its waits.
    total_ms: f64,
    waits: LiteMap<(WaitKind, String), f64>,
    /// Slowest first.
    slowest: Vec<Transaction>,
    workload: Workload,
}

impl Tally {
    pub fn new(scripts: &[(String, u32)], began: Duration) -> Tally {
        let scripts = scripts.iter().map(|(name, weight)| (name.clone(), *weight, Counts::default())).collect();
        Tally { began, ended: began, scripts, ..Tally::default() }
    }

    pub fn add(&mut self, transaction: Transaction) {
        self.all.add(&transaction);
        self.scripts[transaction.script].2.add(&transaction);
        (self.ended, self.total_ms) =
            (self.ended.max(transaction.ended), self.total_ms + milliseconds(transaction.latency()));
        for wait in &transaction.waits {
            *self.waits.entry((wait.kind, wait.place.clone())).or_default() += wait.ms;
        }
        if let Some(error) = &transaction.error {
            let (errors, sqlstate) = (&mut self.workload.errors, error.state.to_string());
            match errors.iter_mut().find(|known| known.sqlstate == sqlstate) {
                Some(known) => known.count += 1,
                None => errors.push(Failures { sqlstate, message: error.message.clone(), count: 1 }),
            }
        }
        let place = self.slowest.partition_point(|slow| slow.latency() >= transaction.latency());
        if place < SLOWEST_KEPT && !transaction.is_skipped {
            self.slowest.truncate(SLOWEST_KEPT - 1);
            self.slowest.insert(place, transaction);
        }
    }

    /// Its transaction counts as one that failed.
    pub fn add_stuck(&mut self, script: usize, awaited: Option<String>) {
        self.all.outcomes.failed += 1;
        self.scripts[script].2.outcomes.failed += 1;
        self.workload.stuck += 1;
        self.workload.stuck_on.get_or_insert(awaited.unwrap_or("a server that does not answer".into()));
    }

    pub fn finish(&mut self, deadline: Option<Duration>) -> Workload {
        let duration_s = (self.ended.max(deadline.unwrap_or_default()) - self.began).as_secs_f64().max(1e-9);
        let script = |(name, weight, counts): &(String, u32, Counts)| ScriptOutcomes {
            name: name.clone(),
            weight: *weight,
            outcomes: counts.outcomes(duration_s),
        };
        let share = |((kind, place), ms): (&(WaitKind, String), &f64)| TimeShare {
            kind: *kind,
            place: place.clone(),
            share: (ms / self.total_ms).min(1.0),
        };
        let slow = |it: Transaction| SlowTransaction {
            script: self.scripts[it.script].0.clone(),
            due_ms: milliseconds(it.due - self.began),
            ..timeline::draw(it)
        };
        let Outcomes { transactions, failed, skipped, .. } = self.all.outcomes;
        let lag_ms = self.waits.get(&(WaitKind::Client, String::new())).copied().unwrap_or(0.0);
        let mut workload = Workload {
            all: self.all.outcomes(duration_s),
            scripts: self.scripts.iter().map(script).collect(),
            duration_s,
            lag_ms: lag_ms / (transactions + failed + skipped).max(1) as f64,
            distribution: self.all.latencies.bars(),
            waits: self.waits.iter().map(share).collect(),
            slowest: std::mem::take(&mut self.slowest).into_iter().map(slow).collect(),
            ..std::mem::take(&mut self.workload)
        };
        sort_by(&mut workload.waits, |a, b| b.share.total_cmp(&a.share));
        sort_by(&mut workload.errors, |a, b| b.count.cmp(&a.count));
        workload
    }
}
