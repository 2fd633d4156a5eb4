//! One run at a time, and always the latest request: a dragged knob skips the values in between.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use fanin_model::{Clock, ErrorReport, Progress};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal};

use super::glue::{self, RawRecord, Rejection};
use super::outcome::Outcome;
use super::session::{Request, Session, raw};
use super::{Alert, Page, drafts};
use crate::run::Run;
use fanin_course::script::Outline;

/// How long an outdated run may go on. Short ones finish, so that the picture follows a drag.
const PATIENCE: Duration = Duration::from_millis(200);

/// A measured script is run this many times in all, unless that takes longer than the budget.
const MEASURED_RUNS: usize = 5;
const REPEAT_BUDGET_MS: f64 = 8000.0;

pub enum Job {
    /// With the pinned scenario, if that has yet to be run.
    Show {
        request: Request,
        pin: Option<Request>,
    },
    Each(Vec<Request>, OnEach),
}

/// Takes a request's place in the list, and its outcome or its error's message.
type OnEach = Box<dyn Fn(usize, Result<Outcome, String>)>;

impl Job {
    fn setup(&self) -> Option<Request> {
        match self {
            Job::Show { request, .. } => request.setup(),
            Job::Each(requests, _) => requests.first()?.setup(),
        }
    }
}

#[derive(Default)]
pub struct Runner {
    /// Taken while a run is under way.
    session: Cell<Option<Session>>,
    next: RefCell<Option<Job>>,
    current: RefCell<Option<AbortController>>,
    /// The set-up that is being loaded, which is not to be interrupted by a request that needs it too.
    loading: RefCell<Option<Request>>,
}

impl Runner {
    pub fn submit(self: Rc<Self>, page: Page, job: Job) {
        if matches!(job, Job::Show { .. }) && page.progress.with_untracked(Option::is_none) {
            page.progress.set(Some(Progress::default()));
        }
        self.next.replace(Some(job));
        if page.repeating.get_untracked() {
            self.current.borrow().iter().for_each(AbortController::abort);
        } else if self.current.borrow().is_some() {
            self.abort_when_outdated();
        } else if let Ok(controller) = AbortController::new() {
            self.current.replace(Some(controller));
            leptos::task::spawn_local(async move { self.drain(page).await });
        }
    }

    pub fn cancel(&self) {
        self.next.take();
        self.current.borrow().iter().for_each(AbortController::abort);
    }

    fn abort_when_outdated(self: Rc<Self>) {
        let outdated = self.current.borrow().clone();
        let check = move || {
            let Some(setup) = self.next.borrow().as_ref().map(Job::setup) else { return };
            if setup.is_some() && setup == *self.loading.borrow() {
                self.abort_when_outdated();
            } else {
                outdated.iter().for_each(AbortController::abort);
            }
        };
        set_timeout(check, PATIENCE);
    }

    async fn drain(&self, page: Page) {
        let mut session = self.session.take().unwrap_or_default();
        while let (Some(job), Ok(controller)) = (self.next.take(), AbortController::new()) {
            let signal = controller.signal();
            self.current.replace(Some(controller));
            match job {
                Job::Show { request, pin } => self.show(page, &mut session, request, pin, &signal).await,
                Job::Each(requests, on_each) => self.each(page, &mut session, requests, on_each, &signal).await,
            }
        }
        self.session.set(Some(session));
        self.current.take();
        page.progress.set(None);
    }

    async fn show(
        &self,
        page: Page,
        session: &mut Session,
        request: Request,
        pin: Option<Request>,
        signal: &AbortSignal,
    ) {
        page.progress.set(Some(Progress::default()));
        let on_progress = move |progress| page.progress.set(Some(progress));
        let (opened, script) = (page.opened.get_untracked(), request.scenario.script.clone());
        let set_unfinished = |is_unfinished| {
            if page.keeps_drafts() {
                drafts::set_unfinished(&script, is_unfinished);
            }
        };
        let mut fresh = Vec::new();
        let result = async {
            if let Some(pin) = pin {
                let baseline = Rc::new(self.run(session, pin.clone(), signal, on_progress).await?);
                page.baseline.set_value(Some(baseline.clone()));
                fresh.push((pin, baseline));
            }
            self.run(session, request.clone(), signal, on_progress).await
        };
        set_unfinished(true);
        let result = result.await;
        set_unfinished(signal.aborted());
        page.has_tables.set(page.opened.get_untracked() == opened);
        match result {
            _ if page.opened.get_untracked() != opened => {}
            Ok(outcome) => {
                page.show(outcome);
                fresh.extend(page.outcome.get_untracked().map(|outcome| (request, outcome)));
                if fresh.iter().all(is_worth_repeating) && !signal.aborted() && self.next.borrow().is_none() {
                    self.repeat(page, session, &fresh, signal).await;
                }
            }
            Err(_) if self.next.borrow().is_some() => {}
            Err(_) if signal.aborted() => page.alert.set(Some(Alert::Cancelled)),
            Err(rejection) => page.alert.set(Some(alert(&rejection))),
        }
    }

