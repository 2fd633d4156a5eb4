//! Calls into the npm package's modules for files and pasted plans, which are downloaded when they are first used.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_wasm_bindgen::{Serializer, from_value};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "fanin-glue")]
extern "C" {
    #[wasm_bindgen(catch, js_name = callPackage)]
    async fn call_package(module: &str, function: &str, arguments: Vec<JsValue>) -> Result<JsValue, JsValue>;
}

/// Why a file or a plan was not read.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub message: String,
    pub hint: Option<String>,
    pub line: Option<u32>,
    /// The ways to read a file that is ambiguous.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Deserialize)]
pub struct Choice {
    pub option: String,
    pub value: String,
    pub meaning: String,
}

impl Failure {
    pub fn new(message: impl ToString) -> Failure {
        Failure { message: message.to_string(), ..Failure::default() }
    }
}

pub async fn call<T: DeserializeOwned>(module: &str, function: &str, arguments: Vec<JsValue>) -> Result<T, Failure> {
    match call_package(module, function, arguments).await {
        Ok(answer) => from_value(answer).map_err(Failure::new),
        Err(error) => Err(from_value(error).unwrap_or_else(Failure::new)),
    }
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    value.serialize(&Serializer::new().serialize_maps_as_objects(true)).unwrap_or_default()
}

/// A file's text, however it was saved.
pub async fn read_text(file: &web_sys::File, most_bytes: usize) -> Result<String, Failure> {
    if file.size() > most_bytes as f64 {
        let (name, most) = (file.name(), most_bytes / 1_000_000);
        return Err(Failure::new(format!("{name} holds more than {most} MB, which is the most that the page opens")));
    }
    call("files.js", "readText", vec![file.into()]).await
}
