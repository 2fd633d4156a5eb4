//! The page's state, and what can be done to it. Components read the signals and call the methods.

pub mod drafts;
pub mod editing;
pub mod evidence;
pub mod examples;
pub mod glue;
pub mod navigation;
pub mod outcome;
pub mod progress;
mod runner;
mod session;
mod showing;
mod snapshot;
mod steps;
pub mod storage;
mod view;
mod visit;

use std::rc::Rc;

use fanin_model::{Clock, ErrorReport, Place, Progress};
use leptos::prelude::*;

use crate::run::Run;
use evidence::Evidence;
use fanin_course::link::SweepView;
pub use fanin_course::link::{Embed, Panel};
use fanin_course::script::difference::Difference;
use fanin_course::script::lesson::Step;
use fanin_course::script::{Assignment, Outline, Transport, turn_knobs};
use fanin_course::sweep::Sweep;
use navigation::{Navigation, Note};
use outcome::{Choice, Outcome};
use runner::{Job, Runner};
use session::Request;
pub use view::Tab;

/// All that it takes to run something again.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub script: String,
    pub clock: Clock,
    pub seed: u32,
}

/// A run that is kept as "before", in a form that can be run again.
#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub scenario: Scenario,
    /// Its place among the statements that the script executes. `None` is the last query.
    pub statement: Option<usize>,
}

/// Something that needs the user's attention. It never replaces the last good run.
#[derive(Clone, PartialEq)]
pub enum Alert {
    Failed {
        report: ErrorReport,
        run: Option<Run>,
    },
    Permission {
        url: String,
    },
    Cancelled,
    /// A link or a file that cannot be opened.
    Refused {
        title: String,
        reason: String,
    },
    /// With what the script for psql leaves out.
    Exported(Vec<String>),
}

impl Alert {
    pub const NOT_DOWNLOADED: &str = "A part of the page could not be downloaded.";

    pub fn not_downloaded() -> Alert {
        Alert::Refused { title: Alert::NOT_DOWNLOADED.into(), reason: "Check the connection, and try again.".into() }
    }
}

#[derive(Clone, Copy)]
pub struct Page {
    /// The id of the example that is open, and its script before any edit.
    pub source: RwSignal<(String, String)>,
    /// Counts the scripts that were opened, to tell what belongs to an earlier one.
    pub opened: RwSignal<u32>,
    pub script: RwSignal<String>,
    pub outline: Memo<Outline>,
    pub clock: RwSignal<Clock>,
    pub seed: RwSignal<u32>,
    /// What the next run is compared with, in place of the script's own "before".
    pub pinned: RwSignal<Option<Pin>>,
    /// The address of the `fanin serve` that serves the page, or of the service worker that stands in for it.
    pub server: RwSignal<Option<String>>,
    /// Present while a script runs.
    pub progress: RwSignal<Option<Progress>>,
    pub alert: RwSignal<Option<Alert>>,
    /// The last good run of a script, and what is shown of it.
    pub outcome: RwSignal<Option<Rc<Outcome>>, LocalStorage>,
    /// Whether the engine's database is as the open script's last run left it.
    pub has_tables: RwSignal<bool>,
    pub choice: RwSignal<Option<Choice>>,
    pub runs: RwSignal<Vec<Run>>,
    /// What differs between them, if there are two.
    pub differences: RwSignal<Vec<Difference>>,
    pub evidence: RwSignal<Option<Evidence>>,
    /// Whether a measured script is being run again, for its median and spread.
    pub repeating: RwSignal<bool>,
    /// Which of `runs` the plan and the rows belong to.
    pub focus: RwSignal<usize>,
    /// The plan nodes that are selected in that run, in both the plan and the timeline.
    pub selected: RwSignal<Vec<u32>>,
    /// The latest sweep, and whether its points are still arriving.
    pub sweep: RwSignal<Option<Sweep>>,
    pub sweeping: RwSignal<bool>,
    /// Whether the user stopped it, after which it waits to be asked.
    pub sweep_stopped: RwSignal<bool>,
    /// The sweep that the user chose, if they have.
    pub sweep_view: RwSignal<Option<SweepView>>,
    /// The knob that a phone shows, by its place in the script.
    pub knob_in_hand: RwSignal<usize>,
    /// Whether a slider is being dragged.
    pub dragging: RwSignal<bool>,
    /// A place that the editor is asked to go to.
    pub revealed: RwSignal<Option<Place>>,
    /// The tab that the user picked, if they have.
    pub tab: RwSignal<Option<Tab>>,
    pub editor_open: RwSignal<bool>,
    /// Where the user put the timeline's cursor, if they have.
    pub cursor_ms: RwSignal<Option<f64>>,
    /// The shares of the time axis at which the view starts and ends.
    pub zoom: RwSignal<(f64, f64)>,
    pub critical_path: RwSignal<bool>,
    pub presenting: RwSignal<bool>,
    /// Which step of a lesson is on screen, counted from 0.
    pub step: RwSignal<usize>,
    /// That step, unless the script is no lesson or an embed leaves out its words.
    pub shown_step: Memo<Option<Step>>,
    /// The choice or the number that was predicted there, and whether "after" and the explanation are out.
    pub vote: RwSignal<Option<usize>>,
    pub guess: RwSignal<Option<f64>>,
    pub answer_shown: RwSignal<bool>,
    pub embed: RwSignal<Option<Embed>>,
    pub navigation: Navigation,
    /// The run of the pinned scenario.
    baseline: StoredValue<Option<Rc<Outcome>>, LocalStorage>,
    allowed_urls: StoredValue<Vec<String>>,
    runner: StoredValue<Rc<Runner>, LocalStorage>,
}

