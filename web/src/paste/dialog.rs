//! The view's state, and the way between its three screens: the text, the report and the link.

use std::sync::Arc;

use leptos::html::Dialog;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::{DragEvent, File};

use super::reading::{Known, Masked, Paste, PlanScenario, ask};
use super::{Request, entry, findings, sharing};
use crate::components::parts::{button, menu, renewed, sentence};
use crate::format::duration;
use crate::package::{Failure, read_text};

const MOST_FILE_BYTES: usize = 100_000_000;

/// A text that has been read, and a scenario like the chosen plan.
pub struct Reading {
    pub paste: Paste,
    pub known: Known,
    pub scenario: Result<PlanScenario, Failure>,
}

#[derive(Clone)]
enum Screen {
    /// With the line to select, and what was wrong.
    Entry(Option<u32>, String),
    Report,
    Share(Arc<Masked>),
}

#[derive(Clone, Copy)]
pub struct Viewer {
    pub request: RwSignal<Request>,
    pub text: StoredValue<String>,
    /// Counts the times that reading has begun. Only the latest may show its result.
    pub attempts: StoredValue<u32>,
    reading: StoredValue<Option<Arc<Reading>>>,
    screen: StoredValue<Screen>,
    version: RwSignal<u32>,
    is_busy: RwSignal<bool>,
}

impl Viewer {
    fn show(self, screen: Screen) {
        self.screen.set_value(screen);
        self.version.update(|version| *version += 1);
    }

    pub fn edit(self, line: Option<u32>) {
        self.show(Screen::Entry(line, String::new()));
    }

    fn refuse(self, failure: Failure) {
        self.show(Screen::Entry(failure.line, sentence(&failure.message)));
    }

    pub fn read(self, text: String, known: Known) {
        self.text.set_value(text.clone());
        self.attempts.update_value(|attempts| *attempts += 1);
        self.is_busy.set(true);
        let attempt = self.attempts.get_value();
        spawn_local(async move {
            let (paste, scenario) = (ask("readPlans", &text, known).await, ask("scenarioFromPlan", &text, known).await);
            if attempt == self.attempts.get_value() {
                let reading = paste.map(|paste| Arc::new(Reading { paste, known, scenario }));
                self.reading.set_value(reading.clone().ok());
                reading.map_or_else(|failure| self.refuse(failure), |_| self.show(Screen::Report));
                self.is_busy.set(false);
            }
        });
    }

    pub fn open_file(self, file: Option<File>) {
        let Some(file) = file else { return };
        spawn_local(async move {
            match read_text(&file, MOST_FILE_BYTES).await {
                Ok(text) => self.read(text, Known::default()),
                Err(failure) => self.refuse(failure),
            }
        });
    }

    fn share(self, known: Known) {
        spawn_local(async move {
            match ask("maskPlan", &self.text.get_value(), known).await {
                Ok(masked) => self.show(Screen::Share(Arc::new(masked))),
                Err(failure) => self.refuse(failure),
            }
        });
    }

    fn tools(self) -> AnyView {
        let Some(reading) = self.reading.get_value() else { return ().into_any() };
        let Screen::Report = self.screen.get_value() else {
            return button("Back to the plan", "", move || self.show(Screen::Report));
        };
        let (plans, known) = (&reading.paste.plans, reading.known);
        let choices = plans.iter().enumerate().map(|(at, pasted)| {
            let time = pasted.plan.execution_ms.map(|ms| format!(", {}", duration(ms))).unwrap_or_default();
            (
                at.to_string(),
                format!("{} of {}: {}{time} (line {})", at + 1, plans.len(), pasted.plan.root.title, pasted.line),
            )
        });
        let choose = move |at: String| {
            self.read(self.text.get_value(), Known { index: at.parse().unwrap_or(0), ..Known::default() })
        };
        let which = (plans.len() > 1).then(|| menu("Which plan", choices.collect(), &known.index.to_string(), choose));
        let buttons = [
            button("Edit or paste again", "", move || self.edit(None)),
            button("Share…", "", move || self.share(known)),
        ];
        which.into_iter().chain(buttons).collect::<Vec<_>>().into_any()
    }

    fn body(self) -> AnyView {
        match (self.screen.get_value(), self.reading.get_value()) {
            (Screen::Entry(line, fault), _) => entry::entry(self, line, fault),
            (Screen::Report, Some(reading)) => findings::report(self, reading),
            (Screen::Share(masked), Some(reading)) => {
                sharing::sharing(reading.paste.plans[reading.known.index].text.clone(), masked)
            }
            (_, None) => entry::entry(self, None, String::new()),
        }
    }
}

pub fn dialog(request: RwSignal<Request>) -> AnyView {
    let (text, attempts, reading, version, is_busy) = Default::default();
    let screen = StoredValue::new(Screen::Entry(None, String::new()));
    let (viewer, element) =
        (Viewer { request, text, attempts, reading, screen, version, is_busy }, NodeRef::<Dialog>::new());
    // The reader downloads while the user fetches the plan. If that fails, reading will say so.
    spawn_local(async { _ = ask::<Paste>("readPlans", "", Known::default()).await });
    Effect::new(move || match (element.get(), request.get()) {
        (None, _) => {}
        (Some(dialog), Request::Nothing) => dialog.close(),
        (Some(dialog), request) => {
            _ = dialog.show_modal();
            if let Request::Plan(text) = request {
                viewer.read(text, Known::default());
            }
        }
    });
    let dropped = move |event: DragEvent| {
        let file = event.data_transfer().and_then(|transfer| transfer.files()?.get(0));
        viewer.open_file(file.inspect(|_| event.prevent_default()));
    };
    view! {
        <dialog
            class="paste"
            aria-label="Pasted plan"
            aria-busy=move || is_busy.get().to_string()
            node_ref=element
            on:dragover=|event| event.prevent_default()
            on:drop=dropped
            // The page behind has keys of its own.
            on:keydown=|event| event.stop_propagation()
        >
            <header>
                <b>"Pasted plan"</b>
                <span class="hint">"Read in this browser. Nothing is uploaded or stored."</span>
                <div class="row">{renewed(version, move || viewer.tools())}</div>
                {button("Close", "", move || request.set(Request::Nothing))}
            </header>
            <div class="body">{renewed(version, move || viewer.body())}</div>
        </dialog>
    }
    .into_any()
}
