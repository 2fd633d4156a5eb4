//! The order of the work, which gives a first answer early and then betters it.

use fanin_model::Record;
use fanin_model::format::number;
use fanin_syntax::psql::{include_line, needs_more};
use fanin_syntax::quote_literal;

use crate::advice::{Advice, Layout, Scale};
use crate::findings::verdict::{self, Reasons};
use crate::layout::Candidate;
use crate::search::Search;
use crate::search::estimate::Estimator;
use crate::study::Study;
use crate::tried::Tried;
use crate::{Database, Question, Result};

/// So many proposals are built, and so many sharded layouts are shown beside the user's own.
const MOST_BUILT: usize = 7;
const MOST_SHOWN: usize = 3;
const SCALES: [u32; 6] = [2, 4, 8, 16, 32, 64];

/// Is told how the work goes. Each method may be left out.
pub trait Listener {
    /// `done` is from 0 to 1.
    fn progress(&mut self, _step: &str, _done: f64) {}

    /// The advice so far.
    fn advice(&mut self, _advice: &Advice) {}

    /// The run behind a cell, by the ids of its layout and its statement. It comes before the advice that has the cell.
    fn record(&mut self, _layout: usize, _statement: usize, _record: &Record) {}
}

impl Listener for () {}

/// Compares layouts of a database on its workload. The same question always gets the same advice.
pub async fn advise(database: &mut impl Database, question: &Question, listener: &mut impl Listener) -> Result<Advice> {
    question.check()?;
    let study = Study::run(database, question, listener).await?;
    study.rows.iter().enumerate().for_each(|(at, row)| listener.record(0, at, study.record(row)));
    let (tried, opening) = (vec![Tried::one_machine(&study)], opening(question, &study));
    let mut comparison = Comparison {
        database,
        listener,
        question,
        study: &study,
        tried,
        opening,
        rate: question.rate,
        is_ranked: false,
    };
    comparison.try_layouts().await?;
    comparison.is_ranked = true;
    comparison.publish();
    comparison.take_latencies().await?;
    comparison.scale().await?;
    Ok(Advice { is_complete: true, ..comparison.advice() })
}

struct Comparison<'a, D, L> {
    database: &'a mut D,
    listener: &'a mut L,
    question: &'a Question,
    study: &'a Study,
    /// By id.
    tried: Vec<Tried>,
    opening: String,
    rate: Option<f64>,
    is_ranked: bool,
}

