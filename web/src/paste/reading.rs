//! What `pkg/plans.js` makes of a pasted text.

use fanin_model::Plan;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::app::glue;
use crate::package::{self, Failure};

/// Which of the text's plans is meant, and what the user knows of its server.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Known {
    pub index: usize,
    pub fetch_size: Option<u32>,
    pub connections: Option<u32>,
}

pub async fn ask<T: DeserializeOwned>(function: &str, text: &str, known: Known) -> Result<T, Failure> {
    package::call("plans.js", function, vec![text.into(), package::to_js(&known)]).await
}

#[derive(Deserialize)]
pub struct Paste {
    pub plans: Vec<PastedPlan>,
    pub problems: Vec<Remark>,
    pub surroundings: Vec<Remark>,
}

/// A problem with a line, or a line that is not part of a plan.
#[derive(Deserialize)]
pub struct Remark {
    pub line: u32,
    pub kind: Option<String>,
    #[serde(alias = "text")]
    pub message: String,
}

#[derive(Deserialize)]
pub struct PastedPlan {
    pub line: u32,
    pub text: String,
    #[serde(deserialize_with = "plan")]
    pub plan: Plan,
    pub headline: String,
    pub total_ms: Option<f64>,
    pub stretches: Vec<Stretch>,
    pub hypotheses: Vec<Hypothesis>,
}

fn plan<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Plan, D::Error> {
    glue::through_json(&serde_wasm_bindgen::preserve::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

#[derive(Deserialize)]
pub struct Stretch {
    pub label: String,
    pub activity: String,
    pub least_ms: f64,
    pub most_ms: f64,
    pub note: String,
    pub nodes: Vec<u32>,
}

#[derive(Deserialize)]
pub struct Hypothesis {
    pub title: String,
    pub evidence: String,
    pub check: String,
    pub sql: String,
    pub nodes: Vec<u32>,
}

#[derive(Deserialize)]
pub struct PlanScenario {
    pub script: String,
    pub guesses: Vec<String>,
    pub fetch_size: Option<u32>,
    pub connections: Option<u32>,
}

#[derive(Deserialize)]
pub struct Masked {
    pub text: String,
    pub revealed: Revealed,
}

#[derive(Deserialize)]
pub struct Revealed {
    pub names: Vec<String>,
    pub constants: Vec<String>,
    pub has_query: bool,
}
