//! The exports that `pkg/plans.js` wraps. Each takes the pasted text, and answers in JSON.

use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::analysis::network::Known;
use crate::analysis::{Analysis, analyse};
use crate::{Paste, Refusal, explain, mask, scenario};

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
    problems: Vec<crate::Problem>,
    surroundings: Vec<crate::Line>,
}

thread_local! {
    /// A caller asks several things about one text, and reading it is most of the work of each.
    static LAST_READ: RefCell<Option<(String, Rc<Paste>)>> = const { RefCell::new(None) };
}

fn read(text: &str) -> Result<Rc<Paste>, Refusal> {
    let last = match LAST_READ.take().filter(|last| last.0 == text) {
        Some(last) => last,
        None => (text.to_owned(), Rc::new(crate::read(text)?)),
    };
    let paste = Rc::clone(&last.1);
    LAST_READ.set(Some(last));
    Ok(paste)
}

fn answer(result: Result<impl Serialize, Refusal>) -> String {
    serde_json::to_string(&result)
        .unwrap_or_else(|error| json!({ "Err": { "message": error.to_string() } }).to_string())
}

#[wasm_bindgen]
pub fn read_plans(text: &str, fetch_size: Option<u32>, connections: Option<u32>) -> String {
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
pub fn plans_as_json(text: &str) -> String {
    answer(read(text).map(|paste| explain::json(&paste.plans)))
}

#[wasm_bindgen]
pub fn scenario_like(text: &str, index: usize, fetch_size: Option<u32>, connections: Option<u32>) -> String {
    answer(read(text).and_then(|paste| scenario::like(paste.plan(index)?, Known { fetch_size, connections })))
}

#[wasm_bindgen]
pub fn mask_plan(text: &str, index: usize) -> String {
    answer(read(text).and_then(|paste| {
        let masked = mask::mask([paste.plan(index)?]);
        Ok(json!({ "text": explain::text(&masked.plans[0]), "revealed": masked.revealed }))
    }))
}