impl<D: Database, L: Listener> Comparison<'_, D, L> {
    async fn try_layouts(&mut self) -> Result<()> {
        let (study, cluster, uses) = (self.study, &self.question.cluster, self.study.uses());
        let estimator = Estimator { schema: &study.schema, spreads: &study.spreads, cluster };
        let search = Search { estimator, uses: &uses, families: &study.families, keys: &study.keys };
        if !study.parts.layout.is_empty() {
            let written = study.parts.layout.clone();
            self.try_layout(Candidate { name: "Your layout".into(), written, ..Candidate::default() }, 0.05).await?;
        }
        for (number, candidate) in search.propose().into_iter().take(MOST_BUILT).enumerate() {
            self.try_layout(candidate, 0.05 + 0.25 * number as f64 / MOST_BUILT as f64).await?;
        }
        // What the best proposals' slow statements ask for.
        let best: Vec<_> = self
            .ranked()
            .iter()
            .map(|layout| layout.id)
            .filter(|id| !self.tried[*id].candidate.core.is_empty())
            .collect();
        for (place, id) in best.into_iter().enumerate() {
            let Tried { candidate, wanted_copy, .. } = &self.tried[id];
            let copy = wanted_copy.filter(|_| place < 2).and_then(|table| search.with_copy_of(table, candidate));
            for variant in [search.with_largest_key_alone(candidate), copy].into_iter().flatten() {
                self.try_layout(variant, 0.3).await?;
            }
        }
        Ok(())
    }

    async fn try_layout(&mut self, candidate: Candidate, done: f64) -> Result<()> {
        let (study, cluster) = (self.study, &self.question.cluster);
        let calls = |candidate: &Candidate| candidate.calls(&study.schema, cluster, cluster.shards);
        if let Some(same) = self.tried.iter_mut().skip(1).find(|known| calls(&known.candidate) == calls(&candidate)) {
            (same.layout.name, same.candidate) = (candidate.name.clone(), candidate);
            return Ok(());
        }
        self.listener.progress(&format!("Trying: {}", candidate.name), done);
        let is_rival = |layout: &Layout| !layout.is_one_machine() && layout.failing_share == 0.0;
        let rivals: Vec<_> = self.ranked().into_iter().filter(is_rival).collect();
        let bar =
            (rivals.first().map_or(0.0, |best| best.tps), rivals.len() < MOST_SHOWN || !candidate.written.is_empty());
        let id = self.tried.len();
        if let Some((tried, records)) = Tried::run(self.database, study, cluster, candidate, id, bar).await? {
            records
                .iter()
                .enumerate()
                .for_each(|(at, record)| record.iter().for_each(|record| self.listener.record(id, at, record)));
            self.tried.push(tried);
            self.publish();
        }
        Ok(())
    }

    /// Without a stated rate, it is half of what both one machine and the best sharded layout can bear.
    async fn take_latencies(&mut self) -> Result<()> {
        let shown = self.ranked();
        let sharded = shown.iter().find(|layout| !layout.is_one_machine() && layout.tps > 0.0);
        let half = sharded.map_or(f64::MAX, |layout| layout.tps).min(self.study.peak.tps) / 2.0;
        let rate = *self.rate.get_or_insert(format!("{half:.1e}").parse().unwrap_or(half).max(0.001));
        for (number, layout) in shown.iter().enumerate().filter(|(_, layout)| layout.tps > rate) {
            let step = format!("At {} a second: {}", self::number(rate), layout.name);
            self.listener.progress(&step, 0.35 + 0.1 * number as f64 / shown.len() as f64);
            let tried = &mut self.tried[layout.id];
            tried.layout.p99_ms = tried.p99(self.database, self.study, &self.question.cluster, rate).await?;
        }
        self.publish();
        Ok(())
    }

    async fn scale(&mut self) -> Result<()> {
        let shown: Vec<_> = self.ranked().into_iter().filter(|layout| !layout.is_one_machine()).collect();
        let (study, cluster) = (self.study, &self.question.cluster);
        for (number, layout) in shown.iter().enumerate() {
            // A short run errs alike on any number of shards, so one on the stated number tells by how much.
            let stated = self.tried[layout.id].glance(self.database, study, cluster, cluster.shards).await?;
            let correction = stated.filter(|tps| *tps > 0.0).map_or(1.0, |tps| layout.tps / tps);
            for (step, shards) in SCALES.into_iter().enumerate() {
                let done = (number * SCALES.len() + step) as f64 / (shown.len() * SCALES.len()) as f64;
                self.listener.progress(&format!("On {shards} shards: {}", layout.name), 0.45 + 0.55 * done);
                let tried = &mut self.tried[layout.id];
                let tps = if shards == cluster.shards {
                    stated
                } else {
                    tried.glance(self.database, study, cluster, shards).await?
                };
                tried.layout.scaling.extend(tps.map(|tps| Scale { shards, tps: tps * correction }));
                self.publish();
            }
        }
        Ok(())
    }

    fn ranked(&self) -> Vec<Layout> {
        let mut layouts: Vec<_> = self.tried.iter().map(|tried| tried.layout.clone()).collect();
        verdict::rank(&mut layouts);
        let mut proposals = 0;
        layouts.retain(|layout| {
            proposals += usize::from(!layout.is_one_machine() && !layout.is_own);
            layout.is_one_machine() || layout.is_own || proposals <= MOST_SHOWN
        });
        layouts
    }

    fn publish(&mut self) {
        let advice = self.advice();
        self.listener.advice(&advice);
    }

    fn advice(&self) -> Advice {
        let (study, mut layouts) = (self.study, self.ranked());
        layouts.iter_mut().for_each(|layout| layout.script = format!("{}{}", self.opening, layout.sql));
        let notes = [
            (
                study.workload.has_drawn_values,
                "Parameters, and the keys of statements that come with few examples, were drawn from the data.",
            ),
            (
                study.is_scaled(),
                "Times and rows moved are scaled to the stated sizes. Skew, and waits for locks, are those of the samples.",
            ),
            (
                study.workload.has_loose_ends,
                "A BEGIN or COMMIT that belongs to no known transaction is left out. pg_stat_statements does not say which statements shared one.",
            ),
            (true, "All data is taken to be in memory, since the clock has no price for reading from a disk."),
        ];
        let mut advice = Advice {
            layouts,
            statements: study.statements(),
            column_names: study
                .schema
                .tables
                .iter()
                .flat_map(|table| &table.columns)
                .map(|it| it.name.clone())
                .collect(),
            not_run: study.workload.not_run.clone(),
            notes: notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()).collect(),
            cluster: self.question.cluster.clone(),
            rate: self.rate,
            is_ranked: self.is_ranked,
            label: study
                .rows
                .iter()
                .map(|row| study.record(row))
                .max_by_key(|record| record.scaled)
                .map_or("simulated".into(), Record::label),
            ..Advice::default()
        };
        let reasons = |layout: &Layout| Reasons {
            demand: &self.tried[layout.id].demand,
            is_contended: self.tried[layout.id].is_contended,
        };
        advice.recommendation = verdict::recommendation(&advice, reasons);
        advice
    }
}

/// What makes the database. A file is run only if that has not been done, so a layout's script can also follow it.
fn opening(Question { database, path, .. }: &Question, study: &Study) -> String {
    let (script, analysis) =
        (study.parts.database.trim_end(), if study.parts.ends_analysed { "" } else { "ANALYZE;\n" });
    let Some(path) = path.as_ref().filter(|_| database.ends_with(&study.parts.database)) else {
        return format!("{script}\n{}{analysis}\n", if needs_more(script) { ";\n" } else { "" });
    };
    let (table, include) = (quote_literal(&study.schema.tables[0].sql), include_line(path));
    format!("SELECT to_regclass({table}) IS NULL AS is_empty \\gset\n\\if :is_empty\n{include}\n\\endif\n{analysis}")
}
