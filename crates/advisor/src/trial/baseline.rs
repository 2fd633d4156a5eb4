//! Runs each transaction a few times on one machine. Every layout is then given the very same statements.

use std::collections::{BTreeMap, BTreeSet};

use fanin_model::{ErrorReport, Record};
use fanin_pgbench::{Action, State};
use fanin_syntax::lexer::is_word_part;

use super::measure::Demand;
use crate::database::value;
use crate::schema::{Families, Schema};
use crate::search::access::Access;
use crate::workload::{COUNTER, Transaction};
use crate::{Database, Keep, Result, sql};

/// A transaction gets more samples, up to the most, the more of the time it takes.
const FEWEST_SAMPLES: usize = 4;
const MOST_SAMPLES: usize = 24;

pub struct Sample {
    pub transaction: usize,
    pub statements: Vec<String>,
    /// Of its statements on one machine.
    pub records: Vec<Record>,
    pub sleep_ms: f64,
}

/// A row of the grid.
pub struct Row {
    pub transaction: usize,
    /// The run that stands for it, which has the median time.
    pub sample: usize,
    pub step: usize,
    pub access: Access,
    /// For each run of its transaction.
    pub runs: f64,
    pub mean_ms: f64,
}

#[derive(Default)]
pub struct Baseline {
    /// In the order in which they ran, and only those that succeeded.
    pub samples: Vec<Sample>,
    /// By transaction: the last statement that failed.
    pub failures: BTreeMap<usize, (String, ErrorReport)>,
    tries: u64,
}

impl Baseline {
    pub async fn run(database: &mut impl Database, transactions: &[Transaction]) -> Result<Baseline> {
        let (mut baseline, variables) = (Baseline::default(), variables(database, transactions).await?);
        for (at, transaction) in transactions.iter().enumerate() {
            baseline.sample(database, (at, transaction), &variables, FEWEST_SAMPLES).await?;
        }
        let time = |(at, it): (usize, &Transaction)| it.share * baseline.demand(at).elapsed_ms;
        let times: Vec<_> = transactions.iter().enumerate().map(time).collect();
        for (at, transaction) in transactions.iter().enumerate() {
            let wanted = (4.0 * MOST_SAMPLES as f64 * times[at] / times.iter().sum::<f64>()) as usize;
            // One that has always failed may only have had bad luck with its values.
            let wanted = if baseline.samples_of(at).next().is_none() { MOST_SAMPLES } else { wanted.min(MOST_SAMPLES) };
            baseline.sample(database, (at, transaction), &variables, wanted.saturating_sub(FEWEST_SAMPLES)).await?;
        }
        Ok(baseline)
    }

    async fn sample(
        &mut self,
        database: &mut impl Database,
        (at, transaction): (usize, &Transaction),
        variables: &[(String, String)],
        count: usize,
    ) -> Result<()> {
        for _ in 0..count {
            self.tries += 1;
            let mut state = State::new(self.tries);
            // They are what pgbench gives a client. Each try is another client, with new keys of its own.
            let (client, counter) = (self.tries % 64, self.tries / 64 * 100);
            let automatic =
                [("client_id", client), ("default_seed", 0), ("random_seed", 0), ("scale", 1), (COUNTER, counter)];
            automatic.iter().for_each(|(name, value)| state.set(name, &value.to_string()));
            variables.iter().for_each(|(name, value)| state.set(name, value));
            let mut sample = Sample { transaction: at, statements: Vec::new(), records: Vec::new(), sleep_ms: 0.0 };
            let failure = step_through(database, transaction, state, &mut sample).await?;
            database.run("ROLLBACK", Keep::NOTHING).await?;
            match failure {
                Some(error) => _ = self.failures.insert(at, (sample.statements.pop().unwrap_or_default(), error)),
                None => self.samples.push(sample),
            }
        }
        Ok(())
    }

    pub fn samples_of(&self, transaction: usize) -> impl Iterator<Item = (usize, &Sample)> {
        self.samples.iter().enumerate().filter(move |(_, sample)| sample.transaction == transaction)
    }

    pub fn demand(&self, transaction: usize) -> Demand {
        let demands: Vec<_> = self.samples_of(transaction).map(|(_, sample)| sample.demand(&sample.records)).collect();
        Demand::mean(&demands, &vec![1.0; demands.len()])
    }

