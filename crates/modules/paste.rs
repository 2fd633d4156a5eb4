//! The reader of pasted plans, as a wasm module. `pkg/plans.js` wraps it. Each function takes the pasted text.
#![cfg(target_arch = "wasm32")]

use std::cell::RefCell;
use std::rc::Rc;

use fanin_paste::analysis::network::Known;
use fanin_paste::analysis::{Analysis, analyse};
use fanin_paste::{Line, Paste, Problem, Refusal, explain, mask, scenario};
use serde::Serialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
struct Described {
    line: u32,
    text: String,
    #[serde(flatten)]
    analysis: Analysis,
}

#[derive(Serialize)]
struct Reading {
    plans: Vec<Described>,
    problems: Vec<Problem>,
    surroundings: Vec<Line>,
}

thread_local! {
    /// A caller asks several things about one text, and reading it is most of the work of each.
    static LAST_READ: RefCell<Option<(String, Rc<Paste>)>> = const { RefCell::new(None) };
}

fn read(text: &str) -> Result<Rc<Paste>, Refusal> {
    let last = match LAST_READ.take().filter(|last| last.0 == text) {
        Some(last) => last,
        None => (text.to_owned(), Rc::new(fanin_paste::read(text)?)),
    };
    let paste = Rc::clone(&last.1);
    LAST_READ.set(Some(last));
    Ok(paste)
}

fn answer(result: Result<impl Serialize, Refusal>) -> JsValue {
    result.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).expect("answers are plain data")
}

#[wasm_bindgen]
pub fn read_plans(text: &str, fetch_size: Option<u32>, connections: Option<u32>) -> JsValue {
    let known = Known { fetch_size, connections };
    answer(read(text).map(|paste| {
        let describe = |plan: &explain::Object| Described {
            line: plan.line,
            text: explain::text(plan),
            analysis: analyse(plan, known),
        };
        Reading {
            plans: paste.plans.iter().map(describe).collect(),
            problems: paste.problems.clone(),
            surroundings: paste.surroundings.clone(),
        }
    }))
}

#[wasm_bindgen]
pub fn plans_as_json(text: &str) -> JsValue {
    answer(read(text).map(|paste| explain::json(&paste.plans)))
}

#[wasm_bindgen]
pub fn scenario_like(text: &str, index: usize, fetch_size: Option<u32>, connections: Option<u32>) -> JsValue {
    answer(read(text).and_then(|paste| scenario::like(paste.plan(index)?, Known { fetch_size, connections })))
}

#[wasm_bindgen]
pub fn mask_plan(text: &str, index: usize) -> JsValue {
    answer(read(text).and_then(|paste| {
        let masked = mask::mask([paste.plan(index)?]);
        Ok(json!({ "text": explain::text(&masked.plans[0]), "revealed": masked.revealed }))
    }))
}
