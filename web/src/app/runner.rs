//! One run at a time, and always the latest request: a dragged knob skips the values in between.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use fanin_model::{ErrorReport, Progress, Record};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::AbortController;

use super::glue::{self, Rejection};
use super::outcome::Outcome;
use super::session::{Request, Session};
use super::{Alert, Page};
use crate::run::Run;
use crate::script::Outline;

/// How long an outdated run may go on. Short ones finish, so that the picture follows a drag.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Runner {
    /// Taken while a run is under way.
    session: Cell<Option<Session>>,
    next: RefCell<Option<Request>>,
    current: RefCell<Option<AbortController>>,
    /// The set-up that is being loaded, which is not to be interrupted by a request that needs it too.
    loading: RefCell<Option<Request>>,
}

impl Runner {
    pub fn submit(self: Rc<Self>, page: Page, request: Request) {
        self.next.replace(Some(request));
        if self.current.borrow().is_some() {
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
            let Some(setup) = self.next.borrow().as_ref().map(Request::setup) else { return };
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
        let on_progress = Closure::<dyn Fn(JsValue)>::new(move |progress| {
            page.progress.set(glue::from_js(&progress).ok());
        });
        let on_loading = |setup: Option<&Request>| drop(self.loading.replace(setup.cloned()));
        while let (Some(request), Ok(controller)) = (self.next.take(), AbortController::new()) {
            let signal = controller.signal();
            self.current.replace(Some(controller));
            page.progress.set(Some(Progress::default()));
            let started_hidden = document().hidden();
            let result = session.run(&request, &signal, on_progress.as_ref().unchecked_ref(), &on_loading).await;
            match result {
                Ok(records) => page.show(Outcome {
                    outline: Outline::of(&request.script),
                    script: request.script,
                    clock: request.clock,
                    in_background: started_hidden || document().hidden(),
                    records,
                }),
                Err(_) if self.next.borrow().is_some() => {}
                Err(_) if signal.aborted() => page.alert.set(Some(Alert::Cancelled)),
                Err(rejection) => page.alert.set(Some(alert(&rejection))),
            }
        }
        self.session.set(Some(session));
        self.current.take();
        page.progress.set(None);
    }
}

fn alert(rejection: &Rejection) -> Alert {
    let record = glue::from_js::<Record>(&rejection.record()).unwrap_or_default();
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
