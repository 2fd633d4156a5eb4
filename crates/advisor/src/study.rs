//! What is learnt on one machine, before any layout is tried.

use std::collections::BTreeSet;

use fanin_model::{ErrorReport, Record};

use crate::advice::{NotRun, Statement};
use crate::database::value;
use crate::schema::{Column, Families, Schema};
use crate::script::{Parts, take_apart};
use crate::search::spread::Spreads;
use crate::search::{self, Use};
use crate::trial::baseline::{Baseline, Row};
use crate::trial::load::{Load, MOST_CLIENTS, Peak};
use crate::workload::{self, Workload};
use crate::{Database, Keep, Listener, Question, Result, Stop, sql};

pub struct Study {
    pub parts: Parts,
    pub schema: Schema,
    pub workload: Workload,
    pub baseline: Baseline,
    /// The transactions that take the most time first.
    pub rows: Vec<Row>,
    pub families: Families,
    pub keys: BTreeSet<Column>,
    pub spreads: Spreads,
    pub load: Load,
    pub peak: Peak,
}

impl Study {
    /// Leaves a checkpoint of the database as its script made it.
    pub async fn run(database: &mut impl Database, question: &Question, listener: &mut impl Listener) -> Result<Study> {
        let (parts, mut entries) = (take_apart(&question.database), Vec::new());
        for file in &question.workload {
            let missing = || Stop::Refused(format!("{} is no file, and no \\script has that name", file.name));
            let text = file.text.as_ref().or(parts.scripts.get(&file.name)).ok_or_else(missing)?;
            entries.extend(workload::read(&file.name, text, file.weight)?);
        }
        listener.progress("Loading the database", 0.0);
        let schema = load_database(database, &parts.database).await?;
        listener.progress("Running the workload on one machine", 0.02);
        let mut workload = Workload::prepare(database, &schema, entries).await?;
        let preparation = format!("{}SET max_connections = {MOST_CLIENTS};", workload.definitions());
        if let Some(error) = database.run(&preparation, Keep::NOTHING).await?.error {
            return Err(Stop::Refused(error.message));
        } else if !database.checkpoint().await? {
            return Err(Stop::Refused("the database's script ends inside a transaction; it needs a COMMIT".into()));
        }

        let baseline = Baseline::run(database, &workload.transactions).await?;
        let all = 0..workload.transactions.len();
        let weight = |at| if baseline.samples_of(at).next().is_some() { workload.transactions[at].share } else { 0.0 };
        let cores = value(database, "SHOW fanin.cores").await?.and_then(|cores| cores.parse().ok());
        let (weights, demands) =
            (all.clone().map(weight).collect(), all.clone().map(|at| baseline.demand(at)).collect());
        let mut load = Load {
            weights,
            demands,
            coordinator_cores: cores.unwrap_or(1.0),
            usual_effort: 1.0,
            brevity: 1.0,
            failures: Vec::new(),
            runs: 0,
        };
        load.usual_effort = load.mean().effort.max(1.0);
        let peak = load.peak(database).await?;
        note_failures(&mut workload, &baseline, &std::mem::take(&mut load.failures), &load.weights)?;

        let mut order: Vec<_> = all.filter(|at| load.weights[*at] > 0.0).collect();
        let time = |at: &usize| load.weights[*at] * load.demands[*at].elapsed_ms;
        order.sort_by(|a, b| time(b).total_cmp(&time(a)));
        let rows = order.into_iter().flat_map(|at| baseline.rows(at, &schema)).collect();
        let (families, keys, spreads) = (baseline.families(&schema), BTreeSet::new(), Spreads::default());
        let mut study = Study { parts, schema, workload, baseline, rows, families, keys, spreads, load, peak };
        study.keys = search::keys(&study.schema, &study.uses());
        database.restore().await?;
        for key in &study.keys {
            study.spreads.count(database, &study.schema, *key).await?;
        }
        Ok(study)
    }

    pub fn record(&self, row: &Row) -> &Record {
        &self.baseline.samples[row.sample].records[row.step]
    }

    pub fn uses(&self) -> Vec<Use<'_>> {
        let scale = |row: &Row| row.mean_ms / self.record(row).elapsed_ms.max(1e-6);
        self.rows
            .iter()
            .map(|row| Use {
                access: &row.access,
                weight: self.load.weights[row.transaction] * row.runs,
                scale: scale(row),
            })
            .collect()
    }

    pub fn statements(&self) -> Vec<Statement> {
        let time = |row: &Row| self.load.weights[row.transaction] * row.runs * row.mean_ms;
        let total: f64 = self.rows.iter().map(time).sum();
        let statement = |(id, row): (usize, &Row)| Statement {
            id,
            transaction: self.workload.transactions[row.transaction].name.clone(),
            sql: sql::on_one_line(&self.record(row).sql),
            share: self.load.weights[row.transaction],
            time_share: time(row) / total.max(f64::MIN_POSITIVE),
        };
        self.rows.iter().enumerate().map(statement).collect()
    }

    pub fn is_scaled(&self) -> bool {
        self.rows.iter().any(|row| self.record(row).scaled)
    }
}

async fn load_database(database: &mut impl Database, script: &str) -> Result<Schema> {
    if let Some(error) = database.run(script, Keep::NOTHING).await?.error {
        return Err(Stop::Script(error));
    }
    database.run("ANALYZE", Keep::NOTHING).await?;
    let tables = database.tables().await?;
    Err(Stop::Refused(
        match tables.iter().find(|table| table.distribution.is_some() || table.depth > 0 && table.server.is_some()) {
            Some(table) => format!(
                "{} is on a server already; give the database as one machine has it, and any layout as calls in the script itself",
                table.sql
            ),
            None if tables.iter().any(|table| table.is_distributable) => return Ok(Schema::new(tables)),
            None => "the database has no table that could be distributed".into(),
        },
    ))
}

/// `refused` are those that ran alone, but not among other clients.
fn note_failures(
    workload: &mut Workload,
    baseline: &Baseline,
    refused: &[(usize, ErrorReport)],
    weights: &[f64],
) -> Result<()> {
    for (at, transaction) in workload.transactions.iter().enumerate().filter(|(at, _)| weights[*at] == 0.0) {
        let whole =
            || baseline.samples_of(at).next().map_or(String::new(), |(_, sample)| sample.statements.join("\n; "));
        let failure = refused.iter().find(|(culprit, _)| *culprit == at).map(|(_, error)| (whole(), error.clone()));
        let (sql, error) = failure.or_else(|| baseline.failures.get(&at).cloned()).unwrap_or_default();
        let (name, share, sql) = (transaction.name.clone(), transaction.share, sql::on_one_line(&sql));
        workload.not_run.push(NotRun {
            transaction: name,
            sql,
            share,
            sqlstate: Some(error.sqlstate),
            reason: error.message,
        });
    }
    workload.not_run.sort_by(|a, b| b.share.total_cmp(&a.share));
    match workload
        .not_run
        .iter()
        .min_by_key(|it| it.sqlstate.is_none())
        .filter(|_| weights.iter().all(|weight| *weight == 0.0))
    {
        Some(first) => {
            Err(Stop::Refused(format!("none of the workload can be run; for {}, {}", first.transaction, first.reason)))
        }
        None if weights.is_empty() => Err(Stop::Refused("the workload has no query and no write".into())),
        None => Ok(()),
    }
}
