//! Runs the baseline's statements on the layout that the database has now, one at a time.

use std::collections::{BTreeMap, BTreeSet};

use fanin_model::{ErrorReport, Record};

use super::baseline::{Baseline, Row};
use super::measure::{self, Demand};
use crate::database::is_in_data;
use crate::layout::Place;
use crate::{Database, Keep, Result};

/// A transaction that takes this much effort is so slow that one sample tells enough.
const HOPELESS: f64 = 2000.0;

pub struct Replay {
    /// By transaction.
    pub demands: Vec<Demand>,
    /// By transaction: the number of machines that each of its samples wrote to.
    pub machines_written: Vec<Vec<usize>>,
    /// The transactions that cannot run here.
    pub failures: BTreeMap<usize, ErrorReport>,
    /// By row.
    pub records: Vec<Result<Record, ErrorReport>>,
}

impl Replay {
    /// Transactions without weight are left out.
    pub async fn run(
        database: &mut impl Database,
        baseline: &Baseline,
        rows: &[Row],
        weights: &[f64],
        places: &[Place],
    ) -> Result<Replay> {
        let (mut demands, mut errors) = (vec![Vec::<Demand>::new(); weights.len()], BTreeMap::new());
        let mut machines_written = vec![Vec::new(); weights.len()];
        let mut records = vec![Err(ErrorReport::default()); rows.len()];
        for (at, sample) in baseline.samples.iter().enumerate().filter(|(_, sample)| weights[sample.transaction] > 0.0)
        {
            let is_hopeless = demands[sample.transaction].iter().any(|demand| demand.effort > HOPELESS);
            if is_hopeless && rows.iter().all(|row| row.sample != at) {
                continue;
            }
            let outcome = database.run(&sample.statements.join("\n;\n"), Keep::PLANS).await?;
            for (record, row) in records.iter_mut().zip(rows).filter(|(_, row)| row.sample == at) {
                *record =
                    outcome.records.get(row.step).cloned().ok_or_else(|| outcome.error.clone().unwrap_or_default());
            }
            if let Some(error) = outcome.error {
                database.run("ROLLBACK", Keep::NOTHING).await?;
                errors.insert(sample.transaction, error);
                continue;
            }
            demands[sample.transaction].push(sample.demand(&outcome.records));
            let own = rows.iter().filter(|row| row.transaction == sample.transaction);
            let is_local = own.flat_map(|row| &row.access.written_tables).any(|table| places[*table].key().is_none());
            let writes = outcome
                .records
                .iter()
                .filter(|record| matches!(&*record.command, "INSERT" | "UPDATE" | "DELETE" | "MERGE"));
            let servers: BTreeSet<_> = writes.flat_map(measure::servers).collect();
            machines_written[sample.transaction].push(servers.len() + usize::from(is_local));
        }
        errors.retain(|transaction, error| demands[*transaction].is_empty() || !is_in_data(&error.sqlstate));
        let demands = demands.iter().map(|all| Demand::mean(all, &vec![1.0; all.len()])).collect();
        Ok(Replay { demands, machines_written, failures: errors, records })
    }
}
