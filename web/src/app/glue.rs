//! The functions of `js/glue.js`, and the objects that they pass.

use js_sys::{Array, Function};
use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, Element};

#[wasm_bindgen(raw_module = "fanin-glue")]
extern "C" {
    /// The JSON that the build put in the page under this id.
    #[wasm_bindgen(js_name = embeddedJson)]
    pub fn embedded_json(id: &str) -> String;

    /// Empty until the scripts are loaded.
    #[wasm_bindgen(js_name = exampleScript)]
    pub fn example_script(id: &str) -> String;
    #[wasm_bindgen(js_name = hasScripts)]
    pub fn has_scripts() -> bool;
    #[wasm_bindgen(catch, js_name = loadScripts)]
    pub async fn load_scripts() -> Result<(), JsValue>;

    #[wasm_bindgen(catch, js_name = startSession)]
    pub async fn open_session(virtual_clock: bool, allowed_urls: Vec<String>, seed: u32) -> Result<(), JsValue>;

    /// Resolves to the records, or rejects with a [`Rejection`].
    #[wasm_bindgen(catch, js_name = runScript)]
    pub async fn run_script(sql: &str, signal: &AbortSignal, on_progress: &Function) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(catch, js_name = dismissWorkers)]
    pub async fn dismiss_workers() -> Result<(), JsValue>;

    /// Goes back to the checkpoint, after taking a new one if asked. Resolves to whether there is one.
    #[wasm_bindgen(catch)]
    pub async fn restore(takes_checkpoint: bool) -> Result<JsValue, JsValue>;

    /// Resolves to the database's `TableSummary`s.
    #[wasm_bindgen(js_name = listTables)]
    pub async fn list_tables() -> JsValue;
    /// Resolves to the database's `ServerSummary`s.
    #[wasm_bindgen(js_name = listServers)]
    pub async fn list_servers() -> JsValue;

    #[wasm_bindgen(js_name = hadWorkers)]
    pub fn had_workers(record: &RawRecord) -> bool;

    /// Resolves to whether the browser promised it.
    #[wasm_bindgen(js_name = askForLastingStorage)]
    pub async fn ask_for_lasting_storage() -> JsValue;

    /// The address of the `fanin serve` that serves this page, or of the service worker that stands in for it, or null.
    #[wasm_bindgen(js_name = findServer)]
    pub async fn find_server() -> JsValue;

    /// Resolves to the sentences that say what was left out.
    #[wasm_bindgen(catch, js_name = downloadForPsql)]
    pub async fn download_for_psql(script: &str, records: &Array) -> Result<JsValue, JsValue>;

    /// Whether the user has given a file since the last call.
    #[wasm_bindgen(js_name = takeNewFiles)]
    pub fn take_new_files() -> bool;

    /// Hands the user a file.
    pub fn download(name: &str, media_type: &str, contents: &str);

    #[wasm_bindgen(catch, js_name = downloadPng)]
    pub async fn download_png(name: &str, svg: &str) -> Result<(), JsValue>;

    #[wasm_bindgen(js_name = bringIntoView)]
    pub fn bring_into_view(selector: &str);

    #[wasm_bindgen(js_name = showPicture)]
    pub fn show_picture();

    /// Keeps a CSS variable at an element's height.
    #[wasm_bindgen(js_name = publishHeight)]
    pub fn publish_height(element: &Element, variable: &str);

    #[wasm_bindgen(catch, js_name = copyText)]
    pub async fn copy_text(text: &str) -> Result<(), JsValue>;

    /// Resolves to an [`Editor`].
    #[wasm_bindgen(catch, js_name = mountEditor)]
    pub async fn mount_editor(parent: &Element, on_change: JsValue, on_run: JsValue) -> Result<JsValue, JsValue>;
}

#[wasm_bindgen]
extern "C" {
    pub type Editor;
    /// Another count of `opened` makes it another document.
    #[wasm_bindgen(method)]
    pub fn show(this: &Editor, opened: u32, id: &str, text: &str);
    #[wasm_bindgen(method, js_name = markError)]
    pub fn mark_error(this: &Editor, line: u32, column: u32, message: &str);
    #[wasm_bindgen(method, js_name = clearError)]
    pub fn clear_error(this: &Editor);
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Editor, line: u32, column: u32);
    /// Takes a line, a column and a length for each word.
    #[wasm_bindgen(method)]
    pub fn highlight(this: &Editor, places: Vec<u32>);
    #[wasm_bindgen(method, js_name = onPoint)]
    pub fn on_point(this: &Editor, listener: JsValue);

    /// A `fanin_model::Record` that is still in JavaScript's heap. Only those on screen are worth converting.
    pub type RawRecord;
    #[wasm_bindgen(method, getter)]
    pub fn command(this: &RawRecord) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn sql(this: &RawRecord) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn line(this: &RawRecord) -> u32;
    #[wasm_bindgen(method, getter)]
    pub fn elapsed_ms(this: &RawRecord) -> f64;
    #[wasm_bindgen(method, getter)]
    pub fn columns(this: &RawRecord) -> Array;
    #[wasm_bindgen(method, getter)]
    pub fn has_effects(this: &RawRecord) -> Option<bool>;
    #[wasm_bindgen(method, getter)]
    pub fn file(this: &RawRecord) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub fn notices(this: &RawRecord) -> Option<Vec<String>>;
    #[wasm_bindgen(method, getter)]
    pub fn plan(this: &RawRecord) -> Option<js_sys::Object>;
    #[wasm_bindgen(method, getter)]
    pub fn error(this: &RawRecord) -> Option<js_sys::Object>;
    #[wasm_bindgen(method, getter)]
    pub fn plain_sql(this: &RawRecord) -> Option<js_sys::Object>;
    #[wasm_bindgen(method, getter)]
    pub fn workload(this: &RawRecord) -> Option<js_sys::Object>;
    #[wasm_bindgen(method, getter)]
    pub fn trace(this: &RawRecord) -> Option<RawTrace>;

    pub type RawTrace;
    #[wasm_bindgen(method, getter)]
    pub fn round_trips(this: &RawTrace) -> f64;

    /// Why a run failed. An error that is not the engine's has only a message.
    pub type Rejection;
    #[wasm_bindgen(method, getter)]
    pub fn message(this: &Rejection) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub fn sqlstate(this: &Rejection) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub fn detail(this: &Rejection) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub fn url(this: &Rejection) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub fn record(this: &Rejection) -> JsValue;
    #[wasm_bindgen(method, getter)]
    pub fn records(this: &Rejection) -> Option<Vec<JsValue>>;
}

/// A record or a plan crosses as JSON text, which is quicker for so many small values than `serde_wasm_bindgen` is.
pub fn through_json<T: serde::de::DeserializeOwned>(value: &JsValue) -> Result<T, String> {
    let json = js_sys::JSON::stringify(value).ok().and_then(|json| json.as_string()).unwrap_or_default();
    let mut reader = serde_json::Deserializer::from_str(&json);
    // The engine limits the depth of a plan, at more than the library would.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(|error| error.to_string())
}
