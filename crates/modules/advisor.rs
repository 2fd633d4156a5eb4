//! The advisor, as a wasm module. `pkg/advisor.js` wraps it, and lends it a database. Everything crosses as JSON text.
#![cfg(target_arch = "wasm32")]

use fanin_advisor::{Advice, Database, Keep, Listener, Outcome, Result, Stop, report};
use fanin_model::{Record, TableSummary};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Lender;

    #[wasm_bindgen(method, catch, js_name = run)]
    async fn run_script(this: &Lender, script: &str, rows: usize, plans: bool) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn call(this: &Lender, method: &str, records: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method)]
    fn tell(this: &Lender, listener: &str, json: &str);
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("answers are plain data")
}

/// The lender keeps the error with which it has rejected.
fn read<T: DeserializeOwned>(answer: Result<JsValue, JsValue>) -> Result<T> {
    let text = answer.ok().and_then(|answer| answer.as_string()).ok_or(Stop::Interrupted)?;
    let mut reader = serde_json::Deserializer::from_str(&text);
    // The engine limits the depth of a plan, at more than the library would.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(|error| Stop::Refused(error.to_string()))
}

impl Database for Lender {
    async fn run(&mut self, script: &str, keep: Keep) -> Result<Outcome> {
        read(self.run_script(script, keep.rows, keep.plans).await)
    }

    async fn tables(&mut self) -> Result<Vec<TableSummary>> {
        read(self.call("tables", "").await)
    }

    async fn checkpoint(&mut self) -> Result<bool> {
        read(self.call("checkpoint", "").await)
    }

    async fn restore(&mut self) -> Result<()> {
        read::<bool>(self.call("restore", "").await)?.then_some(()).ok_or(Stop::Interrupted)
    }

    async fn export(&mut self, records: &[Record]) -> Result<String> {
        read(self.call("export", &json(&records)).await)
    }
}

impl Listener for Lender {
    fn progress(&mut self, step: &str, done: f64) {
        self.tell("onProgress", &json(&serde_json::json!({ "step": step, "done": done })));
    }

    fn advice(&mut self, advice: &Advice) {
        self.tell("onAdvice", &json(advice));
    }

    fn record(&mut self, layout: usize, statement: usize, record: &Record) {
        self.tell("onRecord", &format!(r#"{{"layout":{layout},"statement":{statement},"record":{}}}"#, json(record)));
    }
}

#[wasm_bindgen]
pub async fn advise(question: JsValue, mut lender: Lender) -> String {
    let outcome = async { fanin_advisor::advise(&mut lender.clone(), &read(Ok(question))?, &mut lender).await };
    json(&outcome.await)
}

#[wasm_bindgen]
pub fn markdown(advice: JsValue, is_masked: bool) -> String {
    json(&read(Ok(advice)).map(|advice| report::markdown(&if is_masked { report::masked(&advice) } else { advice })))
}