    /// One for each shape of query or write in a transaction.
    pub fn rows(&self, transaction: usize, schema: &Schema) -> Vec<Row> {
        let mut shapes = Vec::<(String, Vec<_>)>::new();
        for (at, sample) in self.samples_of(transaction) {
            for (step, record) in sample.records.iter().enumerate().filter(|(_, record)| sql::is_query(&record.sql)) {
                let (shape, run) = (sql::shape(&record.sql), (record.elapsed_ms, at, step));
                match shapes.iter_mut().find(|(known, _)| *known == shape) {
                    Some((_, runs)) => runs.push(run),
                    None => shapes.push((shape, vec![run])),
                }
            }
        }
        let row = |(_, mut runs): (String, Vec<(f64, usize, usize)>)| {
            runs.sort_by(|a, b| a.0.total_cmp(&b.0));
            let ((_, sample, step), count) = (runs[runs.len() / 2], runs.len() as f64);
            let access = Access::of(&self.samples[sample].records[step], schema);
            let mean_ms = runs.iter().map(|run| run.0).sum::<f64>() / count;
            Row {
                transaction,
                sample,
                step,
                access,
                runs: count / self.samples_of(transaction).count() as f64,
                mean_ms,
            }
        };
        shapes.into_iter().map(row).collect()
    }

    /// The schema's families, joined by the columns that the workload joins, or gives one value in every run.
    pub fn families(&self, schema: &Schema) -> Families {
        let (mut families, mut constants) = (schema.families(), BTreeMap::<_, BTreeMap<usize, String>>::new());
        for (at, sample) in self.samples.iter().enumerate() {
            for access in sample.records.iter().map(|record| Access::of(record, schema)) {
                access.joins.iter().for_each(|[a, b]| families.unite(a.1, b.1));
                for (column, value) in access.scans.into_iter().flat_map(|scan| scan.equal) {
                    constants.entry((sample.transaction, column)).or_default().entry(at).or_insert(value);
                }
            }
        }
        let mut first = BTreeMap::new();
        for ((_, column), values) in constants.iter().filter(|(_, it)| it.len() >= FEWEST_SAMPLES) {
            if values.values().collect::<BTreeSet<_>>().len() > 1 {
                families.unite(*first.entry(values).or_insert(*column), *column);
            }
        }
        families
    }
}

impl Sample {
    pub fn demand(&self, records: &[Record]) -> Demand {
        let mut demand = Demand { elapsed_ms: self.sleep_ms, ..Demand::default() };
        records.iter().for_each(|record| demand.add(&Demand::of(record), 1.0));
        demand
    }
}

/// The psql variables that the scripts name, which a workload's clients see too.
async fn variables(database: &mut impl Database, transactions: &[Transaction]) -> Result<Vec<(String, String)>> {
    let named = transactions.iter().flat_map(|transaction| transaction.text.split(':').skip(1));
    let names: BTreeSet<_> = named.filter_map(|after| after.split(|c| !is_word_part(c)).next()).collect();
    let mut variables = Vec::new();
    for name in names.into_iter().filter(|name| name.starts_with(char::is_alphabetic) && !name.starts_with("fanin_")) {
        variables.extend(value(database, &format!("SELECT :'{name}'")).await?.map(|value| (name.to_owned(), value)));
    }
    Ok(variables)
}

/// Does what a client of pgbench does, and gives the error that stopped it.
async fn step_through(
    database: &mut impl Database,
    transaction: &Transaction,
    mut state: State,
    sample: &mut Sample,
) -> Result<Option<ErrorReport>> {
    let failure = |message| Ok(Some(ErrorReport { sqlstate: "22000".into(), message, ..ErrorReport::default() }));
    let mut place = 0;
    loop {
        let (sql, capture) = match state.step(&transaction.script, &mut place) {
            Err(flaw) => return failure(format!("line {}: {}", flaw.line, flaw.message)),
            Ok(None) => return Ok(None),
            Ok(Some(Action::Sleep(length))) => {
                sample.sleep_ms += 1000.0 * length.as_secs_f64();
                continue;
            }
            Ok(Some(Action::Send { sql, capture, .. })) => (sql, capture),
        };
        let mut outcome = database.run(&sql, Keep::PLANS).await?;
        sample.statements.push(sql);
        let Some(record) = outcome.records.pop().filter(|_| outcome.error.is_none()) else { return Ok(outcome.error) };
        if let Some(capture) = capture {
            if capture.wants_one_row && record.rows.len() != 1 {
                return failure(format!("\\gset expected one row, and got {}", record.row_count));
            }
            for (column, value) in record.columns.iter().zip(record.rows.last().into_iter().flatten()) {
                state.set(&format!("{}{}", capture.prefix, column.name), value.as_deref().unwrap_or_default());
            }
        }
        sample.records.push(record);
    }
}