pub fn use_page() -> Page {
    expect_context()
}

/// Whether there is room for more than one column.
pub fn is_wide() -> bool {
    window().match_media("(min-width: 900px)").ok().flatten().is_some_and(|query| query.matches())
}

impl Page {
    pub fn start() -> Page {
        let (script, step, embed) = (RwSignal::new(String::new()), RwSignal::new(0), RwSignal::new(None::<Embed>));
        let outline = Memo::new(move |_| script.with(|script| Outline::of(script)));
        let shown_step = Memo::new(move |_| {
            let has_words = embed.read().as_ref().is_none_or(|embed| embed.panels.contains(&Panel::Lesson));
            outline.with(|outline| {
                steps::step_at(outline, step.get()).filter(|_| has_words && outline.is_lesson()).cloned()
            })
        });
        let page = Page {
            source: RwSignal::default(),
            opened: RwSignal::default(),
            script,
            outline,
            clock: RwSignal::new(Clock::Virtual),
            seed: RwSignal::default(),
            pinned: RwSignal::default(),
            server: RwSignal::default(),
            progress: RwSignal::default(),
            alert: RwSignal::default(),
            outcome: RwSignal::new_local(None),
            has_tables: RwSignal::default(),
            choice: RwSignal::default(),
            runs: RwSignal::default(),
            differences: RwSignal::default(),
            evidence: RwSignal::default(),
            repeating: RwSignal::default(),
            focus: RwSignal::default(),
            selected: RwSignal::default(),
            sweep: RwSignal::default(),
            sweeping: RwSignal::default(),
            sweep_stopped: RwSignal::default(),
            knob_in_hand: RwSignal::default(),
            sweep_view: RwSignal::default(),
            dragging: RwSignal::default(),
            revealed: RwSignal::default(),
            tab: RwSignal::default(),
            editor_open: RwSignal::new(is_wide()),
            cursor_ms: RwSignal::default(),
            zoom: RwSignal::new((0.0, 1.0)),
            critical_path: RwSignal::default(),
            presenting: RwSignal::default(),
            step,
            shown_step,
            vote: RwSignal::default(),
            guess: RwSignal::default(),
            answer_shown: RwSignal::default(),
            embed,
            navigation: Navigation::start(),
            baseline: StoredValue::new_local(None),
            allowed_urls: StoredValue::default(),
            runner: StoredValue::new_local(Rc::default()),
        };
        Effect::new(move || {
            page.answer_shown.track();
            page.embed.track();
            page.step.track();
            if page.choice.get_untracked() == Some(Choice::Comparison) {
                page.redraw();
            }
        });
        page.start_navigation();
        leptos::task::spawn_local(async move { page.server.set(glue::find_server().await.as_string()) });
        page
    }

    /// Makes a script the open one, without running it, and forgets what belonged to the last.
    pub fn load(self, id: &str, original: String, script: String) {
        self.source.set((id.to_owned(), original));
        self.opened.update(|opened| *opened += 1);
        self.script.set(script);
        self.has_tables.set(false);
        self.alert.set(None);
        self.clear_picture();
        self.pinned.set(None);
        self.hide_answer();
        self.tab.set(None);
        self.knob_in_hand.set(0);
        self.cursor_ms.set(None);
        self.sweep.set(None);
        self.sweep_stopped.set(false);
        // Leave to contact an address was given to one script, not to the next link.
        self.allowed_urls.set_value(Vec::new());
    }

    fn clear_picture(self) {
        self.outcome.set(None);
        self.choose(None);
        self.differences.set(Vec::new());
    }

