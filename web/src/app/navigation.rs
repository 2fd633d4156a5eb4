//! Which script is open: from the address, the menu, a file or a draft.

use fanin_course::link::{self, Fault, LessonLink, Link, Snapshot, View};
use fanin_course::script::{Outline, carry_knobs};
use fanin_model::Clock;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use super::editing::Change;
use super::examples::{self, FRONT, HOME, LINKED, lesson_number};
use super::outcome::Outcome;
use super::visit::Visit;
use super::{Alert, Page, Scenario, drafts, glue};

/// What the address brought, and what became of the drafts.
#[derive(Clone, Copy)]
pub struct Navigation {
    /// The text of the pasted plan that the address holds.
    pub linked_plan: RwSignal<Option<String>>,
    /// Whether the contents of the course cover the page.
    pub shows_contents: RwSignal<bool>,
    pub note: RwSignal<Option<Note>>,
    /// Whether the browser has the user's text, and would not promise to keep it.
    pub may_be_cleared: RwSignal<bool>,
    /// The snapshot whose view is put back once its script has run.
    pub(super) restoring: RwSignal<Option<Snapshot>>,
    pub(super) visit: StoredValue<Visit>,
    pub(super) is_storage_refused: StoredValue<bool>,
}

impl Navigation {
    pub(super) fn start() -> Navigation {
        let (linked_plan, shows_contents, note, may_be_cleared, restoring, is_storage_refused) = Default::default();
        let visit = StoredValue::new(Visit::current());
        Navigation { linked_plan, shows_contents, note, may_be_cleared, restoring, visit, is_storage_refused }
    }
}

/// Something worth knowing, which stands in nobody's way.
#[derive(Clone, PartialEq)]
pub enum Note {
    /// With a sentence on how they differ from those of the link or file.
    NumbersChanged(String),
    /// A link or Back opened an example of which the user has another draft.
    DraftWaiting,
    DraftShelved,
    DraftNotSaved,
    /// The draft was opened and not run, since its last run never ended.
    Unfinished,
    /// With the script that it replaced.
    Reset {
        script: String,
        is_shelved: bool,
    },
    Update,
}

/// A script that is about to be opened.
struct Document {
    id: String,
    /// What Reset goes back to.
    original: String,
    snapshot: Snapshot,
    /// Whether the browser kept it from an earlier visit, rather than a link or a file bringing it now.
    is_resumed: bool,
}

impl Document {
    /// As an example, if it is one with at most its knobs turned.
    fn linked(snapshot: Snapshot) -> Document {
        let script = &snapshot.script;
        let alike = examples::opening_like(script).find(|example| drafts::is_like(script, &example.script()));
        match alike {
            Some(example) => Document { id: example.id.clone(), original: example.script(), ..Document::own(snapshot) },
            None => Document::own(snapshot),
        }
    }

    fn own(snapshot: Snapshot) -> Document {
        Document { id: LINKED.to_owned(), original: snapshot.script.clone(), snapshot, is_resumed: false }
    }

    /// As the user left it. See [`Page::leave`].
    fn resumed(self, left: Snapshot) -> Document {
        let script = if left.script.is_empty() { self.snapshot.script } else { left.script.clone() };
        // The draft may by now be of another file.
        let original = if self.id == LINKED && self.is_resumed { script.clone() } else { self.original };
        Document { id: self.id, original, snapshot: Snapshot { script, ..left }, is_resumed: true }
    }
}

impl Page {
    pub(super) fn start_navigation(self) {
        let embed = fanin_course::link::read_embed(&window().location().search().unwrap_or_default());
        self.embed.set(embed.clone().unwrap_or_default());
        self.restore_views();
        self.follow_address();
        window_event_listener_untyped("popstate", move |_| {
            self.leave();
            self.navigation.visit.set_value(Visit::current());
            let has_own_script = window().location().hash().is_ok_and(|hash| hash.starts_with("#sql="));
            if has_own_script { self.follow_address() } else { self.with_scripts(move || self.follow_address()) }
        });
        // A phone may discard a hidden tab without another word.
        for event in ["pagehide", "visibilitychange"] {
            window_event_listener_untyped(event, move |_| self.leave());
        }
        if let Err(fault) = embed {
            self.refuse("link", &fault);
        }
    }

