//! Has the advisor run whenever a script that asks for it has, and keeps what it has said so far.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use fanin_advisor::Advice;
use fanin_course::script::advice::Wish;
use fanin_course::script::difference::Difference;
use fanin_model::{PlanNode, Record};
use leptos::prelude::*;
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal};

use crate::app::Page;
use crate::app::glue::{Rejection, through_json};
use crate::package::to_js;
use crate::run::Run;

#[wasm_bindgen(raw_module = "fanin-glue")]
extern "C" {
    #[wasm_bindgen(catch)]
    async fn advise(script: &str, wish: JsValue, signal: &AbortSignal, tell: &JsValue) -> Result<(), JsValue>;
}

#[derive(Clone, Default, PartialEq, Deserialize)]
pub struct Progress {
    pub step: String,
    pub done: f64,
}

#[derive(Deserialize)]
struct Place {
    layout: usize,
    statement: usize,
}

/// By the ids of a layout and a statement. They stay in JavaScript's heap until they are shown.
type Records = Rc<RefCell<BTreeMap<(usize, usize), JsValue>>>;

#[derive(Clone, Copy)]
pub struct Job {
    pub page: Page,
    /// The last one stays until the next run has something to say.
    pub advice: RwSignal<Option<Arc<Advice>>>,
    pub is_outdated: RwSignal<bool>,
    /// Present while it runs.
    pub progress: RwSignal<Option<Progress>>,
    pub failure: RwSignal<Option<String>>,
    /// The cell that the user picked, by the ids of its layout and its statement.
    pub picked: RwSignal<Option<(usize, usize)>>,
    /// The script that was last advised on.
    script: StoredValue<Option<String>>,
    records: StoredValue<Records, LocalStorage>,
    controller: StoredValue<Option<AbortController>, LocalStorage>,
}

impl Job {
    pub fn follow(page: Page) -> Job {
        let (advice, is_outdated, progress, failure, picked, script) = Default::default();
        let (records, controller) = (StoredValue::new_local(Rc::default()), StoredValue::new_local(None));
        let job = Job { page, advice, is_outdated, progress, failure, picked, script, records, controller };
        Effect::new(move || {
            page.opened.track();
            job.forget();
            job.advice.set(None);
        });
        Effect::new(move || {
            let Some(outcome) = page.outcome.get() else { return };
            if job.script.get_value().as_ref() != Some(&outcome.script) {
                job.start(outcome.script.clone(), Wish::of(&outcome.outline));
            }
        });
        let shown = Memo::new(move |_| job.cell().filter(|_| !job.is_outdated.get()));
        Effect::new(move || {
            page.outcome.track();
            shown.get().into_iter().for_each(|cell| untrack(|| job.show(cell)));
        });
        on_cleanup(move || job.stop());
        job
    }

    /// The one that was picked, or else the costliest statement on the best sharded layout.
    pub fn cell(self) -> Option<(usize, usize)> {
        let advice = self.advice.get()?;
        let usual = advice.layouts.iter().find(|layout| !layout.is_one_machine()).or(advice.layouts.first())?;
        let is_there = |(layout, _): &(usize, usize)| advice.layouts.iter().any(|it| it.id == *layout);
        self.picked.get().filter(is_there).or(Some((usual.id, 0)))
    }

    /// Beside the same statement on one machine.
    pub fn show(self, (layout, statement): (usize, usize)) {
        let Some(advice) = self.advice.get_untracked() else { return };
        let name = |id: usize| advice.layouts.iter().find(|it| it.id == id).map(|it| it.name.replace('`', ""));
        let run = |id: usize| {
            let mut record: Record = through_json(self.records.read_value().borrow().get(&(id, statement))?).ok()?;
            record.plan.iter_mut().for_each(|plan| forget_places(&mut plan.root));
            Some(Run::new(&name(id)?, record))
        };
        self.page.choice.set(None);
        self.page.show_runs([0].into_iter().chain((layout != 0).then_some(layout)).filter_map(run).collect());
        let names = name(0).zip(name(layout)).filter(|_| self.page.runs.read().len() > 1);
        self.page.differences.set(Vec::from_iter(names.map(|(before, after)| Difference {
            subject: "Layout".into(),
            before,
            after,
        })));
    }

    pub fn stop(self) {
        self.controller.try_with_value(|controller| controller.iter().for_each(AbortController::abort));
        self.progress.try_set(None);
    }

    /// The next run of the script is advised on, even if the script is the same.
    pub fn forget(self) {
        self.stop();
        self.script.set_value(None);
        self.failure.set(None);
    }

    fn start(self, script: String, wish: Result<Wish, String>) {
        self.forget();
        self.script.set_value(Some(script.clone()));
        self.is_outdated.set(true);
        let wish = wish.inspect_err(|cause| self.failure.set(Some(format!("in the @advise line, {cause}"))));
        let (Some(wish), Ok(controller)) = (wish.ok().filter(|it| !it.workload.is_empty()), AbortController::new())
        else {
            return;
        };
        let (signal, records) = (controller.signal(), Records::default());
        self.controller.set_value(Some(controller));
        self.progress.set(Some(Progress { step: "Starting".into(), done: 0.0 }));
        let tell =
            Closure::<dyn Fn(String, JsValue)>::new(move |kind: String, value| self.hear(&kind, value, &records));
        leptos::task::spawn_local(async move {
            let outcome = advise(&script, to_js(&wish), &signal, tell.as_ref()).await;
            if !signal.aborted() {
                self.failure
                    .set(outcome.err().map(|error| error.unchecked_into::<Rejection>().message().unwrap_or_default()));
                self.progress.set(None);
            }
        });
    }

    fn hear(self, kind: &str, value: JsValue, records: &Records) {
        match kind {
            "progress" => self.progress.set(serde_wasm_bindgen::from_value(value).ok()),
            "record" => {
                let record = js_sys::Reflect::get(&value, &"record".into()).unwrap_or_default();
                let place =
                    serde_wasm_bindgen::from_value(value).map(|Place { layout, statement }| (layout, statement));
                records.borrow_mut().extend(place.map(|place| (place, record)));
            }
            _ => {
                if self.is_outdated.get_untracked() {
                    self.records.set_value(records.clone());
                    self.picked.set(None);
                    self.is_outdated.set(false);
                }
                self.advice.set(serde_wasm_bindgen::from_value(value).ok().map(Arc::new));
            }
        }
    }
}

/// They are places in the advisor's own scripts, and not in the editor's.
fn forget_places(node: &mut PlanNode) {
    node.places.clear();
    node.children.iter_mut().for_each(forget_places);
}