    pub fn scenario(self) -> Scenario {
        let (script, clock) = (self.script.get_untracked(), self.clock.get_untracked());
        Scenario { script, clock, seed: self.seed.get_untracked() }
    }

    pub fn shows(self, panel: Panel) -> bool {
        self.embed.with(|embed| embed.as_ref().is_none_or(|embed| embed.panels.contains(&panel)))
    }

    pub fn focused(self) -> Option<Run> {
        self.runs.with(|runs| runs.get(self.focus.get()).or(runs.last()).cloned())
    }

    pub fn is_edited(self) -> bool {
        self.source.with(|(_, original)| self.script.with(|script| script != original))
    }

    pub fn run(self) {
        self.alert.set(None);
        self.navigation.note.maybe_update(|note| note.take_if(|note| *note == Note::Unfinished).is_some());
        // Another example may have been pasted over this one, and must not be shown with its words and figures.
        let title = self.outline.with_untracked(|outline| outline.title.clone());
        if title.is_some() && self.outcome.get_untracked().is_some_and(|outcome| outcome.outline.title != title) {
            self.clear_picture();
            untrack(|| self.begin_lesson());
        }
        // Times from two clocks cannot be compared, so the pinned run follows the page's.
        let clock = self.clock.get_untracked();
        if self.pinned.with_untracked(|pin| pin.as_ref().is_some_and(|pin| pin.scenario.clock != clock)) {
            self.pinned.update(|pin| pin.iter_mut().for_each(|pin| pin.scenario.clock = clock));
        }
        let unrun = self.pinned.get_untracked().filter(|pin| self.baseline_of(pin).is_none());
        let (request, pin) = (self.request(self.scenario()), unrun.map(|pin| self.request(pin.scenario)));
        self.runner.get_value().submit(self, Job::Show { request, pin });
    }

    /// Runs scenarios off screen, in order, until something else is run or they are cancelled.
    pub fn run_each(self, scenarios: Vec<Scenario>, on_each: impl Fn(usize, Result<Outcome, String>) + 'static) {
        let requests = scenarios.into_iter().map(|scenario| self.request(scenario)).collect();
        self.runner.get_value().submit(self, Job::Each(requests, Box::new(on_each)));
    }

    fn request(self, scenario: Scenario) -> Request {
        Request { scenario, allowed_urls: self.allowed_urls.get_value() }
    }

    pub fn cancel(self) {
        if self.sweeping.get_untracked() {
            self.sweep_stopped.set(true);
        }
        self.runner.get_value().cancel();
    }

    pub fn export(self) {
        let Some(outcome) = self.outcome.get_untracked() else { return };
        leptos::task::spawn_local(async move {
            self.alert.set(Some(
                match glue::download_for_psql(&outcome.script, &outcome.records.iter().collect()).await {
                    Ok(omissions) => Alert::Exported(serde_wasm_bindgen::from_value(omissions).unwrap_or_default()),
                    Err(error) => runner::alert(&error.into()),
                },
            ));
        });
    }

    pub fn allow(self, url: String) {
        self.allowed_urls.update_value(|urls| urls.push(url));
        self.run();
    }

    /// Gives a `SET` or `\set` line of the script another value, and runs it.
    pub fn assign(self, assignment: &Assignment, value: &str) {
        self.edit(self.script.with_untracked(|script| assignment.write(script, value)));
        self.run();
    }

    /// Gives knobs, by their variables or settings, other values, and shows what comes of it.
    pub fn turn(self, turns: &[(String, String)]) {
        self.edit(self.script.with_untracked(|script| turn_knobs(script, turns)));
        self.run();
        glue::show_picture();
    }

    /// A real network has no place on the virtual clock, so each of these two choices can change the other.
    pub fn use_clock(self, clock: Clock) {
        self.clock.set(clock);
        match self.outline.get_untracked().transport {
            Some(line) if clock == Clock::Virtual && !line.value.is_empty() => self.assign(&line, ""),
            _ => self.run(),
        }
    }

    pub fn use_transport(self, transport: Transport) {
        let Some(line) = self.outline.get_untracked().transport else { return };
        if transport != Transport::InPage {
            self.clock.set(Clock::Real);
        }
        self.assign(&line, &transport.url(&self.server.get_untracked().unwrap_or_default()));
    }

    /// Selects nodes of one of the runs, or clears the selection if they were it.
    pub fn select(self, run: usize, ids: Vec<u32>) {
        let again = self.focus.get_untracked() == run && self.selected.get_untracked() == ids;
        self.focus.set(run);
        self.selected.set(if again { Vec::new() } else { ids });
    }
}
