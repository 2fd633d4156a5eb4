//! Runs a script on the engine, without running its set-up again where the script allows that.
//!
//! The run must not be able to tell. The set-up is kept only if all that the rest has done since can be undone.
//! A set-up that includes files is always kept: every run starts from a checkpoint that was taken after it.

use fanin_model::Clock;
use js_sys::{Array, Function};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::AbortSignal;

use super::Scenario;
use super::glue::{self, RawRecord, Rejection};
use fanin_course::script::{Outline, end_of_includes};

#[derive(Clone, PartialEq)]
pub struct Request {
    pub scenario: Scenario,
    /// The addresses, other than the page's own, that the user has agreed to contact.
    pub allowed_urls: Vec<String>,
}

impl Request {
    /// The request for only what is above `-- @keep` or ends with the last `\i`, if that can be kept.
    pub fn setup(&self) -> Option<Request> {
        self.split().map(|(setup, _)| setup)
    }

    /// The set-up and the rest. Each keeps its line numbers, so that errors keep their place.
    fn split(&self) -> Option<(Request, String)> {
        let script = &self.scenario.script;
        let included = end_of_includes(script);
        let (setup, rest) = script.split_at(Outline::of(script).keep.max(included)?);
        // Scripts that differ only in their opening comments share their data.
        let comments = setup.split_inclusive('\n').take_while(|line| line.starts_with("--"));
        let (heading, statements) = setup.split_at(comments.map(str::len).sum());
        let mut request = self.clone();
        request.scenario.script = blanked(heading) + statements;
        // Only a checkpoint undoes a psql command, so one in the rest would leak into the next run.
        (included.is_some() || !rest.contains('\\')).then(|| (request, blanked(setup) + rest))
    }
}

#[derive(Default)]
pub struct Session {
    /// The set-up whose data the engine holds, and its records.
    kept: Option<(Request, Vec<JsValue>)>,
}

impl Session {
    pub async fn run(
        &mut self,
        request: &Request,
        signal: &AbortSignal,
        on_progress: &Function,
        on_loading: &dyn Fn(Option<&Request>),
    ) -> Result<Vec<RawRecord>, Rejection> {
        let run = async |sql: &str| {
            Ok::<_, JsValue>(glue::run_script(sql, signal, on_progress).await?.unchecked_into::<Array>().to_vec())
        };
        let Scenario { script, clock, seed } = &request.scenario;
        let start = async || glue::open_session(*clock == Clock::Virtual, request.allowed_urls.clone(), *seed).await;
        let is_stale = glue::take_new_files();
        let kept = self.kept.take().filter(|_| !is_stale);
        let Some((setup, rest)) = request.split() else {
            start().await?;
            return Ok(raw(&run(script).await?));
        };
        let has_checkpoint = end_of_includes(script).is_some();
        let kept = kept.filter(|(kept, _)| *kept == setup);
        let mut is_restored = has_checkpoint && kept.is_some() && glue::restore(false).await?.is_truthy();
        let earlier = match kept {
            Some((_, records)) if is_restored => records,
            Some((_, records)) if !has_checkpoint => {
                if *clock == Clock::Virtual {
                    glue::dismiss_workers().await?;
                }
                // Not under the signal: a cancel here would cost the data.
                let never = web_sys::AbortController::new()?.signal();
                glue::run_script(&settings_of(&raw(&records)), &never, on_progress).await?;
                records
            }
            _ => {
                on_loading(Some(&setup));
                start().await?;
                let records = run(&setup.scenario.script).await;
                on_loading(None);
                is_restored = has_checkpoint && records.is_ok() && glue::restore(true).await?.is_truthy();
                records?
            }
        };
        let result = run(&rest).await;
        let completed = match &result {
            Ok(records) => Some(records.clone()),
            Err(error) => survivors(error.unchecked_ref(), script),
        };
        let is_unchanged = completed.is_some_and(|records| raw(&records).iter().all(changes_no_data));
        let setup_records = raw(&earlier);
        let is_restorable = setup_records.iter().all(|record| can_be_kept(record, *clock));
        if is_restored || is_unchanged && is_restorable && !leaves_transaction_open(&setup_records) {
            self.kept = Some((setup, earlier.clone()));
        }
        Ok(raw(&[earlier, result?].concat()))
    }

    /// Runs the script from a byte offset on, in the database that its failure left.
    pub async fn carry_on(
        &mut self,
        request: &Request,
        offset: usize,
        signal: &AbortSignal,
        on_progress: &Function,
    ) -> Result<Vec<RawRecord>, Rejection> {
        self.kept = None;
        let (done, rest) = request.scenario.script.split_at(offset);
        let records = glue::run_script(&(blanked(done) + rest), signal, on_progress).await?;
        Ok(raw(&records.unchecked_into::<Array>().to_vec()))
    }
}

/// Only the line ends of a text.
fn blanked(text: &str) -> String {
    "\n".repeat(text.matches('\n').count())
}

/// Statements that put the settings back as these records left them.
fn settings_of(records: &[RawRecord]) -> String {
    let settings = records.iter().filter(|record| matches!(record.command().as_str(), "SET" | "RESET"));
    settings.fold("RESET ALL;".to_owned(), |script, record| format!("{script}\n{}\n;", record.sql()))
}

/// The statements that succeeded before a failure, if the engine is as they left it.
fn survivors(rejection: &Rejection, script: &str) -> Option<Vec<JsValue>> {
    // An engine that was lost says so, and has no record of the statement.
    let is_lost = rejection.record().is_undefined() && rejection.detail().is_some();
    // A shard that was cut off is loaded again by the next statement, against that statement's timeout.
    rejection.records().filter(|_| !is_lost && !script.to_ascii_lowercase().contains("statement_timeout"))
}

fn changes_no_data(record: &RawRecord) -> bool {
    match record.command().as_str() {
        "SET" | "RESET" | "SHOW" => true,
        // The query of `\gset` has no columns, and sets variables.
        "SELECT" | "EXPLAIN" => record.columns().length() > 0 && record.has_effects().is_none(),
        _ => false,
    }
}

/// Whether the engine can be put back as this statement of the set-up left it. `settings_of` does not know what a
/// transaction undid, and the statement's workers would be dismissed with those of the rest.
fn can_be_kept(record: &RawRecord, clock: Clock) -> bool {
    record.command() != "ROLLBACK" && (clock == Clock::Real || !glue::had_workers(record))
}

/// The rest could spoil it with an error, and its shards would remember that they had been sent START.
fn leaves_transaction_open(records: &[RawRecord]) -> bool {
    let commands = records.iter().rev().map(RawRecord::command);
    commands.take_while(|command| command != "COMMIT").any(|command| command == "BEGIN")
}

pub fn raw(records: &[JsValue]) -> Vec<RawRecord> {
    records.iter().cloned().map(JsCast::unchecked_into).collect()
}
