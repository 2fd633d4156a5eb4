//! Pasted PostgreSQL plans. Their view is `js/paste/`, loaded on demand; this lends it the plan diagram and the page.

use fanin_model::{Clock, Plan, PlanNode, Record};
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use crate::app::{Alert, Page, Scenario, use_page};
use crate::deferred::{self, Deferred};
use crate::format;
use crate::run::Run;

#[wasm_bindgen(raw_module = "fanin-glue")]
extern "C" {
    #[wasm_bindgen(catch, js_name = openPasteView)]
    async fn open_paste_view(host: PasteHost, text: Option<String>) -> Result<(), JsValue>;

    #[wasm_bindgen(js_name = closePasteView)]
    fn close_paste_view();
}

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub struct PasteHost {
    page: Page,
    diagram: NodeRef<Div>,
    run: RwSignal<Run>,
    selected: RwSignal<Vec<u32>>,
    /// Present once the view has been opened.
    deferred: StoredValue<Option<Deferred>>,
}

#[wasm_bindgen]
impl PasteHost {
    pub fn diagram(&self) -> Option<web_sys::HtmlDivElement> {
        self.diagram.get_untracked()
    }

    /// Takes each node after its children, with their number.
    pub fn draw(&self, nodes: &str) -> Result<(), String> {
        let mut made: Vec<PlanNode> = Vec::new();
        for (children, node) in
            serde_json::from_str::<Vec<(usize, PlanNode)>>(nodes).map_err(|error| error.to_string())?
        {
            let children = made.split_off(made.len().saturating_sub(children));
            made.push(PlanNode { children, ..node });
        }
        let plan = made.pop().map(|root| Plan { root, ..Plan::default() });
        self.selected.set(Vec::new());
        self.run.set(Run::new("", Record { plan, ..Record::default() }));
        Ok(())
    }

    pub fn select(&self, ids: Vec<u32>) {
        self.selected.set(ids);
    }

    pub fn duration(&self, ms: f64) -> String {
        format::duration(ms)
    }

    #[wasm_bindgen(js_name = linkTo)]
    pub fn link_to(&self, text: &str) -> Result<String, String> {
        (self.deferred.get_value().ok_or("The view is not open.")?.link_to_plan)(text)
    }

    #[wasm_bindgen(js_name = openScenario)]
    pub fn open_scenario(&self, script: String) {
        self.page.open_scenario(Scenario { script, clock: Clock::Virtual, seed: 0 });
    }
}

impl PasteHost {
    /// For the button and the view to share.
    pub fn provide(page: Page) {
        let run = RwSignal::new(Run::new("", Record::default()));
        let (diagram, selected, deferred) = Default::default();
        provide_context(PasteHost { page, diagram, run, selected, deferred });
    }

    fn open(self, text: Option<String>) {
        leptos::task::spawn_local(async move {
            let Some(deferred) = deferred::load(self.page).await else { return };
            self.deferred.set_value(Some(deferred));
            if open_paste_view(self, text).await.is_err() {
                let title = "The reader of pasted plans could not be downloaded.".to_owned();
                self.page.alert.set(Some(Alert::Refused { title, reason: "Check the connection, and reload.".into() }));
            }
        });
    }
}

#[component]
pub fn PasteButton() -> impl IntoView {
    let host = expect_context::<PasteHost>();
    view! { <button on:click=move |_| host.open(None)>"Paste a plan"</button> }
}

/// The diagram waits here, hidden and empty, until the view takes it.
#[component]
pub fn PasteView() -> impl IntoView {
    let (page, host) = (use_page(), expect_context::<PasteHost>());
    Effect::new(move || match page.navigation.linked_plan.get() {
        Some(text) => host.open(Some(text)),
        None => close_paste_view(),
    });
    let has_plan = Memo::new(move |_| host.run.read().record.plan.is_some());
    let diagram = move || {
        let deferred = has_plan.get().then(|| host.deferred.get_value())??;
        Some(untrack(|| (deferred.plan)(host.run, host.selected)))
    };
    view! { <div hidden><div class="pasted" node_ref=host.diagram>{diagram}</div></div> }
}