    /// Does something once the examples' scripts are here. The first picture comes without them.
    fn with_scripts(self, act: impl FnOnce() + 'static) {
        if glue::has_scripts() {
            return act();
        }
        leptos::task::spawn_local(async move {
            match glue::load_scripts().await {
                Ok(()) => act(),
                Err(_) => self.alert.set(Some(Alert::not_downloaded())),
            }
        });
    }

    /// Keeps what is on screen for the user's return to this step of the history.
    fn leave(self) {
        if !self.keeps_drafts() {
            return;
        }
        let mut snapshot = Snapshot { numbers: Vec::new(), ..self.snapshot() };
        if let Some(awaited) = self.navigation.restoring.get_untracked() {
            snapshot.view = awaited.view;
        }
        // An example is left to the address, since a newer version may have changed it.
        if self.source.with_untracked(|(id, original)| id != LINKED && *original == snapshot.script) {
            snapshot.script.clear();
        }
        self.navigation.visit.get_value().keep(&snapshot);
    }

    fn follow_address(self) {
        let left = self.navigation.visit.get_value().take().filter(|_| self.keeps_drafts());
        let link = link::read(&window().location().hash().unwrap_or_default());
        self.navigation.linked_plan.set(None);
        self.navigation.shows_contents.set(link == Ok(Link::Contents));
        let opened = link.and_then(|link| self.document_at(link)).map(|document| match (document, left) {
            (Some(document), Some(left)) => self.open(document.resumed(left)),
            (document, _) => document.into_iter().for_each(|document| self.open(document)),
        });
        // Neither a fault nor a plan brings a script, and the page is never left without one.
        if self.source.with_untracked(|(id, _)| id.is_empty()) {
            let _ = self.example(FRONT).map(|document| self.open(document));
        }
        if let Err(fault) = opened {
            self.refuse("link", &fault);
        }
    }

    /// A link to a pasted plan or to the contents opens that, and has no document.
    fn document_at(self, link: Link) -> Result<Option<Document>, Fault> {
        let snapshot = match link {
            Link::Home => return self.example(FRONT).map(Some),
            Link::Contents => return Ok(None),
            Link::Example(id) => return self.example(&id).map(Some),
            Link::Lesson(lesson) => {
                let missing = || Fault::malformed(format!("There is no lesson {}.", lesson.number));
                let example = examples::find(&format!("lesson-{}", lesson.number)).ok_or_else(missing)?;
                let view = View { step: lesson.step, ..View::default() };
                Snapshot { script: lesson.apply(&example.script())?, view, ..Snapshot::default() }
            }
            Link::Script(script, clock) => Snapshot { script, clock, ..Snapshot::default() },
            Link::Snapshot(snapshot) => *snapshot,
        };
        if snapshot.plan.is_some() {
            self.navigation.linked_plan.set(snapshot.plan);
            return Ok(None);
        }
        Ok(Some(Document::linked(snapshot)))
    }

    /// `noun` is `link` or `file`.
    pub fn refuse(self, noun: &str, fault: &Fault) {
        self.alert.set(Some(Alert::Refused { title: fault.title(noun), reason: fault.reason() }));
    }

    /// Opens an example from its beginning, as a step that Back undoes.
    pub fn go_to(self, id: &str) {
        let id = id.to_owned();
        self.with_scripts(move || {
            let number = lesson_number(&id).filter(|_| id != FRONT && self.draft(&id).is_none());
            self.step_to(&number.map_or(link::to_example(&id), |number| format!("#{number}.1")));
            self.navigation.linked_plan.set(None);
            self.navigation.shows_contents.set(false);
            match self.example(&id) {
                Ok(mut document) => {
                    document.snapshot.view.step.get_or_insert(0);
                    self.open(document);
                }
                Err(fault) => self.refuse("link", &fault),
            }
        });
    }

    /// Opens what has no address, such as a file, as a step that Back undoes. It becomes a draft at once.
    pub fn open_snapshot(self, snapshot: Snapshot) {
        self.navigation.linked_plan.set(snapshot.plan.clone());
        if snapshot.plan.is_none() {
            let script = snapshot.script.clone();
            self.step_to(&link::to_example(LINKED));
            self.open(Document::own(snapshot));
            self.keep_draft(&script, Change::Amends);
        }
    }