    /// The first run stays on screen meanwhile, and any other job takes over at once.
    async fn repeat(
        &self,
        page: Page,
        session: &mut Session,
        measured: &[(Request, Rc<Outcome>)],
        signal: &AbortSignal,
    ) {
        page.progress.set(None);
        page.repeating.set(true);
        let deadline = js_sys::Date::now() + REPEAT_BUDGET_MS;
        for (request, outcome) in (1..MEASURED_RUNS).flat_map(|_| measured) {
            match self.run(session, request.clone(), signal, drop).await {
                Ok(repeat) if !signal.aborted() => outcome.add_repeat(repeat),
                _ => break,
            }
            if js_sys::Date::now() > deadline {
                break;
            }
        }
        page.repeating.set(false);
        if page.choice.get_untracked().is_some() {
            page.redraw();
        }
    }

    async fn each(
        &self,
        page: Page,
        session: &mut Session,
        requests: Vec<Request>,
        on_each: OnEach,
        signal: &AbortSignal,
    ) {
        page.progress.set(None);
        page.sweeping.set(true);
        page.has_tables.set(false);
        for (index, request) in requests.into_iter().enumerate() {
            let outcome = self.run(session, request, signal, drop).await;
            if signal.aborted() || self.next.borrow().is_some() {
                break;
            }
            on_each(index, outcome.map_err(|rejection| rejection.message().unwrap_or_default()));
        }
        page.sweeping.set(false);
    }

    async fn run(
        &self,
        session: &mut Session,
        request: Request,
        signal: &AbortSignal,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Outcome, Rejection> {
        let on_progress = Closure::<dyn Fn(JsValue)>::new(move |progress| {
            on_progress(serde_wasm_bindgen::from_value(progress).unwrap_or_default())
        });
        let on_loading = |setup: Option<&Request>| drop(self.loading.replace(setup.cloned()));
        let (outline, started_hidden) = (Outline::of(&request.scenario.script), document().hidden());
        let records = match session.run(&request, signal, on_progress.as_ref().unchecked_ref(), &on_loading).await {
            Err(rejection) if outline.draws_failure && failed_while_running(&rejection) => {
                if signal.aborted() && self.next.borrow().is_some() {
                    return Err(rejection);
                }
                let mut records = raw(&[rejection.records().unwrap_or_default(), vec![rejection.record()]].concat());
                let failed_line = records.last().map_or(0, RawRecord::line);
                if let Some(marker) = outline.afterwards.filter(|marker| marker.line > failed_line) {
                    // The failure may have been a cancel, which has used up its signal.
                    let signal = if signal.aborted() { self.renew_signal()? } else { signal.clone() };
                    let on_progress = on_progress.as_ref().unchecked_ref();
                    records.extend(session.carry_on(&request, marker.offset, &signal, on_progress).await?);
                }
                records
            }
            result => result?,
        };
        let outcome = Outcome::new(request.scenario, records);
        outcome.in_background.set(started_hidden || document().hidden());
        Ok(outcome)
    }

    fn renew_signal(&self) -> Result<AbortSignal, JsValue> {
        let controller = AbortController::new()?;
        Ok(self.current.borrow_mut().insert(controller).signal())
    }
}

fn is_worth_repeating((request, outcome): &(Request, Rc<Outcome>)) -> bool {
    // Kept data is not loaded again.
    let repeated = if request.setup().is_some() { 1 } else { outcome.records.len() };
    let ms: f64 = outcome.records.iter().rev().take(repeated).map(RawRecord::elapsed_ms).sum();
    outcome.clock == Clock::Real
        && ms < REPEAT_BUDGET_MS
        && outcome.records.iter().any(|record| record.plan().is_some() && record.plain_sql().is_none())
}

fn failed_while_running(rejection: &Rejection) -> bool {
    matches!(alert(rejection), Alert::Failed { run: Some(_), .. })
}

pub fn alert(rejection: &Rejection) -> Alert {
    let record: fanin_model::Record = glue::through_json(&rejection.record()).unwrap_or_default();
    match (rejection.url(), record.error.clone()) {
        (Some(url), _) => Alert::Permission { url },
        (_, Some(report)) => Alert::Failed { report, run: record.trace.is_some().then(|| Run::new("", record)) },
        _ => {
            let (sqlstate, message) =
                (rejection.sqlstate().unwrap_or_default(), rejection.message().unwrap_or_default());
            Alert::Failed { report: ErrorReport { sqlstate, message, ..ErrorReport::default() }, run: None }
        }
    }
}