    fn step_to(self, fragment: &str) {
        self.leave();
        self.navigation.visit.set_value(Visit::push(fragment));
    }

    /// The same for a scenario that the page made.
    pub fn open_scenario(self, Scenario { script, clock, seed }: Scenario) {
        self.open_snapshot(Snapshot { script, clock, seed, ..Snapshot::default() });
    }

    /// `#4&rtt=40`, if the open script is a lesson with at most its knobs turned.
    pub fn short_fragment(self) -> Option<String> {
        let ((id, original), scenario) = (self.source.get_untracked(), self.scenario());
        let link = LessonLink::between(lesson_number(&id)?.try_into().ok()?, &original, &scenario.script)?;
        let first_question = self.outline.read_untracked().lesson.first_question();
        let link = LessonLink { step: Some(self.step.get_untracked()).filter(|step| *step != first_question), ..link };
        (scenario.clock == Clock::Virtual && scenario.seed == 0).then(|| link.fragment())
    }

    fn draft(self, id: &str) -> Option<String> {
        drafts::script(id).filter(|_| self.keeps_drafts())
    }

    /// An item of the menu, or the user's draft of it.
    fn example(self, id: &str) -> Result<Document, Fault> {
        let drafted = if id == FRONT && self.draft(FRONT).is_none() { HOME } else { id };
        let draft = self.draft(drafted);
        let (is_resumed, seed) = (draft.is_some(), if draft.is_some() { drafts::seed(drafted) } else { 0 });
        let original = examples::find(id).map(|example| example.script()).or(draft.clone());
        let original = original.ok_or_else(|| Fault::malformed(format!("There is no example called “{id}”.")))?;
        let script = draft.unwrap_or_else(|| original.clone());
        let script = if id == LINKED { script } else { self.with_loaded_data(script) };
        // The first screen is a finished comparison: its lesson's last step.
        let view = View { step: (id == FRONT).then_some(usize::MAX), answer_shown: id == FRONT, ..View::default() };
        let snapshot = Snapshot { script, clock: self.clock.get_untracked(), seed, view, ..Snapshot::default() };
        Ok(Document { id: id.to_owned(), original, snapshot, is_resumed })
    }

    /// Scripts that keep their data, such as TPC-H's queries, also keep their knobs from one to the next.
    fn with_loaded_data(self, script: String) -> String {
        let current = self.script.get_untracked();
        let keeps = |script: &str| {
            let outline = Outline::of(script);
            outline.keep.is_some() && !outline.is_lesson()
        };
        if keeps(&current) && keeps(&script) { carry_knobs(&current, &script) } else { script }
    }

    fn open(self, Document { id, original, snapshot, is_resumed }: Document) {
        let is_example = id != LINKED && snapshot.script == original;
        let is_as_built = is_example && snapshot.clock == Clock::Virtual && snapshot.seed == 0;
        let is_first = self.source.with_untracked(|(id, _)| id.is_empty());
        let recorded = (is_first && is_as_built && snapshot.pinned.is_none()).then(|| recorded_run(&id)).flatten();
        let waits = is_resumed && !is_example && drafts::is_unfinished(&snapshot.script);
        let has_other = id != LINKED && self.keeps_drafts() && drafts::unlike(&id, &[&snapshot.script]).is_some();
        let news = waits.then_some(Note::Unfinished).or(has_other.then_some(Note::DraftWaiting));
        self.navigation.note.update(|note| *note = news.or(note.take().filter(|note| *note == Note::Update)));
        self.load(&id, original, snapshot.script.clone());
        self.restore(snapshot);
        match recorded {
            Some(records) => self.show(Outcome::new(self.scenario(), records)),
            None if waits => self.runner.get_value().cancel(),
            None => self.run(),
        }
    }
}

/// The run that the build made of an example, if it came with the page.
fn recorded_run(id: &str) -> Option<Vec<glue::RawRecord>> {
    let records = js_sys::JSON::parse(&glue::embedded_json(&format!("run.{}", examples::find(id)?.id))).ok()?;
    Some(records.unchecked_into::<js_sys::Array>().iter().map(JsCast::unchecked_into).collect())
}
